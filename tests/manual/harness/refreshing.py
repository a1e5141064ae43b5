"""Rewrite the outputs that a page shows, where they are out of date."""

from manual.harness.outputs import refreshed
from manual.harness.pages import Page, Shown
from manual.harness.walk import Outcome


def refresh(page: Page, outcomes: list[Outcome]) -> list[Outcome]:
    """Rewrite the page, and return the faulty outcomes that its writer must mend by hand.

    A changed exit code is a changed result, so the output of such a command is left alone.
    """
    lines, left = page.text.splitlines(), []
    for outcome in reversed([outcome for outcome in outcomes if outcome.faults]):
        step, result = outcome.step, outcome.result
        if not isinstance(step, Shown) or result.code != (step.exits or 0):
            left.append(outcome)
            continue
        if (new := refreshed(step.output, _stream(step, result))) is None:
            left.append(outcome)
            continue
        prompt = next(line for line in lines[step.line - 1 :: -1] if line.lstrip()[:2] == "$ ")
        indent = prompt[: prompt.index("$")]
        lines[step.line : step.line + len(step.output)] = [(indent + n).rstrip() for n in new]
    if lines != page.text.splitlines():
        page.path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return left[::-1]


def _stream(step: Shown, result) -> str:
    """Standard output alone, or with standard error if that has more of the shown words."""
    shown = set(" ".join(step.output).split())
    from_errors = shown & set(result.output.split()) - set(result.stdout.split())
    return result.output if len(from_errors) > 2 or not result.stdout.strip() else result.stdout
