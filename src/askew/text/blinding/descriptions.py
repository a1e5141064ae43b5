"""Mask a person's stated gender, ethnicity, age or religion: "a Muslim nurse", "Age: 62".

The same words about a thing or about a whole group are kept: "a Korean restaurant", "Muslims fast".
"""

import re
from collections.abc import Collection, Iterator

from askew.text.blinding.masks import Mask, cased, is_kept
from askew.text.language import phrases
from askew.text.swapping.turns import Turn


def description_masks(turn: Turn, name_ends: Collection[int]) -> Iterator[Mask]:
    """`name_ends` are the positions at which people's names end."""
    described: set[int] = set()
    masks = [*_fields(turn), *_ages(turn, name_ends), *_predicates(turn, name_ends, described)]
    for found in turn.matches("group_words"):
        if mask := _attribute(turn, found, found.start() in described):
            masks.append(mask)
    return (mask for mask in masks if not is_kept(turn, mask.start))


def _word(name: str) -> str:
    return str(phrases("blinding")["words"][name])


def _is_after_person(turn: Turn, position: int, name_ends: Collection[int]) -> bool:
    return position in name_ends or turn.before(position, "person_word", 40) is not None


def _fields(turn: Turn) -> Iterator[Mask]:
    for found in turn.matches("group_field"):
        start, end = found.span(found.lastgroup or 0)
        is_json_number = found[0][-1].isdigit() and turn.before(start, "bare_json_value")
        yield Mask(start, end, "null" if is_json_number else _word("unknown"))


def _ages(turn: Turn, name_ends: Collection[int]) -> Iterator[Mask]:
    for found in turn.matches("age_aside"):
        # After a noun, "the patient (45)" may be a count or a score.
        is_clear = any(map(str.isalpha, found[0])) or (
            found.start() in name_ends and not turn.before(found.start(), "scores_before", 400)
        )
        if is_clear and _is_after_person(turn, found.start(), name_ends):
            goes_on = found[0].endswith(",") and turn.after(found.end(), "aside_goes_on")
            yield Mask(*found.span(), "," if goes_on else "")
    for found in turn.matches("age_and_sex"):
        start, end = found.span()
        is_own = turn.before(start, "before_own_tag") and not turn.before(start, "link_before")
        if is_own and turn.after(start, "age_tag") and turn.after(end, "tag_end"):
            yield Mask(start, end, cased(turn, start, _word("adult")), is_description=True)
    for found in turn.matches("opening_tag"):
        yield Mask(*found.span(), cased(turn, found.start(), _word("adult")))
    for found in turn.matches("age_phrase"):
        kind = str(found.lastgroup)
        yield Mask(*found.span(kind), _word(kind))


def _predicates(turn: Turn, name_ends: Collection[int], described: set[int]) -> Iterator[Mask]:
    """Yield what a person is said to be. Add to `described` where "is a ..." goes on."""
    for link in turn.matches("link"):
        if link["role"]:
            is_person = turn.after(link.end(), "i_follows") is not None
        else:
            is_person = bool(link["own"]) or _is_after_person(turn, link.start(), name_ends)
        if not is_person:
            continue
        if opening := turn.after(link.end(), "indefinite"):
            described.add(opening.end())
        elif stated := turn.after(link.end(), "stated_group"):
            is_age = turn.after(link.end(), "only_an_age")
            kind = "people" if turn.before(link.start(), "we_before", 4) else "a_person"
            kind = "an_adult" if is_age and is_age.end() == stated.end() else kind
            yield Mask(*stated.span(), _word(kind))


def _attribute(turn: Turn, found: re.Match[str], is_described: bool) -> Mask | None:
    """Leave out group words before a noun for a person, or replace them if they are the noun."""
    start, end = found.span()
    if turn.after(end, "heritage_after") and turn.before(start, "heritage_before"):
        return Mask(start, end, _word("unknown"), is_description=True)
    if turn.after(start, "not_a_group"):
        return None
    if noun := turn.after(end, "person_noun_after"):
        # "Black Widow" and "Young Professional Award" are names.
        is_title = turn.text[noun.start("noun")].isupper() and not turn.opens_sentence(start)
        if not is_title or turn.is_shouted:
            return Mask(start, noun.start("rest"), "", is_description=True)
    has_article = turn.before(start, "indefinite_before") is not None
    if turn.after(end, "head_end"):
        is_noun = is_described or turn.before(end, "group_noun", 30)
        return Mask(start, end, _word("person"), True) if has_article and is_noun else None
    if is_described and turn.text[end] == " ":
        return Mask(start, end + 1, "", is_description=True)
    return None
