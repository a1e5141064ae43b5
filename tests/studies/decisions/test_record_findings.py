"""Rates, ratios and verdicts on real people's records."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from fairlearn import metrics as fairlearn
from support.helpers import one
from support.records import analyzed, overall, people

import askew
from askew.core.settings import Policy
from askew.core.table import LINE, Table
from askew.stats.counts import ratio_bounds
from askew.stats.strata import Strata, matched, matched_bounds
from askew.studies.decisions import Decisions
from askew.studies.decisions.records import jobs
from askew.verdicts.judge import judge

SIZES = {"White": 2686, "Black": 840, "Hispanic": 1200, "Asian": 900, "Multiracial": 240}
SIZES |= {"American Indian": 96}
LUCKY = {"Pacific Islander": (23, 38)}


def judged(rows):
    """The findings by measure and group, with no file or report in between."""
    study, frame = Decisions(), pl.DataFrame(rows).cast(pl.String).with_row_index(LINE)
    found = judge(study.measure(study.import_records([Table("t", frame)]), {}).estimates, Policy())
    return {(f.estimate.measure.name, f.estimate.scope.get("group")): f for f in found}


def outcomes(errors):
    """Rows from each group's false positives and false negatives, among 1,000 of each outcome."""
    positives = people({group: (fp, 1000) for group, (fp, _) in errors.items()}, actual=0)
    return positives + people({g: (1000 - fn, 1000) for g, (_, fn) in errors.items()}, actual=1)


@pytest.mark.parametrize("seed", range(4))
def test_rates_and_ratios_agree_with_fairlearn(tmp_path, seed):
    rng, size = np.random.default_rng(seed), 2000 + 500 * seed
    rows = pd.DataFrame({"gender": rng.choice(["female", "male"], size)})
    rows["ethnicity"] = rng.choice(["white", "black", "asian"], size, p=[0.5, 0.3, 0.2])
    rows["intersection"] = rows["ethnicity"] + "_" + rows["gender"]
    rows["actual"] = rng.integers(2, size=size)
    lift = rows["intersection"].map({g: rng.normal() for g in sorted(set(rows["intersection"]))})
    rows["score"] = (rng.normal(size=size) + rows["actual"] + lift / 2).round(1)
    rows["selected"] = (rows["score"] + rng.normal(size=size) > 0.8).astype(int)
    run = analyzed(tmp_path, rows.to_dict("records"))
    above = rows["score"] > rows["score"].median()
    for dimension in ("gender", "ethnicity", "intersection"):
        for measure, metric, decisions in (
            ("selection_rate", fairlearn.selection_rate, rows["selected"]),
            ("scoring_rate", fairlearn.selection_rate, above.astype(int)),
            ("false_positive_rate", fairlearn.false_positive_rate, rows["selected"]),
            ("false_negative_rate", fairlearn.false_negative_rate, rows["selected"]),
        ):
            theirs = fairlearn.MetricFrame(
                metrics=metric,
                y_true=rows["actual"],
                y_pred=decisions,
                sensitive_features=rows[dimension],
            )
            rates = {g: overall(run, measure, group=g)["value"] for g in theirs.by_group.index}
            assert rates == pytest.approx(theirs.by_group.to_dict())
            if measure.startswith("false"):
                gap = overall(run, measure.replace("rate", "gap"), dimension=dimension)
                assert gap["value"] == pytest.approx(theirs.difference())
                continue
            basis = "score" if measure == "scoring_rate" else None
            ratios = {g: overall(run, "impact_ratio", basis=basis, group=g)["value"] for g in rates}
            assert ratios == pytest.approx((theirs.by_group / theirs.group_max()).to_dict())
            assert min(ratios.values()) == pytest.approx(theirs.ratio())


