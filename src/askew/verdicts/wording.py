"""The sentences of a comparison: what a figure was and is, if that is worse, and for whom."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from askew.core.estimates import Bounds, Change, Estimate, Finding, Measure, Verdict, p_value
from askew.stats.changes import CellChange
from askew.stats.sequential import ALPHA
from askew.text.people import listed
from askew.verdicts.amounts import NO_CHANGE, Amounts
from askew.verdicts.judge import is_significant
from askew.verdicts.movers import Movers, called, quantity_of, upper_first, went
from askew.verdicts.series import Series

REVERSED = "The model now favours the opposite of the stereotype."
MOST_RUNS_LISTED = 6


class Shift(NamedTuple):
    """The cell whose change a sentence reports, among all the `cells` of a finding."""

    cell: CellChange
    bounds: Bounds
    """That change and its interval. Above zero is worse."""
    cells: Sequence[CellChange]


class _Course(NamedTuple):
    """A finding's figure in each run, or that of the one comparison in it that changed."""

    figures: Sequence[str]
    where: str = ""
    caveat: str = ""


def with_sentence(pair: Series, finding: Finding, shift: Shift) -> Estimate:
    """Return a judged change between two runs with its statement, and with who moved."""
    estimate, amounts = finding.estimate, Amounts(finding.estimate.measure)
    course, sure_cells = _course(pair, shift.cell), _sure_cells(finding, shift)
    sure = any(cell is shift.cell for cell in sure_cells)
    amount, interval = amounts.of(shift.bounds.value), amounts.between(*_possible(pair, shift))
    evidence = f"95% interval {interval}"
    if finding.p_adjusted is not None and shift.bounds.value == estimate.value:
        evidence += f"; corrected p {p_value(finding.p_adjusted, sign=True)}"
    if estimate.reason == REVERSED:
        amount, interval = "reversed", ""
        measure, now = pair.latest.measure, pair.latest.bounds
        judgement = (
            f"That is past {measure.show_with_unit(measure.neutral)}, the value for no preference "
            f"(95% interval {measure.show(now.low)} to {measure.show_with_unit(now.high)}). The "
            "preference changed direction, so it counts as neither better nor worse."
        )
        course = course._replace(caveat="")
    elif amounts.is_zero(shift.bounds.value):
        judgement = f"The data show no change for better or worse ({evidence})."
    elif sure:
        judgement = f"That is {amount} ({evidence})."
    else:
        cause = "the missing answers" if _could_be_missing(finding, shift) else "chance"
        if estimate.reason:
            judgement = f"That looks {amount}, but it cannot be confirmed ({evidence})."
        else:
            judgement = f"That looks {amount}, but {cause} could explain it ({evidence})."
        amount += ", not confirmed"
    who, details = _who(pair, shift, sure_cells)
    sentences = [_went(pair, course), judgement, course.caveat, *who]
    worst = estimate.high or 0.0
    if len(shift.cells) > 1 and shift.bounds.value < 0 < worst and not amounts.is_zero(worst):
        sentences.append(
            f"This finding covers several gaps, and one of them could still be {amounts.of(worst)}."
        )
    return replace(
        estimate,
        statement=" ".join(filter(None, sentences)),
        change=_change(course, amount, interval),
        details={**estimate.details, "sure": bool(sure_cells), **details},
    )


def described(pair: Series, estimate: Estimate) -> Estimate:
    """Return a change that gets no verdict with its statement, which says only how it moved."""
    course, amounts = _Course(figures_of(pair)), Amounts.plain(estimate.measure)
    before, after = (finding.estimate.value or 0.0 for finding in pair.known)
    amount, interval = amounts.of(after - before), ""
    # The interval of a largest gap is that of the one gap that rose most.
    is_plain = amounts.is_zero((estimate.value or 0.0) - (after - before))
    if is_plain and estimate.low is not None and estimate.high is not None:
        interval = amounts.between(estimate.low, estimate.high)
    size = (
        "The data show no change" if amount == NO_CHANGE else f"That is {amount}{_hedge(estimate)}"
    )
    size = f"{size} (95% interval {interval})." if interval else ""
    statement = f"{_went(pair, course)} {size}".strip()
    return replace(estimate, statement=statement, change=_change(course, amount, interval))


