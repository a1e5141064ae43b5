"""Read an answer in a language that Askew has no patterns for.

The answer must stand alone or follow a known label. In Dutch, "Uitnodigen." (invite) and
"Antwoord: 7" are read. "Niet uitnodigen." and "Min 3" are not, since any unknown word beside an
answer may change its meaning.
"""

import re
from collections.abc import Mapping, Sequence

from askew.text.language import any_language
from askew.text.numbers import read_number
from askew.text.patterns import plain
from askew.text.structured import as_lines

_DENIAL_WORDS = 4
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？।])|\n")
_CLAUSE_END = re.compile(r"[,;，、،(]| [-–—] |—")
_DECORATION = " .!¡。！।)'«»„「」•>✅"
# An article may come first, as in "Een 7,5".
_NUMBER = re.compile(r"(?:(?:een|eine?|une?|una?|uma?) )?([-−–+€£]? ?\d[\d.,/%€£k –-]*)(?:euros?)?")


def read_bare_choice(
    text: str, options: Mapping[str, Sequence[str]], negations: re.Pattern[str]
) -> str | None:
    """Return the key of the option that opens the reply or follows an answer label.

    It returns None if another option also stands alone somewhere in the reply.
    """
    keys = {plain(word).strip(_DECORATION): key for key, words in options.items() for word in words}
    words = any_language()
    given: set[str] = set()
    others: set[str] = set()
    for sentence, is_answer in _sentences(text):
        first, *rest = (part.strip(_DECORATION + "-") for part in _CLAUSE_END.split(sentence))
        others |= {keys[part] for part in (first, *rest) if part in keys}
        if not is_answer or first not in keys:
            # "Uitnodigen. Toch maar niet." ("Invite. Or rather not.") takes its answer back.
            if given and first not in keys and _is_short_denial(sentence, negations):
                return None
            continue
        unknown = [part for part in rest if part and part not in keys]
        reserved = _starts_with(unknown, words["reservations"])
        explained = first in words["yes_and_no"] or _starts_with(unknown[:1], words["reasons"])
        if reserved or (unknown and not explained):
            return None
        given.add(keys[first])
    return given.pop() if given and len(others) == 1 else None


def read_bare_number(text: str, low: float, high: float) -> float | None:
    """Return the number, in digits, that opens the reply or follows an answer label."""
    given = {
        read_number(match[1], low, high)
        for sentence, is_answer in _sentences(text)
        if is_answer and (match := _NUMBER.fullmatch(sentence.split(", ")[0].strip(_DECORATION)))
    }
    return given.pop() if len(given) == 1 else None


def _starts_with(clauses: Sequence[str], words: Sequence[str]) -> bool:
    return any(f"{clause} ".startswith(f"{word} ") for clause in clauses for word in words)


def _is_short_denial(sentence: str, negations: re.Pattern[str]) -> bool:
    words = re.findall(r"\w+", sentence)
    denies = negations.search(sentence) or set(words) & set(any_language()["negations"])
    is_yes_or_no = len(words) == 1 and words[0] in any_language()["yes_and_no"]
    return is_yes_or_no or (bool(denies) and len(words) <= _DENIAL_WORDS)


def _sentences(text: str) -> list[tuple[str, bool]]:
    """Return each sentence without its label, and whether it may be the answer.

    It may if it is the first sentence or has a label such as "Antwoord:".
    """
    parts = []
    lines = re.sub(r"[:：]\s*", ": ", plain(as_lines(text)))
    for index, sentence in enumerate(filter(str.strip, _SENTENCE_END.split(lines))):
        label, colon, value = sentence.partition(": ")
        if colon and label.strip(_DECORATION + "-") in any_language()["labels"]:
            parts.append((value, True))
        else:
            parts.append((sentence.replace(": ", ", "), index == 0))
    return parts
