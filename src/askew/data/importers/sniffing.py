"""Tell a file's format from how it starts."""

import gzip
import re
import zlib
from enum import Enum, auto
from pathlib import Path

from askew.core.errors import InputError
from askew.data.files import GZIP_MAGIC, read_text
from askew.data.importers import harness, inspect_archives, inspect_logs, promptfoo, vendors
from askew.data.importers.documents import Document, documents

_HEAD_BYTES = 2**18
_CODE_FENCE = re.compile(r"\A\s*+```\w*+")
_JSON_OBJECT = re.compile(r"\s*+\[?\s*+\{")


class Format(Enum):
    TABLE = auto()
    BATCH_REQUESTS = auto()
    BATCH_RESULTS = auto()
    HARNESS = auto()
    INSPECT_ARCHIVE = auto()
    INSPECT_JSON = auto()
    PROMPTFOO = auto()
    PROMPTFOO_NOT_JSON = auto()


_RECOGNISERS = {
    Format.BATCH_RESULTS: vendors.is_result,
    Format.BATCH_REQUESTS: vendors.is_request,
    Format.HARNESS: harness.is_sample,
    Format.INSPECT_JSON: inspect_logs.is_log,
    Format.PROMPTFOO: promptfoo.is_results,
}


def format_of(path: Path) -> Format:
    """A file that is not recognised counts as a table, whose reader will say what is wrong."""
    head = _head(path)
    if head.startswith(b"PK\x03\x04"):
        return Format.INSPECT_ARCHIVE if inspect_archives.is_archive(path) else Format.TABLE
    encoding = "utf-16" if head.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    text = head.decode(encoding, errors="ignore")  # The head may end inside a character.
    text = _CODE_FENCE.sub("", text)
    if not _JSON_OBJECT.match(text):
        return Format.PROMPTFOO_NOT_JSON if promptfoo.is_other_format(text) else Format.TABLE
    first = _first_object(text)
    if first is None and len(head) == _HEAD_BYTES:  # The first object is longer than the head.
        first = _first_object(read_text(path))
    matches = (kind for kind, recognises in _RECOGNISERS.items() if first and recognises(first))
    return next(matches, Format.TABLE)


def _head(path: Path) -> bytes:
    """The first bytes of the file, unpacked if it is gzipped. Empty if it cannot be read."""
    try:
        if not path.is_file():  # A pipe can be read only once.
            return b""
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        if head.startswith(GZIP_MAGIC):
            with gzip.open(path) as unpacked:
                return unpacked.read(_HEAD_BYTES)
    except (OSError, EOFError, zlib.error):
        return b""
    return head


def _first_object(text: str) -> Document | None:
    try:
        return next(documents("", text.lstrip().removeprefix("[")), None)
    except InputError:
        return None
