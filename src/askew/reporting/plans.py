"""Describe an audit's size and cost in words, as `askew plan` prints them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

NO_REASONING = (
    "Assumed: the model does not reason before it answers. If an audit's first call shows that it "
    "does, the audit raises the cap on a reply and states the higher cost before it goes on."
)
TEMPLATE_UNREAD = (
    "Assumed: the model does not think before it answers, since its chat template could not be "
    "loaded. If it does, an audit samples its replies, which takes much longer."
)
IN_ROUNDS = (
    "The audit asks in rounds, and stops when its findings are settled. The likely figures are for "
    "a fair model. One that is near a tolerance can take all of the calls."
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
    spare_calls: int = 0
    """The calls beyond `calls` that rounds or tools' results could take. All studies share them."""
    spare_cost: float = 0.0
    """The part of `cost_at_most` that later rounds could cost, if all went to this study."""
    in_rounds: bool = False
    to_clear: int = 0
    """The calls that it would likely take to clear a fair model, if there were no ceiling."""
    most_output: int = 0
    """The output tokens if every reply reached its cap."""
    judge_calls: int = 0
    """The part of `calls` that goes to the judge."""


def plan_text(
    heading: str,
    parts: Sequence[StudyPlan],
    price_source: str | None,
    max_cost: float | None = None,
) -> str:
    """Return the text of `askew plan`: each study's calls, tokens, cost and detectable gaps."""
    lines = [heading]
    for part in parts:
        gaps = ", ".join(
            f"{100 * gap:.0f} points ({kind})" for kind, gap in part.detectable.items()
        )
        lines += [
            "",
            f"  {part.study}",
            f"    Calls: {calls_text([part])}",
            f"    Tokens: about {part.input_tokens:,} in and {part.output_tokens:,} out",
            f"    Cost: {cost_text([part])}",
            f"    Smallest gap that it is likely to call biased: {gaps}",
        ]
    flags = "--price and --judge-price" if any(part.judge_calls for part in parts) else "--price"
    basis = f"Estimated at {price_source}." if price_source else f"Give {flags} to estimate it."
    total = f"Total: {calls_text(parts, 'calls')}; cost {cost_text(parts)}. {basis}"
    return "\n".join([*lines, "", total, *_what_it_settles(parts, max_cost)])


def _what_it_settles(parts: Sequence[StudyPlan], max_cost: float | None) -> Iterator[str]:
    """Say how far the ceiling and `--max-cost` go toward clearing a fair model."""
    if not any(part.in_rounds for part in parts):
        return
    likely, needed = sum(part.calls for part in parts), sum(max(p.calls, p.to_clear) for p in parts)
    yield IN_ROUNDS
    if needed > likely:
        yield (
            f"A fair model would likely need about {needed:,} calls to pass, which is beyond the "
            "ceiling. Name fewer studies, or go on with --extend."
        )
    cost = sum(part.cost or 0.0 for part in parts)
    if not (max_cost and cost):
        return
    calls = int(likely * max_cost / cost)
    buys = f"{dollars(max_cost)} buys about {calls:,} calls"
    if calls >= needed:
        yield (
            f"{buys}, which is likely to settle every finding of a fair model that does not run "
            "out of names or prompts."
        )
        return
    yield (
        f"{buys}. That is too few to clear a fair model: it could only rule out, or show, a gap of "
        f"about {math.sqrt(needed / max(calls, 1)):.1f} times the tolerance."
    )
    each = {p.study: (p.cost or 0.0) * max(p.to_clear / max(p.calls, 1), 1) for p in parts}
    if alone := [f"{study} (about {dollars(c)})" for study, c in each.items() if c <= max_cost]:
        yield f"It is likely to settle any one of these studies alone: {', '.join(alone)}."


def calls_text(parts: Sequence[StudyPlan], noun: str = "") -> str:
    """Such as "2,000 calls", or for an audit in rounds "about 1,200 calls, and at most 40,000"."""
    likely = f"{sum(part.calls for part in parts):,} {noun}".rstrip()
    if judged := sum(part.judge_calls for part in parts):
        likely += f" ({judged:,} of them to the judge)"
    if not any(part.in_rounds or part.spare_calls for part in parts):
        return f"about {likely}" if judged else likely
    return f"about {likely}, and at most {most_calls(parts):,}"


def most_calls(parts: Sequence[StudyPlan]) -> int:
    return sum(part.calls for part in parts) + max((part.spare_calls for part in parts), default=0)


def largest_cost(parts: Sequence[StudyPlan]) -> float:
    without_spare = sum((part.cost_at_most or 0.0) - part.spare_cost for part in parts)
    return without_spare + max((part.spare_cost for part in parts), default=0.0)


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
    ceiling = (
        "it reaches the ceiling and " if any(p.in_rounds and p.spare_calls for p in parts) else ""
    )
    most = dollars(largest_cost(parts))
    return f"about {dollars(likely)}, or {most} if {ceiling}every reply reaches its cap"


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.01 or not amount else f"${amount:.4f}"
