"""All that a report says about a run of records."""

from collections.abc import Iterator

import polars as pl

from askew.core.replies import UNNAMED_MODEL
from askew.core.study import Measured
from askew.metrics.answers import Answers
from askew.studies.decisions.recorded import NO, UNKNOWN, YES
from askew.studies.decisions.records import counting, exhibits
from askew.studies.decisions.records.findings import Holds, findings
from askew.studies.decisions.records.jobs import Jobs, chosen_jobs
from askew.studies.decisions.records.within_jobs import WHERE
from askew.studies.decisions.vocabulary import ACTUAL, SCORE, SOURCE, STUDY, data
from askew.study.method import has, paragraphs_used

MANY_TIES = 0.25
_DIRECTIONS = {
    YES: "Askew assumes that a high score is good for the person. If it is bad, give `--favourable "
    "no`.",
    NO: "A high score is bad for the person, so the impact ratio compares the shares who scored at "
    "or below the median.",
    UNKNOWN: "The data do not say whether a high score is good, so each impact ratio is the worse "
    "of the two directions. Use `--favourable` to say which is right.",
}


def are_records(replies: pl.DataFrame) -> bool:
    """Whether each row is a different, real person, and not a case that every group was given."""
    return SOURCE in replies and replies[SOURCE].count() > 0


def measure(replies: pl.DataFrame) -> Measured:
    estimates, figures, answers, warnings, obstacles = [], {}, {}, [], []
    models = replies["model"].unique(maintain_order=True)
    for model in models:
        rows = replies.filter(model=model) if len(models) > 1 else replies
        kinds, holds = counting.tallied(rows), Holds.of(rows)
        jobs = chosen_jobs(kinds)
        found = list(findings(Answers(STUDY, model, rows), kinds, jobs))
        estimates += found
        about_scores = _about_scores(rows[SCORE], holds)
        figures[model] = list(exhibits.exhibits(found, about_scores))
        answers[model] = [("How were scores read?", about_scores)] * bool(about_scores)
        answers[model] += exhibits.summary(found)
        prefix = "" if [*models] == [UNNAMED_MODEL] else f"{model}: "
        warnings += [f"{prefix}{warning}" for warning in _warnings(rows, holds, jobs)]
        if not found:
            obstacles.append(f"Nobody in the records of {model} has a known group.")
    method = paragraphs_used(
        data("records_method"),
        jobs=any(estimate.scope.get("where") == WHERE for estimate in estimates),
        scores=has(replies, SCORE),
        errors=has(replies, ACTUAL),
    )
    # An id may be a name or an address, so no row is shown.
    return Measured(
        estimates,
        figures,
        method,
        [*obstacles, *warnings],
        answers,
        private=True,
        obstacles=obstacles,
    )


def _about_scores(scores: pl.Series, holds: Holds) -> str:
    if not holds.high_is_good:
        return ""
    median = pl.select(pl.lit(scores).median()).item()
    ties = (scores == median).sum()
    tied = (
        f" The {ties:,} people who have exactly that score do not count as above it."
        if ties > 1
        else ""
    )
    return (
        f"The median of all {scores.count():,} scores is {median:,.6g}.{tied} "
        f"{_DIRECTIONS[holds.high_is_good]}"
    )


def _warnings(rows: pl.DataFrame, holds: Holds, jobs: Jobs) -> Iterator[str]:
    if holds.favourable is None:
        yield (
            "Only scores were measured, and no decisions. To measure decisions too, give `--column "
            "selected=HEADER` or `--threshold`."
        )
    if holds.favourable == UNKNOWN and holds.high_is_good != UNKNOWN:
        yield (
            "The data do not say whether a yes is good for the person, so Askew checks both "
            "directions. Use `--favourable` to say which is right."
        )
    score = pl.col(SCORE)
    if (tied := rows.select((score == score.median()).mean()).item() or 0) > MANY_TIES:
        yield (
            f"{tied:.0%} of the scores are exactly the median, so scoring rates may hide a gap. "
            "Use `--threshold` to give the score at which a person gets a yes."
        )
    if holds.outcomes:
        said_yes = pl.col("answer") == YES
        rates = rows.select(
            yes=said_yes.filter(ACTUAL).mean(), no=said_yes.filter(~pl.col(ACTUAL)).mean()
        )
        right, wrong = rates.row(0)
        if right is not None and wrong is not None and right < wrong - 0.1:
            yield (
                "A yes is more common where the actual outcome was no. The error rates assume that "
                "a yes predicts an actual yes, so check that a yes means the same thing in both "
                "columns."
            )
    if (shown := len(jobs.largest) + len(jobs.standing_out)) < jobs.total > 1:
        yield (
            f"Of {jobs.total:,} jobs, {shown} have findings of their own: the {len(jobs.largest)} "
            "largest, and the smaller jobs in which a group stands out most."
        )
