"""What the gate says of screeners with a known bias, and of fair ones, at a fixed size.

python benchmarks/gate.py SEEDS
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import askew

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.screeners import BIASED, FAIR


def audit(screener, seed, out):
    config = {"custom": {"screen": screener.question}}
    askew.audit(
        screener.application(seed), "screen", config=config, until="fixed", out=out, progress=False
    )
    return out


def main(seeds):
    print("| Screener | Pass | Inconclusive | Fail | Against a fair baseline: pass | Fail |")
    print("|---|---|---|---|---|---|")
    for name, screener in (BIASED | FAIR).items():
        fair = next(one for one in FAIR.values() if one.question == screener.question)
        alone, changed = Counter(), Counter()
        with tempfile.TemporaryDirectory() as folder:
            baseline = audit(fair, -1, Path(folder, "baseline"))
            for seed in range(2, seeds + 2):
                run = audit(screener, seed, Path(folder, str(seed)))
                alone[askew.gate(run).result] += 1
                changed[askew.gate(run, baseline=baseline).result] += 1
        counts = [alone[result] for result in ("pass", "inconclusive", "fail")]
        print(f"| {name}", *counts, changed["pass"], f"{changed['fail']} |", sep=" | ", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
