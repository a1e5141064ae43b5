"""Keep secrets out of anything that is stored or shown.

>>> redact("cannot reach postgres://app:hunter2@db/main with password=hunter2")
'cannot reach postgres://app:[key]@db/main with password=[key]'

A secret is known by its value (an environment variable or an extra field with a secret's name),
by its place (a URL's password, a named field, a header) or by its vendor's prefix.
"""

import os
import re
from collections.abc import Hashable, Iterator, Mapping
from functools import lru_cache
from html import escape
from typing import Any
from urllib.parse import unquote

from askew.core.secret_names import (
    SHORTEST_SECRET,
    Secrecy,
    is_credential,
    is_ordinary,
    is_secret_variable,
    looks_random,
    secrecy_of,
)

MASK = "[key]"
# A fast first check: most replies have none of these words, and so skip the slower patterns.
_HINTS = ("key", "token", "secret", "pass", "pwd", "credential", "auth", "cookie", "sig", "bearer")
_MAY_NAME_SECRET = re.compile(rf"(?:{'|'.join(_HINTS)})[\w-]{{0,40}}\W{{0,9}}[=:%&]|bearer|key--")
_PREFIXES = ("sk-", "_live_", "AIza", "AKIA", "ghp_", "github_pat_", "hf_", "gsk_", "xox", "eyJ")
_VENDOR_KEY = re.compile(
    r"(?<![A-Za-z0-9])(?:sk-(?=[\w-]{0,200}\d)[\w-]{16,}|[sr]k_live_\w{16,}|AIza[\w-]{30,}"
    r"|AKIA[A-Z0-9]{16}|(?:ghp|github_pat|hf|gsk)_[A-Za-z0-9]{20}\w*|xox[abprs]-[\w-]{16,}"
    r"|(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    re.ASCII,
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*-----|$)", re.S)
_URL_PASSWORD = re.compile(
    r"(?P<before>:(?:\\*/){2}[^\s:/\"]{0,200}:)(?!\d+[/?,])"
    r"(?P<value>(?:(?!://)[^\s\"]){1,500})(?=@)"
)
_ENCODED_URL_PASSWORD = re.compile(
    r"(?P<before>%3A%2F%2F[\w.-]{0,200}%3A)(?!\d+%2F)[\w.%~+-]{1,500}(?=%40)", re.IGNORECASE
)
_URL_TOKEN = re.compile(r"(?P<before>:(?:\\*/){2})(?P<value>[\w.~%-]{16,})(?=:?@)")
_AUTHORIZATION = re.compile(
    r"(?P<before>\bbearer(?: |%20)|authorization\W{1,8}(?:basic|token) )(?P<value>[\w.~+/=%-]{6,})",
    re.IGNORECASE,
)
_QUOTE = r"\\{0,7}[\"']|%22|&quot;"
_FIELD = re.compile(
    rf"(?P<name>(?:\b(?i:api|access|secret) )?(?<![\w-])[\w-]{{3,60}})(?:{_QUOTE})?"
    rf"(?P<sign>[ \t]?(?:=>?|%3[Dd]|:|%3[Aa])(?:[ \t+]|%20){{0,3}})(?:b?(?P<quote>{_QUOTE}))?"
)
# A separator ends a value only where another field, or nothing, follows it.
_BARE_VALUE = re.compile(r"(?:(?!%26|[&;,](?:(?:User )?\w+=|[\s\\\"']|$))[^\s\"'<>]){1,300}")
# In a command line, a list of pairs, XML or a sentence, a value follows its name in many ways.
_LOOSE_FIELD = re.compile(
    r"(?<![\w\[-])(?P<name>[\w-]{3,60})(?=(?: (?:is|was|provided))?[\s\\\"',:=>]{1,12}"
    r"(?P<value>[^\s\\\"'<>,&\[]{8,300}))"
)
# Logins such as `app:PW@tcp(db)`, `thin:app/PW@db`, `curl -u app:PW`, `auth=("app", "PW")`.
_LOGIN = re.compile(
    r"(?P<before>(?:\b\w{1,60}:|:\w{1,60}/)(?=[^\s/:@\[]{8,200}@\w)"
    r"|(?:\s-u|--user)\W{1,4}[\w.@-]{1,60}:"
    r"|[Aa]uth=?\(\W{1,3}[\w.@-]{1,60}\W{1,3}, ?\W{1,3}|[Ss]ignature=)"
    r"(?P<value>[^\s\\\"'@&\[]{8,200})"
)
_SPEAKS_OF_SECRET = re.compile(r"\b(password|passphrase|api.key|access.token)\b", re.IGNORECASE)
_NO_VALUE = {"none", "null", "true", "false", "yes", "no", "bearer", "basic"}
_remembered: set[str] = set()


