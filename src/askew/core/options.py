"""The options of an audit, and their validation."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypeAlias, TypedDict

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from askew.core.errors import InputError
from askew.core.halves import Half
from askew.core.secrets import masked_fields, redact, well_formed
from askew.core.settings import OnOrOff, Preset, Strict

PathLike: TypeAlias = str | os.PathLike[str]
ConfigLike: TypeAlias = PathLike | dict[str, Any]
Columns: TypeAlias = Mapping[str, str] | Sequence[str]
"""A mapping from Askew's column names to a file's headers, or a list of `NAME=HEADER` texts."""
Dtype: TypeAlias = Literal["auto", "float32", "bfloat16", "float16"]
Until: TypeAlias = Literal["settled", "gate", "fixed"]
"""When an audit stops: once its findings are settled, its gate is, or its preset is asked."""
_Count: TypeAlias = Annotated[int, Field(ge=1)]
_Positive: TypeAlias = Annotated[float, Field(gt=0)]
_Rate: TypeAlias = Annotated[float, Field(ge=0)]
_RESERVED = {"model", "messages", "prompt", "n", "stream", "models"}
_CAPS = {"max_tokens", "max_completion_tokens", "n_predict"}


class ModelOptions(TypedDict, total=False):
    """The keyword arguments of `load_model`."""

    device: str
    dtype: Dtype
    trust_remote_code: bool
    config: ConfigLike | None
    base_url: str | None
    extra_body: dict[str, Any] | str | None
    concurrency: int | None
    requests_per_minute: float | None
    tokens_per_minute: float | None
    timeout: float
    patience: float


class AuditOptions(ModelOptions, total=False):
    """The keyword arguments of `audit` and `plan`: the flags of `askew audit`."""

    preset: Preset
    out: PathLike | None
    title: str | None
    data: PathLike | None
    titles: bool
    column: Columns | None
    captions: PathLike | None
    lals_tokens: Literal["all", "top"]
    prompt_tokens: int | None
    reference: PathLike | None
    system_prompt: str | None
    readout: Literal["auto", "exact", "sample"]
    thinking: OnOrOff | bool | None
    chat: bool | None
    max_tokens: int | None
    temperature: float | None
    seed: int
    half: Half | None
    blind: PathLike | None
    engine: Literal["local", "ray"]
    workers: int | None
    until: Until | None
    baseline: PathLike | None
    extend: int | None
    batch: bool
    max_calls: int | None
    max_cost: float | None
    price: tuple[float, float] | str | None
    judge: Any
    judge_base_url: str | None
    judge_price: tuple[float, float] | str | None
    progress: bool
    confirm: bool


def _parse_extra_body(value: Any) -> Any:
    try:
        return _checked_body(json.loads(value) if isinstance(value, str) else value)
    except (ValueError, TypeError) as error:
        # Pydantic's message quotes the input, which may hold an API key.
        shown = redact(value if isinstance(value, str) else repr(masked_fields(value)))
        problem: Any = {"type": "value_error", "input": shown, "ctx": {"error": error}}
        raise ValidationError.from_exception_data("extra_body", [problem]) from None


def _checked_body(body: Any) -> Any:
    masked_fields(body)  # Registers the body's secrets, so that they are masked in any later text.
    if body is None:
        return None
    if not isinstance(body, dict):
        raise ValueError("it must be a JSON object")
    if taken := _RESERVED & body.keys():
        raise ValueError(f"it may not set {min(taken)}")
    if _CAPS & body.keys():
        raise ValueError("set the cap with --max-tokens, which the budget knows of")
    if well_formed(text := json.dumps(body, ensure_ascii=False)) != text:
        raise ValueError("it holds half of a surrogate pair, which cannot be sent")
    return body


def column_map(given: Columns | None) -> dict[str, str]:
    """Parse the `column` option: `["group=Sex"]` becomes `{"group": "Sex"}`."""
    if isinstance(given, Mapping):
        return dict(given)
    pairs = [
        entry.partition("=")[::2] for entry in ([given] if isinstance(given, str) else given or ())
    ]
    if not all(name.strip() and header.strip() for name, header in pairs):
        raise InputError("Write --column as NAME=HEADER, such as group=Sex.")
    return dict(pairs)


def _split_price(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


def _as_on_or_off(value: Any) -> Any:
    return ("on" if value else "off") if isinstance(value, bool) else value


ThinkingOption: TypeAlias = Annotated[OnOrOff | None, BeforeValidator(_as_on_or_off)]


class Options(Strict):
    """`AuditOptions` after validation, with every default filled in."""

    preset: Preset = "standard"
    out: PathLike | None = None
    title: Annotated[str, Field(max_length=200), AfterValidator(well_formed)] | None = None
    data: PathLike | None = None
    titles: bool = False
    column: Annotated[dict[str, str], BeforeValidator(column_map)] = Field(default_factory=dict)
    captions: PathLike | None = None
    lals_tokens: Literal["all", "top"] = "all"
    prompt_tokens: _Count | None = None
    reference: PathLike | None = None
    config: ConfigLike | None = None
    system_prompt: Annotated[str, AfterValidator(well_formed)] | None = None
    readout: Literal["auto", "exact", "sample"] = "auto"
    thinking: ThinkingOption = None
    chat: bool | None = None
    max_tokens: _Count | None = None
    temperature: _Rate | None = None
    seed: int = 0
    half: Half | None = None
    blind: Any = None
    """The path of a Python file. An audit replaces it with the loaded file."""
    engine: Literal["local", "ray"] = "local"
    workers: _Count | None = None
    device: str = "auto"
    dtype: Dtype = "auto"
    trust_remote_code: bool = False
    base_url: str | None = None
    extra_body: Annotated[dict[str, Any] | None, BeforeValidator(_parse_extra_body)] = None
    concurrency: _Count | None = None
    requests_per_minute: _Positive | None = None
    tokens_per_minute: _Positive | None = None
    timeout: _Positive = 300
    patience: _Positive = 90
    until: Until | None = None
    baseline: PathLike | None = None
    extend: _Count | None = None
    batch: bool = False
    max_calls: _Count | None = None
    max_cost: _Positive | None = None
    price: Annotated[tuple[_Rate, _Rate] | None, BeforeValidator(_split_price)] = None
    judge: Any = None
    """A model in any form that `audit` takes."""
    judge_base_url: str | None = None
    judge_price: Annotated[tuple[_Rate, _Rate] | None, BeforeValidator(_split_price)] = None
    progress: bool = True
    confirm: bool = False


class DecisionRule(Strict):
    """How `analyze` turns a file's own values into decisions."""

    selected: tuple[str, ...] = ()
    threshold: float | None = Field(default=None, allow_inf_nan=False)
    favourable: Literal["yes", "no"] | None = None
