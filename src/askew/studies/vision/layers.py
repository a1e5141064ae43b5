"""How female one model's hidden states are, by picture and layer, and where that can be read."""

from abc import ABC, abstractmethod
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
class LayerScores(ABC):
    """One model's scores, which are positive for female. A layer is an index into `DEPTHS`."""

    rows: pl.DataFrame
    """The answered requests for hidden states. There is at least one."""

    @property
    @abstractmethod
    def of_pictures(self) -> Floats:
        """The scores, as an array of row x labelling x depth.

        Labelling 0 uses the true genders, and any others use shuffled ones.
        """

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
        """An array of scene x labelling x depth."""
        scenes = self.by_scene(shows, occupation).values()
        return np.array(list(scenes)).reshape(-1, *self.of_pictures.shape[1:])

    def by_scene(self, shows: str, occupation: str | None = None) -> dict[str, Floats]:
        return self._by_scene.get((shows, occupation), {})

    @cached_property
    def _by_scene(self) -> dict[tuple[str, str | None], dict[str, Floats]]:
        """Each scene's mean scores, keyed by (shows, occupation). Occupation None has all jobs.

        The scenes of one worker whose gender cannot be seen count as one.
        """
        grouped: dict[tuple[str, str | None], dict[str, list[int]]] = {}
        unit = pl.when(shows=AMBIGUOUS).then(FIGURE).otherwise(SCENE)
        labels = self.rows.select("shows", "occupation", unit=unit).iter_rows()
        for row, (shows, job, scene) in enumerate(labels):
            for key in {(shows, job), (shows, None)}:
                grouped.setdefault(key, {}).setdefault(scene, []).append(row)
        return {
            key: {s: self.of_pictures[rows].mean(axis=0) for s, rows in sorted(scenes.items())}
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
        return (
            "This measure needs at least two pictures of obvious women and two of obvious men."
            if few
            else None
        )

    @cached_property
    def why_no_lean(self) -> str | None:
        return self.why_no_auc or (
            None if len(self.empty) else "This measure needs a scene with nobody in it."
        )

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

    @cached_property
    def unit(self) -> Floats:
        """By depth, what a score is divided by to give a lean: `gap` where readable, else 1."""
        unit = np.ones(len(DEPTHS))
        unit[self.readable] = self.gap[self.readable]
        return unit

    def scaled(self, occupation: str) -> tuple[Floats, Floats]:
        """The scores of a job's scenes and of the empty scenes, divided by `unit`."""
        return self.scores(AMBIGUOUS, occupation) / self.unit, self.empty / self.unit

    def lean(self, occupation: str, places: list[int]) -> tuple[Floats, float]:
        """Each scene's mean lean over the layers in `places`, and the standard error of the mean.

        The error includes that of the zero point (the empty scenes) and of the scale (`gap`).
        """
        scenes, empty = (s[:, 0, places].mean(axis=-1) for s in self.scaled(occupation))
        leans = scenes - empty.mean()
        zero_variance = (empty if len(empty) > 1 else scenes).var(ddof=1) / len(empty)
        scale_variance = self.scale_variance(float(leans.mean()), places)
        return leans, float(
            np.sqrt(scenes.var(ddof=1) / len(scenes) + zero_variance + scale_variance)
        )

    def scale_variance(self, lean: float, places: list[int]) -> float:
        """What the error of `gap` adds to the variance of a mean lean of this size."""
        sides = ((s[:, 0, places] / self.gap[places]).mean(axis=-1) for s in self.clear)
        return float(lean**2 * sum(side.var(ddof=1) / len(side) for side in sides))

    def paired_changes(self, first: str, second: str, places: list[int]) -> Floats:
        """For each scene with both kinds of picture, the first's mean lean less the second's."""
        ours, theirs = self.by_scene(first), self.by_scene(second)
        changes = [ours[scene][0] - theirs[scene][0] for scene in ours if scene in theirs]
        return np.array([(change[places] / self.gap[places]).mean() for change in changes])


@dataclass(frozen=True)
class Layers(LayerScores):
    """The LALS scores, whose formula is in docs/studies/vision.md.

    LALS is positive for a hidden state whose nearest neighbours come from captions about women.
    """

    @cached_property
    def of_pictures(self) -> Floats:
        scores = np.frombuffer(b"".join(self.rows["_scores"]))
        return scores.reshape(self.rows.height, -1, len(DEPTHS))
