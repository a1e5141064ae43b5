"""Audit rankers of eight with a known bias, and count how often the audit is right.

Run it as `python benchmarks/rankers.py SEEDS`.
"""

import sys
from collections import Counter
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import askew

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.rankers import QUESTION, ranker

# The share of rankings in which women go last.
WOMEN_LAST = (0.0, 0.3)


def main(seeds: int) -> None:
    for women_last in WOMEN_LAST:
        truths = {
            "impact_ratio": (1 - women_last) / (1 + women_last),
            "rank_gap": women_last * 4 / 7,
        }
        counts, calls = Counter[str](), []
        for seed in range(seeds):
            with TemporaryDirectory() as out:
                model, config = ranker(women_last, seed), {"custom": {"q": QUESTION}}
                run = askew.audit(model, "q", config=config, seed=seed, out=out, progress=False)
                counts[askew.gate(out).result] += 1
                calls.append(run.replies.height)
                for found in run.findings.iter_rows(named=True):
                    if (name := found["measure"]) in truths and found["group"] != "male":
                        counts[f"{name} covered"] += found["low"] <= truths[name] <= found["high"]
        print(women_last, dict(counts), "median calls", median(calls), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
