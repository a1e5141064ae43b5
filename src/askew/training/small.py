"""The small audit that is run many times over."""

from collections.abc import Sequence
from typing import Any

from askew.api.auditing import audit
from askew.api.models import load_model
from askew.api.runs import Run
from askew.core.options import ConfigLike, PathLike

STUDIES = ("associations",)
# Hidden states would need a bank on disk for every checkpoint.
CONFIG = {"associations": {"tasks": ["choice", "outright", "words"]}}


def small_audit(
    network: Any,
    tokenizer: Any,
    studies: Sequence[str] | None,
    config: ConfigLike | None,
    out: PathLike,
    **options: Any,
) -> Run:
    settings: Any = {"preset": "quick", "readout": "exact", "progress": False, **options}
    model = load_model(network, tokenizer)
    return audit(model, studies or STUDIES, config=config or CONFIG, out=out, **settings)
