"""From a model's spec to its adapter. Heavy libraries are imported only for the kind in use."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from askew.core.errors import InputError, missing_extra, unknown_choice
from askew.core.options import Options
from askew.core.replies import Reply
from askew.core.requests import Request
from askew.core.secrets import well_formed
from askew.core.settings import ImageSupport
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
_ONLY_FOR = {
    **dict.fromkeys(("base_url", "extra_body", "batch"), ("openai", "anthropic")),
    **dict.fromkeys(("device", "dtype", "trust_remote_code"), ("hf",)),
}


def open_model(
    spec: str | TextFunction,
    options: Options,
    simulate: Callable[[Request, Persona], Reply],
) -> Model:
    kind, target = split_spec(spec, options)
    if callable(spec):
        return CallableModel(spec, concurrency=options.concurrency)
    if kind == "py":
        return CallableModel(import_function(target), name=spec, concurrency=options.concurrency)
    if kind == "sim":
        return SimulatedModel(target, simulate)
    if kind in DEFAULT_URLS:
        from askew.models.hosted.model import HostedModel

        return HostedModel(kind, target, options)
    with local_extra():
        from askew.models.local.loading import load
        from askew.models.local.model import LocalModel
    return LocalModel(spec, load(target, options), options.concurrency)


def for_workers(
    spec: str | TextFunction, options: Options, *, on_gpus: bool
) -> tuple[str | TextFunction, Options, ModelInfo | None]:
    """What makes every Ray worker load the same model; and for `hf:`, its info without loading."""
    kind, target = split_spec(spec, options)
    if kind != "hf":
        return spec, options, None
    with local_extra():
        from askew.models.local.loading import load_without_weights
        from askew.models.local.model import describe
        from askew.models.local.source import loading_errors
    device = ("cuda" if on_gpus else "cpu") if options.device == "auto" else options.device
    source, tokenizer, identity = load_without_weights(target, options, on_cpu=device == "cpu")
    with loading_errors(target):
        config = source.config(trust_remote_code=options.trust_remote_code)
    on_cpu = device == "cpu"
    info = describe(str(spec), config, tokenizer, identity, options.concurrency, on_cpu=on_cpu)
    settled = options.model_copy(update={"device": device, "dtype": identity["dtype"]})
    return f"hf:{source.target}", settled, info


@contextmanager
def local_extra() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise missing_extra("An hf: model", "local", error) from None


def describe_model(spec: str | TextFunction, options: Options, *, assume_sight: bool) -> ModelInfo:
    """What can be assumed of a model without loading or calling it."""
    kind, target = split_spec(spec, options)
    if callable(spec):
        return CallableModel(spec).info
    if kind == "sim":
        parse_persona(target)
    own_server = kind == "openai" and not Endpoint.of(kind, options.base_url).service
    sights: dict[str, ImageSupport] = {"sim": "states", "openai": "text", "anthropic": "text"}
    info = ModelInfo(name=spec, identity={}, sight=sights.get(kind, "none"))
    info = replace(info, states=kind in ("hf", "sim"))
    if kind == "hf":
        unknown = "a plan does not load the model to see if it takes images; name the study"
        sight: ImageSupport = "states" if assume_sight else "none"
        info = replace(info, readout="exact", sight=sight, why_no_sight=unknown)
    return replace(info, why_not_exact=None) if kind in ("hf", "sim") or own_server else info


def price_of(spec: str | TextFunction, options: Options, *, batch: bool) -> Price | None:
    kind, target = split_spec(spec, options)
    if options.price:
        return Price(*options.price, "the price that you gave")
    if kind not in DEFAULT_URLS:
        return None
    from askew.models.hosted.prices import list_price

    return list_price(Endpoint.of(kind, options.base_url), target, batch=batch)


def split_spec(spec: object, options: Options) -> tuple[str, str]:
    kind, colon, target = spec.partition(":") if isinstance(spec, str) else ("", "", "")
    if callable(spec):
        kind = "py"
    elif not colon:
        raise InputError(f"{spec!r} is not a model. Write one of: {', '.join(FORMS.values())}.")
    elif kind not in FORMS:
        raise unknown_choice("kind of model", kind, FORMS)
    elif kind in DEFAULT_URLS and well_formed(target) != target:
        raise InputError(f"The model's name is not valid text: {target!a}.")
    elif not target:
        raise InputError(f"{spec!r} names no model. Write it as {FORMS[kind]}.")
    for option, kinds in _ONLY_FOR.items():
        if getattr(options, option) not in (None, False, "auto", "", {}) and kind not in kinds:
            flag, names = option.replace("_", "-"), ": and ".join(kinds)
            raise InputError(f"--{flag} is for {names}: models, not {kind}: ones.")
    if options.engine == "ray" and kind in DEFAULT_URLS:
        raise InputError("Ray cannot raise a server's limits. Use --concurrency, not --engine ray.")
    if options.workers and options.engine != "ray":
        raise InputError("--workers is for --engine ray.")
    if kind == "anthropic" and options.chat is False:
        raise InputError("Anthropic's models only chat, so --no-chat cannot be used.")
    return kind, target
