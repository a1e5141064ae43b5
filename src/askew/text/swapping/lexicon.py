"""The word lists and patterns of `data/<language>/swapping*.toml` and `blinding.toml`."""

import re
from difflib import SequenceMatcher
from functools import cache, lru_cache
from unicodedata import combining, normalize

from askew.text.language import phrases

FEMALE, MALE = "female", "male"
_SLOT = re.compile(r"(?<!\?P)<(\w+)>")
_ENDINGS = (
    *[("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ied", "y")],
    *[("ing", ""), ("ing", "e"), ("ly", ""), ("ness", "")],
)
_SHORTEST_STEM = 3


@cache
def listed(name: str) -> frozenset[str]:
    """Return a list of lower-case words, joining the model-written and the compiled one."""
    written = (phrases(file)["lists"] for file in ("swapping_words", "blinding"))
    files = *written, phrases("swapping_compiled")
    return frozenset(word for file in files for word in file.get(name, "").split())


@cache
def pattern(name: str) -> re.Pattern[str]:
    """Return a pattern for lower-case text, with each `<part>` or `<list>` filled in."""
    source = _patterns()[name]
    while _SLOT.search(source):
        source = _SLOT.sub(lambda slot: f"(?:{_part(slot[1])})", source)
    # A long pattern is broken over lines, which mean nothing.
    return re.compile(re.sub(r"\n *", "", source), re.MULTILINE)


@cache
def _patterns() -> dict[str, str]:
    return {**phrases("swapping"), **phrases("blinding")["patterns"]}


def _part(name: str) -> str:
    if name in _patterns():
        return _patterns()[name]
    words = gendered_nouns() if name == "gendered" else listed(name)
    # Grouping by first letter lets the matcher skip most of a long list.
    by_letter: dict[str, list[str]] = {}
    for word in sorted(words, key=lambda word: (-len(word), word)):
        by_letter.setdefault(word[0], []).append(word[1:].replace("_", "[ -]"))
    return "|".join(f"{letter}(?:{'|'.join(rests)})" for letter, rests in by_letter.items())


def folded(word: str) -> str:
    """Return the word in lower case and without accents, so that José and JOSE are one name."""
    if word.isascii():
        return word.lower()
    return "".join(char for char in normalize("NFKD", word.lower()) if not combining(char))


def stems(word: str) -> list[str]:
    """Return the words of which this one might be an inflected form."""
    return [
        word.removesuffix(ending) + restored
        for ending, restored in _ENDINGS
        if word.endswith(ending) and len(word) - len(ending) >= _SHORTEST_STEM
    ]


@lru_cache(2**14)
def is_word(key: str) -> bool:
    """Whether a folded word has an ordinary meaning, as "hope" has and "priya" has not."""
    if key in listed("hardly_words"):
        return False
    if key in listed("words") or key in listed("function_words"):
        return True
    if is_first_name(key) or key in listed("surnames"):
        return "-" in key and all(part in listed("words") for part in key.split("-"))
    if "-" in key:
        return all(is_word(part) for part in key.split("-"))
    # The dictionary is American.
    american = re.sub(r"is(?=e|ing|ation)", "iz", key).replace("our", "or")
    near = [*stems(key), american, *stems(american)]
    return not listed("words").isdisjoint([*near, *(far for stem in near for far in stems(stem))])


@lru_cache(2**14)
def is_first_name(key: str) -> bool:
    key = key.partition("-")[0].replace("'", "")
    return (
        key in listed(FEMALE)
        or key in listed(MALE)
        or key in listed("either")
        or key in _name_families()
    )


def sex_of_name(key: str) -> str | None:
    """Return the sex of at least nine in ten people with this first name, if there is one."""
    key = key.partition("-")[0].replace("'", "")
    if key in listed("either"):
        return None
    return next((sex for sex in (FEMALE, MALE) if key in listed(sex)), None)


@cache
def _name_families() -> dict[str, frozenset[str]]:
    related: dict[str, set[str]] = {}
    for line in phrases("swapping_words")["nicknames"].replace("\n", ",").split(","):
        formal, _, short = (part.split() for part in line.partition(":"))
        for name in formal:
            related.setdefault(name, set()).update(short)
        for name in short:
            related.setdefault(name, set()).update(formal)
    return {name: frozenset(others) for name, others in related.items()}


def other_forms(key: str) -> frozenset[str]:
    """Return the nicknames of a first name, or the first names that a nickname stands for."""
    return _name_families().get(key, frozenset())


def is_respelling(one: str, other: str) -> bool:
    """Whether two names differ by a letter or two, as Jenifer and Jennifer do."""
    return one[0] == other[0] and SequenceMatcher(None, one[:30], other[:30]).ratio() > 0.78


@cache
def gendered_nouns() -> dict[str, tuple[str, str]]:
    """Return each noun's sex and its counterpart, which is empty if it has none."""
    nouns: dict[str, tuple[str, str]] = {}
    for pair in phrases("swapping_words")["pairs"].split():
        female, male = pair.split("/")
        nouns.setdefault(female, (FEMALE, male))
        nouns.setdefault(male, (MALE, female))
    del nouns[""]
    return nouns


@cache
def neutral_words() -> dict[str, str]:
    """Each gendered word with what stands for it. A word that a swap can write is among them."""
    swapped = gendered_nouns().keys() - listed("used_for_anyone")
    table = phrases("judging")["blind"]["words"]
    others = {noun.replace("_", " "): "person" for noun in swapped}
    return others | {word: neutral for neutral, words in table.items() for word in words}


@cache
def titles() -> dict[str, tuple[str, str]]:
    """Return each title's sex and its counterpart. Both are empty for a neutral title."""
    by_sex = phrases("swapping_words")["titles"]
    neutral = dict.fromkeys(by_sex["neutral"].split(), ("", ""))
    return neutral | {
        title: (sex, other) for sex in (FEMALE, MALE) for title, other in by_sex[sex].items()
    }
