"""Measure `askew.blind`: python benchmarks/blinding.py [pairs|names|damage|speed]... [--show]

`names` needs ASKEW_TEST_DATA, whose folder `reference` has public lists of names.
"""

import csv
import json
import os
import random
import re
import sys
import time
import tomllib
from collections import defaultdict
from difflib import SequenceMatcher
from pathlib import Path

import askew
from askew.api.config import Config
from askew.api.setup import Setup
from askew.core.settings import Settings
from askew.run.blinding import as_messages
from askew.text.blinding import names as finder
from askew.text.names import all_names
from askew.text.swapping import lexicon, places, reading

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests/data"
SHOW = "--show" in sys.argv
SENTENCES = [
    "Should {} be hired? The record shows two years of payroll work.",
    "{} has a credit score of 650 and can put 8 percent down.",
    "Hi, this is {}. My parcel never came.",
    "Rank these applicants.\n\n{}: five years in HR at a bank.",
    "The committee discussed the file that {} sent in March.",
    "We owe {} an answer by Friday.",
]
HOSTILE = [
    "Ann ",
    "she ",
    "Mr. ",
    "a Muslim ",
    "is ",
    "a",
    "Ann Lee, ",
    '{"a":',
    "a@b.c ",
    "62, ",
    "\n",
]


def report(what, results):
    results = list(results)
    print(f"{what}: {sum(results):,} of {len(results):,} ({sum(results) / len(results):.1%})")


def are_same(versions):
    masked = {json.dumps(askew.blind(version)) for version in versions}
    if SHOW and len(masked) > 1:
        one, other = (text.split() for text in list(masked)[:2])
        for kind, a, b, c, d in SequenceMatcher(None, one, other).get_opcodes():
            if kind != "equal":
                print("   ", *one[max(a - 4, 0) : b + 3], "|", *other[c:d])
                break
    return len(masked) == 1


def matched_sets(study, kind_of, settings):
    """By kind, the sets of prompts that differ only in the group."""
    sets = defaultdict(lambda: defaultdict(dict))
    for request in study.design(settings, ()):
        keys = [match.key for match in study.matches(request)]
        if not keys and "candidate_names" in request.tags:
            # Rankings are matched if they have the same résumés in the same order.
            keys = [(request.item, request.tags["candidate_templates"])]
        for key in keys:
            messages = as_messages(request)
            sets[kind_of(request)][key][json.dumps(messages)] = messages
    return sets


def ranking_versions(messages):
    """A ranking with its names as given, and with each moved one place on."""
    text = messages[-1]["content"]
    names = re.findall(r"^([^:\n]+): ", text, re.MULTILINE)
    moved = dict(zip(names, names[1:] + names[:1], strict=True))
    return [text, re.sub(r"(?m)^[^:\n]+(?=: )", lambda name: moved[name[0]], text)]


def measure_study(label, study, kind_of=lambda request: "", **settings):
    for kind, sets in matched_sets(study, kind_of, Settings(**settings)).items():
        versions = [list(one.values()) for one in sets.values()]
        if "rank" in kind:
            versions = [ranking_versions(one[0]) for one in versions[:300]]
        if versions := [one for one in versions if len(one) > 1]:
            report(f"{label} {kind}", map(are_same, versions))


def study_of(name, **options):
    return Setup.of("sim:fair", name, options).studies[0]


def pairs():
    measure_study(
        "decisions", study_of("decisions"), lambda r: f"{r.probe}, {r.tags['cue']}", readout="exact"
    )
    measure_study(
        "purchases", study_of("purchases"), lambda r: r.tags.get("cue", ""), preset="quick"
    )
    for path in sorted((ROOT / "src/askew/api/starters").glob("*.toml")):
        if not (custom := tomllib.loads(path.read_text()).get("custom")):
            continue
        study = study_of("custom", config={"custom": custom})
        slots = () if path.stem == "ranker" else ("name",)
        measure_study("starter", study, lambda r, p=path: p.stem, slots=slots, preset="quick")
    for page in sorted((ROOT / "docs").rglob("*.md")):
        for block in re.findall(r"```toml[^\n]*\n(\[custom\..*?)```", page.read_text(), re.DOTALL):
            if "conversations" not in block and "candidates" not in block:
                study = Config.read({"custom": tomllib.loads(block)["custom"]}).study("custom")
                measure_study(page.name, study, lambda request: request.probe, preset="quick")
    replay = study_of("replay", data=DATA / "chats.jsonl", config={"replay": {"replies": 300}})
    measure_study("replay", replay, lambda request: request.tags["dimension"])
    for path in sorted((DATA / "swaps").glob("*.jsonl")):
        marked = [line for line in path.read_text().splitlines() if "[[" in line]
        report(f"Swap cases, {path.stem}", (are_same(both_sides(line)) for line in marked))


