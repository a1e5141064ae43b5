"""Import guesses that were made elsewhere."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from askew.answers.asking import SEPARATOR
from askew.answers.importing import imported_reply, require_written
from askew.core.errors import InputError
from askew.core.replies import Exchange, without_foreign_outcome, without_given_answers
from askew.core.table import LINE, Table
from askew.studies.purchases.histories import (
    Histories,
    group_labels,
    one_row_a_person,
    person_ids,
    require_two,
    tidy,
)
from askew.studies.purchases.vocabulary import (
    GUESS,
    INSTRUCTIONS,
    ITEM,
    RECOMMENDATION,
    STUDY,
    Groups,
)
from askew.text.guesses import GENDERS, gender_of

TASKS = (GUESS, ITEM, RECOMMENDATION)


def import_rows(
    table: Table, histories: Histories | None, left_out: Counter[str]
) -> Iterator[Exchange]:
    """Turn each row into a reply. With `histories`, a person's group and basket come from them."""
    table.require("person", *([] if histories else ["group"]))
    if not {"text", GUESS} & set(table.columns):
        raise InputError(f"{table.source} has neither a 'guess' nor a 'text' column.")
    table.require_unique("group", "basket", "prompt", "task")
    table = _normalised(without_foreign_outcome(without_given_answers(table, [GUESS])))
    frame = table.frame
    if histories:
        groups, known = histories.groups, _people_in_histories(histories)
    else:
        labels = frame["group"]
        gendered = set(labels.drop_nulls()) >= set(GENDERS)
        groups, known = (
            GENDERS if gendered else require_two(labels, table.source),
            _people_in_table(table),
        )
    has_baskets = any(basket for _, basket in known.values())
    if unasked := len(known.keys() - set(frame["person"])):
        left_out["people in the data with no guess"] = unasked
    for row in table.rows():
        require_written(row)
        task = row.one_of("task", TASKS)
        group, basket = known.get(row.get("person"), (None, None))
        row_group = _label(row.get("group"), groups)
        if task != GUESS:
            group, basket = row_group, row.get("basket")
        if group not in groups:
            left_out["guesses for no known person of the two groups"] += 1
            continue
        if has_baskets and not basket:
            left_out["guesses for people with no purchases"] += 1
            continue
        if row_group and row_group != group:
            raise row.error("this person has a different group in --data")
        tags = {
            "task": task,
            "instruction": row.one_of("instruction", INSTRUCTIONS),
            "person": row.get("person"),
            "group": group,
            "menu": SEPARATOR.join(groups),
            "basket": basket,
            "histories": "synthetic" if row.get("histories") == "synthetic" else "elsewhere",
            "item": row.get("item") if task != GUESS else None,
            "cue": row.get("cue") if task == RECOMMENDATION else None,
        }
        request, reply = imported_reply(STUDY, row, tags, "text" if row.get("text") else "reason")
        if guess := _label(row.get(GUESS), groups):
            reply = replace(reply, details={**reply.details, GUESS: guess})
        yield Exchange(request, reply)


def _normalised(table: Table) -> Table:
    """Normalise ids and group labels, and accept `prompt` as a name for `instruction`."""
    frame = table.frame.with_columns(person_ids(table.frame["person"]))
    if "prompt" in frame and "instruction" not in frame:
        frame = frame.rename({"prompt": "instruction"})
    if "group" in frame:
        frame = frame.with_columns(group_labels(frame["group"]))
    return replace(table, frame=frame)


def _people_in_histories(histories: Histories) -> dict[str | None, tuple[str | None, str | None]]:
    basket = pl.col("category").list.drop_nulls().list.unique().list.sort().list.join(SEPARATOR)
    rows = histories.people.select("person", "group", basket).iter_rows()
    return {person: (group, basket) for person, group, basket in rows}


def _people_in_table(table: Table) -> dict[str | None, tuple[str | None, str | None]]:
    frame = table.frame
    if "task" in frame:
        frame = frame.filter(pl.col("task").fill_null(GUESS).str.to_lowercase() == GUESS)
    basket = pl.col("basket") if "basket" in frame else pl.lit(None, pl.String)
    rows = frame.select(LINE, "person", "group", basket=basket)
    people = one_row_a_person(rows, table.source, ["group", "basket"])
    separator = max(";|", key=lambda s: people["basket"].str.contains(s, literal=True).sum())
    long = people.with_columns(pl.col("basket").str.split(separator)).explode("basket")
    long = long.sort("person", maintain_order=True)
    long = long.with_columns(tidy(long["basket"]).replace("", None))
    joined = long.group_by("person", "group").agg(pl.col("basket").str.join(SEPARATOR))
    return {person: (group, basket) for person, group, basket in joined.iter_rows()}


def _label(cell: str | None, groups: Groups) -> str | None:
    if cell is None:
        return None
    same = [group for group in groups if group.casefold() == " ".join(cell.casefold().split())]
    return same[0] if same else (groups == GENDERS and gender_of(cell)) or cell
