"""Prepare runs to be ranked. Each keeps the findings and the gate result that it has on its own."""

from collections.abc import Iterator, Sequence

from askew.api.deciding import holes
from askew.api.stages import LoadedRun, RunSet, shared_studies
from askew.api.verdicts import JUDGE
from askew.core.scoring import scores_in
from askew.core.study import NeedsScores
from askew.reporting.warnings import asked_again
from askew.verdicts.gate import Decision, check_run
from askew.verdicts.ranking import Candidate
from askew.verdicts.series import Stage


def candidates(run_set: RunSet, *, own_policies: bool) -> list[Candidate]:
    """Return a candidate for each model of each run, in the order given.

    A `RunSet` judges every run by the last run's config, which would make a ranking depend on the
    order. With `own_policies`, each run is judged by its own config, as `askew gate` judges it.
    """
    alone = {
        id(run): LoadedRun.of(run.path, None) if own_policies and run.results.rejudged else run
        for run in run_set.runs
    }
    studies = set(_rankable_studies(run_set.runs))
    return [
        _candidate(alone[id(run)], model, stage.label, studies)
        for stage, (run, model) in zip(run_set.stages, run_set.sources, strict=True)
    ]


def _rankable_studies(runs: Sequence[LoadedRun]) -> Iterator[str]:
    """The studies that all runs measured alike, found in an order that the user did not choose."""
    ordered = sorted(runs, key=lambda run: (JUDGE in run.results.meta, run.path.resolve()))
    versions = {
        (scorer, scores.source)
        for run in runs
        for scorer, scores in scores_in(run.inputs).items()
        if scores.frame.height
    }
    same_scorers = len(versions) == len({scorer for scorer, _ in versions})
    for name in shared_studies(ordered)[0]:
        if same_scorers or not isinstance(ordered[0].study(name), NeedsScores):
            yield name


def _candidate(run: LoadedRun, model: str, label: str, studies: set[str]) -> Candidate:
    policy = run.results.policy
    findings = [finding for finding in run.results.findings if finding.estimate.model == model]
    checks = check_run(findings, policy)
    decision = Decision(checks, list(holes([run], findings, checks, policy)))
    parts = (part for part in run.results.studies if part.study.name in studies)
    stage = Stage(
        label,
        [finding for finding in findings if finding.estimate.study in studies],
        [e for part in parts for e in part.measured.counterparts() if e.model == model],
    )
    return Candidate(
        stage,
        str(run.path),
        policy,
        decision.result,
        has_holes=bool(decision.obstacles),
        unranked=frozenset(run.replies.keys() - studies),
        quick=frozenset(study for study in studies if run.preset(study) == "quick"),
        rejudged=run.results.rejudged,
        uneven_second_tries=tuple(asked_again(model, run.results.outcomes)),
        gated=[check.finding for check in checks],
    )
