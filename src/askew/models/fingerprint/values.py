"""Read a live value without running the user's code, and tell user code from library code."""

import inspect
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from hashlib import blake2b
from pathlib import Path, PurePath
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from askew.core.secrets import without_credentials
from askew.models.fingerprint.sources import is_users_file

DEEPEST = 5
_SCALARS = bool | int | float | complex | Decimal | np.number | np.bool_ | bytes | range


def digest(value: object) -> str:
    return blake2b(ascii(value).encode(), digest_size=5).hexdigest()


def plain_forms(value: Any, folders: Sequence[Path]) -> list[object] | None:
    """The ways to write a simple value in a fingerprint. None for a container or other object.

    The value counts as unchanged if any form matches a stored one. A path is also written relative
    to each of `folders`, so that it still matches after they move.
    """
    kind = type(value)
    if issubclass(kind, Enum):
        return [(value.name, summary(value.value, folders))]
    if issubclass(kind, str | PurePath):
        text = str(value)
        if "://" in text:  # A URL's password may be rotated.
            text = without_credentials(text)
        return [text, *(_seen_from(folder, text) for folder in folders if os.sep in text)]
    if issubclass(kind, np.ndarray) and not value.dtype.hasobject:
        return [(value.shape, blake2b(value.tobytes()).hexdigest())]
    if issubclass(kind, re.Pattern):
        return [(value.pattern, value.flags)]
    return [(str(value),)] if value is None or issubclass(kind, _SCALARS) else None


def _seen_from(folder: Path, text: str) -> str:
    if PurePath(text).anchor == folder.anchor:
        return os.path.relpath(text, folder)
    return text if folder == folder.parent else text.replace(str(folder), "")


def summary(value: Any, folders: Sequence[Path], levels: int = DEEPEST) -> str:
    """Nested plain data as one digest. Anything else in it counts only by its type."""
    kind = type(value)
    if forms := plain_forms(value, folders):
        return digest(forms[-1])
    if levels and issubclass(kind, dict | set | frozenset):
        items = list(value.items() if issubclass(kind, dict) else value)
        return digest(sorted(summary(item, folders, levels - 1) for item in items))
    if levels and issubclass(kind, list | tuple):
        return digest([summary(item, folders, levels - 1) for item in list(value)])
    return kind.__name__


def attributes(value: object) -> dict[str, object]:
    found: dict[str, object] = {}
    with suppress(AttributeError):
        found.update(object.__getattribute__(value, "__dict__"))
    for base in type(value).__mro__:
        for name, slot in vars(base).items():
            if inspect.ismemberdescriptor(slot) and not name.startswith("__"):
                with suppress(AttributeError):
                    found[name] = slot.__get__(value)
    return found


def module_members(
    label: str, module: ModuleType, names: Sequence[str]
) -> Iterator[tuple[str, object]]:
    """What a function that uses `names` may take from a user's module, as `settings.MODEL`."""
    members = vars(module)
    file = members.get("__file__") or next(iter(members.get("__path__", ())), None)
    if file and is_users_file(file) and label.count(".") < DEEPEST:
        for name in dict.fromkeys(names):
            if name in members and not name.startswith("__"):
                yield f"{label}.{name}", members[name]
                if type(members[name]) is ModuleType:
                    yield from module_members(f"{label}.{name}", members[name], names)


def library_of(kind: type) -> str | None:
    """The package that a class comes from, or None if it is the user's."""
    package = kind.__module__.partition(".")[0]
    if file := getattr(sys.modules.get(kind.__module__), "__file__", None):
        return None if is_users_file(file) else package
    typed_in = package == "__main__" or any(map(is_users_function, vars(kind).values()))
    return None if typed_in else package


def is_users_function(function: object) -> bool:
    if type(function) is not FunctionType:
        return False
    code = function.__code__
    if code.co_qualname.startswith("__create_fn__"):  # A dataclass wrote it.
        return False
    # Code that was compiled from a string belongs to the module that compiled it.
    compiled_by = code.co_filename.startswith("<") and function.__globals__.get("__file__")
    return is_users_file(compiled_by or code.co_filename)