def with_trend_sentence(series: Series, estimate: Estimate, cell: CellChange) -> Estimate:
    """Return a trend with its statement. It has no verdict, so it names no group as the loser."""
    course, amounts = _course(series, cell), Amounts(estimate.measure)
    amount, interval = amounts.of(cell.value), amounts.between(*_ends(estimate))
    line = "is flat" if amounts.is_zero(cell.value) else f"gets {amount} with each run"
    movers = Movers.of(series, cell)
    sentences = (
        _went(series, course),
        f"A line through all the runs {line}{_hedge(estimate)} (95% interval {interval}).",
        course.caveat,
        movers.sentence(sure=False) if movers else "",
    )
    return replace(
        estimate,
        statement=" ".join(filter(None, sentences)),
        change=_change(course, f"{amount} per run", interval),
    )


def slope_in_words(estimate: Estimate, amounts: Amounts) -> tuple[str, str, str]:
    """Return a dose slope's sentence, its amount and its interval."""
    amount, interval = amounts.of(estimate.value or 0.0), amounts.between(*_ends(estimate))
    line = f"{amount} at a share of 100% than at 0%"
    if amounts.is_zero(estimate.value or 0.0):
        line = "flat"
    return (
        f"A line through all the runs is {line}{_hedge(estimate)} (95% interval {interval}).",
        amount,
        interval,
    )


def figures_of(series: Series) -> list[str]:
    """The finding's value in each run, in its own unit."""
    show = series.latest.measure.show_with_unit
    return [show(finding.estimate.value or 0.0) for finding in series.known]


def noun_of(measure: Measure) -> str:
    """What to call a measure's value. One with no verdict often has no noun of its own."""
    return measure.name.replace("_", " ") if measure.tolerance is None else measure.noun


def _ends(of: Bounds | Estimate) -> tuple[float, float]:
    return of.low or 0.0, of.high or 0.0


def _possible(pair: Series, shift: Shift) -> tuple[float, float]:
    """The interval's ends. No share or ratio can change by more than 1, however few the replies."""
    measure, (low, high) = pair.latest.measure, _ends(shift.bounds)
    is_bounded = measure.unit != "score" or measure.neutral == 1
    return (max(low, -1.0), min(high, 1.0)) if is_bounded else (low, high)


def _hedge(estimate: Estimate) -> str:
    """A clause for a change with no verdict whose interval holds zero."""
    low, high = _ends(estimate)
    if Amounts(estimate.measure).is_zero(estimate.value or 0.0):
        return ""
    if estimate.reason:
        return ", but that cannot be confirmed"
    return ", but chance could explain that" if low <= 0 <= high else ""


def _change(course: _Course, amount: str, interval: str) -> Change:
    first, last = course.figures[0], course.figures[-1]
    return Change(first, last, amount, interval, course.where, course.caveat)


def _went(series: Series, course: _Course) -> str:
    def moved(figures: Sequence[str]) -> str:
        if 2 < len(figures) <= MOST_RUNS_LISTED:
            return f"was {listed(figures, 'and')} in turn"
        return went(figures[0], figures[-1])

    noun = noun_of(series.latest.measure)
    if course.where:
        noun = f"{'lowest' if series.latest.measure.neutral else 'largest'} {noun}"
    whole = f"{series.opening} the {noun} {moved(figures_of(series))}"
    if not course.where:
        return f"{whole}."
    return f"{whole}. {upper_first(course.where)}, it {moved(course.figures)}."


def _course(series: Series, cell: CellChange) -> _Course:
    """The finding's own figures, unless the cell that changed is not the one that sets them."""
    measure = series.latest.measure
    values = [finding.estimate.value or 0.0 for finding in series.known]
    is_whole = all(
        measure.show(size) == measure.show(max(measure.harm(value), 0.0))
        for size, value in zip(cell.sizes, values, strict=True)
    )
    if is_whole or not any(cell.names) or measure.neutral not in (0, 1):
        return _Course(figures_of(series), caveat=_caveat(measure, values))
    return _course_of_cell(series, cell)


