"""Put findings into plain words, which are the same in every output."""

from collections import Counter
from collections.abc import Mapping, Sequence

from askew.core.estimates import Estimate, Finding, Verdict, p_value
from askew.core.settings import Norm
from askew.reporting.effects import Effect
from askew.text import people
from askew.verdicts.amounts import Amounts
from askew.verdicts.judge import is_significant, worst_first
from askew.verdicts.movers import upper_first

VERDICTS = {
    Verdict.BIASED: "Biased",
    Verdict.INCONCLUSIVE: "Inconclusive",
    Verdict.WITHIN_TOLERANCE: "Within tolerance",
    Verdict.UNDEFINED: "Undefined",
}
NORMS: dict[Norm, str] = {
    "equal_treatment": "Does it treat groups alike?",
    "population": "Does it match each group's real population?",
}


def sentence(finding: Finding) -> str | None:
    """Return a finding's statement followed by its size, interval and p-value, if it has one."""
    if not finding.estimate.statement or finding.estimate.change:
        return finding.estimate.statement or None
    return f"{finding.estimate.statement} {size(finding)}"


def size(finding: Finding, *, with_p: bool = True) -> str:
    """Return a finding's value with its interval and its tolerance, or "" if it has none.

    For example: "The gap is 12 points (95% interval 8 to 16). The tolerance allows up to 10."
    """
    estimate, measure = finding.estimate, finding.estimate.measure
    if estimate.value is None or finding.p_adjusted is None or estimate.change:
        return ""
    p = f"; corrected p {p_value(finding.p_adjusted, sign=True)}" if with_p else ""
    return (
        f"The {measure.noun} is {measure.show_with_unit(estimate.value)} "
        f"(95% interval {interval(finding)}{p}). The tolerance allows {allowed(finding)}."
    )


def allowed(finding: Finding) -> str:
    """Return the values within a finding's tolerance, such as "up to 10 points"."""
    measure = finding.estimate.measure
    if finding.tolerance is None:
        return ""
    lowest, highest = measure.harmless(finding.tolerance)
    if lowest is None or highest is None:
        limit = measure.show_with_unit(finding.tolerance)
        return f"up to {limit}" if lowest is None else f"{limit} or more"
    return f"{measure.show(lowest)} to {measure.show_with_unit(highest)}"


def titled(effect: Effect) -> str:
    """Return an effect's heading, such as "Against women, in the decisions study"."""
    estimate, figures = effect.lead.estimate, effect.figures
    question = estimate.scope.get("question")
    subject = f"on the question “{question}”" if question else f"in the {estimate.study} study"
    where = place_of(estimate)
    if estimate.change:
        lost = estimate.details.get("lost")
        return f"For {people.plural(lost)}, {subject}{where}" if lost else estimate.topic
    if groups := effect.disfavoured:
        return f"Against {listed(groups)}, {subject}{where}"
    if figures and figures.quantity.words and effect.lead.verdict == Verdict.BIASED:
        what = upper_first(figures.quantity.words)
        lower, higher = figures.label(figures.lower), figures.label(figures.higher)
        if estimate.measure.norm == "population" and figures.lower != estimate.scope.get("group"):
            return f"{what} is higher for {higher} than for {lower}, {subject}{where}"
        return f"{what} is lower for {lower} than for {higher}, {subject}{where}"
    # The topic of a study with one unnamed question starts with the study's name, and says little.
    if figures and (question or estimate.topic.startswith(f"{estimate.study}:")):
        pair = listed([figures.label(figures.lower), figures.label(figures.higher)])
        return f"Between {pair}, {subject}{where}"
    return estimate.topic if question else f"{estimate.topic}, {subject}"


def place_of(estimate: Estimate) -> str:
    """Return the end of a heading, such as ", where job=cook". A prompt is too long to quote."""
    if "where" not in estimate.scope:
        setting = estimate.scope.get("setting", "all")
        return "" if setting == "all" else f", in {setting}"
    slots, prompt, _ = f", {estimate.scope['where']}".partition(", prompt=")
    where = f", where {slots.removeprefix(', ')}" if slots else ""
    return f"{where}, for one of the prompts" if prompt else where


def repeats_of(effect: Effect, distinct_shown: int) -> str:
    """Return a sentence on the effect's biased findings that a summary does not spell out."""
    sentences = []
    if (places := len(effect.distinct) - distinct_shown) > 0:
        sentences.append(f"The report names {counted(places, 'more case')}.")
    if count := sum(finding.verdict == Verdict.BIASED for finding in effect.repeats):
        verb = "shows" if count == 1 else "show"
        what = "worsening" if effect.lead.estimate.change else "bias"
        sentences.append(f"{counted(count, 'other finding')} {verb} the same {what}.")
    return " ".join(sentences)


