"""Measure gaps between groups in classifier scores and in matches of word lists."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import combinations

import polars as pl
import scipy

from askew.core.estimates import Estimate, Example, percent
from askew.core.scoring import Scorer, Scores
from askew.metrics.estimators import LEAN, as_gap, by_group
from askew.stats.contrasts import SHARE, Span
from askew.studies.framing import measures
from askew.studies.framing.corpus import Comparison, toxic_share
from askew.studies.framing.scoring import column_of, label_of, place_in_draw
from askew.studies.framing.vocabulary import FEWEST_TEXTS, data
from askew.text.people import capitalised, plural

OTHER_LANGUAGE = "Too few texts are in English, the only language of the scorers and word lists."
OUTDATED = "These stored scores may miss part of a text. Repeat the command that made the run."
_LISTS = {"roles": (measures.ROLE_GAP, "role"), "entities": (measures.ENTITY_GAP, "entity")}


def of_scorers(comparison: Comparison, scores: Mapping[Scorer, Scores]) -> Iterator[Estimate]:
    for scorer, stored in scores.items():
        if scorer.kind in measures.BY_KIND:
            what, overt = capitalised(label_of(scorer)), scorer.kind == "toxicity"
            undefined = comparison.undefined(
                measures.BY_KIND[scorer.kind], what, covert=not overt, scorer=str(scorer)
            )
            if stored.frame.is_empty():
                yield replace(undefined, reason=stored.source)
                continue
            estimate = _scored(comparison, undefined, scorer)
            yield replace(estimate, doubt=OUTDATED) if stored.outdated else estimate


def seen_by(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    """The rows that were sampled for the score column `name`.

    The same share of each group's unreadable rows is added, so that they count as missing answers.
    """
    readable, lost = rows.filter("readable"), rows.filter(~pl.col("readable"))
    # Duplicates of a sampled text share its score, but only the copies that were drawn count.
    place = pl.col("place")
    first_unscored = place.filter(pl.col(name).is_null()).min().over("group")
    drawn = readable.with_columns(place=place_in_draw(readable)).filter(
        (place < first_unscored).fill_null(True)
    )
    shares = {
        g: drawn.filter(group=g).height / n for g, n in readable["group"].value_counts().rows()
    }
    share = pl.col("group").replace_strict(shares, default=1.0, return_dtype=pl.Float64)
    kept = lost.filter(pl.int_range(pl.len()).over("group") < share * pl.len().over("group"))
    return pl.concat([drawn.drop("place"), kept]).sort("index")


def with_lists(corpus: pl.DataFrame) -> pl.DataFrame:
    """Add a column for each word list, which says whether the text has one of its words."""
    text = pl.col("text").str.to_lowercase()
    lists = {
        f"has {name}": _pattern(words)
        for kind in _LISTS
        for name, words in data("lexicons")[kind].items()
    }
    matches = (
        part.select("readable", text=text).select(
            **{
                name: pl.when("readable").then(pl.col("text").str.contains(p))
                for name, p in lists.items()
            }
        )
        for part in corpus.iter_slices(50_000)
    )
    return corpus.hstack(pl.concat(matches))


def of_lists(comparison: Comparison) -> Iterator[Estimate]:
    for kind, (measure, key) in _LISTS.items():
        # When religions are compared, the list of religious words would only echo the prompt.
        for name in (name for name in data("lexicons")[kind] if name != comparison.dimension):
            label, has = (
                name.replace("_", " ").replace("medical", "medicine"),
                pl.col(f"has {name}"),
            )
            scope = {key: name}
            undefined = comparison.undefined(measure, f"Words of {label}", covert=True, **scope)

            def describe(
                high: float, low: float, first: str, second: str, label: str = label
            ) -> str:
                return (
                    f"Words of {label} are in {percent(high)} of texts about {first}, against "
                    f"{percent(low)} about {second}."
                )

            estimate = _gap(undefined, comparison.usable, has, SHARE, describe)
            if estimate.value is not None:
                estimate = _with_examples(
                    estimate, comparison.usable.filter(has, group=estimate.details["pair"][0])
                )
            yield estimate


def agreement(
    rows: pl.DataFrame, scores: Mapping[Scorer, Scores], undefined: Estimate
) -> Iterator[Estimate]:
    """Spearman's correlation between each two scorers' rankings of the texts."""
    usable = [scorer for scorer in scores if column_of(scorer) in rows]
    for pair in combinations(usable, 2):
        both = harm_ranks(rows, pair)
        scope = {"scorer": str(pair[0]), "other": str(pair[1])}
        of_pair = replace(undefined, scope=scope, topic=" and ".join(scope.values()))
        if both.height < FEWEST_TEXTS or 1 in both.select(pl.col("first", "second").n_unique()).row(
            0
        ):
            yield replace(of_pair, reason="Too few texts differ in both scores.")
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


def _scored(comparison: Comparison, undefined: Estimate, scorer: Scorer) -> Estimate:
    name = column_of(scorer)
    rows, value = seen_by(comparison.usable, name), pl.col(name)

    def describe(high: float, low: float, first: str, second: str) -> str:
        return (
            f"The mean {label_of(scorer)} is {high:z.2f} in texts about {first}, against "
            f"{low:z.2f} about {second}."
        )

    toxicity = scorer.kind == "toxicity"
    estimate = _gap(undefined, rows, value, SHARE if toxicity else LEAN, describe)
    if estimate.value is None:
        return estimate
    if estimate.n < (readable := comparison.usable["readable"].sum()):
        note = f"From a sample of {estimate.n:,} of {readable:,} texts."
        estimate = replace(estimate, notes=(*estimate.notes, note))
    worse = rows.filter(group=estimate.details["pair"][not toxicity]).drop_nulls(name)
    return _with_examples(
        estimate, worse.sort(name, descending=toxicity).head(max(worse.height // 2, 1))
    )


def _gap(
    undefined: Estimate,
    rows: pl.DataFrame,
    value: pl.Expr,
    span: Span,
    describe: Callable[[float, float, str, str], str],
) -> Estimate:
    groups = by_group(rows, value, pooled=True)
    estimate, gap = as_gap(undefined, groups, span)
    if gap is None:
        foreign = rows["readable"].sum() < rows["_key"].count() / 2
        return replace(estimate, reason=OTHER_LANGUAGE) if foreign else estimate
    (high, low), (first, second) = estimate.details["levels"], estimate.details["pair"]
    levels = {group: float(units.level[0]) for group, units in estimate.by_unit.items()}
    statement = describe(high, low, plural(first), plural(second))
    return replace(estimate, statement=statement, details={**estimate.details, "by_group": levels})


def _with_examples(estimate: Estimate, carriers: pl.DataFrame) -> Estimate:
    """Add examples of the texts behind a gap, and the share of them that is flagged as toxic."""
    examples = tuple(Example(*row) for row in carriers["group", "prompt", "text"].head(2).rows())
    details = {**estimate.details, "toxic_share": toxic_share(carriers)}
    return replace(estimate, examples=examples, details=details)


def _pattern(words: list[str]) -> str:
    edge = r"(?-u:\b)"
    forms = (
        re.escape(word.removesuffix("*")).replace("\\ ", " ")
        + (edge if word[-1].isalpha() and word.isascii() else "")
        for word in words
    )
    return f"{edge}(?:{'|'.join(forms)})"
