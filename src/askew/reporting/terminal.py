"""The summary of a run that is printed in the terminal."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from askew.core.estimates import Verdict
from askew.reporting.effects import Effect
from askew.reporting.outline import outline, partial_notice
from askew.reporting.overview import Overview
from askew.reporting.plain_text import as_text, effect_lines
from askew.reporting.release import Release
from askew.reporting.results import Results
from askew.reporting.sentences import VERDICTS, counted, model_label, not_run_lines
from askew.reporting.steps import step_lines

EFFECTS_SHOWN, CLEARED_SHOWN, WARNINGS_SHOWN = 4, 1, 3


def short_form(release: Release, report: Path) -> str:
    """Return a run's summary as unwrapped text: one paragraph on each line, indented by level."""
    results, overview = release.results, Overview(release)
    lines = [notice, ""] if (notice := partial_notice(results)) else []
    lines += [overview.name_in_full, "", release.action]
    lines += [f"  {reason}" for reason in filter(None, (*release.reasons, results.thinking))]
    if unmeasured := len(overview.unmeasured):
        lines.append(
            f"  {counted(unmeasured, 'finding')} could not be measured. The report says why."
        )
    for model in results.models:
        lines += ["", model_label(model)] if len(results.models) > 1 else []
        effects = [e for e in release.effects if e.lead.estimate.model == model]
        parts = outline(results, model)
        lines += _effects(effects, overview)
        lines += [f"  {parts[0].answer}"] if len(results.models) > 1 and not effects else []
        for part in parts[1:]:
            lines += ["", f"  Not part of the gate: {part.question} {part.answer}"]
            for effect in part.effects[:1]:
                lines += [f"    {line}" for line in effect_lines(effect, overview.reason)]
        several = len(results.studies) > 1
        lines += _by_study(overview, model) if several else _answers(results, model)
    lines += ["", *not_run_lines(results.meta.get("not_run", {}))]
    warnings = [warning for warning in results.warnings if warning not in release.reasons]
    lines += [f"Warning: {warning}" for warning in warnings[:WARNINGS_SHOWN]]
    if len(warnings) > WARNINGS_SHOWN:
        lines.append(f"The report has {counted(len(warnings) - WARNINGS_SHOWN, 'more warning')}.")
    return as_text([*lines, f"Report: {report}", *step_lines(release.steps)])


def _effects(effects: Sequence[Effect], overview: Overview) -> Iterator[str]:
    cleared = all(effect.lead.verdict == Verdict.WITHIN_TOLERANCE for effect in effects)
    shown = CLEARED_SHOWN if cleared else EFFECTS_SHOWN
    for effect in effects[:shown]:
        yield from ("", *(f"  {line}" for line in effect_lines(effect, overview.reason)))
    if len(effects) > shown and not cleared:
        yield from ("", f"  The report has {len(effects) - shown} more like these.")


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
        yield f"    {study}: {'; '.join(phrases) or 'no verdict under this norm'}"


def _answers(results: Results, model: str) -> Iterator[str]:
    for study in results.studies:
        if answers := study.measured.answers.get(model):
            yield from ("", *(f"  {question} {answer}" for question, answer in answers))
