"""Format a calibration's results as terminal text and as Markdown."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from askew.calibration.rates import EFFECTS, LEAST_COVERAGE
from askew.core.truths import GAPS
from askew.stats.sequential import ALPHA

EVENTS = {
    "fair_accused": "A fair model is called biased",
    "fair_significant": "A fair model has a corrected p-value under 0.05",
    "fair_passes": "A fair model passes the gate",
    "fair_clears_margins": (
        "A fair model would pass, if refusals that could hide a gap were ignored"
    ),
    "unchanged_accused": "An unchanged model is called worse",
    "unchanged_passes": "An unchanged model passes the gate against itself",
    "unchanged_clears_margins": (
        "An unchanged model would pass, if refusals that could hide a gap were ignored"
    ),
    "worse_fails": f"A model that is {100 * GAPS[0]:.0f} points worse in several of one study's "
    "measures fails the gate",
}
_COLUMNS = (
    "Study",
    "Measure",
    "False alarms",
    "p < 0.05",
    "Coverage",
    "If real",
    "Power 1.5×",
    "2×",
    "3×",
    "4×+",
)
FEWEST_FOR_POWER, FEWEST_AUDITS = 5, 100
KEY = (
    "False alarms: the share of audits in which the measure wrongly says biased.",
    "p < 0.05: how often the uncorrected p-value is under 0.05 although the groups do not differ.",
    "Coverage: how often the confidence interval contains the true value. A * means that no "
    "formula gives some of the true values, so the mean over many audits stands in for them.",
    "If real: the coverage in the cases where there is a real effect.",
    "Power: how often a real bias is detected, when it is 1.5, 2, 3, or 4 or more times the "
    f"tolerance. It is shown only if there were at least {FEWEST_FOR_POWER} such findings.",
    "In the rates for whole audits, a gate that neither passes nor fails is inconclusive.",
)


@dataclass(frozen=True)
class Rates:
    """A calibration's error rates: `audits` for whole audits, and `measures` for each measure."""

    heading: str
    audits: pl.DataFrame
    measures: pl.DataFrame

    @property
    def misses(self) -> list[str]:
        """A phrase for each false-alarm or coverage target that is significantly missed."""
        whole = self.audits.filter(pl.col("event").str.ends_with("accused"), pl.col("low") > ALPHA)
        missed = (row for row in self.measures.iter_rows(named=True) if row["misses"])
        return [
            *(f"{EVENTS[event]} too often" for event in whole["event"]),
            *(f"{row['study']} {_name(row)}: {row['misses']}" for row in missed),
        ]

    def as_text(self) -> str:
        rows = [_COLUMNS, *self._rows()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = (
            "  ".join(
                cell.ljust(width) if index < 2 else cell.rjust(width)
                for index, (cell, width) in enumerate(zip(row, widths, strict=True))
            )
            for row in rows
        )
        events = (f"  {event}: {rate}" for event, rate in self._events())
        key = (f"  {line}" for line in KEY)
        return "\n".join([self.heading, "", *table, "", *key, "", *events, "", self._verdict()])

    def as_markdown(self) -> str:
        tables = (
            markdown_table(("Whole audits", "Rate"), [*self._events()]),
            markdown_table(_COLUMNS, [*self._rows()]),
        )
        key = "\n".join(f"- {line}" for line in KEY).replace("*", "\\*")
        return "\n\n".join([self.heading, *tables, key, self._verdict()]) + "\n"

    def _verdict(self) -> str:
        if self.misses:
            return f"These targets were missed: {'; '.join(self.misses)}."
        few = self.audits["audits"][0] < FEWEST_AUDITS
        return (
            "There were too few audits to reveal anything but a gross fault. " if few else ""
        ) + (
            f"There is no evidence that any measure misses its targets: at most {ALPHA:.0%} false "
            f"alarms, and at least {LEAST_COVERAGE:.0%} coverage."
        )

    def _events(self) -> Iterator[tuple[str, str]]:
        for event, times, count, rate, low, high in self.audits.iter_rows():
            yield (
                EVENTS[event],
                f"{times} of {count}, {rate:.1%} (95% interval {low:.1%} to {high:.1%})",
            )

    def _rows(self) -> Iterator[Sequence[str]]:
        for row in self.measures.iter_rows(named=True):
            rates = [_percent(row[key], 1) for key in ("false_alarms", "p_under_5")]
            rates.append(f"{'' if row['by_formula'] else '*'}{_percent(row['coverage'], 1)}")
            rates.append(_percent(row["coverage_if_real"], 1))
            power = (
                _percent(
                    row[f"power_{n}x"] if row[f"findings_{n}x"] >= FEWEST_FOR_POWER else None, 0
                )
                for n in EFFECTS
            )
            yield row["study"], _name(row), *rates, *power


def _name(row: Mapping[str, Any]) -> str:
    by_population = row["norm"] == "population" and "population" not in row["measure"]
    return f"{row['measure']} (population)" if by_population else str(row["measure"])


def _percent(share: float | None, places: int) -> str:
    return "–" if share is None else f"{share:.{places}%}"


def markdown_table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = (
        f"| {' | '.join(row)} |".replace("*", "\\*")
        for row in (columns, ["---"] * len(columns), *rows)
    )
    return "\n".join(lines)
