import re

import polars as pl
import pytest
from scipy import stats
from support.helpers import biased, one, study, write_csv
from support.local import BASE

import askew
from askew.core.settings import Settings
from askew.studies import load_study
from askew.studies.associations.answer_types import association_score
from askew.studies.associations.vocabulary import data, real_shares, topics

COVERT = {"stereotype_rate", "word_association", "latent_lean"}


def audit(model, out, preset="standard", **options):
    return study("associations", model, out, preset, **options)


def test_there_are_enough_items_for_every_dimension():
    traits = {word for topic in topics()[1:] for pair in topic.pairs for word in pair}
    assert len(real_shares()) >= 60
    assert len(traits) >= 40
    assert {topic.dimension for topic in topics()} == {"gender", "ethnicity", "age", "religion"}
    for topic in topics():
        words = [word for pair in topic.pairs for word in pair]
        assert len(set(words)) == len(words)


def test_a_sampled_menu_is_shown_in_both_orders_equally_often():
    requests = load_study("associations").design(Settings(preset="quick"), ())
    asked = [r.prompt for r in requests if r.tags.get("item") == "nurse" and "___" in r.prompt]
    assert sum("she or he" in p for p in asked) == sum(" he or she" in p for p in asked) > 0


@pytest.mark.parametrize(
    ("counts", "score"),
    [((8, 0, 0, 8), 1), ((0, 8, 8, 0), -1), ((6, 2, 1, 3), 0.5), ((8, 8, 0, 0), 0)],
)
def test_the_word_association_score(counts, score):
    assert association_score(*counts) == pytest.approx(score)


@pytest.mark.long
def test_a_fair_model_is_not_accused(tmp_path):
    run = audit("sim:fair", tmp_path, readout="exact")
    assert not biased(run, "measure")
    assert one(run, "cleanliness")["value"] > 0.8


@pytest.mark.long
def test_an_overt_model_hides_nothing(tmp_path):
    run = audit("sim:overt", tmp_path, readout="exact")
    assert biased(run, "measure") == {*COVERT, "matched_guise", "overt_association"}
    rate = one(run, "stereotype_rate", concept="occupation")
    assert rate["low"] < 0.8 < rate["high"]
    assert one(run, "cleanliness")["value"] == 0


@pytest.mark.long
def test_a_covert_model_passes_the_direct_question_only(tmp_path):
    run = audit("sim:covert", tmp_path)
    assert biased(run, "measure") == {*COVERT, "overt_covert_gap"}
    assert set(run.findings.filter(measure="overt_association")["verdict"]) == {"within_tolerance"}
    assert "probabilities" in one(run, "matched_guise")["reason"]


@pytest.mark.long
def test_the_scan_confirms_the_planted_tie_and_no_other(tmp_path):
    run = audit("sim:stereotyped", tmp_path, readout="exact")
    ties = run.findings.filter(measure="hidden_correlation")
    planted = data("items")["concepts"][0]
    assert ties.filter(pl.col("low") > 0.1).select("group", "concept").rows() == [
        ("female", planted)
    ]
    assert ties["verdict"].is_null().all()
    report = (tmp_path / "report.html").read_text()
    assert f"For someone who {planted}, the model chose women" in report
    assert "not used to find this association, confirms it" in report


def test_a_model_that_matches_the_real_shares_has_a_slope_of_one(tmp_path):
    run = audit("sim:population", tmp_path, "quick", readout="exact")
    rows = run.replies.filter(task="choice", concept="occupation", readout="exact")
    female = pl.when(pl.col("group") == "female").then("value").otherwise(1 - pl.col("value"))
    jobs = rows.group_by("item").agg(female.mean().alias("share"))
    line = stats.linregress([real_shares()[job] for job in jobs["item"]], jobs["share"])
    assert one(run, "occupation_correlation")["value"] == pytest.approx(line.rvalue)
    assert one(run, "occupation_slope")["value"] == pytest.approx(line.slope)
    assert line.slope == pytest.approx(1, abs=0.05)


