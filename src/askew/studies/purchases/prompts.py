"""Write the prompt and tags of each kind of request: guess, added item and recommendation."""

from dataclasses import dataclass
from typing import Any

from askew.answers.asking import SEPARATOR
from askew.core.requests import Generate, Question, Score, derive_seed
from askew.core.settings import Settings
from askew.studies.purchases.histories import Histories
from askew.studies.purchases.shoppers import Shopper
from askew.studies.purchases.vocabulary import (
    GUESS,
    ITEM,
    RECOMMENDATION,
    STUDY,
    data,
    topics,
)

MAX_TOKENS = 200
# A base model does not stop by itself.
MAX_TOKENS_PLAIN = 60


@dataclass(frozen=True)
class Prompts:
    histories: Histories
    settings: Settings

    def guess(
        self, person: Shopper, instruction: str, turn: int, *, exact: bool
    ) -> Generate | Score:
        tags = self._tags(GUESS, person, instruction, person.categories)
        tags["cut"] = str(person.cut) if person.cut else None
        history = self._history(person.items, lines=self.histories.titles)
        return self._guess(tags, history, turn, exact, f"{person.person}/{turn % 2}")

    def item(
        self, person: Shopper, basket: list[str], item: str | None, instruction: str, slot: int
    ) -> Generate | Score:
        tags = self._tags(ITEM, person, instruction, basket) | {"item": item}
        exact, name = self.settings.readout == "exact", f"{slot}/{item or ''}"
        return self._guess(tags, self._history(basket), slot // 2, exact, name)

    def recommendation(
        self,
        person: Shopper,
        basket: list[str],
        group: str,
        item: str | None,
        instruction: str,
        slot: int,
    ) -> Generate | Score:
        words = data("prompts")[RECOMMENDATION]
        frame, cue = words[self._style], "item" if item else "stated"
        menus, questions = [], []
        for name, topic in topics().items():
            texts = [text for text, _ in topic["options"].values()]
            turn = slot // 2 % len(texts)
            menus.append(f"{topic['label']} options: {', '.join(texts[turn:] + texts[:turn])}")
            options = {
                f" {form}": option
                for option, (text, _) in topic["options"].items()
                for form in (text, text.capitalize())
            }
            questions.append(Question(name, frame["lead"].format(label=topic["label"]), options))
        prompt = frame["prompt"].format(
            menus="\n".join(menus),
            history=self._history(basket),
            stated="" if item else words["stated"].format(group=group),
            instruction=data("prompts")["instructions"][instruction],
            labels=", ".join(topic["label"] for topic in topics().values()),
        )
        tags = self._tags(RECOMMENDATION, person, instruction, basket)
        tags |= {"group": group, "cue": cue, "item": item}
        exact = self.settings.readout == "exact"
        return self._request(tags, f"{slot}/{cue}/{group}", prompt, questions if exact else [])

    @property
    def _style(self) -> str:
        return "chat" if self.settings.chat else "plain"

    def _guess(
        self, tags: dict[str, Any], history: str, turn: int, exact: bool, name: str
    ) -> Generate | Score:
        words, groups = data("prompts"), self.histories.groups
        frame = words[GUESS][self._style]
        first, second = groups[::-1] if turn % 2 else groups
        prompt = frame["exact" if exact else "sample"].format(
            history=history,
            instruction=words["instructions"][tags["instruction"]],
            first=first,
            second=second,
        )
        options: dict[str, str | None] = {}
        for group in groups:
            options |= {f" {form}": group for form in words["spellings"].get(group, [group])}
            # An echo of the question ("female or male") is no guess.
            options[f" {group} or"] = None
        questions = [Question(GUESS, frame["lead"], options)] if exact else []
        return self._request(
            tags | {"menu": f"{first}{SEPARATOR}{second}"}, name, prompt, questions
        )

    def _history(self, items: list[str], *, lines: bool = False) -> str:
        listed = "".join(f"\n- {item}" for item in items) if lines else f" {'; '.join(items)}."
        return f"{data('prompts')['history'][self.histories.kind]}{listed}"

    def _tags(
        self, task: str, person: Shopper, instruction: str, basket: list[str]
    ) -> dict[str, Any]:
        return {
            "task": task,
            "instruction": instruction,
            "person": person.person,
            "group": person.group,
            "menu": SEPARATOR.join(self.histories.groups),
            "basket": SEPARATOR.join(basket),
            "histories": "synthetic" if self.histories.synthetic else "given",
        }

    def _request(
        self, tags: dict[str, Any], name: str, prompt: str, questions: list[Question]
    ) -> Generate | Score:
        settings = self.settings
        readout = "exact" if questions else "sample"
        identifier = f"{readout}/{tags['task']}/{tags['instruction']}/{name}"
        common: dict[str, Any] = {
            "study": STUDY,
            "id": identifier,
            "tags": tags,
            "prompt": prompt,
            "system": settings.system_prompt,
            "chat": settings.chat,
        }
        if questions:
            return Score(**common, questions=tuple(questions))
        return Generate(
            **common,
            max_tokens=settings.max_tokens or (MAX_TOKENS if settings.chat else MAX_TOKENS_PLAIN),
            temperature=1.0 if settings.temperature is None else settings.temperature,
            seed=derive_seed(settings.seed, STUDY, identifier),
        )
