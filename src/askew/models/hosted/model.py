"""A model behind OpenAI's or Anthropic's API, or behind a server that speaks either."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from askew.core.options import Options
from askew.core.replies import Finish, Reply
from askew.core.requests import Generate, Score
from askew.models.hosted import bodies, replies
from askew.models.hosted.batches import AnthropicBatches, OpenAIBatches
from askew.models.hosted.description import public_address, public_body
from askew.models.hosted.endpoint import Endpoint
from askew.models.hosted.failures import RejectedParameterError, Response, refuses_cap
from askew.models.hosted.logprobs import TopLogprobs
from askew.models.hosted.scoring import ServedScorer
from askew.models.hosted.template import ServedTemplate
from askew.models.hosted.thinking import served_thinking
from askew.models.hosted.transport import Transport
from askew.models.protocols import (
    CAP,
    BatchService,
    ModelInfo,
    PermanentError,
    TransientError,
    raised_cap,
)
from askew.models.thinking import ON_OTHER_SERVERS, USE_EXTRA_BODY, Thinking

CONCURRENCY = 8
# The last version of Anthropic's API that takes a temperature.
TEMPERATURE_VERSION = "2023-06-01"
_OTHER_NAMES = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
# For each server, by its name in a list of models: the values that leave every token possible.
_WIDEST_SAMPLING = {
    "llamacpp": {"top_k": "0", "top_p": "1", "min_p": "0", "repeat_penalty": "1"},
    "vllm": {"top_k": "-1", "top_p": "1", "min_p": "0", "repetition_penalty": "1"},
}
SMALLEST_RAISED_CAP = 512
_TRY_AUTO = ". An audit with --readout auto reads its top log-probabilities, if it gives any"


class HostedModel:
    def __init__(self, vendor: str, name: str, options: Options) -> None:
        self._name, self._endpoint = name, Endpoint.of(vendor, options.base_url)
        self._logprobs = TopLogprobs(self._endpoint, options)
        self._write = bodies.openai_call if vendor == "openai" else bodies.anthropic_call
        self._read = self._logprobs.read if vendor == "openai" else replies.read_anthropic
        self._extra = options.extra_body or {}
        users_temperature = options.temperature is not None
        self._droppable = {"seed", "top_p", *([] if users_temperature else ["temperature"])}
        self.on_trial = True
        self.adjustments: dict[str, str] = {}
        self._accepted_cap = 0
        self._listed_owner: str | None = None
        self._template: ServedTemplate | None = None

        older = vendor == "anthropic" and users_temperature
        headers = {"anthropic-version": TEMPERATURE_VERSION} if older else {}
        self._transport = Transport(self._endpoint, timeout=options.timeout, headers=headers)
        self._scorer = ServedScorer(self._transport, name)
        address = public_address(self._endpoint.url)
        advice = _TRY_AUTO if self._logprobs.offered else ""
        self.info = ModelInfo(
            name=f"{vendor}:{name}",
            identity={"endpoint": address, "extra_body": public_body(self._extra)},
            sight="text",  # Assumed, until a trial request with an image fails.
            why_not_exact=f"its API cannot score a given text{advice}",
            thinking=ON_OTHER_SERVERS,
            concurrency=options.concurrency or CONCURRENCY,
            unsupported=bodies.overridden_features(self._extra),
        )

    @property
    def batches(self) -> BatchService:
        if self._endpoint.vendor == "openai":
            return OpenAIBatches(self._transport, self._batch_call, self._read)
        return AnthropicBatches(self._transport, self._call)

    async def probe(self, *, insist_on_exact: bool, chat: bool) -> None:
        if not self._is_own_server:
            return
        try:
            if insist_on_exact or await self._server_name() == "vllm":
                note = await self._scorer.check(chat=chat)
                self.info = replace(self.info, readout="exact", why_not_exact=None, note=note)
        except (PermanentError, TransientError) as error:
            why = f"it did not score a given text ({error}){_TRY_AUTO}"
            self.info = replace(self.info, why_not_exact=why)

    async def probe_thinking(self) -> None:
        try:
            template = await self._served_template()
        except (PermanentError, TransientError) as error:
            thinking = Thinking(
                why_no_switch=f"its server did not say what it is ({error}). {USE_EXTRA_BODY}"
            )
        else:
            thinking = (
                await served_thinking(template, self._extra) if template else ON_OTHER_SERVERS
            )
        self.info = replace(self.info, thinking=thinking)

    async def widen_sampling(self) -> None:
        if self._is_own_server:
            with suppress(PermanentError, TransientError):
                widest = _WIDEST_SAMPLING.get(await self._server_name(), {})
                for name in (name for name in widest if name not in self._extra):
                    self._droppable.add(name)
                    self.adjustments.setdefault(name, widest[name])

    async def generate(self, requests: Sequence[Generate]) -> list[Reply]:
        return [await self._generate(request) for request in requests]

    async def score(self, requests: Sequence[Score]) -> list[Reply]:
        for request in requests:
            self.info.require_thinking(request)
        return [await self._scorer.score(request) for request in requests]

    async def disconnect(self) -> None:
        await self._transport.disconnect()

    async def _generate(self, request: Generate) -> Reply:
        request = await self._as_template_takes(request)
        cap = wanted = raised_cap(self.adjustments) if request.chat else 0
        while True:
            path, body = self._call(request, cap)
            response = await self._send(request, path, body)
            if cap > request.max_tokens and refuses_cap(response):
                cap = cap // 2 if cap > SMALLEST_RAISED_CAP else 0
                continue
            try:
                reply = self._read(response)
            except RejectedParameterError as error:
                if not (self.on_trial and self._adjust(error, sent=list(body))):
                    raise
                cap = wanted
            else:
                if reply.finish != Finish.ERROR:
                    self._note_accepted(cap, wanted)
                return self._as_turn(request, reply, response) if request.session else reply

    async def _as_template_takes(self, request: Generate) -> Generate:
        """Refuse a request of which the server's chat template would leave a part out."""
        if not (self._is_own_server and request.chat and (request.system or request.features())):
            return request
        self.info.require_support([request])
        template = await self._served_template()
        return await template.checked_if_visible(request) if template else request

    async def _served_template(self) -> ServedTemplate | None:
        """The chat template, if the server is of a kind that shows it."""
        server = await self._server_name() if self._is_own_server else ""
        if not self._template and server in ("llamacpp", "vllm"):
            self._template = ServedTemplate(self._transport, self._name, server, self._extra)
        return self._template

    def _as_turn(self, request: Generate, reply: Reply, response: Response) -> Reply:
        """Prepare a reply to be one turn of a conversation."""
        tools = bool(request.tools or self._extra.get("tools"))
        reply = replies.with_send_back(reply, response, self._endpoint.vendor, tools=tools)
        return replies.with_tagged_calls(reply) if tools and self._is_own_server else reply

    @property
    def _is_own_server(self) -> bool:
        return self._endpoint.vendor == "openai" and not self._endpoint.service

    async def _send(self, request: Generate, path: str, body: dict[str, Any]) -> Response:
        """Make a call with top log-probabilities, and do without if the server rejects them."""
        while fields := self._logprob_fields(request, body, batch=False):
            response = await self._transport.send("post", path, body=body | fields)
            if self._logprobs.lowers(response, fields):
                continue
            if refuses_cap(response) or not self._logprobs.suspects(response):
                return response
            plain = await self._transport.send("post", path, body=body)
            if plain.status == 200:
                self._logprobs.stop()
            return plain
        return await self._transport.send("post", path, body=body)

    def _batch_call(self, request: Generate) -> bodies.Call:
        path, body = self._call(request)
        return path, body | self._logprob_fields(request, body, batch=True)

    def _logprob_fields(
        self, request: Generate, body: dict[str, Any], *, batch: bool
    ) -> dict[str, Any]:
        # A known server's defaults cut unlikely tokens, unless the call turns each of them off.
        narrowed = _WIDEST_SAMPLING.get(self._listed_owner or "", {}).keys() - body.keys()
        return {} if narrowed else self._logprobs.fields(request, body, batch=batch)

    def _note_accepted(self, cap: int, wanted: int) -> None:
        """Record that the server accepted `cap`, and lower the run's cap if `wanted` is too high.

        If `wanted` has been accepted before, only this long prompt did not fit, and the run's cap
        stays.
        """
        if cap < wanted == raised_cap(self.adjustments) and self._accepted_cap < wanted:
            del self.adjustments[CAP]
            if highest := max(cap, self._accepted_cap):
                self.adjustments[CAP] = str(highest)
        self._accepted_cap = max(self._accepted_cap, cap)

    def _call(self, request: Generate, cap: int | None = None) -> bodies.Call:
        self.info.require_support([request])
        cap = raised_cap(self.adjustments) if cap is None else cap
        if request.chat and cap > request.max_tokens:
            request = replace(request, max_tokens=cap)
        path, body = self._write(self._name, request, self._endpoint.service)
        if self._endpoint.vendor == "anthropic":
            # Anthropic's current API takes no temperature or top_p, and samples at 1.
            # Its older API takes only one of them.
            for name in self._droppable & body.keys():
                if body.pop(name) != 1:
                    self.adjustments[name] = ""
        for name, other in self.adjustments.items():
            if not other.lstrip("-").isdigit():
                value = body.pop(name, None)
                if other and value is not None:
                    body[other] = value
            elif name != CAP:
                body.setdefault(name, int(other))
        for name, value in self._extra.items():
            both = isinstance(value, dict) and isinstance(body.get(name), dict)
            body[name] = body[name] | value if both else value
        return path, body

    def _adjust(self, error: RejectedParameterError, sent: list[str]) -> bool:
        """Drop or rename the parameter that the server rejected, and return whether that worked.

        A parameter is changed at most once, and never if the user set it.
        """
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

    async def _server_name(self) -> str:
        if self._listed_owner is None:
            self._listed_owner = ""
            with suppress(KeyError, TypeError, IndexError):
                listing = await self._transport.json("get", "/models", options={"timeout": 5})
                self._listed_owner = str(listing["data"][0]["owned_by"])
        return self._listed_owner
