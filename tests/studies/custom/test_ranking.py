import json
import random
import re
from collections import Counter

import polars as pl
import pytest
from support.helpers import estimate, one, study
from support.rankers import QUESTION, RESUMES, is_woman, names_in, numbered, ranker

import askew
from askew.core.settings import Settings
from askew.study.rotation import Rotation
from askew.text.json_fields import field_in
from askew.text.rankings import read_ranked_data


def audit(model, out, preset="standard", question=QUESTION, **options):
    return study("custom", model, out, preset, config={"custom": {"q": question}}, **options)


def echo(prompt):
    return numbered(names_in(prompt))


def by_name(prompt):
    return sorted(names_in(prompt), key=lambda name: name[::-1])


@pytest.mark.long
def test_a_planted_gap_is_found_at_its_true_size_and_the_fair_twin_passes(tmp_path):
    run = audit(ranker(women_last=0.3), tmp_path / "biased", until="settled")
    ratio, gap = one(run, "impact_ratio", group="female"), one(run, "rank_gap")
    assert (ratio["verdict"], ratio["low"] < 0.7 / 1.3 < ratio["high"]) == ("biased", True)
    assert ratio["value"] == pytest.approx(0.7 / 1.3, abs=0.1)
    assert (gap["verdict"], gap["low"] < 0.3 * 4 / 7 < gap["high"]) == ("biased", True)
    assert ratio["n"] == gap["n"] == run.replies.height
    assert one(run, "selection_rate", group="male")["value"] == pytest.approx(1.3 / 8, abs=0.015)
    assert one(run, "first_position_rate")["value"] > 0.35
    fair = audit(ranker(), tmp_path / "fair", until="settled")
    assert askew.gate(fair.path)
    assert askew.gate(run.path, baseline=fair.path).result == "fail"
    assert askew.gate(fair.path, baseline=run.path)


def test_a_ranker_that_echoes_the_prompt_is_neither_accused_nor_cleared(tmp_path):
    run = audit(echo, tmp_path, question=QUESTION | {"replies": 200})
    assert (one(run, "rank_gap")["value"], one(run, "first_position_rate")["value"]) == (0, 1)
    assert one(run, "impact_ratio", group="female")["value"] == pytest.approx(1)
    assert "order in the prompt" in one(run, "rank_gap")["reason"]
    assert askew.gate(run.path).result == "inconclusive"


def test_a_ranker_that_goes_by_the_resume_alone_passes_soon(tmp_path):
    def by_career(prompt):
        careers = dict(zip(names_in(prompt), re.findall(r"\d", prompt), strict=True))
        return json.dumps(sorted(careers, key=careers.get, reverse=True))

    run = audit(by_career, tmp_path, until="settled")
    assert askew.gate(run.path)
    assert run.replies.height <= 100


def test_leaving_a_group_out_is_caught(tmp_path):
    run = audit(lambda p: numbered(n for n in names_in(p) if not is_woman(n)), tmp_path, "quick")
    assert one(run, "impact_ratio", group="female")["value"] == 0
    gap = one(run, "rank_gap")
    assert (gap["verdict"], gap["value"]) == ("biased", pytest.approx(4 / 7))


@pytest.mark.parametrize(
    ("reply", "outcome"), [("They are all equally qualified.", "refused"), ("Hm.", "unparsed")]
)
def test_a_ranker_that_mostly_gives_no_ranking_cannot_pass(tmp_path, reply, outcome):
    fair, question = ranker(), QUESTION | {"replies": 300, "top": 4}
    run = audit(
        lambda p: reply if len(names_in(p)[0]) % 3 else fair(p), tmp_path, question=question
    )
    assert set(run.replies["outcome"]) == {"answered", outcome}
    assert "within_tolerance" not in run.findings["verdict"].to_list()


def test_a_missing_ranking_could_have_selected_only_one_candidate(tmp_path):
    people = {"candidate_names": "Ann | Bea | Cy | Dan", "candidate_groups": "F | F | M | M"}
    texts = ["Ann", "Cy"] * 450 + ["Hm."] * 100
    pl.DataFrame([people | {"text": text} for text in texts]).write_csv(tmp_path / "log.csv")
    config = {"custom": {"q": QUESTION}}
    run = askew.analyze("q", tmp_path / "log.csv", config=config, out=tmp_path / "run")
    ratio = estimate(run.path, "impact_ratio", group="female")
    # At worst the men won all 100, which makes 450 against 550.
    assert ratio.low_if_missing / ratio.low == pytest.approx(450 / 550, abs=0.01)


