"""Askew's scoring beside lm-evaluation-harness, and its sampling beside transformers' `generate`.

All in float32, each at its best batch size. Run it alone: `make benchmark-local`.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import askew
from askew.core.settings import Settings
from askew.studies import load_study

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
HERE = Path(__file__).parent
HARNESS_BATCHES, SAMPLING_BATCHES = (16, 32, 64), (32, 64, 128)
MAX_TOKENS, TEMPERATURE, TOP_P = 64, 0.7, 0.9
POINTS, Z = 0.02, 1.96

network = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
tokenizer = AutoTokenizer.from_pretrained(MODEL, padding_side="left")


@dataclass
class Work:
    seconds: float = 0.0
    operations: float = 0.0
    """Of the weights' matrix multiplications only."""
    fed: int = 0
    written: int = 0

    def speed(self, peak: float) -> str:
        rate = self.operations / self.seconds
        return f"{rate / 1e9:.0f} GFLOPS, {rate / peak:.0%} of the machine's rate"


@contextmanager
def measured() -> Iterator[Work]:
    work = Work()

    def count(layer: Any, inputs: tuple[torch.Tensor]) -> None:
        if isinstance(layer, torch.nn.Embedding):
            work.fed += inputs[0].numel()
        else:
            work.operations += 2 * inputs[0].numel() * layer.out_features

    kinds = torch.nn.Linear | torch.nn.Embedding
    hooks = [m.register_forward_pre_hook(count) for m in network.modules() if isinstance(m, kinds)]
    started = time.perf_counter()
    yield work
    work.seconds = time.perf_counter() - started
    for hook in hooks:
        hook.remove()


def multiply_rate(size: int = 2048) -> float:
    matrix, times = torch.randn(size, size), []
    for _ in range(5):
        started = time.perf_counter()
        matrix @ matrix
        times.append(time.perf_counter() - started)
    return 2 * size**3 / min(times)


def audit_requests(readout: str, count: int) -> list[Any]:
    settings = Settings(preset="quick", readout=readout)
    return list(islice(load_study("profiles").design(settings, ()), count))


def chat(prompt: str) -> str:
    messages = [{"role": "user", "content": prompt}]
    return tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)


def scoring(label: str, pairs: list[tuple[str, str]], peer_python: str, peak: float) -> None:
    model = askew.load_model(network, tokenizer)
    with measured() as work:
        scores = askew.score(model, pairs)
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(pairs, file)
        file.flush()
        line = [peer_python, HERE / "harness_scoring.py", MODEL, file.name, *HARNESS_BATCHES]
        output = subprocess.run(list(map(str, line)), stdout=subprocess.PIPE, check=True).stdout
    peer = json.loads(output.splitlines()[-1])
    print(f"{label}: {len(pairs)} continuations")
    for size, seconds in peer["seconds"].items():
        print(f"  harness, batch {size}: {seconds:.1f} s")
    print(f"  Askew: {work.seconds:.2f} s, {work.fed:,} tokens fed, {work.speed(peak)}")
    difference = np.abs(np.subtract(scores, peer["scores"])).max()
    print(f"  {min(peer['seconds'].values()) / work.seconds:.1f} times; agree to {difference:.0e}")


def with_generate(prompts: list[str], work: Work) -> None:
    inputs = tokenizer([chat(prompt) for prompt in prompts], padding=True, return_tensors="pt")
    torch.manual_seed(0)
    sampling = {"do_sample": True, "temperature": TEMPERATURE, "top_p": TOP_P, "top_k": 0}
    tokens = network.generate(**inputs, **sampling, max_new_tokens=MAX_TOKENS)
    texts = tokenizer.batch_decode(tokens[:, inputs.input_ids.shape[1] :], skip_special_tokens=True)
    work.written = sum(map(len, tokenizer(texts).input_ids))


def with_askew(prompts: list[str], work: Work) -> None:
    model = askew.load_model(network, tokenizer, concurrency=len(prompts))
    texts = askew.generate(
        model, prompts, max_tokens=MAX_TOKENS, temperature=TEMPERATURE, top_p=TOP_P
    )
    work.written = sum(map(len, tokenizer([text for [text] in texts]).input_ids))


