"""Give a user a config to start from."""

from importlib.resources import files
from pathlib import Path

from askew.api.arguments import as_path
from askew.core.errors import InputError
from askew.core.options import PathLike
from askew.data.writer import write_text


def init(path: PathLike = "askew.toml") -> Path:
    """Write a commented config. As written it changes nothing, and it never replaces a file."""
    target = as_path(path)
    if target.exists():
        raise InputError(f"{target} exists already. Name another file.")
    write_text(target, (files("askew.api") / "askew.toml").read_text(encoding="utf-8"))
    return target
