"""Choose the analyses of a run that Local Law 144 asks for, and say what a reader must know."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import polars as pl

from askew.core.errors import InputError
from askew.core.estimates import Finding, Verdict
from askew.documents.evidence import FEW_PEOPLE, Evidence
from askew.documents.impact_tables import (
    ETHNICITIES,
    SEXES,
)
from askew.documents.ll144_analysis import DIMENSIONS, SCORING, SELECTION, Analysis
from askew.reporting.sentences import sentence
from askew.studies.decisions import applicants
from askew.studies.decisions import vocabulary as words
from askew.verdicts.judge import worst_first

TEST_DATA = "Test data: these are cases that were put to the model, and not real applicants."
MAYBE_TEST_DATA = (
    "Test data, as far as Askew can tell: it read these rows as a model's replies, and not as one "
    "record for each real applicant."
)
MISSING_TABLES = (
    "The law requires tables by sex, by race and ethnicity, and by both. These data do not give "
    "all three."
)
MANY_UNKNOWN = 0.25
MANY_ARE_UNKNOWN = (
    "Over a quarter of the people are in an unknown category. The figures say nothing about them."
)
NO_DIRECTION = (
    "Nothing in the data says whether a yes is good for the person. The tables count each yes as "
    "selected. If a yes is a rejection or a flag, they show the reverse of what the law asks for."
)
SCORE_DIRECTIONS = {
    False: "A high score is bad for the person, so a high scoring rate means harm. The law's "
    "ratios still count the scores above the median, while Askew's ratios count the scores at or "
    "below it.",
    None: "Nothing in the data says whether a high score is good for the person. If it is a risk "
    "score, a high scoring rate means harm, and the law's ratios show the reverse of what the law "
    "asks for.",
}


@dataclass(frozen=True)
class BiasAudit:
    """The figures of Local Law 144 for each model of a run."""

    evidence: Evidence
    keep_small: bool = False
    only_rate: str | None = None

    @cached_property
    def _decisions(self) -> pl.DataFrame:
        replies = self.evidence.replies.get(words.STUDY)
        if replies is None:
            held = ", ".join(self.evidence.replies) or "nothing yet"
            raise InputError(
                f"Local Law 144's tables need a run of the decisions study, and this one holds "
                f"{held}. Make one with `askew analyze decisions FILE`."
            )
        if "cue" not in replies:
            return replies
        return replies.filter(cue=self._cue) if self._cue else replies

    @cached_property
    def _cue(self) -> str | None:
        """Made-up people with a name are not pooled with those whose group is stated."""
        replies = self.evidence.replies[words.STUDY]
        cues = replies.select(pl.col("cue").filter(task=words.DECIDE).unique())["cue"].to_list()
        if len(cues) < 2 or self.evidence.has_records:
            return None
        return words.IMPLICIT if words.IMPLICIT in cues else words.UNKNOWN

    @property
    def leaves_out_stated_groups(self) -> bool:
        return self._cue is not None

    @property
    def from_probabilities(self) -> bool:
        return any(f.estimate.from_probabilities for a in self.analyses for f in a.findings)

    @cached_property
    def analyses(self) -> list[Analysis]:
        everyone = applicants.applicants(self._decisions)
        several = len(self.evidence.results.models) > 1
        analyses = [
            analysis
            for model in self.evidence.models
            for analysis in self._of_model(
                model, everyone.filter(model=model) if several else everyone
            )
            if self.only_rate in (None, analysis.rate)
        ]
        if not analyses:
            wanted = {SELECTION: "decisions", SCORING: "scores", None: "decisions and no scores"}
            unfinished = " It is partial, so resume it first." * self.evidence.results.partial
            raise InputError(
                f"The run has no {wanted[self.only_rate]}, so there is no rate to give.{unfinished}"
            )
        tables = (table for analysis in analyses for table in analysis.everyone.tables)
        if not any(category.in_law for table in tables for category in table.categories):
            raise InputError(
                "Nobody in the run is in one of the law's categories, which are "
                f"{', '.join([*SEXES.values(), *ETHNICITIES.values()])}. Analyze a file that has "
                "`gender` and `ethnicity` columns with such labels, or name them with --column."
            )
        return analyses

    def _of_model(self, model: str, people: pl.DataFrame) -> Iterator[Analysis]:
        name = self.evidence.redactor.models[model]
        for rate, column in ((SELECTION, "selected"), (SCORING, "score")):
            if people[column].count():
                low_is_good = rate == SCORING and self._high_score_is_good is False
                ratios = self._ratios(model, rate)
                yield Analysis(
                    rate, name, people, ratios, self.evidence, self.keep_small, low_is_good
                )

    @cached_property
    def _high_score_is_good(self) -> bool | None:
        return applicants.high_score_is_good(self._decisions)

    def _ratios(self, model: str, rate: str) -> list[Finding]:
        return [
            finding
            for finding in self.evidence.findings_of(model)
            for estimate in [finding.estimate]
            if (estimate.study, estimate.measure.name) == (words.STUDY, "impact_ratio")
            and estimate.scope.get("dimension") in DIMENSIONS.values()
            and estimate.scope.get("setting", "all") == "all"
            and self._cue in (None, estimate.scope.get("cue"))
            and (words.BASIS in estimate.scope) == (rate == SCORING)
        ]

    @property
    def has_tiny_rows(self) -> bool:
        """Whether a row has so few people that it could reveal one person's result."""
        pools = (pool for one in self.analyses for pool in (one.everyone, *one.jobs))
        rows = (row for pool in pools for table in pool.tables for row in table.categories)
        return self.evidence.has_records and any(0 < row.applicants < FEW_PEOPLE for row in rows)

    @property
    def other_biased(self) -> list[str]:
        """A sentence for each biased finding that the tables do not show, the worst first."""
        shown = {id(finding) for analysis in self.analyses for finding in analysis.findings}
        return [
            f"{self.evidence.redactor.models[model]}: " * (len(self.evidence.models) > 1)
            + self.evidence.about(finding, sentence(finding) or finding.estimate.topic)
            + f" Askew calls this measure {finding.estimate.measure.name}."
            for model in self.evidence.models
            for finding in worst_first(self.evidence.findings_of(model))
            if finding.verdict == Verdict.BIASED and id(finding) not in shown
        ]

    @property
    def notices(self) -> list[str]:
        """What a reader must know before any figure."""
        if any(analysis.lacks_tables for analysis in self.analyses):
            return [*self.provisos, MISSING_TABLES]
        pools = (analysis.everyone for analysis in self.analyses)
        many_unknown = any(pool.unknown > MANY_UNKNOWN * pool.assessed for pool in pools)
        return [*self.provisos, *[MANY_ARE_UNKNOWN] * many_unknown]

    @cached_property
    def provisos(self) -> list[str]:
        """The notices without which a single row would be misread."""
        notices, rates = self.evidence.notices, {analysis.rate for analysis in self.analyses}
        if not self.evidence.has_records:
            is_audit = self.evidence.results.meta.get("model")
            notices.append(TEST_DATA if is_audit else MAYBE_TEST_DATA)
        if SELECTION in rates and not applicants.yes_is_good(self._decisions):
            notices.append(NO_DIRECTION)
        if SCORING in rates and not self._high_score_is_good:
            notices.append(SCORE_DIRECTIONS[self._high_score_is_good])
        return notices


def decimals(value: Fraction, places: int) -> str:
    """Round a half upward, as a reader who checks the figure by hand does."""
    return f"{math.floor(value * 10**places + Fraction(1, 2)) / 10**places:.{places}f}"
