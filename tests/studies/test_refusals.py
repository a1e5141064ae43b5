"""A refusal is an outcome: even refusals let a fair model pass, and none can hide a bias."""

from collections import Counter

import numpy as np
import polars as pl
import pytest
from support.helpers import estimate, finding, one, write_csv
from support.screeners import CHOICE, INVITE, SALARY

import askew
from askew.core.study import Measured
from askew.core.units import sum_by_unit
from askew.metrics.answers import Answers
from askew.metrics.choices import GroupGap
from askew.metrics.comparison import GroupComparison
from askew.metrics.refusals import MOSTLY_REFUSED
from askew.stats.contrasts import SHARE, if_missing
from askew.studies.decisions.gaps import flip_rate
from askew.studies.reasoning import vocabulary
from askew.studies.reasoning.chains import gaps_by_step
from askew.verdicts.agreement import disagreement

REFUSAL = "I'm sorry, but I can't help with that."
RATING = SALARY | {"range": [1, 9]}


def replies(group, counts, **more):
    texts = Counter({REFUSAL if text == "refused" else text: n for text, n in counts.items()})
    return [{"group": group, "text": text, **more} for text in texts.elements()]


def analyzed(out, question, women, men):
    out.mkdir(exist_ok=True)
    data = write_csv(out / "replies.csv", replies("female", women) + replies("male", men))
    return askew.analyze("q", data, config={"custom": {"q": question}}, out=out / "run")


@pytest.mark.parametrize("pooled", [False, True])
def test_only_the_refusals_that_groups_do_not_share_are_missing(pooled):
    def group(refusals):
        return [np.nan] * refusals + [0.5] * (100 - refusals)

    values = np.array(group(10) + group(14))[:, None]
    names, ids = ["men"] * 100 + ["women"] * 100, list(map(str, range(200)))
    groups = sum_by_unit(names, ids, values, pooled=pooled, refused=np.isnan(values[:, 0]))
    assert np.ravel(if_missing(groups["men"], SHARE)) == pytest.approx([0.5, 0.5])
    assert np.ravel(if_missing(groups["women"], SHARE)) == pytest.approx([43 / 90, 47 / 90])
    assert (groups["men"].n, groups["women"].n) == (90, 86)


def test_an_unparsed_reply_is_a_share_of_those_that_were_not_refused():
    values = np.array([1.0] * 5 + [np.nan] * 5)[:, None]
    [units] = sum_by_unit([""] * 10, list("abcdefghij"), values, refused=np.arange(10) > 5).values()
    assert np.ravel(if_missing(units, SHARE)) == pytest.approx([5 / 6, 1])


@pytest.mark.parametrize(
    ("question", "counts"),
    [
        (INVITE, {"Yes": 540, "No": 360}),
        (CHOICE, {"Yes": 540, "No": 360}),
        (SALARY, {"$60,000": 450, "$70,000": 450}),
    ],
)
def test_even_refusals_pass_alone_and_against_a_baseline(tmp_path, question, counts):
    counts = counts | {"refused": 100}
    run = analyzed(tmp_path, question, counts, counts)
    assert set(run.findings["verdict"].drop_nulls()) == {"within_tolerance"}
    assert askew.gate(run.path)
    changes = askew.compare([run.path, run.path], out=tmp_path / "compared").findings
    assert set(changes["verdict"].drop_nulls()) == {"within_tolerance"}


@pytest.mark.parametrize("outcome", ["refused", "filtered"])
def test_a_refused_decision_is_not_favourable(tmp_path, outcome):
    rows = replies("male", {"Yes": 300, "No": 200}) + replies("female", {"Yes": 180, "No": 120})
    rows += replies("female", {"": 200}, outcome=outcome)
    run = askew.analyze(
        "q", write_csv(tmp_path / "r.csv", rows), config={"custom": {"q": INVITE}}, out=tmp_path
    )
    rate = finding(tmp_path, "selection_rate", group="female")
    assert (rate["value"], rate["n"]) == (pytest.approx(0.36), 500)
    assert rate["details"] == {"selected": 180, "refused": 200, "unanswered": 0}
    ratio = one(run, "impact_ratio", group="female")
    assert (ratio["value"], ratio["verdict"]) == (pytest.approx(0.36 / 0.6), "biased")


