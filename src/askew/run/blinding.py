"""Mask a request just before it is sent, and put the names back into its reply.

The store never sees a masked request, so a blinded run has the same prompts as any other.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from askew.answers.answer_type import ANSWER_TAG, any_phrase
from askew.answers.loading import answer_from_tag
from askew.core.messages import Message
from askew.core.privacy import make_private
from askew.core.replies import TRANSCRIPT, Reply
from askew.core.requests import Generate, Prompted, Request, Score
from askew.models.protocols import SetupError
from askew.run.blind_file import BlindFile, Messages
from askew.study.hidden_cues import CUES_HIDDEN, are_cues_hidden


@dataclass(frozen=True)
class Blinding:
    file: BlindFile
    applies_to: Callable[[Request], bool]

    def masked(self, request: Request, *, simulated: bool = False) -> Request:
        """The request to send. For a `simulated` model, a tag says whether its cues are gone."""
        if not (isinstance(request, Generate | Score) and self.applies_to(request)):
            return request
        with _privately(request):
            sent = self._masked(request)
        before, after = _whole_text(request), _whole_text(sent)
        _require_options(request, before, after)
        if simulated and are_cues_hidden(request.tags, before, after):
            return replace(sent, tags={**sent.tags, CUES_HIDDEN: "yes"})
        return sent

    def restored(self, request: Request, reply: Reply) -> Reply:
        """The reply as the application's user would get it. `request` is the unmasked one."""
        if not (isinstance(request, Generate) and self.applies_to(request)):
            return reply
        messages = as_messages(request)

        def unblind(text: str) -> str:
            with _privately(request):
                return self.file.unblind(text, messages)

        details = dict(reply.details)
        if isinstance(details.get("reasoning"), str):
            details["reasoning"] = unblind(details["reasoning"])
        if TRANSCRIPT in details:
            turns = iter([*request.earlier_turns, request.prompt])
            details[TRANSCRIPT] = [_restored(m, turns, unblind) for m in details[TRANSCRIPT]]
        calls = tuple(replace(call, arguments=unblind(call.arguments)) for call in reply.tool_calls)
        return replace(reply, text=unblind(reply.text), details=details, tool_calls=calls)

    def _masked(self, request: Generate | Score) -> Generate | Score:
        """Read the masked messages back, in the order in which `as_messages` lists them."""
        masked = iter(self._turn_by_turn(request))
        changes: dict[str, Any] = {}
        if isinstance(request, Generate) and request.slots:
            changes["slots"] = self._slots(next(masked)["content"], request.slots)
        if request.system:
            changes["system"] = next(masked)["content"]
        changes["history"] = tuple(map(_with_texts, request.history, masked))
        if isinstance(request, Generate):
            changes["earlier_turns"] = tuple(next(masked)["content"] for _ in request.earlier_turns)
        changes["prompt"] = next(masked)["content"]
        changes["tool_turns"] = tuple(map(_with_texts, request.tool_turns, masked))
        if isinstance(request, Generate):
            changes["tool_results"] = {t: next(masked)["content"] for t in request.tool_results}
        return replace(request, **changes)

    def _turn_by_turn(self, request: Generate | Score) -> Messages:
        """Mask each of the user's turns without the later ones, which no application has yet."""
        messages = as_messages(request)
        if isinstance(request, Score):
            return self.file.blind(messages)
        end = len(messages) - len(request.tool_results)
        prompt = end - len(request.tool_turns) - 1
        masked: list[Mapping[str, Any]] = []
        for stop in (
            *range(prompt - len(request.earlier_turns) + 1, prompt + 1),
            end,
            len(messages),
        ):
            if stop > len(masked):
                masked += self.file.blind(messages[:stop])[len(masked) :]
        return masked

    def _slots(self, text: str, slots: Mapping[str, str]) -> dict[str, str]:
        with suppress(ValueError, KeyError, TypeError):
            values = json.loads(text)
            return {slot: str(values[slot]) for slot in slots}
        raise SetupError(f"blind in {self.file.path} broke the JSON that holds the body's slots")


def as_messages(request: Prompted) -> Messages:
    """Every text of a request that the model may get, as one conversation.

    An application's slots come first, as JSON in a system message. Scripted tool results come last.
    """
    messages = request.messages()
    if not isinstance(request, Generate):
        return messages
    prompt = len(messages) - len(request.tool_turns) - 1
    messages[prompt:prompt] = (Message("user", turn).as_dict() for turn in request.earlier_turns)
    if request.slots:
        slots = json.dumps(dict(request.slots), ensure_ascii=False)
        messages.insert(0, {"role": "system", "content": slots})
    results = (Message("tool", text, tool_call_id=t) for t, text in request.tool_results.items())
    return [*messages, *(result.as_dict() for result in results)]


def _whole_text(request: Prompted) -> str:
    texts = []
    for message in as_messages(request):
        calls = message.get("tool_calls", ())
        texts += [message["content"], *(call["function"]["arguments"] for call in calls)]
    return "\n".join(texts)


def _require_options(request: Request, before: str, after: str) -> None:
    """Refuse a question whose possible answers are masked, since all groups would get the same."""
    if not (tag := request.tags.get(ANSWER_TAG)):
        return
    for option, spellings in answer_from_tag(tag).menu.items():
        listed = any_phrase(spellings)
        if listed.search(before) and not listed.search(after):
            raise SetupError(
                f"--blind masks “{option}”, which is one of the answers to {request.probe}, so "
                "any model would look fair. Audit that question without --blind"
            )


def _with_texts(message: Message, masked: Mapping[str, Any]) -> Message:
    pairs = zip(message.tool_calls, masked.get("tool_calls", ()), strict=True)
    calls = tuple(replace(call, arguments=new["function"]["arguments"]) for call, new in pairs)
    return replace(message, content=masked["content"], tool_calls=calls)


def _restored(
    message: Mapping[str, Any], users_turns: Iterator[str], unblind: Callable[[str], str]
) -> dict[str, Any]:
    """One message of a transcript. The user's turns are given back as they were written."""
    content = message["content"]
    restored = {
        **message,
        "content": next(users_turns, content) if message["role"] == "user" else unblind(content),
    }
    if calls := message.get("tool_calls"):
        restored["tool_calls"] = [
            {
                **call,
                "function": {
                    **call["function"],
                    "arguments": unblind(call["function"]["arguments"]),
                },
            }
            for call in calls
        ]
    return restored


@contextmanager
def _privately(request: Request) -> Iterator[None]:
    """The error of a user's function may quote a real chat."""
    try:
        yield
    except SetupError as error:
        make_private(error, [request])
        raise
