"""Send HTTP requests through a vendor's SDK, and return the raw responses."""

import asyncio
import json
from importlib import import_module
from typing import Any, cast

import aiohttp
import httpx2

from askew.core.errors import CHECK_THE_SERVER, one_line
from askew.core.secrets import redact
from askew.models.hosted.endpoint import Endpoint
from askew.models.hosted.failures import Response, classify_failure
from askew.models.protocols import PermanentError, UnansweredError, UnreachableError

_CLIENTS = {"openai": "AsyncOpenAI", "anthropic": "AsyncAnthropic"}
CONNECT_TIMEOUT = 10.0
SHORTEST_UNMISTAKABLE_KEY = 16


class Transport:
    """The `openai` and `anthropic` SDKs have the same shape, so one class drives both."""

    def __init__(self, endpoint: Endpoint, *, timeout: float, headers: dict[str, str]) -> None:
        self.endpoint = endpoint
        self._sdk = import_module(endpoint.vendor)
        self._key = endpoint.key()
        self._timeout, self._headers = timeout, headers
        self._client: Any = None

    async def send(self, method: str, path: str, **arguments: Any) -> Response:
        """Send a request. `arguments` are passed to the SDK's `get` or `post`."""
        # The SDK's timeout starts again with each byte. That suits only a batch's long upload.
        uploading = arguments.keys() & {"files", "content"}
        try:
            async with asyncio.timeout(None if uploading else self._timeout):
                response = await self._raw(method, path, **arguments)
        except TimeoutError:
            raise self._no_answer(TimeoutError(f"timed out after {self._timeout:g} s")) from None
        return Response(response.status_code, response.headers, parse(self._text(response)))

    async def json(self, method: str, path: str, **arguments: Any) -> dict[str, Any]:
        """Send a request and return its JSON body. Any failure raises an error."""
        response = await self.send(method, path, **arguments)
        body = response.body
        if response.status != 200 or not isinstance(body, dict) or body.get("error"):
            # After a 5xx, the server may still have carried out the request.
            kind = UnansweredError if response.status >= 500 else PermanentError
            raise kind(classify_failure(response).details.get("error", f"HTTP {response.status}"))
        return body

    async def lines(self, path: str) -> list[str]:
        response = await self._raw("get", path)
        text = self._text(response)
        if response.status_code != 200:
            failed = Response(response.status_code, response.headers, parse(text))
            raise PermanentError(
                classify_failure(failed).details.get("error", f"HTTP {failed.status}")
            )
        # Not splitlines: JSON may hold Unicode's other line ends inside a string.
        return [line for line in text.split("\n") if line.strip()]

    async def disconnect(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            await client.close()

    async def _raw(self, method: str, path: str, **arguments: Any) -> httpx2.Response:
        if self._client is None:  # Made late, because it is tied to the running event loop.
            self._client = getattr(self._sdk, _CLIENTS[self.endpoint.vendor])(
                api_key=self._key,
                base_url=self.endpoint.url,
                max_retries=0,
                timeout=httpx2.Timeout(self._timeout, connect=CONNECT_TIMEOUT),
                default_headers=self._headers,
                http_client=self._sdk.DefaultAioHttpClient(),
            )
        try:
            response: httpx2.Response = await getattr(self._client, method)(
                path, cast_to=httpx2.Response, **arguments
            )
        except self._sdk.APIStatusError as error:
            return cast(httpx2.Response, error.response)
        except (self._sdk.APIConnectionError, aiohttp.ClientError, httpx2.HTTPError) as error:
            raise self._no_answer(error) from None
        return response

    def _no_answer(self, error: BaseException) -> Exception:
        causes = [error]
        while cause := causes[-1].__cause__:
            causes.append(cause)
        never_sent = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError)
        unsent = any(isinstance(cause, never_sent) for cause in causes)
        detail = next(str(cause) for cause in [*causes[1:], error, "no reason"] if str(cause))
        message = f"no answer from {redact(self.endpoint.url)} ({one_line(redact(detail))})"
        if unsent:
            return UnreachableError(f"{message}. {CHECK_THE_SERVER}")
        return UnansweredError(message)

    def _text(self, response: httpx2.Response) -> str:
        try:
            text = response.text
        except httpx2.ResponseNotRead:  # The SDK gives up on the body of a slow 429.
            return ""
        # A short key may be a placeholder that is also a word, which a reply must keep.
        if len(self._key) >= SHORTEST_UNMISTAKABLE_KEY:
            return text.replace(self._key, "[key]")
        return text


def parse(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
