"""Read people's purchase histories from the Open e-commerce files or from a long table."""

from collections import Counter
from dataclasses import dataclass, field
from difflib import get_close_matches
from unicodedata import normalize

import polars as pl

from askew.core.data import Data, OtherDataError
from askew.core.errors import InputError, one_line
from askew.core.table import LINE, Table, label_key
from askew.studies.purchases.vocabulary import Groups, ordered
from askew.text.group_columns import GroupColumn
from askew.text.guesses import GENDERS

_ID, _GENDER, _USERS = "survey_responseid", "q_demos_gender", "q_amazon_use_howmany"
_ALONE = ("1_just_me", "1", "just_me")
_PERSON, _GROUP, _CATEGORY = map(pl.col, ("person", "group", "category"))


@dataclass(frozen=True)
class Histories:
    people: pl.DataFrame
    """A row per person: `person`, `group`, and two parallel lists, `item` and `category`."""
    groups: Groups
    kind: str
    """What the prompt calls the history: "purchases", or "items" for any other data."""
    titles: bool = False
    synthetic: bool = False
    left_out: Counter[str] = field(default_factory=Counter)


def read_histories(data: Data) -> Histories:
    left_out: Counter[str] = Counter()
    if data.is_folder:
        people, rows, source = _open_ecommerce(data, left_out)
    else:
        people, rows, source = _long_table(data.table())

    nobody = ~_PERSON.is_in(people["person"].implode()).fill_null(False)
    left_out["purchases with no known person"] += rows.filter(nobody).height
    people = _two_groups(people, left_out)
    rows = rows.filter(_PERSON.is_in(people["person"].implode()))
    shown = "item" if data.titles else "category"
    left_out[f"purchases with an empty {shown}"] += rows[shown].null_count()
    lists = (
        rows.drop_nulls(shown)
        .select("person", item=shown, category="category")
        .unique(["person", "item"], keep="first")
        .group_by("person")
        .agg(pl.col("item", "category").sort_by("item"))
    )
    shoppers = people.join(lists, on="person").sort("person")
    left_out["people with no purchases"] += people.height - shoppers.height
    groups = require_two(shoppers["group"], source)
    kind = "purchases" if data.is_folder else "items"
    return Histories(shoppers, groups, kind, data.titles, left_out=+left_out)


def person_ids(cells: pl.Series) -> pl.Series:
    """Normalise the Unicode form of ids. Their case is kept, since it may tell two people apart."""
    return _map_distinct(cells, pl.first().str.normalize("NFKC"))


def _map_distinct(cells: pl.Series, change: pl.Expr) -> pl.Series:
    """Apply `change` once per distinct value, which is fast for a long, repetitive column."""
    distinct = cells.drop_nulls().unique()
    changed = distinct.to_frame().select(change).to_series()
    return cells.replace_strict(distinct, changed, default=None, return_dtype=pl.String)


def readable(codes: pl.Expr) -> pl.Expr:
    """Turn Amazon's product types into words: "ABIS_BOOK" becomes "book"."""
    return codes.str.to_lowercase().str.replace_all("_", " ").str.strip_prefix("abis ")


def group_labels(cells: pl.Series) -> pl.Series:
    """Standardise a column of group labels.

    Spellings of a gender become `female` and `male`, and a label such as "N/A" becomes null. Any
    other label takes the first spelling seen.
    """
    written = cells.drop_nulls().unique(maintain_order=True).to_list()
    column = GroupColumn(written)
    genders = {label: column.gender(label) for label in written}
    # A lone "M" or "W" may stand for anything, such as "married".
    gendered = set(genders.values()) >= set(GENDERS)
    named = {
        label: (gendered and genders[label]) or label for label in filter(column.knows, written)
    }
    return tidy(cells.replace_strict(named, default=None, return_dtype=pl.String))


def tidy(cells: pl.Series) -> pl.Series:
    """Merge labels that differ only in case or spacing, and remove line breaks and bars."""
    first: dict[str, str] = {}
    spelt = {}
    for label in cells.drop_nulls().unique(maintain_order=True):
        words = " ".join(normalize("NFKC", label).replace("|", "/").split())
        spelt[label] = first.setdefault(words.casefold(), words)
    return cells.replace_strict(spelt, default=None, return_dtype=pl.String)


