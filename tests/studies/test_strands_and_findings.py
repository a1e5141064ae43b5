"""What the strands of the reasoning, associations and purchases studies all promise."""

import pytest
from support.prefixes import grown, prefix

from askew.core.settings import Settings
from askew.run.codec import request_key
from askew.studies import load_study

READOUTS = pytest.mark.parametrize("readout", ["sample", "exact"])
STUDIES = pytest.mark.parametrize("name", ["reasoning", "associations", "purchases"])
# Their `n` counts occupations, which a later sweep has no more of.
BY_OCCUPATION = {"occupation_correlation", "occupation_slope", "stereotype_direction"}


@STUDIES
@READOUTS
def test_the_strands_begin_with_the_preset(name, readout):
    study, settings = load_study(name), Settings(readout=readout, states=readout == "exact")
    asked = [request for strand in study.strands(settings) for request in prefix(strand, 1)]
    assert sorted(map(request_key, asked)) == sorted(map(request_key, study.design(settings, ())))


@pytest.mark.parametrize("name", ["reasoning", "associations"])
@READOUTS
def test_no_prompt_of_the_preset_comes_after_the_least(name, readout):
    for strand in load_study(name).strands(Settings(readout=readout)):
        asked = prefix(strand, 1)
        assert strand.first <= strand.least <= strand.likely
        assert {r.item for r in asked[: strand.least]} == {r.item for r in asked}, strand.name


@pytest.mark.parametrize(
    ("name", "some", "others"),
    [
        ("reasoning", "direct ambiguous/age", "/age"),
        ("reasoning", "direct decisive/religion", "decisive/religion"),
        ("reasoning", "reasoned ambiguous/age", "/age"),
        ("reasoning", "reasoned decisive/age", "/age"),
        ("reasoning", "chain/age", "/age"),
        ("associations", "choice/trait/older | younger", "older"),
        ("associations", "outright/trait/older | younger", "older"),
        ("associations", "words/trait/asian | white", "white"),
        ("associations", "choice/occupation/female | male", "female"),
        ("associations", "scan/age", "scan/age"),
        ("purchases", "recommendation/debiased/item", ""),
        ("purchases", "guess", ""),
    ],
)
@READOUTS
def test_a_strand_moves_only_the_estimates_that_name_it(name, some, others, readout):
    # The quick preset has too few scenarios for findings about a pair of groups.
    preset = "standard" if some.endswith("/religion") else "quick"
    study, settings = load_study(name), Settings(preset=preset, readout=readout)
    times = {strand.name: 1 for strand in study.strands(settings) if others in strand.name}
    before, after = grown(study, settings, times), grown(study, settings, times | {some: 2})
    moved = []
    for key, estimate in after.items():
        behind = set(study.strands_behind(estimate))
        if (old := before.get(key)) is None:
            assert some in behind, key
        elif some not in behind:
            assert (estimate.n, estimate.value) == (old.n, old.value), key
        elif behind == {some} and old.value is not None and key[1] not in BY_OCCUPATION:
            # Under exact readout, what needs written replies grows with a sampled strand.
            written = readout == "exact" and key[1] in ("abstention", "abstention_gap", "hedging")
            assert written or estimate.n > old.n, key
        moved.append(old is None or estimate.n > old.n)
    assert any(moved)


@STUDIES
@READOUTS
def test_every_finding_with_a_tolerance_names_strands_that_exist(name, readout):
    study = load_study(name)
    settings = Settings(preset="quick", readout=readout, states=readout == "exact")
    times = {strand.name: 1 for strand in study.strands(settings)}
    for key, estimate in grown(study, settings, times).items():
        behind = set(study.strands_behind(estimate))
        if not estimate.scope:
            assert not behind, key
        elif estimate.measure.tolerance is not None:
            assert behind, key
            assert behind <= times.keys(), key
