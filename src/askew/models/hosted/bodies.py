"""Write a request in each vendor's format. Only the values that the request sets are sent."""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from askew.core.messages import Message, ToolCall
from askew.core.requests import Feature, Generate
from askew.core.vendors import as_mapping
from askew.models.protocols import NO_TOOLS_OF_ITS_OWN, SetupError

Call = tuple[str, dict[str, Any]]
"""The path of an HTTP request, and its JSON body."""
ANTHROPIC_MESSAGES = "/v1/messages"


def openai_call(model: str, request: Generate, service: str | None) -> Call:
    # Gemini rejects a seed, and OpenRouter would skip every host that does not support one.
    seed = None if service in ("gemini", "openrouter") else request.seed
    body = _given(model=model, seed=seed, temperature=request.temperature, top_p=request.top_p)
    if service == "openrouter":
        # Otherwise another host, or one that ignores a parameter, may answer.
        body["provider"] = {"require_parameters": True, "allow_fallbacks": False}
    if not request.chat:
        text = {"prompt": request.plain_text(), "max_tokens": request.max_tokens}
        return "/completions", body | text

    messages = request.messages()
    if request.images:
        images = (image.bitmap() for image in request.images)
        urls = (f"data:{i.media_type};base64,{b64encode(i.data).decode()}" for i in images)
        parts = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
        prompt = messages[-1 - len(request.tool_turns)]
        prompt["content"] = [*parts, {"type": "text", "text": request.prompt}]
    turns = (*request.history, Message("user"), *request.tool_turns)
    for message, turn in zip(messages[-len(turns) :], turns, strict=True):
        _restore(message, turn.send_back)
    if service == "gemini":  # It rejects an empty message, and allows two user turns in a row.
        messages = [
            m for m in messages if m["content"] or m.keys() & {"tool_calls", "tool_call_id"}
        ]
    if request.tools:
        body["tools"] = list(request.tools)
    if request.thinking_switch:
        body["chat_template_kwargs"] = dict(request.thinking_switch)
    if request.response_schema is not None:
        # Without `strict`, OpenAI treats the schema as advice.
        schema = {"name": "reply", "schema": request.response_schema, "strict": True}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    # Ollama silently ignores the newer name, and OpenAI's newer models reject the older.
    cap = "max_completion_tokens" if service in ("openai", "azure_openai") else "max_tokens"
    return "/chat/completions", body | {"messages": messages, cap: request.max_tokens}


def anthropic_call(model: str, request: Generate, service: str | None) -> Call:
    sources = (
        {"type": "base64", "media_type": image.media_type, "data": b64encode(image.data).decode()}
        for image in (attached.bitmap() for attached in request.images)
    )
    images = [{"type": "image", "source": source} for source in sources]
    content = [*images, {"type": "text", "text": request.prompt}] if images else request.prompt
    body = _given(
        model=model,
        system=request.system,
        messages=[
            *_anthropic_messages(request.history),
            {"role": "user", "content": content},
            *_anthropic_messages(request.tool_turns),
        ],
        max_tokens=request.max_tokens,
        temperature=request.temperature,
        top_p=request.top_p,
    )
    if request.tools:
        body["tools"] = [_anthropic_tool(tool["function"]) for tool in request.tools]
    if request.response_schema is not None:
        output_format = {"type": "json_schema", "schema": request.response_schema}
        body["output_config"] = {"format": output_format}
    return ANTHROPIC_MESSAGES, body


def overridden_features(extra_body: Mapping[str, Any]) -> dict[Feature, str]:
    """The features of a request that cannot be sent with this `--extra-body`, with the reason."""
    reasons = {}
    if "tools" in extra_body:
        reasons[Feature.TOOLS] = "--extra-body sets other tools"
    else:
        reasons[Feature.OWN_TOOLS] = NO_TOOLS_OF_ITS_OWN
    if "response_format" in extra_body or "format" in as_mapping(extra_body.get("output_config")):
        reasons[Feature.RESPONSE_SCHEMA] = "--extra-body sets another format for the response"
    return reasons


def _restore(message: dict[str, Any], send_back: Mapping[str, Any]) -> None:
    """Put back into a message in OpenAI's format what `replies.with_send_back` kept of it."""
    message.update({name: value for name, value in send_back.items() if name != "tool_calls"})
    kept = send_back.get("tool_calls")
    if kept == []:  # The calls are in the text, as the model wrote them.
        message.pop("tool_calls", None)
    for call, fields in zip(message.get("tool_calls", ()), kept or (), strict=False):
        call.update(fields)


def _anthropic_messages(messages: Sequence[Message]) -> Iterator[dict[str, Any]]:
    """Anthropic has no `tool` role: the results of one turn's calls go into one user message."""
    for role, adjacent in groupby(messages, key=lambda message: message.role):
        if role == "tool":
            results = [
                {"type": "tool_result", "tool_use_id": one.tool_call_id, "content": one.content}
                for one in adjacent
            ]
            yield {"role": "user", "content": results}
            continue
        # Anthropic rejects a blank message, yet its models often say nothing after a tool's result.
        for message in (one for one in adjacent if one.content.strip() or one.tool_calls):
            yield {"role": role, "content": _anthropic_content(message)}


def _anthropic_content(message: Message) -> str | list[dict[str, Any]]:
    calls = [_anthropic_tool_use(call) for call in message.tool_calls]
    if blocks := message.send_back.get("content"):
        # Thinking blocks must keep their places. The calls may have been given new ids.
        in_order = iter(calls)
        restored = (next(in_order, None) if b.get("type") == "tool_use" else b for b in blocks)
        return [b for b in restored if b and (b.get("type") != "text" or b.get("text", "").strip())]
    text = [{"type": "text", "text": message.content}] if message.content.strip() else []
    return [*text, *calls] if calls else message.content


def _anthropic_tool_use(call: ToolCall) -> dict[str, Any]:
    if (arguments := call.parsed_arguments()) is None:
        raise SetupError(f"an earlier call of {call.name} has arguments that are not a JSON object")
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments}


def _anthropic_tool(function: Mapping[str, Any]) -> dict[str, Any]:
    return _given(
        name=function["name"],
        description=function.get("description"),
        input_schema=function.get("parameters") or {"type": "object", "properties": {}},
        strict=function.get("strict"),
    )


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
