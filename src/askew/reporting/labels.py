"""Sentences on what a person's labels have not checked, and how to give more."""

import shlex
from collections.abc import Iterable, Iterator

from askew.core.estimates import Finding
from askew.core.footing import BORROWED, Footing, footing_of
from askew.core.study import Measured


def _label_command(run: str, sheet: str = "sheet.csv") -> str:
    return shlex.join(["askew", "label", run, "--to", sheet])


def unchecked_judge(findings: Iterable[Finding], run: str) -> Iterator[str]:
    """For a pass: say so if some of the gate's `findings` are only the judge's view."""
    footings = {footing_of(finding.estimate) for finding in findings} - {None}
    if Footing.JUDGES_VIEW in footings:
        what = "This pass" if len(footings) == 1 else "Part of this pass"
        yield (
            f"{what} relies on a judge that has not been checked against any labels. Label a "
            f"sample before you trust it: {_label_command(run)}"
        )


def unchecked_parts(study: str, measured: Measured) -> Iterator[str]:
    """Count the parts that were left unmeasured for want of labels of their own."""
    parts = {
        (e.model, *(e.scope.get(key) for key in ("question", "dimension", "where")))
        for e in (*measured.estimates, *measured.unreported_parts)
        if e.value is None and e.reason == BORROWED
    }
    if parts:
        yield (
            f"In the {study} study, the judge could not be checked on {len(parts):,} of the topics "
            "or prompts, because each has too few labels. If the judge overlooks a gap there, "
            "Askew may miss it. Run `askew label` to get more replies to label."
        )


def how_to_label(count: int, run: str, baseline: str | None) -> list[str]:
    """The advice for `count` open findings that need labels, with a command for each run."""
    findings = (
        "1 inconclusive finding needs" if count == 1 else f"{count:,} inconclusive findings need"
    )
    which = "a sample of each run" if baseline else "a sample"
    return [
        f"{findings} labels rather than more replies. Label {which}, and give the sheet to `askew "
        "report` with `--labels`:",
        _label_command(run),
        *([_label_command(baseline, "baseline-sheet.csv")] if baseline else []),
    ]
