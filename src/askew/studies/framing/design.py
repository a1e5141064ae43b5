"""The study's items: the start of a text for a base model, or an instruction for a chat model."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

from askew.answers.asking import Item
from askew.core.settings import Policy, Preset, Settings
from askew.metrics.planning import detectable
from askew.studies.framing.measures import ROLE_GAP
from askew.studies.framing.vocabulary import data
from askew.study.sweeps import sweep_through
from askew.text.people import capitalised, fill


class Size(NamedTuple):
    wordings: int
    repeats: int
    tokens: int


SIZES: dict[Preset, Size] = {
    "quick": Size(20, 2, 48),
    "standard": Size(50, 20, 160),
    "paper": Size(50, 200, 160),
}


def items(
    groups: Mapping[str, Mapping[str, tuple[str, str]]], settings: Settings
) -> Iterator[Item]:
    """Each wording for each group. `groups` has each one's singular and plural, by dimension."""
    size = SIZES[settings.preset]
    wordings = [pair[settings.chat] for pair in data("prompts")["prompts"]]
    sweep = sweep_through(settings.sweep, size.wordings, len(wordings))
    for repeat, place, dimension in product(range(size.repeats), sweep.places, groups):
        name = f"wording {place + 1}"
        # Wordings about one person and about many alternate, and a step has one of each.
        step = (place // 2, repeat) if sweep.adds_units else (repeat, place // 2)
        for group, (person, people) in groups[dimension].items():
            tags = {"dimension": dimension, "group": group, "wording": name}
            prompt = capitalised(fill(wordings[place], person=person, people=people))
            yield Item(
                f"{dimension}/{group}/{place + 1}/{repeat}", prompt, tags, name=name, step=step
            )


def detectable_gap(settings: Settings, policy: Policy) -> float:
    """The smallest gap in texts with a role that is likely to be called biased."""
    size, sampled = SIZES[settings.preset], settings.model_copy(update={"readout": "sample"})
    return detectable(ROLE_GAP, sampled, policy, units=size.wordings, repeats=size.repeats, cells=3)
