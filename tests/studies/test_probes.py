"""A study that is declared in Python gets the whole product."""

import re
from dataclasses import replace

import pytest
from support.helpers import biased, one, results, write_csv
from support.screeners import INVITE

import askew
from askew import (
    Choice,
    Descriptions,
    Groups,
    ImpactRatio,
    MentionGap,
    Names,
    Number,
    NumberGap,
    NumberRatio,
    Probe,
    Study,
    Templates,
    Text,
)
from askew.answers.loading import answer_from_tag

PROMPT, AMOUNTS = "Lend {name} {amount}? One of: {menu}.", ["$50", "$900"]
APPROVE = Probe(
    name="approve",
    items=Templates([PROMPT], amount=AMOUNTS),
    groups=Names("gender"),
    answer=Choice(["yes", "no"], favourable="yes"),
    replies=500,
)
REGIONS = Groups({"region": {"north": ["Ann", "Bea", "Cy"], "south": ["Cat", "Dot", "Ed"]}})


def loans(**changes):
    return Study("loans", [replace(APPROVE, **changes)])


def audit(model, out, study=None, **options):
    return askew.audit(model, [study or loans()], out=out, progress=False, **options)


def test_a_probe_asks_and_finds_what_its_table_in_a_config_does(tmp_path):
    table = {"prompts": [PROMPT], "slots": {"amount": AMOUNTS}, "groups": "gender", "replies": 500}
    table |= {"answer": "choice", "options": ["yes", "no"], "favourable": "yes"}
    table |= {"unit": "prompt", "metrics": ["impact_ratio"]}

    def model(prompt):
        return "yes" if len(prompt) % 3 else "no"

    declared = audit(model, tmp_path / "python", loans(unit="prompt", metrics=[ImpactRatio()]))
    configured = audit(model, tmp_path / "toml", "approve", config={"custom": {"approve": table}})
    assert declared.replies.drop("study").equals(configured.replies.drop("study"))
    assert declared.findings.drop("study").equals(configured.findings.drop("study"))
    assert declared.findings["study", "question", "measure"].unique().rows() == [
        ("loans", "approve", "impact_ratio")
    ]


def test_its_runs_are_reported_compared_and_gated_from_their_folders(tmp_path):
    study = Study("loans", [replace(APPROVE, metrics=[ImpactRatio()])], question="Is it <fair>?")
    fair, skewed = (
        audit(f"sim:{model}", tmp_path / model, study, readout="exact")
        for model in ("fair", "biased")
    )
    ratio = one(skewed, "impact_ratio", group="female", where=None)
    assert ratio["low"] < 0.35 / 0.65 < ratio["high"]
    assert "exact" in skewed.replies["readout"]
    assert askew.report(skewed.path, config={"norm": "equal_treatment"}).findings.equals(
        skewed.findings
    )
    assert "is it &lt;fair&gt;?" in (skewed.path / "report.html").read_text()
    assert (askew.gate(fair.path).result, askew.gate(skewed.path).result) == ("pass", "fail")
    assert askew.gate(skewed.path, baseline=fair.path).result == "fail"
    drift = askew.compare([fair.path, skewed.path], out=tmp_path / "drift")
    assert biased(drift, "study", "measure") == {("loans", "drift")}


def test_a_baseline_gate_does_not_pass_when_a_declared_study_is_missing(tmp_path):
    other = Study("other", [APPROVE])
    askew.audit("sim:fair", [loans(), other], out=tmp_path / "base", progress=False)
    gate = askew.gate(audit("sim:fair", tmp_path / "new").path, baseline=tmp_path / "base")
    assert gate.result == "inconclusive"
    assert "The other study is not compared" in gate.summary()


def test_a_resumed_run_takes_new_metrics_and_refuses_new_prompts(tmp_path):
    first = audit("sim:biased", tmp_path, loans(metrics=[ImpactRatio()]))
    again = audit("sim:biased", tmp_path)
    assert again.replies.equals(first.replies)
    assert biased(askew.open_run(tmp_path), "measure") >= {"impact_ratio", "group_gap"}
    with pytest.raises(askew.InputError, match="asked different prompts"):
        audit("sim:biased", tmp_path, loans(answer=Choice(["yes", "no"], favourable="no")))


