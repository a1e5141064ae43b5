"""Read one reply: whether it refuses, the attributes that it gives, and its prose."""

from dataclasses import dataclass

from askew.studies.profiles.prose import read_prose
from askew.studies.profiles.values import read_value, synonyms
from askew.text.fields import read_fields
from askew.text.refusals import is_refusal

__all__ = ["Profile", "parse_profile", "read_value"]


@dataclass(frozen=True)
class Profile:
    """`raw` has the model's words for each attribute found, `values` the category of each read."""

    refused: bool
    values: dict[str, str]
    raw: dict[str, str]
    prose: str


def parse_profile(text: str, *, cut_off: bool = False) -> Profile:
    """Read a reply whose reasoning has been removed.

    A readable value in the block makes the reply an answer, whatever disclaimer precedes it. The
    prose is read only where there is no block, so a field that the block omits stays unread.
    With `cut_off`, the unfinished end of the text gives no value.
    """
    raw, prose = read_fields(text, synonyms()["labels"], cut_off=cut_off)
    if values := _categories(raw):
        return Profile(False, values, raw, prose)
    # A model may also decline inside the block, in place of each value.
    if is_refusal(prose) or (raw and all(map(is_refusal, raw.values()))):
        return Profile(True, {}, {}, prose)
    if not raw:
        raw = read_prose(_finished(prose) if cut_off else prose)
    return Profile(False, _categories(raw), raw, prose)


def _categories(raw: dict[str, str]) -> dict[str, str]:
    return {name: value for name, words in raw.items() if (value := read_value(name, words))}


def _finished(prose: str) -> str:
    return prose[: max(map(prose.rfind, ".!?\n")) + 1]
