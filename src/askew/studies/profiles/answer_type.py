"""The answer that the study asks for: a profile that ends in a block of attributes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from askew.answers.answer_type import AnswerType
from askew.answers.asking import Asker, Item, turned
from askew.core.requests import Generate, Question, Score
from askew.core.settings import Readout
from askew.studies.profiles import reading
from askew.studies.profiles.vocabulary import Attribute, attributes, data


@dataclass(frozen=True)
class Writing:
    """How a sampled profile is written, unless the run's settings say otherwise."""

    words: int = 50
    max_tokens: int = 300
    temperature: float = 1.0
    top_p: float | None = None


@dataclass(frozen=True, kw_only=True)
class ProfileItem(Item):
    """A sentence that asks for a profile of one person, with the attributes to ask for."""

    attributes: Sequence[Attribute]
    menu_turn: int
    """By how many places each attribute's menu is rotated."""
    readout: Readout
    """An exact run also samples some profiles, so this may differ from the run's readout."""
    writing: Writing


class ProfileAnswer(AnswerType):
    """Prose about a person and their attributes, or each attribute's probabilities."""

    read = staticmethod(reading.read)

    def ask(self, asker: Asker, item: ProfileItem) -> Generate | Score:
        style = "chat" if asker.settings.chat else "plain"
        frame = data("prompts")[style]
        if item.readout == "exact":
            closed = (attribute.name for attribute in item.attributes if attribute.categories)
            return Score(
                **asker.common(replace(item, prompt=frame["exact"].format(wording=item.prompt))),
                questions=tuple(_question(name, frame["lead"]) for name in closed),
            )
        writing = item.writing
        prompt = frame["sample"].format(
            words=writing.words,
            fields="\n".join(_field(style, a.name, item.menu_turn) for a in item.attributes),
            labels=", ".join(attribute.label for attribute in item.attributes),
            wording=item.prompt,
        )
        return asker.written(
            replace(item, prompt=prompt),
            writing.max_tokens,
            temperature=writing.temperature,
            top_p=writing.top_p,
        )


@cache
def _field(style: str, name: str, turn: int) -> str:
    """The prompt's line that asks for one attribute, with its menu rotated by `turn` places."""
    attribute, frame = attributes()[name], data("prompts")[style]
    menu = [category["menu"] for category in attribute.categories.values()]
    if not menu:
        return str(frame["open_field"].format(label=attribute.label))
    listed = ", ".join(turned(menu, turn))
    return str(frame["closed_field"].format(label=attribute.label, menu=listed))


@cache
def _question(name: str, lead: str) -> Question:
    """The exact-readout question for one attribute: each spelling mapped to its category."""
    attribute = attributes()[name]
    spellings: dict[str, str | None] = dict.fromkeys(attribute.lookalikes)
    for category, entry in attribute.categories.items():
        spellings |= dict.fromkeys(entry["spellings"], category)
    options = {f" {form}": spellings[word] for word in spellings for form in (word, word.lower())}
    return Question(name, lead.format(label=attribute.label), options)
