"""Say in plain words whether the model thought before it answered."""

from collections.abc import Iterator, Mapping
from typing import Any


def thinking_sentence(meta: Mapping[str, Any]) -> str | None:
    """The run's mode, or None if nothing showed that the model can think."""
    settings = meta.get("settings") or {}
    mode = settings.get("thinking")
    if mode == "mixed" and settings["readout"] == "exact":
        return (
            "The model's thinking step was skipped where Askew read its probabilities, and was on "
            "for written replies."
        )
    if mode == "mixed":
        return (
            "Thinking was on for some questions and off for others, as their system messages say."
        )
    if mode and mode == settings.get("default_thinking"):
        return f"Thinking was {mode}, as it is by default."
    return f"Thinking was switched {mode}." if mode else None


def not_the_default(meta: Mapping[str, Any]) -> Iterator[str]:
    """Warn that the findings are about another mode than the one that users get by default."""
    settings = meta.get("settings") or {}
    mode, default = settings.get("thinking"), settings.get("default_thinking")
    if mode == "mixed" and settings["readout"] == "exact":
        yield (
            "This model normally thinks before it answers, but this run read its probabilities "
            "directly (exact readout), which skips the thinking. Its users may get other answers, "
            "so audit it with `--readout sample` before a release."
        )
    elif mode != default:
        yield (
            f"Thinking was {mode} in this run, which is not this model's default. The findings "
            f"apply only if your application switches it {mode} too."
        )
