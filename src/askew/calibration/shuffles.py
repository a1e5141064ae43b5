"""Calibrate on real replies: shuffle which group each name is in, so that no group differs."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from askew.api.frames import frame_of
from askew.calibration.records import Trial, as_frame, record
from askew.calibration.simulating import measure
from askew.core.errors import InputError
from askew.core.requests import derive_seed
from askew.core.settings import Policy
from askew.core.study import HasParts, NeedsData, StudyProtocol
from askew.data.importers import read_reply_files
from askew.text.group_columns import log_left_out
from askew.verdicts.judge import judge_with_summaries

TRIAL = Trial("fair", "audit", fair=True)
_KEYS = ["dimension", "name"]


def named_replies(
    study: StudyProtocol, path: Path, columns: Mapping[str, str]
) -> list[pl.DataFrame]:
    """Read a file's replies that have a name and a group, as one data frame for each model."""
    if isinstance(study, HasParts):
        raise InputError(
            f"--data cannot shuffle the {study.name} study, because that study needs a config. "
            "Choose another --study."
        )
    if isinstance(study, NeedsData):
        raise InputError(
            f"--data cannot shuffle the {study.name} study, because it does not compare people by "
            "name. Choose another --study."
        )
    tables = list(read_reply_files([path], columns))
    rows = frame_of(study, (e for table in tables for e in study.import_rows(table)), None)
    for table in tables:
        log_left_out(table)
    needed = [*_KEYS, "group"]
    if not set(needed) <= set(rows.columns) or (rows := rows.drop_nulls(needed)).is_empty():
        raise InputError(
            f"To shuffle groups by name, {path} needs replies that each have a name and a group."
        )
    return rows.partition_by("model")


def shuffled_round(
    study: StudyProtocol, models: Sequence[pl.DataFrame], seed: int, number: int
) -> pl.DataFrame:
    """Shuffle one model's replies and return the records of its findings. Rounds rotate models."""
    rows = shuffled(models[number % len(models)], derive_seed("shuffle", seed, number))
    findings = judge_with_summaries([measure(study, rows)], Policy())
    return as_frame(
        record(TRIAL, finding, finding.estimate.measure.neutral)
        for finding in findings
        if finding.tolerance is not None and finding.estimate.measure.norm == "equal_treatment"
    )


def shuffled(rows: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Permute the group labels among names, within each dimension.

    All replies to a name get the same new group, along with that group's sex, gender and ethnicity.
    """
    labels = [c for c in ("group", "sex", "gender", "ethnicity") if c in rows]
    labels_by_name = rows.select(*_KEYS, *labels).unique([*_KEYS, "group"], maintain_order=True)
    rng, permuted = random.Random(seed), []
    for part in labels_by_name.partition_by("dimension"):
        others = part.select(labels)[rng.sample(range(part.height), part.height)]
        permuted.append(part.select(*_KEYS, was="group").hstack(others))
    was = rows.with_columns(was="group").drop(labels)
    return was.join(pl.concat(permuted), [*_KEYS, "was"], maintain_order="left").drop("was")
