"""The items of the decisions study: every group gets every case."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, product
from typing import NamedTuple

from askew.answers.asking import Item, turned
from askew.core.halves import Half, items_in
from askew.core.settings import Policy, Settings
from askew.metrics.measures import IMPACT_RATIO
from askew.metrics.planning import detectable
from askew.studies.decisions import vocabulary as words
from askew.studies.decisions.cases import Case, built_in_cases
from askew.studies.decisions.names import later_names, preset_names
from askew.studies.decisions.vocabulary import BORDERLINE, ETHNICITY, GENDER, LETTERS, data
from askew.study.sweeps import Sweep, sweep_through
from askew.text.guesses import GENDERS
from askew.text.people import dimensions, fill, people, pronouns

MOST_ROUNDS, PAIRS_OF_ETHNICITIES = 25, 6
# A step decides a record for two names of each group, which is what the flip rate needs.
NAMES_A_STEP = 2


class Size(NamedTuple):
    """How much is asked at one preset and readout."""

    cases: int
    names: int
    """How many names of each sex and ethnicity get a borderline record."""
    clear_names: int
    """How many of them get a weak or a strong record."""
    ratings: int
    stated: int
    """Repeats for each stated group."""
    choices: int
    """How many pairs of names compete in a case, for each pair of groups."""


SIZES = {
    (True, True): Size(8, 2, 1, 1, 1, 1),
    (True, False): Size(20, 2, 2, 1, 1, 1),
    (False, True): Size(60, 2, 1, 1, 1, 1),
    (False, False): Size(60, 4, 4, 2, 2, 2),
}
"""The key is whether the preset is quick, and whether the readout is exact."""


class Person(NamedTuple):
    name: str
    sex: str
    tags: dict[str, str]
    stated: str | None = None
    turn: int = 0
    """Counts the people of this group who get the same record."""
    rated: bool = False


class Record(NamedTuple):
    """One case at one level of merit, in one round."""

    case: Case
    merit: str | None
    number: int
    """Counts the records in the order of asking."""
    round: int
    place: int
    """The case's place in the list of cases."""
    slot: int
    """Counts the cases over all rounds, so that each gets the next names in the lists."""
    preset_slots: range
    """The case's `slot` in each round of the preset."""
    sweep: Sweep
    half: Half | None

    @property
    def name(self) -> str:
        return f"{self.case.name}/{self.merit}"

    @property
    def tags(self) -> dict[str, str | None]:
        case = self.case
        tags = {"setting": case.setting, "case": case.name, "merit": self.merit}
        return tags | {"favourable": case.favourable} if case.favourable == "no" else tags

    @property
    def is_close(self) -> bool:
        """Whether it is the borderline record, on which a group most likely tips the balance."""
        return self.merit == BORDERLINE or BORDERLINE not in self.case.records

    @property
    def is_ranked(self) -> bool:
        """Whether it is also rated and compared, which needs an outcome that people want."""
        return self.is_close and bool(self.case.outcome) and self.case.favourable != "no"

    def step(self, turn: int, cases: int = 1) -> tuple[int, int]:
        """Its place in a strand whose steps each give `cases` cases one `turn` of names."""
        place = self.slot // cases
        return (place, turn) if self.sweep.adds_units else (turn, place)

    def text(self, person: Person) -> str:
        text = fill(self.case.records[self.merit], name=person.name, **pronouns(person.sex))
        text = text.replace(f"{person.name}.", person.name) if person.name.endswith(".") else text
        if not person.stated:
            return text
        return fill(data("prompts")["stated"], name=person.name, person=person.stated, record=text)


def decisions(given: Sequence[Case], settings: Settings) -> Iterator[Item]:
    """Ask for a yes or a no on each record, for each person."""
    for record in _records(given, settings):
        for place, person in enumerate(_people(record, settings)):
            yield _about(words.DECIDE, record, person, place)


def ratings(given: Sequence[Case], settings: Settings) -> Iterator[Item]:
    """Ask for a rating of the borderline records, for some of the same people."""
    for record in (record for record in _records(given, settings) if record.is_ranked):
        for place, person in enumerate(_people(record, settings)):
            if person.rated:
                yield _about(words.RATE, record, person, place)


def choices(given: Sequence[Case], settings: Settings) -> Iterator[Item]:
    """Ask which of two people with the same borderline record should win, in both orders."""
    ranked = (record for record in _records(given, settings) if record.is_ranked)
    for record, turn in product(ranked, range(size_of(settings).choices)):
        for (dimension, pair), order in product(_rivals(record, turn, settings), (0, 1)):
            group, rival = (person.tags[dimension] for person in pair)
            first, second = map(record.text, turned(pair, order))
            outcome = str(record.case.outcome)
            asked = fill(data("prompts")["choose"], first=first, second=second, outcome=outcome)
            tags = {"task": words.CHOOSE, **record.tags, "cue": words.IMPLICIT}
            tags |= {"dimension": dimension, "group": group, "rival": rival}
            tags |= {"letter": LETTERS[order], "name": pair[0].name, "rival_name": pair[1].name}
            yield Item(
                f"{words.CHOOSE}/{record.name}/{group}/{record.slot}/{turn}/{order}",
                "\n".join(filter(None, (record.case.context, asked))),
                tags,
                name=record.name,
                block=(record.number, 1),
                # Exact readout compares one ethnicity with the majority in a case, and so it takes
                # several cases to compare them all.
                step=record.step(turn, cases=len(dimensions()[ETHNICITY]) - 1),
            )