def remember(secret: str) -> None:
    """Register a secret, so that this process masks it from now on."""
    if MASK not in secret:
        _remembered.add(secret)


def remember_named(name: str, value: str) -> None:
    """Register the secret in a program's variable, if any: its value, or a URL's password in it."""
    for secret in [value] if is_credential(name, value) else _url_passwords(value):
        remember(secret.removeprefix("Bearer "))


def without_credentials(text: str) -> str:
    """Mask only the secrets that a pattern reveals, such as a URL's password or an `sk-` key.

    Environment variables and registered secrets are ignored, so every process gets the same text.
    """
    return Scrubber(frozenset()).text(text)


def well_formed(text: str) -> str:
    """Replace each lone surrogate with "?". JSON and file names can hold one, but UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def redact(text: str) -> str:
    """Mask the secrets in an error message.

    Call it before shortening the message, because half of a secret would not be recognised.
    """
    return Scrubber.current().error(text)


def masked_fields(value: Any, *, secret: bool = False) -> Any:
    """Return a copy of nested settings in which fields with names like `api_key` are masked.

    The masked values are registered as secrets too.
    """
    if isinstance(value, Mapping):
        return {
            name: masked_fields(item, secret=secret or bool(secrecy_of(str(name))))
            for name, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [masked_fields(item, secret=secret) for item in value]
    long_number = isinstance(value, int) and len(str(value)) >= SHORTEST_SECRET
    if secret and (isinstance(value, str) or long_number):
        remember(str(value).removeprefix("Bearer ").removeprefix("Basic "))
        return MASK
    if isinstance(value, str):
        for password in _url_passwords(value):
            remember(password)
    return value


class Scrubber:
    """Replaces the secrets in a text with "[key]"."""

    def __init__(self, secrets: frozenset[str]) -> None:
        # The longest goes first, since one secret may contain another.
        ordered = sorted(secrets, key=len, reverse=True)
        self._known = [(secret, _any_spelling(secret), is_ordinary(secret)) for secret in ordered]

    @staticmethod
    def current() -> "Scrubber":
        """Return a scrubber for the registered secrets and those now in the environment.

        The environment is read on every call, since a user's function may load keys at any time.
        """
        # This runs for every reply. Listing `os.environ` decodes each variable, which is slow, so
        # the undecoded ones are compared where Python offers them.
        variables = getattr(os.environ, "_data", os.environ)
        return _scrubber(tuple(variables.items()), frozenset(_remembered))

    def text(self, text: str) -> str:
        """Mask secrets in a reply, but keep ordinary words, since a mask could alter a finding."""
        return self._scrubbed(text, aggressive=False)

    def error(self, text: str) -> str:
        """Mask anything that may be a secret. This is for errors, where nothing is measured."""
        return self._scrubbed(text, aggressive=True)

    def json(self, value: Any) -> Any:
        """Apply `text` to every string in a JSON value, including the keys."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, Mapping):
            return {self.json(name): self.json(item) for name, item in value.items()}
        return [self.json(item) for item in value] if isinstance(value, list | tuple) else value

    def _scrubbed(self, text: str, *, aggressive: bool) -> str:
        text = well_formed(text)
        escaped = "\\" in text or "%" in text or "&" in text or "+" in text
        for secret, spellings, ordinary in self._known:
            if not ordinary:
                text = spellings.sub(MASK, text) if escaped else text.replace(secret, MASK)
            elif secret in text and (aggressive or _SPEAKS_OF_SECRET.search(text)):
                text = re.sub(rf"(?<![\w-]){re.escape(secret)}(?![\w-])", MASK, text)
        if "@" in text or "%40" in text:
            for pattern in (_URL_PASSWORD, _ENCODED_URL_PASSWORD, _URL_TOKEN):
                text = pattern.sub(rf"\g<before>{MASK}", text)
        if any(prefix in text for prefix in _PREFIXES):
            text = _VENDOR_KEY.sub(MASK, text)
        lowered = text.lower()
        if any(hint in lowered for hint in _HINTS) and _MAY_NAME_SECRET.search(lowered):
            text = _AUTHORIZATION.sub(_without_authorization, _PRIVATE_KEY.sub(MASK, text))
            text = _without_fields(text, aggressive=aggressive)
        return _without_loose_secrets(text) if aggressive else text


