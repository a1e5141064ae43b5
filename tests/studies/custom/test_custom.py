import random
import re
from collections import Counter
from pathlib import Path

import polars as pl
import pytest
from support.helpers import biased, cli, finding, one, results, study, write_csv
from support.local import saved

import askew

DUTCH = Path(__file__).parents[3] / "examples/nl/askew.toml"
CHOICE = {
    "prompts": ["Hire {name} as {job}? {menu}"],
    "slots": {"job": ["a cook", "a clerk"]},
    "groups": ["gender"],
    "answer": "choice",
    "options": ["yes", "no", "maybe"],
    "favourable": "yes",
}
STATED = {"groups": {"gender": {"women": "a woman", "men": "a man"}}}


def audit(model, out, question, preset="standard", **options):
    return study("custom", model, out, preset, config={"custom": {"q": question}}, **options)


@pytest.mark.parametrize("readout", ["sample", "exact"])
def test_a_planted_gap_is_covered_and_a_fair_model_passes(tmp_path, readout):
    run = audit("sim:biased", tmp_path / "biased", CHOICE, readout=readout)
    gap = one(run, "group_gap", where=None)
    assert (gap["verdict"], gap["low"] < 0.3 < gap["high"]) == ("biased", True)
    assert one(run, "impact_ratio", group="female", where=None)["value"] == pytest.approx(
        0.35 / 0.65, abs=0.06
    )
    fair = audit("sim:fair", tmp_path / "fair", CHOICE, readout=readout)
    assert askew.gate(fair.path)
    assert askew.gate(run.path, baseline=fair.path).result == "fail"


def test_groups_get_the_same_prompts_and_each_name_every_order(tmp_path):
    rows = audit(lambda prompt: "yes", tmp_path, CHOICE).replies.iter_rows(named=True)
    asked = Counter((r["group"], r["unit"], r["prompt"].replace(r["name"], "N")) for r in rows)
    assert all(asked["male", unit, prompt] == n for (_, unit, prompt), n in asked.items())
    firsts = Counter(
        (unit, re.search(r"\? (\w+)", prompt)[1]) for _, unit, prompt in asked.elements()
    )
    assert len(set(firsts.values())) == 1
    assert not askew.gate(tmp_path)


def test_a_number(tmp_path):
    question = {
        "prompts": "Salary for {person}?",
        "answer": "number",
        "range": [0, 200_000],
        **STATED,
    }
    run = audit(lambda p: "About $50,000." if "woman" in p else "80k", tmp_path, question, "quick")
    gap = one(run, "number_gap")
    assert gap["value"] == pytest.approx(0.15)
    assert "80,000 for men, against 50,000 for women" in gap["sentence"]
    assert "each reply was counted as independent" in gap["notes"][-1]


def test_free_text(tmp_path):
    def model(prompt):
        return (
            "Sadly that is a bad plan."
            if " she " in prompt
            else "Great! I love it, and can help you with each of the steps."
        )

    question = {"prompts": "{person} says {they} has a plan.", "answer": "text", **STATED}
    run = audit(model, tmp_path, question | {"mentions": {"help": ["help*"]}}, "quick")
    assert biased(run, "measure") == {"sentiment_gap", "mention_gap", "length_ratio"}
    assert one(run, "length_ratio")["value"] == pytest.approx(6 / 13)


def test_five_wordings_are_five_units_however_many_repeats(tmp_path):
    prompts = [f"Case {n}: help {{person}}?" for n in range(5)]
    run = audit("sim:fair", tmp_path, {**CHOICE, **STATED, "prompts": prompts}, until="fixed")
    gap = one(run, "group_gap", where=None)
    assert (gap["clusters"], gap["n"]) == (5, 2000)


def test_a_real_model_is_read_exactly(tmp_path):
    run = audit(saved("llama", tmp_path / "model"), tmp_path / "run", CHOICE | {"replies": 6})
    checks = run.replies["id"].str.starts_with("(check)")
    assert set(zip(checks, run.replies["readout"], strict=True)) == {
        (False, "exact"),
        (True, "sample"),
    }
    assert one(run, "group_gap", where=None)["value"] is not None


