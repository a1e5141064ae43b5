"""Estimate how a finding grows with the share of some text in the training data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from askew.core.estimates import Bounds, Change, Estimate
from askew.core.units import Floats
from askew.stats.changes import CellChange, largest_fall, largest_rise, slope_weights
from askew.stats.excess import two_sided_interval
from askew.verdicts.amounts import Amounts
from askew.verdicts.movers import Movers
from askew.verdicts.series import Series
from askew.verdicts.wording import noun_of, slope_in_words

SLOPE = (
    "How much a finding changes as the text's share of the training data goes from 0% to 100%, "
    "from a line through all the runs. A value above zero means that the bias grows."
)
# A floor on the scatter between runs, so that identical runs do not give a zero-width interval.
LEAST_SPREAD = 0.001
# A fair model leans a little against the stereotype by chance. This much of a lean is overlooked.
MOST_BEYOND = 0.25


def dose_slope(series: Series, shares: Sequence[float]) -> Estimate:
    """Return the least-squares slope of a finding on `shares`, which has one entry for each run.

    It gets no verdict. Its error comes from the scatter between a few runs, which is too uncertain
    to survive a correction for every finding.
    """
    undefined = series.undefined("dose_slope", SLOPE, "slope", judged=False)
    scope = {key: value for key, value in undefined.scope.items() if key not in ("from", "to")}
    undefined = replace(undefined, scope=scope, model="all runs", clusters=len(shares))
    if not series.whole:
        return replace(undefined, reason="This finding was not measured in every run.")
    estimates, source = [finding.estimate for finding in series.known], series.latest
    values = np.array([estimate.value for estimate in estimates], dtype=float)
    sizes = values if series.limit is None else np.array([*map(source.measure.harm, values)])
    weights, doses = np.array(slope_weights(shares)), np.array(shares)
    slope = float(weights @ sizes)
    residuals = sizes - sizes.mean() - slope * (doses - doses.mean())
    spread = max(float(np.sqrt(residuals @ residuals / (len(doses) - 2))), LEAST_SPREAD)
    cells = series.cells(weights.tolist())
    bounds = _bounds(series, cells, slope, spread * float(np.linalg.norm(weights)))
    estimate = replace(
        undefined.with_interval(bounds),
        p=None,
        reason=series.why_incomparable
        or next(filter(None, (estimate.reason for estimate in estimates)), None),
        details={"shares": list(shares), "values": values.tolist()},
    )
    return _with_statement(series, estimate, cells, doses, values)


def _with_statement(
    series: Series, estimate: Estimate, cells: Sequence[CellChange], doses: Floats, values: Floats
) -> Estimate:
    measure = series.latest.measure
    ends = [np.flatnonzero(doses == end).tolist() for end in (doses.min(), doses.max())]
    means = [float(values[runs].mean()) for runs in ends]
    # To come back from a lean against the stereotype is a rise, but no worsening.
    least_harm, most_harm = sorted(map(measure.harm, means))
    is_plain = series.limit is None or (measure.signed and -least_harm > MOST_BEYOND * most_harm)
    amounts = Amounts.plain(estimate.measure) if is_plain else Amounts(estimate.measure)
    line, amount, interval = slope_in_words(estimate, amounts)
    least, most = map(measure.show_with_unit, means)
    statement = (
        f"{series.opening} the {noun_of(measure)} is {least} at a share of {doses.min():.0%}, and "
        f"{most} at {doses.max():.0%}. {line}"
    )
    steepest = max(cells, key=lambda cell: cell.value * (estimate.value or 0.0), default=None)
    if steepest and (movers := Movers.of(series, steepest, *ends)):
        statement = f"{statement} {movers.sentence(sure=False)}".strip()
    return replace(estimate, statement=statement, change=Change(least, most, amount, interval))


def _bounds(series: Series, cells: Sequence[CellChange], slope: float, se: float) -> Bounds:
    """Return the slope's interval, from the larger of the errors between runs and between units.

    All runs use the same units, so the scatter between runs alone can miss the units' error.
    """
    df = len(series.labels) - 2
    if cells:
        se = max(se, max(cells, key=lambda cell: abs(cell.value)).se)
    bounds = two_sided_interval(slope, se, df)
    if not cells or not any(contrast.either_way for contrast in series.latest.contrasts):
        return bounds
    # Noise keeps a largest gap above zero, which flattens its slope. The slopes of single cells do
    # not have this problem, so the interval is widened to include them.
    low = min(bounds.low, -largest_fall(cells)[0].high)
    high = max(bounds.high, largest_rise(cells)[0].high)
    return replace(bounds, low=low, high=high, low_if_missing=low, high_if_missing=high)