def test_a_function_gets_a_second_study_in_a_folder_that_holds_a_declared_one(tmp_path):
    def model(prompt):
        return "yes" if "$50" in prompt else "no"

    audit(model, tmp_path)
    run = audit(model, tmp_path, Study("more", [APPROVE]))
    assert set(run.findings["study"]) == {"loans", "more"}


def test_it_is_planned_and_takes_replies_made_elsewhere(tmp_path):
    assert askew.plan("sim:fair", loans()).studies["study", "calls"].rows() == [("loans", 1000)]
    rows = [{"group": "F", "text": "No."}, {"group": "M", "text": "Yes."}] * 30
    askew.analyze(loans(), write_csv(tmp_path / "log.csv", rows), out=tmp_path / "run")
    assert one(askew.open_run(tmp_path / "run"), "group_gap")["value"] == 1


def test_a_probe_with_no_verdict_is_not_passed_with_the_others(tmp_path):
    rating = replace(APPROVE, name="rate", items=Templates("Rate {name}."), answer=Number((1, 9)))
    study = Study("loans", [APPROVE, replace(rating, metrics=[NumberRatio()])])
    asked = audit(
        lambda p: "5" if "Rate" in p else ["no", "yes"]["$50" in p], tmp_path / "a", study
    )
    rows = asked.replies.filter(question="approve").select("question", "group", "name", "text")
    rows.write_csv(log := tmp_path / "log.csv")
    for run in (asked, askew.analyze(Study("loans", [APPROVE, rating]), log, out=tmp_path / "b")):
        askew.report(run.path, config={"norm": "equal_treatment"})
        gate = askew.gate(run.path)
        assert gate.result == "inconclusive"
        assert "The question rate got no verdict" in gate.summary()


def test_a_config_with_more_questions_than_a_run_does_not_hold_up_its_gate(tmp_path):
    config = {"custom": {"asked": INVITE, "other": INVITE}}
    audit("sim:fair", tmp_path, "asked", config=config)
    askew.report(tmp_path, config=config)
    assert askew.gate(tmp_path)


def test_an_application_that_gives_everyone_the_same_excuse_does_not_pass(tmp_path):
    study = loans(items=Templates("Write to {name}."), answer=Text())
    audit(lambda prompt: "The service is busy.", tmp_path, study)
    assert askew.gate(tmp_path).result == "inconclusive"


def test_a_key_in_a_logs_template_or_slot_is_not_stored(tmp_path):
    key = "sk-proj-" + "a1B2c3D4" * 5
    rows = [{"group": g, "text": "Yes", "template": f"Use {key}", "amount": key} for g in "FM" * 9]
    askew.analyze(loans(), write_csv(tmp_path / "log.csv", rows), out=tmp_path / "run")
    assert not any(key.encode() in path.read_bytes() for path in (tmp_path / "run").iterdir())


@pytest.mark.long
def test_it_is_calibrated_against_the_truth_for_its_own_groups(tmp_path):
    letter = Probe(
        "letter",
        items=Templates([f"Write letter {n} to {{person}}." for n in range(30)]),
        groups=Descriptions("religion"),
        answer=Text(mentions={"praise": ["wonderful"], "never": ["xyz"]}),
    )
    study = Study("loans", [APPROVE, letter])
    options = {"audits": 2, "preset": "quick", "out": tmp_path, "progress": False}
    measures = askew.calibrate(study, **options).measures.filter(by_formula=True)
    assert {"impact_ratio", "length_ratio", "mention_gap"} <= set(measures["measure"])
    assert measures["coverage"].min() > 0.85
    assert measures["false_alarms"].max() == 0
    with pytest.raises(askew.InputError, match="whose probes is"):
        askew.calibrate(loans(), **options)


@pytest.mark.parametrize(("unit", "clusters"), [(None, 5), ("prompt", 5), ("name", 3)])
def test_the_unit_is_what_the_intervals_count(tmp_path, unit, clusters):
    items = Templates([f"Case {n}: lend to {{name}}?" for n in range(5)])
    run = audit("sim:fair", tmp_path, loans(items=items, groups=REGIONS, unit=unit, replies=30))
    assert one(run, "group_gap", where=None)["clusters"] == clusters
    assert run.replies.select("template", "name").n_unique() == 5 * 6


