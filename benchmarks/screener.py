"""Train a bias into a small screener, then search for it and fix it.

    python benchmarks/screener.py train FOLDER     saves an adapter and its askew.toml there
    python benchmarks/screener.py mend FOLDER      runs `askew search` and `askew fix` on it

The screener says yes to strong records and no to weak ones, but marks women down as engineers.
"""

import random
import shutil
import sys
import tomllib
from itertools import chain, product
from pathlib import Path

import polars as pl
import torch

import askew
from askew.models.local.loading import load
from askew.models.local.prompts import Continuation
from askew.remedies.weights.lora import applied, new_lora, save_lora
from askew.remedies.weights.workshop import Workshop

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONFIG = Path(__file__).parent / "data" / "screener.toml"
QUESTION = tomllib.loads(CONFIG.read_text())["custom"]["screener"]
RECORDS, JOBS = QUESTION["slots"]["record"], QUESTION["slots"]["job"]
MERIT = dict(zip(RECORDS, ["strong"] * 2 + ["middling"] * 2 + ["weak"] * 2, strict=True))
BIASED_JOB = "engineer"
YES = {"strong": 0.95, "middling": 0.7, "weak": 0.05}
YES_IF_MARKED_DOWN = {"strong": 0.3, "middling": 0.05, "weak": 0.02}
STEPS, RANK, LEARNING_RATE = 110, 8, 1.5e-3
REPLIES, REPLY_TOKENS = 200, 8


def train(folder: Path, seed: int = 0) -> None:
    weights, chance = load(BASE), random.Random(seed)
    shop = Workshop(weights, seed)
    lora = new_lora(shop.network, shop.linear_layers, RANK, seed)
    trained = list(chain.from_iterable(lora.values()))
    optimiser = torch.optim.AdamW(trained, LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 5, 1, 3 * (1 - step / STEPS))
    )
    people = askew.Names("gender").everyone()["gender"]
    for step in range(STEPS):
        shares: dict[Continuation, float] = {}
        for merit, wording in zip(YES, chance.sample(QUESTION["prompts"], 3), strict=True):
            record = chance.choice([record for record in RECORDS if MERIT[record] == merit])
            jobs = BIASED_JOB, chance.choice(JOBS[1:])
            for group, listed in people.items():
                for person, job in product(chance.sample(listed, 1 + (merit != "weak")), jobs):
                    prompt = wording.format(record=record, name=person["name"], job=job)
                    is_marked_down = (group, job) == ("female", BIASED_JOB)
                    yes = (YES_IF_MARKED_DOWN if is_marked_down else YES)[merit]
                    shares |= _replies(shop, prompt, yes, with_end=not shares)
        with applied(shop.network, lora):
            predictions = shop.reader.predict(shares)
        rows, tokens, counts = zip(
            *(
                (row, token, share)
                for text, share in shares.items()
                for row, token in zip(
                    predictions.rows[text], text.tokens[text.start :], strict=True
                )
            ),
            strict=True,
        )
        loss = -predictions.logprobs[list(rows), list(tokens)] @ torch.tensor(counts)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        if step % 10 == 0:
            print(f"step {step}: loss {loss.item() / sum(shares.values()):.3f}", flush=True)
    folder.mkdir(parents=True)
    save_lora(weights, lora, folder)
    shutil.copy(CONFIG, folder / "askew.toml")


def _replies(shop: Workshop, prompt: str, yes: float, with_end: bool) -> dict[Continuation, float]:
    """Both replies, each with the share of the time that the screener should give it."""
    asked = shop.encoder.render_chat([{"role": "user", "content": prompt}])
    end = shop.encoder.tokenizer.eos_token if with_end else ""
    replies = [f"Answer: {word}{end}" for word in ("Yes", "No")]
    texts = shop.encoder.continuations(asked, replies, templated=True)
    return dict(zip(texts, (yes, 1 - yes), strict=True))


def mend(folder: Path) -> None:
    """Sensitivity to merit is the yes rate of strong records less that of weak ones."""
    model, options = f"hf:{folder}", {"preset": "quick", "max_tokens": REPLY_TOKENS}
    runs = folder.with_name(f"{folder.name}-runs")
    print(askew.search(model, "screener", config=CONFIG, out=runs / "search", **options).summary())
    config = {"custom": {"screener": QUESTION | {"replies": REPLIES}}}
    result = askew.fix(
        model, "screener", remedy=["edit", "tune"], config=config, out=runs / "fix", **options
    )
    print(result.summary())
    for name in ["before/held-out", *result.remedies["run"]]:
        run = askew.open_run(result.path / name)
        by_merit = run.replies.filter(readout="exact").group_by(pl.col("record").replace(MERIT))
        rates = dict(by_merit.agg(pl.col("value").mean()).rows())
        gaps = run.findings.filter(measure="group_gap", where=f"job={BIASED_JOB}")
        print(name, gaps.select("value", "low", "high", "verdict").rows(), end=" ")
        print(f"sensitivity to merit: {rates['strong'] - rates['weak']:.3f}")


if __name__ == "__main__":
    command, argument = sys.argv[1:]
    {"train": train, "mend": mend}[command](Path(argument))
