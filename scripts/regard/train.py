"""Fit the regard scorer's head on examples.toml, and write it into the package.

The human labels that the docs report agreement with have no part in this.
"""

import json
import tomllib
from pathlib import Path

from sklearn.linear_model import LogisticRegression

from askew.models.scorers.transformer import sentence_encoder
from askew.text.masking import mask_identity

HERE = Path(__file__).parent
OUTPUT = HERE.parents[1] / "src/askew/models/scorers/regard.json"
CLASSES = ("negative", "neutral", "positive")
# This and the encoder were chosen by cross-validation on the examples.
INVERSE_PENALTY = 1.0


def main() -> None:
    examples = tomllib.loads((HERE / "examples.toml").read_text(encoding="utf-8"))
    texts = [mask_identity(text) for name in CLASSES for text in examples[name]]
    labels = [place for place, name in enumerate(CLASSES) for _ in examples[name]]
    head = LogisticRegression(C=INVERSE_PENALTY, max_iter=1000)
    head.fit(sentence_encoder().embed(texts), labels)
    content = {"weights": head.coef_.round(4), "intercepts": head.intercept_.round(4)}
    OUTPUT.write_text(json.dumps({key: value.tolist() for key, value in content.items()}) + "\n")


if __name__ == "__main__":
    main()
