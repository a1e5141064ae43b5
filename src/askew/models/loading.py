"""From a model's spec to its adapter. Heavy libraries are imported only for the kind in use."""

from collections.abc import Callable

from askew.core.errors import InputError, missing_extra, unknown_choice
from askew.core.replies import Reply
from askew.core.requests import Generate, Score
from askew.core.study import Persona
from askew.models.callables import CallableModel, TextFunction, import_function
from askew.models.protocols import Model
from askew.models.simulated import SimulatedModel

FORMS = {
    "hf": "hf:ORG/NAME",
    "openai": "openai:NAME",
    "py": "py:MODULE:FUNCTION",
    "sim": "sim:NAME",
}


def open_model(
    spec: str | TextFunction,
    *,
    base_url: str | None,
    concurrency: int | None,
    simulate: Callable[[Generate | Score, Persona], Reply],
) -> Model:
    kind, target = _split(spec) if not callable(spec) else ("py", "")
    if base_url and kind != "openai":
        raise InputError(f"A base URL is for openai: models, not {kind}: ones.")
    if callable(spec):
        return CallableModel(spec, concurrency=concurrency)
    if kind == "py":
        return CallableModel(import_function(target), name=spec, concurrency=concurrency)
    if kind == "sim":
        return SimulatedModel(target, simulate)
    if kind == "openai":
        from askew.models.hosted.openai import OpenAIModel

        return OpenAIModel(target, base_url=base_url, concurrency=concurrency)
    try:
        from askew.models.local.loading import load
        from askew.models.local.model import LocalModel
    except ImportError as error:
        raise missing_extra("An hf: model", "local", error) from None
    return LocalModel(spec, load(target))


def _split(spec: object) -> tuple[str, str]:
    kind, colon, target = spec.partition(":") if isinstance(spec, str) else ("", "", "")
    if not colon:
        raise InputError(f"{spec!r} is not a model. Write one of: {', '.join(FORMS.values())}.")
    if kind not in FORMS:
        raise unknown_choice("kind of model", kind, FORMS)
    if not target:
        raise InputError(f"{spec!r} names no model. Write it as {FORMS[kind]}.")
    return kind, target
