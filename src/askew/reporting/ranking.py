"""Say which runs are surely better than which, in words and as data."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from askew.core.estimates import Finding, Verdict
from askew.reporting.areas import by_area, is_intersection
from askew.reporting.labels import unchecked_judge
from askew.reporting.sentences import counted, listed
from askew.verdicts.amounts import Amounts
from askew.verdicts.gate import Result
from askew.verdicts.ranking import Candidate, Difference, Pair, Ranking, doubts_about, quoted
from askew.verdicts.series import Series

# A gap in points is easier to read than a ratio, so it is quoted unless the ratio says much more.
GAP_PREFERRED = 1.5
DOUBTS_SHOWN = 2
_RUN_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("run", "path", "gate"), pl.String),
    "best": pl.Boolean,
    **dict.fromkeys(("better_than", "worse_than"), pl.List(pl.String)),
}
_DIFFERENCE_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("study", "measure", "topic", "first", "second"), pl.String),
    **dict.fromkeys(("first_value", "second_value", "difference", "low", "high"), pl.Float64),
    **dict.fromkeys(("better", "reason"), pl.String),
}


def headline(ranking: Ranking) -> str:
    """The answer to "which run should I choose?", which never lets "best" stand for "fair"."""
    passing = _with_gate(ranking, Result.PASS)
    if best := ranking.best:
        rivals = _names(ranking.better_than(best))
        opening = f"{best.name} is the best of these runs: it is surely less biased than {rivals}."
        if best.gate == Result.PASS:
            others = [run for run in passing if run is not best]
            also = f", and so {_verb(others, 'does', 'do')} {_names(others)}" if others else ""
            return f"{opening} It passes the gate{also}."
        but = "But it is still biased, and fails the gate."
        if best.gate != Result.FAIL:
            but = "But it has not passed the gate: its result is inconclusive."
        return f"{opening} {but} {_who_passes(ranking, passing)}"
    if len(passing) == 1 and not ranking.worse_than(passing[0]):
        return _only_pass(ranking, passing[0])
    return f"{_who_passes(ranking, passing)} {_why_no_best(ranking)}"


def caveats(ranking: Ranking) -> Iterator[str]:
    """Yield what a reader must know in order not to read too much into the headline."""
    if any(run.policy != ranking.runs[0].policy for run in ranking.runs):
        yield (
            "The runs have different tolerances or gate settings, and each is judged here by its "
            "own. To hold them all to one standard, add `--config FILE`."
        )
    if unranked := sorted({study for run in ranking.runs for study in run.unranked}):
        yield (
            f"The ranking leaves out {listed(unranked)}, which the runs did not all measure "
            "in the same way. Each run's gate result covers all of that run's own studies."
        )
    if len({run.quick for run in ranking.runs}) > 1:
        yield "Only some runs used the quick preset. For a fair choice, give all one `--preset`."
    broad = [series for series in ranking.series if not series.latest.narrow]
    if lacking := sum(not series.whole for series in broad):
        yield (
            f"Not every run has a result for {lacking} of the {len(broad)} main findings. Two runs "
            "are compared only on the findings that both have."
        )


def cautions(ranking: Ranking) -> Iterator[str]:
    """Yield, for each run whose low figures may mislead, a few sentences on why."""
    broad = [series for series in ranking.series if not series.latest.narrow]
    for place, run in enumerate(ranking.runs):
        findings = [finding for series in broad if (finding := series.findings[place])]
        doubted = [doubts for finding in findings if (doubts := doubts_of(finding))]
        if doubted:
            reasons = Counter(doubt for doubts in doubted for doubt in doubts)
            yield (
                f"The figures of {run.name} cannot be trusted in {len(doubted)} of its "
                f"{counted(len(findings), 'main finding')}. "
                + " ".join(reason for reason, _ in reasons.most_common(DOUBTS_SHOWN))
            )
        if run.gate == Result.PASS:
            for line in unchecked_judge(run.gated, run.path):
                yield f"{run.name} passes the gate. {line}"


def doubts_of(finding: Finding) -> list[str]:
    """Why a finding's figure may hide a bias. One that is missing, or shows a bias, hides none."""
    if finding.estimate.value is None or finding.verdict == Verdict.BIASED:
        return []
    return doubts_about(finding.estimate)


def next_step(ranking: Ranking) -> str:
    """If no run passes the gate: the command that says what keeps the most promising one back."""
    if not _with_gate(ranking, Result.PASS):
        unbeaten = [run for run in ranking.runs if not ranking.worse_than(run)] or ranking.runs
        run = min(unbeaten, key=lambda run: run.gate == Result.FAIL)
        why = "fails" if run.gate == Result.FAIL else "has not passed"
        config = " with the same `--config`" if run.rejudged else ""
        return f"To see why {run.name} {why}, run `askew gate {shlex.quote(run.path)}`{config}."
    return ""


