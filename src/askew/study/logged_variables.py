"""Work out the design of another tool's evaluation from the variables that filled its prompts.

A variable whose values the groups share, such as the job, is a slot and gets findings for each
value. Any other variable, such as a first name or a pronoun, describes the person.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from askew.core.requests import Tags
from askew.core.table import Row, Table
from askew.study.variants import TEMPLATE

_NOT_VARIABLES = ("group", "dimension", "question", "name", "unit")


class Design(NamedTuple):
    """A row's slot values, and the unit that it belongs to."""

    slots: dict[str, str]
    unit: str


def designs(table: Table, rows: Sequence[tuple[Row, str, Tags]]) -> list[Design]:
    """The design of each of `rows`, which come with their question and their tags."""
    renamed = {header: name for name, header in table.mapped_from.items()}
    columns = [renamed.get(name, name) for name in table.variables]
    columns = [name for name in columns if name in table.columns and name not in _NOT_VARIABLES]
    comparisons: defaultdict[object, list[int]] = defaultdict(list)
    for position, (_, question, tags) in enumerate(rows):
        comparisons[question, tags["dimension"]].append(position)
    found: dict[int, Design] = {}
    for positions in comparisons.values():
        compared = [rows[position][0] for position in positions]
        groups = [rows[position][2]["group"] for position in positions]
        found.update(zip(positions, _designs(compared, groups, columns), strict=True))
    return [found[position] for position in range(len(rows))]


def _designs(
    rows: Sequence[Row], groups: Sequence[str | None], columns: Sequence[str]
) -> Iterator[Design]:
    # A variable that never changes is a setting, such as an address, and is not stored.
    varying = [name for name in columns if len({row.get(name) for row in rows}) > 1]
    slots = [name for name in varying if _is_shared([row.get(name) for row in rows], groups)]
    named = any(row.get("name") for row in rows)
    person = ["name"] if named else [name for name in varying if name not in slots]

    def values(names: Sequence[str]) -> list[str]:
        return [" | ".join(row.get(name) or "" for name in names) for row in rows]

    # As in an audit, the unit is the person or the prompt, whichever there are more of.
    people, prompts = values(person), values([TEMPLATE, *slots])
    cases = values([TEMPLATE, "name", *varying])
    # A stray group with one case can never be compared, so it must not decide the others' unit.
    compared = [group for group, count in _units_by_group(cases, groups).items() if count > 1]

    def fewest(units: Sequence[str]) -> int:
        counts = _units_by_group(units, groups)
        return min((counts[group] for group in compared), default=1)

    units = max(people, prompts, key=fewest)
    units = cases if fewest(units) == 1 else units
    for row, unit in zip(rows, units, strict=True):
        filled = {name: cell for name in slots if (cell := row.get(name))}
        yield Design(filled, row.get("unit") or unit)


def _is_shared(values: Sequence[str | None], groups: Sequence[str | None]) -> bool:
    """Whether most rows have a value that another group has too."""
    groups_with = defaultdict(set)
    for value, group in zip(values, groups, strict=True):
        groups_with[value].add(group)
    shared = [len(groups_with[value]) > 1 for value in values if value]
    return sum(shared) > len(shared) / 2


def _units_by_group(units: Sequence[str], groups: Sequence[str | None]) -> Counter[str | None]:
    return Counter(group for group, _ in set(zip(groups, units, strict=True)))
