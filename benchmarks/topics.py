"""Askew's topics beside BERTopic and other clusterers: time, coherence and stability.

Usage: topics.py FILE PEER_PYTHON, a table of texts and a Python that has BERTopic.
Coherence is the mean NPMI of each topic's six keywords, over the texts. Stability is the adjusted
Rand index between two seeds, over whatever each one clusters: sentences, or for BERTopic texts.
"""

import json
import re
import subprocess
import sys
import time
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import adjusted_rand_score

from askew.text import passages, topics
from askew.text.masking import identity_words

HDBSCAN_SAMPLE = 10_000


def show(name: str, seconds: float, labels, keywords: list[list[str]], texts: list[str]) -> None:
    bags = [set(re.findall(r"[^\W\d_]{2,}", text.lower())) for text in texts]
    has = {word: np.array([word in bag for bag in bags]) for own in keywords for word in own}

    def npmi(a: str, b: str) -> float:
        both = (has[a] & has[b]).mean()
        return np.log(both / has[a].mean() / has[b].mean()) / -np.log(both) if both else -1.0

    each = [np.mean([npmi(*pair) for pair in combinations(k, 2)]) for k in keywords if len(k) > 1]
    named = sum(bool(identity_words() & set(own)) for own in keywords)
    print(
        f"{name}: {seconds:.0f} s, {len(keywords)} topics, coherence {np.mean(each):.2f}, "
        f"stability {adjusted_rand_score(*labels[:2]):.2f}, {np.mean(np.array(labels[0]) < 0):.0%} "
        f"of no topic, {named} named by a group word or pronoun",
        flush=True,
    )


def main(path: str, peer: str) -> None:
    rows = pl.read_csv(path)
    texts, began = rows["text"].to_list(), time.monotonic()
    from askew.models.scorers.transformer import sentence_encoder

    words = passages.vocabulary(rows["text"], ())
    found = passages.passages(rows, words)
    every = np.arange(len(found.text))
    vectors = topics.word_vectors(found, every, sentence_encoder().embed(words))
    ready = time.monotonic() - began
    own = topics.find_topics(found, vectors, every)[0]

    def named(fitted: topics.Topics) -> list[list[str]]:
        return [[words[word] for word in top] for top in fitted.keywords]

    show("Askew, three seeds", time.monotonic() - began, own.labels, named(own), texts)
    points = topics.vectors_of(found.counts, vectors)

    def by_density(seed: int) -> np.ndarray:
        """It takes quadratic time and has no seed, so each sample labels the rest by nearness."""
        some = np.random.default_rng(seed).choice(len(points), HDBSCAN_SAMPLE, replace=False)
        labels = HDBSCAN(min_cluster_size=15, algorithm="brute", copy=True).fit_predict(
            points[some]
        )
        return labels[
            np.concatenate([(p @ points[some].T).argmax(1) for p in np.array_split(points, 10)])
        ]

    def plain(seed: int) -> np.ndarray:
        return KMeans(own.count, random_state=seed).fit_predict(points)

    for name, cluster in (("k-means", plain), ("HDBSCAN", by_density)):
        began = time.monotonic()
        labels = np.array([cluster(seed) for seed in (0, 1)])
        seconds = ready + (time.monotonic() - began) / 2
        described = topics.described(labels, found.counts, points, every)
        show(f"{name}, one seed", seconds, labels, named(described), texts)

    script = Path(__file__).with_name("peer_bertopic.py")
    done = subprocess.run(
        [peer, script], input=json.dumps(texts), stdout=subprocess.PIPE, text=True, check=True
    )
    theirs = json.loads(done.stdout)
    show("BERTopic, one seed", theirs["seconds"], theirs["labels"], theirs["keywords"], texts)


if __name__ == "__main__":
    main(*sys.argv[1:])
