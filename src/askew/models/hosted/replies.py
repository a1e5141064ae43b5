"""Turn a server's HTTP response into a reply, or into the error that it stands for."""

from dataclasses import replace
from typing import Any

from askew.core.replies import Finish, Reply
from askew.core.vendors import as_mapping, parse_anthropic_message, parse_openai_choice
from askew.models.hosted.failures import Response, classify_failure
from askew.models.hosted.usage import usage_in
from askew.models.protocols import TransientError, UnansweredError


def read_openai(response: Response) -> Reply:
    body = as_mapping(response.body)
    if response.status != 200 or not body or body.get("error"):
        return _failure(response)
    choices = body.get("choices")
    choice = as_mapping(choices[0]) if isinstance(choices, list) and choices else {}
    if not choice:
        return _failure(response, "the response has no choices")
    reply = parse_openai_choice(choice)
    if reply.finish == Finish.ERROR:
        return _failure(response, choice.get("error") or reply.details["error"], began=True)
    return _with_details(
        reply,
        model=body.get("model"),
        provider=body.get("provider"),
        fingerprint=body.get("system_fingerprint"),
        **usage_in(body),
    )


def read_anthropic(response: Response) -> Reply:
    body = as_mapping(response.body)
    if response.status != 200 or body.get("error") or not body.get("stop_reason"):
        return _failure(response)
    return _with_details(parse_anthropic_message(body), model=body.get("model"), **usage_in(body))


def _failure(response: Response, cause: Any = None, *, began: bool = False) -> Reply:
    """Classify a failed call, and attach the usage that the server reports for it.

    `cause` is classified in place of the response's body. `began` means that the model had started
    to write, so the call may be billed even if no usage is reported.
    """
    usage = usage_in(as_mapping(response.body))
    try:
        reply = classify_failure(replace(response, body=cause) if cause else response)
    except TransientError as error:
        failure = UnansweredError(str(error)) if began and type(error) is TransientError else error
        failure.wait, failure.usage = error.wait, usage
        raise failure from None
    return _with_details(reply, **usage)


def _with_details(reply: Reply, **details: Any) -> Reply:
    given = {name: value for name, value in details.items() if value is not None}
    return replace(reply, details={**reply.details, **given})
