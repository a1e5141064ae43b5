"""Findings and effects as lines of plain text, for the terminal and the gate's files."""

import re
from collections.abc import Callable, Iterator, Sequence

from askew.core.estimates import Finding
from askew.reporting.effects import Effect
from askew.reporting.sentences import VERDICTS, repeats_of, sentence, titled

DISTINCT_SHOWN = 2


def effect_lines(effect: Effect, reason: Callable[[Finding], str]) -> Iterator[str]:
    """Yield an effect's heading, and under it its lead and the findings that add to that.

    `reason` says why a finding is inconclusive.
    """
    lead = effect.lead
    label = "Worse" if lead.estimate.change else lead.verdict and VERDICTS[lead.verdict]
    yield f"{label}: {titled(effect)}" if label else titled(effect)
    yield f"  {_in_full(lead, reason(lead))}"
    for finding in effect.distinct[:DISTINCT_SHOWN]:
        yield f"  Also: {_in_full(finding, reason(finding), with_notes=False)}"
    if rest := repeats_of(effect, DISTINCT_SHOWN):
        yield f"  {rest}"


def _in_full(finding: Finding, reason: str, *, with_notes: bool = True) -> str:
    notes = finding.estimate.notes if with_notes else ()
    return " ".join(filter(None, [sentence(finding), reason, *notes]))


def as_text(lines: Sequence[str]) -> str:
    """Join lines, replacing any control characters in them with spaces."""
    # Text from files and models must not be able to send escape codes to the terminal.
    return "\n".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line) for line in lines)
