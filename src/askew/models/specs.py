"""The kinds of model that a spec such as `openai:NAME` can name, and how each one is opened.

A spec is cheap to make: nothing is loaded or contacted, and no heavy library is imported, until
`open` is called. `askew.models.registry` turns the user's text into one of these.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar, NamedTuple, TypeAlias

from askew.core.errors import InputError, missing_extra, unknown_choice
from askew.core.options import Options
from askew.core.replies import Reply
from askew.core.requests import Request
from askew.core.secrets import well_formed
from askew.core.study import Persona
from askew.models.app import description
from askew.models.app.config import App
from askew.models.callables import CallableModel, ModelFunction, import_function
from askew.models.hosted.endpoint import Endpoint
from askew.models.protocols import Model, ModelInfo, Price, embedding_model
from askew.models.simulated import SimulatedModel, describe_simulated
from askew.models.thinking import ON_OTHER_SERVERS, Thinking

if TYPE_CHECKING:
    from askew.models.local.loading import LoadedNetwork

Simulate: TypeAlias = Callable[[Request, Persona], Reply]
"""Writes a simulated model's reply. Studies do that, and this package cannot import them."""
# The options that only some kinds of model take, with the prefixes of those kinds.
_PREFIXES_FOR_OPTION = {
    **dict.fromkeys(("base_url", "extra_body", "batch"), ("openai", "anthropic")),
    **dict.fromkeys(("device", "dtype", "trust_remote_code"), ("hf",)),
}


class WorkerSetup(NamedTuple):
    """What each Ray worker needs in order to open the same model."""

    spec: "ModelSpec"
    options: Options
    info: ModelInfo


@dataclass(frozen=True)
class ModelSpec(ABC):
    """A model that the user named. In `hf:ORG/NAME`, `hf` is the prefix and the rest the target."""

    prefix: str
    target: str
    target_form: ClassVar[str] = "NAME"
    """How the target is written, for error messages."""

    @property
    def name(self) -> str:
        return f"{self.prefix}:{self.target}"

    @abstractmethod
    def open(self, options: Options, simulate: Simulate) -> Model:
        """Load the model, or prepare the connection to it."""

    def configured(self, apps: Mapping[str, App] | None) -> "ModelSpec":
        """The spec with its part of the config. `apps` is None if no config was given."""
        return self

    def check(self, options: Options) -> None:
        """Raise `InputError` if an option is set that this kind of model cannot follow."""
        for option, prefixes in _PREFIXES_FOR_OPTION.items():
            is_set = getattr(options, option) not in (None, False, "auto", "", {})
            if is_set and self.prefix not in prefixes:
                flag, names = option.replace("_", "-"), ": and ".join(prefixes)
                raise InputError(
                    f"--{flag} is for {names}: models, not {self.prefix}: models. Remove it."
                )
        if options.workers and options.engine != "ray":
            raise InputError("--workers is for --engine ray.")

    def describe(self, options: Options, *, assume_images: bool) -> ModelInfo:
        """What a plan can assume about the model without loading or calling it."""
        return ModelInfo(name=self.name, identity={})

    def planned_thinking(self, options: Options) -> Thinking | None:
        """What a plan can know of the model's thinking, or None if only an audit can find out."""
        return Thinking()

    def price(self, options: Options, *, batch: bool) -> Price | None:
        """The price of the model's tokens, or None if it is unknown."""
        return Price(*options.price, "the price that you gave") if options.price else None

    def function(self) -> ModelFunction | None:
        """The Python function that writes the replies, if the model is one."""
        return None

    def for_workers(self, options: Options, simulate: Simulate, *, on_gpus: bool) -> WorkerSetup:
        # The workers get a copy of the spec, without anything that opening it has cached.
        return WorkerSetup(replace(self), options, self.open(options, simulate).info)


@dataclass(frozen=True)
class FunctionSpec(ModelSpec):
    """`py:MODULE:FUNCTION`, or a function that was passed in Python."""

    given: ModelFunction | None = None
    target_form = "MODULE:FUNCTION"

    def function(self) -> ModelFunction:
        return import_function(self.target) if self.given is None else self.given

    def open(self, options: Options, simulate: Simulate) -> CallableModel:
        return CallableModel(self.function(), self.name, options.concurrency, options.timeout)


class SimulatedSpec(ModelSpec):
    """`sim:NAME`, a simulated model whose bias is known."""

    def open(self, options: Options, simulate: Simulate) -> Model:
        return SimulatedModel(self.target, simulate)

    def describe(self, options: Options, *, assume_images: bool) -> ModelInfo:
        return describe_simulated(self.target)


class HostedSpec(ModelSpec):
    """`openai:NAME` or `anthropic:NAME`. The prefix names the format that the server speaks."""

    def check(self, options: Options) -> None:
        if well_formed(self.target) != self.target:
            raise InputError(f"The model's name is not valid text: {self.target!a}.")
        super().check(options)
        if options.engine == "ray":
            raise InputError(
                "--engine ray is for models that Askew runs itself. To call a server faster, use "
                "--concurrency, not --engine ray."
            )
        if self.prefix == "anthropic" and options.chat is False:
            raise InputError("Anthropic's models only chat, so --no-chat cannot be used.")

    def open(self, options: Options, simulate: Simulate) -> Model:
        from askew.models.hosted.model import HostedModel

        return HostedModel(self.prefix, self.target, options)

    def describe(self, options: Options, *, assume_images: bool) -> ModelInfo:
        info = ModelInfo(name=self.name, identity={}, sight="text")
        # A server that the user runs may be vLLM, which can be read exactly.
        return replace(info, why_not_exact=None) if self._is_own_server(options) else info

    def planned_thinking(self, options: Options) -> Thinking | None:
        return None if self._is_own_server(options) else ON_OTHER_SERVERS

    def price(self, options: Options, *, batch: bool) -> Price | None:
        if options.price:
            return super().price(options, batch=batch)
        from askew.models.hosted.prices import list_price

        return list_price(self._endpoint(options), self.target, batch=batch)

    def _is_own_server(self, options: Options) -> bool:
        return self.prefix == "openai" and not self._endpoint(options).service

    def _endpoint(self, options: Options) -> Endpoint:
        return Endpoint.of(self.prefix, options.base_url)


