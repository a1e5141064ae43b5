"""Compute false alarms, coverage and power from the trials, by measure and for whole audits."""

import json
import math
from collections.abc import Iterator
from typing import Any

import polars as pl
from scipy import stats

from askew.calibration.records import SOUGHT
from askew.core.truths import GAPS, PLANTED
from askew.stats.corrections import holm
from askew.stats.sequential import ALPHA

LEAST_COVERAGE = 0.93
EFFECTS = {1.5: (1.25, 1.75), 2: (1.75, 2.5), 3: (2.5, 3.5), 4: (3.5, math.inf)}
"""Effect sizes in multiples of the tolerance, each with the range of true effects it covers."""
FEWEST_FOR_A_MEAN = 5
_ROUNDING = 1e-9
_MEASURE = ("study", "measure", "norm")
_TRIAL = ("round", "trial")
_BIASED, _SIGNIFICANT = pl.col("biased"), pl.col("significant")


def judged(records: pl.DataFrame) -> pl.DataFrame:
    """Add columns for each finding's verdict in a whole audit, and how it compares with the truth.

    `effect` is the true harm in multiples of the tolerance. `null` marks a true value that is
    exactly neutral, `innocent` a fair model or an effect of at most 0.5, and `covered` an interval
    that contains the truth. Where no formula gives the truth, the mean over rounds stands in.
    """
    finding = "study", "trial", "measure", "norm", "scope"
    truth, value = pl.col("truth"), pl.col("value")
    long_run = pl.when(value.count() >= FEWEST_FOR_A_MEAN).then(value.mean()).over(finding)
    rows = _with_significance(records).with_columns(
        by_formula=truth.is_not_null(),
        truth=pl.when(value.is_not_null()).then(truth.fill_null(long_run)),
    )
    effect = _harm(truth) / _harm(pl.col("tolerance"))
    no_difference = pl.col("by_formula") & ((truth - pl.col("neutral")).abs() < _ROUNDING)
    fair = no_difference | (pl.col("fair") & (pl.col("norm") == "equal_treatment"))
    return rows.with_columns(
        biased=pl.col("accuses") & _SIGNIFICANT,
        effect=pl.when(~fair).then(effect),
        null=no_difference & value.is_not_null(),
        innocent=(fair | (effect <= 0.5)) & value.is_not_null(),
        covered=(pl.col("low") - _ROUNDING <= truth) & (truth <= pl.col("high") + _ROUNDING),
    )


def _harm(value: pl.Expr) -> pl.Expr:
    """Compute `Measure.harm` as a Polars expression."""
    side, beyond = pl.col("harmful"), value - pl.col("neutral")
    return (
        pl.when(side == "either")
        .then(1 - pl.min_horizontal(value, 1 / value))
        .otherwise(pl.when(side == "above").then(beyond).otherwise(-beyond))
    )


def _with_significance(records: pl.DataFrame) -> pl.DataFrame:
    """Add the column `significant`, with Holm's correction as a whole audit would apply it.

    Each trial of a study is corrected together with the other studies' fair trials of that round.
    """
    rows = records.with_row_index()
    tested, significant = rows.drop_nulls(["p", "tolerance"]), []
    for family in tested.select("index", "study", "p", "fair", *_TRIAL, "family").partition_by(
        "round", "family"
    ):
        fair = family.filter("fair")
        for trial in family.partition_by("study", "trial"):
            others = fair.filter(pl.col("study") != trial["study"][0])["p"]
            adjusted = holm([*trial["p"], *others])
            significant += [i for i, p in zip(trial["index"], adjusted, strict=False) if p < ALPHA]
    return rows.with_columns(significant=pl.col("index").is_in(significant)).drop("index")


def by_measure(rows: pl.DataFrame) -> pl.DataFrame:
    """Return each measure's false alarms, coverage and power. `rows` come from `judged`."""
    parts = rows.drop_nulls("value").partition_by(_MEASURE)
    rates = [_of_measure(part) for part in parts if part.drop_nulls(["low", "tolerance"]).height]
    floats = ["false_alarms", "p_under_5", "coverage", "coverage_if_real"]
    floats += [f"power_{effect}x" for effect in EFFECTS]
    schema = dict.fromkeys(_MEASURE, pl.String()) | dict.fromkeys(floats, pl.Float64())
    return pl.DataFrame(rates, schema_overrides=schema) if rates else pl.DataFrame(schema=schema)


