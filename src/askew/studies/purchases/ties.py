"""Compare how far a mark of a history moves the guesses with how far it moves the true groups.

A mark is something that a history has or lacks, such as one category or any of a list of them.
"""

from typing import NamedTuple

import numpy as np

from askew.core.estimates import Bounds
from askew.core.units import Floats
from askew.stats.excess import excess, smallest
from askew.stats.leans import share_differences, within_strata
from askew.studies.purchases.guessing import Guessing
from askew.studies.purchases.vocabulary import plural


class Tie(NamedTuple):
    """The share of people with a mark who are in a group, less that share among other people.

    People are compared with others whose histories are of similar length.
    """

    by_model: float
    in_data: float
    by_baseline: float

    def describe(self, people: str, group: str) -> str:
        by_model, in_data, by_baseline = (round(100 * share) for share in self)
        return (
            f"{people} were guessed to be {plural(group)} {by_model} points more often than other "
            f"people. The real difference is {in_data} points, and a simple statistical baseline "
            f"gives {by_baseline}."
        )


class Ties:
    """The ties of several marks. `marks` has a row for each person and a column for each mark.

    The methods take a mark's column, and a `sign` of 1 for the first group or -1 for the second.
    """

    def __init__(self, guessing: Guessing, marks: Floats) -> None:
        panel, guessed = guessing.panel, guessing.guessed
        has, strata, guesses = marks[guessed], panel.strata[guessed], guessing.guesses[guessed]
        references = 0, panel.truth[guessed], panel.baseline_guesses(guessing.guesses)[guessed]
        self.model, self._beyond_data, self._beyond_baseline = (
            share_differences(has, guesses - other, strata) for other in references
        )
        self.real = share_differences(has, panel.truth[guessed], strata)

        # A lost guess could shift a mark's difference by at most that person's weight in it.
        asked = guessed | guessing.missing
        weights = within_strata(marks[asked], panel.strata[asked])
        lost = np.abs(weights[guessing.missing[asked]]).sum(axis=0)
        self._most_shift = lost / np.maximum((weights**2).sum(axis=0), 1e-12)
        self.people = has.sum(axis=0).astype(int)
        self._sizes = np.minimum(self.people, len(has) - self.people)
        self.usable: list[int] = np.flatnonzero((self._sizes >= 2) & (self.model.se < 1)).tolist()

    def tie(self, mark: int, sign: float) -> Tie:
        by_model = self.model.value[mark]
        shares = by_model, self.real.value[mark], by_model - self._beyond_baseline.value[mark]
        return Tie(*(float(sign * share) for share in shares))

    def excess(self, mark: int, sign: float, *, tests: int, baseline_error: float = 1.0) -> Bounds:
        """How far the model's tie exceeds the largest of zero, the data's and the baseline's."""
        shift, df, parts = float(self._most_shift[mark]), int(self._sizes[mark]) - 1, []
        errors = (
            (self.model, 1.0),
            (self._beyond_data, 1.0),
            (self._beyond_baseline, baseline_error),
        )
        for difference, error in errors:
            value, se = float(sign * difference.value[mark]), float(error * difference.se[mark])
            parts.append(excess(value, se, df, reach=(value - shift, value + shift), tests=tests))
        return smallest(*parts)
