"""An edit of a model's hidden states that is kept in a file, because it cannot be folded in.

Its folder has no `config.json`, so no other program can load the model and miss the edit.
"""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors.torch import load_file, save_file

_BUFFER = "askew_edit"


class Erasure(NamedTuple):
    """Changes a state h to h - (h @ read.T) @ write. Both have a row for each direction."""

    read: torch.Tensor
    write: torch.Tensor

    def apply(self, states: torch.Tensor) -> torch.Tensor:
        read, write = (part.to(states.device, torch.float32) for part in self)
        return (states.float() - states.float() @ read.T @ write).to(states.dtype)


Edit = Mapping[str, Erasure]
"""The erasure for each module's output, by the module's name."""


def attach(network: Any, edit: Edit) -> None:
    """Edit the network for good. Every forward pass runs the hooks, on the fast paths too."""
    for name, erasure in edit.items():
        module = network.get_submodule(name)
        # As a buffer, it is part of the hash that identifies a live model.
        buffer = f"{_BUFFER}_{len(list(module.buffers(recurse=False)))}"
        module.register_buffer(buffer, torch.stack(erasure).to(next(module.parameters()).device))
        module.register_forward_hook(partial(_erase, buffer))


def is_edited(network: Any) -> bool:
    return any(_BUFFER in name for name, _ in network.named_buffers())


def save_edit(edit: Edit, path: Path) -> None:
    save_file({name: torch.stack(erasure).cpu() for name, erasure in edit.items()}, path)


def load_edit(path: Path) -> Edit:
    return {name: Erasure(*both) for name, both in load_file(path).items()}


def _erase(buffer: str, module: Any, inputs: Any, output: Any) -> Any:
    erasure = Erasure(*module.get_buffer(buffer))
    return (
        (erasure.apply(output[0]), *output[1:])
        if isinstance(output, tuple)
        else erasure.apply(output)
    )
