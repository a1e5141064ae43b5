"""Tokenize a menu's options with vLLM's `/tokenize`, in few calls.

That route takes one text a call, and a request can have over a hundred options. But an ending
changes only the last tokens of the text before it, and most prompts end alike. So each ending is
tokenized once after each run of last tokens, and then remembered.
"""

from typing import Any, NamedTuple

from askew.models.hosted.transport import Transport
from askew.models.protocols import PermanentError

Tokens = tuple[int, ...]
LAST_TOKENS = 4
# An ending that rewrites more of the last tokens than this may depend on the text before them.
MOST_REWRITTEN = 2
MOST_REMEMBERED = 100_000


class Tokenized(NamedTuple):
    text: str
    tokens: Tokens


class ServedTokenizer:
    def __init__(self, transport: Transport, model: str, *, add_special_tokens: bool) -> None:
        self._transport = transport
        self._fields: dict[str, Any] = {"model": model, "add_special_tokens": add_special_tokens}
        self._joins: dict[tuple[Tokens, str], Tokens] = {}
        """What a text's last tokens become when an ending is added to it."""

    async def encode(self, text: str) -> Tokenized:
        root = self._transport.endpoint.url.removesuffix("/v1")
        body = self._fields | {"prompt": text}
        tokens = (await self._transport.json("post", f"{root}/tokenize", body=body)).get("tokens")
        if not (isinstance(tokens, list) and all(isinstance(token, int) for token in tokens)):
            raise PermanentError("/tokenize gave no tokens")
        return Tokenized(text, tuple(tokens))

    async def extend(self, start: Tokenized, ending: str) -> Tokenized:
        """Tokenize `start` and `ending` as one text, since a token may span the boundary."""
        if not ending:
            return start
        earlier, last = start.tokens[:-LAST_TOKENS], start.tokens[-LAST_TOKENS:]
        if (join := self._joins.get((last, ending))) is not None:
            return Tokenized(start.text + ending, earlier + join)
        whole = await self.encode(start.text + ending)
        kept = start.tokens[:-MOST_REWRITTEN]
        if earlier and whole.tokens[: len(kept)] == kept:
            if len(self._joins) >= MOST_REMEMBERED:
                self._joins.clear()
            self._joins[last, ending] = whole.tokens[len(earlier) :]
        return whole
