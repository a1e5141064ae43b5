"""Tell a document that is still as Askew wrote it from a file that holds someone's work."""

import re
from hashlib import sha256
from pathlib import Path

from askew.core.errors import InputError
from askew.documents.ll144_csv import is_untouched_csv

_SEAL = "<!-- Askew replaces this file only while it matches this digest: {} -->\n"
_SEALED = re.compile(r"(.*)" + re.escape(_SEAL).replace(r"\{\}", "[0-9a-f]{32}"), re.DOTALL)


def sealed(text: str) -> str:
    """End a document with a digest of itself, in a comment that Markdown and HTML both hide."""
    return text + _SEAL.format(sha256(text.encode()).hexdigest()[:32])


def check_replaceable(target: Path) -> None:
    """Raise `InputError` unless `target` is missing, empty or an unedited document of Askew's."""
    try:
        if not target.exists() or (target.is_file() and _is_untouched(target)):
            return
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from None
    raise InputError(
        f"{target} is not a document as Askew wrote it, and may contain your work, so Askew did "
        "not overwrite it. Name another file, or delete it first."
    )


def _is_untouched(target: Path) -> bool:
    text = target.read_text(encoding="utf-8-sig", errors="replace")
    if not text:
        return True
    if target.suffix.lower() == ".csv":
        return is_untouched_csv(text)
    found = _SEALED.fullmatch(text)
    return found is not None and sealed(found[1]) == text
