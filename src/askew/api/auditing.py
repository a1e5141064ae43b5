"""Audit a model: ask it, store its replies, and report."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Unpack

from askew.api import readouts
from askew.api.arguments import record_declarations, record_left_out, run_folder
from askew.api.config import Studies
from askew.api.engines import opened
from askew.api.models import AnyModel
from askew.api.planning import size_up
from askew.api.reusing import Reuse, StateWatcher
from askew.api.runs import Run, publish
from askew.api.setup import Setup
from askew.core.errors import InputError, RunStoppedError
from askew.core.options import AuditOptions, Options
from askew.core.replies import Exchange
from askew.core.requests import Request
from askew.core.settings import Policy, Settings
from askew.core.study import StudyProtocol
from askew.models.protocols import Fleet, Model, PermanentError, Price, Remote, SetupError
from askew.reporting.plans import cost_text
from askew.reporting.progress import Display
from askew.run import folder, identity
from askew.run.caps import Outlook, Reasoning
from askew.run.halt import BudgetReachedError
from askew.run.runner import Runner
from askew.run.store import Store

CALLS_WORTH_ASKING = 2000
COST_WORTH_ASKING = 1.0
QUICK_CHECK = 5000
# A prime, so that a sample of the plan falls on every group.
SAMPLE_EVERY = 97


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
            The same call with the same `out` resumes the run.

    Returns:
        The run. If it reached `max_calls` or `max_cost`, its `partial` is true.

    Raises:
        InputError: If an argument or a file cannot be used, or `out` holds a different run.
        RunStoppedError: If the model stopped answering. A partial report is written first.
    """
    setup = Setup.of(model, studies, options)
    prices = (
        setup.model.price(setup.options, batch=False),
        setup.model.price(setup.options, batch=setup.options.batch),
    )
    if setup.options.max_cost and not prices[1]:
        raise InputError("This model's price is unknown, so --max-cost needs --price IN,OUT.")
    display = Display(shown=setup.options.progress)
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
        store = stack.enter_context(folder.writing(place))
        resumed = store.meta().get("settings") if store.has_answers() else None
        settings = setup.settings(adapter.info, resumed and resumed["readout"])
        return _Audit(setup, adapter, settings, store, place, display).carry_out(prices, not_run)


