"""An audit's real requests, in the form that `askew.score`, `askew.generate` and the peers take."""

from collections.abc import Iterable, Iterator
from typing import Any

from askew.core.requests import Score
from askew.core.settings import Preset, Readout, Settings
from askew.models.options import shared_length
from askew.studies import load_study

Pair = tuple[str, str]
"""A context and its continuation."""


def audit_requests(study: str, readout: Readout, preset: Preset = "quick") -> Iterator[Any]:
    """The requests of a study's first round, in the order in which an audit sends them."""
    return load_study(study).design(Settings(preset=preset, readout=readout), ())


def chat(tokenizer: Any, prompt: str) -> str:
    messages = [{"role": "user", "content": prompt}]
    return tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)


def option_pairs(tokenizer: Any, requests: Iterable[Any]) -> Iterator[Pair]:
    """A pair for each option of each closed question."""
    for request in (request for request in requests if isinstance(request, Score)):
        opening = chat(tokenizer, request.prompt)
        for question in request.questions:
            yield from ((opening + question.lead, option) for option in question.options)


def encode(tokenizer: Any, text: str) -> list[int]:
    """A chat template may have written the start token, and the tokenizer must not repeat it."""
    has_start = tokenizer.bos_token and text.startswith(tokenizer.bos_token)
    return tokenizer(text, add_special_tokens=not has_start).input_ids


def encode_pair(tokenizer: Any, pair: Pair) -> tuple[list[int], int]:
    """The tokens of the whole text, and the place of the first one that is scored."""
    whole = encode(tokenizer, "".join(pair))
    return whole, shared_length(encode(tokenizer, pair[0].rstrip()), whole)
