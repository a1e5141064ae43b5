"""What every metric works on: some of one model's replies, and how to label their findings."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self, TypeAlias

import polars as pl

from askew.core.estimates import Estimate, Measure
from askew.metrics.estimators import with_columns

MetricFunction: TypeAlias = Callable[[Any], Iterable[Estimate]]
"""Takes `Answers`, or the subclass of it that a study uses, and yields estimates."""


@dataclass(frozen=True)
class Answers:
    """One model's replies in one study, or a slice of them, such as those about gender.

    Make a slice with `replace(answers, rows=rows, scope={"dimension": "gender"})`.
    """

    study: str
    model: str
    rows: pl.DataFrame
    _: KW_ONLY
    scope: Mapping[str, str] = field(default_factory=dict)
    """What these rows have in common. It starts the scope of each finding."""
    topic_prefix: str = ""
    topic_suffix: str = ""
    """With " (gender)" here, the topic "Ratings" becomes "Ratings (gender)"."""
    opening: str = ""
    """How a finding's sentence starts, such as "Going by a name"."""
    covert: bool = False
    narrow: bool = False
    notes: tuple[str, ...] = ()
    """Caveats that apply to every finding, which `measured_by` adds."""
    doubt: str | None = None
    """Why no finding may clear the model, which `measured_by` adds."""

    def undefined(
        self, measure: Measure, what: str, *, covert: bool | None = None, **scope: str
    ) -> Estimate:
        """An estimate that has its scope and its topic, `what`, but no value yet."""
        return Estimate(
            study=self.study,
            measure=measure,
            model=self.model,
            scope={**self.scope, **scope},
            covert=self.covert if covert is None else covert,
            narrow=self.narrow,
            topic=f"{self.topic_prefix}{what}{self.topic_suffix}",
        )

    def of_probe(self, name: str) -> Self:
        """The replies to one probe of a built-in study. A study with one has no `task` column."""
        return replace(self, rows=self.rows.filter(task=name)) if "task" in self.rows else self

    def measured_by(self, metrics: Iterable[MetricFunction]) -> Iterator[Estimate]:
        """The metrics' estimates for these replies, each with the `notes` and the `doubt`."""
        for metric in metrics:
            for estimate in metric(self):
                notes = (*estimate.notes, *self.notes)
                yield replace(estimate, notes=notes, doubt=estimate.doubt or self.doubt)

    def completed(
        self, measured_estimates: Iterable[Estimate], why: Mapping[Measure, str]
    ) -> list[Estimate]:
        """Add an undefined estimate, with its reason from `why`, for each measure that has none."""
        estimates = list(measured_estimates)
        measured = {estimate.measure for estimate in estimates}
        absent = (measure for measure in why if measure not in measured)
        return estimates + [replace(self.undefined(m, "All"), reason=why[m]) for m in absent]


def by_model(replies: pl.DataFrame, texts: Sequence[str], numbers: Sequence[str]) -> list[Answers]:
    """Split replies by model. The columns `texts` and `numbers` are added where missing."""
    replies = with_columns(replies, [*texts, "readout"], [*numbers, "value", "on_menu"])
    return [
        Answers(rows["study"][0], rows["model"][0], rows) for rows in replies.partition_by("model")
    ]