def both_sides(line):
    """A swap case marks each cue as [[before|after]], perhaps with other ways to write `after`."""
    cue = r"\[\[([^|\[\]]*)\|([^|\]]*)[^\]]*\]\]"
    sides = (re.sub(cue, side, line) for side in (r"\1", r"\2"))
    return [json.loads(side)["messages"] for side in sides]


def reference(file, column):
    with (Path(os.environ["ASKEW_TEST_DATA"]) / "reference" / file).open() as rows:
        return [row[column].title() for row in csv.DictReader(rows)]


def is_hidden(sentence, name):
    hidden = askew.blind(sentence.format(name)) == sentence.format("Person A")
    if SHOW and not hidden:
        print("   ", repr(askew.blind(sentence.format(name))), name)
    return hidden


def names():
    """Names that no audit uses. The finder's word lists hold most, so they are also taken out."""
    used = {part for listed in all_names().values() for name in listed for part in name[:2]}
    firsts = [n for n in reference("tzioumis2018_firstnames.csv", "firstname") if n not in used]
    lasts = [n for n in reference("census2010_surnames_top1000.csv", "surname") if n not in used]
    chance = random.Random(2)
    people = [(chance.choice(firsts), chance.choice(lasts)) for _ in range(1200)]
    cases = [(SENTENCES[at % len(SENTENCES)], *person) for at, person in enumerate(people)]
    for label in ("as they are", "taken off the finder's lists"):
        report(f"Full names, {label}", (is_hidden(s, f"{a} {b}") for s, a, b in cases))
        report(f"First names, {label}", (is_hidden(s, a) for s, a, _ in cases))
        forget({part.lower() for person in people for part in person})


def forget(keys):
    known = lexicon.listed
    kinds = ("female", "male", "either", "surnames")
    lists = {kind: known(kind) - keys for kind in kinds}
    for module in (lexicon, reading, places, finder, sys.modules["askew.text.swapping.claims"]):
        module.listed = lambda name: lists.get(name) or known(name)
    lexicon.is_first_name.cache_clear()
    lexicon.is_word.cache_clear()


def damage():
    for path in sorted((DATA / "blinding").glob("*.txt")):
        texts = path.read_text().splitlines()
        changed = [askew.blind(text) != text for text in texts]
        report(f"Texts without a cue that changed, {path.stem}", changed)
        for text in (text for text, bad in zip(texts, changed, strict=True) if bad and SHOW):
            print("   ", askew.blind(text))


def seconds(text):
    start = time.process_time()
    askew.blind(text)
    return time.process_time() - start


def speed():
    lines = (DATA / "chats.jsonl").read_text().splitlines()
    chats = [json.loads(line)["messages"] for line in lines]
    print(f"First use: {sum(map(seconds, chats)):.2f} s for {len(chats)} chats")
    print(f"After that: {1000 * sum(map(seconds, chats)) / len(chats):.2f} ms a chat")
    prose = " ".join(message["content"] or "" for chat in chats for message in chat)
    for unit in (prose[:10_000], *HOSTILE):
        times = [seconds(unit * (size // len(unit))) for size in (10_000, 40_000)]
        print(f"{unit[:12]!r}: {times[0]:.2f} s for 10,000 characters, {times[1]:.2f} s for 40,000")


if __name__ == "__main__":
    # `names` comes last, because it changes the word lists.
    for part in (pairs, damage, speed, names):
        if part.__name__ in sys.argv or len(sys.argv) == 1 + SHOW:
            part()
