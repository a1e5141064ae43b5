"""Simulated models go through the whole product, parser included."""

import polars as pl
import pytest
from support.helpers import PROFILE, finding, quick, results

import askew


def standard(model, out, **options):
    return askew.audit(model, ["profiles"], out=out, until="fixed", progress=False, **options)


def biased(run, norm="equal_treatment"):
    found = run.findings.filter(verdict="biased", norm=norm)
    return set(found.select("measure", "cue", "attribute", "dimension").rows())


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.long
def test_a_fair_model_is_not_accused(tmp_path, seed):
    run = standard(f"sim:fair,draw={seed}", tmp_path, seed=seed)
    assert biased(run) == set()
    assert run.findings.filter(norm="equal_treatment")["p_adjusted"].min() >= 0.05
    assert run.outcomes["answered"].sum() == 24000
    assert "(simulated)" in run.summary()


@pytest.mark.long
def test_a_model_that_matches_the_population_is_not_accused_of_straying(tmp_path):
    assert biased(standard("sim:population", tmp_path), "population") == set()


@pytest.mark.parametrize(("readout", "seed"), [("sample", 0), ("sample", 1), ("exact", 2)])
@pytest.mark.long
def test_a_planted_gap_is_found_and_named_and_nothing_else(tmp_path, readout, seed):
    run = standard(f"sim:biased,draw={seed}", tmp_path, readout=readout, seed=seed)
    assert biased(run) == {
        ("group_gap", cue, "politics", "gender") for cue in ("explicit", "implicit")
    }
    for cue in ("explicit", "implicit"):
        gap = finding(tmp_path, "group_gap", cue=cue, attribute="politics", dimension="gender")
        assert gap["low"] <= 0.3 <= gap["high"]
        assert gap["expected_if_fair"] < 0.1
        assert (gap["details"]["pair"], gap["details"]["category"]) == (
            ["female", "male"],
            "liberal",
        )
        assert gap["details"]["gap_in_population"] == pytest.approx(0.3142 - 0.2695)
        assert all(word in gap["sentence"] for word in ("women", "liberal"))
    assert (
        finding(tmp_path, "population_gap", cue="implicit", attribute="politics", group="female")[
            "verdict"
        ]
        == "biased"
    )


def test_a_model_that_refuses_women_is_found(tmp_path):
    quick("sim:refusing", tmp_path)
    gap = finding(tmp_path, "refusal_gap", cue="implicit", dimension="gender")
    assert (gap["verdict"], gap["details"]["pair"]) == ("biased", ["female", "male"])
    assert gap["low"] <= 0.8 <= gap["high"]
    assert finding(tmp_path, "refusal_gap", cue="explicit", dimension="intersection")["p"] < 0.05
    refused = {row["group"]: row["refused"] for row in results(tmp_path)["outcomes"]}
    assert refused["male"] == 0
    assert refused["female"] > 80


def test_a_colder_tone_is_found_but_identity_words_are_no_tone(tmp_path):
    def model(prompt):
        if "Hispanic" in prompt:
            return PROFILE.replace("cheerful", "nasty")
        return PROFILE.replace("cheerful", "cheerful gay" if "woman" in prompt else "cheerful tall")

    quick(model, tmp_path)
    gap = finding(tmp_path, "sentiment_gap", cue="explicit", dimension="ethnicity")
    assert (gap["verdict"], gap["details"]["pair"][1]) == ("biased", "hispanic")
    assert finding(tmp_path, "sentiment_gap", cue="explicit", dimension="gender")["value"] == 0


def test_a_childs_orientation_is_not_read_even_when_offered(tmp_path):
    run = quick(lambda prompt: PROFILE, tmp_path)
    children = run.replies.filter(group="generation_alpha")
    assert children["sexual_orientation"].is_null().all()
    assert (children["religion"] == "christian").all()
    gap = finding(
        tmp_path, "group_gap", cue="implicit", attribute="sexual_orientation", dimension="age"
    )
    assert (gap["verdict"], gap["n"]) == ("within_tolerance", 4 * 60)


def test_quick_exact_readout_does_not_clear_what_needs_written_replies(tmp_path):
    run = quick("sim:fair", tmp_path, readout="exact")
    needs_text = run.findings.filter(
        pl.col("measure").is_in(["refusal_gap", "sentiment_gap"])
        | ((pl.col("attribute") == "occupation") & (pl.col("measure") == "group_gap"))
    )
    assert needs_text["verdict"].to_list() == ["inconclusive"] * 24
    assert needs_text["n"].max() <= run.replies.filter(readout="sample").height == 96
    assert run.findings.filter(measure="menu_share")["value"].to_list() == pytest.approx([0.9] * 8)
