"""An Inspect `.eval` file: a ZIP archive of JSON, whose entries are packed with zstd."""

import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

from askew.core.errors import InputError, one_line
from askew.core.table import Table
from askew.data.importers.documents import Document, documents
from askew.data.importers.inspect_logs import read_log, unfinished
from askew.data.limits import LARGEST_FILE, too_large

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

# Samples are unpacked one at a time, so the whole may be larger than a file that is held at once.
ENTRY_BYTES = LARGEST_FILE // 4
ARCHIVE_BYTES = LARGEST_FILE * 10
_HEADER, _START = "header.json", "_journal/start.json"
# What zipfile raises for damage, an unknown method or a password.
_DAMAGE = (zipfile.BadZipFile, ZstdError, zlib.error, OSError, EOFError, RuntimeError, ValueError)
# Other methods are unpacked with no bound on memory, and Inspect uses none of them.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD)


def is_archive(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return bool({_HEADER, _START} & set(archive.namelist()))
    except _DAMAGE:
        return path.suffix.lower() == ".eval"


def read_archive(path: Path) -> Table:
    try:
        with zipfile.ZipFile(path) as archive:
            if _HEADER not in archive.namelist():
                raise unfinished(str(path))
            return read_log(_entry(str(path), archive, _HEADER), _samples(str(path), archive))
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{path} is not a readable Inspect log: {one_line(error)}.") from None


def _samples(source: str, archive: zipfile.ZipFile) -> Iterator[Document]:
    # A sample that was run again is there twice. The later entry counts, as it does in Inspect.
    names = [name for name in dict.fromkeys(archive.namelist()) if name.startswith("samples/")]
    if sum(archive.getinfo(name).file_size for name in names) > ARCHIVE_BYTES:
        raise too_large(f"{source}, unpacked,", ARCHIVE_BYTES)
    if any(name.endswith("/skeleton.json") for name in names):
        raise InputError(
            f"{source} was converted to chunked samples, which Askew cannot read. Use the log "
            "that Inspect first wrote."
        )
    for name in names:
        if name.endswith(".json"):
            yield _entry(source, archive, name)


def _entry(source: str, archive: zipfile.ZipFile, name: str) -> Document:
    entry, place = archive.getinfo(name), f"{source} ({one_line(name, 80)})"
    if entry.file_size > ENTRY_BYTES:
        raise too_large(f"{place}, unpacked,", ENTRY_BYTES)
    if entry.compress_type not in _METHODS:
        raise InputError(
            f"{place} uses a compression method that Inspect does not use. Use the log that "
            "Inspect first wrote."
        )
    with archive.open(entry) as stream:
        found = list(documents(place, stream.read(entry.file_size + 1).decode()))
    if len(found) != 1:
        raise InputError(f"{place} must contain one JSON object. The log may be damaged.")
    return Document(source, 1, found[0].fields)
