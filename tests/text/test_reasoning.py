import pytest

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
