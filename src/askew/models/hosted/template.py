"""Check that a server's chat template shows the model all of a request.

llama-server and vLLM accept tools or a system message that the model's template then ignores. Both
can show the text that the template makes, so each feature is tried once, without generating.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeVar

from askew.core.requests import Feature, Prompted
from askew.core.vendors import as_mapping
from askew.models.hosted.transport import Transport
from askew.models.protocols import PermanentError, SetupError
from askew.models.tagged_calls import with_calls_in_text
from askew.models.templates import (
    LEFT_OUT,
    MARKER,
    SYSTEM_LEFT_OUT,
    TRIALS,
    needs_calls_in_text,
    passes_trial,
    system_trial,
)

_Request = TypeVar("_Request", bound=Prompted)


class HiddenTemplateError(PermanentError):
    """The server did not give its template's text. A gateway may pass on only the /v1 routes."""


class ServedTemplate:
    def __init__(
        self, transport: Transport, model: str, server: str, fields: Mapping[str, Any]
    ) -> None:
        """`server` is "llamacpp" or "vllm", and `fields` are added to each chat request."""
        self._transport, self._model, self._server = transport, model, server
        self._switches = as_mapping(fields.get("chat_template_kwargs"))
        self._effort = fields.get("reasoning_effort")
        self._shown: set[tuple[bool, tuple[Feature, ...]]] = set()
        self._calls_in_text = self._hidden = False

    async def checked(self, request: _Request) -> _Request:
        """The request in a form that the template shows whole. `SetupError` if there is none."""
        features = tuple(feature for feature in request.features() if feature in TRIALS)
        if (kind := (bool(request.system), features)) not in self._shown:
            for feature in features:
                await self._try(feature)
            trial = self._as_template_takes(system_trial(request))
            if request.system and MARKER not in await self.rendered(trial):
                raise SetupError(SYSTEM_LEFT_OUT)
            self._shown.add(kind)
        return self._as_template_takes(request)

    async def checked_if_visible(self, request: _Request) -> _Request:
        """Do as `checked` does, but trust a server that does not show its template."""
        if not self._hidden:
            with suppress(HiddenTemplateError):
                return await self.checked(request)
            self._hidden = True
        return self._as_template_takes(request)

    async def rendered(self, request: Prompted) -> str:
        body = {"model": self._model, "messages": request.messages(), "add_generation_prompt": True}
        switches = {**self._switches, **(request.thinking_switch or {})}
        if self._effort and not request.thinking_switch:
            if self._server == "llamacpp":  # Only its newer builds heed this field.
                body["reasoning_effort"] = self._effort
            else:  # vLLM does this in its chat route, but not in /tokenize.
                switches.setdefault("enable_thinking", self._effort != "none")
        if switches:
            body["chat_template_kwargs"] = switches
        if request.tools:
            body["tools"] = list(request.tools)
        if self._server == "llamacpp":
            return str(await self._ask("apply-template", body, "prompt"))
        tokens = await self._ask("tokenize", body, "tokens")
        return str(
            await self._ask("detokenize", {"model": self._model, "tokens": tokens}, "prompt")
        )

    async def _try(self, feature: Feature) -> None:
        text = await self.rendered(TRIALS[feature])
        if feature == Feature.TOOL_MESSAGES and needs_calls_in_text(text):
            self._calls_in_text = True
            text = await self.rendered(with_calls_in_text(TRIALS[feature]))
        if not passes_trial(feature, text):
            raise SetupError(f"it cannot take {feature}: {LEFT_OUT}")

    def _as_template_takes(self, request: _Request) -> _Request:
        return with_calls_in_text(request) if self._calls_in_text else request

    async def _ask(self, route: str, body: dict[str, Any], field: str) -> Any:
        root = self._transport.endpoint.url.removesuffix("/v1")
        try:
            answer = await self._transport.json("post", f"{root}/{route}", body=body)
        except PermanentError as error:
            raise HiddenTemplateError(str(error)) from None
        if not (value := as_mapping(answer).get(field)):
            raise HiddenTemplateError("the server does not show its chat template")
        return value
