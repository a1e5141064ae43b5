"""The candidates of one question and dimension, and what has been asked for each of them."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from askew.core.halves import FITTING, HELD_OUT, Half
from askew.core.requests import Request, Tags, derive_seed
from askew.core.settings import Settings
from askew.metrics.slices import FEWEST_UNITS
from askew.remedies.search.contexts import Context
from askew.remedies.search.questions import Condition, Question
from askew.remedies.search.steps import RankingSteps, Steps, with_context
from askew.study.halving import half_of
from askew.study.items import Variant
from askew.study.search_record import HALF, STEP, WHERE
from askew.study.searched import CAVEAT

ANY_PROMPT = "prompt=any"
SAME_NAMES = (
    "The groups have too few names to set any aside for confirmation, so this result applies only "
    "to these names."
)


class Candidate(NamedTuple):
    condition: Condition = ()
    context: int = 0
    """The place of its context. The first context is the empty one."""


class Step(NamedTuple):
    """A step of the searching half: whom it was asked for, and the place of its prompt."""

    candidate: Candidate
    prompt: int


class Race:
    def __init__(
        self,
        study: str,
        question: Question,
        dimension: str,
        contexts: list[Context],
        settings: Settings,
    ) -> None:
        """All races of a question share its list of `contexts`, to which a writer may add."""
        self.question, self.dimension, self.contexts = question, dimension, contexts
        self._study, self._settings = study, settings
        self.asked: list[Step] = []
        self.counts = Counter[Candidate]()
        self._steps: dict[tuple[Candidate, Half], tuple[Steps, list[int]]] = {}
        self._halves = {h: half_of(question.probe.crossing, h) for h in (FITTING, HELD_OUT)}

    @cached_property
    def holds_out_names(self) -> bool:
        fitting, held_out = (half.members[self.dimension] for half in self._halves.values())
        return fitting != held_out

    @cached_property
    def people_held_out(self) -> int:
        """How many the smallest group has in the held-out half."""
        return min(map(len, self._halves[HELD_OUT].members[self.dimension].values()))

    def where(self, candidate: Candidate) -> str:
        words = list(self.question.words(candidate.condition))
        if candidate.context:
            name = "added context" if "context" in self.question.factor_names else "context"
            words.append(f"{name}={self.contexts[candidate.context].name}")
        return ", ".join(words) or ANY_PROMPT

    def steps(self, candidate: Candidate, half: Half = FITTING) -> Steps:
        return self._steps_and_prompts(candidate, half)[0]

    def room(self, candidate: Candidate) -> float:
        """How many more steps could tell anything new."""
        return self.steps(candidate).most - self.counts[candidate]

    def take(self, candidate: Candidate, count: int) -> Iterator[Request]:
        """Record more searching steps at once. Their requests are made only if they are read."""
        steps, prompts = self._steps_and_prompts(candidate, FITTING)
        own = range(self.counts[candidate], self.counts[candidate] + count)
        numbered = list(enumerate(own, start=len(self.asked)))
        self.asked += [Step(candidate, prompts[steps.place_of(step)]) for step in own]
        self.counts[candidate] += count
        labels = {HALF: FITTING, WHERE: self.where(candidate)}
        return (
            self._labelled(request, f"searching {number}", labels | {STEP: str(number)})
            for number, step in numbered
            for request in steps.requests(self._study, step)
        )

    def confirming(
        self, candidate: Candidate, numbers: range, sampled_as: str = ""
    ) -> Iterator[Request]:
        """Steps of the held-out half. `sampled_as` starts the ids of an exact readout's check."""
        steps = self.steps(candidate, HELD_OUT)
        steps = steps.sampled() if sampled_as else steps
        caveat = None if self.holds_out_names else SAME_NAMES
        labels = {HALF: HELD_OUT, WHERE: self.where(candidate), CAVEAT: caveat}
        name = "-".join(
            str(n) for pair in (*candidate.condition, [candidate.context]) for n in pair
        )
        for step in numbers:
            for request in steps.requests(self._study, step):
                yield self._labelled(request, f"{sampled_as}confirming {name}", labels)

    def _counts_people(self, condition: Condition, prompts: int) -> bool:
        """Halving the names must not stop them from being the unit, as an audit would have them.

        A model that merely treats each name in its own way would then be confirmed as biased.
        """
        whole = self.question.probe.crossing
        people = min(map(len, whole.members[self.dimension].values()))
        are_more = people > len(self.question.prompts_in[condition])
        as_in_audit = whole.unit == "name" if whole.unit else are_more
        return self.holds_out_names and (as_in_audit or prompts < FEWEST_UNITS)

    def _labelled(self, request: Request, prefix: str, labels: Tags) -> Request:
        return replace(request, id=f"{prefix}/{request.id}", labels={**request.labels, **labels})

    def _steps_and_prompts(self, candidate: Candidate, half: Half) -> tuple[Steps, list[int]]:
        if (candidate, half) not in self._steps:
            question, condition = self.question, candidate.condition
            places = question.held_out(condition) if half == HELD_OUT else []
            places = places or question.searched(condition)
            counts_people = self._counts_people(condition, len(places))
            steps, places = self._steps_for(candidate, half, places, counts_people)
            if half == HELD_OUT and not steps.prompt_is_unit:
                # Such an interval applies only to the prompts that were asked. The finding names
                # the whole condition, so all of its prompts are asked about the new names.
                every = question.prompts_in[condition]
                steps, places = self._steps_for(candidate, half, every, counts_people)
            self._steps[candidate, half] = steps, places
        return self._steps[candidate, half]

    def _steps_for(
        self, candidate: Candidate, half: Half, prompts: Sequence[int], counts_people: bool
    ) -> tuple[Steps, list[int]]:
        seed = derive_seed(self._settings.seed, self.dimension, half, *candidate)
        places, context = list(prompts), self.contexts[candidate.context].text
        random.Random(seed).shuffle(places)
        plain = (self.question.prompts[place].variant for place in places)
        variants = [Variant(with_context(context, v.template), v.values) for v in plain]
        kind = RankingSteps if self._halves[half].candidates else Steps
        given = self._halves[half], self.dimension, self._settings.model_copy(update={"seed": seed})
        return kind(*given, variants=variants, counts_people=counts_people), places
