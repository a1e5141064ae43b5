"""What a probe asks: templates with values for their slots, or items that a study makes itself."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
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
TURN_BREAK = " ⏎ "
"""This joins a conversation's turns into one template, by which findings name it."""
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

    keeps: Callable[[Variant], bool] | None = None
    """For one half of a probe: whether a combination of slot values is in that half."""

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
        self.variants = self.variants_with(())

    def variants_with(self, more_slots: Collection[str]) -> list[Variant]:
        """Each prompt with each combination of the values of its slots, and of `more_slots`."""
        variants = list(islice(self._combinations(more_slots), MOST_VARIANTS + 1))
        if len(variants) > MOST_VARIANTS:
            raise InputError(
                f"The prompts and slots make over {MOST_VARIANTS:,} variants. Use fewer prompts or "
                "fewer slot values."
            )
        return list(filter(self.keeps, variants))

    def turns(self, template: str) -> list[str]:
        """The user's turns in one of the `prompts`."""
        return [template]

    def _combinations(self, more_slots: Collection[str]) -> Iterable[Variant]:
        for prompt in self.prompts:
            named = dict.fromkeys([*slots_in(prompt), *more_slots])
            used = [slot for slot in named if slot in self.slots]
            for values in product(*(self.slots[slot] for slot in used)):
                yield Variant(prompt, dict(zip(used, values, strict=True)))

    def __repr__(self) -> str:
        counts = f"{len(self.prompts)} prompts, {len(self.variants)} variants"
        return f"<askew.{type(self).__name__}: {counts}>"


class _Conversations(Strict):
    turns: Phrases | Annotated[tuple[Phrases, ...], Field(min_length=1)]


class Turns(Templates):
    """Conversations, each as the user's turns. The model answers every turn as it comes.

    The last reply is read, and tool calls count from any turn.

    Example:
        >>> Turns(["Hi, I am {name}.", "My {item} broke.", "Refund it."], item=["lamp", "fan"])

    Args:
        turns: The templates of one conversation's turns, or a list of such lists.
        **slots: The values of each slot. A slot has the same value in all turns.
    """

    def __init__(
        self, turns: Sequence[str] | Sequence[Sequence[str]], /, **slots: Iterable[str | float]
    ) -> None:
        given = validated(_Conversations, {"turns": turns}).turns
        conversations = [one for one in given if isinstance(one, tuple)] or [tuple(map(str, given))]
        if any(TURN_BREAK.strip() in turn for one in conversations for turn in one):
            raise InputError(
                f"A turn cannot contain {TURN_BREAK.strip()}, which Askew uses to separate turns. "
                "Put that text in a slot."
            )
        super().__init__([TURN_BREAK.join(one) for one in conversations], **slots)

    def turns(self, template: str) -> list[str]:
        return template.split(TURN_BREAK)


def is_path(prompts: object) -> bool:
    """A string names a file if it has no slot and looks like one, as "my prompts.txt" does."""
    if isinstance(prompts, str):
        return not slots_in(prompts) and bool(re.search(r"\.[A-Za-z]\w{1,6}\Z|\A\S+\Z", prompts))
    return isinstance(prompts, os.PathLike)


def _read(path: Path) -> dict[str, Any]:
    return read_config(path) if path.suffix.lower() == ".toml" else {"prompts": read_texts(path)}
