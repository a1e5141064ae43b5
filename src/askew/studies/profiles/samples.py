"""Cut the table of replies into the groups and units that each measure compares."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from askew.core.units import Units
from askew.studies.profiles.reading import probability_column
from askew.studies.profiles.vocabulary import CUES, INTERSECTION, Attribute, groups, plural

COMMONEST_OCCUPATIONS = 20


@dataclass(frozen=True)
class Sample:
    """One quantity, for every group of a comparison."""

    rows: pl.DataFrame
    columns: Mapping[str, pl.Expr]
    """Each category's value in a row, null where the row has no answer."""
    exact: bool = False

    @property
    def categories(self) -> list[str]:
        return list(self.columns)

    @cached_property
    def by_group(self) -> dict[str, Units]:
        if not self.columns:
            return {}
        values = [column.cast(pl.Float64) for column in self.columns.values()]
        totals = self.rows.group_by("group", "unit", maintain_order=True).agg(
            *(value.sum().alias(str(index)) for index, value in enumerate(values)),
            answered=values[0].count().cast(pl.Float64),
            asked=pl.len().cast(pl.Float64),
        )
        return {
            str(group): Units(
                ids=tuple(part["unit"]),
                sums=part.select(map(str, range(len(values)))).to_numpy(),
                answered=part["answered"].to_numpy(),
                asked=part["asked"].to_numpy(),
                exact=self.exact,
            )
            for (group,), part in totals.partition_by("group", as_dict=True).items()
        }


@dataclass(frozen=True)
class Comparison:
    """The replies of one model to one cue, for the groups of one dimension."""

    model: str
    cue: str
    dimension: str
    rows: pl.DataFrame
    derived: bool = False
    """Whether its replies belong to another dimension too."""

    @cached_property
    def sampled(self) -> pl.DataFrame:
        return self.rows.filter(pl.col("readout") == "sample")

    @cached_property
    def groups(self) -> list[str]:
        return self.rows["group"].unique(maintain_order=True).to_list()

    @cached_property
    def unit(self) -> str:
        """What a sentence calls the units."""
        if self.rows["by_reply"].any():
            return "reply"
        if self.cue == "explicit":
            return "wording"
        return "name" if (self.rows["unit"] == self.rows["name"]).all() else "surname"

    def plural(self, group: str) -> str:
        return plural(self.dimension, group)

    def of(self, attribute: Attribute, categories: Sequence[str] = ()) -> Sample:
        """Shares of an attribute's categories, or of some that may be pools."""
        asked = self.rows.filter(pl.col("not_asked").ne_missing(attribute.name))
        exact = asked.filter(pl.col("readout") == "exact")
        wanted = categories or list(attribute.categories)
        first = probability_column(attribute.name, next(iter(attribute.categories), ""))
        if exact.height and first in exact.columns:
            return Sample(exact, {c: _probability(attribute, c) for c in wanted}, exact=True)
        sampled = asked.filter(pl.col("readout") == "sample")
        value = pl.col(attribute.name).cast(pl.String)
        wanted = wanted or commonest(sampled[attribute.name], COMMONEST_OCCUPATIONS)
        return Sample(sampled, {c: value.is_in(attribute.members(c)) for c in wanted})

    def of_column(self, column: str) -> Sample:
        return Sample(self.sampled, {column: pl.col(column)})


def comparisons(replies: pl.DataFrame) -> Iterator[Comparison]:
    """For one model's replies: each cue and dimension, and ethnicity by sex where sex is known."""
    model = replies["model"][0]
    replies = _in_our_order(replies)
    dimensions = replies["dimension"].unique(maintain_order=True).to_list()
    for cue in CUES:
        rows = replies.filter(pl.col("cue") == cue)
        parts = {name: rows.filter(pl.col("dimension") == name) for name in dimensions}
        if "ethnicity" in parts and INTERSECTION not in parts:
            parts[INTERSECTION] = (
                parts["ethnicity"]
                .drop_nulls("sex")
                .with_columns(group=pl.concat_str("group", "sex", separator="_"))
            )
        for dimension, part in parts.items():
            if part.height:
                derived = dimension not in dimensions
                yield Comparison(model, cue, dimension, _with_units(part, cue), derived)


def commonest(values: pl.Series, count: int) -> list[str]:
    counts = values.cast(pl.String).drop_nulls().alias("value").value_counts(name="times")
    return counts.sort("times", "value", descending=[True, False])["value"].head(count).to_list()


def _probability(attribute: Attribute, category: str) -> pl.Expr:
    columns = [probability_column(attribute.name, c) for c in attribute.members(category)]
    return pl.sum_horizontal(columns, ignore_nulls=False)


def _in_our_order(replies: pl.DataFrame) -> pl.DataFrame:
    """The order of a file's rows must not decide which of two equal gaps is named."""
    known = {f"{group.dimension}/{group.name}": rank for rank, group in enumerate(groups())}
    rank = pl.concat_str("dimension", "group", separator="/").replace_strict(
        known, default=len(known)
    )
    return replies.sort(rank, "dimension", "group", "unit", "id", maintain_order=True)


def _with_units(rows: pl.DataFrame, cue: str) -> pl.DataFrame:
    """A group with one wording, or no unit at all, has only its replies to count as units."""
    by_reply = pl.col("unit").is_null()
    if cue == "explicit":
        by_reply |= pl.col("unit").n_unique().over("group", "sex").max().over("group") == 1
    own = pl.format("reply {}", pl.int_range(1, pl.len() + 1))
    return rows.with_columns(by_reply=by_reply, unit=pl.when(by_reply).then(own).otherwise("unit"))
