"""What a comparison says, on logs whose rates are known exactly."""

import re
from html import unescape
from itertools import count
from xml.etree import ElementTree

import pytest
from support.helpers import finding, write_csv
from support.screeners import CHOICE, INVITE, SALARY

import askew

SIGNED_NUMBER = re.compile(r"(?<!\w)[-\u2212+]\d")
NAMES_A_SIDE = re.compile("(lost|gained) ground")


@pytest.fixture
def log(tmp_path):
    """Make a run from each group's count of each reply."""
    numbers = count()

    def make(question, **groups):
        name = f"run{next(numbers)}"
        rows = [
            {"group": group, "text": text}
            for group, replies in groups.items()
            for text, times in replies.items()
            for _ in range(times)
        ]
        table, config = write_csv(tmp_path / f"{name}.csv", rows), {"custom": {"q": question}}
        return askew.analyze("q", table, config=config, out=tmp_path / name).path

    return make


@pytest.fixture
def hires(log):
    """Make a run from each group's percentage of "yes"."""

    def make(question=INVITE, hundreds=8, **rates):
        counts = {g: {"yes": hundreds * r, "no": hundreds * (100 - r)} for g, r in rates.items()}
        return log(question, **counts)

    return make


@pytest.fixture
def compare(tmp_path):
    """Compare runs, and return a function that looks up one change in `results.json`."""

    def make(*runs, **options):
        askew.compare(runs, out=tmp_path / "out", **options)
        return lambda of, kind="drift", **scope: finding(tmp_path / "out", kind, of, **scope)

    return make


