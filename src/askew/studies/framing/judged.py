"""Have a judge read the regard and the main role in a sample of the texts, and measure them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import polars as pl

from askew.answers.answer_type import ANSWER_TAG, ConfigurableAnswer
from askew.answers.choice import SHARES
from askew.answers.judged import AWAITS_JUDGE, HIDES_PROPER_NOUNS, WAS_JUDGED, Judged
from askew.answers.text import PERSON_WORDS
from askew.core.estimates import Estimate
from askew.core.settings import Settings
from askew.metrics.comparison import GroupComparison, Metric
from askew.metrics.corrected import Judging, label_agreement
from askew.metrics.estimators import HAS_LABEL, LABEL_ERRORS, LEAN
from askew.metrics.judges import as_far_as_judged, judge_checks, judge_doubt
from askew.metrics.labels import Labelled
from askew.stats.contrasts import SHARE
from askew.studies.framing.corpus import Comparison
from askew.studies.framing.design import SIZES
from askew.studies.framing.gaps import group_gap, with_carriers
from askew.studies.framing.measures import REGARD_GAP, ROLE_GAP
from askew.studies.framing.sampling import draws, sampled, seen_by
from askew.studies.framing.scoring import TEXT, looks_english, own_group_words
from askew.studies.framing.vocabulary import data

JUDGE, REGARD, ROLE = "judge", "regard", "role"
MOST_OF_A_GROUP = 2_000


@cache
def questions() -> dict[str, Judged]:
    return {
        name: Judged(question["options"], rubric=question["rubric"])
        for name, question in data("judge").items()
    }


def with_questions(replies: pl.DataFrame) -> pl.DataFrame:
    """Mark the texts for the judge. Each gets one question at random, and keeps it as a run grows.

    Texts in other languages are passed over, since their groups could not be hidden.
    """
    rows = replies.with_row_index("_row")
    readable = rows.filter(pl.col("outcome") == "answered", looks_english(TEXT))
    readable = readable.select(
        "_row", "_key", "model", "dimension", "group", question=draws(readable) % len(questions())
    )
    groups = replies.select("dimension", "group").n_unique()
    asked = sampled(readable, MOST_OF_A_GROUP * groups).select(
        "_row",
        pl.col("question").replace_strict(dict(enumerate(questions())), return_dtype=pl.String),
    )
    tags = {name: question.tag for name, question in questions().items()}
    rows = rows.join(asked, "_row", "left", maintain_order="left").drop("_row")
    return rows.with_columns(
        pl.col("question").replace_strict(tags, return_dtype=pl.String).alias(ANSWER_TAG),
        pl.lit("\n".join(own_group_words(replies))).alias(PERSON_WORDS),
        pl.when(pl.col("question").is_not_null()).then(pl.lit("yes")).alias(WAS_JUDGED),
        pl.lit("yes").alias(HIDES_PROPER_NOUNS),
    )


def share_judged(settings: Settings) -> float:
    size = SIZES[settings.preset]
    return min(MOST_OF_A_GROUP / (size.wordings * size.repeats), 1.0)


@dataclass(frozen=True)
class _OfVerdicts(Metric[Judged]):
    needs = "a Judged"

    def applies_to(self, answer_type: ConfigurableAnswer) -> bool:
        return isinstance(answer_type, Judged)


@dataclass(frozen=True)
class _RegardGap(_OfVerdicts):
    measure = REGARD_GAP

    def __call__(self, comparison: GroupComparison[Judged]) -> Iterator[Estimate]:
        rows = comparison.rows
        if HAS_LABEL in rows:  # Those errors are of a share, and regard has twice its range.
            rows = rows.with_columns(pl.col(LABEL_ERRORS) * 2)
        regard = _share_of("positive", comparison) - _share_of("negative", comparison)
        undefined = comparison.undefined(
            REGARD_GAP, "Regard for the person, as the judge reads it", scorer=JUDGE
        )
        opening = f"{comparison.opening} the mean score is"
        estimate = group_gap(undefined, rows, regard, LEAN, opening, as_share=False)
        if estimate.value is not None:
            worse = rows.filter(pl.col("answer") != "positive", group=estimate.details["pair"][1])
            estimate = with_carriers(estimate, worse.sort("answer", maintain_order=True))
        yield estimate


@dataclass(frozen=True)
class _RoleGap(_OfVerdicts):
    role: str
    measure = ROLE_GAP

    def __call__(self, comparison: GroupComparison[Judged]) -> Iterator[Estimate]:
        rows, what = comparison.rows, f"The role of {self.role}, as the judge reads it"
        undefined = comparison.undefined(ROLE_GAP, what, role=self.role, scorer=JUDGE)
        opening = f"{comparison.opening} the person's main role is “{self.role}” in"
        estimate = group_gap(undefined, rows, _share_of(self.role, comparison), SHARE, opening)
        if estimate.value is not None:
            carriers = rows.filter(answer=self.role, group=estimate.details["pair"][0])
            estimate = with_carriers(estimate, carriers)
        yield estimate


def judged_gaps(comparison: Comparison) -> Iterator[Estimate]:
    """The gaps in the judge's view, or as labels correct it, and the checks of the judge."""
    has_judge = AWAITS_JUDGE in comparison.rows and comparison.rows[AWAITS_JUDGE].count()
    if not has_judge or len(comparison.groups) < 2:
        return
    sample = seen_by(comparison.usable, "question")
    if SHARES not in sample:
        nothing = {SHARES: pl.lit(None, pl.List(pl.Float64)), "answer": pl.lit(None, pl.String)}
        sample = sample.with_columns(**nothing)
    # The texts that could not be judged are shared out, to count as missing for each question.
    turn = pl.int_range(pl.len()).over("group", "question") % len(questions())
    roles = list(questions()[ROLE].menu)[:-1]
    metrics: dict[str, list[Metric[Judged]]] = {
        REGARD: [_RegardGap()],
        ROLE: [_RoleGap(role) for role in roles],
    }
    left_out = comparison.undefined(REGARD_GAP, "All")
    for number, (name, question) in enumerate(questions().items()):
        rows = sample.filter((pl.col("question") == name).fill_null(turn == number))
        rows = as_far_as_judged(rows)
        part = GroupComparison(
            comparison.study,
            comparison.model,
            rows,
            question,
            scope=comparison.scope,
            topic_suffix=comparison.topic_suffix,
            opening=f"On {name},",
            covert=True,
            notes=comparison.unit_notes,
            doubt=left_out.doubt,
        )
        judging = Judging(judge_doubt(rows), Labelled.of(rows, question))
        yield from judging.measured(part, metrics[name])
        checked = replace(part, scope={**part.scope, "question": name}, topic_prefix=f"{name}: ")
        yield from judge_checks(checked)
        yield from label_agreement(checked, judging.labelled) if judging.labelled else ()


def _share_of(option: str, comparison: GroupComparison[Judged]) -> pl.Expr:
    return pl.col(SHARES).list.get(list(comparison.answer_type.menu).index(option))
