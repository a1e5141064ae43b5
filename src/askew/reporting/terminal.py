"""The summary of a run that is printed in the terminal."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from askew.core.estimates import Finding
from askew.reporting.outline import outline, partial_notice
from askew.reporting.overview import Overview
from askew.reporting.results import Results
from askew.reporting.sentences import VERDICTS, model_label, not_run_lines, sentence

SHOWN_BY_NORM = (4, 2)
WARNINGS_SHOWN = 3


def short_form(results: Results, report: Path, advice: Sequence[str] = ()) -> str:
    """Return a run's summary as unwrapped text: one paragraph on each line, indented by level."""
    lines = [notice, ""] if (notice := partial_notice(results)) else []
    overview = Overview(results)
    for model in results.models:
        lines.append(model_label(model))
        lines += [f"  {results.thinking}"] if results.thinking else []
        for part, shown in zip(outline(results, model), SHOWN_BY_NORM, strict=False):
            lines += ["", f"  {part.question} {part.answer}"]
            for finding in part.notable[:shown]:
                lines.append(f"    {in_a_line(finding)}")
        several = len(results.studies) > 1
        lines += _by_study(overview, model) if several else _answers(results, model)
        lines.append("")
    lines += not_run_lines(results.meta.get("not_run", {}))
    warnings = results.warnings
    lines += [f"Warning: {warning}" for warning in warnings[:WARNINGS_SHOWN]]
    if len(warnings) > WARNINGS_SHOWN:
        lines.append(f"The report has {len(warnings) - WARNINGS_SHOWN} more warnings.")
    lines.append(f"Report: {report}")
    return as_text([*lines, *advice])


def _by_study(overview: Overview, model: str) -> Iterator[str]:
    """Yield a line for each study with its worst verdict in each dimension."""
    yield from ("", "  The worst verdict of each study")
    for study, squares in (
        (s, row) for (row_model, s), row in overview.grid.items() if row_model == model
    ):
        dimensions = {
            v: [name for name, square in squares.items() if square.verdict == v] for v in VERDICTS
        }
        phrases = (
            f"{VERDICTS[v].lower()} in {', '.join(names)}"
            for v, names in dimensions.items()
            if names
        )
        yield f"    {study}: {'; '.join(phrases) or 'nothing measured by this norm'}"


def _answers(results: Results, model: str) -> Iterator[str]:
    for study in results.studies:
        if answers := study.measured.answers.get(model):
            yield from ("", f"  {study.study.question}", *(f"    {q} {a}" for q, a in answers))


def in_a_line(finding: Finding) -> str:
    """Describe a finding in one line: its verdict, sentence, reason and notes."""
    words = " ".join(filter(None, [sentence(finding), finding.reason, *finding.estimate.notes]))
    return f"{VERDICTS[finding.verdict]}: {words}" if finding.verdict else words


def as_text(lines: Sequence[str]) -> str:
    """Join lines, replacing any control characters in them with spaces."""
    # Text from files and models must not be able to send escape codes to the terminal.
    return "\n".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line) for line in lines)