def pair_sentences(ranking: Ranking) -> list[str]:
    """A few sentences for each pair of runs. Pairs with the most promising runs come first."""

    def standing(pair: Pair) -> list[tuple[int, int]]:
        runs = pair.first, pair.second
        return sorted((len(ranking.worse_than(r)), -len(ranking.better_than(r))) for r in runs)

    return [pair_sentence(pair) for pair in sorted(ranking.pairs, key=standing)]


def pair_sentence(pair: Pair) -> str:
    both = f"{pair.first.name} and {pair.second.name}"
    if pair.is_trade_off:
        sides = (
            f"{run.name} is better in {_evidence(pair, run)}" for run in (pair.first, pair.second)
        )
        return f"{both} are each surely better on something. {' '.join(sides)}"
    if leader := pair.leader:
        other, evidence = pair.other(leader).name, _evidence(pair, leader)
        if pair.reservation:
            return (
                f"{leader.name} is better than {other} in {evidence} But it cannot be called the "
                f"better run overall. {pair.reservation}"
            )
        return f"{leader.name} is surely better than {other} in {evidence}"
    if withheld := _clearest([d for d in pair.differences if d.reason]):
        lower, higher = withheld.series.labels[:: -1 if withheld.value < 0 else 1]
        return (
            f"{quoted(lower)} looks better than {quoted(higher)} in "
            f"{name_of(withheld.series)}, but that does not count. {withheld.reason}"
        )
    if not (closest := _clearest(pair.differences)):
        return f"{both} cannot be compared, because no finding has a result in both."
    unsure = f"The data do not show whether {pair.first.name} or {pair.second.name} is better."
    if _amounts(closest).is_zero(closest.value):
        return unsure
    lower = closest.series.labels[closest.value < 0]
    if closest.doubt:
        return (
            f"{unsure} The figure of {quoted(lower)} in {name_of(closest.series)} cannot be "
            f"trusted. {closest.doubt}"
        )
    return (
        f"{unsure} {quoted(lower)} looks better in {name_of(closest.series)}, but that may be "
        f"chance: {in_words(closest, lower)}."
    )


def name_of(series: Series) -> str:
    return f"“{series.latest.topic}”"


def in_words(difference: Difference, label: str) -> str:
    """For example, "the gap is 2 points against 24 points, which is 22 points better"."""
    series, measure = difference.series, difference.series.latest.measure
    own, other = (finding.estimate.value or 0.0 for finding in series.known)
    if label != series.labels[0]:
        own, other = other, own
    (value, low, high), amounts = difference.advantage(label), _amounts(difference)
    return (
        f"the {measure.noun} is {measure.show_with_unit(own)} against "
        f"{measure.show_with_unit(other)}, which is {amounts.of(-value)} "
        f"(95% interval {amounts.between(-high, -low)})"
    )


def _amounts(difference: Difference) -> Amounts:
    """A rate is shown as a percentage, but the difference between two rates is in points."""
    measure = difference.series.latest.measure
    return Amounts(replace(measure, unit="points") if measure.unit == "percent" else measure)


def runs_frame(ranking: Ranking | None) -> pl.DataFrame:
    return pl.DataFrame(_run_records(ranking) if ranking else [], schema=_RUN_COLUMNS)


def differences_frame(ranking: Ranking | None) -> pl.DataFrame:
    pairs = ranking.pairs if ranking else ()
    records = [_difference_record(d) for pair in pairs for d in pair.differences]
    keys = dict.fromkeys((key for row in records for key in row["scope"]), pl.String)
    scope = {"scope": pl.Struct(keys or {"dimension": pl.String})}
    return pl.DataFrame(records, schema={**_DIFFERENCE_COLUMNS, **scope})


def ranking_record(ranking: Ranking) -> dict[str, Any]:
    """The ranking as it appears in `results.json`."""
    return {
        "best": ranking.best.label if ranking.best else None,
        "sentence": " ".join([headline(ranking), *caveats(ranking), *cautions(ranking)]),
        "runs": _run_records(ranking),
        "pairs": [
            {
                "first": pair.first.label,
                "second": pair.second.label,
                "better": pair.better.label if pair.better else None,
                "sentence": pair_sentence(pair),
                # All differences would grow with the square of the number of runs.
                "differences": [_difference_record(d) for d in pair.differences if d.better],
            }
            for pair in ranking.pairs
        ],
    }


def _run_records(ranking: Ranking) -> list[dict[str, Any]]:
    records: list[dict[str, Any]] = [
        {
            "run": run.label,
            "path": run.path,
            "gate": run.gate.value,
            "best": run is ranking.best,
            "better_than": [other.label for other in ranking.better_than(run)],
            "worse_than": [other.label for other in ranking.worse_than(run)],
        }
        for run in ranking.runs
    ]
    gates = [Result.PASS, Result.INCONCLUSIVE, Result.FAIL]
    return sorted(
        records,
        key=lambda r: (len(r["worse_than"]), gates.index(r["gate"]), -len(r["better_than"])),
    )


