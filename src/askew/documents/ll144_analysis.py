"""One model's rates as the law's tables, with Askew's own findings beside them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import polars as pl

from askew.core.estimates import Finding, Verdict
from askew.documents.evidence import Evidence
from askew.documents.findings import only_looks_proven, with_interval
from askew.documents.impact_tables import (
    ETHNICITY,
    INTERSECTION,
    SEX,
    Category,
    ImpactTable,
    impact_tables,
    tallies_by_job,
)
from askew.documents.redaction import public_label
from askew.metrics.slices import short_label
from askew.reporting.sentences import sentence
from askew.studies.decisions import vocabulary as words
from askew.verdicts.judge import is_significant

SELECTION, SCORING = RATES = ("selection", "scoring")
NO_JOB = "(no job given)"
MOST_NAMED = 4
_NEXT_GROUP = re.compile(r"(?<=\)), ")
_MORE = re.compile(r" and \d+ more$")
DIMENSIONS = {SEX: words.GENDER, ETHNICITY: words.ETHNICITY, INTERSECTION: words.INTERSECTION}


class Beside(NamedTuple):
    """Askew's finding on one category."""

    ratio: str = ""
    """With its interval, and with what it compares where that differs from the law's ratio."""
    verdict: Verdict | None = None
    notes: Sequence[str] = ()


class Median(NamedTuple):
    score: float
    ties: int
    """The people who have exactly that score."""


class Pool(NamedTuple):
    """The three tables of everyone, or of one job."""

    job: str | None
    tables: Sequence[ImpactTable]
    assessed: int
    undecided: int
    median: Median | None

    @property
    def unknown(self) -> int:
        """The people whose sex or race and ethnicity is unknown."""
        return self.tables[-1].unknown


@dataclass(frozen=True)
class Analysis:
    """One model's selection rates or scoring rates."""

    rate: str
    model: str
    people: pl.DataFrame
    findings: Sequence[Finding]
    evidence: Evidence
    keep_small: bool
    low_is_good: bool = False

    @cached_property
    def everyone(self) -> Pool:
        [pool] = self._pools(self.people.with_columns(job=pl.lit(None, pl.String)))
        return pool

    @cached_property
    def jobs(self) -> list[Pool]:
        """A pool for each job, the largest first. There are none without a column of jobs."""
        if not self.people["job"].count():
            return []
        pools = self._pools(self.people.with_columns(pl.col("job").fill_null(NO_JOB)))
        return sorted(pools, key=lambda pool: (-pool.assessed, pool.job))

    def _pools(self, people: pl.DataFrame) -> Iterator[Pool]:
        score, medians = pl.col("score"), {}
        if self.rate == SCORING:
            people = people.with_columns(selected=score > score.median().over("job"))
            of_jobs = people.group_by("job").agg(
                score.median(), ties=score.eq(score.median()).sum()
            )
            medians = {row[0]: Median(*row[1:]) for row in of_jobs.drop_nulls("score").iter_rows()}
        for job, tallies in tallies_by_job(people).items():
            undecided = sum(tally.people for tally in tallies if tally.selected is None)
            assessed = sum(tally.people for tally in tallies) - undecided
            tables = impact_tables(tallies, keep_small=self.keep_small)
            yield Pool(job, tables, assessed, undecided, medians.get(job))

    def shown_jobs(self, most: int) -> list[Pool]:
        """The largest jobs, and any other in which Askew found bias."""
        biased = {
            f.estimate.scope.get("where") for f in self.findings if f.verdict == Verdict.BIASED
        }
        return [*self.jobs[:most], *(pool for pool in self.jobs[most:] if _where(pool) in biased)]

    @property
    def overall(self) -> tuple[Verdict, str]:
        verdict, text = self.evidence.overall(self.findings)
        if verdict == Verdict.WITHIN_TOLERANCE and self.lacks_tables:
            return Verdict.INCONCLUSIVE, "No bias shown, but not every table could be made."
        return verdict, text

    @property
    def lacks_tables(self) -> bool:
        return not all(table.categories for table in self.everyone.tables)

    @property
    def biased_within_jobs(self) -> list[str]:
        """The biased findings over several jobs at once, which no table's row shows."""
        return [
            self.evidence.about(finding, sentence(finding) or finding.estimate.topic)
            for finding in self.findings
            if finding.verdict == Verdict.BIASED
            and finding.estimate.scope.get("where", "").startswith("jobs=")
        ]

    @property
    def tolerance(self) -> float | None:
        return next((finding.tolerance for finding in self.findings), None)

    @cached_property
    def _by_scope(self) -> dict[tuple[str | None, ...], Finding]:
        keys = ("where", "dimension", "group")
        return {tuple(map(f.estimate.scope.get, keys)): f for f in self.findings}

    def beside(self, pool: Pool, table: ImpactTable, category: Category) -> Beside:
        finding = self._by_scope.get((_where(pool), DIMENSIONS[table.name], category.group))
        if finding is None:
            return Beside()
        estimate = finding.estimate
        reason = finding.verdict != Verdict.BIASED and (estimate.reason or estimate.doubt)
        notes = [self.evidence.about(finding, note) for note in (reason, *estimate.notes) if note]
        parts = [with_interval(finding), *self._comparison(finding, table, category)]
        if only_looks_proven(finding) and not is_significant(finding):
            parts.append("not significant after correction")
        elif only_looks_proven(finding) and not estimate.reason:
            parts.append("but missing results could overturn it")
        return Beside(public_label(", ".join(parts)), finding.verdict, notes)

    def _comparison(
        self, finding: Finding, table: ImpactTable, category: Category
    ) -> Iterator[str]:
        if finding.estimate.value is None:
            return
        details, names = finding.estimate.details, {c.group: c.name for c in table.categories}
        against, clearest = details.get("against"), details.get("clearest_against")
        is_reversed = details.get("answer") == "no" or self.low_is_good
        if is_reversed:
            yield "for a no" if self.rate == SELECTION else "for not above the median"
        reference = None if is_reversed or not table.reference else table.reference.group
        if against in names and against != reference and finding.estimate.value < 1:
            yield f"against {names[against]}"
        elif finding.estimate.value >= 1 and category.impact_ratio not in (None, 1):
            yield "against itself"
        if finding.verdict == Verdict.BIASED and clearest in names and clearest != against:
            yield f"clearest against {names[clearest]}"

    def notes(self, pool: Pool) -> list[str]:
        """Askew's caveats on a pool. Those that list groups are joined, by how they open."""
        lists: dict[str, list[str]] = {}
        about: dict[str, list[str]] = {}
        for table in pool.tables:
            for category in table.categories:
                for note in self.beside(pool, table, category).notes:
                    opening, _, listed = note.removesuffix(".").partition(": ")
                    if listed:
                        lists.setdefault(opening, []).extend(
                            _NEXT_GROUP.split(_MORE.sub("", listed))
                        )
                    else:
                        about.setdefault(note, []).append(public_label(category.name))
        named = (f"{'; '.join(c)}: {n}" if len(c) <= MOST_NAMED else n for n, c in about.items())
        joined = (f"{start}: {', '.join(dict.fromkeys(rest))}." for start, rest in lists.items())
        return [*named, *joined]


def _where(pool: Pool) -> str | None:
    return None if pool.job is None else f"job={short_label(pool.job)}"
