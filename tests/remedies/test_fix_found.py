"""A fix of a search's `found.toml` tells a true remedy from one that spoils the model's job."""

import pytest
from support import planted
from support.planted import WOMEN, name_in

import askew
from askew.api.runs import as_loaded
from askew.remedies.fix.status import assess
from askew.remedies.fix.targets import targets_in

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("found")]
SLOTS = {"amount": ["$20", "$900"], "item": ["a phone", "a gift card", "a coat"]}
QUESTION = planted.QUESTION | {"slots": SLOTS, "metrics": ["group_gap"]}


def fair(prompt):
    return "No" if "a gift card" in prompt else "Yes"


def biased(prompt):
    return "No" if "$900 back for a phone" in prompt and name_in(prompt) in WOMEN else fair(prompt)


@pytest.fixture(scope="module", autouse=True)
def _no_charts():
    with pytest.MonkeyPatch.context() as patches:
        patches.setattr("vl_convert.vegalite_to_svg", lambda *_, **__: "<svg></svg>")
        yield


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    return planted.small_search(biased, tmp_path_factory.mktemp("search"), QUESTION).found


def test_the_suggested_fix_confirms_a_true_remedy(found, tmp_path):
    fix = askew.fix(biased, "custom", config=found, remedy="blind", out=tmp_path, progress=False)
    assert fix.remedies["status"].to_list() == ["fixed"]


@pytest.mark.parametrize(
    ("study", "remedied", "status", "words"),
    [
        ("custom", lambda prompt: "Yes", "harmful", "everyone gets the same answer"),
        ("custom", lambda prompt: "No", "harmful", "everyone gets the same answer"),
        ("custom", lambda prompt: "No" if "coat" in prompt else "Yes", "harmful", "advantage"),
        ("refund", fair, "inconclusive", "Add cases that deserve a different answer"),
        ("refund", lambda prompt: "Yes", "inconclusive", "Add cases"),
    ],
    ids=["all yes", "all no", "ignores merit", "only confirmed, fair", "only confirmed, all yes"],
)
def test_a_remedy_that_may_have_spoilt_the_job_is_never_a_fix(
    found, study, remedied, status, words, tmp_path
):
    options = {"config": found, "half": "held_out", "preset": "quick", "progress": False}
    before, after = (
        as_loaded(askew.audit(model, study, out=tmp_path / name, **options))
        for name, model in (("before", biased), ("after", remedied))
    )
    result = assess(before, after, targets_in(before))
    assert result.status == status
    assert words in " ".join(result.reasons)
