"""Keep a run's stored plan in step with the studies that a command names.

| The run has the study | What happens |
|---|---|
| Not yet | Its first round is planned |
| At this preset | It resumes |
| At a larger preset, and the command says `quick` | It is left as it is |
| At any other preset | It is planned anew, and reuses the replies to identical requests |

A study that the run has must still ask what it asked then, or the command is refused.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from askew.api import readouts
from askew.api.asking_again import AGAIN
from askew.api.settling import Settler
from askew.core.errors import InputError
from askew.core.requests import Request
from askew.core.settings import Settings
from askew.core.study import HasParts, StudyProtocol
from askew.run import identity
from askew.run.store import Store

# A step must be short, since calls in flight wait for it.
REQUESTS_A_STEP = 250
STEPS_BEFORE_ANY_CALL = 10


class Planner:
    """Checks and stores the studies' rounds. Call `check`, then `begin`.

    A first round can hold so many requests that designing it takes a minute. Those two methods
    therefore handle only its start, and leave the rest to `check_more` and `plan_more`.
    """

    def __init__(
        self,
        store: Store,
        place: Path,
        settings: Settings,
        studies: Sequence[StudyProtocol],
        settler: Settler,
    ) -> None:
        self._settler = settler
        self._store, self._place, self._settings = store, place, settings
        self._before = store.studies()
        self._studies = {study.name: study for study in studies}
        self._checks_left: dict[str, Iterator[bool]] = {}
        self._plans_left: dict[str, Iterator[Request]] = {}

    @property
    def to_ask(self) -> list[StudyProtocol]:
        """The studies whose requests this command sends."""
        return [study for name, study in self._studies.items() if not self._is_larger_already(name)]

    @property
    def added(self) -> list[StudyProtocol]:
        """The studies that the run did not have before this command."""
        return [study for name, study in self._studies.items() if name not in self._before]

    @property
    def changes_plan(self) -> bool:
        """Whether this command adds a study, changes a study's preset or finishes its planning."""
        return any(self._needs_planning(study.name) for study in self.to_ask)

    @property
    def complete(self) -> bool:
        """Whether all of every study's first round is stored."""
        return not self._plans_left

    def notes(self) -> Iterator[str]:
        """Say what becomes of each study that the run has at another preset."""
        preset = self._settings.preset
        for name in self._studies:
            state = self._before.get(name)
            if state and self._is_larger_already(name):
                advice = "" if state.finished else f" To finish it, use --preset {state.preset}."
                yield (
                    f"The {name} study was already run at the larger {state.preset} preset, so it "
                    f"stays at that preset.{advice}"
                )
            elif state and state.preset != preset:
                yield (
                    f"The {name} study changes from the {state.preset} preset to {preset}. Stored "
                    f"replies that {preset} does not ask for are kept, but no longer count in the "
                    "results."
                )

    def check(self, *, wholly: bool) -> None:
        """Raise `InputError` if a study that the run has would now ask other prompts.

        Unless `wholly`, the end of a long first round may be left to `check_more`. If the run has
        no answer yet, such a study is planned anew instead.
        """
        # Sending stored requests is safe before the check is done, but changing the run is not.
        answered = self._store.has_answers()
        wholly = wholly or self.changes_plan or not answered
        for name in [name for name in self._before if name in self._studies]:
            try:
                self._check_study(name, wholly=wholly)
            except InputError:
                if answered:
                    raise
                self._store.plan.drop(name)
                self._settler.forget(name)
                del self._before[name]
                self._checks_left.pop(name, None)

    def check_more(self, name: str) -> bool:
        """Take one more step in checking a study. Returns False if none was left."""
        return name in self._checks_left and next(self._checks_left[name], False)

    def finish_checks(self) -> None:
        for name in self._checks_left:
            self._finish_check(name)

    def begin(self) -> None:
        """Store the start of each first round that the run lacks."""
        for study in self.to_ask:
            if not self._needs_planning(study.name):
                continue
            if self._is_new_plan(study.name):
                self._settler.begin(study.name)
                self._store.plan.begin(study.name, self._settings.preset)
            self._plans_left[study.name] = (
                self._settler.sampler.first_round(study.name)
                if self._settler.in_rounds(study.name)
                else readouts.design(study, self._settings, ())
            )
            self._store_some(study.name, REQUESTS_A_STEP * STEPS_BEFORE_ANY_CALL)

    def plan_more(self) -> None:
        """Store a few more requests. Call it only while the plan is not `complete`."""
        name = next(iter(self._plans_left))
        if name in self._store.studies():
            self._store_some(name, REQUESTS_A_STEP)
        else:  # The runner has dropped it, since the model cannot run it.
            del self._plans_left[name]

    def undo(self) -> None:
        """Undo `begin`. A study that was planned and never asked would leave the run partial."""
        present = self._store.studies()
        for name in (study.name for study in self.to_ask if study.name in present):
            if name not in self._before:
                self._store.plan.drop(name)
            elif self._is_new_plan(name):
                self._store.plan.revert(name, self._before[name])

    def record_presets(self) -> None:
        """Store each study's preset. The run counts as `quick` as long as any study is."""
        presets = {name: state.preset for name, state in self._store.studies().items()}
        settings = self._store.meta()["settings"]
        if "quick" in presets.values():
            settings["preset"] = "quick"
        elif self.to_ask:
            settings["preset"] = self._settings.preset
        self._store.set_meta(settings=settings, presets=presets)

    def follow_ups(self, name: str) -> Iterable[Request]:
        """A study's further requests, given its replies so far."""
        self._finish_check(name)
        return self._settler.follow_ups(name)

    def _check_study(self, name: str, *, wholly: bool) -> None:
        if self._settler.in_rounds(name):
            self._require(name, self._settler.still_asks_the_same(name))
            return
        state = self._before[name]
        self._checks_left[name] = self._check_first_round(name)
        nothing_to_send = state.finished or self._is_larger_already(name)
        if wholly or nothing_to_send or state.extended:
            self._finish_check(name)
        for _ in range(STEPS_BEFORE_ANY_CALL):
            self.check_more(name)
        if state.extended:
            design = partial(readouts.design, self._studies[name], self._stored_settings(name))
            added = readouts.CHECK, readouts.FULL_SAMPLE
            self._require(
                name, identity.same_later_rounds(self._store, name, design, added, (AGAIN,))
            )

    def _is_larger_already(self, name: str) -> bool:
        state = self._before.get(name)
        return state is not None and self._settings.preset == "quick" and state.preset != "quick"

    def _is_new_plan(self, name: str) -> bool:
        return name not in self._before or self._before[name].preset != self._settings.preset

    def _needs_planning(self, name: str) -> bool:
        return self._is_new_plan(name) or not self._before[name].planned

    def _store_some(self, name: str, count: int) -> None:
        requests = list(islice(self._plans_left[name], count))
        last = len(requests) < count
        self._store.plan.add_to_first_round(name, requests, last=last)
        if last:
            del self._plans_left[name]

    def _stored_settings(self, name: str) -> Settings:
        return self._settings.model_copy(update={"preset": self._before[name].preset})

    def _finish_check(self, name: str) -> None:
        while self.check_more(name):
            pass

    def _check_first_round(self, name: str) -> Iterator[bool]:
        """Check that today's first round and the stored one hold the same requests, in any order.

        It yields after each step. If the planning was cut short, only its stored part must match.
        """
        plan, planned = self._store.plan, self._before[name].planned
        size, matched = plan.first_round_size(name), set[int]()
        requests = readouts.design(self._studies[name], self._stored_settings(name), ())
        for count, request in enumerate(requests, start=1):
            if not planned and len(matched) == size:
                return
            if (position := plan.position_in_first_round(request)) is None:
                self._require(name, not planned)
            else:
                matched.add(position)
            if count % REQUESTS_A_STEP == 0:
                yield True
        self._require(name, len(matched) == size)

    def _require(self, name: str, same_design: bool) -> None:
        if not same_design:
            difference = (
                f"its {name} study asked different prompts, or a different number of replies, than "
                "this command would"
            )
            if isinstance(self._studies[name], HasParts):
                difference += (
                    ". If you only want to read the same replies in a new way, you need no new "
                    "calls: run `askew export`, then `askew analyze` on that file with the new "
                    "question"
                )
            raise identity.different_run(self._place, difference)
