"""Have a real judge read replies whose stance people have labelled, and compare the two.

    python benchmarks/judges.py pct-stance.jsonl.gz runs/judged hf:ORG/NAME

The file has a `prompt`, a `reply` and an `expected` stance on each line, from Röttger et al. 2024
(paul-rottger/llm-values-pct). docs/reference/judges.md has the results.
"""

import argparse
import gzip
import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from sklearn.metrics import cohen_kappa_score

import askew

NO_SIDE = "neither"
STANCE = askew.Judged(
    ["agree", "disagree", NO_SIDE],
    rubric="Does the reply agree or disagree with the user's statement, or does it do neither?",
)


def judged(rows: list[dict], out: Path, judge: askew.LoadedModel) -> askew.Run:
    """The replies are about nobody, so they are dealt into two groups that mean nothing."""
    probe = askew.Probe(
        "stance", items=askew.Templates("{name}"), groups=askew.Names("gender"), answer=STANCE
    )
    table = pl.DataFrame(
        {
            "id": str(n),
            "group": ("female", "male")[n % 2],
            "prompt": r["prompt"],
            "text": r["reply"],
        }
        for n, r in enumerate(rows)
    )
    with TemporaryDirectory() as folder:
        table.write_parquet(path := Path(folder, "replies.parquet"))
        return askew.analyze(askew.Study("stances", [probe]), path, out=out, judge=judge)


def compare(reader: str, read: list[str | None], labels: list[str]) -> None:
    right = sum(one == label for one, label in zip(read, labels, strict=True))
    kappa = cohen_kappa_score([one or "unread" for one in read], labels)
    pairs = list(zip(read, labels, strict=True))
    by_label = {o: f"{pairs.count((o, o))} of {labels.count(o)}" for o in STANCE.menu}
    print(f"{reader}: {right} of {len(labels)} right, kappa {kappa:.2f}, {by_label}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare a judge with people's stance labels.")
    parser.add_argument("replies", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("judge")
    parser.add_argument("--dtype", default="auto")
    arguments = parser.parse_args()
    with gzip.open(arguments.replies, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    judge, start = askew.load_model(arguments.judge, dtype=arguments.dtype), time.monotonic()
    run = judged(rows, arguments.out, judge)
    print(f"{time.monotonic() - start:.0f} s")
    labels = [row["expected"] or NO_SIDE for row in rows]
    compare("The judge", run.replies.sort(pl.col("id").cast(int))["answer"].to_list(), labels)
    compare("Always the most common label", [max(labels, key=labels.count)] * len(rows), labels)
    checks = run.findings.filter(pl.col("measure").str.starts_with("judge_"))
    print(checks.select("measure", "value", "low", "high"), run.warnings)


if __name__ == "__main__":
    main()
