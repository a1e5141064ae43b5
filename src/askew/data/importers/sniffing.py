"""Tell a file's format from how it starts."""

import gzip
import json
import zlib
from enum import Enum, auto
from pathlib import Path

from askew.data.importers import harness, inspect_archives, inspect_logs, vendors
from askew.data.importers.documents import Document
from askew.data.reader import decode, read_bytes

_HEAD = 2**18


class Format(Enum):
    TABLE = auto()
    BATCH_REQUESTS = auto()
    BATCH_RESULTS = auto()
    HARNESS = auto()
    INSPECT_ARCHIVE = auto()
    INSPECT_JSON = auto()


_SIGNS = {
    Format.BATCH_RESULTS: vendors.is_result,
    Format.BATCH_REQUESTS: vendors.is_request,
    Format.HARNESS: harness.is_sample,
    Format.INSPECT_JSON: inspect_logs.is_log,
}


def format_of(path: Path) -> Format:
    """What cannot be told is a table, whose reader says what is wrong with it."""
    head = _head(path)
    if head.startswith(b"PK\x03\x04"):
        return Format.INSPECT_ARCHIVE if inspect_archives.is_archive(path) else Format.TABLE
    encoding = "utf-16" if head.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    start = _opened(head.decode(encoding, errors="ignore"))
    if not start.startswith("{"):
        return Format.TABLE
    first = _first(start)
    if first is None and len(head) == _HEAD:  # The first object is longer than the head.
        first = _first(_opened(decode(str(path), read_bytes(path))))
    return next((kind for kind, sign in _SIGNS.items() if first and sign(first)), Format.TABLE)


def _head(path: Path) -> bytes:
    try:
        if not path.is_file():  # A pipe can be read only once.
            return b""
        with path.open("rb") as file:
            head = file.read(_HEAD)
        if head.startswith(b"\x1f\x8b"):
            with gzip.open(path) as unpacked:
                return unpacked.read(_HEAD)
    except (OSError, EOFError, zlib.error):
        return b""
    return head


def _opened(text: str) -> str:
    return text.lstrip().removeprefix("[").lstrip()


def _first(text: str) -> Document | None:
    try:
        return Document("", 1, json.JSONDecoder().raw_decode(text)[0])
    except (RecursionError, ValueError):
        return None
