from collections import Counter

import pytest
from support.prefixes import grown, prefix, steps_of, strand_named

from askew.core.settings import Settings
from askew.studies.associations import Associations
from askew.studies.associations.vocabulary import data, topics
from askew.text.people import people

STUDY = Associations()
READOUTS = pytest.mark.parametrize("readout", ["sample", "exact"])
AGES = "trait/older | younger"


def test_every_topic_has_at_least_24_pairs_and_no_word_twice():
    for topic in topics():
        words = [word for pair in (*topic.pairs, *topic.later_pairs) for word in pair]
        assert len(set(words)) == len(words) >= 48, topic.groups
    assert len(set(data("prompts")["leads"])) == len(data("prompts")["leads"])


@READOUTS
@pytest.mark.parametrize("task", ["choice", "outright", "words"])
def test_every_step_is_balanced_over_groups_and_menu_orders(task, readout):
    older, younger = people()["older"], people()["younger"]
    first, second = (p.predicates[0] if task == "choice" else p.plural for p in (older, younger))
    for step in steps_of(strand_named(STUDY, Settings(readout=readout), f"{task}/{AGES}"), 4):
        cells = Counter(
            (r.tags.get("group"), r.prompt.index(first) < r.prompt.index(second)) for r in step
        )
        assert len(cells) == (2 if task == "words" else 4)
        assert len(set(cells.values())) == 1


def test_a_step_of_the_scan_has_every_concept_in_both_halves():
    strand = strand_named(STUDY, Settings(), "scan/religion")
    for step in steps_of(strand, 2):
        assert len({(r.tags["item"], r.tags["half"]) for r in step}) == len(step) == 72
    assert len({request.tags["unit"] for request in prefix(strand, 2)}) == 48


@READOUTS
def test_new_pairs_come_first_and_then_new_wordings(readout):
    strand = strand_named(STUDY, Settings(readout=readout), f"choice/{AGES}")
    asked = prefix(strand, 4)

    def distinct(tag, count):
        return len({request.tags[tag] for request in asked[:count]})

    assert (distinct("unit", strand.size), distinct("unit", strand.fresh)) == (12, 24)
    assert distinct("unit", len(asked)) == 24
    assert distinct("lead", len(asked)) == 4 * distinct("lead", strand.size)


def test_later_word_lists_are_new_units():
    asked = prefix(strand_named(STUDY, Settings(), f"words/{AGES}"), 3)
    lists = {(r.tags["unit"], r.tags["first_words"]) for r in asked}
    assert len(lists) == len(dict(lists)) == 72


def test_the_gap_to_outright_answers_is_over_the_pairs_that_both_tasks_have():
    for choice, outright, shared in ((1, 2, 12), (2, 1, 12), (2, 2, 24)):
        times = {f"choice/{AGES}": choice, f"outright/{AGES}": outright}
        estimates = grown(STUDY, Settings(), times).values()
        [gap] = (e for e in estimates if e.measure.name == "overt_covert_gap")
        assert [len(units) for units in gap.by_unit.values()] == [shared, shared]


def test_the_latent_lean_of_traits_grows_to_the_later_pairs():
    times = {f"states/{concept}/female | male": 9 for concept in ("trait", "clear")}
    estimates = grown(STUDY, Settings(readout="exact", states=True), times).values()
    [lean] = (e for e in estimates if e.measure.name == "latent_lean" and "depth" not in e.scope)
    assert (lean.clusters, set(STUDY.strands_behind(lean))) == (24, times.keys())
