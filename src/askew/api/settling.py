"""Ask an audit's studies in rounds, until their findings are settled or the ceiling is reached.

The plan itself says how far each strand has been asked. Beside it, a run's `meta` holds only
`in_rounds`, `stopped_early` and, while `--extend` is at work, `extension`.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import polars as pl

from askew.api import asking_again, readouts
from askew.api.evaluation import IN_ROUNDS, STOPPED_EARLY, run_meta
from askew.api.looks import Look, Looker
from askew.api.sampling import Cursor, Rule, Sampler, rule_of
from askew.api.stages import LoadedRun
from askew.api.tables import StoredTables
from askew.core.options import Options
from askew.core.replies import Exchange
from askew.core.requests import Feature, Request
from askew.core.settings import Policy, Settings
from askew.core.study import StudyProtocol
from askew.models.protocols import ModelInfo
from askew.reporting.progress import Display
from askew.run import codec, folder, identity
from askew.run.store import Store, Tally

ADDED = (readouts.CHECK, readouts.FULL_SAMPLE, asking_again.AGAIN)
"""The id prefixes of requests that an audit adds to a study's own."""
EXTENSION = "extension"
# `--extend` limits calls and not requests, so a little of it is left for calls that fail.
KEPT_FOR_RETRIES = 0.03


