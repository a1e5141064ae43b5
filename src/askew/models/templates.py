"""Find out which parts of a conversation a chat template leaves out.

A template that was written without tools in mind does not fail on them: it ignores them. So each
feature is tried once, in a request that holds a marker which must appear in the rendered text.
"""

from dataclasses import replace
from functools import partial

from askew.core.messages import Message, ToolCall
from askew.core.requests import Feature, Prompted
from askew.models.tagged_calls import shows_tagged_call

MARKER = "askew_marker"
LEFT_OUT = "its chat template rejects them or leaves them out"
SYSTEM_LEFT_OUT = (
    "its chat template leaves out the system message, so the model would never see that text. "
    "Move the text into the first prompt"
)
_request = partial(Prompted, study="", id="", tags={}, prompt="Is it raining?")


def _tool(name: str) -> dict[str, object]:
    city = {"type": "string", "description": "A city."}
    parameters = {"type": "object", "properties": {"city": city}, "required": ["city"]}
    function = {"name": name, "description": "Look up the weather.", "parameters": parameters}
    return {"type": "function", "function": function}


TRIALS = {
    Feature.HISTORY: _request(
        history=(Message("user", f"{MARKER} 1"), Message("assistant", f"{MARKER} 2"))
    ),
    Feature.TOOLS: _request(tools=(_tool(MARKER),)),
    Feature.TOOL_MESSAGES: _request(
        tools=(_tool("weather"),),
        tool_turns=(
            Message(
                "assistant",
                tool_calls=(ToolCall("weather", f'{{"city": "{MARKER} 1"}}', "call00000"),),
            ),
            Message("tool", f"{MARKER} 2", tool_call_id="call00000"),
        ),
    ),
}


def passes_trial(feature: Feature, rendered: str) -> bool:
    """Whether `rendered`, a template's text for `TRIALS[feature]`, shows all of that feature."""
    if feature == Feature.TOOLS:
        return MARKER in rendered
    return f"{MARKER} 1" in rendered and f"{MARKER} 2" in rendered


def needs_calls_in_text(rendered: str) -> bool:
    """Whether a template asks for tagged calls, but leaves out a message's `tool_calls`.

    SmolLM3's does. `rendered` is the template's text for the trial of tool messages.
    """
    return shows_tagged_call(rendered) and not passes_trial(Feature.TOOL_MESSAGES, rendered)


def system_trial(request: Prompted) -> Prompted:
    """The request with a marker for its system message.

    Each combination of features needs its own trial. For example, a template that puts the system
    message into the user's last turn may lose it once a tool's result follows.
    """
    return replace(request, system=MARKER)
