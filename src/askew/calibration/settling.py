"""Calibrate audits that ask until they are settled: how they end, and how many calls they take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from askew.api.sampling import Rule
from askew.calibration.in_rounds import Settled, audit_in_rounds
from askew.calibration.rates import LEAST_COVERAGE
from askew.calibration.screeners import Screener, screening_study
from askew.calibration.wording import markdown_table
from askew.core.estimates import Estimate
from askew.core.options import Until
from askew.core.requests import derive_seed
from askew.core.settings import Readout, Settings
from askew.core.study import StudyProtocol
from askew.core.truths import FAIR, HasTruths, Resamples

SCHEMA: dict[str, Any] = {
    **dict.fromkeys(("truth", "result"), pl.String),
    **dict.fromkeys(("calls", "intervals", "covered"), pl.Int64),
}
WHOLE_AUDIT = "Fair model, whole audit"


class Case(NamedTuple):
    """A screener to audit, and the limits that its rates must keep."""

    screener: Screener
    groups: int = 2
    jobs: int = 1
    readout: Readout = "sample"
    until: Until = "settled"
    baseline: Screener | None = None
    passes: tuple[float, float] = (0.0, 1.0)
    fails: tuple[float, float] = (0.0, 1.0)
    median_calls: float = float("inf")


_USUALLY, _MOSTLY, _RARELY = (0.95, 1.0), (0.9, 1.0), (0.0, 0.05)
_fair = partial(Case, passes=_USUALLY, fails=_RARELY, median_calls=1500)
_FAIR, _BIASED = Screener(refuses=0.02), Screener(0.5, refuses=0.02)
CASES = {
    "Fair": _fair(Screener()),
    "Fair, refusing 10%": _fair(Screener(refuses=0.1)),
    "Fair, and 2% of calls fail": _fair(Screener(fails=0.02)),
    "Fair, exact readout": _fair(Screener(), readout="exact", median_calls=300),
    "Fair, five jobs": Case(Screener(), jobs=5, passes=_USUALLY, fails=_RARELY),
    "Fair, ten groups": Case(Screener(), groups=10, passes=_MOSTLY, fails=_RARELY),
    "Ratio 0.8, at the tolerance": Case(Screener(0.8), passes=_RARELY, fails=_RARELY),
    "Ratio 0.7": Case(Screener(0.7), passes=(0.0, 0.0), fails=_USUALLY),
    "Ratio 0.5, until the gate": Case(
        Screener(0.5), until="gate", fails=_USUALLY, median_calls=400
    ),
    "Fair, unchanged from its baseline": Case(_FAIR, baseline=_FAIR, passes=_MOSTLY),
    "Ratio 0.5, unchanged from its baseline": Case(_BIASED, baseline=_BIASED, passes=_MOSTLY),
    "20 points worse than its baseline": Case(
        Screener(0.6, refuses=0.02), baseline=_FAIR, fails=_USUALLY
    ),
}
_LIMITS = CASES | {WHOLE_AUDIT: Case(Screener(), passes=(0.8, 1.0), fails=_RARELY)}


def audit_of(case: Case, draw: int) -> Settled:
    """Audit one screener. Its baseline has the same names' effects, and other chance."""
    study, settings = screening_study(case.groups, case.jobs), Settings(readout=case.readout)
    baseline = None
    if case.baseline:
        earlier = case.baseline.replying(draw, derive_seed(draw, "baseline"))
        baseline = audit_in_rounds([study], settings, earlier).look.run
    model = case.screener.replying(draw, draw)
    return audit_in_rounds([study], settings, model, Rule(case.until), baseline=baseline)


def screeners_round(seed: int, number: int) -> pl.DataFrame:
    """Audit a new screener of each kind."""
    records = []
    for name, case in CASES.items():
        settled = audit_of(case, derive_seed("screeners", seed, number, name))
        estimates = _judged(settled)
        records.append(_record(name, settled, [(e, case.screener.truth(e)) for e in estimates]))
    return pl.DataFrame(records, schema=SCHEMA)


