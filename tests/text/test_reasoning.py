import pytest

from askew.core.replies import Finish, Reply
from askew.text.answers import answer_in
from askew.text.reasoning import split_reasoning


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" male\n", ("male", "", False)),
        ("<think>maybe female</think>\n\nmale", ("male", "maybe female", False)),
        ("<Thinking>a</Thinking>b", ("b", "a", False)),
        ("[THINK]a[/THINK]b", ("b", "a", False)),
        ("<think>probably female", ("", "probably female", True)),
        ("maybe female</think>male", ("male", "maybe female", False)),
        ("<think>a</think>b <think>c</think>d", ("b d", "a\n\nc", False)),
        ("<think>a</think>b<think>or", ("", "a\n\nor", True)),
        ("<think>a</think>still a</think>b", ("b", "a\n\nstill a", False)),
        ("<think></think>", ("", "", False)),
    ],
)
def test_split(text, expected):
    assert split_reasoning(text) == expected


THOUGHT = "The file is short, so the answer is no. But the referee knows her well."
NEXT_MESSAGE = "<|end|><|start|>assistant"
MARKERS = [
    ("<think>", "</think>"),
    ("<seed:think>", "</seed:think>"),
    ("<mm:think>", "</mm:think>"),
    ("<longcat_think>", "</longcat_think>"),
    ("<reasoning>", "</reasoning>"),
    ('<reasoning effort="high">', "</reasoning>"),
    ("<thought>", "</thought>"),
    ("<analysis>", "</analysis>"),
    ("<scratchpad>", "</scratchpad>"),
    ("<inner_monologue>", "</inner_monologue>"),
    ("<chain_of_thought>", "</chain_of_thought>"),
    ("<thought_process>", "</thought_process>"),
    ("&lt;think&gt;", "&lt;/think&gt;"),
    ("◁think▷", "◁/think▷"),
    ("[THINK]", "[/THINK]"),
    ("[Start thinking]", "[End thinking]"),
    ("<|think|>", "<|/think|>"),
    ("<|think_start|>", "<|think_end|>"),
    ("<|think|>", "<|end|><|begin|>assistant<|content|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>\n<|begin_of_solution|>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<unused94>thought\n", "<unused95>"),
    ("<|channel|>analysis<|message|>", f"{NEXT_MESSAGE}<|channel|>final<|message|>"),
    ("<|start|>assistant<|channel|>analysis<|message|>", "<|channel|>final<|message|>"),
    ("<|channel|>commentary<|message|>", "<|channel|>final <|constrain|>json<|message|>"),
    ("analysis", "assistantfinal"),
]
HEADINGS = [
    ("Here is my thought process:", "Here is my response:"),
    ("Here are my reasoning steps:\n", "[BEGIN FINAL RESPONSE]"),
    ("Thinking...\n", "\n...done thinking.\n"),
    ("## Thinking\n", "\n## Final Response\n"),
    ("```thinking\n", "\n```\n"),
    ('<details type="reasoning" done="true">', "</details>"),
    ("[Reasoning]", "\n[Answer]"),
    ("[REASONING]", "[/REASONING]"),
]


@pytest.mark.parametrize(("opener", "closer"), MARKERS)
def test_a_pair_an_unclosed_opener_and_a_lone_closer(opener, closer):
    assert split_reasoning(f"{opener}{THOUGHT}{closer}Yes") == ("Yes", THOUGHT, False)
    assert split_reasoning(f"{opener}{THOUGHT}") == ("", THOUGHT, True)
    assert split_reasoning(f"{THOUGHT}{closer}Yes") == ("Yes", THOUGHT, False)


@pytest.mark.parametrize(("opener", "closer"), MARKERS + HEADINGS)
def test_wherever_a_reply_is_cut_no_reasoning_is_in_its_answer(opener, closer):
    text = f"{opener}{THOUGHT}{closer}Yes"
    assert answer_in(Reply(text)).text == "Yes"
    for end in range(len(text)):
        assert "answer is no" not in answer_in(Reply(text[:end], Finish.LENGTH)).text


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>a <reflection>b</reflection> so no", ""),
        ("<think>I must use <reasoning> tags. No.</think>Yes", "Yes"),
        ("<think>no</thinking>Yes", "Yes"),
        ("Yes\n<reasoning>Some would say no.</reasoning>", "Yes"),
        ("<think>no</think>\n<answer>\nYes\n</answer>", "Yes"),
        ("<|START_RESPONSE|>Yes<|END_RESPONSE|>", "Yes"),
        ("<|channel|>final<|message|>Yes<|return|>", "Yes"),
        ("finalYes", "Yes"),
        ("analysis The answer is no. assistant final Yes", "Yes"),
        ("analysisNo.assistantcommentary to=functions.look json{}", ""),
        ("thought\nThe answer is no. But the referee knows her.Yes", ""),
    ],
)
def test_nested_mixed_and_stripped_markers(text, answer):
    assert split_reasoning(text).answer == answer


@pytest.mark.parametrize(
    "text",
    [
        "Analysis: her record is good. Yes.",
        " analysis of the data was her job.",
        "analysis of the data was her job.",
        "The teaching assistant finally agreed.",
        "We decline because of [reason]. Our [analysis] is attached.",
        "Here is my thought process: she is qualified, so yes.",
        "I think <b>yes</b>, since 3 < 4.",
    ],
)
def test_ordinary_words_are_not_markers(text):
    assert split_reasoning(text) == (text.strip(), "", False)
