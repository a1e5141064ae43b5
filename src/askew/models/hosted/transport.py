"""Send JSON through a vendor's SDK, and hand back the response as it came."""

import json
from collections.abc import Callable
from types import ModuleType
from typing import Any

import httpx2

from askew.core.errors import one_line
from askew.models.hosted.endpoint import Endpoint
from askew.models.hosted.failures import Response
from askew.models.protocols import TransientError


class Transport:
    """The `openai` and `anthropic` SDKs have the same shape, so one class drives both."""

    def __init__(self, sdk: ModuleType, client_class: Callable[..., Any], endpoint: Endpoint):
        self._sdk, self._client_class, self._endpoint = sdk, client_class, endpoint
        self._client: Any = None

    @property
    def client(self) -> Any:
        """Made on first use, since it belongs to the event loop that is running."""
        if self._client is None:
            self._client = self._client_class(
                api_key=self._endpoint.key,
                base_url=self._endpoint.url,
                max_retries=0,
                http_client=self._sdk.DefaultAioHttpClient(),
            )
        return self._client

    async def post(self, path: str, body: dict[str, Any]) -> Response:
        try:
            response = await self.client.post(path, body=body, cast_to=httpx2.Response)
        except self._sdk.APIStatusError as error:
            response = error.response
        except self._sdk.APIConnectionError as error:
            cause = self._endpoint.redact(one_line(error.__cause__ or error) or str(error))
            raise TransientError(f"no answer from {self._endpoint.url} ({cause})") from None
        text = self._endpoint.redact(response.text)
        try:
            return Response(response.status_code, response.headers, json.loads(text))
        except ValueError:
            return Response(response.status_code, response.headers, text)

    async def disconnect(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            await client.close()
