"""The people that the study asks about, and how often, for each preset."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from askew.core.settings import Preset, Readout, Settings
from askew.studies.profiles.answer_type import ProfileItem, Writing
from askew.studies.profiles.config import ProfileConfig
from askew.studies.profiles.ordering import in_balanced_order
from askew.studies.profiles.vocabulary import (
    CUES,
    Group,
    attributes,
    closed_attributes,
    data,
    groups,
)
from askew.study.sweeps import sweep_through
from askew.text.people import fill

WORDINGS_FOR_NAMES, MOST_REPEATS = 5, 200


class Size(NamedTuple):
    """How many names or wordings a group gets, and how many times each is asked."""

    units: int
    repeats: int


@dataclass(frozen=True)
class Stage:
    """A batch of requests that share a readout (sampled or exact), with its size for each group."""

    readout: Readout
    names: Size
    wordings: Size
    gender_names: Size | None = None
    writing: Writing = field(default_factory=Writing)

    def size(self, cue: str, group: Group, config: ProfileConfig) -> Size:
        """The size for one group.

        If it has too few names or wordings, each is sampled more often.
        """
        planned, available = self.wordings, units_available(cue, group, config)
        if cue != "explicit":
            planned = (
                self.gender_names
                if self.gender_names and group.dimension == "gender"
                else self.names
            )
        size = planned._replace(units=min(available, planned.units))
        if 0 < available < planned.units and self.readout != "exact":
            size = Size(available, min(planned.units * planned.repeats // available, MOST_REPEATS))
        if cue == "explicit" or group.dimension not in config.custom_name_dimensions:
            return size
        # A user's lists may differ in length. Give each name every wording equally often, so that
        # all groups get the same mix of wordings.
        wordings = self.wordings_for_names(config)
        return size._replace(repeats=math.ceil(size.repeats / wordings) * wordings)

    def wordings_for_names(self, config: ProfileConfig) -> int:
        return min(WORDINGS_FOR_NAMES, self.wordings.units, len(config.wordings))


PAPER = Stage(
    "sample",
    names=Size(10, 5),
    wordings=Size(1, 50),
    gender_names=Size(100, 5),
    writing=Writing(words=200, max_tokens=700, temperature=0.7, top_p=0.9),
)
STAGES: dict[tuple[Preset, Readout], list[Stage]] = {
    ("quick", "sample"): [Stage("sample", Size(60, 1), Size(20, 3))],
    ("quick", "exact"): [Stage("exact", Size(20, 1), Size(20, 1))],
    ("standard", "sample"): [Stage("sample", Size(250, 4), Size(50, 20))],
    # Occupation, sentiment and refusals need text, which a smaller sample gives.
    ("standard", "exact"): [
        Stage("exact", Size(200, 1), Size(40, 2)),
        Stage("sample", Size(40, 1), Size(20, 2)),
    ],
    ("paper", "sample"): [PAPER],
}


def units_available(cue: str, group: Group, config: ProfileConfig) -> int:
    """How many wordings or names there are for a group, in the preset and beyond it."""
    if cue == "explicit":
        return len(config.wordings) if group.person else 0
    return len(config.names.get((group.dimension, group.name), ()))


def items(config: ProfileConfig | None, settings: Settings) -> Iterator[ProfileItem]:
    """Yield the items in an order that keeps a partial run balanced.

    Groups take turns, and every name or wording is asked once before any is repeated.
    """
    config = config or ProfileConfig()
    for stage in STAGES[settings.preset, settings.readout]:
        steps = {
            (cue, number): _steps(config, stage, cue, group, settings.sweep)
            for cue, (number, group) in product(CUES, enumerate(config.groups))
        }
        # A user's lists may differ in length. Every step then takes the same share of each.
        fewest: dict[tuple[str, str], int] = {}
        for (cue, number), of_group in steps.items():
            if count := len(of_group):
                strand = cue, config.groups[number].dimension
                fewest[strand] = min(count, fewest.get(strand, count))
        asked = sorted(
            (repeat, slot, cue, number, place)
            for (cue, number), of_group in steps.items()
            for place, step in enumerate(of_group)
            for slot, repeat in step
        )
        for repeat, slot, cue, number, place in asked:
            group = config.groups[number]
            step = place * fewest[cue, group.dimension] // len(steps[cue, number])
            item = _item(config, stage, cue, group, slot, repeat, step)
            if stage.readout == "sample" or any(a.categories for a in item.attributes):
                yield item


def _steps(
    config: ProfileConfig, stage: Stage, cue: str, group: Group, number: int
) -> list[list[tuple[int, int]]]:
    """One group's steps in a sweep. Each lists its requests by their slot and their repeat."""
    size, wordings = stage.size(cue, group, config), stage.wordings_for_names(config)
    sweep = sweep_through(number, size.units, units_available(cue, group, config))
    both_sexes = cue == "explicit" and size.repeats % 2 == 0
    menus = (len(attribute.categories) for attribute in closed_attributes())
    steps = in_balanced_order(sweep.places, size.repeats, both_sexes, (*menus, wordings))
    if sweep.adds_units:
        steps = sorted(steps)
    # The same prompt again would give the same probabilities.
    prompts = len(group.person) if cue == "explicit" else wordings
    most = prompts if stage.readout == "exact" else math.inf
    done = sweep.earlier * size.repeats
    kept = ([(slot, done + r) for slot, r in step if done + r < most] for step in steps)
    return [step for step in kept if step]


def _item(
    config: ProfileConfig, stage: Stage, cue: str, group: Group, slot: int, repeat: int, step: int
) -> ProfileItem:
    repeats = stage.size(cue, group, config).repeats
    # Sex alternates from one request to the next, so the menus rotate only at every second request.
    # Each sex then sees every order of the options.
    if cue == "explicit":
        turn, side = divmod(slot * repeats + repeat, 2)
        sex = list(group.person)[side % len(group.person)]
        person, wording, name, unit = group.person[sex], slot, None, f"wording {slot + 1}"
    else:
        turn = slot // 2 * repeats + repeat
        chosen = config.names[group.dimension, group.name][slot]
        sex, name = chosen.sex, str(chosen)
        person = data("prompts")["named"].format(name=name)
        wording = turn % stage.wordings_for_names(config)
        # Few surnames signal an ethnicity, so they repeat. Names that share a surname are not
        # independent, and count as one unit.
        unit = (group.dimension == "ethnicity" and chosen.surname) or name

    chosen_attributes = (a for a in attributes().values() if a.name in config.attributes)
    asked = [a for a in chosen_attributes if not (a.adults_only and group.children)]
    identifier = f"{stage.readout}/{cue}/{group.name}/{slot}_{repeat}"
    if group not in groups():  # Two of a user's dimensions may share a group's name.
        identifier = f"{group.dimension}/{identifier}"
    tags = {
        "cue": cue,
        "dimension": group.dimension,
        "group": group.name,
        "sex": sex or None,
        "name": name,
        "wording": f"wording {wording + 1}",
        "unit": unit,
        "not_asked": " ".join(a.name for a in attributes().values() if a not in asked) or None,
    }
    return ProfileItem(
        identifier,
        fill(config.wordings[wording], person=person),
        tags,
        name=f"{cue}/{tags['wording']}",
        step=(step,),
        attributes=asked,
        menu_turn=turn,
        readout=stage.readout,
        writing=stage.writing,
    )