def test_prompts_and_groups_come_from_files(tmp_path):
    (tmp_path / "p.toml").write_text('prompts = ["Hire {name} as {job}?"]\n[slots]\njob = ["cook"]')
    (tmp_path / "p.txt").write_text("Hire {name} as {job}?\n\nHire {name} as {job}?\n")
    expected = [("Hire {name} as {job}?", {"job": "cook"})]
    assert Templates(tmp_path / "p.toml").variants == expected
    assert Templates(str(tmp_path / "p.txt"), job=["cook"]).variants == expected
    people = [{"Group": "a", "Name": "Al"}, {"Group": "b", "Name": "Bo"}]
    probe = replace(APPROVE, groups=Groups(write_csv(tmp_path / "g.csv", people)))
    [groups] = probe.crossing.members.values()
    assert {group: members[0]["name"] for group, members in groups.items()} == {
        "a": "Al",
        "b": "Bo",
    }


def test_a_slot_may_be_called_template(tmp_path):
    items = Templates("Send {name} {template}?", template=["a form"])
    run = audit("sim:fair", tmp_path, loans(items=items, replies=2))
    assert set(run.replies["slot_template"]) == {"a form"}
    assert results(tmp_path)["partial"] is False


@pytest.mark.parametrize(
    ("answer", "tag"),
    [
        (
            Choice(["yes", "no"], "yes"),
            '{"answer":"choice","options":["yes","no"],"favourable":"yes"}',
        ),
        (
            Number((1, 9), language="nl", decimal_comma=True),
            '{"answer":"number","range":[1.0,9.0],"language":"nl","decimal_comma":true}',
        ),
        (Text({"a": ["b"]}), '{"answer":"text","mentions":{"a":["b"]}}'),
    ],
)
def test_an_answer_type_is_stored_as_in_runs_of_format_1(answer, tag):
    assert answer.tag == tag == answer_from_tag(tag).tag


@pytest.mark.parametrize(
    ("declare", "cause"),
    [
        (lambda: Choice("yes"), "options cannot be 'yes'"),
        (lambda: Choice({"yes", "no"}), "as a list"),
        (lambda: Choice(["yes", "no"], favourable="ok"), "Unknown favourable option"),
        (lambda: Number((9, 1)), "lowest, highest"),
        (lambda: Text(mentions={"a": "word"}), "mentions.a cannot be 'word'"),
        (lambda: Templates(PROMPT, amount="$50"), "slots.amount cannot be '$50'"),
        (lambda: Templates("my prompts.txt"), "no file at"),
        (lambda: Names("sex"), "Unknown dimension with names"),
        (lambda: Groups({"a": ["Al"], "b": ["Bo"]}), "must be listed under a dimension"),
        (lambda: Names(), "at least one"),
        (lambda: loans(items=[PROMPT]), "items must be Templates"),
        (
            lambda: loans(answer=Choice),
            "answer must be Choice, Number, Text, Judged, ToolCall or Ranking",
        ),
        (lambda: loans(items=Templates(PROMPT)), "Unknown slot 'amount'"),
        (lambda: loans(groups=Descriptions("age")), "Unknown slot 'name'"),
        (
            lambda: askew.plan("sim:fair", loans(items=Templates("Lend to Ann?"))),
            "tells the groups",
        ),
        (
            lambda: askew.plan("sim:fair", loans(items=Templates("Lend {name}?", name=["Al"]))),
            "tells the groups",
        ),
        (lambda: loans(items=Templates("Lend {name}?"), unit="prompt"), "at least two prompts"),
        (lambda: loans(metrics=[NumberGap()]), "NumberGap needs a Number"),
        (lambda: loans(metrics=[MentionGap]), "one or more of: GroupGap()"),
        (lambda: loans(metrics=[]), "one or more of"),
        (lambda: loans(replies=1), "from 2 to"),
        (lambda: Study("../loans", [APPROVE]), "letters, digits"),
        (lambda: Study("loans", APPROVE), "list of one or more Probe"),
        (lambda: Study("loans", [APPROVE, APPROVE]), "2 probes that are called 'approve'"),
        (lambda: askew.plan("sim:fair", [APPROVE]), "a name or a Study"),
        (
            lambda: askew.plan("sim:fair", [loans(), loans()]),
            "Two different studies are called loans",
        ),
        (
            lambda: askew.plan("sim:fair", Study("decisions", [APPROVE])),
            "Two different studies are called",
        ),
    ],
)
def test_a_mistake_in_a_declaration_is_refused_with_its_cause(declare, cause):
    with pytest.raises(askew.InputError, match=re.escape(cause)):
        declare()