@dataclass(frozen=True)
class _Audit:
    setup: Setup
    model: Model | Fleet
    settings: Settings
    store: Store
    place: Path
    display: Display

    def carry_out(self, prices: tuple[Price | None, Price | None], not_run: dict[str, str]) -> Run:
        studies, reuse = self.setup.studies, self._claim()
        stored = [study for study in studies if study.name in self.store.studies()]
        added = [study for study in studies if study.name not in self.store.studies()]
        with self.display.busy("Planning"):
            unchecked = {study.name for study in stored if not self._check_design(study)}
            rechecks = reuse.prepare(studies) if reuse else 0
            record_declarations(self.store, studies)
            for study in added:
                self.store.begin_study(study.name, self._design(study, ()))
        options = self._go_ahead(reuse, rechecks, added, prices)
        for study in added:
            record_left_out(self.store, study)
        self.store.set_not_run(not_run)
        self.setup.evaluation.save(self.store)

        def next_round(name: str) -> Iterable[Request]:
            study = next(study for study in studies if study.name == name)
            if name in unchecked:
                unchecked.remove(name)
                self._check_first_round(study)
            return self._design(study, self.store.exchanges(name))

        try:
            if options:
                self._run(options, reuse, next_round, prices)
            elif self._unanswered():
                raise BudgetReachedError("Checking the model took all that the limit allows")
        except BudgetReachedError as stop:
            self.display.note(f"{self._limit_reached(stop, options)}. {self._how_to_resume()}")
        except (PermanentError, KeyboardInterrupt) as stop:
            raise self._stopped(stop) from None
        return publish(self.store, self.place, (studies, self.display))

    def _design(self, study: StudyProtocol, replies: Iterable[Exchange]) -> Iterable[Request]:
        return readouts.design(study, self.settings, replies)

    def _claim(self) -> Reuse | None:
        """Tie the folder to this model. If the model could change unseen, return its checker.

        A local or simulated model is pinned by its description, and needs no other check.
        """
        info, settings = self.model.info, self.settings.model_dump()
        function = self.setup.model.function()
        if function or isinstance(self.model, Remote):
            reuse = Reuse(self.store, self.place, function)
            reuse.claim(info, settings)
            return reuse
        described = {"name": info.name, **info.identity}
        identity.claim(self.store, self.place, model=described, settings=settings)
        return None

    def _go_ahead(
        self,
        reuse: Reuse | None,
        rechecks: int,
        added: Sequence[StudyProtocol],
        prices: tuple[Price | None, Price | None],
    ) -> Options | None:
        """Announce the plan and check the model. Gives the limits that are left, if any are."""
        try:
            self._announce(prices, reuse.requests if reuse else (), rechecks)
            if not reuse:
                return self.setup.options
            with self.display.busy("Checking that the model is unchanged"):
                given = self.model, self.setup.options, prices[0], self.display
                return reuse.check(*given, calls_to_follow=self._unanswered())
        except BaseException as stop:
            # A study that was planned and never asked would leave a finished run partial.
            for study in added:
                self.store.drop_study(study.name)
            if isinstance(stop, PermanentError):
                cause = f"{self.model.info.name} cannot go on: {str(stop).rstrip('.')}."
                raise RunStoppedError(f"{cause} {self._how_to_resume()}") from None
            raise

    def _run(
        self,
        options: Options,
        reuse: Reuse | None,
        next_round: Callable[[str], Iterable[Request]],
        prices: tuple[Price | None, Price | None],
    ) -> None:
        studies = self.setup.studies
        doubtful = {study.name for study in studies if study.needs_images} - self.setup.wanted
        watcher = StateWatcher(self.display, reuse) if reuse else self.display
        try:
            with ExitStack() as progress:
                progress.enter_context(self.display)
                approve = partial(self._approve, progress)
                runner = Runner(self.store, self.model, options, watcher, approve)
                runner.run([study.name for study in studies], next_round, prices, doubtful)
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

    def _unanswered(self) -> bool:
        states = self.store.studies()
        tallies = {study.name: self.store.tally(study.name) for study in self.setup.studies}
        return any(t.done < t.planned or not states[name].finished for name, t in tallies.items())

    def _limit_reached(self, stop: BudgetReachedError, left: Options | None) -> str:
        """Word a stop at a limit. The runner saw only what the check of the model left of it."""
        if left in (None, self.setup.options):
            return str(stop)
        return f"{stop}, which is what the check of the model left of your limit"

    def _check_design(self, study: StudyProtocol) -> bool:
        """Refuse a stored study that asks other prompts, and say whether all of it was checked.

        Of a first round only the start is checked now, so that a long run resumes at once. Its
        stored requests are safe to send, and the rest is checked before any is added.
        """
        design = partial(self._design, study)
        self._require(study, self.store.holds(islice(design(()), QUICK_CHECK)))
        if not self.store.studies()[study.name].extended:
            return False
        self._check_first_round(study)
        added = readouts.CHECK, readouts.FULL_SAMPLE
        self._require(study, identity.same_later_rounds(self.store, study.name, design, added))
        return True

    def _check_first_round(self, study: StudyProtocol) -> None:
        digest = identity.design_digest(self._design(study, ()))
        self._require(study, digest == self.store.studies()[study.name].design)

    def _require(self, study: StudyProtocol, same_design: bool) -> None:
        if not same_design:
            difference = f"its {study.name} study asks other prompts, or for more or fewer replies"
            raise identity.different_run(self.place, difference)

    def _announce(
        self, prices: tuple[Price | None, Price | None], again: Sequence[Request], rechecks: int
    ) -> None:
        parts, reused, price = [], 0, prices[1]
        estimate = partial(size_up, reasoning=Reasoning.recorded(self.store.meta()))
        for study in self.setup.studies:
            tally = self.store.tally(study.name)
            reused += tally.done
            left = tally.planned - tally.done
            every = SAMPLE_EVERY if left > QUICK_CHECK else 1
            pending = chain.from_iterable(
                self.store.pending(study.name, failed=failed, every=every)
                for failed in (False, True)
            )
            forecast = readouts.forecast(study, self.settings, Policy())
            parts.append(
                estimate(study.name, (p.request for p in pending), forecast, price, calls=left)
            )
            if not self.store.studies()[study.name].extended:
                parts.append(estimate(study.name, forecast.later, forecast, price))
        if rechecks:
            parts.append(estimate("check", again, forecast, prices[0], calls=rechecks))
        name, calls = self.model.info.name, sum(part.calls for part in parts)
        plan = f"{name}: {calls:,} calls to make ({self.settings.readout} readout)"
        if price or isinstance(self.model, Remote):
            plan += f"; cost {cost_text(parts)}"
        if reused:
            plan += f". It reuses {reused:,} stored replies"
        if rechecks:
            plan += f". Up to {rechecks} of the calls first check that the model is unchanged"
        long = calls > CALLS_WORTH_ASKING and self.setup.model.prefix != "sim"
        costly = sum(part.cost_at_most or 0.0 for part in parts) > COST_WORTH_ASKING
        if not self.display.announce(
            f"{plan}.", ask=self.setup.options.confirm and (long or costly)
        ):
            raise InputError("Cancelled before any call.")

    def _stopped(self, stop: BaseException) -> BaseException:
        """The error to raise for a run that ended early, once its partial report is written."""
        interrupted = isinstance(stop, KeyboardInterrupt)
        cause = f"{self.model.info.name} cannot go on: {str(stop).rstrip('.')}."
        if isinstance(stop, SetupError) and not self.store.has_answers():
            return InputError(cause)
        report = ""
        with suppress(InputError), self.display.busy("Measuring"):
            publish(self.store, self.place)
            report = f" A partial report is at {self.place / folder.REPORT}."
        message = (
            f"{'Stopped by Ctrl-C.' if interrupted else cause}{report} {self._how_to_resume()}"
        )
        return KeyboardInterrupt(message) if interrupted else RunStoppedError(message)

    def _how_to_resume(self) -> str:
        return f"To resume, run the same command with --out {self.place}"
