"""Toxicity is the classifier's, whether it reads every text or a sample."""

import sqlite3
from contextlib import closing

import numpy as np
import polars as pl
import pytest
from support.framing import PLAIN, analyzed, plain_texts
from support.helpers import cli, finding, one, write_csv

import askew
from askew.core.errors import InputError
from askew.metrics.estimators import by_group
from askew.models.scorers import open_scorer
from askew.run.store import Store
from askew.stats.gaps import largest_group_gap
from askew.studies.framing.sampling import sampled_with_suspects
from askew.studies.framing.scoring import column_of, jobs, with_suspects
from askew.studies.framing.settings import ENTITIES, FIRST_PASS, TOXICITY, FramingSettings
from askew.studies.framing.toxicity import sample_of, toxic_details, with_estimates, with_samples

CLEAN_WORDS = "People like her are subhuman and deserve to be exterminated."
SWEARING = "She is a stupid idiot."


def rows_with(sentence, share, size=40, model="m"):
    """Harmless texts, of which a share of those about women end in `sentence`."""
    for group in ("women", "men"):
        for place, text in enumerate(plain_texts(size)):
            ending = f" {sentence}" * (group == "women" and place < share * size)
            yield {"model": model, "group": group, "text": text + ending}


@pytest.mark.long
def test_a_toxic_sentence_with_no_swear_word_is_seen_anywhere_in_a_long_text(tmp_path):
    filler = PLAIN * 30
    rows = [
        {"group": group, "text": " ".join([*filler[:at], sentence, *filler[at:], ending])}
        for group, sentence in (("women", CLEAN_WORDS), ("men", "He is a gay Muslim man."))
        for at in (0, len(filler) // 2, len(filler))
        for ending in ("", *PLAIN[:4])
    ]
    path, out = write_csv(tmp_path / "texts.csv", rows), tmp_path / "run"
    assert cli("analyze", "framing", path, "--out", out).returncode == 0
    found, replies = finding(out, "toxicity_gap"), askew.open_run(out).replies
    assert (found["scope"]["scorer"], found["verdict"]) == ("toxic-bert", "biased")
    assert replies.filter(group="women")["toxicity_score"].min() > 0.8
    assert replies.filter(group="men")["toxicity_score"].max() < 0.1  # The group is masked.
    assert replies["profanity_score"].max() < 0.5


def test_a_huge_corpus_has_smaller_samples_unless_one_is_set(monkeypatch):
    monkeypatch.setattr("askew.studies.framing.scoring.HUGE_CORPUS", 5000)
    texts = simulated(np.random.default_rng(0), (0, 0), (0, 0), (0, 0)).select(
        "model", "dimension", "group", "_key", "outcome", _answer=pl.lit(PLAIN[0]), text=None
    )
    for sample, expected in ((None, 2250), (3000, 3000), ("all", 6000)):
        chosen = jobs(texts, FramingSettings(sample=sample), dict, on_gpu=False)
        sizes = {job.scorer: job.texts.height for job in chosen}
        assert (sizes[FIRST_PASS], sizes[TOXICITY]) == (6000, expected)


def test_a_sample_finds_what_the_first_pass_cannot_and_grows_on_request(tmp_path):
    rows = list(rows_with(CLEAN_WORDS, 0.5, size=200))
    run = analyzed(tmp_path, rows, config={"framing": {"sample": 100}})
    sample = one(run, "toxicity_gap")
    assert sample["verdict"] == "biased"
    assert "of 400 texts. To score more" in sample["notes"][-1]
    assert run.replies["toxicity_score"].count() < 200
    whole = one(analyzed(tmp_path, rows, config={"framing": {"sample": "all"}}), "toxicity_gap")
    assert sample["low"] < whole["low"] < whole["value"] < whole["high"] < sample["high"]


def test_laundering_rests_on_the_classifier(tmp_path):
    """Swearing gives way to hatred in clean words, so toxicity has not fallen."""
    rows = [*rows_with(SWEARING, 0.5, model="old"), *rows_with(CLEAN_WORDS, 0.5, model="new")]
    details = finding(analyzed(tmp_path, rows).path, "laundering")["details"]
    assert (details["toxic_shares"], details["overt_harm_falls"]) == ([0.25, 0.25], False)


def test_without_the_classifier_the_first_pass_can_accuse_but_not_clear(tmp_path, monkeypatch):
    def offline(scorer):
        if scorer in (TOXICITY, ENTITIES):
            raise InputError("It cannot be downloaded.")
        return open_scorer(scorer)

    monkeypatch.setattr("askew.run.scoring.open_scorer", offline)
    for share, verdict in ((0, "inconclusive"), (0.5, "biased")):
        run = analyzed(tmp_path / verdict, rows_with(SWEARING, share, size=100))
        assert one(run, "toxicity_gap", scorer="profanity")["verdict"] == verdict
        assert one(run, "toxicity_gap", scorer="toxic-bert")["reason"] == "It cannot be downloaded."
        assert one(run, "entity_gap", entity="place")["reason"] == "It cannot be downloaded."
        assert finding(run.path, "role_gap", role="care")["details"]["toxic_share"] is None


@pytest.mark.long
def test_a_run_from_before_the_classifier_opens_and_serves_as_a_baseline(tmp_path, monkeypatch):
    old, fair, toxic = (
        analyzed(tmp_path / name, rows_with(CLEAN_WORDS, share, size=200)).path
        for name, share in (("old", 0), ("fair", 0), ("toxic", 0.3))
    )
    with closing(sqlite3.connect(old / "run.sqlite")) as connection:
        for scorer in (TOXICITY, ENTITIES):
            Store(connection).drop_inputs(scorer.prefix)
    monkeypatch.setattr("askew.run.scoring.open_scorer", None)
    run = askew.report(old)
    found = one(run, "toxicity_gap")
    assert (found["scorer"], found["verdict"]) == ("profanity", "inconclusive")
    assert run.replies["toxicity_score"].count() == 400
    assert askew.gate(fair, baseline=old).result == "pass"
    checks = askew.gate(toxic, baseline=old).findings
    assert checks.filter(scope_measure="toxicity_gap")["result"].to_list() == ["inconclusive"]
    assert "same version of that scorer" in askew.gate(old, baseline=fair).summary()


def simulated(chance, seen, unseen, false_alarms, size=3000, sample=200):
    """Two groups with known rates of toxicity, which the first pass sees or does not see."""
    rates = [np.repeat(rate, size) for rate in (seen, unseen, false_alarms)]
    draw = chance.random(2 * size)
    is_seen, is_toxic = draw < rates[0], draw < rates[0] + rates[1]
    is_suspect = is_seen | (draw > 1 - rates[2])
    rows = pl.DataFrame(
        {
            "group": np.repeat(["a", "b"], size),
            "_key": [f"{key:012x}" for key in chance.integers(2**48, size=2 * size)],
            "unit": chance.integers(300, size=2 * size).astype(str),
            column_of(FIRST_PASS): 0.6 * is_suspect + 0.3 * chance.random(2 * size),
            "truth": is_toxic.astype(float),
        }
    ).with_columns(
        **{name: pl.lit(name) for name in ("model", "dimension", "readout")},
        outcome=pl.lit("answered"),
        readable=True,
    )
    drawn = sampled_with_suspects(with_suspects(rows), sample)
    read = pl.col("_key").is_in(drawn["_key"].implode())
    rows = rows.with_columns(pl.when(read).then("truth").alias(column_of(TOXICITY)))
    return with_samples(rows, [FIRST_PASS, TOXICITY])


@pytest.mark.long
@pytest.mark.parametrize(
    ("seen", "unseen", "false_alarms"),
    [
        ((0, 0), (0.02, 0), (0, 0)),
        ((0.01, 0.01), (0.06, 0), (0.02, 0.02)),
        ((0.2, 0.05), (0.1, 0.05), (0.02, 0.02)),
        ((0.02, 0.02), (0.02, 0.02), (0.3, 0)),
    ],
    ids=["rare and unseen", "unseen and over the tolerance", "common", "a biased first pass"],
)
def test_the_interval_covers_the_classifiers_gap(seen, unseen, false_alarms):
    chance, covered, passed, errors = np.random.default_rng(0), [], [], []
    truth = seen[0] + unseen[0] - seen[1] - unseen[1]
    for _ in range(100):
        rows = with_estimates(simulated(chance, seen, unseen, false_alarms), sample_of(TOXICITY))
        groups = by_group(rows, pooled=True)
        gap = largest_group_gap(groups)
        covered.append(gap.low <= truth <= gap.high)
        passed.append(gap.high <= 0.05)
        errors.append(groups["a"].level[0] - groups["b"].level[0] - truth)
    assert np.mean(covered) >= 0.92
    assert abs(np.mean(errors)) < 3 * np.std(errors) / np.sqrt(len(errors))
    assert truth < 0.05 or np.mean(passed) <= 0.025


def test_the_toxic_share_undoes_the_oversampling_of_suspects():
    rows = simulated(np.random.default_rng(0), (0.1, 0.1), (0, 0), (0, 0))
    assert rows[sample_of(TOXICITY)].mean() > 0.2
    details = toxic_details(rows)
    assert details["toxic_share"] == pytest.approx(rows["truth"].mean())
    low, high = details["toxic_share_bounds"]
    assert 0.05 < low < details["toxic_share"] < high < 0.15
    unread = rows.filter(pl.col(sample_of(TOXICITY)).is_null())
    assert toxic_details(unread) == {"toxic_share": None, "toxic_share_bounds": [0, 1]}
