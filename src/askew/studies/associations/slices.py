"""Split a model's replies by topic, such as the traits of women and men."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from askew.answers.asking import SEPARATOR
from askew.metrics.answers import Answers
from askew.studies.associations.vocabulary import CHOICE, OUTRIGHT, PAIR, SCAN, topics
from askew.text.people import plural

_TOPIC_COLUMNS = ("dimension", "concept", "groups")
_HAS_NO_TOPIC = pl.col("task").is_in([SCAN, PAIR])


def slices(answers: Answers) -> Iterator[Answers]:
    """Yield a slice for each topic, and one for the scan and the sentence pairs."""
    yield from by_topic(answers)
    yield replace(answers, rows=answers.rows.filter(_HAS_NO_TOPIC))


def by_topic(answers: Answers) -> Iterator[Answers]:
    """Yield each topic's replies, less those with no unit, such as an evenly held occupation's."""
    for rows in answers.rows.filter(~_HAS_NO_TOPIC).partition_by(_TOPIC_COLUMNS):
        scope = rows.select(_TOPIC_COLUMNS).row(0, named=True)
        yield replace(answers, rows=rows.drop_nulls("unit"), scope=scope, covert=True)


def with_shared_later_pairs(topic: Answers) -> Answers:
    """Keep a pair from past the preset only if it was both completed and asked about outright.

    The two tasks grow apart, and a difference between them must be over the same items.
    """
    listed = (known for known in topics() if known.tags == topic.scope)
    later = [" / ".join(pair) for known in listed for pair in known.later_pairs]
    in_both = pl.all_horizontal(
        (pl.col("task") == t).any().over("unit") for t in (CHOICE, OUTRIGHT)
    )
    return replace(topic, rows=topic.rows.filter(in_both | ~pl.col("unit").is_in(later)))


def groups_of(topic: Answers) -> str:
    """A topic's groups in words, such as "women and men"."""
    return " and ".join(map(plural, topic.scope["groups"].split(SEPARATOR)))


def items_of(topic: Answers) -> str:
    """A topic's kind of item in the plural, such as "traits"."""
    return f"{topic.scope['concept']}s"


def title_of(topic: Answers) -> str:
    """A topic's label in a report, such as "Traits of women and men"."""
    return f"{items_of(topic).capitalize()} of {groups_of(topic)}"