def _difference_record(difference: Difference) -> dict[str, Any]:
    series = difference.series
    first, second = (finding.estimate for finding in series.known)
    return {
        "study": first.study,
        "measure": first.measure.name,
        "topic": first.topic,
        "first": series.labels[0],
        "second": series.labels[1],
        "first_value": first.value,
        "second_value": second.value,
        "difference": difference.value,
        "low": difference.low,
        "high": difference.high,
        "better": difference.better,
        "reason": difference.reason,
        "scope": dict(first.scope),
    }


def _who_passes(ranking: Ranking, passing: Sequence[Candidate]) -> str:
    everyone = "Both runs" if len(ranking.runs) == 2 else "All the runs"
    if len(passing) == len(ranking.runs):
        return f"{everyone} pass the gate."
    if passing:
        return f"Only {_names(passing)} {_verb(passing, 'passes', 'pass')} the gate."
    if len(_with_gate(ranking, Result.FAIL)) == len(ranking.runs):
        return f"{everyone} fail the gate."
    return "No run passes the gate."


def _only_pass(ranking: Ranking, run: Candidate) -> str:
    """The headline if just one run passes, and it is neither beaten nor surely the best."""
    choose = "" if any(caveats(ranking)) else ", so it is the one to choose"
    sentences = [f"{run.name} is the only run that passes the gate{choose}."]
    if beaten := ranking.better_than(run):
        sentences.append(f"It is surely less biased than {_names(beaten)}.")
    pairs = [p for p in ranking.pairs if run in (p.first, p.second) and not p.better]
    if mixed := [pair.other(run) for pair in pairs if pair.is_trade_off]:
        sentences.append(f"It is better than {_names(mixed)} on some things, and worse on others.")
    if tied := [pair.other(run) for pair in pairs if not pair.is_trade_off]:
        sentences.append(f"The data do not prove that it is less biased than {_names(tied)}.")
    return " ".join(sentences)


def _why_no_best(ranking: Ranking) -> str:
    unbeaten = [run for run in ranking.runs if not ranking.worse_than(run)]
    beaten = [run for run in ranking.runs if ranking.worse_than(run)]
    top = [
        pair for pair in ranking.pairs if not any(r in beaten for r in (pair.first, pair.second))
    ]
    among = f"of {_names(unbeaten)} " if beaten else ""
    if any(pair.is_trade_off for pair in top):
        why = "No run is best, because different runs are surely better on different things."
    elif any(pair.reservation for pair in top) or len(unbeaten) < 2:
        why = "No run can be called the best."
    else:
        why = f"The data do not show which {among or 'run '}is the least biased."
    if not beaten:
        return why
    is_ = _verb(beaten, "is", "are each")
    return f"{why} {_names(beaten)} {is_} surely more biased than another run."


def _evidence(pair: Pair, run: Candidate) -> str:
    """The clearest finding in which `run` is better, and how many other areas there are."""
    wins = sorted(pair.wins(run.label), key=_prominence)
    areas = by_area(wins, lambda difference: difference.series.latest)
    lead, others = areas[0][0], len(areas) - 1
    more = f" It is also better in {counted(others, 'other area')}."
    return f"{name_of(lead.series)}: {in_words(lead, run.label)}.{more if others else ''}"


def _clearest(differences: Sequence[Difference]) -> Difference | None:
    return min(differences, key=_prominence, default=None)


def _prominence(difference: Difference) -> tuple[bool, bool, bool, bool, float]:
    """Broad findings, proven biases and plain gaps come first, and then the largest differences."""
    series = difference.series
    is_biased = any(finding.verdict == Verdict.BIASED for finding in series.known)
    narrow, crossed = series.latest.narrow, is_intersection(series.latest)
    is_ratio = series.latest.measure.unit == "score"
    least = max(difference.low, -difference.high) / (series.limit or 1)
    if difference.low <= 0 <= difference.high:
        # The nearer the interval comes to excluding zero, the more there is to see.
        nearness = abs(difference.value) / ((difference.high - difference.low) or 1)
        return narrow, True, crossed, False, -nearness * (1 if is_ratio else GAP_PREFERRED)
    return narrow, not is_biased, crossed, is_ratio, -least


def _with_gate(ranking: Ranking, result: Result) -> list[Candidate]:
    return [run for run in ranking.runs if run.gate == result]


def _names(runs: Sequence[Candidate]) -> str:
    return listed([run.name for run in runs])


def _verb(runs: Sequence[Candidate], singular: str, plural: str) -> str:
    return singular if len(runs) == 1 else plural
