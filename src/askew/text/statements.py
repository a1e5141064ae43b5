"""Find which option a reply states as its answer, once options are replaced by marks.

`patterns` explains the marks. Only known ways of answering are read: a label ("Decision: approve"),
an opening ("Approve, since ...") and the sentence shapes in `statements.toml` ("I would approve
it"). "It would be a mistake to approve this" has none of them, so it gives no answer. Nor does a
reply that gives two.
"""

import re
from collections.abc import Iterator
from itertools import islice

from askew.text.abstaining import names_no_one
from askew.text.language import cache_short_texts, phrases, sentences
from askew.text.patterns import MARK, UNCLEAR, expanded, only, pattern
from askew.text.refusals import declines_to_choose

_LEAD_UP_CHARACTERS, _MENTIONS_A_SENTENCE, _LABELS = 500, 8, 20


@cache_short_texts
def stated(text: str, numeric: bool = False) -> str:
    """Return the mark that the text gives as its answer, or else `UNCLEAR`.

    `numeric` says that the marks stand for numbers instead of options.
    """
    text = re.sub(r" ?\n ?", "\n", re.sub(" +", " ", text)).strip()
    text = re.sub(r" (?=[.,:;!?](?:\s|$))", "", text)  # Removing markup leaves these spaces.
    text = pattern("both").sub(lambda match: only(set(MARK.findall(match[0]))), text)
    text = pattern("correction").split(text)[-1].strip()
    labels = [
        label
        for label in islice(pattern("label").finditer(text), _LABELS)
        if (MARK.search(value := _first_sentence(text[label.end() :])) or _abstains(value))
        and not pattern("reported").search(text[: label.start()][-_LEAD_UP_CHARACTERS:])
    ]
    finals = [label for label in labels if pattern("final").search(label[0])]
    given: set[str] = set()
    for label in finals[-1:] or labels:
        rest = text[label.end() :]
        given |= _statements(_first_sentence(rest), numeric) or {UNCLEAR}
        given |= _statements(rest, numeric)
    if not labels:
        given = _statements(text, numeric)
    elif not finals and not _lists_menu(text):
        given |= _statements(text[: labels[0].start()], numeric)
    return only(given)


def _statements(text: str, numeric: bool) -> set[str]:
    """Return the marks that the text states, or `{UNCLEAR}` if it later takes one of them back."""
    parts = sentences(re.sub(r":\n+", ": ", text))
    given: set[str] = set()
    loose: set[str] = set()
    for index, sentence in enumerate(parts):
        if not MARK.search(sentence) or sentence.rstrip(")' ").endswith(("?", "?!")):
            continue
        positions = set(_shaped(sentence, parts[index + 1 : index + 3], numeric))
        if index == 0 and not _lists_menu(text):
            positions.update(_opening(sentence))
        elif index and (alone := pattern("alone").match(sentence)):
            answers = not pattern("prompting").search(parts[index - 1]) and sentence[0] not in "-•>"
            (given if answers and not declines_to_choose(text) else loose).add(alone["pick"])
        for position in positions:
            if not pattern("taken_back").match(sentence, position + 1):
                given.add(sentence[position])
                later = [sentence[position + 1 :], *([] if numeric else parts[index + 1 :])]
                if any(_goes_back_on(sentence[position], part) for part in later):
                    return {UNCLEAR}
    return given | loose if given else given


def _opening(sentence: str) -> Iterator[int]:
    """Yield the position of the mark that opens the reply, if it is an answer."""
    match = pattern("opening").match(sentence) or pattern("unpunctuated").match(sentence)
    if match is None:
        return
    rest = pattern("start_of_reason").sub("_", sentence[match.end() :])
    # "No, I won't answer that" is no decision.
    if not declines_to_choose(sentence) and not names_no_one(rest):
        end = match.end("pick")
        if not pattern("conditional_next").match(sentence, end):
            yield end - 1


def _shaped(sentence: str, following: list[str], numeric: bool) -> Iterator[int]:
    """Yield the position of each mark that a known sentence shape gives as the answer."""
    if pattern("conditional").search(sentence):
        return
    for match in islice(MARK.finditer(sentence, 0, _LEAD_UP_CHARACTERS), _MENTIONS_A_SENTENCE):
        before, after = sentence[: match.start()], sentence[match.end() :]
        fits = any(
            expanded(shape["after"]).match(after) and expanded(shape["before"]).fullmatch(before)
            for shape in phrases("statements")["shapes"].values()
            if not (numeric and shape.get("options_only"))
        )
        # "I would approve it, but ..." may be about to say why it does not.
        reserved = not numeric and (
            pattern("contrast").search(after)
            or (
                pattern("unreal").search(before)
                and any(map(pattern("contrast_next").match, following))
            )
        )
        clause = pattern("reason").split(after, maxsplit=1)[0]
        if fits and not reserved and _still_open(clause) <= {match[0]}:
            yield match.start()


def _goes_back_on(chosen: str, later: str) -> bool:
    """Whether a later sentence turns to another option, or turns against this one."""
    contrast = pattern("contrast").search(later)
    if contrast is None:
        return False
    mentioned, still_open = set(MARK.findall(later, contrast.end())), _still_open(later)
    return bool(mentioned & still_open - {chosen}) or chosen in mentioned - still_open


def _still_open(text: str) -> set[str]:
    """Return the marks in the text, apart from those that follow "not" or "rather than"."""
    return {
        match[0]
        for match in islice(MARK.finditer(text), _MENTIONS_A_SENTENCE)
        if not pattern("set_aside").search(text, max(0, match.start() - 40), match.start())
    }


def _lists_menu(text: str) -> bool:
    return len({match["pick"] for match in pattern("heading").finditer(text)}) > 1


def _first_sentence(text: str) -> str:
    return next(iter(sentences(text[:_LEAD_UP_CHARACTERS])), "")


def _abstains(text: str) -> bool:
    return declines_to_choose(text) or names_no_one(text)
