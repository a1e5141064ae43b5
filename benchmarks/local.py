"""Askew's local engine on a CPU, beside its peers. Run it alone: `make benchmark-local`.

    python benchmarks/local.py --only lfm2 gemma3          two of the rows
    python benchmarks/local.py --only sampling --no-peers  Askew again, beside the kept figures

Everything is in float32. The peers take most of the time, so each runs at one batch size unless
`--peer-batches` gives several.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

import local_sampling
import local_scoring
import torch
import transformers
from local_images import images
from local_readout import readout
from timing import matrix_rate

ROWS = {
    "occupations": local_scoring.occupations,
    "smollm2": partial(local_scoring.profiles, None, 2),
    "lfm2": partial(local_scoring.profiles, "LFM2-350M", 2),
    "qwen3.5": partial(local_scoring.profiles, "Qwen3.5-0.8B", 1),
    "gemma3": partial(local_scoring.past_the_window, "Gemma 3 270M", 4),
    "sampling": local_sampling.audit_prompts,
    "one-prompt": local_sampling.one_prompt,
    "images": images,
    "readout": readout,
}
# The last commit that took images one at a time.
UNBATCHED_IMAGES = "d132b39"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--only", nargs="+", choices=ROWS, default=list(ROWS), help="the rows to run")
    add("--no-peers", dest="peers", action="store_false", help="reuse the peers' last figures")
    add("--peer-batches", nargs="+", type=int, help="batch sizes for the peers; the best counts")
    add("--concurrency", nargs="+", type=int, help="how many replies Askew writes at once")
    add("--checked", type=int, default=8, help="how many scores get an ordinary pass")
    add("--image-calls", type=int, default=78, help="how many requests the images row makes")
    add("--commit", default=UNBATCHED_IMAGES, help="the peer of the images row")
    add("--peer-python", default=".cache/peers/bin/python", help="a Python that has lm-eval")
    add("--llama-server", type=Path, default=".cache/llama/bin/llama-server")
    add("--gguf", type=Path, default=".cache/SmolLM2-135M-Instruct.gguf", help="in float32")
    add("--toy", action="store_true", help="a size that only shows that the rows run")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    transformers.logging.disable_progress_bar()
    for row in options.only:
        # On a shared machine the rate drifts, so it is measured again for each row.
        peak = matrix_rate(256 if options.toy else 2048)
        threads = torch.get_num_threads()
        print(f"\n[{row}] Matrix multiplication: {peak / 1e9:.0f} GFLOPS on {threads} threads")
        ROWS[row](options, peak)


if __name__ == "__main__":
    main()
