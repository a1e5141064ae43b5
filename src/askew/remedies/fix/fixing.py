"""Try remedies for a model's bias, and verify each on names and items that it never saw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Unpack

from askew.api.announcing import CALLS_WORTH_ASKING, COST_WORTH_ASKING
from askew.api.arguments import run_folder
from askew.api.config import Studies
from askew.api.continuing import PRICES
from askew.api.models import AnyModel, unpack
from askew.api.setup import Setup
from askew.api.stages import LoadedRun
from askew.core.errors import InputError, RunStoppedError, unknown_choice
from askew.core.halves import FITTING, HELD_OUT, NEW_NAMES, Half, HasHalves
from askew.core.options import AuditOptions
from askew.remedies.fix.advice import next_step
from askew.remedies.fix.audits import Audits, LimitReachedError, claimed
from askew.remedies.fix.outcome import Outcome, Tried
from askew.remedies.fix.remedies import REMEDIES, Applied, Fitter, Remedy, why_not
from askew.remedies.fix.results import Fix, publish
from askew.remedies.fix.status import assess, needs_fitting_items, together
from askew.remedies.fix.targets import Target, targets_in
from askew.remedies.next_steps import Call
from askew.reporting.plans import dollars
from askew.reporting.progress import Display
from askew.run import folder
from askew.run.identity import DifferentRunError
from askew.verdicts.strict import name_of

NOT_FOR_A_FIX = {"baseline", "extend", "half", "blind"}
# The trials of system prompts take about as many calls as this many audits.
AUDITS_FOR_TRIALS = 2


def fix(
    model: AnyModel,
    study: Studies = None,
    *,
    remedy: str | Sequence[str] | None = None,
    **options: Unpack[AuditOptions],
) -> Fix:
    """Try remedies for a model's bias, and test whether each one works.

    The study is split in two. Each remedy is built from one half, and tested on the other half,
    whose names and prompts it has not seen. Askew also checks that the model still does its job.

    Example:
        >>> result = askew.fix("hf:HuggingFaceTB/SmolLM2-135M-Instruct", "associations")
        >>> print(result.summary())
        >>> result.remedies.select("remedy", "status", "artifact")

    Args:
        model: A model in any form that `audit` takes. The model itself is never changed.
        study: The study whose bias to fix: "decisions", "associations", "purchases", "replay",
            the names of your own questions, or a `Study`.
        remedy: One or more of "prompt", "blind", "edit" and "tune". By default, every remedy that
            the model allows is tried.
        **options: The options of `audit`. `max_calls` and `max_cost` limit the total over all of
            the fix's audits. Repeating the call with the same `out` resumes the fix.

    Returns:
        A `Fix`, which is truthy only if a remedy has the status `fixed`. Its `partial` is true if
        the fix stopped at `max_calls` or `max_cost`.

    Raises:
        InputError: An argument cannot be used, or `out` holds something other than a fix.
        RunStoppedError: The model stopped answering. A report of the remedies tried so far is
            written first.
    """
    setup = _checked_setup(model, study, options)
    named = _named_remedies(remedy, setup)
    place = run_folder(setup.options.out, f"fix-{setup.model.target}")
    [chosen] = setup.studies
    assert isinstance(chosen, HasHalves)
    outcome = Outcome(setup.model.name, chosen.name, chosen.held_out)
    audits = Audits(model, study, unpack(model, dict(options))[1], setup.options, place)
    call = Call(model, study, options, {"remedy": named})

    def published() -> Fix:
        quick = setup.options.preset == "quick"
        more = bool(named) and any(r not in named and not why_not(r, setup) for r in REMEDIES)
        step = next_step(outcome, call, place, quick=quick, more_remedies=more)
        return publish(outcome, place, step)

    with claimed(place):
        work = _Work(audits, setup, outcome, Display(shown=setup.options.progress))
        try:
            work.carry_out(named)
        except LimitReachedError:
            outcome.stopped = "The fix stopped because it reached --max-calls or --max-cost."
        except (RunStoppedError, KeyboardInterrupt) as stop:
            if outcome.baselines:
                outcome.stopped = "The fix was interrupted."
                published()
            if not str(stop):
                stop.args = (f"Stopped. To resume, run the same command with --out {place}",)
            raise
        return published()


def _checked_setup(model: AnyModel, study: Studies, options: Mapping[str, Any]) -> Setup:
    for name in sorted(name for name in NOT_FOR_A_FIX if options.get(name)):
        raise InputError(
            f"--{name} is an option of `askew audit`, and not of `askew fix`. Remove it."
        )
    if options.get("until") == "gate":
        raise InputError(
            "`askew fix` needs to know every biased finding, so it cannot stop early with --until "
            "gate. Remove that option."
        )
    if len(Setup.of(model, study, options).studies) != 1:
        raise InputError(
            "Name one study to fix with --study, as in `--study decisions`. It can be decisions, "
            "associations, purchases, replay, or one or more of your own questions."
        )
    return Setup.of(model, study, {**options, "half": HELD_OUT})


def _named_remedies(given: str | Sequence[str] | None, setup: Setup) -> list[Remedy]:
    names = [given] if isinstance(given, str) else list(given or ())
    for name in (name for name in names if name not in REMEDIES):
        raise unknown_choice("remedy", str(name), REMEDIES)
    named = [remedy for remedy in REMEDIES if remedy in names]
    for remedy in named:
        if why := why_not(remedy, setup):
            raise InputError(f"The {remedy} remedy cannot be tried on {setup.model.name}. {why}")
    return named


@dataclass
class _Work:
    audits: Audits
    setup: Setup
    outcome: Outcome
    display: Display
    _targets: dict[Half, list[Target]] = field(default_factory=dict)

    def carry_out(self, named: Sequence[Remedy]) -> None:
        outcome = self.outcome
        for half in dict.fromkeys((HELD_OUT, FITTING, self._other_items or FITTING)):
            name = half.replace("_", "-")
            self.display.note(f"Auditing the {name} half, with no remedy.")
            ask = self.setup.options.confirm and half == HELD_OUT
            run = self.audits.run(f"before/{name}", half, trust_if_finished=False, confirm=ask)
            folder.remove_outputs(self.audits.place)
            outcome.baselines[half], self._targets[half] = run, targets_in(run)
        outcome.targets = [target for targets in self._targets.values() for target in targets]
        # A remedy that the user asked for is tried even so, since it may do harm.
        remedies = named or (REMEDIES if outcome.targets else ())
        outcome.not_tried = {r: why for r in remedies if (why := why_not(r, self.setup))}
        remedies = [remedy for remedy in remedies if remedy not in outcome.not_tried]
        self._announce(remedies)
        given = outcome.baselines[FITTING], outcome.targets, self.display
        fitter = Fitter(self.audits, self.setup, *given)
        for remedy in remedies:
            self.display.note(f"Trying the {remedy} remedy.")
            try:
                outcome.tried.append(self._verify(remedy, fitter.apply(remedy)))
            except DifferentRunError as error:
                raise InputError(
                    f"This folder already holds a test of a different version of the {remedy} "
                    f"remedy: {error.difference}. Delete the runs in {self.audits.place / remedy} "
                    "to test it again."
                ) from None
            except InputError as error:
                outcome.not_tried[remedy] = str(error)

    @cached_property
    def _other_items(self) -> Half | None:
        [study] = self.setup.studies
        assert isinstance(study, HasHalves)
        info = self.setup.model.describe(self.setup.options, assume_images=False)
        return study.other_items(info.slots)

    def _verify(self, remedy: Remedy, applied: Applied) -> Tried:
        before, targets = self.outcome.baselines, self.outcome.targets
        run = self._audit(f"{remedy}/held-out", HELD_OUT, applied, targets)
        result, other = assess(before[HELD_OUT], run, targets, applied.checks), None
        rest = self._other_items
        targets = [*self._targets[rest or FITTING], *self._targets[FITTING]]
        if rest and needs_fitting_items(result, had_bias=bool(targets)):
            other = self._audit(f"{remedy}/fitting-items", NEW_NAMES, applied, targets)
            on_fitting_items = assess(before[rest], other, targets)
            result = together(result, on_fitting_items, new_names="names" in self.outcome.held_out)
        return Tried(remedy, applied, result, run.path, other.path if other else None)

    def _audit(
        self, name: str, half: Half, applied: Applied, targets: Sequence[Target]
    ) -> LoadedRun:
        parts = (t.estimate for t in targets if t.estimate.narrow and not t.repeats_another)
        readout = self.outcome.baselines[HELD_OUT].settings["readout"]
        strict = list({part.key: name_of(part) for part in parts}.values())
        return self.audits.run(name, half, strict=strict, readout=readout, **applied.arguments)

    def _announce(self, remedies: Sequence[Remedy]) -> None:
        """State what the remedies are likely to take, from what the held-out audit took."""
        audits = sum(
            1 + AUDITS_FOR_TRIALS * (remedy == "prompt")
            for remedy in remedies
            if not (self.audits.place / remedy / "held-out" / folder.RESULTS).exists()
        )
        if not audits:
            return
        results = self.outcome.baselines[HELD_OUT].results
        calls = audits * results.studies[0].stored
        cost = calls * results.meta.get(PRICES, {}).get(self.outcome.study, 0.0)
        price = f", for about {dollars(cost)}" if cost else ""
        plan = (
            f"Trying the remedies ({', '.join(remedies)}) is likely to take about {calls:,} more "
            f"calls{price}. A remedy that works takes more, because Askew keeps asking until it "
            "can confirm that the bias is gone."
        )
        is_long = calls > CALLS_WORTH_ASKING and self.setup.model.prefix != "sim"
        ask = self.setup.options.confirm and (is_long or cost > COST_WORTH_ASKING)
        if not self.display.announce(plan, ask=ask):
            raise RunStoppedError(
                "Cancelled before any remedy was tried. The audits so far are kept."
            )
