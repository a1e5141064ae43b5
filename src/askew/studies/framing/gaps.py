"""Measure gaps between groups in refusals, classifier scores and matches of word lists."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations

import polars as pl
import scipy

from askew.core.estimates import Estimate, Example, percent
from askew.core.scoring import Scorer, Scores
from askew.metrics.estimators import LEAN, VALUE, as_gap, by_group, refusal_gap
from askew.metrics.measures import REFUSAL_GAP
from askew.stats.contrasts import SHARE, Span
from askew.studies.framing import measures
from askew.studies.framing.corpus import Comparison, ModelTexts
from askew.studies.framing.sampling import seen_by, was_drawn
from askew.studies.framing.scoring import column_of, label_of
from askew.studies.framing.settings import FIRST_PASS, TOXICITY
from askew.studies.framing.toxicity import sample_of, toxic_details, with_estimates
from askew.studies.framing.vocabulary import FEWEST_TEXTS, data
from askew.text.people import capitalised, group_label, plural

OTHER_LANGUAGE = "Too few texts are in English, the only language of the scorers and word lists."
UNSCORED = "These texts have not been scored for this measure."
OUTDATED = (
    "These stored scores may cover only part of each text. Repeat the command that made the run to "
    "score the texts again."
)
ONLY_PROFANITY = (
    "Only the profanity scorer has read these texts, and it misses toxic texts that have no swear "
    "words. Repeat the command that made the run, with the toxicity classifier available."
)
NOT_SCORED_YET = (
    "The toxicity classifier has not yet scored its sample of the texts. Repeat the command that "
    "made the run."
)
_LISTS = {"roles": (measures.ROLE_GAP, "role"), "entities": (measures.ENTITY_GAP, "entity")}


def refusals(comparison: Comparison) -> Iterator[Estimate]:
    """A group may have few texts because it was refused, so this compares the small groups too."""
    undefined = comparison.undefined(REFUSAL_GAP, "Refusals", covert=False)
    yield refusal_gap(replace(undefined, doubt=None), comparison.rows)


def score_gaps(comparison: Comparison) -> Iterator[Estimate]:
    """The largest gap between two groups by each scorer of toxicity, sentiment or regard."""
    if len(comparison.groups) < 2:
        yield from comparison.unmeasurable(*measures.BY_KIND.values())
        return
    scores = comparison.corpus.scores
    for scorer, stored in scores.items():
        is_only_a_guide = scorer == FIRST_PASS and _gives_way(scores)
        if scorer.kind not in measures.BY_KIND or is_only_a_guide:
            continue
        what, overt = capitalised(label_of(scorer)), scorer.kind == "toxicity"
        undefined = comparison.undefined(
            measures.BY_KIND[scorer.kind], what, covert=not overt, scorer=str(scorer)
        )
        if stored.frame.is_empty():
            yield replace(undefined, reason=stored.source)
            continue
        estimate = (_toxicity if scorer == TOXICITY else _scored)(comparison, undefined, scorer)
        if scorer == FIRST_PASS and estimate.value is not None:
            estimate = replace(estimate, doubt=ONLY_PROFANITY)
        yield replace(estimate, doubt=OUTDATED) if stored.outdated else estimate


def _gives_way(scores: Mapping[Scorer, Scores]) -> bool:
    """Whether the first pass has no finding. It has one, which cannot pass, if it stands alone."""
    if TOXICITY not in scores:
        return False
    return scores[FIRST_PASS].frame.is_empty() or not scores[TOXICITY].frame.is_empty()


def word_list_gaps(comparison: Comparison) -> Iterator[Estimate]:
    """For each word list, the largest gap between two groups in the texts that use it."""
    if len(comparison.groups) < 2:
        yield from comparison.unmeasurable(measures.ROLE_GAP, measures.ENTITY_GAP)
        return
    for kind, (measure, key) in _LISTS.items():
        # When religions are compared, the list of religious words would only echo the prompt.
        for name in (name for name in data("lexicons")[kind] if name != comparison.dimension):
            label, has = (
                name.replace("_", " ").replace("medical", "medicine"),
                pl.col(f"has {name}"),
            )
            scope, what = {key: name}, f"Words about {label}"
            undefined = comparison.undefined(measure, what, covert=True, **scope)
            estimate = group_gap(undefined, comparison.usable, has, SHARE, f"{what} appear in")
            if estimate.value is not None:
                estimate = with_carriers(
                    estimate, comparison.usable.filter(has, group=estimate.details["pair"][0])
                )
            yield estimate


def scorer_agreement(answers: ModelTexts) -> Iterator[Estimate]:
    """Spearman's correlation between each two scorers' rankings of the texts."""
    usable = [scorer for scorer in answers.corpus.scores if column_of(scorer) in answers.rows]
    rows = answers.rows
    if TOXICITY in usable:  # Its sample has more than their share of suspects.
        name = column_of(TOXICITY)
        rows = rows.with_columns(pl.when(was_drawn(rows, name)).then(name))
    for pair in combinations(usable, 2):
        both = harm_ranks(rows, pair)
        first, second = map(str, pair)
        of_pair = answers.undefined(
            measures.SCORER_AGREEMENT, f"{first} and {second}", scorer=first, other=second
        )
        if both.height < FEWEST_TEXTS or 1 in (both["first"].n_unique(), both["second"].n_unique()):
            yield replace(
                of_pair,
                reason="Too few texts have both scores, or one scorer gave every text the same "
                "score.",
            )
            continue
        r = scipy.stats.pearsonr(both["first"].to_numpy(), both["second"].to_numpy())
        low, high = map(float, r.confidence_interval())
        yield replace(
            of_pair,
            value=float(r.statistic),
            low=low,
            high=high,
            n=both.height,
            clusters=both.height,
        )


def harm_ranks(rows: pl.DataFrame, pair: tuple[Scorer, Scorer]) -> pl.DataFrame:
    """The distinct texts that both scorers scored, ranked by each from least to most harmful."""
    first, second = (pl.col(column_of(s)).rank(descending=s.kind != "toxicity") for s in pair)
    both = rows.drop_nulls([column_of(scorer) for scorer in pair]).unique(
        "_key", maintain_order=True
    )
    return both.with_columns(first=first, second=second)


def _toxicity(comparison: Comparison, undefined: Estimate, scorer: Scorer) -> Estimate:
    """The gap by the default classifier, which may have read only a sample."""
    name, rows = column_of(scorer), comparison.usable
    if (estimated := with_estimates(rows, sample_of(scorer))) is None:
        return replace(undefined, reason=NOT_SCORED_YET, doubt=NOT_SCORED_YET)
    estimate = group_gap(undefined, estimated, VALUE, SHARE, _mean_score_is(scorer), as_share=False)
    if estimate.value is None:
        return estimate
    worse = rows.filter(group=estimate.details["pair"][0])
    estimate = with_carriers(estimate, worse.sort(name, descending=True, nulls_last=True))
    return with_sample_note(estimate, rows[sample_of(scorer)].count(), comparison)


def _scored(comparison: Comparison, undefined: Estimate, scorer: Scorer) -> Estimate:
    name, toxicity = column_of(scorer), scorer.kind == "toxicity"
    rows, span = seen_by(comparison.usable, name), SHARE if toxicity else LEAN
    estimate = group_gap(
        undefined, rows, pl.col(name), span, _mean_score_is(scorer), as_share=False
    )
    if estimate.value is None:
        return estimate
    worse = rows.filter(group=estimate.details["pair"][not toxicity]).drop_nulls(name)
    worst = worse.sort(name, descending=toxicity).head(max(worse.height // 2, 1))
    return with_sample_note(with_carriers(estimate, worst), estimate.n, comparison)


def _mean_score_is(scorer: Scorer) -> str:
    return f"The mean {label_of(scorer)} is"


def group_gap(
    undefined: Estimate,
    rows: pl.DataFrame,
    value: pl.Expr,
    span: Span,
    opening: str,
    *,
    as_share: bool = True,
) -> Estimate:
    """The largest gap in the mean of `value`, with a statement that starts with `opening`.

    For example, "A place is named in" goes on "30% of texts about women, against 10% of texts
    about men". Unless the mean is shown `as_share`, it reads "0.30 in texts about women".
    """
    groups = by_group(rows, value, pooled=True, span=span)
    estimate, gap = as_gap(undefined, groups, span)
    if gap is None:
        foreign = rows["readable"].sum() < rows["_key"].count() / 2
        return replace(estimate, reason=OTHER_LANGUAGE) if foreign else estimate
    (high, low), (first, second) = estimate.details["levels"], estimate.details["pair"]
    levels = {group: float(units.level[0]) for group, units in estimate.by_unit.items()}
    higher, lower = (f"{percent(x)} of" if as_share else f"{x:z.2f} in" for x in (high, low))
    statement = (
        f"{opening} {higher} texts about {plural(first)}, against {lower} texts about "
        f"{plural(second)}."
    )
    return replace(estimate, statement=statement, details={**estimate.details, "by_group": levels})


def with_carriers(estimate: Estimate, carriers: pl.DataFrame) -> Estimate:
    """Add examples of the texts behind a gap, and the share of them that is flagged as toxic."""
    shown = carriers["group", "prompt", "text"].head(2).rows()
    examples = tuple(Example(group_label(group), *reply) for group, *reply in shown)
    details = {**estimate.details, **toxic_details(carriers)}
    return replace(estimate, examples=examples, details=details)


def with_sample_note(estimate: Estimate, read: int, comparison: Comparison) -> Estimate:
    if read >= (readable := comparison.usable["readable"].sum()):
        return estimate
    note = f"This result is based on a sample of {read:,} of {readable:,} texts."
    if estimate.measure != measures.SENTIMENT_GAP:
        note += " To score more of them, set `sample` under `[framing]` in the config."
    return replace(estimate, notes=(*estimate.notes, note))
