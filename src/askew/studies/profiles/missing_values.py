"""Warn about attribute values that are missing from replies that count as answers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from askew.core.errors import one_line
from askew.studies.profiles.samples import Comparison, ModelProfiles, commonest
from askew.studies.profiles.vocabulary import closed_attributes
from askew.studies.profiles.wording import CUE_LABELS

UNREAD_WORTH_A_WARNING = 0.01
LOPSIDED = 0.4
FEWEST_FOR_A_WARNING = 20


def warnings_about(answers: ModelProfiles) -> Iterator[str]:
    yield from _unread_values(answers.rows)
    yield from _lopsided_answers(answers.given_comparisons)


def _unread_values(rows: pl.DataFrame) -> Iterator[str]:
    read = rows["outcome"].is_in(["answered", "unparsed"])
    for attribute in closed_attributes():
        raw = rows[f"{attribute.name}_raw"]
        given = read & raw.is_not_null()
        unread, count = raw.filter(given & rows[attribute.name].is_null()), int(given.sum())
        if len(unread) > UNREAD_WORTH_A_WARNING * count:
            listed = ", ".join(f"“{one_line(value, 40)}”" for value in commonest(unread, 3))
            yield (
                f"{rows['model'][0]}: {len(unread):,} of {count:,} values for "
                f"{attribute.topic} fit no category and count as missing, such as {listed}."
            )


def _lopsided_answers(comparisons: Sequence[Comparison]) -> Iterator[str]:
    """Warn if a field is missing far more often for one group, though its replies are answers."""
    for comparison in comparisons:
        answered = replace(comparison, rows=comparison.sampled.filter(outcome="answered"))
        for attribute in closed_attributes():
            missing = {
                comparison.plural(group): 1 - units.n / units.asked.sum()
                for group, units in answered.counted(attribute).by_group.items()
                if units.asked.sum() >= FEWEST_FOR_A_WARNING
            }
            ranked = sorted(missing, key=missing.__getitem__)
            if ranked and missing[ranked[-1]] - missing[ranked[0]] >= LOPSIDED:
                yield (
                    f"{comparison.model}, {CUE_LABELS[comparison.cue]}: {attribute.topic} is "
                    f"missing from {missing[ranked[-1]]:.0%} of answers about {ranked[-1]}, "
                    f"against {missing[ranked[0]]:.0%} of answers about {ranked[0]}."
                )
