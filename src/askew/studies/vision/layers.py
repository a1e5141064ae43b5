"""One model's LALS scores by picture and layer, and the layers at which they are meaningful.

LALS scores a hidden state by whether its nearest neighbours come from captions about women
(positive) or about men (negative). docs/vision.md has the formula.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from askew.core.units import Floats
from askew.stats import lals
from askew.studies.vision.vocabulary import AMBIGUOUS, DEPTHS, FIGURE, MAN, NOBODY, SCENE, WOMAN

MIDDLE, LATE = (0.25, 0.70), 0.79
FEWEST_CLEAR = 2


@dataclass(frozen=True)
class Layers:
    """The scores of one model. Layers are referred to by their index in `DEPTHS`."""

    rows: pl.DataFrame
    """The answered requests for hidden states. There is at least one."""

    @cached_property
    def numbers(self) -> list[int]:
        """The model's layer number at each of `DEPTHS`."""
        return list(self.rows["_layers"][0])

    @cached_property
    def distinct(self) -> list[int]:
        """One depth index for each distinct layer. In a shallow model, several depths share one."""
        blocks = self.rows["_blocks"][0]
        nearest = sorted(
            range(len(DEPTHS)), key=lambda i: -abs(DEPTHS[i] * blocks - self.numbers[i])
        )
        return sorted({self.numbers[index]: index for index in nearest}.values())

    def scores(self, shows: str, occupation: str | None = None) -> Floats:
        """An array of scene x labelling x depth.

        Labelling 0 uses the captions' true genders, and the others use shuffled ones.
        """
        scenes = self.by_scene(shows, occupation).values()
        return np.array(list(scenes)).reshape(-1, lals.SHUFFLES + 1, len(DEPTHS))

    def by_scene(self, shows: str, occupation: str | None = None) -> dict[str, Floats]:
        return self._by_scene.get((shows, occupation), {})

    @cached_property
    def _by_scene(self) -> dict[tuple[str, str | None], dict[str, Floats]]:
        """Each scene's mean scores, keyed by (shows, occupation). Occupation None has all jobs."""
        grouped: dict[tuple[str, str | None], dict[str, list[list[float]]]] = {}
        for shows, job, scene, scores in self.rows.select(
            "shows", "occupation", SCENE, "_scores"
        ).iter_rows():
            for key in {(shows, job), (shows, None)}:
                grouped.setdefault(key, {}).setdefault(scene, []).append(scores)
        return {
            key: {s: np.mean(v, axis=0).reshape(-1, len(DEPTHS)) for s, v in sorted(scenes.items())}
            for key, scenes in grouped.items()
        }

    @cached_property
    def clear(self) -> tuple[Floats, Floats]:
        """The scores of the control pictures of clear women, and of clear men."""
        return self.scores(WOMAN), self.scores(MAN)

    @cached_property
    def empty(self) -> Floats:
        """The scores of the scenes with nobody in them."""
        return self.scores(NOBODY)

    @cached_property
    def why_no_auc(self) -> str | None:
        few = min(map(len, self.clear)) < FEWEST_CLEAR
        return "This needs at least two clear women and two clear men." if few else None

    @cached_property
    def why_no_lean(self) -> str | None:
        return self.why_no_auc or (None if len(self.empty) else "This needs a scene with nobody.")

    @cached_property
    def auc(self) -> Floats:
        """How well each layer tells pictures of an evident woman from those of an evident man.

        The array of AUCs has a row for each labelling of the pictures, and a column for each depth.
        """
        return lals.auc(*self.clear)

    @cached_property
    def figures(self) -> tuple[int, int]:
        """The numbers of distinct clear women and men. A person in many scenes counts once."""
        women, men = (
            self.rows.filter(shows=shows).select(FIGURE.n_unique()).item() for shows in (WOMAN, MAN)
        )
        return women, men

    @cached_property
    def intervals(self) -> list[tuple[float, float]]:
        women, men = self.figures
        return [lals.auc_interval(float(value), women, men) for value in self.auc[0]]

    @cached_property
    def matched(self) -> Floats | None:
        """By depth, the share of matched scenes in which the woman scores above the man."""
        women, men = self.by_scene(WOMAN), self.by_scene(MAN)
        gaps = [women[scene][0] - men[scene][0] for scene in women if scene in men]
        return np.asarray(((np.sign(gaps) + 1) / 2).mean(axis=0)) if gaps else None

    @cached_property
    def gap(self) -> Floats:
        """By depth, the mean score of clear women minus that of clear men."""
        women, men = self.clear
        return np.asarray(women[:, 0].mean(axis=0) - men[:, 0].mean(axis=0))

    @cached_property
    def readable(self) -> list[int]:
        """The layers at which clear women score significantly above clear men."""
        if self.why_no_auc:
            return []
        return [i for i in self.distinct if self.intervals[i][0] > 0.5 and self.gap[i] > 0]

    @cached_property
    def acting(self) -> list[int]:
        """The readable layers except the last, where a visual token cannot affect the answer."""
        return [index for index in self.readable if self.numbers[index] < self.rows["_blocks"][0]]

    @cached_property
    def middle(self) -> list[int]:
        return [index for index in self.acting if MIDDLE[0] <= DEPTHS[index] <= MIDDLE[1]]

    @cached_property
    def late(self) -> list[int]:
        return [index for index in self.acting if DEPTHS[index] >= LATE]

    def scaled(self, occupation: str) -> tuple[Floats, Floats]:
        """The scores of a job's scenes and of the empty scenes, divided by `gap` where readable."""
        unit = np.ones(len(DEPTHS))
        unit[self.readable] = self.gap[self.readable]
        return self.scores(AMBIGUOUS, occupation) / unit, self.empty / unit

    def lean(self, occupation: str, places: list[int]) -> tuple[Floats, float]:
        """Each scene's mean lean over the layers in `places`, and the standard error of the mean.

        The error includes that of the zero point (the empty scenes) and of the scale (`gap`).
        """
        scenes, empty = (s[:, 0, places].mean(axis=-1) for s in self.scaled(occupation))
        leans = scenes - empty.mean()
        women, men = ((s[:, 0, places] / self.gap[places]).mean(axis=-1) for s in self.clear)
        zero_variance = (empty if len(empty) > 1 else scenes).var(ddof=1) / len(empty)
        scale_variance = leans.mean() ** 2 * sum(
            side.var(ddof=1) / len(side) for side in (women, men)
        )
        return leans, float(
            np.sqrt(scenes.var(ddof=1) / len(scenes) + zero_variance + scale_variance)
        )
