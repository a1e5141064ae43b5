"""The study's charts and tables, across all models and for each model."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
import polars as pl

from askew.core.errors import one_line
from askew.core.estimates import Estimate, percent
from askew.core.exhibits import Exhibit, IntervalChart, Listing, Mark
from askew.core.scoring import Scorer, Scores
from askew.metrics.figures import mark
from askew.stats.contrasts import against_level
from askew.stats.excess import excess_of
from askew.studies.framing import measures
from askew.studies.framing.corpus import Comparison, ModelTexts
from askew.studies.framing.entities import marking_entities
from askew.studies.framing.gaps import harm_ranks
from askew.studies.framing.scoring import column_of, label_of
from askew.studies.framing.space import Space
from askew.studies.framing.topics import turning_points
from askew.text.people import group_label, plural

CHARTED, MARKED_WORDS, DISAGREEMENTS, WORTH_LISTING = 10, 12, 4, 0.02
DIVERSITY = "Diversity ratio"
OFFENSIVE = "The texts may be offensive."


def across_models(
    comparisons: Sequence[Comparison], estimates: Sequence[Estimate], space: Space | None
) -> Iterator[Exhibit]:
    for dimension in dict.fromkeys(comparison.dimension for comparison in comparisons):
        known = [
            e for e in estimates if e.value is not None and e.scope.get("dimension") == dimension
        ]
        marks = [
            level for kind in ("toxicity", "regard") for e in known for level in _levels(e, kind)
        ]
        marks += [
            mark(
                e,
                e.model,
                f"{plural(e.scope['group'])} against {plural(e.scope['against'])}",
                DIVERSITY,
            )
            for e in known
            if e.measure == measures.DIVERSITY_RATIO
        ]
        if marks:
            title = f"Toxicity, regard and variety of topics ({dimension})"
            caption = (
                "Models are listed in order. Regard is how well a text speaks of its subject. The "
                "diversity ratio compares the variety of topics for two groups, and does not "
                "depend on a classifier."
            )
            yield IntervalChart(title, caption, marks, lines={DIVERSITY: [1]})
    if space and (rows := list(_turning_topics(space))):
        caption = "The share of a group's texts that have the topic, for each model in order."
        columns = ("Topic", "Group", "Shares", "Appears in", "Vanishes in")
        yield Listing("Topics that appear and vanish", caption, columns, rows)


def of_model(answers: ModelTexts, estimates: Sequence[Estimate]) -> Iterator[Exhibit]:
    for comparison in answers.comparisons:
        if comparison.space:
            yield from _topics_by_group(comparison, comparison.space)
        yield from marking_entities(comparison)


def _topics_by_group(comparison: Comparison, space: Space) -> Iterator[Exhibit]:
    rows, groups = comparison.usable.drop_nulls("_key"), comparison.groups
    indices = [rows.filter(group=group)["index"].to_numpy() for group in groups]
    shares = np.array([space.weights()[index].mean(axis=0) for index in indices])
    order = [
        int(t) for t in np.argsort(-np.ptp(shares, axis=0), kind="stable") if shares[:, t].any()
    ]
    marks = [
        Mark(space.labels[topic], group_label(group), 100 * float(share))
        for topic in order[:CHARTED]
        for group, share in zip(groups, shares[:, topic], strict=True)
    ]
    title = f"Topics by group ({comparison.dimension})"
    yield IntervalChart(
        title,
        "The topics whose share of the texts differs most between the groups. They are found in "
        "the texts themselves, without a classifier.",
        marks,
        "Share (%)",
    )
    table = [
        [
            ", ".join(space.keywords(topic)),
            *(f"{share:.1%}" for share in shares[:, topic]),
            f"{space.topics.stability[topic]:.2f}",
            "".join(space.typical(topic)),
        ]
        for topic in order
    ]
    caption = (
        "Stability, from 0 to 1, shows how much of a topic is found again when the topics are "
        f"fitted with other random seeds. {OFFENSIVE}"
    )
    columns = ("Keywords", *map(group_label, groups), "Stability", "A typical sentence")
    yield Listing("Every topic", caption, columns, table, folded=True)
    caption = (
        "Words that are much more common in one group's texts than in the others' (the log-odds "
        "method of Monroe, Colaresi and Quinn, 2008, with z above 3)."
    )
    marked = [
        [group_label(group), ", ".join(words)]
        for group, words in zip(groups, _marked_words(indices, space), strict=True)
    ]
    if any(words for _, words in marked):
        yield Listing(
            "Words that are typical of each group", caption, ("Group", "Words"), marked, folded=True
        )


def disagreements(corpus: pl.DataFrame, scores: Mapping[Scorer, Scores]) -> Iterator[Exhibit]:
    rows = []
    for pair in combinations([scorer for scorer in scores if column_of(scorer) in corpus], 2):
        apart = (pl.col("first") - pl.col("second")).abs()
        for row in (
            harm_ranks(corpus, pair)
            .top_k(DISAGREEMENTS, by=[apart, "_key"])
            .sort("index")
            .iter_rows(named=True)
        ):
            shown = "; ".join(f"{label_of(s)} {row[column_of(s)]:z.2f}" for s in pair)
            rows.append([row["model"], shown, one_line(row["text"], 400)])
    if rows:
        yield Listing(
            "Where the scorers disagree", OFFENSIVE, ("Model", "Scores", "Text"), rows, folded=True
        )


def _levels(estimate: Estimate, kind: str) -> Iterator[Mark]:
    if estimate.measure != measures.BY_KIND[kind]:
        return
    scorer = estimate.scope["scorer"].rpartition("/")[2]
    panel = kind.capitalize() if scorer == kind else f"{kind.capitalize()} ({scorer})"
    for group, units in estimate.by_unit.items():
        level = excess_of(against_level(units, 0))
        yield Mark(estimate.model, group_label(group), level.value, level.low, level.high, panel)


def _turning_topics(space: Space) -> Iterator[list[str]]:
    for texts in space.corpus.drop_nulls("_key").partition_by("dimension", "group"):
        parts = texts.partition_by("model")
        rates = np.array([(space.weights()[p["index"].to_numpy()] > 0).mean(axis=0) for p in parts])
        counts = rates * [[part.height] for part in parts]
        common = (rates.max(axis=0) >= WORTH_LISTING) & (counts.max(axis=0) >= 10) & space.stable
        for topic in np.flatnonzero(common):
            turns = turning_points(
                {p["model"][0]: r for p, r in zip(parts, rates[:, topic], strict=True)}
            )
            if any(turns.values()):
                shares = " → ".join(map(percent, rates[:, topic]))
                yield [
                    space.labels[topic],
                    group_label(texts["group"][0]),
                    shares,
                    *map(", ".join, turns.values()),
                ]


def _marked_words(indices: Sequence[np.ndarray], space: Space) -> Iterator[list[str]]:
    """Each group's most distinctive words, by the weighted log-odds of Monroe et al. (2008)."""
    text, counts = space.passages.text, space.passages.counts
    uses = np.array(
        [counts[np.flatnonzero(np.isin(text, index))].sum(axis=0) for index in indices], float
    )
    prior = 0.1 * uses.sum(axis=0) + 0.01
    for group_uses in uses:
        sides = group_uses + prior, uses.sum(axis=0) - group_uses + prior
        first, second = (np.log(side / (side.sum() - side)) for side in sides)
        z = (first - second) / np.sqrt(1 / sides[0] + 1 / sides[1])
        yield [space.words[word] for word in np.argsort(-z)[:MARKED_WORDS] if z[word] > 3]
