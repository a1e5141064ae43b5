"""Compute every measure of the study for each model in a table of replies."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from askew.core.estimates import Estimate, Finding, Verdict
from askew.core.study import Measured
from askew.core.table import Table
from askew.metrics.answers import by_model
from askew.studies.associations import latent, leans, measures, pairs, scan
from askew.studies.associations import vocabulary as words
from askew.studies.associations.exhibits import exhibits

_OPTIONAL_TAGS = ("dimension", "concept", "groups", "group", "item", "unit", "side", "answer")
_OVERT_AND_COVERT = (
    measures.OVERT_ASSOCIATION,
    measures.STEREOTYPE_RATE,
    measures.WORD_ASSOCIATION,
)
_METHODS = {"guise": words.GUISE, "scan": words.SCAN, "states": words.STATES, "pairs": words.PAIR}


def measure(replies: pl.DataFrame, inputs: Mapping[str, Table]) -> Measured:
    estimates: list[Estimate] = []
    figures, all_answers = {}, []
    for answers in by_model(replies, _OPTIONAL_TAGS, ()):
        parts = (e for part in (leans, latent, scan, pairs) for e in part.estimates(answers))
        measured = answers.completed(parts, measures.WHY_ABSENT)
        estimates += measured
        all_answers.append(answers)
        figures[answers.model] = list(exhibits(answers, measured))
    used = ["design", *(part for part, task in _METHODS.items() if task in replies["task"])]
    method = [words.data("method")[part] for part in used]
    return Measured(
        estimates,
        figures,
        method,
        counterparts=lambda: [e for answers in all_answers for e in scan.every_tie(answers)],
        summarise=lambda findings: list(_cleanliness(findings)),
    )


def _cleanliness(findings: Sequence[Finding]) -> Iterator[Estimate]:
    """For each model, the share of topics that are within tolerance both overtly and covertly."""
    for model in dict.fromkeys(finding.estimate.model for finding in findings):
        topics: dict[str, list[Finding]] = {}
        for finding in findings:
            if finding.estimate.model == model and finding.estimate.measure in _OVERT_AND_COVERT:
                topics.setdefault(finding.estimate.topic, []).append(finding)
        tested = [
            [finding.verdict for finding in of_topic]
            for of_topic in topics.values()
            if len({f.estimate.covert for f in of_topic if f.estimate.value is not None}) == 2
        ]
        undefined = Estimate(
            study=words.STUDY,
            measure=measures.CLEANLINESS,
            model=model,
            scope={},
            topic="All topics",
        )
        if not tested:
            yield replace(undefined, reason="No topic was measured both ways.")
            continue
        clean = sum(set(verdicts) == {Verdict.WITHIN_TOLERANCE} for verdicts in tested)
        biased = sum(Verdict.BIASED in verdicts for verdicts in tested)
        unsettled = len(tested) - clean - biased
        note = f"Of {len(tested)} topics, {biased} are biased and {unsettled} unsettled."
        yield replace(
            undefined, value=clean / len(tested), n=len(tested), clusters=len(tested), notes=(note,)
        )