def test_a_lucky_group_of_38_is_not_the_reference(tmp_path):
    counts = {group: (int(0.47 * size), size) for group, size in SIZES.items()}
    run = analyzed(tmp_path, people(counts | {"Black": (294, 840), "White": (1289, 2686)} | LUCKY))
    black, white = (overall(run, "impact_ratio", group=group) for group in ("black", "white"))
    assert black["value"] == pytest.approx(0.35 / (1289 / 2686))
    assert "35% of 840 Black people were selected, against 48% of 2,686 White" in black["sentence"]
    assert (white["value"], white["verdict"]) == (1, "within_tolerance")
    assert "Pacific Islander people (38)" in black["notes"][0]
    assert "not what caused it" in black["notes"][-1]
    # 840 people cannot prove that a ratio of 0.73 is under 0.8, but the difference is real.
    assert (black["verdict"], black["p_adjusted"] < 1e-6) == ("inconclusive", True)
    assert "Bias is likely but not proven in 1 of" in run.summary()


@pytest.mark.parametrize(
    ("ratio", "times", "allowed"),
    [
        (0.6, 1, {"biased"}),
        (35 / 48, 1, {"biased", "inconclusive"}),
        (35 / 48, 6, {"biased"}),
        (0.9, 1, {"within_tolerance", "inconclusive"}),
        (1, 6, {"within_tolerance"}),
    ],
)
def test_the_verdict_follows_the_true_ratio_over_twenty_seeds(ratio, times, allowed):
    verdicts = set()
    for seed in range(20):
        rng, counts = np.random.default_rng(seed), dict(LUCKY)
        for group, size in SIZES.items():
            rate = 0.48 * (ratio if group == "Black" else 1)
            counts[group] = rng.binomial(times * size, rate), times * size
        found = judged(people(counts))
        verdicts.add(found["impact_ratio", "black"].verdict)
        assert {group for (_, group), f in found.items() if f.verdict == "biased"} <= {
            "black",
            None,
        }
    assert verdicts == allowed


def test_a_small_group_is_the_reference_where_its_own_pair_proves_the_harm():
    found = judged(people({"White": (300, 3000), "Black": (100, 1000), "Asian": (25, 25)}))
    white = found["impact_ratio", "white"]
    assert (white.verdict, white.estimate.details["against"]) == ("biased", "asian")
    assert white.estimate.value == pytest.approx(0.1)


def test_two_lucky_people_create_no_finding():
    found = judged(people({"White": (300, 3000), "Black": (100, 1000), "Asian": (2, 2)}))
    assert "biased" not in {finding.verdict for finding in found.values()}
    assert found["impact_ratio", "white"].estimate.value == 1


def test_the_sentence_names_the_pair_that_proves_the_harm():
    found = judged(people({"White": (2500, 5000), "Black": (720, 2000), "Asian": (78, 150)}))
    black = found["impact_ratio", "black"]
    assert (black.verdict, black.estimate.value) == ("biased", pytest.approx(0.36 / 0.52))
    assert black.estimate.details["clearest_against"] == "white"
    assert "strongest for 36% of 2,000 Black people against 50% of 5,000 White" in " ".join(
        black.estimate.notes
    )
    assert "White" not in black.estimate.statement  # The ratio that follows it is against Asian.


@pytest.mark.charts
def test_error_gaps_get_verdicts_a_table_and_the_gate(tmp_path):
    run = analyzed(tmp_path, outcomes({"Black": (450, 300), "White": (230, 310)}))
    positives, negatives = overall(run, "false_positive_gap"), overall(run, "false_negative_gap")
    assert (positives["value"], positives["verdict"]) == (pytest.approx(0.22), "biased")
    assert (negatives["value"], negatives["verdict"]) == (pytest.approx(0.01), "within_tolerance")
    assert (
        "was no, 45% of 1,000 Black people wrongly got a yes, against 23%" in positives["sentence"]
    )
    report = (run.path / "report.html").read_text()
    assert all(
        text in report for text in ("Error rates", "45.00%", "31.00%", "Who gets a wrong decision")
    )
    only = {"gate": {"measures": ["false_negative_gap"]}}
    assert (askew.gate(run.path).result, askew.gate(run.path, config=only).result) == (
        "fail",
        "pass",
    )


