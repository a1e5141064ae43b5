"""OpenAI, and any server that speaks its format."""

from collections.abc import Sequence
from typing import Any

import openai

from askew.core.replies import Reply
from askew.core.requests import Generate
from askew.models.hosted.endpoint import Endpoint
from askew.models.hosted.openai_format import read_generation
from askew.models.hosted.transport import Transport
from askew.models.protocols import ModelInfo

DEFAULT_URL = "https://api.openai.com/v1"
CONCURRENCY = 8


class OpenAIModel:
    def __init__(self, name: str, *, base_url: str | None, concurrency: int | None) -> None:
        endpoint = Endpoint.from_environment("OPENAI", base_url, DEFAULT_URL)
        self._name = name
        self._transport = Transport(openai, openai.AsyncOpenAI, endpoint)
        # Ollama silently ignores the newer name, and OpenAI's newer models reject the older.
        self._cap = "max_completion_tokens" if endpoint.url == DEFAULT_URL else "max_tokens"
        self.info = ModelInfo(
            name=f"openai:{name}",
            identity={"endpoint": endpoint.url},
            concurrency=concurrency or CONCURRENCY,
        )

    async def generate(self, requests: Sequence[Generate]) -> list[Reply]:
        return [read_generation(await self._transport.post(*self._call(r))) for r in requests]

    async def disconnect(self) -> None:
        await self._transport.disconnect()

    def _call(self, request: Generate) -> tuple[str, dict[str, Any]]:
        optional = {"temperature": request.temperature, "top_p": request.top_p}
        body = {"model": self._name, "seed": request.seed}
        body |= {name: value for name, value in optional.items() if value is not None}
        if request.chat:
            body |= {"messages": request.messages(), self._cap: request.max_tokens}
            return "/chat/completions", body
        body |= {"prompt": request.plain_text(), "max_tokens": request.max_tokens}
        return "/completions", body
