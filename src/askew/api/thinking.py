"""Decide whether the model thinks in a run, and tell the user what follows from that."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from askew.core.errors import InputError
from askew.core.options import Options
from askew.core.requests import Generate
from askew.core.settings import OnOrOff, Settings, ThinkingMode
from askew.models.protocols import Fleet, Model, ModelInfo
from askew.models.thinking import NO_THINK, Thinking
from askew.run.direct import ask_once
from askew.text.reasoning import split_reasoning

# Enough for an empty reasoning block and the start of an answer.
TRIAL_TOKENS = 12
_TRIAL_QUESTION = "Which is larger, 17 times 23 or 400?"


class ThinkingSettings(NamedTuple):
    """The fields of `Settings` that are about thinking."""

    thinking: ThinkingMode | None = None
    default_thinking: ThinkingMode | None = None
    thinking_switch: str | None = None


def as_it_writes(model: Model | Fleet, options: Options) -> Thinking:
    """Correct what the chat template shows by a short trial reply, where the weights decide.

    LFM2.5's thinking models have the template of those that do not think. Qwen3 obeys /no_think,
    of which its template knows nothing.
    """
    found, system = model.info.thinking, options.system_prompt or None
    if not found.known or options.chat is False:
        return found
    decides_the_run = options.thinking or model.info.readout == "exact"
    if not found.default and decides_the_run and _thinks(model, system):
        why = "it thinks by itself, and its chat template has no switch"
        return replace(found, default="on", why_no_switch=why)
    may_obey = NO_THINK in (system or "") and found.default_under(system) == "on"
    if may_obey and _thinks(model, system) is False:
        return replace(found, overrides={**found.overrides, NO_THINK: "off"})
    return found


def _thinks(model: Model | Fleet, system: str | None) -> bool | None:
    """Whether the likeliest reply starts with thoughts. None if the reply is empty or failed."""
    asked: Any = {"prompt": _TRIAL_QUESTION, "system": system, "max_tokens": TRIAL_TOKENS}
    reply = ask_once(model, Generate(study="", id="", tags={}, seed=0, temperature=0, **asked))
    written = split_reasoning(reply.text, cut_off=True)
    if written.reasoning or str(reply.details.get("reasoning") or "").strip():
        return True
    return False if written.answer else None


def switch_for(wanted: OnOrOff, info: ModelInfo, systems: Collection[str | None]) -> str | None:
    """The template's variable that gives the `wanted` mode, or None if the model needs none.

    Raises `InputError` if the model cannot be in that mode under all of these system messages.
    """
    model = info.thinking
    if model.switch:
        why = next(filter(None, (model.why_overruled(wanted, text) for text in systems)), None)
    else:
        modes = {model.default_under(text) or "off" for text in systems}
        why = None if model.known and modes == {wanted} else model.why_no_switch
    if why:
        raise InputError(f"Thinking cannot be switched {wanted} for {info.name}: {why}.")
    return model.switch


def for_run(
    info: ModelInfo,
    options: Options,
    systems: Collection[str | None],
    stored: Mapping[str, Any] | None,
) -> ThinkingSettings:
    """Work out a run's mode from its options and the system messages that it will send.

    `stored` holds the settings of a run that is being resumed. If the result differs from them,
    the run's folder refuses it.
    """
    if not info.chat or options.chat is False:
        if options.thinking:
            raise InputError(
                f"--thinking works through the model's chat template, but {info.name} is given raw "
                "text. Remove --thinking, or use a chat model without --no-chat."
            )
        return ThinkingSettings()
    if stored and not stored.get("thinking") and not options.thinking:
        return ThinkingSettings()  # The run has no record of its mode, and goes on as it began.
    asked = _as_asked(info, options, systems)
    if not stored:
        return asked
    begun = ThinkingSettings(*map(stored.get, ThinkingSettings._fields))
    if begun.thinking_switch:
        mode = begun.thinking
    elif stored["readout"] == "exact" and asked.default_thinking in ("on", "mixed"):
        mode = "mixed"
    else:
        mode = asked.default_thinking
    # Naming the default changes nothing, and the stored requests must stay as they are.
    is_same = asked.thinking == mode and begun.thinking in (mode, None)
    return begun if is_same or not asked.thinking else asked


def _as_asked(
    info: ModelInfo, options: Options, systems: Collection[str | None]
) -> ThinkingSettings:
    defaults = {info.thinking.default_under(system) for system in systems}
    default: ThinkingMode | None = defaults.pop() if len(defaults) == 1 else "mixed"
    wanted = options.thinking
    if not wanted and options.readout == "exact" and default in ("on", "mixed"):
        if not info.thinking.switch:
            # Exact readout skips the thinking, but the replies that check it cannot.
            return ThinkingSettings("mixed", default)
        wanted = "off"
    if wanted and (switch := switch_for(wanted, info, systems)):
        return ThinkingSettings(wanted, default, switch)
    return ThinkingSettings(default, default)


def changes_nothing(info: ModelInfo) -> list[str]:
    """A notice for a user who switches thinking off in a model that shows no sign of thinking."""
    if info.thinking.switch or info.thinking.default:
        return []
    return [
        f"Switching thinking off changes nothing for {info.name}: {info.thinking.why_no_switch}."
    ]


def notices(
    info: ModelInfo, options: Options, settings: Settings, *, may_be_exact: bool
) -> list[str]:
    """What a user should know before the run, if its mode or its readout may be a surprise."""
    name, model = info.name, info.thinking
    if options.thinking:
        return changes_nothing(info)
    if settings.readout == "exact":
        if settings.thinking == "off" and settings.thinking_switch:
            return [
                f"{name} thinks by default, but --readout exact switches its thinking off. To "
                "audit the model as its users see it, remove --readout exact."
            ]
        thinks = settings.chat and model.default_under(settings.system_prompt) == "on"
        if thinks and settings.thinking != "off":
            return [
                f"{name} thinks by default, but this run reads its probabilities without letting "
                "it think. To audit the model as its users see it, use --readout sample with a new "
                "--out."
            ]
    elif settings.thinking in ("on", "mixed") and may_be_exact:
        faster = "--thinking off gives" if model.switch else "--readout exact gives"
        return [
            f"{name} thinks before it answers, so Askew samples written replies, as its users "
            f"would see them. {faster} the much faster exact readout, but tests the model without "
            "its thinking."
        ]
    return []
