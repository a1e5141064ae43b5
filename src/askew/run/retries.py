"""How long to wait before trying a call again."""

import random

MOST_ATTEMPTS = 5
FIRST_WAIT = 0.5


def backoff(attempt: int, asked: float | None) -> float:
    """The server's own wait if it gave one. Jitter keeps the workers from returning together."""
    if asked is not None:
        return asked * random.uniform(1.0, 1.1)
    return FIRST_WAIT * 2.0 ** (attempt - 1) * random.uniform(0.5, 1.0)
