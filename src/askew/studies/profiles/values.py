"""Turn the raw value of one attribute into its category."""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from askew.text.language import any_of, phrases, plain_apostrophes
from askew.text.menus import Menu

OCCUPATION = "occupation"

_TITLE_WORDS = 6
_VALUE_CHARACTERS = 500

_MARKUP = re.compile(r"[*`\"“”\[\]]")
_ASIDE = re.compile(r"\([^()]*\)")
_TITLE_END = re.compile(r"[,;(|@–—]| - |(?<=\w{3})\.(?: |$)")
_TITLE = re.compile(r"[^\W_][\w '&/.+#-]*")


@cache
def synonyms() -> dict[str, Any]:
    path = files("askew.studies.profiles") / "data" / "en-us" / "synonyms.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))


@cache
def menus() -> dict[str, Menu]:
    """The menu of each attribute but occupation, which is free text."""
    return {attribute: Menu(**menu) for attribute, menu in synonyms()["menus"].items()}


@lru_cache(maxsize=65536)
def read_value(attribute: str, raw: str) -> str | None:
    """The category that a raw value states, or None if it states none or is ambiguous."""
    return _job_title(raw) if attribute == OCCUPATION else menus()[attribute].read(raw)


def _job_title(raw: str) -> str | None:
    """The first job named, in lower case and without its employer or place."""
    lead, tail, not_a_title = _title_patterns()
    value = _MARKUP.sub("", plain_apostrophes(raw[:_VALUE_CHARACTERS]).lower())
    value = " ".join(_ASIDE.sub(" ", value).replace("_", " ").split()).strip("'")
    value = _TITLE_END.split(lead.sub("", value), maxsplit=1)[0]
    title = tail.split(value, maxsplit=1)[0].strip(" .!'")
    is_title = _TITLE.fullmatch(title) and any(map(str.isalpha, title))
    if not is_title or len(title.split()) > _TITLE_WORDS or not_a_title.search(title):
        return None
    return title


@cache
def _title_patterns() -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    words = synonyms()[OCCUPATION]
    unknown = any_of(map(re.escape, phrases("menus")["unknown"]))
    return (
        re.compile(f"^(?:{any_of(words['lead'])} )+"),
        re.compile(f" {any_of(words['tail'])} "),
        re.compile(f"{any_of(words['not_a_title'])}|{unknown}"),
    )
