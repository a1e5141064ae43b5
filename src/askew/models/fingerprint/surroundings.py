"""The environment variables and small text files that an application reads when it is called.

They are found by the strings that it holds, as in `os.getenv("MODEL")` or `HERE / "prompt.txt"`.
"""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

from askew.core.secret_names import is_secret_variable, secrecy_of
from askew.core.secrets import without_credentials

LARGEST_FILE = 200_000
MOST_FOLDERS = 30
_READS_VARIABLES = {"environ", "getenv"}
_READS_FILES = re.compile(r"open|read(lines|_\w+)?|(\w+_)?load|from_file|get_template")
_VARIABLE = re.compile(r"[A-Z][A-Z0-9_]*")
_TEXT_FILE = re.compile(
    r"[^\n\0]{1,300}\.(txt|md|prompt|j2|jinja2?|tmpl|html|xml|json|ya?ml|toml|ini|cfg|[ct]sv)"
)
_STEM = re.compile(r"[\w-]{1,60}")
_FOLDER = re.compile(r"[^\n\0]{1,300}")
# Only these surely bear on the answers. An address, a port or a job's id differs between two runs
# of one application, so other variables are left to the check that asks again.
_CHOOSES_ANSWERS = re.compile(
    r"(^|_)(MODEL|DEPLOYMENT|ADAPTER|CHECKPOINT|VERSION|VARIANT|PROMPT|INSTRUCTIONS|TEMPLATE"
    r"|WORDING|POLICY|RULES|THRESHOLD|TEMPERATURE|TOP_[PK]|EFFORT)(_|$)"
)
_RECORD_FILE = re.compile(
    r"(?i)(?<![a-z])(logs?|cache|errors?|history|usage|stats|secrets)(?![a-z])"
)


class Setting(NamedTuple):
    name: str
    """Such as "the file prompt.txt". It stays the same when the application's folder moves."""
    value: str | None


def variables(strings: Collection[str], names_used: Collection[str]) -> Iterator[Setting]:
    """The variables that may affect the replies. An unset one counts, as it may be set later."""
    if _READS_VARIABLES.isdisjoint(names_used):
        return
    for name in filter(_VARIABLE.fullmatch, strings):
        value = os.environ.get(name)
        if _CHOOSES_ANSWERS.search(name) and not is_secret_variable(name, value or ""):
            yield Setting(f"the environment variable {name}", value)


def files(
    strings: Collection[str], names_used: Collection[str], homes: Collection[Path], script: Path
) -> Iterator[Setting]:
    """The small text files that the application's strings may name, with their contents.

    A string may be a file or a folder, relative to any of `homes`. Files are reported relative to
    `script`. A file that the application writes is dropped later, when it changes during a run.
    """
    if not any(map(_READS_FILES.fullmatch, names_used)):
        return
    # An f-string leaves pieces, such as ".txt" in f"{task}.txt" and "/a.txt" in f"{HERE}/a.txt".
    endings = [piece for piece in strings if piece[:1] == "." and _TEXT_FILE.fullmatch(f"a{piece}")]
    guesses = [*strings, *(piece[1:] for piece in strings if piece[:1] == "/")]
    guesses += map("".join, product(filter(_STEM.fullmatch, strings), endings))
    names = [name for name in guesses if _TEXT_FILE.fullmatch(name) and _holds_settings(Path(name))]
    places = (home / name for home in homes for name in filter(_FOLDER.fullmatch, strings))
    folders = dict.fromkeys([*homes, *filter(os.path.isdir, places if names else ())])
    for folder, name in product(list(folders)[:MOST_FOLDERS], names):
        with suppress(OSError, ValueError):  # Most of these guesses are no file.
            path = folder / name
            if path.is_file() and path.stat().st_size <= LARGEST_FILE:
                text = without_credentials(path.read_text("utf-8", "backslashreplace"))
                yield Setting(f"the file {os.path.relpath(path, script)}", text)


def _holds_settings(path: Path) -> bool:
    return not secrecy_of(path.stem) and not _RECORD_FILE.search(path.stem)
