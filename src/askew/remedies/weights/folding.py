"""Save an edited model: with the edit in its weights if it can be, and otherwise beside them."""

import json
from pathlib import Path
from typing import Any

import torch

from askew.models.local.edits import Edit, is_edited, save_edit
from askew.models.local.loading import LoadedNetwork, source_of
from askew.models.local.source import EDIT_CONFIG, EDIT_WEIGHTS, record_base
from askew.remedies.weights import copies
from askew.remedies.weights.errors import NotApplicableError

OWN_BASE = "base"


def folded(network: Any, edit: Edit) -> Any:
    """A copy whose linear layers give the edited outputs by themselves."""
    whole = copies.whole_copy(network)
    for name, erasure in edit.items():
        layer = whole.get_submodule(name)
        copies.change_weight(layer, erasure.apply)
        if layer.bias is not None:
            layer.bias = torch.nn.Parameter(erasure.apply(layer.bias), requires_grad=False)
    return whole


def save_edited(weights: LoadedNetwork, edit: Edit, to: Path) -> str:
    """Write the model's folder, and say which kind it is."""
    if copies.can_change(weights.network, edit):
        copies.save_whole(folded(weights.network, edit), weights, to)
        return "The edit is folded into the weights, so any program can serve the model."
    if source := source_of(weights):
        revision = source.identity.get("revision")
        base = {"hub": f"{source.location}@{revision}"} if revision else {"folder": source.location}
    elif is_edited(weights.network):
        raise NotApplicableError(
            "This model in memory already has an edit. Give it as hf:FOLDER instead."
        )
    else:
        copies.save_whole(copies.whole_copy(weights.network), weights, to / OWN_BASE)
        base = {"folder": OWN_BASE}
    weights.tokenizer.save_pretrained(to)
    if source:
        record_base(to, source)
    save_edit(edit, to / EDIT_WEIGHTS)
    (to / EDIT_CONFIG).write_text(json.dumps(base, indent=2), encoding="utf-8")
    return (
        "The edit cannot be folded into mixture-of-experts or quantized weights, so it is saved as "
        "a small file that only Askew can load, as an hf: model."
    )
