"""Tell apart a provider's failures: retry, stop the run, a filter's block, or one bad request."""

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
from askew.models.protocols import PermanentError, TransientError

_SPENT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)"
    r"|billing_error|PerDay|credit balance is too low|(spend|usage) limits?\b|prepayment",
    re.IGNORECASE,
)
_BLOCKED = re.compile(
    r"content_filter|invalid_prompt|content_policy_violation|bio_policy|cyber_policy"
    r"|content filtering policy"
)
_MODERATED = re.compile(r"moderation|flagged|guardrail", re.IGNORECASE)
_TOO_LONG = re.compile(r"context.(length|size|window)|prompt is too long", re.IGNORECASE)
_PARAMETER = re.compile(
    r"\b(max_completion_tokens|max_tokens|temperature|top_p|seed|logprobs|echo|provider)\b"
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


class RejectedParameterError(PermanentError):
    def __init__(self, message: str, parameter: str) -> None:
        super().__init__(message)
        self.parameter = parameter


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: Any
    """Parsed JSON, or the text where it is not JSON."""


def settle(response: Response) -> Reply:
    """The reply that a failed call stands for. Raises where it stands for none."""
    error = _error_in(response.body)
    status = _inner_status(error) if response.status == 200 else response.status
    everything = str(error)
    message = f"HTTP {response.status}: {one_line(error.get('message') or everything)}"
    wait = _wait(response.headers, everything)
    should_retry = response.headers.get("x-should-retry")

    if status < 500 and _SPENT.search(everything) and not (status == 402 and wait is not None):
        raise PermanentError(f"its quota or credit is spent ({message})")
    if status < 500 and (
        _BLOCKED.search(everything) or (status == 403 and _MODERATED.search(everything))
    ):
        return Reply(finish=Finish.FILTERED, details={"error": message})
    passing = status in (408, 409, 429) or status >= 500 or (status == 402 and wait is not None)
    if should_retry == "true" or (passing and should_retry != "false"):
        raise TransientError(message, wait=wait)
    if status in (400, 422) and not _TOO_LONG.search(everything):
        named = _PARAMETER.search(f"{error.get('param')} {error.get('message') or everything}")
        if named:
            raise RejectedParameterError(message, named[1])
    if status in (400, 413, 422) or passing:
        return Reply.failed(message)
    raise PermanentError(message)


def _error_in(body: Any) -> dict[str, Any]:
    if isinstance(body, list) and body:  # Gemini wraps its error in a list.
        body = body[0]
    error = body.get("error") or body if isinstance(body, dict) else body
    return error if isinstance(error, dict) else {"message": str(error) or "no message"}


def _inner_status(error: Mapping[str, Any]) -> int:
    """What an error inside a 200 should have had. Without a clue, it is the server's fault."""
    code = str(error.get("code"))
    if re.fullmatch(r"[45]\d\d", code):
        return int(code)
    if _SPENT.search(str(error)) or _BLOCKED.search(code):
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
