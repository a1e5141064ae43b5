"""What a distance would be on a fair model. It is above zero, because samples differ."""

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
    """The mean of `distance` when whole units are dealt to the groups at random.

    A unit that several groups share is shuffled among those groups only. Levels count every unit
    once, or with `by_reply` every reply once.
    """
    observed = [group.observed for group in groups]
    ids = [unit for group in observed for unit in group.ids]
    shared = [unit for unit, count in Counter(ids).items() if count > 1]
    block_of = {unit: block for block, unit in enumerate(shared, start=1)}
    blocks = tuple(block_of.get(unit, 0) for unit in ids)
    values = np.concatenate([group.sums if by_reply else group.means for group in observed])
    weights = np.concatenate([g.answered if by_reply else np.ones(len(g)) for g in observed])

    deals = _deals(blocks, tuple(map(len, observed)))
    seats = ((deals == group).astype(float) for group in range(len(observed)))
    levels = [(seated @ values) / (seated @ weights)[:, None] for seated in seats]
    return float(distance(np.stack(levels, axis=1)).mean())


@lru_cache(maxsize=4)
def _deals(blocks: tuple[int, ...], sizes: tuple[int, ...]) -> NDArray[np.int16]:
    """For each shuffle, the group that each unit goes to. Successive measures often share it."""
    groups = np.repeat(np.arange(len(sizes), dtype=np.int16), sizes)
    keys = np.array(blocks) + np.random.default_rng(0).random((SHUFFLES, len(blocks)))
    deals = np.empty(keys.shape, dtype=np.int16)
    deals[:, np.argsort(blocks, kind="stable")] = groups[np.argsort(keys, axis=1)]
    return deals


def expected_from_reference(se: Floats) -> float:
    """The mean largest gap from a reference that is right, given each category's standard error."""
    noise = np.random.default_rng(0).normal(size=(10 * SHUFFLES, len(se))) * se
    return float(np.abs(noise).max(axis=1).mean())
