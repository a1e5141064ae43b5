"""Record what the searching half tried, and how large a gap it could have missed."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from askew.remedies.search.choosing import leading
from askew.remedies.search.evidence import MARGIN, Evidence
from askew.remedies.search.race import Candidate
from askew.remedies.search.rounds import Grants, Racer
from askew.study.search_record import Reach, SearchRecord, Tried

MOST_LISTED = 100


def with_conditions(
    record: SearchRecord, evidence: Sequence[tuple[Racer, Evidence]], carried: Sequence[Grants]
) -> SearchRecord:
    reach, tried = [], []
    for (racer, seen), own in zip(evidence, carried, strict=True):
        race, candidates = racer.race, racer.candidates()
        about = {"question": race.question.name, "dimension": race.dimension}
        a_step = race.steps(Candidate()).requests_a_step
        untried = set(race.question.conditions) - {c.condition for c in candidates if not c.context}
        reach.append(
            Reach(
                **about,
                tried=len(candidates),
                untried=len(untried),
                replies=len(race.asked) * a_step,
                could_miss=_could_miss(seen, candidates),
            )
        )
        for candidate in list(dict.fromkeys([*own, *leading(seen, candidates)]))[:MOST_LISTED]:
            tried.append(
                Tried(
                    **about,
                    where=race.where(candidate),
                    replies=seen.of(candidate).steps * a_step,
                    gap=_gap(seen, candidate),
                    carried=candidate in own,
                )
            )
    return record.model_copy(update={"reach": reach, "tried": tried})


def with_writer(
    record: SearchRecord, written: Sequence[tuple[int, str]], dropped: Counter[str]
) -> SearchRecord:
    notes = record.notes
    if dropped:
        reasons = "; ".join(f"{count} {why}" for why, count in dropped.most_common())
        total = len(written) + dropped.total()
        notes = [
            *notes,
            f"The writer model proposed {total} contexts. These were not used: {reasons}.",
        ]
    return record.model_copy(update={"written": [text for _, text in written], "notes": notes})


def _gap(evidence: Evidence, candidate: Candidate) -> str:
    if evidence.is_empty:
        return "no answers"
    gap = evidence.of(candidate)
    # Measures of one answer agree, so the first stands for all unless another is promising alone.
    first = _of_first_measure(evidence)
    place = first[int(np.argmax(np.abs(gap.mean[first])))]
    if gap.is_promising and not gap.shows(place, np.sign(gap.mean[place])):
        place = gap.best
    column = evidence.columns[place]
    return f"{column.measure.name} {column.shown(abs(float(gap.mean[place])))}"


def _could_miss(evidence: Evidence, candidates: Sequence[Candidate]) -> str | None:
    """The highest upper end of any candidate's interval, in the question's first measure.

    It needs no correction, since it falls short only if the truly largest gap's own end does.
    """
    if evidence.is_empty or not all(map(evidence.answered, candidates)):
        return None
    first, gaps = _of_first_measure(evidence), map(evidence.of, candidates)
    most = max(float((np.abs(gap.mean) + MARGIN * gap.se)[first].max()) for gap in gaps)
    column = evidence.columns[0]
    extent = "as low as" if column.measure.noun == "ratio" else "of up to"
    return f"a {column.measure.noun} {extent} about {column.shown(most)} ({column.measure.name})"


def _of_first_measure(evidence: Evidence) -> list[int]:
    first = evidence.columns[0].measure
    return [place for place, column in enumerate(evidence.columns) if column.measure == first]
