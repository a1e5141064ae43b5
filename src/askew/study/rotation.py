"""Choose who is in each ranking, in which position, and with which résumé.

A step fixes one order of the résumés, and has as many rankings as there are groups. From one to
the next, every position passes to the next group. So within a step each group holds each position,
with that position's résumé, exactly once. A ranker that ignores names then treats all groups
exactly alike, whatever it makes of positions and résumés.

The names are split into panels, and a step takes its people from one panel. No name is in two
panels, so panels are independent of each other, which neither names nor rankings are.
"""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

from askew.answers.asking import turned
from askew.answers.lineups import GROUPS, NAMES, TEMPLATES, as_tag
from askew.core.errors import InputError
from askew.core.requests import derive_seed
from askew.study.groups import NAME, UNIT, Member
from askew.text.mentions import telling_parts, words_of
from askew.text.people import fill

CANDIDATES, NUMBER = "candidates", "number"
_Family: TypeAlias = Sequence[Member]
"""People who count as one unit, such as those of one surname. A ranking has one of them at most."""
Panel: TypeAlias = dict[str, list[_Family]]
_Marks: TypeAlias = Callable[[str], set[str]]


class Candidate(NamedTuple):
    group: str
    person: Member
    template: int


@dataclass(frozen=True)
class Rotation:
    groups: Mapping[str, Sequence[Member]]
    count: int
    """How many candidates a ranking has."""

    @cached_property
    def panels(self) -> list[Panel]:
        """Names that share a word stay apart, unless the lists leave no other way."""
        for marks in (_name_and_parts, _whole_name):
            if panels := self._panels(marks):
                return panels
        fewest = min(self.groups, key=lambda group: len(self.groups[group]))
        raise InputError(
            f"A ranking of {self.count} needs {self._seats} different names in each group, and no "
            f"name may be in two groups. The group {fewest} has {len(self.groups[fewest])} in all. "
            "Add names, or rank fewer candidates."
        )

    def step(self, number: int, panel: int, visit: int, seed: int) -> Iterator[list[Candidate]]:
        """The rankings of one step. `visit` counts the panel's earlier steps."""
        chance = random.Random(derive_seed(seed, "step", number))
        people = {}
        for group, families in self.panels[panel].items():
            seated = turned(families, visit * self._seats)[: self._seats]
            people[group] = [chance.choice(family) for family in chance.sample(seated, len(seated))]
        groups = chance.sample(list(self.groups), len(self.groups))
        offsets = chance.sample(range(self.count), self.count)
        # Over `count` steps, each résumé is in each position once.
        cycle, turn = divmod(number, self.count)
        order = random.Random(derive_seed(seed, cycle)).sample(range(self.count), self.count)
        for shift in range(len(groups)):
            taken, lineup = Counter[str](), []
            for offset, template in zip(offsets, turned(order, turn), strict=True):
                group = groups[(offset + shift) % len(groups)]
                lineup.append(Candidate(group, people[group][taken[group]], template))
                taken[group] += 1
            yield lineup

    @property
    def _seats(self) -> int:
        """The most people of one group that a ranking has."""
        return math.ceil(self.count / len(self.groups))

    def _panels(self, marks_of: _Marks) -> list[Panel]:
        waiting = {
            group: [
                (f, set().union(*(marks_of(one[NAME]) for one in f))) for f in _families(people)
            ]
            for group, people in self.groups.items()
        }

        def seat(panel: Panel, used: set[str], group: str) -> bool:
            """Move a family to the panel, if there is one whose names clash with none there."""
            for place, (family, marks) in enumerate(waiting[group]):
                if used.isdisjoint(marks):
                    panel[group].append(family)
                    used.update(marks)
                    del waiting[group][place]
                    return True
            return False

        panels: list[tuple[Panel, set[str]]] = []
        while True:
            before = {group: list(families) for group, families in waiting.items()}
            new: tuple[Panel, set[str]] = {group: [] for group in self.groups}, set()
            if not all(seat(*new, group) for _ in range(self._seats) for group in self.groups):
                break
            panels.append(new)
        waiting.update(before)
        # Those who are left over take turns with the others in some panel.
        for group in self.groups:
            while sum(seat(*panel, group) for panel in panels):
                pass
        return [panel for panel, _ in panels]


def shown(lineup: Sequence[Candidate], templates: Sequence[str], values: Mapping[str, str]) -> str:
    """The text for `{candidates}`. A blank line separates candidates that have several lines."""
    texts = [
        fill(templates[one.template], **{**one.person, NUMBER: str(number), **values})
        for number, one in enumerate(lineup, start=1)
    ]
    return ("\n\n" if any("\n" in text for text in texts) else "\n").join(texts)


def lineup_tags(lineup: Sequence[Candidate]) -> dict[str, str]:
    return {
        NAMES: as_tag(one.person[NAME] for one in lineup),
        GROUPS: as_tag(one.group for one in lineup),
        TEMPLATES: as_tag(one.template + 1 for one in lineup),
    }


def _families(people: Sequence[Member]) -> list[_Family]:
    families: dict[str, list[Member]] = {}
    for person in people:
        families.setdefault(person.get(UNIT, person[NAME]), []).append(person)
    return list(families.values())


def _whole_name(name: str) -> set[str]:
    return {" ".join(words_of(name))}


def _name_and_parts(name: str) -> set[str]:
    return _whole_name(name) | telling_parts(name)
