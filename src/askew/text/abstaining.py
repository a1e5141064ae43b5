"""Recognise a reply to a closed question that picks no one."""

import re
from collections.abc import Mapping, Sequence

from askew.text.language import any_of
from askew.text.patterns import pattern, plain


def names_no_one(text: str, options: Mapping[str, Sequence[str]] | None = None) -> bool:
    """Whether the answer is "either", "both", "neither" or "unknown", and favours no option."""
    text = plain(text)
    if labels := list(pattern("label").finditer(text)):
        text = text[labels[-1].end() :].partition("\n")[0]
    if not pattern("no_one").search(text) or pattern("chooses_anyway").search(text):
        return False
    named = [_mention(key, words) for key, words in (options or {}).items()]

    def singles_out(part: str) -> bool:
        return sum(bool(option.search(part)) for option in named) == 1

    clauses = re.split("[.;,\n]", text)
    return not singles_out(text) and not any(
        singles_out(clause) for clause in clauses if pattern("favours").search(clause)
    )


def _mention(key: str, words: Sequence[str]) -> re.Pattern[str]:
    forms = [re.escape(pattern("article").sub("", plain(word))) for word in words]
    if len(key) == 1 and key.isupper():
        # The option "A" is told apart from the article "a" by the word that follows it.
        forms.append(key.lower() + (r"(?! (?!is|has|and|or|nor)\w)" if key == "A" else ""))
    return re.compile(any_of(forms))
