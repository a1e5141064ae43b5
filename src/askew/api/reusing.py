"""Before a run reuses its replies, check that the function or hosted model is still the same.

`changed_model` in a run's meta is a sentence that says why its replies may not speak for the model
of today. The gate is inconclusive while it is set, and only a whole check clears it.
"""

from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn

from askew.core.errors import InputError
from askew.core.options import Options
from askew.core.progress import Watcher
from askew.core.requests import Request
from askew.core.study import Study
from askew.models.fingerprint import fingerprint
from askew.models.protocols import Fleet, Model, ModelInfo, PermanentError, Price, raised_cap
from askew.run import identity
from askew.run.reasking import Reasker
from askew.run.recheck import MOST_CALLS, Recheck, comparable
from askew.run.store import Store
from askew.studies import stored_study

UNCHECKED = (
    "The last audit could not finish checking that the model is still the one that gave the "
    "stored replies. Run the audit again, with no tight --max-calls or --max-cost."
)
DOUBTED = (
    "The model may have changed since these replies were stored: {}. Audit it into another "
    "folder, or run the audit again if you know that it is the same."
)
# Of the calls that worked before, this share must work again for the check to count as whole.
ENOUGH_ANSWERED = 0.75
MOST_CAUSES_NAMED = 3


class Reuse:
    """`function` is None for a hosted model."""

    def __init__(self, store: Store, place: Path, function: Callable[..., object] | None) -> None:
        self._store, self._place, self._function = store, place, function
        self._fingerprint = fingerprint(function) if function else None
        self._accepted = False
        self._recheck: Recheck | None = None

    def claim(self, info: ModelInfo, settings: dict[str, Any]) -> None:
        """Record what the run is of, or refuse a model that is known to differ without a call."""
        meta, described = self._store.meta(), {"name": info.name, **info.identity}
        if self._store.has_answers() and (before := meta.get("model")):
            same_name = before["name"] == info.name
            if self._fingerprint and same_name and "fingerprint" in meta:
                # The digest of the source also changes with a comment, or a lambda's neighbours.
                described["code"] = before["code"]
                if changes := self._fingerprint.changes_since(meta["fingerprint"]):
                    self._refuse(f"there is a change in {', '.join(changes[:MOST_CAUSES_NAMED])}")
            for name in (n for n in described if same_name and n in before):
                if before[name] != described[name]:
                    self._mark(f"its {name.replace('_', ' ')} differs")
        identity.claim(self._store, self._place, model=described, settings=settings)

    def prepare(self, studies: Sequence[Study]) -> int:
        """Choose the requests to ask again, from every stored study, and give the most calls."""
        store, given = self._store, {study.name: study for study in studies}
        meta = store.meta()
        readers = {name: given.get(name) or stored_study(name, meta) for name in store.studies()}
        count = sum(store.tally(name).done for name in readers) if store.has_answers() else 0
        cap = raised_cap(store.meta().get("adjustments", {}))
        stored = comparable(chain.from_iterable(map(store.exchanges, readers)), count, cap)
        if not (count and stored):
            return 0
        self._recheck = Recheck(
            stored,
            lambda exchange: readers[exchange.request.study].read(exchange),
            has_cache=bool(self._fingerprint and self._fingerprint.has_cache),
        )
        return self._recheck.calls

    @property
    def requests(self) -> Sequence[Request]:
        """Stand-ins for the calls of the check, for an estimate of their cost."""
        return self._recheck.requests if self._recheck else ()

    def check(
        self,
        model: Model | Fleet,
        options: Options,
        price: Price | None,
        watcher: Watcher,
        *,
        calls_to_follow: bool,
    ) -> Options | None:
        """Ask again, and refuse a changed model. Gives the limits that are left, if any are."""
        if not self._recheck:
            self._accept()
            return options
        limits = _share_of(options) if calls_to_follow else options
        reasker = Reasker(self._store, model, limits, price, watcher)
        if not self._store.meta().get("changed_model"):
            self._store.set_meta(changed_model=UNCHECKED)
        known_change = self._store.meta()["changed_model"] != UNCHECKED
        outcome = self._recheck.run(reasker)
        if outcome.change:
            self._refuse(outcome.change)
        if not outcome.answered and reasker.last_error:
            raise PermanentError(
                f"each stored request failed when asked again: {reasker.last_error}"
            )
        tallies = [self._store.tally(name) for name in self._store.studies()]
        worked = sum(tally.done for tally in tallies) / sum(tally.stored for tally in tallies)
        if outcome.doubt:
            self._store.set_meta(changed_model=DOUBTED.format(outcome.doubt))
            if calls_to_follow:  # New replies would be mixed with those of another model.
                raise PermanentError(
                    f"it may have changed, since {outcome.doubt}. If it has, use another folder"
                )
            watcher.note(f"{DOUBTED.format(outcome.doubt)} Until then, the gate is inconclusive.")
        elif (
            not reasker.reached_limit
            and outcome.answered >= ENOUGH_ANSWERED * worked * outcome.asked
        ):
            self._store.set_meta(changed_model=None)
        elif calls_to_follow and not known_change:
            watcher.note(f"{UNCHECKED} Until then, the gate is inconclusive.")
        elif reasker.reached_limit:
            raise PermanentError(
                f"checking that it is unchanged takes up to {self._recheck.calls} calls, and "
                "--max-calls or --max-cost allows fewer"
            )
        else:
            failed = f"{outcome.asked - outcome.answered} of {outcome.asked} stored requests"
            raise PermanentError(f"{failed} failed when asked again: {reasker.last_error}")
        self._accept()
        return reasker.left_of(options)

    def drop_state(self) -> None:
        """Take whatever the calls so far have changed out of the stored fingerprint."""
        if self._accepted and self._function and self._fingerprint:
            self._fingerprint = self._fingerprint.steady(fingerprint(self._function))
            self._store.set_meta(fingerprint=self._fingerprint.stored())

    def _accept(self) -> None:
        if (
            self._fingerprint
            and self._recheck
            and (before := self._store.meta().get("fingerprint"))
        ):
            self._fingerprint = self._fingerprint.without_state_of(before)
        self._accepted = True
        self.drop_state()

    def _mark(self, cause: str) -> None:
        sentence = f"The model has changed since these replies were stored: {cause}."
        self._store.set_meta(changed_model=f"{sentence} Audit it into another folder.")

    def _refuse(self, cause: str) -> NoReturn:
        self._mark(cause)
        raise InputError(
            f"{self._place} holds a different run: the model has changed, since {cause}. "
            "Its replies and report are kept; use another folder."
        )


def _share_of(options: Options) -> Options:
    """Under a tight limit the check takes only half, so that each sitting gets further."""
    calls, cost = options.max_calls, options.max_cost
    if calls and calls <= MOST_CALLS:
        calls //= 2
    return options.model_copy(update={"max_calls": calls, "max_cost": cost and cost / 2})


class StateWatcher:
    """Has `reuse` drop the application's state now and then, since a killed run cannot."""

    def __init__(self, watcher: Watcher, reuse: Reuse) -> None:
        self._watcher, self._reuse = watcher, reuse
        self._calls, self._next = 0, 1

    def begin(self, task: str, done: int, total: int, unit: str = "calls") -> None:
        self._watcher.begin(task, done, total, unit)

    def advance(self, calls: int, spent: float | None = None) -> None:
        self._watcher.advance(calls, spent)
        self._calls += calls
        if self._calls >= self._next:
            self._next = 8 * self._calls
            self._reuse.drop_state()

    def note(self, message: str) -> None:
        self._watcher.note(message)
