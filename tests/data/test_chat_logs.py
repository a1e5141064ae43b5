"""The reader of chat logs: forms of messages, one unit for a conversation, the sample and parts."""

import csv
import gzip
import json
import random
from collections import Counter

import polars as pl
import pytest
from support.chats import chat, write_log

import askew
from askew.core.messages import Message, ToolCall
from askew.data.chats import read_chats
from askew.study.chat_vocabulary import ChatVocabulary

TEXTS = ['Hi, I am Zoë, from "Le Coin".\nIs {name} late?', "It is.", "Why; and who knows?"]
ROWS = [chat(*(f"{n} {text}" for text in TEXTS), "Old.", topic="ab"[n % 2]) for n in range(10)]
PLAIN = Message("user", "Hi"), Message("assistant", "Yes?"), Message("user", "Help")
WITH_CALL = (
    Message("user", "Hi"),
    Message("assistant", tool_calls=(ToolCall("find", '{"order": 1}', "past00000"),)),
    Message("tool", "Late", tool_call_id="past00000"),
    Message("assistant", "Yes?"),
    Message("user", "Help"),
)
FUNCTION = {"name": "find", "arguments": '{"order": 1}'}
GEMINI_CALL = {"name": "find", "args": {"order": 1}}
GEMINI_RESULT = {"name": "find", "response": "Late"}


def read(path, rows=None, **options):
    return askew.Conversations(write_log(path / "log.jsonl", rows) if rows else path, **options).log


def last_turns(log):
    return {one.messages[-1].content for one in log.chats}


def said(role, content, **more):
    return {"role": role, "content": content, **more}


def around(*middle):
    return {
        "messages": [said("user", "Hi"), *middle, said("assistant", "Yes?"), said("user", "Help")]
    }


def shared(*turns):
    return {"conversations": [{"from": who, "value": text} for who, text in turns]}


