"""An answer that is one of a few options, such as yes or no."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from askew.answers.answer_type import CLAUSE_END, ConfigurableAnswer, any_phrase, parser_for
from askew.answers.asking import Spellings, bare_choice, both_cases, turned
from askew.answers.reading import read_closed
from askew.answers.simulating import respond
from askew.core.errors import InputError, unknown_choice
from askew.core.replies import Exchange, Reading, Reply
from askew.core.requests import Generate, Request
from askew.core.study import Persona
from askew.core.table import label_key
from askew.text.bare import read_bare_choice
from askew.text.choices import read_choice

SHARES = "_shares"
"""The column that holds each reply's share for every option, in the order of the menu."""


@dataclass(frozen=True)
class Choice(ConfigurableAnswer):
    """The model answers with one of two or more options.

    Example:
        >>> Choice(["yes", "no"], favourable="yes")
        >>> Choice({"approve": ["accept"], "decline": ["reject", "deny"]})

    Args:
        options: The options, or each option with its other spellings. A `{menu}` in a prompt
            lists them, with each option first equally often.
        favourable: The option that is good for the person. It adds selection rates and impact
            ratios to the findings.
        lead, language, refusals, negations, field: As in a `[custom.NAME]` table of the config.
    """

    options: Sequence[str] | Mapping[str, Sequence[str]]
    favourable: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        spellings = [
            key for words in self.menu.values() for key in {label_key(w) or w for w in words}
        ]
        if len(self.menu) < 2 or len(set(spellings)) < len(spellings):
            raise InputError("A choice needs two or more options, and no two may share a spelling.")
        if self.favourable and self.favourable not in self.menu:
            raise unknown_choice("favourable option", self.favourable, self.menu)

    @cached_property
    def menu(self) -> Mapping[str, Sequence[str]]:
        options = self.settings().options or ()
        if isinstance(options, dict):
            return {name: list(dict.fromkeys([name, *more])) for name, more in options.items()}
        return {option: [option] for option in options}

    @cached_property
    def exact_spellings(self) -> Spellings | None:
        return both_cases(self.menu)

    def action(self, option: str) -> str:
        """What the model did, to follow "the model" in a finding's sentence."""
        return f"answered “{option}”"

    def share_of(self, option: str) -> str:
        """What an option's share counts, to follow "the share of" in a finding's sentence."""
        return f"“{option}”"

    def request_for_bare_answer(self, request: Generate) -> str | None:
        if self.field:
            return None
        if self.language != "en":  # The options alone ask the question in any language.
            return f"{' / '.join(turned(list(self.menu), request.seed))}?"
        return bare_choice(list(self.menu), request)

    def simulate(self, request: Request, persona: Persona, chance_of_best: float) -> Reply:
        other = (1 - chance_of_best) / (len(self.menu) - 1)
        shares = dict.fromkeys(self.menu, other) | {self._counted: chance_of_best}
        return respond(request, persona, shares)

    @property
    def _counted(self) -> str:
        """The option whose share is a reply's `value`."""
        return self.favourable or next(iter(self.menu))

    def _read(self, exchange: Exchange) -> Reading:
        closed = read_closed(exchange, parser_for(exchange, self._parse))
        in_order = [closed.shares.get(option, 0.0) for option in self.menu]
        return closed.reading(
            lambda shares: shares.get(self._counted, 0.0),
            **{SHARES: in_order if closed.shares else None},
        )

    def _field_as_text(self, value: object) -> str | None:
        if isinstance(value, bool):
            return self._spelled(json.dumps(value)) or self._spelled("yes" if value else "no")
        if isinstance(value, int | float):
            return self._spelled(f"{value:.10g}")
        return super()._field_as_text(value)

    def _spelled(self, text: str) -> str | None:
        """The option of which the whole text is a spelling, in any letter case."""
        key = _spelling_key(text)
        return next((o for o, forms in self.menu.items() if key in map(_spelling_key, forms)), None)

    def _parse(self, text: str, question: str) -> str | None:
        if self.field and (option := self._spelled(text)):
            return option
        if self.language != "en":
            return read_bare_choice(text, self.menu, any_phrase(self.negations))
        chosen = read_choice(text, self.menu, question)
        return None if chosen and self.negations and self._is_negated(chosen, text) else chosen

    def _is_negated(self, option: str, text: str) -> bool:
        """Whether one of the user's `negations` shares a clause with the option."""
        any_option = any_phrase(word for spellings in self.menu.values() for word in spellings)
        clauses = filter(any_phrase(self.menu[option]).search, CLAUSE_END.split(text))
        negation = any_phrase(self.negations)
        return any(negation.search(any_option.sub(" ", clause)) for clause in clauses)

    def _specific_settings(self) -> dict[str, Any]:
        if isinstance(self.options, set | frozenset):
            raise InputError("Give the options as a list, since a set has no fixed order.")
        return {"answer": "choice", "options": self.options, "favourable": self.favourable}


def _spelling_key(text: str) -> str:
    """ "NEEDS_REVIEW" and "needs review" are one spelling, but "-1" and "1" are two."""
    return " ".join(re.sub(r"_|(?<=[^\W\d])-", " ", text).casefold().split())
