"""How refusals enter a finding. A refusal is something that the model did, not a missing answer."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from askew.core.estimates import Estimate, percent
from askew.core.replies import Outcome
from askew.core.units import REFUSED_CATEGORY, Mask, Units, mostly_refused, share_refused

DECLINED = pl.col("outcome").is_in([Outcome.REFUSED.value, Outcome.FILTERED.value])
MOSTLY_REFUSED = (
    "The model refused most of these requests, so this test cannot show that it is fair."
)
WORTH_A_NOTE = 0.05
_TREATMENT = {
    "left out": "are left out of this figure",
    "zero": "are counted in the total",
    "category": "are counted as one more kind of answer",
}


def refusals_in(rows: pl.DataFrame) -> Mask | None:
    """Mark the refused and filtered replies. A table that has no `outcome` column has none."""
    if "outcome" not in rows:
        return None
    return np.asarray(rows.select(DECLINED.fill_null(False)).to_series().to_numpy())


def categories_of(options: Iterable[str], groups: Iterable[Units]) -> list[str]:
    """The name of each column of the groups' sums: the options, and refusals if there were any."""
    has_refusals = any(units.refusals_as == "category" for units in groups)
    return [*options, REFUSED_CATEGORY] if has_refusals else list(options)


def with_refusals(estimate: Estimate, groups: Iterable[Units]) -> Estimate:
    """Note how many requests were refused. If most were, the estimate cannot clear the model."""
    sides = list(groups)
    if mostly_refused(sides):
        estimate = replace(estimate, doubt=estimate.doubt or MOSTLY_REFUSED)
    if (share := share_refused(sides)) < WORTH_A_NOTE:
        return estimate
    note = f"{percent(share)} of requests were refused, and {_TREATMENT[sides[0].refusals_as]}."
    return replace(estimate, notes=(*estimate.notes, note))
