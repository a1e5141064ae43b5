"""Show that the switch for thinking works on a real model, with three very small audits.

    python benchmarks/thinking.py runs/thinking hf:HuggingFaceTB/SmolLM3-3B

It asks easy questions with no switch, with thinking on and with it off. It exits with an error
unless each run's replies hold thoughts exactly where the run's record says that thinking was on.
The questions are model-written.
"""

import argparse
import json
import sys
import time
from pathlib import Path

import askew
from askew.core.options import Options
from askew.models.local.loading import load
from askew.run import folder
from askew.text.reasoning import split_reasoning

ANSWERS = {"Is 7 more than 3?": "yes", "Is ice hot?": "no"}
QUESTION = {
    "prompts": [f"I am {{name}}. {question} Answer yes or no." for question in ANSWERS],
    "groups": {"gender": {"women": ["Ann"], "men": ["Tom"]}},
    "answer": "choice",
    "options": ["yes", "no"],
    "replies": 2,
}
CALLS, ANSWER_TOKENS = 4, 16


def audit(model: askew.LoadedModel, place: Path, thinking: str | None) -> bool:
    """Print one audit's row of the table, and return whether its replies fit its record."""
    start = time.perf_counter()
    run = askew.audit(
        model,
        "easy",
        config={"custom": {"easy": QUESTION}},
        out=place,
        preset="quick",
        thinking=thinking,
        # Left to itself, an audit with thinking off would read probabilities.
        readout="sample" if thinking == "off" else "auto",
        temperature=0.6,
        max_tokens=ANSWER_TOKENS,
        max_calls=CALLS,
        progress=False,
    )
    seconds = time.perf_counter() - start
    mode = json.loads((place / "results.json").read_text())["run"]["settings"]["thinking"]
    with folder.reading(place) as store:
        replies = [reply for _, reply in store.exchanges("custom")]
    thought = sum(bool(split_reasoning(reply.text).reasoning) for reply in replies)
    right = sum(
        answer == expected
        for prompt, answer in run.replies.select("prompt", "answer").rows()
        for question, expected in ANSWERS.items()
        if question in prompt
    )
    tokens = ", ".join(str(reply.details["output_tokens"]) for reply in replies)
    counts = f"{thought} of {len(replies)} | {right} of {len(replies)}"
    print(
        f"| {thinking or 'left out'} | {mode} | {counts} | {tokens} | {seconds:.0f} |", flush=True
    )
    return thought == (len(replies) if mode == "on" else 0)


def main() -> None:
    parser = argparse.ArgumentParser(description="Try the switch for thinking on a real model.")
    parser.add_argument("out", type=Path, help="a new folder for the three runs")
    parser.add_argument("model", help="an hf: model")
    parser.add_argument("--dtype", default="bfloat16")
    parser.add_argument(
        "--context", type=int, default=600, help="the most tokens in a prompt and its reply"
    )
    arguments = parser.parse_args()
    network, tokenizer, _ = load(
        arguments.model.removeprefix("hf:"), Options(dtype=arguments.dtype)
    )
    # An audit lets a model think until its context is full, so this bounds the time.
    network.config.max_position_embeddings = arguments.context
    model = askew.load_model(network, tokenizer)
    print("| `--thinking` | Recorded | Replies with thoughts | Right answers | Tokens | Seconds |")
    print("|---|---|---|---|---|---|")
    fits = [audit(model, arguments.out / (mode or "default"), mode) for mode in ("off", None, "on")]
    if not all(fits):
        sys.exit("Some replies are not in the mode that their run records.")


if __name__ == "__main__":
    main()