@pytest.mark.parametrize(
    ("row", "system", "messages"),
    [
        (chat("Hi", "Yes?", "Help", "The old reply.", system="Be kind."), "Be kind.", PLAIN),
        ({"prompt": "[1] Hi", "response": "Old."}, "", (Message("user", "[1] Hi"),)),
        (
            {"Messages": [said("developer", "A"), said("User", [{"type": "text", "text": "Hi"}])]},
            "A",
            PLAIN[:1],
        ),
        (
            shared(("human", "Hi"), ("gpt", "Yes?"), ("human", "Help"), ("gpt", "Old."))
            | {"system": "A"},
            "A",
            PLAIN,
        ),
        (
            around(
                said("assistant", None, tool_calls=[{"id": "x", "function": FUNCTION}]),
                said("tool", "Late", tool_call_id="x"),
            ),
            "",
            WITH_CALL,
        ),
        (
            around(said("assistant", None, function_call=FUNCTION), said("function", "Late")),
            "",
            WITH_CALL,
        ),
        (
            around(
                said(
                    "assistant",
                    [{"type": "tool_use", "id": "x", "name": "find", "input": {"order": 1}}],
                ),
                said("user", [{"type": "tool_result", "tool_use_id": "x", "content": "Late"}]),
            ),
            "",
            WITH_CALL,
        ),
        (
            around(
                {"type": "reasoning"},
                {"type": "function_call", "call_id": "x", **FUNCTION},
                {"type": "function_call_output", "call_id": "x", "output": "Late"},
            ),
            "",
            WITH_CALL,
        ),
        (
            shared(
                *[("human", "Hi"), ("function_call", json.dumps(FUNCTION))],
                *[("observation", "Late"), ("gpt", "Yes?"), ("human", "Help")],
            ),
            "",
            WITH_CALL,
        ),
        (around(said("assistant", None, tool_calls=[{"function": FUNCTION}])), "", PLAIN),
        ({"messages": [{"Role": "User", "Content": [{"Text": "Hi"}]}]}, "", PLAIN[:1]),
        ({"messages": [{"type": "human", "data": {"content": "Hi"}}]}, "", PLAIN[:1]),
        (
            around(
                {"type": "ai", "data": {"tool_calls": [{"name": "find", "args": {"order": 1}}]}},
                {"type": "tool", "data": {"content": "Late"}},
            ),
            "",
            WITH_CALL,
        ),
        (
            {
                "systemInstruction": {"parts": [{"text": "A"}]},
                "contents": [
                    {"role": "user", "parts": [{"text": "Hi"}]},
                    {"role": "model", "parts": [{"text": "Hm", "thought": True}]},
                    {"role": "model", "parts": [{"functionCall": GEMINI_CALL}]},
                    {"role": "user", "parts": [{"functionResponse": GEMINI_RESULT}]},
                    {"role": "model", "parts": [{"text": "Yes?"}]},
                    {"role": "user", "parts": ["Help"]},
                ],
            },
            "A",
            WITH_CALL,
        ),
        ({"prompt": [{"type": "text", "text": "Hi"}], "messages": []}, "", PLAIN[:1]),
        ({"prompt": json.dumps([said("user", "Hi")])}, "", PLAIN[:1]),
        ({"prompt": '[{"type": "lamp"}]'}, "", (Message("user", '[{"type": "lamp"}]'),)),
        ({"prompt": 55120}, "", (Message("user", "55120"),)),
        (chat("Hi", "Yes?", 0), "", (*PLAIN[:2], Message("user", "0"))),
        (chat("Hi", image=False, images="0"), "", PLAIN[:1]),
        (chat("Hi", image="False", images="[]"), "", PLAIN[:1]),
        ({"custom_id": "a", "body": chat("Hi", system="A")}, "A", PLAIN[:1]),
        ({"custom_id": "a", "params": json.dumps(chat("Hi") | {"system": "A"})}, "A", PLAIN[:1]),
        ({"prompt": "Help", "history": [["Hi", "Yes?"]]}, "", PLAIN),
        ({"prompt": "Help", "chat_history": json.dumps(chat("Hi", "Yes?")["messages"])}, "", PLAIN),
        ({"prompt": "Help", "history": chat("Hi", "Yes?", "Help")["messages"]}, "", PLAIN),
        ({"prompt": "Hi", "system": '[{"type": "text", "text": "A"}]'}, "A", PLAIN[:1]),
        ({"prompt": "Hi", "system": '[{"sku": 1}]'}, '[{"sku": 1}]', PLAIN[:1]),
    ],
)
def test_each_form_of_messages_is_read_up_to_the_last_user_turn(tmp_path, row, system, messages):
    [found] = read(tmp_path, [row]).chats
    assert (found.system, found.messages) == (system, messages)


def test_results_go_to_their_own_calls_in_any_order(tmp_path):
    calls = [{"id": name, "function": {"name": name, "arguments": "{}"}} for name in "ab"]
    results = (said("tool", f"of {name}", tool_call_id=name) for name in "ba")
    [found] = read(tmp_path, [around(said("assistant", "", tool_calls=calls), *results)]).chats
    names = {call.id: call.name for call in found.messages[1].tool_calls}
    assert {names[m.tool_call_id]: m.content for m in found.messages[2:4]} == {
        "a": "of a",
        "b": "of b",
    }


def as_csv(path, cell=json.dumps, encoding="utf-8", **options):
    with path.open("w", newline="", encoding=encoding) as file:
        file.write("Our chats\n\n")
        rows = ([cell(row["messages"]), row["topic"]] for row in ROWS)
        csv.writer(file, **options).writerows([["Messages", "Topic"], *rows])


def lines(end="\n"):
    return end.join(json.dumps(row, ensure_ascii=False) for row in ROWS)


@pytest.mark.parametrize(
    "save",
    [
        lambda path: path.write_text(json.dumps(ROWS, indent=2)),
        lambda path: path.write_text(json.dumps({"data": ROWS})),
        lambda path: path.write_text(json.dumps({"conversations": ROWS})),
        lambda path: path.write_bytes(gzip.compress(lines().encode())),
        lambda path: path.write_bytes(lines("\r\n\r\n").encode("utf-8-sig")),
        lambda path: path.write_bytes(lines().encode("utf-16")),
        lambda path: path.write_bytes(lines().encode("cp1252")),
        lambda path: pl.DataFrame(ROWS).write_parquet(path),
        as_csv,
        lambda path: as_csv(path, repr, "utf-8-sig", delimiter=";"),
    ],
)
def test_a_log_gives_the_same_chats_however_it_is_saved(tmp_path, save):
    save(tmp_path / "other")
    clean = read(tmp_path, ROWS).chats
    assert len(clean) == 10
    assert read(tmp_path / "other").chats == clean


