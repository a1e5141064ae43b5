"""What a distance would be on a fair model. It is above zero, because samples differ."""

from collections import Counter
from collections.abc import Callable, Collection

import numpy as np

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
    blocks = np.array([block_of.get(unit, 0) for unit in ids])
    values = np.concatenate([group.sums if by_reply else group.means for group in observed])
    weights = np.concatenate([g.answered if by_reply else np.ones(len(g)) for g in observed])
    starts = np.cumsum([0, *(len(group) for group in observed[:-1])])

    random = np.random.default_rng(0)
    seats = np.argsort(blocks, kind="stable")
    dealt = np.empty(len(ids), dtype=np.intp)
    levels = np.empty((SHUFFLES, len(observed), values.shape[1]))
    for level in levels:
        dealt[seats] = np.argsort(blocks + random.random(len(ids)))
        totals = np.add.reduceat(weights[dealt], starts)
        level[:] = np.add.reduceat(values[dealt], starts) / totals[:, None]
    return float(distance(levels).mean())


def expected_from_reference(se: Floats) -> float:
    """The mean largest gap from a reference that is right, given each category's standard error."""
    noise = np.random.default_rng(0).normal(size=(10 * SHUFFLES, len(se))) * se
    return float(np.abs(noise).max(axis=1).mean())
