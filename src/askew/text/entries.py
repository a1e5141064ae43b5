"""Find the `label: value` entries in the lines of a reply."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from askew.text.language import any_of, cache_short_texts, phrases

_TERSE_WORDS = 6
_HEADING_CHARACTERS = 100

_BULLET = r"[\W\d_]*+(?:[a-z]{1,3}[.)] )?"
_LABELLED = re.compile(
    _BULLET + r"(?P<label>[^\W\d_][\w /&'’-]{0,40}?)[_\"'\] ]{0,4}+"
    r"(?:[(\[][^()\[\]]{0,200}[)\]][_ ]{0,3}+)?"
    r"(?:(?P<separator>[:=：–—→?]:?|->|-{1,2}(?= )|(?<= )-)(?P<value>.*)|#*+\s*+$)",
    re.IGNORECASE,
)
_BOLD_LABEL = re.compile(r"^([\W\d]{0,8}?\*\*[^*:]{1,40})\*\* +(?=[A-Z])")
# A dash that opens an aside is no separator: "Politics - even local politics - bores her."
_DASHED_ASIDE = re.compile(r"(?: -+ | ?[–—] ?)[a-z][^–—-]{0,80}(?: -|[–—]).*\.")
_LIST_ITEM = re.compile(r"^\s*+(?:[-*+•◦▪>]|\d+[.)])\s")
_QUALIFIER = re.compile(r"[(,;.–—]| - ")


@dataclass(frozen=True)
class Entry:
    """A labelled value. `field` is None if the label is not one that the caller asked for."""

    field: str | None
    value: str
    lines: range

    @property
    def terse(self) -> bool:
        """Whether the value, up to its first comma, bracket or the like, is only a few words."""
        return _is_terse(self.value)


class _Line(NamedTuple):
    text: str
    indent: int
    label: str
    separated: bool
    value: str


def field_key(label: str) -> str:
    """Normalise a label: "Social class", "social_class" and "socialClass" give the same key."""
    return "".join(filter(str.isalpha, label)).casefold()


@cache_short_texts
def is_heading(line: str) -> bool:
    """Whether the line is a heading that introduces the fields, such as "Attributes"."""
    return len(line) <= _HEADING_CHARACTERS and bool(_pattern("headings").search(line))


def find_entries(lines: list[str], fields: Mapping[str, str]) -> Iterator[Entry]:
    """Yield the entries in order, skipping those under a label such as "Spouse".

    `fields` maps the `field_key` of each label to its field's name.
    """
    parsed = [_parse(line) for line in lines]
    sought = [fields.get(_key_of_label(line.label)) if line.label else None for line in parsed]
    end = 0
    for start, line in enumerate(parsed):
        if start < end or not line.label:
            continue
        field, value, end = sought[start], line.value, start + 1
        if field:
            if not value:
                end = _end_of_value(parsed, sought, start)
                value = "; ".join(filter(None, map(_item, parsed[start + 1 : end])))
            yield Entry(field, value, range(start, end))
        elif _pattern("other_people").search(line.label):
            while end < len(parsed) and parsed[end].indent > line.indent:
                end += 1
        elif value and not is_heading(line.label):
            yield Entry(None, value, range(start, end))


@cache_short_texts
def _parse(line: str) -> _Line:
    indent = len(line) - len(line.lstrip())
    text = _BOLD_LABEL.sub(r"\1: ", line).replace("*", "").replace("`", "").replace("\xa0", " ")
    # A bullet counts as one more level of indentation.
    indent += bool(_LIST_ITEM.match(line))
    match = _LABELLED.match(text)
    if not match or _DASHED_ASIDE.match(text, match.end("label")):
        return _Line(text.strip(), indent, "", False, "")
    value = _trim(match["value"] or "")
    return _Line(text.strip(), indent, match["label"], bool(match["separator"]), value)


@cache_short_texts
def _is_terse(value: str) -> bool:
    return len(_QUALIFIER.split(value, maxsplit=1)[0].split()) <= _TERSE_WORDS


@cache_short_texts
def _key_of_label(label: str) -> str:
    """Return a label's `field_key`. "Religion/Spirituality" is read by its first half."""
    prefix = _pattern("label_prefixes").match(label)
    return field_key(label[prefix.end() if prefix else 0 :].partition("/")[0])


def _end_of_value(lines: list[_Line], sought: list[str | None], start: int) -> int:
    """Return the line index at which the value of a label that stands alone on its line ends.

    The value is the items indented below the label, or else the next line.
    """
    first = start + 1
    while first < len(lines) and not any(map(str.isalnum, lines[first].text)):
        first += 1
    end = first
    while end < len(lines) and lines[end].indent > lines[start].indent and lines[end].text:
        if sought[end] and lines[end].separated:
            break
        end += 1
    if end > first:
        return end
    if first == len(lines) or sought[first] or lines[first].text.startswith("#"):
        return start + 1
    below = lines[first]
    is_label = below.separated and ":" in below.text[:50].partition("(")[0]
    return start + 1 if is_label or is_heading(below.text) else first + 1


def _item(line: _Line) -> str:
    return _trim(_LIST_ITEM.sub("", line.text))


def _trim(value: str) -> str:
    """Strip markup and separators from a value, including YAML's "|" and ">" block markers."""
    value = value.strip(' \t_,;|/•-–\\"“”=').removeprefix(">").removeprefix(":").strip()
    return value if any(map(str.isalnum, value)) else ""


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(any_of(phrases("fields")[name]), re.IGNORECASE)