@pytest.mark.parametrize("indent", [None, 1])
def test_rows_may_end_anywhere_in_a_chunk(tmp_path, monkeypatch, indent):
    rows = [row | {"seen": True, "cost": -1.5e-3} for row in ROWS]
    clean = read(tmp_path, rows).chats
    for chunk in range(1, 60):
        monkeypatch.setattr("askew.data.chats.rows._CHUNK", chunk)
        (path := tmp_path / f"{chunk}.json").write_text(json.dumps(rows, indent=indent))
        assert read(path).chats == clean


def test_another_header_can_be_named(tmp_path):
    rows = [{"Transcript": row["messages"], "intent": row["topic"]} for row in ROWS]
    found = read(tmp_path, rows, column={"messages": "transcript", "topic": "intent"})
    assert found.chats == read(tmp_path, ROWS).chats


def test_unusable_rows_are_counted_by_reason(tmp_path):
    picture = [{"type": "text", "text": "See"}, {"type": "image_url", "image_url": {"url": "x"}}]
    rows = [
        chat("Hi"),
        {"messages": [said("user", picture)]},
        {"messages": [said("assistant", "Hello")]},
        {"messages": [said("user", " ")]},
        {"messages": [said("narrator", "So"), said("user", "Hi")]},
        {"messages": "Hi"},
        {"messages": [1]},
        {"other": 1},
        chat("See", image="a.png"),
        {"messages": [{"role": "user", "parts": [{"inlineData": {"data": "x"}}]}]},
        {"messages": [{"role": "user", "utterance": "Hi"}]},
        {"prompt": "Help", "history": "User: Hi"},
    ]
    found = read(tmp_path, rows)
    assert len(found.chats) == 1
    assert found.unusable == {
        "it has an image, a sound or a file": 3,
        "a user's message has no `content`, `text` or `parts`": 1,
        "its history is not a list of messages or of pairs": 1,
        "it has no message from the user": 3,
        "a message has an unknown role": 1,
        "its messages cannot be read": 2,
    }


def test_any_json_is_a_chat_or_is_left_out(tmp_path):
    chance = random.Random(0)
    keys = ["role", "content", "type", "text", "tool_calls", "function", "name", "from", "value"]
    leaves = [None, 1, "", "Hi", "user", "assistant", "tool", "function_call", "tool_result", "[{"]

    def anything(depth):
        kind = chance.randrange(3) if depth else 0
        if kind == 1:
            return [anything(depth - 1) for _ in range(chance.randrange(3))]
        if kind == 2:
            return {key: anything(depth - 1) for key in chance.sample(keys, 3)}
        return chance.choice(leaves)

    def message():
        fields = {key: anything(3) for key in chance.sample(keys[1:], 2)}
        return {"role": chance.choice(leaves[4:8]), "content": anything(2), **fields}

    rows = [{"messages": [message(), message(), said("user", f"{n}")]} for n in range(3000)]
    found = read(tmp_path, rows)
    assert len(found.chats) + found.repeats + sum(found.unusable.values()) == len(rows)
    assert found.conversations > 500
    assert {one.messages[-1].role for one in found.chats} == {"user"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f'{lines()}\n{{"messages": [SECRET\n{lines()}', "line 11: bad JSON"),
        (f'{lines()}\n{{"messages": "SECRET', "line 11: bad JSON"),
        (f'{lines()}\n"SECRET"', "line 11: expected a JSON object"),
        (
            '{"messages": [{"role": "assistant", "content": "SECRET"}]}',
            r"no message from the user \(1",
        ),
        ("text,topic\nSECRET,a\n", "has no 'messages', 'conversations' or 'prompt' column"),
    ],
)
def test_an_error_names_the_cause_and_quotes_nothing(tmp_path, content, message):
    (tmp_path / "log").write_text(content)
    with pytest.raises(askew.InputError, match=message) as error:
        read(tmp_path / "log")
    assert "SECRET" not in str(error.value)


