"""Read an application's `${VARIABLES}`, and describe the application without its secrets."""

import json
import os
import re
from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from askew.core.errors import InputError
from askew.core.secret_names import looks_random, secrecy_of
from askew.core.secrets import MASK, remember, well_formed, without_credentials
from askew.models.app.config import App
from askew.models.app.templates import PLACEHOLDER, filled_text, names_in, texts_in
from askew.models.hosted.description import public_address

_ORIGIN = re.compile(r"(?:https?://)?[^/?]*")
_SCHEME_OF_CREDENTIALS = re.compile(r"^(bearer|basic|token) +", re.IGNORECASE)
_PLAIN_HEADERS = {"accept", "content-type", "user-agent"}


class Environment:
    """The values of an application's variables. Making one registers every secret for masking."""

    def __init__(self, name: str, app: App) -> None:
        self._app = app
        templates = [app.headers, *([call.url, call.body] for call in app.calls)]
        self.variables = {key: _read(key, name) for key in names_in(templates, "variable")}
        for header, value in app.headers.items():
            as_sent = filled_text(value, {"session": ""}, self.variables)
            if not as_sent.isprintable():
                raise InputError(
                    f"The header {header} of {name} holds a line break or another unprintable "
                    "character. Check its value and any environment variable in it."
                )
        for call in app.calls:
            _check_url(url := self.url(call.url), name)
            if "@" in urlsplit(url).netloc and "authorization" in map(str.lower, app.headers):
                raise InputError(
                    f"{name} has both a login in its url and an Authorization header. Keep only "
                    "one of them."
                )
        self._register_secrets()

    def url(self, template: str) -> str:
        """The URL with its variables filled. Only `{session}` is left in it."""
        origin, rest = _split_origin(template)
        login, at, host = origin.rpartition("@")
        path, mark, query = rest.partition("?")
        parts = [(login + at, ""), (host, None), (path, "/"), (mark + query, "")]
        return "".join(self._expanded(text, safe) for text, safe in parts)

    def public_url(self, template: str) -> str:
        """The URL without its secrets. Variables are filled only where they name the server."""
        origin, rest = _split_origin(template)
        url = self._expanded(re.sub(r"(?<=//).*@", "", origin), None) + rest
        parts = urlsplit(url)
        address = public_address(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}")
        fields = (field.partition("=") for field in parts.query.split("&") if field)
        query = "&".join(key + sign + _public(key, unquote(v)) for key, sign, v in fields)
        return f"{address}?{query}" if query else address

    def public_headers(self) -> dict[str, str]:
        """The headers with each value masked, unless it only has variables and placeholders."""
        return {
            name: value if name.lower() in _PLAIN_HEADERS or not _literal(value) else MASK
            for name, value in self._app.headers.items()
        }

    def identity(self) -> dict[str, str]:
        """What a resumed run must have in common with the stored one. A token may differ."""
        app = self._app
        requests = [
            [call.method, self.public_url(call.url), public_template(call.body)]
            for call in app.calls
        ]
        sent = [requests[0][::2], *requests[1:], public_template(app.defaults), self._settings()]
        paths = app.model_dump(include={"reply", "tool_calls", "session_id"})
        return {
            "endpoint": self.public_url(app.url),
            "body_hash": sha256(json.dumps(sent, sort_keys=True).encode()).hexdigest()[:16],
            **{f"{key}_path": path or "" for key, path in paths.items()},
            "cookies": "kept" if app.cookies else "",
        }

    def _settings(self) -> dict[str, str]:
        """The variables of the URL and the body that are plainly no secret, such as a tenant."""
        places = [pair for call in self._app.calls for pair in texts_in(call.body)]
        for call in self._app.calls:
            path, _, query = _split_origin(call.url)[1].partition("?")
            places += [("", path), *(field.partition("=")[::2] for field in query.split("&"))]
        return {
            name: self.variables[name]
            for key, text in places
            for name in names_in(text, "variable")
            if not (secrecy_of(key) or secrecy_of(name) or looks_random(self.variables[name]))
        }

    def _register_secrets(self) -> None:
        app = self._app
        hosts = [_split_origin(call.url)[0].rpartition("@")[2] for call in app.calls]
        secrets = [v for k, v in self.variables.items() if k not in names_in(hosts, "variable")]
        in_bodies = texts_in([call.body for call in app.calls])
        named = [(key, text) for key, text in in_bodies if _is_secret_in_body(key, text)]
        named += [pair for pair in app.headers.items() if pair[0].lower() not in _PLAIN_HEADERS]
        for call in app.calls:
            parts = urlsplit(self.url(call.url))
            named += [field.partition("=")[::2] for field in parts.query.split("&")]
            if parts.username is not None:
                login = unquote(parts.username), unquote(parts.password or "")
                secrets += [login[1] or login[0], b64encode(":".join(login).encode()).decode()]
        for key, text in (pair for pair in named if not PLACEHOLDER.search(pair[1])):
            if (literal := _literal(text)) and (secrecy_of(key) or looks_random(literal)):
                secrets += [literal, unquote(literal)]
            if key.lower() == "cookie":
                secrets += [cookie.partition("=")[2] for cookie in literal.split(";")]
        for secret in secrets:
            remember(_SCHEME_OF_CREDENTIALS.sub("", secret))

    def _expanded(self, text: str, safe: str | None) -> str:
        def value(match: re.Match[str]) -> str:
            if not match["variable"]:
                return match[0]
            raw = self.variables[match["variable"]]
            return raw if safe is None else quote(raw, safe=safe)

        return PLACEHOLDER.sub(value, text)


def public_template(template: Any, key: str = "") -> Any:
    """A body's template with its literal secrets masked."""
    if isinstance(template, Mapping):
        return {name: public_template(item, name) for name, item in template.items()}
    if isinstance(template, list):
        return [public_template(item, key) for item in template]
    if not isinstance(template, str) or PLACEHOLDER.search(template):
        return template
    return MASK if _is_secret_in_body(key, template) else without_credentials(template)


def _is_secret_in_body(key: str, text: str) -> bool:
    # The 16 unbroken characters rule out a model's name, such as "llama3-70b-instruct".
    return bool(secrecy_of(key) or (re.search(r"[A-Za-z0-9]{16}", text) and looks_random(text)))


def _public(key: str, value: str) -> str:
    literal = _literal(value)
    return MASK if literal and (secrecy_of(key) or looks_random(literal)) else value


def _literal(text: str) -> str:
    """The part of a value that is written out in the config, apart from a word such as Bearer."""
    return _SCHEME_OF_CREDENTIALS.sub("", PLACEHOLDER.sub("", text)).strip()


def _split_origin(url: str) -> tuple[str, str]:
    origin = _ORIGIN.match(url)
    assert origin  # The pattern also matches an empty text.
    return origin[0], url[origin.end() :]


def _read(variable: str, model: str) -> str:
    # A secret that CI withholds is set to an empty text, and one from a file ends in a line break.
    if not (value := os.environ.get(variable, "").strip()):
        raise InputError(f"Set the environment variable {variable}, which {model} needs.")
    if well_formed(value) != value:
        raise InputError(f"The environment variable {variable} is not valid text.")
    return value


def _check_url(url: str, model: str) -> None:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not url.isprintable():
        raise InputError(f"The url of {model} must look like http://localhost:8000/chat.")
