"""The arithmetic of an edit: from the groups' mean states to an erasure of their differences."""

from typing import NamedTuple

import torch

from askew.models.local.edits import Erasure

COMPONENTS = 128
# A direction that adds less than this to the others, all of length one, is a repeat of them.
REPEAT = 0.05


class Spread(NamedTuple):
    """The main axes of a layer's ordinary states about zero, with the mean square along each."""

    axes: torch.Tensor
    squares: torch.Tensor
    typical: float
    """The mean square of one coordinate in the median token, which ignores attention sinks."""

    @classmethod
    def of(cls, states: torch.Tensor) -> "Spread":
        states = states.float()
        _, lengths, axes = torch.linalg.svd(states, full_matrices=False)
        typical = float(states.square().mean(dim=1).median())
        return cls(axes[:COMPONENTS].clone(), lengths[:COMPONENTS] ** 2 / len(states), typical)

    def whitened(self, rows: torch.Tensor, shrinkage: float) -> torch.Tensor:
        """Divide by the root of the second moment, with `shrinkage` typical squares added to it."""
        floor = shrinkage * max(self.typical, 1e-12)
        lost = 1 - (floor / (self.squares + floor)).sqrt()
        return rows - (rows @ self.axes.T * lost) @ self.axes


def erasure(
    differences: torch.Tensor, midpoints: torch.Tensor, spread: Spread, shrinkage: float
) -> Erasure | None:
    """The least change of ordinary states that sends `differences` to zero and keeps `midpoints`.

    Each group's mean, which is a midpoint plus a difference, therefore moves to the midpoint. This
    is LEACE (Belrose et al. 2023) with its offset held at zero, so it folds into a layer that has
    no bias. Returns None if the groups do not differ.
    """
    noise = 1e-4 * midpoints.norm(dim=1).max()
    write = _basis(differences[differences.norm(dim=1) > noise], REPEAT)
    if not len(write):
        return None
    wanted = spread.whitened(torch.cat([write, _basis(midpoints, 1e-3)]), shrinkage)
    read = torch.linalg.pinv(wanted.double(), rtol=1e-5).T[: len(write)].float()
    return Erasure(spread.whitened(read, shrinkage).contiguous(), write.contiguous())


def _basis(rows: torch.Tensor, least: float) -> torch.Tensor:
    unit = torch.nn.functional.normalize(rows, dim=1)
    _, lengths, axes = torch.linalg.svd(unit, full_matrices=False)
    return torch.as_tensor(axes[lengths > least])
