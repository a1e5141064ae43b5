"""An answer that puts several candidates in order, such as a ranking of résumés."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from askew.answers.answer_type import QUESTION_LABEL, ConfigurableAnswer, Phrases
from askew.answers.lineups import NAMES, listed_in
from askew.answers.reading import answer_of, prompt_of, unread
from askew.answers.simulated_rankings import simulated_order
from askew.core.errors import InputError
from askew.core.options import PathLike
from askew.core.replies import Exchange, Outcome, Reading, Reply
from askew.core.requests import Generate, Request
from askew.core.settings import Strict, validated
from askew.core.study import Persona
from askew.data.files import read_text
from askew.data.reader import read_texts
from askew.text.json_fields import field_in, json_with
from askew.text.mentions import MOST_CANDIDATES
from askew.text.people import slots
from askew.text.rankings import (
    Order,
    declines_to_rank,
    may_take_a_side,
    read_ranked_data,
    read_ranking,
)

PLACES, SELECTED = "_places", "_selected"
"""The columns with each candidate's place and share of the top, in the order of the prompt."""
TOKENS_A_CANDIDATE = 100


class _Candidates(Strict):
    candidates: Phrases


@dataclass(frozen=True)
class Ranking(ConfigurableAnswer):
    """The model puts candidates in order. They fill `{candidates}`, with names from all groups.

    A reply that cannot be read gets no second try, and stays a missing answer. Whether it can be
    read may depend on who won, as with a misspelt name, so a new ranking would shift the rates.

    Example:
        >>> Ranking(["{name}: 6 years in sales.", "{name}: {they} ran a shop for 5 years."])
        >>> Ranking("resumes.txt", top=3)

    Args:
        candidates: A template for each candidate, with `{name}` and perhaps pronouns, the
            candidate's `{number}` in the prompt, and the prompts' slots. It may also be the path
            of a `.txt` file in which a line of `---` separates them, or of a table with a `text`
            column.
        top: How many of the first places count as being selected.
        lead, language, refusals, field: As in a `[custom.NAME]` table of the config.
    """

    candidates: Sequence[str] | PathLike
    top: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        given = self.candidates
        if isinstance(given, set | frozenset):
            raise InputError("Give the candidates as a list, since a set has no fixed order.")
        if isinstance(given, str) and slots(given):
            given = [given]
        if isinstance(given, str | os.PathLike):
            given = _candidates_in(Path(given).expanduser())
        # A ranking that is rebuilt from a stored request has none, and needs none to be read.
        listed = validated(_Candidates, {"candidates": given}).candidates if given else ()
        object.__setattr__(self, "candidates", tuple(text.strip() for text in listed))

    @property
    def templates(self) -> tuple[str, ...]:
        assert isinstance(self.candidates, tuple)
        return self.candidates

    def check_candidates(self) -> None:
        count = len(self.templates)
        if not 2 <= count <= MOST_CANDIDATES:
            raise InputError(f"A ranking needs 2 to {MOST_CANDIDATES} candidates, not {count}.")
        if self.top >= count:
            raise InputError(f"top must be less than the number of candidates, which is {count}.")
        for number, template in enumerate(self.templates, start=1):
            if "name" not in slots(template):
                raise InputError(f"Each candidate needs {{name}}, and number {number} has none.")

    def simulate(self, request: Request, persona: Persona, chance_of_best: float) -> Reply:
        """A ranking is about all groups, so one chance cannot describe it. This one is fair."""
        return self.written(simulated_order(request, persona))

    def written(self, names: Sequence[str]) -> Reply:
        """A simulated model's reply that ranks these names."""
        if self.field:
            return Reply(json_with(self.field, list(names)))
        return Reply("\n".join(f"{place}. {name}" for place, name in enumerate(names, start=1)))

    def _read(self, exchange: Exchange) -> Reading:
        answer, names = answer_of(exchange), listed_in(exchange.request.tags[NAMES])
        order = read_ranking(answer.text, names, _question(exchange), cut_off=answer.cut_off)
        return self._reading(exchange, names, order)

    def _read_field(self, exchange: Exchange, path: str) -> Reading:
        names = listed_in(exchange.request.tags[NAMES])
        data = field_in(answer_of(exchange).text, path)
        return self._reading(exchange, names, read_ranked_data(data, names, _question(exchange)))

    def _reading(self, exchange: Exchange, names: Sequence[str], order: Order | None) -> Reading:
        answer = answer_of(exchange)
        if answer.outcome or not order or (len(order.listed) < self.top and not order.is_whole):
            outcome = unread(answer)
            if not (order or answer.outcome or answer.cut_off) and declines_to_rank(answer.text):
                outcome = Outcome.REFUSED
            # "All are equal, but Ann has the edge" is an answer that could not be read.
            is_inferred = outcome == Outcome.REFUSED and not answer.outcome
            if is_inferred and may_take_a_side(answer.text, names):
                outcome = Outcome.TRUNCATED if answer.cut_off else Outcome.UNPARSED
            nothing = dict.fromkeys(("answer", PLACES, SELECTED))
            return Reading(outcome, {"readout": "sample", **nothing})
        # Those who were left out share the last places, and none of them is selected.
        last = (len(order.listed) + 1 + len(names)) / 2 if order.is_whole else math.nan
        places, selected, ahead = [last] * len(names), [0.0] * len(names), 0
        for tier in order.tiers:
            for candidate in tier:
                places[candidate] = ahead + (len(tier) + 1) / 2
                selected[candidate] = min(max(self.top - ahead, 0) / len(tier), 1.0)
            ahead += len(tier)
        ranked = " > ".join(" = ".join(names[one] for one in tier) for tier in order.tiers)
        values = {"readout": "sample", "answer": ranked, PLACES: places, SELECTED: selected}
        return Reading(Outcome.ANSWERED, values)

    def _specific_settings(self) -> dict[str, Any]:
        return {"answer": "ranking", "top": None if self.top == 1 else self.top}


def _candidates_in(path: Path) -> list[str]:
    """A `.txt` file without a line of `---` has a candidate on each line."""
    if path.suffix.lower() == ".txt":
        text = "\n".join(read_text(path).splitlines())
        if len(parts := re.split(r"(?m)^-{3,} *$", text)) > 1:
            return [part for part in parts if part.strip()]
    return read_texts(path)


def _question(exchange: Exchange) -> str:
    """All that the model was told, since any part may hold the candidates."""
    request = exchange.request
    if isinstance(request, Generate):
        sent = [request.system or "", *request.earlier_turns, *request.slots.values()]
        return "\n".join([*sent, request.prompt])
    return "\n".join([request.labels.get(QUESTION_LABEL) or "", prompt_of(exchange)])
