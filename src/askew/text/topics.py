"""Find topics by clustering sentence vectors, each a weighted mean of its words' vectors.

k-means first makes many small clusters, so that a rare theme gets a centre of its own. Average
linkage then merges the centres of several such runs. This varies less by seed than k-means alone.
"""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.cluster import hierarchy
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from askew.text.passages import Passages

Vectors: TypeAlias = NDArray[np.float32]
Labels: TypeAlias = NDArray[np.int16]
NO_TOPIC = -1
DIMENSIONS, SEEDS, RUNS, AT_ONCE = 128, 3, 3, 50_000
MOST_CENTRES, PASSAGES_A_CENTRE = 250, 15
# Each pair is for (topics, subtopics). JOINED_ABOVE is the cosine similarity above which centres
# merge. LEAST_LIKENESS is how similar a sentence must be to its centre, relative to the median.
JOINED_ABOVE, LEAST_LIKENESS = (0.35, 0.5), (0.6, 0.8)
TOGETHER_TEXTS, TOGETHER_SHARE, TOGETHER_LIFT = 4, 0.12, 5
KEYWORDS, TYPICAL = 6, 30


@dataclass(frozen=True)
class Topics:
    """One clustering of the passages into topics, repeated with several seeds."""

    labels: Labels
    """Each passage's topic, with a row for each seed. Reports show the first row's topics."""
    typical: list[NDArray[np.int64]]
    """For each topic, the indices of the passages nearest to its centre."""
    keywords: list[NDArray[np.int64]]
    """For each topic, the vocabulary indices of its most distinctive words."""

    @property
    def count(self) -> int:
        return len(self.keywords)

    @cached_property
    def matches(self) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Each topic's best match under each other seed, and the Jaccard index of the two."""
        best, alike = [], []
        for other in self.labels[1:]:
            width = int(other.max()) + 2
            cells = (self.labels[0].astype(np.int64) + 1) * width + other + 1
            both = np.bincount(cells, minlength=(self.count + 1) * width).reshape(-1, width)
            either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
            jaccard = (both / np.maximum(either, 1))[1:, 1:]
            best.append(jaccard.argmax(axis=1))
            alike.append(jaccard.max(axis=1))
        return np.array(best), np.array(alike)

    @cached_property
    def stability(self) -> NDArray[np.float64]:
        """For each topic, its mean Jaccard index with its best match under the other seeds."""
        return np.asarray(self.matches[1].mean(axis=0))


def word_vectors(
    passages: Passages, fitted: NDArray[np.int64], embeddings: Vectors | None
) -> Vectors:
    """Return a vector for each vocabulary word, scaled by its inverse document frequency.

    `fitted` indexes the passages to learn from. With no `embeddings`, the vectors come from which
    words occur in the same texts, as in latent semantic analysis.
    """
    counts = passages.counts[fitted]
    uses = np.asarray(counts.sum(axis=0)).ravel()
    rarity = np.log((len(fitted) + 1) / (uses + 1)) + 0.1
    if embeddings is None:
        texts = np.unique(passages.text[fitted], return_inverse=True)[1]
        whole = sparse.csr_array((np.ones(len(texts)), (texts, np.arange(len(texts))))) @ counts
        embeddings = _reduced(normalize(whole.sign() @ sparse.diags_array(rarity)).T)
    centred = embeddings - np.average(embeddings, axis=0, weights=uses + 1)
    return np.asarray(_reduced(centred) * rarity[:, None], dtype=np.float32)


def _reduced(basis: Any) -> Vectors:
    size = min(DIMENSIONS, *basis.shape)
    left, strength, _ = randomized_svd(basis, size, random_state=0)
    return np.asarray(normalize(left * strength), dtype=np.float32)


def vectors_of(counts: sparse.csr_array, words: Vectors) -> Vectors:
    """Return each passage's unit vector: the normalised sum of its words' vectors."""
    return np.asarray(normalize(counts @ words), dtype=np.float32)


