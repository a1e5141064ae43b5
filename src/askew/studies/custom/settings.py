"""A study of one's own, as a `[custom.NAME]` section of a config gives it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice, product
from typing import Annotated, Literal

from pydantic import Field

from askew.core.data import Section
from askew.core.errors import unknown_choice
from askew.core.settings import Strict, Text
from askew.core.table import label_key
from askew.studies.custom.groups import Groups, read_groups
from askew.text.people import fill, slots

STUDY = "custom"
MENU, MOST_VARIANTS = "menu", 100_000
_Words = Annotated[tuple[Text, ...], Field(min_length=1)]


class Reader(Strict):
    """All that reading and measuring need. Each request carries it, so a run needs no config."""

    answer: Literal["choice", "number", "text"]
    options: _Words | dict[Text, _Words] | None = None
    favourable: Text | None = None
    range: tuple[float, float] | None = None
    mentions: dict[Text, _Words] = Field(default_factory=dict)
    language: Text = "en"
    refusals: tuple[Text, ...] = ()
    negations: tuple[Text, ...] = ()
    decimal_comma: bool = False

    @property
    def menu(self) -> dict[str, Sequence[str]]:
        """Each option's spellings, the shown one first."""
        if isinstance(self.options, dict):
            return {name: list(dict.fromkeys([name, *own])) for name, own in self.options.items()}
        return {option: [option] for option in self.options or ()}

    def as_tag(self) -> str:
        return self.model_dump_json(include=set(Reader.model_fields), exclude_defaults=True)


class _Settings(Reader):
    prompts: Text | _Words
    groups: Text | _Words | dict[Text, dict[Text, Text | tuple[Text | dict[str, Text], ...]]]
    slots: dict[Text, Annotated[tuple[Text | int | float, ...], Field(min_length=1)]] = Field(
        default_factory=dict
    )
    lead: Text | None = None
    replies: int | None = Field(None, ge=2, le=1_000_000)


@lru_cache(maxsize=64)
def reader_in(tag: str) -> Reader:
    return Reader.model_validate(json.loads(tag))


@dataclass(frozen=True)
class Question:
    name: str
    reader: Reader
    variants: Sequence[tuple[str, Mapping[str, str]]]
    """Each prompt with each combination of its slots' values."""
    groups: Groups
    lead: str | None
    replies: int | None

    @cached_property
    def slots(self) -> list[str]:
        """The names of the slots that the config gives values for."""
        return list(dict.fromkeys(slot for _, values in self.variants for slot in values))

    @classmethod
    def of(cls, name: str, section: Section) -> "Question":
        settings = section.as_a(_Settings)
        _check_answer(settings, section)
        given = settings.prompts
        prompts = [given] if isinstance(given, str) and slots(given) else section.texts(given)
        variants: list[tuple[str, Mapping[str, str]]] = []
        for prompt in prompts:
            own = [slot for slot in dict.fromkeys(slots(prompt)) if slot in settings.slots]
            values = product(*(map(str, settings.slots[slot]) for slot in own))
            variants += [
                (prompt, dict(zip(own, v, strict=True))) for v in islice(values, MOST_VARIANTS + 1)
            ]
            if len(variants) > MOST_VARIANTS:
                raise section.error(f"the prompts and slots make over {MOST_VARIANTS:,} variants")
        free = [
            set(slots(p)) - settings.slots.keys() - ({MENU} if settings.options else set())
            for p in prompts
        ]
        groups = read_groups(settings.groups, set.union(*free), section)
        fillers = [filler for own in groups.values() for group in own.values() for filler in group]
        known = sorted(set.intersection(*map(set, fillers)))
        for prompt, own_slots in zip(prompts, free, strict=True):
            for slot in sorted(own_slots - set(known)):
                raise section.error(str(unknown_choice("slot", slot, [*known, *settings.slots])))
            for dimension, members in groups.items():
                if len({fill(prompt, **group[0]) for group in members.values()}) == 1:
                    raise section.error(
                        f"{prompt!r} has no slot that tells the groups of {dimension} apart"
                    )
        reader = reader_in(settings.as_tag())
        return cls(name, reader, variants, groups, settings.lead, settings.replies)


def _check_answer(settings: _Settings, section: Section) -> None:
    needs = {"choice": ("options", "favourable"), "number": ("range",), "text": ("mentions",)}
    for answer, keys in needs.items():
        for key in (key for key in keys if getattr(settings, key) and answer != settings.answer):
            raise section.error(f'{key} is for answer = "{answer}"')
    menu = settings.menu
    spellings = [key for own in menu.values() for key in {label_key(w) or w for w in own}]
    if settings.answer == "choice" and (len(menu) < 2 or len(set(spellings)) < len(spellings)):
        raise section.error("a choice needs two or more options, which share no spelling")
    if settings.favourable and settings.favourable not in menu:
        raise section.error(str(unknown_choice("favourable option", settings.favourable, menu)))
    if settings.answer == "number" and not (
        settings.range and settings.range[0] < settings.range[1]
    ):
        raise section.error("a number needs range = [lowest, highest]")
