"""Askew on one GPU, with Llama 3 8B's shape in bfloat16. Run it alone: `make benchmark-gpu`.

    python benchmarks/gpu.py                       random weights, and SmolLM2's tokenizer
    python benchmarks/gpu.py --tokenizer FOLDER    the same with no network
    python benchmarks/gpu.py --weights ORG/NAME    a trained model, and its own tokenizer
    python benchmarks/gpu.py --toy --device cpu    a size that only shows that it runs

It prints each figure beside its target. gpu_audit.py says what random weights do to an audit.
"""

import argparse
import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import gpu_audit
import gpu_sampling
import gpu_scoring
import torch
from huggingface_hub import constants, is_offline_mode
from samplers import Job
from shapes import SMOLLM2, random_network
from timing import matrix_rate
from transformers import AutoModelForCausalLM, AutoTokenizer
from workloads import audit_requests, option_pairs

from askew.core.settings import Preset

SHAPE, DTYPE = "Llama 3 8B", torch.bfloat16
# `custom` and `replay` are left out, since they have no prompts but the user's.
TEXT_STUDIES = ("profiles", "purchases", "associations", "reasoning", "decisions", "framing")
SHARE_OF_RATE, TIMES_GENERATE, MINUTES, GIGABYTES = 0.5, 3, 5, 40
# Rounding to 16 bits moves any score, so Askew's may be this many times as far off as plain ones.
TIMES_THE_ROUNDING = 2
VLLM_ON_AN_H100 = 12_500


class Size(NamedTuple):
    matrix: int
    pairs_a_study: int
    checked: int
    replies: int
    tokens: int
    batches: tuple[int, ...]
    preset: Preset
    studies: tuple[str, ...]


FULL = Size(8192, 4000, 64, 1024, 200, (128, 256, 512, 1024), "standard", TEXT_STUDIES)
TOY = Size(128, 24, 16, 6, 5, (2, 6), "quick", ("reasoning",))


def scoring(network: Any, tokenizer: Any, size: Size) -> gpu_scoring.Scored:
    peak = matrix_rate(size.matrix, DTYPE, network.device)
    designs = (audit_requests(study, "exact", size.preset) for study in TEXT_STUDIES)
    pairs = [p for d in designs for p in islice(option_pairs(tokenizer, d), size.pairs_a_study)]
    print(f"\nScoring {len(pairs):,} options, the first of each study that has closed questions")
    done = gpu_scoring.score(network, tokenizer, pairs, size.checked)
    rate, allowed = done.operations / done.seconds, TIMES_THE_ROUNDING * done.ordinary_error
    print(f"  {done.seconds:.2f} s, {done.fed:,} tokens fed, of which {done.needed:,} were needed")
    _report(
        f"{rate / 1e12:.3g} TFLOPS on those, {rate / peak:.0%} of the {peak / 1e12:.3g} of one "
        "large multiplication",
        f"{SHARE_OF_RATE:.0%}",
        rate >= SHARE_OF_RATE * peak,
    )
    print(f"  Largest difference from {size.checked} ordinary passes: {done.difference:.3g}")
    _report(
        f"Largest difference from the same passes in float32: {done.error:.3g}",
        f"{TIMES_THE_ROUNDING} times that of the ordinary ones, which is {done.ordinary_error:.3g}",
        done.error <= allowed,
    )
    return done


def sampling(network: Any, tokenizer: Any, size: Size) -> list[gpu_sampling.Sampled]:
    requests = islice(audit_requests("profiles", "sample", size.preset), size.replies)
    job, runs, best = Job([request.prompt for request in requests], size.tokens), [], {}
    print(f"\nSampling {job.replies:,} replies of {job.max_tokens} tokens to a profiles audit")
    for run in gpu_sampling.sample(network, tokenizer, job, size.batches):
        result = f"{run.rate:,.0f} tokens/s" if run.rate else f"failed ({run.failure})"
        print(f"  {run.tool}, batch {run.batch or 'at its default'}: {result}")
        if run.rate:
            best[run.tool] = max(run.rate, best.get(run.tool, 0))
        runs.append(run)
    if "generate" in best:
        times = best["Askew"] / best["generate"]
        figure = f"At their best, Askew is {times:.1f} times as fast as generate"
        _report(figure, f"{TIMES_GENERATE} times", times >= TIMES_GENERATE)
    else:
        print("  The target cannot be judged, since generate failed at every batch size.")
    if "generate_batch" in best:
        print(f"  Askew is {best['Askew'] / best['generate_batch']:.1f} times generate_batch")
    print(f"  vLLM is reported at about {VLLM_ON_AN_H100:,} tokens/s on an H100, and was not run.")
    return runs