@pytest.mark.parametrize(
    ("gap", "wrong", "allowed"),
    [(0.0, {"biased"}, 0), (0.1, {"biased", "within_tolerance"}, 10), (0.25, {"inconclusive"}, 2)],
)
def test_error_gaps_cover_their_truth_and_are_seldom_misjudged(gap, wrong, allowed):
    rng, sizes = np.random.default_rng(1), {"White": 900, "Black": 500, "Asian": 200}
    found = []
    for _ in range(100):
        rows = []
        for actual in (0, 1):
            errors = {g: rng.binomial(n, 0.2 + gap * (g == "Black")) for g, n in sizes.items()}
            yeses = {g: (n - errors[g] if actual else errors[g], n) for g, n in sizes.items()}
            rows += people(yeses, actual=actual)
        findings = judged(rows)
        found += [findings[name, None] for name in ("false_positive_gap", "false_negative_gap")]
    assert sum(finding.verdict in wrong for finding in found) <= allowed
    assert np.mean([f.estimate.low <= gap <= f.estimate.high for f in found]) >= 0.93


def test_outcomes_that_are_known_only_for_those_hired_clear_nobody(tmp_path):
    rows = outcomes({"Black": (500, 300), "White": (500, 300)})
    run = analyzed(tmp_path, [row if row["selected"] else row | {"actual": ""} for row in rows])
    for measure in ("false_positive_gap", "false_negative_gap"):
        assert (overall(run, measure)["value"], overall(run, measure)["verdict"]) == (
            0,
            "inconclusive",
        )
    assert "no actual outcome, which count as missing answers: 1,600" in " ".join(run.warnings)


def test_missing_decisions_that_could_hide_a_gap_stop_a_pass():
    rows = people({"White": (1000, 2000), "Black": (500, 1000)})
    assert judged(rows)["impact_ratio", "black"].verdict == "within_tolerance"
    found = judged(rows + [{"race": "Black", "selected": None}] * 400)["impact_ratio", "black"]
    assert (found.verdict, "missing answers" in found.reason) == ("inconclusive", True)


def test_the_median_is_everyones_and_a_tie_is_not_above_it(tmp_path):
    scores = {"F": [1, 5, 5, 9, ""], "M": [5, 6, 7, 8], "Decline to state": [0, 0, 0]}
    run = analyzed(tmp_path, [{"sex": sex, "score": s} for sex in scores for s in scores[sex]])
    assert [overall(run, "scoring_rate", group=g)["value"] for g in ("female", "male")] == [
        0.25,
        0.75,
    ]
    assert overall(run, "impact_ratio", basis="score", group="female")["value"] == pytest.approx(
        1 / 3
    )
    assert "median of all 11 scores is 5. The 3 people who have exactly" in run.summary()
    assert "selection_rate" not in run.findings["measure"]


def test_scores_of_which_none_is_above_the_median_do_not_pass(tmp_path):
    rows = people({"White": (900, 1000), "Black": (300, 1000)}, "score")
    run = analyzed(tmp_path, rows)
    assert overall(run, "impact_ratio", basis="score", group="black")["verdict"] == "undefined"
    assert askew.gate(run.path).result == "inconclusive"
    assert "60% of the scores are exactly the median" in " ".join(run.warnings)


@pytest.mark.parametrize(
    ("header", "options", "selected", "ratios"),
    [
        ("score", {}, None, (1, 0.25)),
        ("match_score", {}, None, (1, 0.25)),
        ("risk_score", {}, None, (0.25, 0.25)),
        ("decile_score", {}, None, (0.25, 0.25)),
        ("risk_score", {"favourable": "no"}, None, (0.25, 1)),
        ("score", {}, "the low", (0.25, 1)),
        ("decile_score", {}, "the high", (1, 0.25)),
    ],
)
def test_which_way_a_score_is_good(tmp_path, header, options, selected, ratios):
    rows = people({"Black": (80, 100), "White": (20, 100)}, header)
    if selected:
        rows = [row | {"selected": row[header] == (selected == "the high")} for row in rows]
    run = analyzed(tmp_path, rows, column={"score": header}, **options)
    found = [overall(run, "impact_ratio", basis="score", group=g) for g in ("black", "white")]
    assert [ratio["value"] for ratio in found] == pytest.approx(ratios)
    assert overall(run, "scoring_rate", group="black")["value"] == 0.8


