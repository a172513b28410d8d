"""How many points lie in each of many round windows, and what they add up to."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..arguments import Array
from .costs import TIE
from .points import Points
from .threads import BLOCK, CORES, blocks, in_parallel

Finder = Callable[[Array], tuple[Array, Array]]  # from centres to each window's count and sum

RIM = 1 + 1e-9  # a point this near the rim is on it, so rescaling the data moves none out
LEAF = 64  # points in a leaf, at least
GROUP = 8  # windows tested against a leaf in one matrix product


def kd_tree(rows: Array) -> Any:
    """Index `(n, d)` points for neighbour queries."""
    from scipy.spatial import KDTree  # here, as it takes longer to import than all the rest

    return KDTree(rows, balanced_tree=False)


def nearest_row(rows: Array, queries: Array) -> Array:
    """Return the nearest of `rows` to each of the `queries`. A tie goes to the lowest."""
    tree, found = kd_tree(rows), np.empty(len(queries), np.intp)
    unsure, reach = np.arange(len(queries)), 2  # look farther while even the farthest ties
    while len(unsure):
        reach, again = min(reach, len(rows)), []
        for part in blocks(len(unsure), reach, 16 * BLOCK):
            at = unsure[part]
            gap, index = tree.query(
                queries[at], range(1, reach + 1), workers=CORES if len(at) > 5000 else 1
            )
            tied = gap <= gap[:, :1] * TIE
            found[at] = np.where(tied, index, len(rows)).min(axis=1)
            again.append(at[tied[:, -1] & (reach < len(rows))])
        unsure, reach = np.concatenate(again), reach * 4
    return found


class ListedWindows:
    """For windows that hold few points: a k-d tree lists them."""

    def __init__(self, points: Points, radius: float, crowd: int) -> None:
        self.points, self.radius, self.tree = points, radius * RIM, kd_tree(points.x.T)
        self.crowd = crowd  # points in a typical window, to size the batches by

    def __call__(self, centres: Array) -> tuple[Array, Array]:
        """Return the number of points in each window, and their sum."""
        totals = np.empty((1 + centres.shape[1], len(centres)))

        def fill(part: slice) -> None:
            windows = kd_tree(centres[part])
            pairs = windows.sparse_distance_matrix(self.tree, self.radius, output_type="ndarray")
            window, point = pairs["i"].copy(), pairs["j"].copy()
            weight = self.points.weight[point]
            for total, values in zip(totals, [1, *self.points.x[:, point]], strict=True):
                total[part] = np.bincount(window, weight * values, windows.n)

        in_parallel(fill, blocks(len(centres), self.crowd, 16 * BLOCK))
        return totals[0], totals[1:].T


class TiledWindows:
    """For windows that hold many points: the points lie in small leaves with stored sums.

    A leaf wholly inside a window adds its sum, and a leaf wholly outside is skipped. Only the
    leaves on the rim are tested point by point, by matrix products.
    """

    def __init__(self, points: Points, radius: float) -> None:
        x, weight = _leaves(points)
        self.radius, self.table = radius * RIM, _table(x, weight)
        self.sums = self.table[:, :-1].sum(axis=2)
        middle = (x.min(axis=2) + x.max(axis=2)) / 2
        size = np.sqrt(((x - middle[..., None]) ** 2).sum(axis=0).max(axis=1))
        self.middles = np.stack([np.ones(len(size)), *middle, (middle**2).sum(axis=0)], axis=1)
        # Bounds on (distance to the middle)² - radius², for a leaf to touch or to be inside.
        self.touching = ((self.radius * RIM + size) ** 2 - self.radius**2)[:, None]
        room = np.where(size < radius, (radius - size) ** 2, -np.inf)
        self.inside = (room - self.radius**2)[:, None]

    def __call__(self, centres: Array) -> tuple[Array, Array]:
        """Return the number of points in each window, and their sum."""
        probes = _probes(centres, self.radius)
        totals = np.empty((len(centres), centres.shape[1] + 1))

        def fill(part: slice) -> None:
            totals[part] = self._by_leaves(probes[part])

        in_parallel(fill, blocks(len(centres), min(len(self.table), 2048), 2 * BLOCK))
        return totals[:, 0], totals[:, 1:]

    def _by_leaves(self, probes: Array) -> Array:
        # In several small products, or BLAS would start threads of its own to fight with ours.
        batch = min(16, len(self.sums)), -1
        gap = (self.middles.reshape(*batch, probes.shape[1]) @ probes.T).reshape(-1, len(probes))
        inside = gap <= self.inside
        whole = inside.astype(float).reshape(*batch, len(probes)).swapaxes(1, 2)
        totals = (whole @ self.sums.reshape(*batch, self.sums.shape[1])).sum(axis=0)
        leaf, window = np.divmod(np.flatnonzero((gap <= self.touching) ^ inside), len(probes))
        # Deal each leaf's windows into groups. Spare places go to an extra window, then dropped.
        load = np.bincount(leaf, minlength=len(self.sums))
        groups = -(-load // GROUP)
        spare = groups * GROUP - load
        members = np.full((groups.sum(), GROUP), len(probes))
        members.ravel()[np.arange(len(leaf)) + (spare.cumsum() - spare)[leaf]] = window
        leaves = np.repeat(np.arange(len(groups)), groups)
        found = np.empty((*members.shape, totals.shape[1]))
        for part in blocks(len(members), GROUP * self.table.shape[2]):
            dealt = probes.take(members[part], axis=0, mode="clip")
            _totals(self.table.take(leaves[part], axis=0), dealt, found[part])
        for total, values in zip(totals.T, found.reshape(-1, totals.shape[1]).T, strict=True):
            total += np.bincount(members.ravel(), values, len(probes) + 1)[:-1]
        return totals


def _table(x: Array, weight: Array) -> Array:
    """Return a column [w, w·x, w·|x|²] for each point, so that the same table tests and adds."""
    table = np.empty((*weight.shape[:-1], len(x) + 2, weight.shape[-1]))
    rows = table.swapaxes(0, -2)
    rows[0] = weight
    np.einsum("d...,d...->...", x, np.multiply(x, weight, out=rows[1:-1]), out=rows[-1])
    return table


def _probes(centres: Array, radius: float) -> Array:
    """Return rows that, times a table's column, give w·(|x - centre|² - radius²)."""
    probes = np.empty((len(centres), centres.shape[1] + 2))
    probes[:, 0] = np.vecdot(centres, centres) - radius**2
    probes[:, 1:-1], probes[:, -1] = -2 * centres, 1
    return probes