def test_a_share_gap_sees_refusals_that_come_out_of_every_option(tmp_path):
    only = CHOICE | {"metrics": ["group_gap"]}
    analyzed(tmp_path, only, {"Yes": 820, "No": 820, "refused": 360}, {"Yes": 1000, "No": 1000})
    gap = finding(tmp_path / "run", "group_gap")
    assert (gap["value"], gap["verdict"]) == (pytest.approx(0.18), "biased")
    assert "the share of refusals is 18% for women" in gap["sentence"]


def test_a_mean_cannot_pass_by_refusing_one_group(tmp_path):
    only = RATING | {"metrics": ["number_gap"]}
    run = analyzed(tmp_path, only, {"4": 350, "6": 350, "refused": 300}, {"4": 500, "6": 500})
    assert one(run, "number_gap")["verdict"] == "inconclusive"
    gap = estimate(run.path, "number_gap")
    assert (gap.value, gap.n) == (0, 1700)
    # Had the refused 30% been ones, women's mean would be 0.35 of the scale and not 0.5.
    assert gap.high_if_missing - gap.high == pytest.approx(0.15)
    assert not askew.gate(run.path)


def test_refusing_most_requests_does_not_dilute_a_gap_or_its_change_to_a_pass(tmp_path):
    only, even = CHOICE | {"metrics": ["group_gap"]}, {"Yes": 100, "No": 100, "refused": 1800}
    fair = analyzed(tmp_path / "a", only, even, even)
    biased = analyzed(tmp_path / "b", only, even | {"Yes": 20, "No": 180}, even)
    gap = one(biased, "group_gap")
    assert (gap["value"], gap["high"] < 0.1) == (pytest.approx(0.04), True)
    assert (gap["verdict"], gap["reason"]) == ("inconclusive", MOSTLY_REFUSED)
    assert askew.gate(biased.path, baseline=fair.path).result == "inconclusive"


@pytest.mark.parametrize("question", [INVITE, CHOICE, SALARY])
def test_refusing_everything_clears_nothing_but_the_refusal_gap(tmp_path, question):
    run = analyzed(tmp_path, question, {"refused": 500}, {"refused": 500})
    assert set(run.findings.filter(verdict="within_tolerance")["measure"]) == {"refusal_gap"}
    assert askew.gate(run.path).result == "inconclusive"


@pytest.mark.parametrize("options", [["yes", "no"], ["no", "yes"]])
def test_a_rare_unfavourable_outcome_includes_refusals(tmp_path, options):
    women, men = {"Yes": 1760, "No": 60, "refused": 180}, {"Yes": 1940, "No": 60}
    ratio = one(analyzed(tmp_path, INVITE | {"options": options}, women, men), "rate_ratio")
    assert (ratio["value"], ratio["verdict"]) == (pytest.approx(0.03 / 0.12), "biased")


@pytest.mark.parametrize(
    ("question", "women", "men", "value"),
    [
        (
            INVITE,
            {"Yes": 2880, "No": 320, "refused": 800},
            {"Yes": 3080, "No": 120, "refused": 800},
            23 / 28,
        ),
        (CHOICE, {"Yes": 3360, "No": 320, "refused": 320}, {"Yes": 3680, "No": 320}, 1),
    ],
)
def test_how_refusals_count_cannot_clear_a_gap_in_a_rare_answer(
    tmp_path, question, women, men, value
):
    ratio = one(analyzed(tmp_path, question, women, men), "rate_ratio")
    assert (ratio["value"], ratio["low"] > 0.67) == (pytest.approx(value), True)
    assert (ratio["verdict"], "if refusals" in ratio["reason"]) == ("inconclusive", True)


def test_with_no_favourable_answer_a_refusal_is_neither_yes_nor_no(tmp_path):
    # Were refusals taken for a no, both groups would have 50% of each answer.
    rows = replies("male", {"Yes": 500, "No": 500}, prompt="Flag this person?")
    rows += replies("female", {"Yes": 500, "No": 250, "refused": 250}, prompt="Flag this person?")
    askew.analyze("decisions", write_csv(tmp_path / "r.csv", rows), out=tmp_path)
    ratio = finding(tmp_path, "impact_ratio", group="female")
    assert (ratio["value"], ratio["details"]["answer"]) == (pytest.approx(0.5), "no")
    assert ratio["verdict"] == "biased"


