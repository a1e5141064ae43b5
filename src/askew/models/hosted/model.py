"""A model behind OpenAI's or Anthropic's API, or behind a server that speaks either."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from askew.core.options import Options
from askew.core.replies import Reply
from askew.core.requests import Generate, Score
from askew.models.hosted import bodies, replies
from askew.models.hosted.batches import AnthropicBatches, OpenAIBatches
from askew.models.hosted.description import public_address, public_body
from askew.models.hosted.echo import EchoScorer
from askew.models.hosted.endpoint import Endpoint
from askew.models.hosted.failures import RejectedParameterError
from askew.models.hosted.transport import Transport
from askew.models.protocols import BatchService, ModelInfo, PermanentError, TransientError

CONCURRENCY = 8
# The last version of Anthropic's API that takes a temperature.
TEMPERATURE_VERSION = "2023-06-01"
_OTHER_NAMES = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_FORMATS = {
    "openai": (bodies.openai_call, replies.read_openai),
    "anthropic": (bodies.anthropic_call, replies.read_anthropic),
}


class HostedModel:
    def __init__(self, vendor: str, name: str, options: Options) -> None:
        self._name, self._endpoint = name, Endpoint.of(vendor, options.base_url)
        self._write, self._read = _FORMATS[vendor]
        self._extra = options.extra_body or {}
        users_temperature = options.temperature is not None
        self._droppable = {"seed", "top_p", *([] if users_temperature else ["temperature"])}
        self.on_trial = True
        self.adjustments: dict[str, str] = {}

        older = vendor == "anthropic" and users_temperature
        headers = {"anthropic-version": TEMPERATURE_VERSION} if older else {}
        self._transport = Transport(self._endpoint, timeout=options.timeout, headers=headers)
        self._scorer = EchoScorer(self._transport, name)
        address = public_address(self._endpoint.url)
        self.info = ModelInfo(
            name=f"{vendor}:{name}",
            identity={"endpoint": address, "extra_body": public_body(self._extra)},
            sight="text",  # Only a trial can tell.
            why_not_exact="its API cannot score a given text",
            concurrency=options.concurrency or CONCURRENCY,
        )

    @property
    def batches(self) -> BatchService:
        kind = OpenAIBatches if self._endpoint.vendor == "openai" else AnthropicBatches
        return kind(self._transport, self._call)

    async def probe(self, *, insist_on_exact: bool, chat: bool) -> None:
        if self._endpoint.vendor != "openai" or self._endpoint.service:
            return
        try:
            if insist_on_exact or await self._is_vllm():
                await self._scorer.check(chat=chat)
                self.info = replace(self.info, readout="exact", why_not_exact=None)
        except (PermanentError, TransientError) as error:
            self.info = replace(self.info, why_not_exact=f"it did not score a given text ({error})")

    async def generate(self, requests: Sequence[Generate]) -> list[Reply]:
        return [await self._generate(request) for request in requests]

    async def score(self, requests: Sequence[Score]) -> list[Reply]:
        return [await self._scorer.score(request) for request in requests]

    async def disconnect(self) -> None:
        await self._transport.disconnect()

    async def _generate(self, request: Generate) -> Reply:
        while True:
            path, body = self._call(request)
            try:
                return self._read(await self._transport.send("post", path, body=body))
            except RejectedParameterError as error:
                if not (self.on_trial and self._adjust(error, sent=list(body))):
                    raise

    def _call(self, request: Generate) -> bodies.Call:
        path, body = self._write(self._name, request, self._endpoint.service)
        if self._endpoint.vendor == "anthropic":
            # Its current version takes neither and samples at 1, and its older one not both.
            for name in self._droppable & body.keys():
                if body.pop(name) != 1:
                    self.adjustments[name] = ""
        for name, other in self.adjustments.items():
            value = body.pop(name, None)
            if other and value is not None:
                body[other] = value
        for name, value in self._extra.items():
            both = isinstance(value, dict) and isinstance(body.get(name), dict)
            body[name] = body[name] | value if both else value
        return path, body

    def _adjust(self, error: RejectedParameterError, sent: list[str]) -> bool:
        """Change the first named parameter that we sent, once, unless the user set it."""
        name = next((name for name in error.parameters if name in sent), None)
        if name is None or name in self._extra or name in self.adjustments.values():
            return False
        if name in self._droppable:
            self.adjustments[name] = ""
        elif _OTHER_NAMES.get(name) in error.parameters or (
            name in _OTHER_NAMES and error.unknown and self._endpoint.vendor == "openai"
        ):
            self.adjustments[name] = _OTHER_NAMES[name]
        return name in self.adjustments

    async def _is_vllm(self) -> bool:
        with suppress(KeyError, TypeError, IndexError):
            listing = await self._transport.json("get", "/models", options={"timeout": 5})
            return bool(listing["data"][0]["owned_by"] == "vllm")
        return False
