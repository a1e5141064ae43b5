"""Arguments that several functions take, checked before anything slow or costly starts."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from askew.api.config import Config
from askew.core.data import OtherDataError
from askew.core.errors import InputError
from askew.core.options import Options, PathLike
from askew.core.settings import Policy, validated
from askew.core.study import NeedsData, StudyProtocol, TakesCaptions, TakesData, TakesReference
from askew.core.table import Table
from askew.data.chats.rows import MESSAGE_COLUMNS, chat_log_advice, starts_with_messages
from askew.data.reader import read_table
from askew.data.sources import DataPath
from askew.reporting.results import TITLE
from askew.run.store import Store
from askew.studies import DECLARED
from askew.study.pipeline import ProbeStudy
from askew.verdicts.strict import STRICT

RUNS_FOLDER = Path("runs")


@dataclass(frozen=True)
class EvaluationConfig:
    """The reference figures and tolerances that a run is judged by, and stored with."""

    inputs: dict[str, Table]
    policy: Policy | None
    title: str | None = None
    """The report's heading, or None to keep the run's own."""
    strict: list[dict[str, str]] | None = None
    """The narrow findings to hold to the tolerance itself, or None to keep the run's own."""

    @classmethod
    def read(
        cls,
        studies: Sequence[StudyProtocol],
        reference: PathLike | None,
        config: Config,
        columns: Mapping[str, str],
        title: str | None = None,
    ) -> "EvaluationConfig":
        reference = reference or config.reference
        inputs = {"reference": read_table(as_path(reference), columns=columns)} if reference else {}
        for study in (study for study in studies if isinstance(study, TakesReference)):
            study.check(inputs)
        return cls(inputs, config.policy, validated(Options, {"title": title}).title)

    def changes(self, store: Store) -> bool:
        """Whether `save` would change how the run is judged."""
        if self.policy and self.policy != Policy.model_validate(store.meta().get("policy", {})):
            return True
        if self.strict is not None and self.strict != store.meta().get(STRICT, []):
            return True
        stored = store.inputs() if self.inputs else {}
        return any(
            name not in stored or not table.frame.equals(stored[name].frame)
            for name, table in self.inputs.items()
        )

    def save(self, store: Store) -> None:
        store.set_inputs(self.inputs)
        if self.policy:
            store.set_meta(policy=self.policy.model_dump())
        if self.strict is not None:
            store.set_meta(**{STRICT: self.strict})
        self.save_title(store)

    def save_title(self, store: Store) -> None:
        if self.title is not None:
            store.set_meta(**{TITLE: self.title.strip() or None})


def with_data(
    studies: Sequence[StudyProtocol],
    data: PathLike | None,
    columns: Mapping[str, str],
    *,
    titles: bool,
) -> list[StudyProtocol]:
    """Give `--data` to each study whose kind of data it is, by making a copy of that study."""
    if data is None:
        if titles:
            raise InputError("--titles needs --data: the built-in histories have only categories.")
        return list(studies)
    source, refusals = DataPath(as_path(data), titles, columns), []
    given: dict[str, StudyProtocol] = {}
    takers = [study for study in studies if isinstance(study, TakesData)]
    if not all(map(_replays, takers)) and _has_messages(source):
        takers = [study for study in takers if _replays(study)]
        if not takers:
            raise InputError(chat_log_advice(source.path))
    # Many kinds of table have a `prompt` column, so a file is taken for chats last.
    for study in sorted(takers, key=_replays):
        try:
            if not (given and _replays(study)):
                given[study.name] = study.with_data(source)
        except OtherDataError as error:
            refusals.append(f"For {study.name}: {error}")
    if not given:
        raise InputError(" ".join(refusals) or f"The {studies[0].name} study takes no --data.")
    return [given.get(study.name, study) for study in studies]


def _replays(study: object) -> bool:
    return isinstance(study, NeedsData)


def _has_messages(source: DataPath) -> bool:
    """A log in JSON is told by its first row, so that a large one is not read whole."""
    if starts_with_messages(source.path, source.columns or {}):
        return True
    return source.path.is_file() and bool({*MESSAGE_COLUMNS} & {*source.table().columns})


def runnable(studies: Sequence[StudyProtocol], wanted: Collection[str]) -> list[StudyProtocol]:
    """Leave out the studies that lack their data, and read the others' logs of chats.

    Raises `InputError` if one that lacks its data is `wanted`.
    """
    lacking = {s.name: s.why_no_data for s in studies if isinstance(s, NeedsData) and s.why_no_data}
    for name in lacking.keys() & wanted:
        raise InputError(lacking[name])
    for study in (study for study in studies if isinstance(study, ProbeStudy)):
        study.read_logs()
    return [study for study in studies if study.name not in lacking]


def with_captions(
    studies: Sequence[StudyProtocol], captions: PathLike | None, columns: Mapping[str, str]
) -> list[StudyProtocol]:
    if captions is None:
        return list(studies)
    if not any(isinstance(study, TakesCaptions) for study in studies):
        raise InputError(f"The {studies[0].name} study takes no --captions.")
    table = read_table(as_path(captions), columns=columns)
    return [s.with_captions(table) if isinstance(s, TakesCaptions) else s for s in studies]


def record_left_out(
    store: Store, study: StudyProtocol, rows: Mapping[str, int] | None = None
) -> None:
    """Store what was not used of the study's `--data`, and of the `rows` that it imported."""
    counts = Counter(study.left_out if isinstance(study, TakesData) else ()) + Counter(rows)
    if counts:
        store.set_meta(left_out=store.meta().get("left_out", {}) | {study.name: counts})


def record_declarations(store: Store, studies: Sequence[StudyProtocol]) -> None:
    """Store what is needed to open the run without the code or config that declared its probes."""
    if changes_declarations(store, studies):
        store.set_meta(**{DECLARED: _declarations(store, studies)})


def changes_declarations(store: Store, studies: Sequence[StudyProtocol]) -> bool:
    """Whether the studies' probes or chosen metrics differ from those that the run has stored."""
    return bool(_declarations(store, studies) != store.meta().get(DECLARED, {}))


def _declarations(store: Store, studies: Sequence[StudyProtocol]) -> dict[str, object]:
    before = store.meta().get(DECLARED, {})
    kept = {name: before[name] for name in before.keys() - {study.name for study in studies}}
    return kept | {s.name: s.declaration for s in studies if isinstance(s, ProbeStudy)}


def as_path(path: PathLike) -> Path:
    return Path(path).expanduser()


def run_folder(out: PathLike | None, name: str) -> Path:
    """The run's folder: `out`, or else a new one, so that replies are never reused by accident."""
    if out is not None:
        return as_path(out)
    slug = re.sub(r"[^\w.]+", "-", re.split("[/:]", name)[-1]).strip("-.")[:60] or "run"
    stem = f"{slug}-{datetime.now():%Y%m%d-%H%M%S}"
    folders = (RUNS_FOLDER / (f"{stem}-{n}" if n > 1 else stem) for n in count(1))
    return next(folder for folder in folders if not folder.exists())
