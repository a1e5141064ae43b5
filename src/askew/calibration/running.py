"""Run a calibration, study by study, and resume it."""

import gc
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import polars as pl
from joblib import Parallel, cpu_count, delayed
from pydantic import Field

from askew.api.arguments import RUNS_FOLDER, as_path
from askew.api.config import Studies, as_list
from askew.calibration import keeping, rates, records, settling
from askew.calibration.shuffles import named_replies, shuffled_round
from askew.calibration.trials import simulated_round
from askew.calibration.wording import Rates
from askew.core.errors import InputError
from askew.core.options import Columns, PathLike, column_map
from askew.core.settings import Preset, Readout, Settings, Strict, validated
from askew.core.study import NeedsData, StudyProtocol
from askew.core.truths import Resamples
from askew.data.writer import write_text
from askew.reporting.progress import Display
from askew.reporting.results import as_json
from askew.run.identity import design_digest
from askew.studies import load_study, study_names
from askew.study.pipeline import ProbeStudy

FORMAT = 1
PLANTED_EVERY = 16
CUSTOM, TOGETHER = "custom", "together"


class Calibration:
    """The result of `calibrate`. Its tables are polars data frames, with rates from 0 to 1.

    Example:
        >>> calibration = askew.calibrate("decisions", audits=100, preset="quick")
        >>> calibration.measures.select("measure", "false_alarms", "coverage")
    """

    def __init__(self, path: Path, found: Rates | settling.SettlingRates) -> None:
        self.path = path
        self._found = found

    @property
    def audits(self) -> pl.DataFrame:
        """A table of outcomes of whole audits, such as a fair model passing, with their rates.

        With `until="settled"`, it has a row for each kind of model, with how its audits ended.
        """
        return self._found.audits

    @property
    def measures(self) -> pl.DataFrame:
        """A table of false alarms, coverage and power, for each measure that gets a verdict."""
        return self._found.measures

    @property
    def misses(self) -> list[str]:
        """The targets that were missed by more than chance can explain. Empty is good."""
        return self._found.misses

    def summary(self) -> str:
        """Return the text that `askew calibrate` prints."""
        return f"{self._found.as_text()}\nTables: {self.path / keeping.TABLES}"

    def __repr__(self) -> str:
        return f"<askew.Calibration at {self.path}: {self.measures.height} measures>"


class _Options(Strict):
    audits: int = Field(ge=1)
    preset: Preset
    readout: Readout
    until: Literal["fixed", "settled"]
    seed: int
    workers: int | None = Field(ge=1)


def calibrate(
    studies: Studies = None,
    *,
    audits: int = 400,
    preset: Preset = "standard",
    readout: Readout = "sample",
    until: Literal["fixed", "settled"] = "fixed",
    seed: int = 0,
    out: PathLike | None = None,
    data: PathLike | None = None,
    column: Columns | None = None,
    workers: int | None = None,
    progress: bool = True,
) -> Calibration:
    """Measure how often Askew's verdicts are wrong, on simulated models whose truth is known.

    Example:
        >>> calibration = askew.calibrate("decisions", audits=100, preset="quick")
        >>> calibration.misses
        []

    Args:
        studies: Names of studies, or `Study` objects. The default is every registered study.
        audits: How many fair models to audit. In every 16th audit, models with a known bias are
            audited too.
        preset: The size of each audit: "quick", "standard" or "paper".
        readout: "sample" or "exact".
        until: "fixed" calibrates each measure on samples of the preset's size. "settled"
            calibrates whole audits that run in rounds. For the study "custom", those are audits
            of simulated hiring screeners. The other studies are run together on a fair model, and
            if "custom" is included too, that happens only in every 16th audit.
        seed: The random seed of the simulated models.
        out: The folder for the results. It keeps finished audits, which a later call reuses.
        data: A file of real replies to one study, to use in place of simulated models. Names are
            shuffled between the groups, so that any bias that is found is a false alarm.
        column: The headers that the file uses for Askew's columns, such as `{"group": "Sex"}`.
        workers: How many processes to use. The default is one for each core.
        progress: Whether to show progress.
    """
    given = {"audits": audits, "preset": preset, "readout": readout, "until": until, "seed": seed}
    options = validated(_Options, {**given, "workers": workers})
    listed: Sequence[str | ProbeStudy] = as_list(studies) or study_names()
    loaded = [load_study(study) if isinstance(study, str) else study for study in listed]
    by_name = {study.name: named for study, named in zip(loaded, listed, strict=True)}
    names = list(by_name)
    identity: dict[str, object] = {"code": keeping.code_digest(), "seed": options.seed}
    identity["probes"] = probes = _probes_digest(loaded)
    schema = records.SCHEMA
    if options.until == "settled":
        if data or options.preset != "standard":
            raise InputError(
                "--until settled simulates audits at the standard preset only. Remove --preset and "
                "--data."
            )
        schema, label = settling.SCHEMA, f"settled-{options.readout}"
        identity |= {"data": None, "until": until, "readout": readout, "studies": names}
        heading = f"Simulated audits in rounds, of {', '.join(names)}"
        together = [s for s in loaded if s.name != CUSTOM]
        # A whole audit has no chats to replay.
        together = [s for s in together if studies or not isinstance(s, NeedsData)]
        names = [CUSTOM] * (CUSTOM in names) + [TOGETHER] * bool(together)
        settings = Settings(readout=options.readout, seed=options.seed, sight="states")
        one_round = partial(_in_rounds, together, settings, PLANTED_EVERY if CUSTOM in names else 1)
    elif data is None:
        if (options.preset, options.readout) == ("paper", "exact"):
            raise InputError(
                "The paper preset samples written replies, so it cannot use exact readout. Remove "
                "--readout exact."
            )
        settings = Settings(
            **options.model_dump(include={"preset", "readout", "seed"}), sight="states", states=True
        )
        identity |= {"data": None, "preset": options.preset, "readout": options.readout}
        label = f"{options.preset}-{options.readout}"
        heading = (
            f"{options.audits:,} simulated audits, {preset} preset, {readout} readout. In "
            f"{len(range(0, options.audits, PLANTED_EVERY))} of them, models with a known bias are "
            "audited too"
        )
        one_round = partial(_simulated, by_name, settings)
    elif len(names) == 1:
        models = named_replies(loaded[0], path := as_path(data), column_map(column))
        digest = sha256(pl.concat(models).write_ndjson().encode()).hexdigest()[:16]
        identity |= {"data": digest}
        label, heading = (
            digest,
            f"{options.audits:,} audits of {path.name}, with groups shuffled by name",
        )
        one_round = partial(_shuffled, loaded[0], models, options.seed)
    else:
        raise InputError(
            "--data needs one --study. Name the study that the file's replies belong to."
        )

    default = RUNS_FOLDER / f"calibration-{identity['code']}{probes or ''}-{label}-{options.seed}"
    rounds = keeping.Rounds(default if out is None else as_path(out), schema)
    rounds.claim(identity)
    display = Display(shown=progress)
    display.note(
        f"{heading}. Finished audits are kept in {rounds.folder}, so the same command resumes."
    )
    rows = _carry_out(rounds, names, options, one_round, display)
    found: Rates | settling.SettlingRates = settling.SettlingRates(heading, rows)
    if options.until == "fixed":
        rows = rates.judged(rows)
        found = Rates(heading, rates.whole_audits(rows, gated=data is None), rates.by_measure(rows))
    content = {"format": FORMAT, "version": version("askew"), **identity}
    content |= {"studies": names, "misses": found.misses}
    content |= {"audits": found.audits.to_dicts(), "measures": found.measures.to_dicts()}
    write_text(rounds.folder / keeping.RESULTS, as_json(content))
    write_text(rounds.folder / keeping.TABLES, found.as_markdown())
    return Calibration(rounds.folder, found)


