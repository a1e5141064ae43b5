"""Send stored requests again, with a run's retries and limits, without changing its replies."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from askew.core.options import Options
from askew.core.progress import Watcher
from askew.core.replies import Finish, Reply
from askew.core.requests import Generate, Request
from askew.models.protocols import Fleet, Model, Price
from askew.run import folder
from askew.run.budget import Budget
from askew.run.halt import BudgetReachedError
from askew.run.runner import Runner
from askew.run.store import Store


class Reasker:
    """A callable that sends requests and returns their replies, with None for any that failed.

    Each list of requests goes through a new runner, into a temporary run that is then deleted.
    """

    def __init__(
        self,
        store: Store,
        model: Model | Fleet,
        limits: Options,
        price: Price | None,
        watcher: Watcher,
    ) -> None:
        self._store, self._model, self._price, self._watcher = store, model, price, watcher
        self._limits = limits.model_copy(update={"batch": False})
        self.calls, self.cost = 0, 0.0
        self.reached_limit = False
        self.last_error: str | None = None

    def __call__(self, requests: Sequence[Request]) -> list[Reply | None]:
        limits = self.left_of(self._limits)
        self.reached_limit |= limits is None
        if limits is None or self.reached_limit:
            return [None] * len(requests)
        # New ids, since a request may be asked twice and a store keeps only one copy of each.
        again = [replace(_unshared(one), id=f"again {index}") for index, one in enumerate(requests)]
        studies = list(dict.fromkeys(request.study for request in again))
        with TemporaryDirectory() as directory, folder.writing(Path(directory)) as scratch:
            scratch.set_meta(**self._store.meta())
            for study in studies:
                # With one stored reply in it, the runner does not adjust the requests anew, and
                # so sends them as it did before.
                written = self._store.written_exchange(study)
                scratch.import_study(study, "", [written] if written else [])
                scratch.plan.add_later_round(study, (r for r in again if r.study == study))
            runner = Runner(scratch, self._model, limits, _NotesOnly(self._watcher))
            try:
                runner.run(studies, lambda _: (), (self._price, self._price))
            except BudgetReachedError:
                self.reached_limit = True
            self._charge(runner.budget)
            replies = {r.id: reply for study in studies for r, reply in scratch.exchanges(study)}
        return [self._answered(replies.get(request.id)) for request in again]

    def left_of(self, limits: Options) -> Options | None:
        """Return `limits` minus the calls and cost used here, or None if either is used up."""
        used = {"max_calls": self.calls, "max_cost": self.cost}
        given = limits.model_dump(include=set(used), exclude_none=True)
        left = {name: most - used[name] for name, most in given.items()}
        return limits.model_copy(update=left) if all(n > 0 for n in left.values()) else None

    def _charge(self, budget: Budget) -> None:
        self.calls += budget.calls
        self.cost += budget.spent or 0.0

    def _answered(self, reply: Reply | None) -> Reply | None:
        if reply and reply.finish == Finish.ERROR:
            self.last_error = reply.details["error"]
            return None
        return reply


def _unshared(request: Request) -> Request:
    return replace(request, shared="") if isinstance(request, Generate) else request


class _NotesOnly:
    """A `Watcher` that passes on messages but not progress."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher

    def begin(self, task: str, done: int, total: int, unit: str = "calls") -> None: ...

    def advance(self, calls: int, spent: float | None = None) -> None: ...

    def note(self, message: str) -> None:
        self._watcher.note(message)
