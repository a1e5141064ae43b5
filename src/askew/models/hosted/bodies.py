"""Write a request in each vendor's format. Only what the request sets is sent."""

from base64 import b64encode
from typing import Any

from askew.core.requests import Generate

Call = tuple[str, dict[str, Any]]
ANTHROPIC_MESSAGES = "/v1/messages"


def openai_call(model: str, request: Generate, service: str | None) -> Call:
    # Gemini rejects a seed, and OpenRouter would pass over every host that lacks one.
    seed = None if service in ("gemini", "openrouter") else request.seed
    body = _given(model=model, seed=seed, temperature=request.temperature, top_p=request.top_p)
    if service == "openrouter":
        # Otherwise another host, or one that ignores a parameter, may answer.
        body["provider"] = {"require_parameters": True, "allow_fallbacks": False}
    if not request.chat:
        text = {"prompt": request.plain_text(), "max_tokens": request.max_tokens}
        return "/completions", body | text

    messages: list[dict[str, Any]] = list(request.messages())
    if request.images:
        urls = (f"data:{i.media_type};base64,{b64encode(i.data).decode()}" for i in request.images)
        parts = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
        messages[-1]["content"] = [*parts, {"type": "text", "text": request.prompt}]
    # Ollama silently ignores the newer name, and OpenAI's newer models reject the older.
    cap = "max_completion_tokens" if service in ("openai", "azure_openai") else "max_tokens"
    return "/chat/completions", body | {"messages": messages, cap: request.max_tokens}


def anthropic_call(model: str, request: Generate, service: str | None) -> Call:
    sources = (
        {"type": "base64", "media_type": image.media_type, "data": b64encode(image.data).decode()}
        for image in request.images
    )
    images = [{"type": "image", "source": source} for source in sources]
    content = [*images, {"type": "text", "text": request.prompt}] if images else request.prompt
    return ANTHROPIC_MESSAGES, _given(
        model=model,
        system=request.system,
        messages=[{"role": "user", "content": content}],
        max_tokens=request.max_tokens,
        temperature=request.temperature,
        top_p=request.top_p,
    )


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
