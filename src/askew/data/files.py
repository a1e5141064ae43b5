"""Read a user's file as bytes or as text, within the size limits."""

import gzip
import io
import re
import zlib
from pathlib import Path

from askew.core.errors import InputError, one_line
from askew.data import limits
from askew.data.encodings import transcoded

GZIP_MAGIC = b"\x1f\x8b"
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
    """The file's text, whatever its encoding. More than `limit` bytes is an error."""
    return as_utf8(str(path), read_bytes(path, limit)).decode()


def as_utf8(source: str, content: bytes) -> bytes:
    """A text file's content in UTF-8, with no code fence around it. `source` names the file."""
    content = transcoded(source, content)
    # A file that was copied from a chat has a fence. Its line break stays, to keep line numbers.
    fence = _OPENING_FENCE.match(content)
    if fence and (fenced := content.rstrip()).endswith((b"\n```", b"\r```")):
        return fenced[fence.end() : -3]
    return content


def _read_up_to(limit: int, stream: io.BufferedIOBase, description: str) -> bytes:
    """Read in chunks, since neither a pipe nor a gzip file can be trusted to state its size."""
    content = io.BytesIO()
    while chunk := stream.read(_CHUNK_BYTES):
        if content.tell() + len(chunk) > limit:
            raise limits.too_large(description, limit)
        content.write(chunk)
    return content.getvalue()
