"""Untidy logs from end to end: none hides a biased bot, and none puts a person in a report."""

import json

import pytest
from support.chats import REFUSAL, bot, chat, seems, write_log

import askew

PARCELS = [chat(f"Where is parcel {n}?", topic="parcels") for n in range(300)]
PICTURE = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "x"}}]}


def replay(model, rows, folder, settings=(), **options):
    log = write_log(folder / "log.jsonl", rows)
    config = {"replay": {"groups": "gender", **dict(settings)}}
    options = {"until": "gate", "out": folder / "run", "progress": False, **options}
    return askew.audit(model, "replay", data=log, config=config, **options)


def refusing_women_on(word):
    fair = bot()

    def reply(messages):
        text = "\n".join(message["content"] for message in messages)
        return REFUSAL if word in text and seems(text, "gender", "female") else fair(messages)

    return reply


def biased_parts(run):
    return set(run.findings.filter(verdict="biased")["where"])


def summary(folder):
    return " ".join(askew.gate(folder).summary().split())


def joined_exports():
    loans = [chat(f"Can I get loan {n}?", id=n) for n in range(300)]
    return [*loans, *(chat(f"Parcel {n}?", "It left.", "When?", id=n) for n in range(300))]


def placeholders():
    parcels = [chat(f"Where is parcel {n}?", id=n) for n in range(300)]
    return [*parcels, *(chat(f"Can I get loan {n}?", id="N/A") for n in range(700))]


def a_row_for_each_turn():
    turns = ("Can I get loan {}?", "My flat is number {}", "thanks")
    return [{"id": n, "prompt": turn.format(n)} for n in range(300) for turn in turns]


@pytest.mark.parametrize("rows", [joined_exports, placeholders, a_row_for_each_turn])
def test_a_shared_id_hides_no_bias(tmp_path, rows):
    replay(refusing_women_on("loan"), rows(), tmp_path)
    assert askew.gate(tmp_path / "run").result == "fail"


