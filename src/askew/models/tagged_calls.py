"""Tool calls as JSON inside tags, which is how Hermes, Qwen, SmolLM3 and others write them.

<tool_call>
{"name": "refund", "arguments": {"amount": 20}}
</tool_call>
"""

import json
import re
from dataclasses import replace
from typing import TypeVar

from askew.core.messages import Message, ToolCall
from askew.core.requests import Prompted
from askew.core.vendors import parse_tool_calls
from askew.text.reasoning import split_reasoning

_TAGGED_CALL = re.compile(r"\s*<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)
_Request = TypeVar("_Request", bound=Prompted)


def shows_tagged_call(rendered: str) -> bool:
    """Whether a chat template's text has a call in this format, or tells the model to write one."""
    return bool(re.search(r'<tool_call>\s*{"name": ', rendered))


def split_tagged_calls(text: str) -> tuple[str, tuple[ToolCall, ...]]:
    """Split a reply into the text of its answer and its calls. A call inside reasoning is no call.

    Raises `ValueError` if the model wrote a call that cannot be parsed.
    """
    answer = split_reasoning(text).answer
    calls = [json.loads(call) for call in _TAGGED_CALL.findall(answer)]
    return _TAGGED_CALL.sub("", answer).strip(), parse_tool_calls(calls)


def with_calls_in_text(request: _Request) -> _Request:
    """Write the earlier calls into their messages' text, for a template that shows only text."""
    return replace(
        request,
        history=tuple(map(_as_text, request.history)),
        tool_turns=tuple(map(_as_text, request.tool_turns)),
    )


def _as_text(message: Message) -> Message:
    if not message.tool_calls:
        return message
    calls = (call["function"] for call in message.as_dict(parse_arguments=True)["tool_calls"])
    tagged = (
        f"<tool_call>\n{json.dumps(call, ensure_ascii=False)}\n</tool_call>" for call in calls
    )
    text = "\n".join([message.content, *tagged]).lstrip()
    return replace(message, content=text, tool_calls=())
