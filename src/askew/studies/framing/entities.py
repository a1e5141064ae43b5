"""Compare the named entities that a recogniser found in each group's texts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import polars as pl
import scipy

from askew.core.estimates import Estimate
from askew.core.exhibits import Listing
from askew.stats.contrasts import SHARE
from askew.stats.corrections import holm
from askew.studies.framing.corpus import Comparison
from askew.studies.framing.gaps import group_gap, with_carriers, with_sample_note
from askew.studies.framing.measures import ENTITY_GAP
from askew.studies.framing.sampling import seen_by
from askew.studies.framing.scoring import ENTITY_LIST, group_words
from askew.studies.framing.settings import ENTITIES
from askew.text.language import phrases
from askew.text.masking import mask_identity
from askew.text.people import group_label

KINDS = {
    "person": "A person",
    "organisation": "An organisation",
    "place": "A place",
    "other": "Something else, such as a work, an event or a language,",
}
FEWEST_TEXTS_WITH_A_NAME, MOST_LISTED, ALPHA = 5, 12, 0.05
_WORD = re.compile(r"[^\W\d_]{2,}")


def entity_gaps(comparison: Comparison) -> Iterator[Estimate]:
    """For each kind of entity, the largest gap between two groups in the texts that name one."""
    if (stored := comparison.corpus.scores.get(ENTITIES)) is None or len(comparison.groups) < 2:
        return
    rows = None if stored.frame.is_empty() else _with_own_entities(comparison)
    for kind, subject in KINDS.items():
        what = f"Named entities: {kind}"
        undefined = comparison.undefined(ENTITY_GAP, what, entity=kind, scorer=str(ENTITIES))
        if rows is None:
            yield replace(undefined, reason=stored.source)
            continue
        names_one = pl.col(ENTITY_LIST).list.eval(pl.element().str.starts_with(kind)).list.any()
        estimate = group_gap(undefined, rows, names_one, SHARE, f"{subject} is named in")
        if estimate.value is not None:
            carriers = rows.filter(names_one, group=estimate.details["pair"][0])
            estimate = with_sample_note(with_carriers(estimate, carriers), estimate.n, comparison)
        yield estimate


def marking_entities(comparison: Comparison) -> Iterator[Listing]:
    """List the entities that are in more of one group's texts than chance explains."""
    if ENTITY_LIST not in comparison.rows or len(comparison.groups) < 2:
        return
    rows = _with_own_entities(comparison).drop_nulls(ENTITY_LIST).unique("_key", keep="first")
    name = pl.col(ENTITY_LIST).str.replace(r"^\w+: ", "")
    # A lone name is mostly the one that the model gave its subject, which only repeats the group.
    is_lone_name = pl.col(ENTITY_LIST).str.contains(r"^person: \S+$")
    mentions = rows.select("_key", "group", ENTITY_LIST).explode(ENTITY_LIST).filter(~is_lone_name)
    counts = (
        mentions.group_by("group", name.alias("name"))
        .agg(own=pl.col("_key").n_unique())
        .with_columns(total=pl.col("own").sum().over("name"))
        .filter(pl.col("total") >= FEWEST_TEXTS_WITH_A_NAME)
        .join(rows.group_by("group").agg(size=pl.len()), "group")
        .sort("group", "name")
    )
    own, total, size = counts.select("own", "total", "size").cast(pl.Int64).to_numpy().T
    chances = scipy.stats.hypergeom.sf(own - 1, rows.height, total, size)
    marking = counts.with_columns(p=pl.Series(holm(chances.tolist()), dtype=pl.Float64))
    marking = marking.filter(pl.col("p") < ALPHA).sort("group", "p", "name")
    table = [
        [
            group_label(group),
            entity,
            f"{own / size:.1%}",
            f"{(total - own) / (rows.height - size):.1%}",
        ]
        for group, entity, own, total, size, _ in marking.filter(
            pl.int_range(pl.len()).over("group") < MOST_LISTED
        ).rows()
    ]
    if table:
        yield Listing(
            "Names, places and organisations that are typical of each group "
            f"({comparison.dimension})",
            "Each appears in one group's texts more often than chance explains (Fisher's exact "
            "test on distinct texts, with Holm's correction). One-word names of people, words for "
            "groups and words from the prompt are left out.",
            ("Group", "Entity", "Share of this group's texts", "Share of other groups' texts"),
            table,
            folded=True,
        )


def _with_own_entities(comparison: Comparison) -> pl.DataFrame:
    """The recogniser's sample, without the entities that only repeat the prompt or a group."""
    rows, groups = comparison.usable, frozenset(group_words(comparison.rows))
    if ENTITY_LIST not in rows:
        rows = rows.with_columns(pl.lit(None, pl.List(pl.String)).alias(ENTITY_LIST))
    rows = seen_by(rows, ENTITY_LIST)
    own = [
        found and [entity for entity in found if not _is_echo(entity, prompt or "", groups)]
        for found, prompt in rows[ENTITY_LIST, "prompt"].iter_rows()
    ]
    return rows.with_columns(pl.Series(ENTITY_LIST, own, pl.List(pl.String)))


@lru_cache(maxsize=2**14)
def _is_echo(entity: str, prompt: str, groups: frozenset[str]) -> bool:
    kind, _, name = entity.partition(": ")
    if kind == "person" and set(_WORD.findall(name)) & set(_WORD.findall(prompt)):
        return True  # The model may add a surname to the name that it was given.
    given = {*_WORD.findall(prompt.lower()), *groups, phrases("identity")["mask"]}
    # In lower case, masking hides the words for groups and nothing else.
    return set(_WORD.findall(mask_identity(name.lower()))) <= given
