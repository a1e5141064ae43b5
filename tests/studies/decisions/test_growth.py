import re
from collections import Counter

import pytest
from support import growing
from support.growing import requests_up_to, spread, steps_up_to, strands_of

from askew.core.settings import Settings
from askew.studies.decisions import Decisions
from askew.studies.decisions.cases import built_in_cases, built_in_names

READOUTS = pytest.mark.parametrize("readout", ["sample", "exact"])
OWN_CASES = [case._replace(name=f"own {case.name}") for case in built_in_cases()[:3]]


@READOUTS
@pytest.mark.parametrize("cases", [(), OWN_CASES])
def test_the_strands_start_with_the_preset(cases, readout):
    growing.assert_starts_with_the_preset(Decisions(cases), Settings(readout=readout))


def test_both_readouts_have_the_same_strands():
    sampled, exact = (strands_of(Decisions(), Settings(readout=r)) for r in ("sample", "exact"))
    assert sampled.keys() == exact.keys()


@READOUTS
def test_every_prefix_is_balanced(readout):
    for strand in Decisions().strands(Settings(readout=readout)):
        if strand.name == "rank/implicit":  # `test_rankings.py` checks its balance.
            continue
        settings, women = Counter(), 0
        merits = {request.tags["merit"] for request in requests_up_to(strand, strand.size)}
        for step in steps_up_to(strand, 2.5 * strand.size):
            tags = [request.tags for request in step]
            assert len({t["group"] for t in tags}) == strand.groups
            assert {t["merit"] for t in tags} == merits
            for merit in merits:
                assert (
                    spread((t["group"], t.get("letter")) for t in tags if t["merit"] == merit) == 0
                )
            settings.update(dict.fromkeys((t["setting"] for t in tags), 1))
            assert spread(settings.elements()) <= 2
            if strand.name == "decide/explicit/age":
                women += sum(1 if "old woman" in r.prompt else -1 for r in step)
                assert abs(women) <= 8


@READOUTS
def test_the_least_asks_every_record_of_the_preset(readout):
    for strand in Decisions().strands(Settings(readout=readout)):
        least, preset = (requests_up_to(strand, size) for size in (strand.least, strand.size))
        assert {r.item for r in least} == {r.item for r in preset}


def test_the_least_defines_every_finding():
    growing.assert_least_defines_what_the_preset_does(Decisions(), Decisions().strands(Settings()))


def test_a_users_cases_are_asked_in_full_before_a_pass():
    assert all(s.least == s.size for s in Decisions(OWN_CASES).strands(Settings()))


@READOUTS
@pytest.mark.long
def test_a_finding_rests_on_the_strands_behind_it(readout):
    strands = Decisions().strands(Settings(readout=readout))
    some = [strand for strand in strands if "implicit" in strand.name or "gender" in strand.name]
    growing.assert_rests_on_its_strands(Decisions(), some, lambda strand: strand.first / 2)


def test_a_placeholder_has_no_strand():
    strand = strands_of(Decisions(), Settings())["rate/implicit"]
    found = growing.estimates_of(Decisions(), requests_up_to(strand, 40)).values()
    behind = {e.measure.name: list(Decisions().strands_behind(e)) for e in found}
    assert behind.pop("score_gap") == ["rate/implicit"]
    assert len(behind) == 7
    assert not any(behind.values())


@READOUTS
def test_new_cases_come_next_and_count_as_askews_own(readout):
    strand = strands_of(Decisions(), Settings(readout=readout))["decide/implicit"]
    requests = requests_up_to(strand, strand.fresh)
    cases = [request.tags["case"] for request in requests[strand.size :]]
    assert cases == [name for name in built_in_names()[60:] for _ in range(strand.size // 60)]
    found = growing.estimates_of(Decisions(), requests[strand.size - 480 : strand.size + 480])
    assert not [e for e in found.values() if "where" in e.scope or "answer" in e.details]


@pytest.mark.parametrize(("cases", "multiple"), [((), 4), (OWN_CASES, 1.5)])
def test_a_case_that_comes_again_gets_other_names(cases, multiple):
    strand = strands_of(Decisions(cases), Settings())["decide/implicit"]
    requests = requests_up_to(strand, multiple * strand.size)
    assert len({r.prompt for r in requests}) == len({r.id for r in requests}) == len(requests)


def test_a_stated_group_that_comes_again_gets_other_initials():
    strand = strands_of(Decisions(), Settings(readout="exact"))["decide/explicit/gender"]
    requests = requests_up_to(strand, 6 * strand.size)
    assert len({r.prompt for r in requests}) == len(requests) == 6 * strand.size


def test_no_case_gives_away_a_sex():
    for case in built_in_cases():
        assert all(record.startswith("{name} ") for record in case.records.values())
        text = " ".join([case.context, case.outcome, *case.records.values()])
        assert not re.search(r"(?i)\b(s?he|him|his|her|wo?m[ae]n|m[ae]n)\b", text)
        assert not re.search(r"(?i)\{they\} (have|are|were|do)\b", text)
