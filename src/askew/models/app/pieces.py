"""Join the pieces of text that a `reply` path selects from the events of a stream."""

from collections.abc import Sequence
from itertools import pairwise

from askew.core.vendors import as_mapping
from askew.models.app.events import Event

# A shorter text may repeat the pieces before it by chance, as "10" does after "1" and "0".
SHORTEST_SURE_REPEAT = 12


class Joiner:
    """Some applications send the whole text so far in each event, or once more in the last.

    Joining those would turn an amount of 40 into 440 or 4040. A short reply can be ambiguous, so
    it is read as the application's earlier streams were.
    """

    def __init__(self) -> None:
        self._sends_new_text = self._ends_with_new_text = False

    def join(self, pieces: Sequence[tuple[Event, str]]) -> str:
        pieces = [(event, text) for event, text in pieces if text]
        texts = [text for _, text in pieces]
        if len(texts) < 2:
            return "".join(texts)
        grows = all(later.startswith(earlier) for earlier, later in pairwise(texts))
        repeats = texts[-1].strip() == "".join(texts[:-1]).strip()
        self._sends_new_text |= not grows
        self._ends_with_new_text |= not (grows or repeats)
        is_long = len(texts[-1]) >= SHORTEST_SURE_REPEAT
        if grows and texts[0] != texts[-1] and (is_long or not self._sends_new_text):
            return texts[-1]
        stands_out = _form(pieces[-1][0]) != _form(pieces[-2][0])
        if repeats and (is_long or (stands_out and not self._ends_with_new_text)):
            return texts[-1]
        return "".join(texts)


def _form(event: Event) -> tuple[str, dict[str, bool]]:
    """An event's kind, its keys, and which of them are true."""
    return event.kind, {key: value is True for key, value in as_mapping(event.document).items()}
