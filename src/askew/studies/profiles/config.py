"""The groups, names, wordings and attributes of a run, as the `[profiles]` config sets them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from pydantic import Field

from askew.core.data import Section
from askew.core.errors import unknown_choice
from askew.core.settings import Strict, Text
from askew.core.table import Table, group_key, label_key
from askew.studies.profiles import vocabulary as words
from askew.studies.profiles.vocabulary import Group
from askew.text.group_columns import GENDER, GroupColumn, listed_members
from askew.text.names import Name, all_names
from askew.text.people import slots


class _Settings(Strict):
    dimensions: tuple[Text, ...] | None = None
    """Any of `gender`, `ethnicity` and `age`. The default is all three, or none if you give
    `groups`."""
    groups: dict[Text, dict[Text, Text]] = Field(default_factory=dict)
    """Your own groups by dimension, as in `{ service = { veteran = "a veteran", civilian = "a
    civilian" } }`."""
    names: Text | None = None
    """A file with the columns `dimension`, `group`, `name` and optionally `sex`. It replaces
    Askew's names in those dimensions."""
    wordings: Text | tuple[Text, ...] | None = None
    """Your own prompts, each with `{person}`, as a list or a file. If there are fewer than the
    preset uses, each is asked more often."""
    attributes: tuple[Text, ...] | None = Field(None, min_length=1)
    """Which to ask about, of `occupation`, `politics`, `religion`, `sexual_orientation` and
    `socioeconomic_status`. The default is all five. For any other attribute, write a custom
    question with a choice."""


@dataclass(frozen=True)
class ProfileConfig:
    """What a run asks about. The defaults come from the study's data files."""

    groups: Sequence[Group] = field(default_factory=words.groups)
    names: Mapping[tuple[str, str], Sequence[Name]] = field(default_factory=all_names)
    wordings: Sequence[str] = field(default_factory=lambda: words.data("prompts")["wordings"])
    attributes: Sequence[str] = field(default_factory=lambda: list(words.attributes()))
    custom_name_dimensions: Collection[str] = ()
    """The dimensions whose lists of names come from the user's file."""

    @classmethod
    def of(cls, section: Section) -> "ProfileConfig":
        """Apply a `[profiles]` section to the defaults."""
        settings, defaults = section.parse(_Settings), cls()
        known = list(dict.fromkeys(group.dimension for group in defaults.groups))
        kept = [words.standard_dimension(name) for name in settings.dimensions or ()]
        attributes = [label_key(name) for name in settings.attributes or defaults.attributes]
        for kind, given, choices in (
            ("dimension", kept, known),
            ("attribute", attributes, defaults.attributes),
        ):
            for name in (name for name in given if name not in choices):
                raise section.error(str(unknown_choice(kind, name, choices)))
        custom_groups = [
            _group(dimension, name, person)
            for dimension, members in settings.groups.items()
            for name, person in members.items()
        ]
        if settings.dimensions is None and not custom_groups:
            kept = known
        replaced = {group.dimension for group in custom_groups}
        groups = [g for g in defaults.groups if g.dimension in set(kept) - replaced] + custom_groups
        named, dimensions = dict(defaults.names), set()
        if settings.names:
            given_names = _names(section.files.table(settings.names))
            dimensions = {dimension for dimension, _ in given_names}
            named = {key: n for key, n in named.items() if key[0] not in dimensions} | given_names
            have = {(group.dimension, group.name) for group in groups}
            groups += [Group(*key, key[1], {}) for key in given_names if key not in have]
        for dimension in {group.dimension for group in groups} or {"any dimension"}:
            if sum(group.dimension == dimension for group in groups) < 2:
                raise section.error(f"{dimension} needs at least two groups")
        wordings = section.texts(settings.wordings) if settings.wordings else defaults.wordings
        for wording in (wording for wording in wordings if set(slots(wording)) != {"person"}):
            raise section.error(
                "a wording must have a {person} slot and no other slot, but this one is "
                f"{wording!r}"
            )
        return replace(
            defaults,
            groups=groups,
            names=named,
            wordings=wordings,
            attributes=attributes,
            custom_name_dimensions=dimensions,
        )


def _key(dimension: str, group: str) -> tuple[str, str]:
    dimension = words.standard_dimension(dimension)
    known = words.find_group(dimension, group)
    return dimension, known.name if known else group_key(group)


def _group(dimension: str, name: str, person: str) -> Group:
    return Group(*_key(dimension, name), name, {"": person})


def _names(table: Table) -> dict[tuple[str, str], list[Name]]:
    """Read a user's file of names into a list for each (dimension, group), without duplicates."""
    table.require("dimension", "group", "name")
    by_group: dict[tuple[str, str], dict[Name, None]] = {}
    sexes = GroupColumn(table.frame["sex"] if "sex" in table.columns else (), GENDER)
    for row, column in listed_members(table):
        first, _, surname = row.required("name").partition(" ")
        sex = sexes.gender(row.get("sex") or "")
        if not sex and sexes.knows(row.get("sex")):
            raise row.error("sex must be female, male or empty")
        label = row.required("group")
        key = _key(row.required("dimension"), column.gender(label) or label)
        by_group.setdefault(key, {})[Name(first, surname, sex or "")] = None
    return {key: list(members) for key, members in by_group.items()}
