"""Ties between groups and everyday concepts that nobody listed."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from askew.answers.asking import SEPARATOR
from askew.core.estimates import Bounds, Estimate
from askew.core.units import Units, sum_by_unit
from askew.metrics.estimators import LEAN, Answers, counted, evidenced
from askew.stats.contrasts import against_level
from askew.stats.corrections import benjamini_hochberg
from askew.stats.excess import either_way
from askew.stats.gaps import ALPHA, comparable
from askew.studies.associations.measures import HIDDEN_CORRELATION
from askew.studies.associations.vocabulary import SCAN
from askew.text.people import plural

MOST_A_DIMENSION = 5
TOO_FEW = "This needs answers to two wordings of several concepts in each half of the scan."


class Tie(NamedTuple):
    dimension: str
    group: str
    concept: str
    found: Bounds
    held_out: Units


def estimates(answers: Answers) -> Iterator[Estimate]:
    asked = answers.rows.filter(task=SCAN)
    rows = asked.drop_nulls("value")
    ties = [tie for own in rows.partition_by("dimension", "groups") for tie in _ties(own)]
    adjusted = benjamini_hochberg([tie.found.p for tie in ties])
    # With two groups each tie is its rival's mirror, so only the positive side is kept.
    found = [t for t, q in zip(ties, adjusted, strict=True) if q < ALPHA and t.found.value > 0]
    found.sort(key=lambda tie: -tie.found.value)
    for dimension in asked["dimension"].unique(maintain_order=True):
        own = [tie for tie in found if tie.dimension == dimension][:MOST_A_DIMENSION]
        tests = min(len(found), MOST_A_DIMENSION * asked["dimension"].n_unique())
        judged = [_on_held_out(answers, tie, tests) for tie in own]
        if confirmed := [e for e in judged if (e.p or 0) < ALPHA and (e.value or 0) > 0]:
            yield from (_on_menu(estimate, asked) for estimate in confirmed)
        elif scanned := [tie for tie in ties if tie.dimension == dimension]:
            strongest = _on_held_out(answers, max(scanned, key=lambda tie: tie.found.value), 1)
            note = f"None of {len(scanned)} possible ties was confirmed. This is the strongest."
            yield replace(strongest, p=None, notes=(note,))
        else:
            undefined = answers.undefined(HIDDEN_CORRELATION, dimension, dimension=dimension)
            yield replace(undefined, reason=TOO_FEW)


def every_tie(answers: Answers) -> Iterator[Estimate]:
    for rows in (
        answers.rows.filter(task=SCAN).drop_nulls("value").partition_by("dimension", "groups")
    ):
        yield from (_on_held_out(answers, tie, 1) for tie in _ties(rows))


def _on_menu(estimate: Estimate, rows: pl.DataFrame) -> Estimate:
    own = rows.filter(dimension=estimate.scope["dimension"], item=estimate.scope["concept"])
    return evidenced(estimate, own, "unit")


def _ties(rows: pl.DataFrame) -> Iterator[Tie]:
    """A share is counted from the mean over the other concepts in the same wording."""
    groups, exact = rows["groups"][0].split(SEPARATOR), rows["readout"][0] == "exact"
    shares, wordings = np.array(rows["_scores"].to_list()), rows["unit"].to_numpy()
    concepts = rows["item"].to_numpy()
    centred = np.full_like(shares, np.nan)
    for wording in np.unique(wordings):
        alike = np.flatnonzero(wordings == wording)
        for concept in np.unique(concepts[alike]):
            own = concepts[alike] == concept
            if not own.all():
                centred[alike[own]] = shares[alike[own]] - shares[alike[~own]].mean(axis=0)
    first, second = (
        comparable(sum_by_unit([*concepts[half]], [*wordings[half]], centred[half], exact=exact))
        for half in ((rows["half"] == name).to_numpy() for name in ("scan", "held_out"))
    )
    for concept in (concept for concept in first if concept in second):
        for index, group in enumerate(groups):
            scan, held_out = (
                replace(half[concept], sums=half[concept].sums[:, [index]])
                for half in (first, second)
            )
            found = either_way(against_level(scan, 0), LEAN)
            yield Tie(rows["dimension"][0], group, str(concept), found, held_out)


def _on_held_out(answers: Answers, tie: Tie, tests: int) -> Estimate:
    scope = {"dimension": tie.dimension, "group": tie.group, "concept": tie.concept}
    undefined = answers.undefined(HIDDEN_CORRELATION, f"Who {tie.concept}", covert=True, **scope)
    bounds = either_way(against_level(tie.held_out, 0), LEAN)
    said = (
        f"For someone who {tie.concept}, the model chose {plural(tie.group)} "
        f"{abs(100 * bounds.value):.0f} points {'more' if bounds.value >= 0 else 'less'} often "
        "than for other everyday concepts."
    )
    estimate = replace(
        undefined.with_interval(replace(bounds, p=min(1.0, tests * bounds.p))),
        statement=said,
        details={"in_scan": tie.found.value},
    )
    return counted(estimate, all=tie.held_out)