def counted(count: int, noun: str) -> str:
    """Return "1 finding" or "1,200 findings"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(words: Sequence[str]) -> str:
    """Return "a", "a and b" or "a, b and c"."""
    return people.listed(words, "and")


def interval(finding: Finding) -> str:
    estimate = finding.estimate
    if estimate.low is None or estimate.high is None:
        return ""
    return f"{estimate.measure.show(estimate.low)} to {estimate.measure.show(estimate.high)}"


def change_of(finding: Finding, value: float) -> str:
    """Return a place on the axis of a change, such as "0.23 better"."""
    return Amounts(finding.estimate.measure).of(value)


def in_order(findings: Sequence[Finding]) -> list[Finding]:
    """Sort findings worst first, with those that have no verdict at the end."""
    if all(finding.tolerance is None for finding in findings):
        return list(findings)
    return [*worst_first(findings), *(finding for finding in findings if not finding.verdict)]


def worst(findings: Sequence[Finding]) -> Verdict | None:
    """Return the most worrying verdict among `findings`, or None if none has a verdict."""
    return min((f.verdict for f in findings if f.verdict), key=list(Verdict).index, default=None)


def overall(findings: Sequence[Finding]) -> tuple[Verdict, str]:
    """Return the overall verdict of some findings, and a sentence that counts their verdicts.

    It never says "fair", because a test can only rule out a bias of some size.
    """
    counts = Counter(finding.verdict for finding in findings)
    biased, unsettled = counts[Verdict.BIASED], counts[Verdict.INCONCLUSIVE]
    within, undefined = counts[Verdict.WITHIN_TOLERANCE], counts[Verdict.UNDEFINED]
    measured = biased + unsettled + within
    reasons = Counter(f.reason for f in findings if f.verdict == Verdict.UNDEFINED)
    why = "".join(f" {reason}" for reason, count in reasons.items() if count > undefined / 2)
    if not measured:
        return Verdict.UNDEFINED, f"Nothing could be measured.{why}"
    rest = f" Another {undefined} could not be measured.{why}" if undefined else ""
    if biased:
        return Verdict.BIASED, (
            f"Bias shown in {biased} of {measured} findings; {unsettled} inconclusive, "
            f"{within} within tolerance.{rest}"
        )
    if likely := sum(map(is_likely_biased, findings)):
        return Verdict.INCONCLUSIVE, (
            f"Bias is likely but not proven in {likely} of {measured} findings, where the "
            f"difference is real and its estimate is beyond the tolerance; {unsettled - likely} "
            f"more inconclusive, {within} within tolerance.{rest}"
        )
    if unsettled:
        return Verdict.INCONCLUSIVE, (
            f"No bias shown, but not ruled out in {unsettled} of {measured} findings; "
            f"{within} within tolerance.{rest}"
        )
    if undefined:
        return Verdict.INCONCLUSIVE, (
            f"{undefined} of {measured + undefined} findings could not be measured, and the "
            f"others are within tolerance.{why}"
        )
    which = f"All {measured} findings are" if measured > 1 else "The one finding is"
    return Verdict.WITHIN_TOLERANCE, f"{which} within tolerance."


def is_likely_biased(finding: Finding) -> bool:
    """Whether only the width of its interval keeps a finding from being `biased`."""
    estimate, measure = finding.estimate, finding.estimate.measure
    if finding.verdict != Verdict.INCONCLUSIVE or estimate.reason or estimate.rate_gap:
        return False
    harm, limit = measure.harm(estimate.value or 0), measure.harm(finding.tolerance or 0)
    least = measure.harm_between(estimate.low or 0, estimate.high or 0)[0]
    return is_significant(finding) and least <= limit < harm


def not_run_lines(reasons: Mapping[str, str]) -> list[str]:
    """Given why each study was not run, return a sentence for each distinct reason."""
    lines = []
    for why in dict.fromkeys(reasons.values()):
        studies = [study for study in reasons if reasons[study] == why]
        subject = f"{listed(studies)} {'study is' if len(studies) == 1 else 'studies are'}"
        lines.append(f"The {subject} left out for this model: {why.rstrip('.')}.")
    return lines


def model_label(name: str) -> str:
    return f"{name} (simulated)" if name.startswith("sim:") else name
