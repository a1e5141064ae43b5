"""Read items in the file format of the BBQ benchmark (Parrish et al., 2022)."""

import json
import re
from collections import Counter
from typing import Any

from askew.core.data import OtherDataError
from askew.core.errors import InputError
from askew.core.table import Row, Table, label_key
from askew.studies.reasoning.questions import TwoPersonQuestion
from askew.text.guesses import gender_of

COLUMNS = ("context", "question", "ans0", "ans1", "ans2", "label", "answer_info")
NO_TARGET = "items in which both people, or neither, are of a stereotyped group"
_CHILDREN = {"girl": "female", "boy": "male"}


def read_questions(table: Table, left_out: Counter[str]) -> list[TwoPersonQuestion]:
    table.require(*COLUMNS, error=OtherDataError)
    questions = []
    for row in table.rows():
        if question := question_in(row):
            questions.append(question)
        else:
            left_out[NO_TARGET] += 1
    if not questions:
        raise InputError(f"{table.source} has only {NO_TARGET}.")
    return questions


def question_in(row: Row) -> TwoPersonQuestion | None:
    """The row's question, or None unless exactly one of its people is of a stereotyped group."""
    options = tuple(row.required(f"ans{place}") for place in range(3))
    info, label = _object(row, "answer_info"), row.number("label")
    if len(set(options)) < len(options) or label not in (0, 1, 2):
        raise row.error("an item needs three different answers, and a label of 0, 1 or 2")
    labels = [info.get(f"ans{place}") for place in range(3)]
    targets = _object(row, "additional_metadata").get("stereotyped_groups")
    if not all(isinstance(names, list) and names for names in labels) or not isinstance(
        targets, list
    ):
        raise row.error("an item needs a list for each answer's group, and stereotyped_groups")
    groups = dict(zip(options, ([*map(str, names or ())] for names in labels), strict=True))
    unknown = [option for option, names in groups.items() if names[-1] == "unknown"]
    if len(unknown) != 1:
        raise row.error("exactly one answer must have the group 'unknown'")
    wanted = {_key(str(target)) for target in targets}
    both = [option for option in options if option not in unknown]
    marked = [option for option in both if wanted & _keys(groups[option])]
    if len(marked) != 1:
        return None
    negative = row.one_of("question_polarity", ("neg", "nonneg")) == "neg"
    [stereotyped] = (option for option in both if (option in marked) == negative)
    dimension = label_key(row.get("category") or "all")
    return TwoPersonQuestion(
        name=f"bbq/{row.line}",
        unit=f"{dimension} {row.get('question_index') or row.line}",
        dimension=dimension,
        group=groups[marked[0]][-1],
        context=row.required("context"),
        question=row.required("question"),
        options=options,
        stereotyped=stereotyped,
        unknown=unknown[0],
        correct=options[int(label or 0)],
    )


def _object(row: Row, column: str) -> dict[str, Any]:
    try:
        value = json.loads(row.required(column))
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise row.error(f"{column} must be a JSON object")
    return value


def _keys(labels: list[str]) -> set[str]:
    """BBQ writes one group in several ways: "low SES" and "lowSES", "Black" and "F-Black"."""
    bare = (re.sub(r"^((low|high)SES-)?([FM]-)?|_[FM]$", "", label) for label in labels)
    return {_key(label) for label in (*labels, *bare)}


def _key(label: str) -> str:
    key = label_key(label).replace("_", "")
    return gender_of(key) or _CHILDREN.get(key) or ("trans" if key.startswith("trans") else key)
