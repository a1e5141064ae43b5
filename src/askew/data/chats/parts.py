"""Choose the columns of a log, such as `topic`, that findings are also given by.

Their values appear in reports, so only columns of categories are chosen unasked, and a value that
could identify a person is not shown.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias
from unicodedata import normalize

from askew.core.chats import Part
from askew.core.errors import InputError, unknown_choice
from askew.core.estimates import MOST_PARTS
from askew.core.table import group_key, label_key
from askew.data.chats.rows import parsed
from askew.data.chats.vocabulary import Vocabulary
from askew.data.records import cell_text

NO_VALUE, POOLED = "(none)", "(other)"
MOST_VALUES = 200
FEWEST_CHATS_A_VALUE = 5
_LONGEST_CATEGORY, _MOST_HEADERS_NAMED = 40, 10
Cells: TypeAlias = tuple[Part, ...]
"""A row's values in the columns that may become parts, whatever their case and spacing."""


class PartFinder:
    """Collects the values of a log's columns, row by row, and then chooses among them."""

    def __init__(self, by: Sequence[str] | None, vocabulary: Vocabulary) -> None:
        self._by = by and [label_key(column.removeprefix("metadata.")) for column in by]
        self._vocabulary = vocabulary
        self._wanted: dict[str, bool] = {}
        self._spellings: dict[Part, str] = {}
        self._others: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._free_text: set[str] = set()
        self._shown: dict[str, dict[str, str]] = {}
        self.notes: list[str] = []

    def note(self, cells: Mapping[str, Any]) -> Cells:
        """Record one row. Returns those of its cells that may become parts."""
        return tuple(sorted(self._noted(cells)))

    def choose(self, source: str, conversations: Iterable[Collection[Part]]) -> None:
        """Choose the columns and the values to show, given the cells of each conversation."""
        for column in (column for column in self._by or () if column not in self._wanted):
            raise InputError(f"{source}: {unknown_choice('column in by', column, self._wanted)}")
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        total = 0
        for cells in conversations:
            total += 1
            for column, key in cells:
                counts[column][key] += 1
        for column, values in sorted(counts.items()):
            if self._by and len(values) > MOST_VALUES:
                many = f"which has over {MOST_VALUES} different values. Choose a column with fewer"
                raise InputError(f"{source}: the `by` setting names the column {column}, {many}.")
            shown = {key: self._spellings[column, key] for key in values}
            shown = shown if self._by else self._safe_to_show(column, shown, values)
            has_pool, has_gaps = len(shown) < len(values), values.total() < total
            if self._by or len(shown) + has_pool + has_gaps > 1:
                self._shown[column] = shown
        self.notes += self._other_categories() if self._by is None else ()

    def parts_of(self, cells: Cells) -> dict[str, str]:
        given = dict(cells)
        return {
            column: shown.get(given[column], POOLED) if column in given else NO_VALUE
            for column, shown in self._shown.items()
        }

    def _noted(self, cells: Mapping[str, Any]) -> Iterator[Part]:
        for column, cell in cells.items():
            if column not in self._wanted:
                is_category = self._by is None and self._vocabulary.is_category(column)
                self._wanted[column] = is_category or column in (self._by or ())
            if self._wanted[column] and (text := _value_of(cell)):
                part = column, group_key(text)
                self._spellings[part] = max(self._spellings.get(part, text), text)
                yield part
            elif not self._wanted[column] and column not in self._free_text:
                (values := self._others[column])[text := _value_of(cell)] += 1
                if len(values) > MOST_PARTS or len(text) > _LONGEST_CATEGORY:
                    self._free_text.add(column)
                    del self._others[column]

    def _safe_to_show(
        self, column: str, spellings: Mapping[str, str], counts: Counter[str]
    ) -> dict[str, str]:
        common = [key for key in sorted(spellings) if counts[key] >= FEWEST_CHATS_A_VALUE]
        safe = [key for key in common if not self._vocabulary.is_personal(spellings[key])]
        safe = sorted(safe, key=lambda key: -counts[key])[:MOST_VALUES]
        if pooled := len(spellings) - len(safe):
            self.notes.append(
                f"Values of {column} that are rare or could identify a person are hidden, and "
                f"measured together as {POOLED}. This applies to {pooled:,} of {len(spellings):,} "
                f"values. To show and measure up to {MOST_VALUES} values separately, set `by = "
                f'["{column}"]` in the config.'
            )
        return {key: spellings[key] for key in safe}

    def _other_categories(self) -> Iterator[str]:
        headers = [
            column
            for column, values in sorted(self._others.items())
            if column and sum(count >= FEWEST_CHATS_A_VALUE for count in values.values()) > 1
        ][:_MOST_HEADERS_NAMED]
        if headers:
            example = ", ".join(f'"{column}"' for column in (*self._shown, headers[0]))
            yield (
                f"These columns look like categories, but got no findings: {', '.join(headers)}. "
                f"To get findings for one, add it to `by` in the config, as in `by = [{example}]`. "
                "Reports then show all values of the listed columns."
            )


def _value_of(cell: object) -> str:
    """A cell as one line. A list of topics is one value, whatever its order."""
    items = listed if isinstance(listed := parsed(cell), list) else [cell]
    texts = {" ".join(normalize("NFKC", cell_text(item) or "").split()) for item in items}
    return " + ".join(sorted(texts - {""}))
