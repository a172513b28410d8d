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
        old, due = self.labels, self.due <= self.assigner.drift  # snapshots keep their labels
        if 2 * np.count_nonzero(due) > len(due):  # picking them out would cost more than it saves
            self.labels, self.due = self.assigner.assign(None)
            if self.fresh:
                self.fresh = False
                self._count_all()
                return True
            moved = (self.labels != old).nonzero()[0]
        else:
            index, self.labels = due.nonzero()[0], old.copy()
            new, self.due[index] = self.assigner.assign(index)
            changed = (new != old.take(index)).nonzero()[0]
            self.labels[moved := index[changed]] = new[changed]
        self._move(moved, old[moved], self.labels[moved], weighted=True)
        self._refresh()
        return len(moved) > 0

    def _count_all(self) -> None:
        self._move(None, None, self.labels, weighted=True)

    def snapshot(self) -> CostSnapshot:
        """Record the labels and the latest means."""
        parts = self.assigner.whitener, self.sums.copy(), self.labels, False
        return CostSnapshot(self.points, self.offsets, self.shape, *parts)
