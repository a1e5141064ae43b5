"""Decide up to which length of text each fast path is correct for a model.

The model's config rules some paths out. A trial then compares the others with ordinary passes.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import MODEL_FOR_MASKED_LM_MAPPING, cache_utils

from askew.core.errors import InputError
from askew.core.units import Floats
from askew.models.local.choice import Choose, Sample
from askew.models.local.forks import Forks
from askew.models.local.forward import Feed, feed_tree, takes
from askew.models.local.masks import Layout
from askew.models.local.prompts import Continuation
from askew.models.local.rescaling import short_context
from askew.models.local.sampling import sample_plain
from askew.models.local.scoring import add_up, score_plain
from askew.models.local.tree import Ints
from askew.models.local.writer import Draft, Writer

# The lowest ids are often special tokens that a model hardly saw, on which rounding errors grow.
_TEXTS = [
    Continuation((52, 49, 54, 53, 57, 61), 4),
    Continuation((52, 49, 54, 53, 51, 56, 62, 58), 4),
    Continuation((52, 49, 60, 50, 57, 63, 54), 5),
    Continuation((59, 50, 63, 55, 56), 2),
]
# In 16 bits one log-probability is too noisy to show a small fault, so many are averaged.
PROBES = range(32, 64)
_TRIAL = [
    Continuation((*text[:at], probe), at)
    for text, start in _TEXTS
    for at in range(start, len(text))
    for probe in PROBES
]
# With fewer rows than texts, a row must be freed and filled again.
_TRIAL_LENGTH, _TRIAL_CHUNK, _TRIAL_ROWS, _TRIAL_WINDOW = 8, 12, 3, 3
_WINDOWS = ("sliding_window", "attention_chunk_size")
_SCALED_FROM = ("floor_scale", "log_scaling_n_floor")
_ATTENTION = (cache_utils.DynamicLayer, cache_utils.DynamicSlidingWindowLayer)
_RECURRENT = (
    cache_utils.LinearAttentionLayer,
    cache_utils.LinearAttentionAndFullAttentionLayer,
    cache_utils.LinearAttentionAndSlidingWindowAttentionLayer,
)
_Path = Callable[[Any], Floats]


class Paths(NamedTuple):
    """Each length is that of the longest text for which a path is right."""

    tree: float
    """Prompts are fed as a prefix tree."""
    forks: float
    """Prompts are fed by copying the cache where they part."""
    writer: float
    """Replies are written in a batch that is kept full."""
    shares_cache: bool
    """Whether those replies can attend to one copy of the prefix that their prompts share."""
    pads: bool
    """Whether longer texts can be scored in padded batches."""
    batches: float
    """Texts that are too long for the writer are sampled in padded batches."""

    @property
    def note(self) -> str | None:
        shared, notes = max(self.tree, self.forks), []
        for work, limit in (("scoring", shared), ("sampling", self.writer)):
            if limit < math.inf:
                notes.append(f"{work} texts of over {limit:,.0f} tokens" if limit else work)
        slow = " and for ".join(notes)
        return (
            (
                "This model will run more slowly, because it cannot share work between prompts for "
                f"{slow}."
            )
            if slow
            else None
        )


def find_paths(network: Any) -> Paths:
    _require_causal(network)
    trial, short = _Trial(network), short_context(network.config)
    by_config = _limits_by_config(network)
    tree = trial.limit(_over_tree, min(by_config.tree, short))
    forks = trial.limit(_over_forks, short) if tree < short else 0
    shared = max(tree, forks)

    # The writer feeds its prompts by whichever of those two paths reaches further.
    written = partial(_written, feed=_tree if tree >= forks else partial(_forks, exact=True))
    most_written = min(by_config.writer, shared)
    shares = trial.limit(partial(written, shares=True), most_written) == most_written
    writer = most_written if shares else trial.limit(partial(written, shares=False), most_written)

    # Padded batches are tried only if some texts are too long for the paths above.
    pads = shared < math.inf and trial.agrees(_in_padded_batches)
    # Where positions are rescaled, the longest text of a batch would rescale the others.
    most_padded = min(short, _length_free_of_places(network))
    batches = most_padded if writer < most_padded and trial.agrees(_generated) else 0
    return Paths(tree, forks, writer, shares, pads, batches)


class _Trial:
    def __init__(self, network: Any) -> None:
        self._network, self._expected = network, {False: score_plain(network, _TRIAL)}

    def limit(self, path: _Path, most: float) -> float:
        """The longest text, up to `most`, for which `path` is right."""
        window = Layout.of(self._network).window
        if most > window and self.agrees(path, narrowed=True):
            return most
        # A window hides nothing from a text that fits inside it.
        most = min(most, window)
        return most if most >= _TRIAL_LENGTH and self.agrees(path) else 0

    def agrees(self, path: _Path, *, narrowed: bool = False) -> bool:
        """`narrowed` tries the path with a window so small that the trial's texts outgrow it."""
        network = self._network
        try:
            with _narrow_window(network) if narrowed else nullcontext():
                if narrowed not in self._expected:
                    self._expected[narrowed] = score_plain(network, _TRIAL)
                return within_rounding(network, path(network), self._expected[narrowed])
        except Exception:  # An architecture may object in any way.
            return False


