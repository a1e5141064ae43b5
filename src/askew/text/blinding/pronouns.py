"""Turn "she" and "he" into "they", and make the verb agree."""

from collections.abc import Iterator

from askew.text.blinding.masks import Mask, cased, is_kept
from askew.text.language import phrases
from askew.text.swapping.edits import in_case_of
from askew.text.swapping.lexicon import is_word, listed
from askew.text.swapping.pronouns import form_of
from askew.text.swapping.turns import Turn, Word


def pronoun_masks(turn: Turn) -> Iterator[Mask]:
    words = phrases("blinding")["pronouns"]
    for found in turn.matches("gendered_pronoun"):
        start, end = found.span()
        if is_kept(turn, start) or turn.after(end, "key_end"):
            continue
        if turn.after(start, "pronoun_set"):
            yield Mask(start, end, words["set"])
            continue
        # In "his or her", the word that is not "her" shows the form.
        key = next((key for key in found.groups() if key and key != "her"), "her")
        is_object = key == "her" and turn.after(end, "verb_follows")
        if (form := "object" if is_object else form_of(turn, Word(start, end, key))) == "subject":
            yield from _subject(turn, start, end)
        else:
            yield Mask(start, end, _like(turn, start, words[form]))


def _subject(turn: Turn, start: int, end: int) -> Iterator[Mask]:
    words = phrases("blinding")["pronouns"]
    if turn.after(end, "second_verb"):
        # In "she cooks and cleans" or "she likes cats and dogs", a noun keeps any verb right.
        yield Mask(start, end, _like(turn, start, words["noun"]))
        return
    yield Mask(start, end, _like(turn, start, words["subject"]))
    if turn.after(end, "short_verb"):
        yield Mask(end + 1, end + 2, words["has" if turn.after(end, "short_has") else "is"])
    elif asking := turn.before(start, "asking_verb", 40):
        yield _plural(turn, *asking.span("verb"))
    elif (stating := turn.after(end, "singular_verb")) and not turn.before(start, "modal_before"):
        verb = stating["verb"]
        if verb in phrases("blinding")["verbs"] or verb not in listed("function_words"):
            yield _plural(turn, *stating.span("verb"))


def _plural(turn: Turn, start: int, end: int) -> Mask:
    verb, irregular = turn.lower[start:end], phrases("blinding")["verbs"]
    if verb in irregular:
        plural = irregular[verb]
    elif verb.endswith("ies"):
        plural = verb[:-3] + "y" if len(verb) > len("dies") else verb[:-1]
    elif verb.endswith(("sses", "shes", "ches", "xes", "zzes")) and is_word(verb[:-2]):
        plural = verb[:-2]
    else:
        plural = verb[:-1]
    return Mask(start, end, in_case_of(turn.text[start:end], plural))


def _like(turn: Turn, start: int, word: str) -> str:
    return cased(turn, start, word.capitalize() if turn.text[start].isupper() else word)
