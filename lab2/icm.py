"""Iterated conditional modes: k-means, plus a penalty for disagreeing with the neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .inputs import Array, as_image, as_number
from .kmeans import seg_kmeans_states
from .nearest import Assigner
from .points import Moments, lookup
from .states import KMeansState, Segmentation, as_segmentation, last, passes
from .work import blocks

NEIGHBOURS = [(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx]
GRIDS = [(0, 0), (0, 1), (1, 0), (1, 1)]  # (row parity, column parity)


@dataclass(frozen=True)
class ICMState(KMeansState):
    """The labels and means after a pass of ICM."""

    lam: float

    @property
    def pairs(self) -> int:
        """How many pairs of neighbours disagree."""
        J = self.codes
        sides = (J[1:], J[:-1]), (J[:, 1:], J[:, :-1])
        corners = (J[1:, 1:], J[:-1, :-1]), (J[1:, :-1], J[:-1, 1:])
        return sum(int(np.count_nonzero(a != b)) for a, b in sides + corners)

    @property
    def energy(self) -> float:
        """The data cost, plus `lam` for each pair of neighbours that disagree."""
        return self.data_cost + self.lam * self.pairs


class _Board:
    """An image's labels, stored grid by grid, so that a neighbour is a fixed step away.

    Every grid has a rim with a label that is no class's. The rim adds the same penalty to every
    class, so it changes no choice.
    """

    def __init__(self, labels: Array, point: Array, k: int) -> None:
        self.shape = labels.shape
        self.rows, self.columns = (len(labels) + 1) // 2 + 2, (labels.shape[1] + 1) // 2 + 2
        self.labels = self._spread(labels, k)
        self.point = self._spread(point.reshape(self.shape), 0)  # which distinct point it is
        self.due = self._spread(np.zeros(self.shape, np.float32), np.nan)  # NaN is never due
        size = self.rows * self.columns
        self.grids = [slice(g * size, (g + 1) * size) for g in range(4)]
        self.steps = [
            np.array([[self._place(y + dy, x + dx) - self._place(y, x)] for dy, dx in NEIGHBOURS])
            for y, x in GRIDS
        ]

    def _place(self, y: int, x: int) -> int:
        return ((y % 2 * 2 + x % 2) * self.rows + y // 2) * self.columns + x // 2

    def _pairs(self, image: Array, board: Array) -> Iterator[tuple[Array, Array]]:
        for (y, x), grid in zip(GRIDS, board.reshape(4, self.rows, -1), strict=True):
            pixels = image[y::2, x::2]
            yield pixels, grid[1 : 1 + pixels.shape[0], 1 : 1 + pixels.shape[1]]

    def _spread(self, image: Array, rim: float) -> Array:
        board = np.full(4 * self.rows * self.columns, rim, image.dtype)
        for pixels, cells in self._pairs(image, board):
            cells[:] = pixels
        return board

    def picture(self) -> Array:
        """Return a copy of the labels as an `(H, W)` map."""
        image = np.empty(self.shape, self.labels.dtype)
        for pixels, cells in self._pairs(image, self.labels):
            pixels[:] = cells
        return image

    def relabel(self, grid: int, assigner: Assigner, moments: Moments, lam: float) -> int:
        """Give one grid's pixels their cheapest labels, and return how many changed.

        A pixel is skipped unless a neighbour has changed or the means have drifted too far.
        """
        cells, steps, changes = self.grids[grid], self.steps[grid], 0
        waiting = cells.start + np.flatnonzero(self.due[cells] <= assigner.drift)
        for part in blocks(len(waiting), 2):
            at = waiting[part]
            point, old = self.point.take(at), self.labels.take(at)
            new, self.due[at] = assigner.assign(point, self.labels.take(at + steps), lam, old)
            moved = np.flatnonzero(new != old)
            if len(moved):
                self.labels[at[moved]] = new[moved]
                self.due[at[moved] + steps] *= 0
                moments.move(point[moved], old[moved], new[moved])
                changes += len(moved)
        return changes


def icm_states(
    I: ArrayLike, iter: int, lam: float, means: ArrayLike, ncov: ArrayLike = 1
) -> Iterator[ICMState]:
    """Yield the k-means start, then the state after each pass of `segICM`."""
    image, lam, rounds = as_image(I, "I"), as_number(lam, "lam"), passes(iter)

    # 1. Start from plain k-means.
    start = last(seg_kmeans_states(image, -1, means, ncov))
    points, mu, whitener = start.points, start.offsets, start.whitener
    labels = lookup(start.codes, points.inverse).reshape(image.shape[:2])
    yield ICMState(0, lam == 0, points, mu, labels, whitener, lam)

    assigner, moments = Assigner(points, mu, whitener), Moments(points, len(mu))
    moments.move(np.arange(points.count), None, start.codes, weighted=True)
    board = _Board(labels, points.inverse, len(mu))
    for iteration in rounds:
        # 2. Give each pixel the label with the least data cost plus neighbour penalty. No two
        #    pixels of a grid are neighbours, so a whole grid can safely change at once.
        changes = sum(board.relabel(grid, assigner, moments, lam) for grid in range(4))

        # 3. Move each mean to the average of its pixels.
        mu = moments.means(mu) if changes else mu
        assigner.follow(mu)
        yield ICMState(iteration, changes == 0, points, mu, board.picture(), whitener, lam)

        # 4. Repeat until no label changes.
        if changes == 0:
            return


def segICM(
    I: ArrayLike, iter: int, lam: float, means: ArrayLike, ncov: ArrayLike = 1
) -> Segmentation:
    """Segment an image by k-means, then let each pixel's 8 neighbours weigh in.

    Parameters
    ----------
    I : (H, W) or (H, W, C) array
    iter : int
        The most passes after k-means has converged. A negative number runs until no label changes.
    lam : float
        The cost of each neighbour that disagrees, in the units of the data cost. Raising it
        removes speckle, then thin lines. The handout's λ is `lam / 2`.
    means, ncov
        As for `segKmeans`.

    Returns
    -------
    Segmentation
        Unpacks as `J, K, means`, and has `.iterations`, `.converged` and `.energy`.

    Examples
    --------
    >>> segICM([[0, 0, 7, 0, 0, 10, 10]], -1, 30, [0, 10])[0].tolist()
    [[0, 0, 0, 0, 0, 1, 1]]
    """
    image = as_image(I, "I")
    return as_segmentation(last(icm_states(image, iter, lam, means, ncov)), image.shape)
