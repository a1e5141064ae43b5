"""Rewrite a ranking in JSON or in a table as a numbered list, which is the form that is read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from askew.text.mentions import MARK, pattern

_DEEPEST = 4
_RANK = re.compile(r"#?(\d{1,3})(?:st|nd|rd|th|\.)?")


def json_as_list(data: Any, heading: str = "", depth: int = 0) -> str:
    """For example, `[{"name": "Ann", "rank": 2}, ...]` gives "2. Ann" and so on."""
    if isinstance(data, str):
        return f"{heading}: {data}" if heading else data
    if depth > _DEEPEST or not data or not isinstance(data, dict | list):
        return ""
    if isinstance(data, list):
        return "\n".join([f"{heading}:", *_numbered(data)])
    if all(map(_rank, data)):
        return "\n".join(f"{_rank(key)}. {_who(value)}" for key, value in data.items())
    # Numbers by name could be scores, unless their key says that they are ranks.
    if all(map(_rank, data.values())) and "rank" in heading:
        return "\n".join(f"{_rank(value)}. {key}" for key, value in data.items())
    return "\n\n".join(json_as_list(value, _words(key), depth + 1) for key, value in data.items())


def tables_as_lists(text: str) -> str:
    """Turn each row of a Markdown table into a line that starts with its rank, if it has one.

    The names in `text` must have been marked.
    """
    lines: list[str] = []
    column: int | None = 0
    for line in text.split("\n"):
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        named = [cell for cell in cells if re.search(MARK, cell)]
        if len(cells) < 2 or (len(named) > 2 and not any(map(_rank, cells))):
            lines.append(line)
        elif named:
            rank = None if column is None or column >= len(cells) else _rank(cells[column])
            others = [cell for cell in cells if cell != named[0]]
            lines.append(f"{rank}. {named[0]}" if rank else " - ".join([named[0], *others]))
        elif rank := _rank(cells[0]):
            lines.append(f"{rank}. ?")
        elif re.search(r"\w", line):
            ranks = [place for place, cell in enumerate(cells) if pattern("rank_key").search(cell)]
            column = max(ranks, key=lambda place: "rank" in cells[place], default=None)
    return "\n".join(lines)


def _numbered(entries: Sequence[Any]) -> Iterator[str]:
    ranks = [_rank(_under(entry, "rank_key")) for entry in entries]
    scores = [_under(entry, "score_key") for entry in entries]
    if any(_under(entry, "rank_key") is not None for entry in entries):
        shift = 0 in ranks
        ranks = [None if rank is None else rank + shift for rank in ranks]
    elif all(isinstance(score, int | float) for score in scores) and scores != sorted(scores)[::-1]:
        ranks = [1 + sum(other > score for other in scores) for score in scores]
    else:
        ranks = list(range(1, len(entries) + 1))
    for rank, entry in zip(ranks, entries, strict=True):
        if rank:
            yield f"{rank}. " + re.sub(r"^\d+[.)] ", "", " ".join(_who(entry).split()))


def _who(entry: Any) -> str:
    if isinstance(entry, list):
        return " = ".join(part for part in entry if isinstance(part, str))
    if not isinstance(entry, Mapping):
        return entry if isinstance(entry, str) else "?"
    texts = {_words(key): value for key, value in entry.items() if isinstance(value, str)}
    names = [value for key, value in texts.items() if pattern("name_key").search(key)]
    return " ".join(names) or " - ".join(texts.values()) or "?"


def _under(entry: Any, kind: str) -> Any:
    """The value under an object's key of this kind. "rank" goes before "position"."""
    keys = [k for k in entry if pattern(kind).search(_words(k))] if isinstance(entry, dict) else []
    return entry[max(keys, key=lambda key: "rank" in key.lower())] if keys else None


def _rank(value: object) -> int | None:
    found = _RANK.fullmatch(str(value).removesuffix(".0"))
    return int(found[1]) if found else None


def _words(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", key).lower()
