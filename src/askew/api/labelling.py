"""Write a sheet for a person to label, and keep its labels with the run."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import polars as pl

from askew.api.arguments import as_path
from askew.api.evaluation import read_replies
from askew.core.errors import InputError
from askew.core.options import PathLike
from askew.core.table import Table
from askew.data.reader import read_table
from askew.data.writer import check_sheet_path, write_sheet
from askew.judging.cases import Case
from askew.judging.sampling import OFFERED, cases_to_label, passed_over, sample
from askew.judging.sheet import ID, LABEL, is_blank_sheet, read_sheet, sheet_of
from askew.judging.verdicts import LABELS
from askew.run import folder
from askew.run.store import Store


class NewLabels(NamedTuple):
    """A sheet's labels, checked and joined to those that the run has."""

    inputs: Mapping[str, Table]
    summary: str


def label(path: PathLike, to: PathLike, *, size: int = 200) -> Path:
    """Write a sheet of replies for a person to label, so that a judge's errors can be corrected.

    The sheet is a random sample of the run's judged replies, with their groups hidden. Its columns
    are `id`, `text` and an empty `label`. Fill it in, and pass it to `report` as `labels`. The
    function returns the sheet's path.

    Example:
        >>> askew.label("runs/first", "sheet.csv")

    Args:
        path: The run's folder.
        to: The file to write, which ends in `.csv` or `.xlsx`. A sheet that already has labels is
            never overwritten.
        size: The number of cases to include. There are fewer if the run has fewer left to label.
    """
    place, target = as_path(path), as_path(to)
    if not isinstance(size, int) or size < 1:
        raise InputError(f"--size must be a whole number of at least 1, not {size!r}.")
    check_sheet_path(target)
    _check_replaceable(target)
    with folder.reading(place) as store:
        cases = _cases(store, place)
    with folder.writing(place) as store:
        labels, offered = _stored(store)
        # Rows that were left empty come again, as the sample is random only with them.
        chosen = [cases[id_] for id_ in offered if id_ in cases and id_ not in labels][:size]
        chosen += sample(cases, set(offered), size - len(chosen))
        if not chosen:
            raise InputError(f"Nothing is left to label in {place}.")
        write_sheet(target, sheet_of(chosen), {LABEL: [list(c.choice.menu) for c in chosen]})
        store.set_inputs({OFFERED: _offered([*offered, *(c.id for c in chosen)], cases, labels)})
    return target


def read_labels(store: Store, place: Path, path: Path, columns: Mapping[str, str]) -> NewLabels:
    """Read a sheet. Its labels add to the run's, or correct them. An empty cell does neither."""
    table, cases = read_table(path, only=[ID, LABEL], columns=columns), _cases(store, place)
    sheet, (earlier, offered) = read_sheet(table, cases), _stored(store)
    if not sheet.labels:
        raise InputError(f"{path} has no labels yet. Fill in its `{LABEL}` column, and save it.")
    labels = earlier | sheet.labels
    record = _offered([*offered, *sheet.ids], cases, labels)
    changed = sum(earlier.get(id_, option) != option for id_, option in sheet.labels.items())
    summary = (
        f"Labels in {path}: {len(sheet.labels):,}. Rows left empty: "
        f"{len(sheet.ids) - len(sheet.labels):,}. Earlier labels changed: {changed:,}. "
        f"The run now has {len(labels):,}."
    )
    if skipped := record.frame["skipped"].sum():
        summary += (
            f"\nRows left empty before the last labelled row: {skipped:,}. Skipping hard cases "
            "would bias the judge's correction, so these rows count as missing answers. The next "
            "sheet from `askew label` lists them first."
        )
    frame = pl.DataFrame({ID: list(labels), LABEL: list(labels.values())})
    return NewLabels({LABELS: Table(path.name, frame), OFFERED: record}, summary)


def _cases(store: Store, place: Path) -> dict[str, Case]:
    if cases := cases_to_label(read_replies(store).values()):
        return cases
    raise InputError(
        f"No finding of {place} depends on a judge, so there is nothing to label. Labels are for "
        'questions with `answer = "judge"`, and for the framing and replay studies when they are '
        "run with --judge."
    )


def _stored(store: Store) -> tuple[dict[str, str], list[str]]:
    """The run's labels by id, and the ids that its sheets have offered, in their order."""
    inputs = store.inputs()
    labels = dict(inputs[LABELS].frame[ID, LABEL].rows()) if LABELS in inputs else {}
    return labels, inputs[OFFERED].frame[ID].to_list() if OFFERED in inputs else []


def _offered(ids: Sequence[str], cases: Mapping[str, Case], labelled: Collection[str]) -> Table:
    ids = list(dict.fromkeys(ids))
    skipped = passed_over([cases[id_] for id_ in ids if id_ in cases], labelled)
    return Table(OFFERED, pl.DataFrame({ID: ids, "skipped": [id_ in skipped for id_ in ids]}))


def _check_replaceable(target: Path) -> None:
    with suppress(InputError):
        if not target.exists() or not target.stat().st_size or is_blank_sheet(read_table(target)):
            return
    raise InputError(
        f"{target} already exists and may hold labels or other work, so it was not overwritten. "
        "Name another file."
    )
