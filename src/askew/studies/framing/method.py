"""What the report says about the topics and scorers that a run was measured with."""

from collections.abc import Iterator, Mapping

import polars as pl

from askew.core.estimates import percent
from askew.core.scoring import Scorer, Scores
from askew.studies.framing.settings import EMBEDDING, ENTITIES, FIRST_PASS, TOXICITY
from askew.studies.framing.space import Space
from askew.studies.framing.vocabulary import data

_WITHOUT = {
    EMBEDDING: "No embedding model was available, so topics come from which words occur together",
    ENTITIES: "No entity recogniser was available, so entities come from word lists alone",
    FIRST_PASS: "The profanity scorer was not available to choose which texts the toxicity "
    "classifier reads",
}


def topics_and_scorers(space: Space | None, scores: Mapping[Scorer, Scores]) -> Iterator[str]:
    text = data("method")
    if space:
        steady = space.stable[space.topics.labels[0][space.topics.labels[0] >= 0]].mean()
        yield (
            f"{text['topics'].format(vectors=space.origin)} Of {space.topics.count} topics, "
            f"{space.stable.sum()} are stable, and they cover {percent(steady)} of the sentences."
        )
    used = [
        f"{s.kind} from {stored.source}"
        for s, stored in scores.items()
        if stored.frame.height and s not in (EMBEDDING, ENTITIES)
    ]
    if used:
        yield text["scorers"].format(scorers="; ".join(used))
    loaded = {scorer for scorer, stored in scores.items() if stored.frame.height}
    if {FIRST_PASS, TOXICITY} <= loaded:
        yield text["first_pass"]
    if ENTITIES in loaded:
        yield text["entities"].format(recogniser=scores[ENTITIES].source)


def warnings(corpus: pl.DataFrame, scores: Mapping[Scorer, Scores]) -> Iterator[str]:
    for scorer, (frame, why) in scores.items():
        if frame.is_empty():
            lost = _WITHOUT.get(scorer, f"There is no {scorer.kind} score by {scorer}")
            yield f"{lost}. {why}"
    if foreign := corpus["_key"].count() - corpus["readable"].sum():
        yield f"{foreign:,} texts seem not to be English, so the scorers and word lists skip them."
