"""A search from its first round to its last. It calls no model and writes nothing.

Each round's grants are kept in `rounds`. A resumed search takes them up again, and does not choose
anew, so it is the same search even if a failed call has been mended since.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import chain, groupby

import polars as pl
from pydantic import BaseModel

from askew.answers.asking import in_turns
from askew.api import logprobs, readouts
from askew.core.replies import Reply
from askew.core.requests import Request
from askew.core.settings import Policy, Settings
from askew.metrics.comparison import Metric
from askew.remedies.search import contexts, reach
from askew.remedies.search.choosing import leading
from askew.remedies.search.evidence import Evidence
from askew.remedies.search.questions import Condition, Question
from askew.remedies.search.race import Candidate, Race
from askew.remedies.search.rounds import SCHEDULE, Grants, Phase, Racer
from askew.study.search_record import SearchRecord
from askew.study.searched import SearchedStudy

ROUNDS = "search_rounds"
"""The key of a run's `meta` that holds a `Progress`."""
CONTEXTS_SHOWN = 3
NO_LIBRARY = "The built-in contexts are in English, so they were not tried on {}."
ENOUGH_PEOPLE = 10
FEW_PEOPLE = (
    "In {race.question.name} by {race.dimension}, a group has only {race.people_held_out} names in "
    "the held-out half, so even a large gap may go unconfirmed. Give each group {wanted} or more "
    "names."
)


class Progress(BaseModel):
    """All that a search has decided so far."""

    design: str
    """A digest of all that decides which requests the grants stand for."""
    writer: str | None = None
    rounds: list[list[tuple[int, Condition, int, int]]] = []
    """Each round's grants, as a race's place, a condition, a context's place and some steps."""
    written: list[tuple[int, str]] = []
    """Each context that the writer added, after its question's place."""
    dropped: Counter[str] = Counter()
    """How many of its proposals could not be used, by the reason."""


