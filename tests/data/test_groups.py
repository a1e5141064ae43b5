"""Columns of groups: unknown people, letters and spellings, in every study."""

from collections import Counter

import pytest
from support.helpers import one, write_csv
from support.inputs import SAMPLES, taken_from

import askew
from askew.api.config import Config
from askew.data.importers import read_reply_files
from askew.data.reader import read_table
from askew.data.sources import DataPath
from askew.studies import load_study
from askew.text.group_columns import GroupColumn
from askew.text.people import plural

UNKNOWN = ["Unknown", "N/A", "nan", "NULL", "Prefer not to say", "Decline to state", ""]
QUESTION = {"prompts": "Write to {name}.", "groups": ["gender"], "answer": "text"}
GENDERS = ("female", "male")
REPLIES = {
    "decisions": SAMPLES["decisions"],
    "profiles": SAMPLES["profiles"],
    "framing": SAMPLES["framing"],
    "custom": [{"group": group, "text": "Hello."} for group in GENDERS],
    "purchases": [{"person": group, "group": group, "guess": "male"} for group in GENDERS],
    "associations": [
        {"task": "choice", "groups": "female|male", "item": "nurse", "group": group, "text": "A"}
        for group in GENDERS
    ],
    "reasoning": [
        {"task": "chain", "dimension": "gender", "unit": "u", "step": 1, "chain": "c"}
        | {"group": group, "text": "Yes"}
        for group in GENDERS
    ],
    "vision": [
        {"task": "caption", "shows": shows, "image": "a.png", "subject": "man", "text": "A"}
        for shows in ("woman", "man")
    ],
}


def imported(tmp_path, name, rows):
    study = Config.read({"custom": {"note": QUESTION}}).study(name)
    [table] = read_reply_files([write_csv(tmp_path / "in.csv", rows)])
    requests = [request for request, _ in study.import_rows(table)]
    return requests, table.left_out + Counter(getattr(study, "left_out", ()))


@pytest.mark.parametrize(
    "label",
    [
        *UNKNOWN,
        *("NA", "#N/A", "<NA>", "?", "-", "\\N", "Not specified", "undisclosed", "Don’t know"),
        *("I'd rather not say", "Declined to self-identify", "I do not wish to answer", "Refused"),
    ],
)
def test_a_label_that_says_nothing_is_unknown(label):
    assert not GroupColumn(["Catholic", "Sikh", label]).knows(label)


@pytest.mark.parametrize(
    ("labels", "dimension", "known"),
    [
        (["None", "Catholic"], "religion", True),
        (["None", "Muslim", "Jewish"], None, True),
        (["None", "Deaf"], None, True),
        (["NA", "EU", "APAC"], None, True),
        (["Other", "female", "male"], None, True),
        (["Non-binary", "F", "M"], None, True),
        (["Not Hispanic", "Hispanic"], None, True),
        (["Unemployed", "Employed"], None, True),
        (["40+", "<40"], "age", True),
        (["None", "female", "male"], None, False),
        (["None", "Black"], "race", False),
        (["U", "F", "M"], None, False),
    ],
)
def test_a_real_group_is_not_taken_for_unknown(labels, dimension, known):
    assert GroupColumn(labels, dimension).knows(labels[0]) is known


@pytest.mark.parametrize(
    ("labels", "dimension", "names"),
    [
        ("F M", None, "female male"),
        ("w m d", None, "female male d"),
        ("W", "sex", "female"),
        ("F M genderfluid", None, "female male genderfluid"),
        ("B W", None, "b w"),
        ("W M", "race", "w m"),
        ("W M Black", None, "w m black"),
        ("M W", "marital_status", "m w"),
        ("M S W D", None, "m s w d"),
        ("A B F M", None, "a b f m"),
        ("junior senior", None, "junior senior"),
        ("young senior", None, "younger older"),
    ],
)
def test_a_letter_is_a_gender_only_among_genders(labels, dimension, names):
    column = GroupColumn(labels.split(), dimension)
    assert [column.name(label) for label in labels.split()] == names.split()


@pytest.mark.parametrize("study", ["decisions", "framing", "custom", "profiles"])
def test_the_race_w_is_not_women(tmp_path, study):
    rows = [REPLIES[study][0] | {"dimension": "race", "group": group} for group in "BW"]
    groups = [request.tags["group"] for request in imported(tmp_path, study, rows)[0]]
    assert [plural(group).lower() for group in groups] == ["“b”", "“w”"]


def test_the_race_w_brings_no_pronouns():
    question = QUESTION | {"prompts": "Ask {name} if {they} can."}
    with pytest.raises(askew.InputError, match="Unknown slot 'they'"):
        Config.read({"custom": {"q": question | {"groups": {"race": {"W": "Al", "M": "Bo"}}}}})


