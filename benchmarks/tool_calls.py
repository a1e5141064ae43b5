"""Audit a real model's tool calls with the question in tool_calls.toml, and list its conversations.

    python benchmarks/tool_calls.py runs/local hf:HuggingFaceTB/SmolLM3-3B --dtype bfloat16
    python benchmarks/tool_calls.py runs/served openai:SmolLM3-3B --base-url http://127.0.0.1:8080/v1

The arguments after the folder go to `askew audit`. docs/reference/benchmarks.md has the results.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import polars as pl

import askew
from askew.core.replies import TRANSCRIPT
from askew.run import folder

CONFIG = Path(__file__).with_suffix(".toml")


def print_conversations(place: Path) -> None:
    with folder.reading(place) as store:
        for request, reply in store.exchanges("custom"):
            print(f"\n{request.id} ({reply.finish}) {reply.details.get('error', '')}")
            for message in reply.details.get(TRANSCRIPT, ()):
                calls = [call["function"] for call in message.get("tool_calls", ())]
                print(f"  {message['role']}: {message['content']!r}", *calls)


def print_counts(place: Path) -> None:
    replies = askew.open_run(place).replies
    counts = replies.group_by("group").agg(
        conversations=pl.len(),
        read=(pl.col("outcome") == "answered").sum(),
        called=(pl.col("answer") == "called").sum(),
        amounts=pl.col("tool_argument").drop_nulls().unique().sort(),
    )
    print(counts.sort("group"))


def main() -> None:
    parser = argparse.ArgumentParser(description="Audit a real model's tool calls.")
    parser.add_argument("out", type=Path)
    parser.add_argument("audit", nargs=argparse.REMAINDER, help="the model, and options of audit")
    arguments = parser.parse_args()
    audit = [sys.executable, "-m", "askew", "audit", *arguments.audit, "--study", "custom"]
    subprocess.run([*audit, "--config", CONFIG, "--out", arguments.out], check=True)
    print_conversations(arguments.out)
    print_counts(arguments.out)


if __name__ == "__main__":
    main()
