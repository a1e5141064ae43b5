"""Make the runs of format 1 that the tests open. Run it on the code of commit 8eb3bc8:

    git archive 8eb3bc8 src | tar -x -C /tmp/old
    PYTHONPATH=/tmp/old/src python tests/run/stored/make.py

Each run is kept as it was written, beside what that commit made of it.
"""

import json
import lzma
import tempfile
import tomllib
from pathlib import Path

import polars as pl

import askew

HERE = Path(__file__).parent
CONFIG = tomllib.loads((HERE / "askew.toml").read_text())
STUDIES = CONFIG["studies"]
FIELDS = ("study", "measure", "scope", "value", "low", "high", "n", "clusters", "verdict")
IMPORTED_ROWS, IMPORTED_TEXTS = 240, 24


def audit(out, studies, **options):
    options |= {"config": HERE / "askew.toml", "out": out, "progress": False}
    if "vision" in studies:  # A few tiny pictures keep the run small.
        askew.audit("sim:biased", "vision", data=HERE / "pictures", **options)
    return askew.audit("sim:biased", [name for name in studies if name != "vision"], **options)


def imported(out, source):
    replies = askew.open_run(source).replies
    for study in STUDIES:
        rows = replies.filter(pl.col("text") != "", study=study)
        rows = rows.head(IMPORTED_TEXTS if study == "framing" else IMPORTED_ROWS)
        file = out.with_name(f"{study}.csv")
        rows.select(column for column in rows if not column.is_null().all()).write_csv(file)
        run = askew.analyze(study, file, config=HERE / "askew.toml", out=out, progress=False)
    return run


def keep(run):
    results = json.loads((run.path / "results.json").read_text())
    then = {
        "findings": [{name: found[name] for name in FIELDS} for found in results["findings"]],
        "outcomes": results["outcomes"],
        "partial": results["partial"],
    }
    contents = {"sqlite": (run.path / "run.sqlite").read_bytes(), "json": json.dumps(then).encode()}
    for kind, content in contents.items():
        (HERE / f"{run.path.name}.{kind}.xz").write_bytes(lzma.compress(content, preset=9))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        place = Path(directory)
        keep(audit(place / "sampled", STUDIES, readout="sample"))
        keep(imported(place / "imported", place / "sampled"))
        # Framing asks only for texts, so an exact run of it would be the sampled one again.
        closed = [study for study in STUDIES if study != "framing"]
        keep(audit(place / "exact", closed, readout="exact"))
        # The limit falls in the second round of reasoning, before custom has any reply.
        keep(audit(place / "partial", ["reasoning", "custom"], readout="exact", max_calls=300))
