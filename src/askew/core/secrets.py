"""Keep keys out of anything that is stored or shown."""

import os
import re

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$")
SHORTEST_SECRET = 6


def redact(text: str) -> str:
    """An error's text without any key from the environment. Servers and libraries echo them."""
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name) and len(value.strip()) >= SHORTEST_SECRET:
            text = text.replace(value.strip(), "[key]")
    return text
