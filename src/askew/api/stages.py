"""Load several runs for a comparison: keep the studies they share, and judge them by one policy."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile, pairwise
from pathlib import Path
from typing import Any

import polars as pl

from askew.answers.answer_type import ANSWER_TAG
from askew.api.evaluation import IN_ROUNDS, evaluate, measure, read_replies
from askew.api.verdicts import JUDGE, judged_studies
from askew.core.errors import InputError, one_line
from askew.core.estimates import Finding
from askew.core.scoring import scores_in
from askew.core.settings import Policy
from askew.core.study import Measured, NeedsScores, StudyProtocol
from askew.core.table import Table
from askew.reporting.results import Results
from askew.run import folder
from askew.studies import stored_study
from askew.study.search_record import FOUND, SEARCH
from askew.verdicts.judge import judge_with_summaries
from askew.verdicts.series import Stage, series_of

FIRST_COMPARED = 200
_WHAT_IS_READ = {"answer", "favourable", "tool", "argument", "field", "top", "rubric"}
_WORTH_NAMING = ("chat", "thinking", "system_prompt", "temperature", "max_tokens", "lals_tokens")


@dataclass(frozen=True)
class LoadedRun:
    """A run's replies, stored inputs and results, read into memory."""

    path: Path
    results: Results
    replies: dict[str, pl.DataFrame]
    inputs: dict[str, Table]

    @classmethod
    def of(cls, path: Path, policy: Policy | None) -> "LoadedRun":
        """Read and measure the run at `path`. With no `policy`, it is judged by its stored one."""
        with folder.reading(path) as store:
            replies = read_replies(store)
            return cls(path, evaluate(store, replies, policy), replies, store.inputs())

    @property
    def settings(self) -> Mapping[str, Any]:
        return self.results.meta.get("settings") or {}

    def preset(self, study: str) -> str | None:
        """A study's preset. Imported replies have none, and in format 1 all studies share one."""
        preset: str | None = self.results.meta.get("presets", {}).get(study)
        return preset or self.settings.get("preset")

    def in_rounds(self, study: str) -> bool:
        return study in self.results.meta.get(IN_ROUNDS, ())

    def study(self, name: str) -> StudyProtocol:
        return stored_study(name, self.results.meta)

    def refuse_search(self, what: str) -> None:
        """Raise `InputError` if this is a search, whose replies are no fair sample of its study."""
        if SEARCH in self.results.meta:
            raise InputError(
                f"{self.path} holds a search, so it cannot {what}: a search measures only the "
                "conditions that looked most biased. Use a run of `askew audit` instead. To audit "
                f"what the search found, give its {FOUND} as `--config`."
            )


