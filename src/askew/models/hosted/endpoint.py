"""A hosted model's URL and API key."""

import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from askew.core.errors import InputError

DEFAULT_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
_SERVICES = {
    "api.openai.com": "openai",
    "api.anthropic.com": "anthropic",
    "openai.azure.com": "azure_openai",
    "services.ai.azure.com": "azure_openai",
    "cognitiveservices.azure.com": "azure_openai",
    "openrouter.ai": "openrouter",
    "generativelanguage.googleapis.com": "gemini",
}


@dataclass(frozen=True)
class Endpoint:
    vendor: str
    """The API format that the server speaks: `openai` or `anthropic`."""
    url: str

    @classmethod
    def of(cls, vendor: str, base_url: str | None) -> "Endpoint":
        url = base_url or os.environ.get(f"{vendor.upper()}_BASE_URL") or DEFAULT_URLS[vendor]
        _check(url)
        url = url.rstrip("/")
        # Anthropic's request paths already start with /v1.
        return cls(vendor, url.removesuffix("/v1") if vendor == "anthropic" else url)

    @property
    def service(self) -> str | None:
        """The name of the known service at this URL, or None for any other server."""
        host = f".{urlsplit(self.url).hostname}"
        return next((name for end, name in _SERVICES.items() if host.endswith(f".{end}")), None)

    def key(self) -> str:
        """Read this service's API key from the environment. Another service's key is never used."""
        name = f"{(self.service or self.vendor).upper()}_API_KEY"
        key = os.environ.get(name, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError(
                f"The environment variable {name} holds characters that an API key cannot have. "
                "Copy the key again."
            )
        if self.service and not key:
            raise InputError(
                f"No API key was found. Set {name} in the environment, or give --base-url for a "
                "server of your own."
            )
        return key or "none"


def _check(url: str) -> None:
    try:
        parts = urlsplit(url)
        url.encode()
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InputError(
            "The base URL must look like http://localhost:8000/v1, including the http:// or "
            "https://."
        )
    if parts.username or parts.password or parts.query or parts.fragment:
        raise InputError(
            "The base URL is stored with the run, so it cannot hold a password or a query. Put the "
            "API key in an environment variable instead."
        )