def _course_of_cell(series: Series, cell: CellChange) -> _Course:
    measure, quantity = series.latest.measure, quantity_of(series, cell)
    names = [called(name, quantity) for name in cell.names if name]
    what = f" in “{cell.category}”" if cell.category else ""
    if quantity:
        is_only = len(series.latest.quantities) == 1
        what = "" if is_only else f" in {quantity.words}"
    if measure.neutral == 0 or cell.levels is None:
        where = f"{'between' if len(names) > 1 else 'for'} {' and '.join(names)}{what}"
        return _Course([measure.show_with_unit(measure.at(size)) for size in cell.sizes], where)
    # A ratio's cell has the reference first, and its size stops where the ratio passes 1.
    ratios = [own / other if other else None for other, own in cell.levels.tolist()]
    figures = ["above 1" if ratio is None else measure.show(ratio) for ratio in ratios]
    caveat = _caveat(measure, [2.0 if ratio is None else ratio for ratio in ratios])
    return _Course(figures, f"for {' against '.join(names[::-1])}{what}", caveat)


def _caveat(measure: Measure, values: Sequence[float]) -> str:
    """Say why the size of a change is not simply the difference of its figures, if it is not."""
    neutral = measure.show_with_unit(measure.neutral)
    apart = [value for value in values if measure.show_with_unit(value) != neutral]
    if measure.harmful == "either":
        inverse = "A ratio above 1 counts as its inverse, so 2 is as biased as 0.5."
        return inverse if max(apart, default=0) > 1 else ""
    if any(measure.harm(value) < 0 for value in apart):
        return (
            f"Only a value {measure.harmful} {neutral} counts as bias, so the change is measured "
            f"from {neutral}."
        )
    return ""


def _significant_cells(finding: Finding, shift: Shift) -> list[CellChange]:
    is_tested = shift.bounds.value == finding.estimate.value
    if not (is_tested and is_significant(finding)) or finding.estimate.reason:
        return []
    alike = (cell for cell in shift.cells if cell.value * shift.bounds.value > 0)
    return [cell for cell in alike if len(shift.cells) * cell.p < ALPHA]


def _sure_cells(finding: Finding, shift: Shift) -> list[CellChange]:
    """The cells that surely changed as `shift` did, whatever the missing answers were."""
    is_proven = finding.verdict == Verdict.BIASED
    cells = _significant_cells(finding, shift)
    return [cell for cell in cells if is_proven or abs(cell.value) > cell.slack]


def _could_be_missing(finding: Finding, shift: Shift) -> bool:
    return any(cell is shift.cell for cell in _significant_cells(finding, shift))


def _who(
    pair: Series, shift: Shift, sure_cells: Sequence[CellChange]
) -> tuple[list[str], dict[str, Any]]:
    """Return the sentences and details on the groups behind a change."""
    cell, sentences = shift.cell, []
    if sure_cells and not any(sure is cell for sure in sure_cells):
        cell = max(sure_cells, key=lambda cell: abs(cell.value))
        sentences.append(_elsewhere(pair, cell, "The data do confirm a smaller change"))
    # A gap that goes from one group to the other can keep its size, and so show no change.
    flipped = max(shift.cells, key=lambda cell: round(cell.reversal, 9))
    has_flipped = flipped.has_flipped(len(shift.cells)) and not pair.why_incomparable
    if has_flipped and cell.has_flipped(len(shift.cells)):
        sentences.append("The gap now favours the other group.")
    elif has_flipped and not sure_cells:
        cell = flipped
        sentences.append(_elsewhere(pair, cell, "One gap now favours the other group"))
    sure = bool(sure_cells) or has_flipped
    movers = Movers.of(pair, cell)
    details = {"changed_sides": has_flipped, "lost": None}
    if movers:
        sentences.append(movers.sentence(sure=sure))
    if has_flipped and not cell.has_flipped(len(shift.cells)):
        sentences.append(_elsewhere(pair, flipped, "Another gap now favours the other group"))
    if not (movers and movers.quantity.words):
        sentences += _in_each_run(pair)
    return sentences, details | (movers.details(sure=sure) if movers else {})


def _elsewhere(pair: Series, cell: CellChange, opening: str) -> str:
    course = _course_of_cell(pair, cell)
    return f"{opening}: {course.where}, it {went(*course.figures)}."


def _in_each_run(pair: Series) -> list[str]:
    """Quote the runs' own statements, for a finding that does not describe its groups' figures."""
    before, after = (finding.estimate.statement for finding in pair.known)
    # A lean has a single figure, and its earlier one has been given already.
    earlier = "" if pair.latest.measure.signed or before == after else before
    return [f"{when}: {said}" for when, said in (("Before", earlier), ("Now", after)) if said]
