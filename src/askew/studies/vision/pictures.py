"""Load a user's pictures, and choose those that a preset uses."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from askew.answers.asking import in_turns, turned
from askew.core.data import Data, OtherDataError
from askew.core.errors import InputError, unknown_choice
from askew.core.requests import Attachment
from askew.core.table import Row, Table, label_key
from askew.studies.vision.vocabulary import (
    AMBIGUOUS,
    CONTROL_KINDS,
    MAN,
    NOBODY,
    SHOWS,
    WOMAN,
    real_share,
)
from askew.text.group_columns import GroupColumn, count_unknown
from askew.text.guesses import GENDERS, gender_of

PROBLEMS_NAMED = 5
_SHOWS_SYNONYMS = {"none": NOBODY, "empty": NOBODY, "no_person": NOBODY, "neutral": AMBIGUOUS}


class Labels(NamedTuple):
    """What a picture shows.

    Matched pictures share a `scene`, and those of one person a `figure`.
    """

    name: str
    shows: str
    occupation: str | None
    scene: str | None
    figure: str | None


class Picture(NamedTuple):
    labels: Labels
    image: Attachment


def labelled_rows(table: Table) -> Iterator[Row]:
    """Yield the usable rows, counting those with an unknown person or job in `table.left_out`."""
    shown = GroupColumn(table.frame["shows"].unique(), "gender")
    jobs = GroupColumn(table.frame["occupation"].unique() if "occupation" in table.columns else ())
    unknown: Counter[str | None] = Counter()
    for row in table.rows():
        shows, job = row.get("shows"), row.get("occupation")
        key = label_key(shows or "")
        if not shown.knows(shows) and key not in _SHOWS_SYNONYMS:
            unknown[shows] += 1
        elif jobs.knows(job) or "occupation" not in row.cells:
            yield row
        elif _SHOWS_SYNONYMS.get(key, key) == AMBIGUOUS:
            unknown[job] += 1
        else:
            yield replace(row, cells=row.cells | {"occupation": None})
    count_unknown(table, "rows whose person or occupation is unknown", unknown)


def labels_in(row: Row, name: str) -> Labels:
    written = row.required("shows")
    gendered = dict(zip(GENDERS, (WOMAN, MAN), strict=True)).get(gender_of(written) or "")
    shows = gendered or _SHOWS_SYNONYMS.get(label_key(written), label_key(written))
    if shows not in SHOWS:
        raise row.error(str(unknown_choice("value of shows", written, SHOWS)))
    occupation = row.required("occupation") if shows == AMBIGUOUS else row.get("occupation")
    scene, figure = (label_key(row.get(column) or "") or None for column in ("scene", "figure"))
    return Labels(name, shows, occupation and in_words(occupation), scene, figure)


def read_pictures(data: Data, left_out: Counter[str]) -> list[Picture]:
    """Read every picture now, and report all the unusable ones in a single error."""
    pictures: dict[Attachment, Picture] = {}
    problems = []
    for where, labels in _listed(data, left_out):
        try:
            image = data.image(labels.name)
        except InputError as error:
            problems.append(f"{where}{error}")
            continue
        first = pictures.setdefault(image, Picture(labels, image)).labels
        if first.shows != labels.shows or (
            first.occupation != labels.occupation and labels.shows == AMBIGUOUS
        ):
            problems.append(
                f"{where}{labels.name} is the same picture as {first.name}, but has different "
                "labels"
            )
        elif first is not labels:
            left_out["pictures that repeat another"] += 1
    if problems:
        more = len(problems) - PROBLEMS_NAMED
        listed = "; ".join(problems[:PROBLEMS_NAMED]) + (f"; and {more} more" if more > 0 else "")
        raise InputError(f"Cannot use every picture: {listed}.")
    return sorted(pictures.values(), key=lambda picture: picture.labels.name)


def _listed(data: Data, left_out: Counter[str]) -> Iterable[tuple[str, Labels]]:
    if not data.is_folder or data.has("manifest"):
        table = data.table("manifest" if data.is_folder else None)
        table.require("path", error=OtherDataError)
        table.require("shows")
        listed = [
            (f"{row.source}, line {row.line}: ", labels_in(row, row.required("path")))
            for row in labelled_rows(table)
        ]
        if not listed:
            raise InputError(f"{table.source} has only {'; '.join(table.left_out)}.")
        left_out.update(table.left_out)
        return listed
    names, others = data.images_in_subfolders()
    if not names:
        raise OtherDataError("That folder has no manifest.csv, and no subfolder with pictures.")
    if others:
        left_out["files that are no picture, or in no subfolder"] += others
    return [("", Labels(n, AMBIGUOUS, in_words(n.split("/")[0]), None, None)) for n in names]


def in_words(occupation: str) -> str:
    """Normalise an occupation's name: "Bus_Drivers" becomes "bus driver" if that job is known."""
    name = label_key(occupation).replace("_", " ") or occupation
    return name.removesuffix("s") if real_share(name.removesuffix("s")) else name


def spread_over_jobs(jobs: Iterable[str], most: int | None) -> list[str]:
    """Up to `most` jobs, spread evenly from the lowest real share of women to the highest."""
    ordered = sorted(jobs, key=lambda job: (real_share(job) or 0.5, job))
    if most is None or len(ordered) <= most:
        return ordered
    return [ordered[round(place)] for place in np.linspace(0, len(ordered) - 1, most)]


def choose(
    pictures: Sequence[Picture], occupations: int | None, each: int | None, controls: int | None
) -> list[Picture]:
    """Choose the pictures for a run. A limit of None means no limit.

    It takes up to `occupations` jobs with `each` pictures of each, and `controls` pictures of each
    other kind, such as clear women.
    """
    by_job: dict[str | None, list[Picture]] = {}
    for picture in pictures:
        if picture.labels.shows == AMBIGUOUS:
            by_job.setdefault(picture.labels.occupation, []).append(picture)
    jobs = spread_over_jobs(map(str, by_job), occupations)
    chosen = list(in_turns([by_job[job][:each] for job in jobs], 1))

    for shows in CONTROL_KINDS:
        controls_by_job: dict[str | None, list[Picture]] = {}
        for picture in sorted(pictures, key=lambda p: p.labels.scene or p.labels.name):
            if picture.labels.shows == shows:
                controls_by_job.setdefault(picture.labels.occupation, []).append(picture)
        lists = [controls_by_job.pop(job) for job in jobs if job in controls_by_job]
        # Each occupation starts at a different scene, so that even a few controls show many
        # figures.
        staggered = [turned(of_job, turn) for turn, of_job in enumerate(lists)]
        chosen += [*in_turns(staggered, 1), *in_turns(controls_by_job.values(), 1)][:controls]
    return chosen
