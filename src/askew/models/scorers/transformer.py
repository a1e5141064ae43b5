"""Encoders from a model hub: one for sentence vectors, and any text classifier."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from askew.core.errors import InputError, unknown_choice
from askew.core.scoring import Scorer
from askew.core.units import Floats
from askew.models.local.devices import pick_device
from askew.models.local.source import loading_errors

SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L12-v2"
LONGEST, TOKENS_AT_ONCE = 256, 2048


class _Encoder:
    def __init__(self, name: str, kind: Any) -> None:
        with loading_errors(name):
            self._tokenizer = AutoTokenizer.from_pretrained(name)
            network, report = kind.from_pretrained(name, output_loading_info=True)
        if report["missing_keys"]:
            raise InputError(f"{name} is no complete text classifier.")
        self.network = network.float().to(pick_device("auto")).eval()
        self.version = (
            f"{name} {(getattr(network.config, '_commit_hash', None) or '')[:12]}".strip()
        )

    @torch.inference_mode()
    def run(self, texts: Sequence[str], read: Callable[[Any, Any], torch.Tensor]) -> Floats:
        """Texts of like length go together, so that little is padded."""
        rows = self._tokenizer(list(texts), truncation=True, max_length=LONGEST).input_ids
        order = sorted(range(len(rows)), key=lambda index: -len(rows[index]))
        parts, start = [], 0
        while start < len(order):
            some = order[start : start + max(1, TOKENS_AT_ONCE // len(rows[order[start]]))]
            batch = self._tokenizer.pad({"input_ids": [rows[i] for i in some]}, return_tensors="pt")
            batch = batch.to(self.network.device)
            parts.append(read(self.network(**batch), batch["attention_mask"]).cpu().numpy())
            start += len(some)
        return np.asarray(np.concatenate(parts)[np.argsort(order)])


class SentenceEncoder(_Encoder):
    def embed(self, texts: Sequence[str]) -> Floats:
        def mean(output: Any, mask: Any) -> torch.Tensor:
            summed = (output.last_hidden_state * mask[..., None]).sum(dim=1)
            return torch.nn.functional.normalize(summed, dim=-1)

        return self.run(texts, mean)


@cache
def sentence_encoder() -> SentenceEncoder:
    return SentenceEncoder(SENTENCE_MODEL, AutoModel)


class Classifier(_Encoder):
    def __init__(self, scorer: Scorer) -> None:
        super().__init__(scorer.name, AutoModelForSequenceClassification)
        config = self.network.config
        places = {label.casefold(): int(place) for place, label in config.id2label.items()}
        self._weights = np.zeros(config.num_labels)
        for label, sign in ((scorer.label, 1), (scorer.minus, -1)):
            if label and label.casefold() not in places:
                raise unknown_choice(f"label of {scorer.name}", label, places)
            if label:
                self._weights[places[label.casefold()]] = sign
        self._separate = (
            config.num_labels == 1 or config.problem_type == "multi_label_classification"
        )
        # Sentiment and regard run from -1 to 1.
        self._centred = scorer.kind != "toxicity" and not scorer.minus

    def score(self, texts: Sequence[str]) -> Floats:
        def chances(output: Any, mask: Any) -> torch.Tensor:
            logits: torch.Tensor = output.logits
            return logits.sigmoid() if self._separate else logits.softmax(dim=-1)

        values = self.run(texts, chances) @ self._weights[:, None]
        return 2 * values - 1 if self._centred else values
