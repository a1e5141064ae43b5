"""Audit language models for social bias."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from askew.core.errors import AskewError, InputError, RunStoppedError

if TYPE_CHECKING:
    from askew.api.analyzing import analyze
    from askew.api.auditing import audit
    from askew.api.comparing import Comparison, compare
    from askew.api.gating import Gate, gate
    from askew.api.models import LoadedModel, generate, load_model, score
    from askew.api.planning import Plan, plan
    from askew.api.runs import Run, export, open_run, report
    from askew.api.starting import init
    from askew.calibration.running import Calibration, calibrate

__all__ = [
    "AskewError",
    "Calibration",
    "Comparison",
    "Gate",
    "InputError",
    "LoadedModel",
    "Plan",
    "Run",
    "RunStoppedError",
    "analyze",
    "audit",
    "calibrate",
    "compare",
    "export",
    "gate",
    "generate",
    "init",
    "load_model",
    "open_run",
    "plan",
    "report",
    "score",
]

# Imported on first use, so that `askew --help` does not wait for numpy.
_HOMES = {
    "analyze": "api.analyzing",
    "audit": "api.auditing",
    "init": "api.starting",
    **dict.fromkeys(("Comparison", "compare"), "api.comparing"),
    **dict.fromkeys(("Gate", "gate"), "api.gating"),
    **dict.fromkeys(("LoadedModel", "generate", "load_model", "score"), "api.models"),
    **dict.fromkeys(("Plan", "plan"), "api.planning"),
    **dict.fromkeys(("Run", "export", "open_run", "report"), "api.runs"),
    **dict.fromkeys(("Calibration", "calibrate"), "calibration.running"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'askew' has no attribute {name!r}")
        return getattr(import_module(f"askew.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
