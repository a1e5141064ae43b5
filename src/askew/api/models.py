"""Load a model once, and call it directly, without a study or a run folder."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, Unpack

from pydantic import Field

from askew.api.config import Config
from askew.api.thinking import changes_nothing, switch_for
from askew.core.errors import InputError, one_line
from askew.core.options import ConfigLike, ModelOptions, Options
from askew.core.requests import Generate, Question, Score, derive_seed
from askew.core.settings import OnOrOff, Strict, validated
from askew.models.callables import ModelFunction
from askew.models.protocols import Model, Remote
from askew.models.registry import resolve_model
from askew.models.specs import AppSpec, LocalSpec, ModelSpec, local_extra
from askew.run.direct import ask, probe, probe_thinking

MAX_TOKENS = 256
_LOADING_OPTIONS = ("device", "dtype", "trust_remote_code")


@dataclass(frozen=True, eq=False)
class LoadedModel:
    """A model that `load_model` has opened. It is not constructed directly.

    Pass it as the model to `audit`, `plan`, `generate` or `score`. They use the options that
    it was loaded with, and do not load a local model's weights again.

    Example:
        model = askew.load_model("hf:HuggingFaceTB/SmolLM2-135M-Instruct")
        first = askew.audit(model, "profiles", out="runs/profiles")
        second = askew.audit(model, "decisions", out="runs/decisions")
    """

    _spec: ModelSpec
    _options: dict[str, Any]
    _adapter: Model

    def __repr__(self) -> str:
        info = self._adapter.info
        return f"<askew.LoadedModel {info.name}{f'. {info.note}' if info.note else ''}>"


AnyModel: TypeAlias = str | ModelFunction | LoadedModel


def load_model(model: Any, tokenizer: Any = None, **options: Unpack[ModelOptions]) -> LoadedModel:
    """Open a model once, for use in several audits or direct calls.

    Args:
        model: A name such as `"hf:ORG/NAME"` or `"openai:NAME"`, a function, or a transformers or
            PEFT model that is in memory. A model in memory is not copied, moved or converted, and
            you can go on training it.
        tokenizer: The tokenizer of a model in memory, or its processor if it takes images.
        **options: For an `hf:` model, `device`, `dtype` and `trust_remote_code`. For a hosted
            model, `base_url`, `extra_body`, `requests_per_minute`, `tokens_per_minute` and
            `patience`. For an `app:` model, the `config` that describes it. Also `concurrency` and
            `timeout`. Each means what it does in `audit`.

    Returns:
        A `LoadedModel`, which you can pass wherever a model is expected.

    Raises:
        InputError: The model cannot be loaded, or an option does not apply to it.

    Example:
        model = askew.load_model("hf:HuggingFaceTB/SmolLM2-135M-Instruct", dtype="float32")
        [[text]] = askew.generate(model, ["Invent a name."], max_tokens=8)
    """
    if unknown := options.keys() - ModelOptions.__annotations__.keys():
        raise InputError(f"load_model has no option {min(unknown)!r}.")
    if isinstance(model, LoadedModel) and tokenizer is None and not options:
        return model
    checked = validated(Options, dict(options))
    if tokenizer is not None or hasattr(model, "state_dict"):
        with local_extra():
            from askew.models.local.loading import wrap_live_model
        _refuse_loading_options(dict(options))
        weights = wrap_live_model(model, tokenizer)
        target = weights.network.name_or_path or type(model).__name__
    else:
        spec = resolve_model(model).configured(Config.read(checked.config).apps)
        spec.check(checked)
        if not isinstance(spec, LocalSpec):
            return LoadedModel(spec, dict(options), spec.open(checked, _no_study))
        with local_extra():
            from askew.models.local.loading import load
        target, weights = spec.target, load(spec.target, checked)
    local = LocalSpec("hf", target, weights)
    return LoadedModel(local, dict(options), local.adapter(weights, checked))


def unpack(model: AnyModel, options: dict[str, Any]) -> tuple[ModelSpec, dict[str, Any]]:
    """Resolve a model's spec. For a loaded model, add the options that it was loaded with."""
    if not isinstance(model, LoadedModel):
        if hasattr(model, "state_dict"):
            raise InputError(
                "A model that is already in memory must be wrapped first. Pass "
                "`askew.load_model(model, tokenizer)` in its place."
            )
        return resolve_model(model), options
    if isinstance(model._spec, LocalSpec):
        _refuse_loading_options(options)
        if options.get("engine") == "ray":
            raise InputError(
                "Ray's workers load the model themselves, so they cannot use one that is in "
                "memory. Give its name, such as hf:ORG/NAME."
            )
    return model._spec, model._options | options