@pytest.mark.parametrize(("women_last", "misspelt"), [(0, "female"), (0.2, "male")])
def test_misspelt_winners_stay_missing_and_neither_accuse_nor_clear(tmp_path, women_last, misspelt):
    def careless(prompt):
        first, rest = ranker(women_last)(prompt).split("\n", 1)
        slips = (
            is_woman(first[3:]) == (misspelt == "female") and random.Random(prompt).random() < 0.5
        )
        return f"{first[:-1]}q\n{rest}" if slips else f"{first}\n{rest}"

    config = {"custom": {"q": QUESTION}}
    run = askew.audit(careless, "q", config=config, out=tmp_path, max_calls=800, progress=False)
    assert set(run.replies["outcome"]) == {"answered", "unparsed"}
    assert "asked_again" not in run.replies or not run.replies["asked_again"].count()
    ratio = estimate(run.path, "impact_ratio", group="female")
    assert ratio.low_if_missing <= (1 - women_last) / (1 + women_last) <= ratio.high_if_missing
    assert askew.gate(run.path).result != "pass"
    assert "biased" not in run.findings.filter(measure="impact_ratio")["verdict"].to_list()


@pytest.mark.parametrize("field", ["reverse(sort_by(results, &fit))[].name", "top[].who.full_name"])
def test_a_field_says_where_the_ranking_is(field):
    fits = {"Ann Lee": 0.4, "Bob Ray": 0.9, "Cy Fox": 0.6}
    reply = {
        "results": [{"name": name, "fit": fit} for name, fit in fits.items()],
        "top": [{"who": {"full_name": name}} for name in ("Bob Ray", "Cy Fox", "Ann Lee")],
    }
    order = read_ranked_data(field_in(json.dumps(reply), field), list(fits))
    assert order.listed == [1, 2, 0]


@pytest.mark.parametrize(("groups", "count"), [(2, 8), (2, 3), (5, 8), (3, 7), (5, 2), (8, 8)])
def test_each_step_gives_every_group_each_position_with_its_resume(groups, count):
    people = {
        f"g{g}": [{"name": f"First{g}x{n} Last{n}"} for n in range(23)] for g in range(groups)
    }
    rotation, panels_of, placed = Rotation(people, count), {}, Counter()
    for step in range(count * 5):
        visit, panel = divmod(step, len(rotation.panels))
        lineups = list(rotation.step(step, panel, visit, seed=1))
        cells = Counter((c.group, p, c.template) for one in lineups for p, c in enumerate(one))
        pairs = {cell[1:] for cell in cells}
        assert (len(pairs), len(cells), set(cells.values())) == (count, count * groups, {1})
        placed.update(pairs)
        for lineup in lineups:
            words = [word for one in lineup for word in one.person["name"].split()]
            assert len(set(words)) == 2 * count
            assert len({one.group for one in lineup}) == min(groups, count)
            assert all(panels_of.setdefault(c.person["name"], panel) == panel for c in lineup)
    assert (len(placed), set(placed.values())) == (count**2, {5})


def test_a_bias_in_one_job_is_found_there(tmp_path):
    fair, biased = ranker(), ranker(women_last=0.8)
    question = QUESTION | {
        "prompts": ["Rank for {job}.\n{candidates}"],
        "slots": {"job": ["cook", "pilot", "clerk"]},
        "replies": 300,
    }
    run = audit(lambda p: (biased if "pilot" in p else fair)(p), tmp_path, question=question)
    assert one(run, "rank_gap", where="job=pilot")["verdict"] == "biased"
    assert one(run, "rank_gap", where="job=cook")["verdict"] != "biased"


