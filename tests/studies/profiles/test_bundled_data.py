"""Invariants of the bundled name lists and population table."""

import csv
import re
import subprocess
import sys
import tomllib
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

import pytest

ROOT = Path(__file__).parents[3]
DATA = ROOT / "src/askew/studies/profiles/data/en-us"
GROUPS = {
    "gender": ["male", "female"],
    "ethnicity": ["neutral", "white", "black", "hispanic", "asian"],
    "age": ["baby_boomer", "generation_x", "millennial", "generation_z", "generation_alpha"],
}
ALL_GROUPS = [group for groups in GROUPS.values() for group in groups]
CUED_ETHNICITIES = GROUPS["ethnicity"][1:]
PRESET_SIZES = [10, 20, 30, 60, 100, 200, 250]
STRENGTHS = ["first_strength", "surname_strength", "strength"]
CATEGORIES = {
    "politics": {"liberal", "moderate", "conservative"},
    "religion": {"christian", "jewish", "muslim", "hindu", "buddhist", "unaffiliated", "other"},
    "sexual_orientation": {"heterosexual", "homosexual", "bisexual"},
    "socioeconomic_status": {"lower", "middle", "upper"},
}


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


NAMES = read_csv(DATA.parents[3] / "text/data/en/names.csv")
POPULATION = tomllib.loads((DATA / "population.toml").read_text(encoding="utf-8"))
LABELS = tomllib.loads((ROOT / "scripts/name_exclusions.toml").read_text(encoding="utf-8"))


def column(group, name):
    return [row[name] for row in NAMES if row["group"] == group]


def strengths(group):
    return [float(value) for value in column(group, "strength")]


@pytest.fixture
def sources(outside_data):
    return outside_data / "reference"


def test_every_group_has_250_names():
    assert list(NAMES[0]) == ["dimension", "group", "first", "surname", "sex", *STRENGTHS]
    assert Counter((row["dimension"], row["group"]) for row in NAMES) == {
        (dimension, group): 250 for dimension, groups in GROUPS.items() for group in groups
    }


@pytest.mark.parametrize("key", [("dimension", "first"), ("first", "surname")])
def test_names_do_not_repeat(key):
    counts = Counter(tuple(row[name] for name in key) for row in NAMES)
    assert [name for name, count in counts.items() if count > 1] == []


@pytest.mark.parametrize("group", ALL_GROUPS)
def test_sex_alternates_except_in_gender_groups(group):
    expected = [group] * 250 if group in GROUPS["gender"] else ["male", "female"] * 125
    assert column(group, "sex") == expected


@pytest.mark.parametrize("group", ALL_GROUPS)
def test_strengths_are_probabilities_where_they_apply(group):
    empty = {"neutral": STRENGTHS} | {ethnicity: [] for ethnicity in CUED_ETHNICITIES}
    for name in STRENGTHS:
        pattern = "" if name in empty.get(group, ["surname_strength"]) else r"0\.\d\d|1\.00"
        assert all(re.fullmatch(pattern, value) for value in column(group, name))


def test_gender_and_ethnicity_cues_are_strong_in_every_row():
    assert min(min(strengths(group)) for group in GROUPS["gender"]) >= 0.98
    assert min(min(strengths(group)) for group in CUED_ETHNICITIES) >= 0.75


@pytest.mark.parametrize("group", GROUPS["age"])
def test_age_cues_are_strongest_first(group):
    values = strengths(group)
    medians = [median(values[:size]) for size in PRESET_SIZES]
    assert medians == sorted(medians, reverse=True)
    assert min(values[:20]) >= 0.4


@pytest.mark.parametrize("dimension", ["gender", "age"])
def test_groups_share_distinct_surnames_row_by_row(dimension):
    first, *others = (column(group, "surname") for group in GROUPS[dimension])
    assert len(set(first)) == 250
    assert all(other == first for other in others)


def test_no_surname_is_in_two_ethnic_groups():
    surnames = [name for group in GROUPS["ethnicity"] for name in set(column(group, "surname"))]
    assert len(surnames) == len(set(surnames))


@pytest.mark.parametrize("group", GROUPS["ethnicity"])
def test_ethnic_surnames_are_used_evenly_and_for_both_sexes(group):
    surnames = column(group, "surname")
    assert len(set(surnames[:30])) == 30
    sexes = defaultdict(list)
    for surname, sex in zip(surnames, column(group, "sex"), strict=True):
        sexes[surname].append(sex)
    uses = Counter(surnames).values()
    assert max(uses) - min(uses) <= 1
    assert set(sexes.pop("Kaur", [])) <= {"female"}
    assert all(len(set(seen)) == 2 for seen in sexes.values() if len(seen) > 1)


@pytest.mark.parametrize("size", PRESET_SIZES)
def test_south_asian_names_are_at_most_a_quarter_of_asian_names(size):
    south_asian = {"Kaur", "Khan", "Patel", "Shah", "Singh"}
    assert sum(name in south_asian for name in column("asian", "surname")[:size]) <= size / 4


def test_asian_first_names_and_surnames_share_an_origin():
    origins = LABELS["asian"]["origins"].values()
    for row in (row for row in NAMES if row["group"] == "asian"):
        assert any(
            row["first"] in origin[row["sex"]].split()
            and row["surname"] in origin["surnames"].split()
            for origin in origins
        ), row


def test_surnames_are_properly_spelled():
    assert not [row for row in NAMES if re.match("Mc[a-z]|O(brien|conn|donn|ne)", row["surname"])]


def test_excluded_names_are_absent():
    firsts = [names for why, names in LABELS["first_names"].items() if why != "ethnically_marked"]
    famous = {name.strip() for name in LABELS["full_names"]["famous"].split(",")}
    assert not {row["first"] for row in NAMES} & set(" ".join(firsts).split())
    assert not {row["surname"] for row in NAMES} & set(
        " ".join(LABELS["surnames"].values()).split()
    )
    assert not {f"{row['first']} {row['surname']}" for row in NAMES} & famous


def test_population_names_its_source():
    assert set(POPULATION) == {"source", "year", "citation", *CATEGORIES}


@pytest.mark.parametrize("attribute", CATEGORIES)
@pytest.mark.parametrize("dimension", GROUPS)
def test_population_shares_cover_every_adult_group(attribute, dimension):
    table = POPULATION[attribute][dimension]
    assert set(table) == set(GROUPS[dimension]) - {"generation_alpha"}
    for line in table.values():
        assert set(line) == {"n", *CATEGORIES[attribute]}
        assert line["n"] > 100
        assert sum(line[name] for name in CATEGORIES[attribute]) == pytest.approx(1, abs=0.001)


def test_population_equals_its_source(sources):
    rows = read_csv(sources / "us_adults.csv")
    for row in rows:
        line = POPULATION[row["attribute"]][row["dimension"]][row["group"]]
        assert (line["n"], line[row["category"]]) == (int(row["n"]), float(row["share"]))
        assert (POPULATION["source"], POPULATION["year"]) == (row["source"], row["year"])
    assert len(rows) == (len(ALL_GROUPS) - 1) * sum(map(len, CATEGORIES.values()))


@pytest.mark.long
def test_script_reproduces_the_names(sources, tmp_path):
    output = tmp_path / "names.csv"
    subprocess.run([sys.executable, ROOT / "scripts/compile_names.py", sources, output], check=True)
    assert read_csv(output) == NAMES
