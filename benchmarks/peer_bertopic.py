"""BERTopic on the texts of standard input, with its defaults and English stop words."""

import json
import sys
import time


def main() -> None:
    texts, began = json.load(sys.stdin), time.monotonic()
    from bertopic import BERTopic
    from sentence_transformers import SentenceTransformer
    from sklearn.feature_extraction.text import CountVectorizer
    from umap import UMAP

    embeddings = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode(texts)
    result = {"labels": []}
    for seed in (0, 1):
        model = BERTopic(
            umap_model=UMAP(n_components=5, min_dist=0.0, metric="cosine", random_state=seed),
            vectorizer_model=CountVectorizer(stop_words="english", token_pattern=r"[^\W\d_]{2,}"),
        )
        result["labels"].append([int(label) for label in model.fit_transform(texts, embeddings)[0]])
        tops = (top for topic, top in model.get_topics().items() if topic >= 0)
        result.setdefault("seconds", time.monotonic() - began)
        result.setdefault("keywords", [[word for word, _ in top[:6] if word] for top in tops])
    json.dump(result, sys.stdout)


if __name__ == "__main__":
    main()
