"""Describe a hosted model without its secrets. Applying these functions twice changes nothing."""

import json
import re
from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from askew.core.secrets import Scrubber, masked_fields, remember

_RANDOM_SEGMENT = re.compile(r"(?<=[^/]/)(?=[\w-]*\d)[\w-]*[A-Za-z0-9]{16}[\w-]*(?=/|$)")


def public_body(extra_body: Mapping[str, Any]) -> str:
    """`--extra-body` as JSON with its secrets masked, so a rotated key gives the same text."""
    fields = masked_fields(extra_body)
    return json.dumps(Scrubber.current().json(fields), sort_keys=True) if fields else ""


def public_address(url: str) -> str:
    """The URL with each random-looking path segment replaced by its hash.

    Such a segment may be a key, which must not be stored, or a model's id, which must be compared.
    """

    def digest(segment: re.Match[str]) -> str:
        remember(segment[0])
        return f"[{sha256(segment[0].encode()).hexdigest()[:8]}]"

    hidden = _RANDOM_SEGMENT.sub(digest, url)
    return Scrubber.current().text(hidden)
