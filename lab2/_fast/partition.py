"""k-means' two steps. Only points that a move of the means may have reached are looked at again."""

import numpy as np

from ..arguments import Array
from .classes import Classes, CostSnapshot
from .costs import Assigner
from .points import Points


class Partition(Classes):
    """Points, each in the class of least (x - μ)ᵀ Σ⁻¹ (x - μ).

    `whitener` is Σ^(-1/2), by default 1, and `shape` is that of the labels, by default flat.
    """

    def __init__(
        self,
        points: Points,
        means: Array,
        whitener: Array | None = None,
        shape: tuple[int, ...] = (-1,),
    ) -> None:
        super().__init__(points, means)
        whitener = np.ones(self.k) if whitener is None else whitener
        self.assigner, self.shape = Assigner(points, self.offsets, whitener), shape
        self.labels = np.zeros(points.count, self.assigner.classes.dtype)
        self.due = np.zeros(points.count, np.float32)  # the drift at which each needs a new look
        self.fresh = True

    def assign(self, means: Array) -> bool:
        """Give each point its nearest mean. Return whether any label changed, or is new."""
        self.assigner.follow(self._offsets_of(means))
        index = (self.due <= self.assigner.drift).nonzero()[0]
        old, self.labels = self.labels.take(index), self.labels.copy()  # snapshots keep theirs
        new, self.due[index] = self.assigner.assign(index)
        self.labels[index] = new
        if self.fresh:
            self.fresh = False
            self._count_all()
            return True
        moved = (new != old).nonzero()[0]
        self._move(index[moved], old[moved], new[moved], weighted=True)
        self._refresh()
        return len(moved) > 0

    def _count_all(self) -> None:
        self._move(np.arange(self.points.count), None, self.labels, weighted=True)

    def snapshot(self) -> CostSnapshot:
        """Record the labels and the latest means."""
        parts = self.assigner.whitener, self.sums.copy(), self.labels, False
        return CostSnapshot(self.points, self.offsets, self.shape, *parts)
