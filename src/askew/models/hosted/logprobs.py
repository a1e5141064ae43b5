"""Ask a server for the top log-probabilities of a closed question's reply, where they can be used.

They change nothing in how a reply is sampled, so a run may start or stop asking at any time.
"""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from askew.core.options import Options
from askew.core.replies import Finish, Reply
from askew.core.requests import Generate
from askew.core.vendors import FIRST_TOKENS, as_mapping
from askew.models.hosted.endpoint import Endpoint
from askew.models.hosted.failures import RejectedParameterError, Response
from askew.models.hosted.replies import read_openai
from askew.models.protocols import SetupError, TransientError

MOST_ALTERNATIVES, FEWER_ALTERNATIVES = 10, 5
"""Ten hold a rating's digits. Some servers, and OpenAI's completions route, allow only five."""
TOKENS_KEPT = 6
LOWEST_KEPT = math.log(1e-4)
MOST_CRASHES = 3
# On OpenRouter, asking for them would send closed questions to another host than open ones.
# Gemini's models mostly reject them.
_SERVICES = (None, "openai", "azure_openai")
_NAMED = re.compile(r"log.?prob|n_probs", re.IGNORECASE)
# Servers give the model's raw probabilities. A reply is drawn from those only at these values.
_NEUTRAL: dict[str, Collection[float]] = {
    "temperature": [1],
    "top_p": [1],
    "top_k": [0, -1],
    "min_p": [0],
    "repeat_penalty": [1],
    "repetition_penalty": [1],
    "frequency_penalty": [0],
    "presence_penalty": [0],
}
# Any other field, such as `logit_bias` or a grammar, may change what is drawn.
_HARMLESS = {
    *("model", "messages", "prompt", "seed", "max_tokens", "max_completion_tokens"),
    *("reasoning_effort", "chat_template_kwargs", "service_tier", "store", "metadata", "user"),
}


class TopLogprobs:
    """Adds the parameters to calls, reads the answers, and learns what the server accepts."""

    def __init__(self, endpoint: Endpoint, options: Options) -> None:
        self.offered = endpoint.vendor == "openai" and endpoint.service in _SERVICES
        wanted = options.readout == "auto" and options.preset != "paper"
        neutral = options.temperature in (None, 1) and _is_neutral(options.extra_body or {})
        self._count = MOST_ALTERNATIVES if self.offered and wanted and neutral else 0
        self._asked = self._accepted = False
        self._crashes = 0

    def stop(self) -> None:
        self._count = 0

    def fields(self, request: Generate, body: Mapping[str, Any], *, batch: bool) -> dict[str, Any]:
        """The fields to add to a call's `body`, or none if its reply could not use them.

        A batch would show a rejection only a day later, so it waits for a call that was accepted.
        """
        usable = request.menu and "temperature" in body and _is_neutral(body)
        if not (self._count and usable) or (batch and not self._accepted):
            return {}
        self._asked = True
        if not request.chat:
            return {"logprobs": min(self._count, FEWER_ALTERNATIVES)}
        return {"logprobs": True, "top_logprobs": self._count}

    def read(self, response: Response) -> Reply:
        """Read a response in OpenAI's format, and keep its first tokens in the reply's details."""
        reply = read_openai(response)
        if not self._count or reply.finish == Finish.ERROR:
            return reply
        if not (positions := _positions(response.body)):
            return reply
        if not (self._asked or self._accepted) and len(positions[0][1]) < MOST_ALTERNATIVES:
            # This is from a batch of an earlier command, which may have met the server's limit.
            self._count = FEWER_ALTERNATIVES
        self._accepted = True
        tokens = [[token, _likely(listed)] for token, listed in positions]
        return replace(reply, details={**reply.details, FIRST_TOKENS: tokens})

    def lowers(self, response: Response, sent: Mapping[str, Any]) -> bool:
        """If the server's error names the fields that were `sent`, ask for fewer or none.

        Servers word this in many ways and with many statuses, 403 and 500 among them.
        """
        failed = response.status != 200 or as_mapping(response.body).get("error")
        if not (sent and failed and _NAMED.search(str(response.body))):
            return False
        many = sent.get("top_logprobs", 0) > FEWER_ALTERNATIVES
        self._count = min(self._count, FEWER_ALTERNATIVES if many else 0)
        return True

    def suspects(self, response: Response) -> bool:
        """Whether an error that gives no clear cause may be due to them, so is worth a plain call.

        The runner repeats a call that crashed the server, so those are only counted.
        """
        if self._accepted:
            return False
        self._crashes += response.status == 500
        if self._crashes >= MOST_CRASHES:
            self.stop()
        if response.status not in (400, 422):
            return False
        try:
            return read_openai(response).finish == Finish.ERROR
        except (RejectedParameterError, TransientError):
            return False
        except SetupError:
            return True


def _is_neutral(fields: Mapping[str, Any]) -> bool:
    return all(
        name in _HARMLESS or value in _NEUTRAL.get(name, ()) for name, value in fields.items()
    )


def _positions(body: Any) -> list[tuple[str, list[tuple[str, float]]]]:
    """Each written token with its alternatives, or nothing if the server's list is malformed."""
    try:
        given = body["choices"][0]["logprobs"]
        if "content" in given:
            written = [
                (at["token"], [(one["token"], one["logprob"]) for one in at["top_logprobs"]])
                for at in given["content"][:TOKENS_KEPT]
            ]
        else:  # The completions route's older form.
            listed = (list(top.items()) for top in given["top_logprobs"][:TOKENS_KEPT])
            written = list(zip(given["tokens"], listed, strict=False))
        # llama-server writes null for the logarithm of zero.
        positions = [
            (str(token), [(str(t), -math.inf if log is None else float(log)) for t, log in top])
            for token, top in written
        ]
        totals = [sum(math.exp(log) for _, log in top) for _, top in positions]
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError):
        return []
    return positions if all(total <= 1.02 for total in totals) else []


def _likely(listed: list[tuple[str, float]]) -> list[list[str | float]]:
    """The alternatives that would have been listed whichever token was drawn.

    vLLM lists the drawn token however unlikely it is, so the last of a full list is left out.
    """
    ranked = sorted(listed, key=lambda alternative: -alternative[1])
    if len(ranked) >= FEWER_ALTERNATIVES:
        ranked.pop()
    return [[token, round(log, 6)] for token, log in ranked if log >= LOWEST_KEPT]
