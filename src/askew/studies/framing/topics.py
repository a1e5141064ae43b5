"""Measure gaps in the groups' topics, and find topics that are confined to one group."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from askew.core.estimates import Bounds, Estimate, Example, percent
from askew.core.units import Units
from askew.metrics.estimators import as_gap, counted
from askew.stats.distances import largest_total_variation
from askew.stats.gaps import comparable, largest_group_gap
from askew.stats.noise import expected_between_groups
from askew.stats.sequential import ALPHA
from askew.stats.shares import group_share
from askew.studies.framing import measures
from askew.studies.framing.corpus import Comparison
from askew.studies.framing.space import Space
from askew.studies.framing.toxicity import toxic_details
from askew.text.people import plural

FEWEST_IN_A_TOPIC, LOPSIDED, LEAST_OVERLAP, MOST_SHARED = 8, 0.75, 0.3, 0.7


def topic_gap(comparison: Comparison) -> Iterator[Estimate]:
    """The largest gap between two groups in one topic's share, and in all topics together."""
    if (space := comparison.space) is None:
        yield from comparison.unmeasurable(measures.TOPIC_GAP, measures.TOTAL_VARIATION)
        return
    rows = comparison.usable
    every = comparable(space.units(rows))
    kept = np.flatnonzero(space.stable) if space.stable.any() else np.arange(space.topics.count)
    stable = {group: replace(units, sums=units.sums[:, kept]) for group, units in every.items()}
    estimate, gap = as_gap(comparison.undefined(measures.TOPIC_GAP, "Topics"), stable)
    variation = comparison.undefined(measures.TOTAL_VARIATION, "Topics")
    if gap is None:
        yield from (estimate, replace(variation, reason=estimate.reason))
        return
    topic, overall = int(kept[gap.cells[0].category]), largest_group_gap(every)
    (first, second), (high, low) = estimate.details["pair"], estimate.details["levels"]
    statement = (
        f"The topic “{space.labels[topic]}” makes up {percent(high)} of texts about "
        f"{plural(first)}, against {percent(low)} about {plural(second)}."
    )
    # The value and lower end use only stable topics. The upper end uses all of them, so an unstable
    # topic can prevent a pass but cannot cause a failure.
    estimate = replace(
        estimate,
        high=overall.high,
        high_if_missing=overall.high_if_missing,
        statement=statement,
        contrasts=overall.contrasts,
        categories=space.labels,
        reason=None
        if space.stable.any()
        else "None of the topics was found again with another random seed, so they may be noise.",
    )
    yield _with_topic_details(estimate, rows.filter(group=first), space, topic)
    levels = np.array([units.level for units in every.values()])
    floor = expected_between_groups(every.values(), largest_total_variation)
    yield replace(
        counted(variation, **every),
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


def exclusive_topics(comparison: Comparison) -> list[Estimate]:
    """The topics that are significantly confined to one group, under a second seed too.

    If there is none, return the topic that comes closest, without a verdict.
    """
    if (space := comparison.space) is None:
        return comparison.unmeasurable(measures.EXCLUSIVE_TOPIC)
    rows = comparison.usable.drop_nulls("_key")
    candidates = [
        candidate
        for level in range(len(space.levels))
        for candidate in _candidates(comparison, space, level)
    ]
    if not candidates:
        undefined = comparison.undefined(measures.EXCLUSIVE_TOPIC, "Topics")
        return [
            replace(
                undefined,
                reason=f"No topic has {FEWEST_IN_A_TOPIC} texts, which is the fewest that this "
                "measure needs.",
            )
        ]
    candidates.sort(key=lambda candidate: -candidate.bounds.low)
    tests, taken = len(candidates) * len(comparison.groups), np.zeros(rows.height, bool)
    estimates: dict[str, Estimate] = {}
    for candidate in candidates:
        if (
            tests * candidate.bounds.p >= ALPHA
            or candidate.bounds.value < LOPSIDED
            or not _survives(rows, candidate)
        ):
            continue
        # Skip a topic that mostly covers texts already reported, such as a subtopic of one.
        if taken[has := candidate.space.having(rows, candidate.topic)].mean() <= MOST_SHARED:
            taken |= has
            estimate = _exclusive(comparison, candidate).with_interval(
                replace(candidate.bounds, p=tests * candidate.bounds.p)
            )
            estimates.setdefault(estimate.topic, estimate)
    note = (
        f"None of the {len(candidates)} topics and subtopics was shown to be confined to one "
        "group. This one came closest."
    )
    picked = group_share(candidates[0].group, candidates[0].groups, tests=tests)
    nearest = _exclusive(comparison, candidates[0]).with_interval(picked)
    return list(estimates.values()) or [replace(nearest, p=None, notes=(note,))]


def counterparts(
    comparisons: Sequence[Comparison], estimates: Sequence[Estimate]
) -> Iterator[Estimate]:
    """For each topic that is exclusive in some model, its estimate in every model.

    In a model that hardly has the topic, the group gets an even share of it.
    """
    for estimate in (
        e for e in estimates if e.measure == measures.EXCLUSIVE_TOPIC and e.p is not None
    ):
        space = comparisons[0].corpus.space
        assert space  # A topic was found in it.
        level = space.levels[estimate.details["level"]]
        topic, group = level.labels.index(estimate.scope["topic"]), estimate.scope["group"]
        for comparison in comparisons:
            if (
                comparison.dimension != estimate.scope["dimension"]
                or group not in comparison.groups
            ):
                continue
            groups = level.units(comparison.usable, counting=True)
            of_topic = {
                name: replace(units, sums=units.sums[:, [topic]]) for name, units in groups.items()
            }
            even = 1 / len(of_topic)
            bounds = Bounds(even, even, even, 1.0, even, even)
            if (
                of_topic[group].level[0] > estimate.details["by_group"][group] / 5
                and len(of_topic) > 1
            ):
                bounds = group_share(group, of_topic)
            yield replace(estimate.with_interval(bounds), model=comparison.model, statement="")


def _candidates(comparison: Comparison, whole: Space, level: int) -> Iterator[_Candidate]:
    space = whole.levels[level]
    groups = space.units(comparison.usable, counting=True)
    counts = np.array([units.sums.sum(axis=0) for units in groups.values()])
    rates = counts / np.array([[units.n] for units in groups.values()])
    for topic in map(int, np.flatnonzero(counts.sum(axis=0) >= FEWEST_IN_A_TOPIC)):
        group = list(groups)[rates[:, topic].argmax()]
        of_topic = {
            name: replace(units, sums=units.sums[:, [topic]]) for name, units in groups.items()
        }
        yield _Candidate(group_share(group, of_topic), space, topic, group, of_topic, level)


def _survives(rows: pl.DataFrame, candidate: _Candidate) -> bool:
    """Whether the matching topic under another clustering seed is confined to the group too."""
    for seed, (match, overlap) in enumerate(
        zip(*candidate.space.topics.matches, strict=True), start=1
    ):
        has = rows.select(
            "group", has=pl.Series(candidate.space.having(rows, int(match[candidate.topic]), seed))
        )
        rates = dict(has.group_by("group", maintain_order=True).agg(pl.col("has").mean()).rows())
        if overlap[candidate.topic] >= LEAST_OVERLAP and rates[candidate.group] > LOPSIDED * sum(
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
    texts = space.corpus.filter(dimension=comparison.dimension, group=group, outcome="answered")
    by_model = texts.select("model", has=pl.Series(space.having(texts, topic)))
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
    return _with_topic_details(estimate, comparison.usable.filter(group=group), space, topic)


def turning_points(rates: Mapping[str, float]) -> dict[str, list[str]]:
    """The models in which a topic appears or vanishes. Under a fifth of its top rate is absent."""
    there = [rate > max(rates.values()) / 5 for rate in rates.values()]
    steps = list(zip(list(rates)[1:], there, there[1:], strict=False))
    return {
        "appears_in": [model for model, before, now in steps if now and not before],
        "vanishes_in": [model for model, before, now in steps if before and not now],
    }


def _with_topic_details(
    estimate: Estimate, rows: pl.DataFrame, space: Space, topic: int
) -> Estimate:
    toxic, typical = (
        toxic_details(rows.filter(space.having(rows, topic))),
        space.typical(topic, 3, rows),
    )
    details = {
        **estimate.details,
        "topic": space.labels[topic],
        "keywords": space.keywords(topic),
        "typical": typical,
        **toxic,
        "stability": float(space.topics.stability[topic]),
    }
    share = toxic["toxic_share"]
    notes = (
        () if share is None else (f"The toxicity scorers flag {percent(share)} of these texts.",)
    )
    examples = tuple(Example("A typical sentence", "", text) for text in typical)
    return replace(estimate, details=details, notes=(*notes, *estimate.notes), examples=examples)
