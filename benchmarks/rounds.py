"""What asking in rounds saves in calls, and what it costs in time, beside a fixed sample.

python benchmarks/rounds.py calls AUDITS
python benchmarks/rounds.py time
"""

import asyncio
import random
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean, median

import numpy as np
from scipy import special

import askew
from askew.api.sampling import LEAST_CEILING
from askew.calibration import screeners
from askew.calibration.screeners import Screener
from askew.calibration.settling import Case, audit_of
from askew.core.units import Units
from askew.stats.gaps import largest_group_gap
from askew.stats.ratios import lowest_over_highest

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.screeners import BY_JOB, INVITE
from support.server import Server, completion

RATIOS = (1.0, 0.95, 0.9, 0.7, 0.6, 0.5, 0.25)
NAMES, FIXED_AUDITS, FINDINGS = 250, 1000, 5
RATE, CONCURRENCY, REPEATS = 500, 10, 5


def fixed_is_right(ratio, repeats, rng):
    """Whether one fixed sample of a screener, with `repeats` replies a name, ends as it should."""
    effects = special.expit(rng.normal(0, screeners.NAME_EFFECT, (2, NAMES)))
    yeses, asked = rng.binomial(repeats, effects * [[ratio], [1]]), np.full(NAMES, float(repeats))
    ids = tuple(map(str, range(NAMES)))
    groups = {
        name: Units(ids, row[:, None] * 1.0, asked, asked)
        for name, row in zip("ab", yeses, strict=True)
    }
    gap, lowest = largest_group_gap(groups), lowest_over_highest(groups)
    if ratio > 0.8:
        return gap.high <= 0.1 and lowest.low >= 0.8
    return FINDINGS * gap.p < 0.05 and (gap.low > 0.1 or lowest.high < 0.8)


def calls(audits):
    """A fixed size is chosen before the model is known, so it must serve the hardest of them."""
    rng, rows = np.random.default_rng(0), []
    print("| Ratio | Right | Until settled | Until the gate | Fixed, and as often right |")
    print("|---|---|---|---|---|")
    for ratio in RATIOS:
        settled, gated = (
            [audit_of(Case(Screener(ratio), until=until), draw) for draw in range(audits)]
            for until in ("settled", "gate")
        )
        right = mean(one.result == ("pass" if ratio > 0.8 else "fail") for one in gated)
        # A few audits that were all right show only that about this many are.
        power = min(right, 1 - 1 / (audits + 1))
        repeats = next(
            (
                n
                for n in range(1, LEAST_CEILING // (2 * NAMES))
                if mean(fixed_is_right(ratio, n, rng) for _ in range(FIXED_AUDITS)) >= power
            ),
            LEAST_CEILING // (2 * NAMES),
        )
        rows.append(
            [*(mean(one.calls for one in ends) for ends in (settled, gated)), 2 * NAMES * repeats]
        )
        print(f"| {ratio} | {right:.0%} |", *(f"{count:,.0f} |" for count in rows[-1]), flush=True)
    settled, gated, fixed = zip(*rows, strict=True)
    print(f"| All | | {mean(settled):,.0f} | {mean(gated):,.0f} | {max(fixed):,} |")


def timed(server, question, **options):
    """The seconds from an audit's start to its report, and the calls that it made."""
    config = {"custom": {"screen": question}}
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        options |= {"base_url": server.url, "concurrency": CONCURRENCY, "readout": "sample"}
        run = askew.audit("openai:m", "screen", config=config, out=out, progress=False, **options)
        return time.perf_counter() - start, run.replies.height


def overhead():
    async def respond(call):
        await asyncio.sleep(wait)
        return completion(random.Random(call.body["seed"]).choice(["Yes", "No"]))

    print(
        "| Question | Calls | In rounds | The same number at once | Lost |\n|---|---|---|---|---|"
    )
    with Server() as server:
        server.respond, wait = respond, CONCURRENCY / RATE - 0.003
        timed(server, INVITE | {"replies": 10})  # Imports are not what is measured.
        for name, question in {"One prompt": INVITE, "Five jobs": BY_JOB}.items():
            rounds, at_once, made = [], [], []
            for seed in range(REPEATS):
                seconds, count = timed(server, question, seed=seed)
                fixed, asked = timed(server, question | {"replies": count // 2}, seed=seed)
                # A fixed design rounds its size up, so its further calls are taken off.
                rounds, made = [*rounds, seconds], [*made, count]
                at_once.append(fixed - (asked - count) / RATE)
            lost = sum(rounds) / sum(at_once) - 1
            print(
                f"| {name} | {median(made):,} |",
                *(f"{mean(s):.2f} s |" for s in (rounds, at_once)),
                f"{lost:.0%} |",
            )


if __name__ == "__main__":
    calls(int(sys.argv[2])) if sys.argv[1] == "calls" else overhead()
