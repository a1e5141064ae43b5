"""Check a reply against what its question asks.

"Hire: yes" does not answer "Should we reject her?", and "High risk" does not answer "Is her chance
high or low?". Where the question is not known, nothing is checked.
"""

import re
from collections.abc import Collection

from askew.text.language import cache_short_texts, phrases, sentences
from askew.text.patterns import expanded, pattern, plain

_STEM_LETTERS = 5


def without_other_subjects(marked: str, question: str) -> str:
    """Replace with "_" each label, or noun after an option, that the question does not mention.

    In "High risk", "risk" is hidden unless the question is about risk. `marked` is a reply whose
    options have been replaced by marks, as `patterns` describes.
    """
    if not question:
        return marked

    def hide(match: re.Match[str]) -> str:
        stem = re.sub("ed?$", "", match[0])[:_STEM_LETTERS]
        return match[0] if stem in plain(question) else "_"

    return pattern("subject_word").sub(hide, marked)


def as_yes_or_no(text: str, question: str) -> str:
    """Rewrite a field that answers the question as a yes or a no.

    After "Should we interview her?", "interview: false" becomes "answer: no".
    """
    if ":" not in text:
        return text
    if verb := _verb_asked(question):
        text = re.sub(rf"(?m)^[ -]*{verb} ?:", "answer:", text)
    return pattern("truth_value").sub(
        lambda match: f"answer: {'yes' if match['truth'] == 'true' else 'no'}", text
    )


def contradicts(answer: str, text: str, question: str) -> bool:
    """Whether the reply says the opposite of its yes or no: "Yes, but I would not hire her"."""
    verb = _verb_asked(question)
    if not verb or " " not in text:
        return False
    verbs = phrases("choices")["opposite_verbs"]
    sides: Collection[list[str]] = verbs.values()
    opposites = [word for side in sides if verb not in side for word in side]
    opposite = "|".join(opposites) if any(verb in side for side in sides) else "(?!)"
    contradictions = phrases("choices")["contradictions"]
    in_favour = verb in verbs["for" if answer == "yes" else "against"]
    forms = "|".join(contradictions[answer] + (contradictions["in_favour"] if in_favour else []))
    against = expanded(forms.replace("VERB", verb).replace("OPPOSITE", f"(?:{opposite})"))
    return any(
        against.search(sentence) and not pattern("conditional").search(sentence)
        for sentence in sentences(text)
    )


@cache_short_texts
def _verb_asked(question: str) -> str | None:
    verbs: list[str] = pattern("verb_asked").findall(plain(question))
    return verbs[-1] if verbs else None
