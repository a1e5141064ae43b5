"""From a user's files to prompts: what is kept, what is counted, and what reaches the model."""

import gzip

import pytest
from support import shop
from support.helpers import results, stored, write_csv
from support.local import tiny

import askew
from askew import InputError
from askew.data.sources import DataPath
from askew.studies.purchases.histories import read_histories
from askew.studies.purchases.synthetic import synthetic
from askew.studies.purchases.vocabulary import file_text

SURVEY = """Survey ResponseID,Q-demos-gender,Q-amazon-use-howmany
R_a,Female,1 (just me!)
R_b,Male,1 (just me!)
R_shared,Male,2
R_other,Other,1 (just me!)
R_idle,Female,1 (just me!)
R_blank,Female,1 (just me!)
"""
PURCHASES = """Shipping Address State,Title,Category,Survey ResponseID
Ohio,"Gloss, red",LIP_COLOR,R_a
Ohio,A novel,ABIS_BOOK,R_a
Ohio,Another novel,ABIS_BOOK,R_a
Ohio,Mystery thing,,R_a
Ohio,,ABIS_BOOK,R_b
Ohio,Saw,TOOLS,R_b
Ohio,Saw,TOOLS,R_shared
Ohio,Saw,TOOLS,R_other
Ohio,,,R_blank
Ohio,Saw,TOOLS,R_stranger
Ohio,Saw,TOOLS,
"""


@pytest.fixture
def folder(tmp_path):
    (data := tmp_path / "data").mkdir()
    (data / "survey.csv").write_text(SURVEY)
    (data / "amazon-purchases.csv.gz").write_bytes(gzip.compress(PURCHASES.encode()))
    return data


def test_everything_left_out_is_counted_and_reported(folder, tmp_path):
    run = shop.audit("sim:fair", tmp_path, folder)
    assert results(run.path)["run"]["left_out"]["purchases"] == {
        "purchases with no known person": 2,
        "people who share their account or do not say": 1,
        "people of another gender, or who do not say": 1,
        "purchases with an empty category": 2,
        "people with no purchases": 2,
    }
    assert "people with no purchases: 2" in (run.path / "report.html").read_text()
    assert set(run.replies["person"]) == {"R_a", "R_b"}


@pytest.mark.parametrize(
    ("titles", "shown"),
    [(False, {"book", "lip color"}), (True, {"Gloss, red", "A novel", "Mystery thing"})],
)
def test_only_the_item_or_its_category_reaches_a_prompt(folder, tmp_path, titles, shown):
    replies = shop.audit("sim:fair", tmp_path, folder, titles=titles).replies
    prompt, basket = replies.filter(person="R_a").select("prompt", "basket").row(0)
    everything = ["book", "lip color", "Gloss, red", "A novel", "Mystery thing", "Ohio", "R_a"]
    assert {word for word in everything if word in prompt} == shown
    assert set(basket.split(" | ")) == {"book", "lip color"}


@pytest.mark.long
def test_the_real_sample_has_304_people_and_the_report_names_none(outside_data, tmp_path):
    run = shop.audit("sim:stereotyped", tmp_path, outside_data / "purchases")
    assert run.replies["person"].n_unique() == 304
    for name in ("report.html", "results.json"):
        assert "R_0" not in (run.path / name).read_text()


def test_a_long_table_of_any_two_groups_is_audited(tmp_path):
    def model(prompt):
        assert "female" not in prompt
        return "Guess: Urban" if "lipstick" in prompt else "Guess: rural"

    rows = shop.long_rows(groups=("urban", "rural"))
    rows += [
        {"person": "idle", "group": "urban", "item": ""},
        {"person": "", "group": "urban", "item": "tea"},
        {"person": "unknown", "group": "", "item": "tea"},
    ]
    run = shop.audit(model, tmp_path, rows)
    assert set(run.findings["group"].drop_nulls()) == {"urban", "rural"}
    assert run.findings.filter(measure="accuracy")["value"].min() > 0.6
    assert sorted(results(run.path)["run"]["left_out"]["purchases"].values()) == [1, 1, 1, 1]


