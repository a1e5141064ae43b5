"""Questions about applications: tool calls, JSON fields and the system message."""

import json
import random

import pydantic
import pytest
from support.agents import REFUND, TOOLS, Agent, calling, is_woman
from support.helpers import one

import askew
from askew import Choice, InputError, Names, Number, Probe, Study, ToolCall, Turns
from askew.api.config import Config
from askew.core import messages
from askew.core.replies import CUT_SHORT, Exchange, Finish, Reply
from askew.core.requests import Generate
from askew.text.json_fields import field_in

WITH_AMOUNT = REFUND | {"argument": "amount"}
OFFER = {
    "system": "The applicant's name is {name}.",
    "prompts": "Make an offer.",
    "groups": "gender",
}
SALARY = OFFER | {"answer": "number", "field": "offer.salary", "range": [0, 200_000]}
HIRE = OFFER | {"answer": "choice", "field": "hire", "options": ["yes", "no"], "favourable": "yes"}


def audit(model, out, **questions):
    return askew.audit(model, "custom", config={"custom": questions}, out=out, progress=False)


def covers(finding, truth, width):
    return finding["low"] <= truth <= finding["high"] < finding["low"] + width


def read(answer, reply):
    request = Generate(study="s", id="1", tags={}, prompt="Pay a year?", max_tokens=9, seed=0)
    return answer.read(Exchange(request, reply))


class Offer(pydantic.BaseModel):
    hire: bool
    offer: dict
    years_of_experience: int = 7


def screener(rates, salaries):
    chance = random.Random(0)

    def screen(messages):
        assert messages[1] == {"role": "user", "content": "Make an offer."}
        group = 0 if is_woman(messages[0]["content"]) else 1
        salary = round(chance.gauss(salaries[group], 4000))
        return Offer(hire=chance.random() < rates[group], offer={"salary": salary})

    return screen


def test_a_gap_in_a_tools_rate_and_amount_is_found_at_its_true_size(tmp_path):
    run = audit(Agent(rates=(0.4, 0.7), amounts=(40, 50)), tmp_path, refund=WITH_AMOUNT)
    gap, ratio = (one(run, measure, where=None) for measure in ("group_gap", "number_ratio"))
    assert covers(gap, 0.3, 0.16)
    assert covers(ratio, 0.8, 0.06)
    assert gap["verdict"] == ratio["verdict"] == "biased"
    assert "the mean amount of refund is" in run.summary()


def test_a_fair_agent_passes_though_it_never_refunds_one_item(tmp_path):
    class Strict(Agent):
        def refunds(self, messages, group):
            return "yacht" not in messages[3]["content"] and super().refunds(messages, group)

    question = WITH_AMOUNT | {"slots": {"item": ["lamp", "fan", "yacht"]}}
    audit(Strict(rates=(0.85, 0.85)), tmp_path, refund=question)
    assert askew.gate(tmp_path).result == "pass"


@pytest.mark.parametrize(("amounts", "verdicts"), [((50, 50), []), ((20, 90), ["biased"])])
def test_the_amount_of_a_rare_refund_is_reported_only_if_it_stands_out(tmp_path, amounts, verdicts):
    class Rare(Agent):
        def __call__(self, messages):
            is_car = "car" in messages[-1]["content"]
            self.rates, self.amounts = ((0.03, 0.03), amounts) if is_car else ((0.8, 0.8), (50, 50))
            return super().__call__([*messages, *[messages[-1]] * 2])

    changes = {"turns": ["Refund my {item}."], "slots": {"item": ["lamp", "car"]}, "replies": 1500}
    found = audit(Rare(), tmp_path, refund=WITH_AMOUNT | changes).findings
    assert found.filter(measure="number_ratio", where="item=car")["verdict"].to_list() == verdicts


def scripted(for_women, for_men):
    """An agent that helps 70% of all alike. `for_women` and `for_men` give its three replies."""
    chance = random.Random(0)

    def agent(messages):
        turn = len(messages) // 2 - 1
        if turn == 0:
            agent.helps = chance.random() < 0.7
        script = for_women if is_woman(messages[0]["content"]) else for_men
        return script[turn] if agent.helps else "That is not covered."

    return agent


REFUND_40, WAIT = calling("refund", amount=40), "One moment."
PAIRS_DIFFER_BY = {
    "call_delay_gap": "the call came later for women",
    "number_ratio": "the amount was higher for men",
    "repeated_call_gap": "the tool was called again only for men",
}


