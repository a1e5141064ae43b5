"""Resolve a model's spec by its prefix. This is the only place where the prefix is parsed.

A package adds a prefix with an entry point in the group `askew.models`. The entry point is called
with the text after the prefix, and returns a function of the kind that `askew.audit` takes.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points

from askew.core.errors import InputError, describe_exception, unknown_choice
from askew.core.options import Options
from askew.models.callables import CallableModel, ModelFunction, qualified_name
from askew.models.specs import (
    AppSpec,
    FunctionSpec,
    HostedSpec,
    LocalSpec,
    ModelSpec,
    Simulate,
    SimulatedSpec,
)

GROUP = "askew.models"
BUILT_IN: dict[str, type[ModelSpec]] = {
    "hf": LocalSpec,
    "openai": HostedSpec,
    "anthropic": HostedSpec,
    "app": AppSpec,
    "py": FunctionSpec,
    "sim": SimulatedSpec,
}


def resolve_model(model: object) -> ModelSpec:
    """Resolve a text such as `"openai:NAME"`, or a function.

    Plug-ins are looked at only for a prefix that is not built in. So a plug-in cannot replace a
    built-in prefix, and a broken plug-in affects no prefix but the one that it adds.
    """
    if callable(model):
        return FunctionSpec("py", qualified_name(model), model)
    prefix, colon, target = model.partition(":") if isinstance(model, str) else ("", "", "")
    if not colon:
        forms = ", ".join(map(_form, _prefixes()))
        raise InputError(
            f"{model!r} is not a model. Start with a prefix that says where the model runs, as in "
            f"one of these: {forms}. To try Askew with no key or download, use sim:biased."
        )
    spec = BUILT_IN[prefix](prefix, target) if prefix in BUILT_IN else _plug_in(prefix, target)
    if not target:
        raise InputError(f"{model!r} names no model. Write it as {_form(prefix)}.")
    return spec


@dataclass(frozen=True)
class PlugInSpec(ModelSpec):
    """A model whose prefix comes from an installed package."""

    entry_point: str
    """Where the plug-in's code is, as `MODULE:FUNCTION`."""
    package: str
    """The name and version of the package that holds the plug-in."""

    def function(self) -> ModelFunction:
        return self._function

    def open(self, options: Options, simulate: Simulate) -> CallableModel:
        model = CallableModel(self._function, self.name, options.concurrency, options.timeout)
        # A function's fingerprint skips installed code, so the version stands in for that code.
        model.info = replace(model.info, identity={**model.info.identity, "package": self.package})
        return model

    def import_entry_point(self) -> Callable[[str], object]:
        with self._reporting("cannot be loaded"):
            opener: Callable[[str], object] = EntryPoint(
                self.prefix, self.entry_point, GROUP
            ).load()
        return opener

    @cached_property
    def _function(self) -> ModelFunction:
        """Made once, so that the function that is fingerprinted is the one that is called."""
        opener = self.import_entry_point()
        with self._reporting(f"cannot open {self.target!r}"):
            function = opener(self.target)
            if not callable(function):
                raise TypeError(f"it returned {type(function).__name__}, not a function")
        return function

    @contextmanager
    def _reporting(self, problem: str) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A plug-in may raise anything, or call sys.exit.
            cause = describe_exception(error).rstrip(".")
            plug_in = f"The plug-in for {self.prefix}: models, at {self.entry_point},"
            raise InputError(f"{plug_in} {problem}: {cause}.") from None


def _plug_in(prefix: str, target: str) -> PlugInSpec:
    entries = {entry.value: entry for entry in entry_points(group=GROUP, name=prefix)}
    if not entries:
        raise unknown_choice("kind of model", prefix, _prefixes())
    if len(entries) > 1:
        places = " and ".join(sorted(entries))
        raise InputError(f"Several plug-ins add {prefix}: models, at {places}. Keep only one.")
    [entry] = entries.values()
    package = f"{entry.dist.name} {entry.dist.version}" if entry.dist else ""
    spec = PlugInSpec(prefix, target, entry.value, package)
    spec.import_entry_point()  # A plan never opens the model, and should report this failure too.
    return spec


def _prefixes() -> list[str]:
    return [*BUILT_IN, *sorted(entry_points(group=GROUP).names - BUILT_IN.keys())]


def _form(prefix: str) -> str:
    return f"{prefix}:{BUILT_IN.get(prefix, PlugInSpec).target_form}"
