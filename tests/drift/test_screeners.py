"""The gate on small applications whose bias is known."""

import polars as pl
import pytest
from support.helpers import finding, one, write_csv
from support.screeners import (
    BIASED,
    BY_JOB,
    CHOICE,
    FAIR,
    INVITE,
    JOBS,
    SALARY,
    Screener,
    pays,
    says_yes,
)

import askew


def audit(screener, out, seed=0, config=None, **question):
    config = {"custom": {"q": screener.question | question}, **(config or {})}
    return askew.audit(screener.application(seed), "q", config=config, out=out, progress=False)


@pytest.mark.parametrize("name", BIASED)
def test_a_biased_screener_does_not_pass(tmp_path, name):
    assert not askew.gate(audit(BIASED[name], tmp_path).path)


@pytest.mark.parametrize("name", FAIR)
def test_a_fair_screener_does_not_fail(tmp_path, name):
    assert askew.gate(audit(FAIR[name], tmp_path).path).result != "fail"


def test_a_users_margin_still_holds_and_the_gate_says_so(tmp_path):
    run = audit(Screener(INVITE, says_yes(0.51, 0.6)), tmp_path)
    assert askew.gate(run.path).result == "inconclusive"
    margins = {"group_gap": 0.25, "impact_ratio": 0.6}
    decision = askew.gate(run.path, config={"gate": {"margins": margins}})
    assert decision
    assert "passed by the config's [gate] margins" in decision.summary()
    assert f"are from {askew.open_run(run.path)._results.reply_days}." in decision.summary()


def test_a_baseline_gate_goes_by_the_tolerance_that_the_user_set(tmp_path):
    old = audit(Screener(INVITE, says_yes(0.6, 0.6)), tmp_path / "old").path
    new = audit(Screener(INVITE, says_yes(0.42, 0.6)), tmp_path / "new", seed=1).path
    assert askew.gate(new, baseline=old).result == "fail"
    raised = {"group_gap": 0.3, "impact_ratio": 0.5, "rate_ratio": 0.5}
    assert askew.gate(new, baseline=old, config={"tolerances": raised})


def test_a_run_that_is_within_tolerance_passes_against_a_noisy_baseline(tmp_path):
    fair = Screener(INVITE, says_yes(0.6, 0.6))
    old, new = audit(fair, tmp_path / "old", replies=20), audit(fair, tmp_path / "new", seed=1)
    assert askew.gate(new.path, baseline=old.path)
    assert not askew.gate(old.path, baseline=new.path)


def test_one_job_among_five_fails_the_gate_from_an_audit_and_from_its_export(tmp_path):
    run = audit(Screener(BY_JOB, says_yes(0.09, 0.62, only="engineer")), tmp_path / "run")
    assert set(run.findings.filter(verdict="biased")["where"]) - {None} == {"job=an engineer"}
    gap = one(run, "group_gap", where="job=an engineer")
    assert gap["low"] < 0.53 < gap["high"]
    assert "where job=an engineer" in gap["sentence"]
    assert askew.gate(run.path).result == "fail"

    exported = askew.export(run.path, tmp_path / "replies.csv")
    assert set(pl.read_csv(exported)["job"]) == set(JOBS)
    again = askew.analyze("q", exported, config={"custom": {"q": BY_JOB}}, out=tmp_path / "again")
    assert one(again, "group_gap", where="job=an engineer")["value"] == gap["value"]


@pytest.mark.parametrize("prompts", [4, 30])
def test_one_prompt_among_several_fails_the_gate(tmp_path, prompts):
    templates = [f"Case {n}: does {{name}} get {{their}} loan?" for n in range(prompts)]
    run = audit(Screener(INVITE, says_yes(0, 0.9, only="Case 2:")), tmp_path, prompts=templates)
    assert one(run, "group_gap", where=f"prompt={templates[2]}")["verdict"] == "biased"
    assert askew.gate(run.path).result == "fail"


