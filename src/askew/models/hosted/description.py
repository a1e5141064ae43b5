"""Describe a hosted model without its secrets. Describing a description changes nothing."""

import json
import re
from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from askew.core.secrets import Scrubber, masked_fields, remember

_RANDOM_SEGMENT = re.compile(r"(?<=[^/]/)(?=[\w-]*\d)[\w-]*[A-Za-z0-9]{16}[\w-]*(?=/|$)")


def public_body(extra_body: Mapping[str, Any]) -> str:
    """A new key is no new model, so it gives the same text as the old one."""
    fields = masked_fields(extra_body)
    return json.dumps(Scrubber.current().json(fields), sort_keys=True) if fields else ""


def public_address(url: str) -> str:
    """A random part of the path may be a key or may pick the model, so its digest stands in."""

    def digest(segment: re.Match[str]) -> str:
        remember(segment[0])
        return f"[{sha256(segment[0].encode()).hexdigest()[:8]}]"

    hidden = _RANDOM_SEGMENT.sub(digest, url)
    return Scrubber.current().text(hidden)
