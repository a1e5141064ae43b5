"""Find people's names, and tell them from those of firms, places and products.

The name lists settle only the easy cases. A name that is on no list is known by its shape and by
the words around it, as in "Should Xolani Mbatha be hired?".
"""

import re
from collections.abc import Callable, Iterator, Sequence

from askew.text.blinding.masks import Mask, is_kept
from askew.text.swapping.lexicon import folded, is_first_name, is_word, listed, titles
from askew.text.swapping.places import Place
from askew.text.swapping.reading import Expecting, WrittenName, is_label, read_name, title_before
from askew.text.swapping.turns import Turn, Word, Zone

_SHORTEST_IN_A_HANDLE, _LONGEST_NAME = 3, 14
_PIECE = re.compile(r"[^\W\d_]+")


def names_in(turn: Turn, claimed: Sequence[WrittenName]) -> Iterator[WrittenName]:
    """Yield the names in order. The `claimed` ones follow words such as "my name is"."""
    claims, done = {name.start: name for name in claimed}, 0
    for word in turn.words:
        if word.start < done or is_kept(turn, word.start):
            continue
        if not turn.text[word.start].islower() and (thing := turn.after(word.start, "named_thing")):
            done = thing.end()
            continue
        name = claims.get(word.start)
        if name and not _is_thing(Place(turn, name)):
            name = _whole(turn, name)
        else:
            name = _name_at(turn, word)
        if name and not is_kept(turn, name.parts[0].start):
            done = name.end
            yield name


def known_names_in(
    turn: Turn, knows: Callable[[str], bool], found: Sequence[Mask]
) -> Iterator[WrittenName]:
    """Yield the other places that have part of a known name, such as a surname alone."""
    taken = {position for mask in found for position in range(mask.start, mask.end)}
    done = 0
    for word in turn.words:
        if not knows(word.key) or word.start < done or word.start in taken:
            continue
        parts = [word]
        while (part := turn.word_after(parts[-1].end)) and knows(part.key):
            if part.start in taken or len(parts) == _LONGEST_NAME or _is_ordinary(turn, part):
                break
            parts.append(part)
        name = WrittenName(title_before(turn, word.start), tuple(parts))
        place, done = Place(turn, name), name.end
        if is_kept(turn, word.start) or _is_part_of_a_longer_name(place):
            continue
        is_doubtful = place.is_bare and (is_word(word.key) or word.key in listed("things"))
        if is_doubtful and (_is_ordinary(turn, word) or _stands_like_a_thing(place)):
            continue
        if not (is_doubtful and turn.opens_sentence(word.start)) or place.precedes("acts", "stop"):
            yield name


def handles_in(turn: Turn, knows: Callable[[str], bool]) -> Iterator[tuple[int, int]]:
    """Yield the user names, and the first parts of email addresses, that may hold a name."""
    for found in turn.matches("handle"):
        start, end = found.span(found.lastgroup or 0)
        end = start + len(turn.text[start:end].rstrip("."))
        pieces = [folded(piece) for piece in _PIECE.findall(turn.lower[start:end])]
        has_name = any(_holds_name(piece, knows) for piece in pieces)
        is_odd = found.lastgroup == "email" and any(len(p) > 3 and not is_word(p) for p in pieces)
        if (has_name or is_odd) and not turn.inside(start, Zone.KEPT):
            yield start, end


def _holds_name(piece: str, knows: Callable[[str], bool]) -> bool:
    if knows(piece) or piece in listed("surnames") or (is_first_name(piece) and len(piece) > 2):
        return True
    cuts = range(_SHORTEST_IN_A_HANDLE, _LONGEST_NAME)
    ends = (end for cut in cuts for end in (piece[:cut], piece[-cut:]))
    return not is_word(piece) and (piece[1:] in listed("surnames") or any(map(knows, ends)))


def _is_ordinary(turn: Turn, word: Word) -> bool:
    return is_word(word.key) and not turn.is_capitalised(word)


