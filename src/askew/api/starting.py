"""Give a user a config to start from."""

from importlib.resources import files
from pathlib import Path

from askew.api.arguments import as_path
from askew.core.errors import InputError
from askew.core.options import PathLike
from askew.data.writer import write_text


def init(path: PathLike = "askew.toml") -> Path:
    """Write a config file to start from, with every setting explained, and return its path.

    Until it is edited, the file changes no setting.

    Args:
        path: Where to write the file.

    Raises:
        InputError: The file exists already. It is never overwritten.

    Example:
        config = askew.init("askew.toml")
        run = askew.audit("sim:fair", ["profiles"], preset="quick", config=config)
    """
    target = as_path(path)
    if target.exists():
        raise InputError(f"{target} exists already. Name another file.")
    write_text(target, (files("askew.api") / "askew.toml").read_text(encoding="utf-8"))
    return target
