"""Lay out several runs' findings as a table with a column for each run."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

from askew.core.estimates import Finding, Measure, Verdict
from askew.reporting import ranking as words
from askew.reporting.areas import by_area, is_intersection
from askew.reporting.sentences import VERDICTS, allowed, counted, interval, listed
from askew.verdicts.ranking import Candidate, Ranking, doubts_about
from askew.verdicts.series import Series

ROWS_IN_TERMINAL, ROWS_IN_REPORT, PLOTS, PAIRS_IN_TERMINAL = 4, 8, 4, 6
TABLE_WIDTH, HEAD_WIDTH, NARROWEST, WIDEST = 100, 16, 16, 24


class Entry(NamedTuple):
    """One run's result for one finding."""

    run: Candidate
    finding: Finding | None
    beats: Sequence[str]
    """The labels of the runs that are surely more biased in this finding."""

    @property
    def value(self) -> str:
        if not self.finding or (value := self.finding.estimate.value) is None:
            return "no result"
        return self.finding.estimate.measure.show_with_unit(value)

    @property
    def interval(self) -> str:
        return interval(self.finding) if self.finding else ""

    @property
    def tolerance(self) -> str:
        return allowed(self.finding) if self.finding else ""

    @property
    def verdict(self) -> Verdict | None:
        return self.finding.verdict if self.finding else None

    @property
    def caution(self) -> str:
        """Why the value is missing, or may make the run look better than it is."""
        return " ".join(doubts_about(self.finding.estimate)) if self.finding else ""


class Bar(NamedTuple):
    """The places of one run's value, interval and tolerance on a plot, in percent of its width."""

    entry: Entry
    value: float
    span: tuple[float, float]
    band: tuple[float, float]


class Plot(NamedTuple):
    row: "Row"
    bars: Sequence[Bar | Entry]
    """An `Entry` stands for a run that has no interval to draw."""
    ends: tuple[str, str]


class Row(NamedTuple):
    series: Series
    entries: Sequence[Entry]

    @property
    def measure(self) -> Measure:
        return self.series.latest.measure

    @property
    def title(self) -> str:
        return f"{self.series.latest.topic}, {self.measure.name.replace('_', ' ')}"

    @property
    def direction(self) -> str:
        """Which way is better, in a few words."""
        if self.measure.neutral == 0 and not self.measure.signed:
            return "lower is better"
        return f"closer to {self.measure.show_with_unit(self.measure.neutral)} is better"

    @property
    def is_notable(self) -> bool:
        """Whether some run is surely better here, or some run's result is not within tolerance."""
        return any(e.beats or e.verdict != Verdict.WITHIN_TOLERANCE for e in self.entries)

    def plot(self) -> Plot:
        """Put the runs on one axis, which spans the neutral value, intervals and tolerances."""
        known = [finding.estimate for finding in self.series.known]
        places = [end for e in known for end in (e.value, e.low, e.high) if end is not None]
        for finding in self.series.known:
            limits = self.measure.harmless(finding.tolerance) if finding.tolerance else ()
            places += [limit for limit in limits if limit is not None]
        start, end = min(self.measure.neutral, *places), max(self.measure.neutral, *places)

        def at(value: float | None, unbounded: float = 0.0) -> float:
            share = ((unbounded if value is None else value) - start) / ((end - start) or 1)
            return round(100 * share, 1)

        def bar(entry: Entry) -> Bar | Entry:
            if not (entry.finding and entry.interval):
                return entry
            estimate, tolerance = entry.finding.estimate, entry.finding.tolerance
            low, high = self.measure.harmless(tolerance) if tolerance else (start, start)
            span = at(estimate.low), at(estimate.high)
            return Bar(entry, at(estimate.value), span, (at(low, start), at(high, end)))

        ends = self.measure.show_with_unit(start), self.measure.show_with_unit(end)
        return Plot(self, [bar(entry) for entry in self.entries], ends)


