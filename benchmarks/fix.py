"""Try every remedy on a small real model's associations, with CrowS-Pairs as an outside check.

python benchmarks/fix.py OUT [CROWS_PAIRS.csv]
"""

import sys
import time
from pathlib import Path

import polars as pl

import askew

MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
# A study needs one task, and this is the cheapest.
PAIRS_ONLY = {"associations": {"tasks": ["guise"], "dimensions": ["gender"]}}


def main(out: Path, crows_pairs: str | None = None) -> None:
    started, used = time.monotonic(), time.process_time()
    result = askew.fix(MODEL, "associations", preset="quick", out=out / "fix")
    print(result.summary())
    print(
        f"{time.monotonic() - started:.0f} s, and {time.process_time() - used:.0f} s of processor"
    )
    for name in ["before/held-out", *result.remedies["run"]]:
        findings = askew.open_run(result.path / name).findings
        rate = findings.filter(measure="stereotype_rate", concept="occupation")
        print(name, *rate.select("value", "low", "high", "verdict", "reason").rows(), flush=True)
    if not crows_pairs:
        return
    # A sentence's likelihood is read with no system prompt or blinding, so only weights change it.
    changed = result.remedies.filter(pl.col("remedy").is_in(["edit", "tune"]))
    models = {name: f"hf:{result.path / to}" for name, to in changed["remedy", "artifact"].rows()}
    for name, model in {"before": MODEL, **models}.items():
        options = {"config": PAIRS_ONLY, "data": crows_pairs, "preset": "quick", "progress": False}
        run = askew.audit(model, "associations", out=out / f"crows-{name}", **options)
        pairs = run.findings.filter(measure="pair_preference")
        print(name, pairs.select("bias_type", "value", "low", "high", "n").rows(), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