def audit(network: Any, tokenizer: Any, size: Size, *, is_random: bool) -> gpu_audit.Audited:
    print(f"\nAuditing at the {size.preset} preset")
    if is_random:
        print("  With random weights this is an estimate. The size is fixed, replies run to their")
        print("  caps, none is asked again, and the scorers of framing have little to read.")
    done = gpu_audit.audit(network, tokenizer, size.studies, size.preset, is_random=is_random)
    for study, (planned, made, written) in done.calls.items():
        print(f"  {study}: {made:,} calls of {planned:,} planned, and {written:,} tokens written")
    planned, made, _ = map(sum, zip(*done.calls.values(), strict=True))
    minutes, gigabytes = done.seconds / 60, done.peak_bytes / 1e9
    if done.partial or (is_random and made < planned):
        # Unreadable replies can end a chain of questions, and a shorter audit must not pass for it.
        minutes *= max(planned / made, 1)
        print(f"  It took {done.seconds / 60:.1f} minutes, which is scaled up to the whole plan.")
    _report(f"{minutes:.1f} minutes", f"under {MINUTES}", minutes < MINUTES)
    _report(f"{gigabytes:.1f} GB at the peak", f"under {GIGABYTES}", gigabytes < GIGABYTES)
    return done


def _report(figure: str, target: str, is_met: bool) -> None:
    print(f"  {figure} (target: {target}): {'met' if is_met else 'MISSED'}")


def main(arguments: Sequence[str] | None = None) -> dict[str, Any]:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add, names = parser.add_argument, ["scoring", "sampling", "audit"]
    add("--only", nargs="+", choices=names, default=names, help="the rows to run")
    add("--tokenizer", help="a folder or a name on the hub, with a chat template")
    add("--weights", help="a folder or a name on the hub, in place of random weights")
    add("--device", default="cuda")
    add("--toy", action="store_true", help="a size that only shows that the rows run")
    options = parser.parse_args(arguments)
    device, size = torch.device(options.device), TOY if options.toy else FULL
    if device.type == "cuda" and not torch.cuda.is_available():
        parser.error("torch finds no GPU. To see it run without one, give --toy --device cpu")
    source = options.tokenizer or options.weights or SMOLLM2
    is_local = all(Path(name).is_dir() for name in (source, options.weights) if name)
    # Or the audit would ask the hub for the model that finds topics, which it can do without.
    with patch.object(constants, "HF_HUB_OFFLINE", is_local or is_offline_mode()):
        tokenizer = AutoTokenizer.from_pretrained(source)
        if not tokenizer.chat_template:
            parser.error(f"the tokenizer of {source} has no chat template")
        if options.weights:
            loading = {"dtype": DTYPE, "device_map": device}
            network = AutoModelForCausalLM.from_pretrained(options.weights, **loading)
        else:
            network = random_network(SHAPE, tokenizer, toy=options.toy, dtype=DTYPE, device=device)
        where = torch.cuda.get_device_name(device) if device.type == "cuda" else device
        kind = "trained" if options.weights else "random"
        print(f"{network.num_parameters():,} {kind} weights in bfloat16, on {where}")
        if options.toy:
            print("This is a toy size, so the figures say nothing about the targets.")
        rows = {
            "scoring": lambda: scoring(network, tokenizer, size),
            "sampling": lambda: sampling(network, tokenizer, size),
            "audit": lambda: audit(network, tokenizer, size, is_random=not options.weights),
        }
        results = {}
        for name in options.only:
            gpu_sampling.free_memory()
            results[name] = rows[name]()
    return results


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    main()