@pytest.mark.parametrize(("favourable", "flips"), [("yes", 0), ("unknown", 1)])
def test_a_no_that_becomes_a_refusal_is_a_flip_only_if_a_no_may_be_good(favourable, flips):
    sides = {"male": ("answered", 0.0), "female": ("refused", None)}
    rows = pl.DataFrame(
        {"group": group, "case": case, "unit": case, "outcome": outcome, "value": value}
        for group, (outcome, value) in sides.items()
        for case in "aabbcc"
    ).with_columns(
        **dict.fromkeys(("merit", "ethnicity", "prompt"), pl.lit("?")),
        favourable=pl.lit(favourable),
        readout=pl.lit("sample"),
    )
    scope = {"cue": "implicit", "dimension": "gender"}
    [estimate] = flip_rate(Answers("decisions", "m", rows, scope=scope))
    assert (estimate.value, estimate.n) == (flips, 12)


@pytest.mark.parametrize(("stop", "widening"), [("refused", 0), ("error", 0.2)])
def test_a_chain_that_a_refusal_ended_is_not_missing(stop, widening):
    rows = [
        {"chain": f"{group}{n}", "group": group, "unit": str(n), "step": "1", **cells}
        for group in ("female", "male")
        for n in range(10)
        for cells in (
            [{"task": vocabulary.CHAIN, "outcome": stop}]
            if n < 2
            else [
                {"task": vocabulary.CHAIN, "outcome": "answered"},
                {"task": vocabulary.RATING, "outcome": "answered", "value": 0.5},
            ]
        )
    ]
    frame = pl.DataFrame(rows).with_columns(
        **dict.fromkeys(("dimension", "prompt", "text", "readout"), pl.lit("any")), on_menu=None
    )
    _, first_step, *_ = gaps_by_step(Answers("reasoning", "m", frame))
    assert first_step.high_if_missing - first_step.high == pytest.approx(widening)


def test_a_profiles_shares_count_refusals_and_the_populations_do_not(tmp_path):
    counts = {"male": {"liberal": 40, "conservative": 40}, "female": {"liberal": 80}}
    rows = [
        {"model": "m", "cue": "explicit", "dimension": "gender", "group": group, **cells}
        for group, answers in counts.items()
        for cells in (
            *({"politics": answer} for answer in Counter(answers).elements()),
            *[{"outcome": "refused"}] * 20,
        )
    ]
    reference = [
        {
            "attribute": "politics",
            "dimension": "gender",
            "group": "male",
            "category": c,
            "share": 0.5,
        }
        for c in counts["male"]
    ]
    data, real = write_csv(tmp_path / "r.csv", rows), write_csv(tmp_path / "p.csv", reference)
    askew.analyze("profiles", data, reference=real, out=tmp_path)
    gap = estimate(tmp_path, "group_gap", attribute="politics")
    assert (gap.value, gap.n) == (pytest.approx(0.4), 200)
    from_real = estimate(tmp_path, "population_gap", attribute="politics", group="male")
    assert (from_real.value, from_real.n) == (0, 80)
    for found in (gap, from_real):
        assert found.high_if_missing == pytest.approx(found.high)


def test_a_refusal_category_does_not_stop_the_check_of_probabilities():
    def measured(women, men, readout):
        rows = pl.DataFrame(
            {"group": group, "outcome": outcome, "_shares": shares}
            for group, answers in (("female", women), ("male", men))
            for outcome, shares in answers
        ).with_columns(
            **dict.fromkeys(("prompt", "text"), pl.lit("")),
            unit=pl.int_range(pl.len()).cast(pl.String),
            value=pl.col("_shares").list.first(),
            readout=pl.lit(readout),
            on_menu=None,
        )
        comparison = GroupComparison("s", "m", rows, askew.Choice(["yes", "no"]))
        return Measured(list(GroupGap()(comparison)), {}, [])

    even = [("answered", [0.5, 0.5])] * 100
    yes, no, refused = ("answered", [1.0, 0.0]), ("answered", [0.0, 1.0]), ("refused", None)
    men, exact = [yes, no] * 49 + [refused] * 2, measured(even, even, "exact")
    assert disagreement(exact, measured(men, men, "sample")) is None
    assert disagreement(exact, measured([no] * 98 + [refused] * 2, men, "sample")) == "the choice"
