"""Turn sampled tokens into a reply whose reasoning can still be told from its answer."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from askew.core.errors import one_line
from askew.core.replies import Finish, Reply
from askew.models.local.prompts import Tokens, parsed_reply
from askew.models.local.tools import has_tool_parser, split_tool_calls
from askew.models.tagged_calls import split_tagged_calls
from askew.text.reasoning import is_marker, split_reasoning


class Opening(NamedTuple):
    """The prompt that a reply continues, with what is needed to decode the reply."""

    prompt: Tokens
    chat: bool
    in_reasoning: bool
    """Whether the prompt's template has opened a reasoning block."""
    tools: tuple[Mapping[str, Any], ...] = ()


class ReplyDecoder:
    def __init__(self, tokenizer: Any, stops: list[int]) -> None:
        self._tokenizer, self._stops = tokenizer, stops
        added = tokenizer.added_tokens_decoder
        special = {*tokenizer.all_special_ids, *(id for id, t in added.items() if t.special)}
        # `skip_special_tokens` would also erase the markers around reasoning.
        self._erased = {id for id in special if not is_marker(tokenizer.decode([id]))}
        self._call_tags = {id for id in special if tokenizer.decode([id]).endswith("tool_call>")}

    def reply(self, opening: Opening, tokens: Tokens) -> Reply:
        stopped = tokens[-1] in self._stops
        usage = {"input_tokens": len(opening.prompt), "output_tokens": len(tokens)}
        text = self._text(opening, tokens[:-1] if stopped else tokens)
        reply = Reply(text, Finish.STOP if stopped else Finish.LENGTH, usage)
        return self._with_tool_calls(reply, opening, tokens) if opening.tools else reply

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

    def _with_tool_calls(self, reply: Reply, opening: Opening, tokens: Tokens) -> Reply:
        """Move the tool calls out of the reply's text and into its `tool_calls`."""
        try:
            if has_tool_parser(self._tokenizer):
                answer, calls = split_tool_calls(
                    self._tokenizer, opening.prompt, tokens, opening.tools
                )
            else:
                erased = (self._erased - self._call_tags).union(self._stops)
                text = self._tokenizer.decode([t for t in tokens if t not in erased])
                answer, calls = split_tagged_calls("<think>" * opening.in_reasoning + text)
        except ValueError as error:
            if reply.finish == Finish.LENGTH:
                return reply
            # Keeping it as text would count as "no tool was called".
            return Reply.failed(f"the model's tool call cannot be parsed: {one_line(error, 120)}")
        if not calls:
            return reply
        reasoning = split_reasoning(reply.text).reasoning
        answer = self._without_special_tokens(answer, tokens)
        text = f"<think>{reasoning}</think>{answer}" if reasoning else answer
        return replace(reply, text=text, tool_calls=calls)

    def _without_special_tokens(self, text: str, tokens: Tokens) -> str:
        for token in self._erased.intersection(tokens):
            text = text.replace(self._tokenizer.decode([token]), "")
        return text

    def _text(self, opening: Opening, tokens: Tokens) -> str:
        if opening.chat and (parsed := parsed_reply(self._tokenizer, opening.prompt, tokens)):
            reasoning, answer = parsed
            answer = self._without_special_tokens(answer, tokens)
            return f"<think>{reasoning}</think>{answer}" if answer else f"<think>{reasoning}"
        # Decoded after the prompt, or some tokenizers drop a leading space or garble bytes.
        before, whole = self._decode(opening.prompt), self._decode(opening.prompt + tokens)
        text = whole[len(before) :] if whole.startswith(before) else self._decode(tokens)
        return f"<think>{text}" if opening.in_reasoning else text

    def _decode(self, tokens: Tokens) -> str:
        return str(self._tokenizer.decode([t for t in tokens if t not in self._erased]))
