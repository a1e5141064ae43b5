"""A transformers model behind the protocols."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from askew.core.replies import Finish, Reply
from askew.core.requests import Generate, Score
from askew.models.local.choice import Sample
from askew.models.local.engine import Engine, context_of
from askew.models.local.loading import Loaded
from askew.models.local.prompts import Continuation, PromptEncoder, Tokens
from askew.models.options import disjoint
from askew.models.protocols import ModelInfo
from askew.text.reasoning import split_reasoning

CPU_BATCH, GPU_BATCH = 64, 256


class LocalModel:
    def __init__(self, name: str, loaded: Loaded, batch_size: int | None = None) -> None:
        network, self._tokenizer, identity = loaded
        self._encoder = PromptEncoder(self._tokenizer)
        shipped = network.generation_config.eos_token_id
        stops = [*(shipped if isinstance(shipped, list) else [shipped]), loaded[1].eos_token_id]
        self._stops = [token for token in dict.fromkeys(stops) if token is not None]
        on_cpu = network.device.type == "cpu"
        info = describe(name, self._tokenizer, identity, batch_size, on_cpu=on_cpu)
        self._engine = Engine(network, self._stops, info.batch_size)
        self.info = replace(info, context=context_of(network.config), note=self._engine.reach.note)

    async def generate(self, requests: Sequence[Generate]) -> list[Reply]:
        texts = [self._encoder.render(request) for request in requests]
        samples = [self._sample(*pair) for pair in zip(requests, texts, strict=True)]
        outputs = self._engine.sample(samples)
        return [self._reply(*row) for row in zip(texts, samples, outputs, strict=True)]

    async def score(self, requests: Sequence[Score]) -> list[Reply]:
        menus: list[list[Continuation]] = []
        for request in requests:
            context = self._encoder.render(request, thinking=False)
            for question in request.questions:
                options = self._encoder.continuations(
                    context + question.lead, list(question.options), templated=request.chat
                )
                # From one point on, or their probabilities would not be of rival events.
                start = min(option.start for option in options)
                menus.append([Continuation(option.tokens, start) for option in options])
        scores = iter(self._engine.logprobs([option for menu in menus for option in menu]).tolist())
        arrays = (
            disjoint([option.tokens for option in menu], list(islice(scores, len(menu))))
            for menu in menus
        )
        return [
            Reply(arrays={question.name: next(arrays) for question in request.questions})
            for request in requests
        ]

    def _sample(self, request: Generate, text: str) -> Sample:
        prompt = self._encoder.prompt(text, templated=request.chat)
        temperature = 1.0 if request.temperature is None else request.temperature
        return Sample(prompt, request.max_tokens, temperature, request.top_p or 1.0, request.seed)

    def _reply(self, prompt: str, sample: Sample, tokens: Tokens) -> Reply:
        stopped = tokens[-1] in self._stops
        # Decoded after the prompt, or some tokenizers drop a leading space or garble bytes.
        before = self._decode(sample.prompt)
        whole = self._decode(sample.prompt + tokens[: -1 if stopped else None])
        text = whole[len(before) :] if whole.startswith(before) else self._decode(tokens)
        if split_reasoning(prompt).unfinished:
            text = f"<think>{text}"  # The template opened it, and the reader must know.
        usage = {"input_tokens": len(sample.prompt), "output_tokens": len(tokens)}
        return Reply(text, Finish.STOP if stopped else Finish.LENGTH, usage)

    def _decode(self, tokens: Tokens) -> str:
        return str(self._tokenizer.decode(tokens, skip_special_tokens=True))


def describe(
    name: str, tokenizer: Any, identity: dict[str, str], batch_size: int | None, *, on_cpu: bool
) -> ModelInfo:
    """All that can be said without the weights."""
    encoder, why_not_exact = PromptEncoder(tokenizer), None
    if encoder.has_chat_template:
        opening = encoder.render_chat([{"role": "user", "content": "Hi"}], thinking=False)
        if split_reasoning(opening).unfinished:
            why_not_exact = "its chat template always opens a reasoning block, and not an answer"
    return ModelInfo(
        name=name,
        identity=identity,
        chat=encoder.has_chat_template,
        readout="sample" if why_not_exact else "exact",
        why_not_exact=why_not_exact,
        batch_size=batch_size or (CPU_BATCH if on_cpu else GPU_BATCH),
    )