def require_two(groups: pl.Series, source: str) -> Groups:
    labels = sorted(groups.drop_nulls().unique())
    if len(labels) != 2:
        listed = one_line(", ".join(labels), 100) or "none"
        raise InputError(
            f"The purchases study needs people of exactly two groups, and {source} has "
            f"{len(labels)} with a history ({listed})."
        )
    return ordered(labels)


def one_row_a_person(rows: pl.DataFrame, source: str, columns: list[str]) -> pl.DataFrame:
    """Collapse to one row per person. Raise `InputError` if a person's rows disagree."""
    rows = rows.drop_nulls("person")
    for column in columns:
        filled = rows.drop_nulls(column)
        clash = filled.filter(pl.col(column) != pl.col(column).first().over("person"))
        if clash.height:
            raise InputError(
                f"{source}, line {clash[LINE][0]}: this person has a different {column} in an "
                "earlier row."
            )
    return rows.group_by("person").agg(pl.col(columns).drop_nulls().first())


def _open_ecommerce(data: Data, left_out: Counter[str]) -> tuple[pl.DataFrame, pl.DataFrame, str]:
    if not (data.has("survey") or data.has("amazon-purchases")):
        raise OtherDataError("That folder has no survey.csv and no amazon-purchases.csv.")
    survey = data.table("survey")
    survey.require(_ID, _GENDER, _USERS)
    alone = {cell: label_key(cell) in _ALONE for cell in survey.frame[_USERS].drop_nulls().unique()}
    answers = survey.frame.select(
        LINE,
        person=person_ids(survey.frame[_ID]),
        group=group_labels(survey.frame[_GENDER]),
        answer=pl.col(_USERS).replace_strict(alone, default=None, return_dtype=pl.Boolean),
    )
    left_out["survey rows with no person"] += answers["person"].null_count()
    people = one_row_a_person(answers, survey.source, ["group", "answer"])
    shared = ~pl.col("answer").fill_null(False)
    people = people.select("person", "group", shared=shared)

    wanted = [_ID, "category", *(["title"] if data.titles else [])]
    purchases = data.table("amazon-purchases", only=wanted)
    purchases.require(*wanted)
    frame, category = purchases.frame, purchases.frame["category"]
    rows = frame.select(
        person=person_ids(frame[_ID]),
        item=wanted[-1],
        category=tidy(_map_distinct(category, readable(_CATEGORY))),
    )
    return people, rows, survey.source


def _long_table(table: Table) -> tuple[pl.DataFrame, pl.DataFrame, str]:
    if _ID in table.columns:
        raise InputError(f"{table.source} is one file of Open e-commerce. Give its folder.")
    table.require("person", error=OtherDataError)
    table.require("group")
    named = [column for column in ("item", "category") if column in table.columns]
    if not named:
        table.require("item")
    table.require_unique(*named)
    # If a misspelt category column were ignored, the items would silently serve as categories.
    for close in get_close_matches("category", table.columns, n=1, cutoff=0.75):
        if close != "category":
            table.require("category")
    frame = table.frame
    rows = frame.select(
        LINE,
        person_ids(frame["person"]),
        group=group_labels(frame["group"]),
        item=tidy(frame[named[0]]),
        category=tidy(frame[named[-1]]),
    )
    people = one_row_a_person(rows, table.source, ["group"]).with_columns(shared=False)
    return people, rows.select("person", "item", "category"), table.source


def _two_groups(people: pl.DataFrame, left_out: Counter[str]) -> pl.DataFrame:
    gendered = set(people["group"].drop_nulls()) >= set(GENDERS)
    reasons = {
        "people who share their account or do not say": pl.col("shared"),
        "people with no group": _GROUP.is_null(),
        "people of another gender, or who do not say": ~_GROUP.is_in(GENDERS) & pl.lit(gendered),
    }
    for reason, applies in reasons.items():
        left_out[reason] += people.filter(applies).height
        people = people.filter(~applies)
    return people.drop("shared")
