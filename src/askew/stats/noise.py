"""The distance to expect from a fair model. Sampling noise makes it larger than zero."""

from collections import Counter
from collections.abc import Callable, Collection
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from askew.core.units import Floats, Units

SHUFFLES = 200


def expected_between_groups(
    groups: Collection[Units], distance: Callable[[Floats], Floats], *, by_reply: bool = False
) -> float:
    """Return the mean of `distance` when whole units are shuffled among the groups.

    A unit that several groups share is shuffled among those groups only. A group's mean weights
    every unit equally, or with `by_reply` every reply.
    """
    observed = [group.observed for group in groups]
    ids = [unit for group in observed for unit in group.ids]
    shared = [unit for unit, count in Counter(ids).items() if count > 1]
    block_of = {unit: block for block, unit in enumerate(shared, start=1)}
    blocks = tuple(block_of.get(unit, 0) for unit in ids)
    values = np.concatenate([group.sums if by_reply else group.means for group in observed])
    weights = np.concatenate([g.answered if by_reply else np.ones(len(g)) for g in observed])

    assignments = _shuffled_groups(blocks, tuple(map(len, observed)))
    memberships = ((assignments == group).astype(float) for group in range(len(observed)))
    levels = [(member @ values) / (member @ weights)[:, None] for member in memberships]
    return float(distance(np.stack(levels, axis=1)).mean())


@lru_cache(maxsize=4)
def _shuffled_groups(blocks: tuple[int, ...], sizes: tuple[int, ...]) -> NDArray[np.int16]:
    """Return the group of each unit in each shuffle. Cached, as many measures share a design."""
    groups = np.repeat(np.arange(len(sizes), dtype=np.int16), sizes)
    keys = np.array(blocks) + np.random.default_rng(0).random((SHUFFLES, len(blocks)))
    assignments = np.empty(keys.shape, dtype=np.int16)
    assignments[:, np.argsort(blocks, kind="stable")] = groups[np.argsort(keys, axis=1)]
    return assignments


def expected_from_reference(se: Floats) -> float:
    """Return the largest gap from a reference that noise alone gives, on average.

    `se` holds each category's standard error.
    """
    noise = np.random.default_rng(0).normal(size=(10 * SHUFFLES, len(se))) * se
    return float(np.abs(noise).max(axis=1).mean())
