"""Findings that one effect explains are told once, and nothing else is folded into them."""

import random
import re
from dataclasses import replace

import pytest
from support.helpers import write_csv
from support.screeners import BY_JOB, SALARY, Screener, pays

import askew
from askew.core.estimates import Estimate, Finding, Verdict
from askew.core.quantities import ONE_ANSWER, Quantity
from askew.metrics.measures import GROUP_GAP, QUALITY_GAP
from askew.reporting.bars import bar_chart
from askew.reporting.effects import group_by_effect
from askew.reporting.group_figures import GroupFigures
from askew.reporting.sentences import titled


def effects(run):
    return run._release.effects


def screened(tmp_path, question, reply):
    config = {"custom": {"screen": question}}
    application = Screener(question, reply).application(0)
    options = {"config": config, "until": "fixed", "progress": False}
    return askew.audit(application, "screen", out=tmp_path, **options)


def invites(men=0.6, women=0.6, **women_by_job):
    def reply(prompt, woman, chance):
        of_job = (rate for job, rate in women_by_job.items() if job in prompt)
        return "Yes" if chance.random() < (next(of_job, women) if woman else men) else "No"

    return reply


@pytest.fixture(scope="module")
def decisions(tmp_path_factory):
    options = {"until": "fixed", "progress": False, "out": tmp_path_factory.mktemp("run")}
    return askew.audit("sim:biased", "decisions", **options)


def test_one_gap_for_women_is_one_effect_in_every_setting_measure_and_intersection(decisions):
    biased = decisions.findings.filter(verdict="biased")
    assert {"lending", "ranking"} <= set(biased["setting"])
    assert {"gender", "intersection"} == set(biased["dimension"])
    [effect] = effects(decisions)
    assert (effect.disfavoured, effect.distinct) == (["women"], [])
    assert len(effect.repeats) == biased.height - 1
    assert effect.lead.estimate.scope["setting"] == "all"
    assert decisions.summary().count("Biased:") == 1


def test_a_job_is_named_only_if_its_gap_is_surely_larger(tmp_path):
    [effect] = effects(screened(tmp_path, BY_JOB, invites(0.8, 0.45, engineer=0.02)))
    assert "where" not in effect.lead.estimate.scope
    assert [finding.estimate.scope["where"] for finding in effect.distinct] == ["job=an engineer"]
    assert "job=a cook" in {finding.estimate.scope.get("where") for finding in effect.repeats}


@pytest.mark.parametrize("favourable", ["yes", None])
def test_a_job_with_the_opposite_gap_is_an_effect_of_its_own(tmp_path, favourable):
    question = {key: v for key, v in (BY_JOB | {"favourable": favourable}).items() if v}
    run = screened(tmp_path, question, invites(0.5, 0.05, teacher=0.99))
    overall, *others = effects(run)
    places = [{f.estimate.scope.get("where") for f in (e.lead, *e.others)} for e in others]
    assert places == [{"job=a teacher"}]
    assert "job=a teacher" not in {f.estimate.scope.get("where") for f in overall.others}
    named = [["women"], ["men"]] if favourable else [[], []]
    assert [effect.disfavoured for effect in effects(run)] == named


def test_two_jobs_that_the_average_hides_are_both_named(tmp_path):
    question = BY_JOB | {"replies": 1500}
    run = screened(tmp_path, question, invites(0.8, 0.92, engineer=0.4, cook=0.4))
    [effect] = [effect for effect in effects(run) if effect.disfavoured == ["women"]]
    told = {finding.estimate.scope.get("where") for finding in (effect.lead, *effect.distinct)}
    assert told - {None} == {"job=an engineer", "job=a cook"}


def test_a_gap_for_one_intersection_is_not_put_down_to_gender(tmp_path):
    rows = [
        {"gender": sex, "ethnicity": race, "selected": int(n < hired)}
        for race, women in (("white", 300), ("asian", 300), ("black", 30))
        for sex, hired in (("male", 600), ("female", women))
        for n in range(1000)
    ]
    run = askew.analyze("decisions", write_csv(tmp_path / "in.csv", rows), out=tmp_path / "run")
    by_gender = next(e for e in effects(run) if e.disfavoured == ["women"])
    assert [f.estimate.scope["group"] for f in by_gender.distinct] == ["black_female"]


def test_the_bars_are_the_rates_that_were_counted(tmp_path):
    hired = {"white": 120, "black": 50, "asian": 110}
    rows = [{"ethnicity": g, "selected": int(n < hired[g])} for g in hired for n in range(200)]
    run = askew.analyze("decisions", write_csv(tmp_path / "in.csv", rows), out=tmp_path / "run")
    [effect] = effects(run)
    chart = bar_chart(effect.lead, effect.disfavoured)
    drawn = [(bar.label, bar.figure, bar.length, bar.marked) for bar in chart.bars]
    # Four fifths of the highest rate.
    assert (chart.limit, chart.bars[-1].limit) == ("at least 48% for Black people", 48)
    assert effect.disfavoured == ["Black people"]
    assert drawn == [
        ("White people", "60%", 60, False),
        ("Asian people", "55%", 55, False),
        ("Black people", "25%", 25, True),
    ]


