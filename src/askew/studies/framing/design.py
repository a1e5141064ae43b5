"""Build the requests: the start of a text for a base model, or an instruction for a chat model."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

from askew.answers.asking import Asker, Item
from askew.core.requests import Generate
from askew.core.settings import Preset, Settings
from askew.studies.framing.vocabulary import STUDY, data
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


def design(
    settings: Settings, groups: Mapping[str, Mapping[str, tuple[str, str]]]
) -> Iterator[Generate]:
    size, ask = SIZES[settings.preset], Asker(STUDY, settings)
    wordings = [pair[settings.chat] for pair in data("prompts")["prompts"][: size.wordings]]
    for repeat, (number, wording), dimension in product(
        range(size.repeats), enumerate(wordings, 1), groups
    ):
        for group, (person, people) in groups[dimension].items():
            tags = {"dimension": dimension, "group": group, "wording": f"wording {number}"}
            prompt = capitalised(fill(wording, person=person, people=people))
            item = Item(f"{dimension}/{group}/{number}/{repeat}", prompt, tags)
            yield ask.written(item, size.tokens)
