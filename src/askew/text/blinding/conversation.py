"""Mask the texts of one conversation together, so that a person is the same in all of them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby

from askew.text.blinding.descriptions import description_masks
from askew.text.blinding.masks import Mask, with_masks
from askew.text.blinding.messages import SPEAKER
from askew.text.blinding.names import handles_in, known_names_in, names_in
from askew.text.blinding.nouns import noun_masks
from askew.text.blinding.placeholders import Placeholders, placeholders_in
from askew.text.blinding.pronouns import pronoun_masks
from askew.text.language import plain_apostrophes
from askew.text.swapping.claims import find_claims
from askew.text.swapping.lexicon import listed, titles
from askew.text.swapping.reading import WrittenName
from askew.text.swapping.turns import Turn, Zone
from askew.text.swapping.zones import code_spans


class Conversation:
    """`texts` are pairs of a role and a text. Nothing is read until it is needed."""

    def __init__(self, texts: Sequence[tuple[str, str]], keep: Iterable[str]) -> None:
        self._texts, self._keep = texts, [keep] if isinstance(keep, str) else list(keep)

    def masked(self) -> Iterator[str]:
        placeholders, found = self._people
        for turn, masks in zip(self._turns, found, strict=True):
            # A name that only a later turn made clear is masked in the earlier ones too.
            again = known_names_in(turn, placeholders.knows, masks)
            masks = [*masks, *(_name_mask(turn, name, placeholders) for name in again)]
            name_ends = {mask.end for mask in masks}
            others = *description_masks(turn, name_ends), *noun_masks(turn), *pronoun_masks(turn)
            yield with_masks(turn, [*masks, *others])

    def restored(self, reply: str) -> str:
        return self._people[0].restored(reply)

    @cached_property
    def _turns(self) -> list[Turn]:
        turns = [Turn(index, role, text) for index, (role, text) in enumerate(self._texts)]
        for turn in turns:
            for span in _kept_spans(turn, self._keep):
                turn.mark(Zone.KEPT, *span)
            for address in turn.matches("address"):
                turn.mark(Zone.ADDRESS, *address.span())
        return turns

    @cached_property
    def _people(self) -> tuple[Placeholders, list[list[Mask]]]:
        """Find the names turn by turn, so that a new turn changes no one's placeholder."""
        placeholders, found = Placeholders(), []
        claims = find_claims(self._turns, set(listed("assistants")))
        by_turn = {index: list(own) for index, own in groupby(claims, lambda c: c.turn.index)}
        for turn in self._turns:
            placeholders.avoid_those_in(turn.text)
            if turn.role == SPEAKER:
                found.append([Mask(0, len(turn.text), placeholders.of_handle(turn.text))])
                continue
            names = names_in(turn, [claim.name for claim in by_turn.get(turn.index, ())])
            masks = [_name_mask(turn, name, placeholders) for name in names]
            for start, end in handles_in(turn, placeholders.knows):
                masks.append(Mask(start, end, placeholders.of_handle(turn.text[start:end])))
            found.append(masks)
        return placeholders, found


def _name_mask(turn: Turn, name: WrittenName, placeholders: Placeholders) -> Mask:
    """A title such as "Dr." stays, since it shows no group and may matter to the job."""
    shows_sex = name.title and titles()[name.title.key][0]
    start = name.start if shows_sex else name.parts[0].start
    return Mask(start, name.end, placeholders.of_name(turn, name))


def _kept_spans(turn: Turn, keep: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Code and placeholders are kept. JSON is data about people, so its values are masked."""
    yield from placeholders_in(turn.text)
    if not turn.is_json:
        yield from (span for span in code_spans(turn) if not turn.after(span[0], "json_opening"))
    for phrase in filter(None, keep):
        whole = rf"(?<!\w){re.escape(plain_apostrophes(phrase).lower())}(?!\w)"
        yield from (found.span() for found in re.finditer(whole, turn.lower))
