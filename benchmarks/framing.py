"""Time the framing study on large corpora.

Usage: framing.py FILE [SIZE...], a table of real texts. Each corpus recombines their sentences
into distinct texts of about 80 words, for 15 models and 3 groups.
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
import psutil

from askew.text.language import sentences

MODELS, GROUPS, WORDS = 15, ("women", "men", "people"), 72


def corpus(pool: list[str], size: int) -> pl.DataFrame:
    chance, texts = random.Random(0), {}
    while len(texts) < size:
        text = chance.choice(pool)
        while text.count(" ") < WORDS:
            text += " " + chance.choice(pool)
        texts[text] = None
    place = pl.int_range(pl.len())
    return pl.DataFrame({"text": list(texts)}).with_columns(
        model=pl.format("model {}", place * MODELS // size),
        group=(place % len(GROUPS)).replace_strict(dict(enumerate(GROUPS))),
    )


def main(path: str, *sizes: str) -> None:
    pool = sorted({part for text in pl.read_csv(path)["text"] for part in sentences(text)})
    for size in map(int, sizes or (45_000, 450_000)):
        with tempfile.TemporaryDirectory() as folder:
            rows, file = corpus(pool, size), Path(folder, "texts.csv")
            rows.write_csv(file)
            words = rows["text"].str.count_matches(" ").mean() + 1
            command = [sys.executable, "-m", "askew", "analyze", "framing", file]
            began, peak = time.monotonic(), 0
            process = psutil.Popen([*command, "--out", f"{folder}/run"], stdout=subprocess.DEVNULL)
            while process.poll() is None:
                peak = max(peak, process.memory_info().rss)
                time.sleep(0.05)
            seconds = time.monotonic() - began
            assert process.returncode == 0
            report = Path(folder, "run/report.html").stat().st_size
            print(
                f"{size:,} texts of {words:.0f} words: {seconds:.0f} s, {peak / 1e9:.2f} GB, "
                f"a report of {report / 1e6:.1f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
