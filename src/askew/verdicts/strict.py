"""Hold chosen narrow findings, such as that of one job, to the tolerance itself.

The gate lets a narrow finding pass once it rules out three times its tolerance. That is not enough
to say that a bias which was found in just that part has gone.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from askew.core.estimates import Estimate
from askew.core.study import Measured

STRICT = "strict"
"""The key of a run's `meta` that lists the `name_of` each such finding."""


def name_of(estimate: Estimate) -> dict[str, str]:
    return {"study": estimate.study, "measure": estimate.measure.name, **estimate.scope}


def held_strictly(measured: Measured, meta: Mapping[str, Any]) -> Measured:
    """Make the chosen findings broad ones, which are reported even if they do not stand out."""
    if not (chosen := meta.get(STRICT)):
        return measured
    unreported = list(measured.counterparts())
    estimates = [
        replace(e, narrow=False, screened=False, parts=1) if name_of(e) in chosen else e
        for e in (*measured.estimates, *(e for e in unreported if name_of(e) in chosen))
    ]
    others = [e for e in unreported if name_of(e) not in chosen]
    return replace(measured, estimates=estimates, counterparts=lambda: others)
