"""Read a config file."""

import tomllib
from pathlib import Path

from askew.core.errors import InputError
from askew.core.settings import Policy, validated
from askew.tables.reader import decode, read_bytes


def read_policy(path: Path) -> Policy:
    try:
        values = tomllib.loads(decode(str(path), read_bytes(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    return validated(Policy, values, source=str(path))
