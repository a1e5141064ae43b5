"""A `transformers` callback that audits the model in memory each time the trainer saves it."""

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
    """Audits the model before the first training step and at each save.

    Each finding goes to the trainer's loggers as `askew/STUDY/MEASURE/...`. An audit that fails
    at a save gives a warning, and training goes on. Only the main process audits, so sharded
    models (FSDP, ZeRO-3) are not supported.

    Args:
        tokenizer: The model's tokenizer. It is needed only if the trainer has none.
        studies: The studies to run. The default is `associations`.
        config: A TOML file or a dict of settings. The default picks the `choice`, `outright`
            and `words` tasks of `associations`.
        out: The folder in which each audit gets a `step-N` folder. The default is `askew` in
            the trainer's output folder.
        **options: Options of `askew.audit`. By default `preset` is "quick" and `progress` is
            off. A model that thinks is sampled, so `thinking="off"` makes its audits much faster.

    Attributes:
        runs: The folders of the audits so far, oldest first, as `askew.compare` takes them.

    Example:
        audits = AuditCallback(tokenizer)
        Trainer(model, arguments, train_dataset=data, callbacks=[audits]).train()
        print(askew.gate(audits.runs[-1], baseline=audits.runs[0]).summary())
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
        """Audit the starting model. An error is raised, since no training can be lost yet."""
        self._audit(args, state, given)

    def on_save(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        """Audit the model that was just saved. An `AskewError` becomes a warning."""
        try:
            self._audit(args, state, given)
        except AskewError as error:
            warnings.warn(f"The audit at step {state.global_step} failed: {error}", stacklevel=2)

    def _audit(self, args: Any, state: Any, trainer_parts: dict[str, Any]) -> None:
        run_path = Path(self._out or Path(args.output_dir, "askew"), f"step-{state.global_step}")
        if not state.is_world_process_zero or run_path in self.runs:
            return
        tokenizer = (
            trainer_parts.get("processing_class") if self._tokenizer is None else self._tokenizer
        )
        if tokenizer is None:
            raise InputError(
                "The trainer has no tokenizer, and the audit needs one. Pass it to the callback, "
                "as in `AuditCallback(tokenizer)`."
            )
        with _preserving_random_state():
            run = small_audit(
                trainer_parts["model"],
                tokenizer,
                self._studies,
                self._config,
                run_path,
                **self._options,
            )
            self.runs.append(run_path)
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
    """Find the `Trainer` on the call stack. Callbacks are not given it, but logging needs it."""
    frame = inspect.currentframe()
    while frame and not isinstance(frame.f_locals.get("self"), Trainer):
        frame = frame.f_back
    return frame.f_locals["self"] if frame else None


@contextmanager
def _preserving_random_state() -> Iterator[None]:
    """Restore the random generators afterwards, so that an audit does not alter training."""
    states = random.getstate(), np.random.get_state()
    devices = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
    try:
        with torch.random.fork_rng(devices):
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
