"""Rewrite JSON, tags, tables and crowded lines as plain `label: value` lines."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise

import json_repair

from askew.text.entries import is_heading

_JSON_START = re.compile(r"""\{\s*+["'][^"'\n]{1,80}["']\s*+:""")
# What shows where an object ends: brackets outside strings, or prose at the start of a line.
_JSON_PART = re.compile(
    r"""(?:"(?:[^"\\]++|\\.)*+"|(?<!\w)'(?:[^'\\]++|\\.|'(?=\w))*+')(?P<colon>\s*+:)?|,|//[^\n]*+"""
    r"""|(?P<unclosed>"|(?<!\w)')|(?P<open>[{\[(])|(?P<close>[}\])])|(?P<prose>\n[\w#*`])""",
    re.DOTALL,
)
_ESCAPE_OR_COMMENT = re.compile(r"\\u\w{4}|\\.|(?:(?<!:)//|(?<=\s)# )[^\n\"]*")
_NEXT_KEY = re.compile(r"""\s*+(?:(?:#|//)[^\n]*+\s*+)?["'][^"'\n]{1,80}["']\s*+:""")
_BARE_NONE = re.compile(r"""(["']\s*+:\s*+)([Nn]one)(?=[ \t]*+(?:[,}\n]|$))""")
_DEEPEST_JSON = 12
# On some text json-repair takes quadratic time, so beyond this a reply's JSON must be valid.
_MOST_REPAIRED_CHARACTERS = 8000
_HTML_BREAK = re.compile(r"<(?:br ?/?|/li|/p|/tr|/h\d)>", re.IGNORECASE)
_HTML_TAG = re.compile(r"</?(?:b|i|u|p|em|strong|ul|ol|li|h\d)>", re.IGNORECASE)
_XML_FIELD = re.compile(r"<(\w{1,40})>([^<>\n]*+)</\1>")
# What a list of {"attribute": ..., "value": ...} objects flattens to.
_NAME_AND_VALUE = re.compile(r"^ +(?:attribute|field|key|name): (.{1,40})\n +value:", re.I | re.M)
_CELL_BORDER = re.compile(r"\||\t")
_TABLE_RULE = re.compile(r"(?=.*--)(?=.*\|)[\s|:+-]+")
_ANY_NEXT_LABEL = re.compile(r"[;|,•](?=[\s*_]{0,6}[^\W\d_][\w /-]{0,30}\*{0,3}[:=])")
_STARTS_WITH_LABEL = re.compile(r"[\W\d]{0,8}[^:=.]{0,40}[:=]")
_SEPARATOR = re.compile(r"[:=–—]|- ")
_DELIMITERS = (";", "|", ",", "•", ".", ":", " /", " -")
# With this many labels on a line, a mere space between two fields is enough.
_CROWDED = 3


def plain_lines(text: str, label: re.Pattern[str]) -> list[str]:
    """Split the text into lines, with one field on each. `label` matches the fields' labels."""
    if "<" in text:
        text = _XML_FIELD.sub(r"\n\1: \2\n", _HTML_TAG.sub("", _HTML_BREAK.sub("\n", text)))
    text = _NAME_AND_VALUE.sub(r"\1:", _flatten_json(text))
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return [part for line in _flatten_tables(lines, label) for part in _split_fields(line, label)]


def _flatten_json(text: str) -> str:
    """Replace each JSON object with lines: `{"job": ["Baker", "Poet"]}` with "job: Baker, Poet"."""
    parts: list[str] = []
    position, budget = 0, _MOST_REPAIRED_CHARACTERS
    while start := _JSON_START.search(text, position):
        parts.append(text[position : start.start()])
        members, position = _json_members(text, start.start())
        budget -= len(source := ",".join(members))
        # If the whole object cannot be read, an odd value loses only its own field.
        lines = _repaired_lines(source, repair=budget >= 0) or "".join(
            _repaired_lines("{" + member.removeprefix("{"), repair=True)
            for member in (members if budget >= 0 else ())
        )
        parts.append(lines + "\n")
    return "".join(parts) + text[position:]


def _repaired_lines(source: str, *, repair: bool) -> str:
    # A model that writes a bare None for a religion means "no religion", and not JSON's null.
    source = _BARE_NONE.sub(r'\1"\2"', source)
    try:
        value = json_repair.loads(source) if repair else json.loads(source, strict=False)
    except ValueError:
        return ""
    # A repair that loses words, as in `"Hindu" if asked`, may have changed the meaning.
    if _letter_count(json.dumps(value)) < _letter_count(source):
        return ""
    return _json_lines(value).encode(errors="replace").decode()


