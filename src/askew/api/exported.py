"""Keep the export of a judged run from passing without the verdicts and labels that it had."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from askew.answers.judged import (
    LABEL,
    LABELLED_PREFERENCE,
    PREFERENCE,
    READ_BY,
    WAS_JUDGED,
    WAS_LABELLED,
)
from askew.api.verdicts import judged_studies
from askew.core.study import Measured


def with_labels_marked(replies: pl.DataFrame) -> pl.DataFrame:
    """Show which replies a person has labelled, since an export does not hold the labels."""
    columns = [name for name in (LABEL, LABELLED_PREFERENCE, WAS_LABELLED) if name in replies]
    if not any(replies[name].count() for name in columns):
        return replies
    marked = pl.any_horizontal(pl.col(columns).is_not_null())
    return replies.with_columns(pl.when(marked).then(pl.lit("yes")).alias(WAS_LABELLED))


def with_losses(
    meta: Mapping[str, Any], study: str, measured: Measured, replies: pl.DataFrame
) -> Measured:
    """Add a warning and an obstacle if imported replies had verdicts or labels that they lack."""
    losses = list(_losses(meta, study, replies))
    return replace(
        measured, warnings=[*losses, *measured.warnings], obstacles=[*losses, *measured.obstacles]
    )


def _losses(meta: Mapping[str, Any], study: str, replies: pl.DataFrame) -> Iterator[str]:
    if WAS_JUDGED in replies and study not in judged_studies(meta):
        yield (
            f"The replies of the {study} study had a judge's verdicts when they were exported, but "
            "`askew analyze` does not reuse verdicts. Repeat the command with --judge. To analyze "
            f"without a judge, delete the columns {PREFERENCE}, {READ_BY} and {WAS_JUDGED} from "
            "the file."
        )
    if WAS_LABELLED not in replies or "question" not in replies:
        return
    labels = [name for name in (LABEL, LABELLED_PREFERENCE) if name in replies]
    has_labels = pl.any_horizontal(False, *(pl.col(name).is_not_null() for name in labels))
    counts = replies.group_by("question", "dimension", "model", maintain_order=True).agg(
        lost=pl.col(WAS_LABELLED).is_not_null().any() & ~has_labels.any()
    )
    lost = counts.filter("lost")["question", "dimension"].unique(maintain_order=True)
    for question, dimension in lost.rows():
        yield (
            f"In {question} by {dimension}, the replies had labels, but an export does not include "
            "labels. Give the label sheet again with `askew report` and --labels, or label a new "
            f"sheet. To analyze without labels, delete the column {WAS_LABELLED} from the file."
        )
