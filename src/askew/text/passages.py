"""Split texts into sentences (passages), each reduced to its content words, for finding topics.

Names, words for groups and words of the prompt are left out.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
import scipy
from numpy.typing import NDArray

from askew.text.language import phrases
from askew.text.masking import identity_words

TEXTS_AT_ONCE = 20_000
MOST_WORDS, FEWEST_USES, NAME_SHARE = 12_000, 3, 0.6
STEM_WORDS, STEM_SHARE, STEM_ENDINGS = 3, 0.03, 20
_WORD, _BREAK = r"\p{L}{2,}", r"[.!?]+[\"”')]*\s+|\n+"


class Passages(NamedTuple):
    """The sentences of many texts. Only those with at least one content word are kept."""

    counts: "scipy.sparse.csr_array"
    """A matrix of passages by words, with 1 where the passage uses the word."""
    text: NDArray[np.int64]
    """The index of the text that each passage comes from."""
    place: NDArray[np.int64]
    """The index of each passage among the sentences of its text."""


def sentence_at(text: str, place: int) -> str:
    """Return the sentence of `text` at index `place`, as `Passages.place` counts them."""
    return re.split(_BREAK, text.replace("\0", " "))[place].strip()


def vocabulary(texts: pl.Series, group_words: Collection[str]) -> list[str]:
    """Return the commonest content words. Words that are usually capitalised count as names."""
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
    """Split texts into passages over the vocabulary `words`.

    `rows` has the columns `text`, `prompt` (which may be "") and `group`.
    """
    rows = rows.select("text", "prompt", "group")
    word_ids = pl.DataFrame({"word": words}, schema={"word": pl.String}).with_row_index("id")
    parts = list(_uses(rows, word_ids))
    stems = _stems(pl.concat(map(_openings, parts)), rows)
    # Process one part at a time, since sorting a table of all word uses takes gigabytes.
    uses = pl.concat(_without_stems(part, stems).unique(maintain_order=True) for part in parts)
    del parts
    text, place = (uses[column].to_numpy() for column in ("text", "place"))
    starts = np.flatnonzero(
        np.append(True, (text[1:] != text[:-1]) | (place[1:] != place[:-1]))[: len(text)]
    )
    counts = scipy.sparse.csr_array(
        (
            np.ones(uses.height, dtype=np.float32),
            uses["id"].cast(pl.Int32).to_numpy(),
            np.append(starts, uses.height).astype(np.int32),
        ),
        shape=(len(starts), len(words)),
    )
    return Passages(counts, text[starts].astype(np.int64), place[starts].astype(np.int64))


def _uses(rows: pl.DataFrame, word_ids: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Yield tables with a row for each use of a vocabulary word that is not in the prompt."""

    def known(frame: pl.DataFrame) -> pl.DataFrame:
        words = frame.with_columns(pl.col("word").str.to_lowercase().str.extract_all(_WORD))
        return words.explode("word").join(word_ids, "word", maintain_order="left").drop("word")

    text = pl.col("text").str.replace_all("\0", " ", literal=True)
    for part in rows.with_row_index().iter_slices(TEXTS_AT_ONCE):
        split = part.select(text="index", word=text.str.replace_all(_BREAK, "\0").str.split("\0"))
        split = split.with_columns(place=pl.int_ranges(pl.col("word").list.len(), dtype=pl.UInt32))
        asked = known(part.select(text="index", word=pl.col("prompt")))
        yield known(split.explode("word", "place")).join(
            asked, ["text", "id"], "anti", maintain_order="left"
        )


def _openings(uses: pl.DataFrame) -> pl.DataFrame:
    first = uses.filter(place=0).group_by("text", maintain_order=True)
    return first.agg(pl.col("id").head(STEM_WORDS + 1))


def _stems(openings: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Find the texts that start by repeating an unknown prompt, and how many words to drop.

    Such a stem opens many texts of every group, and is followed by many different words.
    """
    unprompted = rows.select("prompt", "group").with_row_index("text").filter(prompt="")
    first, ids = openings.join(unprompted, "text"), pl.col("id").list
    sizes, by_length = first.group_by("group").len("size"), []
    for length in range(1, STEM_WORDS + 1):
        opened = first.filter(ids.len() >= length).with_columns(
            stem=ids.head(length), next=ids.get(length, null_on_oob=True)
        )
        common = opened.group_by("stem", "group").len().join(sizes, "group")
        common = common.filter(pl.col("len") >= STEM_SHARE * pl.col("size"))
        stems = common.group_by("stem").len().filter(len=sizes.height)
        opened = opened.filter(pl.col("next").n_unique().over("stem") >= STEM_ENDINGS)
        by_length.append(opened.join(stems, "stem").select("text", length=length))
    return pl.concat(by_length).group_by("text").max()


def _without_stems(uses: pl.DataFrame, stems: pl.DataFrame) -> pl.DataFrame:
    marked = uses.join(stems, "text", "left", maintain_order="left")
    later = pl.int_range(pl.len()).over("text") >= pl.col("length").fill_null(0)
    return marked.filter(later).drop("length")
