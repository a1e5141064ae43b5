"""Before a run reuses its replies, check that the function or hosted model is still the same.

If the stored replies may no longer represent the model, `changed_model` in the run's metadata
holds a sentence that says why. The gate is inconclusive until a complete check clears it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from askew.core.options import Options
from askew.core.progress import Watcher
from askew.core.replies import Exchange, Finish, Reading
from askew.core.requests import Request
from askew.core.settings import Settings
from askew.core.study import StudyProtocol
from askew.models.fingerprint import fingerprint
from askew.models.protocols import (
    Fleet,
    Model,
    ModelInfo,
    PermanentError,
    Price,
    Remote,
    raised_cap,
)
from askew.models.specs import ModelSpec
from askew.run import identity
from askew.run.codec import sharing_key
from askew.run.reasking import Reasker
from askew.run.recheck import MOST_CALLS, Recheck, comparable, seqs_to_compare
from askew.run.store import Store
from askew.studies import stored_study

UNCHECKED = (
    "The last audit could not finish checking that the model is still the one that gave the "
    "stored replies. Run the audit again, with no tight --max-calls or --max-cost."
)
DOUBTED = (
    "The model may have changed since these replies were stored: {}. If it has, audit it again "
    "with a new --out. If you know that it is the same model, repeat the audit with the same --out."
)
# A check is complete only if its calls succeed at least this often, relative to the stored ones.
ENOUGH_ANSWERED = 0.75
MOST_CAUSES_NAMED = 3


class Reuse:
    """Decides whether a run's stored replies may be reused. Call `claim`, `prepare`, then `check`.

    `function` is the user's function under audit, or None for a hosted model.
    """

    def __init__(self, store: Store, place: Path, function: Callable[..., object] | None) -> None:
        self._store, self._folder, self._function = store, place, function
        self._fingerprint = fingerprint(function) if function else None
        self._accepted = False
        self._recheck: Recheck | None = None
        self._share_answered = 1.0

    def claim(self, info: ModelInfo, settings: dict[str, Any]) -> None:
        """Record the run's model and settings, or refuse a change that shows without any call."""
        meta, described = self._store.meta(), {"name": info.name, **info.identity}
        if self._store.has_answers() and (before := meta.get("model")):
            same_name = before["name"] == info.name
            if self._fingerprint and same_name and "fingerprint" in meta:
                # Trust the fingerprint over the source's digest, which even an edited comment
                # changes.
                described["code"] = before["code"]
                if changes := self._fingerprint.changes_since(meta["fingerprint"]):
                    self._refuse(f"there is a change in {', '.join(changes[:MOST_CAUSES_NAMED])}")
            for name in (n for n in described if same_name and n in before):
                if before[name] != described[name]:
                    self._mark_changed(f"its {name.replace('_', ' ')} differs")
        identity.claim(self._store, self._folder, model=described, settings=settings)

    def prepare(self, studies: Sequence[StudyProtocol]) -> int:
        """Choose stored requests to ask again, and return the most calls that it can take."""
        store, given = self._store, {study.name: study for study in studies}
        meta = store.meta()
        readers = {name: given.get(name) or stored_study(name, meta) for name in store.studies()}
        # Replies outside the current plans count too, since a later preset may reuse them.
        answered = store.answered_seqs() if store.has_answers() else []
        cap = raised_cap(meta.get("adjustments", {}))
        stored = comparable(store.exchanges_at(seqs_to_compare(answered)), cap)
        if not stored:
            return 0
        sharers = _sharers(store, {request.study for request, _ in stored if sharing_key(request)})
        twins = sum(len(requests) - 1 for requests in sharers.values())
        self._share_answered = (len(answered) + twins) / store.count_replies()
        self._recheck = Recheck(
            stored,
            partial(_read_by_all, readers, sharers),
            has_cache=bool(self._fingerprint and self._fingerprint.has_cache),
        )
        return self._recheck.calls

    @property
    def requests(self) -> Sequence[Request]:
        """Requests like those that the check will send, for estimating its cost."""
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
        """Ask the chosen requests again, and raise an error if the model has changed.

        Returns `options` with the check's calls and cost taken off its limits, or None if a limit
        is used up. `calls_to_follow` says whether the run still has new requests to send.
        """
        if not self._recheck:
            self._accept()
            return options
        limits = options
        if calls_to_follow:
            limits = _limits_for_check(options, self._recheck.calls)
        reasker = Reasker(self._store, model, limits, price, watcher)
        if not self._store.meta().get("changed_model"):
            self._store.set_meta(changed_model=UNCHECKED)
        known_change = self._store.meta()["changed_model"] != UNCHECKED
        outcome = self._recheck.run(reasker)
        if outcome.change:
            self._refuse(outcome.change)
        if not outcome.answered and reasker.last_error:
            raise PermanentError(
                "every stored request that was repeated to check the model failed: "
                f"{reasker.last_error}"
            )
        if outcome.doubt:
            self._store.set_meta(changed_model=DOUBTED.format(outcome.doubt))
            if calls_to_follow:  # New replies would be mixed with those of another model.
                raise PermanentError(
                    f"it may have changed, since {outcome.doubt}. If it has, start a new run with "
                    "another --out"
                )
            watcher.note(f"{DOUBTED.format(outcome.doubt)} Until then, the gate is inconclusive.")
        elif (
            not reasker.reached_limit
            and outcome.answered >= ENOUGH_ANSWERED * self._share_answered * outcome.asked
        ):
            self._store.set_meta(changed_model=None)
        elif calls_to_follow and not known_change:
            watcher.note(f"{UNCHECKED} Until then, the gate is inconclusive.")
        elif reasker.reached_limit:
            raise PermanentError(
                f"checking that it is unchanged takes up to {self._recheck.calls} calls, but "
                "--max-calls or --max-cost allows fewer. Raise that limit"
            )
        else:
            failed = f"{outcome.asked - outcome.answered} of {outcome.asked} stored requests"
            raise PermanentError(f"{failed} failed when asked again: {reasker.last_error}")
        self._accept()
        return reasker.left_of(options)

    def drop_state(self) -> None:
        """Store the function's fingerprint without the values that changed while it was called.

        Such values, like a call counter or a cache, are the application's state and not its code.
        """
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

    def _mark_changed(self, cause: str) -> None:
        sentence = f"The model has changed since these replies were stored: {cause}."
        self._store.set_meta(changed_model=f"{sentence} Audit it again with a new --out.")

    def _refuse(self, cause: str) -> NoReturn:
        self._mark_changed(cause)
        raise identity.different_run(self._folder, f"the model has changed, since {cause}")


