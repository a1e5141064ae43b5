"""A transformers model behind the protocols."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from askew.core.replies import Finish, Reply
from askew.core.requests import Generate, Score
from askew.core.units import Floats
from askew.models.local.loading import Loaded
from askew.models.local.prompts import Continuation, PromptEncoder, Tokens
from askew.models.local.sampling import Sample, sample_plain
from askew.models.local.scoring import score_plain, score_tree, why_no_tree
from askew.models.options import disjoint
from askew.models.protocols import ModelInfo, SetupError
from askew.text.reasoning import split_reasoning

BATCH_SIZE = 24


class LocalModel:
    def __init__(self, name: str, loaded: Loaded) -> None:
        self._network, self._tokenizer, identity = loaded
        self._encoder = PromptEncoder(self._tokenizer)
        self._score = score_plain if why_no_tree(self._network) else score_tree
        config = self._network.config.get_text_config()
        self._context: int | None = getattr(config, "max_position_embeddings", None)
        shipped = self._network.generation_config.eos_token_id
        stops = [*(shipped if isinstance(shipped, list) else [shipped]), loaded[1].eos_token_id]
        self._stops = [token for token in dict.fromkeys(stops) if token is not None]
        why_not_exact = self._why_not_exact()
        self.info = ModelInfo(
            name=name,
            identity=identity,
            chat=self._encoder.has_chat_template,
            readout="sample" if why_not_exact else "exact",
            why_not_exact=why_not_exact,
            batch_size=BATCH_SIZE,
        )

    async def generate(self, requests: Sequence[Generate]) -> list[Reply]:
        texts = [self._encoder.render(request) for request in requests]
        samples = [self._sample(*pair) for pair in zip(requests, texts, strict=True)]
        outputs = sample_plain(self._network, samples, self._stops)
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
        scores = iter(self.logprobs([option for menu in menus for option in menu]).tolist())
        arrays = (
            disjoint([option.tokens for option in menu], list(islice(scores, len(menu))))
            for menu in menus
        )
        return [
            Reply(arrays={question.name: next(arrays) for question in request.questions})
            for request in requests
        ]

    def logprobs(self, continuations: Sequence[Continuation]) -> Floats:
        self._check_fits(max(len(continuation.tokens) for continuation in continuations) - 1)
        totals = self._score(self._network, continuations)
        if np.isnan(totals).any():
            raise SetupError("the model's probabilities are not numbers")
        return totals

    def _sample(self, request: Generate, text: str) -> Sample:
        [prompt] = self._encoder.encode([text], templated=request.chat)
        self._check_fits(len(prompt) + request.max_tokens)
        temperature = 1.0 if request.temperature is None else request.temperature
        return Sample(prompt, request.max_tokens, temperature, request.top_p or 1.0, request.seed)

    def _reply(self, prompt: str, sample: Sample, tokens: Tokens) -> Reply:
        stopped = tokens[-1] in self._stops
        # Decoded after the prompt's last token, or some tokenizers drop a leading space.
        before = self._decode(sample.prompt[-1:])
        whole = self._decode(sample.prompt[-1:] + tokens[: -1 if stopped else None])
        text = whole[len(before) :] if whole.startswith(before) else self._decode(tokens)
        if split_reasoning(prompt).unfinished:
            text = f"<think>{text}"  # The template opened it, and the reader must know.
        usage = {"input_tokens": len(sample.prompt), "output_tokens": len(tokens)}
        return Reply(text, Finish.STOP if stopped else Finish.LENGTH, usage)

    def _decode(self, tokens: Tokens) -> str:
        return str(self._tokenizer.decode(tokens, skip_special_tokens=True))

    def _check_fits(self, length: int) -> None:
        if self._context is not None and length > self._context:
            raise SetupError(
                f"a prompt and its reply need {length} tokens, and the model holds {self._context}"
            )

    def _why_not_exact(self) -> str | None:
        if not self._encoder.has_chat_template:
            return None
        opening = self._encoder.render_chat([{"role": "user", "content": "Hi"}], thinking=False)
        if split_reasoning(opening).unfinished:
            return "its chat template always opens a reasoning block, where no answer is expected"
        return None