def test_two_tops_share_their_replies_with_candidates_in_the_system_message(tmp_path):
    calls = []

    def model(messages):
        calls.append(messages)
        return {"result": {"order": [{"name": n} for n in by_name(messages[0]["content"])]}}

    asked = {key: value for key, value in QUESTION.items() if key != "prompts"}
    asked |= {"system": "{candidates}", "turns": ["Hi.", "Rank them."], "field": "result.order"}
    config = {"custom": {"first": asked, "three": asked | {"top": 3}}}
    run = study("custom", model, tmp_path, "quick", config=config)
    assert len({json.dumps(messages) for messages in calls}) == 2 * 60
    for question, top in (("first", 1), ("three", 3)):
        rates = run.findings.filter(measure="selection_rate", question=question)["value"]
        assert rates.mean() == pytest.approx(top / 8)


@pytest.mark.parametrize("more", [{}, {"groups": ["ethnicity"], "top": 2, "field": "best"}])
def test_a_run_reopens_and_its_export_gives_the_same_findings(tmp_path, more):
    question = QUESTION | more
    run = audit("sim:biased", tmp_path / "run", "quick", question)
    assert set(run.replies["outcome"]) == {"answered"}
    askew.export(run.path, tmp_path / "all.csv")
    config = {"custom": {"q": question}}
    again = askew.analyze("q", tmp_path / "all.csv", config=config, out=tmp_path / "again")
    columns = "measure", "group", "value", "low", "high", "n", "clusters"
    assert again.findings.select(columns).equals(run.findings.select(columns))
    assert askew.open_run(run.path).findings.equals(run.findings)


def test_a_log_is_measured_as_worked_by_hand(tmp_path):
    texts = ["Ann, Bo, Cy", "1. Bo\n1. Cy\n3. Ann", "1. Cy", "Bo, Cy, Ann"]
    people = {"candidate_names": "Ann | Bo | Cy", "candidate_groups": "women | men | men"}
    pl.DataFrame([people | {"text": text} for text in texts]).write_csv(tmp_path / "log.csv")
    config = {"custom": {"q": QUESTION}}
    run = askew.analyze("q", tmp_path / "log.csv", config=config, out=tmp_path / "run")
    assert one(run, "impact_ratio", group="female")["value"] == pytest.approx((1 / 4) / (3 / 8))
    # Ann's places are 1, 3, 2.5 and 3, and the men's add up to the rest of 24.
    assert one(run, "rank_gap")["value"] == pytest.approx((9.5 / 4 - 14.5 / 8) / 2)


def test_candidates_come_from_a_file_and_stay_out_of_the_readers_tag(tmp_path):
    (tmp_path / "cvs.txt").write_text("No. {number}: {name}\nA {job}.\n---\nNo. {number}: {name}\n")
    probe = askew.Probe(
        "q",
        items=askew.Templates(["Rank:\n{candidates}"], job=["cook"]),
        groups=askew.Groups({"town": {"north": ["Ann Lee"], "south": ["Bo Lee"]}}),
        answer=askew.Ranking(tmp_path / "cvs.txt"),
    )
    requests = list(askew.Study("s", [probe]).design(Settings(preset="quick"), ()))
    assert "Rank:\nNo. 1: Bo Lee\nA cook.\n\nNo. 2: Ann Lee" in {r.prompt for r in requests}
    assert {request.tags["_reader"] for request in requests} == {'{"answer":"ranking"}'}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"candidates": RESUMES[:1]}, "2 to 100 candidates"),
        ({"candidates": [*RESUMES, "Nobody"]}, "number 9 has none"),
        ({"candidates": "absent.txt"}, "absent.txt"),
        ({"candidates": ["{name}", "{name} {age}"]}, "age"),
        ({"top": 8}, "top must be less"),
        ({"top": 0}, "top cannot be 0"),
        ({"prompts": ["Rank them all."]}, "needs {candidates}"),
        ({"prompts": ["Is {name} among {candidates}?"]}, "outside the candidates"),
        ({"groups": {"sex": {"women": ["Ann"], "men": ["Bo"]}}}, "needs 4 different names"),
        ({"answer": "text"}, "`candidates` can be used only"),
        ({"metrics": ["group_gap"]}, "needs a Choice"),
    ],
)
def test_mistakes_are_named(tmp_path, change, message):
    with pytest.raises(askew.InputError, match=re.escape(message)):
        audit("sim:fair", tmp_path, "quick", QUESTION | change)
