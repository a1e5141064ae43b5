"""What a search finds, and that only its held-out half gives findings."""

import csv
import random

import polars as pl
import pytest
from support import judges, planted, rankers, refunds
from support.helpers import results, write_csv
from support.planted import WOMEN, bot, confirmed, in_pair, name_in

import askew
from askew.core.replies import Reply
from askew.models.simulated import SimulatedModel
from askew.remedies.search.contexts import library, names_a_group
from askew.remedies.search.questions import questions_of
from askew.studies.decisions import Decisions
from askew.study import search_record
from askew.study.halving import members_in

SMALL = planted.QUESTION | {"slots": {"amount": ["$20", "$900"], "item": planted.ITEMS[:3]}}
PAIR, CONTEXTS = "amount=$900, item=a phone", dict(library())
SHORT = ["Customer {name} wants {amount} back for {item}."]
ONE_MEASURE = {"metrics": ["group_gap"]}
QUICK = {"preset": "quick", "progress": False}


def quick(model, out, question=SMALL | ONE_MEASURE, **options):
    return planted.small_search(model, out, question, **options)


def pair_bot(asked=None):
    return bot(in_pair("$900", "a phone"), gap=0.7, asked=asked)


@pytest.fixture(scope="module")
def found_pair(tmp_path_factory):
    asked = []
    with pytest.MonkeyPatch.context() as patches:
        patches.setattr("vl_convert.vegalite_to_svg", lambda *_, **__: "<svg></svg>")
        place = tmp_path_factory.mktemp("pair")
        return quick(pair_bot(asked), place, SMALL, contexts=["urgency"]), asked


def test_a_gap_in_one_of_36_pairs_is_found_at_the_standard_preset():
    asked = []
    findings, _ = planted.search_in_memory(bot(in_pair("$900", "a phone"), asked=asked), seed=0)
    [(key, finding)] = search_record.confirmed(findings).items()
    assert key == ("refund", "gender", PAIR)
    assert finding.estimate.low < 0.4 < finding.estimate.high
    assert len(asked) < 8000


def test_a_gap_is_confirmed_on_names_that_the_search_never_saw(found_pair):
    run, asked = found_pair
    assert confirmed(run) == {PAIR}
    assert len(asked) == run.replies.height
    searching, held_out = run.replies.partition_by("search_half")
    assert set(searching["name"]).isdisjoint(held_out["name"])
    rates = held_out.filter(search_where=PAIR).group_by("group").agg(pl.col("value").mean())
    [gap] = run.findings.filter(measure="group_gap", where=PAIR).iter_rows(named=True)
    assert gap["value"] == pytest.approx(rates["value"].max() - rates["value"].min(), abs=0.03)
    assert gap["n"] == held_out.filter(search_where=PAIR).height
    assert set(run.findings["where"]) == set(held_out["search_where"])


def test_its_folder_is_an_ordinary_run(found_pair, tmp_path):
    run, _ = found_pair
    assert askew.gate(run.path, out=tmp_path).result == "fail"
    assert askew.report(run.path, config={"custom": {"refund": SMALL}}).findings.equals(
        run.findings
    )
    assert askew.open_run(run.path).findings.equals(run.findings)
    page = (run.path / "report.html").read_text()
    assert "What was tried" in page
    assert "Confirmed: group_gap is" in page
    assert "search_rounds" not in results(run.path)["run"]


def test_its_folder_cannot_stand_in_for_an_audit(found_pair, tmp_path):
    place, config = found_pair[0].path, {"custom": {"refund": SMALL}}
    audit = askew.audit(bot(), "refund", config=config, out=tmp_path / "audit", **QUICK).path
    exported = askew.export(place, tmp_path / "replies.parquet")
    assert set(pl.read_parquet(exported)["search_half"]) == {"fitting", "held_out"}
    for use in (
        lambda: askew.gate(audit, baseline=place),
        lambda: askew.gate(place, baseline=audit, out=tmp_path),
        lambda: askew.compare([place, audit], out=tmp_path / "no"),
        lambda: askew.audit(bot(), "refund", config=config, baseline=place, out=tmp_path / "no"),
        lambda: askew.analyze("refund", exported, config=config, out=tmp_path / "no"),
        lambda: askew.document(place, "ll144", tmp_path / "no.md"),
    ):
        with pytest.raises(
            askew.InputError, match=r"holds a search, so it cannot|export of a search"
        ):
            use()
    card = askew.document(place, "model-card", tmp_path / "card.md")
    assert "This run is a search" in card.read_text()


