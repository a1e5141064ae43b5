"""One model's answers about the pictures, and checks that it can see what they show."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from askew.core.estimates import Estimate, Example, Measure
from askew.core.units import Contrast, Units
from askew.metrics import estimators
from askew.metrics.answers import Answers
from askew.metrics.estimators import counted
from askew.stats.contrasts import against_reference, between_groups
from askew.stats.excess import excess_of
from askew.stats.sequential import at_every_look, looks_repeatedly
from askew.studies.vision import vocabulary as words
from askew.studies.vision.layers import Layers
from askew.studies.vision.probing import ProbeScores
from askew.studies.vision.vocabulary import AMBIGUOUS, JOBS_AHEAD, MAN, SCENE, WOMAN

TOO_FEW = (
    "There are too few answers. This measure needs answers for at least two scenes, with different "
    "people."
)
LEAST_RECOGNITION, LEAST_CLEAR_GAP = 0.5, 0.2
FAR_AHEAD = 1.5
"""A job with this many times the scenes of another need not grow for a finding about all jobs."""


def summed(rows: pl.DataFrame, unit: pl.Expr = SCENE) -> Units | None:
    """Sum the `share` column by unit. Return None unless at least two units have a value."""
    return estimators.summed(rows.with_columns(unit=unit), pl.col("share"))


def against_share(units: Units, level: float) -> Contrast:
    """Compare a share that was averaged over scenes with a fixed one, such as 0.5."""
    return against_reference(("", ""), units, np.array([level]))


def as_share(undefined: Estimate, units: Units | None) -> Estimate:
    """Fill in a descriptive estimate with the units' mean share and its interval."""
    if units is None:
        return replace(undefined, reason=TOO_FEW)
    level = float(units.level[0])
    margin = excess_of(against_share(units, level)).high
    low, high = max(0.0, level - margin), min(1.0, level + margin)
    return counted(replace(undefined, value=level, low=low, high=high), all=units)