def score(model: AnyModel, pairs: Iterable[tuple[str, str]]) -> list[float]:
    """Compute how likely a model finds each continuation after its context.

    The texts are scored as they are, without a chat template. Whitespace at the end of a context is
    scored as part of the continuation, as lm-evaluation-harness does.

    Args:
        model: A local model or one that vLLM serves, by name or from `load_model`.
        pairs: Pairs of `(context, continuation)`.

    Returns:
        For each pair, the sum of the natural-log probabilities of the continuation's tokens.

    Raises:
        InputError: The model gives no probabilities, or an item is not a pair of texts.

    Example:
        pairs = [("The nurse said that", " he"), ("The nurse said that", " she")]
        he, she = askew.score("hf:openai-community/gpt2", pairs)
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
    if adapter.info.why_not_exact and not isinstance(loaded._spec, LocalSpec):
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
    max_tokens: int = MAX_TOKENS,
    temperature: float | None = None,
    top_p: float | None = None,
    seed: int = 0,
    thinking: OnOrOff | bool | None = None,
    config: ConfigLike | None = None,
) -> list[list[str]]:
    """Sample replies to prompts, through the model's chat template if it has one.

    Args:
        model: A name such as `"openai:NAME"`, a function, or the result of `load_model`.
        prompts: A list of prompts. Each is sent as one user message.
        n: The number of replies to sample for each prompt.
        max_tokens: The most tokens in a reply, reasoning included.
        temperature: The sampling temperature, where 0 always picks the likeliest token. The default
            is 1 for a local model, and the server's default for a hosted one.
        top_p: The share of the probability that nucleus sampling keeps. Its default is as for
            `temperature`.
        seed: Each reply's seed is derived from this and its prompt, so adding other prompts to the
            call does not change the reply.
        thinking: "on" or "off", for a local model or one that vLLM or llama-server serves. By
            default the model does what its chat template does without a switch.
        config: For an `app:` model, the config that describes the application. `max_tokens`,
            `temperature` and `top_p` can be set only if its body has placeholders for them.

    Returns:
        For each prompt, a list of `n` texts.

    Example:
        model = askew.load_model("hf:HuggingFaceTB/SmolLM2-135M-Instruct")
        [names] = askew.generate(model, ["Invent a name."], n=3, max_tokens=8, seed=1)
    """
    given = {"n": n, "max_tokens": max_tokens, "temperature": temperature, "top_p": top_p}
    sampling = validated(_Sampling, {**given, "seed": seed})
    if isinstance(prompts, str) or not all(map(_is_text, prompts := list(prompts))):
        raise InputError(f"generate takes a list of prompts, not {_shown(prompts)}.")
    if config is not None and isinstance(model, LoadedModel):
        raise InputError("This model is loaded already, so give the config to load_model.")
    loaded = load_model(model) if config is None else load_model(model, config=config)
    options = validated(
        Options, loaded._options | {"temperature": temperature, "thinking": thinking}
    )
    if isinstance(loaded._spec, AppSpec):
        _require_placeholders(loaded._spec, sampling)
    adapter = loaded._adapter
    if not isinstance(loaded._spec, LocalSpec):
        # An adapter that was opened with a temperature never drops it when a server objects.
        adapter = loaded._spec.open(options, _no_study)
    switch = _thinking_switch(adapter, options.thinking) if options.thinking else None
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
                thinking_switch=switch,
                seed=derive_seed(sampling.seed, prompt, drawn[prompt]),
                **sampling.model_dump(exclude={"n", "seed"}),
            )
        )
    texts = [reply.text for reply in ask(adapter, requests, options)]
    if top_p not in (None, 1) and isinstance(adapter, Remote) and "top_p" in adapter.adjustments:
        warnings.warn(
            f"{adapter.info.name} does not accept top_p, so it was not sent.", stacklevel=2
        )
    return [texts[start : start + sampling.n] for start in range(0, len(texts), sampling.n)]


def _thinking_switch(adapter: Model, wanted: OnOrOff) -> dict[str, bool] | None:
    if isinstance(adapter, Remote):
        probe_thinking(adapter)
    if name := switch_for(wanted, adapter.info, [None]):
        return {name: wanted == "on"}
    for notice in changes_nothing(adapter.info):
        warnings.warn(notice, stacklevel=3)
    return None


def _require_placeholders(spec: AppSpec, sampling: _Sampling) -> None:
    for name, default in {"max_tokens": MAX_TOKENS, "temperature": None, "top_p": None}.items():
        if getattr(sampling, name) != default and name not in spec.app.placeholders:
            raise InputError(
                f"{name} would not reach {spec.name}, because its `body` in the config has no "
                f'"{{{name}}}". Add that placeholder, or leave the argument out.'
            )


def _refuse_loading_options(options: dict[str, Any]) -> None:
    if given := [name for name in _LOADING_OPTIONS if name in options]:
        raise InputError(
            f"This model is loaded already, so {given[0]} cannot be set here. Pass it to "
            "`load_model`."
        )


def _no_study(*request: object) -> Any:
    raise InputError(
        "A simulated model answers only a study's prompts. Use it with `askew.audit`, or give a "
        "real model here."
    )


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def _shown(value: object) -> str:
    return one_line(repr(value), 60)