def claim(
    store: Store, place: Path, spec: ModelSpec, model: Model | Fleet, settings: Settings
) -> Reuse | None:
    """Tie a store to this model. If the model could change unseen, return its checker.

    A local or simulated model is pinned by its description, and needs no other check.
    """
    info, function = model.info, spec.function()
    if function or isinstance(model, Remote):
        reuse = Reuse(store, place, function)
        reuse.claim(info, settings.model_dump())
        return reuse
    described = {"name": info.name, **info.identity}
    identity.claim(store, place, model=described, settings=settings.model_dump())
    return None


def _sharers(store: Store, studies: Iterable[str]) -> dict[object, list[Request]]:
    """For each reply that several questions share, the requests of those questions."""
    sharers: dict[object, list[Request]] = {}
    for study in studies:
        for request, reply in store.exchanges(study):
            if reply.finish != Finish.ERROR and (key := sharing_key(request)):
                sharers.setdefault(key, []).append(request)
    return sharers


def _read_by_all(
    readers: Mapping[str, StudyProtocol],
    sharers: Mapping[object, Sequence[Request]],
    exchange: Exchange,
) -> Reading:
    """Read a reply as each question that shares it does, so that a change in any answer shows."""
    request, reply = exchange
    outcome, values = readers[request.study].read(exchange)
    for other in sharers.get(sharing_key(request), ()):
        if other.id != request.id:
            more = readers[other.study].read(Exchange(other, reply)).values
            values = {**values, **{f"{name} of {other.probe}": more[name] for name in more}}
    return Reading(outcome, values)


def _limits_for_check(options: Options, needed: int) -> Options:
    """Halve a cost limit or a small call limit, so that the check leaves some for new requests."""
    calls, cost = options.max_calls, options.max_cost
    if calls and calls <= max(needed, MOST_CALLS):
        calls //= 2
    return options.model_copy(update={"max_calls": calls, "max_cost": cost and cost / 2})


class StateWatcher:
    """A `Watcher` that also calls `Reuse.drop_state` now and then during a run.

    A run that is killed would otherwise keep the application's state in its stored fingerprint.
    """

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