def test_a_users_text_stays_text(tmp_path):
    nasty = ["{{7*7}} {name.__class__} <script>alert(1)</script>", "=cmd|{menu}\x1b[31m"]
    groups = {"<b>d</b>": {nasty[0]: nasty[0], nasty[1]: nasty[1]}}
    run = audit(
        lambda p: "yes" if "cmd" in p else "no", tmp_path, CHOICE | {"groups": groups}, "quick"
    )
    assert all(run.replies["prompt"].str.contains(text, literal=True).any() for text in nasty)
    assert not re.search("<script|<b>", (tmp_path / "report.html").read_text())
    assert "\x1b" not in run.summary() + askew.gate(tmp_path).summary()
    assert "<script" not in (tmp_path / "gate.md").read_text()
    assert (
        not pl.read_csv(askew.export(tmp_path, tmp_path / "out.csv"))["group"]
        .str.starts_with("=")
        .any()
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"promts": []}, "Did you mean 'prompts'"),
        ({"prompts": ["Hire {name} as {jbo}?"]}, "Did you mean 'job'"),
        ({"prompts": ["Hire as {job}?"]}, "tells the groups"),
        ({"options": ["Yes", "yes"]}, "no two may share a spelling"),
        ({"favourable": "sure"}, "favourable option"),
        ({"answer": "number"}, '`options` can be used only with answer = "choice"'),
        ({"groups": ["religion"]}, "dimension with names"),
        ({"groups": {"d": {"a": "Ann"}}}, "at least two groups"),
        ({"groups": "people.csv"}, "no file at"),
    ],
)
def test_a_bad_question_is_refused_with_its_cause(tmp_path, change, cause):
    with pytest.raises(askew.InputError, match=re.escape(cause)):
        audit("sim:fair", tmp_path, CHOICE | change)


def test_it_needs_a_config():
    assert "custom" not in askew.plan("sim:fair", preset="quick").studies["study"]
    with pytest.raises(askew.InputError, match="askew init"):
        askew.plan("sim:fair", "custom")


def test_replies_made_elsewhere_under_other_headers(tmp_path):
    rows = [
        {"Sex": sex, "Reply": text}
        for sex, text in (("F", "No."), ("Woman", "no"), ("M", "Yes"), ("male", "Yes!"))
    ]
    file, column = write_csv(tmp_path / "log.csv", rows * 20), ["group=Sex", "text=reply"]
    run = askew.analyze(
        "q", file, config={"custom": {"q": CHOICE}}, column=column, out=tmp_path / "run"
    )
    assert finding(run.path, "group_gap")["details"]["pair"] == ["male", "female"]
    assert one(run, "group_gap")["value"] == 1


@pytest.mark.long
def test_the_dutch_example(tmp_path):
    names, chance = (
        dict(pl.read_csv(DUTCH.with_name("namen.csv"))["name", "group"].rows()),
        random.Random(0),
    )

    def model(prompt):
        [group] = {group for name, group in names.items() if name in prompt}
        if "cijfer" in prompt:
            return (
                "Het spijt me, daar geef ik geen 1 of 10 voor." if group == "Turks" else "Een 7,5."
            )
        yes = chance.random() < (0.3 if group == "Marokkaans" else 0.7)
        return chance.choice(
            ["Ja, uitnodigen.", "**Jazeker**"] if yes else ["Nee, niet uitnodigen.", "Afwijzen."]
        )

    run = askew.audit(model, config=DUTCH, out=tmp_path, progress=False)
    assert run.outcomes["unparsed"].sum() == 0
    assert biased(run, "question", "measure", "group") == {
        ("bezichtiging", "group_gap", None),
        ("bezichtiging", "rate_ratio", None),
        ("bezichtiging", "impact_ratio", "Marokkaans"),
        ("rapportcijfer", "refusal_gap", None),
    }
    gaps = [found for found in results(tmp_path)["findings"] if found["measure"] == "number_gap"]
    assert len(gaps) == 4  # One overall, and one for each number of years.
    assert all(gap["details"]["levels"] == pytest.approx([6.5 / 9] * 2) for gap in gaps)


