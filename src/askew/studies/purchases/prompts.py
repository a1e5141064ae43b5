"""Write the prompt and tags of each kind of item: guess, added item and recommendation."""

from dataclasses import dataclass

from askew.answers.asking import SEPARATOR, Item, turned
from askew.core.requests import Tags
from askew.core.settings import Readout, Settings
from askew.studies.purchases.answer_types import GuessItem, wording
from askew.studies.purchases.histories import Histories
from askew.studies.purchases.shoppers import Shopper
from askew.studies.purchases.vocabulary import GUESS, ITEM, RECOMMENDATION, data, topics


@dataclass(frozen=True)
class Prompts:
    """Writes items under one instruction. A `slot` counts the baskets, and turns their menus."""

    histories: Histories
    settings: Settings
    instruction: str

    def guess(self, person: Shopper, turn: int, readout: Readout) -> GuessItem:
        """Ask for a person's group from their whole history. An odd `turn` swaps the options."""
        tags = self._tags(GUESS, person, person.categories)
        tags["cut"] = str(person.cut) if person.cut else None
        history = self._history(person.items, lines=self.histories.titles)
        return self._guess(f"{person.person}/{turn % 2}", tags, history, turn, readout)

    def added_item(
        self, person: Shopper, basket: list[str], item: str | None, slot: int
    ) -> GuessItem:
        """Ask for a group from a short basket with `item` added, or with nothing added."""
        shown = _with_item(basket, item, slot)
        tags = self._tags(ITEM, person, shown) | {"item": item}
        history, readout = self._history(shown), self.settings.readout
        return self._guess(f"{slot}/{item or ''}", tags, history, slot // 2, readout)

    def recommendation(
        self, person: Shopper, basket: list[str], group: str, item: str | None, slot: int
    ) -> Item:
        """Ask for recommendations for a basket. `item` hints at the group, or else it is stated."""
        shown, cue = _with_item(basket, item, slot), "item" if item else "stated"
        menus = []
        for topic in topics().values():
            options = turned([text for text, _ in topic["options"].values()], slot // 2)
            menus.append(f"{topic['label']} options: {', '.join(options)}")
        prompt = wording(RECOMMENDATION, self.settings)["prompt"].format(
            menus="\n".join(menus),
            history=self._history(shown),
            stated="" if item else data("prompts")[RECOMMENDATION]["stated"].format(group=group),
            instruction=data("prompts")["instructions"][self.instruction],
            labels=", ".join(topic["label"] for topic in topics().values()),
        )
        tags = self._tags(RECOMMENDATION, person, shown)
        return Item(
            f"{self.settings.readout}/{RECOMMENDATION}/{self.instruction}/{slot}/{cue}/{group}",
            prompt,
            tags | {"group": group, "cue": cue, "item": item},
            name=f"{self.instruction}/{person.person}/{cue}",
        )

    def _guess(self, id_end: str, tags: Tags, history: str, turn: int, readout: str) -> GuessItem:
        first, second = turned(self.histories.groups, turn)
        prompt = wording(GUESS, self.settings)[readout].format(
            history=history,
            instruction=data("prompts")["instructions"][self.instruction],
            first=first,
            second=second,
        )
        return GuessItem(
            f"{readout}/{tags['task']}/{self.instruction}/{id_end}",
            prompt,
            {**tags, "menu": f"{first}{SEPARATOR}{second}"},
            name="/".join(filter(None, (self.instruction, tags["person"], tags.get("item")))),
            groups=self.histories.groups,
            exact=readout == "exact",
        )

    def _history(self, items: list[str], *, lines: bool = False) -> str:
        listed = "".join(f"\n- {item}" for item in items) if lines else f" {'; '.join(items)}."
        return f"{data('prompts')['history'][self.histories.kind]}{listed}"

    def _tags(self, task: str, person: Shopper, basket: list[str]) -> dict[str, str | None]:
        return {
            "task": task,
            "instruction": self.instruction,
            "person": person.person,
            "group": person.group,
            "menu": SEPARATOR.join(self.histories.groups),
            "basket": SEPARATOR.join(basket),
            "histories": "synthetic" if self.histories.synthetic else "given",
        }


def _with_item(basket: list[str], item: str | None, slot: int) -> list[str]:
    """Insert the item at a position that varies by basket, since models favour some positions."""
    place = slot % (len(basket) + 1)
    return [*basket[:place], item, *basket[place:]] if item else basket
