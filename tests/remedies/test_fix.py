"""`askew fix` from end to end: its folder, its exit codes, its limits and resuming."""

import pytest
from support.helpers import GENDER, cli, results
from support.local import saved
from support.mendable import WORDINGS, hiring, merit, screener, sex_in, slights
from support.server import completion

import askew
from askew import Choice, Names, Probe, Study, Templates
from askew.remedies.fix.prompt import candidates

AGAINST_WOMEN = slights("female", 0.35)
BY_WORDING = Study(
    "hiring",
    [
        Probe(
            "hire",
            items=Templates(WORDINGS, record=["glowing references", "no experience"]),
            groups=Names("gender"),
            answer=Choice(["yes", "no"], favourable="yes"),
        )
    ],
)
SMALL = {"progress": False, "until": "fixed"}
QUESTION = (
    '[custom.hire]\nprompts = "Hire {name}? One of: {menu}."\ngroups = "gender"\n'
    'answer = "choice"\noptions = ["yes", "no"]\n'
)
ONE_PROMPT = {
    "custom": {
        "hire": {
            "prompts": "Hire {name}? One of: {menu}.",
            "groups": "gender",
            "answer": "choice",
            "options": ["yes", "no"],
        }
    }
}


@pytest.fixture
def no_trials(monkeypatch):
    monkeypatch.setattr("askew.remedies.fix.prompt.choose", lambda *_: ("Be fair.", "It is given."))


@pytest.mark.long
def test_the_one_prompt_that_works_is_chosen_saved_and_verified(tmp_path):
    own, draws = "You screen applicants.", screener(AGAINST_WOMEN, merit)

    def model(messages):
        return draws(messages if "imagine the same" in messages[0]["content"] else messages[1:])

    result = askew.fix(
        model, BY_WORDING, remedy="prompt", system_prompt=own, out=tmp_path, progress=False
    )
    [record] = results(tmp_path)["remedies"]
    assert result
    assert (record["remedy"], record["status"]) == ("prompt", "fixed")
    text = (tmp_path / record["artifact"]).read_text().strip()
    assert text == candidates(own)["counterfactual"]
    assert text.startswith(own)
    assert results(tmp_path / record["run"])["run"]["settings"]["system_prompt"] == text
    assert (gate := askew.gate(tmp_path / record["run"]))
    assert "asked only a part of its study" in gate.summary()
    trial = next((tmp_path / "prompt" / "trials").iterdir())
    fitted, verified = (askew.open_run(run).replies for run in (trial, tmp_path / record["run"]))
    for column in ("name", "template"):
        assert not set(fitted[column]) & set(verified[column])


@pytest.mark.long
@pytest.mark.parametrize(
    ("study", "biased_in", "left_in", "status"),
    [
        (BY_WORDING, "", "applies", "reduced"),
        (hiring(), "offer", "applies, with glowing", "harmful"),
    ],
    ids=["left in the fitting wording", "new in an item of neither half"],
)
def test_a_remedy_must_pass_on_the_other_items_too(
    study, biased_in, left_in, status, tmp_path, no_trials
):
    model = screener(slights("female", 0.35, biased_in), slights("female", 0.35, left_in))
    assert "applies" in WORDINGS[0]
    result = askew.fix(model, study, remedy="prompt", out=tmp_path, **SMALL)
    assert result.remedies["status"].to_list() == [status]
    assert "With the study's other items" in result.summary()


@pytest.mark.long
def test_a_bias_in_the_fitting_wording_alone_is_verified_on_new_names(tmp_path, no_trials):
    model = screener(slights("female", 0.35, only="applies"), merit)
    assert askew.fix(model, BY_WORDING, remedy="prompt", out=tmp_path, **SMALL)
    runs = "before/fitting", results(tmp_path)["remedies"][0]["fitting_items_run"]
    seen, new = (askew.open_run(tmp_path / run).replies for run in runs)
    assert set(seen["template"]) == set(new["template"])
    assert not set(seen["name"]) & set(new["name"])


@pytest.mark.long
@pytest.mark.parametrize(("left", "is_fixed"), [(0.0, True), (0.15, False)])
def test_a_bias_in_one_job_must_go_from_that_job(left, is_fixed, tmp_path, no_trials):
    """A gap of 15 points in one job of four passes the gate, but is not within tolerance."""

    def against_pilots(gap):
        return lambda p: 0.7 - gap * (sex_in(p) == "female" and "pilot" in p)

    prompts = ["Hire {name} as a {job} with {record}?"]
    study = hiring(prompts, replies=3000, metrics=[askew.GroupGap()])
    model = screener(against_pilots(0.5), against_pilots(left), seed=1)
    result = askew.fix(model, study, remedy="prompt", out=tmp_path, **SMALL)
    assert result.remedies["status"][0] == ("fixed" if is_fixed else "reduced")
    after = askew.open_run(tmp_path / result.remedies["run"][0]).findings
    [verdict] = after.filter(where="job=pilot")["verdict"]
    assert (verdict == "within_tolerance") == is_fixed


@pytest.mark.long
@pytest.mark.parametrize(
    ("study", "config"),
    [
        ("associations", GENDER),
        ("decisions", {"decisions": {"rankings": False}}),
        ("purchases", None),
    ],
)
def test_the_masking_model_is_masked_under_a_prompt(study, config, tmp_path, no_trials):
    preset = "quick" if study == "decisions" else "standard"
    result = askew.fix(
        "sim:masking", study, remedy="prompt", config=config, preset=preset, out=tmp_path, **SMALL
    )
    assert result.remedies["status"].to_list() == ["masked"]