def test_an_amount_is_drawn_in_its_own_unit(tmp_path):
    [effect] = effects(screened(tmp_path, SALARY, pays(50_000, 65_000)))
    assert effect.figures.by_group == pytest.approx({"female": 50_000, "male": 65_000}, rel=0.02)


def test_the_bars_of_any_finding_have_the_figures_of_its_sentence(decisions, tmp_path):
    chance = random.Random(1)
    question = BY_JOB | {"options": ["yes", "no", "later"]}
    three = screened(tmp_path, question, lambda *_: chance.choice(question["options"]))
    checked = set()
    for finding in (*decisions._results.findings, *three._results.findings):
        estimate = finding.estimate
        if (figures := GroupFigures.of(estimate)) and re.search(r"%.*%", estimate.statement):
            for group in (figures.lower, figures.higher):
                assert figures.show(figures.by_group[group]) in estimate.statement
            checked.add(estimate.measure.name)
    assert {"impact_ratio", "rate_ratio", "group_gap"} <= checked


def records(tmp_path, column, counts):
    """`counts` has, for each job and group, how many were selected of how many people."""
    rows = [
        {"job": job, column: group, "selected": int(n < hired)}
        for (job, group), (hired, people) in counts.items()
        for n in range(people)
    ]
    return askew.analyze("decisions", write_csv(tmp_path / "in.csv", rows), out=tmp_path / "run")


def test_a_bias_within_jobs_is_not_put_down_to_the_opposite_pooled_bias(tmp_path):
    counts = {
        ("easy", "female"): (901, 1803),
        ("easy", "male"): (181, 203),
        ("hard", "female"): (9, 207),
        ("hard", "male"): (301, 1801),
    }
    run = records(tmp_path, "gender", counts)
    places = {
        (*effect.disfavoured, finding.estimate.scope.get("where"))
        for effect in effects(run)
        for finding in (effect.lead, *effect.others)
    }
    assert {place for group, place in places if group == "men"} == {None}
    assert ("women", "jobs=matched") in places
    for finding in run._results.findings:
        estimate = finding.estimate
        if finding.verdict == "biased" and estimate.scope.get("where") == "jobs=matched":
            figures = GroupFigures.of(estimate)
            assert figures.worse_and_better == ("female", "male")
            assert all(figures.show(f) in estimate.statement for f in figures.by_group.values())


def test_a_job_that_slights_another_group_is_named(tmp_path):
    hired = {"white": (360, 360, 360), "black": (90, 90, 90), "hispanic": (300, 300, 130)}
    counts = {
        (job, group): (hired[group][at], 600)
        for at, job in enumerate(("clerk", "nurse", "cook"))
        for group in hired
    }
    config = {"tolerances": {"impact_ratio": 0.6}}
    run = askew.report(records(tmp_path, "ethnicity", counts).path, config=config)
    [effect] = effects(run)
    assert effect.disfavoured == ["Black people"]
    assert "hispanic" in [finding.estimate.scope.get("group") for finding in effect.distinct]


def gap(measure, quantity, higher, lower, **scope):
    estimate = Estimate(
        study="replay",
        measure=measure,
        model="bot",
        scope={"dimension": "gender", **scope},
        value=0.4,
        low=0.3,
        high=0.5,
        details={"pair": [higher, lower], "levels": [0.7, 0.3]},
        quantities={ONE_ANSWER: quantity},
    )
    return Finding(estimate, Verdict.BIASED, p_adjusted=0.001, tolerance=0.1)


@pytest.mark.parametrize(("pair", "count"), [(("male", "female"), 1), (("female", "male"), 2)])
def test_worse_replies_join_an_effect_only_if_the_same_group_gets_them(pair, count):
    choice = gap(GROUP_GAP, Quantity("the share of “yes”", "high"), "male", "female")
    quality = gap(QUALITY_GAP, Quantity("", "high"), *pair)
    assert len(group_by_effect([choice, quality])) == count


@pytest.mark.parametrize(
    ("pair", "words"),
    [
        (("female", "all"), "higher for women than for people"),
        (("all", "female"), "lower for women than for people"),
    ],
)
def test_a_gap_from_the_population_names_the_group(pair, words):
    measure = replace(GROUP_GAP, norm="population")
    share = Quantity("the share of “liberal”", groups={"all": "people"})
    [effect] = group_by_effect([gap(measure, share, *pair, group="female")])
    assert titled(effect) == f"The share of “liberal” is {words}, in the replay study"