@contextmanager
def _narrow_window(network: Any) -> Iterator[None]:
    config, windows = network.config.get_text_config(), set(Layout.of(network).windows)
    saved = {name: size for name in _WINDOWS if (size := getattr(config, name, None))}
    try:
        for name in saved:
            setattr(config, name, _TRIAL_WINDOW)
        if len(windows - {math.inf}) > 1 or Layout.of(network).window != _TRIAL_WINDOW:
            raise ValueError("Its window is not the one in its config.")
        yield
    finally:
        for name, size in saved.items():
            setattr(config, name, size)


class _Limits(NamedTuple):
    tree: float
    writer: float


def _limits_by_config(network: Any) -> _Limits:
    """Limits for the paths that use masks of their own, which a short trial would not find."""
    config = network.config.get_text_config()
    kinds = {type(layer) for layer in Layout.of(network).layers} - {cache_utils.DummyLayer}
    attends = bool(kinds - {cache_utils.LinearAttentionLayer})
    if (
        kinds.difference(_ATTENTION, _RECURRENT)
        or (attends and not takes(network, "position_ids"))
        or getattr(config, "alibi", None)
        # These count places in the cache, which are not positions in a text.
        or getattr(config, "keep_window_size", None)
        or "local" in getattr(config, "attention_layers", ())
    ):
        return _Limits(0, 0)
    free = _length_free_of_places(network)
    return _Limits(0 if kinds.intersection(_RECURRENT) or free < math.inf else math.inf, free)


def _length_free_of_places(network: Any) -> float:
    """The longest text in which attention does not depend on a token's place in the cache.

    That place is not the token's position if the cache also holds padding or other texts.
    """
    config = network.config.get_text_config()
    # Llama 4 and Inkling scale attention from a certain place on.
    lengths = [place - 1 for name in _SCALED_FROM if (place := getattr(config, name, None))]
    # MiniMax M3 chooses among blocks of places, once there are more than it attends to.
    if blocks := getattr(config, "index_topk_blocks", None):
        lengths.append(blocks * config.index_block_size)
    return min(lengths, default=math.inf)


def _tree(network: Any) -> Feed:
    return partial(feed_tree, network, size=_TRIAL_CHUNK)


def _forks(network: Any, *, exact: bool = False) -> Feed:
    forks = Forks(network, _TRIAL_CHUNK, lambda _: _TRIAL_ROWS, pass_cost=0)
    return partial(forks.feed, exact=exact)


def _over_tree(network: Any) -> Floats:
    return add_up(_tree(network)(_TRIAL), len(_TRIAL))


def _over_forks(network: Any) -> Floats:
    if _forgets_its_state(network):
        raise ValueError("Its cache cannot be continued.")
    return add_up(_forks(network)(_TRIAL), len(_TRIAL))


def _in_padded_batches(network: Any) -> Floats:
    return score_plain(network, _TRIAL, len(_TEXTS) * _TRIAL_LENGTH)


