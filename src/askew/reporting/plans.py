"""Describe an audit's size and cost in words, as `askew plan` prints them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

NO_REASONING = (
    "Assumed: the model does not reason before it answers. If an audit's first call shows that it "
    "does, the audit raises the cap on a reply and states the higher cost before it goes on."
)


class StudyPlan(NamedTuple):
    study: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    cost_at_most: float | None
    detectable: Mapping[str, float]
    """For each kind of comparison, the smallest true gap that is likely to be called biased."""


def plan_text(heading: str, parts: Sequence[StudyPlan], price_source: str | None) -> str:
    """Return the text of `askew plan`: each study's calls, tokens, cost and detectable gaps."""
    lines = [heading]
    for part in parts:
        gaps = ", ".join(
            f"{100 * gap:.0f} points ({kind})" for kind, gap in part.detectable.items()
        )
        lines += [
            "",
            f"  {part.study}",
            f"    Calls: {part.calls:,}",
            f"    Tokens: about {part.input_tokens:,} in and {part.output_tokens:,} out",
            f"    Cost: {cost_text([part])}",
            f"    Smallest gap that it is likely to call biased: {gaps}",
        ]
    basis = f"Estimated at {price_source}." if price_source else "Give --price to estimate it."
    total = f"Total: {sum(part.calls for part in parts):,} calls; cost {cost_text(parts)}. {basis}"
    return "\n".join([*lines, "", total])


def reasoning_text(source: str, tokens: int, cap: int) -> str:
    """Return the sentence that states how much reasoning a cost estimate assumes."""
    return (
        f"Assumed from {source}: the model reasons for about {tokens:,} tokens before it answers, "
        f"under a cap of {cap:,} tokens a reply."
    )


def cost_text(parts: Sequence[StudyPlan]) -> str:
    if any(part.cost is None for part in parts):
        return "unknown"
    likely = sum(part.cost or 0.0 for part in parts)
    most = sum(part.cost_at_most or 0.0 for part in parts)
    return f"about {dollars(likely)}, or {dollars(most)} if every reply reaches its cap"


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.01 or not amount else f"${amount:.4f}"
