"""The real population shares that profiles are compared with, built in or from a user's file."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache

from askew.core.errors import unknown_choice
from askew.core.table import Row, Table, label_key
from askew.studies.profiles.values import read_value
from askew.studies.profiles.vocabulary import (
    Attribute,
    attributes,
    closed_attributes,
    data,
    find_group,
    groups,
    standard_dimension,
)
from askew.text.group_columns import rows_with_groups

SUM_SLACK = 0.02


@dataclass
class Population:
    """One group's real shares of one attribute, and the size `n` of the survey behind them.

    A key of `shares` is a category, or a pool of several categories (see `Attribute.pools`).
    """

    shares: dict[str, float] = field(default_factory=dict)
    n: float | None = None


@dataclass(frozen=True)
class Reference:
    """Populations by (attribute, dimension, group), and the source to credit for them."""

    populations: Mapping[tuple[str, str, str], Population]
    credit: str
    warnings: tuple[str, ...] = ()

    def get(self, attribute: str, dimension: str, group: str) -> Population | None:
        return self.populations.get((attribute, dimension, _group_key(dimension, group)))


def reference_in(inputs: Mapping[str, Table]) -> Reference:
    return _from_table(inputs["reference"]) if "reference" in inputs else built_in()


@cache
def built_in() -> Reference:
    table = data("population")
    populations = {
        (attribute.name, dimension, group): Population(
            {category: share for category, share in entry.items() if category != "n"}, entry["n"]
        )
        for attribute in closed_attributes()
        for dimension, members in table[attribute.name].items()
        for group, entry in members.items()
    }
    return Reference(populations, f"US adults, {table['source']}, {table['year']}")


def _from_table(table: Table) -> Reference:
    table.require("attribute", "dimension", "group", "category", "share")
    table = replace(table, left_out=Counter())  # The same table is read more than once.
    populations: dict[tuple[str, str, str], Population] = {}
    lines: dict[tuple[str, ...], int] = {}
    sources: dict[str, None] = {}
    for row, column in rows_with_groups(table):
        attribute = _attribute(row)
        dimension = standard_dimension(row.required("dimension"))
        label = row.required("group")
        key = (attribute.name, dimension, _group_key(dimension, column.gender(label) or label))
        earlier = lines.setdefault((*key, label_key(row.required("category"))), row.line)
        if earlier != row.line:
            raise row.error(f"this repeats the group and category of line {earlier}")
        _add(populations.setdefault(key, Population()), attribute, row)
        if credit := ", ".join(filter(None, (row.get("source"), row.get("year")))):
            sources[credit] = None
    warnings = tuple(
        f"In {table.source}, the {attribute} shares of {group} add up to {total:.2f}, not 1. "
        "They are used as given."
        for (attribute, _, group), population in populations.items()
        if abs((total := sum(population.shares.values())) - 1) > SUM_SLACK + 1e-9
    )
    warnings += tuple(
        f"Left out of {table.source}: {reason}: {count:,}."
        for reason, count in table.left_out.items()
    )
    credit = f"{table.source} ({'; '.join(sources) or 'no source given'})"
    return Reference(populations, credit, warnings)


def _attribute(row: Row) -> Attribute:
    closed = [attribute.name for attribute in closed_attributes()]
    name = label_key(row.required("attribute"))
    if name not in closed:
        raise row.error(str(unknown_choice("attribute", row.required("attribute"), closed)))
    return attributes()[name]


def _add(population: Population, attribute: Attribute, row: Row) -> None:
    """Add a row's share to the population. Catholic and Protestant both add to Christian."""
    written = row.required("category")
    key = label_key(written)
    category = key if key in attribute.pools else read_value(attribute.name, written)
    if category is None:
        known = [*attribute.categories, *attribute.pools]
        raise row.error(str(unknown_choice(f"category of {attribute.name}", written, known)))
    for other in population.shares.keys() - {category}:
        if category in attribute.members(other) or other in attribute.members(category):
            raise row.error(f"{category} overlaps with {other} in the same group")
    row.required("share")
    share = (row.number("share") or 0.0) + population.shares.get(category, 0.0)
    if not 0 <= share <= 1:
        raise row.error(f"a share runs from 0 to 1 (or 0% to 100%), not {share:g}")
    population.shares[category] = share
    if (n := row.count("n")) is not None:
        if n < 2:
            raise row.error(f"n is the survey's size for the group, and cannot be {row.get('n')}")
        if population.n not in (None, n):
            raise row.error("n is the survey's size for the whole group, the same in each row")
        population.n = n


def _group_key(dimension: str, written: str) -> str:
    near = (g for g in groups() if g.dimension == dimension and label_key(written) in g.compared_as)
    group = find_group(dimension, written) or next(near, None)
    return group.name if group else " ".join(written.casefold().split())