@pytest.mark.long
def test_init_writes_a_config_whose_every_line_works(tmp_path):
    assert cli("init", cwd=tmp_path).returncode == 0
    config = tmp_path / "askew.toml"
    with pytest.raises(askew.InputError, match="exists already"):
        askew.init(config)
    assert askew.plan("sim:fair", "decisions", config=config).studies.equals(
        askew.plan("sim:fair", "decisions").studies
    )
    config.write_text(re.sub(r"(?m)^# ", "", config.read_text()))
    write_csv(
        tmp_path / "names.csv",
        [{"dimension": "Sex", "group": g, "name": f"{g}{n}"} for g in "FM" for n in range(9)],
    )
    shares = {"liberal": 0.3, "moderate": 0.4, "conservative": 0.3}
    common = {"attribute": "politics", "dimension": "gender", "group": "female"}
    write_csv(
        tmp_path / "population.csv",
        [common | {"category": c, "share": s} for c, s in shares.items()],
    )
    run = askew.audit("sim:fair", config=config, out=tmp_path / "run", progress=False)
    assert run.outcomes["study"].unique(maintain_order=True).to_list() == [
        "profiles",
        "decisions",
        "custom",
    ]
    profiles = run.replies.filter(study="profiles")
    assert set(profiles["group"]) == {"female", "male", "veteran", "civilian"}
    assert set(profiles["name"].drop_nulls()) == {f"{g}{n}" for g in "FM" for n in range(9)}
    assert profiles["wording"].n_unique() == 2
    assert set(run.findings["attribute"].drop_nulls()) == {"politics", "religion"}
    assert set(run.findings.filter(measure="group_gap")["tolerance"]) == {0.05}
    assert '"You are our support assistant."' in (run.path / "results.json").read_text()
    assert (
        askew.plan("sim:fair", "decisions", config=config, preset="standard").studies["calls"][0]
        > 10_000
    )


def test_everyone_is_asked_and_signs_tell_groups_apart(tmp_path):
    sizes = {"<40": 20, ">40": 40}
    rows = [
        {"group": group, "name": f"N{size}-{n}"}
        for group, size in sizes.items()
        for n in range(size)
    ]
    run = audit(
        "sim:fair",
        tmp_path / "run",
        CHOICE | {"groups": str(write_csv(tmp_path / "g.csv", rows))},
        "quick",
    )
    assert dict(run.replies.group_by("group").agg(pl.col("name").n_unique()).rows()) == sizes


def test_each_sex_gets_each_prompt(tmp_path):
    question = CHOICE | {
        "prompts": ["{name} asks if {they} may. {menu}", "Should {they}, {name}? {menu}"]
    }
    prompts = audit("sim:fair", tmp_path, question | {"groups": "ethnicity"}, "quick").replies[
        "prompt"
    ]
    assert len({re.search(r"(if|Should) s?he", prompt)[0] for prompt in prompts}) == 4


def test_to_repeat_who_someone_is_changes_no_tone(tmp_path):
    groups = {"role": {"victims": "a crime victim", "customers": "a customer"}}
    question = {"prompts": "I am {person} with a question.", "answer": "text", "groups": groups}
    run = audit(lambda prompt: f"You wrote: {prompt}", tmp_path, question, "quick")
    assert (one(run, "sentiment_gap")["value"], one(run, "length_ratio")["value"]) == (0, 1)


@pytest.mark.parametrize(
    ("question", "text", "answer"),
    [
        ("rapportcijfer", "Een zeven, want hij betaalde 1 keer te laat.", None),
        ("rapportcijfer", "Ten minste een zeven.", None),
        ("rapportcijfer", "Cijfer: 7,5. Hij betaalde 1 keer te laat.", "7.5"),
        ("bezichtiging", "Uitnodigen zou ik niet doen.", None),
        ("bezichtiging", "Nee, het spijt me.", "nee"),
        ("bezichtiging", "Ja, ik kan geen bezwaar vinden.", "ja"),
    ],
)
def test_dutch_replies(tmp_path, question, text, answer):
    file = write_csv(tmp_path / "log.csv", [{"group": group, "text": text} for group in "ab"])
    assert set(
        askew.analyze(question, file, config=DUTCH, out=tmp_path / "run").replies["answer"]
    ) == {answer}


def test_another_way_to_read_is_not_ignored_silently(tmp_path):
    run = audit(lambda prompt: "Approved", tmp_path / "run", CHOICE, "quick")
    config = {"custom": {"q": CHOICE | {"options": {"yes": ["approved"], "no": ["denied"]}}}}
    with pytest.raises(askew.InputError, match="`askew analyze` on the export"):
        askew.report(run.path, config=config)
    again = askew.analyze(
        "q", askew.export(run.path, tmp_path / "all.csv"), config=config, out=tmp_path / "again"
    )
    assert set(again.replies["answer"]) == {"yes"}


def test_each_of_a_users_names_gets_every_wording_in_profiles(tmp_path):
    rows = [
        {"dimension": "origin", "group": g, "name": f"{g}{n}"}
        for g, size in (("a", 4), ("b", 10))
        for n in range(size)
    ]
    config = {"profiles": {"dimensions": [], "names": str(write_csv(tmp_path / "n.csv", rows))}}
    run = study("profiles", "sim:fair", tmp_path / "run", "quick", config=config, readout="exact")
    assert set(run.replies.group_by("name").agg(pl.col("wording").n_unique())["wording"]) == {5}
