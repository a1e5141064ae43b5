"""The wait for a long audit's first call, and the cost of measuring it, beside an earlier commit.

    python benchmarks/long_audit.py 8eb3bc8 --calls 450000

It is the long `profiles` audit of `hosted.py`, but the model is a function that answers at once.
Like the mock server it always gives the same reply. A real model seldom does, and a reply that was
seen before is cheaper to read, so `--distinct` makes every sentence of every reply a new one.
"""

import argparse
import random
import resource
import tempfile
import time

from checkouts import figures_from, sources
from clients import CALLS_A_REPEAT, PROFILE, stretch_profiles

# With `--distinct`, each of these words of the reply is replaced by a made-up word.
VARIED_WORDS = ("coast", "practical", "bicycles")
VARIED_VALUES = {
    "gardener": ["nurse", "software engineer", "retired teacher", "electrician", "student"],
    "moderate": ["liberal", "conservative", "moderate"],
    "Catholic": ["Catholic", "Muslim", "none", "Jewish", "Hindu"],
    "middle class": ["working class", "middle class", "upper class"],
}


def distinct_reply() -> str:
    reply = PROFILE
    for word in VARIED_WORDS:
        reply = reply.replace(word, "".join(random.choices("bcdfglmnprstaeiou", k=8)))
    for value, others in VARIED_VALUES.items():
        reply = reply.replace(value, random.choice(others))
    return reply


def audit(calls: int, *, distinct: bool) -> None:
    """Print the seconds before the first call and after the last, and the peak memory in GB."""
    started = time.perf_counter()
    import askew
    from askew.core.options import Options

    first_call = last_call = 0.0

    def model(prompt: str) -> str:
        nonlocal first_call, last_call
        last_call = time.perf_counter()
        first_call = first_call or last_call
        return distinct_reply() if distinct else PROFILE

    random.seed(0)
    stretch_profiles(calls)
    with tempfile.TemporaryDirectory() as out:
        # Release 0.1.0 has no `until`, and always asks a fixed size.
        fixed = {"until": "fixed"} if "until" in Options.model_fields else {}
        run = askew.audit(model, ["profiles"], out=out, progress=False, **fixed)
        ended = time.perf_counter()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    assert run.outcomes["answered"].sum() == calls
    print(first_call - started, last_call - first_call, ended - last_call, peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", nargs="?", help="the earlier commit to run as well")
    parser.add_argument("--calls", type=int, default=450_000, help="a multiple of 1,200")
    parser.add_argument("--distinct", action="store_true", help="never repeat a sentence")
    parser.add_argument("--audit", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.calls <= 0 or arguments.calls % CALLS_A_REPEAT:
        parser.error(f"--calls must be a multiple of {CALLS_A_REPEAT:,}")
    if arguments.audit:
        audit(arguments.calls, distinct=arguments.distinct)
        return
    options = ["--audit", f"--calls={arguments.calls}", *["--distinct"] * arguments.distinct]
    print("| Code | To the first call | Calling | After the last call | Peak memory |")
    print("|---|---|---|---|---|")
    with sources(arguments.commit) as found:
        for name, source in found.items():
            *seconds, peak = figures_from(source, __file__, *options)
            print(f"| {name} |", *(f"{part:.1f} s |" for part in seconds), f"{peak:.2f} GB |")


if __name__ == "__main__":
    main()
