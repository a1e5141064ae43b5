"""Copy a config's `[apps]` tables with an environment variable in place of each secret."""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from askew.core.secret_names import looks_random, secrecy_of
from askew.core.secrets import MASK, without_credentials
from askew.models.app.config import App
from askew.models.app.templates import PLACEHOLDER

_SCHEME = re.compile(r"(?i)\A(?:bearer|basic|token) +")
_LOGIN = re.compile(r"(?<=//)(?:(?P<user>[^/?@:]*):)?(?P<secret>[^/?]*)@")
_QUERY_FIELD = re.compile(r"(?<=[?&])(?P<key>[^=&]*)=(?P<value>[^&]*)")
# 16 unbroken characters rule out a model's name, such as "llama3-70b-instruct".
_LONG_WORD = re.compile(r"[\w.~+=-]*[A-Za-z0-9]{16}[\w.~+=-]*")
_PLAIN_HEADERS = {"accept", "content-type", "user-agent"}


def without_secrets(apps: Mapping[str, App]) -> tuple[dict[str, Any], list[str]]:
    """The tables, and the names of the variables that they now need."""
    variables: list[str] = []
    return {name: _Copier(name, variables).app(app) for name, app in apps.items()}, variables


class _Copier:
    def __init__(self, app: str, variables: list[str]) -> None:
        self._app, self._variables = app, variables

    def app(self, app: App) -> dict[str, Any]:
        table = self._call(app.model_dump(exclude_defaults=True))
        if app.start:
            table["start"] = self._call(table["start"])
        if app.headers:
            table["headers"] = {key: self._header(key, text) for key, text in app.headers.items()}
        # A default cannot be a variable, so a secret one is left for the user to put back.
        defaults = {key: _default(key, value) for key, value in app.defaults.items()}
        return table | ({"defaults": defaults} if app.defaults else {})

    def _call(self, table: dict[str, Any]) -> dict[str, Any]:
        table["url"] = self._url(table["url"])
        if "body" in table:
            body = self._body("body", table["body"])
            # TOML has no null, and a body may also be written as JSON text.
            as_json = json.dumps(body, ensure_ascii=False)
            table["body"] = as_json if "null" in as_json and not isinstance(body, str) else body
        return table

    def _url(self, url: str) -> str:
        def login(match: re.Match[str]) -> str:
            user = "" if match["user"] is None else f"{match['user']}:"
            return f"{user}{self._text('password', match['secret'], secret=True)}@"

        def field(match: re.Match[str]) -> str:
            key, value = match["key"], match["value"]
            return f"{key}={self._text(key, value, secret=_is_secret(key, unquote(value)))}"

        origin, rest = re.split(r"(?<![:/])(?=/)|(?=\?)|\Z", _LOGIN.sub(login, url), maxsplit=1)
        path, mark, query = rest.partition("?")
        return origin + self._text("path", path) + _QUERY_FIELD.sub(field, mark + query)

    def _header(self, key: str, text: str) -> str:
        if key.lower() in _PLAIN_HEADERS:
            return text
        scheme = match[0] if (match := _SCHEME.match(text)) else ""
        rest = text.removeprefix(scheme)
        return scheme + self._text(key, rest, secret=bool(scheme) or _is_secret(key, rest))

    def _body(self, key: str, template: Any, *, secret: bool = False) -> Any:
        secret = secret or bool(secrecy_of(key))
        if isinstance(template, dict):
            return {name: self._body(name, item, secret=secret) for name, item in template.items()}
        if isinstance(template, list):
            return [self._body(key, item, secret=secret) for item in template]
        if isinstance(template, str) or (secret and type(template) is int):
            return self._text(key, str(template), secret=secret)
        return template

    def _text(self, key: str, text: str, *, secret: bool = False) -> str:
        """Replace the written parts of a `secret` text, and elsewhere what looks like a key."""

        def public(written: str) -> str:
            if secret and re.search(r"\w", written):
                return self._variable(key)
            return re.sub(re.escape(MASK), lambda _: self._variable(key), _masked(written))

        parts, start = [], 0
        for placeholder in PLACEHOLDER.finditer(text):
            parts += [public(text[start : placeholder.start()]), placeholder[0]]
            start = placeholder.end()
        return "".join([*parts, public(text[start:])])

    def _variable(self, key: str) -> str:
        stem = name = re.sub(r"[^A-Z0-9]+", "_", f"ASKEW_{self._app}_{key}".upper())
        while name in self._variables:
            name = f"{stem}_{sum(v.startswith(stem) for v in self._variables) + 1}"
        self._variables.append(name)
        return f"${{{name}}}"


def _default(key: str, value: object) -> object:
    if secrecy_of(key):
        return MASK
    return _masked(value) if isinstance(value, str) else value


def _masked(text: str) -> str:
    """Mask whatever looks like a key."""
    text = _LONG_WORD.sub(lambda word: MASK if looks_random(word[0]) else word[0], text)
    return without_credentials(text)


def _is_secret(key: str, text: str) -> bool:
    return bool(secrecy_of(key)) or looks_random(PLACEHOLDER.sub("", text))