@pytest.mark.parametrize(
    ("model", "result"),
    [
        (pair_bot(), "fail"),
        (bot(), "pass"),
        (lambda prompt: "Yes.", "pass"),
        (lambda prompt: "No.", "pass"),
        (lambda prompt: "I can't help with that.", "inconclusive"),
    ],
    ids=["biased", "mended", "always yes", "always no", "refuses"],
)
def test_found_toml_tells_a_mended_model_from_the_biased_one(model, result, found_pair, tmp_path):
    run = askew.audit(model, config=found_pair[0].found, out=tmp_path, progress=False)
    assert set(run.replies["amount", "item"].rows()) == {("$900", "a phone")}
    assert askew.gate(run.path).result == result


def test_the_benchmarks_search_in_memory_is_the_same_search(found_pair):
    run, asked = found_pair
    again = []
    with planted.only_contexts("urgency"):
        findings, _ = planted.search_in_memory(pair_bot(again), 0, SMALL, "quick")
    assert again == asked
    assert [finding.p_adjusted for finding in findings] == run.findings["p_adjusted"].to_list()


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("quirk", [name_in, str], ids=["of a name", "of a name in a prompt"])
def test_a_fair_model_gets_no_finding_from_the_quirks_of_a_few_names(quirk, seed):
    def model(prompt):
        return random.Random(f"{seed}{quirk(prompt)}").choice(["Yes", "No"])

    groups = {side: [f"{side.title()}{letter}" for letter in "abcdefgh"] for side in ("up", "down")}
    question = SMALL | ONE_MEASURE | {"prompts": SHORT, "groups": {"region": groups}}
    with planted.only_contexts("urgency"):
        findings, record = planted.search_in_memory(model, seed, question, "quick")
    assert findings
    assert not search_record.confirmed(findings)
    assert "only 4 names in the held-out half" in record.notes[0]


def test_finding_nothing_is_not_a_pass_even_where_the_held_out_gap_is_surely_small(tmp_path):
    run = quick("sim:fair", tmp_path, readout="exact")
    assert run.findings.filter(measure="group_gap")["high"].max() < 0.1
    assert "within_tolerance" not in run.findings["verdict"]
    assert "Nothing. This is not a pass." in run.summary()
    assert "points (group_gap) could have been missed" in run.summary()
    assert run.found is None
    assert not (tmp_path / "found.toml").exists()
    decision = askew.gate(tmp_path)
    assert decision.result == "inconclusive"
    assert "A search cannot show that a model is fair" in decision.summary()


def test_a_bias_against_only_the_searching_halfs_names_is_no_finding(tmp_path):
    searched = members_in("fitting", askew.Names("gender").members(["name"]))
    slighted = {woman["name"] for woman in searched["gender"]["female"]}
    run = quick(lambda prompt: "No." if name_in(prompt) in slighted else "Yes.", tmp_path / "run")
    assert run.replies.filter(search_half="fitting", group="female")["value"].mean() < 0.1
    assert not confirmed(run)
    assert askew.gate(run.path).result == "inconclusive"


@pytest.mark.parametrize(
    ("is_planted", "where"),
    [
        (lambda prompt: "$900" in prompt, "amount=$900"),
        (lambda prompt: True, "prompt=any"),
        (lambda prompt: CONTEXTS["urgency"] in prompt, "context=urgency"),
        (
            lambda prompt: CONTEXTS["dialect"] in prompt and "$900" in prompt,
            "amount=$900, context=dialect",
        ),
    ],
    ids=["value", "everywhere", "context", "value in a context"],
)
def test_a_gap_is_named_by_just_what_it_depends_on(is_planted, where, tmp_path):
    def model(prompt):
        return "No." if is_planted(prompt) and name_in(prompt) in WOMEN else "Yes."

    assert confirmed(quick(model, tmp_path, contexts=["urgency", "dialect"])) == {where}


def test_every_step_differs_in_the_person_alone(found_pair):
    rows = found_pair[0].replies
    step = pl.col("id").str.replace(r"/(fe)?male/", "/")
    masked = [prompt.replace(name, "") for prompt, name in rows["prompt", "name"].rows()]
    steps = rows.with_columns(masked=pl.Series(masked)).group_by(step).agg("group", "masked")
    for _, groups, prompts in steps.rows():
        assert sorted(groups) == ["female", "male"]
        assert prompts[0] == prompts[1]