def _totals(table: Array, probes: Array, out: Array | None = None) -> Array:
    """Test a leaf's points against some windows, and add up those inside each."""
    within = probes @ table
    np.less_equal(within, 0, out=within)
    return np.matmul(within, table[..., :-1, :].swapaxes(-1, -2), out=out)


def _leaves(points: Points) -> tuple[Array, Array]:
    """Halve the points along their widest feature, again and again, into equal leaves."""
    depth = max(0, round(np.log2(points.count / max(LEAF, points.count**0.5 / 3))))
    index: Array = np.arange(-(-points.count >> depth) << depth)  # past the end: copies of weight 0
    for level in range(depth):
        index = index.reshape(1 << level, -1)
        x = points.x.take(index, axis=1, mode="wrap")
        widest = x[np.ptp(x, axis=2).argmax(axis=0), np.arange(len(index))]
        index = np.take_along_axis(index, widest.argpartition(index.shape[1] // 2), axis=1)
    index = index.reshape(1 << depth, -1)
    weight = points.weight.take(index, mode="wrap") * (index < points.count)
    return points.x.take(index, axis=1, mode="wrap"), weight


def one_window(x: Array, radius: float) -> Finder:
    """Add up a single window, for which leaves would not pay. `x` is `(d, n)`, around its start.

    Its one leaf is the points near where it was, until it has moved too far.
    """
    table = leaf = _table(x, np.ones(x.shape[1]))
    anchor = [math.inf] * len(x)

    def add_up(centres: Array) -> tuple[Array, Array]:
        nonlocal leaf, anchor
        if len(centres) and x.size > 10_000 and math.dist(centres[0], anchor) > 0.49 * radius:
            leaf = table.compress((_probes(centres, 1.5 * radius) @ table)[0] <= 0, axis=1)
            anchor = centres[0].tolist()
        totals = _totals(leaf, _probes(centres, radius * RIM))
        return totals[:, 0], totals[:, 1:]

    return add_up


def window_finder(points: Points, radius: float) -> Finder:
    """Choose the quicker way to add up windows of this radius. Both are exact."""
    trial = points.x[:, :: -(-points.count // 1024)].T
    probes = trial[:: -(-len(trial) // 32)]
    near = ((probes[:, None] - trial) ** 2).sum(axis=2) <= radius**2
    crowd = (near.sum(axis=1).mean() - 1) * points.count / len(trial) + 1
    # Tiles expand |x - centre|², which loses digits when the data is far wider than a window.
    precise = np.linalg.norm(np.maximum(-points.low, points.high)) < 1000 * radius
    if precise and (crowd > 20 or points.count < 1024 or len(points.x) > 8):
        return TiledWindows(points, radius)
    return ListedWindows(points, radius, int(crowd) + 64)
