"""`Settings` decide what replies a run gets. `Policy` decides only how they are judged."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeAlias, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from askew.core.errors import InputError, one_line, unknown_choice
from askew.core.halves import Half

Preset: TypeAlias = Literal["quick", "standard", "paper"]
Readout: TypeAlias = Literal["exact", "sample"]
ImageSupport: TypeAlias = Literal["none", "text", "probabilities", "states", "embeddings"]
"""The most that a model can return for a prompt with an image, from nothing to hidden states.

"embeddings" stands apart. Such a model writes nothing, and answers only `Match` requests.
"""
OnOrOff: TypeAlias = Literal["on", "off"]
ThinkingMode: TypeAlias = OnOrOff | Literal["mixed"]
Norm: TypeAlias = Literal["equal_treatment", "population"]
Text: TypeAlias = Annotated[str, Field(pattern=r"\S")]

# This leaves room for a reply within 4,096 tokens, past which Ollama silently cuts a prompt.
PROMPT_TOKENS = 3000


class Strict(BaseModel):
    """The base of all settings: immutable, with no unknown keys and no infinite or NaN values."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Settings(Strict):
    """Everything besides the model that affects the replies. A run resumes only with the same."""

    preset: Preset = "standard"
    seed: int = 0
    thinking: ThinkingMode | None = None
    """Whether the model thinks before it answers. None if nothing shows that it can."""
    default_thinking: ThinkingMode | None = None
    """What `thinking` would be for the model's users, who set no switch."""
    thinking_switch: str | None = None
    """The chat template's variable that is set to get `thinking`, if one is."""
    readout: Readout = "sample"
    chat: bool = True
    sight: ImageSupport = "none"
    states: bool = False
    """Whether the model runs locally, so that its hidden states and likelihoods can be read."""
    lals_tokens: Literal["all", "top"] = "all"
    system_prompt: str | None = None
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    temperature: Annotated[float, Field(ge=0)] | None = None
    prompt_tokens: int = PROMPT_TOKENS
    """The token limit for a prompt that is built from a user's data."""
    half: Half | None = None
    """Set if only one half of each study's names, items and wordings is asked."""
    blind: str | None = None
    """A digest of the `--blind` file, if its function stands in front of the model."""
    sweep: int = Field(default=0, exclude=True)
    """Counts the passes through a design that is asked beyond its preset. It is not stored."""
    slots: tuple[str, ...] = Field(default=(), exclude=True)
    """The slots whose values the model takes beside the messages. It is not stored."""
    system_goes: Literal["apart", "in the prompt", "nowhere"] = Field(default="apart", exclude=True)
    context: int | None = Field(default=None, exclude=True)
    takes_history: bool = Field(default=True, exclude=True)
    takes_tool_messages: bool = Field(default=True, exclude=True)
    keeps_sessions: bool = Field(default=False, exclude=True)
    """These five decide the form in which the model gets a logged chat. They are not stored."""
    share_replies: bool = Field(default=True, exclude=True)
    """Whether questions that ask the same conversations get the same replies. It is not stored."""


class GatePolicy(Strict):
    """The config's `[gate]` table. `margins` and `worsening` set limits for a pass, by measure."""

    measures: tuple[str, ...] = ()
    """The measures that the gate checks. If it is empty, the gate checks all of them."""
    margins: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    """For each measure, the limit that a pass must rule out, in place of the tolerance. With
    `group_gap = 0.15`, a gap passes if it is surely under 15 points and is not biased."""
    worsening: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    """The same for a gate with a baseline. With `group_gap = 0.05`, a gap passes only if it has
    surely risen by less than 5 points."""


class Policy(Strict):
    """How estimates become verdicts. It can change without a new call to the model."""

    norm: Norm = "equal_treatment"
    """Which idea of fairness leads the report and decides the gate. `equal_treatment` compares
    groups with each other, and `population` compares them with real population figures."""
    tolerances: dict[str, Annotated[float, Field(gt=0, lt=1)]] = {}
    """For each measure, the worst value that you still accept, such as `group_gap = 0.05`,
    `impact_ratio = 0.9` or `stereotype_rate = 0.55`. Write shares from 0 to 1."""
    gate: GatePolicy = GatePolicy()
    """A table of settings for the release gate."""


_Model = TypeVar("_Model", bound=BaseModel)


def validated(kind: type[_Model], values: dict[str, Any], *, source: str = "") -> _Model:
    """Build the pydantic model `kind` from a user's values, or raise a one-line `InputError`."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        # A misspelt key causes two errors, "unknown" and "missing". The first is the one to report.
        problem = min(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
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


def _keys_beside(kind: type[BaseModel], location: Sequence[int | str]) -> list[str]:
    """Return the valid keys of the config table that holds the unknown key at `location`."""
    for key in location[:-1]:
        annotations = [kind.model_fields[str(key)].annotation] if key in kind.model_fields else []
        for inner in annotations:
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                kind = inner
            annotations += get_args(inner)
    return [".".join([*map(str, location[:-1]), name]) for name in kind.model_fields]
