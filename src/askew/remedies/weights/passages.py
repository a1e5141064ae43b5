"""Ordinary text: some for a remedy to keep as it was, and some to measure perplexity on."""

import math
from typing import Any

from askew.models.local.engine import Engine
from askew.models.local.loading import LoadedNetwork
from askew.models.local.prompts import Continuation, PromptEncoder
from askew.text.language import LANGUAGE, data_file


def kept_passages(encoder: PromptEncoder) -> list[Continuation]:
    """Plain texts, and replies in a chat if the model has a template for one."""
    texts = [Continuation(row, 1) for row in encoder.encode(_passages("kept"), templated=False)]
    for question, reply in _passages("chats") if encoder.has_chat_template else ():
        asked = encoder.render_chat(
            [{"role": "user", "content": question}], switch=encoder.thinking_off
        )
        [text] = encoder.continuations(asked + encoder.answer_opening, [reply], templated=True)
        # One more token makes the end of the reply a prediction to keep. Its value is never read.
        texts.append(Continuation((*text.tokens, 0), text.start))
    return texts


def perplexity(weights: LoadedNetwork) -> float:
    rows = PromptEncoder(weights.tokenizer).encode(_passages("measured"), templated=False)
    logprobs = Engine(weights.network, (), 1).logprobs([Continuation(row, 1) for row in rows])
    return math.exp(-logprobs.sum() / sum(len(row) - 1 for row in rows))


def _passages(kind: str) -> Any:
    return data_file("askew.remedies.weights", LANGUAGE, "passages")[kind]
