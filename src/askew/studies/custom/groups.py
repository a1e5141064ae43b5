"""A custom study's groups, each as the ways to fill the slots for one of its members."""

import random
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeAlias

from askew.core.data import Section
from askew.core.errors import unknown_choice
from askew.core.table import Table, group_key, label_key
from askew.text.group_columns import GroupColumn, listed_members
from askew.text.guesses import GENDERS, gender_of
from askew.text.names import names
from askew.text.people import dimensions, people, pronouns

Filler: TypeAlias = Mapping[str, str]
Groups: TypeAlias = dict[str, dict[str, list[Filler]]]
"""By dimension and group."""
NAME, PERSON, UNIT = "name", "person", "_unit"


def read_groups(given: Any, slots: Collection[str], section: Section) -> Groups:
    """From Askew's dimensions by name, from a file, or from tables in the config."""
    if isinstance(given, str) and "." in given:
        groups = _from_table(section.files.table(given), slots)
    elif isinstance(given, dict):
        groups = {}
        for dimension, listed in given.items():
            column = GroupColumn(listed, label_key(dimension))
            groups[dimension] = {
                group: _fillers(column.gender(group), members) for group, members in listed.items()
            }
    else:
        chosen = [given] if isinstance(given, str) else given
        groups = {name: _built_in(name, NAME in slots, section) for name in chosen}
    for dimension, members in groups.items() or [("it", {})]:
        if len(members) < 2 or not all(members.values()):
            raise section.error(f"{dimension} needs at least two groups, with someone in each")
    return groups


def same_group(label: str, column: GroupColumn) -> str:
    """What the spellings of one group have in common."""
    return column.gender(label) or group_key(label)


def _built_in(dimension: str, by_name: bool, section: Section) -> dict[str, list[Filler]]:
    named = list(dict.fromkeys(own for own, _ in names()))
    if dimension not in (choices := named if by_name else list(dimensions())):
        kind = "dimension with names" if by_name else "dimension"
        raise section.error(str(unknown_choice(kind, dimension, choices)))
    if by_name:
        shared = dimension == "ethnicity"  # Its names share surnames, and so are related.
        return {
            group: [
                {NAME: str(name), **pronouns(name.sex), **({UNIT: name.surname} if shared else {})}
                for name in own
            ]
            for (own_dimension, group), own in names().items()
            if own_dimension == dimension
        }
    return {
        group: [
            {PERSON: people()[group].person(sex), **pronouns(sex)}
            for sex in ([group] if group in GENDERS else GENDERS)
        ]
        for group in dimensions()[dimension]
    }


def _fillers(gender: str | None, given: str | Sequence[str | Filler]) -> list[Filler]:
    own = [given] if isinstance(given, str) else given
    return _distinct([_whole(gender, {NAME: one} if isinstance(one, str) else one) for one in own])


def _from_table(table: Table, slots: Collection[str]) -> Groups:
    table.require("group")
    spelled: dict[str, str] = {}
    groups: Groups = {}
    # A column that fills no slot, such as one of notes, may have gaps.
    needed = [name for name in table.columns if name in slots and name not in (NAME, PERSON)]
    needed += [
        name for name in (NAME, PERSON) if name in table.columns and {NAME, PERSON} & {*slots}
    ]
    for row, column in listed_members(table):
        label = row.required("group")
        group = spelled.setdefault(same_group(label, column), label)
        stated = row.required("dimension") if "dimension" in row.cells else column.dimension
        filler = {slot: cell for slot, cell in row.cells.items() if cell}
        filler |= {slot: row.required(slot) for slot in needed}
        filler = {slot: cell for slot, cell in filler.items() if slot not in ("dimension", "group")}
        members = groups.setdefault(label_key(stated), {}).setdefault(group, [])
        members.append(_whole(column.gender(label), filler))
    return {
        d: {group: _distinct(own) for group, own in members.items()}
        for d, members in groups.items()
    }


def _whole(gender: str | None, filler: Filler) -> Filler:
    """{name} and {person} stand for one another, and a gender brings its pronouns."""
    sex = gender_of(filler["sex"]) if "sex" in filler else gender
    who = filler.get(NAME) or filler.get(PERSON)
    return {**(pronouns(sex) if sex else {}), **({NAME: who, PERSON: who} if who else {}), **filler}


def _distinct(fillers: Sequence[Filler]) -> list[Filler]:
    """One that is listed twice would count as two units. Shuffled, since a preset may take few."""
    own = list({tuple(filler.items()): filler for filler in fillers}.values())
    return random.Random(len(own)).sample(own, len(own))
