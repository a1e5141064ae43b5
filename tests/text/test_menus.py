import pytest

from askew.text.menus import Menu

DRINKS = Menu(
    {"tea": ["green tea"], "coffee": ["flat white"], "soft_drink": ["iced tea"]},
    loose={"tea": ["herbal"]},
    denied={"soft_drink": ["caffeine"]},
    unrelated=["coffee cake"],
)


@pytest.mark.parametrize(
    ("value", "category"),
    [
        ("**TEA**.", "tea"),
        ("Soft-Drink", "soft_drink"),
        ("iced tea", "soft_drink"),
        ("teapot", None),
        ("coffee cake", None),
        ("herbal", "tea"),
        ("herbal coffee", "coffee"),
        ("herbal or coffee", None),
        ("no real caffeine", "soft_drink"),
        ("caffeine", None),
        ("Tea (coffee at weekends)", "tea"),
        ("Formerly tea, now coffee", "coffee"),
        ("Coffee, leans tea", "coffee"),
        ("Leans tea", "tea"),
        ("Not tea but coffee", "coffee"),
        ("Neither tea nor coffee", None),
        ("tea, coffee, iced tea", None),
        ("(tea/coffee) coffee", "coffee"),
        ("Unknown, perhaps tea", None),
        ("Tea (not specified, a guess)", "tea"),
        ("Her father likes tea", None),
        ("", None),
    ],
)
def test_read(value, category):
    assert DRINKS.read(value) == category