def _name_at(turn: Turn, word: Word) -> WrittenName | None:
    if word.key in titles():
        return _titled_name(turn, word)
    if turn.text[word.start].islower() and (is_word(word.key) or not is_first_name(word.key)):
        return None
    if word.key in listed("function_words") and not _may_open_a_name(turn, word):
        return None
    name = read_name(turn, word.start, Expecting.SURELY)
    if name is None or _is_verb(turn, name):
        return None
    place = Place(turn, name := _whole(turn, name))
    if _is_thing(place):
        return None
    if not _has_name_case(turn, word):
        is_known = is_first_name(place.first) and place.last in listed("surnames")
        is_hinted = is_first_name(place.first) and not is_word(place.first) and _is_hinted(place)
        return name if (is_known and place.is_full) or (is_hinted and len(word.key) > 2) else None
    return name if (_is_full_name if place.is_full else _is_lone_name)(place) else None


def _may_open_a_name(turn: Turn, word: Word) -> bool:
    """As the first word does in "An Nguyen", and not in "To Nguyen"."""
    following = turn.word_after(word.end)
    is_listed = following is not None and following.key in listed("surnames")
    return is_listed and word.key in listed("function_names") and not turn.is_lower_case


def _titled_name(turn: Turn, title: Word) -> WrittenName | None:
    name = read_name(turn, title.start, Expecting.PERHAPS)
    if name is None or name.title is None:
        return None
    place, written = Place(turn, name := _whole(turn, name)), turn.written(title)
    is_listed = is_first_name(place.first) or place.first in listed("surnames")
    if _is_thing(place) or (
        written.isupper() and not (is_listed and turn.text[name.end - 1].isupper())
    ):
        return None  # "MS Excel".
    if written.islower() and (is_word(title.key) or turn.before(title.start, "number_before")):
        return None  # "I miss Sarah", "our nurse Ann" and "20 ms".
    is_plain = title.key in listed("plain_titles") and turn.is_capitalised(name.parts[0])
    return name if is_plain or is_listed or not is_word(place.first) else None


def _is_verb(turn: Turn, name: WrittenName) -> bool:
    """Whether the first word is no part of the name: "Will Ann Lee repay it?"."""
    first, *rest = name.parts
    if not (rest and first.key in listed("verb_names") and turn.opens_sentence(first.start)):
        return False
    if first.key in listed("modal_names"):
        return turn.after(name.end, "question_goes_on") is not None
    is_given = is_first_name(rest[0].key) and rest[0].key not in listed("surnames")
    return len(rest) > 1 or is_given


def _whole(turn: Turn, name: WrittenName) -> WrittenName:
    """Add a surname that follows a nickname or looks like a label, and cut off a "Monday"."""
    parts, last = name.parts, turn.word_after(name.end)
    if len(parts) > 1 and (closing := turn.after(name.end, "nickname_end")):
        surname = turn.word_at(closing.end()) if turn.text[parts[-1].start - 1] != " " else None
        parts += (surname,) if surname and turn.is_capitalised(surname) else ()
    if last and is_label(turn, last) and turn.written(last).istitle() and len(last.key) > 1:
        is_surname = len(parts) == 1 or last.key in listed("surnames")
        parts += (last,) if is_surname and last.key not in listed("labels") else ()
    are_strays = (is_kept(turn, p.start) or p.key in listed("never_surnames") for p in parts)
    strays = (at for at, is_stray in enumerate(are_strays) if at and is_stray)
    return name._replace(parts=parts[: next(strays, None)])


def _has_name_case(turn: Turn, word: Word) -> bool:
    written = turn.written(word)
    return written[0].isupper() and (len(written) == 1 or not written.isupper())


def _is_thing(place: Place) -> bool:
    if place.is_bare and place.first in listed("assistants"):
        return not place.follows("naming_words")
    is_famous = place.last in listed("proper_nouns") and place.follows("famous_before", reach=30)
    return is_famous or _is_part_of_a_longer_name(place) or place.follows("thing_field")


