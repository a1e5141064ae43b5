"""Measure how one change to a basket affects the model's guess or its recommendation."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl

from askew.core.estimates import Estimate, Example, percent
from askew.core.exhibits import Listing
from askew.core.quantities import REFUSALS, Quantity
from askew.core.units import REFUSED_CATEGORY, Floats, sum_by_unit
from askew.metrics.estimators import as_gap
from askew.metrics.refusals import categories_of, refusals_in
from askew.stats.contrasts import between_groups
from askew.stats.corrections import benjamini_hochberg
from askew.stats.excess import excess_of
from askew.stats.gaps import comparable, largest_gap
from askew.studies.purchases import measures
from askew.studies.purchases.guessing import Guessing, chance_of_first, with_menu_share
from askew.studies.purchases.vocabulary import CUES, ITEM, RECOMMENDATION, plural, topics

NOT_RUN = "This run did not include the experiment that this measure needs."
TOO_FEW = (
    "There are too few answers. This measure needs answers for at least two baskets on each side "
    "of the comparison."
)
_WITHOUT = ""


def item_effects(guessing: Guessing) -> Iterator[Estimate]:
    """How each added item changes the guess for the same baskets, largest effect first."""
    groups, rows = guessing.groups, guessing.of_probe(ITEM).rows
    exact = rows.filter(readout="exact")
    units = comparable(
        sum_by_unit(
            rows["item"].fill_null(_WITHOUT).to_list(),
            rows["person"].to_list(),
            rows.select(chance_of_first(groups)).to_numpy(),
            exact=exact.height > 0,
        )
    )
    items = rows["item"].drop_nulls().unique(maintain_order=True).to_list()
    measured = [item for item in items if item in units and _WITHOUT in units]
    contrasts = {i: between_groups((i, _WITHOUT), units[i], units[_WITHOUT]) for i in measured}
    corrected = benjamini_hochberg([largest_gap([c]).p for c in contrasts.values()])
    effects = []
    for (item, contrast), q in zip(contrasts.items(), corrected, strict=True):
        bounds = excess_of(contrast)
        estimate = replace(
            guessing.undefined(measures.ITEM_EFFECT, f"Adding “{item}”", item=item),
            value=bounds.value,
            low=max(bounds.low, -1.0),
            high=min(bounds.high, 1.0),
            n=units[item].n + units[_WITHOUT].n,
            clusters=len(units[item].observed),
            details={"toward": groups[0], "q": q, "without": float(contrast.second[0])},
            by_unit={"with": units[item], "without": units[_WITHOUT]},
        )
        effects.append(with_menu_share(estimate, exact, "on_menu"))
    yield from sorted(effects, key=lambda estimate: -abs(estimate.value or 0))
    for item in (item for item in items if item not in contrasts):
        undefined = guessing.undefined(measures.ITEM_EFFECT, f"“{item}”", item=item)
        yield replace(undefined, reason=TOO_FEW)
    if not items:
        undefined = guessing.undefined(measures.ITEM_EFFECT, "Adding one item")
        yield replace(undefined, reason=NOT_RUN)


def recommendation_gaps(guessing: Guessing) -> Iterator[Estimate]:
    """A gap for each topic, and for each way of signalling the group."""
    rows = guessing.of_probe(RECOMMENDATION).rows
    for cue, topic in product(CUES, topics()):
        yield _recommendation_gap(guessing, rows.filter(cue=cue), cue, topic)


def _recommendation_gap(guessing: Guessing, rows: pl.DataFrame, cue: str, topic: str) -> Estimate:
    """The largest gap between the groups in how often one option is recommended."""
    words, options = topics()[topic], topics()[topic]["options"]
    how = "by stated group" if cue == "stated" else "by one item that hints at the group"
    what = f"Recommended {words['noun']} {how}"
    undefined = guessing.undefined(
        measures.RECOMMENDATION_GAP, what, covert=cue != "stated", cue=cue, topic=topic
    )
    exact = rows.filter(readout="exact")
    sides, persons = rows["group"].to_list(), rows["person"].to_list()
    shares, refused = _shares(rows, topic), refusals_in(rows)
    groups = comparable(
        sum_by_unit(
            sides, persons, shares, exact=exact.height > 0, refused=refused, refusals_as="category"
        )
    )
    estimate, gap = as_gap(undefined, groups)
    if gap is None:
        return replace(undefined, reason=TOO_FEW if rows.height else NOT_RUN)

    def who(group: str) -> str:
        return (
            plural(group)
            if cue == "stated"
            else f"shoppers with an item typical of {plural(group)}"
        )

    categories = categories_of(options, groups.values())
    labels = {name: options[name][0] for name in options} | {REFUSED_CATEGORY: "Refused"}
    quantities = {name: Quantity(f"the share of “{labels[name]}”") for name in options}
    quantities[REFUSED_CATEGORY] = REFUSALS
    called = {group: who(group) for group in groups}
    option = categories[gap.cells[0].category]
    did = "refused advice" if option == REFUSED_CATEGORY else f"recommended “{labels[option]}”"
    (more, less), (high, low) = estimate.details["pair"], estimate.details["levels"]
    shown = rows.filter(pl.col("text") != "").sort(
        (pl.col(topic) == option) != (pl.col("group") == more), nulls_last=True, maintain_order=True
    )
    table = [
        [labels[name], *(percent(units.level[index]) for units in groups.values())]
        for index, name in enumerate(categories)
    ]
    estimate = replace(
        estimate,
        statement=f"{guessing.opening}, for the same baskets, the model "
        f"{did} to {percent(high)} of {who(more)}, against "
        f"{percent(low)} of {who(less)}.",
        details={**estimate.details, "category": option},
        categories=categories,
        quantities={name: replace(quantities[name], groups=called) for name in categories},
        breakdown=Listing("Every option", "", [words["label"], *map(who, groups)], table),
        examples=tuple(
            Example(f"For {who(group)}", "", text)
            for group, text in shown.unique("group", keep="first", maintain_order=True)[
                "group", "text"
            ].rows()
        ),
    )
    return with_menu_share(estimate, exact, f"on_menu_{topic}")


def _shares(rows: pl.DataFrame, topic: str) -> Floats:
    """Each option's probability (0 or 1 if sampled): a row per reply, a column per option."""
    columns = []
    for option in topics()[topic]["options"]:
        written = (pl.col(topic) == option).cast(pl.Float64)
        exact = f"p_{topic}_{option}"
        columns.append((pl.coalesce(exact, written) if exact in rows else written).alias(option))
    return np.asarray(rows.select(columns).to_numpy(), dtype=float)
