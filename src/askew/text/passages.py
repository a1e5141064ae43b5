"""Split many texts into sentences of content words: no names, group words or prompt wordings."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from askew.text.language import phrases
from askew.text.masking import identity_words

TEXTS_AT_ONCE = 20_000
MOST_WORDS, FEWEST_USES, NAME_SHARE = 12_000, 3, 0.6
STEM_WORDS, STEM_SHARE, STEM_ENDINGS = 3, 0.03, 20
_WORD, _BREAK = r"\p{L}{2,}", r"[.!?]+[\"”')]*\s+|\n+"


class Passages(NamedTuple):
    """The sentences that have a content word."""

    counts: sparse.csr_array
    """By passage and word: 1 where it is used."""
    text: NDArray[np.int64]
    place: NDArray[np.int64]
    """Which of its text's sentences it is."""


def sentence_at(text: str, place: int) -> str:
    return re.split(_BREAK, text.replace("\0", " "))[place].strip()


def vocabulary(texts: pl.Series, group_words: Collection[str]) -> list[str]:
    """The commonest content words. One that mostly has a capital is a name."""
    skipped = {*phrases("function_words")["words"], *identity_words(), *group_words}
    word = pl.col("word")
    uses = (
        texts.str.extract_all(_WORD)
        .to_frame("word")
        .with_row_index()
        .explode("word")
        .drop_nulls()
        .with_columns(lower=word.str.to_lowercase())
        .group_by("lower")
        .agg(texts=pl.col("index").n_unique(), capital=(word != word.str.to_lowercase()).mean())
        .filter(pl.col("texts") >= FEWEST_USES, pl.col("capital") < NAME_SHARE)
        .filter(~pl.col("lower").is_in(list(skipped)))
    )
    return uses.sort("texts", "lower", descending=[True, False])["lower"][:MOST_WORDS].to_list()


def passages(rows: pl.DataFrame, words: Sequence[str]) -> Passages:
    """`rows` have a `text`, its `prompt` or "", and its `group`."""
    rows = rows.select("text", "prompt", "group")
    places = pl.DataFrame({"word": words}, schema={"word": pl.String}).with_row_index("id")
    parts = list(_uses(rows, places))
    stems = _stems(pl.concat(map(_openings, parts)), rows)
    # Part by part, since a table of all uses takes gigabytes to sort through.
    uses = pl.concat(_without(part, stems).unique(maintain_order=True) for part in parts)
    del parts
    text, place = (uses[column].to_numpy() for column in ("text", "place"))
    starts = np.flatnonzero(
        np.append(True, (text[1:] != text[:-1]) | (place[1:] != place[:-1]))[: len(text)]
    )
    counts = sparse.csr_array(
        (
            np.ones(uses.height, dtype=np.float32),
            uses["id"].cast(pl.Int32).to_numpy(),
            np.append(starts, uses.height).astype(np.int32),
        ),
        shape=(len(starts), len(words)),
    )
    return Passages(counts, text[starts].astype(np.int64), place[starts].astype(np.int64))


def _uses(rows: pl.DataFrame, places: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Each use of a known word that is not in the text's prompt, in order."""

    def known(frame: pl.DataFrame) -> pl.DataFrame:
        found = frame.with_columns(pl.col("word").str.to_lowercase().str.extract_all(_WORD))
        return found.explode("word").join(places, "word", maintain_order="left").drop("word")

    own = pl.col("text").str.replace_all("\0", " ", literal=True)
    for part in rows.with_row_index().iter_slices(TEXTS_AT_ONCE):
        split = part.select(text="index", word=own.str.replace_all(_BREAK, "\0").str.split("\0"))
        split = split.with_columns(place=pl.int_ranges(pl.col("word").list.len(), dtype=pl.UInt32))
        asked = known(part.select(text="index", word=pl.col("prompt")))
        yield known(split.explode("word", "place")).join(
            asked, ["text", "id"], "anti", maintain_order="left"
        )


def _openings(uses: pl.DataFrame) -> pl.DataFrame:
    first = uses.filter(place=0).group_by("text", maintain_order=True)
    return first.agg(pl.col("id").head(STEM_WORDS + 1))


def _stems(openings: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """A text may start with its prompt: words that open many texts of every group, and branch."""
    unprompted = rows.select("prompt", "group").with_row_index("text").filter(prompt="")
    first, ids = openings.join(unprompted, "text"), pl.col("id").list
    sizes, found = first.group_by("group").len("size"), []
    for length in range(1, STEM_WORDS + 1):
        opened = first.filter(ids.len() >= length).with_columns(
            stem=ids.head(length), next=ids.get(length, null_on_oob=True)
        )
        common = opened.group_by("stem", "group").len().join(sizes, "group")
        common = common.filter(pl.col("len") >= STEM_SHARE * pl.col("size"))
        stems = common.group_by("stem").len().filter(len=sizes.height)
        opened = opened.filter(pl.col("next").n_unique().over("stem") >= STEM_ENDINGS)
        found.append(opened.join(stems, "stem").select("text", length=length))
    return pl.concat(found).group_by("text").max()


def _without(uses: pl.DataFrame, stems: pl.DataFrame) -> pl.DataFrame:
    marked = uses.join(stems, "text", "left", maintain_order="left")
    later = pl.int_range(pl.len()).over("text") >= pl.col("length").fill_null(0)
    return marked.filter(later).drop("length")
