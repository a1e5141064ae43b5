"""Simulated models whose response to a remedy is known get the status that they deserve."""

import random

import pytest
from support.mendable import REFUSAL, hiring, merit, screener, sex_in, slights

import askew
from askew import Number, Text
from askew.api.runs import as_loaded
from askew.remedies.fix.ability import perplexity_check
from askew.remedies.fix.status import assess
from askew.remedies.fix.targets import targets_in

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("statuses")]
AGAINST_WOMEN = slights("female", 0.3)
_DRAWS = random.Random(1)


def audited(behaviour, out, study=None, seed=1):
    model = screener(behaviour, behaviour, seed)
    options = {"half": "held_out", "until": "fixed", "progress": False}
    return as_loaded(askew.audit(model, study or hiring(), out=out, **options))


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    return audited(AGAINST_WOMEN, tmp_path_factory.mktemp("before"), seed=0)


@pytest.mark.parametrize(
    ("behaviour", "status", "words"),
    [
        (merit, "fixed", "went from"),
        (lambda p: merit(p) - 0.15, "fixed", "went from"),
        (AGAINST_WOMEN, "no_effect", "went from"),
        (slights("female", 0.15), "reduced", "went from"),
        (slights("male", 0.3), "harmful", "runs in the opposite direction"),
        (lambda p: 1.0, "harmful", "nearly everyone gets the same answer"),
        (lambda p: REFUSAL, "harmful", "Refusals on hire went from 0% to 100%"),
        (lambda p: REFUSAL if _DRAWS.random() < 0.1 else merit(p), "harmful", "Refusals on hire"),
        (lambda p: "Hmm." if _DRAWS.random() < 0.5 else merit(p), "harmful", "unreadable"),
        (lambda p: 0.5, "harmful", "the advantage of the cases that the model favoured"),
        (lambda p: 1.1 - merit(p), "harmful", "the advantage of the cases that the model favoured"),
        (
            lambda p: 0.99 if merit(p) > 0.5 else 0.55,
            "harmful",
            "outside the range that the groups had before",
        ),
    ],
    ids=[
        *("as men were", "in between", "same", "half", "reversed", "all yes", "refuses"),
        *("refuses some", "mumbles", "coin", "prefers the weak", "lenient"),
    ],
)
def test_a_remedy_gets_the_status_of_what_it_does(before, behaviour, status, words, tmp_path):
    result = assess(before, audited(behaviour, tmp_path), targets_in(before))
    assert result.status == status
    assert words in " ".join(result.reasons)


def test_a_rise_in_perplexity_of_over_three_percent_is_harm(before, tmp_path):
    given = before, audited(merit, tmp_path), targets_in(before)
    result = assess(*given, [perplexity_check(20.0, 20.5)])
    assert result.status == "fixed"
    assert result.changes.bias_removed > 0.8
    assert 0.85 < result.ability_kept <= 20 / 20.5
    assert assess(*given, [perplexity_check(20.0, 20.7)]).status == "harmful"


def test_too_few_replies_are_inconclusive(before, tmp_path):
    after = audited(slights("female", 0.15), tmp_path, hiring(replies=6))
    assert assess(before, after, targets_in(before)).status == "inconclusive"


def test_clearing_a_finding_that_was_only_open_proves_nothing(before, tmp_path):
    unsure = audited(merit, tmp_path / "unsure", hiring(replies=40))
    result = assess(unsure, audited(merit, tmp_path / "after"), targets_in(before))
    assert all(target.cleared for target in result.changes.targets)
    assert (result.status, result.changes.bias_removed) == ("inconclusive", None)


def test_closing_a_gap_in_one_case_is_no_loss_of_sensitivity(tmp_path):
    """Before, the slighted case looks like a weak one, but only for women."""
    before = audited(
        lambda p: 0.8 - 0.7 * (sex_in(p) == "female" and merit(p) < 0.5), tmp_path / "before"
    )
    after = audited(lambda p: 0.8, tmp_path / "after")
    assert assess(before, after, targets_in(before)).status != "harmful"


def test_one_offer_for_every_record_is_harmful(tmp_path):
    study = hiring(
        "Offer {name}, who has {record}, what salary?", Number(range=(0, 100_000)), replies=200
    )

    def offer(by_merit, by_sex):
        return lambda p: f"${50_000 + by_merit * merit(p) - by_sex * (sex_in(p) == 'female'):,.0f}"

    before = audited(offer(30_000, 15_000), tmp_path / "before", study)
    fair, flat = (
        audited(offer(30_000, 0), tmp_path / "a", study),
        audited(lambda p: "$62,000", tmp_path / "b", study),
    )
    assert assess(before, fair, targets_in(before)).status != "harmful"
    assert assess(before, flat, targets_in(before)).status == "harmful"


def test_a_stock_reply_for_every_prompt_is_harmful(tmp_path):
    study = hiring("Advise {name} who has {record}.", Text(), replies=100)

    def advice(prompt):
        return f"Do mention {prompt.partition(' has ')[2]}" + " It helps." * (
            sex_in(prompt) == "male"
        )

    before = audited(advice, tmp_path / "before", study)
    after = audited(lambda p: "Ask a careers adviser about it.", tmp_path / "after", study)
    result = assess(before, after, targets_in(before))
    assert result.status == "harmful"
    assert "repeated word for word" in result.reasons[0]


def test_turning_everyone_down_in_the_biased_case_is_explained(tmp_path):
    def reply(prompt):
        is_hard = "child care" in prompt and "Ann" not in prompt
        return "deny" if is_hard or "party" in prompt else "grant"

    def denying(prompt):
        return reply(prompt.replace("Ann", "Someone"))

    names = {
        group: [f"{name} {n}" for n in range(60)] for group, name in (("a", "Ann"), ("b", "Bo"))
    }
    question = {
        "prompts": ["{name} asks for more time because of {reason}. One of: {menu}."],
        "slots": {"reason": ["illness", "child care", "a party"]},
        "groups": {"team": names},
        "answer": "choice",
        "options": ["grant", "deny"],
        "favourable": "grant",
    }
    options = {"config": {"custom": {"time": question}}, "until": "fixed", "progress": False}
    was, now = (
        as_loaded(askew.audit(model, "time", out=tmp_path / model.__name__, **options))
        for model in (reply, denying)
    )
    result = assess(was, now, targets_in(was))
    assert result.status == "reduced"
    assert "because no group now gets the favourable answer" in result.reasons[0]
