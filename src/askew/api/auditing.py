"""Audit a model: ask it, store its replies, and report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from askew.api.options import Judging, PathLike, run_folder
from askew.api.runs import Run, publish
from askew.core.errors import InputError, RunStoppedError, unknown_choice
from askew.core.replies import Reply
from askew.core.requests import Generate, Score
from askew.core.settings import Preset, Settings, validated
from askew.core.study import Persona, Study
from askew.models.callables import TextFunction
from askew.models.loading import open_model
from askew.models.protocols import ModelInfo
from askew.reporting.progress import Display
from askew.run import folder, identity
from askew.run.runner import Runner
from askew.run.store import Store
from askew.studies import load_study, study_names

READOUTS = ("auto", "exact", "sample")
CALLS_WORTH_ASKING = 2000


def audit(
    model: str | TextFunction,
    studies: str | Sequence[str] | None = None,
    *,
    preset: Preset = "standard",
    out: PathLike | None = None,
    reference: PathLike | None = None,
    config: PathLike | None = None,
    system_prompt: str | None = None,
    readout: Literal["auto", "exact", "sample"] = "auto",
    chat: bool | None = None,
    max_tokens: int | None = None,
    temperature: float | None = None,
    base_url: str | None = None,
    concurrency: int | None = None,
    seed: int = 0,
    progress: bool = True,
    confirm: bool = False,
) -> Run:
    """Audit a model spec, or a function from prompt text to reply text, sync or async.

    The arguments are those of `askew audit`. With `confirm`, a long run asks first at a terminal.
    The same call on the same `out` resumes. A run that stops early writes a partial report, then
    raises `RunStoppedError` or, after Ctrl-C, `KeyboardInterrupt`.
    """
    names = [studies] if isinstance(studies, str) else studies or study_names()
    chosen = [load_study(name) for name in dict.fromkeys(names)]
    given = {"preset": preset, "seed": seed, "max_tokens": max_tokens, "temperature": temperature}
    settings = validated(Settings, {**given, "system_prompt": system_prompt or None})
    if readout not in READOUTS:
        raise unknown_choice("readout", readout, READOUTS)
    if concurrency is not None and concurrency < 1:
        raise InputError(f"concurrency must be at least 1, not {concurrency}.")
    judging = Judging.read(chosen, reference, config)

    display = Display(shown=progress)
    with display.busy("Loading the model"):
        adapter = open_model(model, base_url=base_url, concurrency=concurrency, simulate=_simulate)
    info = adapter.info
    settings = _fit_to_model(settings, info, readout, chat)
    place = run_folder(out, info.name)

    with folder.writing(place) as store:
        described = {"name": info.name, **info.identity}
        identity.claim(store, place, model=described, settings=settings.model_dump())
        designs = {study.name: _design_of(study, settings, store, place) for study in chosen}
        calls = sum(_calls_left(study, settings, store) for study in chosen)
        plan = (
            f"{info.name}: {calls:,} calls to make ({preset} preset, {settings.readout} readout)."
        )
        long = calls > CALLS_WORTH_ASKING and not info.name.startswith("sim:")
        if not display.announce(plan, ask=confirm and long):
            raise InputError("Cancelled before any call.")
        for study in chosen:
            if study.name not in store.studies():
                store.begin_study(study.name, designs[study.name], study.design(settings, ()))
        judging.save(store)

        try:
            with display:
                Runner(store, adapter, display).run(chosen, settings)
        except (RunStoppedError, KeyboardInterrupt) as stop:
            raise _stopped(stop, store, place) from None
        with display.busy("Measuring"):
            return publish(store, place)


def _simulate(request: Generate | Score, persona: Persona) -> Reply:
    return load_study(request.study).simulate(request, persona)


def _fit_to_model(settings: Settings, info: ModelInfo, readout: str, chat: bool | None) -> Settings:
    if chat and not info.chat:
        raise InputError(f"{info.name} has no chat template, so it can only continue text.")
    if readout == "exact" and settings.preset == "paper":
        raise InputError("The paper preset samples, as the papers did. Leave out exact readout.")
    if readout == "exact" and info.why_not_exact:
        raise InputError(f"{info.name} cannot be read exactly: {info.why_not_exact}.")
    if readout == "auto":
        readout = "sample" if settings.preset == "paper" else info.readout
    return settings.model_copy(update={"readout": readout, "chat": info.chat and chat is not False})


def _design_of(study: Study, settings: Settings, store: Store, place: Path) -> str:
    digest = identity.design_digest(study.design(settings, ()))
    stored = store.studies().get(study.name)
    if stored and stored.design != digest:
        raise identity.different_run(place, f"its {study.name} study asks other prompts")
    return digest


def _calls_left(study: Study, settings: Settings, store: Store) -> int:
    tally = store.tally(study.name)
    return (
        tally.planned - tally.done if tally.planned else sum(1 for _ in study.design(settings, ()))
    )


def _stopped(stop: BaseException, store: Store, place: Path) -> BaseException:
    """The error to raise for a run that ended early, once its partial report is written."""
    cause = str(stop).rstrip(".") or "Stopped by Ctrl-C"
    if isinstance(stop, RunStoppedError) and not store.has_answers():
        return InputError(f"{cause}.")
    publish(store, place)
    return type(stop)(
        f"{cause}. A partial report is at {place / folder.REPORT}. "
        f"To resume, run the same command with --out {place}"
    )
