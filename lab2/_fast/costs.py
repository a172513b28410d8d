"""Which class costs a point least, and how far the means may drift before that can change."""

import numpy as np

from ..arguments import Array
from .points import Points, columns
from .threads import BLOCK, blocks

TIE = 1 + 1e-10  # costs within this ratio are equal, so rescaling the data breaks no tie


def first_least(costs: Array) -> Array:
    """Return the row with the least cost in each column. A tie goes to the lowest."""
    return (costs <= costs.min(axis=0) * TIE).argmax(axis=0)


def data_costs(x: Array, means: Array, whitener: Array) -> Array:
    """Return (x - μ)ᵀ Σ⁻¹ (x - μ) for `(d, n)` points and `(k, d)` means, as `(k, n)`."""
    offset = x - means[:, :, None]
    offset = whitener @ offset if whitener.ndim == 3 else whitener[:, None, None] * offset
    return np.einsum("kdn,kdn->kn", offset, offset)


class Assigner:
    """Give points their cheapest class, and say how long the answer will hold.

    When a mean moves by δ, the square root of a point's cost for that class changes by δ at
    most. So a point whose two best classes are a margin apart keeps its label until the means
    have drifted that far. `drift` adds up their moves; a point is due again when it gets there.

    Costs are screened in float32 with a bound on the error, and close calls settled in float64.
    """

    def __init__(self, points: Points, means: Array, whitener: Array) -> None:
        self.points, self.means, self.whitener, self.drift = points, means, whitener, 0.0
        k, d = means.shape
        self.classes = np.arange(k, dtype=np.min_scalar_type(k))[:, None]
        # The screen sees the data inside the unit ball, and costs in units to match.
        self.middle = (points.low + points.high) / 2
        self.radius = float(np.linalg.norm(points.high - self.middle)) or 1.0
        stretch = float(np.abs(whitener).reshape(k, -1).sum(axis=1).max())
        self.unit, self.white = self.radius * stretch, whitener / stretch
        self.table = np.ones_like(points.x, np.float32, shape=(d + 2, points.count))  # u, 1, |u|²
        for part in blocks(points.count, d):
            u = (points.x[:, part] - self.middle[:, None]) * (1 / self.radius)
            self.table[:-2, part], self.table[-1, part] = u, np.einsum("dn,dn->n", u, u)
        # The least cost may be this much too low, and the second this much too high.
        self.mask, rounding = (1 << (k - 1).bit_length()) - 1, (d + 4) * 2.0**-24
        sign = np.array([[1], [-1]], np.float32)
        self.relative = 1 + sign * (4 * rounding + (self.mask + 1) * 2.0**-22)
        self.absolute = sign * 8 * rounding * float(self.table[-1].max())

    def follow(self, means: Array) -> None:
        """Take new means, and add the two largest moves to the drift."""
        if means is self.means:
            return
        step, white = means - self.means, self.white
        step = np.einsum("kij,kj->ki", white, step) if white.ndim == 3 else white[:, None] * step
        moves = sorted(np.hypot.reduce(step, axis=1, initial=0).tolist())
        self.drift += sum(moves[-2:]) / self.radius * (1 + 1e-6)
        self.means = means

    def assign(
        self,
        index: Array | None,
        votes: Array | None = None,
        lam: float = 0,
        keep: Array | None = None,
    ) -> tuple[Array, Array]:
        """Return the labels of points `index`, or of all, and the drift at which each is due again.

        For ICM, class j costs point i `lam` more for each label in `votes[:, i]` that is not
        j, and `keep` holds the labels that win a tie.
        """
        n = self.points.count if index is None else len(index)
        labels, due = np.empty(n, self.classes.dtype), np.zeros(n, np.float32)
        if self.points.count * self.means.size > 6000 or votes is not None:  # worth a screen
            self._screen(index, votes, lam, labels, due)
        doubtful = (due == 0).nonzero()[0]
        for part in blocks(len(doubtful), self.means.size):
            at = doubtful[part]
            x = columns(self.points.x, at if index is None else index[at])
            costs = data_costs(x, self.means, self.whitener)
            if votes is not None:
                against = self._against(votes[:, at])
                costs += lam * (against - against.min(axis=0))
            labels[at] = first_least(costs)
            if keep is not None:
                stays = at[costs[keep[at], np.arange(len(at))] <= costs.min(axis=0) * TIE]
                labels[stays] = keep[stays]
        due += self.drift * (1 - 1e-6)
        return labels, due

    def _against(self, votes: Array) -> Array:
        """Count the votes that are not for each class, as `(k, n)`."""
        return (votes[:, None] != self.classes).view(np.uint8).sum(axis=0, dtype=np.uint8)

    def _terms(self) -> Array:
        """Return the matrix that turns the table into costs or, for full Σ, whitened offsets."""
        mean, (k, d) = (self.means - self.middle) / self.radius, self.means.shape
        if self.white.ndim == 3:
            affine = [self.white, -self.white @ mean[:, :, None], np.zeros((k, d, 1))]
            return np.concatenate(affine, axis=2).reshape(k * d, -1).astype(np.float32)
        terms = np.ones((k, d + 2))  # |u - μ|² = -2 μ·u + |μ|² + |u|²
        terms[:, :d], terms[:, d] = -2 * mean, np.vecdot(mean, mean)
        return (terms * self.white[:, None] ** 2).astype(np.float32)

    @np.errstate(over="ignore", invalid="ignore")  # overflow just makes a close call
    def _screen(
        self, index: Array | None, votes: Array | None, lam: float, labels: Array, margins: Array
    ) -> None:
        """Fill in likely labels, and margins that rounding cannot close: 0 for a close call."""
        terms, tags = self._terms(), self.classes.astype(np.uint32)
        for part in blocks(len(labels), max(len(terms), min(terms.shape[1], 12)), 2 * BLOCK):
            costs = terms @ columns(self.table, part if index is None else index[part])
            if self.white.ndim == 3:
                costs = np.square(costs, out=costs).reshape(*self.means.shape, -1).sum(axis=1)
            if votes is not None:
                costs += self._against(votes[:, part]) * np.float32(lam / self.unit**2)
            # Positive floats sort as their bits do. With the label written into the last bits,
            # one `min` finds both the cost and the label, many times quicker than `argmin`.
            keys, two = costs.view(np.uint32), np.empty((2, costs.shape[1]), np.uint32)
            keys &= 0x7FFFFFFF - self.mask
            keys |= tags
            best = keys.min(axis=0, out=two[0])
            labels[part] = best & self.mask
            np.subtract(best, keys, out=keys)  # all but the best wrap round; the second, least far
            np.subtract(best, keys.max(axis=0), out=two[1])
            roots = two.view(np.float32)
            roots *= self.relative
            roots += self.absolute
            np.sqrt(roots, out=roots)
            np.subtract(roots[1], roots[0], out=margins[part])
        margins[~(margins > 0)] = np.inf if len(tags) == 1 else 0
