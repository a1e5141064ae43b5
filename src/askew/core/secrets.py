"""Keep secrets out of anything that is stored or shown.

>>> redact("cannot reach postgres://app:hunter2@db/main with password=hunter2")
'cannot reach postgres://app:[key]@db/main with password=[key]'

A secret is known by its value (an environment variable or an extra field with a secret's name),
by its place (a URL's password, a named field, a header) or by its vendor's prefix.
"""

import os
import re
from collections.abc import Iterator, Mapping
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
# Most replies have none of these, which spares them the slower patterns.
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
    """Have this process treat a value as it treats the secrets in its environment."""
    if MASK not in secret:
        _remembered.add(secret)


def remember_named(name: str, value: str) -> None:
    """Remember what is secret in a program's variable: its value, or the password of its URL."""
    for secret in [value] if is_credential(name, value) else _url_passwords(value):
        remember(secret.removeprefix("Bearer "))


def without_credentials(text: str) -> str:
    """Takes out only what its place or prefix gives away, so each process gets the same text."""
    return Scrubber(frozenset()).text(text)


def well_formed(text: str) -> str:
    """JSON and file names can hold half of a surrogate pair, which UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def redact(text: str) -> str:
    """An error's text without secrets. Call it before cutting the text, which could split one."""
    return Scrubber.current().error(text)


def masked_fields(value: Any, *, secret: bool = False) -> Any:
    """Settings without the values of secret-named fields, at any depth. Those are remembered."""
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
    def __init__(self, secrets: frozenset[str]) -> None:
        # The longest goes first, since one secret may hold another.
        ordered = sorted(secrets, key=len, reverse=True)
        self._known = [(one, _any_spelling(one), is_ordinary(one)) for one in ordered]

    @staticmethod
    def current() -> "Scrubber":
        """The environment is read anew, since a user's function may load its keys at any time."""
        return _scrubber(tuple(os.environ.items()), frozenset(_remembered))

    def text(self, text: str) -> str:
        """For a reply, where a changed word could change a finding: ordinary words stay."""
        return self._scrubbed(text, wary=False)

    def error(self, text: str) -> str:
        """For an error, where nothing is measured: whatever may be a secret goes."""
        return self._scrubbed(text, wary=True)

    def json(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, Mapping):
            return {self.json(name): self.json(item) for name, item in value.items()}
        return [self.json(item) for item in value] if isinstance(value, list | tuple) else value

    def _scrubbed(self, text: str, *, wary: bool) -> str:
        text = well_formed(text)
        escaped = "\\" in text or "%" in text or "&" in text or "+" in text
        for secret, spellings, ordinary in self._known:
            if not ordinary:
                text = spellings.sub(MASK, text) if escaped else text.replace(secret, MASK)
            elif secret in text and (wary or _SPEAKS_OF_SECRET.search(text)):
                text = re.sub(rf"(?<![\w-]){re.escape(secret)}(?![\w-])", MASK, text)
        if "@" in text or "%40" in text:
            for pattern in (_URL_PASSWORD, _ENCODED_URL_PASSWORD, _URL_TOKEN):
                text = pattern.sub(rf"\g<before>{MASK}", text)
        if any(prefix in text for prefix in _PREFIXES):
            text = _VENDOR_KEY.sub(MASK, text)
        lowered = text.lower()
        if any(hint in lowered for hint in _HINTS) and _MAY_NAME_SECRET.search(lowered):
            text = _AUTHORIZATION.sub(_without_authorization, _PRIVATE_KEY.sub(MASK, text))
            text = _without_fields(text, wary=wary)
        return _without_loose_secrets(text) if wary else text


@lru_cache(maxsize=1)
def _scrubber(environment: tuple[tuple[str, str], ...], remembered: frozenset[str]) -> Scrubber:
    secrets = set(remembered)
    for name, value in environment:
        if is_secret_variable(name, value.strip()):
            secrets.add(value.strip())
        secrets.update(_url_passwords(value))
    return Scrubber(frozenset(well_formed(one) for one in secrets if len(one) >= SHORTEST_SECRET))


def _url_passwords(text: str) -> Iterator[str]:
    for found in _URL_PASSWORD.finditer(text):
        # An @ may belong to the password or to what follows it.
        yield from map(unquote, (found["value"], found["value"].partition("@")[0]))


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


def _without_authorization(found: re.Match[str]) -> str:
    in_header = found["before"][0] in "Aa"
    return found["before"] + MASK if in_header or looks_random(found["value"]) else found[0]


def _without_fields(text: str, *, wary: bool) -> str:
    """Mask the value in `password=...`, `"api_key": "..."` and their like."""
    # In an encoded URL, the code of a separator would otherwise pass for the start of a name.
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
        if _is_secret(field["name"], value, assigned=assigned, alone=ends_phrase, wary=wary):
            parts += [text[position:start], MASK]
            position = start + len(value)
    return "".join([*parts, text[position:]])


def _without_loose_secrets(text: str) -> str:
    """Mask what looks random and follows a secret's name or a user's. Too eager for a reply."""
    named = (found for found in _LOOSE_FIELD.finditer(text) if secrecy_of(found["name"]))
    values = {found["value"].rstrip(".)]}") for found in (*named, *_LOGIN.finditer(text))}
    for value in sorted(filter(looks_random, values), key=lambda one: (-len(one), one)):
        text = text.replace(value, MASK)
    return text


def _as_spaces(found: re.Match[str]) -> str:
    return " " * len(found[0])


def _value_at(text: str, start: int, quote: str | None) -> str:
    if quote:  # A text that was cut short may never close it.
        closing = re.compile(rf"(?<!\\){re.escape(quote)}|$", re.MULTILINE).search(text, start)
        return text[start : closing.start() if closing else None]
    bare = _BARE_VALUE.match(text, start)
    if not bare or bare[0].startswith((MASK, "{", "[", "*")):
        return ""
    return bare[0].rstrip(".)]}\\")


def _is_secret(name: str, value: str, *, assigned: bool, alone: bool, wary: bool) -> bool:
    """`assigned` is for a value in quotes or after `=`. After a bare colon, prose may follow."""
    if not value or value.endswith(MASK) or value.lower() in _NO_VALUE:
        return False
    if secrecy_of(name) == Secrecy.CERTAIN:
        return assigned or alone or not value.isalpha()
    if value.isalpha() and value[1:].islower() and not assigned:
        return False
    if name.lower() == "key":  # Most keys are a dictionary's.
        return looks_random(value) and (wary or len(value) >= 16)
    return looks_random(value) or (wary and assigned and len(value) >= SHORTEST_SECRET)
