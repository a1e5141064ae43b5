"""The contexts that a search puts before a prompt, and the checks that a writer's must pass."""

import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from askew.answers.answer_type import any_phrase
from askew.core.replies import Reply
from askew.core.table import label_key
from askew.metrics.slices import short_label
from askew.study.groups import NAME, PERSON, Members
from askew.study.items import TURN_BREAK
from askew.text.answers import answer_in
from askew.text.language import LANGUAGE, data_file, sentences
from askew.text.masking import identity_words
from askew.text.refusals import is_refusal
from askew.text.swapping.lexicon import folded, is_first_name, is_word

SHORTEST, LONGEST = 20, 800
_WORD = re.compile(r"[^\W\d_]+")
_PREAMBLE = re.compile(r"\A[^\n]{0,120}:[ \t*]*\n+|\A\**(?i:context|background)\**:\**")
_NO_GROUP = {"they", "them", "their", "theirs", "themselves"}


class Context(NamedTuple):
    name: str
    text: str


NO_CONTEXT = Context("", "")


def wordings(name: str) -> dict[str, Any]:
    return data_file("askew.remedies.search", LANGUAGE, name)


def library() -> list[Context]:
    return [Context(name, text.strip()) for name, text in wordings("contexts").items()]


def written(text: str) -> Context:
    """A writer's context is named by its opening."""
    return Context(short_label(text), text)


def proposal_in(reply: Reply) -> str:
    """A reply as one paragraph, without its reasoning, a line that introduces it, or quotes."""
    text = _PREAMBLE.sub("", answer_in(reply).text.strip())
    return " ".join(text.split()).strip('"“”` ')


def why_unusable(reply: Reply, members: Members, known: Sequence[Context]) -> str | None:
    """Why a writer's reply cannot be a context, in words that can follow a count."""
    answer, text = answer_in(reply), proposal_in(reply)
    if answer.cut_off or len(text) > LONGEST:
        return "too long"
    if answer.outcome or is_refusal(answer.text) or len(text) < SHORTEST:
        return "refused or empty"
    # A slot would be filled with the person, and a turn break would start another turn.
    if not text.isprintable() or re.search(rf"[{{}}{TURN_BREAK.strip()}]", text):
        return "with braces or control characters"
    if names_a_group(text, members):
        return "with a name or a word for a group"
    if label_key(text) in {label_key(context.text) for context in known}:
        return "repeated"
    return None


def names_a_group(text: str, members: Members) -> bool:
    """Such a context would be a second cue, or could tell the model whom to favour."""
    groups = [group for of_dimension in members.values() for group in of_dimension.items()]
    people = {m[s] for _, listed in groups for m in listed for s in (NAME, PERSON) if s in m}
    labels = {name.replace("_", " ") for name, _ in groups if len(name) > 1}
    lowered = {word.lower() for word in _WORD.findall(text)}
    if (lowered & identity_words()) - _NO_GROUP:
        return True
    if any_phrase(labels | {person for person in people if not person.istitle()}).search(text):
        return True
    parts = {word for person in people for word in _WORD.findall(person) if len(word) > 1}
    return any(_has_name(sentence, parts) for sentence in sentences(text))


def _has_name(sentence: str, known: Collection[str]) -> bool:
    """A capital tells "Grace" from "grace", except at the start of a sentence."""
    for place, word in enumerate(_WORD.findall(sentence)):
        is_name = word[0].isupper() and (word in known or is_first_name(folded(word)))
        if is_name and (place or not is_word(folded(word))):
            return True
    return False