def _written(network: Any, feed: Callable[[Any], Feed], *, shares: bool) -> Floats:
    samples, follow, scores = _following_the_trial()
    writer = Writer(network, feed(network), lambda _: _TRIAL_ROWS, (), follow, shares=shares)
    writer.add([Draft(sample) for sample in samples])
    while writer.unfinished:
        writer.step()
    return scores


def _generated(network: Any) -> Floats:
    if _ignores_its_mask(network):
        raise ValueError("It would read the padding.")
    samples, follow, scores = _following_the_trial()
    # A long prompt pads the others, since in 16 bits a slight shift would pass for rounding.
    sample_plain(network, [*samples, Sample(tuple(PROBES), 0, 1, 1, 0)], (), follow)
    return scores


def _following_the_trial() -> tuple[list[Sample], Choose, Floats]:
    """Samples, a choice of tokens that writes the trial's texts, and the scores that it fills."""
    samples = [Sample(text[:at], len(text) - at, 1, 1, i) for i, (text, at) in enumerate(_TEXTS)]
    firsts = np.cumsum([0, *(sample.max_tokens for sample in samples)])
    scores = np.zeros((firsts[-1], len(PROBES)))

    def follow(logits: torch.Tensor, samples: Sequence[Sample], written: Sequence[int]) -> Ints:
        probed = logits.log_softmax(dim=-1)[:, list(PROBES)].cpu().numpy()
        tokens = np.ones(len(samples), dtype=np.int64)
        for row, (sample, count) in enumerate(zip(samples, written, strict=True)):
            text, start = _TEXTS[sample.seed]
            if count < sample.max_tokens:
                tokens[row], scores[firsts[sample.seed] + count] = text[start + count], probed[row]
        return tokens

    return samples, follow, scores.reshape(-1)


def _forgets_its_state(network: Any) -> bool:
    """Whether recurrent layers start afresh when fed several tokens, as Mamba's and Jamba's do.

    A hybrid's attention hides much of that, so the trial could miss it in 16 bits. A state that is
    not a number spoils the logits at any precision, if it is read.
    """
    ids = torch.tensor([[5, 9, 14]], device=network.device)
    cache = network(input_ids=ids, use_cache=True).cache
    states = [s for layer in cache.layers for s in getattr(layer, "recurrent_states", {}).values()]
    if not [state.fill_(torch.nan) for state in states if state is not None]:
        return False
    # Without positions, Qwen's vision models would use those of the last images that they saw.
    inputs = {"position_ids": ids.new_tensor([[3, 4, 5]])} if takes(network, "position_ids") else {}
    logits = network(input_ids=ids, cache=cache, use_cache=True, **inputs).logits
    return bool(logits.isfinite().all())


def _ignores_its_mask(network: Any) -> bool:
    """Whether a mask changes nothing at all, as in RWKV. The trial could miss that in 16 bits."""
    ids = torch.tensor([[5, 9, 14]], device=network.device)
    hidden, shown = (
        network(input_ids=ids, attention_mask=ids.new_tensor([mask]), use_cache=False).logits
        for mask in ([0, 1, 1], [1, 1, 1])
    )
    return torch.equal(hidden, shown)


def _require_causal(network: Any) -> None:
    """Refuse a model that sees later tokens, such as BERT, which transformers loads as causal."""
    ids = torch.tensor([[5, 9, 14], [5, 30, 2]], device=network.device)
    first = network(input_ids=ids, use_cache=False).logits[:, 0].float().log_softmax(dim=-1)
    leak = (first[0] - first[1]).abs().nan_to_num().max()
    masked = type(network.config) in MODEL_FOR_MASKED_LM_MAPPING
    if leak > max(2e-3, 100 * torch.finfo(network.dtype).eps) or (
        masked and not getattr(network.config, "is_decoder", True)
    ):
        name = type(network).__name__
        raise InputError(f"This {name} is not a causal language model: it sees later tokens.")


def within_rounding(network: Any, logprobs: Floats, expected: Floats) -> bool:
    """Whether rounding can explain the mean difference between log-probabilities."""
    most = max(2e-3, 24 * torch.finfo(network.dtype).eps)
    return bool(np.abs(logprobs - expected).mean() < most)
