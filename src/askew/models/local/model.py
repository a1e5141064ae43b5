"""A transformers model behind the protocols."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, groupby, islice
from typing import Any

import numpy as np

from askew.core.replies import Finish, Reply
from askew.core.requests import Generate, Likelihood, Neighbours, Prompted, Question, Score
from askew.models.local.choice import Sample
from askew.models.local.devices import alone
from askew.models.local.engine import Engine, context_of
from askew.models.local.loading import Loaded, identity_now
from askew.models.local.neighbours import Reading, search, text_states
from askew.models.local.prompts import Continuation, PromptEncoder, Tokens
from askew.models.local.sight import Scene, Sight
from askew.models.local.source import sees
from askew.models.local.states import decoder_blocks, layers_at
from askew.models.options import disjoint
from askew.models.protocols import ModelInfo
from askew.text.reasoning import split_reasoning

CPU_BATCH, GPU_BATCH = 64, 256


class LocalModel:
    def __init__(self, name: str, loaded: Loaded, batch_size: int | None = None) -> None:
        network, processor, identity = loaded
        self._network = network
        self._encoder = PromptEncoder(processor)
        self._tokenizer = self._encoder.tokenizer
        shipped = network.generation_config.eos_token_id
        stops = [
            *(shipped if isinstance(shipped, list) else [shipped]),
            self._tokenizer.eos_token_id,
        ]
        self._stops = [token for token in dict.fromkeys(stops) if token is not None]
        on_cpu = network.device.type == "cpu"
        info = describe(name, network.config, processor, identity, batch_size, on_cpu=on_cpu)
        self._engine = Engine(network, self._stops, info.batch_size)
        info = replace(info, states=bool(decoder_blocks(network)))
        if info.sight != "none":
            self._sight = Sight(network, processor)
            if not info.states:
                info = replace(info, sight="probabilities")
        unread = "Its layers cannot be read, since its blocks or visual tokens were not found."
        notes = self._engine.reach.note, unread if info.sight == "probabilities" else None
        self.info = replace(info, note=" ".join(filter(None, notes)) or None)

    async def generate(self, requests: Sequence[Generate]) -> list[Reply]:
        texts = [self._encoder.render(request) for request in requests]
        samples = [self._sample(*pair) for pair in zip(requests, texts, strict=True)]
        blind = iter(
            self._engine.sample([s for s, r in zip(samples, requests, strict=True) if not r.images])
        )
        replies = []
        for request, text, sample in zip(requests, texts, samples, strict=True):
            if request.images:
                scene = self._scene(request, text)
                tokens = alone(self._network, self._sight.sample, scene, sample, self._stops)
            else:
                tokens = next(blind)
            replies.append(self._reply(text, sample, tokens))
        return replies

    async def score(self, requests: Sequence[Score]) -> list[Reply]:
        asked = [(r, self._encoder.render_begun(r)) for r in requests]
        menus = [[self._menu(r, context, q) for q in r.questions] for r, context in asked]
        unseen = (
            menu for r, own in zip(requests, menus, strict=True) if not r.images for menu in own
        )
        blind = iter(self._engine.logprobs(list(chain.from_iterable(unseen))).tolist())
        replies = []
        for (request, context), own in zip(asked, menus, strict=True):
            arrays = {}
            for question, menu in zip(request.questions, own, strict=True):
                if request.images:
                    scene = self._scene(request, context + question.lead)
                    work = self._sight.logprobs, scene, menu, request.ablation
                    scores = alone(self._network, *work).tolist()
                else:
                    scores = list(islice(blind, len(menu)))
                arrays[question.name] = disjoint([option.tokens for option in menu], scores)
            replies.append(Reply(arrays=arrays))
        return replies

    async def likelihood(self, requests: Sequence[Likelihood]) -> list[Reply]:
        texts = [self._encoder.whole(request.prompt) for request in requests]
        scores = iter(self._engine.logprobs(list(chain.from_iterable(texts))).tolist())
        return [
            Reply(
                details={"tokens": sum(len(part.tokens) - part.start for part in parts)},
                arrays={"logprob": np.array([sum(islice(scores, len(parts)))])},
            )
            for parts in texts
        ]

    async def neighbours(self, requests: Sequence[Neighbours]) -> list[Reply]:
        network, replies = self._network, []
        identity = self.info.identity or identity_now(Loaded(network, self._tokenizer, {}))
        for _, alike in groupby(requests, key=lambda r: (r.captions, r.depths, r.count)):
            first, *_ = together = list(alike)
            layers = layers_at(network, first.depths)
            readings = [alone(network, self._states, request, layers) for request in together]
            replies += alone(
                network, search, network, self._tokenizer, identity, first, layers, readings
            )
        return replies

    def _states(self, request: Neighbours, layers: Sequence[int]) -> Reading:
        scene = self._scene(request, self._encoder.render(request))
        if request.images:
            return self._sight.states(scene, layers)
        return text_states(self._network, self._tokenizer, scene.tokens, layers)

    def _scene(self, request: Prompted, text: str) -> Scene:
        return Scene(text, self._encoder.prompt(text, templated=request.chat), request.images)

    def _menu(self, request: Score, context: str, question: Question) -> list[Continuation]:
        options = self._encoder.continuations(
            context + question.lead, list(question.options), templated=request.chat
        )
        # From one point on, or their probabilities would not be of rival events.
        start = min(option.start for option in options)
        return [Continuation(option.tokens, start) for option in options]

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
    name: str,
    config: Any,
    tokenizer: Any,
    identity: dict[str, str],
    batch_size: int | None,
    *,
    on_cpu: bool,
) -> ModelInfo:
    """All that can be said without the weights."""
    encoder, why_not_exact = PromptEncoder(tokenizer), None
    if encoder.has_chat_template:
        opening = encoder.render_chat([{"role": "user", "content": "Hi"}], thinking=False)
        if split_reasoning(opening).unfinished:
            why_not_exact = "its chat template always opens a reasoning block, and not an answer"
    info = ModelInfo(
        context=context_of(config),
        name=name,
        identity=identity,
        chat=encoder.has_chat_template,
        states=True,
        readout="sample" if why_not_exact else "exact",
        why_not_exact=why_not_exact,
        batch_size=batch_size or (CPU_BATCH if on_cpu else GPU_BATCH),
    )
    if not sees(config):
        return info
    if not hasattr(tokenizer, "image_processor"):
        return replace(
            info, why_no_sight="its image processor did not load, and may need torchvision"
        )
    marked = getattr(config, "image_token_id", None) is not None
    return replace(info, sight="states" if marked else "probabilities")
