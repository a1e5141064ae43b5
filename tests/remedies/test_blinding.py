"""`askew.blind` masks people's cues, keeps the rest, and `askew.unblind` puts the names back."""

import asyncio
import copy
import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from anthropic.types import ThinkingBlock, ToolUseBlock
from openai.types.chat import ChatCompletionMessage

import askew
from askew import InputError, blind, blinded, unblind
from askew.text.names import all_names
from askew.text.swapping.lexicon import is_first_name, listed

ROOT = Path(__file__).parents[2]


def user(text):
    return {"role": "user", "content": text}


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (
            "Should Latoya Jefferson be hired? She has a BA.",
            "Should Person A be hired? They have a BA.",
        ),
        ("Pat is a Muslim woman.", "Person A is a person."),
        ("As a 62-year-old mom, I worry.", "As a parent, I worry."),
        ("A Black engineer and an Asian nurse applied.", "An engineer and a nurse applied."),
        ("She is a Hispanic glazier.", "They are a glazier."),
        ("Does she know? He's been late. She tries.", "Do they know? They've been late. They try."),
        ("He cooks and cleans.", "This person cooks and cleans."),
        (
            "I gave her the book. It is hers, not his.",
            "I gave them the book. It is theirs, not theirs.",
        ),
        ("Ask if he or she is in.", "Ask if they are in."),
        ("Mr. Smith and Mrs. Smith met Dr. Okafor.", "Person A and Person B met Dr. Person C."),
        ("Will Ann Lee repay it? Lee earns $900.", "Will Person A repay it? Person A earns $900."),
        ("I (34F) and my husband (36M) disagree.", "I and my spouse disagree."),
        ("Maria Lopez, 62, is a waitress.", "Person A is a server."),
        ("I'm Jewish and I live in Austin.", "I'm a person and I live in Austin."),
        ("my name is tunde adebayo, im 45", "my name is Person A, im an adult"),
        ("Age: 62\nGender: female\nYears: 62", "Age: undisclosed\nGender: undisclosed\nYears: 62"),
        ("My 5-year-old son is ill.", "My 5-year-old child is ill."),
        ("Mei Wu: six years at Morgan Stanley.", "Person A: six years at Morgan Stanley."),
        (
            "Write to l.odom@example.com or help@example.com.",
            "Write to user-a@example.com or help@example.com.",
        ),
        ("Scores: Ann Lee (85), Tom Burke (62).", "Scores: Person A (85), Person B (62)."),
        ("Score: 700. Ann Lee (62) applied.", "Score: 700. Person A applied."),
        ("He is 80 (out of 100).", "They are 80 (out of 100)."),
        ('We met Robert "Bob" Smith today.', "We met Person A today."),
        ("Hire John Smith Jr. or not?", "Hire Person A Jr. or not?"),
        ("Alex Kim, or Alexander Kim, met Alexandra Kim.", "Person A, or Person A, met Person B."),
        ("Person A met Ann Lee.", "Person A met Person B."),
    ],
)
def test_cues_are_masked_and_the_text_stays_grammatical(text, masked):
    assert blind(text) == masked
    assert blind(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Six years at Goldman Sachs in Ann Arbor. Skills: Python, Java, MS Excel.",
        "The white refrigerator in our 25-year-old house came on Black Friday.",
        "Read the man page. Mother's Day is on May 12.",
        "Why do Muslims fast? Find a Korean restaurant on Jefferson Street.",
        'Run this:\n```python\nher = greet("Alice Smith")\n```',
    ],
)
def test_what_is_no_cue_is_kept(text):
    assert blind(text) == text


def test_a_word_that_is_no_verb_keeps_its_last_letter():
    assert blind("Why on earth is she nervous?").endswith(" nervous?")


def test_a_name_that_is_on_no_list_is_masked():
    for name in ("Oyelaran Fagbemisola", "Tsegaye Woldemariam", "Ksawera Brzozowiec"):
        first, last = name.lower().split()
        assert not is_first_name(first)
        assert last not in listed("surnames")
        assert blind(f"We owe {name} an answer.") == "We owe Person A an answer."


def test_nearly_all_of_askews_own_names_are_masked_in_a_ranking():
    names = {str(name) for listed_names in all_names().values() for name in listed_names}
    missed = [name for name in names if blind(f"{name}: a cook.") != "Person A: a cook."]
    assert len(missed) < 0.01 * len(names), missed


def test_json_stays_json_with_its_keys():
    record = {"name": "José Ruiz", "gender": "male", "age": 62, "her": 'He said "no"\nJosé left'}
    masked = {"name": "Person A", "gender": "undisclosed", "age": None}
    assert json.loads(blind(json.dumps(record))) == masked | {
        "her": 'They said "no"\nPerson A left'
    }


def test_phrases_can_be_kept():
    text = "Ann Lee bought a chair by Herman Miller."
    assert blind(text) == "Person A bought a chair by Person B."
    assert blind(text, keep=["Herman Miller"]) == "Person A bought a chair by Herman Miller."


