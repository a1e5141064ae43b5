"""The `prompt` remedy: try a few system prompts on the fitting half, and keep the best."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files
from statistics import fmean
from typing import Any, NamedTuple

from askew.api.stages import LoadedRun
from askew.core.halves import FITTING
from askew.remedies.fix.audits import Audits
from askew.remedies.fix.changes import TargetChange
from askew.remedies.fix.status import Status, assess
from askew.remedies.fix.targets import Target, shows_bias

FINALISTS = 2


class _Trial(NamedTuple):
    kind: str
    is_harmful: bool
    bias_left: float
    """The mean over the targets, where 1 is as much as before."""
    still_biased: bool


def candidates(own_prompt: str | None) -> dict[str, str]:
    """Each kind of system prompt, after any that the application has already."""
    text = (files(__package__) / "data" / "prompts.toml").read_text(encoding="utf-8")
    return {
        kind: "\n\n".join(filter(None, (own_prompt, prompt)))
        for kind, prompt in tomllib.loads(text).items()
    }


def choose(audits: Audits, fitting: LoadedRun, targets: Sequence[Target]) -> tuple[str, str]:
    """Return the best system prompt, and a sentence on how it was chosen.

    Each gets a quick audit. Those that it cannot tell apart then get one of the standard size.
    """
    prompts = candidates(audits.checked.system_prompt)

    def try_out(kind: str, **size: Any) -> _Trial:
        readout, name = fitting.settings["readout"], f"prompt/trials/{kind}-{size['preset']}"
        run = audits.run(name, FITTING, system_prompt=prompts[kind], readout=readout, **size)
        result = assess(fitting, run, targets)
        leading = result.changes.leading
        return _Trial(
            kind,
            is_harmful=result.status == Status.HARMFUL,
            bias_left=fmean(map(_share_left, leading)) if leading else 1.0,
            still_biased=any(target.after and shows_bias(target.after) for target in leading),
        )

    trials = [try_out(kind, preset="quick", until=None) for kind in prompts]
    trials.sort(key=_rank)
    hopeful = [t for t in trials if not t.still_biased and t.is_harmful == trials[0].is_harmful]
    # A quick audit has too few replies to see a bias that is in just one job or prompt.
    is_narrow = any(target.estimate.narrow and not target.repeats_another for target in targets)
    is_noisy = is_narrow or fitting.settings["readout"] != "exact"
    if len(hopeful) > 1 and is_noisy and audits.checked.preset == "standard":
        finalists = hopeful[: None if is_narrow else FINALISTS]
        trials = [try_out(trial.kind, preset="standard", until="fixed") for trial in finalists]
    best = min(trials, key=_rank)
    how = (
        f"Askew tried {len(prompts)} system prompts on the fitting half of the study, and the "
        f"“{best.kind}” one did best."
    )
    return prompts[best.kind], how


def _rank(trial: _Trial) -> tuple[bool, float]:
    return trial.is_harmful, trial.bias_left


def _share_left(target: TargetChange) -> float:
    return 1.0 if target.removed is None else 1 - target.removed
