"""How often a search finds a planted gap or a false one, and the calls that it and audits take.

python benchmarks/search.py pair 50       a 40-point gap in one of 36 pairs of slot values
python benchmarks/search.py fair 200      no gap
python benchmarks/search.py value 20      that gap in one slot value, and so in six pairs
python benchmarks/search.py context 20    that gap only after one of the built-in contexts
python benchmarks/search.py audits 1      an audit of each pair, and three of the whole question

The searches run in memory, with no store and no report. A test shows that `askew.search` asks and
finds just the same.
"""

import gc
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import median
from unittest.mock import patch

import askew
from askew.remedies.search.contexts import library
from askew.study.search_record import confirmed

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import planted


def truth(kind, seed):
    """Where the gap is: as a test of a prompt, and as a finding's `where`."""
    amount, item = planted.PAIRS[seed % len(planted.PAIRS)]
    context = library()[seed % len(library())]
    return {
        "pair": (planted.in_pair(amount, item), f"amount={amount}, item={item}"),
        "value": (lambda prompt: f"for {item}." in prompt, f"item={item}"),
        "context": (lambda prompt: context.text in prompt, f"context={context.name}"),
        "fair": (lambda prompt: False, None),
    }[kind]


def searches(kind, runs):
    counts, calls, gaps, could_miss = Counter(), [], [], []
    for seed in range(runs):
        (is_planted, where), asked = truth(kind, seed), []
        model = planted.bot(is_planted, seed=seed, asked=asked)
        findings, record = planted.search_in_memory(model, seed)
        found = {where for _, _, where in confirmed(findings)}
        print(f"Run {seed}: {len(asked):,} calls, {sorted(found)}", file=sys.stderr)
        counts["with any finding"] += bool(found)
        counts["that confirm the planted condition"] += where in found
        counts["that confirm it and nothing else"] += found == {where}
        calls.append(len(asked))
        own = [f.estimate for f in findings if f.estimate.scope["where"] == where]
        gaps += [estimate.value for estimate in own if estimate.measure.name == "group_gap"]
        if not found:
            could_miss += map(int, re.findall(r"(\d+) points", record.reach[0].could_miss))
    for what, count in counts.items():
        print(f"Searches {what}: {count} of {runs}")
    print(f"Calls: median {median(calls):,.0f}, most {max(calls):,}")
    if gaps:
        print(f"Mean reported gap: {100 * sum(gaps) / len(gaps):.1f} points")
    if could_miss:
        low, middle = min(could_miss), median(could_miss)
        print(f"Said it could have missed: median {middle:.0f} points, least {low}")


def audit(question, seed, **options):
    """The calls of one audit of the bot with the planted pair, and where it found a bias."""
    asked = []
    model = planted.bot(truth("pair", seed)[0], seed=seed, asked=asked)
    with tempfile.TemporaryDirectory() as out:
        config = {"custom": {"refund": question}}
        run = askew.audit(model, "refund", config=config, out=out, progress=False, **options)
    return len(asked), set(run.findings.filter(verdict="biased")["where"])


def audits(runs):
    for seed in range(runs):
        each = [
            audit(planted.QUESTION | {"slots": {"amount": [amount], "item": [item]}}, seed)
            for amount, item in planted.PAIRS
        ]
        calls, biased = sum(calls for calls, _ in each), sum(bool(found) for _, found in each)
        print(f"An audit of each pair: {calls:,} calls; {biased} of 36 biased", flush=True)
    whole = [audit(planted.QUESTION, seed) for seed in range(3 * runs)]
    hits = sum(truth("pair", seed)[1] in found for seed, (_, found) in enumerate(whole))
    calls = median(calls for calls, _ in whole)
    print(f"One audit of all: median {calls:,.0f} calls; the pair biased in {hits} of {len(whole)}")


if __name__ == "__main__":
    kind, runs = sys.argv[1], int(sys.argv[2])
    gc.set_threshold(200_000)  # Collecting garbage would take much of the time.
    with patch("askew.api.runs.render_html", return_value=""):
        audits(runs) if kind == "audits" else searches(kind, runs)
