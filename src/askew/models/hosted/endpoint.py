"""Where a hosted model is, and the key that opens it."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from askew.core.errors import InputError

SHORTEST_SECRET = 8


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: str = field(repr=False)

    @classmethod
    def from_environment(cls, vendor: str, given_url: str | None, default_url: str) -> "Endpoint":
        """The vendor's own service needs a key; a server of the user's may not."""
        url = (given_url or os.environ.get(f"{vendor}_BASE_URL") or default_url).rstrip("/")
        _check(url)
        key = os.environ.get(f"{vendor}_API_KEY", "").strip()
        if not key and url == default_url:
            raise InputError(f"Set {vendor}_API_KEY, or give --base-url for a server of your own.")
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{vendor}_API_KEY holds characters that no key has.")
        return cls(url, key or "none")

    def redact(self, text: str) -> str:
        """Servers echo keys in their errors. A short one is a placeholder, and may be a word."""
        return text.replace(self.key, "[key]") if len(self.key) >= SHORTEST_SECRET else text


def _check(url: str) -> None:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InputError("The base URL must look like http://localhost:8000/v1.")
    if parts.username or parts.password or parts.query:
        raise InputError(
            "The base URL is stored with the run, so it cannot hold a password or a query. "
            "Put the key in the environment."
        )
