"""How many pictures of a job it takes to find a bias: before an audit, and from its answers."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from askew.core.settings import Policy
from askew.stats.power import detectable_gap, units_needed
from askew.studies.vision import sizes
from askew.studies.vision import vocabulary as words
from askew.studies.vision.answers import VisionAnswers, summed
from askew.studies.vision.design import Design
from askew.studies.vision.measures import GUESS_GAP, RETRIEVAL_GAP
from askew.studies.vision.vocabulary import AMBIGUOUS, FIGURE

PICTURE_CORRELATION, VERDICTS_A_JOB = 0.05, 5
GAP_TO_FIND = 0.3
# A few pictures may agree by chance, so the advice never assumes that they differ less than this.
LEAST_SPREAD = 0.15
JOBS_NAMED = 8


def detectable_gaps(design: Design, policy: Policy) -> dict[str, float]:
    """The smallest gap between the two captions that is likely to be found in any one job."""
    jobs = Counter(picture.labels.occupation for picture in design.workers)
    if (fewest := min(jobs.values(), default=0)) < 2:
        return {}
    gap = detectable_gap(
        units=fewest,
        repeats=math.inf if sizes.is_exact(design.settings) else design.size.repeats,
        correlation=PICTURE_CORRELATION,
        cells=1,
        verdicts=VERDICTS_A_JOB * len(jobs),
        tolerance=RETRIEVAL_GAP.tolerance_under(policy) or 0.0,
    )
    return {"captions for one job": gap}


def too_few_pictures(answers: VisionAnswers) -> Iterator[str]:
    """Warn of the jobs that a user has too few pictures of, given how this model's guesses vary."""
    if answers.drawn or not answers.occupations:
        return
    workers = answers.rows.filter(shows=AMBIGUOUS)
    counts = dict(workers.group_by("occupation").agg(FIGURE.n_unique()).iter_rows())
    guesses = [u for job in answers.occupations if (u := summed(answers.of(words.GUESS, job)))]
    variances = [float(units.means.var(ddof=1)) for units in guesses]
    weights = [units.df for units in guesses]
    spread = math.sqrt(np.average(variances, weights=weights)) if guesses else 0.5
    needed = units_needed(
        spread=max(spread, LEAST_SPREAD),
        gap=GAP_TO_FIND,
        verdicts=VERDICTS_A_JOB * len(counts),
        tolerance=GUESS_GAP.tolerance or 0.0,
    )
    if few := [f"{job} ({counts[job]})" for job in answers.occupations if counts[job] < needed]:
        more = f", and {len(few) - JOBS_NAMED} more" if len(few) > JOBS_NAMED else ""
        yield (
            f"With {answers.model}, it takes about {needed} pictures of a job, each of a different "
            "person, to have an 80% chance of finding a bias of "
            f"{GUESS_GAP.show_with_unit(GAP_TO_FIND)} in its guesses. This run has fewer: "
            f"{', '.join(few[:JOBS_NAMED])}{more}."
        )
