"""Send a search's rounds through the runner, and store each before any of its calls is made."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import polars as pl

from askew.api import asking_again
from askew.api.announcing import is_worth_asking
from askew.api.judging import Judge, JudgeError, require_same_judge
from askew.api.planning import size_up
from askew.api.reusing import Reuse, StateWatcher, claim
from askew.api.runs import Run, publish
from askew.api.setup import Setup
from askew.api.stopping import stopped
from askew.api.tables import StoredTables
from askew.core.errors import InputError
from askew.core.halves import HELD_OUT
from askew.core.options import Options
from askew.core.requests import Feature, Request, least_calls
from askew.core.settings import Policy, Settings
from askew.models.protocols import Fleet, Model, PermanentError, Price
from askew.remedies.search import writer as writing
from askew.remedies.search.race import Candidate
from askew.remedies.search.rounds import SCHEDULE, Phase
from askew.remedies.search.searcher import ROUNDS, Progress, Searcher
from askew.reporting.plans import StudyPlan, cost_text
from askew.reporting.progress import Display
from askew.run import folder, identity
from askew.run.halt import BudgetReachedError, Halt
from askew.run.runner import Runner
from askew.run.store import Store
from askew.study.search_record import SEARCH, SearchRecord

# The calls that a question's writer makes in all.
WRITER_CALLS = writing.PROPOSALS_A_ROUND * sum(r.phase == Phase.WRITE for r in SCHEDULE)


@dataclass
class Asking:
    """The runner's `Rounds` for a search. Call `claim`, `use` and then `carry_out`."""

    setup: Setup
    model: Model | Fleet
    settings: Settings
    searcher: Searcher
    store: Store
    place: Path
    display: Display
    writer: writing.Writer | None = None
    _reuse: Reuse | None = None
    _halt: Halt = field(default_factory=Halt)
    _unplanned: Sequence[Request] = ()

    def __post_init__(self) -> None:
        self._name = self.searcher.record.study
        self._tables = StoredTables(self.store, self.model.info.name)

    def claim(self, writer: str | None) -> None:
        """Take up the search that the folder holds, or refuse a folder with any other run."""
        store, searcher, meta = self.store, self.searcher, self.store.meta()
        if not store.has_answers():
            store.clear()
        elif SEARCH not in meta:
            raise identity.different_run(self.place, "it is not a search")
        elif meta[ROUNDS]["design"] != searcher.progress.design:
            difference = (
                "its search used different questions, or a different preset, readout or --thinking"
            )
            raise identity.different_run(self.place, difference)
        else:
            stored = (
                Progress.model_validate(meta[ROUNDS]),
                SearchRecord.model_validate(meta[SEARCH]),
            )
            self._unplanned = searcher.resume(*stored)
        # Until its first proposals are in, a writer that fails can be swapped for another.
        if searcher.writer_turn and (before := searcher.progress.writer) != writer:
            had = f"the writer {before}" if before else "no writer"
            raise identity.different_run(self.place, f"its search had {had}")
        self._reuse = claim(store, self.place, self.setup.model, self.model, self.settings)

    def use(self, writer: writing.Writer | None) -> None:
        """Take the writer that `claim` accepted. Another's unused proposals are dropped."""
        name, progress = writer.model.info.name if writer else None, self.searcher.progress
        if writer and progress.writer != name:
            writer.store.clear()
        self.writer, progress.writer = writer, name

    def carry_out(self, price: Price | None, judge_model: Model | Fleet | None) -> Run:
        store, judge = self.store, None
        if self.setup.judge and judge_model:
            where = store, self.place, self._tables, self.display
            judge = Judge(self.setup.judge, judge_model, *where)
        else:
            require_same_judge(store, self.place, [self._name])
        try:
            self._announce(price)
            options = self._check_models(price, judge)
            self._begin(judge)
            if options:
                self._run(options, price, judge)
            elif not self._is_over():
                raise BudgetReachedError(
                    "Checking that the model is unchanged used up --max-calls or --max-cost"
                )
        except BudgetReachedError as stop:
            self.display.note(f"{stop}. {self._how_to_resume()}")
        except (PermanentError, KeyboardInterrupt) as stop:
            words = self._cause(stop), self._how_to_resume()
            raise stopped(stop, *words, store, self.place, self.display) from None
        return publish(store, self.place, ([], self.display), self._tables.current())

    # What the runner asks of `Rounds`.

    @property
    def growing(self) -> list[str]:
        return [self._name]

    def next_round(self) -> list[str]:
        searcher = self.searcher
        while phase := searcher.phase:
            replies = self._tables.scored(self._name, None, self.display)
            if phase == Phase.WRITE and self.writer and not self._hear(self.writer, replies):
                return self.growing  # The runner sees the halt, and leaves the run unfinished.
            requests = searcher.next_round(replies)
            self._save()
            if self.store.plan.add_later_round(self._name, requests):
                self.display.standing = f"asking {phase.value}"
                return self.growing
        return []

    def finish(self) -> None:
        self.display.standing = ""

    def _hear(self, writer: writing.Writer, replies: pl.DataFrame) -> bool:
        """Add the writer's next proposals. Returns False if a stop came before all were in."""
        searcher, proposed = self.searcher, []
        for question, best in zip(
            searcher.questions, searcher.leading_contexts(replies), strict=True
        ):
            requests = writer.requests(question, best, searcher.writer_turn, self.settings.seed)
            proposed.append(writer.ask(requests, self._halt, self._runner.budget))
            if self._halt:
                return False
        for place, own in enumerate(proposed):
            searcher.propose(place, own)
        return True

    def _save(self) -> None:
        record, progress = self.searcher.record, self.searcher.progress
        self.store.set_meta(**{SEARCH: record.model_dump(), ROUNDS: progress.model_dump()})

    def _begin(self, judge: Judge | None) -> None:
        folder.remove_outputs(self.place)
        self.setup.evaluation.save(self.store)
        if self.searcher.progress.rounds:
            self._save()
            self.store.plan.add_later_round(self._name, self._unplanned)
        else:
            requests = self.searcher.next_round(pl.DataFrame())
            self._save()
            self.store.plan.begin(self._name, self.settings.preset)
            self.store.plan.add_to_first_round(self._name, requests, last=True)
        if judge:
            judge.record(self.setup.judge_calls_a_call(self.settings))

    def _run(self, options: Options, price: Price | None, judge: Judge | None) -> None:
        reuse, display = self._reuse, self.display
        watcher = StateWatcher(display, reuse) if reuse else display

        def approve(outlook: object) -> bool:
            return display.announce(str(outlook), ask=False)

        self._runner = Runner(self.store, self.model, options, watcher, approve, self._halt)
        try:
            with display:
                self._runner.run(
                    self.growing, self._second_requests, (price, price), rounds=self, judge=judge
                )
        finally:
            if reuse:
                reuse.drop_state()

    def _second_requests(self, study: str) -> Iterable[Request]:
        if not asking_again.is_worth_it(self.settings):
            return ()
        history = Feature.HISTORY not in self.model.info.unsupported
        unread, reader = self._tables.of(study).take_unread(), self.searcher.study
        return asking_again.second_requests(reader, unread, self.settings, history=history)

    def _check_models(self, price: Price | None, judge: Judge | None) -> Options | None:
        """Check that the stored replies are still those of the models. Returns the limits left."""
        left: Options | None = self.setup.options
        if self._reuse:
            if calls := self._reuse.prepare([]):
                self.display.note(
                    f"Up to {calls} calls come first, to check that the model is unchanged since "
                    "the stored replies."
                )
            given = self.model, self.setup.options, price, self.display
            with self.display.busy("Checking that the model is unchanged"):
                left = self._reuse.check(*given, calls_to_follow=not self._is_over())
        return judge.check(left) if judge and left else left

    def _is_over(self) -> bool:
        return not self.searcher.phase and self.store.studies()[self._name].finished

    def _announce(self, price: Price | None) -> None:
        if self._is_over():
            return
        done = self.store.tally(self._name).calls_done
        parts, judge = [self._plan(price, done)], self.setup.judge
        if judge:
            a_call = self.setup.judge_calls_a_call(self.settings)[self._name]
            parts = [judge.added_to(parts[0], a_call)]
        if self.writer and not self.searcher.writer_turn:
            asked = self.writer.requests(self.searcher.questions[0], [], 0, 0)
            calls = WRITER_CALLS * len(self.searcher.questions)
            forecast = self.setup.studies[0].forecast(self.settings, Policy())
            parts.append(size_up("writer", asked, forecast, self.writer.setup.price, calls=calls))
        plan = (
            f"{self.model.info.name}: a search of up to about {sum(p.calls for p in parts):,} "
            f"calls ({self.settings.readout} readout)"
        )
        plan += f"; cost {cost_text(parts)}." if price else "."
        plan += f" It reuses {done:,} stored calls." if done else ""
        worth_it = is_worth_asking(parts, simulated=self.model.info.simulated and len(parts) == 1)
        if not self.display.announce(plan, ask=self.setup.options.confirm and worth_it):
            raise InputError("Cancelled before any call.")

    def _plan(self, price: Price | None, done: int) -> StudyPlan:
        """The size is worked out from one step with each of the first contexts, or none."""
        calls, sample = 0, []
        for racer in self.searcher.racers:
            race = racer.race
            steps = [
                list(race.steps(Candidate((), place), HELD_OUT).requests(self._name, 0))
                for place in islice(range(len(race.contexts)), 4)
            ]
            written = WRITER_CALLS * bool(self.writer)
            calls += racer.most_steps(written) * sum(map(least_calls, steps[0]))
            sample += [request for step in steps for request in step]
        forecast = self.setup.studies[0].forecast(self.settings, Policy())
        return size_up(
            self._name, sample, forecast, price, calls=100 * max(round((calls - done) / 100), 1)
        )

    def _cause(self, stop: BaseException) -> str:
        if isinstance(stop, JudgeError | writing.WriterError):
            return str(stop)
        return f"{self.model.info.name} cannot go on: {str(stop).rstrip('.')}."

    def _how_to_resume(self) -> str:
        return f"To resume, run the same command with --out {self.place}"