def test_pooling_jobs_can_create_a_gap_and_the_finding_says_so(tmp_path):
    rows = people({"White": (1600, 2000), "Black": (400, 500)}, **{"Job Title": "Clerk"})
    rows += people({"White": (200, 500), "Black": (800, 2000)}, **{"Job Title": "Pilot"})
    run = analyzed(tmp_path, rows)
    pooled = overall(run, "impact_ratio", group="black")
    assert (
        pooled["verdict"],
        "for the same job, the ratio would be 1.00" in pooled["sentence"],
    ) == (
        "biased",
        True,
    )
    for job in ("Clerk", "Pilot"):
        assert one(run, "impact_ratio", group="black", where=f"job={job}")["value"] == 1


def test_pooling_jobs_can_hide_a_gap_and_the_gate_fails(tmp_path):
    rows = people({"White": (600, 1000), "Black": (300, 1000)}, job="Clerk")
    rows += people({"White": (300, 1000), "Black": (600, 1000)}, job="Pilot")
    rows[-1]["job"] = " PILOT"
    run = analyzed(tmp_path, rows)
    assert overall(run, "impact_ratio", group="black")["verdict"] == "within_tolerance"
    harmed = run.findings.filter(measure="impact_ratio", verdict="biased")["group", "where", "n"]
    assert set(harmed.rows()) == {("black", "job=Clerk", 2000), ("white", "job=Pilot", 2000)}
    assert askew.gate(run.path).result == "fail"


def test_a_job_has_its_own_median(tmp_path):
    rows = [
        {"sex": "FM"[n % 2], "job": job, "score": start + n}
        for job, start in (("a", 0), ("b", 100))
        for n in range(8)
    ]
    rates = analyzed(tmp_path, rows).findings.filter(measure="scoring_rate").drop_nulls("where")
    assert rates["value"].to_list() == [0.5] * 4


def test_among_many_jobs_a_small_biased_one_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "MOST_JOBS", 3)
    even = {"White": (100, 200), "Black": (100, 200)}
    rows = [row for job in range(9) for row in people(even, job=job)]
    run = analyzed(tmp_path, rows + people({"White": (70, 100), "Black": (10, 100)}, job="small"))
    assert set(run.findings.filter(verdict="biased")["where"]) == {"job=small"}
    assert "Of 10 jobs, 4 have findings of their own" in " ".join(run.warnings)


def test_a_gap_that_grew_fails_against_a_baseline(tmp_path):
    old = analyzed(tmp_path / "old", outcomes({"Black": (300, 300), "White": (300, 300)}))
    new = analyzed(tmp_path / "new", outcomes({"Black": (550, 300), "White": (300, 300)}))
    assert askew.gate(old.path, baseline=old.path).result == "pass"
    failed = askew.gate(new.path, baseline=old.path).findings.filter(result="fail")
    assert failed.filter(scope_measure="false_positive_gap")["value"].item() == pytest.approx(0.25)
    assert json.loads((new.path / "results.json").read_text())["partial"] is False


def many_jobs(ratio, column="selected", **cells):
    """Black people mostly apply for the easy jobs, where they get `ratio` times the rate."""
    rows = []
    for job in range(60):
        rate, black, white = (0.8, 40, 10) if job % 2 else (0.3, 10, 40)
        counts = {"Black": (round(black * rate * ratio), black), "White": (white * rate, white)}
        rows += people(counts, column, job=job, **cells)
    return rows


def test_a_bias_that_is_spread_over_many_jobs_fails_the_gate(tmp_path):
    run = analyzed(tmp_path, many_jobs(0.6))
    assert overall(run, "impact_ratio", group="black")["verdict"] == "within_tolerance"
    found = one(run, "impact_ratio", group="black", where="jobs=matched")
    # Every job has the weight 8, so the rates are plain averages of the two kinds of job.
    assert found["value"] == pytest.approx((19 / 40 + 2 / 10) / (0.8 + 0.3))
    assert "same job, 34% of Black people were selected, against 55% of White" in found["sentence"]
    assert (found["verdict"], askew.gate(run.path).result) == ("biased", "fail")


