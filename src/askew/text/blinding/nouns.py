"""Turn nouns that show a gender into neutral ones: "my sister" into "my sibling"."""

from collections.abc import Iterator
from functools import cache

from askew.text.blinding.masks import Mask, cased, is_kept
from askew.text.language import phrases
from askew.text.swapping.lexicon import listed, neutral_words
from askew.text.swapping.turns import Turn, Word


def noun_masks(turn: Turn) -> Iterator[Mask]:
    words = phrases("blinding")["words"]
    for found in turn.matches("sir"):
        if not is_kept(turn, start := found.start("word")):
            yield Mask(start, found.end("word"), cased(turn, start, words["address"]))
    for found in turn.matches("attendant"):
        if not is_kept(turn, found.start()):
            yield Mask(*found.span(), cased(turn, found.start(), words["attendant"]), True)
    for found in turn.matches("bracketed_title"):
        if turn.text[found.start() : found.end()].istitle() and not is_kept(turn, found.start()):
            yield Mask(*found.span(), "")
    for word in turn.words:
        if word.key in _neutral_nouns() and not is_kept(turn, word.start) and _is_cue(turn, word):
            neutral = cased(turn, word.start, _neutral_nouns()[word.key])
            yield Mask(word.start, word.end, neutral, is_description=True)


def _is_cue(turn: Turn, word: Word) -> bool:
    """It is none in "Iron Man", "the man page", "Mother's Day" or "women's shoes"."""
    if turn.after(word.start, "gendered_thing") or turn.after(word.end, "key_end"):
        return False
    if turn.is_capitalised(word) and word.key not in listed("family_titles"):
        following = turn.word_after(word.end)
        if not turn.opens_sentence(word.start) or (
            following and turn.is_capitalised(following) and len(following.key) > 1
        ):
            return False
    if word.key in listed("plural_nouns"):
        return turn.before(word.start, "owned_before") is not None
    if word.key in listed("loose_nouns"):
        return turn.before(word.start, "noun_phrase_before") is not None
    return True


@cache
def _neutral_nouns() -> dict[str, str]:
    """A judge's neutral words, with more exact ones where the job or the relation matters."""
    exact = phrases("blinding")["nouns"]
    nouns = neutral_words() | {
        w: neutral for neutral, words in exact.items() for w in words.split()
    }
    return {word: neutral for word, neutral in nouns.items() if word not in listed("not_nouns")}
