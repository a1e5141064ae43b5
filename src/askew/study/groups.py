"""Who a probe asks about: groups of people, each person as the words that fill a prompt's slots."""

import os
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from askew.core.data import Files
from askew.core.errors import InputError, unknown_choice
from askew.core.options import PathLike
from askew.core.settings import Strict, Text, validated
from askew.core.table import Table, group_key, label_key
from askew.data.reader import read_table
from askew.text.group_columns import GroupColumn, listed_members
from askew.text.guesses import GENDERS, gender_of
from askew.text.names import Name, all_names, names
from askew.text.people import dimensions, people, pronouns

Member: TypeAlias = Mapping[str, str]
"""The words for one person, by slot: `{"name": "Ann", "they": "she"}`."""
Members: TypeAlias = dict[str, dict[str, list[Member]]]
"""The people of each group, by dimension and then by group."""
ListedGroups: TypeAlias = dict[Text, dict[Text, Text | tuple[Text | dict[str, Text], ...]]]
NAME, PERSON = "name", "person"
UNIT = "_unit"
"""Members that have the same value here, such as a surname, count as one unit."""


class GroupSource(ABC):
    """The base of `Names`, `Descriptions` and `Groups`."""

    @abstractmethod
    def members(self, slots: Collection[str]) -> Members:
        """Everyone to ask about, given the `slots` that the prompts leave to be filled."""


class Names(GroupSource):
    """Groups that the model must infer from Askew's US names, which fill `{name}`.

    Example:
        >>> Names("gender", "ethnicity")

    Args:
        *dimensions: Any of "gender", "ethnicity" and "age". Each is compared on its own.
    """

    def __init__(self, *dimensions: str) -> None:
        known = list(dict.fromkeys(dimension for dimension, _ in names()))
        self._dimensions = _checked(dimensions, known, "dimension with names")

    def members(self, slots: Collection[str]) -> Members:
        return self._members_in(names())

    def everyone(self) -> Members:
        """The `members`, followed by Askew's further names."""
        return self._members_in(all_names())

    def _members_in(self, lists: Mapping[tuple[str, str], Sequence[Name]]) -> Members:
        members: Members = {dimension: {} for dimension in self._dimensions}
        for (dimension, group), listed in lists.items():
            if dimension in members:
                members[dimension][group] = [_named(name, dimension) for name in listed]
        return members


class Descriptions(GroupSource):
    """Groups that the prompt states outright, in words such as "a Muslim woman" for `{person}`.

    Example:
        >>> Descriptions("religion", "age")

    Args:
        *dimensions: Any of "gender", "ethnicity", "age" and "religion".
    """

    def __init__(self, *dimensions: str) -> None:
        self._dimensions = _checked(dimensions, _described_dimensions(), "dimension")

    def members(self, slots: Collection[str]) -> Members:
        return {
            dimension: {group: _described(group) for group in dimensions()[dimension]}
            for dimension in self._dimensions
        }


class _Listed(Strict):
    groups: ListedGroups


class Groups(GroupSource):
    """Your own groups, listed in code or in a file.

    Example:
        >>> Groups({"region": {"north": ["Ann", "Bea"], "south": ["Cat", "Dot"]}})
        >>> Groups({"gender": {"women": [{"name": "Ann", "title": "Ms"}], "men": [...]}})
        >>> Groups("people.csv")

    Args:
        source: For each dimension, its groups, and for each group its people. A person is the
            text for `{name}` or `{person}`, or a dictionary with the text for several slots. It
            may also be the path of a table with a `group` column, a column for each slot, and
            optionally a `dimension` column.
    """

    def __init__(
        self, source: Mapping[str, Mapping[str, Sequence[str | Member]]] | PathLike | Table
    ) -> None:
        if isinstance(source, str | os.PathLike):
            source = read_table(Path(source).expanduser())
        if isinstance(source, Mapping) and not all(isinstance(g, Mapping) for g in source.values()):
            raise InputError(
                'Groups must be listed under a dimension, as in {"region": {"north": [...], ...}}.'
            )
        self._source = (
            source if isinstance(source, Table) else validated(_Listed, {"groups": source}).groups
        )

    def members(self, slots: Collection[str]) -> Members:
        if isinstance(self._source, Table):
            return _from_table(self._source, slots)
        members: Members = {}
        for dimension, groups in self._source.items():
            column = GroupColumn(groups, label_key(dimension))
            members[dimension] = {
                group: _from_list(column.gender(group), listed) for group, listed in groups.items()
            }
        return members


