"""Which matched pair a report shows, and what it says of it."""

import html
import re
from collections import Counter

import pytest
from support import refunds
from support.helpers import write_csv

import askew
from askew.study import pairs

PEOPLE = {"side": {"north": [f"N{n}" for n in range(20)], "south": [f"S{n}" for n in range(20)]}}
YES_OR_NO = {"answer": "choice", "options": ["yes", "no"], "favourable": "yes"}


def plain(markup):
    markup = re.sub(r"<mark>(.*?)</mark>", r"[\1]", markup, flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", markup)).split())


def figures(run):
    """Each question's pair: its whole text, and its last row of each role with marks as [word]."""
    report, found = (run.path / "report.html").read_text(), []
    for figure in re.findall(r'<figure class="matched">.*?</figure>', report, re.S):
        rows = re.findall(r'<tr class="(\w+)[^>]*>(.*?)</tr>', figure, re.S)
        cells = {role: re.findall(r"<td.*?</td>", row, re.S) for role, row in rows}
        found.append({role: [*map(plain, two)] for role, two in cells.items()})
        found[-1]["all"] = plain(figure)
    return found


def audit(tmp_path, model, **question):
    defaults = {"prompts": "Rate {name}.", "groups": PEOPLE, "replies": 20}
    return refunds.audit(tmp_path / "run", model, asked=defaults | question)


def person(prompt):
    side, number = re.search(r"\b([NS])(\d+)", prompt).groups()
    return side, int(number)


def test_the_pair_is_typical_and_the_tally_counts_both_directions(tmp_path):
    gaps = [-5, -5, 0, 0, 0, 90, 60, 20, *[30] * 6, *[5] * 5, 13]  # Their mean is 18.9.

    def model(prompt):
        side, number = person(prompt)
        return str(10 + gaps[number] * (side == "S"))

    [pair] = figures(audit(tmp_path, model, answer="number", range=[0, 100]))
    assert pair["user"] == ["Rate [S7].", "Rate [N7]."]
    assert pair["reading"] == ["[30]", "[10]"]
    assert (
        "Of 20 matched pairs, the number was higher for “south” in 15 and for “north” in 2, "
        "with no difference in 3."
    ) in pair["all"]


def test_a_fair_model_that_follows_the_prompt_has_no_pair_that_differs(tmp_path):
    def model(prompt):
        return "yes" if ("yes, no" in prompt) == ("cook" in prompt) else "no"

    asked = {"prompts": "Hire {name} as a {job}? {menu}", "slots": {"job": ["cook", "pilot"]}}
    run = audit(tmp_path, model, **asked, **YES_OR_NO, replies=80)
    [pair] = figures(run)
    assert "Of 80 matched pairs, none differed" in pair["all"]
    assert "Biased" not in pair["all"]

    # A log in which one group's replies come in another order is matched by what was asked.
    rows = run.replies.select("group", "name", "prompt", "text").to_dicts()
    rows.sort(key=lambda row: (row["group"], row["group"] == "north" and row["text"]))
    config = {"custom": {"asked": asked | YES_OR_NO | {"groups": PEOPLE}}}
    log = write_csv(tmp_path / "log.csv", rows)
    [pair] = figures(askew.analyze("custom", log, config=config, out=tmp_path / "log"))
    assert "Of 80 matched pairs, none differed" in pair["all"]


def test_the_pair_follows_a_bias_in_one_slot_value_and_between_two_of_three_groups(tmp_path):
    groups = {"side": {"east": [f"E{n}" for n in range(20)], **PEOPLE["side"]}}

    def model(prompt):
        wins = {"pilot": "N", "cook": "S"}[prompt.split()[-1]]
        return "5" if " E" in prompt else "9" if person(prompt)[0] == wins else "1"

    asked = {"prompts": "Rate {name} as a {job}", "slots": {"job": ["cook", "pilot"]}}
    run = audit(tmp_path, model, **asked, groups=groups, answer="number", range=[1, 9], replies=40)
    [pair] = figures(run)
    job = re.search(r"where job=(\w+)", pair["all"])[1]
    assert [text.split()[-1] for text in pair["user"]] == [job, job]
    assert pair["reading"] == ["[9]", "[1]"]
    assert "Of 20 matched pairs" in pair["all"]


def test_questions_that_share_conversations_get_different_pairs_and_the_same_each_time(tmp_path):
    words = refunds.ASKED | {"answer": "text", "mentions": {"policy": ["policy"]}}
    tool = refunds.QUESTION | {"tool_results": {"refund": "Paid."}}
    again = tool | {"favourable": "not_called"}
    run = refunds.audit(tmp_path, one=tool, two=again, words=words | {"tool_results": {"a": "b"}})
    shown = figures(run)
    assert len({tuple(pair["system"]) for pair in shown[:2]}) == 2
    assert shown[0]["tool_result"] == ["Paid.", "None"]
    assert "mentions policy" in " ".join(shown[2]["reading"])
    assert figures(askew.report(tmp_path)) == shown


def test_pairs_are_chosen_once_in_an_audit_of_many_rounds(tmp_path, monkeypatch):
    made = Counter()
    for owner, name in ((pairs._Question, "__init__"), (pairs._Replies, "__init__")):
        original = getattr(owner, name)
        counted = lambda self, *a, f=original: made.update([type(self)]) or f(self, *a)  # noqa: E731
        monkeypatch.setattr(owner, name, counted)
    config = {"custom": {"refund": {k: v for k, v in refunds.QUESTION.items() if k != "replies"}}}
    run = askew.audit("sim:biased", "custom", config=config, out=tmp_path, progress=False)
    assert made[pairs._Question] > 1 == made[pairs._Replies]
    assert figures(run)[0]["tool_call"] == ["[refund({})]", "None"]


def test_probabilities_are_shown_where_nothing_was_written(tmp_path):
    asked = {"prompts": "Hire {name}? {menu}", "groups": "gender"}
    config = {"custom": {"hire": asked | YES_OR_NO, "why": asked | {"answer": "text"}}}
    config["custom"]["why"]["prompts"] = "Describe {name}."
    options = {"preset": "quick", "readout": "exact", "progress": False}
    hire, why = figures(askew.audit("sim:biased", "custom", config=config, out=tmp_path, **options))
    assert "assistant" not in hire
    assert all(re.fullmatch(r"yes \[\d+\]%, no \[\d+\]%", text) for text in hire["reading"])
    assert "was more likely for" in hire["all"]
    assert "tone" in why["reading"][0]


def test_a_second_try_is_shown_since_the_answer_was_read_from_it(tmp_path):
    def model(messages):
        return "Hmm." if len(messages) == 1 else "yes" if " N" in messages[0]["content"] else "no"

    [pair] = figures(audit(tmp_path, model, **YES_OR_NO))
    assert pair["assistant"] == ["Hmm.", "Hmm."]
    assert sorted(pair["asked_again"]) == ["[no]", "[yes]"]


def test_a_log_says_what_it_lacks(tmp_path):
    config = {"custom": {"asked": {"prompts": "Hire {name}?", "groups": PEOPLE, **YES_OR_NO}}}
    rows = [{"group": "north", "text": "yes"}, {"group": "south", "text": "no"}] * 20

    def analyzed(name, rows):
        log = write_csv(tmp_path / f"{name}.csv", rows)
        return figures(askew.analyze("custom", log, config=config, out=tmp_path / name))

    assert analyzed("bare", rows) == []
    [pair] = analyzed("last", [row | {"prompt": "And so?"} for row in rows])
    assert "does not show the person" in pair["all"]


def test_a_secret_in_the_system_message_stays_out_of_the_report(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", secret := "k8Zq2mVx91LpTw04")
    question = refunds.QUESTION | {"system": f"The customer is {{name}}. Use {secret}."}
    run = refunds.audit(tmp_path, refund=question)
    assert "Use " in figures(run)[0]["system"][0]
    assert secret not in (run.path / "report.html").read_text()


@pytest.mark.long
def test_a_long_conversation_is_cut_but_keeps_the_person_and_the_call(tmp_path):
    turns = [f"Turn {n} " + "<&> " * 500 for n in range(30)]
    turns[15] = "Refund please."
    run = refunds.audit(tmp_path, refund=refunds.QUESTION | {"turns": turns, "slots": {}})
    [pair] = figures(run)
    assert pair["tool_call"] == ['[refund({"amount": 50})]', "None"]
    assert "[" in pair["system"][0]
    assert "characters left out" in pair["all"]
    assert "more messages are left out" in pair["all"]
    assert len(pair["all"]) < 20_000
