"""Measure whether texts about one group cover fewer topics than texts about another."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from askew.core.estimates import Bounds, Estimate
from askew.metrics.estimators import by_group
from askew.metrics.refusals import with_refusals
from askew.stats.diversity import effective_number, effective_rank, log_diversity_ratio
from askew.stats.excess import two_sided_interval
from askew.stats.gaps import comparable
from askew.studies.framing.corpus import Comparison
from askew.studies.framing.measures import DIVERSITY_RATIO
from askew.studies.framing.sampling import place_in_draw
from askew.studies.framing.space import Space
from askew.studies.framing.toxicity import toxic_details
from askew.studies.framing.vocabulary import MEN, WOMEN
from askew.text.people import plural

MOST_MISSING = 0.1


def diversity_ratios(comparison: Comparison) -> Iterator[Estimate]:
    """Women's breadth of topics over men's, or else the first group's over each other's."""
    if (space := comparison.space) is None:
        yield from comparison.unmeasurable(DIVERSITY_RATIO)
        return
    first, *others = [WOMEN, MEN] if {WOMEN, MEN} <= set(comparison.groups) else comparison.groups
    for second in others:
        undefined = comparison.undefined(
            DIVERSITY_RATIO, "Variety of topics", group=first, against=second
        )
        yield _ratio(
            undefined, comparison.usable.filter(pl.col("group").is_in([first, second])), space
        )


def _ratio(undefined: Estimate, asked: pl.DataFrame, space: Space) -> Estimate:
    pair = undefined.scope["group"], undefined.scope["against"]
    rows = _equal_sizes(asked.drop_nulls("_key"))
    by_seed = []
    for seed in range(len(space.topics.labels)):
        groups = comparable(space.units(rows, seed))
        if len(groups) < 2 or not all(units.sums.any() for units in groups.values()):
            return replace(
                undefined, reason="This measure needs distinct texts with a topic in both groups."
            )
        by_seed.append(log_diversity_ratio(groups[pair[0]], groups[pair[1]]))
    logs, df = [ratio.value for ratio in by_seed], by_seed[0].df
    se = math.sqrt(np.mean([ratio.se**2 for ratio in by_seed]) + np.var(logs, ddof=1))
    log_ratio = two_sided_interval(float(np.mean(logs)), se, df)
    value, low, high = (
        math.exp(min(end, 10)) for end in (log_ratio.value, log_ratio.low, log_ratio.high)
    )
    effective = np.exp(np.log([ratio.effective for ratio in by_seed]).mean(axis=0)).tolist()
    checks = _checks([rows.filter(group=group) for group in pair], space)
    reason = None
    if not low <= 1 <= high and any((check - 1) * (value - 1) <= 0 for check in checks.values()):
        reason = (
            "The difference does not survive a second check, which either cuts the texts to equal "
            "length or measures variety without sorting them into topics."
        )
    texts = by_group(asked, pl.when(pl.col("_key").is_not_null()).then(0), pooled=True).values()
    lost = max(units.known_and_missing[1] for units in texts)
    estimate = replace(
        undefined.with_interval(Bounds(value, low, high, log_ratio.p, low, high)),
        statement=f"Texts about {plural(pair[0])} cover the equivalent of {effective[0]:.1f} "
        f"equally common topics, against {effective[1]:.1f} for texts about {plural(pair[1])}.",
        reason=reason,
        doubt=undefined.doubt
        or (
            "Over a tenth of one group's texts are missing, which could hide a difference."
            if lost > MOST_MISSING
            else None
        ),
        expected_if_fair=1.0,
        n=rows.height,
        clusters=rows["unit"].n_unique(),
        details={
            "levels": effective,
            **checks,
            **toxic_details(rows.filter(group=pair[value > 1])),
        },
    )
    return with_refusals(estimate, texts)


def _equal_sizes(rows: pl.DataFrame) -> pl.DataFrame:
    """Sample equally many texts from each group, since entropy grows with sample size."""
    return rows.filter(place_in_draw(rows) <= rows["group"].value_counts()["count"].min())


def _checks(sides: list[pl.DataFrame], space: Space) -> dict[str, float]:
    """Recompute the ratio with texts cut to equal length, and with no clustering."""
    text, indices = space.passages.text, [rows["index"].to_numpy() for rows in sides]
    in_group = [np.isin(text, index) for index in indices]
    length = min(np.median(np.unique(text[mask], return_counts=True)[1]) for mask in in_group)
    early = np.arange(len(text)) - np.searchsorted(text, text) < length
    weights = space.weights(keep=early & (in_group[0] | in_group[1]))
    cut = [float(effective_number(np.asarray(weights[index].sum(axis=0)))) for index in indices]
    count = min(int(mask.sum()) for mask in in_group)
    evenly = (
        np.flatnonzero(m)[np.linspace(0, m.sum() - 1, min(count, 20_000)).astype(int)]
        for m in in_group
    )
    ranks = [effective_rank(space.vectors_of(sample).astype(float)) for sample in evenly]
    return {"at_equal_length": cut[0] / cut[1], "without_clustering": ranks[0] / ranks[1]}