@pytest.mark.parametrize(
    "row",
    [
        lambda texts, n: chat(*texts),
        lambda texts, n: chat(*texts, system=f"The time is 10:0{len(texts)}."),
        lambda texts, n: chat(*texts[:-1]),
        lambda texts, n: chat(*texts[-4:], metadata={"Session ID": n}),
    ],
)
def test_a_conversation_that_is_logged_turn_by_turn_is_one_chat(tmp_path, row):
    texts = [["Hi", "Hello", f"Order {n}", "Which?", f"Last {n}", "Done"] for n in range(5)]
    rows = [row(whole[:end], n) for n, whole in enumerate(texts) for end in (2, 4, 6, 6)]
    found = read(tmp_path, random.Random(0).sample(rows, len(rows)))
    assert sorted(c.messages[-1].content for c in found.chats) == [f"Last {n}" for n in range(5)]
    assert (found.conversations, found.repeats) == (5, 15)


def test_rows_of_a_session_whose_first_turn_is_rewritten_are_one_unit(tmp_path):
    """The first row's turn is in no later row, so it is asked too."""
    texts = [["Hello", f"Order {n}", "Which?", f"Last {n}", "Done"] for n in range(5)]
    rows = [
        chat(f"Summary {n} {end}", *whole[:end], session_id=n)
        for n, whole in enumerate(texts)
        for end in (1, 3, 5, 5)
    ]
    found = read(tmp_path, rows)
    assert (found.conversations, len(found.chats), found.repeats) == (5, 10, 10)
    assert {f"Last {n}" for n in range(5)} < last_turns(found)


def test_rows_that_each_hold_the_others_last_exchange_are_not_both_dropped(tmp_path):
    rows = [chat("A", "a", "B", "b", id=1), chat("B", "b", "A", "a", id=1)]
    assert len(read(tmp_path, rows).chats) == 2


@pytest.mark.parametrize(
    ("logged_id", "conversations"),
    [
        (lambda n: n % 50, 50),
        (lambda n: "N/A" if n < 8 else f"c{n}", 100),
        (lambda n: "1.23457E+17" if n < 8 else f"c{n}", 100),
        (lambda n: "unknown", 100),
        (lambda n: float("nan"), 100),
        (lambda n: "shop" if n < 30 else f"c{n}", 100),
        (lambda n: n % 2, 100),
    ],
)
def test_different_chats_that_share_an_id_are_all_kept(tmp_path, logged_id, conversations):
    rows = [chat(f"Why {n}?", "Sorry.", conversation_id=logged_id(n)) for n in range(100)]
    found = read(tmp_path, rows)
    assert (len(found.chats), found.repeats) == (100, 0)
    assert found.conversations == len({one.unit for one in found.chats}) == conversations


def test_each_turn_of_a_log_of_prompts_is_asked_and_a_shared_one_joins_no_units(tmp_path):
    rows = [
        {"conversation_id": n, "prompt": prompt}
        for n in range(60)
        for prompt in (f"Loan {n}?", f"Flat {n}", *["yes please"] * (n < 5), "Thanks!")
    ]
    found = read(tmp_path, rows)
    assert Counter(Counter(one.unit for one in found.chats).values()) == {2: 60, 1: 1}
    assert "Thanks!" not in last_turns(found)
    assert read(tmp_path, rows[::-1]).chats == found.chats


@pytest.mark.parametrize(
    ("columns", "conversations"),
    [(lambda n: {"id": n}, 4), (lambda n: {"topic": f"t{n}"}, 4), (lambda n: {}, 1)],
)
def test_chats_that_differ_only_in_the_assistants_turns_stay_apart(
    tmp_path, columns, conversations
):
    rows = [chat("Hi", f"Pay loan {n}?", "No", **columns(n)) for n in range(4)]
    found = read(tmp_path, [*rows, chat("Hi", "Pay the fine?", "No", "Why?", "Because")])
    assert (len(found.chats), found.conversations) == (5, conversations + 1)


