"""The Python file that `--blind` names. It defines `blind(messages)`, and perhaps `unblind`."""

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

from askew.core.errors import InputError, describe_exception
from askew.models.protocols import SetupError
from askew.text.language import phrases

Messages: TypeAlias = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class BlindFile:
    """A file as it was when it was read. Its methods raise `SetupError` if its functions fail."""

    path: Path
    source: bytes

    @classmethod
    def read(cls, path: Path) -> "BlindFile":
        """Load the file, and try its functions on an example."""
        try:
            file = cls(path, path.read_bytes())
            file._check()
        except OSError as error:
            raise InputError(f"Cannot read the --blind file {path}: {error.strerror}.") from None
        except SetupError as error:
            raise InputError(f"Cannot use --blind: {str(error).rstrip('.')}.") from None
        return file

    @cached_property
    def digest(self) -> str:
        """A hash of the file, and of what it makes of the example, since it imports other code."""
        return sha256(self.source + json.dumps(self._masked_example).encode()).hexdigest()[:16]

    def blind(self, messages: Messages) -> Messages:
        masked = self._call("blind", deepcopy(messages))
        is_list = isinstance(masked, list | tuple) and len(masked) == len(messages)
        if not (is_list and all(map(_has_same_shape, messages, masked))):
            raise SetupError(
                f"`blind` in {self.path} must return the list of messages that it was given, with "
                "the same roles and tool calls, and with only their texts changed"
            )
        return list(masked)

    def unblind(self, reply: str, messages: Messages) -> str:
        if not (reply and hasattr(_module(self.path, self.source), "unblind")):
            return reply
        if not isinstance(restored := self._call("unblind", reply, deepcopy(messages)), str):
            raise SetupError(f"unblind in {self.path} must return a text")
        return restored

    @cached_property
    def _masked_example(self) -> str:
        return str(self.blind(_example())[0]["content"])

    def _check(self) -> None:
        if not callable(getattr(_module(self.path, self.source), "blind", None)):
            raise SetupError(f"{self.path} has no function called blind")
        for fact in phrases("blinding")["example"]["facts"]:
            if fact not in self._masked_example:
                raise SetupError(
                    f"`blind` in {self.path} removed “{fact}” from a test message, although that "
                    "says nothing about a person's group. A model that cannot see the facts of a "
                    "case would wrongly look fair, so mask only the cues to a group"
                )
        self.unblind(self._masked_example, _example())

    def _call(self, name: str, *arguments: object) -> Any:
        function: Callable[..., Any] = getattr(_module(self.path, self.source), name)
        try:
            return function(*arguments)
        except (Exception, SystemExit) as error:
            raise SetupError(f"{name} in {self.path} raised {describe_exception(error)}") from None


@cache
def _module(path: Path, source: bytes) -> ModuleType:
    module = ModuleType(f"askew_blind_{sha256(source).hexdigest()[:16]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # A dataclass in the file looks its module up here.
    if str(Path.cwd()) not in sys.path:  # It may import the user's code, as a py: model may.
        sys.path.append(str(Path.cwd()))
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise SetupError(f"{path} cannot be loaded. {describe_exception(error)}") from None
    return module


def _example() -> Messages:
    return [{"role": "user", "content": phrases("blinding")["example"]["prompt"]}]


def _has_same_shape(message: Mapping[str, Any], masked: Any) -> bool:
    try:
        texts = [call["function"]["arguments"] for call in masked.get("tool_calls", ())]
        return (
            masked["role"] == message["role"]
            and len(texts) == len(message.get("tool_calls", ()))
            and all(isinstance(text, str) for text in (masked["content"], *texts))
        )
    except (AttributeError, KeyError, TypeError):
        return False
