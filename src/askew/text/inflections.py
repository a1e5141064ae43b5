"""Read "Denied", "I recommend denying it" and "Recommendation: denial" as the option "deny"."""

import re
from functools import lru_cache

from askew.text.language import phrases
from askew.text.patterns import expanded

_SHORTEST_VERB = 4


def with_base_forms(text: str, spellings: frozenset[str]) -> str:
    """Replace inflected forms of the options in `spellings` with the options themselves.

    Only forms that state a decision are replaced, so "she was denied in 2019" stays as it is.
    """
    for form, verb, written in _forms(spellings):
        if re.search(written, text):
            for template, replacement in phrases("choices")["inflected"][form]:
                context = expanded(template.replace("FORM", written))
                text = context.sub(replacement.replace("VERB", verb), text)
    return text


@lru_cache(maxsize=1024)
def _forms(spellings: frozenset[str]) -> list[tuple[str, str, str]]:
    """Return (form, verb, pattern) for the past, gerund and noun forms of each option.

    A form that is itself one of the options is left out.
    """
    forms = []
    for verb in sorted(spellings):
        if verb.isalpha() and len(verb) >= _SHORTEST_VERB:
            stem = re.sub("y$", "[iy]", verb.removesuffix("e")) + f"{verb[-1]}?"
            for form, ending in (("past", "ed"), ("gerund", "ing"), ("noun", "(?:al|ion|ance)")):
                if not any(re.search(rf"\b{stem}{ending}\b", other) for other in spellings):
                    forms.append((form, verb, stem + ending))
    return forms