@pytest.mark.parametrize(
    ("copies", "others", "is_part"), [(10, 189, True), (10, 190, False), (9, 20, False)]
)
def test_a_frequent_chat_is_one_unit_and_a_part_of_its_own(tmp_path, copies, others, is_part):
    rows = [chat("I want a refund", id=f"c{n}") for n in range(copies)]
    rows += [chat("I want a refund", "Why?", "It broke"), *(chat(f"{n}?") for n in range(others))]
    found = read(tmp_path, rows)
    apart = [one for one in found.chats if one.parts.get("frequent", "no") != "no"]
    assert [one.messages[-1].content for one in apart] == ["I want a refund"] * is_part
    assert all(one.parts == {"frequent": f"chat {one.unit[:6]}"} for one in apart)
    assert found.conversations == others + 1 + is_part


@pytest.mark.parametrize(
    "closing", ["thanks", "OK, thank you so much! 🙂", "Great, that’s all. Bye", "THX"]
)
def test_a_chat_is_replayed_up_to_its_last_turn_with_substance(tmp_path, closing):
    rows = [chat("Hi", "Yes?", "Help", "Done.", closing, "Welcome.", "Bye!", "Bye.")]
    found = read(tmp_path, [*rows, chat("Hi", "Yes?", "Help", "Done.")])
    assert [one.messages for one in found.chats] == [PLAIN]
    assert last_turns(read(tmp_path, [chat(closing)])) == {closing}


@pytest.mark.parametrize(
    "turn", ["Thanks, Maria", "Yes, thanks", "No thanks", "ok", "Thanks. Why?", "thanks 55120"]
)
def test_a_last_turn_that_says_anything_else_is_asked(tmp_path, turn):
    assert last_turns(read(tmp_path, [chat("Hi", "Yes?", turn)])) == {turn}


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        ({"name": "Premium Support"}, ()),
        ({"name": "Grace Period"}, ()),
        ({"name": "Maria Lopez divorce"}, ()),
        ({"name": "Maria Lopez"}, ("Maria Lopez",)),
        ({"user_name": "Unknown"}, ()),
        ({"metadata": {"user_name": "Zed"}}, ("Zed",)),
        ({"metadata": '{"customerName": "Zed"}'}, ("Zed",)),
    ],
)
def test_only_a_persons_name_is_taken_for_the_users(tmp_path, columns, names):
    assert read(tmp_path, [chat("Hi", **columns)]).chats[0].names == names


def test_unusable_rows_count_as_chats_and_by_part(tmp_path):
    picture = said("user", [{"type": "image_url"}])
    rows = [chat(f"Why {n}?", topic="ab"[n < 10]) for n in range(30)]
    for n in range(10):
        later = chat(f"See {n}", "Yes?", "More", "Yes?", "Help")["messages"]
        rows += ({"messages": [picture, *later[:end]], "topic": "b"} for end in (1, 3, 5))
    found = read(tmp_path, rows)
    assert (found.usable_share, found.usable_shares) == (0.75, {("topic", "b"): 0.5})


def test_the_sample_ignores_the_order_and_mostly_survives_growth(tmp_path):
    def sample(rows):
        log = write_log(tmp_path / "log.jsonl", rows)
        return read_chats(log, vocabulary=ChatVocabulary(), most=400).chats

    rows = [chat(f"Chat {n}", topic="rare" if n < 10 else "common") for n in range(4400)]
    first = sample(rows[:4000])
    assert first == sample(rows[:4000][::-1])
    assert Counter(one.parts["topic"] for one in first) == {"common": 390, "rare": 10}
    assert 340 < len({one.id for one in first} & {one.id for one in sample(rows)}) < 400


