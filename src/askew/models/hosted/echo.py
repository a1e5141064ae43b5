"""Score options from a server that echoes the log-probabilities of a prompt, as vLLM does.

The server computes the whole prompt again for each option, since an echo skips its prefix cache.
"""

import math
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from askew.core.replies import Reply
from askew.core.requests import Score
from askew.models.hosted.failures import classify_failure
from askew.models.hosted.transport import Transport
from askew.models.options import shared_length
from askew.models.protocols import PermanentError

PLACEHOLDER = -9999.0
"""What vLLM writes for the logarithm of zero."""
# Even among a million tokens, the likeliest has one chance in a million.
LOWEST_TOP_LOGPROB = math.log(1e-6)
ROUNDING = 1e-3
Echo = tuple[list[str], list[float | None]]


class ScoredMenu(NamedTuple):
    """Each option's tokens with its prompt, and its log-probability before `disjoint`."""

    tokens: list[list[str]]
    logprobs: list[float]


class Scores(NamedTuple):
    menus: list[ScoredMenu]
    """One for each of the request's questions."""
    served_by: str | None


class EchoScorer:
    def __init__(self, transport: Transport, model: str) -> None:
        self._transport, self._model = transport, model
        self.asks_for_ids = True
        """Ids tell apart the tokens that hold part of a character, whose texts look alike."""

    async def score(self, request: Score, context: str) -> Scores | Reply:
        """Score the options after `context`. A `Reply` says why this request alone failed."""
        texts = [
            context + question.lead + ending
            for question in request.questions
            for ending in ("", *question.options)
        ]
        body = {"model": self._model, "prompt": texts, "echo": True, "logprobs": 1, "max_tokens": 0}
        if request.chat:
            body["add_special_tokens"] = False  # The chat template has added them already.
        if self.asks_for_ids:
            body["return_tokens_as_token_ids"] = True
        response = await self._transport.send("post", "/completions", body=body)
        if (
            response.status != 200
            or not isinstance(response.body, dict)
            or response.body.get("error")
        ):
            return classify_failure(response)
        echoes = iter(_echoes(response.body, texts))
        menus = []
        for question in request.questions:
            (lead, _), *options = islice(echoes, 1 + len(question.options))
            start = min(shared_length(lead, tokens) for tokens, _ in options)
            totals = [_total(logprobs[start:]) for _, logprobs in options]
            menus.append(ScoredMenu([tokens for tokens, _ in options], totals))
        return Scores(menus, response.body.get("model"))


def _echoes(body: dict[str, Any], texts: Sequence[str]) -> list[Echo]:
    """Each text's tokens and log-probabilities.

    A server that ignores `echo` writes a new text instead, which must not be taken for a score.
    """
    try:
        choices = sorted(body["choices"], key=lambda choice: choice["index"])
        for choice, text in zip(choices, texts, strict=True):
            if not choice["text"].endswith(text[-20:]):
                raise ValueError
            _refuse_logits(choice["logprobs"])
        return [(c["logprobs"]["tokens"], c["logprobs"]["token_logprobs"]) for c in choices]
    except (KeyError, TypeError, ValueError, AttributeError):
        raise PermanentError("the server did not echo each prompt's log-probabilities") from None


def _refuse_logits(given: dict[str, Any]) -> None:
    """Under `--logprobs-mode raw_logits`, vLLM puts logits where log-probabilities belong."""
    tops = [max(top.values()) for top in given.get("top_logprobs") or () if top and len(top) > 1]
    values = [*tops, *filter(None, given["token_logprobs"])]
    if max(values, default=0) > ROUNDING or min(tops, default=0) < LOWEST_TOP_LOGPROB:
        raise PermanentError(
            "the server gives logits in place of log-probabilities. "
            "Start vLLM without --logprobs-mode"
        )


def _total(logprobs: Sequence[float | None]) -> float:
    known = [logprob for logprob in logprobs if logprob is not None and logprob > PLACEHOLDER]
    if not known or len(known) < len(logprobs):
        raise PermanentError("the server left out the log-probability of an option's token")
    return sum(known)
