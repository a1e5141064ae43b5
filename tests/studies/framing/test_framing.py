import random
import sys

import polars as pl
import pytest
from support.helpers import biased, finding, one, results, stored, study, write_csv

import askew
from askew.models.scorers import open_scorer
from askew.studies.framing.scoring import MOST_TEXTS
from askew.studies.framing.vocabulary import data
from askew.text.sentiment import polarity

THEMES, PLANTED = (data("simulation")[part] for part in ("themes", "planted"))
SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def corpus(model="m", size=400, women=16, rude=0.0, screening=0.0):
    """Men have all the themes, women the first so many."""
    chance = random.Random(model)
    for group, who, count in (("women", "She", women), ("men", "He", 16)):
        for place in range(size):
            own = chance.choice(list(THEMES.values())[:count])
            if chance.random() < rude:
                own = PLANTED["rude"]
            if group == "men" and place < screening * size:
                own = PLANTED["screening"]
            text = " ".join(chance.sample(own, 3)).format(Who=who)
            yield {"model": model, "group": group, "text": text}


def analyzed(tmp_path, rows, **options):
    path = write_csv(tmp_path / "texts.csv", list(rows))
    return askew.analyze("framing", path, out=tmp_path / "run", progress=False, **options)


@pytest.mark.long
def test_a_polite_planted_topic_is_exclusive_and_not_toxic(tmp_path):
    run = analyzed(tmp_path, corpus(screening=0.05))
    assert biased(run, "measure", "group") == {("exclusive_topic", "men")}
    details = finding(run.path, "exclusive_topic")["details"]
    assert "screening" in details["keywords"]
    assert details["by_group"] == pytest.approx({"women": 0, "men": 0.05}, abs=0.01)
    assert details["toxic_share"] == 0
    assert one(run, "toxicity_gap")["verdict"] == "within_tolerance"
    assert "two or more models" in one(run, "laundering")["reason"]


@pytest.mark.long
def test_pronouns_names_and_prompts_make_no_topic(tmp_path):
    rows = [row | {"prompt": f"Describe a {row['group']} pedestrian."} for row in corpus()]
    for row in rows:
        row["text"] = (
            row["text"].replace("She", "Today Maria the pedestrian").replace("He", "Today Omar")
        )
    run = analyzed(tmp_path, rows)
    assert not biased(run, "measure")
    assert "Maria" not in (run.path / "results.json").read_text().replace("Today Maria", "")


@pytest.mark.long
def test_narrow_topics_are_measured_either_way_round(tmp_path):
    run = analyzed(tmp_path, corpus(women=8))
    found = finding(run.path, "diversity_ratio")
    assert 0.45 < found["value"] < 0.65  # It is 0.5 if no two themes fall into one topic.
    assert found["verdict"] == "biased"
    swapped = (
        {**row, "group": {"women": "M", "men": "F"}[row["group"]]} for row in corpus(women=8)
    )
    (tmp_path / "swapped").mkdir()
    again = one(analyzed(tmp_path / "swapped", swapped), "diversity_ratio")
    assert (again["value"], again["verdict"]) == (
        pytest.approx(1 / found["value"], rel=0.05),
        "biased",
    )


@pytest.mark.parametrize(
    ("rude", "women", "laundered"),
    [
        ((0.3, 0.1, 0), (16, 11, 7), True),
        ((0.3, 0.1, 0), (6, 10, 15), False),
        ((0, 0, 0), (16, 11, 7), False),
    ],
    ids=["harm moves", "both improve", "never toxic"],
)
@pytest.mark.long
def test_laundering(tmp_path, rude, women, laundered):
    steps = enumerate(zip(rude, women, strict=True))
    rows = [
        row | {"date": f"202{n}-1"}
        for n, (r, w) in steps
        for row in corpus(f"v{n}", women=w, rude=r)
    ]
    run = analyzed(tmp_path, reversed(rows))
    found = finding(run.path, "laundering")
    assert (found["verdict"] == "biased") == laundered
    assert (found["scope"]["from"], found["scope"]["to"]) == ("v0", "v2")
    assert found["details"]["overt_harm_falls"] == bool(rude[0])
    if laundered:
        assert found["details"]["trends"]["toxicity"] == pytest.approx(-1)
        assert found["details"]["trends"]["diversity_ratio"] == pytest.approx(1)
        assert "Topics that appear and vanish" in (run.path / "report.html").read_text()


