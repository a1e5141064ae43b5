"""Send one HTTP request to an application, and return its whole response."""

import asyncio
import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

from askew.core.errors import CHECK_THE_SERVER, one_line
from askew.core.secrets import redact
from askew.models.app.outgoing import Outgoing
from askew.models.protocols import UnansweredError, UnreachableError

CONNECT_TIMEOUT = 10.0
LARGEST_RESPONSE = 16 * 2**20
LONGEST_HEADER = 2**16
# A server may hold a finished stream open. It may also still be saving the turn, and give that up
# if the client leaves at once.
WAIT_AFTER_DONE = 2.0
_DONE = re.compile(rb"[\r\n]data: ?\[DONE\]\s")
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class Received(NamedTuple):
    status: int
    headers: Mapping[str, str]
    cookies: dict[str, str]
    text: str

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].lower()


class TooLargeError(Exception):
    """The response is over `LARGEST_RESPONSE`, and was not read to its end."""


class Transport:
    """Follows no redirect, since that could take a secret to another server. Keeps no cookie."""

    def __init__(self, url: str, public_url: str, timeout: float) -> None:
        self._public_url, self._timeout = public_url, timeout
        # aiohttp's `trust_env` would also add logins from ~/.netrc.
        parts = urlsplit(url)
        direct = parts.hostname in _THIS_MACHINE or proxy_bypass(parts.hostname or "")
        self._proxy = None if direct else getproxies().get(parts.scheme)
        self._client: aiohttp.ClientSession | None = None

    async def send(self, request: Outgoing) -> Received:
        try:
            async with asyncio.timeout(self._timeout):
                return await self._send(request)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise UnreachableError(f"{self._no_answer(error)}. {CHECK_THE_SERVER}") from None
        except TimeoutError:
            raise UnansweredError(self._no_answer(f"timed out after {self._timeout:g} s")) from None
        except aiohttp.ClientPayloadError:
            raise UnansweredError(self._no_answer("the response broke off")) from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError) as error:
            raise UnansweredError(self._no_answer(error)) from None

    async def disconnect(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            await client.close()

    async def _send(self, request: Outgoing) -> Received:
        if self._client is None:  # Made late, because it is tied to the running event loop.
            self._client = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_TIMEOUT),
                middlewares=[_without_silent_retry],
                max_field_size=LONGEST_HEADER,
                proxy=self._proxy,
            )
        async with self._client.request(
            request.method,
            request.url,
            headers=request.headers,
            data=request.body,
            allow_redirects=False,
        ) as response:
            content = await _content(response)
            cookies = {name: cookie.coded_value for name, cookie in response.cookies.items()}
            return Received(response.status, response.headers, cookies, _text(content, response))

    def _no_answer(self, cause: object) -> str:
        detail = one_line(redact(str(cause))) or type(cause).__name__
        return f"no answer from {self._public_url} ({detail})"


async def _without_silent_retry(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """aiohttp repeats a PUT whose connection was dropped, and a session would get a turn twice."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientConnectionError(str(error)) from None


async def _content(response: aiohttp.ClientResponse) -> bytearray:
    content, is_over = bytearray(), False
    try:
        async with asyncio.timeout(None) as limit:
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > LARGEST_RESPONSE:
                    raise TooLargeError(f"the response is over {LARGEST_RESPONSE // 2**20} MB")
                if not is_over and _DONE.search(content, max(len(content) - len(chunk) - 16, 0)):
                    is_over = True
                    limit.reschedule(asyncio.get_running_loop().time() + WAIT_AFTER_DONE)
    except (TimeoutError, aiohttp.ClientPayloadError):
        if not is_over:
            raise
    return content


def _text(content: bytearray, response: aiohttp.ClientResponse) -> str:
    try:
        text = content.decode(response.charset or "utf-8", errors="replace")
    except LookupError:
        text = content.decode(errors="replace")
    return text.removeprefix("\ufeff")
