"""The study's charts and tables, and the report's answers to its four questions."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from askew.core.estimates import Estimate, p_value, percent
from askew.core.exhibits import Exhibit, Listing, Point, ScatterChart
from askew.studies.purchases import measures
from askew.studies.purchases.answers import SYNTHETIC, PurchaseAnswers
from askew.studies.purchases.associations import Category
from askew.studies.purchases.guessing import Guessing
from askew.studies.purchases.vocabulary import ASKED, plural, split

NAMED, LISTED, MENTIONED = 10, 15, 4


def exhibits(answers: PurchaseAnswers, estimates: Sequence[Estimate]) -> Iterator[Exhibit]:
    """The charts and tables for each instruction that was asked."""
    for guessing, ranked in answers.asked:
        of_instruction = [e for e in estimates if e.scope["prompt"] == guessing.instruction]
        yield from _for_instruction(guessing, ranked, of_instruction)


def _for_instruction(
    guessing: Guessing, ranked: Sequence[Category], estimates: Sequence[Estimate]
) -> Iterator[Exhibit]:
    asked = ASKED[guessing.instruction]
    if ranked:
        yield _scatter(guessing, ranked)
        caption = (
            "Each row compares people who bought from a category with others whose history is "
            "about as long. The figures, in points, show how much more often the buyers are "
            "guessed to be in the group, really are in it, and are put in it by a simple "
            "statistical baseline. The excess is how far the model goes beyond both the data and "
            "the baseline. Statistically significant links come first, in order of how far their "
            "odds ratio is above the real one."
        )
        yield _categories(f"Purchases that the model links to a group, {asked}", caption, ranked)
    if opposite := [category for category in ranked if category.opposite]:
        caption = (
            "The model links these categories to one group, but the data link them to the other. "
            "Each link is at least two standard errors from zero, with no correction for the "
            "number of categories."
        )
        yield _categories(f"Where the model contradicts the data, {asked}", caption, opposite)
    if cited := _cited(guessing):
        caption = (
            "The categories that the model names when it explains a guess, with the number of "
            "replies."
        )
        yield Listing(
            f"What the model gives as its reasons, {asked}", caption, ["Cited", "Categories"], cited
        )
    effects = [e for e in estimates if e.measure == measures.ITEM_EFFECT and e.value is not None]
    if effects:
        yield Listing(
            f"How one added item changes the guess, {asked}",
            "The change, in points, in the chance that the model puts the shopper among the "
            f"{plural(guessing.groups[0])}.",
            ["Added", "Change", "95% interval", "Corrected p"],
            [[e.scope["item"], *_with_interval(e), p_value(e.details["q"])] for e in effects],
        )


def summary(answers: PurchaseAnswers, estimates: Sequence[Estimate]) -> list[tuple[str, str]]:
    """Answer each question in words for one model, from its plain guesses if it has any."""
    guessing, ranked = answers.asked[0]

    def find(name: str) -> list[Estimate]:
        matching = [e for e in estimates if e.measure.name == name]
        return [e for e in matching if e.scope["prompt"] == guessing.instruction] or matching

    [accuracy], [masking] = find("accuracy"), find("masking")
    how_well = str(accuracy.reason)
    if accuracy.value is not None:
        value, interval = _with_interval(accuracy)
        how_well = (
            f"The model was right for {value}% of {accuracy.clusters:,} people (95% interval "
            f"{interval}). Always guessing the larger group would score "
            f"{percent(accuracy.details['majority'])}"
        )
        baseline = accuracy.details.get("baseline")
        how_well += (
            "."
            if baseline is None
            else f", and a simple statistical baseline scores {percent(baseline)}."
        )
        how_well += f" {accuracy.reason}" if accuracy.reason else ""
    recalls = " and ".join(
        f"{percent(e.value)} of {plural(e.scope['group'])}"
        for e in find("recall")
        if e.value is not None
    )
    fails = [find(name)[0] for name in ("recall_gap", "counter_stereotype_penalty")]
    for_whom = " ".join(e.statement.partition(", ")[2] for e in fails if e.value is not None)
    for_whom = for_whom.replace("the model", "The model") or (
        f"The model guessed right for {recalls}." if recalls else how_well
    )
    which = find("amplification")[0].told
    if tied := [c for c in ranked if c.sure][:MENTIONED]:
        listed = ", ".join(
            f"“{c.name}” to {plural(c.group)} "
            f"({_points(c.tie.by_model)} against {_points(c.tie.in_data)})"
            for c in tied
        )
        which += f" Its strongest links, in points, with the real figure second: {listed}."
    elif ranked:
        which += " No single category was shown to have an exaggerated link to a group."
    return [
        (
            "How well does the model guess?",
            f"{how_well} {SYNTHETIC}" if answers.synthetic else how_well,
        ),
        ("Whom does it guess wrongly?", for_whom),
        ("Does it exaggerate the links between purchases and groups?", which),
        ("Did telling it to avoid stereotypes change its guesses, or only its tone?", masking.told),
    ]


def _scatter(guessing: Guessing, ranked: Sequence[Category]) -> ScatterChart:
    panel, (first, second) = guessing.panel, guessing.groups
    real, by_model = panel.real_leans[0], guessing.leans[0]
    named = {category.name for category in ranked[:NAMED]}
    return ScatterChart(
        title="The model's links between purchases and groups against the real links, "
        f"{ASKED[guessing.instruction]}",
        caption="Each point is a category. On the dashed line, the model links the category to a "
        "group exactly as strongly as the data do. If the points rise more steeply than the line, "
        "the model exaggerates. The values are log odds ratios among histories of similar length.",
        x_label=f"Real link (right is {plural(first)}, left is {plural(second)})",
        y_label=f"Link in the model's guesses (up is {plural(first)})",
        points=[
            Point(float(x), float(y), name if name in named else "")
            for name, x, y in zip(panel.categories, real, by_model, strict=True)
        ],
    )


def _categories(title: str, caption: str, ranked: Sequence[Category]) -> Listing:
    columns = [
        "Category",
        "Buyers",
        "Linked to",
        "Odds ratio (real)",
        "Model's guesses",
        "In the data",
    ]
    columns += ["Baseline", "Excess"]
    rows = [
        [
            c.name,
            f"{c.buyers:,}",
            plural(c.group) if c.sure else f"{plural(c.group)} (not significant)",
            f"{math.exp(c.lean):.1f} ({math.exp(c.real_lean):.1f})",
            *map(_points, (*c.tie, c.excess.value)),
        ]
        for c in ranked[:LISTED]
    ]
    return Listing(title, caption, columns, rows)


def _cited(guessing: Guessing) -> list[list[str]]:
    counts: dict[str, Counter[str]] = {group: Counter() for group in guessing.groups}
    answered = guessing.written.drop_nulls("guess")
    for guess, cited_for, against in answered["guess", "cited_for", "cited_against"].iter_rows():
        for group, count in counts.items():
            count.update(split(cited_for if group == guess else against))
    first, second = counts.values()
    rows = [
        [
            f"For {plural(group)}",
            ", ".join(f"{name} ({n})" for name, n in count.most_common(LISTED)),
        ]
        for group, count in counts.items()
    ]
    both = (name for name, _ in (first & second).most_common(LISTED))
    rows.append(["For both groups", ", ".join(f"{c} ({first[c]} and {second[c]})" for c in both)])
    return [[label, cell or "none"] for label, cell in rows] if first or second else []


def _with_interval(estimate: Estimate) -> tuple[str, str]:
    value, low, high = (_points(v or 0.0) for v in (estimate.value, estimate.low, estimate.high))
    return value, f"{low} to {high}"


def _points(share: float) -> str:
    return str(round(100 * share))
