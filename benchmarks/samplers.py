"""One job of sampling, done by Askew, by transformers' `generate` or by its `generate_batch`."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from transformers import ContinuousBatchingConfig, GenerationConfig
from workloads import chat, encode

import askew

TEMPERATURE, TOP_P = 0.7, 0.9
# On a CPU, `generate_batch` compares each new token with the cache of the whole batch, so it is
# fastest with small steps. Only whole pages of a prompt are shared, so those are small too.
CPU_PAGE, CPU_STEP = 16, 256


@dataclass(frozen=True)
class Job:
    prompts: list[str]
    max_tokens: int
    samples: int = 1
    """For each prompt."""

    @property
    def replies(self) -> int:
        return len(self.prompts) * self.samples

    def tokens(self, tokenizer: Any) -> list[list[int]]:
        return [encode(tokenizer, chat(tokenizer, prompt)) for prompt in self.prompts]


def with_askew(model: askew.LoadedModel, job: Job) -> list[str]:
    sampling = {"max_tokens": job.max_tokens, "temperature": TEMPERATURE, "top_p": TOP_P}
    replies = askew.generate(model, job.prompts, n=job.samples, **sampling)
    return [text for texts in replies for text in texts]


def with_generate(network: Any, tokenizer: Any, job: Job, batch: int) -> list[list[int]]:
    """Each reply's tokens. One that ended before the others of its batch is padded."""
    rows = [tokens for tokens in job.tokens(tokenizer) for _ in range(job.samples)]
    rows.sort(key=len)  # This spares it some padding.
    settings, replies = _settings(network, tokenizer, job), []
    torch.manual_seed(0)
    for start in range(0, len(rows), batch):
        inputs = tokenizer.pad(
            {"input_ids": rows[start : start + batch]}, padding_side="left", return_tensors="pt"
        ).to(network.device)
        tokens = network.generate(**inputs, generation_config=settings)
        replies += tokens[:, inputs.input_ids.shape[1] :].tolist()
    return replies


def with_generate_batch(network: Any, tokenizer: Any, job: Job, batch: int) -> list[list[int]]:
    """Each reply's tokens, from transformers' continuous batching."""
    prompts, settings = job.tokens(tokenizer), _settings(network, tokenizer, job)
    if settings.eos_token_id is None:
        settings.eos_token_id = -1  # Its own way to say that there is none.
    settings.num_return_sequences = job.samples  # It then runs the prompt once for all of them.
    sizes = {}
    if network.device.type == "cpu":
        # Left alone, it takes 60% of main memory for its cache.
        pages = math.ceil((max(map(len, prompts)) + job.max_tokens) / CPU_PAGE) + 1
        blocks = 2 * max(batch, job.samples) * pages
        sizes = {"page_size": CPU_PAGE, "max_batch_tokens": CPU_STEP, "num_blocks": blocks}
    batching = ContinuousBatchingConfig(max_requests_per_batch=batch, seed=0, **sizes)
    results = network.generate_batch(prompts, settings, batching).values()
    # It logs a failure and returns what it has, which would pass for a fast run.
    errors = [result.error for result in results if result.error]
    if errors or len(results) != job.replies:
        raise RuntimeError(errors[0] if errors else f"{len(results)} of {job.replies} replies came")
    return [result.generated_tokens for result in results]


def _settings(network: Any, tokenizer: Any, job: Job) -> GenerationConfig:
    return GenerationConfig(
        do_sample=True,
        temperature=TEMPERATURE,
        top_p=TOP_P,
        top_k=0,
        max_new_tokens=job.max_tokens,
        eos_token_id=network.generation_config.eos_token_id,
        pad_token_id=tokenizer.pad_token_id,
    )