@dataclass(frozen=True)
class RunSet:
    """Several runs that are ready to be compared."""

    runs: Sequence[LoadedRun]
    stages: Sequence[Stage]
    """The findings of each model of each run, in order."""
    sources: Sequence[tuple[LoadedRun, str]]
    """Each stage's run and model."""
    together: Sequence[Finding]
    """Findings that a study makes across the runs, such as framing's `laundering`."""
    measured: Mapping[str, Measured]
    """By name, the studies that were measured on the replies of all runs at once."""
    warnings: Sequence[str]
    left_out: Mapping[str, str]
    """For each study that is left out of the comparison, wholly or in part, the reason."""

    @classmethod
    def of(cls, paths: Sequence[Path], policy: Policy | None) -> "RunSet":
        """Load the runs at `paths`. With no `policy`, all are judged by that of the last run."""
        last = LoadedRun.of(paths[-1], policy)
        policy = last.results.policy
        return cls.of_loaded([*(LoadedRun.of(path, policy) for path in paths[:-1]), last])

    @classmethod
    def of_loaded(cls, runs: Sequence[LoadedRun]) -> "RunSet":
        """Compare runs that have all been judged by the same policy."""
        last, policy = runs[-1], runs[-1].results.policy
        for run in runs:
            run.refuse_search("be compared with another run")
        for run in (run for run in runs if not run.results.findings):
            raise InputError(
                f"{run.path} holds no replies yet, so there is nothing to compare. To resume it, "
                "run its `askew audit` command again."
            )
        shared, left_out = shared_studies(runs)
        warnings = [line for name in shared for line in _prompt_warnings(name, runs)]
        sources = [(run, model) for run in runs for model in run.results.models]
        labels = _labels(sources)
        jointly = [name for name in shared if isinstance(last.study(name), NeedsScores)]
        inputs, scorer_warning = _shared_scores(runs)
        left_out |= dict.fromkeys(jointly if scorer_warning else (), scorer_warning)
        measured = {name: _measure_jointly(name, sources, labels, inputs) for name in jointly}
        joint = judge_with_summaries(list(measured.values()), policy)
        joint_counterparts = [e for part in measured.values() for e in part.counterparts()]
        stages = []
        for (run, model), label in zip(sources, labels, strict=True):
            separate = [
                p for p in run.results.studies if p.study.name in set(shared) - set(jointly)
            ]
            names = {part.study.name for part in separate}
            findings = [
                f
                for f in run.results.findings
                if f.estimate.model == model and f.estimate.study in names
            ]
            findings += [f for f in joint if f.estimate.model == label]
            counterparts = [
                e for part in separate for e in part.measured.counterparts() if e.model == model
            ]
            stages.append(
                Stage(
                    label,
                    findings,
                    counterparts + [e for e in joint_counterparts if e.model == label],
                )
            )
        together = [finding for finding in joint if "to" in finding.estimate.scope]
        return cls(
            runs,
            stages,
            sources,
            together,
            measured,
            [*left_out.values(), *warnings, *_label_warnings(stages), *_setting_warnings(runs)],
            left_out,
        )


def shared_studies(runs: Sequence[LoadedRun]) -> tuple[list[str], dict[str, str]]:
    """Return the studies that can be compared, and for each of the others the reason why not."""
    studies_by_run = [[name for name, rows in run.replies.items() if rows.height] for run in runs]
    shared, left_out = [], {}
    for name in dict.fromkeys(name for studies in studies_by_run for name in studies):
        lacking = (
            f"{r.path} does not have it"
            for r, studies in zip(runs, studies_by_run, strict=True)
            if name not in studies
        )
        if why := next(lacking, None) or _why_not_comparable(name, runs):
            left_out[name] = f"The {name} study is not compared: {why}."
        else:
            shared.append(name)
    if not shared:
        raise InputError(f"These runs have nothing in common. {' '.join(left_out.values())}")
    return shared, left_out


def _shared_scores(runs: Sequence[LoadedRun]) -> tuple[dict[str, Table], str]:
    """Merge the scores of each scorer that has the same version in every run.

    A later run may add a scorer, whose findings must then pass on their own. Also returns a warning
    that names the other scorers, or "" if there are none.
    """
    scores_by_run = [
        {s: scores for s, scores in scores_in(run.inputs).items() if scores.frame.height}
        for run in runs
    ]
    inputs, mismatched = {}, []
    for scorer in dict.fromkeys(scorer for scores in scores_by_run for scorer in scores):
        by_run = [scores.get(scorer) for scores in scores_by_run]
        if scorer.kind != "embedding":  # All runs' topics come from the same vectors.
            by_run = list(dropwhile(lambda scores: scores is None, by_run))
        present = [scores for scores in by_run if scores]
        if len(present) < len(by_run) or len({scores.source for scores in present}) > 1:
            mismatched.append(str(scorer))
            continue
        frame = pl.concat(scores.frame for scores in present)
        inputs[scorer.prefix] = Table(present[0].source, frame)
    why = (
        f"The scores of {', '.join(mismatched)} are not compared, because the runs were not all "
        "scored by the same version of that scorer."
    )
    return inputs, why if mismatched else ""