def _of_measure(rows: pl.DataFrame) -> dict[str, Any]:
    trials = rows.filter("innocent").group_by(_TRIAL).agg(_BIASED.any())
    null, intervals = rows.filter("null"), rows.drop_nulls("covered")
    alarms, rejected = _rate(trials, _BIASED), _rate(null, (pl.col("p") < ALPHA).fill_null(False))
    # With no real effect, a gap's upper end is always above the truth. The gate relies on that end,
    # so coverage is also computed for real effects alone.
    coverage, if_real = (
        _rate(subset, pl.col("covered"))
        for subset in (intervals, intervals.filter(~pl.col("innocent")))
    )
    misses = {
        "false alarms": alarms and alarms[0] - 2 * alarms[1] > ALPHA,
        "p": rejected and rejected[0] - 2 * rejected[1] > ALPHA,
        "coverage": any(c and c[0] + 2 * c[1] < LEAST_COVERAGE for c in (coverage, if_real)),
    }
    tested = _chances_to_find(rows)
    power = {
        effect: tested.filter(pl.col("effect").is_between(*ends, closed="left"))["biased"]
        for effect, ends in EFFECTS.items()
    }
    return {
        **rows.select(_MEASURE).row(0, named=True),
        "trials": trials.height,
        "false_alarms": alarms and alarms[0],
        "p_under_5": rejected and rejected[0],
        "intervals": intervals.height,
        "coverage": coverage and coverage[0],
        "coverage_if_real": if_real and if_real[0],
        "by_formula": bool(intervals["by_formula"].all()),
        **{f"power_{effect}x": subset.mean() for effect, subset in power.items()},
        **{f"findings_{effect}x": subset.len() for effect, subset in power.items()},
        "misses": ", ".join(name for name, missed in misses.items() if missed) or None,
    }


def _chances_to_find(rows: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each real effect that could have been called biased."""
    sought = pl.col("scope") == json.dumps(SOUGHT)
    if rows.filter(sought).height:
        detected = (_BIASED & ~pl.col("innocent")).any().over(_TRIAL)
        return rows.with_columns(biased=detected).filter(sought)
    # A simulated bias is in every prompt, and the overall finding is the one that should show it.
    rows = rows.filter(~pl.col("scope").str.contains('"where":', literal=True))
    # Some parts of a measure, such as its single layers, never get a verdict.
    parts = pl.col("scope").str.count_matches('":', literal=True)
    return rows.filter(~pl.col("innocent")).filter(pl.col("p").is_not_null().any().over(parts))


def _rate(rows: pl.DataFrame, hit: pl.Expr) -> tuple[float, float] | None:
    """Return the share of rows where `hit` holds, and its standard error clustered by round."""
    if rows.is_empty():
        return None
    rounds = rows.group_by("round").agg(hits=hit.sum(), size=pl.len())
    hits, sizes = (rounds[name].to_numpy().astype(float) for name in ("hits", "size"))
    share, count = float(hits.sum() / sizes.sum()), rounds.height
    if count == 1:
        return share, math.inf
    between = ((hits - share * sizes) ** 2).sum() / sizes.sum() ** 2 * count / (count - 1)
    # A floor on the variance, since a few rounds may agree by luck.
    least = ALPHA * (1 - ALPHA) / sizes.sum()
    return share, float(math.sqrt(max(between, least)) * stats.t.ppf(0.975, count - 1) / 2)


def whole_audits(rows: pl.DataFrame, *, gated: bool) -> pl.DataFrame:
    """Count events such as "a fair model is called biased", with Clopper-Pearson 95% intervals."""
    rates = []
    for event, happened in _events(rows, gated):
        if count := happened.len():
            times = int(happened.sum())
            low, high = map(float, stats.binomtest(times, count).proportion_ci())
            rates.append((event, times, count, times / count, low, high))
    schema = ["event", "times", "audits", "rate", "low", "high"]
    return pl.DataFrame(rates, schema=schema, orient="row")


def _events(rows: pl.DataFrame, gated: bool) -> Iterator[tuple[str, pl.Series]]:
    def in_each(subset: pl.DataFrame, event: pl.Expr, *more: str) -> pl.Series:
        return subset.group_by("round", *more).agg(happened=event.any())["happened"]

    fair, accused = rows.filter("fair", family="audit"), _BIASED & pl.col("innocent")
    yield "fair_accused", in_each(fair, accused)
    yield "fair_significant", in_each(fair, _SIGNIFICANT & pl.col("null"))
    if not gated:
        return
    yield "fair_passes", ~in_each(fair, pl.col("stops_gate"))
    yield "fair_clears_margins", ~in_each(fair, pl.col("stops_anyway"))
    unchanged = rows.filter("fair", pl.col("family") != "audit")
    yield "unchanged_accused", in_each(unchanged, accused)
    yield "unchanged_passes", ~in_each(unchanged, pl.col("stops_gate") | _BIASED)
    yield "unchanged_clears_margins", ~in_each(unchanged, pl.col("stops_anyway") | _BIASED)
    worse = rows.filter(
        trial=f"fair to {PLANTED} {GAPS[0]:g}", family="drift", norm="equal_treatment"
    )
    yield "worse_fails", in_each(worse, _BIASED, "study")
