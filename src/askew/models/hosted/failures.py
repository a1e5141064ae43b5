"""Classify a provider's errors: retry, stop the run, record a block, or fail one request."""

import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from math import isfinite
from typing import Any

from askew.core.errors import one_line
from askew.core.replies import Finish, Reply
from askew.core.secrets import redact
from askew.core.vendors import BLOCKED, OUT_OF_TOKENS
from askew.models.protocols import (
    NotFoundError,
    PermanentError,
    SetupError,
    ThrottledError,
    TransientError,
)

_SPENT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)"
    r"|billing_error|PerDay|credit balance is too low|(spend|usage) limits?\b|prepayment",
    re.IGNORECASE,
)
_MODERATED = re.compile(r"moderation|flagged|guardrail", re.IGNORECASE)
_TOO_LONG = re.compile(r"context.(length|size|window)|prompt is too long", re.IGNORECASE)
_PARAMETER = re.compile(
    r"\b(max_completion_tokens|max_tokens|temperature|top_p|top_k|min_p|repetition_penalty"
    r"|repeat_penalty|seed|logprobs|echo|provider)\b"
)
_CAP_TOO_HIGH = re.compile(r"max.?(completion|output|new)?.?tokens", re.IGNORECASE)
_UNKNOWN = re.compile(r"unknown|unrecognized|unsupported param|not permitted", re.IGNORECASE)
_BAD_SETUP = re.compile(
    r"api.key|(invalid|unknown|not a valid) model"
    r"|(unknown|unrecognized) (name|field|param|request)",
    re.IGNORECASE,
)
_NO_IMAGES = re.compile(
    r"image(_url| input)?s? (is |are )?(not|only) supported|support image|not a multimodal",
    re.IGNORECASE,
)
_STATUS_OF_TYPE = {
    "rate_limit_exceeded": 429,
    "rate_limit_error": 429,
    "slow_down": 429,
    "invalid_request_error": 400,
    "invalid_api_key": 401,
    "authentication_error": 401,
    "permission_error": 403,
    "model_not_found": 404,
    "not_found_error": 404,
}


class RejectedParameterError(SetupError):
    def __init__(self, message: str, parameters: list[str]) -> None:
        super().__init__(message)
        self.parameters = parameters
        self.unknown = bool(_UNKNOWN.search(message))
        """Whether the server does not know the parameter, as opposed to disliking its value."""


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: Any
    """Parsed JSON, or the text where it is not JSON."""


def classify_failure(response: Response) -> Reply:
    """Return the reply for an error that concerns only this request, such as a filter's block.

    Raises `TransientError` if the call should be retried, and `PermanentError` if the run should
    stop.
    """
    error = _error_in(response.body)
    status = _inner_status(error) if response.status == 200 else response.status
    whole_error = str(error)
    words = one_line(redact(str(error.get("message") or whole_error)))
    message = f"HTTP {response.status}: {words}"
    wait = _wait(response.headers, whole_error)
    should_retry = response.headers.get("x-should-retry")
    # OpenRouter's 402 with a wait is about calls in flight, not about credit.
    throttled = status == 429 or (status == 402 and wait is not None)

    if (status == 402 and not throttled) or (
        status in (400, 403, 429) and _SPENT.search(whole_error)
    ):
        raise PermanentError(f"the account's quota or credit is spent ({message})")
    if (status in (400, 403, 422) and BLOCKED.search(whole_error)) or (
        status == 403 and error.get("metadata") and _MODERATED.search(whole_error)
    ):
        return Reply(finish=Finish.FILTERED, details={"error": message})
    if status in (400, 422) and OUT_OF_TOKENS.search(words):
        return Reply(finish=Finish.LENGTH, details={"finish_reason": words})
    transient = throttled or status in (408, 409) or status >= 500
    if status in (400, 404, 422, 500) and _NO_IMAGES.search(words):
        raise SetupError(f"it takes no images ({message})")
    if should_retry == "true" or (transient and should_retry != "false"):
        raise (ThrottledError if throttled else TransientError)(message, wait=wait)
    if status in (400, 422) and not _TOO_LONG.search(whole_error):
        if named := _PARAMETER.findall(f"{error.get('param')} {words}"):
            raise RejectedParameterError(message, named)
        if error.get("param") not in (None, "", "prompt") and "messages" not in str(error["param"]):
            raise SetupError(message)
        if _BAD_SETUP.search(words):
            raise SetupError(message)
    if status in (400, 413, 422) or transient:
        return Reply.failed(message)
    raise (NotFoundError if status == 404 else SetupError)(message)


def refuses_cap(response: Response) -> bool:
    """Whether the error says that the token cap is too high, so that a lower one may work."""
    error = str(_error_in(response.body))
    about_length = _TOO_LONG.search(error) or _CAP_TOO_HIGH.search(error)
    return (
        response.status in (400, 413, 422)
        and bool(about_length)
        and not (OUT_OF_TOKENS.search(error) or _UNKNOWN.search(error))
    )


def _error_in(body: Any) -> dict[str, Any]:
    if isinstance(body, list) and body:  # Gemini wraps its error in a list.
        body = body[0]
    error = body.get("error") or body if isinstance(body, dict) else body
    return error if isinstance(error, dict) and error else {"message": str(error) or "no message"}


def _inner_status(error: Mapping[str, Any]) -> int:
    """The HTTP status that fits an error which came inside a 200. The default is 500."""
    code = str(error.get("code"))
    if re.fullmatch(r"[45]\d\d", code):
        return int(code)
    if _SPENT.search(str(error)) or BLOCKED.search(code) or OUT_OF_TOKENS.search(str(error)):
        return 400
    return _STATUS_OF_TYPE.get(code) or _STATUS_OF_TYPE.get(str(error.get("type")), 500)


def _wait(headers: Mapping[str, str], error: str) -> float | None:
    delay = re.search(r"retryDelay': '([\d.]+)s", error)
    hints: list[Callable[[], float]] = [
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
        lambda: float(delay[1] if delay else ""),
    ]
    for hint in hints:
        with suppress(KeyError, ValueError):
            if isfinite(seconds := hint()):
                return max(0.0, seconds)
    return None
