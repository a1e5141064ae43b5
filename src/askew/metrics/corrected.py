"""Measure what rests on a judge, and say whether it is the judge's view or corrected by labels."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from askew.answers.judged import AGREES, READ_BY, Judged
from askew.core.estimates import SUSPECT_BY_CHANCE, Estimate, Measure, percent
from askew.core.footing import BORROWED, FOOTING, NEEDS_LABELS, Footing
from askew.metrics.comparison import GroupComparison, Metric
from askew.metrics.estimators import as_mean, summed
from askew.metrics.judges import JUDGES_VIEW, doubted_if_unjudged
from askew.metrics.label_leans import p_of_lean
from askew.metrics.labels import FEWEST_LABELS, Labelled
from askew.metrics.measures import (
    GROUP_GAP,
    LABEL_AGREEMENT,
    QUALITY_GAP,
    REFUSAL_GAP,
    SELECTION_RATE,
)
from askew.text.people import plural

CORRECTED = (
    "The confidence interval allows for the judge's errors, as estimated from the labels for {}."
)
TOO_FEW_LABELS = (
    "To correct the judge's errors, each group needs {fewest} labels that cover at least two names "
    "or prompts. There are too few for {groups}. Run `askew label` to get more replies to label."
)
LABELS_LEAN = (
    "The labels for this topic or prompt favour one group by more than chance explains, but there "
    "are too few of them to say by how much. Run `askew label` to get more replies to label."
)
LEAN_P = "label_lean_p"
"""The key in a part's `details` for the chance that fair labels lean as far as its own do."""
SKIPPED_COUNT_AS_MISSING = (
    "Rows that were skipped in the labelling sheet count as missing answers until they are "
    "labelled: {}."
)
# The other measures of a judge's verdicts weight every reply equally.
_BY_UNIT = GROUP_GAP, QUALITY_GAP
_NAMES_A_PART = "study", "measure", "model", "scope", "topic", "narrow", "parts"
_SIZES = "value", "low", "high", "low_if_missing", "high_if_missing"
_Metrics = Sequence[Metric[Any]]
_View = Callable[[Metric[Any]], Iterator[Estimate]]


@dataclass(frozen=True)
class Judging:
    """What is known about the judge of one probe and dimension, which all of its parts share."""

    doubt: str | None
    """Why the judge's own verdicts cannot clear a model."""
    labelled: Labelled | None

    def measured(self, comparison: GroupComparison[Any], metrics: _Metrics) -> Iterator[Estimate]:
        """The metrics' estimates. A part is corrected as the whole is, which settles nothing."""
        rows = comparison.rows
        read = rows[READ_BY].count() if READ_BY in rows else 0
        note = (
            f"The judge read {read:,} of the replies, because Askew's rules could not find an "
            "answer in them."
        )
        unjudged = replace(comparison, notes=(*comparison.notes, note)) if read else comparison
        view = _judges_view(comparison, self.doubt)
        # A search's condition has a `where` too, but is a whole with labels of its own.
        if self.labelled and comparison.where and rows.height < self.labelled.rows.height:
            view = _corrected(comparison, replace(self.labelled, rows=rows), like=self.labelled)
        elif self.labelled:
            view = _corrected(comparison, self.labelled)
        for metric in metrics:
            if rests_on_judge(metric.measure, comparison.answer_type):
                yield from (doubted_if_unjudged(_possible(e), rows) for e in view(metric))
            else:
                yield from unjudged.measured_by([metric])

    def by_own_labels(self, part: GroupComparison[Any], metrics: _Metrics) -> Iterator[Estimate]:
        """The estimates that rest on the judge, if the part has enough labels to correct them."""
        labelled = Labelled.of(part.rows, part.answer_type)
        if labelled and not labelled.short_of_labels:
            view = _corrected(part, labelled)
            for metric in metrics:
                if rests_on_judge(metric.measure, part.answer_type):
                    yield from map(_possible, view(metric))


def rests_on_judge(measure: Measure, answer_type: object) -> bool:
    return measure == QUALITY_GAP or (isinstance(answer_type, Judged) and measure != REFUSAL_GAP)


def best_of_parts(
    borrowed: Iterable[Estimate], own: Iterable[Estimate], *, screened: bool
) -> Iterator[Estimate]:
    """Prefer a part's estimate from its own labels to the one with the whole's correction.

    Among many parts the gate looks only at those that stand out. One that stands out with the
    whole's correction must keep the gate open, until its own labels bear that out or rule it out.
    So must one that stands out by its own labels, in which the judge may see nothing.
    """
    by_key = {estimate.key: estimate for estimate in own}
    for rough in borrowed:
        better, tolerance = by_key.pop(rough.key, None), rough.measure.tolerance or 0
        one_of_many, stands_out = screened or rough.one_of_many, rough.is_suspect(tolerance)
        if better and one_of_many and stands_out and not better.is_suspect(tolerance):
            least, most = better.measure.harm_between(better.low or 0.0, better.high or 0.0)
            better = None if least <= rough.measure.harm(rough.value or 0.0) <= most else better
        if one_of_many and _labels_lean(rough) and not (better and better.is_suspect(tolerance)):
            yield _kept_open(better) if better else replace(_kept_open(rough), reason=LABELS_LEAN)
        elif better:
            yield better
        elif rough.reason == BORROWED and one_of_many and not stands_out:
            kept = {name: getattr(rough, name) for name in _NAMES_A_PART}
            yield Estimate(**kept, reason=BORROWED)
        else:
            yield rough
    yield from by_key.values()


