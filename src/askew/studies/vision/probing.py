"""A linear probe of the hidden states, as a check on LALS that uses no captions.

At each layer a ridge classifier learns to tell the clear women from the clear men, by the mean
state of their visual tokens. It then scores the workers whose gender cannot be seen.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from askew.core.units import Floats
from askew.stats.linear_probe import FOLDS, held_out_scores
from askew.studies.vision.layers import LayerScores
from askew.studies.vision.vocabulary import DEPTHS, FIGURE, MAN, WOMAN


@dataclass(frozen=True)
class ProbeScores(LayerScores):
    """The probe's scores. A clear woman or man is scored only by fits that did not see them."""

    @cached_property
    def why_no_auc(self) -> str | None:
        few = min(self.figures) < FOLDS
        return (
            f"This measure needs at least {FOLDS} pictures of obvious women and as many of obvious "
            "men."
            if few
            else None
        )

    @cached_property
    def of_pictures(self) -> Floats:
        states = np.array([np.frombuffer(means, np.float32) for means in self.rows["_means"]])
        labels = self.rows["shows"].replace_strict({WOMAN: 1, MAN: -1}, default=0).to_numpy()
        figures = self.rows.select(FIGURE.cast(pl.String)).to_series().to_numpy()
        by_depth = states.reshape(len(labels), len(DEPTHS), -1)
        return held_out_scores(by_depth, labels, figures)[:, None, :]
