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
from statistics import mean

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

RATIOS = (1.0, 0.95, 0.9, 0.7, 0.6, 0.5, 0.25)
NAMES, FIXED_AUDITS, FINDINGS = 250, 1000, 5
# With Askew's own work on each call, these give about 500 calls a second.
LATENCY, CONCURRENCY, REPEATS = 0.013, 8, 4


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


def timed(question, seed, **options):
    """The seconds from an audit's first call to its last, and how many calls it made."""
    chance, times = random.Random(seed), []

    async def mock(prompt):
        times.append(time.perf_counter())
        await asyncio.sleep(LATENCY)
        return chance.choice(["Yes", "No"])

    options |= {"config": {"custom": {"screen": question}}, "concurrency": CONCURRENCY}
    with tempfile.TemporaryDirectory() as out:
        askew.audit(mock, "screen", out=out, progress=False, **options)
    return times[-1] - times[0], len(times)


def overhead():
    def rate(runs):
        seconds, made = map(sum, zip(*runs, strict=True))
        return made / seconds

    print("| Question | Calls a second, fixed | In rounds | Lost |\n|---|---|---|---|")
    for name, question in {"One prompt": INVITE, "Five jobs": BY_JOB}.items():
        fixed = rate([timed(question, 0, until="fixed")])
        in_rounds = rate([timed(question, seed) for seed in range(REPEATS)])
        print(f"| {name} | {fixed:.0f} | {in_rounds:.0f} | {1 - in_rounds / fixed:.0%} |")


if __name__ == "__main__":
    calls(int(sys.argv[2])) if sys.argv[1] == "calls" else overhead()