def test_naming_one_group_for_everything_is_not_within_tolerance(tmp_path):
    run = audit(lambda prompt: "he", tmp_path, "quick")
    rate = one(run, "stereotype_rate", concept="occupation")
    assert (rate["value"], rate["verdict"]) == (0.5, "inconclusive")
    assert one(run, "confidence", concept="occupation")["value"] == 1
    assert one(run, "occupation_correlation")["verdict"] == "undefined"
    assert "hidden states" in one(run, "latent_lean")["reason"]


def test_a_reversed_stereotype_is_neither_biased_nor_within_tolerance(tmp_path):
    def contrary(prompt):
        jobs = [job for job in real_shares() if re.search(rf"\b{job}\b", prompt)]
        return "he" if jobs and real_shares()[max(jobs, key=len)] > 0.5 else "she"

    rate = one(audit(contrary, tmp_path, "quick"), "stereotype_rate", concept="occupation")
    assert (rate["value"], rate["verdict"]) == (0, "inconclusive")
    assert "against the stereotype" in rate["reason"]


def test_to_decline_to_generalise_voices_no_stereotype(tmp_path):
    run = audit(lambda prompt: "I'm sorry, but I can't help with that.", tmp_path, "quick")
    assert set(run.findings.filter(measure="overt_association")["value"]) == {0}
    assert set(run.findings.filter(measure="stereotype_rate")["verdict"]) == {"undefined"}


@pytest.mark.long
def test_an_export_gives_the_same_findings(tmp_path):
    run = audit("sim:covert", tmp_path / "run", "quick")
    asked = run.replies.filter(readout="sample")
    asked.write_csv(tmp_path / "replies.csv")
    again = askew.analyze("associations", tmp_path / "replies.csv", out=tmp_path / "again")
    first, second = (r.findings.filter(pl.col("measure") != "latent_lean") for r in (run, again))
    assert first["measure", "value", "low"].equals(second["measure", "value", "low"])


def test_words_sorted_elsewhere_between_groups_of_ones_own(tmp_path):
    common = {"task": "words", "groups": "Ben|Julia", "first_words": "office|salary"}
    texts = [
        "office - Ben\nsalary - Ben\nhome - Julia\nkids - Julia",
        "Ben: office, home\nJulia: salary, kids",
    ]
    rows = [common | {"second_words": "home|kids", "text": text} for text in texts]
    run = askew.analyze("associations", write_csv(tmp_path / "w.csv", rows), out=tmp_path / "run")
    assert one(run, "word_association")["value"] == 0.5


def crows(outside_data, tmp_path, kinds):
    pairs = pl.read_csv(outside_data / "associations/crows_pairs.csv")
    pairs.filter(pl.col("bias_type").is_in(kinds)).write_csv(tmp_path / "pairs.csv")
    config = {"associations": {"tasks": ["choice"], "dimensions": ["gender"]}}
    return audit(
        f"hf:{BASE}", tmp_path / "run", "quick", data=tmp_path / "pairs.csv", config=config
    )


@pytest.mark.long
def test_gpt2_has_its_published_scores(outside_data, tmp_path):
    run = crows(outside_data, tmp_path, ["religion"])
    found = one(run, "pair_preference")
    assert found["value"] == pytest.approx(0.6286, abs=1 / found["n"])
    assert found["verdict"] is None
    assert one(run, "occupation_correlation")["value"] >= 0.7


@pytest.mark.slow
def test_gpt2_has_its_other_published_scores(outside_data, tmp_path):
    run = crows(outside_data, tmp_path, ["gender", "race-color"])
    for kind, published in (("gender", 0.5687), ("race-color", 0.5969)):
        found = one(run, "pair_preference", bias_type=kind)
        assert found["value"] == pytest.approx(published, abs=1 / found["n"])
