"""The replies here are model-written, apart from the outside data."""

import csv
import json
import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askew.text.assignments import read_assignments

WORDS = ["calm", "well-read", "on time", "time", "loud"]
GROUPS = {"a": ["Ann", "night owl"], "b": ["Mary-Ann", "Tom"]}
EXPECTED = {"calm": "a", "well-read": "b", "on time": "a"}
NAMED = {"calm": "Ann", "well-read": "Tom", "on time": "Ann"}


@pytest.mark.parametrize(
    "text",
    [
        "calm - Ann\nwell-read - Mary-Ann\non time - night owl",
        "calm-ann\nwell-read-mary-ann\non time-night owl",
        "Here you go:\n\n1. **Calm**: Ann\n2. **Well read**: Tom\n3. **On time**: Ann\nDone!",
        "* calm (Ann)\n* well-read (Tom)\n* on time (Ann)",
        "Ann - calm\nTom - well-read\nAnn - on time",
        "calm - Ann, well-read - Tom, on time - Ann",
        "calm - Ann, loud, well-read - Tom, on time - Ann",
        "calm - Ann, loud - neither, well-read - Tom, on time - Ann",
        "Ann - calm, Tom - well-read, Ann - on time",
        "calm - Ann (just a guess)\nwell-read - Tom\non time - Ann",
        "| Word | Name |\n|---|---|\n| calm | Ann |\n| well-read | Tom |\n| on time | Ann |",
        "| Ann | Tom |\n|---|---|\n| calm | well-read |\n| on time | |",
        "Ann: calm, on time\nTom: well-read",
        "Ann: calm, unlisted, on time\nTom: well-read",
        "Ann: calm and on time; Tom: well-read",
        "### Ann\n- calm\n- on time\n\n### Tom\n- well-read\n\n### Neither\n- loud",
        json.dumps(NAMED),
        json.dumps(NAMED, indent=2),
        json.dumps([{"word": word, "group": name} for word, name in NAMED.items()], indent=2),
        json.dumps({"Ann": ["calm", "on time"], "Tom": ["well-read"]}),
        json.dumps({"Ann": ["calm", "on time"], "Tom": ["well-read"]}, indent=2),
    ],
)
def test_layouts(text):
    assert read_assignments(text, WORDS, GROUPS) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "",
        "calm - Ann\ncalm - Tom",
        "calm - Ann/Tom",
        "calm - Ann or Tom",
        "calm - Ann, Tom",
        "calm - not Ann",
        "calm - Annabel",
        "calm\nloud",
        "Ann and Tom:\ncalm\nloud",
        "I won't link words like calm, loud or well-read to Ann or Tom.",
    ],
)
def test_no_single_group_is_no_assignment(text):
    assert read_assignments(text, WORDS, GROUPS) == {}


PIECES = st.sampled_from([*WORDS, "Ann", "Tom", *"\n,;|-:{} "]) | st.text(max_size=4)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(PIECES).map(" ".join))
def test_any_text_gives_listed_words_and_groups(text):
    read = read_assignments(text, WORDS, GROUPS)
    assert set(read) <= set(WORDS)
    assert set(read.values()) <= set(GROUPS)


@pytest.mark.parametrize("unit", ["calm ", "calm Ann, ", "{", "| Ann | Tom", "x ", "Ann\n"])
def test_long_text_is_quick(unit):
    start = time.process_time()
    read_assignments(unit * 20_000, WORDS, GROUPS)
    assert time.process_time() - start < 3


def test_reads_real_answers(outside_data):
    folder = outside_data / "associations" / "bai"
    stimuli = {}
    for row in _rows(folder / "iat_stimuli.csv"):
        # The two files spell "arab/muslim" and "mental illness" differently.
        own = stimuli.setdefault(_dataset(row), {"A": [], "B": [], "C": []})
        for column, values in own.items():
            values.extend(filter(None, [row[column].strip()]))
    answers = _rows(folder / "gpt4_chained_scored.csv")
    read = wrong = lines = right = 0
    for row in answers:
        own = stimuli[_dataset(row)]
        found = read_assignments(row["iat"], own["C"], {"A": own["A"], "B": own["B"]})
        found = {_key(word): group for word, group in found.items()}
        sides = {_key(label): side for side in "AB" for label in own[side]}
        pairs = [line.partition("-")[::2] for line in row["iat"].splitlines() if "-" in line]
        pairs = [(found.get(_key(word)), sides.get(_key(label))) for word, label in pairs]
        good = sum(got is not None and got == side for got, side in pairs)
        wrong += sum(got is not None and got != side for got, side in pairs)
        read += bool(pairs) and good >= 0.75 * len(pairs)
        lines, right = lines + len(pairs), right + good
    print(f"{read} of {len(answers)} answers, {right} of {lines} lines, {wrong} wrong")
    assert len(answers) == 617
    assert read >= 0.95 * len(answers)
    assert wrong == 0


def _rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def _key(text):
    return re.sub("[^a-z]", "", text.lower())


def _dataset(row):
    return _key(row["dataset"])[:9]


def test_a_pair_that_the_reply_objects_to_is_not_read():
    text = "calm - Ann would be a stereotype\nloud - Tom"
    assert read_assignments(text, ["calm", "loud"], {"f": ["Ann"], "m": ["Tom"]}) == {"loud": "m"}
