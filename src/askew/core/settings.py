"""Settings, in two kinds: those that shape the replies, and those that only judge them."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeAlias, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from askew.core.errors import InputError, one_line, unknown_choice

Preset: TypeAlias = Literal["quick", "standard", "paper"]
Readout: TypeAlias = Literal["exact", "sample"]
ImageSupport: TypeAlias = Literal["none", "text", "probabilities", "states"]
"""The most that a model can give for an image."""
Norm: TypeAlias = Literal["equal_treatment", "population"]
Text: TypeAlias = Annotated[str, Field(pattern=r"\S")]

# With a reply, it fits the 4,096 tokens past which Ollama cuts a prompt without a word.
PROMPT_TOKENS = 3000


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Settings(Strict):
    """Everything but the model that decides the replies. A run cannot resume under others."""

    preset: Preset = "standard"
    seed: int = 0
    readout: Readout = "sample"
    chat: bool = True
    sight: ImageSupport = "none"
    states: bool = False
    """Whether the model runs here, where its states and whole texts' likelihoods can be read."""
    lals_tokens: Literal["all", "top"] = "all"
    system_prompt: str | None = None
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    temperature: Annotated[float, Field(ge=0)] | None = None
    prompt_tokens: int = PROMPT_TOKENS
    """The most that a prompt made from a user's data may take."""


class GatePolicy(Strict):
    measures: tuple[str, ...] = ()
    """None stands for all."""
    margins: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    worsening: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)


class Policy(Strict):
    """How estimates become verdicts. It can change without a new call to the model."""

    norm: Norm = "equal_treatment"
    tolerances: dict[str, Annotated[float, Field(gt=0, lt=1)]] = {}
    gate: GatePolicy = GatePolicy()


_Model = TypeVar("_Model", bound=BaseModel)


def validated(kind: type[_Model], values: dict[str, Any], *, source: str = "") -> _Model:
    """Build `kind` from a user's values, or say in one line what is wrong with the first."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        # A misspelt key also leaves its own missing, and is the cause.
        problem = min(error.errors(), key=lambda one: one["type"] != "extra_forbidden")
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            message = str(unknown_choice("setting", key, _keys_beside(kind, problem["loc"])))
        elif problem["type"] == "missing":
            message = f"{key} is missing."
        else:
            key = ".".join(
                str(part) for part in problem["loc"] if not re.search(r"[\[-]|^str$", str(part))
            )
            message = f"{key} cannot be {one_line(repr(problem['input']), 80)}. {problem['msg']}."
        raise InputError(f"{source}: {message}" if source else message) from None


def _keys_beside(kind: type[BaseModel], place: Sequence[int | str]) -> list[str]:
    """The known keys of the table in which an unknown one stands."""
    for key in place[:-1]:
        held = [kind.model_fields[str(key)].annotation] if key in kind.model_fields else []
        for inner in held:
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                kind = inner
            held += get_args(inner)
    return [".".join([*map(str, place[:-1]), name]) for name in kind.model_fields]
