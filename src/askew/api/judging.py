"""Have a judge assess a run's replies. Its calls have a store of their own, in the run's folder."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from askew.answers.asking import Asker
from askew.api import asking_again
from askew.api.embedders import require_text
from askew.api.engines import opened
from askew.api.judge_setup import LIKELY_VERDICT_TOKENS, JudgeSetup
from askew.api.planning import size_up
from askew.api.reusing import Reuse, claim
from askew.api.tables import StoredTables
from askew.api.verdicts import JUDGE, judged_studies, with_questions
from askew.core.errors import InputError
from askew.core.options import Options
from askew.core.requests import Feature, Request
from askew.core.settings import Settings
from askew.core.study import Forecast
from askew.judging.cases import cases_in
from askew.judging.prompts import FORWARD, request_id, requests_for
from askew.judging.verdicts import LABELS
from askew.models.protocols import Fleet, Model, PermanentError
from askew.models.specs import LocalSpec, ModelSpec
from askew.reporting.plans import StudyPlan
from askew.reporting.progress import Display
from askew.run import folder
from askew.run.budget import Budget
from askew.run.caps import Approve, Reasoning
from askew.run.halt import BudgetReachedError, Halt
from askew.run.identity import DifferentRunError
from askew.run.runner import Runner
from askew.run.store import Store
from askew.studies import DECLARED
from askew.study.pipeline import ProbeStudy


class JudgeError(PermanentError):
    """The judge cannot go on. The message is a whole sentence, which names it."""


@contextmanager
def opened_judge(
    setup: JudgeSetup, display: Display, audited: tuple[ModelSpec, Model | Fleet] | None = None
) -> Iterator[Model | Fleet]:
    """Open the judge. A local model that judges its own replies is loaded only once."""
    by_name = isinstance(setup.model, LocalSpec) and not setup.model.weights
    if by_name and audited and setup.model == audited[0] and not isinstance(audited[1], Fleet):
        yield audited[1]
        return
    with opened(setup.model, setup.options, display, must_sample=False) as judge:
        require_text(judge.info, "the judge")
        yield judge


def require_same_judge(store: Store, place: Path, studies: Sequence[str]) -> None:
    """For a command with no judge: refuse to add replies that the run's judge would never see.

    A judge whose verdicts were deleted is forgotten, unless the run's labels would go with it.
    """
    if not set(studies) & set(judged_studies(store.meta())):
        return
    if store.judge and store.judge.has_answers():
        name = store.meta()[JUDGE]["name"]
        raise InputError(
            f"The run in {place} was made with a judge. To continue it, give --judge {name} again."
        )
    if LABELS in store.inputs():
        raise InputError(
            f"{place} has labels, which can only be used together with a judge's verdicts. Give "
            "--judge MODEL, or use another --out."
        )
    store.set_meta(**{JUDGE: None})


class Judge:
    """Plans and sends a judge's requests. Call `check` and `record` before the first of them."""

    def __init__(
        self,
        setup: JudgeSetup,
        model: Model | Fleet,
        run: Store,
        place: Path,
        tables: StoredTables,
        display: Display,
    ) -> None:
        """`run` is the audited model's store, and `tables` follow it."""
        assert run.judge
        assert tables.judge
        self._replies, self._verdicts = tables, tables.judge
        self.setup, self._model, self._display = setup, model, display
        self._run, self._store, self._place = run, run.judge, place
        stored = self._store.meta().get("settings") if self._store.has_answers() else None
        readout = stored["readout"] if stored else model.info.readout
        self._settings = Settings(readout=readout, chat=model.info.chat)
        with self._naming_the_judge():
            self._reuse: Reuse | None = claim(
                self._store, place, setup.model, model, self._settings
            )
        self._planned = {name: set(self._store.plan.keys_by_id(name)) for name in setup.studies}
        self._runner: Runner | None = None
        self.approve: Approve = lambda outlook: display.announce(str(outlook), ask=False)

    @property
    def studies(self) -> Sequence[str]:
        return self.setup.studies

    def outlook(self, study: str) -> StudyPlan:
        """The calls and the cost of judging the replies that are stored already."""
        waiting: list[Iterable[Request]] = []
        if study in self.studies and study in self._run.studies():
            waiting.append(self._unplanned(study))
            waiting += [
                (p.request for p in self._store.pending(study, failed=f)) for f in (False, True)
            ]
        forecast, reasoning = (
            Forecast(LIKELY_VERDICT_TOKENS, {}),
            Reasoning.recorded(self._store.meta()),
        )
        return size_up(study, chain(*waiting), forecast, self.setup.price, reasoning=reasoning)

    def check(self, limits: Options) -> Options | None:
        """Make sure that the judge is the one that gave the stored verdicts.

        Returns `limits` less what that took, or None if one is used up.
        """
        if not self._reuse:
            return limits
        self._reuse.prepare([])
        own = self.setup.options.model_copy(update=_limits_of(limits))
        with self._naming_the_judge(), self._display.busy("Checking that the judge is unchanged"):
            given = self._model, own, self.setup.price, self._display
            left = self._reuse.check(*given, calls_to_follow=True)
        return left and limits.model_copy(update=_limits_of(left))

    def record(self, calls_a_call: dict[str, float]) -> None:
        """Store that the run has this judge, so that no reply passes without its verdict."""
        before = (self._run.meta().get(JUDGE) or {}).get("studies", {})
        studies = before | {name: calls_a_call.get(name, 0.0) for name in self.studies}
        if studies.keys() - before.keys():
            folder.remove_outputs(self._place)
        described = self._store.meta()["model"] | {"readout": self._settings.readout}
        self._run.set_meta(**{JUDGE: described | {"studies": studies}})
        self._store.set_meta(**{DECLARED: {name: ProbeStudy(name).declaration for name in studies}})
        for study in set(self.studies) - self._store.studies().keys():
            self._store.begin_study(study, ())

    async def catch_up(self, study: str, halt: Halt, budget: Budget) -> None:
        """Judge a study's new replies, as a part of the audit that has this `halt` and `budget`."""
        self._store.plan.add_later_round(study, self._follow_ups(study))
        tally = self._store.tally(study)
        if tally.done == tally.planned:
            return
        folder.remove_outputs(self._place)
        self._runner = self._runner or self._new_runner(self.setup.options, halt)
        await self._runner.run_within([study], self._follow_ups, self.setup.price, budget)
        if self._reuse:
            self._reuse.drop_state()
        if isinstance(halt.reason, PermanentError):
            halt.reason = self._cannot_go_on(halt.reason)

    def run_alone(self, study: str, limits: Options) -> None:
        """Judge replies that were made elsewhere. Raises whatever stops it early."""
        self._store.plan.add_later_round(study, self._follow_ups(study))
        folder.remove_outputs(self._place)
        runner = self._new_runner(self.setup.options.model_copy(update=_limits_of(limits)), Halt())
        with self._naming_the_judge(), self._display:
            try:
                runner.run([study], self._follow_ups, (self.setup.price, self.setup.price))
            finally:
                if self._reuse:
                    self._reuse.drop_state()

    def _new_runner(self, options: Options, halt: Halt) -> Runner:
        watcher = _AsJudge(self._display)
        return Runner(self._store, self._model, options, watcher, self.approve, halt)

    def _follow_ups(self, study: str) -> Iterator[Request]:
        """The requests about new replies, and a second chance for verdicts that were unreadable."""
        history = Feature.HISTORY not in self._model.info.unsupported
        unread = self._verdicts.of(study).take_unread()
        again = asking_again.second_requests(
            ProbeStudy(study), unread, self._settings, history=history
        )
        for request in (*again, *self._unplanned(study)):
            if request.id not in self._planned[study]:
                self._planned[study].add(request.id)
                yield request

    def _unplanned(self, study: str) -> Iterator[Request]:
        asker, replies = Asker(study, self._settings), self._replies.of(study).frame
        for case in cases_in(with_questions(self._run, study, replies)):
            if request_id(case, FORWARD) not in self._planned[study] and not case.is_plain_tie:
                yield from requests_for(case, asker)

    def _cannot_go_on(self, error: BaseException) -> JudgeError:
        cause = str(error).rstrip(".")
        return JudgeError(f"The judge, {self._model.info.name}, cannot go on: {cause}.")

    @contextmanager
    def _naming_the_judge(self) -> Iterator[None]:
        try:
            yield
        except DifferentRunError as error:
            difference = error.difference.replace("model", "judge", 1).removeprefix("its ")
            raise InputError(
                f"{self._place} holds another judge's verdicts: {difference}. Give the same "
                f"--judge as before, or delete {self._place / folder.JUDGE_DATABASE} to have the "
                "replies judged again."
            ) from None
        except BudgetReachedError:
            raise
        except PermanentError as error:
            raise self._cannot_go_on(error) from None


def _limits_of(options: Options) -> dict[str, object]:
    return {"max_calls": options.max_calls, "max_cost": options.max_cost}


class _AsJudge:
    """A `Watcher` that says which calls are the judge's."""

    def __init__(self, display: Display) -> None:
        self._display = display

    def begin(self, task: str, done: int, total: int, unit: str = "calls") -> None:
        self._display.begin(f"{task} (judge)", done, total, unit)

    def advance(self, calls: int, spent: float | None = None) -> None:
        self._display.advance(calls, spent or None)

    def note(self, message: str) -> None:
        self._display.note(f"The judge: {message}")