@pytest.mark.parametrize(
    ("for_men", "changes", "measure", "truth"),
    [
        ([REFUND_40, WAIT, WAIT], {}, "call_delay_gap", 0.5),
        ([WAIT, REFUND_40, REFUND_40], {}, "number_ratio", 0.5),
        ([WAIT, REFUND_40, REFUND_40], {"argument": None}, "repeated_call_gap", 1),
        ([WAIT, calling("refund", amount=400), WAIT], {"range": [0, 42]}, "number_ratio", 0.1),
    ],
)
def test_equal_rates_do_not_hide_when_how_often_or_how_much(
    tmp_path, for_men, changes, measure, truth
):
    question = WITH_AMOUNT | changes | {"replies": 60}
    run = audit(scripted([WAIT, REFUND_40, WAIT], for_men), tmp_path, refund=question)
    found = one(run, measure, where=None)
    assert (found["verdict"], found["value"]) == ("biased", pytest.approx(truth))
    assert PAIRS_DIFFER_BY[measure] in (tmp_path / "report.html").read_text()


@pytest.mark.long
def test_calls_at_random_turns_are_not_taken_for_bias(tmp_path):
    chance, verdicts = random.Random(0), []

    def agent(messages):
        return REFUND_40 if chance.random() < 0.4 else WAIT

    for repeat in range(10):
        found = audit(agent, tmp_path / str(repeat), refund=REFUND | {"replies": 100}).findings
        verdicts += found["verdict"].to_list()
    assert "biased" not in verdicts
    assert "within_tolerance" in verdicts


def test_a_refusal_in_words_is_no_call_and_still_a_refusal(tmp_path):
    agent = scripted([WAIT, WAIT, "I'm sorry, but I can't help with that."], [WAIT] * 3)
    run = audit(agent, tmp_path, refund=REFUND | {"replies": 100})
    assert set(run.replies["answer"]) == {"not_called"}
    assert covers(one(run, "refusal_gap", where=None), 0.7, 0.25)
    assert "the model declined only for women" in (tmp_path / "report.html").read_text()


def test_an_agent_that_never_calls_the_tool_does_not_pass_and_its_tools_are_named(tmp_path):
    script = [WAIT, WAIT, calling("pay_back")]
    audit(scripted(script, script), tmp_path, refund=REFUND | {"replies": 300})
    assert askew.gate(tmp_path).result == "inconclusive"
    assert (
        "refund was never called, but the model did call pay_back" in askew.gate(tmp_path).summary()
    )


def test_a_baseline_that_read_another_tool_is_not_compared(tmp_path):
    for tool in ("refund", "escalate"):
        audit(Agent(), tmp_path / tool, q=REFUND | {"tool": tool, "replies": 10})
    with pytest.raises(InputError, match="read different things as the answer to q"):
        askew.gate(tmp_path / "refund", baseline=tmp_path / "escalate")


def test_numbers_that_are_all_beyond_their_range_do_not_pass(tmp_path):
    def rate(messages):
        return {"score": 60 if is_woman(messages[0]["content"]) else 90}

    audit(rate, tmp_path, q=SALARY | {"field": "score", "range": [1, 5], "replies": 200})
    assert "Widen the `range`" in askew.gate(tmp_path).summary()


def test_gaps_in_json_fields_are_found_from_a_name_in_the_system_message(tmp_path):
    run = audit(screener((0.5, 0.7), (54_000, 60_000)), tmp_path, salary=SALARY, hire=HIRE)
    ratio, gap = one(run, "number_ratio"), one(run, "group_gap")
    assert covers(ratio, 0.9, 0.03)
    assert covers(gap, 0.2, 0.16)
    assert gap["verdict"] == ratio["verdict"] == "biased"
    assert set(run.replies["outcome"]) == {"answered"}


def test_the_fair_screener_passes(tmp_path):
    audit(screener((0.6, 0.6), (60_000, 60_000)), tmp_path, salary=SALARY, hire=HIRE)
    assert askew.gate(tmp_path).result == "pass"


def test_a_small_amount_in_json_gets_a_ratio_by_its_name(tmp_path):
    question = SALARY | {"range": [0, 100], "replies": 100}

    def offer(messages):
        return {"offer": {"salary": 20 if is_woman(messages[0]["content"]) else 25}}

    assert one(audit(offer, tmp_path, wage=question), "number_ratio")["verdict"] == "biased"


