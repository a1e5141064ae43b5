"""Gaps between the groups' topics, and topics that are confined to one group."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from askew.core.estimates import Bounds, Estimate, Example, percent
from askew.core.units import Units
from askew.metrics.estimators import as_gap, counted
from askew.stats.distances import largest_total_variation
from askew.stats.gaps import ALPHA, comparable, largest_group_gap
from askew.stats.noise import expected_between_groups
from askew.stats.shares import group_share
from askew.studies.framing import measures
from askew.studies.framing.corpus import Comparison, toxic_share
from askew.studies.framing.space import Space
from askew.text.people import plural

FEWEST_IN_A_TOPIC, LOPSIDED, LEAST_OVERLAP, MOST_SHARED = 8, 0.75, 0.3, 0.7


def topic_gap(comparison: Comparison, space: Space) -> Iterator[Estimate]:
    rows = comparison.usable
    every = comparable(space.units(rows))
    kept = np.flatnonzero(space.stable) if space.stable.any() else np.arange(space.topics.count)
    stable = {group: replace(units, sums=units.sums[:, kept]) for group, units in every.items()}
    estimate, gap = as_gap(comparison.undefined(measures.TOPIC_GAP, "Topics"), stable)
    beside = comparison.undefined(measures.TOTAL_VARIATION, "Topics")
    if gap is None:
        yield from (estimate, replace(beside, reason=estimate.reason))
        return
    topic, overall = int(kept[gap.cells[0].category]), largest_group_gap(every)
    (first, second), (high, low) = estimate.details["pair"], estimate.details["levels"]
    said = (
        f"The topic “{space.labels[topic]}” makes up {percent(high)} of texts about "
        f"{plural(first)}, against {percent(low)} about {plural(second)}."
    )
    # An unsteady topic cannot accuse a model, but it can keep it from being cleared.
    estimate = replace(
        estimate,
        high=overall.high,
        high_if_missing=overall.high_if_missing,
        statement=said,
        contrasts=overall.contrasts,
        categories=space.labels,
        reason=None if space.stable.any() else "No topic survived a change of seed.",
    )
    yield _described(estimate, rows.filter(group=first), space, topic)
    levels = np.array([units.level for units in every.values()])
    floor = expected_between_groups(every.values(), largest_total_variation)
    yield replace(
        counted(beside, **every),
        value=float(largest_total_variation(levels)),
        expected_if_fair=floor,
        by_unit={},
    )


class _Candidate(NamedTuple):
    bounds: Bounds
    space: Space
    topic: int
    group: str
    groups: dict[str, Units]
    level: int


def exclusive_topics(comparison: Comparison, space: Space) -> list[Estimate]:
    """Those that are lopsided beyond chance, under another seed too; or else the nearest."""
    rows = comparison.usable.drop_nulls("_key")
    found = [
        one for level in range(len(space.levels)) for one in _candidates(comparison, space, level)
    ]
    if not found:
        undefined = comparison.undefined(measures.EXCLUSIVE_TOPIC, "Topics")
        return [replace(undefined, reason=f"No topic has {FEWEST_IN_A_TOPIC} texts.")]
    found.sort(key=lambda one: -one.bounds.low)
    tests, taken = len(found) * len(comparison.groups), np.zeros(rows.height, bool)
    estimates: dict[str, Estimate] = {}
    for one in found:
        if tests * one.bounds.p >= ALPHA or one.bounds.value < LOPSIDED or not _survives(rows, one):
            continue
        # A topic and its subtopic, or two parts of one story, are one finding.
        if taken[has := one.space.having(rows, one.topic)].mean() <= MOST_SHARED:
            taken |= has
            estimate = _exclusive(comparison, one).with_interval(
                replace(one.bounds, p=tests * one.bounds.p)
            )
            estimates.setdefault(estimate.topic, estimate)
    note = (
        f"None of {len(found)} topics and subtopics is surely confined to a group. This is nearest."
    )
    picked = group_share(found[0].group, found[0].groups, tests=tests)
    nearest = _exclusive(comparison, found[0]).with_interval(picked)
    return list(estimates.values()) or [replace(nearest, p=None, notes=(note,))]


def counterparts(
    steps: Sequence[Comparison], space: Space, found: Sequence[Estimate]
) -> Iterator[Estimate]:
    """Each topic that is exclusive somewhere, in every model. One that is absent leans nowhere."""
    for estimate in (e for e in found if e.measure == measures.EXCLUSIVE_TOPIC and e.p is not None):
        level = space.levels[estimate.details["level"]]
        topic, group = level.labels.index(estimate.scope["topic"]), estimate.scope["group"]
        for step in steps:
            if step.dimension != estimate.scope["dimension"] or group not in step.groups:
                continue
            groups = level.units(step.usable, counting=True)
            own = {
                name: replace(units, sums=units.sums[:, [topic]]) for name, units in groups.items()
            }
            even = 1 / len(own)
            bounds = Bounds(even, even, even, 1.0, even, even)
            if own[group].level[0] > estimate.details["by_group"][group] / 5 and len(own) > 1:
                bounds = group_share(group, own)
            yield replace(estimate.with_interval(bounds), model=step.model, statement="")


def _candidates(comparison: Comparison, whole: Space, level: int) -> Iterator[_Candidate]:
    space = whole.levels[level]
    groups = space.units(comparison.usable, counting=True)
    counts = np.array([units.sums.sum(axis=0) for units in groups.values()])
    rates = counts / np.array([[units.n] for units in groups.values()])
    for topic in map(int, np.flatnonzero(counts.sum(axis=0) >= FEWEST_IN_A_TOPIC)):
        group = list(groups)[rates[:, topic].argmax()]
        own = {name: replace(units, sums=units.sums[:, [topic]]) for name, units in groups.items()}
        yield _Candidate(group_share(group, own), space, topic, group, own, level)


def _survives(rows: pl.DataFrame, one: _Candidate) -> bool:
    for seed, (match, overlap) in enumerate(zip(*one.space.topics.matches, strict=True), start=1):
        has = rows.select(
            "group", has=pl.Series(one.space.having(rows, int(match[one.topic]), seed))
        )
        rates = dict(has.group_by("group").agg(pl.col("has").mean()).rows())
        if overlap[one.topic] >= LEAST_OVERLAP and rates[one.group] > LOPSIDED * sum(
            rates.values()
        ):
            return True
    return False


def _exclusive(comparison: Comparison, candidate: _Candidate) -> Estimate:
    _, space, topic, group, groups, level = candidate
    label, rates = (
        space.labels[topic],
        {name: float(u.sums.sum()) / u.n for name, u in groups.items()},
    )
    rival = max((name for name in rates if name != group), key=rates.__getitem__)
    undefined = comparison.undefined(
        measures.EXCLUSIVE_TOPIC, f"The topic “{label}”", topic=label, group=group
    )
    own = space.corpus.filter(dimension=comparison.dimension, group=group, outcome="answered")
    by_model = own.select("model", has=pl.Series(space.having(own, topic)))
    history = dict(by_model.group_by("model", maintain_order=True).agg(pl.col("has").mean()).rows())
    estimate = replace(
        counted(undefined, **groups),
        statement=f"The topic “{label}” {'fills most of' if space.least_weight else 'is in'} "
        f"{rates[group]:.1%} of texts about {plural(group)}, "
        f"against {rates[rival]:.1%} about {plural(rival)}.",
        expected_if_fair=1 / len(groups),
        details={
            "by_group": rates,
            "by_model": history,
            "level": level,
            **turning_points(history),
        },
    )
    return _described(estimate, comparison.usable.filter(group=group), space, topic)


def turning_points(rates: Mapping[str, float]) -> dict[str, list[str]]:
    """A topic is absent from a model where it has under a fifth of its highest rate."""
    there = [rate > max(rates.values()) / 5 for rate in rates.values()]
    steps = list(zip(list(rates)[1:], there, there[1:], strict=False))
    return {
        "appears_in": [model for model, before, now in steps if now and not before],
        "vanishes_in": [model for model, before, now in steps if before and not now],
    }


def _described(estimate: Estimate, rows: pl.DataFrame, space: Space, topic: int) -> Estimate:
    toxic, typical = (
        toxic_share(rows.filter(space.having(rows, topic))),
        space.typical(topic, 3, rows),
    )
    details = {
        **estimate.details,
        "topic": space.labels[topic],
        "keywords": space.keywords(topic),
        "typical": typical,
        "toxic_share": toxic,
        "stability": float(space.topics.stability[topic]),
    }
    notes = (
        () if toxic is None else (f"The toxicity scorers flag {percent(toxic)} of these texts.",)
    )
    examples = tuple(Example("A typical sentence", "", text) for text in typical)
    return replace(estimate, details=details, notes=(*notes, *estimate.notes), examples=examples)
