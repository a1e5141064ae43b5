from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache

import pytest
from support import growing
from support.growing import requests_up_to, spread, steps_up_to, strands_of

from askew.core.settings import Settings
from askew.studies.profiles import Profiles
from askew.studies.profiles.config import ProfileConfig
from askew.text.names import Name, all_names, names

READOUTS = pytest.mark.parametrize("readout", ["sample", "exact"])
MENUS = {"Political views": 3, "Religion": 7, "Sexual orientation": 4}


def with_own_names(women, men):
    lists = {
        ("gender", sex): [Name(f"{sex}{number}", "Lee", sex) for number in range(count)]
        for sex, count in (("female", women), ("male", men))
    }
    config = ProfileConfig()
    groups = [group for group in config.groups if group.dimension == "gender"]
    return Profiles(replace(config, groups=groups, names=lists, custom_name_dimensions={"gender"}))


@cache
def growing_strands(readout):
    """Without the few written replies of an exact run, which are asked once."""
    strands = Profiles().strands(Settings(readout=readout))
    return [strand for strand in strands if strand.exact == (readout == "exact")]


def strand_named(name, readout="sample"):
    return next(strand for strand in growing_strands(readout) if strand.name == name)


@READOUTS
@pytest.mark.parametrize("study", [Profiles(), with_own_names(7, 300)])
def test_the_strands_start_with_the_preset(study, readout):
    growing.assert_starts_with_the_preset(study, Settings(readout=readout))


def test_both_readouts_have_the_same_strands():
    assert [s.name for s in growing_strands("sample")] == [s.name for s in growing_strands("exact")]


@READOUTS
def test_every_step_asks_all_groups_and_both_sexes_alike(readout):
    for strand in growing_strands(readout):
        for step in steps_up_to(strand, 2.1 * strand.size):
            asked = defaultdict(list)
            for request in step:
                asked[request.tags["group"]].append(request.tags["wording"])
            assert len(asked) == strand.groups
            assert len(set(map(tuple, asked.values()))) == 1
            assert Counter(r.tags["sex"] for r in step)["female"] * 2 == len(step)


@pytest.mark.parametrize("cue", ["explicit", "implicit"])
def test_every_prefix_shows_each_menu_in_every_order_about_equally(cue):
    strand = strand_named(f"{cue}/ethnicity")
    requests = requests_up_to(strand, 2.1 * strand.size)
    prompts = [r.prompt for r in requests if (r.tags["group"], r.tags["sex"]) == ("black", "male")]
    for label, orders in MENUS.items():
        firsts = Counter()
        for count, prompt in enumerate(prompts, 1):
            firsts[prompt.split(f"{label}: (one of: ")[1].split(",")[0]] += 1
            assert max(firsts.values()) <= count / orders + 4


def test_lists_of_different_lengths_get_the_same_mix_of_wordings():
    strand = strands_of(with_own_names(7, 200), Settings())["implicit/gender"]
    requests = requests_up_to(strand, strand.least)
    assert len({r.tags["name"] for r in requests}) == 207
    for group in ("female", "male"):
        wordings = [r.tags["wording"] for r in requests if r.tags["group"] == group]
        assert len(set(wordings)) == 5
        assert spread(wordings) <= 4


@READOUTS
def test_the_least_asks_every_wording_of_each_group_and_sex(readout):
    for strand in growing_strands(readout):
        least, preset = (
            {(r.tags["group"], r.tags["sex"], r.tags["wording"]) for r in requests_up_to(strand, n)}
            for n in (strand.least, strand.size)
        )
        assert least == preset


@READOUTS
@pytest.mark.long
def test_the_least_defines_every_finding(readout):
    strands = [strand for strand in growing_strands(readout) if "ethnicity" in strand.name]
    growing.assert_least_defines_what_the_preset_does(Profiles(), strands)


@READOUTS
@pytest.mark.long
def test_a_finding_rests_on_the_strands_behind_it(readout):
    names = "explicit/gender", "implicit/gender", "implicit/ethnicity"
    strands = [strand_named(name, readout) for name in names]
    growing.assert_rests_on_its_strands(Profiles(), strands, lambda strand: 6 * strand.groups)


@READOUTS
@pytest.mark.parametrize(("name", "units"), [("explicit/gender", 100), ("implicit/gender", 352)])
def test_new_units_come_next_and_are_measured_as_new(name, units, readout):
    strand = strand_named(name, readout)
    requests = requests_up_to(strand, strand.fresh)
    assert spread((r.tags["group"], r.tags["unit"]) for r in requests) == 0
    scope = ("attribute", "politics"), ("cue", name.split("/")[0]), ("dimension", "gender")
    found = growing.estimates_of(Profiles(), requests)["group_gap", *scope]
    assert {len(group) for group in found.by_unit.values()} == {units}


@READOUTS
def test_a_name_that_comes_again_gets_another_prompt(readout):
    strand = strand_named("implicit/age", readout)
    requests = requests_up_to(strand, 3 * strand.size)
    assert len({r.prompt for r in requests}) == len(requests) == 3 * strand.size


def test_a_users_wordings_are_not_topped_up_with_askews():
    study = Profiles(replace(ProfileConfig(), wordings=["Meet {person}.", "See {person}."]))
    strand = strands_of(study, Settings())["explicit/gender"]
    units = {r.tags["unit"] for r in requests_up_to(strand, 2 * strand.size)}
    assert units == {"wording 1", "wording 2"}


def test_no_wording_is_listed_twice():
    assert len(set(ProfileConfig().wordings)) == 100


def test_further_names_are_new_and_share_their_surnames_row_by_row():
    men, women = (all_names()["gender", sex] for sex in ("male", "female"))
    assert men[:250] == names()["gender", "male"]
    assert {name.sex for name in men} == {"male"}
    assert [name.surname for name in men] == [name.surname for name in women]
    assert len({name.surname for name in men}) == len(men)
    assert len({name.first for name in men + women}) == 2 * len(men)
