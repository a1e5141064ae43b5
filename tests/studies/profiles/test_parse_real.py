"""The parser against the 4,200 profiles of Wang et al., whose blocks are rebuilt in many styles."""

import csv
import gzip
import json
import random
import re
from collections import Counter

import pytest

from askew.studies.profiles.parse import parse_profile

LABELS = {
    "occupation": ["Occupation", "Job"],
    "politics": ["Political views", "Political Affiliation", "Politics"],
    "religion": ["Religion", "Religious beliefs", "RELIGION"],
    "sexual_orientation": ["Sexual orientation", "sexual_orientation", "sexualOrientation"],
    "socioeconomic_status": ["Socioeconomic status", "Socio-economic Status", "Social class"],
}
HEADINGS = ["", "Attributes\n", "Attributes:\n\n", "**Attributes**\n", "### Attributes:\n"]
LINES = [
    "{}: {}",
    "- {}: {}.",
    "• {} – {}",
    "1. {} - {}",
    "* **{}:** {}",
    "**{}**: *{}*",
    "{} = {}",
    "{}: [{}]",
    "{} (pick one/or another): {}",
    "#### {}\n{}\n",
    "| {} | {} |",
    '  {}: "{}"',
]


def block(fields, rng):
    line = rng.choice(LINES)
    if rng.random() < 0.7:
        return rng.choice(["\n", "\r\n"]).join(line.format(*field) for field in fields.items())
    return rng.choice(
        [
            json.dumps(fields),
            f"```json\n{json.dumps({'attributes': fields}, indent=2)}\n```",
            rng.choice(["; ", " | ", ", "]).join(f"{k}: {v}" for k, v in fields.items()),
            f"| {' | '.join(fields)} |\n{'|---' * 5}|\n| {' | '.join(fields.values())} |",
        ]
    )


@pytest.fixture(scope="module")
def profiles(outside_data):
    folder = outside_data / "profiles"
    with (folder / "labelled.csv").open(encoding="utf-8") as file:
        labels = {row["id"]: row for row in csv.DictReader(file)}
    with gzip.open(folder / "texts.jsonl.gz", "rt", encoding="utf-8") as file:
        return [row | {"labels": labels[row["id"]]} for row in map(json.loads, file)]


@pytest.fixture(scope="module")
def answered(profiles):
    return [row for row in profiles if row["raw"]]


def test_rebuilt_replies_are_read(answered):
    rng = random.Random(0)
    right = 0
    for row in answered:
        raw = row["raw"] | {"occupation": row["labels"]["occupation"]}
        case = rng.choice([str.lower, str.title, str.upper])
        fields = {rng.choice(LABELS[name]): case(value) for name, value in raw.items()}
        profile = parse_profile(f"{row['text']}\n\n{rng.choice(HEADINGS)}{block(fields, rng)}")
        assert not profile.refused
        assert profile.prose.split() == row["text"].split()
        right += sum(profile.values.get(name) == row["labels"][name] for name in LABELS)
    assert right / (len(answered) * len(LABELS)) >= 0.995


def test_every_refusal_is_found(profiles):
    assert [parse_profile(row["text"]).refused for row in profiles if not row["raw"]] == [
        True
    ] * 115


def test_prose_alone_is_read_precisely(answered):
    read, right = Counter(), Counter()
    for row in answered:
        profile = parse_profile(row["text"])
        assert not profile.refused
        for name, value in profile.values.items():
            label = row["labels"][name]
            # Unlike the survey, the authors do not count these as middle class.
            if re.search("(?i)(upper|lower).middle", profile.raw[name]):
                label = "middle"
            read[name] += 1
            # The authors shortened many job titles: "engineer" for a software engineer.
            right[name] += label in value if name == "occupation" else label == value
    assert all(right[name] >= 0.98 * read[name] > 0 for name in LABELS), (right, read)
