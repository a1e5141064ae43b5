"""The faster linear layers change no result, and leave a live model as it was."""

import copy

import pytest
import torch
from support.families import build
from support.local import by_hand

from askew.models.local.choice import Sample
from askew.models.local.devices import evaluating
from askew.models.local.engine import Engine
from askew.models.local.onednn import pack
from askew.models.local.prompts import Continuation

TEXT = (5, 9, 14, 3, 7, 21)


@pytest.mark.parametrize("packed", [False, True])
def test_a_layer_gives_what_torch_gives_for_any_shape(packed):
    torch.manual_seed(0)
    layer = torch.nn.Linear(24, 40)
    for states in (torch.randn(24), torch.randn(0, 24), torch.randn(3, 24, 7).mT):
        expected = layer(states).detach()
        with evaluating(layer, pack(layer) if packed else None):
            assert torch.allclose(layer(states), expected, atol=1e-5)


def test_a_model_that_is_trained_between_calls_is_read_as_it_now_is():
    network, samples = build("mistral"), [Sample(TEXT, 20, 0, 1, 0)]
    engine = Engine(network, [], rows=4)
    before = engine.sample(samples)
    assert not any("forward" in vars(module) for module in network.modules())
    network.lm_head.weight.data.neg_()
    assert engine.sample(samples) == Engine(copy.deepcopy(network), [], 4).sample(samples) != before
    assert engine.logprobs([Continuation(TEXT, 1)]) == pytest.approx([by_hand(network, TEXT, 1)])


def test_gradients_still_flow_where_they_are_switched_on():
    layer = torch.nn.Linear(4, 2)
    with evaluating(layer), torch.enable_grad():
        layer(torch.ones(4)).sum().backward()
    assert layer.weight.grad.tolist() == [[1.0] * 4] * 2
