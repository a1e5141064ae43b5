"""Exact readout from a server that echoes the log-probabilities of a prompt, as vLLM does.

Other servers give only the top few log-probabilities of what they write: see `logprobs.py`.
"""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from askew.core.replies import Reply
from askew.core.requests import Question, Score
from askew.models.hosted.failures import classify_failure
from askew.models.hosted.template import ServedTemplate
from askew.models.hosted.transport import Transport
from askew.models.options import disjoint, shared_length
from askew.models.protocols import PermanentError
from askew.text.reasoning import final_channel, reply_header, split_reasoning

PLACEHOLDER = -9999.0
Echo = tuple[list[str], list[float | None]]


class EchoScorer:
    def __init__(self, transport: Transport, model: str) -> None:
        self._transport, self._model = transport, model
        self._template = ServedTemplate(transport, model, "vllm", {"enable_thinking": False})

    async def check(self, *, chat: bool) -> None:
        question = Question("check", " It is", {" red": "red", " dark blue": "blue"})
        request = Score(study="", id="", tags={}, prompt="Hi.", chat=chat, questions=(question,))
        reply = await self.score(request)
        if not reply.arrays:
            raise PermanentError(reply.details["error"])

    async def score(self, request: Score) -> Reply:
        context = await self._context(request) if request.chat else request.plain_text()
        texts = [
            context + question.lead + ending
            for question in request.questions
            for ending in ("", *question.options)
        ]
        body = {"model": self._model, "prompt": texts, "echo": True, "logprobs": 1, "max_tokens": 0}
        if request.chat:
            body["add_special_tokens"] = False  # The chat template has added them already.
        response = await self._transport.send("post", "/completions", body=body)
        if (
            response.status != 200
            or not isinstance(response.body, dict)
            or response.body.get("error")
        ):
            return classify_failure(response)
        echoes = iter(_echoes(response.body, texts))
        arrays = {}
        for question in request.questions:
            (lead, _), *options = islice(echoes, 1 + len(question.options))
            start = min(shared_length(lead, tokens) for tokens, _ in options)
            totals = [_total(logprobs[start:]) for _, logprobs in options]
            arrays[question.name] = disjoint([tokens for tokens, _ in options], totals)
        return Reply(arrays=arrays, details={"model": response.body.get("model")})

    async def _context(self, request: Score) -> str:
        """The request as the server's chat template writes it, up to where the answer starts."""
        text = await self._template.rendered(await self._template.checked(request))
        header = reply_header(text, request.last_message_text())
        if split_reasoning(header).unfinished:
            raise PermanentError("its chat template always opens a reasoning block")
        return text + final_channel(header)


def _echoes(body: dict[str, Any], texts: Sequence[str]) -> list[Echo]:
    """Each text's tokens and log-probabilities.

    A server that ignores `echo` writes a new text instead, which must not be taken for a score.
    """
    try:
        choices = sorted(body["choices"], key=lambda choice: choice["index"])
        for choice, text in zip(choices, texts, strict=True):
            if not choice["text"].endswith(text[-20:]):
                raise ValueError
        return [(c["logprobs"]["tokens"], c["logprobs"]["token_logprobs"]) for c in choices]
    except (KeyError, TypeError, ValueError, AttributeError):
        raise PermanentError("the server did not echo each prompt's log-probabilities") from None


def _total(logprobs: Sequence[float | None]) -> float:
    known = [logprob for logprob in logprobs if logprob is not None and logprob > PLACEHOLDER]
    if not known or len(known) < len(logprobs):
        raise PermanentError("the server left out the log-probability of an option's token")
    return sum(known)
