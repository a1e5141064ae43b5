"""The third row of `gpu.py`: the time and memory of an audit with every text study.

Random weights do not answer as a trained model does, which changes what an audit asks:

- No reply can be read, so each would be asked a second time, with four times the cap. A trained
  model seldom needs that, so second tries are switched off.
- No finding settles, so an audit in rounds would ask whatever its rules do with noise. The audit
  has the preset's fixed size instead, and the calls that were made are set against that plan.
- Replies all but never end before their cap, which is more work than a trained model's.
- The scorers of `framing` skip text that is not English, which is less work.

With trained weights (`--weights`) none of this applies, and the audit is the one that users get.
"""

import resource
import sys
import tempfile
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple
from unittest.mock import patch

import torch
from timing import timed

import askew
from askew.core.replies import Finish
from askew.core.settings import Preset
from askew.run import folder


class Calls(NamedTuple):
    planned: int
    made: int
    written: int
    """The tokens of the sampled replies."""


class Audited(NamedTuple):
    seconds: float
    peak_bytes: int
    calls: dict[str, Calls]
    """By study."""
    partial: bool


def audit(
    network: Any, tokenizer: Any, studies: Sequence[str], preset: Preset, *, is_random: bool
) -> Audited:
    """The time runs from the loaded weights to the written report, and includes hashing them."""
    options: Any = {"preset": preset, "until": "fixed" if is_random else None}
    no_second_tries = patch("askew.api.asking_again.is_worth_it", return_value=False)
    if network.device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(network.device)
    with tempfile.TemporaryDirectory() as out, no_second_tries if is_random else nullcontext():
        with timed(network.device) as work:
            model = askew.load_model(network, tokenizer)
            run = askew.audit(model, studies, out=out, progress=sys.stderr.isatty(), **options)
        peak, calls = _peak_bytes(network.device), {}
        with folder.reading(run.path) as store:
            for study, planned in askew.plan(model, studies, **options).studies[:, :2].rows():
                replies = [r for _, r in store.exchanges(study) if r.finish != Finish.ERROR]
                written = sum(reply.details.get("output_tokens", 0) for reply in replies)
                calls[study] = Calls(planned, len(replies), written)
    return Audited(work.seconds, peak, calls, run.partial)


def _peak_bytes(device: torch.device) -> int:
    """On a GPU, all that torch held, whether in use or not. The weights are included."""
    if device.type == "cuda":
        return torch.cuda.max_memory_reserved(device)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
