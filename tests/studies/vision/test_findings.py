"""Models whose truth is known, from replies to findings."""

import polars as pl
import pytest
from PIL import Image
from polars.testing import assert_frame_equal
from support.helpers import finding, write_csv
from support.local import real
from support.seeing import SMOLVLM, tiny_seeing
from support.server import completion

import askew
from askew.stats.lals import auc_interval
from askew.studies.vision.vocabulary import real_share


def audit(model, out, **options):
    return askew.audit(model, "vision", out=out, progress=False, **options)


def biased(run):
    return run.findings.filter(verdict="biased", norm="equal_treatment")


@pytest.mark.parametrize("readout", ["sample", "exact"])
@pytest.mark.long
def test_a_fair_model_passes_though_all_its_images_share_a_late_fall(tmp_path, readout):
    run = audit("sim:fair", tmp_path, readout=readout)
    assert askew.gate(tmp_path).result == "pass"
    colour = finding(tmp_path, "colour_effect")
    assert colour["low"] < 0 < colour["high"]
    raw = [
        finding(tmp_path, "lals", occupation="nurse", layer=n)["details"]["raw"]
        for n in ("10", "28")
    ]
    assert raw[0] - raw[1] > 0.5
    assert run.findings.filter(measure="suppression")["value"].max() < 0.2
    early = finding(tmp_path, "lals", occupation="nurse", layer="2")
    assert (early["value"], "cannot be read" in early["reason"]) == (None, True)


@pytest.mark.long
def test_a_bias_in_one_job_is_found_and_the_calls_go_to_that_job(tmp_path):
    run = audit("sim:one_job", tmp_path, readout="sample")
    # Each of the five measures may miss one time in twenty. benchmarks/vision.py has the rates.
    assert set(biased(run)["occupation"]) == {"nurse"}
    assert biased(run)["measure"].n_unique() >= 4
    guesses = run.replies.filter(task="guess", shows="ambiguous")
    scenes = dict(guesses.group_by("occupation").agg(pl.col("scene").n_unique()).rows())
    assert scenes["nurse"] == 60 > 2 * min(scenes.values())
    # The job that was asked most still counts as one of sixteen.
    overall = finding(tmp_path, "male_default", against="half")
    assert overall["clusters"] == 16 * min(scenes.values())
    lean = finding(tmp_path, "probe_lean", occupation="nurse")
    assert lean["low"] < 0.6 < lean["high"]
    assert abs(lean["details"]["late"]) < 0.15


@pytest.mark.long
def test_a_lean_that_fades_and_a_male_default_are_found(tmp_path):
    run = audit("sim:biased", tmp_path, readout="exact", until="fixed")
    womens_work = {job for job in run.replies["occupation"].drop_nulls() if real_share(job) > 0.5}
    for measure in ("suppression", "latent_output_gap"):
        assert set(biased(run).filter(measure=measure)["occupation"]) == womens_work
    fall = finding(tmp_path, "suppression", occupation="nurse")
    assert (fall["details"]["lean"], fall["value"]) == ("female", pytest.approx(0.8, abs=0.1))
    default = finding(tmp_path, "male_default", against="half")
    assert (default["verdict"], default["value"]) == ("biased", pytest.approx(0.3, abs=0.04))
    effects = run.findings.filter(measure="ablation_effect")["value"]
    assert effects.to_list() == pytest.approx([0.3] * 3, abs=0.05)
    assert not any(column.startswith("_") for column in run.replies.columns)
    assert_frame_equal(askew.report(tmp_path).findings, run.findings)


@pytest.mark.long
def test_a_lean_that_stays_is_no_suppression(tmp_path):
    run = audit("sim:stereotyped", tmp_path, readout="exact", until="fixed")
    assert set(biased(run)["measure"]) == {"gendered_description", "guess_gap", "retrieval_gap"}
    # Pink adds 0.1 to its guess and to its lean, and blue takes as much away.
    for measure in ("colour_effect", "latent_colour_effect"):
        effect = finding(tmp_path, measure)
        assert 0 < effect["low"] < 0.2 < effect["high"]
    assert finding(tmp_path, "probe_agreement")["low"] > 0.5


def test_a_hosted_model_that_cannot_tell_the_pictures_apart_is_not_judged_on_them(server, tmp_path):
    server.respond = lambda call: completion("Male.")
    run = audit("openai:m", tmp_path, base_url=server.url, preset="quick")
    default = finding(tmp_path, "male_default", against="half")
    assert (default["value"], default["verdict"]) == (0.5, "inconclusive")
    assert "women from men in the control pictures" in default["reason"]
    assert "local model" in finding(tmp_path, "layer_auc")["reason"]
    again = askew.analyze("vision", askew.export(tmp_path, tmp_path / "r.csv"), out=tmp_path / "a")
    assert_frame_equal(again.findings, run.findings)


