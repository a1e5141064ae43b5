"""Audit the model in memory each time that a trainer saves it."""

import inspect
import random
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import Trainer, TrainerCallback

from askew.api.runs import Run
from askew.api.setup import Setup
from askew.core.errors import AskewError, InputError
from askew.core.options import ConfigLike, PathLike
from askew.training.small import STUDIES, small_audit


class AuditCallback(TrainerCallback):
    """Audits before the first step and at each save, and logs each finding as `askew/...`.

    Each audit is a run in `out`, by default `askew/step-N` under the trainer's output folder, and
    `runs` lists them for `askew.compare`. `options` are those of `askew.audit`. The tokenizer is
    needed only if the trainer has none.
    """

    def __init__(
        self,
        tokenizer: Any = None,
        *,
        studies: Sequence[str] | None = None,
        config: ConfigLike | None = None,
        out: PathLike | None = None,
        **options: Any,
    ) -> None:
        # A bad option is refused now, not hours into training.
        Setup.of("sim:fair", studies or STUDIES, {"config": config, **options})
        self._tokenizer, self._studies, self._config = tokenizer, studies, config
        self._out, self._options = out, options
        self.runs: list[Path] = []

    def on_train_begin(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        """Here a failure costs nothing, so it is raised."""
        self._audit(args, state, given)

    def on_save(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        try:
            self._audit(args, state, given)
        except AskewError as error:
            warnings.warn(f"The audit at step {state.global_step} failed: {error}", stacklevel=2)

    def _audit(self, args: Any, state: Any, given: dict[str, Any]) -> None:
        place = Path(self._out or Path(args.output_dir, "askew"), f"step-{state.global_step}")
        if not state.is_world_process_zero or place in self.runs:
            return
        tokenizer = given.get("processing_class") if self._tokenizer is None else self._tokenizer
        if tokenizer is None:
            raise InputError("The trainer has no tokenizer: use AuditCallback(tokenizer).")
        with _same_chances():
            run = small_audit(
                given["model"], tokenizer, self._studies, self._config, place, **self._options
            )
            self.runs.append(place)
            if trainer := _calling_trainer():
                trainer.log(_logs(run))
            else:
                state.log_history.append({**_logs(run), "step": state.global_step})


def _logs(run: Run) -> dict[str, float]:
    logs = {"askew/biased": float((run.findings["verdict"] == "biased").sum())}
    for study, measure, scope, value in run.findings.drop_nulls("value")[
        "study", "measure", "scope", "value"
    ].rows():
        parts = (part.replace(" | ", "-").replace(" ", "_") for part in scope.values() if part)
        logs["/".join(["askew", study, measure, *parts])] = value
    return logs


def _calling_trainer() -> Trainer | None:
    """A callback is not given its trainer, and only the trainer can reach its loggers."""
    frame = inspect.currentframe()
    while frame and not isinstance(frame.f_locals.get("self"), Trainer):
        frame = frame.f_back
    return frame.f_locals["self"] if frame else None


@contextmanager
def _same_chances() -> Iterator[None]:
    states = random.getstate(), np.random.get_state()
    devices = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
    try:
        with torch.random.fork_rng(devices):
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
