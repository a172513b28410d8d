"""ICM's two steps. A pixel is looked at again only if a neighbour or the means have moved."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import product

import numpy as np

from ..arguments import Array
from .classes import Classes, CostSnapshot
from .partition import Partition
from .points import lookup
from .threads import blocks

Pair = tuple[int, int]
PARITIES = list(product((0, 1), (0, 1)))


class GridPartition(Classes):
    """An image's pixels in classes, from where k-means left them.

    The labels are stored grid by grid, so that each neighbour is a fixed step away. Every grid has
    a rim with a label that is no class's: it adds the same penalty to all, and changes no choice.
    """

    def __init__(self, start: Partition, neighbours: Sequence[Pair], lam: float) -> None:
        points = start.points
        super().__init__(points, start.means)
        self.offsets, self.sums, self.shape = start.offsets, start.sums, start.shape
        self.assigner, self.worn = start.assigner, start.worn
        self.changed = False  # since the means were last averaged
        self.rows, self.columns = ((side + 1) // 2 + 2 for side in self.shape)
        self.labels = self._spread(labels := start.snapshot().labels(), self.k)
        self.point = self._spread(points.inverse.reshape(self.shape), 0)  # which distinct point
        self.lam = lam
        self.due = self._spread(self._first_due(start, labels, neighbours), np.nan)
        self.steps = {
            (y, x): np.array([[self._place(y + dy, x + dx)] for dy, dx in neighbours])
            - self._place(y, x)
            for y, x in PARITIES
        }

    def _first_due(self, start: Partition, labels: Array, neighbours: Sequence[Pair]) -> Array:
        """Return the drift at which each pixel is first due. The rim's NaN never is.

        Away from borders, all the pixels of one colour have the same margin, so few need a look.
        """
        due, (height, width) = np.zeros(self.shape, np.float32), self.shape
        if 2 * self.points.count < labels.size and min(height, width) > 2:
            votes = np.broadcast_to(start.labels, (len(neighbours), self.points.count))
            best, by_colour = self.assigner.assign(None, votes, self.lam, start.labels)
            by_colour = np.minimum(by_colour, 1e30) * (best == start.labels)  # as 0 × inf is NaN
            inner = due[1:-1, 1:-1]
            inner[:] = lookup(by_colour, self.points.inverse).reshape(self.shape)[1:-1, 1:-1]
            views = (labels[1 + y : height - 1 + y, 1 + x : width - 1 + x] for y, x in neighbours)
            inner *= reduce(np.logical_and, (view == labels[1:-1, 1:-1] for view in views))
        return due

    def assign(self, grid: Pair, means: Array) -> int:
        """Give each pixel of a grid the class of least data cost + `lam` × neighbours against.

        `grid` is (row parity, column parity). Return how many labels changed.
        """
        self.assigner.follow(self._offsets_of(means))
        first, steps, changes = self._place(*grid), self.steps[grid], 0
        due = self.due[first : first + self.rows * self.columns] <= self.assigner.drift
        waiting = first + np.flatnonzero(due)
        for part in blocks(len(waiting), 2):
            at = waiting[part]
            point, old = self.point.take(at), self.labels.take(at)
            new, self.due[at] = self.assigner.assign(
                point, self.labels.take(at + steps), self.lam, old
            )
            moved = np.flatnonzero(new != old)
            if len(moved):
                self.labels[at[moved]] = new[moved]
                self.due[at[moved] + steps] *= 0
                self._move(point[moved], old[moved], new[moved])
                changes, self.changed = changes + len(moved), True
        return changes

    def averages(self, means: Array, least: int = 1) -> Array:
        """Return the average of each class's pixels. An empty class keeps its mean."""
        changed, self.changed = self.changed, False
        self._refresh()
        return super().averages(means) if changed else self.means

    def snapshot(self) -> CostSnapshot:
        """Record the labels and the latest means."""
        labels = np.empty(self.shape, self.labels.dtype)
        for pixels, cells in self._pairs(labels, self.labels):
            pixels[:] = cells
        parts = self.assigner.whitener, self.sums.copy(), labels, True
        return CostSnapshot(self.points, self.offsets, self.shape, *parts)

    def _count_all(self) -> None:
        self._move(self.point, None, self.labels)

    def _place(self, y: int, x: int) -> int:
        return ((y % 2 * 2 + x % 2) * self.rows + y // 2) * self.columns + x // 2

    def _pairs(self, image: Array, stored: Array) -> Iterator[tuple[Array, Array]]:
        for (y, x), grid in zip(PARITIES, stored.reshape(4, self.rows, -1), strict=True):
            pixels = image[y::2, x::2]
            yield pixels, grid[1 : 1 + pixels.shape[0], 1 : 1 + pixels.shape[1]]

    def _spread(self, image: Array, rim: float) -> Array:
        stored = np.full(4 * self.rows * self.columns, rim, image.dtype)
        for pixels, cells in self._pairs(image, stored):
            cells[:] = pixels
        return stored
