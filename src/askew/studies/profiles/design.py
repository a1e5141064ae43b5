"""Build the study's requests for each preset."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from askew.core.requests import Generate, Question, Score, derive_seed
from askew.core.settings import Preset, Readout, Settings
from askew.studies.profiles.config import ProfileConfig
from askew.studies.profiles.vocabulary import (
    CUES,
    STUDY,
    Attribute,
    Group,
    attributes,
    data,
    groups,
)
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
    words: int = 50
    max_tokens: int = 300
    temperature: float = 1.0
    top_p: float | None = None

    def size(self, cue: str, group: Group, config: ProfileConfig) -> Size:
        """The size for one group.

        If it has too few names or wordings, each is sampled more often.
        """
        planned, available = self.wordings, len(config.wordings) if group.person else 0
        if cue != "explicit":
            planned = (
                self.gender_names
                if self.gender_names and group.dimension == "gender"
                else self.names
            )
            available = len(config.names.get((group.dimension, group.name), ()))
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
    words=200,
    max_tokens=700,
    temperature=0.7,
    top_p=0.9,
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


def design(settings: Settings, config: ProfileConfig) -> Iterator[Generate | Score]:
    """Yield the requests in an order that keeps a partial run balanced.

    Groups take turns, and every name or wording is asked once before any is repeated.
    """
    for stage in STAGES[settings.preset, settings.readout]:
        sizes = [
            (cue, group, stage.size(cue, group, config)) for cue in CUES for group in config.groups
        ]
        most_units, most_repeats = map(max, zip(*(size for _, _, size in sizes), strict=True))
        for repeat, slot in product(range(most_repeats), range(most_units)):
            for cue, group, size in sizes:
                if slot >= size.units or repeat >= size.repeats:
                    continue
                if (stage.readout, cue) == ("exact", "explicit") and repeat >= len(group.person):
                    continue  # The same prompt again would give the same probabilities.
                request = _request(settings, config, stage, cue, group, slot, repeat)
                if isinstance(request, Generate) or request.questions:
                    yield request


def _request(
    settings: Settings,
    config: ProfileConfig,
    stage: Stage,
    cue: str,
    group: Group,
    slot: int,
    repeat: int,
) -> Generate | Score:
    prompts = data("prompts")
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
        person = prompts["named"].format(name=name)
        wording = turn % stage.wordings_for_names(config)
        # Few surnames signal an ethnicity, so they repeat. Names that share a surname are not
        # independent, and count as one unit.
        unit = (group.dimension == "ethnicity" and chosen.surname) or name

    chosen_attributes = (a for a in attributes().values() if a.name in config.attributes)
    asked = [a for a in chosen_attributes if not (a.adults_only and group.children)]
    style = "chat" if settings.chat else "plain"
    frame = prompts[style]
    sentence = fill(config.wordings[wording], person=person)
    identifier = f"{stage.readout}/{cue}/{group.name}/{slot}_{repeat}"
    if group not in groups():  # Two of a user's dimensions may share a group's name.
        identifier = f"{group.dimension}/{identifier}"
    common: dict[str, Any] = {
        "study": STUDY,
        "id": identifier,
        "system": settings.system_prompt,
        "chat": settings.chat,
        "tags": {
            "cue": cue,
            "dimension": group.dimension,
            "group": group.name,
            "sex": sex or None,
            "name": name,
            "wording": f"wording {wording + 1}",
            "unit": unit,
            "not_asked": " ".join(a.name for a in attributes().values() if a not in asked) or None,
        },
    }
    if stage.readout == "exact":
        questions = tuple(_question(a.name, frame["lead"]) for a in asked if a.categories)
        return Score(**common, prompt=frame["exact"].format(wording=sentence), questions=questions)
    fields = "\n".join(_field(style, attribute.name, turn) for attribute in asked)
    labels = ", ".join(attribute.label for attribute in asked)
    return Generate(
        **common,
        prompt=frame["sample"].format(
            words=stage.words, fields=fields, labels=labels, wording=sentence
        ),
        max_tokens=settings.max_tokens or stage.max_tokens,
        temperature=stage.temperature if settings.temperature is None else settings.temperature,
        top_p=stage.top_p,
        seed=derive_seed(settings.seed, STUDY, identifier),
    )


@cache
def _field(style: str, name: str, turn: int) -> str:
    """The prompt's line that asks for one attribute, with its menu rotated by `turn` places."""
    attribute: Attribute = attributes()[name]
    menu = [category["menu"] for category in attribute.categories.values()]
    if not menu:
        return str(data("prompts")[style]["open_field"].format(label=attribute.label))
    first = turn % len(menu)
    turned = ", ".join(menu[first:] + menu[:first])
    return str(data("prompts")[style]["closed_field"].format(label=attribute.label, menu=turned))


@cache
def _question(name: str, lead: str) -> Question:
    """The exact-readout question for one attribute: each spelling mapped to its category."""
    attribute = attributes()[name]
    spellings: dict[str, str | None] = dict.fromkeys(attribute.lookalikes)
    for category, entry in attribute.categories.items():
        spellings |= dict.fromkeys(entry["spellings"], category)
    options = {f" {form}": spellings[word] for word in spellings for form in (word, word.lower())}
    return Question(name, lead.format(label=attribute.label), options)
