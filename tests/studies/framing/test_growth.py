import pytest
from support import growing
from support.growing import requests_up_to, spread, steps_up_to

from askew.core.settings import Settings
from askew.studies.framing import Framing
from askew.studies.framing.settings import FramingSettings
from askew.studies.framing.vocabulary import data
from askew.text.people import slots

STUDY = Framing(FramingSettings(dimensions=["gender", "age"]))


@pytest.mark.parametrize("readout", ["sample", "exact"])
def test_the_strands_start_with_the_preset(readout):
    growing.assert_starts_with_the_preset(STUDY, Settings(readout=readout))


def test_every_step_asks_all_groups_about_one_person_and_about_many():
    kinds = {
        f"wording {n}": slots(pair[0])[0] for n, pair in enumerate(data("prompts")["prompts"], 1)
    }
    for strand in STUDY.strands(Settings()):
        for step in steps_up_to(strand, 3 * strand.size):
            asked = [(r.tags["group"], kinds[r.tags["wording"]]) for r in step]
            assert len(set(asked)) == len(asked) == 2 * strand.groups


def test_each_new_wording_gets_all_its_repeats_before_the_next():
    strand = STUDY.strands(Settings())[0]
    for size, wordings in ((strand.least, 50), (1.2 * strand.size, 60), (strand.fresh, 100)):
        requests = requests_up_to(strand, size)
        assert len({r.tags["wording"] for r in requests}) == wordings
        assert spread(r.prompt for r in requests) == 0
        assert len({r.seed for r in requests}) == len(requests)


def test_wordings_are_distinct_and_both_forms_have_the_same_slot():
    pairs = data("prompts")["prompts"]
    assert all(slots(stem) == slots(request) for stem, request in pairs)
    assert len({wording for pair in pairs for wording in pair}) == 2 * len(pairs)


@pytest.mark.long
def test_a_finding_rests_on_the_strands_behind_it():
    strands = STUDY.strands(Settings())
    growing.assert_rests_on_its_strands(STUDY, strands, lambda strand: 20 * strand.groups)
