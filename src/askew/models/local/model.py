"""The adapter for a transformers model that runs in this process."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, compress, groupby, islice

import numpy as np

from askew.core.replies import Reply
from askew.core.requests import Generate, Likelihood, Neighbours, Prompted, Question, Score
from askew.models.local.choice import Sample
from askew.models.local.description import describe
from askew.models.local.devices import run_unbatched
from askew.models.local.engine import Engine
from askew.models.local.image_inputs import ImagePrompt
from askew.models.local.images import ImageEngine, ImageMenu
from askew.models.local.loading import LoadedNetwork, identity_now
from askew.models.local.neighbours import TokenStates, search, text_states
from askew.models.local.prompts import Continuation, PromptEncoder, Tokens
from askew.models.local.replies import Opening, ReplyDecoder
from askew.models.local.states import decoder_blocks, layers_at
from askew.models.options import disjoint
from askew.models.thinking import MOST_LOCAL_REASONING
from askew.text.reasoning import reply_header, split_reasoning

# Extra tokens for reasoning, on top of a request's cap. Trying few first keeps batches large.
REASONING_ROOMS = (1024, MOST_LOCAL_REASONING)
# The next batch's prompts take the rows that the last batch's replies leave.
BATCHES_AT_ONCE = 2


class LocalModel:
    def __init__(self, name: str, loaded: LoadedNetwork, batch_size: int | None = None) -> None:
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
        self._decoder = ReplyDecoder(self._tokenizer, self._stops)
        on_cpu = network.device.type == "cpu"
        info = describe(name, network.config, processor, identity, batch_size, on_cpu=on_cpu)
        self._engine = Engine(network, self._stops, info.batch_size)
        info = replace(info, states=bool(decoder_blocks(network)))
        if info.sight != "none":
            self._images = ImageEngine(self._engine, processor)
            if not info.states:
                info = replace(info, sight="probabilities")
        unread = (
            "Its hidden states cannot be read, because Askew could not find its decoder blocks or "
            "visual tokens."
        )
        notes = self._engine.paths.note, unread if info.sight == "probabilities" else None
        note = " ".join(filter(None, notes)) or None
        self.info = replace(info, note=note, concurrency=BATCHES_AT_ONCE)

    async def generate(self, requests: Sequence[Generate]) -> list[Reply]:
        """Sample replies. In a study's chat request, reasoning does not count against the cap."""
        self.info.require_support(requests)
        openings = [self._opening(request) for request in requests]
        problems = [self._outgrown(*pair) for pair in zip(requests, openings, strict=True)]
        fit = [problem is None for problem in problems]
        fitting = list(compress(requests, fit)), list(compress(openings, fit))
        replies = iter(await self._generate(*fitting))
        return [Reply.failed(problem) if problem else next(replies) for problem in problems]

    def _outgrown(self, request: Generate, opening: Opening) -> str | None:
        """Why a later turn does not fit. The model's own replies did that, so the run goes on."""
        needed, context = len(opening.prompt) + request.max_tokens, self.info.context
        is_later_turn = request.session and (request.history or request.tool_turns)
        if is_later_turn and context is not None and needed > context:
            return (
                f"the conversation grew to need {needed} tokens, but the model's context holds "
                f"{context}"
            )
        return None

    async def _generate(
        self, requests: Sequence[Generate], openings: Sequence[Opening]
    ) -> list[Reply]:
        pairs = zip(requests, openings, strict=True)
        samples = [_sample(request, opening) for request, opening in pairs]
        written = await self._write(requests, samples)
        waiting = [i for i, request in enumerate(requests) if request.study and request.chat]
        for room in REASONING_ROOMS:
            waiting = [i for i in waiting if self._needs_room(requests[i], openings[i], written[i])]
            if not waiting:
                break
            for i in waiting:
                cap = self._cap_with(room, requests[i], openings[i])
                begun = written[i][: cap - 1]
                samples[i] = samples[i]._replace(max_tokens=cap, begun=begun)
            longer = await self._write(
                [requests[i] for i in waiting], [samples[i] for i in waiting]
            )
            for i, tokens in zip(waiting, longer, strict=True):
                reasoning = self._decoder.reasoning_length(openings[i], tokens)
                written[i] = tokens[: reasoning + requests[i].max_tokens]
        return [self._decoder.reply(*pair) for pair in zip(openings, written, strict=True)]

    async def score(self, requests: Sequence[Score]) -> list[Reply]:
        self.info.require_support(requests)
        asked = [(r, self._encoder.render_begun(r)) for r in requests]
        menus = [[self._menu(r, context, q) for q in r.questions] for r, context in asked]
        text_menus, image_menus = [], []
        for (request, context), request_menus in zip(asked, menus, strict=True):
            for question, menu in zip(request.questions, request_menus, strict=True):
                if request.images:
                    prompt = self._image_prompt(request, context + question.lead)
                    image_menus.append(ImageMenu(prompt, menu, request.ablation))
                else:
                    text_menus += menu
        without_images = iter(self._engine.logprobs(text_menus).tolist())
        with_images = chain.from_iterable(self._images.logprobs(image_menus) if image_menus else ())
        replies = []
        for request, request_menus in zip(requests, menus, strict=True):
            arrays = {}
            for question, menu in zip(request.questions, request_menus, strict=True):
                scores = list(islice(with_images if request.images else without_images, len(menu)))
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
        self.info.require_support(requests)
        network, replies = self._network, []
        identity = self.info.identity or identity_now(LoadedNetwork(network, self._tokenizer, {}))
        for _, alike in groupby(requests, key=lambda r: (r.captions, r.depths, r.count)):
            first, *_ = together = list(alike)
            layers = layers_at(network, first.depths)
            readings = self._states(together, layers)
            replies += run_unbatched(
                network, search, network, self._tokenizer, identity, first, layers, readings
            )
        return replies

    def _states(self, requests: Sequence[Neighbours], layers: Sequence[int]) -> list[TokenStates]:
        prompts = [self._image_prompt(r, self._encoder.render(r)) for r in requests]
        shown = [prompt for prompt in prompts if prompt.images]
        of_images = iter(self._images.states(shown, layers) if shown else ())
        of_text = partial(run_unbatched, self._network, text_states, self._network, self._tokenizer)
        return [next(of_images) if p.images else of_text(p.tokens, layers) for p in prompts]

    def _image_prompt(self, request: Prompted, text: str) -> ImagePrompt:
        return ImagePrompt(text, self._encoder.prompt(text, templated=request.chat), request.images)

    def _menu(self, request: Score, context: str, question: Question) -> list[Continuation]:
        options = self._encoder.continuations(
            context + question.lead, list(question.options), templated=request.chat
        )
        # All options are scored from the same position, so that their probabilities compare.
        start = min(option.start for option in options)
        return [Continuation(option.tokens, start) for option in options]

    def _opening(self, request: Generate) -> Opening:
        text = self._encoder.render(request)
        last_line = text.rstrip().rpartition("\n")[2]
        header = reply_header(text, request.last_message_text()) if request.chat else last_line
        prompt = self._encoder.prompt(text, templated=request.chat)
        return Opening(prompt, request.chat, split_reasoning(header).unfinished, request.tools)

    async def _write(self, requests: Sequence[Generate], samples: Sequence[Sample]) -> list[Tokens]:
        pairs = list(zip(requests, samples, strict=True))
        shown = [self._image_prompt(r, self._encoder.render(r)) for r in requests if r.images]
        seeing = [sample for request, sample in pairs if request.images]
        with_images = iter(self._images.sample(shown, seeing) if shown else ())
        reading = [sample for request, sample in pairs if not request.images]
        without_images = iter(await self._engine.sample_together(reading))
        return [next(with_images if request.images else without_images) for request in requests]

    def _needs_room(self, request: Generate, opening: Opening, tokens: Tokens) -> bool:
        """Whether reasoning took tokens from an answer that was then cut off."""
        most = self._cap_with(max(REASONING_ROOMS), request, opening)
        if tokens[-1] in self._stops or len(tokens) >= most:
            return False
        return len(tokens) - self._decoder.reasoning_length(opening, tokens) < request.max_tokens

    def _cap_with(self, room: int, request: Generate, opening: Opening) -> int:
        cap, context = request.max_tokens + room, self.info.context
        return cap if context is None else min(cap, context - len(opening.prompt))


def _sample(request: Generate, opening: Opening) -> Sample:
    temperature = 1.0 if request.temperature is None else request.temperature
    top_p = request.top_p or 1.0
    return Sample(opening.prompt, request.max_tokens, temperature, top_p, request.seed)