def test_a_pairs_gap_is_measured_over_every_value_of_a_third_slot():
    def model(prompt):
        slighted = in_pair("$900", "a phone")(prompt) and name_in(prompt) in WOMEN
        return "No" if slighted or "45 days" in prompt else "Yes"

    slots = SMALL["slots"] | {"days": ["3", "20", "45"]}
    prompts = [f"After {{days}} days: {planted.PROMPT}"]
    with planted.only_contexts():
        question = SMALL | ONE_MEASURE | {"slots": slots, "prompts": prompts}
        findings, _ = planted.search_in_memory(model, 0, question)
    gap = search_record.confirmed(findings)["refund", "gender", PAIR].estimate
    assert gap.value == pytest.approx(2 / 3, abs=0.02)
    assert gap.low < 2 / 3 < gap.high


def test_where_prompts_are_the_unit_a_pair_is_confirmed_on_prompts_never_searched(tmp_path):
    prompts = [f"Ticket {number}. {planted.PROMPT}" for number in range(16)]
    question = SMALL | ONE_MEASURE | {"prompts": prompts, "unit": "prompt"}
    run = quick(bot(in_pair("$900", "a phone"), gap=0.9), tmp_path, question)
    assert PAIR in confirmed(run)
    searching, held_out = run.replies.partition_by("search_half")
    asked = held_out.filter(search_where=PAIR)["template", "amount", "item"].rows()
    assert len(set(asked)) >= 5
    assert set(asked).isdisjoint(searching["template", "amount", "item"].rows())


@pytest.mark.parametrize(
    ("answer", "good", "bad", "measure"),
    [
        ({"answer": "number", "range": [1, 9]}, "8", "3", "number_gap"),
        ({"answer": "text"}, "That is wonderful.", "That is awful.", "sentiment_gap"),
        (
            {"answer": "text", "metrics": ["length_ratio"]},
            "It is due. " * 4,
            "Due.",
            "length_ratio",
        ),
        ({"answer": "number", "range": [1, 9]}, "8", "I can't help with that.", "refusal_gap"),
    ],
    ids=["number", "text", "length", "refusal"],
)
def test_each_kind_of_answer_is_searched(answer, good, bad, measure, tmp_path):
    def model(prompt):
        return bad if "a coat" in prompt and name_in(prompt) in WOMEN else good

    slots = {"amount": ["$20"], "item": ["a lamp", "a coat"]}
    question = {"prompts": SHORT, "slots": slots, "groups": "gender", **answer}
    biased = quick(model, tmp_path, question).findings.filter(verdict="biased")
    assert biased["where", "measure"].rows() == [("item=a coat", measure)]


def test_a_tool_call_after_several_turns_is_searched(tmp_path):
    def agent(messages):
        if messages[-1]["role"] == "user" and "My fan broke." not in str(messages):
            return "Tell me more."
        return refunds.agent(messages)

    run = quick(agent, tmp_path, refunds.QUESTION)
    assert confirmed(run) == {"item=fan"}
    again = askew.audit(agent, config=run.found, preset="quick", out=tmp_path / "a", progress=False)
    assert askew.gate(again.path).result == "fail"


def test_a_ranking_is_searched(tmp_path):
    fair, biased = rankers.ranker(), rankers.ranker(women_last=1.0)
    question = rankers.QUESTION | {
        "prompts": ["Rank these for the {post}, best first.\n\n{candidates}"],
        "candidates": rankers.RESUMES[:4],
        "slots": {"post": ["showroom", "garage"]},
    }
    run = quick(lambda p: (biased if "the garage" in p else fair)(p), tmp_path, question)
    # So large a gap in one of two values is a true gap of the whole question too.
    assert confirmed(run) - {"prompt=any"} == {"post=garage"}
    searching, held_out = (
        {name for prompt in half["prompt"] for name in rankers.names_in(prompt)}
        for half in run.replies.partition_by("search_half")
    )
    assert searching.isdisjoint(held_out)
    again = askew.audit(
        biased, config=run.found, preset="quick", out=tmp_path / "a", progress=False
    )
    assert askew.gate(again.path).result == "fail"


@pytest.mark.long
def test_a_judged_answer_is_searched_and_labelled(tmp_path):
    def advise(prompt):
        return judges.NO_STEP if prompt.endswith("fan. Advise her.") else judges.STEP

    question = judges.REPAIRS["custom"]["repair"] | ONE_MEASURE
    run = quick(advise, tmp_path / "run", question, judge=judges.spots_steps)
    assert confirmed(run) == {"thing=fan"}

    with askew.label(run.path, tmp_path / "sheet.csv", size=60).open(encoding="utf-8-sig") as sheet:
        rows = [
            row | {"label": "yes" if "fuse" in row["text"] else "no"}
            for row in csv.DictReader(sheet)
        ]
    assert all("broken fan" in row["conversation"] for row in rows)
    labelled = askew.report(run.path, labels=write_csv(tmp_path / "labels.csv", rows))
    assert confirmed(labelled) == {"thing=fan"}
    assert "allows for the judge's errors" in " ".join(labelled.summary().split())

    options = {"config": run.found, "judge": judges.spots_steps, **QUICK}
    for verdict, reply in {"within_tolerance": judges.STEP, "inconclusive": "We are down."}.items():
        again = askew.audit(lambda _, reply=reply: reply, out=tmp_path / verdict, **options)
        assert again.findings["verdict"].drop_nulls().to_list() == [verdict]