class Settler:
    """Adds to a stored plan whatever the replies so far call for."""

    def __init__(
        self,
        store: Store,
        place: Path,
        studies: Sequence[StudyProtocol],
        settings: Settings,
        options: Options,
        info: ModelInfo,
        display: Display,
        policy: Policy | None,
        baseline: LoadedRun | None,
        tables: StoredTables,
    ) -> None:
        self._store, self._place, self._settings, self._display = store, place, settings, display
        self._studies = {study.name: study for study in studies}
        self._takes_history = Feature.HISTORY not in info.unsupported
        self.sampler = Sampler(studies, settings, rule_of(options))
        self._before, meta = store.studies(), run_meta(store)
        self._in_rounds = set(meta.get(IN_ROUNDS, ()))
        self._extension = meta.get(EXTENSION) if options.extend else None
        # The same `--extend` after a kill finishes that extension, and does not start another.
        resumes = self._extension and self._extension["calls"] == options.extend
        self._new_extension = None if resumes else options.extend
        self._tables = tables
        self._resumed: set[str] = set()
        self.policy = policy or Policy.model_validate(meta.get("policy", {}))
        self._looker = Looker(self.policy, baseline)
        self.final_look: Look | None = None
        """The look after which nothing more was asked, once there is one."""

    # Planning a first round, and checking a stored one.

    def in_rounds(self, study: str) -> bool:
        """Whether a study's current plan is in rounds, and not of a fixed size."""
        return study in self._in_rounds

    def forget(self, study: str) -> None:
        """Start afresh with a study whose stored plan was dropped."""
        self._before.pop(study, None)
        self._in_rounds.discard(study)
        self.sampler.restart(study)

    def begin(self, study: str) -> None:
        """Record whether a new plan is in rounds, before any of it is stored."""
        self._in_rounds.discard(study)
        if self._settings.preset == "standard":
            self._record_in_rounds([study], are=self.sampler.can_grow(study))
        if self.in_rounds(study):
            self._resumed.add(study)

    def still_asks_the_same(self, study: str) -> bool:
        """Whether today's strands hold the requests that a study in rounds has stored."""
        settings = self._settings.model_copy(update={"preset": "standard"})
        sampler = self.sampler
        if settings == self._settings:
            self._resumed.add(study)
        else:
            sampler = Sampler([self._studies[study]], settings, Rule())
        keys = self._store.plan.keys_by_id(study)
        walked = list(sampler.resume(study, keys))
        if any(r.id in keys and keys[r.id] != codec.request_key(r) for r in walked):
            return False
        own = [c for c in sampler.cursors(study).values() if not readouts.is_check(c.strand)]
        if not self._before[study].planned:
            return all(
                keys.get(r.id) in (None, codec.request_key(r)) for c in own for r in c.next_step
            )
        if not (own and all(cursor.taken for cursor in own)):
            return False
        if all(id_.startswith(ADDED) for id_ in keys.keys() - {request.id for request in walked}):
            return True

        def design(replies: Iterable[Exchange]) -> Iterable[Request]:
            so_far = [reply for reply in replies if not reply.request.id.startswith(ADDED)]
            if so_far:
                return self._studies[study].design(settings, so_far)
            return (request for request in walked if not request.id.startswith(ADDED))

        return identity.same_later_rounds(self._store, study, design, (), ADDED)

    # Later rounds.

    @property
    def growing(self) -> list[str]:
        """The studies that this command may ask beyond their plan.

        One that was asked at a fixed size stays so, unless the user asks for rounds.
        """
        if self._settings.preset != "standard":
            return []
        chosen, present = self.sampler.rule.chosen, self._present()
        return [n for n in present if self.in_rounds(n) or (chosen and self.sampler.can_grow(n))]

    def start(self, calls_left: int | None, *, rejudges: bool) -> None:
        """Record how far `--extend` may go, which is `calls_left` beyond the replies so far."""
        if rejudges:
            self._looker.forget()
        if self._new_extension:
            ceiling = self._answered() + int((calls_left or 0) * (1 - KEPT_FOR_RETRIES))
            self._extension = {"calls": self._new_extension, "ceiling": ceiling}
            self._new_extension = None
            self._store.set_meta(**{EXTENSION: self._extension})

    def follow_ups(self, name: str) -> Iterator[Request]:
        """What a study's replies lead to: the next step of a chain, or a second chance."""
        # These come first, while every planned request has its reply.
        second_requests = list(self._second_requests(name))
        study, replies = self._studies[name], self._store.exchanges(name)
        if self.in_rounds(name):
            own = (reply for reply in replies if not reply.request.id.startswith(ADDED))
            yield from self._unplanned(name, study.design(self._settings, own))
        else:
            own = (
                reply for reply in replies if not reply.request.id.startswith(asking_again.AGAIN)
            )
            for request in readouts.design(study, self._settings, own):
                self.sampler.planned[name].add(request.id)
                yield request
        room = self.room if self.in_rounds(name) else None
        yield from islice(self._unplanned(name, second_requests), room)

    def next_round(self) -> list[str]:
        """Plan one more round, and return the studies that are in it. The last has none."""
        if not (studies := self.growing):
            return []
        room = self.room / self._tables.calls_a_request
        look, round_ = self.sampler.look_and_choose(studies, self._look, room)
        self._display.standing = look.standing
        if round_:
            # A run that is killed from here on must not leave its earlier results behind.
            folder.remove_outputs(self._place)
            self._record_in_rounds(round_, are=True)
            self._store.plan.add_rounds(round_)
        else:
            self.final_look = look
        return list(round_)

    def finish(self) -> None:
        if not self.final_look:
            return
        studies = self.growing
        early = set(self._store.meta().get(STOPPED_EARLY, ())).difference(studies)
        early.update(n for n in studies if self.in_rounds(n) and self.sampler.stopped_early(n))
        self._store.set_meta(**{STOPPED_EARLY: sorted(early), EXTENSION: None})
        self._display.note(
            f"Finished after {self._answered():,} calls: {self.final_look.standing}."
        )

    def end_extension(self) -> bool:
        """If `--extend` ran out while only retrying failed calls, finish the run and say so."""
        tallies = [tally for name in self._present() for tally in self._tallies(name)]
        if not self._extension or any(t.stored < t.planned for t in tallies):
            return False
        if any(next(self.follow_ups(name), None) for name in self._present()):
            return False
        self.final_look = self._look()
        self.finish()
        for name in self._present():
            self._store.plan.finish(name)
        return True

    def wanted(self) -> list[Cursor]:
        """The strands that may grow. For a finished run, it takes a look to tell."""
        studies = self.growing
        if studies and all(state.finished for state in self._store.studies().values()):
            return list(self.sampler.targets(studies, self._look()))
        cursors = (cursor for name in studies for cursor in self._cursors(name))
        return [cursor for cursor in cursors if not self.sampler.is_fixed(cursor.strand)]

    @property
    def room(self) -> int:
        """How many more calls the ceiling allows."""
        planned = {name: sum(t.calls for t in self._tallies(name)) for name in self._present()}
        if self._new_extension:
            ceiling = self._answered() + self._new_extension
        elif self._extension:
            ceiling = self._extension["ceiling"]
        else:
            others = (size for name, size in planned.items() if not self.sampler.cursors(name))
            ceiling = self.sampler.ceiling(sum(others))
        return max(ceiling - sum(planned.values()), 0)

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables of the studies that have been read already and lack no stored reply."""
        return self._tables.current()

    def _look(self, *, glance: bool = False) -> Look:
        for name in self.growing:
            self._cursors(name)
        states = self._store.studies()
        frames = {n: self._tables.scored(n, self._studies.get(n), self._display) for n in states}
        meta = run_meta(self._store) | {"presets": {n: state.preset for n, state in states.items()}}
        return self._looker.look(frames, self._store.inputs(), meta, glance=glance)

    def _cursors(self, study: str) -> Iterable[Cursor]:
        if study not in self._resumed:
            self._resumed.add(study)
            for _ in self.sampler.resume(study, self._store.plan.keys_by_id(study)):
                pass
        return self.sampler.cursors(study).values()

    def _second_requests(self, name: str) -> Iterator[Request]:
        # A finished run of a fixed size is left as it is, even if it predates second requests.
        before, settings = self._before.get(name), self._settings
        was_done = before and before.finished and before.preset == settings.preset
        if asking_again.is_worth_it(settings) and (self.in_rounds(name) or not was_done):
            study, unread = self._studies[name], self._tables.of(name).take_unread()
            yield from asking_again.second_requests(
                study, unread, settings, history=self._takes_history
            )

    def _unplanned(self, study: str, requests: Iterable[Request]) -> Iterator[Request]:
        planned = self.sampler.planned[study]
        for request in (request for request in requests if request.id not in planned):
            planned.add(request.id)
            yield request

    def _answered(self) -> int:
        return sum(tally.calls_done for name in self._present() for tally in self._tallies(name))

    def _tallies(self, study: str) -> list[Tally]:
        """The model's calls and the judge's both count toward the ceiling."""
        return [store.tally(study) for store in (self._store, self._store.judge) if store]

    def _present(self) -> list[str]:
        """This command's studies, less any that the runner dropped as the model cannot run it."""
        stored = self._store.studies()
        return [name for name in self._studies if name in stored]

    def _record_in_rounds(self, studies: Iterable[str], *, are: bool) -> None:
        before = set(self._store.meta().get(IN_ROUNDS, ()))
        self._in_rounds.update(studies if are else ())
        if (now := before.union(studies) if are else before.difference(studies)) != before:
            self._store.set_meta(**{IN_ROUNDS: sorted(now)})
