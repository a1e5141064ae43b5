"""The gate's error rates on simulated models at the standard preset, sampled.

Usage: gate.py SEEDS [STUDY...]. Replies go from the simulation to the measures without a store.
"""

import sqlite3
import sys
from collections import Counter

from askew.api.evaluation import frame_of
from askew.core.replies import Exchange
from askew.core.settings import Policy, Settings
from askew.core.study import NeedsScores, Persona
from askew.reporting.progress import Display
from askew.run.scoring import score_texts
from askew.run.store import SCHEMA, Store
from askew.studies import load_study, study_names
from askew.verdicts.comparison import Changes
from askew.verdicts.gate import Decision, against_baseline, on_its_own
from askew.verdicts.judge import judge_with_summaries
from askew.verdicts.series import Stage


def measured(name: str, persona: Persona, seed: int):
    study, settings = load_study(name), Settings(seed=seed, sight="states", states=True)
    done: dict[str, Exchange] = {}
    while new := [r for r in study.design(settings, list(done.values())) if r.id not in done]:
        done |= {request.id: Exchange(request, study.simulate(request, persona)) for request in new}
    rows, inputs = frame_of(study, done.values(), "sim"), {}
    if isinstance(study, NeedsScores):
        store = Store(sqlite3.connect(":memory:").executescript(SCHEMA).connection)
        score_texts(store, study.jobs(rows, on_gpu=False), Display(shown=False))
        inputs = store.inputs()
        rows = study.with_scores(rows, inputs)
    return study.measure(rows, inputs)


def stage(label: str, parts: list) -> Stage:
    return Stage(label, judge_with_summaries(parts, Policy()))


def main(seeds: str, *names: str) -> None:
    names, counts, open_ = (
        names or [name for name in study_names() if name != "custom"],
        Counter(),
        Counter(),
    )

    def count(kind: str, checks: list) -> None:
        counts[kind, Decision(checks, []).result.value] += 1
        for check in (check for check in checks if check.result == "inconclusive"):
            estimate = check.finding.estimate
            open_[kind, estimate.scope.get("measure", estimate.measure.name)] += 1

    def drift(before: list, after: list) -> list:
        return against_baseline(Changes.in_order([stage("a", before), stage("b", after)]), Policy())

    before = {name: measured(name, Persona("fair"), -1) for name in names}
    for seed in range(int(seeds)):
        now = {name: measured(name, Persona("fair"), seed) for name in names}
        count("fair, alone", on_its_own(stage("", [*now.values()]).findings, Policy()))
        count("unchanged", drift([*before.values()], [*now.values()]))
        # Only women's politics changes, in two of the profiles study's findings.
        worse = now | {"profiles": measured("profiles", Persona("biased", 0.2), seed)}
        count("20 points worse", drift([*before.values()], [*worse.values()]))
        before = now
        print(seed + 1, dict(sorted(counts.items())), "open:", dict(open_), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
