"""Audit a model: ask it, store its replies, and report."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Unpack

from askew.api.arguments import record_left_out, run_folder
from askew.api.engines import opened
from askew.api.models import AnyModel
from askew.api.planning import size_up
from askew.api.runs import Run, publish
from askew.api.setup import Setup
from askew.core.errors import InputError, RunStoppedError
from askew.core.options import AuditOptions
from askew.core.requests import Request
from askew.core.settings import Policy, Settings
from askew.core.study import Study
from askew.models.loading import price_of
from askew.models.protocols import Fleet, Model, PermanentError, Price, Remote, SetupError
from askew.reporting.plans import cost_text
from askew.reporting.progress import Display
from askew.run import folder, identity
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
    studies: str | Sequence[str] | None = None,
    **options: Unpack[AuditOptions],
) -> Run:
    """Audit a model spec, a loaded model, or a function from prompt to reply, sync or async.

    The options are the flags of `askew audit`, and the same call on the same `out` resumes. A run
    that reaches `max_calls` or `max_cost` comes back with `partial` set. One that stops for another
    reason writes a partial report and raises `RunStoppedError`, or `KeyboardInterrupt`.
    """
    setup = Setup.of(model, studies, options)
    prices = (
        price_of(setup.model, setup.options, batch=False),
        price_of(setup.model, setup.options, batch=setup.options.batch),
    )
    if setup.options.max_cost and not prices[1]:
        raise InputError("This model's price is unknown, so --max-cost needs --price IN,OUT.")
    display = Display(shown=setup.options.progress)
    with ExitStack() as stack:
        with display.busy("Loading the model"):
            adapter = stack.enter_context(opened(setup, display))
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
        info, studies = self.model.info, self.setup.studies
        described = {"name": info.name, **info.identity}
        identity.claim(self.store, self.place, model=described, settings=self.settings.model_dump())
        unchecked = {study.name for study in studies} & self.store.studies().keys()
        with self.display.busy("Planning"):
            for study in studies:
                self._begin(study)
        self.store.set_not_run(not_run)
        self._announce(prices[1])
        self.setup.judging.save(self.store)

        def next_round(name: str) -> Iterable[Request]:
            study = next(study for study in studies if study.name == name)
            if name in unchecked:
                unchecked.remove(name)
                digest = identity.design_digest(study.design(self.settings, ()))
                self._require(study, digest == self.store.studies()[name].design)
            return study.design(self.settings, self.store.exchanges(name))

        try:
            with self.display:
                runner = Runner(self.store, self.model, self.setup.options, self.display)
                doubtful = {
                    study.name for study in studies if study.needs_images
                } - self.setup.wanted
                runner.run([study.name for study in studies], next_round, prices, doubtful)
        except BudgetReachedError as stop:
            self.display.note(f"{stop}. {self._how_to_resume()}")
        except (PermanentError, KeyboardInterrupt) as stop:
            raise self._stopped(stop) from None
        return publish(self.store, self.place, (studies, self.display))

    def _begin(self, study: Study) -> None:
        """Only the start of a stored design is checked now, so that a long run resumes at once.

        Its stored requests are safe to send, and the rest is checked before any is added.
        """
        requests = study.design(self.settings, ())
        if study.name in self.store.studies():
            self._require(study, self.store.holds(islice(requests, QUICK_CHECK)))
        else:
            self.store.begin_study(study.name, requests)
            record_left_out(self.store, study)

    def _require(self, study: Study, same_design: bool) -> None:
        if not same_design:
            raise identity.different_run(self.place, f"its {study.name} study asks other prompts")

    def _announce(self, price: Price | None) -> None:
        parts, reused = [], 0
        for study in self.setup.studies:
            tally = self.store.tally(study.name)
            reused += tally.done
            left = tally.planned - tally.done
            every = SAMPLE_EVERY if left > QUICK_CHECK else 1
            pending = chain.from_iterable(
                self.store.pending(study.name, failed=failed, every=every)
                for failed in (False, True)
            )
            forecast = study.forecast(self.settings, Policy())
            parts.append(
                size_up(study.name, (p.request for p in pending), forecast, price, calls=left)
            )
            if not self.store.studies()[study.name].extended:
                parts.append(size_up(study.name, forecast.later, forecast, price))
        name, calls = self.model.info.name, sum(part.calls for part in parts)
        plan = f"{name}: {calls:,} calls to make ({self.settings.readout} readout)"
        if price or isinstance(self.model, Remote):
            plan += f"; cost {cost_text(parts)}"
        if reused:
            # A change behind a function or a hosted name cannot be seen from here.
            plan += f". It reuses {reused:,} stored replies, so a changed model needs a new --out"
        long = calls > CALLS_WORTH_ASKING and not name.startswith("sim:")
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