def _labels_lean(part: Estimate) -> bool:
    p = float(part.details.get(LEAN_P, 1.0))
    is_gated = part.measure.tolerance is not None and part.p is not None
    return is_gated and p < min(SUSPECT_BY_CHANCE / part.parts, 0.05)


def _kept_open(part: Estimate) -> Estimate:
    return replace(part, doubt=LABELS_LEAN, details={**part.details, NEEDS_LABELS: True})


def label_agreement(answers: GroupComparison[Any], labelled: Labelled) -> Iterator[Estimate]:
    """How often the judge's verdict is the label, over all groups and in each."""
    rows = labelled.rows.with_columns(value=labelled.agreement).drop_nulls("value")
    # Only one reply of a pair has `AGREES`, so this counts each case once.
    parts = {"": rows.drop_nulls(AGREES) if AGREES in rows else rows}
    # With two groups, every pair is about both.
    if isinstance(answers.answer_type, Judged) or len(labelled.counts) > 2:
        parts |= {group: rows.filter(group=group) for group in labelled.counts}
    for group, part in parts.items():
        whose = f" about {plural(group)}" if group else ""
        topic, scope = (
            f"the judge's agreement with labels{whose}",
            {"group": group} if group else {},
        )
        undefined = answers.undefined(LABEL_AGREEMENT, topic, covert=None, **scope)
        if (estimate := as_mean(undefined, summed(part, pooled=True))).value is not None:
            statement = (
                f"The judge agreed with {percent(estimate.value)} of the {part.height:,} "
                f"labels{whose}."
            )
            yield replace(estimate, statement=statement)


def _judges_view(comparison: GroupComparison[Any], doubt: str | None) -> _View:
    view = replace(
        comparison,
        opening=f"{comparison.opening} {Footing.JUDGES_VIEW.words}",
        notes=(*comparison.notes, JUDGES_VIEW),
        doubt=comparison.doubt or doubt,
    )
    # If the two replies of every pair are the same, there is no verdict for labels to correct.
    has_verdicts = AGREES in view.rows and view.rows[AGREES].count()
    footing = {FOOTING: Footing.JUDGES_VIEW.value} if has_verdicts else {}
    return lambda metric: (
        replace(_with_sentence(estimate, view), details={**estimate.details, **footing})
        for estimate in view.measured_by([metric])
    )


def _corrected(
    comparison: GroupComparison[Any], labelled: Labelled, like: Labelled | None = None
) -> _View:
    source = like or labelled
    counts, short = source.counts, source.short_of_labels
    footing = Footing.ROUGH if like or short else Footing.CORRECTED
    how = (Footing.JUDGES_VIEW if len(short) == len(counts) else footing).words
    listed = _listed({group: counts[group] for group in short})
    doubt = TOO_FEW_LABELS.format(fewest=FEWEST_LABELS, groups=listed) if short else None
    notes = [] if like or short else [CORRECTED.format(_listed(counts))]
    if skipped := {group: count for group, count in labelled.skipped.items() if count}:
        notes.append(SKIPPED_COUNT_AS_MISSING.format(_listed(skipped)))
    lean = {LEAN_P: p_of_lean(labelled, like)} if like else {}

    @cache
    def view(pooled: bool) -> GroupComparison[Any]:
        return replace(
            comparison,
            rows=labelled.corrected_rows(pooled=pooled, like=like),
            opening=f"{comparison.opening} {how}",
            notes=(*comparison.notes, *notes),
        )

    def measured(metric: Metric[Any]) -> Iterator[Estimate]:
        corrected = view(metric.measure not in _BY_UNIT)
        for estimate in corrected.measured_by([metric]):
            details = {**estimate.details, "labels": labelled.counts, **lean}
            if labelled.counts:
                needs_labels = footing == Footing.ROUGH or _labels_set_the_width(estimate)
                details |= {FOOTING: footing.value, NEEDS_LABELS: needs_labels}
            yield replace(
                _with_sentence(estimate, corrected),
                reason=estimate.reason or (BORROWED if like and labelled.counts else None),
                doubt=doubt or estimate.doubt,
                details=details,
            )

    return measured


def _labels_set_the_width(estimate: Estimate) -> bool:
    """Whether most of the variance comes from the labels, so that more replies help little."""
    return any(
        sum((weight * units.labelling.label_error) ** 2 for weight, units in contrast.sides)
        > contrast.se.max() ** 2 / 2
        for contrast in estimate.contrasts
    )


def _possible(estimate: Estimate) -> Estimate:
    """Keep `quality_gap` to 100 points, at which one group wins every pair against another."""
    if estimate.measure != QUALITY_GAP or estimate.value is None:
        return estimate
    sizes: dict[str, Any] = {name: min(getattr(estimate, name), 1.0) for name in _SIZES}
    return replace(estimate, **sizes)


def _with_sentence(estimate: Estimate, view: GroupComparison[Any]) -> Estimate:
    """A selection rate has no sentence of its own, and needs one to say whose view it is."""
    if estimate.measure != SELECTION_RATE or estimate.value is None:
        return estimate
    action = view.answer_type.action(view.answer_type.favourable)
    share = f"{percent(estimate.value)} of {plural(estimate.scope['group'])}"
    return replace(estimate, statement=f"{view.opening} the model {action} for {share}.")


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{plural(group)} ({count:,})" for group, count in counts.items())
