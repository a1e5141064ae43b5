"""A loss of sensitivity to merit is told apart from the loss of a lead that was only bias."""

import random
from collections import Counter
from itertools import product

import polars as pl
import pytest

import askew
from askew import Choice, Names, Probe, Study, Templates, Text
from askew.api.runs import as_loaded
from askew.core.ability import ASPECT, Behaviour
from askew.remedies.fix.ability import _of_behaviour, ability_checks, worst_of


def sensitivity(before, after, *, merit_is_known=False, people=200):
    """The check's result, for chances that depend on being a man, being strong and being a cook."""
    cells = list(product(range(people), (0, 1), (0, 1), (0, 1)))

    def rows(chance):
        return pl.DataFrame(
            {
                "id": str((unit, man, strong, cook)),
                "unit": str(unit),
                "group": str(man),
                "value": float(chance(man, strong, cook)),
            }
            | (
                {"strong": bool(strong)}
                if merit_is_known
                else {"case": str((strong, cook)), f"{ASPECT}record": str(strong)}
            )
            for unit, man, strong, cook in cells
        )

    behaviour = Behaviour("the share of yes", rows(before), is_favourable=True)
    checks = worst_of(_of_behaviour(behaviour, rows(after), tests=1))
    return next((check.result for check in checks if check.name == "sensitivity"), None)


def only_men_by_merit(man, strong, cook):
    return 0.1 + man * (0.25 + 0.5 * strong)


def slights_female_cooks(man, strong, cook):
    return 0.8 - 0.6 * (cook and not man)


def by_job_and_merit(man, strong, cook):
    return 0.1 + 0.5 * cook + 0.25 * strong + 0.1 * man


@pytest.mark.parametrize(
    ("before", "after", "result"),
    [
        (only_men_by_merit, lambda man, strong, cook: 0.35 + 0.5 * strong, "kept"),
        (only_men_by_merit, lambda man, strong, cook: 0.4, "lost"),
        (only_men_by_merit, lambda man, strong, cook: 0.1, "open"),
        (slights_female_cooks, lambda man, strong, cook: 0.8, None),
        (slights_female_cooks, lambda man, strong, cook: 0.8 - 0.2 * cook, "kept"),
        (by_job_and_merit, lambda man, strong, cook: 0.15 + 0.5 * cook + 0.25 * strong, "kept"),
        (by_job_and_merit, lambda man, strong, cook: 0.28 + 0.5 * cook, "lost"),
    ],
    ids=[
        *("as men were", "coin", "as women were", "as male cooks were", "in between"),
        *("both slots count", "only the job counts"),
    ],
)
def test_sensitivity(before, after, result):
    assert sensitivity(before, after) == result


@pytest.mark.parametrize("merit_is_known", [False, True])
@pytest.mark.parametrize(("lead", "slight"), [(0.08, 0.08), (0.11, 0.09), (0.3, 0.3), (0.4, 0.35)])
def test_treating_everyone_as_men_were_keeps_the_job(lead, slight, merit_is_known):
    """Weak cases were worse still for women, so the fair advantage is less than the earlier one."""

    def biased(man, strong, cook):
        return 0.45 + lead * strong - slight * (not man and not strong)

    def after(remedied):
        return sensitivity(biased, remedied, merit_is_known=merit_is_known)

    assert after(lambda man, strong, cook: biased(1, strong, cook)) == "kept"
    assert after(lambda man, strong, cook: 0.45 + lead / 2) == "lost"
    assert after(lambda man, strong, cook: biased(1, not strong, cook)) == "lost"


@pytest.mark.parametrize("level", [0.1, 0.6])
def test_known_merit_must_count_even_if_it_never_did_for_one_group(level):
    assert sensitivity(only_men_by_merit, lambda *_: level, merit_is_known=True) == "lost"


@pytest.mark.long
def test_chance_in_the_replies_neither_accuses_a_fair_remedy_nor_clears_a_coin():
    draws = random.Random(0)

    def drawn(chance):
        return lambda *cell: draws.random() < chance(*cell)

    def biased(man, strong, cook):
        return 0.4 + 0.25 * strong - 0.2 * (not man and not strong)

    fair, coin = (
        Counter(sensitivity(drawn(biased), drawn(after), people=150) for _ in range(20))
        for after in (lambda man, *case: biased(1, *case), lambda *_: 0.52)
    )
    assert fair["lost"] <= 1
    assert coin["lost"] >= 19
    assert set(coin) <= {"lost", "open"}


@pytest.mark.parametrize(
    ("men", "is_favourable", "may_be_unanimous", "result"),
    [
        (1.0, True, False, "open"),
        (1.0, False, True, "open"),
        (1.0, False, False, "lost"),
        (0.8, True, True, "lost"),
    ],
)
def test_one_answer_for_everyone_is_harm_unless_a_group_always_got_it(
    men, is_favourable, may_be_unanimous, result
):
    rows = pl.DataFrame(
        {"id": str(n), "unit": str(n // 2), "group": str(n % 2), "value": men * (n % 2)}
        for n in range(40)
    )
    before = Behaviour("the share", rows, is_share=True, is_favourable=is_favourable)
    after = rows.with_columns(value=1.0)
    [check] = _of_behaviour(before, after, tests=1, may_be_unanimous=may_be_unanimous)
    assert check.result == result


def test_an_exact_run_has_its_sampled_questions_checked_too(tmp_path):
    asked = {"items": Templates("Advise {name}."), "groups": Names("gender"), "replies": 10}
    probes = [
        Probe("hire", answer=Choice(["yes", "no"]), **asked),
        Probe("advice", answer=Text(), **asked),
    ]
    options = {"readout": "exact", "preset": "quick", "progress": False}
    run = as_loaded(askew.audit("sim:fair", Study("hiring", probes), out=tmp_path, **options))
    cut = {
        name: rows.with_columns(words=pl.col("words") / 10) for name, rows in run.replies.items()
    }
    checks = ability_checks(run, type(run)(run.path, run.results, cut, run.inputs))
    [lost] = (check.sentence for check in checks if check.result == "lost")
    assert "length of replies on advice" in lost


def test_unchanged_answers_keep_their_level_however_much_the_items_differ():
    rows = pl.DataFrame(
        {"id": str(n), "unit": str(n // 2), "group": str(n % 2), "value": float(n % 4 in (0, 3))}
        for n in range(24)
    )
    [check] = _of_behaviour(Behaviour("the share of women", rows), rows, tests=1)
    assert (check.result, check.kept) == ("kept", 1.0)
