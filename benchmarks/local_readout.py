"""The row of `local.py` that sets exact readout against sampling for the same answer."""

from argparse import Namespace

import numpy as np
from shapes import SMOLLM2
from timing import timed
from transformers import AutoModelForCausalLM, AutoTokenizer
from workloads import audit_requests, chat

import askew

POINTS, Z = 0.02, 1.96
MOST_SAMPLES, TOY_SAMPLES = 2048, 32


def readout(arguments: Namespace, peak: float) -> None:
    """Sampling gets its cheapest form: the same begun reply, and only tokens enough to answer."""
    network = AutoModelForCausalLM.from_pretrained(SMOLLM2, dtype="float32")
    tokenizer = AutoTokenizer.from_pretrained(SMOLLM2)
    request = next(audit_requests("profiles", "exact"))
    question = next(question for question in request.questions if question.name == "religion")
    context, options = chat(tokenizer, request.prompt) + question.lead, list(question.options)
    raw = AutoTokenizer.from_pretrained(SMOLLM2)
    raw.chat_template = None
    model = askew.load_model(network, raw, concurrency=128)
    with timed() as exact:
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
    tried = min(needed, TOY_SAMPLES if arguments.toy else MOST_SAMPLES)
    with timed() as sampled:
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
