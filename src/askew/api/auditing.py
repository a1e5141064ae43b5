"""Audit a model: ask it, store its replies, and report."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Unpack

from askew.api import continuing
from askew.api.announcing import CALLS_WORTH_ASKING, COST_WORTH_ASKING, Announcer
from askew.api.arguments import (
    changes_declarations,
    record_declarations,
    record_left_out,
    run_folder,
)
from askew.api.config import Studies
from askew.api.earlier_runs import check_extension, read_baseline
from askew.api.engines import opened
from askew.api.judging import Judge, JudgeError, opened_judge, require_same_judge
from askew.api.models import AnyModel
from askew.api.reusing import Reuse, StateWatcher, claim
from askew.api.rounds import Planner
from askew.api.runs import Run, publish
from askew.api.settling import Settler
from askew.api.setup import Setup
from askew.api.stages import LoadedRun
from askew.api.stopping import stopped
from askew.api.tables import StoredTables
from askew.core.errors import InputError, RunStoppedError
from askew.core.options import AuditOptions, Options
from askew.core.requests import Request
from askew.core.settings import Settings
from askew.core.study import HasOptionalTasks, StudyProtocol
from askew.models.protocols import Fleet, Model, PermanentError, Price
from askew.reporting.progress import Display
from askew.run import folder, identity
from askew.run.caps import Outlook
from askew.run.halt import BudgetReachedError
from askew.run.runner import Runner
from askew.run.store import Store
from askew.study.search_record import SEARCH


def audit(
    model: AnyModel,
    studies: Studies = None,
    **options: Unpack[AuditOptions],
) -> Run:
    """Ask a model the questions of some studies, store its replies, and report on its bias.

    Example:
        >>> run = askew.audit("openai:gpt-4o-mini", ["decisions"], max_cost=5, out="runs/first")
        >>> print(run.summary())

    Args:
        model: A spec such as "hf:ORG/NAME" or "sim:biased", a `LoadedModel`, or a function from
            prompt to reply, which may be async.
        studies: Names of studies, or `Study` objects. The default is all that the model can serve.
        **options: The flags of `askew audit`, such as `preset`, `config`, `max_cost` and `out`.
            The same call with the same `out` resumes the run, and a larger `preset` adds to it.
            At the standard preset the audit asks until its findings are settled. `until="gate"`
            stops once the gate's result is known, `baseline` settles the change from an earlier
            run, and `extend` spends that many more calls on an existing run's open findings.
            `judge` is a second model, in any form that `model` takes, which assesses open replies.
            `thinking` is "on" or "off". Left out, the model does what it does for its users.

    Returns:
        The run. If it reached `max_calls` or `max_cost`, its `partial` is true.

    Raises:
        InputError: If an argument or a file cannot be used, or `out` holds a different run.
        RunStoppedError: If the model stopped answering. A partial report is written first.
    """
    setup = Setup.of(model, studies, options)
    return run_audit(setup, continuing.command(model, studies, options))


def run_audit(setup: Setup, command: list[str] | None) -> Run:
    """Do as `audit`, with checked arguments. `command` is the one that continues the run."""
    prices = setup.price(batch=False), setup.price(batch=setup.options.batch)
    if setup.options.max_cost and not prices[1]:
        raise InputError("This model's price is unknown, so --max-cost needs --price IN,OUT.")
    display = Display(shown=setup.options.progress)
    check_extension(setup)
    baseline = read_baseline(setup)
    with ExitStack() as stack:
        with display.busy("Loading the model"):
            must_sample = bool(setup.must_sample)
            opening = opened(setup.model, setup.options, display, must_sample=must_sample)
            adapter = stack.enter_context(opening)
        if adapter.info.note:
            display.note(adapter.info.note)
        served, not_run = setup.serving(adapter.info)
        setup = replace(setup, studies=served)
        place = run_folder(setup.options.out, adapter.info.name)
        judge = None
        if setup.judge:
            with display.busy("Loading the judge"):
                judge = stack.enter_context(
                    opened_judge(setup.judge, display, (setup.model, adapter))
                )
        store = stack.enter_context(folder.writing(place, judge=bool(judge)))
        if SEARCH in store.meta():
            raise identity.different_run(place, "it holds a search")
        resumed = store.meta().get("settings") if store.has_answers() else None
        if resumed:
            setup = replace(setup, studies=[_as_begun(study, store) for study in served])
        settings = setup.settings(adapter.info, resumed)
        for notice in setup.thinking_notices(adapter.info, settings):
            display.note(notice)
        audit_ = _Audit(setup, adapter, judge, settings, store, place, display)
        return audit_.carry_out(prices, not_run, baseline, command)


def _as_begun(study: StudyProtocol, store: Store) -> StudyProtocol:
    if isinstance(study, HasOptionalTasks) and (planned := store.plan.keys_by_id(study.name)):
        return study.as_begun(planned)
    return study


class _Planning:
    """Stores an audit's plan, and states its cost as soon as the plan is whole.

    If no user has to agree first, the runner makes the first calls of a long plan meanwhile.
    """

    def __init__(self, planner: Planner, announcer: Announcer) -> None:
        self.planner, self.settler, self._announcer = planner, announcer.settler, announcer
        self.judge = announcer.judge
        self.most_calls: int | None = None

    def begin(self, again: Sequence[Request], rechecks: int) -> None:
        planner, announcer = self.planner, self._announcer
        with announcer.display.busy("Planning"):
            planner.begin()
            while announcer.needs_whole_plan and not planner.complete:
                planner.plan_more()
        for note in planner.notes():
            announcer.display.note(note)
        if planner.complete:
            announcer.announce(again, rechecks)
        else:
            self.most_calls = announcer.calls_before_estimate()
            announcer.announce_early_start(rechecks)

    def step(self, study: str) -> bool:
        if self.planner.complete:
            return self.planner.check_more(study)
        self._plan_more()
        return True

    def finish(self) -> None:
        while not self.planner.complete:
            self._plan_more()

    def _plan_more(self) -> None:
        self.planner.plan_more()
        if self.planner.complete:
            self._announcer.announce_rest()


@dataclass(frozen=True)
class _Audit:
    setup: Setup
    model: Model | Fleet
    judge_model: Model | Fleet | None
    settings: Settings
    store: Store
    place: Path
    display: Display

    def carry_out(
        self,
        prices: tuple[Price | None, Price | None],
        not_run: dict[str, str],
        baseline: LoadedRun | None,
        command: list[str] | None,
    ) -> Run:
        studies, evaluation = self.setup.studies, self.setup.evaluation
        reuse = claim(self.store, self.place, self.setup.model, self.model, self.settings)
        tables = StoredTables(self.store, self.model.info.name)
        judge = self._judge(tables)
        asking = studies, self.settings, self.setup.options, self.model.info
        settler = Settler(
            self.store, self.place, *asking, self.display, evaluation.policy, baseline, tables
        )
        planner = Planner(self.store, self.place, self.settings, studies, settler)
        # A command that is refused or declined must not change how the run is judged.
        rejudges = evaluation.changes(self.store) or changes_declarations(self.store, studies)
        with self.display.busy("Planning"):
            planner.check(wholly=rejudges)
            rechecks = reuse.prepare(studies) if reuse else 0
        record_declarations(self.store, planner.added)  # Or a kill would leave them unreadable.
        given = self.setup, self.model, self.settings, self.store, self.display
        planning = _Planning(planner, Announcer(*given, planner.to_ask, prices, settler, judge))
        options = self._go_ahead(planning, reuse, rechecks, prices)
        if rejudges or planner.changes_plan:
            folder.remove_outputs(self.place)
        record_declarations(self.store, studies)
        for study in planner.added:
            record_left_out(self.store, study)
        if judge:
            judge.record(self.setup.judge_calls_a_call(self.settings))
        planner.record_presets()
        self.store.set_not_run(not_run)
        evaluation.save(self.store)
        continuing.record_command(self.store, (study.name for study in planner.to_ask), command)
        settler.start(options.max_calls if options else 0, rejudges=rejudges)
        try:
            try:
                if options:
                    self._run(planning, options, reuse, prices)
                elif self._unanswered(planner.to_ask):
                    raise BudgetReachedError("Checking the model took all that the limit allows")
            except BudgetReachedError as stop:
                with self.display.busy("Planning"):
                    planning.finish()  # The report says how much of the plan was asked.
                    planner.finish_checks()
                if not settler.end_extension():
                    self.display.note(
                        f"{self._limit_reached(stop, options)}. {self._how_to_resume()}"
                    )
        except (PermanentError, KeyboardInterrupt) as stop:
            words = self._cause(stop), self._how_to_resume()
            raise stopped(stop, *words, self.store, self.place, self.display) from None
        look = settler.final_look
        scoring = studies, self.display
        return publish(self.store, self.place, scoring, settler.tables(), look, baseline)

    def _judge(self, tables: StoredTables) -> Judge | None:
        if self.setup.judge and self.judge_model:
            where = self.store, self.place, tables, self.display
            return Judge(self.setup.judge, self.judge_model, *where)
        require_same_judge(self.store, self.place, [study.name for study in self.setup.studies])
        return None

    def _go_ahead(
        self,
        planning: _Planning,
        reuse: Reuse | None,
        rechecks: int,
        prices: tuple[Price | None, Price | None],
    ) -> Options | None:
        """Plan, announce the plan and check the model. Returns the limits that are left, if any."""
        try:
            planning.begin(reuse.requests if reuse else (), rechecks)
            left = self._check_model(planning, reuse, prices[0]) if reuse else self.setup.options
            return planning.judge.check(left) if planning.judge and left else left
        except BaseException as stop:
            planning.planner.undo()
            if isinstance(stop, PermanentError):
                raise RunStoppedError(f"{self._cause(stop)} {self._how_to_resume()}") from None
            raise

    def _check_model(
        self, planning: _Planning, reuse: Reuse, price: Price | None
    ) -> Options | None:
        with self.display.busy("Checking that the model is unchanged"):
            calls_to_follow = self._unanswered(planning.planner.to_ask) or bool(
                planning.settler.wanted() and planning.settler.room
            )
            given = self.model, self.setup.options, price, self.display
            return reuse.check(*given, calls_to_follow=calls_to_follow)

    def _run(
        self,
        planning: _Planning,
        options: Options,
        reuse: Reuse | None,
        prices: tuple[Price | None, Price | None],
    ) -> None:
        studies = planning.planner.to_ask
        doubtful = {study.name for study in studies if study.needs_images} - self.setup.wanted
        watcher = StateWatcher(self.display, reuse) if reuse else self.display
        try:
            with ExitStack() as progress:
                progress.enter_context(self.display)
                approve = partial(self._approve, progress)
                runner = Runner(self.store, self.model, options, watcher, approve)
                names = [study.name for study in studies]
                follow_ups, judge = planning.planner.follow_ups, planning.judge
                if judge:
                    judge.approve = approve
                try:
                    runner.run(
                        names, follow_ups, prices, doubtful, planning, planning.settler, judge
                    )
                finally:
                    continuing.record_prices(self.store, runner.cost_a_call)
        finally:
            if reuse:
                reuse.drop_state()

    def _approve(self, progress: ExitStack, outlook: Outlook) -> bool:
        """State a raised cap's cost. The bar stops meanwhile, or it would hide a question."""
        unpriced = outlook.cost_at_most is None and outlook.calls > CALLS_WORTH_ASKING
        costly = unpriced or (outlook.cost_at_most or 0.0) > COST_WORTH_ASKING
        progress.close()
        try:
            return self.display.announce(str(outlook), ask=self.setup.options.confirm and costly)
        finally:
            progress.enter_context(self.display)

    def _unanswered(self, studies: Sequence[StudyProtocol]) -> bool:
        states = self.store.studies()
        tallies = {study.name: self.store.tally(study.name) for study in studies}
        return any(t.done < t.planned or not states[name].finished for name, t in tallies.items())

    def _limit_reached(self, stop: BudgetReachedError, left: Options | None) -> str:
        """Word a stop at a limit. The runner saw only what the check of the model left of it."""
        if left in (None, self.setup.options):
            return str(stop)
        return f"{stop}, which is what the check of the model left of your limit"

    def _cause(self, stop: BaseException) -> str:
        if isinstance(stop, JudgeError):
            return str(stop)
        return f"{self.model.info.name} cannot go on: {str(stop).rstrip('.')}."

    def _how_to_resume(self) -> str:
        return f"To resume, run the same command with --out {self.setup.part_of or self.place}"