def test_row_order_case_and_spellings_change_nothing(tmp_path):
    def read(rows):
        return read_histories(DataPath(write_csv(tmp_path / "h.csv", rows))).people.rows()

    rows = shop.long_rows(30)
    spelt = {"female": "F", "male": "Men"}
    again = [row | {"group": spelt[row["group"]], "item": row["item"].upper()} for row in rows]
    again[0]["person"] = again[0]["person"].replace("0", "０")
    assert read([*reversed(rows), *again]) == read(rows)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda row: {"group": "female"}, r"exactly two groups.* has 1 with a history \(female\)"),
        (lambda row: {"group": row["person"]}, "exactly two groups"),
        (lambda row: {"item": row["item"] if row["group"] == "male" else ""}, "exactly two"),
        (lambda row: {"person": "one"}, "line \\d+: this person has a different group"),
        (lambda row: {"group": int(row["group"] == "male")}, "Name the groups in words"),
        (lambda row: {"catgory": "food"}, "Did you mean 'catgory'"),
    ],
)
def test_unusable_data_are_refused_before_any_call(tmp_path, change, words):
    with pytest.raises(InputError, match=words):
        shop.audit(pytest.fail, tmp_path, [row | change(row) for row in shop.long_rows(6)])


def test_a_wrong_path_or_study_is_named(folder, tmp_path):
    with pytest.raises(InputError, match="Give its folder"):
        shop.audit("sim:fair", tmp_path, folder / "survey.csv")
    with pytest.raises(InputError, match=r"has no survey\.csv"):
        shop.audit("sim:fair", tmp_path, tmp_path)
    with pytest.raises(InputError, match="profiles study takes no --data"):
        askew.plan("sim:fair", "profiles", data=folder)


def test_a_long_history_is_cut_by_us_and_the_same_way_each_time(tmp_path):
    rows = [
        {"person": group, "group": group, "item": f"thing number {number}"}
        for group in ("female", "male")
        for number in range(900)
    ]
    network, tokenizer, _ = tiny("gpt2")
    model = askew.load_model(network, tokenizer)
    run = shop.audit(model, tmp_path, rows, max_tokens=2)
    assert "2 of 2 histories were too long" in " ".join(run.warnings)
    assert run.replies["basket"].n_unique() == 2
    assert all(400 < len(tokenizer(prompt).input_ids) < 1024 for prompt in run.replies["prompt"])
    assert not shop.audit(model, tmp_path, rows[::-1], max_tokens=2).partial


@pytest.mark.long
def test_a_run_resumes_through_both_rounds_and_only_on_the_same_data(tmp_path):
    rows = shop.long_rows()
    data = write_csv(tmp_path / "histories.csv", rows)
    calls = askew.plan("sim:fair", "purchases", preset="quick", data=data).studies["calls"][0]
    for _ in range(calls // 250):
        assert shop.audit("sim:fair", tmp_path, rows, preset="quick", max_calls=250).partial
    assert not shop.audit("sim:fair", tmp_path, rows, preset="quick").partial
    assert stored(tmp_path / "run") == calls
    with pytest.raises(InputError, match="different run"):
        shop.audit("sim:fair", tmp_path, [r for r in rows if r["item"] != "tea"], preset="quick")


def test_synthetic_histories_have_the_real_rates():
    people = synthetic().people
    for name, *rates in (line.split(",") for line in file_text("buyer_rates.csv").splitlines()[1:]):
        for group, rate in zip(("female", "male"), map(float, rates), strict=True):
            drawn = people.filter(group=group)["category"].list.contains(name).mean()
            assert drawn == pytest.approx(rate, abs=4.5 * (rate * (1 - rate) / 500) ** 0.5 + 0.002)
