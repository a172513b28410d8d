"""Bayesian relaxation's steps: likelihoods by colour, and probabilities strip by strip."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arguments import Array
from .blur import Blur, gaussian_taps
from .classes import Classes, Snapshot
from .costs import TIE
from .points import Points, lookup
from .threads import BLOCK, blocks, in_parallel


def _likelihoods(x: Array, means: Array, stdvs: Array) -> Array:
    """Return each class's Gaussian likelihood of `(d, n)` points, up to a factor for each point.

    Working from logarithms pins the likeliest at e³⁰⁰, where all would otherwise underflow to 0.
    """
    table = np.empty((len(means), x.shape[1]))
    gain, spread = np.sqrt(0.5) / stdvs[:, :, None], np.log(stdvs).sum(axis=1, keepdims=True)

    def fill(part: slice) -> None:
        z = x[:, part] - means[:, :, None]
        z *= gain
        cost = np.einsum("kdn,kdn->kn", z, z)
        cost += spread
        cost -= cost.min(axis=0)
        np.exp(300 - cost.clip(0, 1000, out=cost), out=table[:, part])

    in_parallel(fill, blocks(x.shape[1], means.size, 2 * BLOCK))
    return table


def _largest(probabilities: Array) -> Array:
    """Return the class with the largest probability. A tie goes to the lowest."""
    bar = probabilities.max(axis=0)
    bar *= 1 / TIE
    labels = np.zeros(bar.shape, np.min_scalar_type(len(probabilities)))
    searching = np.ones(bar.shape, bool)
    for plane in probabilities[:-1]:  # count the classes before the first to reach the bar
        searching &= plane < bar
        labels += searching
    return labels


@dataclass
class FieldSnapshot(Snapshot):
    """A pass of Bayesian relaxation."""

    stdvs: Array  # (k, d)
    posteriors: Array  # (k, H, W)
    label_map: Array  # (H, W)
    negative_log_likelihood: float

    def labels(self, dtype: Any = None) -> Array:
        """Return the `(H, W)` labels."""
        return self.label_map if dtype is None else self.label_map.astype(dtype)

    def likelihoods(self, place: Any) -> Array:
        """Return each class's likelihood at an index, up to a factor for each pixel."""
        x, shape = self._values_at(place)
        return _likelihoods(x, self.offsets, self.stdvs).reshape(-1, *shape)


class ProbabilityField(Classes):
    """Each class's probability at each pixel. They start equal, with the likeliest as the label.

    `outliers` marks the points that count only in a class where they are the majority.
    """

    def __init__(
        self,
        points: Points,
        shape: tuple[int, ...],
        means: Array,
        stdvs: Array,
        sigma: float,
        outliers: Array,
    ) -> None:
        super().__init__(points, means, squares=True)
        self.shape, self.point = shape, points.inverse.reshape(shape).astype(np.intp)
        self.smooth = Blur(gaussian_taps(sigma), shape, "symmetric")
        self.strips = self.smooth.strips(self.k)
        self.probabilities = np.broadcast_to(1 / self.k, (self.k, *shape))
        likeliest = _largest(self.likelihoods(means, stdvs))
        self._move(None, None, likeliest, weighted=True)
        self.labels = self.largest = lookup(likeliest, points.inverse).reshape(shape)
        self.counted = self.labels.ravel()  # the labels in the sums, where k is no class
        self.outliers = np.flatnonzero(outliers[points.inverse] if outliers.any() else [])
        self._count()

    def likelihoods(self, means: Array, stdvs: Array) -> Array:
        """Return each class's Gaussian likelihood of each colour, for `update`."""
        return _likelihoods(self.points.x, self._offsets_of(means), stdvs)

    def update(self, rule: Callable[[Array, Array, Blur], Array], likelihoods: Array) -> None:
        """Replace the probabilities by `rule(probabilities, likelihoods, smooth)`."""
        old, new = self.probabilities, np.empty(self.probabilities.shape)
        self.probabilities, self.largest = new, np.empty_like(self.labels)

        def fill(strip: slice) -> None:
            near = self.smooth.sources(strip)
            likelihood = likelihoods.take(self.point[near], axis=1)
            new[:, strip] = rule(old[:, near], likelihood, self.smooth)
            self.largest[strip] = _largest(new[:, strip])  # now, while the strip is in the cache

        in_parallel(fill, self.strips)

    def label_by_largest(self) -> bool:
        """Give each pixel its most probable class. Return whether any label changed."""
        old, self.labels = self.labels, self.largest
        self._count()
        return not np.array_equal(old, self.labels)

    def _count(self) -> None:
        """Bring the sums up to date with the labels."""
        old, new = self.counted, self.labels.ravel()
        if len(self.outliers):
            new, theirs = new.copy(), new[self.outliers]
            few = 2 * np.bincount(theirs, minlength=self.k) <= np.bincount(new, minlength=self.k)
            new[self.outliers[few[theirs]]] = self.k
        self.counted, moved = new, np.flatnonzero(new != old)
        self._move(self.points.inverse[moved], old[moved], new[moved])
        self._refresh()

    def _count_all(self) -> None:
        self._move(self.points.inverse, None, self.counted)

    def deviations(self, stdvs: Array, floor: float) -> Array:
        """Return the classes' deviations. One of under two pixels keeps those in `stdvs`."""
        size = self.sums[:, :1]
        mean, square = np.hsplit(self.sums[:, 1:-1] / np.maximum(size, 1), 2)
        return np.where(size >= 2, np.sqrt(np.maximum(square - mean**2, floor**2)), stdvs)

    def snapshot(self, stdvs: Array) -> FieldSnapshot:
        """Record the probabilities, the labels, and the latest means with these deviations."""
        means, (size, total, square) = self.offsets, np.hsplit(self.sums[:, :-1], [1, 1 + self.d])
        scatter = np.maximum(square - 2 * means * total + size * means**2, 0)
        fit = (scatter / (2 * stdvs**2) + size * np.log(np.sqrt(2 * np.pi) * stdvs)).sum()
        parts = stdvs, self.probabilities, self.labels, float(fit)
        return FieldSnapshot(self.points, means, self.shape, *parts)
