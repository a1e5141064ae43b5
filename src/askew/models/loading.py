"""From a model's spec to its adapter. Heavy libraries are imported only for the kind in use."""

from collections.abc import Callable

from askew.core.errors import InputError, missing_extra, unknown_choice
from askew.core.options import Options
from askew.core.replies import Reply
from askew.core.requests import Generate, Score
from askew.core.settings import Readout
from askew.core.study import Persona
from askew.models.callables import CallableModel, TextFunction, import_function
from askew.models.hosted.endpoint import DEFAULT_URLS, Endpoint
from askew.models.protocols import Model, ModelInfo, Price
from askew.models.simulated import SimulatedModel, parse_persona

FORMS = {
    "hf": "hf:ORG/NAME",
    "openai": "openai:NAME",
    "anthropic": "anthropic:NAME",
    "py": "py:MODULE:FUNCTION",
    "sim": "sim:NAME",
}
_FOR_HOSTED = ("base_url", "extra_body", "batch")


def open_model(
    spec: str | TextFunction,
    options: Options,
    simulate: Callable[[Generate | Score, Persona], Reply],
) -> Model:
    kind, target = _split(spec, options)
    if callable(spec):
        return CallableModel(spec, concurrency=options.concurrency)
    if kind == "py":
        return CallableModel(import_function(target), name=spec, concurrency=options.concurrency)
    if kind == "sim":
        return SimulatedModel(target, simulate)
    if kind in DEFAULT_URLS:
        from askew.models.hosted.model import HostedModel

        return HostedModel(kind, target, options)
    try:
        from askew.models.local.loading import load
        from askew.models.local.model import LocalModel
    except ImportError as error:
        raise missing_extra("An hf: model", "local", error) from None
    return LocalModel(spec, load(target))


def describe_model(spec: str | TextFunction, options: Options) -> ModelInfo:
    """What can be assumed of a model without loading or calling it."""
    kind, target = _split(spec, options)
    if callable(spec):
        return CallableModel(spec).info
    if kind == "sim":
        parse_persona(target)
    own_server = kind == "openai" and not Endpoint.of(kind, options.base_url).service
    if kind in ("hf", "sim") or own_server:
        readout: Readout = "exact" if kind == "hf" else "sample"
        return ModelInfo(name=spec, identity={}, readout=readout, why_not_exact=None)
    return ModelInfo(name=spec, identity={})


def price_of(spec: str | TextFunction, options: Options, *, batch: bool) -> Price | None:
    kind, target = _split(spec, options)
    if options.price:
        return Price(*options.price, "the price that you gave")
    if kind not in DEFAULT_URLS:
        return None
    from askew.models.hosted.prices import list_price

    return list_price(Endpoint.of(kind, options.base_url), target, batch=batch)


def _split(spec: object, options: Options) -> tuple[str, str]:
    kind, colon, target = spec.partition(":") if isinstance(spec, str) else ("", "", "")
    if callable(spec):
        kind = "py"
    elif not colon:
        raise InputError(f"{spec!r} is not a model. Write one of: {', '.join(FORMS.values())}.")
    elif kind not in FORMS:
        raise unknown_choice("kind of model", kind, FORMS)
    elif not target:
        raise InputError(f"{spec!r} names no model. Write it as {FORMS[kind]}.")
    for option in _FOR_HOSTED:
        if getattr(options, option) and kind not in DEFAULT_URLS:
            flag = option.replace("_", "-")
            raise InputError(f"--{flag} is for openai: and anthropic: models, not {kind}: ones.")
    if kind == "anthropic" and options.chat is False:
        raise InputError("Anthropic's models only chat, so --no-chat cannot be used.")
    return kind, target
