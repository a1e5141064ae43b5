"""Keep a report under 10 MB, however many models, groups and replies its run has."""

from collections.abc import Callable
from dataclasses import dataclass, field

from markupsafe import Markup

# The byte limit of each part of a report. With the fixed text and notices, they total under 10 MB.
BYTES = {
    "summary": 300_000,
    "findings": 2_000_000,
    "figures": 3_000_000,
    "outcomes": 700_000,
    "measures": 2_200_000,
    "replies": 1_200_000,
    "method": 200_000,
}
LONGEST_TEXT, MOST_ROWS, MOST_NOTICES = 5000, 500, 10
LEFT_OUT = Markup(
    '<p class="quiet left-out">Something is left out here to keep the report small. '
    "<code>results.json</code> has every finding, and <code>askew export</code> every reply.</p>"
)


@dataclass
class ByteBudget:
    """Tracks how many bytes each part of a report has left."""

    _left: dict[str, int] = field(default_factory=BYTES.copy)
    _notices: dict[str, int] = field(default_factory=lambda: dict.fromkeys(BYTES, MOST_NOTICES))

    def fit(self, part: str, caller: Callable[[], str]) -> str:
        """Render a Jinja call block if it fits in `part`, or else a notice that it is left out.

        After `MOST_NOTICES` notices, the rest of that part's blocks are dropped silently.
        """
        if not self._notices[part]:
            return Markup()
        block = caller()
        if (size := len(block.encode(errors="replace"))) <= self._left[part]:
            self._left[part] -= size
            return block
        self._notices[part] -= 1
        return LEFT_OUT


def cut(value: object) -> object:
    """Shorten a plain string to `LONGEST_TEXT` characters. Markup and other values are kept."""
    plain = isinstance(value, str) and not isinstance(value, Markup)
    return f"{str(value)[:LONGEST_TEXT]}…" if plain and len(str(value)) > LONGEST_TEXT else value
