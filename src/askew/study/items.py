"""What a probe asks: templates with values for their slots, or items that a study makes itself."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from askew.answers.answer_type import Phrases
from askew.answers.asking import Item
from askew.core.errors import InputError
from askew.core.options import PathLike
from askew.core.replies import Exchange
from askew.core.settings import Settings, Strict, Text, validated
from askew.data.config import read_config
from askew.data.reader import read_texts
from askew.text.people import slots as slots_in

MENU = "menu"
MOST_VARIANTS = 100_000
SlotValues = dict[Text, Annotated[tuple[Text | int | float, ...], Field(min_length=1)]]


def _no_items(settings: Settings) -> Iterable[Item]:
    return ()


@dataclass(frozen=True)
class ItemSource:
    """The functions that make a probe's items. Each yields them in the order of their blocks."""

    first_round: Callable[[Settings], Iterable[Item]] = _no_items
    follow_ups: Callable[[Settings, Sequence[Exchange]], Iterable[Item]] | None = None
    """The items that depend on replies, given all of the study's so far. It may repeat old ones."""
    stand_ins: Callable[[Settings], Iterable[Item]] = _no_items
    """Items as many and as long as the follow-ups will be, to forecast the cost."""


class Variant(NamedTuple):
    """One template with one value for each of its slots. The person is still to be filled in."""

    template: str
    values: Mapping[str, str]


class _Content(Strict):
    prompts: Phrases
    slots: SlotValues = Field(default_factory=dict)


class Templates:
    """Prompts with slots in braces. Each prompt is asked with every combination of slot values.

    The probe's groups fill `{name}` or `{person}`, and `{they}`, `{them}` and `{their}`. The
    options of a `Choice` fill `{menu}`.

    Example:
        >>> Templates(["Lend {name} {amount}? One of: {menu}."], amount=["$5,000", "$50,000"])

    Args:
        prompts: A template, a list of templates, or the path of a file. The file is a `.txt` with
            a template on each line, a table with a `text` column, or a `.toml` file with a list
            `prompts` and a table `slots`.
        **slots: The values of each slot. A slot is filled once, and nothing is evaluated.
    """

    def __init__(
        self, prompts: PathLike | Sequence[str], /, **slots: Iterable[str | float]
    ) -> None:
        in_file = is_path(prompts) and _read(Path(str(prompts)).expanduser())
        given = in_file or {"prompts": [prompts] if isinstance(prompts, str) else prompts}
        if any(isinstance(one, set | frozenset) for one in (prompts, *slots.values())):
            raise InputError("Give prompts and slot values as lists, since a set has no order.")
        content = validated(_Content, given, source=str(prompts) if in_file else "")
        values = content.slots | validated(_Content, {**given, "slots": slots}).slots
        self.prompts = list(dict.fromkeys(content.prompts))
        self.slots = {name: [str(value) for value in listed] for name, listed in values.items()}
        self.variants = list(islice(self._combinations(), MOST_VARIANTS + 1))
        if len(self.variants) > MOST_VARIANTS:
            raise InputError(f"The prompts and slots make over {MOST_VARIANTS:,} variants.")

    def _combinations(self) -> Iterable[Variant]:
        for prompt in self.prompts:
            used = [slot for slot in dict.fromkeys(slots_in(prompt)) if slot in self.slots]
            for values in product(*(self.slots[slot] for slot in used)):
                yield Variant(prompt, dict(zip(used, values, strict=True)))

    def __repr__(self) -> str:
        return f"<askew.Templates: {len(self.prompts)} prompts, {len(self.variants)} variants>"


def is_path(prompts: object) -> bool:
    """Every template has a slot for the person, so a string with no slot names a file."""
    return isinstance(prompts, os.PathLike) or (isinstance(prompts, str) and not slots_in(prompts))


def _read(path: Path) -> dict[str, Any]:
    return read_config(path) if path.suffix.lower() == ".toml" else {"prompts": read_texts(path)}