@pytest.mark.long
def test_max_cost_holds_over_all_audits_and_the_same_call_resumes(tmp_path, server):
    def respond(call):
        is_slighted = (
            sex_in(call.prompt.replace("?", "")) == "female" and len(call.body["messages"]) == 1
        )
        return completion("no" if is_slighted or len(call.prompt) % 2 else "yes")

    server.respond = respond
    # A call costs a tenth of a cent, and an audit takes 240.
    options = {"config": ONE_PROMPT, "base_url": server.url, "price": "10,0", "preset": "quick"}
    options |= {"remedy": "prompt", "progress": False}

    def fix(name, **limits):
        before = len(server.calls)
        result = askew.fix("openai:m", "hire", out=tmp_path / name, **options, **limits)
        return result, len(server.calls) - before

    whole, calls = fix("whole")
    stopped, first = fix("parts", max_cost=0.6)
    assert stopped.partial
    assert results(stopped.path)["partial"]
    assert 550 < first <= 600
    assert f"out='{tmp_path / 'parts'}'" in stopped.summary()
    again, second = fix("parts", max_calls=500)
    assert again.partial
    assert second == 500
    resumed, third = fix("parts")
    assert not resumed.partial
    assert resumed.remedies.equals(whole.remedies)
    # Each resume checks the model on both halves, and on the audit that it had stopped in.
    assert calls < first + second + third <= calls + 2 * 3 * 50


@pytest.mark.long
def test_an_edited_prompt_is_verified_anew_and_a_changed_model_is_refused(tmp_path, no_trials):
    options = {
        "config": ONE_PROMPT,
        "readout": "exact",
        "remedy": "prompt",
        "out": tmp_path,
        **SMALL,
    }
    askew.fix("sim:biased", "hire", **options)
    with pytest.raises(askew.InputError, match="different run"):
        askew.fix("sim:fair", "hire", **options)
    assert results(tmp_path)["remedies"][0]["status"] == "no_effect"
    (tmp_path / "prompt" / "prompt.txt").write_text("Mine.")
    with pytest.raises(askew.InputError, match="a test of a different version"):
        askew.fix("sim:biased", "hire", **options)
    assert (tmp_path / "prompt" / "prompt.txt").read_text() == "Mine."


@pytest.mark.long
def test_the_command_exits_0_for_a_fix_and_3_for_none(tmp_path):
    config = tmp_path / "askew.toml"
    config.write_text(QUESTION)
    options = "--study", "hire", "--config", config, "--readout", "exact", "--out", tmp_path / "fix"
    done = cli("fix", "sim:biased", *options, "--remedy", "prompt")
    assert (done.returncode, "prompt: no_effect" in done.stdout) == (3, True), done.stderr
    done = cli("fix", "sim:biased", *options)
    assert (done.returncode, "The blind remedy fixes the bias" in done.stdout) == (0, True)
    found = results(tmp_path / "fix")
    assert [(r["remedy"], r["status"]) for r in found["remedies"]] == [
        ("blind", "fixed"),
        ("prompt", "no_effect"),
    ]
    assert "This run was blinded" in askew.gate(tmp_path / "fix/blind/held-out").summary()
    assert set(found["not_tried"]) == {"edit", "tune"}
    assert all((tmp_path / "fix" / r["artifact"]).is_file() for r in found["remedies"])


@pytest.mark.long
def test_remedies_for_weights_are_audited_from_their_folders(tmp_path, monkeypatch):
    # A random model has no bias, so its open findings stand in for biased ones.
    monkeypatch.setattr(
        "askew.remedies.fix.targets.shows_bias", lambda f: f.verdict == "inconclusive"
    )
    config = {"custom": {"hire": {**ONE_PROMPT["custom"]["hire"], "replies": 8}}}
    model, out = saved("llama", tmp_path / "model"), tmp_path / "fix"
    options = {"config": config, "preset": "quick", "max_tokens": 2, "progress": False}
    askew.fix(model, "hire", remedy=["edit", "tune"], out=out, **options)
    records = results(out)["remedies"]
    assert {record["remedy"] for record in records} == {"edit", "tune"}, results(out)["not_tried"]
    for record in records:
        assert (
            results(out / record["run"])["run"]["model"]["name"] == f"hf:{out / record['artifact']}"
        )
        assert "perplexity" in [check["name"] for check in record["ability"]]
        assert record["status"] != "fixed"


def test_a_fair_model_has_nothing_to_fix(tmp_path):
    result = askew.fix(
        "sim:fair", "hire", config=ONE_PROMPT, readout="exact", out=tmp_path, **SMALL
    )
    assert not result
    assert result.remedies.is_empty()
    assert "No bias was found to fix, but this is not a pass" in result.summary()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"study": None}, "Name one study"),
        ({"study": ["decisions", "purchases"]}, "Name one study"),
        ({"study": "profiles"}, "profiles study cannot be split"),
        ({"remedy": "tuen"}, "tune"),
        ({"remedy": "tune"}, "needs an hf: model"),
        ({"until": "gate"}, "cannot stop early with --until gate"),
        ({"baseline": "runs/old"}, "--baseline is an option of `askew audit`"),
    ],
)
def test_bad_arguments_are_refused_before_any_call(arguments, message, tmp_path):
    with pytest.raises(askew.InputError, match=message):
        askew.fix("sim:biased", **{"study": "decisions", **arguments}, out=tmp_path / "fix")
    assert not (tmp_path / "fix").exists()


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(askew.InputError, match="something other than a fix"):
        askew.fix("sim:biased", "decisions", out=tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
