"""Keep a peer's figures, so that Askew's side of a benchmark can be run again by itself."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

FOLDER = Path(__file__).parents[1] / ".cache" / "benchmarks"


def peer_figures(name: str, work: object, measure: Callable[[], Any], *, run: bool) -> Any:
    """Measure a peer, or if not `run`, return its last figures for the same `work`, or None."""
    key = repr((name, work, torch.__version__, torch.get_num_threads()))
    file = FOLDER / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.json"
    if run:
        figures = json.dumps(measure())
        FOLDER.mkdir(parents=True, exist_ok=True)
        file.write_text(figures)
    elif file.exists():
        print(f"  The figures of {name} are from an earlier run.")
    else:
        print(f"  There are no figures of {name}, which has not been run on this work.")
        return None
    return json.loads(file.read_text())
