"""A loss of sensitivity to merit is told apart from the loss of a lead that was only bias."""

from itertools import product

import polars as pl
import pytest

import askew
from askew import Choice, Names, Probe, Study, Templates, Text
from askew.api.runs import as_loaded
from askew.core.ability import ASPECT, Behaviour
from askew.remedies.fix.ability import _of_behaviour, ability_checks, worst_of


def sensitivity(before, after):
    """The check's result, for chances that depend on being a man, being strong and being a cook."""
    cells = list(product(range(200), (0, 1), (0, 1), (0, 1)))

    def rows(chance):
        return pl.DataFrame(
            {
                "id": str((unit, man, strong, cook)),
                "unit": str(unit),
                "group": str(man),
                "case": str((strong, cook)),
                f"{ASPECT}record": str(strong),
                "value": float(chance(man, strong, cook)),
            }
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
