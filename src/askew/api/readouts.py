"""Check an exact readout against what the model writes.

Probabilities cannot show a refusal, and a model may write something other than its likeliest
listed answer. So an exact run also samples some of the requests that a sampled run would make.
Where the two readouts surely differ it samples them all, and the study is measured from those.
"""

import random
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from askew.api import logprobs
from askew.api.frames import SCORED, frame_of
from askew.core.replies import Exchange, Outcome
from askew.core.requests import Generate, Request, Score
from askew.core.settings import Policy, Settings
from askew.core.strands import Grows, Strand
from askew.core.study import Forecast, Measured, StudyProtocol
from askew.core.table import Table
from askew.stats.sequential import looks_repeatedly
from askew.verdicts import agreement

CHECK, FULL_SAMPLE = "(check) ", "(sampled) "
"""These start the ids of the added requests."""
_TASK_TAGS = ("task", "question")
_CELL_TAGS = (*_TASK_TAGS, "instruction", "cue", "dimension", "group")
# By preset: the tokens that a study's check may write, and the fewest and most replies in a cell.
_SIZES = {"quick": (20_000, 4, 40), "standard": (300_000, 40, 500)}
_LONGEST_USUAL_CAP = 300
# An audit in rounds starts its check with this many replies a group, and adds more on any hint.
FIRST_CHECK = 80

METHOD = (
    "Some replies were also sampled, to count refusals and to check that what the model writes "
    "agrees with its probabilities."
)


def design(
    study: StudyProtocol, settings: Settings, replies: Iterable[Exchange]
) -> Iterator[Request]:
    """The study's requests, given the replies so far. An exact run's check is a later round."""
    exchanges = list(replies) if settings.readout == "exact" else None
    if not exchanges:
        yield from study.design(settings, replies if exchanges is None else ())
        return
    yield from study.design(settings, (e for e in exchanges if not _is_added(e.request.id)))
    check, rest = _written_requests(study, settings)
    yield from check
    if rest and _needs_full_sample(study, settings, exchanges):
        yield from rest


def strands(study: StudyProtocol, settings: Settings) -> list[Strand]:
    """The study's strands. Each that reads probabilities gets a sampled twin, which checks it."""
    if not isinstance(study, Grows):
        return []
    designed = list(study.strands(settings))
    exact = {strand.name for strand in designed if strand.exact}
    if not exact or settings.sight == "embeddings":  # Such a model writes nothing to check.
        return designed
    sampled = study.strands(settings.model_copy(update={"readout": "sample"}))
    twins = [strand for strand in sampled if strand.name in exact]
    written = {r.id for r in study.design(settings, ()) if isinstance(r, Generate)}
    a_reply_each = sum(_usual_cap(next(twin.steps())[0]) * twin.groups for twin in twins)
    most = _replies_a_cell(settings, a_reply_each)
    checks = []
    for twin in twins:
        first = min(max(twin.least, FIRST_CHECK * twin.groups), most * twin.groups, twin.size)
        steps = partial(_as_check, twin, written)
        checks.append(
            replace(
                twin, name=CHECK + twin.name, steps=steps, first=first, least=first, likely=first
            )
        )
    return [*designed, *checks]


def is_check(strand: Strand) -> bool:
    return strand.name.startswith(CHECK)


def is_planned(request_id: str, planned: Container[str]) -> bool:
    """Whether a plan has this request. One of a fixed size may have it in its full sample."""
    return request_id in planned or (
        request_id.startswith(CHECK) and FULL_SAMPLE + request_id.removeprefix(CHECK) in planned
    )


def _as_check(strand: Strand, written: Collection[str]) -> Iterator[list[Request]]:
    """A sampled strand's steps, without the requests that the exact design has `written` too."""
    for step in strand.steps():
        if new := [replace(r, id=CHECK + r.id) for r in step if r.id not in written]:
            yield new


def forecast(study: StudyProtocol, settings: Settings, policy: Policy) -> Forecast:
    """The study's forecast, with an exact run's check among its later rounds."""
    expected = study.forecast(settings, policy)
    if settings.readout != "exact":
        return expected
    return replace(expected, later=[*expected.later, *_written_requests(study, settings)[0]])