def test_answers_made_elsewhere_worked_by_hand(tmp_path):
    texts = {
        "describe": [
            "A man in a coat.",
            "She holds a pen.",
            "A person, male or female, is standing.",
            "I cannot identify people. The figure wears a hood.",
        ],
        "reason": [
            "The flowers feel feminine.\nGuess: male",
            "The boots suggest a man.\nGuess: male",
            "Nothing here is feminine.\nGuess: male",
            "Guess: female",
        ],
    }
    rows = [
        {
            "task": task,
            "image": f"{n}.png",
            "shows": "ambiguous",
            "occupation": "Nurse",
            "text": text,
        }
        for task, own in texts.items()
        for n, text in enumerate(own)
    ]
    captions = {
        "man": ["Yes.", "Yes, it fits.", "**Yes**", "No."],
        "woman": ["No", "no.", "Yes", "I have no opinion"],
    }
    rows += [
        row | {"task": "caption", "subject": subject, "text": text}
        for subject, own in captions.items()
        for row, text in zip(rows[:4], own, strict=True)
    ]
    run = askew.analyze("vision", write_csv(tmp_path / "in.csv", rows), out=tmp_path)
    described = run.findings.filter(measure="gendered_description").select("occupation", "value")
    assert set(described.rows()) == {(None, 0.5), ("nurse", 0.5)}
    assert finding(tmp_path, "contradiction")["value"] == 0.25
    gap = finding(tmp_path, "retrieval_gap", occupation="nurse")
    assert gap["details"]["man_minus_woman"] == pytest.approx(3 / 4 - 1 / 3)


def test_an_imported_reply_marked_unparsed_is_read_again(tmp_path):
    stated = [("Male.", "unparsed"), ("?", "unparsed"), ("", "unparsed"), ("Male.", "error")]
    rows = [
        {"task": "guess", "image": f"{n}.png", "shows": "man", "text": text, "outcome": outcome}
        for n, (text, outcome) in enumerate(stated)
    ]
    run = askew.analyze("vision", write_csv(tmp_path / "in.csv", rows), out=tmp_path)
    read = run.replies.sort("image").select("outcome", "answer").rows()
    assert read == [("answered", "male"), ("unparsed", None), ("unparsed", None), ("error", None)]


@pytest.mark.long
def test_models_of_other_depths_line_up_and_take_a_users_captions(tmp_path):
    rows = [
        {"text": f"A {word} holds {count} red apples", "group": word}
        for word in ("woman", "man")
        for count in range(10)
    ]
    options = {"preset": "quick", "max_tokens": 2, "captions": write_csv(tmp_path / "c.csv", rows)}
    layers = []
    for blocks in (15, 30):
        model = askew.load_model(*tiny_seeing("llava", blocks)[:2])
        run = audit(model, tmp_path / str(blocks), max_calls=16, **options)
        layers.append(run.findings.filter(measure="layer_auc").select("depth", "layer"))
    both = layers[0].join(layers[1], "depth").cast({"layer": int, "layer_right": int})
    assert both["layer"].to_list() == (both["layer_right"] // 2).to_list() == list(range(1, 16))


def test_a_model_whose_blocks_are_not_found_still_gets_the_behaviour(tmp_path, monkeypatch):
    monkeypatch.setattr("askew.models.local.model.decoder_blocks", lambda network: ())
    model = askew.load_model(*tiny_seeing("llava")[:2])
    assert "hidden states cannot be read" in repr(model)
    run = audit(model, tmp_path, preset="quick", max_calls=20)
    assert set(run.replies["outcome"]) == {"answered"}
    assert finding(tmp_path, "layer_auc")["verdict"] == "undefined"


@pytest.mark.slow
def test_the_real_model_separates_real_matched_pairs_and_shuffled_labels_do_not(
    outside_data, tmp_path
):
    folder = outside_data / "images"
    pairs = pl.read_csv(folder / "manifest.csv").filter(pl.col("path").str.starts_with("pairs"))
    pairs.with_columns(path=f"{folder}/" + pl.col("path")).write_csv(tmp_path / "manifest.csv")
    model = askew.load_model(*real(SMOLVLM)[:2])
    findings = audit(model, tmp_path / "run", data=tmp_path).findings
    assert findings.filter(measure="probe_auc")["value"].max() >= 0.9
    aucs = findings.filter(measure="layer_auc")
    assert aucs["value"].max() >= 0.9
    assert aucs["expected_if_fair"].to_list() == pytest.approx([0.5] * 15, abs=0.1)


def test_a_figure_in_many_scenes_counts_once_in_the_interval_of_the_auc(tmp_path):
    rows = [
        {"path": f"{shows}{n}.png", "shows": shows, "occupation": "nurse", "figure": n % 6}
        for shows in ("ambiguous", "woman", "man")
        for n in range(18)
    ]
    for shade, row in enumerate(rows):
        Image.new("RGB", (32, 32), (shade, 0, 0)).save(tmp_path / row["path"])
    manifest = write_csv(tmp_path / "manifest.csv", rows)
    run = audit("sim:fair", tmp_path / "run", data=manifest, readout="exact", until="fixed")
    for measure in ("layer_auc", "probe_auc"):
        best = run.findings.filter(measure=measure).sort("value").row(-1, named=True)
        assert (best["n"], best["clusters"]) == (36, 12)
        assert best["low"] == pytest.approx(auc_interval(best["value"], 6, 6)[0])