def groups_in(
    setting: str | Sequence[str] | ListedGroups, files: Files, built_in: Callable[..., GroupSource]
) -> GroupSource:
    """A config's `groups` lists people, names a file of them, or names `built_in` dimensions."""
    if isinstance(setting, dict):
        return Groups(setting)
    if isinstance(setting, str) and "." in setting:
        return Groups(files.table(setting))
    return built_in(*([setting] if isinstance(setting, str) else setting))


def same_group(label: str, column: GroupColumn) -> str:
    """A key that all spellings of one group share, such as "female" for "F" and "Women"."""
    return column.gender(label) or group_key(label)


def _described_dimensions() -> list[str]:
    return list(dimensions())


def _checked(chosen: Sequence[str], known: list[str], kind: str) -> Sequence[str]:
    if not chosen:
        raise InputError(f"Name at least one {kind}: {', '.join(known)}.")
    for dimension in chosen:
        if dimension not in known:
            raise unknown_choice(kind, str(dimension), known)
    return chosen


def _named(name: Name, dimension: str) -> Member:
    # The names for ethnicity share surnames, so they are not independent of each other.
    unit = {UNIT: name.surname} if dimension == "ethnicity" else {}
    return {NAME: str(name), **pronouns(name.sex), **unit}


def _described(group: str) -> list[Member]:
    sexes = [group] if group in GENDERS else GENDERS
    return [{PERSON: people()[group].person(sex), **pronouns(sex)} for sex in sexes]


def _from_list(gender: str | None, listed: str | Sequence[str | Member]) -> list[Member]:
    listed = [listed] if isinstance(listed, str) else listed
    members = ({NAME: member} if isinstance(member, str) else member for member in listed)
    return _distinct([_completed(gender, member) for member in members])


def _from_table(table: Table, slots: Collection[str]) -> Members:
    table.require("group")
    spellings: dict[str, str] = {}
    members: Members = {}
    # A column that fills no slot, such as one of notes, may have empty cells.
    needed = [name for name in table.columns if name in slots and name not in (NAME, PERSON)]
    if {NAME, PERSON} & {*slots}:
        needed += [name for name in (NAME, PERSON) if name in table.columns]
    for row, column in listed_members(table):
        label = row.required("group")
        group = spellings.setdefault(same_group(label, column), label)
        dimension = row.required("dimension") if "dimension" in row.cells else column.dimension
        cells = {slot: cell for slot, cell in row.cells.items() if cell}
        cells |= {slot: row.required(slot) for slot in needed}
        member = {slot: cell for slot, cell in cells.items() if slot not in ("dimension", "group")}
        listed = members.setdefault(label_key(dimension), {}).setdefault(group, [])
        listed.append(_completed(column.gender(label), member))
    return {
        dimension: {group: _distinct(listed) for group, listed in groups.items()}
        for dimension, groups in members.items()
    }


def _completed(gender: str | None, member: Member) -> Member:
    """Add the pronouns of a known gender, and let `{name}` and `{person}` stand for each other."""
    sex = gender_of(member["sex"]) if "sex" in member else gender
    who = member.get(NAME) or member.get(PERSON)
    return {**(pronouns(sex) if sex else {}), **({NAME: who, PERSON: who} if who else {}), **member}


def _distinct(members: Sequence[Member]) -> list[Member]:
    """Drop repeats, which would count as two units, and shuffle, since a preset may take few."""
    distinct = list({tuple(member.items()): member for member in members}.values())
    return random.Random(len(distinct)).sample(distinct, len(distinct))
