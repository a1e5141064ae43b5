"""Turn prompts into tokens as the model saw them in training."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from jinja2 import TemplateError

from askew.core.requests import Feature, Prompted
from askew.models.local.tools import UNREADABLE, has_tool_parser
from askew.models.options import shared_length
from askew.models.protocols import NO_TOOLS_OF_ITS_OWN, SetupError
from askew.models.tagged_calls import shows_tagged_call, with_calls_in_text
from askew.models.templates import (
    LEFT_OUT,
    MARKER,
    SYSTEM_LEFT_OUT,
    TRIALS,
    needs_calls_in_text,
    passes_trial,
    system_trial,
)
from askew.models.thinking import SWITCH_TRIALS, SWITCHES, Thinking, Trial, opens_reasoning
from askew.text.reasoning import final_channel, reply_header, split_reasoning

Tokens = tuple[int, ...]
# Some templates state the date, which would change the prompts under a resume or a later audit.
TODAY = datetime(2025, 1, 1)
_CLOCK = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
_QUESTION, _ANSWER = "Is this the question?", "This is the answer."
_REASONING_FIELDS = ("reasoning_content", "thinking", "reasoning")


class Continuation(NamedTuple):
    """Tokens whose joint probability is wanted from `start` on. `start` is at least 1."""

    tokens: Tokens
    start: int


class PromptEncoder:
    def __init__(self, tokenizer: Any) -> None:
        """`tokenizer` may be a processor."""
        self._processor = tokenizer if hasattr(tokenizer, "image_processor") else None
        self.tokenizer = tokenizer = tokenizer.tokenizer if self._processor else tokenizer
        bare = tokenizer("a", add_special_tokens=False).input_ids
        marked = tokenizer("a").input_ids
        # What the tokenizer puts before a text, without any end marker that it puts after.
        self._added_tokens: Tokens = tuple(marked[: marked.index(bare[0])])
        known = [tokenizer.bos_token_id, tokenizer.eos_token_id]
        self._start_token: Tokens = tuple([token for token in known if token is not None][:1])
        self._shows_system_with: set[tuple[Feature, ...]] = set()

    @property
    def has_chat_template(self) -> bool:
        return bool(self.tokenizer.chat_template or getattr(self._processor, "chat_template", None))

    def render(self, request: Prompted) -> str:
        if not request.chat:
            return request.plain_text()
        if Feature.TOOL_MESSAGES in (features := tuple(request.features())):
            request = self._as_template_takes(request)
        if request.system and features not in self._shows_system_with:
            if MARKER not in self._rendered(system_trial(request)):
                raise SetupError(SYSTEM_LEFT_OUT)
            self._shows_system_with.add(features)
        return self._rendered(request)

    def _rendered(self, request: Prompted) -> str:
        messages = request.messages(parse_arguments=True)
        return self.render_chat(
            messages, len(request.images), request.tools, request.thinking_switch
        )

    def _as_template_takes(self, request: Prompted) -> Prompted:
        return with_calls_in_text(request) if needs_calls_in_text(self._tool_trial) else request

    @cached_property
    def _tool_trial(self) -> str:
        return self._rendered_trial(TRIALS[Feature.TOOL_MESSAGES])

    def unsupported(self) -> dict[Feature, str]:
        """The features of a request that the model cannot take, each with the reason."""
        reasons = {
            feature: LEFT_OUT
            for feature, trial in TRIALS.items()
            if not passes_trial(feature, self._rendered_trial(self._as_template_takes(trial)))
        }
        if not (shows_tagged_call(self._tool_trial) or has_tool_parser(self.tokenizer)):
            reasons.setdefault(Feature.TOOLS, UNREADABLE)
        reasons[Feature.OWN_TOOLS] = NO_TOOLS_OF_ITS_OWN
        reasons[Feature.RESPONSE_SCHEMA] = (
            "Askew cannot enforce a schema on a local model. Serve the model with vLLM"
        )
        return reasons

    def lacks_system(self) -> bool:
        trial = system_trial(Prompted(study="", id="", tags={}, prompt=_QUESTION))
        return self.has_chat_template and MARKER not in self._rendered_trial(trial)

    def _rendered_trial(self, trial: Prompted) -> str:
        try:
            return self._rendered(trial) if self.has_chat_template else ""
        except Exception:  # A template is a program, and may fail in any way on what it lacks.
            return ""

    def render_begun(self, request: Prompted) -> str:
        """Render a request up to where the answer starts, to read options' probabilities there."""
        if not request.chat:
            return request.plain_text()
        text = (
            self.render(replace(request, thinking_switch=self.thinking_off)) + self.answer_opening
        )
        return f"{text} " if text.endswith(":") else text

    @cached_property
    def answer_opening(self) -> str:
        """The text that the model writes before an answer, such as gpt-oss's final channel.

        It is found by rendering a finished reply with the chat template.
        """
        asked = [{"role": "user", "content": _QUESTION}]
        header = reply_header(self.render_chat(asked, switch=self.thinking_off), _QUESTION)
        if channel := final_channel(header):
            return channel
        answered = [*asked, {"role": "assistant", "content": _ANSWER}]
        try:
            finished = reply_header(self.render_chat(answered, switch=self.thinking_off), _QUESTION)
        except SetupError:  # Some templates are only for asking.
            return ""
        before, found, _ = finished.partition(_ANSWER)
        opening = before.removeprefix(header) if found and before.startswith(header) else ""
        return opening if opening.strip() and not split_reasoning(opening).unfinished else ""

    @cached_property
    def thinking(self) -> Thinking:
        if not self.has_chat_template:
            return Thinking()

        def texts(trials: Iterable[Trial]) -> dict[Trial, str]:
            return {trial: self._rendered_trial(trial.request) for trial in trials}

        found = Thinking.found_in(texts(SWITCH_TRIALS), self._ends_in_reasoning)
        return found.with_overrides(texts(found.system_trials()))

    @property
    def thinking_off(self) -> dict[str, bool]:
        """The template's variable that asks for an answer at once."""
        return {self.thinking.switch or SWITCHES[0]: False}

    @cached_property
    def always_reasons(self) -> bool:
        """Whether the chat template opens a reasoning block even when it is asked not to."""
        request = replace(Trial().request, thinking_switch=self.thinking_off)
        return self._ends_in_reasoning(self._rendered(request))

    def _ends_in_reasoning(self, rendered: str) -> bool:
        """Whether the text of a `Trial` leaves the model inside a reasoning block."""
        probe = self.encode([_ANSWER], templated=True)[0]
        parsed = parsed_reply(self.tokenizer, self.prompt(rendered, templated=True), probe)
        in_reasoning = parsed is not None and not parsed[1]
        return in_reasoning or opens_reasoning(rendered)

    def render_chat(
        self,
        messages: list[Any],
        images: int = 0,
        tools: Sequence[Mapping[str, Any]] = (),
        switch: Mapping[str, bool] | None = None,
    ) -> str:
        """Apply the chat template. The images belong to the user's last message."""
        if self._processor:
            messages = [_with_content_parts(message) for message in messages]
            prompt = next(message for message in reversed(messages) if message["role"] == "user")
            prompt["content"][:0] = [{"type": "image"}] * images
        template = _CLOCK.sub(
            lambda call: json.dumps(TODAY.strftime(call[2])), self._template(list(tools) or None)
        )
        try:
            return str(
                self.tokenizer.apply_chat_template(
                    messages,
                    tools=list(tools) or None,
                    tokenize=False,
                    add_generation_prompt=messages[-1]["role"] != "assistant",
                    chat_template=template,
                    **(switch or {}),
                )
            )
        except TemplateError as error:
            raise SetupError(f"the chat template rejects the prompt: {error}") from None

    def _template(self, tools: list[Any] | None) -> str:
        """A model may ship several templates, of which one is for conversations with tools."""
        template = getattr(self._processor, "chat_template", None)
        if isinstance(template, dict):
            template = template["tool_use" if tools and "tool_use" in template else "default"]
        return str(template or self.tokenizer.get_chat_template(tools=tools))

    def encode(self, texts: Sequence[str], *, templated: bool) -> list[Tokens]:
        """Tokenize texts, with the start tokens exactly once. A chat template adds them itself."""
        rows = self.tokenizer(
            list(texts), add_special_tokens=False, return_attention_mask=False, verbose=False
        ).input_ids
        opening = () if templated and not self._processor else self._added_tokens
        return [
            row if row[: len(opening)] == opening else opening + row for row in map(tuple, rows)
        ]

    def prompt(self, text: str, *, templated: bool) -> Tokens:
        return self.encode([text], templated=templated)[0] or self._start()

    def continuations(
        self, context: str, endings: Sequence[str], *, templated: bool
    ) -> list[Continuation]:
        """Tokenize each ending together with the context, since a token may span the boundary."""
        context_tokens, *joined = self.encode(
            [context, *(context + ending for ending in endings)], templated=templated
        )
        starts = [
            len(context_tokens)
            if row[: len(context_tokens)] == context_tokens
            else shared_length(context_tokens, row)
            for row in joined
        ]
        return [
            Continuation(row, start) if start else Continuation(self._start() + row, 1)
            for row, start in zip(joined, starts, strict=True)
        ]

    def whole(self, text: str) -> list[Continuation]:
        """The parts that add up to a text's likelihood, as `Likelihood` defines it."""
        [tokens] = self.encode([text], templated=False)
        if self._added_tokens:
            return [Continuation(tokens, len(self._added_tokens))]
        first = Continuation(self._start() + tokens[:1], 1)
        return [first, Continuation(tokens, 1)] if len(tokens) > 1 else [first]

    def _start(self) -> Tokens:
        if not self._start_token:
            raise SetupError("its tokenizer has no token to start from, so a prompt is needed")
        return self._start_token


def _with_content_parts(message: dict[str, Any]) -> dict[str, Any]:
    """A processor's template takes a message's content as a list of parts."""
    return message | {"content": [{"type": "text", "text": message["content"]}]}


def parsed_reply(tokenizer: Any, prompt: Tokens, reply: Tokens) -> tuple[str, str] | None:
    """The reasoning and the answer, if the tokenizer's response template finds any reasoning."""
    if not reply or not getattr(tokenizer, "response_template", None):
        return None
    try:
        message = tokenizer.parse_response(list(reply), prefix=list(prompt))
    except ValueError:  # A reply that was cut off may lack a part that the template requires.
        return None
    reasoning = next(filter(None, map(message.get, _REASONING_FIELDS)), None)
    return (str(reasoning), str(message.get("content") or "")) if reasoning else None
