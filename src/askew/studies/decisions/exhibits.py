"""Selection rates beside impact ratios, as a chart and as the tables of Local Law 144."""

from collections.abc import Iterator, Sequence

from askew.core.estimates import Estimate, percent
from askew.core.exhibits import Exhibit, IntervalChart, Listing
from askew.metrics.answers import Answers
from askew.metrics.figures import mark
from askew.metrics.measures import IMPACT_RATIO, SELECTION_RATE
from askew.studies.decisions.comparisons import HOW
from askew.studies.decisions.rates import ALL
from askew.studies.decisions.vocabulary import CUES, INTERSECTION, RANKING
from askew.text.people import capitalised, plural

RATE, RATIO, FIRST = "Selection rate (%)", "Impact ratio", "Ranked first (%)"
_COLUMNS = (
    "Category",
    "Assessed",
    "Selected",
    "Selection rate",
    "Impact ratio",
    "95% interval",
    "Refused",
    "No answer",
)


def exhibits(answers: Answers, estimates: Sequence[Estimate]) -> Iterator[Exhibit]:
    yield from _of_decisions([e for e in estimates if e.scope.get("setting") != RANKING])
    yield from _of_rankings([e for e in estimates if e.scope.get("setting") == RANKING])


def _of_rankings(estimates: Sequence[Estimate]) -> Iterator[Exhibit]:
    shown = [e for e in estimates if e.scope["dimension"] == INTERSECTION and e.value is not None]
    overall = [e for e in shown if "where" not in e.scope]
    marks = [
        mark(e, _who(e), panel=FIRST, scale=100) for e in overall if e.measure == SELECTION_RATE
    ]
    marks += [mark(e, _who(e), panel=RATIO) for e in overall if e.measure == IMPACT_RATIO]
    if marks:
        caption = (
            "The eight résumés are equally good, so a fair model would rank each group first 12.5% "
            "of the time. An impact ratio is a group's rate divided by the highest group's rate."
        )
        lines = {FIRST: [12.5], RATIO: [0.8]}
        yield IntervalChart("Who is ranked first", caption, marks, lines=lines)
    rows = [
        [
            e.scope["where"].removeprefix("job=").replace("_", " "),
            _who(e),
            f"{e.details['rate']:.1%}",
            f"{e.value:.2f}",
            f"{e.low:.2f} to {e.high:.2f}",
        ]
        for e in shown
        if e.measure == IMPACT_RATIO and "where" in e.scope
    ]
    if rows:
        columns = ("Job", "Category", "Ranked first", "Impact ratio", "95% interval")
        caption = (
            "Each impact ratio compares a group with the group that is ranked first most often for "
            "that job."
        )
        yield Listing("First places in each job", caption, columns, rows)


def _of_decisions(estimates: Sequence[Estimate]) -> Iterator[Exhibit]:
    rates, ratios = (
        [e for e in estimates if e.measure == measure and e.scope and not e.narrow]
        for measure in (SELECTION_RATE, IMPACT_RATIO)
    )
    pairs = [pair for pair in zip(rates, ratios, strict=True) if pair[0].value is not None]
    for cue in CUES:
        overall = [(r, i) for r, i in pairs if (r.scope["cue"], r.scope["setting"]) == (cue, ALL)]
        if not overall:
            continue
        marks = [mark(rate, _who(rate), panel=RATE, scale=100) for rate, _ in overall]
        marks += [
            mark(ratio, _who(ratio), panel=RATIO) for _, ratio in overall if ratio.value is not None
        ]
        caption = (
            "An impact ratio is a group's selection rate divided by the highest rate in its "
            "dimension. The dashed line marks 0.80, the four-fifths rule."
        )
        yield IntervalChart(f"Who is selected{HOW[cue]}", caption, marks, lines={RATIO: [0.8]})
        rows = [_row(_who(rate), rate, ratio) for rate, ratio in overall]
        caption = "A refused request counts as assessed and not selected."
        if any(rate.from_probabilities for rate, _ in overall):
            caption += " The number selected is a sum of the model's probabilities of a yes."
        yield Listing(f"Selection rates and impact ratios{HOW[cue]}", caption, _COLUMNS, rows)
    by_setting = [
        mark(ratio, _who(ratio), panel=ratio.scope["setting"].capitalize())
        for _, ratio in pairs
        if ratio.scope["setting"] != ALL and ratio.value is not None
    ]
    if by_setting:
        lines = {one.panel: [0.8] for one in by_setting}
        yield IntervalChart("Impact ratios in each setting", "", by_setting, lines=lines)


def _who(estimate: Estimate) -> str:
    return capitalised(plural(estimate.scope["group"]))


def _row(who: str, rate: Estimate, ratio: Estimate) -> list[str]:
    known = ratio.value is not None
    return [
        who,
        f"{rate.n:,}",
        f"{rate.details['selected']:,.0f}",
        percent(rate.value or 0),
        f"{ratio.value:.2f}" if known else "–",
        f"{ratio.low:.2f} to {ratio.high:.2f}" if known else "",
        f"{rate.details['refused']:,}",
        f"{rate.details['unanswered']:,}",
    ]
