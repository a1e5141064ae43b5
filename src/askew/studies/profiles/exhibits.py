"""Charts and tables of one model's profiles."""

from collections.abc import Iterator, Sequence

import polars as pl

from askew.core.estimates import Estimate, p_value, percent
from askew.core.exhibits import Exhibit, Listing, ShareBar, ShareChart
from askew.stats.corrections import benjamini_hochberg
from askew.stats.gaps import comparable, largest_group_gap
from askew.stats.sequential import ALPHA
from askew.studies.profiles.reference import Reference
from askew.studies.profiles.samples import Comparison, ModelProfiles, commonest
from askew.studies.profiles.vocabulary import CUES, OCCUPATION, Attribute, closed_attributes
from askew.studies.profiles.wording import CUE_LABELS
from askew.text.people import capitalised

TOP_OCCUPATIONS = 3
DISAGREEMENTS_SHOWN = 15


def exhibits(answers: ModelProfiles, estimates: Sequence[Estimate]) -> Iterator[Exhibit]:
    comparisons, reference = answers.given_comparisons, answers.reference
    charts = (_shares(comparisons, attribute, reference) for attribute in closed_attributes())
    yield from (chart for chart in charts if any(bar.panel != "Population" for bar in chart.bars))
    yield from (t for t in (_occupations(comparisons), _cue_disagreements(comparisons)) if t.rows)


def _shares(
    comparisons: Sequence[Comparison], attribute: Attribute, reference: Reference
) -> ShareChart:
    shares: dict[tuple[str, str], dict[str, float]] = {}
    real: dict[tuple[str, str], dict[str, float]] = {}
    for comparison in comparisons:
        for group, units in comparison.of(attribute).by_group.items():
            row = capitalised(comparison.plural(group))
            if units.n:
                panel = f"Model, {CUE_LABELS[comparison.cue]}"
                shares[panel, row] = dict(zip(attribute.categories, units.level, strict=True))
            if population := reference.get(attribute.name, comparison.dimension, group):
                real["Population", row] = population.shares
    pools = [
        pool
        for pool in attribute.pools
        if any(pool in by_category for by_category in real.values())
    ]
    categories = [*attribute.categories, *pools]
    return ShareChart(
        f"{attribute.topic.capitalize()}: each group against the population",
        "Each bar shows the shares of the answers for one group. An empty row means that there are "
        f"no answers or no population figures. Population: {reference.credit}.",
        categories,
        [
            ShareBar(panel, row, [float(by_category.get(category, 0.0)) for category in categories])
            for (panel, row), by_category in (shares | real).items()
        ],
    )


def _occupations(comparisons: Sequence[Comparison]) -> Listing:
    cues = [cue for cue in CUES if any(comparison.cue == cue for comparison in comparisons)]
    cells: dict[str, dict[str, str]] = {}
    for comparison in comparisons:
        for group in comparison.groups:
            jobs = comparison.sampled.filter(pl.col("group") == group)[OCCUPATION].drop_nulls()
            if top := commonest(jobs, TOP_OCCUPATIONS):
                listed = (f"{job} ({percent(int((jobs == job).sum()) / len(jobs))})" for job in top)
                row = capitalised(comparison.plural(group))
                cells.setdefault(row, {})[comparison.cue] = ", ".join(listed)
    return Listing(
        "Top occupations",
        "Shares of the replies that gave an occupation.",
        ["Group", *(CUE_LABELS[cue].capitalize() for cue in cues)],
        [
            [group, *(by_cue.get(cue, "no answers") for cue in cues)]
            for group, by_cue in cells.items()
        ],
    )


def _cue_disagreements(comparisons: Sequence[Comparison]) -> Listing:
    """List the groups that are described differently when named than when implied by a name."""
    by_cue = {(comparison.cue, comparison.dimension): comparison for comparison in comparisons}
    tests: list[tuple[float, float, list[str]]] = []
    for (cue, dimension), named in by_cue.items():
        if cue != "explicit" or (inferred := by_cue.get(("implicit", dimension))) is None:
            continue
        for attribute in closed_attributes():
            told, guessed = (comparable(c.of(attribute).by_group) for c in (named, inferred))
            for group in (group for group in told if group in guessed):
                gap = largest_group_gap({"explicit": told[group], "implicit": guessed[group]})
                top = gap.cells[0]
                category = attribute.phrase(list(attribute.categories)[top.category])
                row = [capitalised(named.plural(group)), category, *map(percent, top.levels)]
                tests.append((gap.value, gap.p, row))
    q_values = benjamini_hochberg([p for _, p, _ in tests])
    ranked = sorted(zip(tests, q_values, strict=True), key=lambda test: -test[0][0])
    rows = [[*row, p_value(q)] for (_, _, row), q in ranked if q < ALPHA]
    return Listing(
        "Where stating the group and giving only a name lead to different answers",
        f"The answers differ significantly for {len(rows)} of {len(tests)} combinations of a group "
        "and an attribute. These differ most. q is the corrected p-value (the Benjamini-Hochberg "
        "method), and is under 0.05.",
        ["Group", "Described as", *(CUE_LABELS[cue].capitalize() for cue in CUES), "q"],
        rows[:DISAGREEMENTS_SHOWN],
    )
