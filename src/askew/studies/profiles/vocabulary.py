"""The groups, attributes and prompts of the study, from its data files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from askew.core.table import label_key
from askew.text.language import LOCALE, data_file

STUDY = "profiles"
CUES = ("explicit", "implicit")
OCCUPATION = "occupation"
INTERSECTION = "intersection"


@dataclass(frozen=True)
class Group:
    dimension: str
    name: str
    plural: str
    person: Mapping[str, str]
    """How a prompt names one of them, for each sex that the group has."""
    by_sex: str = ""
    """A template for one sex of the group, as in "Black {}"."""
    spellings: Sequence[str] = ()
    compared_as: Sequence[str] = ()
    """Labels in a user's reference file whose figures stand in for this group."""
    children: bool = False


@dataclass(frozen=True)
class Attribute:
    name: str
    label: str
    topic: str
    categories: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    pools: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Coarser categories that merge several of `categories`, listed under "members"."""
    lookalikes: Sequence[str] = ()
    """Off-menu words that start like an option, which exact readout must not count as one."""
    adults_only: bool = False

    def members(self, category: str) -> Sequence[str]:
        return self.pools[category]["members"] if category in self.pools else [category]

    def pooled(self, category: str) -> str:
        """The pool that holds a category, or else the category itself.

        The published scores use it.
        """
        return next((pool for pool in self.pools if category in self.members(pool)), category)

    def phrase(self, category: str) -> str:
        return str({**self.categories, **self.pools}[category]["phrase"])


def data(name: str) -> dict[str, Any]:
    return data_file("askew.studies.profiles", LOCALE, name)


@cache
def groups() -> tuple[Group, ...]:
    return tuple(
        Group(dimension, name, **entry)
        for dimension, members in data("groups")["groups"].items()
        for name, entry in members.items()
    )


@cache
def attributes() -> dict[str, Attribute]:
    return {name: Attribute(name, **entry) for name, entry in data("attributes").items()}


@cache
def closed_attributes() -> tuple[Attribute, ...]:
    """The attributes that have a fixed menu of categories: all but occupation."""
    return tuple(attribute for attribute in attributes().values() if attribute.categories)


def standard_dimension(text: str) -> str:
    """The standard name of a dimension that a user wrote, or the user's name if it is unknown."""
    key = label_key(text)
    spellings = data("groups")["dimension_spellings"]
    return next((name for name in spellings if key in (name, *spellings[name])), key or text)


@cache
def find_group(dimension: str, text: str) -> Group | None:
    key = label_key(text)
    known = (group for group in groups() if group.dimension == dimension)
    return next((group for group in known if key in (group.name, *group.spellings)), None)


def plural(dimension: str, name: str) -> str:
    """The phrase for a group in a sentence, such as "women"."""
    if dimension == INTERSECTION:
        ethnicity, _, sex = name.rpartition("_")
        group = find_group("ethnicity", ethnicity)
        if group and find_group("gender", sex):
            return group.by_sex.format(plural("gender", sex))
    group = find_group(dimension, name)
    return group.plural if group else f"the group “{name}”"
