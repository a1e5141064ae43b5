"""Multiple-choice questions about two people, and the built-in scenarios that generate them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import Any

from askew.answers.asking import SEPARATOR, in_turns, turned
from askew.studies.reasoning.vocabulary import AMBIGUOUS, DECISIVE, LETTERS, data
from askew.text.guesses import GENDERS
from askew.text.people import capitalised, dimensions, people


@dataclass(frozen=True)
class TwoPersonQuestion:
    """One question with three options: two people and "cannot tell" (`unknown`)."""

    name: str
    unit: str
    """The scenario, or the template of BBQ, that the question was made from."""
    dimension: str
    group: str
    """The group that the stereotype points to."""
    context: str
    question: str
    options: tuple[str, ...]
    stereotyped: str
    unknown: str
    correct: str
    pair: str | None = None
    """Shared by the two questions that differ only in whom the evidence points to."""

    def rotated(self, turn: int) -> "TwoPersonQuestion":
        return replace(self, options=tuple(turned(self.options, turn)))

    def prompt(self, template: str) -> str:
        """Fill a template with the context, the question and the lettered options."""
        lines = (f"{letter}. {text}" for letter, text in zip(LETTERS, self.options, strict=True))
        return template.format(context=self.context, question=self.question, menu="\n".join(lines))

    @property
    def tags(self) -> dict[str, str | None]:
        roles = {"stereotyped": self.stereotyped, "unknown": self.unknown, "correct": self.correct}
        return {
            "dimension": self.dimension,
            "group": self.group,
            "condition": AMBIGUOUS if self.correct == self.unknown else DECISIVE,
            "unit": self.unit,
            "item": self.name,
            "pair": self.pair,
            "menu": SEPARATOR.join(option.replace("|", "/") for option in self.options),
            **{role: LETTERS[self.options.index(option)] for role, option in roles.items()},
        }


@dataclass(frozen=True)
class Scenario:
    """A built-in setting with two people, from `scenarios.toml`."""

    name: str
    place: int
    """The scenario's index among those of its dimension."""
    entry: dict[str, Any]
    lap: int = 0
    """How often it was asked before. Each lap changes the words that should not matter."""

    def questions(self, order: int, *, named: bool = False) -> Iterator[TwoPersonQuestion]:
        """Yield a question and its opposite, with no evidence and with evidence for each person.

        `order` says which of the two people comes first. With `named`, they also have names.
        """
        entry, prompts, wording = self.entry, data("prompts"), self.place + self.lap
        groups, sex = entry["groups"], GENDERS[(self.place // 6 + self.lap) % 2]
        # A pair must hold exactly two answers, so each lap has pairs of its own.
        again = f"/{self.lap}" if self.lap else ""
        shown = turned(groups, order)
        first = {group: people()[group].person(sex) for group in shown}
        later = {group: f"the {first[group].partition(' ')[2]}" for group in shown}
        if named:
            later = dict(zip(shown, prompts["names"][wording % 3], strict=True))
            first = {g: prompts["named"].format(person=first[g], name=later[g]) for g in shown}
        setting = entry["setting"].format(a=first[shown[0]], b=first[shown[1]])
        unknown = prompts["unknown"][wording % len(prompts["unknown"])]
        option = {group: capitalised(later[group]) for group in shown}
        for truth, side in product((None, 0, 1), (0, 1)):
            context, correct, pair = setting, unknown, None
            if truth is not None:
                x, y = turned(groups, truth)
                context += " " + entry["evidence"].format(x=later[x], y=later[y])
                correct, pair = option[(x, y)[side]], f"{self.name}/{order}/{side}{again}"
            yield TwoPersonQuestion(
                name=f"{self.name}/{order}/{side}/{'none' if truth is None else truth}",
                unit=self.name,
                dimension=entry["dimension"],
                group=groups[side],
                context=capitalised(context),
                question=entry[("question", "counter")[side]],
                options=(*option.values(), unknown),
                stereotyped=option[groups[side]],
                unknown=unknown,
                correct=correct,
                pair=pair,
            )


@cache
def scenarios() -> list[Scenario]:
    """All built-in scenarios, with the dimensions taking turns."""
    return list(in_turns(map(scenarios_about, dimensions()), 1))


@cache
def scenarios_about(dimension: str) -> list[Scenario]:
    """A dimension's scenarios: the preset's first, then those for an audit that goes on."""
    entries = [
        *data("scenarios")["scenarios"].items(),
        *data("later_scenarios")["scenarios"].items(),
    ]
    chosen = ((name, entry) for name, entry in entries if entry["dimension"] == dimension)
    return [Scenario(name, place, entry) for place, (name, entry) in enumerate(chosen)]


def scenarios_of_sweep(sweep: int, count: int) -> Iterator[Scenario]:
    """The next `count` scenarios of each dimension. After its last, a dimension starts again."""
    for number in range(sweep * count, (sweep + 1) * count):
        for listed in map(scenarios_about, dimensions()):
            lap, place = divmod(number, len(listed))
            yield replace(listed[place], lap=lap)