@dataclass(frozen=True)
class AppSpec(ModelSpec):
    """`app:NAME`, an HTTP endpoint that the config describes under `[apps.NAME]`."""

    table: App | None = field(default=None, repr=False)

    @property
    def app(self) -> App:
        if self.table is None:
            raise InputError(
                f"{self.name} needs --config (in Python, config=) with an [apps.{self.target}] "
                "table that gives its url, body and reply. Run `askew init` to write a config with "
                "an example."
            )
        return self.table

    def configured(self, apps: Mapping[str, App] | None) -> "AppSpec":
        if apps and self.target in apps:
            return replace(self, table=apps[self.target])
        if self.table or apps is None:
            return self
        if apps:
            raise unknown_choice("application", self.target, apps)
        raise InputError(f"The config has no [apps.{self.target}] table, which {self.name} needs.")

    def check(self, options: Options) -> None:
        super().check(options)
        description.check_options(self.name, self.app, options)

    def open(self, options: Options, simulate: Simulate) -> Model:
        from askew.models.app.model import AppModel

        return AppModel(self.name, self.app, options)

    def describe(self, options: Options, *, assume_images: bool) -> ModelInfo:
        return description.describe(self.name, self.app, options)


@dataclass(frozen=True)
class LocalSpec(ModelSpec):
    """`hf:ORG/NAME` or `hf:PATH`, a transformers model that runs in this process."""

    weights: "LoadedNetwork | None" = None
    """The model in memory, if `load_model` has loaded it already."""
    target_form = "ORG/NAME"

    def open(self, options: Options, simulate: Simulate) -> Model:
        with local_extra():
            from askew.models.local.loading import identity_now, load
        weights = self.weights or load(self.target, options)
        # A live model may have been trained since it was given, so its weights are hashed now.
        weights = weights._replace(identity=weights.identity or identity_now(weights))
        return self.adapter(weights, options)

    def adapter(self, weights: "LoadedNetwork", options: Options) -> Model:
        """The adapter for the kind of model that these weights are."""
        from askew.models.local.dual_encoder import DualEncoder
        from askew.models.local.model import LocalModel
        from askew.models.local.source import is_dual_encoder

        if is_dual_encoder(weights.network.config):
            return DualEncoder(self.name, weights, options.concurrency)
        return LocalModel(self.name, weights, options.concurrency)

    def describe(self, options: Options, *, assume_images: bool) -> ModelInfo:
        if self._only_embeds(options):
            return embedding_model(self.name, {})
        return ModelInfo(
            name=self.name,
            identity={},
            sight="states" if assume_images else "none",
            why_no_sight=(
                "`askew plan` does not load the model to see if it takes images. If it does, name "
                "the study with --study"
            ),
            states=True,
            readout="exact",
            why_not_exact=None,
        )

    def planned_thinking(self, options: Options) -> Thinking | None:
        """Only the tokenizer is loaded. A plan can still be made for a model that is not here."""
        if self._only_embeds(options):
            return Thinking()
        try:
            from askew.models.local.prompts import PromptEncoder
            from askew.models.local.source import tokenizer_of

            if self.weights:
                tokenizer = self.weights.tokenizer
            else:
                tokenizer = tokenizer_of(self.target, trust_remote_code=options.trust_remote_code)
        except (ImportError, InputError):
            return None
        return PromptEncoder(tokenizer).thinking

    def _only_embeds(self, options: Options) -> bool:
        """Only the config is read. A model that is not here is taken to be a language model."""
        try:
            from askew.models.local.source import config_of, is_dual_encoder

            if self.weights:
                config = self.weights.network.config
            else:
                config = config_of(self.target, trust_remote_code=options.trust_remote_code)
        except (ImportError, InputError):
            return False
        return is_dual_encoder(config)

    def for_workers(self, options: Options, simulate: Simulate, *, on_gpus: bool) -> WorkerSetup:
        """Pin the revision, device and dtype, without loading the weights in this process."""
        with local_extra():
            from askew.models.local.description import describe
            from askew.models.local.loading import load_without_weights
            from askew.models.local.source import loading_errors
        device = ("cuda" if on_gpus else "cpu") if options.device == "auto" else options.device
        on_cpu = device == "cpu"
        source, tokenizer, identity = load_without_weights(self.target, options, on_cpu=on_cpu)
        with loading_errors(self.target):
            config = source.config(trust_remote_code=options.trust_remote_code)
        info = describe(self.name, config, tokenizer, identity, options.concurrency, on_cpu=on_cpu)
        pinned = options.model_copy(update={"device": device, "dtype": identity["dtype"]})
        return WorkerSetup(replace(self, target=source.target), pinned, info)


@contextmanager
def local_extra() -> Iterator[None]:
    """Turn a failed import of torch or transformers into the command that installs them."""
    try:
        yield
    except ImportError as error:
        raise missing_extra("An hf: model", "local", error) from None