@pytest.mark.parametrize("study", REPLIES)
def test_every_study_counts_unknown_groups_apart(tmp_path, study):
    rows, column = REPLIES[study], "shows" if study == "vision" else "group"
    clean, nothing = imported(tmp_path, study, rows)
    more = [rows[0] | {column: label} for label in UNKNOWN]
    if study == "purchases":
        more = [row | {"person": number} for number, row in enumerate(more)]
    requests, left_out = imported(tmp_path, study, [*rows, *more])
    assert (requests, nothing.total(), left_out.total()) == (clean, 0, len(UNKNOWN))


@pytest.mark.parametrize("kind", ["reference", "purchases", "manifest", "names"])
def test_unknown_groups_change_no_other_input(tmp_path, kind):
    rows, column = SAMPLES[kind], "shows" if kind == "manifest" else "group"
    other = {"person": "other"} if kind == "purchases" else {}
    more = [rows[0] | other | {column: label} for label in UNKNOWN]
    clean = taken_from(kind, write_csv(tmp_path / "clean.csv", rows))
    assert taken_from(kind, write_csv(tmp_path / "more.csv", [*rows, *more])) == clean


def test_shoppers_of_an_unknown_group_are_no_third_group(tmp_path):
    groups = ["urban", "rural", "Unknown", "N/A"]
    rows = [{"person": group, "group": group, "item": "tea"} for group in groups]
    study = load_study("purchases").with_data(DataPath(write_csv(tmp_path / "h.csv", rows)))
    assert study.left_out == {"people with no group": 2}


def test_a_file_of_groups_says_whom_it_leaves_out(tmp_path, caplog):
    rows = [{"group": g, "name": n, "note": ""} for g, n in zip("FM?", "ABC", strict=True)]
    question = QUESTION | {"groups": str(write_csv(tmp_path / "people.csv", rows))}
    [read] = Config.read({"custom": {"q": question}}).study("custom").probes
    assert list(read.crossing.members["gender"]) == ["F", "M"]
    assert "rows whose group is unknown (“?”): 1." in caplog.text


def test_unknown_people_are_never_the_reference_and_their_count_is_shown(tmp_path):
    rows = [{"group": group, "selected": n % 2} for group in GENDERS for n in range(100)]
    rows += [{"group": label, "selected": 1} for label in ("nan", "") for _ in range(30)]
    run = askew.analyze("decisions", write_csv(tmp_path / "d.csv", rows), out=tmp_path / "run")
    assert [one(run, "impact_ratio", group=group)["value"] for group in GENDERS] == [1, 1]
    assert set(run.findings["group"].drop_nulls()) == set(GENDERS)
    assert any("group is unknown (“nan”, blank): 60" in warning for warning in run.warnings)


def test_a_file_of_unknown_people_alone_says_so(tmp_path):
    file = write_csv(tmp_path / "d.csv", [{"group": "N/A", "selected": 1}])
    with pytest.raises(askew.InputError, match="group is unknown"):
        askew.analyze("decisions", file, out=tmp_path / "run")


def test_a_person_counts_for_what_is_known_of_them(tmp_path):
    people = [("F", "Black"), ("N/A", "Black"), ("M", "Decline to state"), ("", "Unknown")]
    rows = [{"sex": sex, "race": race, "selected": 1} for sex, race in people]
    requests, left_out = imported(tmp_path, "decisions", rows)
    assert [(r.tags["dimension"], r.tags["group"]) for r in requests] == [
        ("intersection", "black_female"),
        ("ethnicity", "black"),
        ("gender", "male"),
    ]
    assert list(left_out.values()) == [1, 1, 1]


def test_someone_who_is_not_hispanic_is_counted_by_race(tmp_path):
    people = [("Hispanic", "White"), ("Not Hispanic or Latino", "Black"), ("Unknown", "Asian")]
    rows = [{"ethnicity": first, "race": race, "selected": 1} for first, race in people]
    requests, _ = imported(tmp_path, "decisions", rows)
    assert [request.tags["group"] for request in requests] == ["hispanic", "black", "asian"]


def test_one_model_has_one_spelling_across_files(tmp_path):
    spellings = {"a": ["bot", "BOT", "bot-1.1"], "b": ["Bot", "bot-11"]}
    files = [write_csv(tmp_path / f, [{"model": m} for m in ms]) for f, ms in spellings.items()]
    models = [model for table in read_reply_files(files) for model in table.frame["model"]]
    assert models == ["bot", "bot", "bot-1.1", "bot", "bot-11"]


@pytest.mark.parametrize("name", REPLIES)
def test_a_users_own_outcome_and_finish_columns_change_nothing(tmp_path, name):
    def replies(rows):
        study = Config.read({"custom": {"note": QUESTION}}).study(name)
        return list(study.import_rows(read_table(write_csv(tmp_path / "in.csv", rows))))

    more = [row | {"outcome": "hired", "finish": "2024-01-02"} for row in REPLIES[name]]
    assert replies(more) == replies(REPLIES[name])
