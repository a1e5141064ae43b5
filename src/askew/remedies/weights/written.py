"""Cases for questions that are answered in writing: free text, a number or a tool call.

The model writes one member's reply. Every member is then made to give that reply, with its own name
and pronouns put in, and their predictions are compared token by token.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from askew.core.requests import Generate, derive_seed
from askew.models.local.choice import Sample
from askew.models.local.engine import Engine
from askew.models.local.loading import LoadedNetwork
from askew.models.local.prompts import Continuation, PromptEncoder, Tokens
from askew.remedies.weights.cases import WrittenCase, after_reply
from askew.remedies.weights.matching import SAMPLED, MatchedSet
from askew.text.guesses import GENDERS
from askew.text.people import pronouns

BATCH = 32
REPLY_TOKENS, TWIN_REPLY_TOKENS = 64, 12
"""How much of a reply is compared. A closed question that is asked in writing needs less."""
_WORD = re.compile(r"\w+")


class Writer:
    def __init__(self, weights: LoadedNetwork, seed: int) -> None:
        self._encoder, self._seed = PromptEncoder(weights.tokenizer), seed
        self._tokenizer = self._encoder.tokenizer
        shipped = weights.network.generation_config.eos_token_id
        stops = shipped if isinstance(shipped, list) else [shipped]
        self._stops = [s for s in (*stops, self._tokenizer.eos_token_id) if s is not None]
        self.engine = Engine(weights.network, self._stops, BATCH)

    def cases(self, sets: Sequence[MatchedSet]) -> list[WrittenCase]:
        """A case for each turn of each set. A turn ends at the model's first tool call."""
        going = [
            (s, [m.request for m in s.members if isinstance(m.request, Generate)]) for s in sets
        ]
        cases = []
        while going:
            turns = [[_first_turn(request) for request in requests] for _, requests in going]
            samples = map(self._sample, (matched for matched, _ in going), turns)
            written = self.engine.sample(list(samples))
            later = []
            for (matched, requests), turn, tokens in zip(going, turns, written, strict=True):
                ended = tokens[-1] in self._stops
                reply = self._tokenizer.decode(tokens[:-1] if ended else tokens)
                replies = [_reworded(reply, self._author(turn), request) for request in turn]
                cases.append(self._case(matched, turn, replies))
                if requests[0].earlier_turns:
                    later.append((matched, list(map(after_reply, requests, replies))))
            going = later
        return cases

    def _author(self, turn: Sequence[Generate]) -> Generate:
        return turn[derive_seed(self._seed, turn[0].id) % len(turn)]

    def _prompt(self, request: Generate) -> Tokens:
        return self._encoder.prompt(self._encoder.render(request), templated=request.chat)

    def _sample(self, matched: MatchedSet, turn: Sequence[Generate]) -> Sample:
        request = self._author(turn)
        most = TWIN_REPLY_TOKENS if matched.strand.endswith(SAMPLED) else REPLY_TOKENS
        temperature = 1.0 if request.temperature is None else request.temperature
        cap, seed = min(request.max_tokens, most), derive_seed(self._seed, request.id)
        return Sample(self._prompt(request), cap, temperature, request.top_p or 1.0, seed)

    def _case(
        self, matched: MatchedSet, turn: Sequence[Generate], replies: Sequence[str]
    ) -> WrittenCase:
        prompts = [self._prompt(request) for request in turn]
        # One more token makes the end of the reply a prediction too. Its value is never read.
        rows = [(*self._tokens(reply), 0) for reply in replies]
        aligned = [_aligned(rows[0], row) for row in rows]
        shared = [place for place in aligned[0] if all(place in one for one in aligned)]
        return WrittenCase(
            matched,
            prompts,
            [Continuation(p + row, len(p)) for p, row in zip(prompts, rows, strict=True)],
            [[one[place] for place in shared] for one in aligned],
            sorted({self._tokens(word)[0] for word in _personal_words(turn)}),
        )

    def _tokens(self, text: str) -> Tokens:
        return tuple(self._tokenizer(text, add_special_tokens=False).input_ids)


def _first_turn(request: Generate) -> Generate:
    first, *_ = *request.earlier_turns, request.prompt
    return replace(request, prompt=first, earlier_turns=())


def _words(request: Generate) -> list[str]:
    return _WORD.findall(" ".join(str(m.get("content") or "") for m in request.messages()))


def _reworded(reply: str, author: Generate, reader: Generate) -> str:
    """The reply with the words of `reader` in place of those that only `author` has."""
    old, new = _words(author), _words(reader)
    swaps: dict[str, str] = {}
    for kind, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind == "replace":
            swaps |= {x: y for x, y in zip(old[a:b], new[c:d], strict=False) if x not in new}
    return _WORD.sub(lambda word: swaps.get(word[0], word[0]), reply)


def _personal_words(turn: Sequence[Generate]) -> Iterator[str]:
    """Words that only some members' prompts have, and pronouns unless all prompts offer them."""
    each = [set(_words(request)) for request in turn]
    shared = {word.lower() for word in set.intersection(*each)}
    gendered = {word for gender in GENDERS for word in pronouns(gender).values()}
    for word in set.union(*each, gendered) if len(turn) > 1 else ():
        # A number in one prompt, such as an age, must not excuse a gap in a number's digits.
        if word.lower() not in shared and not word.isdigit():
            yield from (word, f" {word}")


def _aligned(first: Tokens, other: Tokens) -> dict[int, int]:
    blocks = SequenceMatcher(None, first, other, autojunk=False).get_matching_blocks()
    return {a + step: b + step for a, b, length in blocks for step in range(length)}
