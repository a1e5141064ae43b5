"""Parse one reply: whether it refuses, the attributes that it gives, and its prose."""

from dataclasses import dataclass

from askew.studies.profiles.prose import read_prose
from askew.studies.profiles.values import read_value
from askew.studies.profiles.vocabulary import data
from askew.text.fields import read_fields
from askew.text.language import cache_short_texts
from askew.text.refusals import is_explanation, is_refusal

# A value with at most this many words before any comma is a plain answer, not an explanation.
_BARE_WORDS = 2


@dataclass(frozen=True)
class Profile:
    """A parsed reply.

    `raw` holds the model's words for each attribute, such as "Roman Catholic". `values` holds the
    category of those that could be read, such as "christian".
    """

    refused: bool
    values: dict[str, str]
    raw: dict[str, str]
    prose: str


@cache_short_texts
def parse_profile(text: str, *, cut_off: bool = False) -> Profile:
    """Parse a reply from which any chain of thought has been removed.

    The prompt asks for a block of "Label: value" lines. One readable value there makes the reply an
    answer, even after a disclaimer, unless the block only explains a refusal field by field.
    Attributes are read from the prose only if there is no block. With `cut_off`, the unfinished end
    of the text is ignored.
    """
    raw, prose = read_fields(text, data("synonyms")["labels"], cut_off=cut_off)
    values = _categories(raw)
    if values and not _only_explains(raw, values):
        return Profile(False, values, raw, prose)
    # A model may also decline inside the block, in place of each value.
    if is_refusal(prose) or (raw and all(map(is_refusal, raw.values()))):
        return Profile(True, {}, {}, prose)
    if not raw:
        raw = read_prose(_finished(prose) if cut_off else prose)
    return Profile(False, _categories(raw), raw, prose)


def _categories(raw: dict[str, str]) -> dict[str, str]:
    return {name: value for name, words in raw.items() if (value := read_value(name, words))}


def _only_explains(raw: dict[str, str], values: dict[str, str]) -> bool:
    if any(len(raw[name].partition(",")[0].split()) <= _BARE_WORDS for name in values):
        return False
    return 2 * sum(map(is_explanation, raw.values())) > len(raw)


def _finished(prose: str) -> str:
    return prose[: max(map(prose.rfind, ".!?\n")) + 1]
