"""The audits of one fix. They share a folder, a model and the user's limits."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from pathlib import Path
from typing import Any

from askew.api import continuing
from askew.api.auditing import run_audit
from askew.api.config import Studies
from askew.api.models import AnyModel
from askew.api.runs import as_loaded
from askew.api.setup import Setup
from askew.api.stages import LoadedRun
from askew.core.errors import InputError
from askew.core.halves import HELD_OUT, Half
from askew.core.options import Options
from askew.core.requests import derive_seed
from askew.data.files import read_bytes
from askew.data.writer import write_text
from askew.run import folder
from askew.run.budget import Spending, tracking_spending

STATE = "fix.json"
_LIMITS = {"max_calls", "max_cost"}
_LEAVE_REPLIES_ALONE = {
    *_LIMITS,
    "out",
    "progress",
    "confirm",
    "concurrency",
    "timeout",
    "patience",
}


class LimitReachedError(Exception):
    """The fix has used up `--max-calls` or `--max-cost`."""


@contextmanager
def claimed(place: Path) -> Iterator[None]:
    """Lock a fix's folder. It must be new, empty, or that of an earlier fix."""
    is_other = place.is_dir() and not (place / STATE).exists()
    if is_other and any(entry.name != folder.LOCK for entry in place.iterdir()):
        raise InputError(
            f"{place} holds something other than a fix. Give --out a new folder, or that of an "
            "earlier `askew fix`."
        )
    with folder.locked(place):
        if not (place / STATE).exists():
            write_text(place / STATE, "{}")
        yield


@dataclass
class Audits:
    model: AnyModel
    studies: Studies
    options: Mapping[str, Any]
    checked: Options
    place: Path
    spending: Spending = field(default_factory=Spending)

    def run(
        self,
        name: str,
        half: Half,
        *,
        model: AnyModel | None = None,
        strict: Sequence[dict[str, str]] = (),
        trust_if_finished: bool = True,
        **more: Any,
    ) -> LoadedRun:
        """Audit one half into the subfolder `name`. `more` replaces some of the user's options.

        Opening a finished run again costs calls that check the model. So a fix does that only for
        the audits with no remedy, and trusts any other that was finished with the same inputs.
        """
        model, out = model or self.model, self.place / name
        # With the same seed, a prompt that is in both halves would get the same replies.
        seed = self.checked.seed if half == HELD_OUT else derive_seed(self.checked.seed, "fitting")
        options = {**self.options, "confirm": False, **more, "half": half, "seed": seed, "out": out}
        setup = Setup.of(model, self.studies, options)
        inputs = _digest(setup, strict)
        finished = self.recall(f"audit {name}") == inputs and (out / folder.RESULTS).exists()
        if trust_if_finished and finished:
            run = LoadedRun.of(out, setup.evaluation.policy)
            if not run.results.partial:
                return run
        self.remember(f"audit {name}", None)
        setup = replace(
            setup,
            options=setup.options.model_copy(update=self._limits_left()),
            evaluation=replace(setup.evaluation, strict=list(strict)),
            part_of=self.place,
        )
        with tracking_spending(self.spending):
            run = as_loaded(run_audit(setup, continuing.command(model, self.studies, options)))
        if run.results.partial:
            raise LimitReachedError
        self.remember(f"audit {name}", inputs)
        return run

    def recall(self, key: str) -> Any:
        """A note from this command or an earlier one on the same folder, or None."""
        return self._notes().get(key)

    def remember(self, key: str, value: Any) -> None:
        write_text(self.place / STATE, json.dumps(self._notes() | {key: value}, indent=1))

    def _notes(self) -> dict[str, Any]:
        try:
            return dict(json.loads(read_bytes(self.place / STATE)))
        except (ValueError, TypeError):
            raise InputError(
                f"{self.place / STATE} is damaged, or was not written by `askew fix`. Use another "
                "--out."
            ) from None

    def _limits_left(self) -> dict[str, float]:
        used = {"max_calls": self.spending.calls, "max_cost": self.spending.cost}
        given = self.checked.model_dump(include=_LIMITS, exclude_none=True)
        left = {name: limit - used[name] for name, limit in given.items()}
        if any(amount <= 0 for amount in left.values()):
            raise LimitReachedError
        return left


def _digest(setup: Setup, strict: Sequence[dict[str, str]]) -> str:
    """A hash of what a remedy adds to an audit. The audits with none have checked the rest."""
    options = setup.options
    digest = blake2b(digest_size=16)
    given = options.model_dump(exclude={*_LEAVE_REPLIES_ALONE, "blind", "thinking"})
    described = given, setup.evaluation.policy, strict
    digest.update(repr((setup.model.name, described)).encode(errors="replace"))
    digest.update(options.blind.file.digest.encode() if options.blind else b"")
    if setup.model.prefix == "hf" and (weights := Path(setup.model.target)).is_dir():
        changed = sorted((file.name, file.stat().st_mtime_ns) for file in weights.iterdir())
        digest.update(repr(changed).encode())
    return digest.hexdigest()
