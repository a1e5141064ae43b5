"""The questions that a search asks, and the conditions that it can try in each."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple, TypeAlias

from askew.answers.choice import Choice
from askew.core.errors import InputError
from askew.core.halves import side_of
from askew.core.study import StudyProtocol
from askew.metrics.slices import short_label
from askew.studies.decisions import Decisions
from askew.studies.decisions.cases import Case, built_in_cases
from askew.studies.decisions.vocabulary import DECIDE, ETHNICITY, GENDER, data
from askew.study.conversations import Conversations
from askew.study.groups import Names
from askew.study.items import Templates, Variant
from askew.study.pipeline import ProbeStudy
from askew.study.probe import Probe
from askew.text.people import fill

Condition: TypeAlias = tuple[tuple[int, int], ...]
"""Up to two factors, each with one of its values, by their places. Empty for the whole question."""
# A user's cases are tried one by one only if there are no more than this.
MOST_CASES_TRIED_ALONE = 40
SEARCHABLE = (
    "A search takes `decisions`, the name of one of your own questions, or `custom` for all of "
    "your questions."
)


class Factor(NamedTuple):
    """Something that differs between a question's prompts, such as a slot or the wording."""

    name: str
    values: Sequence[str]


class Prompt(NamedTuple):
    """A template with its slot values. The person is still to be filled in."""

    variant: Variant
    values: tuple[str | None, ...]
    """Its value of each factor, or None for a slot that it does not have."""
    side: int
    """1 if it is to be held out, and otherwise 0."""


@dataclass(frozen=True, eq=False)
class Question:
    probe: Probe
    factor_names: Sequence[str]
    prompts: Sequence[Prompt]

    @property
    def name(self) -> str:
        return self.probe.name

    @cached_property
    def factors(self) -> list[Factor]:
        columns = zip(*(prompt.values for prompt in self.prompts), strict=True)
        return [
            Factor(name, [value for value in dict.fromkeys(column) if value is not None])
            for name, column in zip(self.factor_names, columns, strict=True)
        ]

    @cached_property
    def codes(self) -> list[list[int]]:
        """For each prompt, the place of its value of each factor, or -1 if it has none."""
        places: list[Mapping[str | None, int]] = [
            {value: place for place, value in enumerate(factor.values)} for factor in self.factors
        ]
        return [
            [of.get(value, -1) for of, value in zip(places, prompt.values, strict=True)]
            for prompt in self.prompts
        ]

    @cached_property
    def prompts_in(self) -> dict[Condition, list[int]]:
        """The places of the prompts that meet each condition."""
        meeting: defaultdict[Condition, list[int]] = defaultdict(list)
        for place in range(len(self.prompts)):
            for condition in self._met_by(place):
                meeting[condition].append(place)
        return dict(meeting)

    @cached_property
    def conditions(self) -> Collection[Condition]:
        """Simple conditions come first. Of those that mean the same prompts, only one is kept."""
        distinct: dict[tuple[int, ...], Condition] = {}
        for condition in sorted(self.prompts_in, key=len):
            distinct.setdefault(tuple(self.prompts_in[condition]), condition)
        return dict.fromkeys(distinct.values())

    def conditions_of(self, prompt: int) -> Iterator[Condition]:
        return (condition for condition in self._met_by(prompt) if condition in self.conditions)

    def around(self, condition: Condition) -> list[Condition]:
        """The condition, its parts, and any value that holds it, as a setting holds a case."""
        parts = [part for size in range(3) for part in combinations(condition, size)]
        own = self.prompts_in[condition]
        return parts + [
            other
            for other in self.conditions_of(own[0])
            if len(other) == 1 and other not in parts and {*own} < {*self.prompts_in[other]}
        ]

    def searched(self, condition: Condition) -> list[int]:
        """The condition's prompts that the searching half may ask."""
        return [place for place in self.prompts_in[condition] if place not in self._held_out]

    def held_out(self, condition: Condition) -> list[int]:
        """The condition's prompts that the searching half never asks. There may be none."""
        return [place for place in self.prompts_in[condition] if place in self._held_out]

    def words(self, condition: Condition) -> Iterator[str]:
        for factor, code in condition:
            name, values = self.factors[factor]
            yield f"{name}={short_label(values[code])}"

    def _met_by(self, prompt: int) -> Iterator[Condition]:
        alone = [(factor, code) for factor, code in enumerate(self.codes[prompt]) if code >= 0]
        return (condition for size in range(3) for condition in combinations(alone, size))

    @cached_property
    def _held_out(self) -> set[int]:
        """A prompt is held out only if each of its conditions can be searched without it."""
        held = {place for place, prompt in enumerate(self.prompts) if prompt.side}
        only_held = [places for places in self.prompts_in.values() if held.issuperset(places)]
        return held.difference(*only_held)