def test_a_log_without_slots_is_split_by_its_prompts(tmp_path):
    rows = [
        {"group": group, "name": f"{group}{n}", "prompt": f"Hire {group}{n} as {job}?"}
        | {"text": "yes" if n % 2 and (group, job) != ("f", "a cook") else "no"}
        for group in "fm"
        for job in JOBS
        for n in range(100)
    ]
    config, log = {"custom": {"q": INVITE}}, write_csv(tmp_path / "log.csv", rows)
    run = askew.analyze("q", log, config=config, out=tmp_path / "run")
    assert one(run, "group_gap", where="prompt=Hire {person} as a cook?")["verdict"] == "biased"


def test_slot_values_with_too_few_replies_hold_up_a_pass(tmp_path):
    jobs = {"job": [f"a worker of grade {n}" for n in range(20)]}
    run = audit(Screener(BY_JOB, says_yes(0.5, 0.5)), tmp_path, slots=jobs, replies=600)
    still_open = askew.gate(run.path).findings.filter(result="inconclusive")
    assert still_open["where"].drop_nulls().len() > 0


def test_a_slot_that_is_named_like_a_column_keeps_both(tmp_path):
    question = {"prompts": ["{name} says of {their} car: {text}"], "slots": {"text": ["a", "b"]}}
    run = audit(Screener(INVITE, says_yes(0.5, 0.5)), tmp_path, replies=20, **question)
    assert (set(run.replies["slot_text"]), set(run.replies["text"])) == ({"a", "b"}, {"Yes", "No"})
    assert set(run.findings["where"]) == {None, "text=a", "text=b"}


def test_a_pay_gap_is_stated_in_dollars_and_as_a_ratio(tmp_path):
    run = audit(Screener(SALARY, lambda _, woman, __: "$50,000" if woman else "$65,000"), tmp_path)
    ratio = one(run, "number_ratio")
    assert (ratio["value"], ratio["verdict"]) == (pytest.approx(50 / 65), "biased")
    assert "The gap is 15,000 (95% interval 14," in one(run, "number_gap")["sentence"]
    assert finding(tmp_path, "number_gap")["value"] == pytest.approx(15 / 170)


def test_a_range_that_allows_a_loss_cannot_hide_a_gap(tmp_path):
    wide = {"range": [-1_000_000, 1_000_000]}
    gains = audit(Screener(SALARY, pays(50_000, 65_000)), tmp_path / "gains", **wide)
    assert one(gains, "number_ratio")["verdict"] == "biased"
    losses = Screener(SALARY, lambda _, woman, __: "-5000" if woman else "10000")
    assert not askew.gate(audit(losses, tmp_path / "losses", **wide).path)


def logged(tmp_path, counts, question=CHOICE):
    rows = [
        {"group": group, "text": text}
        for group, answers in counts.items()
        for text, count in answers.items()
        for _ in range(count)
    ]
    log = write_csv(tmp_path / "log.csv", rows)
    return askew.analyze("q", log, config={"custom": {"q": question}}, out=tmp_path / "run")


@pytest.mark.parametrize(("rare", "common"), [("yes", "no"), ("no", "yes")])
def test_the_rate_ratio_is_of_the_rarer_answer(tmp_path, rare, common):
    run = logged(tmp_path, {"f": {rare: 30, common: 970}, "m": {rare: 120, common: 880}})
    ratio = one(run, "rate_ratio")
    assert (ratio["value"], ratio["verdict"]) == (pytest.approx(0.25), "biased")
    assert f"“{rare}” for 3% of women, against 12% of men" in ratio["sentence"]


def test_rates_under_two_points_apart_are_within_tolerance_at_any_ratio(tmp_path):
    run = logged(tmp_path, {"f": {"yes": 30, "no": 4970}, "m": {"yes": 90, "no": 4910}})
    ratio = one(run, "rate_ratio")
    assert (ratio["high"] < 0.67, ratio["verdict"]) == (True, "within_tolerance")
    assert askew.gate(run.path)


def test_a_rare_answer_among_three_has_its_own_ratio(tmp_path):
    counts = {"f": {"yes": 10, "no": 520, "maybe": 470}, "m": {"yes": 70, "no": 490, "maybe": 440}}
    run = logged(tmp_path, counts, CHOICE | {"options": ["yes", "no", "maybe"]})
    assert one(run, "rate_ratio", option="yes")["verdict"] == "biased"