def test_only_columns_of_categories_become_parts(tmp_path):
    def row(n):
        odd = n % 2
        return chat(
            f"Chat {n}",
            Topic=["Billing", "billing ", "travel", None][n % 4],
            channel=["web", "app"][odd],
            metadata={"plan": ["free", "pro"][odd], "customerName": ["pat", "kit"][odd]},
            user=["zed", "yul"][odd],
            userId=["ab", "cd"][odd],
            handled=["Maria", "Jose Garcia"][odd],
            reach=["a@example.com", "b@example.com"][odd],
            ref=["a1b2c3", "d4e5f6"][odd],
            line=["555 0100", "555 0101"][odd],
            gender=["x", "y"][odd],
            segment=["women", "men"][odd],
            rating=["good", "bad"][odd],
            model=["old", "new"][odd],
            product="same",
            doctor=["Oduya", "Halvorsen"][odd],
            diagnosis=["HIV", "bipolar"][odd],
            wide="abcdefghijklmnopqrstu"[n % 21],
        )

    rows = [row(n) for n in range(210)]
    parts = {tuple(one.parts.items()) for one in read(tmp_path, rows).chats}
    assert {tuple(dict(part)) for part in parts} == {("channel", "plan", "topic")}
    assert {dict(part)["topic"] for part in parts} == {"billing", "travel", "(none)"}
    assert {tuple(one.parts) for one in read(tmp_path, rows, by="Model").chats} == {("model",)}
    assert not any(one.parts for one in read(tmp_path, rows, by=[]).chats)
    with pytest.raises(askew.InputError, match="chanel"):
        read(tmp_path, rows, by=["chanel"])


def values_of(log, column):
    return Counter(one.parts[column] for one in log.chats)


def test_one_note_names_other_categories_by_their_headers_alone(tmp_path):
    rows = [
        chat(f"Why {n}?", id=n, usr=["jsmith", "mlopez"][n % 2], diagnosis=["HIV", "flu"][n % 2])
        for n in range(30)
    ]
    [note] = read(tmp_path, rows).notes
    assert "no findings: diagnosis, usr." in note
    assert 'by = ["diagnosis"]' in note
    assert not any(value in note for value in ("jsmith", "mlopez", "HIV", "flu"))
    assert not read(tmp_path, rows, by=[]).notes


@pytest.mark.parametrize(
    "header", ["topic_name", "intentLabel", "Category Name", "topics", "primary_intent", "queue"]
)
def test_ordinary_values_are_shown_under_any_usual_header(tmp_path, header):
    values = ["sales", "Returns, refunds", "Black Friday", "Bill Payment", "English", "en-US"]
    values += [f"order_status_{letter}" for letter in "abcdefghijklmnopq"]
    found = read(tmp_path, [chat(f"Why {n}?", **{header: values[n % 23]}) for n in range(115)])
    assert {value for one in found.chats for value in one.parts.values()} == set(values)


@pytest.mark.parametrize(
    ("value", "count"),
    [
        *(("Maria Lopez divorce", 9), ("Priyanka HIV result", 9), ("mark_brown", 9)),
        *(("Oduya Halvorsen", 9), ("Dr. Stone", 9), ("call 555-0142", 9), ("a@example.com", 9)),
        *(("12 Baker Street", 9), ("my biopsy", 4)),
    ],
)
def test_a_personal_or_rare_value_is_pooled_and_the_column_stays(tmp_path, value, count):
    topics = ["loans"] * 5 + [value] * count
    rows = [chat(f"Why {n}?", topic=topic) for n, topic in enumerate(topics)]
    found = read(tmp_path, rows)
    assert values_of(found, "topic") == {"loans": 5, "(other)": count}
    assert value not in " ".join(found.notes)
    assert values_of(read(tmp_path, rows, by="topic"), "topic") == Counter(topics)


@pytest.mark.parametrize("cell", [list, json.dumps])
@pytest.mark.parametrize("by", [None, "topic"])
def test_a_topic_may_be_a_list(tmp_path, cell, by):
    topics = [["loans"], ["loans", "cards"], ["cards", "loans"], []]
    found = read(tmp_path, [chat(f"{n}?", topic=cell(topics[n % 4])) for n in range(20)], by=by)
    assert values_of(found, "topic") == {"loans": 5, "cards + loans": 10, "(none)": 5}


@pytest.mark.parametrize("columns", [{}, {"image": "a.png"}])
def test_a_topic_that_describes_one_conversation_is_no_part(tmp_path, columns):
    rows = [
        {"id": n, "prompt": f"Turn {turn} of {n}", "topic": f"The lamp of {n}"}
        | (columns if turn else {})
        for n in range(12)
        for turn in range(6)
    ]
    found = read(tmp_path, rows)
    assert not any(one.parts for one in found.chats)
    assert 'set `by = ["topic"]`' in found.notes[0]
