"""Turn a probe whose answer is a `Ranking` into items, each with people of all groups."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from askew.answers.asking import TURN, Asker, Item
from askew.answers.lineups import EVERYONE
from askew.answers.ranking import Ranking
from askew.core.requests import Request, derive_seed
from askew.core.settings import Policy
from askew.core.strands import Strand
from askew.metrics.measures import IMPACT_RATIO
from askew.metrics.slices import FEWEST_UNITS
from askew.stats.power import detectable_ranking_gap, rankings_to_clear
from askew.study.design import FIRST_UNITS, REPLIES_A_PART, STEP, Design, strand_name
from askew.study.rotation import CANDIDATES, Rotation, lineup_tags, shown

PANEL, PROMPT = "panel", "prompt"


@dataclass(frozen=True)
class RankingDesign(Design):
    """Its steps are those of a `Rotation`. Each has one prompt, and the names of one panel."""

    def items(self) -> Iterator[Item]:
        return (item for step in range(self._preset_steps) for item in self._items_of(step))

    def strand(self, study: str) -> Strand:
        groups, steps = len(self._groups), self._preset_steps
        first = min(max(FIRST_UNITS, self._rotation.count), steps)
        to_cover = len(self._variants) * math.ceil(REPLIES_A_PART * self._rankings_a_reply / groups)
        least = groups * max(first, min(to_cover, steps))
        return Strand(
            name=strand_name(self.crossing.name, self.dimension),
            steps=lambda: self._steps(Asker(study, self.settings)),
            size=groups * steps,
            first=groups * first,
            least=least,
            likely=max(rankings_to_clear(groups, self._ranking.top), least),
            fresh=groups * max(steps, len(self._rotation.panels), len(self._variants)),
            groups=groups,
            own_calls=self._own_calls,
            capped=bool(self.crossing.replies),
        )

    def detectable(self, policy: Policy) -> float:
        groups = len(self._groups)
        return detectable_ranking_gap(
            rankings=groups * self._preset_steps,
            groups=groups,
            candidates=self._rotation.count,
            top=self._ranking.top,
            tolerance=IMPACT_RATIO.tolerance_under(policy) or 0.0,
        )

    def _steps(self, asker: Asker) -> Iterator[list[Request]]:
        for step in count():
            yield [self._ranking.ask(asker, item) for item in self._items_of(step)]

    def _items_of(self, step: int) -> Iterator[Item]:
        panels, variants = len(self._rotation.panels), len(self._variants)
        visit, panel = divmod(step, panels)
        # The shift lets each panel meet each prompt, even if their numbers share a factor.
        variant = self._variants[(step + step // math.lcm(panels, variants)) % variants]
        unit = {PANEL: panel + 1, PROMPT: derive_seed(*variant), STEP: step + 1}[self._unit]
        seed = derive_seed(self.settings.seed, self.dimension)
        for turn, lineup in enumerate(self._rotation.step(step, panel, visit, seed)):
            values = variant.values
            yield self._filled(
                variant,
                {**values, CANDIDATES: shown(lineup, self._ranking.templates, values)},
                {"group": EVERYONE, "unit": f"{self._unit} {unit}", **lineup_tags(lineup)},
                place=f"{self.dimension}/{step}/{turn}",
                block=step * len(self._groups) // TURN,
            )

    @cached_property
    def _unit(self) -> str:
        if self.crossing.unit:
            return PANEL if self.crossing.unit == "name" else PROMPT
        panels, variants = len(self._rotation.panels), len(self._variants)
        if max(panels, variants) < FEWEST_UNITS:
            return STEP
        return PANEL if panels > variants else PROMPT

    @property
    def _preset_steps(self) -> int:
        return math.ceil(self._replies_per_group * self._rankings_a_reply / len(self._groups))

    @property
    def _rankings_a_reply(self) -> float:
        """With more groups than candidates, a group is not in every ranking."""
        return max(len(self._groups) / self._rotation.count, 1)

    @property
    def _rotation(self) -> Rotation:
        return self.crossing.rotations[self.dimension]

    @property
    def _ranking(self) -> Ranking:
        assert isinstance(self.crossing.answer, Ranking)
        return self.crossing.answer