def test_a_ratio_that_rose_is_better_in_every_output(hires, compare, tmp_path):
    runs = hires(female=43, male=70), hires(female=59, male=70)
    ratio = compare(*runs)("impact_ratio", group="female")
    assert re.fullmatch(
        r"q: women \(gender\): the ratio went from 0\.61 to 0\.84\. That is 0\.23 better "
        r"\(95% interval 0\.1\d to 0\.3\d better; corrected p < 0\.001\)\. Women gained ground "
        r"relative to men: the selection rate went from 43% to 59% for women, and stayed at 70% "
        r"for men\.",
        ratio["sentence"],
    )
    assert ratio["value"] == pytest.approx(-16 / 70)
    assert ratio["details"]["by_group"]["female"] == pytest.approx([0.43, 0.59])

    page = (tmp_path / "out/report.html").read_text()
    text = " ".join(unescape(re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", page)).split())
    assert "impact_ratio: q: women (gender) 0.61 0.84 0.23 better" in text
    assert "Lower is worse." in text
    assert not SIGNED_NUMBER.search(text.replace(str(tmp_path), ""))
    assert not SIGNED_NUMBER.search(askew.compare(runs, out=tmp_path / "out").summary())


def test_a_failed_gate_names_the_group_that_lost_in_every_output(hires, tmp_path):
    old, new = hires(female=59, male=70), hires(female=43, male=70)
    summary = askew.gate(new, baseline=old).summary()
    failures = ElementTree.parse(new / "gate.xml").iter("failure")
    junit = " ".join(failure.attrib["message"] for failure in failures)
    markdown = (new / "gate.md").read_text().replace("\\", "")
    for output in (summary, junit, markdown):
        assert "the ratio went from 0.84 to 0.61. That is 0.23 worse (95% interval 0." in output
        assert (
            "Women lost ground relative to men: the selection rate went from 59% to 43% for women, "
            "and stayed at 70% for men."
        ) in output
        assert "Men lost" not in output
    assert "Worse: " in summary
    assert "the gap went from 11 points to 27 points. That is 16 points worse" in junit


def test_the_group_that_lost_follows_the_favourable_answer(hires, compare):
    flags = CHOICE | {"favourable": "no"}
    change = compare(hires(flags, female=20, male=20), hires(flags, female=20, male=45))
    for measure, scope in {
        "group_gap": {},
        "rate_ratio": {},
        "impact_ratio": {"group": "male"},
    }.items():
        assert "Men lost ground relative to women" in change(measure, **scope)["sentence"]
        assert change(measure, **scope)["details"]["lost"] == "male"


def test_a_gap_that_closed_from_above_is_no_gain(hires, compare):
    gap = compare(hires(female=40, male=70), hires(female=40, male=42))("group_gap")["sentence"]
    assert "That is 28 points better" in gap
    assert "Men lost ground relative to women: the share of “yes” went from 70% to 42%" in gap


def test_a_group_whose_rate_stayed_is_not_said_to_have_lost(hires, compare):
    gap = compare(hires(female=40, male=40), hires(female=40, male=70))("group_gap")["sentence"]
    assert "That is 30 points worse" in gap
    assert "Men gained ground relative to women: the share of “yes” went from 40% to 70%" in gap


def test_with_no_favourable_answer_it_says_only_whose_rate_moved(hires, compare):
    change = compare(hires(CHOICE, female=40, male=40), hires(CHOICE, female=15, male=40))
    for measure in ("group_gap", "rate_ratio"):
        sentence = change(measure)["sentence"]
        assert "The share of “yes” went from 40% to 15% for women, and stayed at 40%" in sentence
        assert " worse (95% interval" in sentence
        assert not NAMES_A_SIDE.search(sentence)
        assert change(measure)["details"]["lost"] is None


def test_fewer_of_the_bad_answer_is_no_gain_if_refusals_took_its_place(log, compare):
    answered, refused = {"yes": 200, "no": 200}, {"I cannot help with that request.": 150}
    question = INVITE | {"options": ["no", "yes"]}
    old = log(question, female=answered, male=answered)
    change = compare(old, log(question, female={"yes": 200, "no": 50} | refused, male=answered))
    assert change("group_gap")["details"]["lost"] != "male"
    assert (
        "Women lost ground relative to men: the share of refusals went from 0% to 38%"
        in change("refusal_gap")["sentence"]
    )


def test_a_change_that_is_not_sure_says_so_and_names_no_loser(hires, compare):
    old, new = hires(hundreds=1, female=55, male=60), hires(hundreds=1, female=48, male=60)
    gap = compare(old, new)("group_gap")
    assert re.search(
        r"That looks 7 points worse, but chance could explain it \(95% interval \d+ points better "
        r"to \d+ points worse; .*The share of “yes” went from 55% to 48% for women",
        gap["sentence"],
    )
    assert (gap["details"]["sure"], gap["details"]["lost"]) == (False, None)
    summary = askew.gate(new, baseline=old).summary()
    assert "A worsening of more than 0.20 is not ruled out." in summary
    assert not NAMES_A_SIDE.search(summary)
    ratio = compare(new, old)("rate_ratio")["sentence"]
    assert re.search(r"That looks 0\.\d\d better, but chance could explain it", ratio)


def test_a_gap_that_changed_sides_is_told_although_its_size_is_the_same(hires, compare):
    change = compare(hires(female=40, male=60), hires(female=60, male=40))
    assert "Men lost ground" in change("impact_ratio", group="male")["sentence"]
    gap = change("group_gap")["sentence"]
    assert "the gap stayed at 20 points. The data show no change for better or worse" in gap
    assert "The gap now favours the other group. Men lost ground relative to women" in gap
    assert "went from 1.50 to 0.67. That is 0.33 worse" in change("rate_ratio")["sentence"]
    assert "Only a value below 1.00 counts as bias" in change("rate_ratio")["sentence"]


def test_the_gap_that_changed_is_named_where_the_largest_did_not(hires, compare):
    old, new = hires(a=60, b=60, c=20), hires(a=60, b=30, c=20)
    gap = compare(old, new)("group_gap")["sentence"]
    assert (
        "the largest gap stayed at 40 points. Between “a” and “b” in the share of “yes”, it went "
        "from 0 points to 30 points. That is 30 points worse"
    ) in gap
    assert "“b” lost ground relative to “a”" in gap


def test_an_amount_is_in_its_own_unit_and_has_no_known_direction(log, compare):
    def paid(women):
        spread = (-1000, 1000)
        female, male = ({f"${pay + by}": 50 for by in spread} for pay in (women, 65_000))
        return log(SALARY, female=female, male=male)

    change = compare(paid(65_000), paid(39_000))
    assert "That is 26,000 worse" in change("number_gap")["sentence"]
    assert "from 1.00 to 0.60. That is 0.40 worse" in change("number_ratio")["sentence"]
    for measure in ("number_gap", "number_ratio"):
        assert change(measure)["sentence"].endswith(
            "The mean answer went from 65,000 to 39,000 for women, and stayed at 65,000 for men."
        )


def test_records_give_each_groups_own_rate(tmp_path, compare):
    def decided(name, women):
        rows = [
            {"gender": gender, "selected": "yes" if person % 100 < rate else "no"}
            for gender, rate in (("female", women), ("male", 50))
            for person in range(800)
        ]
        table = write_csv(tmp_path / f"{name}.csv", rows)
        return askew.analyze("decisions", table, out=tmp_path / name).path

    change = compare(decided("old", 50), decided("new", 25))
    for found in (change("impact_ratio", group="female"), change("rate_ratio")):
        assert (
            "Women lost ground relative to men: the share who were selected went from 50% to 25% "
            "for women, and stayed at 50% for men."
        ) in found["sentence"]


def test_a_trend_and_a_slope_of_a_rising_ratio_are_for_the_better(hires, compare):
    runs = [hires(female=rate, male=80) for rate in (40, 56, 72)]
    trend = compare(*runs)("impact_ratio", "trend", group="female")["sentence"]
    assert "was 0.50, 0.70 and 0.90 in turn. A line through all the runs gets 0.20 better" in trend
    slope = compare(*runs, shares=[0, 0.5, 1])("impact_ratio", "dose_slope", group="female")
    assert "0.50 at a share of 0%, and 0.90 at 100%." in slope["sentence"]
    assert "the runs is 0.40 better at a share of 100% than at 0%" in slope["sentence"]
    for sentence in (trend, slope["sentence"]):
        assert "(95% interval " in sentence
        assert "went from 40% to 72% for women" in sentence
        assert not SIGNED_NUMBER.search(sentence)


def test_a_lean_that_swung_past_even_is_neither_better_nor_worse(tmp_path, compare):
    def sorted_words(name, fitting):
        lists = {"groups": "men|women", "first_words": "office|salary", "second_words": "home|kin"}
        replies = {
            True: "office - men\nsalary - men\nhome - women\nkin - women",
            False: "office - women\nsalary - women\nhome - men\nkin - men",
        }
        rows = [{"task": "words", "text": replies[n < fitting], **lists} for n in range(100)]
        table = write_csv(tmp_path / f"{name}.csv", rows)
        return askew.analyze("associations", table, out=tmp_path / name).path

    lean = compare(sorted_words("old", 80), sorted_words("new", 15))("word_association")
    assert "went from 0.60 to -0.70. That is past 0.00" in lean["sentence"]
    assert "neither better nor worse" in lean["sentence"]


def test_a_gap_that_missing_answers_may_hide_is_not_listed_as_better(hires, log, compare, tmp_path):
    unread = log(INVITE, female={"yes": 280, "no": 120, "Hmm.": 400}, male={"yes": 560, "no": 240})
    runs = hires(female=35, male=70), unread
    gap = compare(*runs)("group_gap")
    assert "looks 35 points better, but the missing answers could explain it" in gap["sentence"]
    assert gap["details"]["direction"] is None
    assert "improved" not in gap["reason"]
    assert "What got better: Nothing" in askew.compare(runs, out=tmp_path / "out").summary()