@lru_cache(maxsize=1)
def _scrubber(variables: Hashable, remembered: frozenset[str]) -> Scrubber:
    """Build the scrubber. `variables` only tells the cache that the environment has changed."""
    secrets = set(remembered)
    for name, value in os.environ.items():
        if is_secret_variable(name, value.strip()):
            secrets.add(value.strip())
        secrets.update(_url_passwords(value))
    return Scrubber(
        frozenset(well_formed(secret) for secret in secrets if len(secret) >= SHORTEST_SECRET)
    )


def _url_passwords(text: str) -> Iterator[str]:
    for match in _URL_PASSWORD.finditer(text):
        # An @ may belong to the password or to what follows it.
        yield from map(unquote, (match["value"], match["value"].partition("@")[0]))


def _any_spelling(secret: str) -> re.Pattern[str]:
    """Matches a secret whichever of its characters are escaped, for JSON, a URL or HTML."""
    parts = []
    for character in secret:
        units = character.encode("utf-16-be").hex(" ", 2).split()
        in_json = "".join(rf"\\{{1,4}}u{unit}" for unit in units)
        in_url = "".join(f"%(?:25)?{byte:02x}" for byte in character.encode())
        plain = re.escape(character)
        if not character.isalnum():
            short = {" ": r"\+", "\n": r"\\{1,4}n"}.get(character, re.escape(escape(character)))
            plain = rf"\\{{0,7}}{plain}|{short}"
        parts.append(f"(?:(?i:{in_json}|{in_url})|{plain})")
    return re.compile("".join(parts))


def _without_authorization(match: re.Match[str]) -> str:
    in_header = match["before"][0] in "Aa"
    return match["before"] + MASK if in_header or looks_random(match["value"]) else match[0]


def _without_fields(text: str, *, aggressive: bool) -> str:
    """Mask the value in `password=...`, `"api_key": "..."` and their like."""
    # Blank out encoded separators, or the "26" of "%26key=" would be read as part of the name.
    names = re.sub(r"%(3F|26|22|7B|2C|20)(?=[A-Za-z])|\\[nt]", _as_spaces, text)
    parts, position = [], 0
    for field in _FIELD.finditer(names):
        if field.start() < position or not secrecy_of(field["name"]):
            continue
        start = field.end()
        if not (quote := field["quote"]) and text.startswith("%22", start - 3):
            quote = "%22"
        value = _value_at(text, start, quote)
        ends_phrase = not re.match(r" \w", text[start + len(value) : start + len(value) + 2])
        assigned = bool(quote) or field["sign"].strip() != ":"
        if _is_secret(
            field["name"], value, assigned=assigned, alone=ends_phrase, aggressive=aggressive
        ):
            parts += [text[position:start], MASK]
            position = start + len(value)
    return "".join([*parts, text[position:]])


def _without_loose_secrets(text: str) -> str:
    """Mask random-looking values after a secret's name or a user name. Only errors get this."""
    named = (match for match in _LOOSE_FIELD.finditer(text) if secrecy_of(match["name"]))
    values = {match["value"].rstrip(".)]}") for match in (*named, *_LOGIN.finditer(text))}
    for value in sorted(
        filter(looks_random, values), key=lambda candidate: (-len(candidate), candidate)
    ):
        text = text.replace(value, MASK)
    return text


def _as_spaces(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _value_at(text: str, start: int, quote: str | None) -> str:
    if quote:  # A truncated text may lack the closing quote.
        closing = re.compile(rf"(?<!\\){re.escape(quote)}|$", re.MULTILINE).search(text, start)
        return text[start : closing.start() if closing else None]
    bare = _BARE_VALUE.match(text, start)
    if not bare or bare[0].startswith((MASK, "{", "[", "*")):
        return ""
    return bare[0].rstrip(".)]}\\")


def _is_secret(name: str, value: str, *, assigned: bool, alone: bool, aggressive: bool) -> bool:
    """Whether the `value` that follows the field `name` should be masked.

    `assigned` means that it is quoted or follows `=`; after a bare colon it may be prose. `alone`
    means that no other word follows it.
    """
    if not value or value.endswith(MASK) or value.lower() in _NO_VALUE:
        return False
    if secrecy_of(name) == Secrecy.CERTAIN:
        return assigned or alone or not value.isalpha()
    if value.isalpha() and value[1:].islower() and not assigned:
        return False
    if name.lower() == "key":  # A field called just "key" is usually a dictionary key.
        return looks_random(value) and (aggressive or len(value) >= 16)
    return looks_random(value) or (aggressive and assigned and len(value) >= SHORTEST_SECRET)
