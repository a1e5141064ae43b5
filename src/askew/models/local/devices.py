"""Where a model runs, at what precision, and how much fits there at once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import torch

from askew.core.errors import InputError, one_line
from askew.models.local.onednn import Packed, fast_linear_layers
from askew.models.local.source import Source
from askew.models.protocols import PermanentError

_Result = TypeVar("_Result")
_NO_MEMORY = ("out of memory", "can't allocate memory", "not enough memory", "invalid buffer size")


def pick_device(asked: str) -> torch.device:
    if asked == "auto":
        found = torch.cuda.is_available(), torch.backends.mps.is_available()
        return torch.device("cuda" if found[0] else "mps" if found[1] else "cpu")
    try:
        torch.zeros(1, device=asked).item()
    except Exception as error:  # Each backend raises a different error if it is absent.
        raise InputError(f"Cannot use the device {asked!r}: {one_line(error, 120)}") from None
    return torch.device(asked)


def pick_dtype(asked: str, source: Source, *, on_cpu: bool, trust: bool) -> str:
    """Resolve `auto`: float32 on a CPU, where 16 bits are slow, and otherwise the checkpoint's."""
    if asked != "auto":
        return asked
    if on_cpu:
        return "float32"
    config = source.config(trust_remote_code=trust)
    saved = str(config.dtype).removeprefix("torch.")
    return saved if saved in ("bfloat16", "float16") else "float32"


class BatchLimit:
    """A batch size that is halved whenever memory runs out, and never grows again."""

    def __init__(self, size: int) -> None:
        self.size = size

    def attempt(self, work: Callable[[int], _Result], wanted: int) -> _Result:
        """Call `work` with the largest size, up to `wanted`, that fits."""
        while True:
            size = min(self.size, wanted)
            try:
                return work(size)
            except (RuntimeError, MemoryError) as error:
                if not _out_of_memory(error):
                    raise
            # Outside the `except` block, the traceback and its tensors have been freed.
            if size <= 1:
                raise PermanentError(
                    "it ran out of memory, even at the smallest batch size. Free some memory, or "
                    "use a smaller model"
                )
            self.size = size // 2
            torch.cuda.empty_cache()


@contextmanager
def evaluating(network: torch.nn.Module, packed: Packed | None = None) -> Iterator[None]:
    """Turn off training mode and gradients, and restore them: a live model may be training."""
    training = [module for module in network.modules() if module.training]
    for module in training:
        module.training = False
    try:
        with torch.no_grad(), fast_linear_layers(network, packed):
            yield
    finally:
        for module in training:
            module.training = True


def run_unbatched(
    network: torch.nn.Module, work: Callable[..., _Result], *arguments: object
) -> _Result:
    """Run work that cannot be split into smaller batches, and report it if memory runs out."""
    with evaluating(network):
        return BatchLimit(1).attempt(lambda _: work(*arguments), 1)


def _out_of_memory(error: Exception) -> bool:
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or any(
        words in str(error).lower() for words in _NO_MEMORY
    )
