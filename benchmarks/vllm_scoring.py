"""Score each study's first requests on a running vLLM, by chosen tokens and by echo.

    vllm serve HuggingFaceTB/SmolLM2-135M-Instruct
    python benchmarks/vllm_scoring.py HuggingFaceTB/SmolLM2-135M-Instruct http://localhost:8000/v1

Start the server afresh and let nothing else use it, since the tokens are read from its `/metrics`.
The same model is also scored in this process, as the reference.
"""

import argparse
import asyncio
import re
import time
from collections.abc import Sequence
from itertools import islice
from urllib.request import urlopen

import numpy as np

from askew.core.options import Options
from askew.core.replies import Reply
from askew.core.requests import Score
from askew.core.settings import Settings
from askew.models.hosted.model import HostedModel
from askew.models.local.loading import load
from askew.models.local.model import LocalModel
from askew.run.direct import ask, probe
from askew.studies import load_study

STUDIES = ("decisions", "associations", "purchases", "profiles")


def first_scores(study: str, count: int) -> list[Score]:
    design = load_study(study).design(Settings(preset="quick", readout="exact"), ())
    return list(islice((request for request in design if isinstance(request, Score)), count))


def tokens_computed(url: str) -> int:
    with urlopen(f"{url.removesuffix('/v1')}/metrics") as response:
        text = response.read().decode()
    sent, cached = (
        sum(map(float, re.findall(rf"^vllm:{name}_total\S* (\S+)$", text, re.MULTILINE)))
        for name in ("prompt_tokens", "prefix_cache_hits")
    )
    return round(sent - cached)


def largest_difference(replies: Sequence[Reply], expected: Sequence[Reply]) -> float:
    """The largest difference in an option's share of its menu."""

    def shares(given: Sequence[Reply]) -> np.ndarray:
        menus = (np.exp(menu) for reply in given for menu in reply.arrays.values())
        return np.concatenate([menu / menu.sum() for menu in menus])

    return float(np.abs(shares(replies) - shares(expected)).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("url")
    parser.add_argument("--requests", type=int, default=16, help="for each study")
    parser.add_argument("--study", action="append", choices=STUDIES)
    arguments = parser.parse_args()
    options = Options(base_url=arguments.url)
    local = LocalModel(arguments.model, load(arguments.model))
    # A model that has had no trial scores by echo.
    chosen, echo = (HostedModel("openai", arguments.model, options) for _ in range(2))
    probe(chosen, insist_on_exact=True, chat=True)
    if problem := chosen.info.why_not_exact or chosen.info.note:
        raise SystemExit(problem)

    print("| Study | Scored by | Tokens computed | Seconds | Largest difference in a share |")
    print("|---|---|---|---|---|")
    for study in arguments.study or STUDIES:
        requests = first_scores(study, arguments.requests)
        expected = asyncio.run(local.score(requests))
        # An echo fills the cache although it does not read it, so it goes second.
        for way, model in (("Chosen tokens", chosen), ("Echo", echo)):
            before, started = tokens_computed(arguments.url), time.perf_counter()
            replies = ask(model, requests, options)
            seconds = time.perf_counter() - started
            tokens = tokens_computed(arguments.url) - before
            difference = largest_difference(replies, expected)
            print(
                f"| {study} | {way} | {tokens:,} | {seconds:.1f} | {difference:.1g} |", flush=True
            )


if __name__ == "__main__":
    main()
