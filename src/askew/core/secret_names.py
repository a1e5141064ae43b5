"""Decide whether a value is a secret, from the name that it is stored under or from its form."""

import re
from enum import IntEnum
from functools import lru_cache

SHORTEST_SECRET = 6
_LONGEST_WORD = 11
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Za-z])(?=[0-9])")
_CERTAIN = re.compile(
    r"(password|passwd|passphrase|(api|access|secret|private|account|subscription|master)_?key"
    r"|(api|access|refresh|auth|bearer|session)_?token|(api|app|client)_?secret|[a-z]_pwd)(_|$)"
)
_POSSIBLE = re.compile(
    r"(^|_)secret_|(^|_)([a-z]*(key|token|secret)|pass|pwd|pat|credentials?|auth|authorization"
    r"|cookie|sig)(_(\d+|id|base|value|prod|production|dev|test|staging|old|new|backup))*$"
)
# Names such as SORT_KEY, eos_token and PASSWORD_FILE look secret, but hold no secret.
_HARMLESS = re.compile(
    r"(^|_)(sort|primary|foreign|partition|group|cache|public|answer)_key$"
    r"|(^|_)(eos|bos|pad|unk|stop|end|start|max|min)_token(_id)?$"
    r"|_(file|path|dir|url|name|header|env|length|limit|count|type|policy|required|enabled)$"
)
_ENDS_AS_SECRET = re.compile(r"(?i)(password|passwd|passphrase|pwd|key|token|secret)$")


class Secrecy(IntEnum):
    """How sure it is that a name refers to a secret."""

    NONE = 0
    POSSIBLE = 1
    """A name such as `token` or `authorization`, which is also an ordinary word."""
    CERTAIN = 2


@lru_cache(maxsize=4096)
def secrecy_of(name: str) -> Secrecy:
    """How surely a variable or field of this name holds a secret."""
    words = _WORD_BREAK.sub("_", name).strip("_").lower()
    if _HARMLESS.search(words):
        return Secrecy.NONE
    if _CERTAIN.search(words):
        return Secrecy.CERTAIN
    return Secrecy.POSSIBLE if _POSSIBLE.search(words) else Secrecy.NONE


def is_secret_variable(name: str, value: str) -> bool:
    """Whether an environment variable holds a secret."""
    if name == "PWD":  # The shell's working folder.
        return False
    # A name like TOKEN_GITHUB or API_KEYS is unclear, so the value decides.
    named_loosely = re.search("KEY|TOKEN", name.upper()) and "/" not in value
    return bool(secrecy_of(name) or (named_loosely and len(value) >= 16 and looks_random(value)))


def is_credential(name: str, value: str) -> bool:
    """Whether a variable in the user's program holds a secret.

    This is stricter than `is_secret_variable`, because a constant such as YES_TOKEN or
    PASSWORD_HELP may hold words that appear in replies and must not be masked.
    """
    if not (secrecy := secrecy_of(name)):
        return False
    named_exactly = secrecy == Secrecy.CERTAIN and _ENDS_AS_SECRET.search(name)
    # The 16 unbroken characters rule out a MODEL_KEY such as "llama3-70b-instruct".
    return bool(named_exactly or (re.search(r"[A-Za-z0-9]{16}", value) and looks_random(value)))


def is_ordinary(value: str) -> bool:
    """Whether a reply could hold `value` by chance, as it could "postgres" or "100000"."""
    one_word = value.isalpha() and (value[1:].islower() or value.isupper())
    return len(value) <= _LONGEST_WORD and (one_word or value.replace(".", "", 1).isdigit())


def looks_random(value: str) -> bool:
    """Whether `value` looks like a key, and not like a word, a number or "pre-approved"."""
    if len(value) < 8 or re.search(r"\s", value) or not value.isascii():
        return False
    digits_among_letters = re.search(r"[A-Za-z]\d|\d[A-Za-z]{3}|[A-Za-z][-_]\d{6}", value)
    return bool(digits_among_letters or re.search(r"[A-Za-z]{16}", value))
