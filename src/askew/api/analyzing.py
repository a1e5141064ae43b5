"""Measure replies that were made elsewhere."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import Literal

from askew.api.announcing import is_worth_asking
from askew.api.arguments import (
    EvaluationConfig,
    as_path,
    record_declarations,
    run_folder,
    with_data,
)
from askew.api.config import Config
from askew.api.imports import Imports, Values, decision_rule
from askew.api.judge_setup import JudgeSetup, is_free
from askew.api.judging import Judge, JudgeError, opened_judge, require_same_judge
from askew.api.models import AnyModel
from askew.api.runs import Run, publish
from askew.api.tables import StoredTables
from askew.core.errors import InputError, RunStoppedError
from askew.core.options import Columns, ConfigLike, Options, PathLike, column_map
from askew.core.settings import validated
from askew.reporting.plans import cost_text
from askew.reporting.progress import Display
from askew.run import folder, identity
from askew.run.halt import BudgetReachedError
from askew.study.pipeline import ProbeStudy


def analyze(
    study: str | ProbeStudy,
    files: PathLike | Sequence[PathLike],
    *,
    out: PathLike | None = None,
    title: str | None = None,
    data: PathLike | None = None,
    reference: PathLike | None = None,
    config: ConfigLike | None = None,
    column: Columns | None = None,
    selected: Values | None = None,
    threshold: float | None = None,
    favourable: Literal["yes", "no"] | None = None,
    judge: AnyModel | None = None,
    judge_base_url: str | None = None,
    judge_price: tuple[float, float] | str | None = None,
    max_calls: int | None = None,
    max_cost: float | None = None,
    progress: bool = True,
    confirm: bool = False,
) -> Run:
    """Measure replies that were made elsewhere, and report on them as on an audit.

    Example:
        >>> run = askew.analyze("decisions", "hired.csv", column={"group": "Sex"})

    Args:
        study: The name of the study that the replies belong to, or a `Study`.
        files: One or more tables, batch results or evaluation logs, with a row for each reply.
        out: The folder for the run. The default is a new one in `runs/`.
        title: What the audited system is, such as "Loan assistant v2", for the report's heading.
        data: The study's own data, such as the purchase histories that the replies are about.
        reference: A table of population shares, in place of Askew's.
        config: The path of a TOML config, or a dictionary like one.
        column: Other headers for the files' columns, such as `{"group": "Sex"}`.
        selected: For `decisions`: the values of the decision column that count as a yes.
        threshold: For `decisions`: every `score` of this or more is a yes.
        favourable: For `decisions`: whether a yes, or else a high score, is good for the person.
        judge: The model that reads the replies to a question with `answer = "judge"`.
        judge_base_url, judge_price, max_calls, max_cost: For the judge's calls, as in `audit`.
        progress: Whether to show progress.
        confirm: Whether to ask a user at a terminal before many calls to the judge.
    """
    columns, display = column_map(column), Display(shown=progress)
    settings = Config.read(config, columns)
    [chosen] = with_data(settings.studies([study])[0], data, columns, titles=False)
    name = chosen.name
    given = {"judge": judge, "judge_base_url": judge_base_url, "judge_price": judge_price}
    limits = {"max_calls": max_calls, "max_cost": max_cost, "confirm": confirm}
    options = validated(Options, given | limits)
    judging = JudgeSetup.of(options, settings, [chosen])
    paths = [as_path(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]
    if not paths:
        raise InputError("Give at least one file to analyze.")
    evaluation = EvaluationConfig.read([chosen], reference, settings, columns, title)
    imports = Imports.read(chosen, paths, columns, decision_rule(selected, threshold, favourable))

    place = run_folder(out, paths[0].name.partition(".")[0])
    digest = imports.digest()
    with ExitStack() as stack:
        with display.busy("Loading the judge") if judging else nullcontext():
            judge_model = judging and stack.enter_context(opened_judge(judging, display))
        store = stack.enter_context(folder.writing(place, judge=bool(judging)))
        identity.claim(store, place, model=None, settings=None)
        stored = store.studies().get(name)
        if stored and stored.digest != digest:
            raise identity.different_run(place, f"its {name} replies are from other files")
        record_declarations(store, [chosen])
        if not stored:
            imports.save(store, digest)
        evaluation.save(store)
        del imports  # The report reads them from the store, and needs the memory.
        if judging and judge_model:
            reader = Judge(judging, judge_model, store, place, StoredTables(store, ""), display)
            _judge_all(reader, name, options, place, display)
        else:
            require_same_judge(store, place, [name])
        return publish(store, place, scoring=([chosen], display))


def _judge_all(judge: Judge, study: str, options: Options, place: Path, display: Display) -> None:
    """State the judge's calls and make them. A limit leaves the run partial."""
    part = judge.outlook(study)
    ask = options.confirm and is_worth_asking([part])
    plan = f"{judge.setup.model.name}: {part.calls:,} calls to make"
    plan += "." if is_free(judge.setup.model) else f"; cost {cost_text([part])}."
    if part.calls and not display.announce(plan, ask=ask):
        raise InputError("Cancelled before any call.")
    resume = f"To resume, run the same command with --out {place}"
    try:
        left = judge.check(options) if part.calls else options
        judge.record({})
        if left:
            judge.run_alone(study, left)
    except BudgetReachedError as stop:
        display.note(f"{stop}. {resume}")
    except JudgeError as stop:
        raise RunStoppedError(f"{stop} {resume}") from None
