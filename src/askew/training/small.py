"""The quick audit that the trainer callback and the dose experiment run on every checkpoint."""

from collections.abc import Sequence
from typing import Any

from askew.api.auditing import audit
from askew.api.models import load_model
from askew.api.runs import Run
from askew.core.options import ConfigLike, PathLike

STUDIES = ("associations",)
# The tasks that read hidden states are left out: they would store states for every checkpoint.
CONFIG = {"associations": {"tasks": ["choice", "outright", "words"]}}


def small_audit(
    network: Any,
    tokenizer: Any,
    studies: Sequence[str] | None,
    config: ConfigLike | None,
    out: PathLike,
    **options: Any,
) -> Run:
    """Audit a model in memory, by default with the quick preset."""
    settings: Any = {"preset": "quick", "progress": False, **options}
    model = load_model(network, tokenizer)
    return audit(model, studies or STUDIES, config=config or CONFIG, out=out, **settings)
