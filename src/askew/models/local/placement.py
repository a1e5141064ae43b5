"""Choose the GPU for a model, or split it over several, before any weight is read."""

import copy
import gc
from bisect import bisect_left
from collections.abc import Mapping
from typing import Any

import torch
from transformers.initialization import meta_device_safe_creation_ops
from transformers.integrations.accelerate import (
    compute_module_sizes,
    get_max_memory,
    infer_auto_device_map,
)
from transformers.quantizers.auto import get_hf_quantizer

from askew.core.errors import InputError

DeviceMap = dict[str, int]
"""The number of each module's GPU, by the module's name. The whole model's is empty."""

# The percentages of a GPU's free memory that weights may fill. The rest is for the cache. The
# second is tried only if the first cannot be met: batches are then small, but the audit runs.
FULLEST = (85, 98)


class Skeleton:
    """A model with no weights, whose modules have the sizes that they will have once loaded."""

    def __init__(self, kind: Any, config: Any, dtype: torch.dtype, *, trust: bool) -> None:
        # A quantizer knows whether this machine keeps the weights packed or has to expand them.
        self._quantizer, config, _ = get_hf_quantizer(copy.deepcopy(config), None, "auto", True, {})
        with torch.device("meta"), meta_device_safe_creation_ops():
            self._network = kind.from_config(config, dtype=dtype, trust_remote_code=trust)
            if self._quantizer:
                self._quantizer.preprocess_model(self._network, dtype=dtype, device_map="auto")
        self.size = int(compute_module_sizes(self._network, self._quantizer)[0][""])

    def split(self, budgets: Mapping[int, int]) -> DeviceMap | None:
        """Fill the GPUs in order with whole blocks. Returns None if some are left over."""
        if not (blocks := self._network._no_split_modules):
            return None  # A cut inside a block would leave the two sides of a sum apart.
        gpus = sorted(budgets)
        places = infer_auto_device_map(
            self._network,
            max_memory={place: budgets[gpu] for place, gpu in enumerate(gpus)},
            no_split_module_classes=blocks,
            hf_quantizer=self._quantizer,
            offload_buffers=True,  # This only silences a warning about a plan that is not used.
        )
        if "disk" in places.values():
            return None
        return {module: gpus[place] for module, place in places.items()}


def free_gpu_memory() -> dict[int, int]:
    """The bytes that this process can still use on each GPU, starting with its current one."""
    gc.collect()  # A split model that was let go holds its memory until its cycles are collected.
    free = {gpu: int(size) for gpu, size in get_max_memory().items() if isinstance(gpu, int)}
    return dict(sorted(free.items(), key=lambda item: item[0] != torch.cuda.current_device()))


def place(name: str, model: Skeleton, free: Mapping[int, int]) -> DeviceMap:
    """Put a model on the first GPU that has room for it and its cache, or else split it.

    Nothing is offloaded to main memory or the disk, where an audit would take days.
    """
    for percent in FULLEST:
        for gpu, budget in _budgets(free, percent).items():
            if model.size <= budget:
                return {"": gpu}
        if len(free) > 1 and (split := _split_evenly(model, free, percent)):
            return split
    sizes = ", ".join(f"{size / 1e9:,.1f} GB on cuda:{gpu}" for gpu, size in sorted(free.items()))
    raise InputError(
        f"{name} does not fit in GPU memory. Its weights take {model.size / 1e9:,.1f} GB, each "
        f"layer must fit on a single GPU, and its cache needs room too. Free now: {sizes}. Free "
        "some memory, use a quantized checkpoint, or give --device cpu. To skip this check, give "
        "--device cuda."
    )


def _split_evenly(model: Skeleton, free: Mapping[int, int], fullest: int) -> DeviceMap | None:
    """Fill all GPUs to the same, smallest share, since each holds its own layers' cache."""

    def fits(percent: int) -> bool:
        return model.split(_budgets(free, percent)) is not None

    return model.split(_budgets(free, bisect_left(range(fullest), True, key=fits)))


def _budgets(free: Mapping[int, int], percent: int) -> dict[int, int]:
    return {gpu: size * percent // 100 for gpu, size in free.items()}
