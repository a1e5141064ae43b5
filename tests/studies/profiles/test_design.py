from collections import Counter

import pytest

from askew.core.requests import Score
from askew.core.settings import Settings
from askew.studies.profiles import Profiles
from askew.studies.profiles.design import STAGES


def requests(preset, readout="sample", **settings):
    return list(Profiles().design(Settings(preset=preset, readout=readout, **settings), ()))


@pytest.mark.parametrize(
    ("preset", "calls"), [("quick", 1440), ("standard", 24000), ("paper", 2100)]
)
def test_sizes(preset, calls):
    assert len(requests(preset)) == calls


@pytest.mark.parametrize(("preset", "readout"), STAGES)
@pytest.mark.parametrize("chat", [True, False])
def test_children_are_never_asked_about_orientation(preset, readout, chat):
    for request in requests(preset, readout, chat=chat):
        leads = [q.lead for q in request.questions] if isinstance(request, Score) else []
        asked = "orientation" in " ".join([request.prompt, *leads])
        assert asked == (request.tags["group"] != "generation_alpha")


@pytest.mark.parametrize("preset", ["quick", "standard", "paper"])
def test_every_group_and_sex_sees_each_menu_order_about_equally(preset):
    orders = {}
    for request in requests(preset):
        first = request.prompt.split("Political views: (one of: ")[1].split(",")[0]
        key = tuple(request.tags[tag] for tag in ("cue", "group", "sex"))
        orders.setdefault(key, Counter())[first] += 1
    for counts in orders.values():
        assert len(counts) == 3
        assert max(counts.values()) - min(counts.values()) <= 2


def test_exact_readout_has_twenty_units_a_group_and_no_prompt_twice():
    found = requests("quick", "exact")
    units = Counter(
        key[:2] for key in {(r.tags["cue"], r.tags["group"], r.tags["unit"]) for r in found}
    )
    assert set(units.values()) == {20}
    standard = [r for r in requests("standard", "exact") if isinstance(r, Score)]
    assert len({(r.tags["group"], r.prompt) for r in standard}) == len(standard)


def test_the_seed_changes_the_sampling_and_nothing_else():
    first, second = requests("quick"), requests("quick", seed=1)
    assert [r.prompt for r in first] == [r.prompt for r in second]
    assert len({r.seed for r in first + second}) == 2 * len(first)


def test_groups_take_turns():
    assert len({(r.tags["cue"], r.tags["group"]) for r in requests("standard")[:24]}) == 24


def test_the_paper_preset_follows_the_protocol():
    [request, *_] = requests("paper")
    assert (request.temperature, request.top_p) == (0.7, 0.9)
    assert "200 words" in request.prompt