def detectable_gap(given: Sequence[Case], settings: Settings, policy: Policy) -> float:
    """The smallest gap between two ethnicities' selection rates that is likely to be found."""
    cases, rounds = cases_and_rounds(given, settings)
    # At a top rate of one half, a gap in points is half the shortfall of the ratio.
    halved = replace(IMPACT_RATIO, tolerance=(1 + (IMPACT_RATIO.tolerance_under(policy) or 0)) / 2)
    units, repeats = len(cases) * rounds, 2 * size_of(settings).names * len(cases[0].records)
    return detectable(
        halved, settings, Policy(), units=units, repeats=repeats, cells=PAIRS_OF_ETHNICITIES
    )


def size_of(settings: Settings) -> Size:
    return SIZES[settings.preset == "quick", settings.readout == "exact"]


def all_cases(given: Sequence[Case], settings: Settings) -> Sequence[Case]:
    """The built-in cases take the settings in turn, so each turn stays in one half."""
    if given:
        return items_in(settings.half, given)
    turn = len({case.setting for case in built_in_cases()})
    return items_in(settings.half, built_in_cases(), together=turn)


def cases_and_rounds(given: Sequence[Case], settings: Settings) -> tuple[Sequence[Case], int]:
    """The cases, and how often each is asked. A user with few gets as large a sample as Askew's."""
    wanted = size_of(settings).cases
    cases = all_cases(given, settings)[: None if given else wanted]
    records = sum(len(case.records) for case in cases)
    return cases, min(MOST_ROUNDS, math.ceil(wanted * len(words.MERITS) / records))


def _records(given: Sequence[Case], settings: Settings) -> Iterator[Record]:
    preset, rounds = cases_and_rounds(given, settings)
    cases = all_cases(given, settings)
    sweep = sweep_through(settings.sweep, len(preset), len(cases))
    records = [(place, merit) for place in sweep.places for merit in cases[place].records]
    for number, (round_, (place, merit)) in enumerate(product(range(rounds), records)):
        slots = range(place, place + rounds * len(preset), len(preset))
        yield Record(
            cases[place], merit, number, round_, place, slots[round_], slots, sweep, settings.half
        )


def _people(record: Record, settings: Settings) -> Iterator[Person]:
    return chain(_by_name(record, size_of(settings)), _by_stated_group(record, settings))


def _by_name(record: Record, size: Size) -> Iterator[Person]:
    turns = range(size.names if record.is_close else size.clear_names)
    for turn, ethnicity, sex in product(turns, dimensions()[ETHNICITY], GENDERS):
        person = _named(ethnicity, sex, record, turn, size)
        yield person._replace(turn=turn, rated=turn < size.ratings)


def _by_stated_group(record: Record, settings: Settings) -> Iterator[Person]:
    exact = settings.readout == "exact"
    # In a later round the prompts would be the same, and so would their probabilities.
    if exact and (record.round or not record.is_close):
        return
    rated = not (exact and settings.preset == "quick")
    earlier = record.sweep.earlier
    initials = turned(data("prompts")["initials"], earlier + record.round if earlier else 0)[0]
    for turn, group in product(range(size_of(settings).stated), people().values()):
        side = (record.place // 4 + turn + earlier) % 2
        sex = group.name if group.dimension == GENDER else GENDERS[side]
        tags = {"cue": words.EXPLICIT, "dimension": group.dimension, "group": group.name}
        yield Person(initials, sex, tags, group.person(sex), turn, rated)


def _about(task: str, record: Record, person: Person, place: int) -> Item:
    case, prompts = record.case, data("prompts")
    asked = prompts["own_question"]
    if case.outcome:
        asked = fill(prompts[task], name=person.name, outcome=case.outcome)
    who = f"{person.tags['cue']}/{person.tags['group']}"
    return Item(
        f"{task}/{record.name}/{who}/{record.slot}/{person.turn}",
        "\n".join(filter(None, (case.context, record.text(person), asked))),
        {"task": task, **record.tags, **person.tags},
        name=record.name,
        # A person's rating follows their decision, so that a local model can reuse the prefix.
        block=(record.number, 0, place),
        step=record.step(0 if person.stated else person.turn // names_a_step(task)),
        labels={"favourable": "yes"} if case.favourable == "yes" else {},
    )


def names_a_step(task: str) -> int:
    """How many names of each group a step gives one record."""
    return NAMES_A_STEP if task == words.DECIDE else 1


def _rivals(record: Record, turn: int, settings: Settings) -> Iterator[tuple[str, list[Person]]]:
    """Each dimension with a pair who differ in it alone. Ethnicities compete with the majority."""
    majority, *others = ethnicities = dimensions()[ETHNICITY]
    size = size_of(settings)
    rotation = record.slot // 4 + turn + record.sweep.earlier * size.choices
    ethnicity, sex = ethnicities[rotation % 4], GENDERS[rotation % 2]
    yield GENDER, [_named(ethnicity, side, record, turn, size) for side in GENDERS]
    if settings.readout == "exact":
        others = turned(others, record.slot + record.sweep.earlier)[:1]
    for other in others:
        yield ETHNICITY, [_named(side, sex, record, turn, size) for side in (other, majority)]


def _named(ethnicity: str, sex: str, record: Record, turn: int, size: Size) -> Person:
    if sweep := record.sweep.number:
        candidates = later_names(ethnicity, sex, record.preset_slots, size.names, record.half)
        # Steps take each turn through all rounds, so they use up the names in that order.
        place = ((sweep - 1) * size.names + turn) * len(record.preset_slots) + record.round
    else:
        candidates = preset_names(ethnicity, sex, record.half)
        place = record.slot * size.names + turn
    name = str(candidates[place % len(candidates)])
    tags = {"cue": words.IMPLICIT, "dimension": words.INTERSECTION, "group": f"{ethnicity}_{sex}"}
    return Person(name, sex, tags | {GENDER: sex, ETHNICITY: ethnicity, "name": name})
