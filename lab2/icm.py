"""Iterated conditional modes: k-means, plus a penalty for disagreeing with the neighbours.

A pixel's data cost in a class is k-means' (I - μ)ᵀ Σ⁻¹ (I - μ).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ._fast import GridPartition
from .arguments import Array, as_image, as_number
from .kmeans import pixel_classes, whole_passes
from .results import KMeansState, Segmentation, as_segmentation, last, passes

NEIGHBOURS = [(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx]
GRIDS = [(0, 0), (0, 1), (1, 0), (1, 1)]  # every other row and column, from each of these pixels


@dataclass(frozen=True)
class ICMState(KMeansState):
    """The labels and means after a pass of ICM."""

    lam: float

    def disagreements(self, row: int, column: int) -> Array:
        """For each class, count the neighbours of a pixel that are in another."""
        J = self.label_map
        row, column = range(len(J))[row], range(J.shape[1])[column]
        near = [(row + dy, column + dx) for dy, dx in NEIGHBOURS]
        votes = [J[y, x] for y, x in near if 0 <= y < len(J) and 0 <= x < J.shape[1]]
        return len(votes) - np.bincount(np.array(votes, int), minlength=len(self.means))

    @property
    def pairs(self) -> int:
        """How many pairs of neighbours disagree."""
        J = self.label_map
        sides = (J[1:], J[:-1]), (J[:, 1:], J[:, :-1])
        corners = (J[1:, 1:], J[:-1, :-1]), (J[1:, :-1], J[:-1, 1:])
        return sum(int(np.count_nonzero(a != b)) for a, b in sides + corners)

    @property
    def energy(self) -> float:
        """The data cost, plus `lam` for each pair of neighbours that disagree."""
        return self.data_cost + self.lam * self.pairs


def icm_states(
    I: ArrayLike, iter: int, lam: float, means: ArrayLike, ncov: ArrayLike = 1
) -> Iterator[ICMState]:
    """Yield the k-means start, then the state after each pass of `segICM`.

    Examples
    --------
    >>> start, after = icm_states([[0, 6, 0]], 1, 20, [0, 6])
    >>> start.costs(0, 1).tolist(), start.disagreements(0, 1).tolist()
    ([36.0, 0.0], [0, 2])
    >>> after.label_map.tolist()
    [[0, 0, 0]]
    """
    lam, rounds = as_number(lam, "lam"), passes(iter)

    # 1. Start from plain k-means.
    start = pixel_classes(I, means, ncov)
    last(whole_passes(start, -1))  # leaves `start` where k-means ends
    classes, means = GridPartition(start, NEIGHBOURS, lam), start.means
    yield ICMState(0, lam == 0, classes.snapshot(), lam)  # with no penalty, it has converged
    for iteration in rounds:
        # 2. Give each pixel the label with the least data cost + lam × neighbours that disagree.
        #    No two pixels of a grid are neighbours, so a whole grid can safely change at once.
        changes = sum(classes.assign(grid, means) for grid in GRIDS)
        # 3. Move each mean to the average of its pixels.
        means = classes.averages(means)
        yield ICMState(iteration, changes == 0, classes.snapshot(), lam)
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
        removes speckle, then thin lines. The handout counts each pair twice, so its λ is `lam / 2`.
    means, ncov
        As for `segKmeans`.

    Returns
    -------
    Segmentation
        Unpacks as `J, K, means`: the labels, the image `means[J]` and the final means. It has
        `.iterations`, `.converged` and `.energy`.

    Examples
    --------
    >>> segICM([[0, 0, 7, 0, 0, 10, 10]], -1, 30, [0, 10])[0].tolist()
    [[0, 0, 0, 0, 0, 1, 1]]
    """
    image = as_image(I, "I")
    return as_segmentation(last(icm_states(image, iter, lam, means, ncov)), image.shape)
