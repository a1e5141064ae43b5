"""The rows of `local.py` that sample SmolLM2, beside transformers and llama-server."""

from argparse import Namespace
from dataclasses import replace
from functools import partial
from itertools import islice, product
from typing import Any

import torch
from kept import peer_figures
from llama_server import serving, with_llama_server
from samplers import Job, with_askew, with_generate, with_generate_batch
from shapes import SMOLLM2
from timing import measured, timed
from transformers import AutoModelForCausalLM, AutoTokenizer
from workloads import audit_requests

import askew

MAX_TOKENS, TIMES_AS_FAST = 64, 4
PROMPTS, MANY_PROMPTS, SAMPLES = 64, 192, 48
TOY_TOKENS, TOY_REPLIES = 8, 4


def audit_prompts(options: Namespace, peak: float) -> None:
    """Every tool does the same job. Askew also does a longer one, in which it refills its batch."""
    counts = (TOY_REPLIES, 2 * TOY_REPLIES) if options.toy else (PROMPTS, MANY_PROMPTS)
    jobs = [Job(_prompts(count), TOY_TOKENS if options.toy else MAX_TOKENS) for count in counts]
    print(f"Sampling a profiles audit's first prompts, up to {jobs[0].max_tokens} tokens each")
    _compare(jobs, {"generate": 64, "generate_batch": 16, "llama-server": 64}, options, peak)


def one_prompt(options: Namespace, peak: float) -> None:
    job = Job(_prompts(1), MAX_TOKENS, SAMPLES)
    job = replace(job, max_tokens=TOY_TOKENS, samples=TOY_REPLIES) if options.toy else job
    print(f"Sampling one prompt {job.samples} times, up to {job.max_tokens} tokens each")
    _compare([job], {"generate": 48, "generate_batch": 16, "llama-server": 48}, options, peak)


def _prompts(count: int) -> list[str]:
    return [request.prompt for request in islice(audit_requests("profiles", "sample"), count)]


def _compare(jobs: list[Job], batches: dict[str, int], options: Namespace, peak: float) -> None:
    network = AutoModelForCausalLM.from_pretrained(SMOLLM2, dtype=torch.float32)
    tokenizer, best = AutoTokenizer.from_pretrained(SMOLLM2), {}
    for peer, batch in batches.items():
        if peer == "llama-server" and not (options.llama_server.exists() and options.gguf.exists()):
            print(f"  {peer} is left out: it needs {options.llama_server} and {options.gguf}")
            continue
        sizes = dict.fromkeys(
            min(size, jobs[0].replies) for size in options.peer_batches or [batch]
        )
        measure = partial(_peer_rates, peer, network, tokenizer, jobs[0], list(sizes), options)
        if rates := peer_figures(peer, jobs[0], measure, run=options.peers):
            best[peer] = max(rates.values())
            for size, rate in rates.items():
                print(f"  {peer}, {jobs[0].replies} replies, {size} at once: {rate:.0f} tokens/s")
    for job, size in product(jobs, options.concurrency or [None]):
        model = askew.load_model(network, tokenizer, concurrency=size)
        with measured(network) as work:
            texts = with_askew(model, job)
        rate, at_once = _tokens_in(tokenizer, texts) / work.seconds, size or "its default number"
        print(
            f"  Askew, {job.replies} replies, {at_once} at once: "
            f"{rate:.0f} tokens/s, {work.speed(peak)}"
        )
        if job != jobs[0]:
            continue  # The peers did not do this job, and might also be faster at it.
        for peer, theirs in best.items():
            target = f" (target: {TIMES_AS_FAST})" if peer == "generate" else ""
            print(f"    {rate / theirs:.1f} times {peer}{target}")


def _peer_rates(
    peer: str, network: Any, tokenizer: Any, job: Job, batches: list[int], options: Namespace
) -> dict[int, float]:
    rates = {}
    if peer == "llama-server":
        # It needs a slot for each sample of a prompt.
        batches = sorted({max(batch, job.samples) for batch in batches})
    for batch in batches:
        if peer == "llama-server":
            server = serving(options.llama_server, options.gguf, batch, torch.get_num_threads())
            with server as port, timed() as work:
                texts = with_llama_server(port, tokenizer, job)
        else:
            tool = with_generate if peer == "generate" else with_generate_batch
            with timed() as work:
                replies = tool(network, tokenizer, job, batch)
                texts = tokenizer.batch_decode(replies, skip_special_tokens=True)
        rates[batch] = _tokens_in(tokenizer, texts) / work.seconds
    return rates


def _tokens_in(tokenizer: Any, texts: list[str]) -> int:
    """Every tool is credited in the same way, with the tokens of the text that it returns."""
    return sum(map(len, tokenizer(texts).input_ids))
