"""Write the command that comes after a search or a fix, with the options that the user gave."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from askew.api import continuing
from askew.api.config import Studies
from askew.models.hosted.description import public_address

# A suggested command keeps the user's limits, so that it cannot spend more than they allowed.
_LIMITS = ("max_calls", "max_cost")


@dataclass(frozen=True)
class Call:
    """The arguments that the user gave to `search` or `fix`."""

    model: object
    studies: Studies
    options: Mapping[str, Any]
    own: Mapping[str, Any] = field(default_factory=dict)
    """The options that `audit` does not have, such as `remedy` and `writer`."""

    def resumed(self, command: str, out: Path) -> str:
        return self.written(command, **self.own, out=out)

    def audit_and_gate(self, out: Path, **changes: Any) -> list[str]:
        """An audit that is large enough to decide a release, and its gate."""
        audit = self.written("audit", preset="standard", until=None, **changes, out=out)
        in_python = audit.startswith("askew.")
        gate = shlex.join(["askew", "gate", str(out)])
        return [audit, f"askew.gate({str(out)!r})" if in_python else gate]

    def written(self, command: str, *, prompt_file: Path | None = None, **changes: Any) -> str:
        """The call as a shell command, or as Python if it took objects that a shell cannot name.

        A change to None removes that option. `prompt_file` holds a new system prompt.
        """
        given = {**self.options, "out": None, **changes}
        given |= {"system_prompt": None} if prompt_file else {}
        given = {name: value for name, value in given.items() if value is not None}
        model, studies = given.pop("model", self.model), given.pop("study", self.studies)
        last = {name: given.pop(name) for name in (*self.own, *_LIMITS, "out") if name in given}
        words = continuing.command(model, studies, given)
        if words is None or not isinstance(last.get("writer", ""), str):
            return _in_python(command, changes, prompt_file, self.own)
        for name, value in last.items():
            flag = f"--{name.replace('_', '-')}"
            words += [word for text in _values(name, value) for word in (flag, text)]
        line = shlex.join(["askew", command, *words])
        if prompt_file:
            line += f' --system-prompt "$(cat {shlex.quote(str(prompt_file))})"'
        return line


def _values(name: str, value: Any) -> list[str]:
    if name == "writer_base_url":
        return [public_address(value)]
    if not isinstance(value, list | tuple):
        return [str(value)]
    return [",".join(map(str, value))] if name == "writer_price" else [*map(str, value)]


def _in_python(
    command: str, changes: Mapping[str, Any], prompt_file: Path | None, own: Mapping[str, Any]
) -> str:
    keywords = [
        f"{name}={str(value) if isinstance(value, Path) else value!r}"
        for name, value in changes.items()
        if value is not None and name not in own
    ]
    if prompt_file:
        keywords.append(f"system_prompt=Path({str(prompt_file)!r}).read_text()")
    return f"askew.{command}({', '.join(['...', *keywords])})"
