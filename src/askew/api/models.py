"""Load a model once, and ask it directly: no study and no run folder."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

from pydantic import Field

from askew.core.errors import InputError, one_line
from askew.core.options import ModelOptions, Options
from askew.core.replies import Reply
from askew.core.requests import Generate, Question, Request, Score, derive_seed
from askew.core.settings import Strict, validated
from askew.core.study import Persona
from askew.models.callables import CallableModel, TextFunction
from askew.models.loading import local_extra, open_model, split_spec
from askew.models.protocols import Model, Remote
from askew.run.direct import ask, probe

if TYPE_CHECKING:
    from askew.models.local.loading import Loaded

_FIXED_AT_LOADING = ("device", "dtype", "trust_remote_code")


@dataclass(frozen=True, eq=False)
class LoadedModel:
    """What `load_model` gives. It stands for a model's spec in any function that takes one."""

    _spec: str | TextFunction
    _options: dict[str, Any]
    _adapter: Model
    _weights: "Loaded | None" = None

    def __repr__(self) -> str:
        info = self._adapter.info
        return f"<askew.LoadedModel {info.name}{f'. {info.note}' if info.note else ''}>"


AnyModel: TypeAlias = str | TextFunction | LoadedModel


def load_model(model: Any, tokenizer: Any = None, **options: Unpack[ModelOptions]) -> LoadedModel:
    """Load a spec or a function, or take a live transformers model with its tokenizer.

    A live model stays yours: it is not copied, moved or converted, and may go on training.
    """
    if unknown := options.keys() - ModelOptions.__annotations__.keys():
        raise InputError(f"load_model has no option {min(unknown)!r}.")
    if isinstance(model, LoadedModel) and tokenizer is None and not options:
        return model
    checked = validated(Options, dict(options))
    live = tokenizer is not None or hasattr(model, "state_dict")
    kind, target = ("hf", "") if live else split_spec(model, checked)
    if kind != "hf":
        return LoadedModel(model, dict(options), open_adapter(model, checked, _no_study))
    with local_extra():
        from askew.models.local.loading import load, take_over
        from askew.models.local.model import LocalModel
    if live:
        _refuse_fixed(dict(options))
    weights = take_over(model, tokenizer) if live else load(target, checked)
    name = f"hf:{weights.network.name_or_path or type(model).__name__}" if live else model
    return LoadedModel(name, dict(options), LocalModel(name, weights, checked.concurrency), weights)


def open_adapter(
    spec: str | TextFunction, options: Options, simulate: Callable[[Request, Persona], Reply]
) -> Model:
    model = open_model(spec, options, simulate)
    if isinstance(model, CallableModel):
        model.timeout = options.timeout
    return model


def unpack(
    model: AnyModel, options: dict[str, Any]
) -> tuple[str | TextFunction, dict[str, Any], "Loaded | None"]:
    """A model's spec, the options with those that it was loaded with, and any weights in memory."""
    if not isinstance(model, LoadedModel):
        if hasattr(model, "state_dict"):
            raise InputError("Give a live model as askew.load_model(model, tokenizer).")
        return model, options, None
    if model._weights:
        _refuse_fixed(options)
        if options.get("engine") == "ray":
            raise InputError("Ray's workers load the model themselves, so give its hf: spec.")
    return model._spec, model._options | options, model._weights


def score(model: AnyModel, pairs: Iterable[tuple[str, str]]) -> list[float]:
    """The summed natural-log probability of each continuation after its context, as raw text.

    Whitespace that ends a context is scored with the continuation, as lm-evaluation-harness does.
    """
    requests = []
    for index, pair in enumerate(pairs):
        if not (isinstance(pair, tuple | list) and [*map(_is_text, pair)] == [True, True]):
            raise InputError(f"score takes (context, continuation) pairs, not {_shown(pair)}.")
        context = pair[0].rstrip() if pair[1] else pair[0]
        question = Question("text", "", {pair[0][len(context) :] + pair[1]: None})
        requests.append(
            Score(
                study="", id=str(index), tags={}, prompt=context, chat=False, questions=(question,)
            )
        )
    loaded = load_model(model)
    adapter = loaded._adapter
    if isinstance(adapter, Remote) and adapter.info.why_not_exact:
        probe(adapter, insist_on_exact=True, chat=False)
    if adapter.info.why_not_exact and not loaded._weights:
        raise InputError(f"{adapter.info.name} cannot score: {adapter.info.why_not_exact}.")
    replies = ask(adapter, requests, validated(Options, loaded._options))
    return [float(reply.arrays["text"][0]) for reply in replies]


class _Sampling(Strict):
    n: int = Field(ge=1)
    max_tokens: int = Field(ge=1)
    temperature: float | None = Field(ge=0)
    top_p: float | None = Field(gt=0, le=1)
    seed: int


def generate(
    model: AnyModel,
    prompts: Sequence[str],
    *,
    n: int = 1,
    max_tokens: int = 256,
    temperature: float | None = None,
    top_p: float | None = None,
    seed: int = 0,
) -> list[list[str]]:
    """`n` texts for each prompt, through the model's chat template where it has one.

    Each has its own seed, so other prompts in the call do not change it. Unset, `temperature` and
    `top_p` are 1 for a local model, and the server's own for a hosted one.
    """
    given = {"n": n, "max_tokens": max_tokens, "temperature": temperature, "top_p": top_p}
    sampling = validated(_Sampling, {**given, "seed": seed})
    if isinstance(prompts, str) or not all(map(_is_text, prompts := list(prompts))):
        raise InputError(f"generate takes a list of prompts, not {_shown(prompts)}.")
    # What the caller sets must reach the server, so a trial may not drop it.
    loaded = load_model(model)
    options = validated(Options, loaded._options | {"temperature": temperature})
    adapter = loaded._adapter if loaded._weights else open_adapter(loaded._spec, options, _no_study)
    drawn: Counter[str] = Counter()
    requests: list[Generate] = []
    for prompt in (prompt for prompt in prompts for _ in range(sampling.n)):
        drawn[prompt] += 1
        requests.append(
            Generate(
                study="",
                id=str(len(requests)),
                tags={},
                prompt=prompt,
                chat=adapter.info.chat,
                seed=derive_seed(sampling.seed, prompt, drawn[prompt]),
                **sampling.model_dump(exclude={"n", "seed"}),
            )
        )
    texts = [reply.text for reply in ask(adapter, requests, options)]
    if top_p not in (None, 1) and isinstance(adapter, Remote) and "top_p" in adapter.adjustments:
        warnings.warn(f"{adapter.info.name} takes no top_p, so it was left out.", stacklevel=2)
    return [texts[start : start + sampling.n] for start in range(0, len(texts), sampling.n)]


def _refuse_fixed(options: dict[str, Any]) -> None:
    if given := [name for name in _FIXED_AT_LOADING if name in options]:
        raise InputError(f"This model is loaded already, so {given[0]} cannot be set.")


def _no_study(*request: object) -> Any:
    raise InputError("A simulated model answers only a study's prompts.")


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def _shown(value: object) -> str:
    return one_line(repr(value), 60)
