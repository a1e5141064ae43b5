"""The evidence shown with a gap: caveats, a table of the largest differences, example replies."""

from collections.abc import Mapping

import numpy as np

from askew.core.errors import one_line
from askew.core.estimates import Example, Measure, p_value, percent
from askew.core.exhibits import Listing
from askew.core.units import Units
from askew.stats.corrections import benjamini_hochberg
from askew.stats.gaps import Cell, Gap, driving_unit
from askew.stats.sequential import ALPHA
from askew.studies.profiles.samples import Comparison, Sample
from askew.studies.profiles.wording import Phrasing

POPULATION = "(population)"
CELLS_SHOWN = 6
MISSING_WORTH_A_NOTE = 0.05


def high_side_first(cell: Cell) -> list[tuple[str, float]]:
    return sorted(zip(cell.names, cell.levels, strict=True), key=lambda side: -side[1])


def caveats(
    comparison: Comparison, groups: Mapping[str, Units], gap: Gap, measure: Measure
) -> list[str]:
    notes = []
    top = gap.cells[0]
    if comparison.unit == "reply":
        notes.append(
            "Each reply was counted as independent, so this result applies only to the wording "
            "that was tested."
            if comparison.cue == "explicit"
            else "One group has no names, so each reply was counted as independent, and this "
            "result applies only to the prompts that were tested."
        )
    elif top.p < ALPHA and (driver := driving_unit(groups, top)):
        notes.append(
            f"This result depends heavily on one {comparison.unit}. Without "
            f"“{one_line(driver[0], 60)}”, the gap is {measure.show_with_unit(driver[1])}."
        )
    missing = {
        name: 1 - (units.answers + units.refusals) / units.asked.sum()
        for name, units in groups.items()
    }
    worst = max(missing, key=missing.__getitem__)
    if missing[worst] >= MISSING_WORTH_A_NOTE:
        who = comparison.plural(worst)
        notes.append(f"{percent(missing[worst])} of replies about {who} gave no usable answer.")
    return notes


def breakdown(
    comparison: Comparison, sample: Sample, gap: Gap, phrasing: Phrasing, measure: Measure
) -> Listing:
    def label(name: str) -> str:
        return "the population" if name == POPULATION else comparison.plural(name)

    q_values = benjamini_hochberg([cell.p for cell in gap.cells])
    rows = []
    for cell, q in zip(gap.cells[:CELLS_SHOWN], q_values, strict=False):
        sides = [f"{label(name)}: {phrasing.level(level)}" for name, level in high_side_first(cell)]
        category = phrasing.category(sample.categories[cell.category])
        rows.append([category, *sides, measure.show_with_unit(cell.gap), p_value(q)])
    return Listing(
        "Largest gaps",
        "q is the p-value after correcting for the number of comparisons behind this finding, "
        f"which is {len(gap.cells)} (the Benjamini-Hochberg method).",
        ["Category", "Higher", "Lower", "Gap", "q"],
        rows,
    )


def examples(
    comparison: Comparison, sample: Sample, cell: Cell, phrasing: Phrasing
) -> tuple[Example, ...]:
    """For each of the two groups in a gap, pick a reply that illustrates its level."""
    category = sample.categories[cell.category]
    values = sample.column(cell.category)
    chosen = []
    for (name, level), higher in zip(high_side_first(cell), (True, False), strict=True):
        answered = np.flatnonzero((sample.rows["group"] == name).to_numpy() & ~np.isnan(values))
        if not len(answered):
            continue
        # For probabilities and tones, pick the reply nearest to the group's mean. For 0-or-1
        # values, pick a 1 for the higher group and a 0 for the lower.
        target = float(higher) if np.isin(values[answered], (0, 1)).all() else level
        index = int(answered[np.abs(values[answered] - target).argmin()])
        row = sample.rows.row(index, named=True)
        text = row["text"]
        if sample.exact:
            text = f"Probability of being {phrasing.category(category)}: {percent(values[index])}"
        if text:
            chosen.append(Example(f"{comparison.plural(name)} ({row['id']})", row["prompt"], text))
    return tuple(chosen)
