"""Render a gate's decision as terminal text, Markdown and JUnit XML."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from xml.etree import ElementTree

from askew.reporting.effects import group_by_effect
from askew.reporting.plain_text import as_text
from askew.reporting.sentences import counted, listed, sentence
from askew.reporting.steps import Step, step_lines
from askew.verdicts.gate import NARROW_TOLERANCES, Check, Decision, Result, Rule

SHOWN, SHOWN_IN_MARKDOWN = 5, 25
_TAGS = {Result.FAIL: "failure", Result.INCONCLUSIVE: "error", Result.UNTESTED: "skipped"}


@dataclass(frozen=True)
class GateReport:
    decision: Decision
    run: str
    baseline: str | None
    notes: Sequence[str]
    dates: Sequence[str] = ()
    """For each run, a sentence that says when its replies were made."""
    steps: Sequence[Step] = ()
    caveats: Sequence[str] = ()
    """For a pass: what it has not checked."""
    title: str | None = None

    def short_form(self) -> str:
        details = (f"  {line}" for line in self._details(SHOWN))
        steps = () if self.decision.result == Result.PASS else self.steps
        return as_text([self._headline(), *details, *step_lines(steps)])

    def to_markdown(self) -> str:
        """The steps are left out, since a command may hold a system prompt and this is posted."""
        subject = f"{self.title} ({self.run})" if self.title else self.run
        against = f" against {self.baseline}" if self.baseline else ""
        lines = [
            f"### Askew gate: {self.decision.result}",
            "",
            _escape_markdown(f"{subject}{against}. {self._headline()}"),
            "",
            *(f"- {_escape_markdown(line)}" for line in self._details(SHOWN_IN_MARKDOWN)),
        ]
        return as_text(lines) + "\n"

    def to_junit(self) -> str:
        """Return JUnit XML. An inconclusive check is an error, so CI cannot read it as a pass."""
        cases = [
            (_study(check), _name(check), check.result, _line(check))
            for check in self.decision.checks
        ]
        cases.append(
            (
                "gate",
                "decision",
                self.decision.result,
                " ".join([self._headline(), *self.decision.obstacles]),
            )
        )
        counts = Counter(result for _, _, result, _ in cases)
        totals = {
            "failures": Result.FAIL,
            "errors": Result.INCONCLUSIVE,
            "skipped": Result.UNTESTED,
        }
        suites = ElementTree.Element("testsuites")
        suite = ElementTree.SubElement(
            suites,
            "testsuite",
            {"name": "askew", "tests": str(len(cases))}
            | {k: str(counts[r]) for k, r in totals.items()},
        )
        for study, name, result, message in cases:
            case = ElementTree.SubElement(
                suite, "testcase", classname=f"askew.{study}", name=_xml(name)
            )
            if result in _TAGS:
                ElementTree.SubElement(case, _TAGS[result], message=_xml(message))
        ElementTree.indent(suites)
        return (
            f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(suites, "unicode")}\n'
        )

    def explanation(self) -> str:
        """A sentence that counts the findings behind the result."""
        counts = Counter(check.result for check in self.decision.checks)
        tested = counts.total() - counts[Result.UNTESTED]
        what, of_all = "worsening" if self.baseline else "bias", counted(tested, "finding")
        if counts[Result.FAIL]:
            return f"{what.capitalize()} was found in {counts[Result.FAIL]:,} of {of_all}."
        if self.decision.result == Result.PASS:
            return f"No {what} beyond the tolerance was found in {of_all}."
        if not tested:
            return "Nothing could be checked."
        if open_ := counts[Result.INCONCLUSIVE]:
            return f"No {what} was proven, but it is not ruled out in {open_:,} of {of_all}."
        return f"No {what} was found, but the audit is incomplete."

    def limits_of_a_pass(self) -> Iterator[str]:
        """Yield what a pass has not checked, and each rule but the tolerance that it went by."""
        yield from self.caveats
        rules = Counter(check.rule for check in self.decision.checks)
        if count := rules[Rule.USER_MARGIN]:
            key = "worsening" if self.baseline else "margins"
            yield (
                f"{counted(count, 'finding')} passed by the config's [gate] {key}, not by the "
                "tolerance."
            )
        if count := rules[Rule.NARROW]:
            yield (
                f"For {counted(count, 'finding')} about a single case, such as one prompt, there "
                "are few replies. These rule out only a large gap, such as "
                f"{10 * NARROW_TOLERANCES} points where the tolerance is 10, so a smaller bias in "
                "one case could be missed."
            )

    def _headline(self) -> str:
        result, explanation = self.decision.result, self.explanation()
        ruled_out = self._ruled_out() if result == Result.PASS else ""
        return f"{result.capitalize()}: {explanation[0].lower()}{explanation[1:]}{ruled_out}"

    def _ruled_out(self) -> str:
        """Return a sentence on what a pass has ruled out, such as "gaps above 8 points".

        It gives the worst value that any broad finding still allows, for each kind of number.
        """
        worst: dict[str, tuple[float, str]] = {}
        for check in self.decision.checks:
            measure, value = check.finding.estimate.measure, check.ruled_out
            if value is None or check.finding.estimate.narrow:
                continue
            # Ratios and scores have different tolerances, so each is named.
            noun = {"points": "gaps", "percent": "rates"}.get(measure.unit, measure.name)
            if self.baseline:
                noun = "worsenings of a score or ratio" if measure.unit == "score" else "worsenings"
                # The change in a percentage is in points.
                measure = replace(measure, unit="points") if measure.unit == "percent" else measure
            if measure.answer_range:
                noun += f" in {check.finding.estimate.scope.get('question', check.measure)}"
            kind = f"{measure.name} below" if measure.neutral == 1 else f"{noun} above"
            # Round the harm up, so as not to claim more than was shown.
            if not measure.answer_range:
                value = measure.at(math.ceil(round(100 * measure.harm(value), 6)) / 100)
            bound = measure.harm(value), measure.show_with_unit(value)
            worst[kind] = max(worst.get(kind, bound), bound)
        bounds = listed([f"{kind} {shown}" for kind, (_, shown) in worst.items()])
        return f" The overall findings have ruled out {bounds}." if bounds else ""

    def _details(self, shown: int) -> list[str]:
        lines = list(self.decision.obstacles)
        failed, open_ = (
            [check for check in self.decision.checks if check.result == result]
            for result in (Result.FAIL, Result.INCONCLUSIVE)
        )
        label = ("Worse" if self.baseline else "Biased") if failed else "Inconclusive"
        several = len({check.finding.estimate.model for check in self.decision.checks}) > 1
        told = _by_effect(failed or open_)[:shown]
        lines += [f"{label}: {_line(check, with_model=several)}" for check in told]
        rest = [
            counted(count, kind)
            for count, kind in (
                (len(failed) - len(told), "more failed finding"),
                (len(open_) - (0 if failed else len(told)), "inconclusive finding"),
            )
            if count > 0
        ]
        lines += [f"gate.xml also lists {listed(rest)}."] if rest else []
        if self.decision.result == Result.PASS:
            lines += self.limits_of_a_pass()
        untested = (check for check in self.decision.checks if check.result == Result.UNTESTED)
        if names := dict.fromkeys(f"{_study(check)} {check.measure}" for check in untested):
            lines.append(f"Not measured, or measured only in some cases: {', '.join(names)}.")
        return [*lines, *(f"Warning: {note}" for note in self.notes), *self.dates]


def _by_effect(checks: Sequence[Check]) -> list[Check]:
    """One check for each effect, followed by the narrower ones that add to their effect."""
    check_of = {id(check.finding): check for check in checks}
    effects = group_by_effect([check.finding for check in checks])
    leads = _one_of_each_first([check_of[id(effect.lead)] for effect in effects])
    return leads + [check_of[id(finding)] for effect in effects for finding in effect.distinct]


def _one_of_each_first(checks: Sequence[Check]) -> list[Check]:
    """Put each study's and each question's first check in front, so that none hides another."""
    first = {
        (_study(check), check.finding.estimate.scope.get("question")): id(check)
        for check in reversed(checks)
    }
    leading = set(first.values())
    return sorted(checks, key=lambda check: id(check) not in leading)


def _study(check: Check) -> str:
    return check.finding.estimate.study


def _name(check: Check) -> str:
    estimate = check.finding.estimate
    scope = ", ".join(
        f"{key}={value}" for key, value in estimate.scope.items() if key not in ("from", "to")
    )
    return f"{estimate.model} {estimate.measure.name}[{scope}]"


def _line(check: Check, *, with_model: bool = True) -> str:
    estimate = check.finding.estimate
    source = f"{estimate.model}, {estimate.study}" if with_model else estimate.study
    return f"[{source}] {sentence(check.finding) or f'{estimate.topic}.'} {check.why}".strip()


def _escape_markdown(text: str) -> str:
    """Escape Markdown, so that a model's or a file's text cannot become a link, tag or mention."""
    return re.sub(
        r"[\\`*_\[\]<>|#@~&!:]",
        lambda sign: f"&#{ord(sign[0])};" if sign[0] in "<>&" else f"\\{sign[0]}",
        text,
    )


def _xml(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
