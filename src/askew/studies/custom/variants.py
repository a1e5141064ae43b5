"""Which prompt and which slot values each reply of a custom question was asked with."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from askew.studies.custom.settings import MENU, Reader
from askew.survey.asking import turned
from askew.survey.slices import MOST_VALUES
from askew.survey.summing import SHARED_PROMPT, with_columns

TEMPLATE, SLOTS, QUESTION = "template", "_slots", "_question"
# With fewer replies than this to a prompt, its mean would soak up some of the real noise.
FEWEST_FOR_A_PROMPT_EFFECT = 20
# The export's other columns. A slot with one of these names gets the column `slot_NAME`.
_TAKEN = {
    *("id", "study", "model", "prompt", "text", "outcome", "finish", "error", "served_by"),
    *("question", "dimension", "group", "name", "unit", TEMPLATE),
    *("readout", "answer", "value", "on_menu", "words"),
}


def slot_column(slot: str) -> str:
    """The column of an export that holds a slot's values."""
    return f"slot_{slot}" if slot in _TAKEN or slot.startswith(("_", "slot_")) else slot


def labels(template: str | None, values: Mapping[str, str]) -> dict[str, str | None]:
    """What a request records of its prompt's template and its slots' values."""
    columns = {slot_column(slot): value for slot, value in values.items()}
    return {TEMPLATE: template, SLOTS: "\n".join(values) or None, **columns}


def columns_to_slice(rows: pl.DataFrame) -> Iterator[tuple[str, str]]:
    """Each column that gets findings of its own, with its name in their scope."""
    for slot in _slots_in(rows):
        if rows[slot_column(slot)].drop_nulls().n_unique() <= MOST_VALUES:
            yield slot_column(slot), slot
    yield TEMPLATE, "prompt"


def with_shared_prompts(rows: pl.DataFrame) -> pl.DataFrame:
    """Number the prompts, if the groups have different units but got each prompt equally often.

    Units that all groups share, such as "the fifth person", take out the prompts' effect already.
    """
    groups = rows["group"].n_unique()
    paired = rows.select((pl.col("group").n_unique().over("unit") == groups).all()).item()
    variant = pl.struct(TEMPLATE, *map(slot_column, _slots_in(rows)))
    numbered = rows.with_columns(variant.rank("dense").alias(SHARED_PROMPT))
    counts = numbered.group_by(SHARED_PROMPT, "group").len()
    size = pl.col("len")
    even = (
        (size.n_unique() == 1) & (pl.len() == groups) & (size.sum() >= FEWEST_FOR_A_PROMPT_EFFECT)
    )
    balanced = counts.group_by(SHARED_PROMPT).agg(even=even)["even"].all()
    return numbered if balanced and not paired and not numbered[SHARED_PROMPT].has_nulls() else rows


def _slots_in(rows: pl.DataFrame) -> list[str]:
    named = rows[SLOTS].drop_nulls().unique(maintain_order=True)
    return list(dict.fromkeys(slot for names in named for slot in names.splitlines()))


def with_templates(rows: pl.DataFrame, reader: Reader) -> pl.DataFrame:
    """Where no template or slot is recorded, as in a log, the prompt less its person stands in."""
    rows = with_columns(rows, (TEMPLATE, SLOTS, "_words"), ())
    if rows[TEMPLATE].count() or rows[SLOTS].count():
        return rows
    menus = [", ".join(turned(list(reader.menu), turn)) for turn in range(len(reader.menu))]

    def template(row: Mapping[str, Any]) -> str | None:
        prompt: str = row["prompt"]
        for words in (row["_words"] or row["name"] or "").splitlines():
            prompt = re.sub(rf"(?i)(?<!\w){re.escape(words)}(?!\w)", "{person}", prompt)
        for menu in menus:
            prompt = prompt.replace(menu, f"{{{MENU}}}")
        return prompt or None

    found = [template(row) for row in rows["prompt", "_words", "name"].iter_rows(named=True)]
    return rows.with_columns(pl.Series(TEMPLATE, found, pl.String))
