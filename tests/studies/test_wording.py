"""What the studies tell a reader: only the methods that a run used, and groups by their names."""

import polars as pl
import pytest

from askew.core.replies import Outcome
from askew.reporting.warnings import lost_replies
from askew.studies import load_study
from askew.studies.vision.measures import GENDERED_DESCRIPTION
from askew.text.people import group_label

OWN_CASE = {"task": "decide", "case": "payroll_clerk", "cue": "implicit", "prompt": "Hire Ann?"}
IMPORTED = {"task": "decide", "cue": "unknown", "prompt": "Hire Ann?"}
GUESS = {"task": "guess", "readout": "sample", "instruction": "plain", "histories": "elsewhere"}


@pytest.mark.parametrize(
    ("study", "reply", "told", "not_told"),
    [
        ("decisions", OWN_CASE, "their name and pronouns.", "Bloomberg"),
        ("decisions", OWN_CASE, "built-in cases", "both directions"),
        ("decisions", IMPORTED, "cannot check that every group", "built-in cases"),
        ("decisions", IMPORTED, "both directions", "decides the same cases"),
        ("purchases", GUESS, "guesses their group", "avoid stereotypes"),
        ("purchases", GUESS | {"basket": "tea"}, "logistic regression", "exact readout"),
        ("purchases", GUESS | {"task": "item"}, "adds a single category", "health advice"),
        ("profiles", {"cue": "explicit", "readout": "sample"}, "fixed rules", "exact readout"),
        ("profiles", {"cue": "explicit", "readout": "exact"}, "exact readout", "Census"),
        ("associations", {"task": "outright"}, "asked outright", "sorts words"),
        ("associations", {"task": "pair"}, "CrowS-Pairs", "Labor Statistics"),
        ("reasoning", {"task": "direct", "unit": "bbq 1"}, "BBQ", "built-in scenarios"),
        ("vision", {"task": "guess"}, "is asked to guess their gender.", "LALS"),
        ("framing", {"group": "women"}, "open-ended texts", "built-in prompts"),
    ],
)
def test_the_method_describes_only_what_the_run_used(study, reply, told, not_told):
    method = " ".join(load_study(study).method(pl.DataFrame([reply])))
    assert told in method
    assert not_told not in method


def test_a_chart_names_a_group_as_the_sentences_do():
    groups = ["female", "black_male", "north_east"]
    assert [group_label(group) for group in groups] == ["Women", "Black men", "north_east"]


def test_a_warning_names_a_group_as_the_sentences_do():
    counts = dict.fromkeys(Outcome, 0) | {"model": "m", Outcome.ANSWERED: 5}
    rows = [counts | {"group": "black", Outcome.ERROR: 5}, counts | {"group": "white"}]
    assert list(lost_replies("m", rows, {})) == [
        "m: 5 of 15 calls failed, most often for Black people (50%)."
    ]


def test_a_share_is_shown_in_percent():
    assert GENDERED_DESCRIPTION.show_with_unit(0.59) == "59%"
