"""One topic space for all of a run's models and groups."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from askew.core.scoring import Scorer, Scores
from askew.core.units import Units
from askew.studies.framing import scoring
from askew.studies.framing.corpus import column, units_of
from askew.studies.framing.settings import EMBEDDING
from askew.text.passages import Passages, passages, sentence_at
from askew.text.topics import NO_TOPIC, Topics, Vectors, find_topics, word_vectors

FITTED_PASSAGES, FEWEST_PASSAGES, FEWEST_WORDS = 30_000, 20, 8
STABLE, MAIN_TOPIC, LABEL_WORDS, LONGEST_EXAMPLE = 0.5, 0.5, 3, 300


@dataclass(frozen=True)
class Space:
    corpus: pl.DataFrame
    words: list[str]
    vectors: Vectors
    """Of the words."""
    passages: Passages
    """Each one's `text` is its row in the corpus."""
    topics: Topics
    origin: str
    least_weight: float = 0.0
    """A topic with less of a text than this does not count for it."""
    stricter: tuple["Space", ...] = ()
    """The same by subtopics and by main topics, where a rare theme is not lost in a broad one."""

    @classmethod
    def of(
        cls, corpus: pl.DataFrame, scores: Mapping[Scorer, Scores], seed: int = 0
    ) -> "Space | None":
        """None where too few words recur."""
        answered = corpus.filter(outcome="answered")
        words, embeddings = scoring.words_of(answered), None
        origin = "which words occur together"
        if EMBEDDING in scores and (known := scores[EMBEDDING].frame).height:
            known = known.filter(pl.col("key").is_in(words)).unique("key").sort("key")
            words, embeddings = known["key"].to_list(), known["values"].to_numpy()
            origin = f"the word vectors of {scores[EMBEDDING].source}"
        if len(words) < FEWEST_WORDS:
            return None
        found = passages(answered, words)
        if len(found.text) < FEWEST_PASSAGES:
            return None
        found = found._replace(text=answered["index"].to_numpy().astype(np.int64)[found.text])
        texts = FITTED_PASSAGES * answered.height // len(found.text)
        # In the order of their keys, so that the order of a file's rows changes nothing.
        chosen = (
            scoring.sampled(answered, texts)
            .sort("_key", "prompt")
            .unique("_key", maintain_order=True)
        )
        ranks = np.full(corpus.height, -1)
        ranks[chosen["index"].to_numpy()] = np.arange(chosen.height)
        fitted = np.flatnonzero(ranks[found.text] >= 0)
        fitted = fitted[np.argsort(ranks[found.text[fitted]], kind="stable")][: 2 * FITTED_PASSAGES]
        if len(fitted) < 2:
            return None
        vectors = word_vectors(found, fitted, embeddings)
        topics, subtopics = find_topics(found, vectors, fitted, seed)
        broad = cls(corpus, words, vectors, found, topics, origin)
        stricter = replace(broad, topics=subtopics), replace(broad, least_weight=MAIN_TOPIC)
        return replace(broad, stricter=stricter)

    @property
    def levels(self) -> list["Space"]:
        return [self, *self.stricter]

    @cached_property
    def labels(self) -> list[str]:
        names: list[str] = []
        for topic in range(self.topics.count):
            name = ", ".join(self.keywords(topic)[:LABEL_WORDS])
            names.append(name if name and name not in names else f"{name} ({topic + 1})".strip())
        return names

    def keywords(self, topic: int) -> list[str]:
        return [self.words[word] for word in self.topics.keywords[topic]]

    @cached_property
    def stable(self) -> NDArray[np.bool_]:
        return self.topics.stability >= STABLE

    def weights(self, seed: int = 0, keep: NDArray[np.bool_] | None = None) -> sparse.csr_array:
        """By text and topic: the share of its content words, among the passages to `keep`."""
        return self._weights[seed] if keep is None else self._weighed(seed, keep)

    def units(
        self, rows: pl.DataFrame, seed: int = 0, *, counting: bool = False
    ) -> dict[str, Units]:
        """Each group's weights by unit; or if `counting`, how many texts have each topic."""
        groups = units_of(rows, column(rows, pl.when(pl.col("_key").is_not_null()).then(0)))
        for group, units in groups.items():
            own = rows.filter(group=group)
            places = own["unit"].replace_strict(units.ids, range(len(units))).to_numpy()
            member = sparse.csr_array((np.ones(own.height), (places, np.arange(own.height))))
            weights = self.weights(seed)[own["index"].to_numpy()]
            sums = member @ (weights.sign() if counting else weights)
            groups[group] = replace(units, sums=sums.toarray())
        return groups

    def having(self, rows: pl.DataFrame, topic: int, seed: int = 0) -> NDArray[np.bool_]:
        return np.asarray(
            self._by_topic[seed][:, [topic]].toarray()[rows["index"].to_numpy(), 0] > 0
        )

    def typical(self, topic: int, count: int = 1, among: pl.DataFrame | None = None) -> list[str]:
        """Sentences near the topic's centre; or where none is `among` some rows, any of theirs."""
        found, text = self.topics.typical[topic], self.passages.text
        if among is not None:
            found = np.append(found, np.flatnonzero(self.topics.labels[0] == topic))
            found = found[np.isin(text[found], among["index"].to_numpy())]
        texts = self.corpus["text"]
        said = (
            sentence_at(texts[int(text[at])], int(self.passages.place[at])) for at in found[:30]
        )
        return [sentence[:LONGEST_EXAMPLE] for sentence in dict.fromkeys(said)][:count]

    @cached_property
    def _weights(self) -> list[sparse.csr_array]:
        everything = np.ones(len(self.passages.text), dtype=bool)
        return [self._weighed(seed, everything) for seed in range(len(self.topics.labels))]

    @cached_property
    def _by_topic(self) -> list[sparse.csc_array]:
        return [weights.tocsc() for weights in self._weights]

    def _weighed(self, seed: int, keep: NDArray[np.bool_]) -> sparse.csr_array:
        labels, text = self.topics.labels[seed], self.passages.text
        sizes = np.diff(self.passages.counts.indptr) * keep
        totals = np.bincount(text, sizes, self.corpus.height)
        own = keep & (labels != NO_TOPIC)
        shape = self.corpus.height, int(labels.max()) + 1
        weights = sparse.csr_array(
            (sizes[own] / totals[text[own]], (text[own], labels[own])), shape=shape
        )
        weights.data[weights.data < self.least_weight] = 0
        return weights