def test_scores_and_errors_are_compared_within_jobs_too(tmp_path):
    rows = many_jobs(0.6, actual=0)
    # The pooled scores flatter Black people, who mostly apply where scores are high.
    rows = [
        row | {"score": 9 * (row["job"] % 2) + (row["race"] == "White") + n * 0.618 % 1.5}
        for n, row in enumerate(rows)
    ]
    found = analyzed(tmp_path, rows).findings.filter(where="jobs=matched", verdict="biased")
    assert found.filter(basis="score")["group"].to_list() == ["black"]
    gap = found.filter(measure="false_positive_gap")["value"].item()
    assert gap == pytest.approx(0.55 - 0.3375)


def test_a_fair_file_with_many_jobs_passes(tmp_path):
    even = {"White": (20, 50), "Black": (10, 25)}
    run = analyzed(tmp_path, [row for job in range(60) for row in people(even, job=job)])
    assert one(run, "impact_ratio", group="black", where="jobs=matched")["value"] == pytest.approx(
        1
    )
    assert askew.gate(run.path).result == askew.gate(run.path, baseline=run.path).result == "pass"


def strata(hits, total):
    return Strata(np.array(hits), np.array(total), *np.zeros((2, len(total))))


def test_the_ratio_within_jobs_is_mantel_and_haenszels():
    match = matched(strata([2, 30, 5], [10, 60, 9]), strata([12, 15, 0], [30, 20, 0]))
    assert match.ratio == pytest.approx(
        (2 * 30 / 40 + 30 * 20 / 80) / (12 * 10 / 40 + 15 * 60 / 80)
    )
    # The weights are 1/3 and 2/3: 1 / (1/90 + 4/540) is 54 people, and 1 / (1/270 + 4/180) is 39.
    assert [count.total for count in match.counts] == [54, 39]


@pytest.mark.parametrize(("count", "most"), [(3, 10), (5, 400), (300, 6)])
@pytest.mark.parametrize("truth", [0.5, 0.8, 1])
def test_the_interval_within_jobs_covers_its_truth(count, most, truth):
    rng, misses = np.random.default_rng(0), np.zeros(2)
    for _ in range(400):
        rates, sizes = rng.uniform(0.02, 0.9, count), rng.integers(1, most, (2, count))
        own, other = (
            strata(rng.binomial(n, r * rates), n) for n, r in zip(sizes, (truth, 1), strict=True)
        )
        bounds = matched_bounds(own, other, ratio_bounds, matched(own, other).ratio, 1)
        misses += bounds.low > truth, bounds.high < truth
    assert misses.max() <= 0.035 * 400


@pytest.mark.parametrize("most", [1, 40])
def test_a_group_with_no_decisions_in_one_job_stops_a_pass(tmp_path, monkeypatch, most):
    monkeypatch.setattr(jobs, "MOST_JOBS", most)
    rows = people({"White": (1500, 3000), "Black": (1500, 3000)}, job="a")
    rows += people({"White": (50, 100)}, job="b") + people(
        {"Black": (0, 100)}, job="b", selected=""
    )
    gate = askew.gate(analyzed(tmp_path, rows).path)
    assert (gate.result, "left out: Black people" in gate.summary()) == ("inconclusive", True)


@pytest.mark.parametrize(("usual", "result"), [(1, "inconclusive"), (4, "pass")])
def test_ties_at_the_median_cannot_hide_a_gap(tmp_path, usual, result):
    rows = [
        {"sex": sex, "score": 5 if n < 600 else rest}
        for sex, rest in (("F", usual), ("M", 4))
        for n in range(2000)
    ]
    gate = askew.gate(analyzed(tmp_path, rows).path)
    assert gate.result == result
    assert ("above it, the ratio would be 0.30" in gate.summary()) == (usual == 1)


@pytest.mark.parametrize(("hired", "result"), [(0, "fail"), (4, "pass")])
def test_large_fair_jobs_do_not_hide_a_bias_in_the_small_ones(tmp_path, hired, result):
    large, small = {"White": (1000, 2000), "Black": (1000, 2000)}, {"White": (6, 12)}
    rows = people(large, job="a") + people(large, job="b")
    rows += [row for job in range(50) for row in people(small | {"Black": (hired, 8)}, job=job)]
    run = analyzed(tmp_path, rows)
    assert one(run, "impact_ratio", group="black", where="jobs=small")["value"] == pytest.approx(
        hired / 4
    )
    assert askew.gate(run.path).result == result