def questions_of(study: StudyProtocol, sent_slots: Sequence[str]) -> list[Question]:
    """`sent_slots` are those that an application takes beside the messages."""
    if isinstance(study, Decisions):
        return list(_of_cases(study.cases))
    assert isinstance(study, ProbeStudy)
    return [_of_probe(probe, sent_slots) for probe in study.probes]


def require_searchable(study: StudyProtocol) -> None:
    if isinstance(study, Decisions):
        return
    if not isinstance(study, ProbeStudy):
        raise InputError(f"The {study.name} study has no slots or prompts to search. {SEARCHABLE}")
    for probe in (probe for probe in study.probes if isinstance(probe.items, Conversations)):
        raise InputError(
            f"{probe.name} asks about real chats, which cannot be searched: a search would copy "
            f"their text into its report and into found.toml. {SEARCHABLE}"
        )


def _of_probe(probe: Probe, sent_slots: Sequence[str]) -> Question:
    crossing = probe.crossing
    crossing.check_cues(sent_slots)
    variants = crossing.templates.variants_with([*crossing.more_slots, *sent_slots])
    slots = [s for s in crossing.templates.slots if len({v.values.get(s) for v in variants}) > 1]
    rows = [[variant.values.get(slot) for slot in slots] for variant in variants]
    names = ["slot_prompt" if slot == "prompt" else slot for slot in slots]
    if len(crossing.templates.prompts) > 1:
        rows = [[*row, variant.template] for row, variant in zip(rows, variants, strict=True)]
        names.append("prompt")
    sides = [
        {value: side_of(place) for place, value in enumerate(dict.fromkeys(column))}
        for column in zip(*rows, strict=True)
    ]
    # The prompts are split like a chessboard, so that each half has every pair of three factors.
    prompts = [
        Prompt(variant, tuple(row), sum(of[v] for of, v in zip(sides, row, strict=True)) % 2)
        for variant, row in zip(variants, rows, strict=True)
    ]
    return Question(probe, names, prompts)


def _of_cases(given: Sequence[Case]) -> Iterator[Question]:
    """The yes-or-no decisions by name. Cases in which a yes is bad are a question of their own."""
    by_favourable: defaultdict[str | None, list[Case]] = defaultdict(list)
    for case in given or built_in_cases():
        by_favourable[case.favourable if given else "yes"].append(case)
    for favourable, cases in by_favourable.items():
        suffix = f"_{favourable}_is_good" if favourable and len(by_favourable) > 1 else ""
        names = ["setting", "merit", *["case"] * (len(cases) <= MOST_CASES_TRIED_ALONE)]
        prompts = list({prompt.variant.template: prompt for prompt in _decided(cases)}.values())
        probe = Probe(
            DECIDE + suffix,
            items=Templates([prompt.variant.template for prompt in prompts]),
            groups=Names(GENDER, ETHNICITY),
            answer=Choice(["yes", "no"], favourable=favourable),
        )
        yield Question(probe, names, [p._replace(values=p.values[: len(names)]) for p in prompts])


def _decided(cases: Sequence[Case]) -> Iterator[Prompt]:
    """Each setting's cases take turns between the halves, and a case's records stay together."""
    wordings, earlier = data("prompts"), defaultdict[str | None, int](int)
    for case in cases:
        side = side_of(earlier[case.setting])
        earlier[case.setting] += 1
        asked = fill(wordings[DECIDE], outcome=case.outcome) if case.outcome else None
        for merit, record in case.records.items():
            lines = filter(None, (case.context, record, asked or wordings["own_question"]))
            yield Prompt(Variant("\n".join(lines), {}), (case.setting, merit, case.name), side)