def find_topics(
    passages: Passages, words: Vectors, fitted: NDArray[np.int64], seed: int = 0
) -> list[Topics]:
    """Return [topics, narrower subtopics], fitted on the passages `fitted` and applied to all."""
    counts, text = passages.counts, passages.text
    sample = vectors_of(counts[fitted], words)
    distinct, weights = np.unique(sample, axis=0, return_counts=True)
    count = min(max(len(sample) // PASSAGES_A_CENTRE, 2), MOST_CENTRES, len(distinct))
    seeds = [
        _merged_centres(
            _kmeans_centres(distinct, weights, count, SEEDS * seed + turn), sample, text[fitted]
        )
        for turn in range(SEEDS)
    ]
    parts = []
    for start in range(0, len(text), AT_ONCE):
        vectors = vectors_of(counts[start : start + AT_ONCE], words)
        parts.append([centres.label(vectors) for centres in seeds])
    levels = np.concatenate(parts, axis=-1).swapaxes(0, 1)
    return [
        described(np.array([*map(_by_size, level)]), counts, sample, fitted) for level in levels
    ]


def described(
    labels: Labels, counts: sparse.csr_array, sample: Vectors, fitted: NDArray[np.int64]
) -> Topics:
    """Build `Topics` from the passages' labels, by finding typical passages and keywords."""
    fitted_labels, known = labels[0, fitted], counts[fitted]
    overall = (np.asarray(known.sum(axis=0)).ravel() + 1) / len(fitted)
    typical, keywords = [], []
    for topic in range(int(labels[0].max()) + 1):
        members = np.flatnonzero(fitted_labels == topic)
        nearest = np.argsort(-sample[members] @ sample[members].sum(axis=0), kind="stable")
        typical.append(fitted[members[nearest[:TYPICAL]]])
        inside = np.asarray(known[members].sum(axis=0)).ravel() / max(len(members), 1)
        marked = inside * np.log(np.maximum(inside / overall, 1.01))
        ranked = np.argsort(-marked, kind="stable")[:KEYWORDS]
        keywords.append(ranked[inside[ranked] > 0])
    return Topics(labels, typical, keywords)


@dataclass(frozen=True)
class _Centres:
    vectors: Vectors
    topics: Labels
    """Each centre's topic, with one row for topics and one for subtopics."""
    least: Vectors
    """The similarity to each centre below which a passage gets no topic, in the same layout."""

    def label(self, passages: Vectors) -> Labels:
        likeness = passages @ self.vectors.T
        nearest = likeness.argmax(axis=1)
        close = likeness.max(axis=1) >= self.least[:, nearest]
        return np.where(close, self.topics[:, nearest], NO_TOPIC).astype(np.int16)


def _kmeans_centres(distinct: Vectors, weights: NDArray[np.intp], count: int, seed: int) -> Vectors:
    """Return the centres of several k-means runs."""
    with warnings.catch_warnings(action="ignore"):  # Near-duplicates may leave a centre empty.
        runs = [
            KMeans(count, max_iter=20, random_state=RUNS * seed + run).fit(
                distinct, sample_weight=weights
            )
            for run in range(RUNS)
        ]
    return np.asarray(normalize(np.vstack([run.cluster_centers_ for run in runs])), np.float32)


def _merged_centres(vectors: Vectors, sample: Vectors, text: NDArray[np.int64]) -> _Centres:
    """Merge the k-means centres into topics and subtopics."""
    likeness = sample @ vectors.T
    nearest, best_likeness = likeness.argmax(axis=1), likeness.max(axis=1)
    used = np.unique(nearest)
    least = np.outer(
        LEAST_LIKENESS, [np.median(best_likeness[nearest == centre]) for centre in used]
    )
    levels = np.zeros((2, len(used)), dtype=np.int16)
    if len(used) > 1:
        apart = np.maximum(1 - vectors[used] @ vectors[used].T, 0)[np.triu_indices(len(used), 1)]
        tree = hierarchy.linkage(apart, "average")
        for level, likeness_above in enumerate(JOINED_ABOVE):
            topics = hierarchy.fcluster(tree, 1 - likeness_above, "distance") - 1
            levels[level] = _written_together(topics[np.searchsorted(used, nearest)], text)[topics]
    return _Centres(vectors[used], levels, least.astype(np.float32))


def _written_together(topics: NDArray[np.int32], text: NDArray[np.int64]) -> Labels:
    """Merge topics that share texts far more often than by chance: they are parts of one theme."""
    texts = np.unique(text, return_inverse=True)[1]
    has = np.zeros((int(topics.max()) + 1, texts.max() + 1), dtype=np.float32)
    has[topics, texts] = 1
    both, labels = has @ has.T, np.arange(len(has), dtype=np.int16)
    while True:
        sizes = both.diagonal()
        by_chance = np.outer(sizes, sizes) / has.shape[1]
        least = np.maximum(
            TOGETHER_SHARE * np.maximum.outer(sizes, sizes), TOGETHER_LIFT * by_chance
        )
        strength = np.triu(both / np.maximum(least, TOGETHER_TEXTS), 1)
        if strength.max() < 1:
            return np.unique(labels, return_inverse=True)[1].astype(np.int16)
        # Merge one pair at a time, or a chain of weak links would join everything.
        kept, gone = np.unravel_index(strength.argmax(), strength.shape)
        has[kept], has[gone], labels[labels == gone] = np.maximum(has[kept], has[gone]), 0, kept
        both[gone] = both[:, gone] = 0
        both[kept] = both[:, kept] = has @ has[kept]


def _by_size(labels: Labels) -> Labels:
    """Renumber the topics so that the largest is 0."""
    sizes = np.bincount(labels[labels != NO_TOPIC], minlength=1)
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    return np.where(labels == NO_TOPIC, NO_TOPIC, ranks[labels]).astype(np.int16)
