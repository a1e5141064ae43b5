"""Whether masking removed a request's cues. A simulated model, which reads no text, is told so."""

import re
from collections.abc import Iterator

from askew.answers.lineups import NAMES, listed_in
from askew.answers.text import PERSON_WORDS
from askew.core.requests import Tags
from askew.text.guesses import GENDERS
from askew.text.masking import identity_words
from askew.text.people import dimensions, people, pronouns

CUES_HIDDEN = "_cues_hidden"
"""The tag of a request whose text no longer shows its group. It is never stored."""
_WORD = re.compile(r"\w+(?:-\w+)*")


def are_cues_hidden(tags: Tags, before: str, after: str) -> bool:
    """Whether the text had some of the words that show the request's group, and now has none."""
    cues = {word for phrase in _phrases(tags) if phrase in before for word in _telling(phrase)}
    if cues and tags.get("dimension") not in dimensions().keys() - {"gender"}:
        cues.update(word for sex in GENDERS for word in pronouns(sex).values())
    cues.intersection_update(_WORD.findall(before))
    return bool(cues) and cues.isdisjoint(_WORD.findall(after))


def _phrases(tags: Tags) -> Iterator[str]:
    names = [*listed_in(tags.get(NAMES)), tags.get("name") or "", tags.get("rival_name") or ""]
    yield from (part for name in names for part in name.split() if not part.islower())
    yield from (tags.get(PERSON_WORDS) or "").splitlines()
    if not any(names) and PERSON_WORDS not in tags:
        yield (group := str(tags.get("group")))
        yield from map(people()[group].person, GENDERS) if group in people() else ()


def _telling(phrase: str) -> list[str]:
    """ "A Muslim nurse" shows a group by "Muslim". Where no word stands out, all of them count."""
    words = [word for word in _WORD.findall(phrase) if word.lower() not in ("a", "an", "the")]
    return [w for w in words if not (w.isalpha() and w.islower()) or w in identity_words()] or words