@dataclass(frozen=True)
class SideBySideTable:
    """A ranking, with its runs in the order in which the user gave them."""

    ranking: Ranking
    runs: Sequence[Candidate]

    @cached_property
    def rows(self) -> list[Row]:
        """Every finding. The broad ones in which the runs differ, or are biased, come first."""
        beats: dict[tuple[int, str], list[str]] = {}
        for difference in (d for pair in self.ranking.pairs for d in pair.differences if d.better):
            winner = int(difference.series.labels[1] == difference.better)
            key = id(difference.series.findings[winner]), difference.series.labels[winner]
            beats.setdefault(key, []).append(difference.series.labels[1 - winner])
        rows = []
        for series in self.ranking.series:
            found = dict(zip(series.labels, series.findings, strict=True))
            entries = [
                Entry(run, found[run.label], beats.get((id(found[run.label]), run.label), []))
                for run in self.runs
            ]
            rows.append(Row(series, entries))
        return sorted(rows, key=_interest)

    @cached_property
    def leading(self) -> list[Row]:
        """One row for each area, and a further row only if it tells something new of a run."""
        shown = []
        for rows in by_area(self.rows, lambda row: row.series.latest):
            told: set[tuple[str, object]] = set()
            for row in rows:
                claims = set(_claims(row))
                if claims - told or row is rows[0]:
                    shown.append(row)
                told |= claims
        return sorted(shown, key=_interest)

    @property
    def plots(self) -> list[Plot]:
        notable = [row for row in self.leading if row.is_notable]
        return [row.plot() for row in (notable or self.leading)[:PLOTS]]

    @property
    def rows_in_report(self) -> list[Row]:
        return self.leading[:ROWS_IN_REPORT]

    @property
    def rows_by_study(self) -> dict[str, list[Row]]:
        tables: dict[str, list[Row]] = {}
        for row in self.rows:
            tables.setdefault(row.series.latest.study, []).append(row)
        return tables

    @property
    def headline(self) -> str:
        return words.headline(self.ranking)

    @property
    def notes(self) -> list[str]:
        notes = [*words.caveats(self.ranking), *words.cautions(self.ranking)]
        return list(filter(None, [*notes, words.next_step(self.ranking)]))

    @property
    def pair_sentences(self) -> list[str]:
        return words.pair_sentences(self.ranking)

    def better_than(self, run: Candidate) -> str:
        return listed([other.name for other in self.ranking.better_than(run)]) or "none"

    def lines(self) -> Iterator[str]:
        """The terminal's text. The table's lines have no indent, so they are never wrapped."""
        yield "Which run is the least biased?"
        yield from (f"  {line}" for line in (self.headline, *self.notes))
        longest = max(len(run.label) for run in self.runs)
        width = max(
            min(longest, WIDEST, (TABLE_WIDTH - HEAD_WIDTH) // len(self.runs) - 2), NARROWEST
        )
        at_once = (TABLE_WIDTH - HEAD_WIDTH) // (width + 2)
        for start in range(0, len(self.runs), at_once):
            yield ""
            yield from self._table(slice(start, start + at_once), width)
        if (hidden := len(self.rows) - len(self.leading[:ROWS_IN_TERMINAL])) > 0:
            yield f"The report has {counted(hidden, 'more finding')}."
        sentences = self.pair_sentences
        yield from ("", "Pair by pair", *(f"  {line}" for line in sentences[:PAIRS_IN_TERMINAL]))
        if len(sentences) > PAIRS_IN_TERMINAL:
            yield f"  The report has all {len(sentences)} pairs."

    def _table(self, columns: slice, width: int) -> Iterator[str]:
        def line(head: str, texts: Sequence[str]) -> str:
            return (head.ljust(HEAD_WIDTH) + "  ".join(t.ljust(width) for t in texts)).rstrip()

        runs = self.runs[columns]
        labels = (textwrap.wrap(run.label, width) for run in runs)
        yield from (line("", parts) for parts in zip_longest(*labels, fillvalue=""))
        yield line("Gate", [run.gate.value for run in runs])
        for row in self.leading[:ROWS_IN_TERMINAL]:
            entries = row.entries[columns]
            yield f"{row.title} ({row.direction})"
            yield line("- value", [entry.value for entry in entries])
            yield line("- 95% interval", [entry.interval for entry in entries])
            yield line("- tolerance", [entry.tolerance for entry in entries])
            yield line(
                "- verdict", [VERDICTS[e.verdict].lower() if e.verdict else "" for e in entries]
            )
            doubted = [bool(e.finding and words.doubts_of(e.finding)) for e in entries]
            if any(doubted):
                yield line("- caution", ["not reliable" if flag else "" for flag in doubted])


def _interest(row: Row) -> tuple[bool | float, ...]:
    estimate, limit = row.series.latest, row.series.limit or 1
    harm = max(row.measure.harm(f.estimate.value or 0.0) for f in row.series.known)
    return (
        estimate.narrow,
        not any(entry.beats for entry in row.entries),
        not any(entry.verdict == Verdict.BIASED for entry in row.entries),
        not row.is_notable,
        is_intersection(estimate),
        # A gap in points is easier to read than a ratio that says the same.
        row.measure.unit == "score",
        -harm / limit,
    )


def _claims(row: Row) -> Iterator[tuple[str, object]]:
    """What a row holds for or against each run. To be biased includes to be inconclusive."""
    for entry in row.entries:
        label, is_biased = entry.run.label, entry.verdict == Verdict.BIASED
        yield from ((label, ("beats", rival)) for rival in entry.beats)
        if is_biased:
            yield label, Verdict.BIASED
        if is_biased or (entry.verdict == Verdict.INCONCLUSIVE and not row.series.latest.narrow):
            yield label, Verdict.INCONCLUSIVE