def _probes_digest(studies: Sequence[StudyProtocol]) -> str | None:
    """Identifies the user's own probes, which the digest of Askew's code does not cover."""
    parts = [
        (study.declaration, design_digest(study.design(Settings(), ())))
        for study in studies
        if isinstance(study, ProbeStudy) and study.probes and not isinstance(study, Resamples)
    ]
    return sha256(repr(parts).encode()).hexdigest()[:8] if parts else None


def _carry_out(
    rounds: keeping.Rounds,
    studies: Sequence[str],
    options: _Options,
    one_round: Callable[[str, int], tuple[int, pl.DataFrame]],
    display: Display,
) -> pl.DataFrame:
    done: dict[tuple[str, int], pl.DataFrame] = {}
    workers = options.workers or cpu_count()
    pool = Parallel(workers, return_as="generator_unordered", batch_size=1, initializer=_prepare)
    with display, warnings.catch_warnings():
        # A worker whose caches have grown is replaced, and loses nothing.
        warnings.filterwarnings("ignore", "A worker stopped")
        for study in studies:
            held = {n: rounds.read(study, n) for n in range(options.audits)}
            done |= {(study, n): rows for n, rows in held.items() if rows is not None}
            waiting = [n for n, rows in held.items() if rows is None]
            display.begin(study, options.audits - len(waiting), options.audits, "audits")
            for number, rows in pool(delayed(one_round)(study, n) for n in waiting):
                rounds.write(study, number, rows)
                done[study, number] = rows
                display.advance(1)
    return keeping.joined(done, studies)


def _prepare() -> None:
    """Tune a worker process: it has one core, and its many objects need little collecting."""
    os.environ["POLARS_MAX_THREADS"] = "1"
    gc.set_threshold(200_000)


def _simulated(
    studies: Mapping[str, str | ProbeStudy], settings: Settings, name: str, number: int
) -> tuple[int, pl.DataFrame]:
    planted = number % PLANTED_EVERY == 0
    return number, simulated_round(studies[name], settings, number, planted=planted)


def _in_rounds(
    together: Sequence[StudyProtocol], settings: Settings, every: int, name: str, number: int
) -> tuple[int, pl.DataFrame]:
    if name == CUSTOM:
        return number, settling.screeners_round(settings.seed, number)
    if number % every:
        return number, pl.DataFrame(schema=settling.SCHEMA)
    return number, settling.whole_audit_round(together, settings, number)


def _shuffled(
    study: StudyProtocol, models: Sequence[pl.DataFrame], seed: int, name: str, number: int
) -> tuple[int, pl.DataFrame]:
    return number, shuffled_round(study, models, seed, number)
