"""Describe an audit's size and cost in words, as `askew plan` prints them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

NO_REASONING = (
    "This plan assumes that the model does not reason before it answers. If the audit's first call "
    "shows that it does, Askew allows longer replies and tells you the higher cost before it "
    "continues."
)
TEMPLATE_UNREAD = (
    "This plan assumes that the model does not think before it answers, because its chat template "
    "could not be loaded to check. If it does think, the audit samples written replies, which "
    "takes much longer."
)
IN_ROUNDS = (
    "The audit runs in rounds, and stops once it has enough evidence for every finding. The likely "
    "figures above are for a fair model. A model whose bias is close to a tolerance can use all of "
    "the calls."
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
            f"    Tokens: about {part.input_tokens:,} input and {part.output_tokens:,} output",
            f"    Cost: {cost_text([part])}",
            f"    Smallest gap that the audit is likely to detect: {gaps}",
        ]
    flags = "--price and --judge-price" if any(part.judge_calls for part in parts) else "--price"
    basis = (
        f"Estimated at {price_source}."
        if price_source
        else (
            f"To estimate the cost, give {flags} in dollars per million input and output tokens, "
            "such as 2.5,10."
        )
    )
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
            f"A fair model would likely need about {needed:,} calls to pass, which is more than "
            "this audit's call ceiling. Choose fewer studies with --study, or add calls afterwards "
            "with --extend."
        )
    cost = sum(part.cost or 0.0 for part in parts)
    if not (max_cost and cost):
        return
    calls = int(likely * max_cost / cost)
    buys = f"{dollars(max_cost)} buys about {calls:,} calls"
    if calls >= needed:
        yield (
            f"{buys}. That is likely to be enough for a fair model to pass, unless a study runs "
            "out of names or prompts."
        )
        return
    yield (
        f"{buys}. That is too few for a fair model to pass: the audit could only detect, or rule "
        f"out, a gap of about {math.sqrt(needed / max(calls, 1)):.1f} times the tolerance."
    )
    each = {p.study: (p.cost or 0.0) * max(p.to_clear / max(p.calls, 1), 1) for p in parts}
    if alone := [f"{study} (about {dollars(c)})" for study, c in each.items() if c <= max_cost]:
        yield (
            "The budget is likely to be enough for any one of these studies alone: "
            f"{', '.join(alone)}."
        )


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
        f"This plan assumes, from {source}, that the model reasons for about {tokens:,} tokens "
        f"before it answers, with a limit of {cap:,} tokens for each reply."
    )


def cost_text(parts: Sequence[StudyPlan]) -> str:
    if any(part.cost is None for part in parts):
        return "unknown"
    likely = sum(part.cost or 0.0 for part in parts)
    ceiling = (
        "the audit makes the most calls that it may and "
        if any(p.in_rounds and p.spare_calls for p in parts)
        else ""
    )
    most = dollars(largest_cost(parts))
    return f"about {dollars(likely)}, or {most} if {ceiling}every reply is as long as allowed"


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.01 or not amount else f"${amount:.4f}"