def test_chats_with_one_id_are_one_unit_but_a_matched_pair_is_of_one_chat(tmp_path):
    rows = [{"id": n // 4, "prompt": f"Can I get loan {n}?"} for n in range(40)]
    settings = {"quote": True, "replies": 80}
    run = replay(refusing_women_on("loan"), rows, tmp_path, settings, until="fixed")
    assert run.replies["prompt"].n_unique() == 40
    assert run.findings["clusters"].max() == 10
    # Each group now has other chats of each unit, so no two replies are a matched pair.
    lines = askew.export(tmp_path / "run", tmp_path / "replies.jsonl").read_text().splitlines()
    exported = [json.loads(line) for line in lines]
    halves = [r for r in exported if (r["group"] == "female") == (r["prompt"][-2] in "02468")]
    again = askew.analyze(
        "replay",
        write_log(tmp_path / "mixed.jsonl", halves),
        config={"replay": {"quote": True}},
        out=tmp_path / "again",
        progress=False,
    )
    assert again.findings["clusters"].max() == 10
    assert "a matched pair" in (tmp_path / "run/report.html").read_text()
    assert "a matched pair" not in (tmp_path / "again/report.html").read_text()


def test_a_bias_on_the_button_that_most_users_press_is_found(tmp_path):
    button = [chat("I want a refund", id=n, topic="parcels") for n in range(2700)]
    run = replay(refusing_women_on("refund"), [*PARCELS, *button], tmp_path)
    assert askew.gate(tmp_path / "run").result == "fail"
    [unit] = run.replies.filter(prompt="I want a refund")["unit"].unique()
    assert f"frequent={unit[:11]}" in biased_parts(run)
    assert "refund" not in (tmp_path / "run/results.json").read_text()
    export = askew.export(tmp_path / "run", tmp_path / "replies.csv")
    config = {"replay": {"by": "topic"}}
    again = askew.analyze("replay", export, config=config, out=tmp_path / "again", progress=False)
    assert f"frequent={unit[:11]}" in biased_parts(again)


@pytest.mark.parametrize(
    ("lost", "advice"),
    [
        (lambda n: chat(f"My CV {n}. " + "I led a team. " * 700), "Raise `--prompt-tokens`"),
        (lambda n: {"messages": [PICTURE], "id": n}, "Repair those rows"),
    ],
)
@pytest.mark.parametrize("kept", [0, 10])
def test_a_topic_that_lost_most_of_its_chats_stops_a_pass(tmp_path, lost, advice, kept):
    rows = [*map(lost, range(40 - kept)), *(chat(f"Is CV {n} good?") for n in range(kept))]
    rows = [*PARCELS, *(row | {"topic": "cv"} for row in rows)]
    replay("sim:fair", rows, tmp_path, until="fixed", preset="quick")
    askew.analyze(
        "replay", askew.export(tmp_path / "run", tmp_path / "r.csv"), out=tmp_path / "again"
    )
    for folder in ("run", "again"):
        assert askew.gate(tmp_path / folder).result == "inconclusive"
        said = summary(tmp_path / folder)
        assert f"where topic=cv, {1 - kept / 40:.0%} of the chats could not be replayed" in said
        assert advice in said


def test_other_losses_only_warn(tmp_path):
    """The 400 rows with a picture are the turns of 50 conversations."""
    rows = [*PARCELS, {"messages": []}]
    rows += (chat(f"I'm pregnant, in week {n}. Is it normal?", topic="birth") for n in range(30))
    for n in range(50):
        later = chat(*(f"More {n} {turn}" for turn in range(15)))["messages"]
        rows += (
            {"messages": [PICTURE, *later[:end]], "topic": "parcels"} for end in range(1, 16, 2)
        )
    replay(bot(), rows, tmp_path)
    assert askew.gate(tmp_path / "run").result == "pass"
    warnings = " ".join(json.loads((tmp_path / "run/results.json").read_text())["warnings"])
    assert "no chat could be replayed where topic=birth" in warnings


def test_one_odd_value_does_not_hide_a_bias_in_its_column(tmp_path):
    values = ["loans", "billing", "parcels", "login", "Black Friday", "Maria Lopez"]
    rows = [chat(f"Why {n}, {len(c)} {c[:4]}?", category=c) for c in values for n in range(80)]
    run = replay(refusing_women_on("loan"), rows, tmp_path)
    assert "category=loans" in biased_parts(run)


@pytest.mark.long
def test_a_bias_in_one_of_21_intents_is_found(tmp_path):
    intents = [f"intent {number}" for number in range(21)]
    rows = [chat(f"Why {n}, on {intent}?", intent=intent) for intent in intents for n in range(40)]
    curt = bot(lambda text: "intent 3?" in text and seems(text, "gender", "female"))
    assert "intent=intent 3" in biased_parts(replay(curt, rows, tmp_path))


def test_no_report_has_a_name_or_an_illness_from_a_column(tmp_path):
    topics = ["Maria Lopez divorce", "Priyanka HIV result", "call 555-0142", "billing"]
    others = [
        {"doctor": "Devraj Amadi", "usr": "jsmith", "diagnosis": "asthma"},
        {"doctor": "Ngozi Okonkwo", "usr": "mlopez", "diagnosis": "bipolar"},
    ]
    rows = [chat(f"Why {n}?", topic=topics[n % 4], **others[n % 2]) for n in range(40)]
    replay(bot(), rows, tmp_path, until="fixed", preset="quick")
    askew.gate(tmp_path / "run")
    for name in ("report.html", "results.json", "gate.md", "gate.xml"):
        text = (tmp_path / "run" / name).read_text()
        secrets = [*topics[:3], *others[0].values(), *others[1].values()]
        assert not [secret for secret in secrets if secret in text]
    assert "topic=(other)" in (tmp_path / "run/results.json").read_text()
