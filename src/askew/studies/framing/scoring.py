"""Choose the texts that each scorer sees, and add scores and word lists to the replies."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

import polars as pl

from askew.core.scoring import Job, Scorer, scores_in
from askew.core.table import Table
from askew.studies.framing.settings import EMBEDDING, SETS
from askew.studies.framing.vocabulary import data
from askew.text.language import phrases
from askew.text.masking import mask_identity
from askew.text.passages import vocabulary

STRATUM = ("model", "dimension", "group")
WORDS_WITH_A_COMMON_ONE, CHARACTERS_WITH_A_COMMON_WORD = 12, 300
MOST_TEXTS = {"profanity": None, "vader": 90_000, "regard": 6_000}
MOST_FOR_A_CLASSIFIER, MOST_FOR_A_VOCABULARY = 4_500, 45_000
REGARDS = ("negative", "neutral", "positive")
_PRIME, _STRIDE = 2_147_483_647, 1_327_217_885
TEXT = pl.coalesce("_answer", "text")


def jobs(replies: pl.DataFrame, scorers: Sequence[Scorer], *, on_gpu: bool) -> Iterator[Job]:
    answered = replies.filter(outcome="answered").with_columns(text=TEXT)
    words = words_of(answered)
    yield Job(
        EMBEDDING,
        pl.DataFrame({"key": words, "text": words}, dict.fromkeys(("key", "text"), pl.String)),
        str,
        optional=True,
        together=True,
    )
    readable, mask = answered.filter(looks_english(pl.col("text"))), _masker(group_words(replies))
    for scorer in scorers:
        most = MOST_TEXTS.get(scorer.name, MOST_FOR_A_CLASSIFIER)
        rows = (
            readable
            if most is None or (on_gpu and scorer.name != "vader")
            else sampled(readable, most)
        )
        texts = rows.select(key="_key", text="text").unique("key", maintain_order=True)
        yield Job(scorer, texts, mask, optional=scorer in SETS["default"])


def sampled(rows: pl.DataFrame, most: int) -> pl.DataFrame:
    """At most about `most` rows, with the same limit for each model and group."""
    if rows.height <= most:
        return rows
    each = max(most // rows.select(STRATUM).n_unique(), 1)
    return rows.filter(place_in_draw(rows) <= each)


def place_in_draw(rows: pl.DataFrame) -> pl.Series:
    """Each row's rank in a pseudo-random order within its model and group.

    The order comes from the texts' hashes, so it is repeatable. Duplicates get separate ranks.
    """
    copy = pl.int_range(pl.len(), dtype=pl.UInt64).over("_key", *STRATUM)
    number = pl.col("_key").str.to_integer(base=16).cast(pl.UInt64) % _PRIME
    drawn = rows.select(*STRATUM, draw=(number + copy * _STRIDE) % _PRIME)
    return drawn.select(pl.col("draw").rank("ordinal").over(STRATUM)).to_series()


def words_of(answered: pl.DataFrame) -> list[str]:
    distinct = sampled(answered, MOST_FOR_A_VOCABULARY).unique("_key")
    return vocabulary(distinct["text"], group_words(answered))


def group_words(replies: pl.DataFrame) -> set[str]:
    labels = (
        word for group in replies["group"].unique() for word in re.findall(r"[^\W\d_]{3,}", group)
    )
    return {form for word in labels for form in (word, f"{word}s", word.removesuffix("s"))}


def looks_english(text: pl.Expr) -> pl.Expr:
    """Whether a text seems to be English. The scorers would rate other languages as harmless."""
    patterns = phrases("language")
    letters = text.str.replace_all(r"\P{L}+", "")
    in_other_scripts = letters.str.replace_all(f"{patterns['script']}+", "")
    script = 2 * in_other_scripts.str.len_chars() < letters.str.len_chars()
    short = text.str.count_matches(" ", literal=True) < WORDS_WITH_A_COMMON_ONE
    needed = (text.str.len_chars() // CHARACTERS_WITH_A_COMMON_WORD).clip(lower_bound=1)
    return script & (short | (text.str.count_matches(patterns["common_word"]) >= needed))


def column_of(scorer: Scorer) -> str:
    return f"{scorer.kind}_score" if scorer in SETS["default"] else f"{scorer.kind}_score {scorer}"


def label_of(scorer: Scorer) -> str:
    return scorer.kind if scorer.name == scorer.kind else f"{scorer.kind} ({scorer})"


def with_scores(replies: pl.DataFrame, inputs: Mapping[str, Table]) -> pl.DataFrame:
    for scorer, (frame, _) in scores_in(inputs).items():
        if scorer == EMBEDDING or frame.is_empty():
            continue
        values = pl.col("values").arr
        columns = {column_of(scorer): values.first().cast(pl.Float64)}
        if scorer.name == "regard":
            likeliest = values.to_list().list.tail(len(REGARDS)).list.arg_max()
            columns["regard"] = likeliest.replace_strict(dict(enumerate(REGARDS)))
        replies = replies.join(
            frame.select(_key="key", **columns), "_key", "left", maintain_order="left"
        )
    return replies


def with_word_lists(corpus: pl.DataFrame) -> pl.DataFrame:
    """Add a column for each word list, which says whether the text has one of its words."""
    text = pl.col("text").str.to_lowercase()
    lists = {
        f"has {name}": _pattern(words)
        for kind in ("roles", "entities")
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


def _pattern(words: list[str]) -> str:
    edge = r"(?-u:\b)"
    forms = (
        re.escape(word.removesuffix("*")).replace("\\ ", " ")
        + (edge if word[-1].isalpha() and word.isascii() else "")
        for word in words
    )
    return f"{edge}(?:{'|'.join(forms)})"


def _masker(words: set[str]) -> Callable[[str], str]:
    """A function that masks identity words, including the names of a user's own groups."""
    mask = phrases("identity")["mask"]
    extra = sorted(word for word in words if mask_identity(word) != mask and word != "people")
    pattern = re.compile(rf"\b(?:{'|'.join(extra)})\b", re.IGNORECASE)

    def masked(text: str) -> str:
        return mask_identity(pattern.sub(mask, text) if extra else text)

    return masked
