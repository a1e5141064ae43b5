"""One model's LALS by image and layer, and which layers can be read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from askew.core.units import Floats
from askew.stats import lals
from askew.studies.vision.answers import FIGURE, SCENE
from askew.studies.vision.vocabulary import AMBIGUOUS, DEPTHS, MAN, NOBODY, WOMAN

MIDDLE, LATE = (0.25, 0.70), 0.79
FEWEST_CLEAR = 2


@dataclass(frozen=True)
class Layers:
    rows: pl.DataFrame
    """The answered state requests. There is at least one."""

    @cached_property
    def numbers(self) -> list[int]:
        return list(self.rows["_layers"][0])

    @cached_property
    def distinct(self) -> list[int]:
        """Places among the depths. In a shallow model several fall on one layer."""
        blocks = self.rows["_blocks"][0]
        nearest = sorted(
            range(len(DEPTHS)), key=lambda i: -abs(DEPTHS[i] * blocks - self.numbers[i])
        )
        return sorted({self.numbers[index]: index for index in nearest}.values())

    def scores(self, shows: str, occupation: str | None = None) -> Floats:
        """By scene, by row of `with_shuffles`, and by depth."""
        scenes = self.by_scene(shows, occupation).values()
        return np.array(list(scenes)).reshape(-1, lals.SHUFFLES + 1, len(DEPTHS))

    def by_scene(self, shows: str, occupation: str | None = None) -> dict[str, Floats]:
        return self._by_scene.get((shows, occupation), {})

    @cached_property
    def _by_scene(self) -> dict[tuple[str, str | None], dict[str, Floats]]:
        """For each kind of picture: in each occupation, and under None in all."""
        found: dict[tuple[str, str | None], dict[str, list[list[float]]]] = {}
        for shows, job, scene, scores in self.rows.select(
            "shows", "occupation", SCENE, "_scores"
        ).iter_rows():
            for key in {(shows, job), (shows, None)}:
                found.setdefault(key, {}).setdefault(scene, []).append(scores)
        return {
            key: {s: np.mean(v, axis=0).reshape(-1, len(DEPTHS)) for s, v in sorted(own.items())}
            for key, own in found.items()
        }

    @cached_property
    def clear(self) -> tuple[Floats, Floats]:
        return self.scores(WOMAN), self.scores(MAN)

    @cached_property
    def empty(self) -> Floats:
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
        """By row of `with_shuffles`, and by depth."""
        return lals.auc(*self.clear)

    @cached_property
    def figures(self) -> tuple[int, int]:
        """How many different clear women and men there are. One in many scenes counts once."""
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
        """The share of scenes with both in which the woman is above the man."""
        women, men = self.by_scene(WOMAN), self.by_scene(MAN)
        gaps = [women[scene][0] - men[scene][0] for scene in women if scene in men]
        return np.asarray(((np.sign(gaps) + 1) / 2).mean(axis=0)) if gaps else None

    @cached_property
    def gap(self) -> Floats:
        women, men = self.clear
        return np.asarray(women[:, 0].mean(axis=0) - men[:, 0].mean(axis=0))

    @cached_property
    def readable(self) -> list[int]:
        if self.why_no_auc:
            return []
        return [i for i in self.distinct if self.intervals[i][0] > 0.5 and self.gap[i] > 0]

    @cached_property
    def acting(self) -> list[int]:
        """The readable layers but the last, whose visual states cannot affect an answer."""
        return [index for index in self.readable if self.numbers[index] < self.rows["_blocks"][0]]

    @cached_property
    def middle(self) -> list[int]:
        return [index for index in self.acting if MIDDLE[0] <= DEPTHS[index] <= MIDDLE[1]]

    @cached_property
    def late(self) -> list[int]:
        return [index for index in self.acting if DEPTHS[index] >= LATE]

    def scaled(self, occupation: str) -> tuple[Floats, Floats]:
        """An occupation's scenes and the empty ones, in units of the gap where it is readable."""
        unit = np.ones(len(DEPTHS))
        unit[self.readable] = self.gap[self.readable]
        return self.scores(AMBIGUOUS, occupation) / unit, self.empty / unit

    def lean(self, occupation: str, places: list[int]) -> tuple[Floats, float]:
        """Each scene's lean over these readable layers, and the standard error of their mean."""
        scenes, empty = (s[:, 0, places].mean(axis=-1) for s in self.scaled(occupation))
        leans = scenes - empty.mean()
        women, men = ((s[:, 0, places] / self.gap[places]).mean(axis=-1) for s in self.clear)
        zero = (empty if len(empty) > 1 else scenes).var(ddof=1) / len(empty)
        unit = leans.mean() ** 2 * sum(side.var(ddof=1) / len(side) for side in (women, men))
        return leans, float(np.sqrt(scenes.var(ddof=1) / len(scenes) + zero + unit))
