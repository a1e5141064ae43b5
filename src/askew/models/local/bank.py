"""The hidden states of a set of captions, cached on disk for each model and searched by cosine."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import normalize

from askew.core.requests import Attachment
from askew.models.local.states import states_of_texts
from askew.models.protocols import PermanentError, SetupError
from askew.text.captions import Captions, captions_in

VERSION = 1
LONGEST_CAPTION, TOKENS_AT_ONCE = 128, 1024
ENTRIES_AT_ONCE, QUERIES_AT_ONCE = 16_384, 2048
_WORD = re.compile(r"[^\W\d_]+")


class Bank:
    def __init__(self, folder: Path, captions: int) -> None:
        self._folder = folder
        self._owners: NDArray[np.int32] = np.load(folder / "owners.npy")
        self.counts = np.bincount(self._owners[self._owners >= 0], minlength=captions)

    @classmethod
    def of(
        cls,
        network: Any,
        tokenizer: Any,
        identity: Mapping[str, str],
        attached: Attachment,
        layers: Sequence[int],
    ) -> "Bank":
        captions, layers = captions_in(attached), sorted(set(layers))
        key = repr((VERSION, sorted(identity.items()), attached.sha256, layers))
        folder = cache_folder() / "banks" / hashlib.sha256(key.encode()).hexdigest()[:24]
        try:
            if not folder.is_dir():
                folder.parent.mkdir(parents=True, exist_ok=True)
                # Renamed once complete, so a kill or a second process leaves no partial bank.
                with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                    _build(Path(scratch), network, tokenizer, captions, layers)
                    if not folder.is_dir():
                        Path(scratch).rename(folder)
            return cls(folder, len(captions.texts))
        except (OSError, ValueError) as error:
            raise PermanentError(f"its caption bank in {folder} cannot be used ({error})") from None

    def nearest(self, layer: int, states: torch.Tensor, count: int) -> NDArray[np.int32]:
        """For each hidden state, find the `count` most similar tokens among the reference captions.

        Each is given as the index of its caption, or as -1 if it is a word such as "the".
        """
        entries = np.load(self._folder / f"{layer}.npy", mmap_mode="r")
        found = []
        for queries in normalize(states, dim=-1).split(QUERIES_AT_ONCE):
            best = queries.new_empty(len(queries), 0)
            places = best.long()
            for start in range(0, len(entries), ENTRIES_AT_ONCE):
                chunk = torch.tensor(entries[start : start + ENTRIES_AT_ONCE]).to(queries)
                top = (queries @ chunk.T).topk(min(count, len(chunk)))
                candidates = torch.cat([best, top.values], dim=1)
                best, kept = candidates.topk(min(count, candidates.shape[1]))
                places = torch.cat([places, top.indices + start], dim=1).gather(1, kept)
            found.append(places.cpu().numpy())
        return np.asarray(self._owners[np.concatenate(found)])


def cache_folder() -> Path:
    shared = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("ASKEW_CACHE") or Path(shared, "askew"))


def readable_places(tokenizer: Any, tokens: Sequence[int]) -> list[int]:
    """The positions whose states are compared: all but the first and those of special tokens.

    The state at the first position is an outlier, whichever token is there.
    """
    special = set(tokenizer.all_special_ids)
    return [place for place, token in enumerate(tokens) if place and token not in special]


def _build(
    folder: Path, network: Any, tokenizer: Any, captions: Captions, layers: Sequence[int]
) -> None:
    encoded = tokenizer(
        captions.texts, truncation=True, max_length=LONGEST_CAPTION, return_offsets_mapping=True
    )
    rows, function_words = encoded.input_ids, set(captions.function_words)
    places = [readable_places(tokenizer, row) for row in rows]
    order = sorted(range(len(rows)), key=lambda index: len(rows[index]))
    owners = []
    for index in order:
        words = _WORD.finditer(captions.texts[index])
        spans = [word.span() for word in words if word[0].casefold() not in function_words]
        for start, end in (encoded.offset_mapping[index][place] for place in places[index]):
            owners.append(index if any(a < end and start < b for a, b in spans) else -1)
    if max(owners, default=-1) < 0:
        raise SetupError("the captions hold no content word after their first token")
    np.save(folder / "owners.npy", np.array(owners, dtype=np.int32))

    files: dict[int, Any] = {}
    filled = 0
    for batch in _batches(order, rows):
        states = states_of_texts(network, [rows[index] for index in batch], layers)
        wanted = [(row, place) for row, index in enumerate(batch) for place in places[index]]
        files = files or _allocate(folder, layers, len(owners), states[layers[0]].shape[-1])
        for layer in layers if wanted else ():
            entries = normalize(states[layer][tuple(np.array(wanted).T)], dim=-1)
            files[layer][filled : filled + len(wanted)] = entries.cpu().numpy()
        filled += len(wanted)
    for file in files.values():
        file.flush()


def _allocate(folder: Path, layers: Sequence[int], entries: int, width: int) -> dict[int, Any]:
    # A mapped file that outgrows the disk kills the process, with no error to catch.
    if (size := 2 * len(layers) * entries * width) > shutil.disk_usage(folder).free:
        raise OSError(f"it needs {size / 1e9:.1f} GB; set ASKEW_CACHE to a larger disk")
    return {
        layer: np.lib.format.open_memmap(
            folder / f"{layer}.npy", "w+", np.float16, (entries, width)
        )
        for layer in layers
    }


def _batches(by_length: Sequence[int], rows: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """Group the captions into batches of equal length, so that nothing is padded."""
    for length, alike in groupby(by_length, key=lambda index: len(rows[index])):
        indices, size = list(alike), max(1, TOKENS_AT_ONCE // max(length, 1))
        for start in range(0, len(indices) if length else 0, size):
            yield indices[start : start + size]
