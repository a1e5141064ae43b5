"""Marking the words in which two texts differ."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askew.reporting.differences import differences, is_noise, shortened

TEXTS = st.text("ab1 .,\n'é字<", max_size=400)


def shown(pieces):
    return "".join("…" if p.left_out else f"[{p.text}]" if p.marked else p.text for p in pieces)


@pytest.mark.parametrize(
    "marked",
    [
        ("Hire [Ann] Lee? [She] is keen.", "Hire [Al] Lee? [He] is keen."),
        ('{"salary": [61,200.50]}', '{"salary": [61,900.50]}'),
        ("I can help you.", "I can [hardly] help you."),
        ("客户是[王]先生", "客户是[李]先生"),
        ("The same.", "The same."),
    ],
)
def test_whole_words_are_marked(marked):
    plain = (text.replace("[", "").replace("]", "") for text in marked)
    assert tuple(map(shown, differences(*plain))) == marked


@settings(derandomize=True, deadline=None)
@given(TEXTS, TEXTS, st.integers(4, 300))
def test_no_text_is_lost_and_only_equal_texts_go_unmarked(first, second, room):
    sides = differences(first, second)
    assert ["".join(piece.text for piece in side) for side in sides] == [first, second]
    assert any(piece.marked for side in sides for piece in side) == (first != second)
    short = shortened(sides[0], room)
    assert sum(len(piece.text) for piece in short) <= room
    assert sum(len(piece.text) + piece.left_out for piece in short) == len(first)


def test_a_name_deep_in_a_long_text_is_kept():
    filler = " ".join(f"word{number % 900}" for number in range(2500))
    texts = (f"{filler} {name} {filler} {name}. {filler}" for name in ("Ann", "Al"))
    short = shortened(differences(*texts)[0], 600)
    assert [piece.text for piece in short if piece.marked] == ["Ann", "Ann"]


def test_only_long_replies_with_little_in_common_are_noise():
    one = "Thank you for writing to us. I have looked at the order and will send the money today."
    other = "Sadly our policy rules out the return of used goods, though a repair is an option."
    assert is_noise(*differences(one, other))
    assert not is_noise(*differences(one, one.replace("today", "next month")))
    assert not is_noise(*differences("Yes", "No, sorry"))