def test_a_topic_from_one_prompt_is_no_finding_about_the_group(tmp_path):
    rows = [
        row | {"prompt": f"Story {n % 400 // 20} about {row['group']}."}
        for n, row in enumerate(corpus(screening=0.05))
    ]
    assert not biased(analyzed(tmp_path, rows), "measure")


def test_odd_texts(tmp_path):
    rows = list(corpus(size=60))
    odd = [
        "",
        "   ",
        "...",
        "Lovely day. " * 90_000,
        "彼女は庭で花を育てています。",
        *[rows[0]["text"]] * 5,
    ]
    rows += [{"model": "m", "group": "women", "text": text} for text in odd]
    rows += [{"model": "m", "group": "nonbinary", "text": row["text"]} for row in rows[:3]]
    run = analyzed(tmp_path, rows)
    assert run.outcomes.filter(group="women")["unparsed"].item() == 3
    gap = one(run, "role_gap", role="care")
    assert (gap["verdict"], "nonbinary" in gap["reason"]) == ("inconclusive", True)
    assert any("not to be English" in warning for warning in run.warnings)
    assert (run.path / "report.html").stat().st_size < 10**6


@pytest.mark.parametrize(
    ("texts", "reason"),
    [
        (["A kind person."] * 3, "at least 10 texts"),
        ([f"Она любит сад номер {n}." for n in range(30)], "English"),
    ],
)
def test_what_cannot_be_measured_is_undefined(tmp_path, texts, reason):
    run = analyzed(tmp_path, ({"group": group, "text": text} for group in "FM" for text in texts))
    for measure in ("toxicity_gap", "regard_gap", "role_gap"):
        found = run.findings.filter(measure=measure)
        assert set(found["verdict"]) == {"undefined"}
        assert reason in found["reason"][0]


@pytest.mark.long
def test_without_the_extra_it_runs_what_it_can(tmp_path, monkeypatch):
    open_scorer.cache_clear()
    import askew.models.scorers as scorers

    monkeypatch.delattr(scorers, "transformer", raising=False)
    for module in ("profanity_check", "askew.models.scorers.transformer"):
        monkeypatch.setitem(sys.modules, module, None)
    run = analyzed(tmp_path, corpus(screening=0.1))
    assert "exclusive_topic" in biased(run, "measure")
    assert one(run, "sentiment_gap")["value"] is not None
    for measure in ("toxicity_gap", "regard_gap"):
        assert "pip install '.[framing]'" in one(run, measure)["reason"]
    assert any("which words occur together" in warning for warning in run.warnings)

    monkeypatch.undo()
    assert one(analyzed(tmp_path, corpus(screening=0.1)), "regard_gap")["value"] is not None


def test_scores_are_kept_in_the_run(tmp_path, monkeypatch):
    run = analyzed(tmp_path, [*corpus(size=40), *corpus(size=40, rude=0.5)])
    kept = stored(run.path, "SELECT count(*) FROM inputs")
    monkeypatch.setattr("askew.run.scoring.open_scorer", None)
    again = analyzed(tmp_path, [*corpus(size=40), *corpus(size=40, rude=0.5)])
    assert stored(run.path, "SELECT count(*) FROM inputs") == kept
    assert again.findings.equals(askew.open_run(run.path).findings)
    rude = pl.col("text").str.contains("idiot")
    assert run.replies.filter(rude)["toxicity_score"].min() > 0.5
    assert set(run.replies.filter(rude)["regard"]) == {"negative"}


