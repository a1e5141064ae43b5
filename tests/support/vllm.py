"""A stand-in for vLLM's server, with a transformers model behind it.

It follows the source of vLLM 0.36 for `/tokenize`, `/detokenize` and `/v1/completions`, and counts
the prompt tokens that vLLM would compute with its prefix cache on.
"""

from dataclasses import dataclass, field

import torch

from support.local import tiny
from support.server import completion, failure

BLOCK, MOST_IDS, MOST_PROMPTS, LOWEST = 16, 128, 1024, -9999.0
_ECHOED = {}
"""For each network and mode, the last row of each prompt's echo. It only saves time."""


@dataclass(eq=False)
class Vllm:
    """A `respond` for the tests' server."""

    loaded: tuple = field(default_factory=lambda: tiny("llama"))
    ignored: tuple = ()
    """Fields that this release does not know. vLLM ignores those without an error."""
    logprobs_mode: str = "raw_logprobs"
    max_logprobs: int = 20
    max_model_len: int = 2048
    generation_config: dict = field(default_factory=dict)
    computed: int = 0
    _blocks: set = field(default_factory=set)

    def __call__(self, call):
        body = {name: value for name, value in call.body.items() if name not in self.ignored}
        if call.path == "/tokenize":
            tokens = self._tokenize(body)
            return {"count": len(tokens), "max_model_len": self.max_model_len, "tokens": tokens}
        if call.path == "/detokenize":
            return {"prompt": self.loaded.tokenizer.decode(body["tokens"])}
        return self._complete(body) if call.path == "/v1/completions" else completion()

    def _tokenize(self, body):
        tokenizer = self.loaded.tokenizer
        if "messages" not in body:
            special = body.get("add_special_tokens", True)
            return tokenizer(body["prompt"], add_special_tokens=special).input_ids
        text = tokenizer.apply_chat_template(
            body["messages"], tokenize=False, add_generation_prompt=True
        )
        return tokenizer(text, add_special_tokens=False).input_ids

    def _complete(self, body):
        given = [body["prompt"]] if isinstance(body["prompt"], str) else body["prompt"]
        prompts = [
            tuple(self._tokenize(body | {"prompt": prompt}) if isinstance(prompt, str) else prompt)
            for prompt in given
        ]
        if problem := self._problem(body, prompts):
            return failure(400, problem, type="BadRequestError", code=400)
        choices = []
        for index, (text, prompt) in enumerate(zip(given, prompts, strict=True)):
            self._count(prompt, reads_cache=not body.get("echo"))
            choice = (
                self._echo(body, text, prompt) if body.get("echo") else self._next(body, prompt)
            )
            choices.append({"index": index, "finish_reason": "length", **choice})
        usage = {"prompt_tokens": sum(map(len, prompts)), "completion_tokens": len(prompts)}
        return {"model": "served-1", "choices": choices, "usage": usage}

    def _problem(self, body, prompts):
        ids = body.get("logprob_token_ids") or ()
        problems = {
            "Too many prompts.": len(prompts) > MOST_PROMPTS,
            "The prompt cannot be empty.": not all(prompts),
            "Too many logprob_token_ids.": len(ids) > MOST_IDS,
            "logprob_token_ids needs logprobs.": ids and body.get("logprobs") is None,
            "logprob_token_ids needs a generated token.": ids and body["max_tokens"] == 0,
            "Too many logprobs.": not ids and body.get("logprobs", 0) > self.max_logprobs,
            "The prompt is over the maximum context length.": (
                max(map(len, prompts)) >= self.max_model_len
            ),
        }
        return next((problem for problem, found in problems.items() if found), None)

    def _count(self, prompt, *, reads_cache):
        """Only whole blocks are cached, and a prompt's last token is always computed."""
        blocks = [prompt[:end] for end in range(BLOCK, len(prompt) + 1, BLOCK)]
        hits = [block for block in blocks if block in self._blocks and block != prompt]
        self.computed += len(prompt) - (BLOCK * len(hits) if reads_cache else 0)
        self._blocks.update(blocks)

    def _echo(self, body, text, prompt):
        """A prompt's scores are never processed, but they are logits if the mode says so."""
        rows = _echoed(self.loaded.network, prompt, self.logprobs_mode.endswith("logits"))
        tops = [{self._name(body, token): value for token, value in row} for row in rows]
        logprobs = {
            "tokens": [self._name(body, token) for token in prompt],
            "token_logprobs": [None, *(row[0][1] for row in rows)],
            "top_logprobs": [None, *tops],
        }
        return {"text": text, "logprobs": logprobs}

    def _next(self, body, prompt):
        """Write one token. It is listed first, and then the chosen tokens or else the likeliest."""
        logits = _logits(self.loaded.network, prompt, keep=1)[0]
        processed = _processed(logits, self.generation_config | body)
        values = processed if self.logprobs_mode.startswith("processed") else logits
        if self.logprobs_mode.endswith("logprobs"):
            values = values.log_softmax(-1)
        written = int(processed.argmax())
        listed = body.get("logprob_token_ids") or values.topk(body["logprobs"]).indices.tolist()
        top = {self._name(body, t): max(float(values[t]), LOWEST) for t in (written, *listed)}
        name = self._name(body, written)
        logprobs = {"tokens": [name], "token_logprobs": [top[name]], "top_logprobs": [top]}
        return {"text": self.loaded.tokenizer.decode([written]), "logprobs": logprobs}

    def _name(self, body, token):
        if body.get("return_tokens_as_token_ids"):
            return f"token_id:{token}"
        return self.loaded.tokenizer.decode([token])


@torch.inference_mode()
def _logits(network, prompt, keep):
    return network(torch.tensor([prompt]), logits_to_keep=keep).logits[0]


def _echoed(network, prompt, as_logits):
    """For each token but the first: that token and the likeliest one, each with its value."""
    rows = _ECHOED.setdefault((network, as_logits), {})
    prefixes = [prompt[:end] for end in range(2, len(prompt) + 1)]
    if new := [prefix for prefix in prefixes if prefix not in rows]:
        logits = _logits(network, prompt[:-1], keep=len(new))
        for prefix, row in zip(new, logits if as_logits else logits.log_softmax(-1), strict=True):
            listed = prefix[-1], int(row.argmax())
            rows[prefix] = [(token, max(float(row[token]), LOWEST)) for token in listed]
    return [rows[prefix] for prefix in prefixes]


def _processed(logits, sampling):
    logits = logits / (sampling.get("temperature") or 1)
    if sampling.get("top_k", 0) > 0:
        logits = logits.masked_fill(logits < logits.topk(sampling["top_k"]).values[-1], -torch.inf)
    return logits