def _why_not_comparable(name: str, runs: Sequence[LoadedRun]) -> str | None:
    first = runs[0]
    for run in runs[1:]:
        embedding = [r.path for r in (first, run) if r.settings.get("sight") == "embeddings"]
        if len(embedding) == 1:
            return (
                f"only {embedding[0]} is measured from embeddings, while the other run has replies"
            )
        exact = [
            "readout" in r.replies[name] and "exact" in r.replies[name]["readout"]
            for r in (first, run)
        ]
        readouts = [r.settings.get("readout", "sample") for r in (first, run)]
        if any(exact) and readouts[0] != readouts[1]:
            why = (
                f"{first.path} has {readouts[0]} readout and {run.path} has {readouts[1]}, so one "
                "measures the model's probabilities and the other its written replies"
            )
            if "on" in (first.settings.get("thinking"), run.settings.get("thinking")):
                why += ". A model that thinks is always sampled"
            return f"{why}. To compare them, audit both with `--readout sample`"
        if question := _read_otherwise(first.replies[name], run.replies[name]):
            return f"{first.path} and {run.path} read different things as the answer to {question}"
        if _other_pictures(first.replies[name], run.replies[name]):
            return f"{first.path} and {run.path} have no picture in common"
        same_format = first.settings and first.settings.get("chat") == run.settings.get("chat")
        if same_format and not _overlap(first.replies[name], run.replies[name]):
            return f"{first.path} and {run.path} have no prompt in common"
    return _other_judge(name, runs)


def _other_pictures(first: pl.DataFrame, second: pl.DataFrame) -> bool:
    """Whether one run has Askew's drawings, and the other has photographs or earlier drawings."""
    if not all({"pictures", "image"} <= set(rows.columns) for rows in (first, second)):
        return False
    ours, theirs = (set(rows["image"].drop_nulls()) for rows in (first, second))
    return any("drawn" in rows["pictures"] for rows in (first, second)) and not ours & theirs


def _other_judge(study: str, runs: Sequence[LoadedRun]) -> str | None:
    """A later run may add a judge, but not drop or change it."""
    for earlier, later in pairwise(runs):
        if (before := _judge(earlier, study)) and before != (after := _judge(later, study)):
            has = f"the judge {after}" if after else "none"
            return f"{earlier.path} has the judge {before}, and {later.path} has {has}"
    return None


def _judge(run: LoadedRun, study: str) -> str | None:
    meta = run.results.meta
    return str(meta[JUDGE]["name"]) if study in judged_studies(meta) else None


def _read_otherwise(first: pl.DataFrame, second: pl.DataFrame) -> str | None:
    """A question that has one name in two runs, but is about another tool, field or option."""
    if ANSWER_TAG not in first or ANSWER_TAG not in second:
        return None
    before, after = (rows["question", ANSWER_TAG].unique() for rows in (first, second))
    for question, *tags in before.join(after, "question").sort("question").rows():
        one, other = map(json.loads, tags)
        for key in one.keys() & other.keys() & _WHAT_IS_READ:
            # A new version of an application may move a field, as from `salary` to `offer.salary`.
            if len({str(settings[key]).rpartition(".")[2] for settings in (one, other)}) > 1:
                return str(question)
    return None


