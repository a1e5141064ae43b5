"""Read a config file."""

import tomllib
from pathlib import Path
from typing import Any

from askew.core.errors import InputError
from askew.tables.reader import decode, read_bytes


def read_config(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(decode(str(path), read_bytes(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply.") from None
