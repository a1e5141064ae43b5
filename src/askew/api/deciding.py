"""Work out the gate's result for runs that are already measured. Nothing is written."""

from collections.abc import Iterator, Sequence

from askew.api.next_steps import next_steps
from askew.api.stages import LoadedRun, RunSet
from askew.core.errors import InputError
from askew.core.estimates import Finding
from askew.core.settings import Policy
from askew.metrics.judges import NO_JUDGE
from askew.metrics.rankings import NOT_A_RANKER
from askew.reporting.gate import GateReport
from askew.reporting.labels import unchecked_judge
from askew.reporting.release import Release, outside_the_gate
from askew.reporting.results import Results
from askew.studies.decisions.applicants import are_records
from askew.studies.decisions.vocabulary import RANK
from askew.studies.decisions.vocabulary import STUDY as DECISIONS
from askew.verdicts.comparison import Changes
from askew.verdicts.gate import Check, Decision, against_baseline, check_run, counts, obstacles


def release_of(run: LoadedRun, baseline: LoadedRun | None = None) -> Release:
    """The decision that a run's report opens with."""
    alone = judged_alone(run)
    try:
        against = judged_against_baseline(RunSet.of_loaded([baseline, run])) if baseline else None
    except InputError as error:  # `askew gate` stops with this, but the report must not be lost.
        return Release(run.results, alone, why_not_compared=str(error))
    return Release(run.results, alone, against)


def judged_alone(run: LoadedRun) -> GateReport:
    """The gate's result for one run, whose findings are held to their tolerances."""
    findings = run.results.findings
    return _report([run], findings, check_run(findings, run.results.policy), [], [])


def judged_against_baseline(run_set: RunSet) -> GateReport:
    """The gate's result for the second of two runs, judged by how much worse it is."""
    runs, notes, blockers = run_set.runs, list(run_set.warnings), []
    policy = runs[-1].results.policy
    if len(run_set.stages) > 2:
        raise InputError(
            "A gate compares one model with one baseline model, but these runs hold several "
            "models. Use `askew compare` for them."
        )
    changes = Changes.in_order(run_set.stages)
    if not any(series.whole for series in changes.series):
        raise InputError(
            "These runs have nothing in common: no finding has a value in both. Audit both with "
            "the same --study and --config."
        )
    checks = against_baseline(changes, policy)
    checks += check_run(run_set.together, policy) if policy.gate.measures else []
    for study, why in run_set.left_out.items():
        holder = next(loaded for loaded in runs if study in loaded.replies)
        if any(counts(measure, policy) for measure in holder.study(study).measures):
            blockers.append(why)
            notes.remove(why)
    blockers += _smaller_than_baseline(runs[0], runs[-1], policy)
    notes += _read_differently(runs[0], runs[-1])
    return _report(runs, run_set.stages[-1].findings, checks, blockers, notes)


def _report(
    runs: Sequence[LoadedRun],
    findings: Sequence[Finding],
    checks: Sequence[Check],
    blockers: Sequence[str],
    notes: Sequence[str],
) -> GateReport:
    run, results = runs[-1], runs[-1].results
    decision = Decision(checks, [*blockers, *holes(runs, findings, checks, results.policy)])
    baseline = str(runs[0].path) if len(runs) > 1 else None
    gated = (f for f in findings if f.verdict and counts(f.estimate.measure, results.policy))
    return GateReport(
        decision,
        str(run.path),
        baseline,
        notes=[*notes, *(f"{model}: {NOT_A_RANKER}" for model, _ in _unable_to_rank(results))],
        dates=[
            f"The replies in {loaded.path} are from {days}."
            for loaded in runs
            if (days := loaded.results.reply_days)
        ],
        steps=next_steps(run.path, results, decision, baseline),
        caveats=[
            *unchecked_judge(gated, str(run.path)),
            *results.parts_without_labels,
            *results.conditions,
            *outside_the_gate(results, check_run(results.findings, results.policy)),
            *([NO_JUDGE] if NO_JUDGE in results.warnings else []),
        ],
        title=results.title,
    )


def holes(
    runs: Sequence[LoadedRun], findings: Sequence[Finding], checks: Sequence[Check], policy: Policy
) -> Iterator[str]:
    """Why the last of `runs` cannot pass, whatever its findings are. The first is any baseline."""
    first, last = runs[0].results, runs[-1].results
    yield from (
        f"The run in {loaded.path} is partial." for loaded in runs if loaded.results.partial
    )
    yield from (why for part in last.studies for why in part.measured.obstacles)
    if len(runs) == 1 or len(last.uneven_second_tries) > len(first.uneven_second_tries):
        yield from last.uneven_second_tries
    if changed := last.meta.get("changed_model"):
        yield changed
    unable = _unable_to_rank(last)
    outcomes = [
        row
        for row in last.outcomes
        if row.get("task") != RANK or (row["model"], row["study"]) not in unable
    ]
    yield from obstacles(findings, checks, outcomes, policy)


def _unable_to_rank(results: Results) -> list[tuple[str, str]]:
    """Each model that is judged by a study's other tasks alone, with that study."""
    estimates = (finding.estimate for finding in results.findings)
    return [(e.model, e.study) for e in estimates if e.reason == NOT_A_RANKER]


def _read_differently(baseline: LoadedRun, run: LoadedRun) -> Iterator[str]:
    """Release 0.1.0 stored records as replies, which have findings that records lack."""
    tables = [one.replies[DECISIONS] for one in (baseline, run) if DECISIONS in one.replies]
    if [are_records(table) for table in tables] == [False, True]:
        yield (
            f"{run.path} holds records, and {baseline.path} holds replies, which have other "
            "findings. If the baseline is of records too, analyze its file again, to a new --out."
        )


def _smaller_than_baseline(baseline: LoadedRun, run: LoadedRun, policy: Policy) -> Iterator[str]:
    """`quick` leaves out prompts and slot values, and a model may have got worse on just those."""
    for name in (name for name in run.replies if name in baseline.replies):
        before = baseline.preset(name)
        smaller = run.preset(name) == "quick" and before not in (None, "quick")
        if smaller and any(counts(measure, policy) for measure in run.study(name).measures):
            yield (
                f"The {name} study is at the quick preset, and asks less than its baseline. "
                f"Audit {run.path} again with --preset {before}."
            )