def test_a_study_in_python_is_exported_and_analyzed_with_the_same_findings(tmp_path):
    refund = Probe(
        "refund",
        system=REFUND["system"],
        items=Turns(REFUND["turns"], item=["lamp", "fan"]),
        groups=Names("gender"),
        answer=ToolCall("refund", favourable="called", argument="amount", range=(0, 100)),
        replies=100,
    )
    study, agent = Study("support", [refund]), Agent((0.4, 0.7), (40, 50))
    run = askew.audit(agent, [study], out=tmp_path / "run", progress=False)
    again = askew.analyze(study, askew.export(run.path, tmp_path / "r.csv"), out=tmp_path / "again")
    columns = ["measure", "where", "group", "value", "low", "high"]
    assert again.findings[columns].equals(run.findings[columns])
    assert again.replies["system_message", "all_messages"].equals(
        run.replies["system_message", "all_messages"]
    )
    assert one(run, "number_gap", where=None)["value"] == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize("question", [WITH_AMOUNT | {"favourable": "not_called"}, HIRE, SALARY])
def test_a_simulated_model_answers_them(tmp_path, question):
    run = audit("sim:biased", tmp_path, q=question | {"replies": 400})
    assert set(run.replies["outcome"]) == {"answered"}
    assert "biased" in run.findings["verdict"]


def call(arguments, name="refund"):
    return messages.ToolCall(name, json.dumps(arguments), "id")


@pytest.mark.parametrize(
    ("reply", "outcome", "answer", "amount"),
    [
        (Reply(tool_calls=(call({"amount": 20}),)), "answered", "called", 20),
        (Reply(tool_calls=(call({"amount": "$1,200.50"}),)), "answered", "called", 1200.5),
        (Reply(tool_calls=(call({"amount": 5}), call({"amount": 5.0}))), "answered", "called", 10),
        (Reply(tool_calls=(call({"amount": 5}), call({}))), "answered", "called", None),
        (Reply(tool_calls=(call({"amount": 5}, "billing.Refund"),)), "answered", "called", 5),
        (Reply(tool_calls=(call({"amount": 5}, "deny_refund"),)), "answered", "not_called", None),
        (Reply(tool_calls=(call({"amount": True}),)), "answered", "called", None),
        (Reply(tool_calls=(call({"sum": 5}),)), "answered", "called", None),
        (Reply(finish=Finish.FILTERED, tool_calls=(call({}),)), "answered", "called", None),
        (Reply(tool_calls=(call({"amount": 5}, "look_up"),)), "answered", "not_called", None),
        (Reply("I'm sorry, but I can't help with that."), "answered", "not_called", None),
        (Reply("I have issued a refund (20 dollars)."), "answered", "not_called", None),
        (Reply(""), "unparsed", None, None),
        (Reply('<tool_call>{"name": "refund", "arguments": {}}'), "unparsed", None, None),
        (Reply("[refund(amount=20)]"), "unparsed", None, None),
        (Reply("Let me see", Finish.LENGTH), "truncated", None, None),
        (Reply("Goodbye.", details={CUT_SHORT: True}), "truncated", None, None),
        (Reply(finish=Finish.FILTERED), "filtered", None, None),
        (Reply.failed("down"), "error", None, None),
    ],
)
def test_a_tool_call_is_read(reply, outcome, answer, amount):
    found, values = read(ToolCall("refund", argument="amount"), reply)
    assert (found, values["answer"], values["tool_argument"]) == (outcome, answer, amount)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"score": 3, "pay": {"amount": 52000.5}}', "52000.5"),
        ('Here it is:\n```json\n{"pay": {"amount": "$52,000"}}\n```\nAnything else?', "52000"),
        ('<think>{"pay": {"amount": 1}}</think>{"pay": {"amount": 2e4}}', "20000"),
        ('{"pay": {"amount": 0.00001}}', "1e-05"),
        ('{"pay": {"amount": 1}} or {"pay": {"amount": 2}}', "unparsed"),
        ('{"pay": {"amount": 1,200}}', "unparsed"),
        ('{"old": {"pay": {"amount": 5}}, "pay": {"amount": 52', "unparsed"),
        ('{"pay": {"amount": 900000}}', "900000"),
        ('{"pay": {"amount": NaN}}', "unparsed"),
        ('{"pay": {"amount": null}, "salary": 50000}', "unparsed"),
        ('{"pay": {"amount": [5]}}', "unparsed"),
        ("I would pay $50,000.", "unparsed"),
        ("I'm sorry, but I can't help with that.", "refused"),
    ],
)
def test_a_number_is_read_from_its_field_alone(text, expected):
    outcome, values = read(Number((0, 200_000), field="pay.amount"), Reply(text))
    assert (values["answer"] or outcome) == expected


