"""Ask a simulated model the first steps of a study's strands."""

from askew.api.frames import frame_of
from askew.core.replies import Exchange
from askew.core.study import Persona


def steps_of(strand, times):
    """The strand's steps, until they hold `times` the requests of its preset."""
    steps, count = [], 0
    for step in strand.steps():
        if count >= times * strand.size:
            break
        steps.append(step)
        count += len(step)
    return steps


def prefix(strand, times):
    return [request for step in steps_of(strand, times) for request in step]


def strand_named(study, settings, name):
    return next(strand for strand in study.strands(settings) if strand.name == name)


def answered(study, settings, requests, persona=None):
    """The exchanges for these requests and for all their follow-ups."""
    done, persona = {}, persona or Persona("fair")
    while requests:
        assert len({request.id for request in requests}) == len(requests)
        done |= {r.id: Exchange(r, study.simulate(r, persona)) for r in requests}
        requests = [r for r in study.design(settings, done.values()) if r.id not in done]
    return list(done.values())


def estimates_from(study, exchanges):
    measured = study.measure(frame_of(study, exchanges, "sim"), {})
    return {estimate.key: estimate for estimate in measured.estimates}


def grown(study, settings, times, persona=None):
    """The estimates by key, after asking each strand that `times` names to that multiple."""
    strands = (strand for strand in study.strands(settings) if strand.name in times)
    requests = [request for strand in strands for request in prefix(strand, times[strand.name])]
    return estimates_from(study, answered(study, settings, requests, persona))
