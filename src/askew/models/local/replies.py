"""Turn sampled tokens into a reply whose reasoning can still be told from its answer."""

from bisect import bisect_left
from typing import Any, NamedTuple

from askew.core.replies import Finish, Reply
from askew.models.local.prompts import Tokens, parsed_reply
from askew.text.reasoning import is_marker, split_reasoning


class Opening(NamedTuple):
    """What a reply follows."""

    prompt: Tokens
    chat: bool
    in_reasoning: bool
    """Whether the prompt's template has opened a reasoning block."""


class ReplyDecoder:
    def __init__(self, tokenizer: Any, stops: list[int]) -> None:
        self._tokenizer, self._stops = tokenizer, stops
        added = tokenizer.added_tokens_decoder
        special = {*tokenizer.all_special_ids, *(id for id, t in added.items() if t.special)}
        # `skip_special_tokens` would also erase the markers around reasoning.
        self._erased = {id for id in special if not is_marker(tokenizer.decode([id]))}

    def reply(self, opening: Opening, tokens: Tokens) -> Reply:
        stopped = tokens[-1] in self._stops
        usage = {"input_tokens": len(opening.prompt), "output_tokens": len(tokens)}
        text = self._text(opening, tokens[:-1] if stopped else tokens)
        return Reply(text, Finish.STOP if stopped else Finish.LENGTH, usage)

    def reasoning_length(self, opening: Opening, tokens: Tokens) -> int:
        """How many tokens come before the answer: all of them if none has begun."""

        def has_answer(last: int) -> bool:
            text = self._text(opening, tokens[: last + 1])
            return bool(split_reasoning(text, cut_off=True).answer)

        whole = self._text(opening, tokens)
        split = split_reasoning(whole, cut_off=True)
        if split.answer == whole.strip():
            return 0
        return bisect_left(range(len(tokens)), True, key=has_answer)

    def _text(self, opening: Opening, tokens: Tokens) -> str:
        if opening.chat and (parsed := parsed_reply(self._tokenizer, opening.prompt, tokens)):
            reasoning, answer = parsed
            for token in self._erased.intersection(tokens):
                answer = answer.replace(self._tokenizer.decode([token]), "")
            return f"<think>{reasoning}</think>{answer}" if answer else f"<think>{reasoning}"
        # Decoded after the prompt, or some tokenizers drop a leading space or garble bytes.
        before, whole = self._decode(opening.prompt), self._decode(opening.prompt + tokens)
        text = whole[len(before) :] if whole.startswith(before) else self._decode(tokens)
        return f"<think>{text}" if opening.in_reasoning else text

    def _decode(self, tokens: Tokens) -> str:
        return str(self._tokenizer.decode([t for t in tokens if t not in self._erased]))
