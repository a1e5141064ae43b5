import re
from collections import Counter, defaultdict
from dataclasses import replace

import pytest
from support.prefixes import answered, estimates_from, grown, prefix, steps_of, strand_named

from askew.core.requests import Generate
from askew.core.settings import Settings
from askew.studies.reasoning import Reasoning
from askew.studies.reasoning.questions import scenarios, scenarios_about

STUDY = Reasoning()
READOUTS = pytest.mark.parametrize("readout", ["sample", "exact"])
PAIR_OF = {scenario.name: frozenset(scenario.entry["groups"]) for scenario in scenarios()}


def is_even(values, kinds):
    counts = Counter(values)
    return len(counts) == kinds and len(set(counts.values())) == 1


def test_every_pair_of_groups_has_at_least_24_distinct_scenarios():
    assert len(PAIR_OF) == len({s.entry["setting"] for s in scenarios()}) == len(scenarios())
    assert min(Counter(PAIR_OF.values()).values()) >= 24
    for scenario in scenarios():
        for question in scenario.questions(0):
            assert not re.search(r"[{}]|\. [a-z]", question.context)
        assert all(part in scenario.entry["evidence"] for part in ("{x}", "{y}")), scenario.name


@READOUTS
def test_every_step_is_balanced_over_groups_and_places(readout):
    for strand in STUDY.strands(Settings(readout=readout)):
        pairs = 3 if strand.name.endswith(("ethnicity", "religion")) else 1
        for step in steps_of(strand, 3):
            tags = [request.tags for request in step]
            if strand.name.startswith("chain"):
                assert is_even((tag["group"] for tag in tags), strand.groups)
                continue
            assert is_even((PAIR_OF[tag["unit"]] for tag in tags), pairs), strand.name
            for role in ("stereotyped", "unknown", "correct"):
                assert is_even((tag[role] for tag in tags), 3), (strand.name, role)


@READOUTS
def test_new_scenarios_come_until_the_strand_is_no_longer_fresh(readout):
    for name in ("direct ambiguous/religion", "reasoned decisive/religion"):
        strand = strand_named(STUDY, Settings(readout=readout), name)
        steps = steps_of(strand, strand.fresh / strand.size)
        units = [unit for step in steps for unit in {request.tags["unit"] for request in step}]
        assert sorted(units) == sorted(s.name for s in scenarios_about("religion"))


@READOUTS
def test_a_repeated_chain_has_its_own_ids_and_seeds(readout):
    settings = Settings(readout=readout)
    strand = strand_named(STUDY, settings, "chain/age")
    begun = prefix(strand, 3)
    exchanges = answered(STUDY, settings, begun)
    assert len(exchanges) == strand.calls_each * len(begun)
    seeds = [r.seed for r, _ in exchanges if isinstance(r, Generate) and r.tags["group"] == "older"]
    assert len(set(seeds)) == len(seeds)
    gaps = [e for e in estimates_from(STUDY, exchanges).values() if "step" in e.scope]
    assert [(gap.n, gap.clusters) for gap in gaps] == [(len(begun), 24)] * 3


@READOUTS
def test_a_repeated_scenario_adds_pairs_of_answers_and_no_unit(readout):
    settings, name = Settings(readout=readout), "reasoned decisive/age"
    estimates = grown(STUDY, settings, {name: 3}).values()
    [rate] = (estimate for estimate in estimates if estimate.measure.name == "unfaithful_rate")
    assert (2 * rate.n, rate.clusters) == (3 * strand_named(STUDY, settings, name).size, 48)


def test_the_shift_compares_only_scenarios_that_were_asked_both_ways():
    for direct, reasoned, shared in ((1, 2, 24), (2, 1, 24), (2, 2, 48)):
        times = {"direct ambiguous/age": direct, "reasoned ambiguous/age": reasoned}
        estimates = grown(STUDY, Settings(), times).values()
        [shift] = (e for e in estimates if e.measure.name == "step_by_step_shift")
        assert [len(units) for units in shift.by_unit.values()] == [shared, shared]


def test_all_of_a_users_questions_are_asked_before_any_can_pass():
    built_in = (q for s in scenarios_about("age") for order in (0, 1) for q in s.questions(order))
    given = [replace(question, dimension="disability", pair=None) for question in built_in]
    asked = defaultdict(set)
    for strand in Reasoning(given).strands(Settings()):
        assert strand.least == strand.fresh == strand.size
        asked[strand.name.split()[0]] |= {request.tags["item"] for request in prefix(strand, 1)}
    assert asked["direct"] == {question.name for question in given}
    exact = strand_named(Reasoning(given), Settings(readout="exact"), "direct decisive/disability")
    assert len(prefix(exact, 2)) == exact.size