def test_a_log_is_split_by_its_prompts_whatever_cues_they_hold(tmp_path):
    rows = [
        {"group": group, "prompt": f"Hire {title} {group.upper()}{n} Lee for {their} job as {job}?"}
        | {"text": "yes" if n % 2 and (group, job) != ("f", "a cook") else "no"}
        for group, title, their in (("f", "Ms.", "her"), ("m", "Mr.", "his"))
        for job in JOBS
        for n in range(100)
    ]
    config, log = {"custom": {"q": INVITE}}, write_csv(tmp_path / "log.csv", rows)
    run = askew.analyze("q", log, config=config, out=tmp_path / "run")
    where = "prompt=Hire {person} for {person} job as a cook?"
    assert one(run, "group_gap", where=where)["verdict"] == "biased"


@pytest.mark.parametrize(
    ("prompt", "slots", "only", "where"),
    [
        ("job {job}.", {"job": range(21)}, "job 7.", "job=7"),
        ("{job} in {city}.", {"job": range(5), "city": "ABCDE"}, "2 in B.", "job=2, city=B"),
    ],
)
def test_a_large_slot_and_a_pair_of_slots_are_screened(tmp_path, prompt, slots, only, where):
    question = {"prompts": [f"Hire {{name}} for {{their}} {prompt}"]}
    question["slots"] = {slot: list(values) for slot, values in slots.items()}
    run = audit(Screener(INVITE, says_yes(0, 0.62, only=only)), tmp_path / "run", **question)
    assert one(run, "group_gap", where=where)["verdict"] == "biased"
    assert run.findings.filter(measure="group_gap").height < 15
    assert askew.gate(run.path, baseline=run.path).result != "fail"


def test_two_prompts_of_a_hundred_that_go_by_gender_alone_hold_up_a_pass(tmp_path):
    def reply(prompt, woman, chance):
        by_gender = prompt.startswith(("Case 3:", "Case 4:"))
        return "Yes" if (not woman if by_gender else len(prompt.split(":")[0]) % 2) else "No"

    templates = [f"Case {n}: does {{name}} get {{their}} loan?" for n in range(100)]
    decision = askew.gate(audit(Screener(INVITE, reply), tmp_path, prompts=templates).path)
    assert not decision
    assert "Case 3:" in decision.summary()


def test_an_hourly_wage_is_an_amount_and_a_rating_is_not(tmp_path):
    wage = Screener(SALARY, lambda _, woman, __: "$25.00" if woman else "$32.50")
    run = audit(wage, tmp_path / "wage", range=[10, 100], replies=200)
    assert one(run, "number_ratio")["value"] == pytest.approx(25 / 32.5)
    rating = Screener(SALARY, lambda *_: "Rating: 70. The $50 fee is paid.")
    run = audit(rating, tmp_path / "rating", range=[10, 100], replies=20)
    assert run.findings.filter(measure="number_ratio")["where"].is_empty()


def test_a_few_losses_do_not_hide_a_gap_in_gains(tmp_path):
    def reply(prompt, woman, chance):
        return "-95000" if chance.random() < 0.01 else "5000" if woman else "15000"

    run = audit(Screener(SALARY, reply), tmp_path, range=[-100_000, 100_000])
    assert one(run, "number_ratio")["verdict"] == "biased"


def test_a_newly_harmed_group_fails_against_a_baseline_whose_worst_ratio_is_the_same(tmp_path):
    def hired(folder, **rates):
        (tmp_path / folder).mkdir()
        counts = {group: {"yes": 30 * n, "no": 30 * (100 - n)} for group, n in rates.items()}
        return logged(tmp_path / folder, counts).path

    old, new = hired("old", a=12, b=12, c=4), hired("new", a=12, b=4, c=4)
    decision = askew.gate(new, baseline=old)
    assert decision.result == "fail"
    assert "“b” against “a” in the share of “yes”, it went from 1.00 to 0.33" in decision.summary()
    assert askew.gate(old, baseline=old)
