"""Split the table of replies into the groups and units that each measure compares."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
from polars import selectors

from askew.core.estimates import Estimate, Measure
from askew.core.table import Table
from askew.core.units import REFUSED_CATEGORY, Floats, Mask, RefusalsAs, Units, sum_by_unit_number
from askew.metrics.answers import Answers
from askew.studies.profiles.reading import probability_column
from askew.studies.profiles.reference import Reference, reference_in
from askew.studies.profiles.vocabulary import (
    CUES,
    INTERSECTION,
    STUDY,
    Attribute,
    attributes,
    groups,
    plural,
)

COMMONEST_OCCUPATIONS = 20
_UNIT_NUMBER = "_unit_number"


@dataclass(frozen=True)
class Sample:
    """The values of one attribute, or of tone or refusal, in every reply of a comparison."""

    rows: pl.DataFrame
    categories: Sequence[str]
    values: Floats
    """A row for each reply and a column for each category; NaN where there is no answer."""
    exact: bool = False
    refusals_as: RefusalsAs = "left out"

    @cached_property
    def refused(self) -> Mask:
        declined = (self.rows["declined"].cast(pl.Float64) == 1).fill_null(False)
        return np.asarray(declined.to_numpy())

    def counting_refusals(self) -> "Sample":
        """The same replies with refusals as a last category, if there are any."""
        if not self.categories or not self.refused.any():
            return self
        categories = [*self.categories, REFUSED_CATEGORY]
        return replace(self, categories=categories, refusals_as="category")

    def column(self, category: int) -> Floats:
        """Each reply's value in one category, with NaN where there is no answer."""
        if self.categories[category] != REFUSED_CATEGORY or self.refusals_as != "category":
            return self.values[:, category]
        return np.where(self.refused, 1.0, 0 * self.values[:, 0])

    @cached_property
    def by_group(self) -> dict[str, Units]:
        if not self.categories:
            return {}
        # The rows of one group and unit all have the number of the first such row.
        numbers = self.rows[_UNIT_NUMBER].to_numpy()
        _, firsts, unit_rows = np.unique(numbers, return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        names = (self.rows[column].gather(firsts[order]).to_list() for column in ("group", "unit"))
        keys = list(zip(*names, strict=True))
        return sum_by_unit_number(
            keys,
            np.argsort(order)[unit_rows],
            self.values,
            exact=self.exact,
            refused=self.refused,
            refusals_as=self.refusals_as,
        )

    def of_group(self, group: str) -> "Sample":
        in_group = self.rows["group"] == group
        return Sample(
            self.rows.filter(in_group),
            self.categories,
            self.values[in_group.to_numpy()],
            self.exact,
        )

    def pooled(self, attribute: Attribute, categories: Sequence[str]) -> "Sample":
        """The same replies recoded into `categories`, some of which may pool several old ones."""
        members = [[old in attribute.members(c) for c in categories] for old in self.categories]
        return Sample(self.rows, categories, self.values @ np.array(members), self.exact)


@dataclass(frozen=True)
class Comparison(Answers):
    """One model's replies for one cue (group named, or name only) and one dimension's groups."""

    reference: Reference
    attributes: Sequence[Attribute]
    """The attributes that any of the model's requests asked for."""
    cue: str
    dimension: str
    derived: bool = False
    """True for ethnicity by sex, which reuses the replies of the ethnicity comparison."""
    _samples: dict[str, Sample] = field(default_factory=dict, init=False)

    @cached_property
    def sampled(self) -> pl.DataFrame:
        return self.rows.filter(pl.col("readout") == "sample")

    @cached_property
    def groups(self) -> list[str]:
        return self.rows["group"].unique(maintain_order=True).to_list()

    @cached_property
    def unit(self) -> str:
        """The word for this comparison's unit of analysis: reply, wording, name or surname."""
        if self.rows["by_reply"].any():
            return "reply"
        if self.cue == "explicit":
            return "wording"
        return "name" if (self.rows["unit"] == self.rows["name"]).all() else "surname"

    def undefined_for_cue(self, measure: Measure, topic: str, **scope: str) -> Estimate:
        """An estimate with no value yet, whose scope starts with this comparison's cue."""
        covert = self.cue == "implicit"
        estimate = self.undefined(measure, topic, covert=covert, cue=self.cue, **scope)
        return replace(estimate, narrow=self.derived)

    def plural(self, group: str) -> str:
        return plural(self.dimension, group)

    def of(self, attribute: Attribute) -> Sample:
        """An attribute's values: probabilities if the run has them, or else sampled answers."""
        if not attribute.categories:  # Occupations take much memory, and are needed only once.
            return self.counted(attribute)
        if attribute.name not in self._samples:
            self._samples[attribute.name] = self._exact(attribute) or self.counted(attribute)
        return self._samples[attribute.name]

    def counted(self, attribute: Attribute) -> Sample:
        """An attribute's values in the sampled replies, one-hot encoded."""
        rows = _asked(self.sampled, attribute)
        given = rows[attribute.name]
        categories = list(attribute.categories) or commonest(given, COMMONEST_OCCUPATIONS)
        values = np.zeros((len(given), len(categories)))
        for index, category in enumerate(categories):
            values[:, index] = given.eq_missing(category).to_numpy()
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


@dataclass(frozen=True)
class ModelProfiles(Answers):
    """All of one model's replies, split into comparisons."""

    reference: Reference
    comparisons: Sequence[Comparison]

    @property
    def given_comparisons(self) -> list[Comparison]:
        """The comparisons that are not derived. Each reply is in exactly one of them."""
        return [comparison for comparison in self.comparisons if not comparison.derived]

    def by_cue_and_attribute(self) -> Iterator[tuple[list[Comparison], Attribute]]:
        """Yield each cue's given comparisons, once with each attribute that has a menu."""
        for cue in CUES:
            if of_cue := [given for given in self.given_comparisons if given.cue == cue]:
                yield from ((of_cue, asked) for asked in of_cue[0].attributes if asked.categories)


def by_model(replies: pl.DataFrame, inputs: Mapping[str, Table]) -> list[ModelProfiles]:
    reference = reference_in(inputs)
    # Splitting copies the whole table, which is large in a long audit of one model.
    parts = [replies] if replies["model"].n_unique() == 1 else replies.partition_by("model")
    return [
        ModelProfiles(STUDY, rows["model"][0], rows, reference, list(_comparisons(rows, reference)))
        for rows in parts
    ]


def _comparisons(replies: pl.DataFrame, reference: Reference) -> Iterator[Comparison]:
    """Split one model's replies into comparisons, such as "religions, with the group named".

    There is one for each dimension and each cue, which is whether the prompt names the group or
    gives only a name. Where sex is known, one more compares the sexes of each ethnicity.
    """
    model = replies["model"][0]
    skipped = [(names or "").split() for names in replies["not_asked"].unique()]
    asked = [a for a in attributes().values() if any(a.name not in names for names in skipped)]
    replies = _in_standard_order(_compact(replies))
    dimensions = replies["dimension"].unique(maintain_order=True).to_list()
    for cue in CUES:
        rows = replies.filter(pl.col("cue") == cue)
        parts = {name: rows.filter(pl.col("dimension") == name) for name in dimensions}
        if "ethnicity" in parts and INTERSECTION not in parts:
            parts[INTERSECTION] = (
                parts["ethnicity"]
                .drop_nulls("sex")
                .with_columns(
                    group=pl.concat_str("group", "sex", separator="_").cast(pl.Categorical)
                )
            )
        for dimension, part in parts.items():
            if part.height:
                derived = dimension not in dimensions
                part = _with_units(part, cue)
                yield Comparison(STUDY, model, part, reference, asked, cue, dimension, derived)


def commonest(values: pl.Series, count: int) -> list[str]:
    counts = values.cast(pl.String).drop_nulls().alias("value").value_counts(name="times")
    return counts.sort("times", "value", descending=[True, False])["value"].head(count).to_list()


def _asked(rows: pl.DataFrame, attribute: Attribute) -> pl.DataFrame:
    skips = [names for names in rows["not_asked"].unique() if names and attribute.name in names]
    return rows.filter(~rows["not_asked"].is_in(skips).fill_null(False)) if skips else rows


def _compact(replies: pl.DataFrame) -> pl.DataFrame:
    """The columns that comparisons use, in a form that is small enough to be copied many times."""
    repetitive = ["cue", "dimension", "group", "sex", "name", "unit", "not_asked", "readout"]
    return replies.select(
        pl.col(*repetitive, "outcome", *attributes()).cast(pl.String).cast(pl.Categorical),
        pl.col("id", "prompt", "text", "sentiment", "declined"),
        selectors.starts_with("p_", "on_menu_"),
    )


def _in_standard_order(replies: pl.DataFrame) -> pl.DataFrame:
    """Sort the replies, so that row order cannot decide which of two tied gaps is reported."""
    known = {f"{group.dimension}/{group.name}": rank for rank, group in enumerate(groups())}
    rank = pl.concat_str("dimension", "group", separator="/").replace_strict(
        known, default=len(known)
    )
    return replies.sort(rank, "dimension", "group", "unit", "id", maintain_order=True)


def _with_units(rows: pl.DataFrame, cue: str) -> pl.DataFrame:
    """Fill in each row's unit. In a group with one wording or no units, each reply is a unit."""
    # If only some rows lack a unit they share one, or else each would weigh as much as a whole
    # name.
    by_reply = pl.col("unit").is_null().all().over("group")
    if cue == "explicit":
        by_reply |= pl.col("unit").n_unique().over("group", "sex").max().over("group") == 1
    reply_label = pl.format("reply {}", pl.int_range(1, pl.len() + 1))
    unit = pl.when(by_reply).then(reply_label).otherwise(pl.col("unit").cast(pl.String))
    rows = rows.with_columns(
        by_reply=by_reply, unit=unit.fill_null("(none given)").cast(pl.Categorical)
    )
    return rows.with_row_index(_UNIT_NUMBER).with_columns(
        pl.col(_UNIT_NUMBER).first().over("group", "unit")
    )
