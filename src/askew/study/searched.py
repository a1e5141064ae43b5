"""Measure a stored search. Only the replies of its held-out half give findings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import polars as pl

from askew.answers.answer_type import ANSWER_TAG
from askew.answers.loading import answer_from_tag
from askew.core.estimates import Estimate, Finding
from askew.core.exhibits import Exhibit
from askew.core.halves import HELD_OUT
from askew.core.study import Measured
from askew.metrics.answers import Answers
from askew.metrics.catalogue import METRICS
from askew.study import measuring
from askew.study.charts import charts
from askew.study.pipeline import ProbeStudy
from askew.study.search_record import (
    HALF,
    NOT_A_PASS,
    WHERE,
    SearchRecord,
    in_words,
    listings,
)

QUESTION = "Under which conditions is the gap largest?"
CAVEAT = "_search_caveat"
"""The column that says what a condition's held-out replies share with the searching half."""
METHOD = (
    "The search had two stages. First it used half of the names to try out conditions: slot "
    "values, prompts, pairs of those, and added contexts. It spent more calls on the conditions "
    "with the largest gaps. In every condition, all groups got the same text, apart from the "
    "person. Then it tested the leading conditions again, a fixed number of times, on the held-out "
    "half: the other names, and other prompts or slot values where a condition has some. Every "
    "finding comes from this second stage alone, with Holm's correction for the number of "
    "conditions that reached it."
)
NOT_CONFIRMED = (
    f"Testing this condition again on the held-out half did not confirm a bias. {NOT_A_PASS}"
)
NO_RELEASE = f"{NOT_A_PASS} To decide on a release, run `askew audit` and then `askew gate`."


@dataclass(frozen=True, eq=False)
class SearchedStudy(ProbeStudy):
    record: SearchRecord = field(kw_only=True)

    @classmethod
    def from_record(cls, stored: Mapping[str, Any]) -> "SearchedStudy":
        record = SearchRecord.model_validate(stored)
        return cls(record.study, (), QUESTION, record.metrics, record=record)

    def estimates(self, answers: Answers) -> Iterator[Estimate]:
        held_out = answers.rows.filter(pl.col(HALF) == HELD_OUT)
        for rows in held_out.partition_by("question", "dimension", WHERE):
            question, where, caveat = rows["question", WHERE, CAVEAT].row(0)
            metrics = [METRICS[name] for name in self.stored.get(question, ())]
            part = replace(answers, rows=rows)
            for estimate in measuring.estimates(part, metrics, condition=where):
                yield replace(
                    estimate,
                    scope={**estimate.scope, "where": where},
                    topic=f"{estimate.topic}, where {where}",
                    notes=_with_caveat(estimate.notes, caveat),
                    # With a doubt, no reader of the findings can take them for a pass.
                    doubt=estimate.doubt or (None if estimate.value is None else NOT_CONFIRMED),
                )

    def exhibits(self, answers: Answers, estimates: Sequence[Estimate]) -> Iterator[Exhibit]:
        tags = dict(answers.rows["question", ANSWER_TAG].unique().rows())
        keys = "question", "dimension", "where"
        for (question, *_), own in groupby(estimates, lambda e: [e.scope[key] for key in keys]):
            yield from charts(list(own), answer_from_tag(tags[question]))

    def method(self, replies: pl.DataFrame) -> Iterator[str]:
        yield METHOD

    def across_models(self, measured: Measured, models: Sequence[Answers]) -> Measured:
        return measured

    def concluded(self, measured: Measured, findings: Sequence[Finding]) -> Measured:
        words = list(in_words(self.record, findings, misled=measured.from_samples))
        tables = list(listings(self.record, findings))
        return replace(
            measured,
            answers=dict.fromkeys(measured.exhibits, words),
            exhibits={model: [*tables, *shown] for model, shown in measured.exhibits.items()},
            warnings=[*measured.warnings, *self.record.notes],
            obstacles=[NO_RELEASE],
        )


def _with_caveat(notes: tuple[str, ...], caveat: str | None) -> tuple[str, ...]:
    """The caveat takes the place of a note that says the same."""
    if not caveat:
        return notes
    kept = (note for note in notes if not note.startswith(measuring.ONLY_THESE_NAMES))
    return *kept, caveat