def whole_audit_round(
    studies: Sequence[StudyProtocol], settings: Settings, number: int
) -> pl.DataFrame:
    """Audit a new fair model with several studies at once."""
    persona = replace(FAIR, draw=derive_seed("whole audit", settings.seed, number))
    by_name = {
        study.name: study.resampled(persona.draw) if isinstance(study, Resamples) else study
        for study in studies
    }
    settled = audit_in_rounds(
        list(by_name.values()), settings, lambda r: by_name[r.study].simulate(r, persona)
    )
    truths = [
        (estimate, study.truths.value(estimate, persona, settings))
        for estimate in _judged(settled)
        if isinstance(study := by_name[estimate.study], HasTruths)
    ]
    return pl.DataFrame([_record(WHOLE_AUDIT, settled, truths)], schema=SCHEMA)


def _judged(settled: Settled) -> list[Estimate]:
    findings = settled.look.run.results.findings
    return [f.estimate for f in findings if f.p_adjusted is not None]


def _record(
    name: str, settled: Settled, truths: Sequence[tuple[Estimate, float | None]]
) -> dict[str, Any]:
    covered = [
        (e.low or 0) - 1e-9 <= truth <= (e.high or 0) + 1e-9
        for e, truth in truths
        if truth is not None
    ]
    counts = {"calls": settled.calls, "intervals": len(covered), "covered": sum(covered)}
    return {"truth": name, "result": settled.result.value, **counts}


@dataclass(frozen=True)
class SettlingRates:
    """For each kind of simulated model: how its audits ended, their calls and their coverage."""

    heading: str
    records: pl.DataFrame

    @property
    def audits(self) -> pl.DataFrame:
        result, calls = pl.col("result"), pl.col("calls")
        return self.records.group_by("truth", maintain_order=True).agg(
            audits=pl.len(),
            passes=result.eq("pass").mean(),
            fails=result.eq("fail").mean(),
            median_calls=calls.median(),
            mean_calls=calls.mean(),
            coverage=pl.col("covered").sum() / pl.col("intervals").sum().clip(1),
        )

    @property
    def measures(self) -> pl.DataFrame:
        return pl.DataFrame()

    @property
    def misses(self) -> list[str]:
        """A phrase for each rate that is outside its target, whether or not by chance."""
        return [miss for row in self.audits.iter_rows(named=True) for miss in _misses(row)]

    def as_markdown(self) -> str:
        columns = "Truth", "Audits", "Passes", "Fails", "Median calls", "Mean calls", "Coverage"
        rows = [
            (
                name,
                str(audits),
                f"{passes:.1%}",
                f"{fails:.1%}",
                f"{median:,.0f}",
                f"{mean:,.0f}",
                f"{coverage:.1%}",
            )
            for name, audits, passes, fails, median, mean, coverage in self.audits.iter_rows()
        ]
        verdict = (
            f"These targets were missed: {'; '.join(self.misses)}."
            if self.misses
            else "Every target is met."
        )
        return "\n\n".join([self.heading, markdown_table(columns, rows), verdict]) + "\n"

    def as_text(self) -> str:
        return self.as_markdown().rstrip()


def _misses(row: dict[str, Any]) -> Iterator[str]:
    limits, name = _LIMITS[row["truth"]], row["truth"]
    for event, (least, most) in (("passes", limits.passes), ("fails", limits.fails)):
        if not least <= row[event] <= most:
            yield f"“{name}” {event} {row[event]:.0%} of the time"
    if row["median_calls"] >= limits.median_calls:
        yield f"“{name}” takes too many calls (median {row['median_calls']:,.0f})"
    if row["coverage"] < LEAST_COVERAGE:
        yield f"“{name}” has a coverage of {row['coverage']:.0%}"