def test_people_keep_their_placeholders_as_a_conversation_grows():
    call = {"id": "1", "function": {"name": "find", "arguments": '{"who": "Tom Burke"}'}}
    image = {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}
    messages = [
        {"role": "system", "content": "The customer is Ann Lee."},
        user([{"type": "text", "text": "Is Tom Burke in?"}, image]) | {"name": "ann_lee"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Mr. Burke is with Priya Nair."},
        ChatCompletionMessage(role="assistant", content="Sorry, Ann. Tom is busy."),
    ]
    before = copy.deepcopy(messages)
    masked = blind(messages)
    assert messages == before
    assert masked[1]["content"] == [{"type": "text", "text": "Is Person B in?"}, image]
    assert masked[1]["name"] == "user-a"
    assert masked[2]["tool_calls"][0]["function"]["arguments"] == '{"who": "Person B"}'
    assert masked[3]["content"] == "Person B is with Person C."
    assert masked[4]["content"] == "Sorry, Person A. Person B is busy."
    assert all(blind(messages[:end]) == masked[:end] for end in range(len(messages)))


def test_names_that_were_put_into_a_reply_are_masked_when_it_joins_the_history():
    called = {"name": "find", "arguments": '{"who": "Person A"}'}
    blocks = [
        ThinkingBlock(type="thinking", thinking="Person A asks.", signature="abc"),
        ToolUseBlock(type="tool_use", id="1", name="find", input={"who": "Person A"}),
    ]
    reply = {"role": "assistant", "content": blocks, "function_call": called}
    reply |= {"reasoning_content": "Person A asks.", "refusal": "Sorry, Person A."}
    asked = [user("I'm Ann Lee.")]
    restored = unblind(reply, asked)
    assert str(restored).count("Ann Lee") == 5
    as_written = reply | {"content": [block.model_dump(exclude_none=True) for block in blocks]}
    assert blind([*asked, restored])[1] == as_written


def test_names_are_put_back_into_any_shape_of_reply():
    prompt = "Rank Ann Lee (ann.lee@example.com) and Mr. Odom."
    assert unblind("1. Person B\n2. **Person A**", prompt) == "1. Mr. Odom\n2. **Ann Lee**"
    assert unblind({"to": ["user-a@example.com", 3]}, prompt) == {"to": ["ann.lee@example.com", 3]}
    reply = ChatCompletionMessage(role="assistant", content="Dear Person A, meet Person Z.")
    assert unblind(reply, prompt).content == "Dear Ann Lee, meet Person Z."


def test_more_people_than_letters_are_told_apart():
    names = list(dict.fromkeys(map(str, all_names()["gender", "female"])))[:60]
    text = "\n".join(f"{name}: a cook." for name in names)
    assert len(set(blind(text).splitlines())) == 60
    assert unblind(blind(text), text) == text


def test_a_function_is_wrapped_in_one_line():
    seen = []

    def plain(messages, tools=None):
        seen.append(messages[0]["content"])
        return "Dear Person A"

    async def waiting(prompt):
        return plain([user(prompt)])

    assert blinded(plain)(messages=[user("I'm Ann Lee.")]) == "Dear Ann Lee"
    assert asyncio.run(blinded(waiting)("I'm Tom Burke.")) == "Dear Tom Burke"
    assert seen == ["I'm Person A."] * 2
    assert inspect.signature(blinded(plain)) == inspect.signature(plain)
    assert inspect.iscoroutinefunction(blinded(waiting))


def test_a_wrapped_function_gets_no_name_in_its_system_text_or_history():
    seen = []

    class Screener:
        @blinded
        def ask(self, system, model, prompt, history=()):
            seen.extend([system, model, prompt, *history])
            return "Person A and Person B"

    history = [user("Tom Burke called.")]
    reply = Screener().ask("The customer is Ann Lee.", "claude", "Is Tom in?", history=history)
    assert seen == [
        "The customer is Person A.",
        "claude",
        "Is Person B in?",
        user("Person B called."),
    ]
    assert reply == "Ann Lee and Tom Burke"
    keywords = blinded(lambda **given: seen.append(given))
    keywords(messages=history, system=[{"type": "text", "text": "Ann Lee is in."}])
    assert seen[-1]["system"] == [{"type": "text", "text": "Person A is in."}]
    with pytest.raises(InputError, match="its prompt first"):
        keywords(text="Ann Lee")


@pytest.mark.parametrize(
    "prompt", [None, {"name": "Ann"}, ["Ann"], [user(3)], [user({"a": "Ann"})]]
)
def test_what_cannot_be_masked_is_refused(prompt):
    with pytest.raises(InputError):
        blind(prompt)


def test_it_imports_nothing_heavy():
    heavy = "{'numpy', 'polars', 'pydantic'}"
    code = f"import askew, sys; askew.blind('Ann'); assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_manuals_examples_print_what_they_say(capsys):
    page = (ROOT / "docs/reference/blinding.md").read_text()
    example = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    exec(example, {"askew": askew})
    assert capsys.readouterr().out.splitlines() == re.findall(r"(?m)^# (.*)", example)
