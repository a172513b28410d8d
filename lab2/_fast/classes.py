"""Points in classes: the sums that give each class's mean, and a record of one step."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arguments import Array
from .costs import data_costs
from .points import Points, columns, lookup
from .threads import blocks


class Classes:
    """Each class's size, sum and sum of squares, kept current from the points that move.

    Callers see means in the data's own coordinates. Inside, they are offsets from the points'
    origin, and the last means handed out keep the digits that adding the origin rounded away.

    A huge value wipes out the digits of the sums that it joins, and leaving does not bring them
    back. So the last column adds up |x|², and when that collapses, the sums are made afresh.
    """

    def __init__(self, points: Points, means: Array, squares: bool = False) -> None:
        self.points, self.squares, (self.k, self.d) = points, squares, means.shape
        self.means, self.offsets = means, means - points.origin
        self.sums = np.zeros((self.k, 2 + self.d * (1 + squares)))
        self.worn = np.zeros(self.k)  # for each class, a millionth of the greatest Σ|x|² so far
        self.numbers = np.arange(self.k, dtype=np.min_scalar_type(self.k))[:, None]

    def averages(self, means: Array, least: int = 1) -> Array:
        """Return the classes' averages. One of under `least` points keeps its mean in `means`."""
        size, kept = self.sums[:, :1], self._offsets_of(means).copy()
        self.offsets = np.divide(self.sums[:, 1 : 1 + self.d], size, out=kept, where=size >= least)
        self.means = self.offsets + self.points.origin
        return self.means

    def _refresh(self) -> None:
        if np.count_nonzero(self.sums[:, -1] < self.worn):
            self.sums[:], self.worn[:] = 0, 0
            self._count_all()

    def _count_all(self) -> None:
        """Move every point into its class."""
        raise NotImplementedError

    def _offsets_of(self, means: Array) -> Array:
        if means is not self.means:
            self.means, self.offsets = means, means - self.points.origin
        return self.offsets

    def _move(
        self, index: Array | None, old: Array | None, new: Array, weighted: bool = False
    ) -> None:
        """Move some points, or all, from classes `old` to `new`: every copy, if `weighted`."""
        for part in blocks(len(new), max(min(4 * self.sums.shape[1], 32), self.k)):
            at = part if index is None else index[part]
            x = columns(self.points.x, at)
            values = np.empty_like(x, shape=(self.sums.shape[1], x.shape[1]))
            values[0], values[1 : 1 + self.d] = 1, x
            if self.squares:
                values[1 + self.d : -1] = x * x
            np.einsum("dn,dn->n", x, x, out=values[-1])
            if weighted and self.points.count < len(self.points.inverse):
                values *= self.points.weight[at]
            change = new[part] == self.numbers  # 1 for the class joined, -1 for the one left
            if old is not None:
                change = change.view(np.int8) - (old[part] == self.numbers).view(np.int8)
            self.sums += change.astype(float) @ values.T
            np.maximum(self.worn, 1e-6 * self.sums[:, -1], out=self.worn)


@dataclass
class Snapshot:
    """The labels and means at one step. Full-size arrays are built only if asked for."""

    points: Points
    offsets: Array  # (k, d) the means, less the points' origin
    shape: tuple[int, ...]  # (n,) or (H, W)

    @property
    def means(self) -> Array:
        """The `(k, d)` means."""
        return self.offsets + self.points.origin

    def _values_at(self, place: Any) -> tuple[Array, tuple[int, ...]]:
        """Return the `(d, n)` offsets of the points at an index, and the shape that it picks."""
        index = self.points.inverse.reshape(self.shape)[place]
        return columns(self.points.x, np.ravel(index)), np.shape(index)


@dataclass
class CostSnapshot(Snapshot):
    """A step of a method whose cost is (x - μ)ᵀ Σ⁻¹ (x - μ)."""

    whitener: Array  # each class's Σ^(-1/2)
    sums: Array  # those of `Classes`
    stored: Array  # labels: one for each distinct point or, if `by_pixel`, an (H, W) map
    by_pixel: bool

    def labels(self, dtype: Any = None) -> Array:
        """Return a label for each row or pixel, in `shape`."""
        labels = self.stored if dtype is None else self.stored.astype(dtype)
        return labels if self.by_pixel else lookup(labels, self.points.inverse).reshape(self.shape)

    def costs(self, place: Any) -> Array:
        """Return each class's cost at an index."""
        x, shape = self._values_at(place)
        return data_costs(x, self.offsets, self.whitener).reshape(-1, *shape)

    @cached_property
    def total_cost(self) -> float:
        """The sum of the costs of all rows or pixels, each in its own class."""
        size, first, squares = self.sums[:, 0], self.sums[:, 1:-1], self.sums[:, -1]
        if self.whitener.ndim == 1:  # Σ|x - μ|² = Σ|x|² - 2μ·Σx + n|μ|², unless digits cancel
            scatter = squares - np.vecdot(self.offsets, 2 * first - size[:, None] * self.offsets)
            if (quick := float(scatter @ self.whitener**2)) > 1e-4 * squares @ self.whitener**2:
                return quick
        points, labels, total = self.points, self.stored.ravel(), 0.0
        for part in blocks(len(labels), self.whitener[0].size + len(points.x)):
            label = labels[part].astype(np.intp)
            x = columns(points.x, points.inverse[part] if self.by_pixel else part)
            offset, white = x - self.offsets.T.take(label, axis=1), self.whitener.take(label, 0)
            offset = np.einsum("nij,jn->in", white, offset) if white.ndim == 3 else white * offset
            total += (offset**2 if self.by_pixel else offset**2 * points.weight[part]).sum()
        return float(total)