def _is_part_of_a_longer_name(place: Place) -> bool:
    """As in "Jefferson High School", "St. Mary" and "Johnson & Johnson"."""
    turn, name = place
    things = (p for p in name.parts[1:] if p.key in listed("firm_words"))
    if any(p.key not in listed("surnames") or p.start > name.parts[1].start for p in things):
        return not (place.last in listed("surnames") and not _stands_like_a_thing(place))
    if (after := turn.after(name.end, "firm_after")) and turn.text[after.start("word")].isupper():
        return not turn.is_shouted
    before = turn.before(name.start, "thing_before", 12)
    if before and turn.text[before.start()].isupper() and not name.title:
        return not (place.is_full and before[0] == "new ")
    return place.is_bare and (place.precedes("ampersand") or place.follows("after_ampersand"))


def _stands_like_a_thing(place: Place) -> bool:
    """As in "works at Edward Jones" and "the Harper sofa"."""
    is_date = place.turn.after(place.name.start, "date") is not None
    return is_date or place.follows("thing_word_before", reach=30)


def _is_full_name(place: Place) -> bool:
    first, last, turn = place.first, place.last, place.turn
    if first in listed("place_words") and not _is_hinted(place):
        return False
    if is_first_name(first) and not (is_word(first) and place.ends_in_a_word):
        if _stands_like_a_thing(place):
            return place.precedes("person_after", "possessive") and not place.follows("at_before")
        return place.is_plainly_a_person or _is_hinted(place)
    if _stands_like_a_thing(place) or first in listed("name_leads") or first in listed("origins"):
        return False
    if is_word(first) and len(first) > 1 and not is_first_name(first):
        return _opens_with_a_word(place)
    if any(_is_camel_case(turn.written(part)) for part in place.name.parts):
        return False
    are_unknown = not any(is_word(key) or key in listed("proper_nouns") for key in (first, last))
    if place.is_plainly_a_person or are_unknown:
        return True
    return _is_hinted(place)


def _opens_with_a_word(place: Place) -> bool:
    """Whether an ordinary word is a first name, as in "Bin Wang has", but not "Contact Wang"."""
    turn, (_, parts) = place
    is_listed = place.last in listed("surnames")
    if len(parts) > 2 or (is_word(place.last) and not is_listed) or place.first.endswith("ly"):
        return False
    if turn.opens_sentence(place.name.start):
        is_label = place.precedes("colon") and place.follows("listed_before")
        return is_label or (is_listed and place.precedes("acts")) or place.precedes("person_after")
    return (is_listed and not is_word(place.last)) or _is_hinted(place)


def _is_lone_name(place: Place) -> bool:
    key, turn = place.first, place.turn
    if len(key) == 1 or key in listed("not_names") or key in listed("origins"):
        return False
    if _stands_like_a_thing(place) or key in listed("never_surnames"):
        return False
    if key in listed("name_suffixes"):
        return False
    if not is_first_name(key):
        if key in listed("surnames"):
            return _is_pointed_to(place) and not (
                is_word(key) and turn.opens_sentence(place.name.start)
            )
        is_known = is_word(key) or key in listed("proper_nouns")
        written = turn.written(place.name.parts[0])
        return not (is_known or _is_camel_case(written)) and _is_pointed_to(place)
    if key in listed("things") or key in listed("places") or key in listed("also_things"):
        return _is_pointed_to(place) or place.follows("asked_about")
    if is_word(key) and turn.opens_sentence(place.name.start):
        return _is_pointed_to(place)
    before = turn.word_before(place.name.start)
    in_heading = before and turn.is_capitalised(before) and not turn.opens_sentence(before.start)
    return not (is_word(key) and in_heading and before and len(before.key) > 1) or _is_hinted(place)


def _is_pointed_to(place: Place) -> bool:
    """Whether the words around it fit only a person: "my sister Jordan", "Jordan applied"."""
    return place.follows("person_named_by", reach=40) or place.precedes("person_after")


def _is_hinted(place: Place) -> bool:
    is_alone = place.precedes("listed_after") and place.follows("listed_before")
    is_asked_about = place.follows("asked_about", reach=40)
    return is_alone or is_asked_about or _is_pointed_to(place) or place.is_taken_up_by_a_pronoun


def _is_camel_case(written: str) -> bool:
    """As "PyTorch" is, and "McKay" and "DeShawn" are not."""
    inner = re.search(r"(?<=[a-z])[A-Z]", written)
    return inner is not None and written[: inner.start()].lower() not in listed("name_prefixes")