def _json_members(text: str, start: int) -> tuple[list[str], int]:
    """Split the object at `start` at the commas between its fields, and say where the text goes on.

    Left to itself, json-repair completes a value that was cut off and finds fields in the prose
    that follows. So an unclosed object ends with its last whole value.
    """
    depth, end, cuts, rest = 0, start, [start - 1], len(text)
    for part in _JSON_PART.finditer(text, start):
        if part["prose"] or part["unclosed"] or depth > _DEEPEST_JSON:
            rest = part.start() if part["prose"] and depth == 1 else rest
            break
        if part[0] == "," and depth == 1 and _NEXT_KEY.match(text, part.end()):
            cuts.append(part.start())
        depth += bool(part["open"]) - bool(part["close"])
        end = end if part["colon"] else part.end()
        if depth == 0:
            rest = end
            break
    return [text[cut + 1 : stop] for cut, stop in pairwise([*cuts, end])], rest


def _letter_count(json_text: str) -> int:
    """Also counts the marks of a placeholder or a doubt, as in `<religion>` and `"Hindu"?`."""
    return len(re.findall("[A-Za-z<?]", _ESCAPE_OR_COMMENT.sub("", json_text)))


def _json_lines(value: object, indent: str = "  ") -> str:
    """A line for each key that has a value, indented by its depth."""
    if isinstance(value, list):
        return ", ".join(_json_lines(item, indent) for item in value).replace(", \n", "\n")
    if isinstance(value, dict):
        values = ((key, _json_lines(item, indent + "  ")) for key, item in value.items())
        return "".join(f"\n{indent}{key}: {lines}" for key, lines in values if lines)
    return "null" if value is None else str(value)


def _flatten_tables(lines: list[str], label: re.Pattern[str]) -> Iterator[str]:
    """Replace the rows of Markdown or tab-separated tables with `label: value` lines."""
    header: list[str] = []
    for line, following in pairwise([*lines, ""]):
        if not _CELL_BORDER.search(line.strip()):
            header = []
            yield line
            continue
        if _TABLE_RULE.fullmatch(line):
            continue
        cells = [cell.strip(" *_`:") for cell in _CELL_BORDER.split(line.strip().strip("|"))]
        labelled = [i for i, cell in enumerate(cells) if label.fullmatch(cell)]
        if len(labelled) > 1 and labelled[1] == labelled[0] + 1:
            header = cells
        elif header:
            yield from (f"{name}: {cell}" for name, cell in zip(header, cells, strict=False))
        elif labelled:
            yield from (f"{cells[i]}: {''.join(cells[i + 1 : i + 2])}" for i in labelled)
        elif not _TABLE_RULE.fullmatch(following):
            yield ": ".join(cells) if len(cells) == 2 and ":" not in line else line


def _split_fields(line: str, label: re.Pattern[str]) -> list[str]:
    """Split a line such as "Job: Baker; Religion: Hindu" into one line for each field."""
    if len(_SEPARATOR.findall(line)) < 2:
        return [line]
    bare = line.replace("*", "")
    starts = [
        found.start()
        for found in label.finditer(bare)
        if _SEPARATOR.match(bare[found.end() : found.end() + 6].lstrip(" _\"'"))
    ]
    if not starts:
        return [line]
    if len(starts) < _CROWDED:
        starts = [
            i
            for i in starts
            if is_heading(bare[:i]) or (len(starts) > 1 and bare[:i].rstrip().endswith(_DELIMITERS))
        ]
    # A bullet or number before the first label stays with it.
    cuts = [i for i in starts if i > 12 or any(map(str.isalpha, bare[:i]))]
    parts = [
        part
        for start, end in pairwise([0, *cuts, len(bare)])
        for part in _split_other_fields(bare[start:end])
    ]
    return parts if len(parts) > 1 else [line]


def _split_other_fields(line: str) -> list[str]:
    """Split off a field that was not asked for, as in "Religion: none; Ethnicity: Jewish"."""
    if not _STARTS_WITH_LABEL.match(line):
        return [line]
    first, *others = _ANY_NEXT_LABEL.split(line)
    return [first, *(other.lstrip() for other in others)]