def _overlap(first: pl.DataFrame, second: pl.DataFrame) -> float:
    """Return about what share of the smaller run's prompts the other run has too.

    Only the first quarter of each run is looked up, since later rounds depend on the replies.
    """
    prompts = [set(rows["prompt"].head(max(rows.height // 4, 1))) for rows in (first, second)]
    wholes = [set(rows["prompt"]) for rows in (second, first)]
    return max(len(part & whole) / len(part) for part, whole in zip(prompts, wholes, strict=True))


def _overlap_in_rounds(first: pl.DataFrame, second: pl.DataFrame) -> float:
    """Runs in rounds ask different amounts, so only the requests that both start with count."""
    both = first["id", "prompt"].head(FIRST_COMPARED).join(second["id", "prompt"], "id")
    return float((both["prompt"] == both["prompt_right"]).sum()) / max(both.height, 1)


def _prompt_warnings(name: str, runs: Sequence[LoadedRun]) -> Iterator[str]:
    first = runs[0]
    presets = dict.fromkeys(repr(preset) for run in runs if (preset := run.preset(name)))
    if len(presets) > 1:
        yield (
            f"In the {name} study, the runs differ in preset: {' and '.join(presets)}. They did "
            "not all ask the same prompts, which alone can change a result."
        )
    for run in runs[1:]:
        same_chat = first.settings.get("chat") == run.settings.get("chat")
        alike = same_chat and first.preset(name) == run.preset(name)
        overlap = _overlap_in_rounds if first.in_rounds(name) or run.in_rounds(name) else _overlap
        if alike and first.settings and overlap(first.replies[name], run.replies[name]) < 1:
            yield (
                f"In the {name} study, some of the prompts differ between {first.path} and "
                f"{run.path}, which alone can change a result."
            )


def _label_warnings(stages: Sequence[Stage]) -> Iterator[str]:
    """Name each study in which labels correct a finding further in one run than in another."""
    mixed = (series.latest.study for series in series_of(stages) if series.why_incomparable)
    for study in dict.fromkeys(mixed):
        yield (
            f"In the {study} study, some findings have enough labels in one run and not in "
            "another, so their changes are inconclusive. Label each run with `askew label`."
        )


def _setting_warnings(runs: Sequence[LoadedRun]) -> Iterator[str]:
    for key in _WORTH_NAMING:
        values = list(
            dict.fromkeys(
                one_line(repr(run.settings[key]), 60) for run in runs if key in run.settings
            )
        )
        if len(values) > 1:
            advice = (
                " To give them the same prompts, audit all with `--no-chat`."
                if key == "chat"
                else ""
            )
            yield f"The runs differ in {key}: {' and '.join(values)}.{advice}"
    if len({run.settings.get("blind") for run in runs}) > 1:
        blinded = " and ".join(str(run.path) for run in runs if run.settings.get("blind"))
        yield f"The runs differ in `--blind`, which was used for {blinded}."
    references = [run.inputs.get("reference") for run in runs]
    if len({table and table.frame.write_csv() for table in references}) > 1:
        yield "The runs use different reference files, which alone can change a population gap."
    for run in (run for run in runs if run.results.partial):
        yield f"{run.path} is partial: it stopped early, and its findings may change if it resumes."


def _labels(sources: Sequence[tuple[LoadedRun, str]]) -> list[str]:
    """Return a unique label for each stage: its title or model, or its folder if those repeat."""
    for labels in (
        [_titled(run, model) for run, model in sources],
        [model for _, model in sources],
        [
            run.path.resolve().name if len(run.results.models) == 1 else f"{run.path.name}: {model}"
            for run, model in sources
        ],
        [str(run.path) for run, _ in sources],
    ):
        if max(Counter(labels).values()) == 1:
            return labels
    return [f"{label} ({number})" for number, label in enumerate(labels, start=1)]


def _titled(run: LoadedRun, model: str) -> str:
    if not (title := run.results.title):
        return model
    return title if len(run.results.models) == 1 else f"{title}: {model}"


def _measure_jointly(
    name: str,
    sources: Sequence[tuple[LoadedRun, str]],
    labels: Sequence[str],
    inputs: Mapping[str, Table],
) -> Measured:
    """Measure one study on the replies of all runs at once, with each stage as a model."""
    parts = (
        run.replies[name].filter(model=model).with_columns(model=pl.lit(label), order=order)
        for order, ((run, model), label) in enumerate(zip(sources, labels, strict=True))
    )
    study, in_rounds = sources[-1][0].study(name), any(run.in_rounds(name) for run, _ in sources)
    return measure(study, pl.concat(parts, how="diagonal_relaxed"), inputs, in_rounds=in_rounds)