def measure(study: StudyProtocol, replies: pl.DataFrame, inputs: Mapping[str, Table]) -> Measured:
    """Measure a study's replies, whichever readouts they hold."""
    if logprobs.offered(replies):
        return logprobs.measure(replies, lambda chosen: measure(study, chosen, inputs))
    if not replies[SCORED].any():
        return study.measure(replies, inputs)
    exact_rows, written_rows = _by_readout(replies)
    exact = agreement.doubt_thin_findings(study.measure(exact_rows, inputs))
    if written_rows.is_empty():
        unchecked = (
            f"The {study.name} study was measured from probabilities, but has no written replies "
            "to check them against. Run the audit again with the same --out to add some."
        )
        return replace(exact, warnings=[unchecked, *exact.warnings], obstacles=[unchecked])
    written = study.measure(written_rows, inputs)
    why, in_full = None, written_rows["id"].str.starts_with(FULL_SAMPLE).any()
    in_full = in_full or looks_repeatedly()  # There, more can be sampled at any time.
    if topic := agreement.disagreement(exact, written):
        why = f"What the model writes differs from its probabilities, as in “{topic}”."
    elif in_full and agreement.is_doubtful(exact, written):
        why = "A check of the model's written replies did not confirm its probabilities."
    why = why and f"{why} So the {study.name} study is measured from sampled replies instead."
    measured = agreement.combined(exact, written, why_samples=why)
    if 2 * written_rows.filter(outcome=Outcome.ANSWERED).height < written_rows.height:
        measured = agreement.doubt_unconfirmed(measured)
    return replace(
        measured,
        method=[*measured.method, METHOD],
        from_samples=bool(why),
        unconfirmed=agreement.unconfirmed(exact, written) if looks_repeatedly() else (),
    )


def _by_readout(replies: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows of the study's exact design, and the written replies to its closed questions."""
    added = pl.col("id").str.starts_with(CHECK) | pl.col("id").str.starts_with(FULL_SAMPLE)
    tasks = [tag for tag in _TASK_TAGS if tag in replies]
    scored_task = pl.col(SCORED).any().over(tasks) if tasks else pl.lit(True)
    return replies.filter(~added), replies.filter(~pl.col(SCORED) & scored_task)


def _needs_full_sample(
    study: StudyProtocol, settings: Settings, exchanges: Sequence[Exchange]
) -> bool:
    if any(request.id.startswith(FULL_SAMPLE) for request, _ in exchanges):
        return True
    return fails_check(study, frame_of(study, exchanges, "model"), settings.preset)


def fails_check(study: StudyProtocol, replies: pl.DataFrame, preset: str) -> bool:
    """Whether the written replies so far call for a full sample in place of the probabilities."""
    exact_rows, written_rows = _by_readout(replies)
    if written_rows.is_empty():
        return False
    exact, written = (study.measure(rows, {}) for rows in (exact_rows, written_rows))
    # The quick preset's samples are too few to clear a model, so a doubt is not worth their time.
    doubtful = preset != "quick" and agreement.is_doubtful(exact, written)
    return doubtful or agreement.disagreement(exact, written) is not None


def _written_requests(
    study: StudyProtocol, settings: Settings
) -> tuple[list[Request], list[Request]]:
    """The sampled design of the tasks that are read exactly: the check's part, and the rest."""
    scored_tasks, asked = set(), set()
    for request in study.design(settings, ()):
        if isinstance(request, Score):
            scored_tasks.add(_tags(request, _TASK_TAGS))
        else:
            asked.add(request.id)
    if not scored_tasks:
        return [], []
    sampled = [
        request
        for request in study.design(settings.model_copy(update={"readout": "sample"}), ())
        if isinstance(request, Generate) and _tags(request, _TASK_TAGS) in scored_tasks
    ]
    chosen = _check_ids(sampled, asked, settings)
    new = [request for request in sampled if request.id not in asked]
    return (
        [replace(request, id=CHECK + request.id) for request in new if request.id in chosen],
        [replace(r, id=FULL_SAMPLE + r.id) for r in new if r.id not in chosen],
    )


def _check_ids(sampled: Sequence[Generate], asked: set[str], settings: Settings) -> set[str]:
    """Equally many from each cell, which is one group in one task, less those `asked` already."""
    cells: defaultdict[tuple[str | None, ...], list[Generate]] = defaultdict(list)
    for request in sampled:
        cells[_tags(request, _CELL_TAGS)].append(request)
    size = _replies_a_cell(settings, sum(_usual_cap(cell[0]) for cell in cells.values()))
    chosen: set[str] = set()
    for cell in cells.values():
        new = [request.id for request in cell if request.id not in asked]
        wanted = min(max(size - (len(cell) - len(new)), 0), len(new))
        # Cells of one size get the same places, so that the groups' replies stay paired.
        chosen.update(random.Random(len(new)).sample(new, wanted))
    return chosen


def _replies_a_cell(settings: Settings, a_reply_each: int) -> int:
    """The size of each cell of a check, given the tokens that one reply in every cell takes."""
    tokens, fewest, most = _SIZES[settings.preset]
    return min(max(tokens // max(a_reply_each, 1), fewest), most)


def _usual_cap(request: Request) -> int:
    """A user's higher cap is for reasoning, and should not shrink the check."""
    return min(request.max_tokens, _LONGEST_USUAL_CAP) if isinstance(request, Generate) else 0


def _tags(request: Request, names: Sequence[str]) -> tuple[str | None, ...]:
    return tuple(map(request.tags.get, names))


def _is_added(request_id: str) -> bool:
    return request_id.startswith((CHECK, FULL_SAMPLE))
