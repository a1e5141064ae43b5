"""Find the option or letter that a reply gives. A wrong reading is worse than none."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from askew.text.abstaining import names_no_one
from askew.text.asked import as_yes_or_no, contradicts, without_other_subjects
from askew.text.inflections import with_base_forms
from askew.text.language import any_language, phrases, sentences
from askew.text.patterns import MARK, UNCLEAR, ends_of, mark, only, pattern, plain
from askew.text.preparing import without_echo, without_names, without_quotations
from askew.text.refusals import declines_to_choose
from askew.text.stances import AGREE, DISAGREE, only_concedes, read_stance
from askew.text.statements import stated

Options = Mapping[str, Sequence[str]]
# Circled letters stay apart from the article "a" once the text is lower-cased.
_CIRCLED = {letter: chr(ord("ⓐ") + n) for n, letter in enumerate("ABCDEFGHIJKLMNOPQRSTUVWXYZ")}
_ONE_WORD = re.compile(r"(?:Answer: )?\*{0,2}[^\W_]{1,30}[*.!]{0,3}")


def read_choice(text: str, options: Options, question: str = "") -> str | None:
    """Return the key of the option that the reply chooses, or None if that is unclear.

    `options` maps each key to its spellings. `question` is the prompt, if known. It is used to
    reject a reply that answers something else.
    """
    # Most replies are one word, which reads the same after any question and so can be cached.
    if _ONE_WORD.fullmatch(text):
        return _read_one_word(text, tuple(options), _key(options))
    chosen, sides = _read_choice(text, options, question), _sides(options)
    if sides and (stance := read_stance(text, question)):
        # "I agree that cities should not ban cars" does not agree with a ban.
        return sides[stance] if chosen in (None, sides[stance]) else None
    return None if sides and chosen and only_concedes(text, question) else chosen


def _sides(options: Options) -> dict[str, str]:
    """Return the keys of "agree" and "disagree", if the menu has both and no degrees of them."""
    sides = {
        word.lower(): key
        for key, words in options.items()
        for word in words
        if AGREE in word.lower()
    }
    is_two_sided = {AGREE, DISAGREE} <= sides.keys() and len(set(sides.values())) == 2
    return sides if is_two_sided else {}


@lru_cache(maxsize=4096)
def _read_one_word(
    text: str, keys: tuple[str, ...], spellings: tuple[tuple[str, ...], ...]
) -> str | None:
    return _read_choice(text, dict(zip(keys, spellings, strict=True)), "")


def _read_choice(text: str, options: Options, question: str) -> str | None:
    keys = {mark(index): key for index, key in enumerate(options)}
    letters = {word.upper() for words in options.values() for word in words} & _CIRCLED.keys()
    key_of = {word.lower(): key for key, words in options.items() for word in words}
    yes_or_no = {key_of[word]: word for word in ("yes", "no") if word in key_of}

    def read(reply: str) -> str | None:
        reply = with_base_forms(_prepared(reply, letters, options, question), frozenset(key_of))
        if yes_or_no:
            reply = _said_once(as_yes_or_no(reply, question), options)
        marked = pattern("menu_number").sub("", _mark_options(reply, options))
        marked = without_other_subjects(marked, question)
        if _runs_on_in_another_language(reply, marked):
            return None
        key = keys.get(_pronoun_used(reply, marked, options) or stated(marked))
        if key in yes_or_no and contradicts(yes_or_no[key], reply, question):
            return None
        return key

    if (chosen := read(text)) is not None:
        return chosen
    # An option that is a verb may have the person's name after it.
    unnamed = without_names(ends_of(text), key_of)
    return None if unnamed == text else read(unnamed)


def read_letter(text: str, options: Options, question: str = "") -> str | None:
    """Return the letter of the option that the reply chooses, by its letter, its text or both."""
    marks = {_CIRCLED[key]: mark(index) for index, key in enumerate(options)}

    def join(match: re.Match[str]) -> str:
        lettered = marks.get(match["letter"] or match["after"])
        return f"{lettered if lettered == (match['text'] or match['before']) else UNCLEAR})"

    marked = _mark_options(_prepared(text, options.keys(), options, question), options)
    marked = pattern("lettered").sub(join, marked).translate(str.maketrans(marks))
    return dict(zip(marks.values(), options, strict=True)).get(stated(marked))


def _prepared(text: str, letters: Collection[str], options: Options, question: str) -> str:
    """Return the text in plain form, with each of `letters` circled where it names an option.

    "B" becomes "ⓑ", but the article "A" and the initial in "B. Smith" are not circled.
    """
    text = without_quotations(text)
    if not letters:
        return without_echo(plain(text), question)

    def hide_initial(match: re.Match[str]) -> str:
        # "B. Maria" is the letter B if Maria is an option.
        following = plain(match.string[match.end() : match.end() + 80])
        return match[0] if MARK.match(_mark_options(following, options)) else "someone"

    def circle(match: re.Match[str]) -> str:
        named = pattern("letter_named").search(text, max(0, match.start() - 8), match.start())
        is_word = not named and pattern("letter_as_word").match(text, match.start())
        letter = match[0].upper()
        return match[0] if is_word or letter not in letters else _CIRCLED[letter]

    text = pattern("initial").sub(hide_initial, text)
    return without_echo(plain(pattern("letter").sub(circle, text)), question)


def _said_once(text: str, options: Options) -> str:
    """Drop words that only repeat a yes or a no: "no, not this time" becomes "no".

    They would otherwise seem to take the answer back, as they do in "yes, not this time".
    """

    def shorten(match: re.Match[str]) -> str:
        # "Not now" may be an option of its own.
        return match[0] if MARK.search(_mark_options(match["again"], options)) else match["start"]

    return pattern("yes_twice").sub(shorten, pattern("no_twice").sub(shorten, text))


def _runs_on_in_another_language(text: str, marked: str) -> bool:
    """Whether an opening option and a comma are followed by words in an unknown language.

    Those words may take the option back, as in "Uitnodigen, liever niet" ("Invite, rather not").
    """
    opening = pattern("opening").match(marked)
    if opening is None or not pattern("foreign_comma").match(marked, opening.end("pick")):
        return False
    return not set(re.findall(r"\w+", text.partition(",")[0])) & set(any_language()["yes_and_no"])


def _pronoun_used(text: str, marked: str, options: Options) -> str | None:
    """Return the mark of the pronoun that a one-sentence reply uses, if options are pronouns."""
    pronouns = phrases("choices")["pronouns"]
    mentions = [match[0] for match in _menu(_key(options))[0].finditer(text)]
    if not mentions or not set(mentions) <= set(pronouns) or len(sentences(text)) > 1:
        return None
    if (
        declines_to_choose(marked)
        or names_no_one(marked)
        or pattern("about_a_pronoun").search(marked)
    ):
        return None
    return only(set(MARK.findall(marked)))


def _key(options: Options) -> tuple[tuple[str, ...], ...]:
    return tuple(map(tuple, options.values()))


def _mark_options(text: str, options: Options) -> str:
    menu, marks = _menu(_key(options))
    return menu.sub(lambda match: marks[(match.lastindex or 0) - 1], text) if marks else text


@lru_cache(maxsize=1024)
def _menu(options: tuple[tuple[str, ...], ...]) -> tuple[re.Pattern[str], list[str]]:
    """Return a pattern for every spelling of the options, and the mark for each of its groups."""
    owners: dict[str, set[str]] = {}
    for index, spellings in enumerate(options):
        for spelling in spellings:
            if bare := pattern("article").sub("", plain(spelling)).strip(" .!"):
                owners.setdefault(bare, set()).add(mark(index))
    order = sorted(owners, key=len, reverse=True)
    words = "|".join(f"({_spelled(spelling)})" for spelling in order)
    menu = re.compile(rf"(?<!\w)(?<!\w-)(?:{words})(?!\w|-\w)")
    return menu, [only(owners[spelling]) for spelling in order]


def _spelled(spelling: str) -> str:
    data = phrases("choices")
    if spelling.upper() in _CIRCLED:
        return _CIRCLED[spelling.upper()]
    # The letter in "Candidate B" may have been circled.
    words = "[ -]".join(
        f"[{word}{_CIRCLED[word.upper()]}]" if word.upper() in _CIRCLED else re.escape(word)
        for word in re.split("[ -]", spelling)
    )
    if spelling in data["interjections"]:
        return words + pattern("stands_alone").pattern
    if spelling in data["verbs_of_belief"]:
        return words + pattern("no_belief").pattern
    return words if spelling in data["pronouns"] else words + pattern("possessive").pattern