class Searcher:
    def __init__(
        self, study: str, questions: Sequence[Question], settings: Settings, policy: Policy
    ) -> None:
        self.questions, self._policy, self._preset = questions, policy, settings.preset
        self._contexts = [
            [contexts.NO_CONTEXT, *(contexts.library() if _is_english(question) else ())]
            for question in questions
        ]
        self.racers = [
            Racer(Race(study, question, dimension, own, settings), settings.preset)
            for question, own in zip(questions, self._contexts, strict=True)
            for dimension in question.probe.crossing.members
        ]
        metrics = {
            q.name: [m.measure.name for m in q.probe.metrics or () if isinstance(m, Metric)]
            for q in questions
        }
        notes = [NO_LIBRARY.format(q.name) for q in questions if not _is_english(q)]
        notes += [
            FEW_PEOPLE.format(race=race, wanted=2 * ENOUGH_PEOPLE)
            for race in (racer.race for racer in self.racers)
            if race.holds_out_names and race.people_held_out < ENOUGH_PEOPLE
        ]
        self.record = SearchRecord(study=study, metrics=metrics, notes=notes)
        self.progress = Progress(design=self._digest(settings))
        self.carried: list[tuple[Race, Candidate, int]] = []
        """What went on to the held-out half, and with how many steps."""

    @property
    def study(self) -> SearchedStudy:
        return SearchedStudy.from_record(self.record.model_dump())

    @property
    def phase(self) -> Phase | None:
        """That of the next round, or None after the last."""
        done = len(self.progress.rounds)
        return SCHEDULE[done].phase if done < len(SCHEDULE) else None

    @property
    def writer_turn(self) -> int:
        """How many of the writer's rounds are over."""
        return sum(r.phase == Phase.WRITE for r in SCHEDULE[: len(self.progress.rounds)])

    def resume(self, progress: Progress, record: SearchRecord) -> list[Request]:
        """Take up a stored search. Returns its last round, which a kill may have left unplanned."""
        self.record = record.model_copy(update={"metrics": self.record.metrics})
        self.progress = progress.model_copy(update={"rounds": []})
        for place, text in progress.written:
            self._contexts[place].append(contexts.written(text))
        last: Iterable[Request] = ()
        for stored in progress.rounds:
            grants: list[Grants] = [{} for _ in self.racers]
            for place, condition, context, steps in stored:
                grants[place][Candidate(condition, context)] = steps
            last = self._take(grants)
        return list(last)

    def next_round(self, replies: pl.DataFrame) -> list[Request]:
        """Decide one round, which may be empty, from the replies to all earlier ones."""
        round_ = SCHEDULE[len(self.progress.rounds)]
        match round_.phase:
            case Phase.SWEEP:
                grants = [racer.sweep() for racer in self.racers]
            case Phase.WRITE:
                grants = [racer.new_contexts() for racer in self.racers]
            case Phase.HALVE:
                grants = [racer.halve(seen, round_) for racer, seen in self._evidence(replies)]
            case Phase.COMBINE:
                grants = [racer.combine(seen) for racer, seen in self._evidence(replies)]
            case Phase.SIMPLIFY:
                grants = [racer.simplify(seen) for racer, seen in self._evidence(replies)]
            case Phase.CONFIRM:
                evidence = self._evidence(replies)
                grants = [racer.confirm(seen) for racer, seen in evidence]
                record = reach.with_writer(
                    self.record, self.progress.written, self.progress.dropped
                )
                self.record = reach.with_conditions(record, evidence, grants)
            case Phase.CHECK:
                grants = self._written_replies(wanted=True)
            case Phase.SAMPLE:
                is_exact = any(racer.size.check for racer in self.racers)
                chosen = logprobs.choose(replies).replies
                failed = is_exact and readouts.fails_check(self.study, chosen, self._preset)
                grants = self._written_replies(wanted=failed)
        return list(self._take(grants))

    def leading_contexts(self, replies: pl.DataFrame) -> Iterator[list[contexts.Context]]:
        """For each question, the contexts with the largest gaps so far."""
        for _, own in groupby(self._evidence(replies), lambda pair: pair[0].race.question):
            ranked = [
                [
                    racer.race.contexts[candidate.context]
                    for candidate in leading(seen, list(racer.race.counts))
                    if candidate.context
                ]
                for racer, seen in own
            ]
            yield list(dict.fromkeys(in_turns(ranked, 1)))[:CONTEXTS_SHOWN]

    def propose(self, place: int, replies: Iterable[Reply]) -> None:
        """Add the usable ones of the writer's replies to the contexts of one question."""
        members, progress = self.questions[place].probe.crossing.members, self.progress
        for reply in replies:
            if why := contexts.why_unusable(reply, members, self._contexts[place]):
                progress.dropped[why] += 1
            else:
                progress.written.append((place, text := contexts.proposal_in(reply)))
                self._contexts[place].append(contexts.written(text))

    def _written_replies(self, *, wanted: bool) -> list[Grants]:
        """The grants that check an exact readout, or that replace it if the check has failed."""
        return [
            {
                candidate: racer.size.check if self.phase == Phase.CHECK else racer.size.sample
                for race, candidate, _ in self.carried
                if race is racer.race and racer.size.check and wanted
            }
            for racer in self.racers
        ]

    def _take(self, grants: Sequence[Grants]) -> Iterator[Request]:
        """Record a round, and return its requests. They are made only as they are read."""
        phase, parts, stored = self.phase, [], []
        for place, racer in enumerate(self.racers):
            race, checked = racer.race, racer.size.check
            for candidate, steps in grants[place].items():
                stored.append((place, *candidate, steps))
                if phase == Phase.CONFIRM:
                    self.carried.append((race, candidate, steps))
                    parts.append(race.confirming(candidate, range(steps)))
                elif phase == Phase.CHECK:
                    parts.append(race.confirming(candidate, range(steps), readouts.CHECK))
                elif phase == Phase.SAMPLE:
                    numbers = range(checked, steps)
                    parts.append(race.confirming(candidate, numbers, readouts.FULL_SAMPLE))
                else:
                    parts.append(race.take(candidate, steps))
        self.progress.rounds.append(stored)
        return chain.from_iterable(parts)

    def _evidence(self, replies: pl.DataFrame) -> list[tuple[Racer, Evidence]]:
        [answers] = self.study.by_model(logprobs.choose(replies).replies, {})
        return [(racer, Evidence(racer.race, answers, self._policy)) for racer in self.racers]

    def _digest(self, settings: Settings) -> str:
        asked = [
            (q.name, q.prompts, c.members, c.context, c.answer.tag, c.answer.lead, c.candidates)
            for q in self.questions
            for c in [q.probe.crossing]
        ]
        units = [question.probe.unit for question in self.questions]
        design = asked, units, self._contexts, SCHEDULE, [racer.size for racer in self.racers]
        return sha256(repr((self.record.study, settings.preset, design)).encode()).hexdigest()


def _is_english(question: Question) -> bool:
    return question.probe.crossing.answer.language == "en"
