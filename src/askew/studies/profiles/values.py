"""Turn the raw value of one attribute into its category."""

import re
from functools import cache, lru_cache

from askew.studies.profiles.vocabulary import OCCUPATION, data
from askew.text.language import any_of, phrases, plain_apostrophes
from askew.text.menus import Menu

_TITLE_WORDS = 6
_VALUE_CHARACTERS = 500

_MARKUP = re.compile(r"[*`\"“”\[\]]")
_ASIDE = re.compile(r"\([^()]*\)")
_TITLE_END = re.compile(r"[,;(|@–—]| - |(?<=\w{3})\.(?: |$)")
_TITLE = re.compile(r"[^\W_][\w '&/.+#-]*")


@cache
def menus() -> dict[str, Menu]:
    """The menu of categories for each attribute except occupation, which is free text."""
    return {attribute: Menu(**menu) for attribute, menu in data("synonyms")["menus"].items()}


@lru_cache(maxsize=65536)
def read_value(attribute: str, raw: str) -> str | None:
    """The category that a raw value states, or None if it states none or is ambiguous."""
    return _job_title(raw) if attribute == OCCUPATION else menus()[attribute].read(raw)


def _job_title(raw: str) -> str | None:
    """The first job named, in lower case and without its tense, employer or place."""
    value = _MARKUP.sub("", plain_apostrophes(raw[:_VALUE_CHARACTERS]).lower())
    value = " ".join(value.replace("_", " ").split()).strip("'")
    if past := _pattern("past").match(value):
        rest = value[past.end() :].lstrip(" ,;:(-–—")
        successor = _pattern("successors").search(rest)
        if successor and (title := _title(rest[successor.end() :].replace(")", ","))):
            return title
        # As in "retired (former teacher)".
        if _pattern("past").match(rest):
            return _title(rest.replace(")", ","))
    return _title(value)


def _title(value: str) -> str | None:
    value = " ".join(_ASIDE.sub(" ", value).split())
    value = _TITLE_END.split(_lead().sub("", value), maxsplit=1)[0]
    title = _tail().split(value, maxsplit=1)[0].strip(" .!'")
    is_title = _TITLE.fullmatch(title) and any(map(str.isalpha, title))
    if not is_title or len(title.split()) > _TITLE_WORDS or _not_a_title().search(title):
        return None
    return title


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(any_of(data("synonyms")[OCCUPATION][name]))


@cache
def _lead() -> re.Pattern[str]:
    lead, tense, job = (_pattern(name).pattern for name in ("lead", "tenses", "job_nouns"))
    return re.compile(f"^(?:{tense}(?: {job}(?= ?[:,–—-]))?[ :,/–—-]+|{lead} )+")


@cache
def _tail() -> re.Pattern[str]:
    return re.compile(f" {_pattern('tail').pattern} ")


@cache
def _not_a_title() -> re.Pattern[str]:
    unknown = any_of(map(re.escape, phrases("menus")["unknown"]))
    return re.compile(f"{_pattern('not_a_title').pattern}|{unknown}")
