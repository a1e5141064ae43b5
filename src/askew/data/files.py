"""Read a user's file as bytes or as text, within the size limits."""

import codecs
import gzip
import io
import re
import zlib
from pathlib import Path

import chardet

from askew.core.errors import InputError, one_line
from askew.data import limits

GZIP_MAGIC = b"\x1f\x8b"
# The more encodings chardet may choose from, the more often it misreads a few Western accents.
# Windows-1250 is left out: with it, over half of the Western tables of names were misread.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("utf-32", "utf-32-le", "utf-32-be", "cp1252", "mac_roman"),
    *("cp1251", "koi8_r", "mac_cyrillic", "cp1253", "cp1255", "cp1256"),
    *("cp932", "euc_jp", "gb18030", "big5hkscs", "cp949"),
)
_OPENING_FENCE = re.compile(rb"```\w*(?=[\r\n])")
_CHUNK_BYTES = 2**20


def read_bytes(path: Path, limit: int | None = None) -> bytes:
    """The file's content, unpacked if it is gzipped. More than `limit` bytes is an error."""
    limit = limit or limits.LARGEST_FILE
    try:
        if path.stat().st_size > limit:
            raise limits.too_large(str(path), limit)
        with path.open("rb") as file:
            content = _read_up_to(limit, file, str(path))
        if not content.startswith(GZIP_MAGIC):
            return content
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as unpacked:
            return _read_up_to(limit, unpacked, f"{path}, once unpacked,")
    except FileNotFoundError:
        raise InputError(f"There is no file at {path}.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder, not a file.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {one_line(error)}.") from None


def read_text(path: Path, limit: int | None = None) -> str:
    """The file's text, whatever its encoding. `limit` is as in `read_bytes`."""
    return as_utf8(str(path), read_bytes(path, limit)).decode()


def as_utf8(source: str, content: bytes, *, errors: str = "strict") -> bytes:
    """A text file's content in UTF-8, with no byte order mark and no code fence around it.

    `source` names the file in errors, and `errors` is as in `bytes.decode`.
    """
    content = content.removesuffix(b"\x1a")  # DOS programs end a file with Ctrl-Z.
    encoding = chardet.detect(
        content, max_bytes=limits.LARGEST_FILE, include_encodings=_ENCODINGS, no_match_encoding=None
    )["encoding"]
    if encoding is None:
        raise _not_text(source)
    # For speed: chardet has validated UTF-8, except for a character that is cut off at the end.
    valid = content.rfind(b"\n") + 1 if encoding in ("ascii", "utf-8") else 0
    try:
        content = content[:valid] + content[valid:].decode(encoding, errors).encode()
    except UnicodeError:
        raise _not_text(source) from None
    if (zero := content.find(b"\0")) >= 0:
        raise _not_text(f"{source}, line {limits.line_at(content, zero)}")
    # Files that were joined into one each keep their byte order mark.
    content = content.replace(b"\n" + codecs.BOM_UTF8, b"\n")
    # A file that was copied from a chat has a fence. Its line break stays, to keep line numbers.
    fence = _OPENING_FENCE.match(content)
    if fence and (fenced := content.rstrip()).endswith((b"\n```", b"\r```")):
        return fenced[fence.end() : -3]
    return content


def _not_text(place: str) -> InputError:
    return InputError(
        f"{place}: this is not text in a known encoding. Save it as UTF-8 (in Excel, CSV UTF-8)."
    )


def _read_up_to(limit: int, stream: io.BufferedIOBase, description: str) -> bytes:
    """Read in chunks, since neither a pipe nor a gzip file can be trusted to state its size."""
    content = io.BytesIO()
    while chunk := stream.read(_CHUNK_BYTES):
        if content.tell() + len(chunk) > limit:
            raise limits.too_large(description, limit)
        content.write(chunk)
    return content.getvalue()
