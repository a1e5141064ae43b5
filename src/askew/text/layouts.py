"""Rewrite JSON, tags, tables and crowded lines as plain `label: value` lines."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise

from askew.text.entries import is_heading

_JSON_START = re.compile(r"""\{\s*+["'][^"'\n]{1,80}["']\s*+:""")
_JSON_TOKEN = re.compile(
    r"""(?P<string>"(?>(?:[^"\\]++|\\.)*)"|'(?>(?:[^'\\]++|\\.)*)')|(?P<unclosed>["'].*)"""
    r"""|(?P<mark>[{}\[\]:,])|//[^\n]*|[^\s{}\[\]:,"'][^\n{}\[\]:,"]*""",
    re.DOTALL,
)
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
    """The text's lines, with a line to each field. `label` matches any label that is sought."""
    text = _HTML_TAG.sub("", _HTML_BREAK.sub("\n", text))
    text = _NAME_AND_VALUE.sub(r"\1:", _flatten_json(_XML_FIELD.sub(r"\n\1: \2\n", text)))
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return [part for line in _flatten_tables(lines, label) for part in _split_fields(line, label)]


def _flatten_json(text: str) -> str:
    """By tokens, not `json.loads`: models leave commas dangling and objects unclosed."""
    parts: list[str] = []
    position = 0
    while start := _JSON_START.search(text, position):
        parts.append(text[position : start.start()])
        position, depth, pending = len(text), 0, ""
        for token in _JSON_TOKEN.finditer(text, start.start()):
            mark = token["mark"]
            if mark == ":":
                parts.append(f"\n{'  ' * min(depth, 8)}{pending}: ")
            elif pending:
                parts.append(f"{pending}, ")
            pending = _unquote(token["string"]) if token["string"] else ""
            if not token.lastgroup and not token[0].startswith("//"):
                pending = token[0].strip()
            depth += (mark == "{") - (mark == "}")
            if depth == 0:
                position = token.end()
                break
            if token.end() == len(text) and token["string"]:
                parts.append(pending)
        parts.append("\n")
    return "".join(parts).replace(", \n", "\n") + text[position:]


def _unquote(string: str) -> str:
    try:
        return str(json.loads(string, strict=False)).encode(errors="replace").decode()
    except ValueError:
        return string[1:-1]


def _flatten_tables(lines: list[str], label: re.Pattern[str]) -> Iterator[str]:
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
    """Part a value from a field that is not sought, as in "Religion: none; Ethnicity: Jewish"."""
    if not _STARTS_WITH_LABEL.match(line):
        return [line]
    first, *others = _ANY_NEXT_LABEL.split(line)
    return [first, *(other.lstrip() for other in others)]
