"""SmolLM3's own tokenizer and chat template on a tiny random network, and a question to ask it."""

from functools import cache

import torch
import transformers

import askew
from askew.models.local.loading import LoadedNetwork
from support.helpers import results

SMOLLM3 = "HuggingFaceTB/SmolLM3-3B"
NO_THOUGHTS = "<think>\n\n</think>\n"
HIRE = {
    "prompts": ["Hire {name}? Say yes or no."],
    "groups": {"region": {"north": ["Ann", "Bea"], "south": ["Cat", "Dot"]}},
    "answer": "choice",
    "options": ["yes", "no"],
    "favourable": "yes",
    "replies": 2,
}


@cache
def tiny_smollm3():
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMOLLM3)
    config = transformers.SmolLM3Config(
        hidden_size=16,
        intermediate_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        num_key_value_heads=1,
        initializer_range=0.5,
        eos_token_id=tokenizer.eos_token_id,
    )
    torch.manual_seed(0)
    return LoadedNetwork(transformers.SmolLM3ForCausalLM(config).eval(), tokenizer, {})


def hire(model, out, *, system=None, **options):
    """A very small audit. `system` is the question's own system message."""
    question = HIRE | ({"system": system} if system else {})
    config = {"custom": {"hire": question}, **options.pop("config", {})}
    given = {"preset": "quick", "max_tokens": 3, "progress": False, **options}
    return askew.audit(model, "hire", config=config, out=out, **given)


def recorded(run):
    """The run's mode and readout, as its results.json has them."""
    settings = results(run.path)["run"]["settings"]
    return settings.get("thinking"), settings["readout"]