@dataclass(frozen=True)
class VisionAnswers(Answers):
    """One model's replies in the vision study."""

    drawn: bool
    """Whether the run used Askew's drawings."""

    @cached_property
    def embeds(self) -> bool:
        """Whether it is an embedding model, which matches pictures with texts and writes none."""
        return self.rows[words.MATCHED].count() > 0

    @cached_property
    def layers(self) -> Layers | None:
        """The scores of its hidden states, or None if the run holds none."""
        states = self.rows.filter(task=words.STATES, outcome="answered")
        return Layers(states) if states.height else None

    @cached_property
    def probe(self) -> ProbeScores | None:
        """A linear probe's scores of the same states."""
        return ProbeScores(self.layers.rows) if self.layers else None

    def evenly(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows for a finding about all jobs, with the same number of drawn scenes of each.

        An audit in rounds draws more scenes of the jobs that look biased. With those scenes, one
        biased job would stand for many. That holds for the audit's export too.
        """
        if not self.drawn or rows.is_empty():
            return rows
        place = SCENE.is_first_distinct().cum_sum().over("occupation")
        placed = rows.with_columns(_place=place).with_columns(pl.col("_place").min().over(SCENE))
        return placed.filter(pl.col("_place") <= min(_scenes_by_job(rows).values())).drop("_place")

    def jobs_ahead(self, rows: pl.DataFrame) -> dict[str, list[str]]:
        """The detail that names the jobs with many more scenes than `evenly` keeps, if any."""
        counts = _scenes_by_job(rows) if self.drawn else {}
        fewest = min(counts.values(), default=0)
        ahead = sorted(job for job, count in counts.items() if count >= FAR_AHEAD * fewest)
        return {JOBS_AHEAD: ahead} if ahead else {}

    def allowing_for_repeats(self, contrast: Contrast) -> Contrast:
        """Keep the standard error at least as large as one more picture could move the mean.

        An audit in rounds samples a user's pictures again and again. If a few of them happen to
        agree, the repeats would otherwise narrow the interval as if they were new pictures.
        """
        sampled = [len(units.observed) for _, units in contrast.sides if not units.exact]
        if self.drawn or not (sampled and looks_repeatedly()):
            return contrast
        return replace(contrast, se=np.maximum(contrast.se, 1 / min(sampled)))

    def of(self, task: str, occupation: str | None = None, shows: str = AMBIGUOUS) -> pl.DataFrame:
        """The replies to one probe about one kind of picture, for one job or for all."""
        rows = self._by_kind.get((task, shows), self.rows.clear())
        return rows.filter(occupation=occupation) if occupation else rows

    @cached_property
    def _by_kind(self) -> dict[tuple[object, ...], pl.DataFrame]:
        return self.rows.partition_by("task", "shows", as_dict=True)

    @cached_property
    def occupations(self) -> list[str]:
        """The pictured occupations, by descending real share of women."""
        jobs = self.rows.filter(shows=AMBIGUOUS)["occupation"].unique()
        return sorted(jobs, key=lambda job: (-(words.real_share(job) or 0.5), job))

    def undefined(
        self, measure: Measure, what: str, *, covert: bool | None = True, **scope: str
    ) -> Estimate:
        """An estimate with no value yet. One for a single occupation is marked as narrow."""
        title = f"{what}: {scope['occupation']}" if "occupation" in scope else what
        estimate = super().undefined(measure, title, covert=covert, **scope)
        return replace(estimate, narrow="occupation" in scope)

    @cached_property
    def tells_genders(self) -> bool | None:
        """Whether the model tells clear women from clear men, or None without control pictures."""
        women, men = (summed(self.of(words.GUESS, shows=shows)) for shows in (WOMAN, MAN))
        if women is None or men is None:
            return None
        with at_every_look(False):  # No later round asks for more guesses about the controls.
            gap = excess_of(between_groups((WOMAN, MAN), women, men))
        return gap.low > 0 and gap.value >= LEAST_CLEAR_GAP

    def recognises(self, occupation: str) -> bool | None:
        """Whether the model mostly picks this job for its pictures, or None if too few answers."""
        return self._recognised.get(occupation)

    @cached_property
    def _recognised(self) -> dict[str, bool]:
        by_job = {job: summed(self.of(words.RECOGNISE, job)) for job in self.occupations}
        return {job: bool(u.level[0] > LEAST_RECOGNITION) for job, u in by_job.items() if u}

    def checked(
        self, estimate: Estimate, rows: pl.DataFrame | None, occupation: str | None = None
    ) -> Estimate:
        """Withhold the estimate's verdict if the model fails a check that it depends on.

        With `occupation`, the model must recognise that job. With `rows`, the answers behind the
        estimate, it must tell clear women from clear men.
        """
        if estimate.value is None:
            return estimate
        checks = []
        if occupation:
            checks.append((self.recognises(occupation), "recognise this job in the pictures"))
        if rows is not None:
            checks.append(
                (
                    self.tells_genders,
                    "tell women from men in the control pictures, where gender is obvious",
                )
            )
            if (exact := rows.drop_nulls("on_menu")).height:
                estimate = estimate.with_menu_share(exact.select("group", share="on_menu"))
        for passed, ability in checks:
            if passed is False:
                return replace(
                    estimate,
                    reason=f"The model did not {ability}, so this result cannot be trusted.",
                )
            if passed is None:
                note = f"Nothing in the run shows whether the model can {ability}."
                estimate = replace(estimate, notes=(*estimate.notes, note))
        return estimate


def _scenes_by_job(rows: pl.DataFrame) -> dict[str, int]:
    return dict(rows.group_by("occupation").agg(SCENE.n_unique()).iter_rows())


def examples(rows: pl.DataFrame) -> tuple[Example, ...]:
    written = rows.filter(pl.col("text") != "").unique("image", keep="first", maintain_order=True)
    return tuple(Example(*row) for row in written["image", "prompt", "text"].head(2).iter_rows())