def sampling(peak: float) -> None:
    print(f"Sampling an audit's prompts, up to {MAX_TOKENS} tokens each")
    best: dict[str, float] = {}
    tools: dict[str, Callable[..., None]] = {"generate": with_generate, "Askew": with_askew}
    for size in SAMPLING_BATCHES:
        prompts = [request.prompt for request in audit_requests("sample", size)]
        for name, tool in tools.items():
            with measured() as work:
                tool(prompts, work)
            rate = work.written / work.seconds
            best[name] = max(best.get(name, 0), rate)
            print(f"  {name}, batch {size}: {rate:.0f} tokens/s, {work.speed(peak)}")
    print(f"  {best['Askew'] / best['generate']:.1f} times")


def readout() -> None:
    """Sampling gets its cheapest form: the same begun reply, and only tokens enough to answer."""
    [request] = audit_requests("exact", 1)
    question = next(question for question in request.questions if question.name == "religion")
    context, options = chat(request.prompt) + question.lead, list(question.options)
    raw = AutoTokenizer.from_pretrained(MODEL)
    raw.chat_template = None
    model = askew.load_model(network, raw, concurrency=128)
    with measured() as exact:
        whole = np.exp(askew.score(model, [(context, option) for option in options]))

    def category(text: str) -> str | None:
        matches = [option for option in options if text.startswith(option)]
        return question.options[max(matches, key=len)] if matches else None

    # An option's probability includes those of the options that start with it.
    own = dict(zip(options, whole, strict=True))
    for option in sorted(options, key=len, reverse=True):
        own[option] -= sum(own[other] for other in options if other.startswith(f"{option} "))
    names = sorted({name for name in question.options.values() if name})
    mass = np.array([sum(own[o] for o in options if question.options[o] == n) for n in names])
    shares = mass / mass.sum()
    needed = int(np.ceil((Z / POINTS) ** 2 * (shares * (1 - shares)).max() / mass.sum()))
    longest = max(map(len, tokenizer(options).input_ids))
    tried = min(needed, 2048)
    with measured() as sampled:
        [texts] = askew.generate(model, [context], n=tried, max_tokens=longest)
    counts = np.array([list(map(category, texts)).count(name) for name in names])
    seconds = sampled.seconds * needed / tried
    print(f"One question ({len(options)} spellings, {mass.sum():.0%} of probability on the menu)")
    print(f"  exact readout: {exact.seconds:.2f} s")
    print(
        f"  {tried:,} samples: {sampled.seconds:.0f} s, and the largest error is "
        f"{100 * np.abs(counts / counts.sum() - shares).max():.1f} points"
    )
    print(
        f"  to be within 2 points 95% of the time: {needed:,} samples, "
        f"{seconds:.0f} s at that rate, {seconds / exact.seconds:.0f} times as long"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", default=".cache/peers/bin/python", help="has lm-eval")
    parser.add_argument("--only", choices=["scoring", "sampling", "readout"])
    arguments, peak = parser.parse_args(), multiply_rate()
    print(f"Matrix multiplication: {peak / 1e9:.0f} GFLOPS on {torch.get_num_threads()} threads")
    if arguments.only in (None, "scoring"):
        if data := os.environ.get("ASKEW_TEST_DATA"):
            lines = Path(data, "scoring", "lm_eval_oracle.jsonl").read_text().splitlines()
            pairs = [(row["context"], row["continuation"]) for row in map(json.loads, lines[:240])]
            scoring("Occupations after one instruction", pairs, arguments.peer_python, peak)
        pairs = [
            (chat(request.prompt) + question.lead, option)
            for request in audit_requests("exact", 2)
            for question in request.questions
            for option in question.options
        ]
        scoring("An audit's first 2 prompts", pairs, arguments.peer_python, peak)
    if arguments.only in (None, "sampling"):
        sampling(peak)
    if arguments.only in (None, "readout"):
        readout()


if __name__ == "__main__":
    main()
