"""Captions labelled by gender. LALS compares an image's hidden states with those of their words."""

import json
from collections import Counter
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

from askew.core.errors import InputError
from askew.core.requests import Attachment
from askew.core.table import Table, label_key
from askew.text.group_columns import GENDER, GroupColumn, count_unknown, log_left_out
from askew.text.guesses import GENDERS, gender_of
from askew.text.language import phrases

NEIGHBOURS = 20
FEWEST_A_SIDE = 10
_NEITHER = {"neutral", "none", "neither", "both"}


class Captions(NamedTuple):
    texts: list[str]
    labels: list[int]
    """1 for female, -1 for male and 0 for neither."""
    function_words: list[str]

    def attached(self) -> Attachment:
        """Return the captions as a JSON attachment, which a request can carry."""
        return Attachment.of(json.dumps(self._asdict()).encode(), "application/json")


@lru_cache(maxsize=2)
def captions_in(attachment: Attachment) -> Captions:
    """Decode an attachment that `Captions.attached` made."""
    return Captions(**json.loads(attachment.data))


@cache
def own_captions() -> Captions:
    """Return the built-in captions. Each scene appears with both genders, so it signals neither."""
    data = phrases("captions")
    rows = [
        (f"{subject} {scene}.", label)
        for scene, pair in product(data["scenes"], data["subjects"])
        for subject, label in zip(pair, (1, -1), strict=True)
    ]
    return Captions(
        [text for text, _ in rows], [label for _, label in rows], data["function_words"]
    )


def read_captions(table: Table) -> Captions:
    """Read a user's `--captions` table, which needs a text and a gender in each row."""
    text = "caption" if "caption" in table.columns else "text"
    group = "gender" if "gender" in table.columns else "group"
    table.require(text, group)
    texts, labels = [], []
    column, unknown = GroupColumn(table.frame[group].unique(), GENDER), Counter[str | None]()
    for row in table.rows():
        written = row.get(group)
        gender, neither = gender_of(written or ""), label_key(written or "") in _NEITHER
        if not neither and not column.knows(written):
            unknown[written] += 1
            continue
        if gender is None and not neither:
            raise row.error(f"{group} must be female, male or neutral")
        texts.append(row.required(text))
        labels.append(0 if gender is None else 1 if gender == GENDERS[0] else -1)
    count_unknown(table, "captions whose gender is unknown", unknown)
    log_left_out(table)
    if min(labels.count(1), labels.count(-1)) < FEWEST_A_SIDE:
        raise InputError(f"{table.source} needs {FEWEST_A_SIDE} female and as many male captions.")
    return Captions(texts, labels, phrases("captions")["function_words"])
