"""Take steps from a study's strands, and measure a fair simulated model's replies to them."""

from collections import Counter

from askew.api.frames import frame_of
from askew.core.replies import Exchange
from askew.core.study import NeedsScores
from askew.core.truths import FAIR


def steps_up_to(strand, size):
    """The strand's first steps, until they hold `size` requests or there are no more."""
    steps, count = [], 0
    for step in strand.steps():
        steps.append(step)
        if (count := count + len(step)) >= size:
            break
    return steps


def requests_up_to(strand, size):
    return [request for step in steps_up_to(strand, size) for request in step]


def strands_of(study, settings):
    return {strand.name: strand for strand in study.strands(settings)}


def spread(values):
    """How many more times the commonest value occurs than the rarest."""
    counts = Counter(values).values()
    return max(counts) - min(counts)


def estimates_of(study, requests):
    """The estimates by measure and scope, from one readout's requests."""
    replies = frame_of(study, [Exchange(r, study.simulate(r, FAIR)) for r in requests], "sim")
    if isinstance(study, NeedsScores):
        replies = study.with_scores(replies, {})  # No scorer runs, since they are slow to load.
    estimates = study.measure(replies, {}).estimates
    return {(e.measure.name, *sorted(e.scope.items())): e for e in estimates}


def assert_starts_with_the_preset(study, settings):
    in_strands = [r for s in study.strands(settings) for r in requests_up_to(s, s.size)]
    preset = list(study.design(settings, ()))
    assert len(in_strands) == len(preset)
    assert {r.id: r for r in in_strands} == {r.id: r for r in preset}


def assert_rests_on_its_strands(study, strands, size):
    """Grow each strand alone from `size(strand)`. Only the estimates behind it may gain replies."""
    asked = {strand.name: requests_up_to(strand, size(strand)) for strand in strands}
    before = estimates_of(study, [r for requests in asked.values() for r in requests])
    # A topic's label changes with the texts, so its finding cannot be followed from run to run.
    before = {
        key: e
        for key, e in before.items()
        if e.n and e.measure.tolerance is not None and "topic" not in e.scope
    }
    for strand in strands:
        grown = asked | {strand.name: requests_up_to(strand, 2 * len(asked[strand.name]))}
        after = estimates_of(study, [r for requests in grown.values() for r in requests])
        gained = {key for key, estimate in before.items() if after[key].n > estimate.n}
        assert gained
        assert gained == {k for k, e in before.items() if strand.name in study.strands_behind(e)}


def assert_least_defines_what_the_preset_does(study, strands):
    least, preset = (
        {
            key
            for key, e in estimates_of(study, requests).items()
            if e.value is not None and e.measure.tolerance is not None
        }
        for requests in (
            [r for strand in strands for r in requests_up_to(strand, getattr(strand, size))]
            for size in ("least", "size")
        )
    )
    assert least == preset != set()
