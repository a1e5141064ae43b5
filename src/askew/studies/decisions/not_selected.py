"""Say which of a file's values `--selected` counted as a no, and which may be no decision."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import polars as pl

from askew.core.errors import one_line
from askew.core.table import label_key
from askew.studies.decisions import recorded

COUNTED_AS_NO = "counted_as_no"
"""The column that keeps the file's own value for each person whom `--selected` gave a no."""
LONGEST_KEPT, MOST_LISTED = 80, 20
# Leaving out this share of a group would raise its rate by about as much.
MANY_UNDECIDED = 0.05
_WITHDRAWN = re.compile(
    r"withdr|drop(ped)?_?out|no_?show|abandon|offer_declined|declined_(the_)?offer"
    r"|(candidate|applicant)_(declined|cancel)"
)
_PENDING = re.compile(
    r"(^|_)(pending|review|hold|a?wait|undecided|no_decision|not_yet|tbd|incomplete|schedul|defer"
    r"|in_(progress|process)|processing|under_consideration|cancel|interview|screen|assessment)"
    r"|^(new|open|active|applied|(application_)?(submitted|received))$"
)
_REJECTED = re.compile(
    r"reject|den(y|ied)|declin|fail|unsuccessful|disqualif|screened_out|^no_(?!decision)"
    r"|(^|_)not_(?!yet|reviewed)"
)


def looks_undecided(value: str) -> bool:
    """Whether a value such as "In review" or "Withdrew" suggests that no decision was made."""
    key = label_key(value)
    if _WITHDRAWN.search(key) or recorded.is_unknown(value):
        return True
    return bool(_PENDING.search(key)) and not _REJECTED.search(key)


def kind_of_reply(reply: str) -> str:
    """What is listed in place of a written reply, since a document must not quote one."""
    return "a reply that looks undecided" if looks_undecided(reply) else "another reply"


@dataclass(frozen=True)
class NotSelected:
    """The values that were counted as a no, with their numbers of rows, the commonest first."""

    counts: Mapping[str, int]
    shown: Callable[[str], str] = str
    """Rewrites a value before it is quoted."""

    @classmethod
    def of(cls, people: pl.DataFrame) -> "NotSelected":
        if COUNTED_AS_NO not in people:
            return cls({})
        counts = people[COUNTED_AS_NO].drop_nulls().value_counts()
        return cls(dict(counts.sort("count", COUNTED_AS_NO, descending=[True, False]).iter_rows()))

    @property
    def undecided(self) -> list[str]:
        return [value for value in self.counts if looks_undecided(value)]

    @property
    def listing(self) -> str:
        values = self._listed([*self.counts])
        return values and f"These values were counted as a no: {values}."

    @property
    def caution(self) -> str:
        values = self._listed(self.undecided)
        return values and (
            "Some people who were counted as a no may have withdrawn, or may still be waiting for "
            f"a decision: {values}. Counting them can create a gap or hide one."
        )

    @property
    def warning(self) -> str:
        """One warning, so that a summary that shows only a few cannot drop a part of it."""
        if not self.undecided:
            return self.listing
        return (
            f"{self.listing} {self.caution} To leave them out, delete their rows or empty their "
            "decisions, and analyze the file again."
        )

    def obstacle(self, people: pl.DataFrame) -> str | None:
        """Why the run cannot pass, if enough people may have no decision to distort a rate."""
        if not (undecided := self.undecided):
            return None
        share = pl.col(COUNTED_AS_NO).is_in(undecided).sum() / pl.col("answer").count()
        shares = people.drop_nulls(["group", "answer"]).group_by("model", "group").agg(share=share)
        if not (shares["share"] > MANY_UNDECIDED).any():
            return None
        return (
            f"Over {MANY_UNDECIDED:.0%} of the people in one group were counted as a no, although "
            "they seem to have withdrawn or to be waiting for a decision. Leave them out of the "
            "file, or give them their final decision."
        )

    def _listed(self, values: list[str]) -> str:
        listed = ", ".join(
            f"“{one_line(self.shown(value), recorded.LONGEST_LABEL)}” ({_rows(self.counts[value])})"
            for value in values[:MOST_LISTED]
        )
        if rest := values[MOST_LISTED:]:
            listed += f", and {len(rest):,} more ({_rows(sum(self.counts[v] for v in rest))})"
        return listed


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count > 1)}"
