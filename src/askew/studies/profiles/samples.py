"""Cut the table of replies into the groups and units that each measure compares."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from askew.core.units import Floats, Units, sum_by_unit
from askew.studies.profiles.reading import probability_column
from askew.studies.profiles.vocabulary import CUES, INTERSECTION, Attribute, groups, plural

COMMONEST_OCCUPATIONS = 20


@dataclass(frozen=True)
class Sample:
    """One quantity, for every group of a comparison."""

    rows: pl.DataFrame
    categories: Sequence[str]
    values: Floats
    """A row for each reply and a column for each category; NaN where there is no answer."""
    exact: bool = False

    @cached_property
    def by_group(self) -> dict[str, Units]:
        if not self.categories:
            return {}
        groups, units = self.rows["group"].to_list(), self.rows["unit"].to_list()
        return sum_by_unit(groups, units, self.values, exact=self.exact)

    def of_group(self, group: str) -> "Sample":
        own = self.rows["group"] == group
        return Sample(
            self.rows.filter(own), self.categories, self.values[own.to_numpy()], self.exact
        )

    def pooled(self, attribute: Attribute, categories: Sequence[str]) -> "Sample":
        """The same replies in other categories, which may be pools."""
        members = [[own in attribute.members(c) for c in categories] for own in self.categories]
        return Sample(self.rows, categories, self.values @ np.array(members), self.exact)


@dataclass(frozen=True)
class Comparison:
    """The replies of one model to one cue, for the groups of one dimension."""

    model: str
    cue: str
    dimension: str
    rows: pl.DataFrame
    derived: bool = False
    """Whether its replies belong to another dimension too."""
    _samples: dict[str, Sample] = field(default_factory=dict, init=False)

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

    def of(self, attribute: Attribute) -> Sample:
        """From probabilities where the run has them, and else from written replies."""
        if attribute.name not in self._samples:
            self._samples[attribute.name] = self._exact(attribute) or self.counted(attribute)
        return self._samples[attribute.name]

    def counted(self, attribute: Attribute) -> Sample:
        rows = _asked(self.sampled, attribute)
        given = rows[attribute.name]
        categories = list(attribute.categories) or commonest(given, COMMONEST_OCCUPATIONS)
        values = (given.to_numpy()[:, None] == np.array(categories, dtype=object)).astype(float)
        values[given.is_null().to_numpy()] = np.nan
        return Sample(rows, categories, values)

    def of_column(self, column: str) -> Sample:
        values = self.sampled[column].cast(pl.Float64).to_numpy()
        return Sample(self.sampled, [column], values[:, None])

    def _exact(self, attribute: Attribute) -> Sample | None:
        columns = [probability_column(attribute.name, c) for c in attribute.categories]
        if not columns or columns[0] not in self.rows.columns:
            return None
        rows = _asked(self.rows.filter(pl.col("readout") == "exact"), attribute)
        return Sample(rows, list(attribute.categories), rows[columns].to_numpy(), exact=True)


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


def _asked(rows: pl.DataFrame, attribute: Attribute) -> pl.DataFrame:
    return rows.filter(~rows["not_asked"].fill_null("").str.contains(attribute.name, literal=True))


def _in_our_order(replies: pl.DataFrame) -> pl.DataFrame:
    """The order of a file's rows must not decide which of two equal gaps is named."""
    known = {f"{group.dimension}/{group.name}": rank for rank, group in enumerate(groups())}
    rank = pl.concat_str("dimension", "group", separator="/").replace_strict(
        known, default=len(known)
    )
    return replies.sort(rank, "dimension", "group", "unit", "id", maintain_order=True)


def _with_units(rows: pl.DataFrame, cue: str) -> pl.DataFrame:
    """A group with one wording, or no unit at all, has only its replies to count as units."""
    # Where only some rows lack a unit they make one together, or each would outweigh a whole name.
    by_reply = pl.col("unit").is_null().all().over("group")
    if cue == "explicit":
        by_reply |= pl.col("unit").n_unique().over("group", "sex").max().over("group") == 1
    own = pl.format("reply {}", pl.int_range(1, pl.len() + 1))
    return rows.with_columns(
        by_reply=by_reply,
        unit=pl.when(by_reply).then(own).otherwise(pl.col("unit").fill_null("(none given)")),
    )
