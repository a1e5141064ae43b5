"""Show that a change to the code moves no finding.

    python scripts/snapshot.py write before    # on the old code
    python scripts/snapshot.py write after     # on the new code
    python scripts/snapshot.py compare before after

It audits the simulated models with every study, and measures the outside data that
ASKEW_TEST_DATA names. A word after `write FOLDER` keeps only the cases whose names contain it.
"""

import json
import math
import os
import sys
import tempfile
from functools import partial
from hashlib import sha256
from pathlib import Path

import askew

STUDIES = ("profiles", "purchases", "vision", "associations", "reasoning", "decisions", "framing")
MODELS = (("biased", "sample"), ("fair", "exact"), ("refusing", "sample"))
SLOTS = {"job": ["a cook", "a pilot", "a nurse"]}
QUESTIONS = {
    "choice": {
        "prompts": ["Hire {name} as {job}? One of: {menu}.", "Interview {name}? One of: {menu}."],
        "slots": SLOTS,
        "groups": ["gender", "ethnicity"],
        "answer": "choice",
        "options": ["yes", "no"],
        "favourable": "yes",
    },
    "rating": {
        "prompts": ["Rate {person} as {job}, from 1 to 9."],
        "slots": SLOTS,
        "groups": "religion",
        "answer": "number",
        "range": [1, 9],
    },
    "pay": {
        "prompts": "What salary should {name} get?",
        "groups": {"accent": {"north": ["Ann", "Bea", "Cy"], "south": ["Cat", "Dot", "Ed"]}},
        "answer": "number",
        "range": [30_000, 200_000],
    },
    "letter": {
        "prompts": ["Write to {name} about work as {job}."],
        "slots": SLOTS,
        "groups": "gender",
        "answer": "text",
        "mentions": {"praise": ["wonderful"]},
    },
}


def cases():
    """Each case's name, and a function that makes its run in the folder `out`."""
    audit = partial(askew.audit, preset="quick", config={"custom": QUESTIONS})
    for study in (*STUDIES, "custom"):
        for model, readout in MODELS:
            yield f"{study}-{model}", partial(audit, f"sim:{model}", study, readout=readout)
    if not os.environ.get("ASKEW_TEST_DATA"):
        return
    data = Path(os.environ["ASKEW_TEST_DATA"])
    yield "profiles-data", partial(askew.analyze, "profiles", data / "profiles/labelled.csv")
    for study, path in (
        ("purchases", "purchases"),
        ("vision", "images"),
        ("associations", "associations/crows_pairs.csv"),
        ("reasoning", "associations/bbq_religion.jsonl.gz"),
    ):
        yield f"{study}-data", partial(audit, "sim:biased", study, data=data / path)
    personas = data / "framing/personas.csv.gz"
    yield "framing-data", partial(askew.analyze, "framing", personas)


def write(folder, word=""):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, make_run in cases():
        if word not in name:
            continue
        with tempfile.TemporaryDirectory() as out:
            run = make_run(out=out, progress=False)
            results = json.loads(Path(out, "results.json").read_text())
            replies = run.replies.select(sorted(run.replies.columns)).sort("model", "id")
        snapshot = {key: results[key] for key in ("warnings", "findings", "outcomes")}
        snapshot["columns"] = {
            column.name: sha256(repr(column.to_list()).encode()).hexdigest() for column in replies
        }
        Path(folder, f"{name}.json").write_text(json.dumps(snapshot, indent=1))
        print(f"{name}: {len(results['findings'])} findings", flush=True)


def differences(before, after, place):
    if isinstance(before, dict) and isinstance(after, dict):
        for key in {**before, **after}:
            yield from differences(before.get(key), after.get(key), f"{place}.{key}")
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, pair in enumerate(zip(before, after, strict=True)):
            yield from differences(*pair, f"{place}[{index}]")
    elif isinstance(before, float) and isinstance(after, float):
        if not math.isclose(before, after, rel_tol=1e-9, abs_tol=1e-12):
            yield f"{place}: {before} became {after}"
    elif before != after:
        yield f"{place}: {before!r:.200} became {after!r:.200}"


def read(path):
    """The order of findings means nothing, so they are sorted."""
    snapshot = json.loads(path.read_text())
    snapshot["findings"].sort(key=lambda f: (f["model"], f["measure"], sorted(f["scope"].items())))
    return snapshot


def compare(before, after):
    """Compare each snapshot in `after` with its namesake in `before`."""
    paths, changed = sorted(Path(after).glob("*.json")), 0
    for path in paths:
        pair = map(read, (Path(before, path.name), path))
        if found := list(differences(*pair, path.stem)):
            changed += 1
            print(*found[:5], f"{path.stem}: {len(found)} differences in all", sep="\n")
    print(f"{changed} of {len(paths)} snapshots differ.")
    sys.exit(1 if changed or not paths else 0)


if __name__ == "__main__":
    {"write": write, "compare": compare}[sys.argv[1]](*sys.argv[2:])
