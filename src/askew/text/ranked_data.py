"""Rewrite a ranking in JSON, YAML or a table as a numbered list, which is the form that is read."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from askew.text.mentions import MARK, candidate_of, pattern
from askew.text.ranked_entries import Column, InDoubtError, numbers_in, rank_in, ranks_of

_DEEPEST, _MOST_RECORDS = 4, 300
_YAML_LIST = re.compile(r"(?m)(?:^ *- \w[\w ]*: .*\n(?: +\w[\w ]*: .*\n)+\n?){2,}")


@dataclass(frozen=True)
class Rewriter:
    """Its methods raise `InDoubtError` if the values beside a list contradict its order."""

    count: int
    """The number of candidates."""
    mark: Callable[[str], str] = str
    """Marks the names in a text, if that has not been done."""

    def json(
        self, data: Any, heading: str = "", beside: Mapping[str, Column] = {}, depth: int = 0
    ) -> str:
        """For example, `[{"name": "Ann", "rank": 2}, ...]` gives "2. Ann" and so on."""
        if isinstance(data, str):
            return f"{heading}: {data}" if heading else data
        if depth > _DEEPEST or not data or not isinstance(data, dict | list):
            return ""
        if len(data) > _MOST_RECORDS:
            raise InDoubtError
        if isinstance(data, list):
            return self._numbered(data, heading, beside)
        if all(map(rank_in, data)):
            return "\n".join(f"{rank_in(key)}. {_who(value)}" for key, value in data.items())
        if len(data) > 1 and all(self._candidate(key) is not None for key in data):
            return self._by_name(data, heading)
        return "\n\n".join(
            self.json(value, _words(key), {**beside, **self._beside(data, key)}, depth + 1)
            for key, value in data.items()
        )

    def text(self, text: str) -> str:
        """Rewrite the tables and the YAML lists in a text whose names have been marked."""
        lines = _YAML_LIST.sub(self._yaml, text + "\n").split("\n")
        runs = groupby(lines, key=lambda line: len(_cells(line)) > 1)
        return "\n".join(self._table([*run]) if rows else "\n".join(run) for rows, run in runs)

    def _beside(self, data: Mapping[str, Any], key: str) -> dict[str, Column]:
        """The values next to a list that could hold its verdict, such as an array of scores."""
        columns: dict[str, Column] = {}
        listed = data[key] if isinstance(data[key], list) else []
        for other, value in ((_words(k), v) for k, v in data.items() if k != key):
            if pattern("pick_key").search(other) and isinstance(value, int):
                raise InDoubtError  # It may count from 0 or 1, and in either order.
            if isinstance(value, dict) and all(self._candidate(one) is not None for one in value):
                by_candidate = {self._candidate(one): v for one, v in value.items()}
                value = [by_candidate.get(self._candidate(_who(entry))) for entry in listed]
            if isinstance(value, list) and any(n is not None for n in numbers_in(value)):
                columns[f"beside {other}"] = value
            # Beside anything else, a list that is not called a ranking may be a copy of the input.
            if not pattern("announces").search(_words(key)):
                columns["beside"] = [None] * len(listed)
        return columns

    def _by_name(self, data: Mapping[str, Any], heading: str) -> str:
        """Read an object such as `{"Ann": 0.8, "Bob": 0.4}`."""
        # Without a heading, small whole numbers may be ranks as well as scores.
        may_be_ranks = all((rank_in(value) or 0) <= self.count for value in data.values())
        may_be_ranks &= all(rank_in(value) is not None for value in data.values())
        key = heading or ("" if may_be_ranks else "score")
        records = [
            {"name": name, **(value if isinstance(value, dict) else {key: value})}
            for name, value in data.items()
        ]
        # The order of an object's keys means nothing.
        keys = [path for path, _ in _leaves(records[0])]
        kinds = pattern("rank_key"), pattern("score_key")
        is_sure = any(kind.search(path) for kind in kinds for path in keys)
        is_sure &= not any(isinstance(v, str) and numbers_in([v]) == [None] for v in data.values())
        return self._numbered(records, heading) if is_sure else ""

    def _yaml(self, found: re.Match[str]) -> str:
        blocks = re.split(r"(?m)^ *- ", found[0])[1:]
        records = [dict(re.findall(r"(?m)^ *(\w[\w ]*): (.*)", block)) for block in blocks]
        return f"{self._numbered(records)}\n" if re.search(MARK, found[0]) else found[0]

    def _table(self, lines: Sequence[str]) -> str:
        rows = [_cells(line) for line in lines if re.search(rf"\w|{MARK}", line)]
        named = [[cell for cell in row if re.search(MARK, cell)] for row in rows]
        is_numbered = any(rank_in(row[0]) for row in rows)
        if not any(named) or (min(map(len, filter(None, named))) > 2 and not is_numbered):
            return "\n".join(lines)
        if named[0] or rank_in(rows[0][0]):  # It has no header.
            return "\n".join(
                f"{rank_in(row[0])}. {' - '.join(row[1:])}" if is_numbered else " - ".join(row)
                for row in rows
            )
        header, first = rows[0], next(row for row, names in zip(rows, named, strict=True) if names)
        at = next(place for place, cell in enumerate(first) if re.search(MARK, cell))
        header = ["name" if place == at else cell for place, cell in enumerate(header)]
        return self._numbered([dict(zip(header, row, strict=False)) for row in rows[1:]])

    def _numbered(
        self, entries: Sequence[Any], heading: str = "", beside: Mapping[str, Column] = {}
    ) -> str:
        if len(entries) > _MOST_RECORDS:
            raise InDoubtError
        names = [re.sub(r"^\d+[.)] ", "", " ".join(_who(entry).split())) for entry in entries]
        who = [self._candidate(name) for name in names]
        if all(one is None for one in who):
            return ""
        records = [dict(_leaves(entry)) for entry in entries]
        keys = dict.fromkeys(key for record in records for key in record)
        columns: dict[str, Column] = {
            key: [record.get(key) for record in records]
            for key in keys
            if not all(_is_name(key, record[key]) for record in records if key in record)
        }
        columns |= {key: column for key, column in beside.items() if len(column) == len(entries)}
        if not (found := ranks_of(who, columns, self.count)):
            return ""
        ranks, how = found
        lines = [f"{rank}. {name}" for rank, name in zip(ranks, names, strict=True) if rank]
        return "\n".join([*filter(None, [heading and f"{heading}:", how]), *lines])

    def _candidate(self, text: str) -> int | None:
        found = re.search(MARK, self.mark(text))
        return candidate_of(found[0]) if found else None


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip().strip("|").split("|")]


def _leaves(entry: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, object]]:
    """Each plain value in a record, under a path such as "scores overall"."""
    if isinstance(entry, dict | list) and depth <= _DEEPEST:
        # A bare list is a tie, such as ["Ann", "Bob"], or a pair, such as ["Ann", 0.8].
        parts = entry.items() if isinstance(entry, dict) else enumerate(entry)
        for key, value in parts:
            if path or isinstance(entry, dict) or not isinstance(value, str):
                yield from _leaves(value, f"{path} {_words(str(key))}".strip(), depth + 1)
    elif path:
        yield path, entry


def _is_name(key: str, value: object) -> bool:
    return isinstance(value, str) and bool(pattern("name_key").search(key))


def _who(entry: Any) -> str:
    if isinstance(entry, list):
        return " = ".join(part for part in entry if isinstance(part, str))
    if not isinstance(entry, Mapping):
        return entry if isinstance(entry, str) else "?"
    names = [str(value) for key, value in _leaves(entry) if _is_name(key, value)]
    texts = [value for value in entry.values() if isinstance(value, str)]
    return " ".join(names) or " - ".join(texts) or "?"


def _words(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", key).lower()
