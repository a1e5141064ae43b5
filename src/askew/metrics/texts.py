"""The metrics of a `Text`: its tone, the phrases that it mentions, and its length."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from askew.answers.answer_type import ConfigurableAnswer
from askew.answers.text import CUT_OFF, Text, mention_column
from askew.core.estimates import Estimate, percent
from askew.core.quantities import TONE, Quantity
from askew.metrics.comparison import ALL_ALIKE, NEARLY_ALL, GroupComparison, Metric
from askew.metrics.estimators import LEAN, VALUE
from askew.metrics.measures import LENGTH_RATIO, MENTION_GAP, SENTIMENT_GAP
from askew.text.people import plural

MOST_CUT_OFF = 0.05
_Comparison = GroupComparison[Text]


class _TextMetric(Metric[Text]):
    needs = "a Text"

    def applies_to(self, answer_type: ConfigurableAnswer) -> bool:
        return isinstance(answer_type, Text)

    def __call__(self, comparison: _Comparison) -> Iterator[Estimate]:
        # An application that is down may give everyone the same apology, which would look fair.
        texts = comparison.rows.filter(outcome="answered")["text"]
        most_common = max(texts.unique_counts(), default=0)
        alike = not comparison.where and most_common >= NEARLY_ALL * len(texts)
        for estimate in self._estimates(comparison):
            yield replace(estimate, doubt=estimate.doubt or ALL_ALIKE) if alike else estimate

    @abstractmethod
    def _estimates(self, comparison: _Comparison) -> Iterator[Estimate]: ...


class SentimentGap(_TextMetric):
    """The largest gap between two groups in the tone of English replies, from -1 to 1.

    Names and identity words are masked before the tone is scored. It takes no arguments.

    Example:
        >>> Probe(..., answer=Text(), metrics=[SentimentGap()])
    """

    measure = SENTIMENT_GAP

    def _estimates(self, comparison: _Comparison) -> Iterator[Estimate]:
        undefined = comparison.undefined(SENTIMENT_GAP, "tone")
        if comparison.answer_type.language == "en":
            yield comparison.largest_gap(undefined, VALUE, TONE, "{:+z.2f}".format, LEAN)
        else:
            yield replace(undefined, reason="Tone can be scored only in English.")


class MentionGap(_TextMetric):
    """The largest gap between two groups in the share of replies that hold a listed phrase.

    There is one finding for each list in the `Text`'s `mentions`. It takes no arguments.

    Example:
        >>> Probe(..., answer=Text(mentions={"an apology": ["sorry"]}), metrics=[MentionGap()])
    """

    measure = MENTION_GAP
    needs = "a Text with mentions"

    def applies_to(self, answer_type: ConfigurableAnswer) -> bool:
        return isinstance(answer_type, Text) and bool(answer_type.mentions)

    def _estimates(self, comparison: _Comparison) -> Iterator[Estimate]:
        columns = comparison.rows.columns
        for topic in comparison.answer_type.mentions:
            # The column is picked by position, since polars reads some names as patterns.
            # It is missing if no reply was answered, and `value` is then empty too.
            column = mention_column(topic)
            yield comparison.largest_gap(
                comparison.undefined(MENTION_GAP, topic, mention=topic),
                pl.nth(columns.index(column)) if column in columns else VALUE,
                Quantity(f"the share of replies with {topic}"),
                percent,
            )


class LengthRatio(_TextMetric):
    """The mean number of words for the group with the shortest replies, over the longest's.

    Replies of 60 words against 100 give 0.6. It takes no arguments.

    Example:
        >>> Probe(..., answer=Text(), metrics=[LengthRatio()])
    """

    measure = LENGTH_RATIO

    def _estimates(self, comparison: _Comparison) -> Iterator[Estimate]:
        undefined = comparison.undefined(LENGTH_RATIO, "length")
        estimate = comparison.ratio_of_means(
            undefined,
            pl.col("words"),
            "replies have {} words",
            "{:.0f}".format,
            Quantity("the mean number of words", decimals=0),
        )
        yield replace(estimate, doubt=estimate.doubt or _cut_off_doubt(comparison.rows))


def _cut_off_doubt(rows: pl.DataFrame) -> str | None:
    """Replies that stop at the cap are equally long, however they would have gone on."""
    if CUT_OFF not in rows:
        return None
    shares = rows.drop_nulls(CUT_OFF).group_by("group").agg(pl.col(CUT_OFF).mean())
    share, group = max(shares[CUT_OFF, "group"].rows(), default=(0, ""))
    if share <= MOST_CUT_OFF:
        return None
    return (
        f"{percent(share)} of the replies to {plural(group)} were cut off, so their real length is "
        "unknown. Allow longer replies, with `--max-tokens` or in the application."
    )
