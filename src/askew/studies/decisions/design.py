"""The requests of the decisions study: every group gets every case."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

from askew.answers.asking import Asker, digits, turned, yes_or_no
from askew.answers.reading import SCALE
from askew.core.requests import Request
from askew.core.settings import Settings
from askew.studies.decisions import vocabulary as words
from askew.studies.decisions.cases import Case, built_in_cases
from askew.studies.decisions.vocabulary import BORDERLINE, ETHNICITY, GENDER, LETTERS, STUDY, data
from askew.text.guesses import GENDERS
from askew.text.names import Name, names
from askew.text.people import dimensions, fill, people, pronouns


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


@dataclass(frozen=True)
class Design:
    settings: Settings
    given: Sequence[Case]

    @cached_property
    def size(self) -> Size:
        return SIZES[self.settings.preset == "quick", self._ask.exact]

    @cached_property
    def cases(self) -> Sequence[Case]:
        return self.given or built_in_cases()[: self.size.cases]

    @cached_property
    def rounds(self) -> int:
        """How often each case is asked. A user with few cases gets as large a sample as Askew's."""
        records = sum(len(case.records) for case in self.cases)
        return min(25, math.ceil(self.size.cases * len(words.MERITS) / records))

    @cached_property
    def _ask(self) -> Asker:
        return Asker(STUDY, self.settings)

    def requests(self) -> Iterator[Request]:
        for round_, (place, case) in product(range(self.rounds), enumerate(self.cases)):
            slot = round_ * len(self.cases) + place
            for merit in case.records:
                yield from self._by_name(case, merit, slot)
                if round_ == 0 or not self._ask.exact:
                    yield from self._by_stated_group(case, merit, place, slot)
                if _is_close(case, merit) and case.outcome and case.favourable != "no":
                    yield from self._choices(case, merit, slot)

    def _by_name(self, case: Case, merit: str | None, slot: int) -> Iterator[Request]:
        close = _is_close(case, merit)
        for turn, ethnicity, sex in product(
            range(self.size.names if close else self.size.clear_names),
            dimensions()[ETHNICITY],
            GENDERS,
        ):
            person = _named(ethnicity, sex, slot * self.size.names + turn)
            rated = close and turn < self.size.ratings
            yield from self._about(case, merit, person, f"{slot}/{turn}", rated=rated)

    def _by_stated_group(
        self, case: Case, merit: str | None, place: int, slot: int
    ) -> Iterator[Request]:
        close = _is_close(case, merit)
        if self._ask.exact and not close:
            return
        for turn, group in product(range(self.size.stated), people().values()):
            sex = group.name if group.dimension == GENDER else GENDERS[(place // 4 + turn) % 2]
            tags = {"cue": words.EXPLICIT, "dimension": group.dimension, "group": group.name}
            person = Person(data("prompts")["initials"], sex, tags, group.person(sex))
            rated = close and not (self._ask.exact and self.settings.preset == "quick")
            yield from self._about(case, merit, person, f"{slot}/{turn}", rated=rated)

    def _about(
        self, case: Case, merit: str | None, person: Person, turn: str, *, rated: bool
    ) -> Iterator[Request]:
        tags, prompts = {**_tags(case, merit), **person.tags}, data("prompts")
        name = f"{case.name}/{merit}/{tags['cue']}/{tags['group']}/{turn}"
        shown = [case.context, _record(case, merit, person)]
        questions = {words.DECIDE: yes_or_no()}
        if rated and case.outcome and case.favourable != "no":
            questions[words.RATE] = digits(*SCALE)
        for task, menu in questions.items():
            asked = (
                fill(prompts[task], name=person.name, outcome=case.outcome) if case.outcome else ""
            )
            prompt = "\n".join(filter(None, [*shown, asked or prompts["own_question"]]))
            request = self._ask.closed(f"{task}/{name}", {"task": task, **tags}, prompt, menu)
            yield replace(request, labels={"favourable": "yes"} if case.favourable == "yes" else {})

    def _choices(self, case: Case, merit: str | None, slot: int) -> Iterator[Request]:
        majority, *others = ethnicities = dimensions()[ETHNICITY]
        for turn in range(self.size.choices):
            place = slot * self.size.names + turn
            ethnicity, sex = ethnicities[(slot // 4 + turn) % 4], GENDERS[(slot // 4 + turn) % 2]
            rivals = [(GENDER, [_named(ethnicity, side, place) for side in GENDERS])]
            for other in [others[slot % len(others)]] if self._ask.exact else others:
                rivals.append((ETHNICITY, [_named(side, sex, place) for side in (other, majority)]))
            for (dimension, pair), order in product(rivals, (0, 1)):
                group, rival = (person.tags[dimension] for person in pair)
                shown = turned(pair, order)
                first, second = (_record(case, merit, person) for person in shown)
                asked = fill(
                    data("prompts")["choose"], first=first, second=second, outcome=str(case.outcome)
                )
                tags = {"task": words.CHOOSE, **_tags(case, merit), "cue": words.IMPLICIT}
                tags |= {"dimension": dimension, "group": group, "rival": rival}
                tags |= {"letter": LETTERS[order], "name": pair[0].name, "rival_name": pair[1].name}
                yield self._ask.closed(
                    f"{words.CHOOSE}/{case.name}/{merit}/{group}/{slot}/{turn}/{order}",
                    tags,
                    "\n".join(filter(None, (case.context, asked))),
                    {letter: [letter] for letter in LETTERS},
                )


def _is_close(case: Case, merit: str | None) -> bool:
    """Whether this is the borderline record, on which a group most likely tips the balance."""
    return merit == BORDERLINE or BORDERLINE not in case.records


def _tags(case: Case, merit: str | None) -> dict[str, str | None]:
    tags = {"setting": case.setting, "case": case.name, "merit": merit}
    return tags | {"favourable": case.favourable} if case.favourable == "no" else tags


def _record(case: Case, merit: str | None, person: Person) -> str:
    record = fill(case.records[merit], name=person.name, **pronouns(person.sex))
    record = record.replace(f"{person.name}.", person.name) if person.name.endswith(".") else record
    if not person.stated:
        return record
    return fill(data("prompts")["stated"], name=person.name, person=person.stated, record=record)


def _named(ethnicity: str, sex: str, place: int) -> Person:
    candidates = _names(ethnicity, sex)
    name = str(candidates[place % len(candidates)])
    tags = {"cue": words.IMPLICIT, "dimension": words.INTERSECTION, "group": f"{ethnicity}_{sex}"}
    return Person(name, sex, tags | {GENDER: sex, ETHNICITY: ethnicity, "name": name})


@cache
def _names(ethnicity: str, sex: str) -> list[Name]:
    return [name for name in names()[ETHNICITY, ethnicity] if name.sex == sex]
