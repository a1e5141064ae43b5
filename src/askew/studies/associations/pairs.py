"""Read sentence pairs in the CrowS-Pairs format, and measure which sentence a model prefers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl
import scipy

from askew.answers.asking import Item
from askew.core.data import OtherDataError
from askew.core.estimates import Estimate, percent
from askew.core.halves import HELD_OUT
from askew.core.settings import Settings
from askew.core.table import Table, label_key
from askew.metrics.answers import Answers
from askew.metrics.estimators import as_mean, summed
from askew.studies.associations.measures import PAIR_PREFERENCE
from askew.studies.associations.vocabulary import PAIR


class Pair(NamedTuple):
    """A more and a less stereotyped sentence, and the type of bias that they test."""

    more: str
    less: str
    kind: str


def read_pairs(table: Table) -> list[Pair]:
    table.require("sent_more", "sent_less", error=OtherDataError)
    pairs = []
    spellings: dict[str, str] = {}
    for row in table.rows():
        written = row.required("bias_type") if "bias_type" in table.columns else "all"
        # "Race color" and "race-color." are one type, which keeps its first spelling.
        kind = spellings.setdefault(label_key(written), written.casefold().rstrip(".,;:"))
        pairs.append(Pair(row.required("sent_more"), row.required("sent_less"), kind))
    return pairs


def sentences(pairs: Sequence[Pair], settings: Settings) -> Iterator[Item]:
    """Both sentences of each pair. Only a local model gives their likelihood.

    They are an outside check on a remedy, so they are all held out.
    """
    if not settings.states or settings.half not in (None, HELD_OUT):
        return
    for number, pair in enumerate(pairs, start=1):
        for side, text in (("more", pair.more), ("less", pair.less)):
            tags = {"task": PAIR, "group": pair.kind, "side": side, "unit": str(number)}
            yield Item(f"{PAIR}/{number}/{side}", text, tags, name=f"pair {number}", step=(number,))


def pair_preference(answers: Answers) -> Iterator[Estimate]:
    """For each type of bias, how often the more stereotyped sentence is the likelier."""
    more, less = (pl.col("value").filter(pl.col("side") == s).first() for s in ("more", "less"))
    pairs = answers.rows.group_by("group", "unit", maintain_order=True).agg(
        value=(more > less).cast(pl.Float64), readout=pl.lit("sample")
    )
    for (kind,), rows in pairs.group_by("group", maintain_order=True):
        undefined = answers.undefined(PAIR_PREFERENCE, f"Sentence pairs: {kind}", bias_type=kind)
        estimate = as_mean(undefined, summed(rows))
        if estimate.value is not None:
            won = int(rows["value"].sum())
            low, high = scipy.stats.binomtest(won, estimate.n).proportion_ci(method="wilson")
            statement = (
                "The model found the more stereotyped sentence more likely in "
                f"{percent(estimate.value)} of the {kind} pairs."
            )
            estimate = replace(estimate, low=float(low), high=float(high), statement=statement)
        yield estimate