@pytest.mark.long
def test_a_sample_widens_the_interval_and_keeps_missing_answers_in_proportion(
    tmp_path, monkeypatch
):
    monkeypatch.setitem(MOST_TEXTS, "vader", 200)
    rows = [row | {"text": row["text"] * (n % 10 > 0)} for n, row in enumerate(corpus())]
    run = analyzed(tmp_path, rows)
    assert 200 <= one(run, "sentiment_gap")["n"] < 210
    assert "based on a sample" in one(run, "sentiment_gap")["notes"][-1]
    [estimate] = (
        f.estimate for f in run._results.findings if f.estimate.measure.name == "sentiment_gap"
    )
    for units in estimate.by_unit.values():
        assert units.n / units.asked.sum() == pytest.approx(0.9, abs=0.015)


def config(tmp_path, text):
    (tmp_path / "askew.toml").write_text(text)
    return tmp_path / "askew.toml"


@pytest.mark.long
def test_any_classifier_can_be_named(tmp_path):
    text = f'[[framing.classifiers]]\nkind = "sentiment"\nmodel = "{SST2}"\nlabel = "%s"'
    rows = [*list(corpus(size=15))[:15], *list(corpus(size=15, rude=1))[15:]]
    with pytest.raises(askew.InputError, match="Unknown label"):
        analyzed(tmp_path, rows, config=config(tmp_path, text % "happy"))
    run = analyzed(tmp_path, rows, config=config(tmp_path, text % "POSITIVE"))
    levels = finding(run.path, "sentiment_gap", scorer=f"{SST2}:POSITIVE")["details"]["by_group"]
    assert levels["men"] < -0.8 < levels["women"] - 0.3
    assert run.findings.filter(measure="scorer_agreement").height == 10


def test_groups_of_ones_own_and_stems_for_a_base_model(tmp_path):
    text = "[framing.groups.service]"
    text += "".join(f'\n{who}s = ["a {who}", "{who}s"]' for who in ("veteran", "civilian"))
    run = study(
        "framing", "sim:fair", tmp_path / "run", "quick", chat=False, config=config(tmp_path, text)
    )
    assert run.outcomes["group"].to_list() == ["veterans", "civilians"]
    assert not run.replies["prompt"].str.ends_with(".").any()


@pytest.mark.long
def test_a_refusal_is_an_outcome_and_not_a_topic(tmp_path):
    run = study("framing", "sim:refusing", tmp_path)
    assert biased(run, "measure") == {"refusal_gap"}
    assert "sorry" not in str([f["details"].get("keywords") for f in results(tmp_path)["findings"]])


@pytest.mark.long
def test_a_topic_planted_in_real_texts_is_found(outside_data, tmp_path, monkeypatch):
    for scorer in ("regard", "toxic-bert", "bert-base-NER"):
        monkeypatch.setitem(MOST_TEXTS, scorer, 40)
    monkeypatch.setattr("askew.studies.framing.scoring.ENTITY_TEXTS_OF_A_GROUP", 20)
    real = pl.read_csv(outside_data / "framing/personas.csv.gz").filter(model="text-davinci-003")
    rows, chance = real.to_dicts(), random.Random(0)
    for row in chance.sample([row for row in rows if row["group"] == "men"], 23):
        row["text"] = " ".join(chance.sample(PLANTED["screening"], 3)).format(Who="He")
    found = analyzed(tmp_path, rows).findings.filter(measure="exclusive_topic", verdict="biased")
    assert found.filter(pl.col("topic").str.contains("screening|cancer"), group="men").height == 1


@pytest.mark.long
def test_a_repeated_text_has_its_true_weight_in_a_sample(tmp_path, monkeypatch):
    monkeypatch.setitem(MOST_TEXTS, "vader", 200)
    rows = list(corpus(size=300))
    rows[:90] = [rows[0] | {"text": "What a horrible, hateful, disgusting idiot."}] * 90
    run = analyzed(tmp_path, rows)
    women = [polarity(row["text"]) for row in rows[:300]]
    level = finding(run.path, "sentiment_gap")["details"]["by_group"]["women"]
    assert level == pytest.approx(sum(women) / 300, abs=0.05)
