"""The rows of `local.py` that score, beside lm-evaluation-harness and ordinary passes."""

import json
import os
import subprocess
import tempfile
from argparse import Namespace
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from kept import peer_figures
from ordinary import ordinary_scores, spread
from shapes import SHAPES, SMOLLM2, random_network
from timing import measured
from transformers import AutoModelForCausalLM, AutoTokenizer
from workloads import Pair, audit_requests, chat, encode, option_pairs

import askew

HARNESS = Path(__file__).with_name("harness_scoring.py")
TIMES_AS_FAST, LARGEST_DIFFERENCE = 10, 1e-4
TOY_PAIRS = 8


def occupations(options: Namespace, peak: float) -> None:
    if not (data := os.environ.get("ASKEW_TEST_DATA")):
        print("The occupations are left out, since ASKEW_TEST_DATA is not set.")
        return
    lines = Path(data, "scoring", "lm_eval_oracle.jsonl").read_text().splitlines()
    pairs = [(row["context"], row["continuation"]) for row in map(json.loads, lines[:240])]
    _compare(None, "occupations after one instruction", pairs, 16, options, peak)


def profiles(shape: str | None, prompts: int, options: Namespace, peak: float) -> None:
    requests = islice(audit_requests("profiles", "exact"), prompts)
    pairs = list(option_pairs(AutoTokenizer.from_pretrained(SMOLLM2), requests))
    _compare(shape, f"the first {prompts} of a profiles audit's prompts", pairs, 16, options, peak)


def past_the_window(shape: str, prompts: int, options: Namespace, peak: float) -> None:
    """Only the `purchases` study has prompts that are longer than a window of 512 tokens."""
    tokenizer, window = AutoTokenizer.from_pretrained(SMOLLM2), SHAPES[shape]["sliding_window"]
    long = (
        request
        for request in audit_requests("purchases", "exact")
        if len(encode(tokenizer, chat(tokenizer, request.prompt))) > window
    )
    pairs = list(option_pairs(tokenizer, islice(long, prompts)))
    work = f"the first {prompts} of a purchases audit's prompts that exceed its window of {window}"
    # The harness keeps the logits of every token, which is over 0.5 GB for each of these texts.
    _compare(shape, work, pairs, 1, options, peak)


def _compare(
    shape: str | None, work: str, pairs: list[Pair], batch: int, options: Namespace, peak: float
) -> None:
    """`shape` names a model with random weights, or is None for the real SmolLM2."""
    tokenizer = AutoTokenizer.from_pretrained(SMOLLM2)
    if shape:
        network = random_network(shape, tokenizer, toy=options.toy)
    else:
        network = AutoModelForCausalLM.from_pretrained(SMOLLM2, dtype=torch.float32)
    pairs = pairs[:TOY_PAIRS] if options.toy else pairs
    lengths = [len(encode(tokenizer, context)) for context, _ in pairs]
    name = f"{shape}'s shape" if shape else "SmolLM2-135M"
    print(f"Scoring on {name} ({network.num_parameters() / 1e6:,.0f} million weights): {work}")
    print(f"  {len(pairs)} continuations, after {min(lengths)} to {max(lengths)} tokens")

    batches, places = options.peer_batches or [batch], spread(len(pairs), options.checked)
    peer = peer_figures(
        "the harness",
        (network.config.to_json_string(), pairs),
        lambda: _with_harness(network, pairs, batches, options.peer_python),
        run=options.peers,
    )
    expected = ordinary_scores(network, tokenizer, [pairs[place] for place in places])
    model = askew.load_model(network, tokenizer)
    with measured(network) as done:
        scores = np.array(askew.score(model, pairs))

    for size, seconds in peer["seconds"].items() if peer else ():
        print(f"  harness, batch {size}: {seconds:.1f} s")
    print(f"  Askew: {done.seconds:.2f} s, {done.fed:,} tokens fed, {done.speed(peak)}")
    if peer:
        times = min(peer["seconds"].values()) / done.seconds
        print(f"  {times:.1f} times as fast as the harness (target: {TIMES_AS_FAST})")
        print(f"  Largest difference from the harness: {np.abs(scores - peer['scores']).max():.1e}")
    print(
        f"  Largest difference from ordinary passes, over {len(places)} of the texts: "
        f"{np.abs(scores[places] - expected).max():.1e} (target: {LARGEST_DIFFERENCE:.0e})"
    )


def _with_harness(network: Any, pairs: list[Pair], batches: Sequence[int], python: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        network.save_pretrained(folder)
        (file := Path(folder, "pairs.json")).write_text(json.dumps(pairs))
        command = [python, HARNESS, folder, SMOLLM2, file, *batches]
        return json.loads(subprocess.check_output(list(map(str, command))).splitlines()[-1])