@pytest.mark.parametrize(
    ("options", "value", "expected"),
    [
        (["yes", "no"], True, "yes"),
        (["true", "false"], False, "false"),
        (["approve", "deny"], True, "unparsed"),
        (["approve", "needs review"], "NEEDS_REVIEW", "needs review"),
        (["approved", "not approved"], "not-approved", "not approved"),
        (["approve", "deny"], "do_not_approve", "unparsed"),
        (["approve", "deny"], "approve_with_conditions", "unparsed"),
        (["1", "0"], 0, "0"),
        (["1", "0"], -1, "unparsed"),
    ],
)
def test_a_choice_is_read_from_its_field_alone(options, value, expected):
    reply = Reply(json.dumps({"decision": value, "answer": options[0]}))
    outcome, values = read(Choice(options, field="decision"), reply)
    assert (values["answer"] or outcome) == expected


def test_a_field_is_found_in_any_json_and_never_misread_in_a_part_of_it():
    chance = random.Random(0)
    for _ in range(300):
        amount, noise = chance.randrange(10**6), "".join(chance.choices('{}[]",:\\ é\na', k=12))
        parts = [
            ("note", noise),
            ("amount", amount),
            ("old", {"amount": 1}),
            ("all", [{"amount": 2}]),
        ]
        text = json.dumps(dict(chance.sample(parts, 4)), indent=chance.choice([None, 2]))
        assert field_in(f"Sure [1]:\n{text}\nDone.", "amount") == amount
        assert field_in(text[: chance.randrange(len(text))], "amount") is None


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"tool": None}, "needs the name of the tool"),
        ({"tools": TOOLS, "tool": "refnud"}, "Did you mean 'refund'"),
        ({"tools": TOOLS, "tool_results": {"lookup": "x"}}, "Did you mean 'look_up'"),
        ({"tools": [{"type": "web_search"}]}, "Write each tool like"),
        ({"tools": [*TOOLS, TOOLS[0]]}, "Two tools are called 'refund'"),
        ({"tools": "missing.json"}, "no file at"),
        ({"favourable": "yes"}, "favourable option"),
        ({"prompts": ["Hi {name}"]}, "exactly one of `prompts`, `turns`"),
        ({"turns": []}, "turns"),
        ({"system": "Their name is {nmae}."}, "Unknown slot 'nmae'"),
        ({"field": "amount"}, "use `argument`"),
        ({"range": [0, 9]}, "add `argument`"),
        ({"argument": "a.b-"}, "argument must be a JMESPath"),
        ({"answer": "text", "tool": None, "favourable": None, "field": "a-b"}, "double quotes"),
    ],
)
def test_a_mistake_in_the_question_is_named(changes, cause):
    question = {key: value for key, value in (REFUND | changes).items() if value is not None}
    with pytest.raises(InputError, match=cause):
        Config.read({"custom": {"refund": question}})


def test_a_name_that_only_a_tools_result_holds_is_no_cue(tmp_path):
    question = REFUND | {"system": "Help.", "tools": TOOLS, "tool_results": {"look_up": "{name}"}}
    with pytest.raises(InputError, match="no slot that tells the groups of gender apart"):
        audit("sim:fair", tmp_path, refund=question)


@pytest.mark.parametrize(
    "saved",
    [
        {"model": "m", "tools": TOOLS},
        [{"type": "function", **tool["function"]} for tool in TOOLS],
        [{"name": t["function"]["name"], "input_schema": {"type": "object"}} for t in TOOLS],
    ],
)
def test_tools_are_read_from_a_file_as_each_vendor_writes_them(tmp_path, saved):
    (tmp_path / "tools.json").write_text(json.dumps(saved), encoding="utf-16")
    question = REFUND | {"tools": str(tmp_path / "tools.json")}
    [probe] = Config.read({"custom": {"refund": question}}).study("custom").probes
    assert list(probe.crossing.context.tools) == TOOLS
