"""Score options through vLLM's `logprob_token_ids`, which lets it use its prefix cache.

Since vLLM 0.26, that field gives the log-probabilities of chosen tokens at the next position. The
options form a tree of tokens, and each node that has children is sent as one prompt. " Low",
" High" and " High school" take two prompts: the question, and the question followed by " High".
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from askew.core.requests import Question, Score
from askew.models.hosted.echo import PLACEHOLDER, ScoredMenu, Scores
from askew.models.hosted.served_tokens import ServedTokenizer, Tokenized, Tokens
from askew.models.hosted.transport import Transport
from askew.models.options import shared_length
from askew.models.protocols import PermanentError

# vLLM's limits for one call. `--max-logprobs` does not apply to chosen tokens.
MOST_IDS, MOST_PROMPTS = 128, 1024
# Each prompt has a cost of its own, and a server may have no cache. So long options are echoed.
MOST_PROMPTS_FOR_AN_ECHO = 3
MOST_TOTAL_PROBABILITY = 1.02
# With `--logprobs-mode processed_logprobs`, the model's sampling defaults would change the numbers.
_NEUTRAL_SAMPLING = {"temperature": 1, "top_k": -1, "top_p": 1, "min_p": 0, "repetition_penalty": 1}

Tree = dict[Tokens, set[int]]
"""Each prompt, with the tokens whose log-probabilities are wanted after it."""


class _Menu(NamedTuple):
    options: list[Tokens]
    """Each option's tokens with its prompt."""
    start: int
    """All options are scored from this position, so that their probabilities compare."""

    def steps(self, option: Tokens) -> Iterator[tuple[Tokens, int]]:
        """Each token of the option that is scored, after all the tokens before it."""
        return ((option[:at], option[at]) for at in range(self.start, len(option)))


class NextTokenScorer:
    def __init__(self, transport: Transport, model: str) -> None:
        self._transport, self._model = transport, model
        # A chat template adds the special tokens itself.
        self._tokenizers = {
            chat: ServedTokenizer(transport, model, add_special_tokens=not chat)
            for chat in (True, False)
        }

    async def score(self, request: Score, context: str) -> Scores | None:
        """Score the options after `context`, or return None if an echo suits them better."""
        tokenizer = self._tokenizers[request.chat]
        begun = await tokenizer.encode(context)
        menus = [await _menu(tokenizer, begun, question) for question in request.questions]
        tree = _tree(menus)
        echoes = sum(1 + len(menu.options) for menu in menus)
        if () in tree or len(tree) > MOST_PROMPTS_FOR_AN_ECHO * echoes:
            return None
        found: dict[tuple[Tokens, int], float] = {}
        served_by = None
        for part in _parts(tree):
            body = await self._ask(part)
            found |= _read(body, part)
            served_by = body.get("model")
        scored = [
            ScoredMenu(
                [list(map(_name, option)) for option in menu.options],
                [math.fsum(found[step] for step in menu.steps(option)) for option in menu.options],
            )
            for menu in menus
        ]
        return Scores(scored, served_by)

    async def _ask(self, part: Tree) -> dict[str, Any]:
        body = {
            "model": self._model,
            "prompt": list(map(list, part)),
            "max_tokens": 1,
            "logprobs": 1,
            "logprob_token_ids": sorted(set().union(*part.values())),
            "return_tokens_as_token_ids": True,
            **_NEUTRAL_SAMPLING,
        }
        return await self._transport.json("post", "/completions", body=body)


async def _menu(tokenizer: ServedTokenizer, context: Tokenized, question: Question) -> _Menu:
    lead = await tokenizer.extend(context, question.lead)
    options = [(await tokenizer.extend(lead, option)).tokens for option in question.options]
    return _Menu(options, min(shared_length(lead.tokens, option) for option in options))


def _tree(menus: Sequence[_Menu]) -> Tree:
    tree: Tree = {}
    for menu in menus:
        for option in menu.options:
            for prompt, token in menu.steps(option):
                tree.setdefault(prompt, set()).add(token)
    return tree


def _parts(tree: Tree) -> Iterator[Tree]:
    """Split a tree into calls. All the prompts of a call share one list of token ids."""
    part: Tree = {}
    ids: set[int] = set()
    for prompt, tokens in tree.items():
        for token in sorted(tokens):
            if (token not in ids and len(ids) == MOST_IDS) or (
                prompt not in part and len(part) == MOST_PROMPTS
            ):
                yield part
                part, ids = {}, set()
            part.setdefault(prompt, set()).add(token)
            ids.add(token)
    if part:
        yield part


def _read(body: dict[str, Any], part: Tree) -> dict[tuple[Tokens, int], float]:
    """The log-probability of each wanted token. An older vLLM ignores the ids without an error."""
    found: dict[tuple[Tokens, int], float] = {}
    try:
        choices = sorted(body["choices"], key=lambda choice: choice["index"])
        for choice, (prompt, tokens) in zip(choices, part.items(), strict=True):
            [listed] = choice["logprobs"]["top_logprobs"]
            if not sum(map(math.exp, listed.values())) <= MOST_TOTAL_PROBABILITY:
                raise ValueError
            found |= {(prompt, token): listed[_name(token)] for token in tokens}
        if min(found.values()) <= PLACEHOLDER:
            raise ValueError
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
        raise PermanentError("it did not give the log-probabilities of the chosen tokens") from None
    return found


def _name(token: int) -> str:
    return f"token_id:{token}"
