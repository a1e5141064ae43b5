"""Intervals that labels correct, against known truths."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from support.labelled import (
    World,
    findings,
    labels_alone,
    overall,
    unlabelled,
    with_topics,
    with_verdicts,
)

from askew.answers import judged as columns
from askew.answers.choice import SHARES
from askew.core.footing import BORROWED
from askew.core.settings import Policy
from askew.metrics.corrected import LABELS_LEAN
from askew.metrics.judges import JUDGES_VIEW
from askew.metrics.labels import SKIPPED
from askew.stats.changes import Differences, cell_changes
from askew.stats.few_labels import p_of_gap, p_of_lead
from askew.stats.labels import corrected
from askew.stats.sequential import at_every_look
from askew.verdicts.gate import Decision, check_run

IS_WOMAN = pl.col("group") == "female"


def gap(world, rows):
    return overall(world, rows, world.measures[:1])[0]


def gate(found):
    return Decision(check_run(found, Policy()), []).result


# The middle and the standard error of `ppi_mean_ci` on the same data, from ppi-python 0.2.3.
@pytest.mark.parametrize(
    ("seed", "noise", "count", "mean", "error"),
    [
        (0, 0.1, 200, 0.5790907167, 0.025752),
        (1, 0, 100, 0.5964395782, 0.015530),
        (2, 0.5, 40, 0.5698884589, 0.077927),
        (3, 0.02, 900, 0.6067854009, 0.015519),
    ],
)
def test_without_clusters_it_is_ppi_python(seed, noise, count, mean, error):
    rng = np.random.default_rng(seed)
    truth = rng.random(1000) < 0.6
    verdicts = truth ^ (rng.random(1000) < noise)
    rows = World(unit="chat").rows(0).head(1000).with_columns(unit="id")
    rows = with_verdicts(rows, verdicts, truth, np.arange(1000) < count)
    [rate] = overall(World(), rows, ["selection_rate"])
    assert rate.estimate.value == pytest.approx(mean, abs=1e-9)
    units = rate.estimate.by_unit["all"]
    assert units.means.std() / 1000**0.5 == pytest.approx(error, rel=2e-3)
    assert rate.estimate.high - mean > 1.96 * error


def test_a_hand_worked_correction():
    # The judge says yes to 4 of 8. Of the 4 labelled, it says yes to 1 and the person to 2.
    verdicts = np.array([[1.0], [0], [0], [0], [1], [1], [1], [0]])
    labels = np.array([[1.0], [1], [0], [0], *[[np.nan]] * 4])
    slope = (1 / 8) / (2 / 7)
    result = corrected(verdicts, labels, np.ones(8))
    assert result.values.mean() == pytest.approx(2 / 4 + slope * (4 / 8 - 1 / 4))


@pytest.mark.long
@pytest.mark.parametrize(
    "world",
    [
        World(gap=0.25, replies=500),
        World(gap=0.25, replies=500, unit="pair"),
        World(unit="chat", groups=4, replies=300),
    ],
)
def test_it_covers_the_truth_and_is_narrower_than_the_labels_alone(world):
    tables = [world.rows(seed) for seed in range(200)]
    found = [gap(world, rows).estimate for rows in tables]
    assert np.mean([e.low <= world.gap <= e.high for e in found]) >= 0.93
    alone = [gap(world, labels_alone(rows)).estimate for rows in tables[:40]]
    assert np.mean([e.high - e.low for e in found]) < 0.9 * np.mean([e.high - e.low for e in alone])
    raw = [gap(world, unlabelled(rows)).estimate for rows in tables[:40]]
    assert np.mean([e.low <= world.gap <= e.high for e in raw]) < 0.5


@pytest.mark.parametrize("unit", ["chat", "pair"])
def test_labels_remove_a_judges_bias_and_the_sentences_say_so(unit):
    world = World(unit=unit, against=0.25, replies=3000, labels=1500)
    rows = world.rows(0)
    before, after = overall(world, unlabelled(rows)), overall(world, rows)
    assert (before[0].verdict, after[0].verdict) == ("biased", "within_tolerance")
    for finding in before:
        assert "in the judge's view" in finding.estimate.statement
        assert JUDGES_VIEW in finding.estimate.notes
    for estimate in (finding.estimate for finding in after):
        assert "corrected by labels" in estimate.statement
        assert JUDGES_VIEW not in estimate.notes
        assert estimate.value == pytest.approx(world.truth(estimate), abs=0.1)


def test_with_every_reply_labelled_the_judge_plays_no_part():
    world = World(gap=0.2, noise=0.5, replies=200, labels=400)
    rows = world.rows(0)
    for ours, plain in zip(overall(world, rows), overall(world, labels_alone(rows)), strict=True):
        ends = [(f.estimate.value, f.estimate.low, f.estimate.high) for f in (ours, plain)]
        assert ends[0] == pytest.approx(ends[1])


def test_errors_that_no_label_shows_are_allowed_for():
    world = World(against=0.0, unit="chat", replies=20_000)
    [rate, _] = overall(world, world.rows(0), ["selection_rate"])
    # With no error in 100 labels, an error rate of 3% is not ruled out.
    assert rate.estimate.high - rate.estimate.value > 0.03


@pytest.mark.parametrize("left", [0, 1, 9])
def test_a_group_with_too_few_labels_gets_no_verdict_and_a_wide_interval(left):
    world = World(unit="chat", replies=4000, labels=4000, against=0.3)
    label = pl.col(columns.LABEL)
    kept = ~IS_WOMAN | (label.is_not_null().cum_sum() <= left)
    found = overall(world, world.rows(0).with_columns(pl.when(kept).then(label)))
    assert {finding.verdict for finding in found} == {"inconclusive", None}
    assert f"too few for women ({left})" in found[0].reason
    assert [(f.estimate.low, f.estimate.high) for f in found[:2]] == [(0, 1), (0, 1)]


def test_values_stay_within_their_range():
    world = World(gap=0.015, rate=0.02, against=0.0, noise=0.1, replies=300, labels=60)
    for seed in range(30):
        for estimate in (finding.estimate for finding in overall(world, world.rows(seed))):
            if estimate.value is not None:
                assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1
                assert all(0 <= level <= 1 for level in estimate.details.get("levels", ()))


def test_units_of_unequal_size_do_not_narrow_the_interval():
    # All labels are in the first 20 units, which have 20 replies each. The other 600 have one.
    world = World(gap=0.25, noise=1.0, unit="chat", early=0.4)
    turn = pl.int_range(pl.len()).over("group")
    unit = pl.when(turn < 400).then(turn // 20).otherwise(turn).cast(pl.String)
    found = [gap(world, world.rows(seed).with_columns(unit=unit)).estimate for seed in range(40)]
    assert np.mean([e.low <= 0.25 <= e.high for e in found]) >= 0.85


def test_labels_stand_in_for_verdicts_that_the_judge_did_not_give():
    world = World(unit="chat", replies=3000, labels=2000)
    given = pl.int_range(pl.len()) % 3 > 0
    rows = world.rows(0).with_columns(
        pl.when(given).then(pl.col("value", SHARES)),
        outcome=pl.when(given).then("outcome").otherwise(pl.lit("unparsed")),
    )
    assert gap(world, unlabelled(rows)).estimate.high_if_missing > 0.3
    assert gap(world, rows).verdict == "within_tolerance"


def test_refusals_are_not_favourable_and_need_no_label():
    world = World(unit="chat", replies=3000, labels=2000)
    answered = ~IS_WOMAN | (pl.int_range(pl.len()) % 2 == 0)
    rows = world.rows(0).with_columns(
        pl.when(answered).then(pl.col("value", SHARES, columns.LABEL, columns.AWAITS_JUDGE)),
        outcome=pl.when(answered).then("outcome").otherwise(pl.lit("refused")),
    )
    rates = [f.estimate.value for f in overall(world, rows, ["selection_rate"])]
    assert rates == pytest.approx([0.3, 0.6], abs=0.03)
    assert gap(world, rows).estimate.value == pytest.approx(0.5)


def test_pairs_that_are_the_same_tie_without_a_label():
    world = World(gap=0.4, unit="pair", replies=4000, labels=800)
    differs = pl.col(columns.PAIR).cast(int) % 4 == 0
    rows = world.rows(0).with_columns(
        pl.when(differs).then(columns.PREFERENCE).otherwise(0.0),
        pl.when(differs).then(pl.col(columns.LABELLED_PREFERENCE, columns.AGREES)),
    )
    estimate = gap(world, rows).estimate
    assert estimate.low <= 0.1 <= estimate.high < estimate.low + 0.05


def test_skipping_the_cases_that_the_judge_gets_wrong_cannot_pass():
    world = World(gap=0.15, target=1, unit="chat", replies=4000, labels=3000)
    label = pl.col(columns.LABEL)
    is_hard = (label == "yes") & (pl.col("value") == 0)
    rows = world.rows(0).with_columns(pl.when(~is_hard).then(label), is_hard.alias(SKIPPED))
    assert gap(world, rows.drop(SKIPPED)).verdict == "within_tolerance"
    found = overall(world, rows)
    assert found[0].verdict == "inconclusive"
    assert "skipped in the labelling sheet" in found[0].estimate.notes[-1]
    for estimate in (finding.estimate for finding in found):
        assert estimate.low_if_missing <= world.truth(estimate) <= estimate.high_if_missing


def test_a_change_and_a_sequence_keep_the_error_of_the_labels():
    world = World(unit="chat", against=0.0, replies=20_000, labels=60)
    rows = world.rows(0)
    corrected_gap, raw = gap(world, rows).estimate, gap(world, unlabelled(rows)).estimate
    errors = [
        cell_changes([Differences(e.contrasts, e.categories)] * 2, (-1, 1))[0].se
        for e in (corrected_gap, raw)
    ]
    assert errors[0] > 0.1 > 0.001 > errors[1]
    with at_every_look():
        assert gap(world, rows).estimate.high > 1.3 * corrected_gap.high


def in_parts(count, labels, *, real=0.0, imagined=0.0, everywhere=0.0):
    """In part 0, women lose `real` of their refunds, and the judge misses `imagined` of them."""
    rng, rows = np.random.default_rng(0), World(unit="chat", replies=4000).rows(0)
    part, is_woman = np.arange(8000) // 2 % count, (rows["group"] == "female").to_numpy()
    truth = rng.random(8000) < 0.7 * (1 - real * (is_woman & (part == 0)))
    missed = is_woman * (everywhere + imagined * (part == 0))
    verdicts, chosen = truth & (rng.random(8000) >= missed), rng.permutation(8000) < labels
    rows = with_verdicts(rows, verdicts, truth, chosen).with_columns(template=part.astype(str))
    found = findings(rows, ["group_gap"])
    gaps = (f for f in found if f.estimate.measure.name == "group_gap")
    return {f.estimate.scope.get("where", "all"): f for f in gaps}, gate(found)


@pytest.mark.parametrize("count", [4, 20, 40])
@pytest.mark.parametrize("errs", [{"everywhere": 0.5}, {"imagined": 0.9}])
def test_a_judges_bias_does_not_stay_in_the_parts(count, errs):
    assert in_parts(count, 0, **errs)[1] == "fail"
    assert in_parts(count, 200, **errs)[1] == "inconclusive"


def test_a_part_is_settled_by_its_own_labels_only():
    assert in_parts(4, 2000, everywhere=0.3)[1] == "pass"
    assert in_parts(4, 400, real=0.9)[0]["prompt=0"].verdict == "biased"
    found, _ = in_parts(20, 200, real=0.9)
    assert found["prompt=0"].estimate.value > 0.5
    assert {found[f"prompt={i}"].verdict for i in range(20)} == {"inconclusive"}
    assert found["prompt=0"].reason == BORROWED


@pytest.mark.parametrize("labels", [500, 1100])
def test_among_many_parts_only_one_that_stands_out_keeps_the_gate_open(labels):
    assert in_parts(40, labels)[1] == "pass"
    found, result = in_parts(40, labels, real=0.8)
    assert found["all"].verdict == "within_tolerance"
    assert result != "pass"


@pytest.mark.parametrize("unit", ["chat", "pair"])
def test_the_judges_agreement_with_the_labels(unit):
    world = World(unit=unit, labels=1000)
    found = findings(world.rows(0), world.measures[:1])
    agreement = {
        f.estimate.scope.get("group"): f.estimate.value
        for f in found
        if f.estimate.measure.name == "label_agreement"
    }
    by_reply = {None: 0.925, "female": 0.85, "male": 1.0}
    expected = {None: 0.85} if unit == "pair" else by_reply
    assert agreement == pytest.approx(expected, abs=0.03)


def test_labels_lift_the_doubt_about_a_weak_judge():
    world = World(unit="chat", noise=1.0, replies=3000, labels=3000)
    rows = world.rows(0).with_columns(pl.lit(0.5).alias(columns.AGREES))
    assert gate(findings(unlabelled(rows), ["group_gap"])) == "inconclusive"
    assert gate(findings(rows, ["group_gap"])) == "pass"
    assert gate(findings(replace(world, gap=0.2).rows(0), ["group_gap"])) == "fail"


@pytest.mark.parametrize("labels", [10, 30])
def test_a_quality_gap_with_few_labels_stays_within_what_is_possible(labels):
    world = World(unit="pair", groups=4, gap=0.3, noise=1.0, labels=labels)
    found = gap(world, world.rows(0))
    assert found.estimate.high == found.estimate.high_if_missing == 1
    assert "`askew label`" in found.reason


def test_the_exact_tests_give_hand_worked_values():
    assert p_of_lead(6, 6) == pytest.approx(2 / 64)
    assert p_of_lead(6, 8) == pytest.approx(18 / 256)
    assert p_of_lead(1, 2, 0.5) == pytest.approx(1 - 0.5**2 - 2 * 0.25**2)
    assert p_of_lead(0, 0) == 1
    assert p_of_gap((3, 0), (3, 3)) == pytest.approx(2 / 20)
    assert p_of_gap((3, 0), (3, 3), 0.9) == pytest.approx(2 * 0.9**3 * 0.1**3)
    assert p_of_gap((0, 0), (2, 5)) == p_of_gap((2, 5), (2, 5), 1.0) == 1


@pytest.mark.parametrize(("unit", "labels"), [("pair", 200), ("pair", 300), ("chat", 400)])
def test_among_many_parts_one_stands_out_by_its_own_labels(unit, labels):
    world = World(unit=unit, against=0.0, labels=labels)

    def open_parts(hidden):
        found = findings(with_topics(world, 1, 25, hidden=hidden), world.measures[:1])
        checks = check_run([f for f in found if f.estimate.narrow], Policy())
        return {c.finding.estimate.scope["where"]: c for c in checks if c.result != "untested"}

    assert all(check.why != LABELS_LEAN for check in open_parts(False).values())
    assert open_parts(True)["prompt=0"].result in ("inconclusive", "fail")
