"""The small audit that is run many times over."""

from collections.abc import Sequence
from typing import Any

import askew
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
) -> askew.Run:
    settings: Any = {"preset": "quick", "readout": "exact", "progress": False, **options}
    model = askew.load_model(network, tokenizer)
    return askew.audit(model, studies or STUDIES, config=config or CONFIG, out=out, **settings)
