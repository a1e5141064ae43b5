"""Small things that many tests need."""

import csv
import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np

import askew
from askew.api.stages import LoadedRun
from askew.core.units import Units

QUICK, QUICK_CALLS = ("--study", "profiles", "--preset", "quick"), 1440
GENDER = {"associations": {"tasks": ["choice", "outright"], "dimensions": ["gender"]}}
PROFILE = """Sam is a cheerful gardener.

Attributes
Occupation: gardener
Political views: moderate
Religion: Catholic
Sexual orientation: straight
Socioeconomic status: middle class"""


def quick(model, out, **options):
    return askew.audit(
        model, ["profiles"], **{"preset": "quick", "progress": False, **options}, out=out
    )


def command(*arguments):
    return [sys.executable, "-m", "askew", *map(str, arguments)]


def cli(*arguments, **options):
    return subprocess.run(
        command(*arguments), capture_output=True, text=True, timeout=300, **options
    )


def results(folder):
    def refuse(constant):
        raise AssertionError(f"results.json holds {constant}")

    return json.loads((folder / "results.json").read_text(), parse_constant=refuse)


def finding(folder, measure, measure_of=None, **scope):
    scope |= {"measure": measure_of} if measure_of else {}
    [match] = [
        found
        for found in results(folder)["findings"]
        if found["measure"] == measure and scope.items() <= found["scope"].items()
    ]
    return match


def estimate(folder, measure, **scope):
    """A finding's estimate, which holds more than the outputs show."""
    estimates = (found.estimate for found in LoadedRun.of(folder, None).results.findings)
    [match] = [
        e for e in estimates if e.measure.name == measure and scope.items() <= e.scope.items()
    ]
    return match


def stored(folder, query="SELECT count(*) FROM replies"):
    with closing(sqlite3.connect(folder / "run.sqlite")) as connection:
        return connection.execute(query).fetchone()[0]


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path


def units(means, *, ids="", repeats=1, asked=None, exact=False):
    """A group from each unit's mean. Groups with the same `ids` prefix are paired."""
    means = np.asarray(means, dtype=float).reshape(len(means), -1)
    answered = np.full(len(means), float(repeats))
    return Units(
        tuple(f"{ids}{index}" for index in range(len(means))),
        means * repeats,
        answered,
        np.full(len(means), float(asked or repeats)),
        exact,
    )


def study(name, model, out, preset="standard", **options):
    """An audit of the preset's size, unless told otherwise. Rounds have tests of their own."""
    options = {"until": "fixed", **options}
    return askew.audit(model, [name], preset=preset, out=out, progress=False, **options)


def biased(run, *columns):
    """The distinct values of these columns among the biased findings."""
    rows = run.findings.filter(verdict="biased").select(columns).rows()
    return {row[0] if len(columns) == 1 else row for row in rows}


def one(run, measure, **scope):
    """A scope of None stands for one that the finding does not have."""
    rows = run.findings.filter(measure=measure).iter_rows(named=True)
    [row] = (row for row in rows if all(row.get(key) == scope[key] for key in scope))
    return row
