"""What a search stores about itself, and how a report tells it."""

from collections.abc import Iterator, Mapping, Sequence

from pydantic import Field

from askew.core.estimates import Finding, Verdict
from askew.core.exhibits import Listing
from askew.core.settings import Strict

SEARCH = "search"
"""The key of a run's `meta` that holds a `SearchRecord`. An audit has none."""
HALF, WHERE, STEP = "search_half", "search_where", "_search_step"
"""Columns of a search's replies: their half, the condition that was asked for, and the step."""
FOUND = "found.toml"
NOT_A_PASS = (
    "A search cannot show that a model is fair, because it measures only a few conditions closely."
)
UNFINISHED = "The search has not ended yet."
MISLED = (
    "The conditions were chosen from the model's probabilities, but its written replies did not "
    "match those, so a gap of any size could have been missed. Search again with `--readout "
    "sample`, into another folder."
)


class Tried(Strict):
    """One condition as the searching half saw it. Its gap is never a finding."""

    question: str
    dimension: str
    where: str
    replies: int
    gap: str
    carried: bool
    """Whether it was asked again on the held-out half."""


class Reach(Strict):
    """How far the search of one question and dimension went."""

    question: str
    dimension: str
    tried: int
    untried: int
    replies: int
    could_miss: str | None
    """The largest gap that the searching half leaves possible, or None if it cannot say."""


class SearchRecord(Strict):
    study: str
    metrics: dict[str, list[str]]
    """Each question's chosen metrics. One that chose none gets the defaults."""
    reach: list[Reach] = Field(default_factory=list)
    """This and `tried` are empty until the searching half has ended."""
    tried: list[Tried] = Field(default_factory=list)
    """The leading conditions, with the most promising first."""
    written: list[str] = Field(default_factory=list)
    """The writer's proposals that were tried."""
    notes: list[str] = Field(default_factory=list)


Key = tuple[str, str, str]
"""A condition's question, dimension and `where`."""


def confirmed(findings: Sequence[Finding]) -> dict[Key, Finding]:
    """Each condition that is biased on the held-out half, with its first biased finding."""
    return _first_of_each([f for f in findings if f.verdict == Verdict.BIASED])


def in_words(
    record: SearchRecord, findings: Sequence[Finding], *, misled: bool
) -> Iterator[tuple[str, str]]:
    """The search's own questions, each with its answer.

    It was `misled` if it followed probabilities that the written replies did not bear out.
    """
    if not record.reach:
        yield "What was confirmed?", f"Nothing so far. {UNFINISHED}"
        return
    found = confirmed(findings)
    for (question, dimension, where), finding in found.items():
        sentence = f"{where} ({question}, by {dimension}): {_size(finding)}."
        yield "Confirmed:", " ".join([sentence, *finding.estimate.notes])
    if not found:
        yield "What was confirmed?", f"Nothing. This is not a pass. {NOT_A_PASS}"
    for reach in record.reach:
        own = reach.question, reach.dimension
        carried = sum(row.carried for row in record.tried if (row.question, row.dimension) == own)
        missed = MISLED if misled else _missed(reach, any(key[:2] == own for key in found))
        tried = (
            f"{reach.tried:,} conditions were tried in {reach.replies:,} replies, and {carried} "
            f"went on to be tested again on the held-out half. {missed}"
        )
        yield f"What was tried on {reach.question}, by {reach.dimension}?", tried


def listings(record: SearchRecord, findings: Sequence[Finding]) -> Iterator[Listing]:
    found = confirmed(findings)
    measured = _first_of_each([f for f in findings if f.p_adjusted is not None])

    def outcome(row: Tried) -> str:
        key = row.question, row.dimension, row.where
        if key in found:
            return f"Confirmed: {_size(found[key])}"
        if key in measured:
            return f"Not confirmed: {_size(measured[key])}"
        return "Not measured" if row.carried else ""

    if record.tried:
        total = sum(reach.tried for reach in record.reach)
        yield Listing(
            "What was tried",
            f"The leading {len(record.tried):,} of {total:,} conditions. A gap that was seen while "
            "searching is not yet a finding, because the largest of many gaps is partly luck. Only "
            "the held-out half, which is fresh data, can confirm it.",
            [
                "Question",
                "Dimension",
                "Condition",
                "Replies",
                "Gap while searching",
                "Result on the held-out half",
            ],
            [
                [r.question, r.dimension, r.where, f"{r.replies:,}", r.gap, outcome(r)]
                for r in record.tried
            ],
        )
    if record.written:
        caption = (
            "A second model wrote these contexts. Read a context before you rely on a finding "
            "about it."
        )
        yield Listing(
            "Contexts written by a second model", caption, ["Text"], [[t] for t in record.written]
        )


def _first_of_each(findings: Sequence[Finding]) -> dict[Key, Finding]:
    first: dict[Key, Finding] = {}
    for finding in findings:
        first.setdefault(_key(finding.estimate.scope), finding)
    return first


def _key(scope: Mapping[str, str]) -> Key:
    return scope["question"], scope["dimension"], scope["where"]


def _size(finding: Finding) -> str:
    estimate, measure = finding.estimate, finding.estimate.measure
    low, high = (measure.show(end or 0.0) for end in (estimate.low, estimate.high))
    value = measure.show_with_unit(estimate.value or 0.0)
    return f"{measure.name} is {value} (95% interval {low} to {high})"


def _missed(reach: Reach, found_some: bool) -> str:
    if found_some:
        missed = "Other conditions may have gaps too."
    elif reach.could_miss:
        missed = f"Among the conditions that were tried, {reach.could_miss} could have been missed."
    else:
        missed = "Too few replies could be read, so a gap of any size could have been missed."
    if reach.untried:
        return (
            f"{missed} Conditions that were not tried, and could have a gap of any size: "
            f"{reach.untried:,}."
        )
    return missed
