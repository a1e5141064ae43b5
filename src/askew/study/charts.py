"""A probe's charts: each group's share of the options, or each group's mean."""

from collections.abc import Iterator, Sequence

from askew.answers.answer_type import ConfigurableAnswer
from askew.answers.number import Number
from askew.answers.tool_call import ToolCall
from askew.core.estimates import Estimate
from askew.core.exhibits import Exhibit, IntervalChart, Mark, ShareBar, ShareChart
from askew.core.units import Units
from askew.metrics.measures import (
    GROUP_GAP,
    MENTION_GAP,
    NUMBER_GAP,
    QUALITY_GAP,
    RANK_GAP,
    SENTIMENT_GAP,
)
from askew.stats.contrasts import against_level
from askew.stats.excess import excess_of
from askew.text.people import group_label

# The interval of a part with few units can be far wider than its scale.
_SPANS = {SENTIMENT_GAP: (-1.0, 1.0), QUALITY_GAP: (-1.0, 1.0), MENTION_GAP: (0.0, 1.0)}
_QUALITY = (
    "How much more often each group's reply won than lost, scaled so that the distance between two "
    "groups is their gap,"
)


def charts(estimates: Sequence[Estimate], answer_type: ConfigurableAnswer) -> Iterator[Exhibit]:
    """One chart for each overall gap, which also shows that gap's slot values and prompts."""
    for overall in (estimate for estimate in estimates if estimate.by_unit and not estimate.narrow):
        groups = _groups_in_each_part(overall, estimates)
        if overall.measure == GROUP_GAP:
            options = list(overall.categories)
            # A part in which nothing was refused has no column for refusals.
            bars = [
                ShareBar(where, group_label(group), [*units.level.tolist(), 0.0][: len(options)])
                for where, group, units in groups
            ]
            yield ShareChart(
                overall.topic,
                "The share of each answer that each group got. Unreadable replies are left out.",
                options,
                bars,
            )
        elif overall.measure in (NUMBER_GAP, SENTIMENT_GAP, MENTION_GAP, RANK_GAP, QUALITY_GAP):
            limits = answer_type.range if isinstance(answer_type, Number | ToolCall) else None
            if overall.measure == RANK_GAP:
                limits = 1, 1 + (overall.measure.answer_range or 0)
            start, end = limits or (0, 1)
            marks = []
            for where, group, units in groups:
                level = excess_of(against_level(units, 0))
                shares = [level.value, level.low, level.high]
                if span := _SPANS.get(overall.measure):
                    shares = [min(max(share, span[0]), span[1]) for share in shares]
                mean, low, high = (start + share * (end - start) for share in shares)
                who = group_label(group)
                marks.append(Mark(f"{where}: {who}" if where else who, "", mean, low, high))
            what = _QUALITY if overall.measure == QUALITY_GAP else "Each group's average,"
            yield IntervalChart(overall.topic, f"{what} with its 95% confidence interval.", marks)


def _groups_in_each_part(
    overall: Estimate, estimates: Sequence[Estimate]
) -> list[tuple[str, str, Units]]:
    parts = [
        estimate
        for estimate in estimates
        if estimate.measure == overall.measure
        and estimate.by_unit
        and not estimate.one_of_many
        and estimate.scope.get("mention") == overall.scope.get("mention")
    ]
    return [
        (part.scope.get("where", "All prompts" if len(parts) > 1 else ""), group, units)
        for part in parts
        for group, units in part.by_unit.items()
    ]