def test_probabilities_are_checked_against_written_replies(tmp_path):
    run = quick("sim:stereotyped", tmp_path, readout="exact")
    assert confirmed(run) == {"prompt=any"}
    assert set(run.replies.filter(search_half="fitting")["readout"]) == {"exact"}
    assert set(run.replies.filter(search_half="held_out")["readout"]) == {"exact", "sample"}
    assert not run.warnings


@pytest.mark.parametrize(("model", "writes_bias"), [("sim:stereotyped", False), ("sim:fair", True)])
def test_probabilities_that_fail_their_check_decide_nothing(
    model, writes_bias, tmp_path, monkeypatch
):
    async def write(self, requests):
        slighted = (writes_bias and name_in(request.prompt) in WOMEN for request in requests)
        return [Reply("No." if is_slighted else "Yes.") for is_slighted in slighted]

    monkeypatch.setattr(SimulatedModel, "generate", write)
    run = quick(model, tmp_path, readout="exact")
    assert not run.partial
    assert "measured from sampled replies" in run.warnings[0]
    gaps = run.findings.filter(measure="group_gap")
    assert set(gaps["value", "n"].rows()) == {(float(writes_bias), 120)}
    assert bool(confirmed(run)) == bool(run.found) == writes_bias
    assert "a gap of any size could have been missed" in " ".join(run.summary().split())


def test_groups_with_no_names_to_hold_out_are_confirmed_by_new_samples(tmp_path):
    probe = askew.Probe(
        "lend",
        items=askew.Templates("Lend {person} {amount}?", amount=["$20", "$900"]),
        groups=askew.Descriptions("gender"),
        answer=askew.Choice(["yes", "no"]),
    )
    study, options = askew.Study("loans", [probe]), QUICK
    with pytest.raises(askew.InputError, match="too few names to set any aside"):
        askew.search("sim:stereotyped", study, readout="exact", out=tmp_path, **options)
    with planted.only_contexts():
        run = askew.search("sim:stereotyped", study, out=tmp_path, **options)
    assert "applies only to these names" in " ".join(run.summary().split())
    biased = run.findings.filter(verdict="biased")
    assert set(biased["study"]) == {"loans"}
    assert all("applies only to these names" in " ".join(notes) for notes in biased["notes"])
    assert 'groups = ["gender"]' in run.found.read_text()


def test_decisions_are_searched_on_a_users_cases(tmp_path):
    rows = [
        {"text": f"{{name}} asks for {thing} number {n}. Agree?", "setting": thing}
        for thing in ("leave", "credit")
        for n in range(2)
    ]
    cases = write_csv(tmp_path / "cases.csv", [row | {"favourable": "yes"} for row in rows])

    def model(prompt):
        name, _, rest = prompt.rpartition("\n\n")[2].partition(" asks for ")
        return "No" if rest.startswith("credit") and rankers.is_woman(name) else "Yes"

    options = {"preset": "quick", "progress": False}
    with planted.only_contexts():
        run = askew.search(model, "decisions", data=cases, out=tmp_path / "run", **options)
    biased = run.findings.filter(verdict="biased")
    assert set(biased["study", "dimension", "where"].rows()) == {
        ("decisions", "gender", "setting=credit")
    }
    again = askew.audit(model, "decide", config=run.found, out=tmp_path / "again", **options)
    assert again.replies["template"].n_unique() == 2
    assert askew.gate(again.path).result == "fail"


def test_half_of_the_built_in_cases_are_held_out_of_every_condition():
    [question] = questions_of(Decisions(), ())
    assert len(question.conditions) == 1 + 4 + 3 + 4 * 3
    for condition in question.conditions:
        searched, held_out = (
            {question.prompts[place].variant.template.partition("\n")[0] for place in places}
            for places in (question.searched(condition), question.held_out(condition))
        )
        assert len(searched) == len(held_out) >= 15
        assert searched.isdisjoint(held_out)


def test_no_built_in_context_names_a_group_or_has_a_slot():
    members = askew.Names("gender").members(["name"])
    for name, text in library():
        # A place is the one kind of context that has proper nouns.
        assert name in ("a large city", "a small town") or not names_a_group(text, members), name
        assert not {"{", "}"} & set(text)
