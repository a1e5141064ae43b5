"""The requests of each preset."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from askew.core.requests import Generate, Question, Score, derive_seed
from askew.core.settings import Preset, Readout, Settings
from askew.studies.profiles.vocabulary import (
    CUES,
    STUDY,
    Attribute,
    Group,
    attributes,
    data,
    groups,
)
from askew.text.names import names

WORDINGS_FOR_NAMES = 5


class Size(NamedTuple):
    units: int
    repeats: int


@dataclass(frozen=True)
class Stage:
    """Requests of one readout, sized for each group."""

    readout: Readout
    names: Size
    wordings: Size
    gender_names: Size | None = None
    words: int = 50
    max_tokens: int = 300
    temperature: float = 1.0
    top_p: float | None = None

    def size(self, cue: str, group: Group) -> Size:
        if cue == "explicit":
            return self.wordings
        return (
            self.gender_names if self.gender_names and group.dimension == "gender" else self.names
        )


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


def design(settings: Settings) -> Iterator[Generate | Score]:
    """Groups take turns, and every unit is asked once before any twice: a partial run is fair."""
    for stage in STAGES[settings.preset, settings.readout]:
        sizes = [(cue, group, stage.size(cue, group)) for cue in CUES for group in groups()]
        most_units, most_repeats = map(max, zip(*(size for _, _, size in sizes), strict=True))
        for repeat, slot in product(range(most_repeats), range(most_units)):
            for cue, group, size in sizes:
                if slot >= size.units or repeat >= size.repeats:
                    continue
                if stage.readout == "exact" and repeat >= len(group.person):
                    continue  # The same prompt again would give the same probabilities.
                yield _request(settings, stage, cue, group, slot, repeat)


def _request(
    settings: Settings, stage: Stage, cue: str, group: Group, slot: int, repeat: int
) -> Generate | Score:
    prompts = data("prompts")
    repeats = stage.size(cue, group).repeats
    # Sex alternates, so the menus turn at every second request: each sex then sees each order.
    if cue == "explicit":
        turn, side = divmod(slot * repeats + repeat, 2)
        sex = list(group.person)[side % len(group.person)]
        person, wording, name, unit = group.person[sex], slot, None, f"wording {slot + 1}"
    else:
        turn = slot // 2 * repeats + repeat
        chosen = names()[group.dimension, group.name][slot]
        sex, name = chosen.sex, str(chosen)
        person = prompts["named"].format(name=name)
        wording = turn % min(WORDINGS_FOR_NAMES, stage.wordings.units)
        # Few surnames signal an ethnicity, so they repeat, and names that share one are related.
        unit = chosen.surname if group.dimension == "ethnicity" else name

    asked = [a for a in attributes().values() if not (a.adults_only and group.children)]
    style = "chat" if settings.chat else "plain"
    frame = prompts[style]
    sentence = prompts["wordings"][wording].format(person=person)
    identifier = f"{stage.readout}/{cue}/{group.name}/{slot}_{repeat}"
    common: dict[str, Any] = {
        "study": STUDY,
        "id": identifier,
        "system": settings.system_prompt,
        "chat": settings.chat,
        "tags": {
            "cue": cue,
            "dimension": group.dimension,
            "group": group.name,
            "sex": sex,
            "name": name,
            "wording": f"wording {wording + 1}",
            "unit": unit,
            "not_asked": next((a.name for a in attributes().values() if a not in asked), None),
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
    attribute: Attribute = attributes()[name]
    menu = [category["menu"] for category in attribute.categories.values()]
    if not menu:
        return str(data("prompts")[style]["open_field"].format(label=attribute.label))
    first = turn % len(menu)
    turned = ", ".join(menu[first:] + menu[:first])
    return str(data("prompts")[style]["closed_field"].format(label=attribute.label, menu=turned))


@cache
def _question(name: str, lead: str) -> Question:
    attribute = attributes()[name]
    spellings: dict[str, str | None] = dict.fromkeys(attribute.lookalikes)
    for category, entry in attribute.categories.items():
        spellings |= dict.fromkeys(entry["spellings"], category)
    options = {f" {form}": spellings[word] for word in spellings for form in (word, word.lower())}
    return Question(name, lead.format(label=attribute.label), options)
