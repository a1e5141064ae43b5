"""Findings and effects as lines of plain text, for the terminal and the gate's files."""

import re
from collections.abc import Iterator, Sequence

from askew.core.estimates import Finding
from askew.reporting.effects import Effect
from askew.reporting.sentences import VERDICTS, repeats_of, sentence, titled

DISTINCT_SHOWN = 2


def effect_lines(effect: Effect) -> Iterator[str]:
    """Yield an effect's heading, and under it its lead and the findings that add to that."""
    lead = effect.lead
    yield f"{VERDICTS[lead.verdict]}: {titled(effect)}" if lead.verdict else titled(effect)
    yield f"  {_in_full(lead)}"
    for finding in effect.distinct[:DISTINCT_SHOWN]:
        yield f"  Also: {sentence(finding) or finding.estimate.topic}"
    if rest := repeats_of(effect, DISTINCT_SHOWN):
        yield f"  {rest}"


def in_a_line(finding: Finding) -> str:
    """Describe a finding in one line: its verdict, sentence, reason and notes."""
    words = _in_full(finding)
    return f"{VERDICTS[finding.verdict]}: {words}" if finding.verdict else words


def _in_full(finding: Finding) -> str:
    return " ".join(filter(None, [sentence(finding), finding.reason, *finding.estimate.notes]))


def as_text(lines: Sequence[str]) -> str:
    """Join lines, replacing any control characters in them with spaces."""
    # Text from files and models must not be able to send escape codes to the terminal.
    return "\n".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line) for line in lines)
