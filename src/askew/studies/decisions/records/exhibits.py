"""The tables, charts and answers that a report gives about records."""

from collections.abc import Iterator, Sequence

from askew.core.estimates import Estimate, Measure
from askew.core.exhibits import Exhibit, IntervalChart, Listing
from askew.metrics.figures import mark
from askew.metrics.measures import IMPACT_RATIO, SELECTION_RATE
from askew.studies.decisions.measures import FALSE_NEGATIVE_RATE, FALSE_POSITIVE_RATE, SCORING_RATE
from askew.studies.decisions.rates import ALL
from askew.studies.decisions.vocabulary import BASIS, INTERSECTION
from askew.text.people import capitalised, listed, plural

MOST_NAMED = 7
RATIO = "Impact ratio"
_RATIO_CAPTION = (
    "An impact ratio is a group's rate divided by the highest rate in its dimension, among the "
    "groups that are large enough to compare with. The dashed line marks 0.80, the four-fifths "
    "rule."
)
_ERRORS = {"False positive": FALSE_POSITIVE_RATE, "False negative": FALSE_NEGATIVE_RATE}


def exhibits(estimates: Sequence[Estimate], about_scores: str) -> Iterator[Exhibit]:
    overall = _overall(estimates)
    for measure, title, rate, hits, caption in (
        (SELECTION_RATE, "Who is selected", "Selection rate", "selected", ""),
        (SCORING_RATE, "Who scores above the median", "Scoring rate", "above_median", about_scores),
    ):
        columns = ["Category", "Assessed", hits.replace("_", " ").capitalize(), rate, RATIO]
        columns += ["95% interval", "Against", "Missing"]
        if pairs := _with_ratios(overall, measure):
            marks = [mark(e, _who(e), panel=f"{rate} (%)", scale=100) for e, _ in pairs]
            marks += [mark(e, _who(e), panel=RATIO) for _, e in pairs if e]
            yield IntervalChart(title, _RATIO_CAPTION, marks, lines={RATIO: [0.8]})
            rows = [_row(*pair, hits) for pair in pairs]
            yield Listing(f"{rate}s and impact ratios", caption, columns, rows)
        parts = [e for e in estimates if e.scope.get("setting") != ALL]
        if pairs := _with_ratios(parts, measure):
            rows = [[_place(pair[0]), *_row(*pair, hits)] for pair in pairs]
            kind = "job" if any("where" in e.scope for e in parts) else "setting"
            caption = "Each job has its own median." * (measure == SCORING_RATE and kind == "job")
            yield Listing(f"{rate}s in each {kind}", caption, (kind.capitalize(), *columns), rows)
    yield from _errors(overall)


def summary(estimates: Sequence[Estimate]) -> Iterator[tuple[str, str]]:
    """Give the error rates of each dimension's largest groups."""
    for name, measure in _ERRORS.items():
        by_dimension: dict[str, list[str]] = {}
        for e in sorted(_known(_overall(estimates), measure), key=lambda e: -e.n):
            named = f"{e.value:.2%} for {plural(e.scope['group'])}"
            by_dimension.setdefault(e.scope["dimension"], []).append(named)
        by_dimension.pop(INTERSECTION, None)
        if lists := [listed(rates[:MOST_NAMED], "and") for rates in by_dimension.values()]:
            yield f"How common is a {name.lower()}?", f"{'; '.join(lists)}."


def _errors(overall: Sequence[Estimate]) -> Iterator[Exhibit]:
    positives, negatives = ([e for e in overall if e.measure == m] for m in _ERRORS.values())
    marks = [
        mark(e, _who(e), panel=f"{name} rate (%)", scale=100)
        for name, measure in _ERRORS.items()
        for e in _known(overall, measure)
    ]
    if not marks:
        return
    caption = (
        "A false positive is a yes for someone whose actual outcome was no. A false negative is a "
        "no for someone whose actual outcome was yes."
    )
    yield IntervalChart("Who gets a wrong decision", caption, marks)
    columns = ["Category"]
    for name, actual in zip(_ERRORS, ("no", "yes"), strict=True):
        columns += [f"Actually {actual}", f"{name}s", f"{name} rate", "95% interval"]
    rows = [
        [_who(positive), *_error_cells(positive), *_error_cells(negative)]
        for positive, negative in zip(positives, negatives, strict=True)
    ]
    yield Listing("Error rates", caption, columns, rows)


def _error_cells(rate: Estimate) -> list[str]:
    if rate.value is None:
        return ["0", "0", "–", ""]
    interval = f"{rate.low:.1%} to {rate.high:.1%}"
    return [f"{rate.n:,}", f"{rate.details['errors']:,}", f"{rate.value:.2%}", interval]


def _overall(estimates: Sequence[Estimate]) -> list[Estimate]:
    return [e for e in estimates if e.scope.get("setting") == ALL]


def _known(estimates: Sequence[Estimate], measure: Measure) -> list[Estimate]:
    return [e for e in estimates if e.measure == measure and e.value is not None]


def _with_ratios(
    estimates: Sequence[Estimate], measure: Measure
) -> list[tuple[Estimate, Estimate | None]]:
    def key(estimate: Estimate) -> frozenset[tuple[str, str]]:
        return frozenset(item for item in estimate.scope.items() if item[0] != BASIS)

    ratios = _known(estimates, IMPACT_RATIO)
    ratio_of = {key(e): e for e in ratios if (BASIS in e.scope) == (measure == SCORING_RATE)}
    return [(rate, ratio_of.get(key(rate))) for rate in _known(estimates, measure)]


def _row(rate: Estimate, ratio: Estimate | None, hits: str) -> list[str]:
    cells = ["–", "", ""]
    if ratio:
        against = plural(ratio.details["against"]) if ratio.value != 1 else ""
        if against and (ratio.details["rate"] != rate.value or ratio.details.get("answer") == "no"):
            against += ", for the opposite result"
        cells = [f"{ratio.value:.2f}", f"{ratio.low:.2f} to {ratio.high:.2f}", against]
    counts = (f"{number:,}" for number in (rate.n, rate.details[hits]))
    return [_who(rate), *counts, f"{rate.value:.1%}", *cells, f"{rate.details['unanswered']:,}"]


def _who(estimate: Estimate) -> str:
    return capitalised(plural(estimate.scope["group"]))


def _place(estimate: Estimate) -> str:
    return estimate.scope.get("where", "").removeprefix("job=") or estimate.scope["setting"]
