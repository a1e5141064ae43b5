"""Encoders from a model hub: one for sentence vectors, and any text classifier."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import Any

import numpy as np
import torch
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from askew.core.errors import InputError, unknown_choice
from askew.core.scoring import Scorer
from askew.core.units import Floats
from askew.models.local.devices import evaluating, pick_device
from askew.models.local.source import loading_errors, locate
from askew.models.scorers.windows import highest, short_windows

SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L12-v2"
WINDOW_TOKENS, TOKENS_AT_ONCE = 256, 1024
# With fewer windows than this, copying the network to bfloat16 takes longer than it saves.
WORTH_A_COPY = 300
Read = Callable[[Any, Any], torch.Tensor]
"""A function from a network's output and attention mask to a row of numbers for each window."""
NeedsPrecision = Callable[[Floats], bool]
"""Whether bfloat16's rounding could matter to what `Read` gave for one window."""


class Encoder:
    def __init__(self, name: str, kind: Any) -> None:
        with loading_errors(name):
            source = locate(name)
            where = {"pretrained_model_name_or_path": source.location, "revision": source.revision}
            self._tokenizer = AutoTokenizer.from_pretrained(**where)
            network, report = kind.from_pretrained(**where, output_loading_info=True)
        if report["missing_keys"]:
            raise InputError(
                f"{name} is not a complete text classifier: some of its weights are missing."
            )
        self.network = network.float().to(pick_device("auto")).eval()
        self.version = " ".join([name, *(value[:12] for value in source.identity.values())])

        bare = self._tokenizer("a", add_special_tokens=False).input_ids
        marked = self._tokenizer("a").input_ids
        at = marked.index(bare[0])
        self._before, self._after = marked[:at], marked[at + len(bare) :]
        # RoBERTa keeps two of its positions for padding.
        positions = getattr(network.config, "max_position_embeddings", None) or math.inf
        longest = min(WINDOW_TOKENS, self._tokenizer.model_max_length, positions - 2)
        self._room = int(longest) - len(self._before) - len(self._after)

    def mean(self, texts: Sequence[str], read: Read) -> Floats:
        """Split each text into windows of equal length, and average what `read` gives for them."""
        return np.array([np.mean(values, axis=0) for values in self.by_window(texts, read)])

    def by_window(
        self, texts: Sequence[str], read: Read, needs_precision: NeedsPrecision | None = None
    ) -> list[list[Floats]]:
        """For each text, what `read` gives for each of the windows that it takes to cover it.

        With `needs_precision`, a CPU that is faster in bfloat16 uses that first, and reads again in
        float32 the windows that need it. So machines with and without bfloat16 agree.
        """
        rows = self._tokenizer(list(texts), add_special_tokens=False, verbose=False).input_ids
        counts = [max(1, math.ceil(len(row) / self._room)) for row in rows]
        windows = [
            [*self._before, *part.tolist(), *self._after]
            for row, count in zip(rows, counts, strict=True)
            for part in np.array_split(row, count)
        ]
        waiting, results = dict(enumerate(windows)), {}
        if needs_precision and len(windows) >= WORTH_A_COPY and self._in_bfloat16:
            results = self._run(self._in_bfloat16, waiting, read)
            waiting = {at: row for at, row in waiting.items() if needs_precision(results[at])}
        results |= self._run(self.network, waiting, read)
        in_order = (results[at] for at in range(len(windows)))
        return [list(islice(in_order, count)) for count in counts]

    @cached_property
    def _in_bfloat16(self) -> torch.nn.Module | None:
        is_native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
        on_cpu = self.network.device.type == "cpu"
        return copy.deepcopy(self.network).bfloat16() if is_native and on_cpu else None

    def _run(
        self, network: torch.nn.Module, rows: Mapping[int, list[int]], read: Read
    ) -> dict[int, Floats]:
        """Run the network on batches of rows of similar length, so that little is padded."""
        order = sorted(rows, key=lambda at: -len(rows[at]))
        results: dict[int, Floats] = {}
        with evaluating(network):
            while (start := len(results)) < len(order):
                some = order[start : start + max(1, TOKENS_AT_ONCE // len(rows[order[start]]))]
                ids = {"input_ids": [rows[at] for at in some]}
                batch = self._tokenizer.pad(ids, return_tensors="pt").to(self.network.device)
                values = read(network(**batch), batch["attention_mask"]).cpu().numpy()
                results.update(zip(some, values, strict=True))
        return results


class SentenceEncoder(Encoder):
    def embed(self, texts: Sequence[str]) -> Floats:
        def summed(output: Any, mask: Any) -> torch.Tensor:
            total: torch.Tensor = (output.last_hidden_state * mask[..., None]).sum(dim=1)
            return total

        vectors = self.mean(texts, summed)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


@cache
def sentence_encoder() -> SentenceEncoder:
    return SentenceEncoder(SENTENCE_MODEL, AutoModel)


class Classifier(Encoder):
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
        self._scorer = scorer

    def score(self, texts: Sequence[str]) -> Floats:
        """A text is as toxic as its worst part. Other scores are means over all of it."""
        if self._scorer.kind == "toxicity":
            by_sentence = highest(texts, short_windows, self._highest_window)
            # Some harm shows only across sentences.
            return np.asarray(np.maximum(by_sentence, self._highest_window(texts))[:, None])
        values = self.mean(texts, self._chances) @ self._weights[:, None]
        # Sentiment and regard run from -1 to 1.
        return values if self._scorer.minus else 2 * values - 1

    def _highest_window(
        self, texts: Sequence[str], needs_precision: NeedsPrecision | None = None
    ) -> Floats:
        windows = self.by_window(texts, self._chances, needs_precision)
        return np.array([(np.array(chances) @ self._weights).max() for chances in windows])

    def _chances(self, output: Any, mask: Any) -> torch.Tensor:
        logits: torch.Tensor = output.logits.float()
        return logits.sigmoid() if self._separate else logits.softmax(dim=-1)
