"""Mean shift: slide windows uphill to the peaks of the density, one cluster for each peak."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .inputs import (
    TINY,
    Array,
    as_array,
    as_count,
    as_image,
    as_number,
    as_rows,
    check_size,
    pixel_rows,
)
from .points import Points, distinct, lookup
from .windows import RIM, kd_tree, nearest_row, window_finder
from .work import with_progress

MAX_BINS = 3_000_000
LAST_STEP = 1e-3  # of the bandwidth: a window that moves no farther has arrived


@dataclass(frozen=True)
class Climb:
    """Where the windows are after some steps of mean shift."""

    iteration: int
    moving: int  # how many have yet to arrive
    offsets: Array  # (s, d) their centres, less the origin
    counts: Array  # (s,) how many points each holds
    points: Points
    bandwidth: float

    @property
    def positions(self) -> Array:
        """The `(s, d)` centres of the windows."""
        return self.offsets + self.points.origin

    def clusters(self) -> tuple[Array, Array]:
        """Merge the windows where they now stand, and label each point by its nearest peak."""
        peaks = _merge(self.offsets, self.counts, self.bandwidth)
        labels = nearest_row(peaks, self.points.x.T)
        return lookup(labels, self.points.inverse), peaks + self.points.origin


def _climb(
    centres: Array,
    counts: Array,
    sums: Array,
    windows: Callable[[Array], tuple[Array, Array]],
    bandwidth: float,
    max_iter: int,
) -> Iterator[tuple[int, Array, Array]]:
    """Move all windows uphill together, from `centres`, where they hold `counts` and `sums`.

    Yield how many still move, where all are, and their counts.
    """
    moving = np.flatnonzero(counts)
    yield len(moving), centres, counts
    for _ in range(as_count(max_iter, "max_iter", 0)):
        if len(moving) == 0:
            return
        # 1. Shift each window to the mean of the points in it.
        means = sums[moving] / counts[moving, None]
        step = np.linalg.norm(means - centres[moving], axis=1)
        centres, counts = centres.copy(), counts.copy()
        centres[moving] = means

        # 2. Find the points within the bandwidth of its new centre.
        shifted = moving[step > 0]
        counts[shifted], sums[shifted] = windows(centres[shifted])

        # 3. Repeat until the step is tiny.
        moving = moving[(step > LAST_STEP * bandwidth) & (counts[moving] > 0)]
        yield len(moving), centres, counts


def _merge(peaks: Array, counts: Array, bandwidth: float) -> Array:
    """From the most points to the fewest, drop each peak nearer than `bandwidth` to a kept one."""
    place = np.round(peaks / bandwidth, 6)  # of equal counts, the larger coordinates go first
    order = np.lexsort([*place.T[::-1], counts])[::-1]
    fresh = np.diff(place[order], axis=0, prepend=np.nan).any(axis=1)
    peaks = peaks[order[fresh]]
    tree, keep, reach = kd_tree(peaks), np.ones(len(peaks), bool), bandwidth / RIM
    crowded = np.isfinite(tree.query(peaks, [2], distance_upper_bound=reach)[0][:, 0])
    for i in with_progress(np.flatnonzero(crowded), lambda i: f"Merging peak {i} of {len(keep)}"):
        if keep[i]:
            keep[tree.query_ball_point(peaks[i], reach)] = False
            keep[i] = True
    return peaks[keep]


def _bin_seeds(
    points: Points, size: float, min_bin_freq: int, snap: bool = False
) -> tuple[Array, int]:
    """Return the centres of the full enough bins, and the count of the fullest."""
    place = (points.x.T + points.origin) / size
    if snap:  # a point halfway between bins stays halfway when the data is rescaled
        place = np.round(place, 9)
    bins = distinct(np.round(place))
    counts = np.bincount(bins.inverse, points.weight)
    full = counts >= as_count(min_bin_freq, "min_bin_freq", 0)
    return (bins.x.T[full] + bins.origin) * size, int(counts.max())


def _check_bins(rows: Array, size: float) -> None:
    """Refuse too fine a grid at once, by Chao's low estimate of its bins from a sample."""
    if len(rows) > MAX_BINS:
        sample = rows[np.random.default_rng(0).choice(len(rows), 200_000, replace=False)]
        counts = distinct(np.round(sample / size)).weight
        once, twice = (counts == 1).sum(), (counts == 2).sum()
        bins = len(counts) + once * min(once / (2 * twice + 2), len(rows) / len(sample) - 1)
        what = f"The likely number of seeds at a bandwidth of {size:g}"
        check_size(what, bins, MAX_BINS, "Raise the bandwidth, or shrink the picture.")


def get_bin_seeds(data: ArrayLike, bin_size: float, min_bin_freq: int = 1) -> list[Array]:
    """Round the points to a grid, and return the grid points that enough of them round to.

    Parameters
    ----------
    data : (n, d) or (n,) array
    bin_size : float
        The grid's spacing. Raising it gives fewer seeds.
    min_bin_freq : int
        Keep the bins that hold at least this many points. Raising it ignores outliers.

    Returns
    -------
    list of (d,) arrays, in ascending order

    Examples
    --------
    >>> get_bin_seeds([[0.2, 0.2], [5.1, 5.1]], 1)
    [array([0., 0.]), array([5., 5.])]
    """
    size = as_number(bin_size, "bin_size", TINY)
    _check_bins(rows := as_rows(data), size)
    seeds, _ = _bin_seeds(distinct(rows), size, min_bin_freq)
    return list(seeds[np.lexsort(seeds.T[::-1])])


def mean_shift_single_seed(
    start_seed: ArrayLike, data: ArrayLike, nbrs: Any, max_iter: int
) -> tuple[tuple[float, ...], int]:
    """Move one window to the mean of the points in it, again and again, until it stops.

    Parameters
    ----------
    start_seed : (d,) array
    data : (n, d) or (n,) array
    nbrs : float or sklearn.neighbors.NearestNeighbors
        The bandwidth, or an object whose `radius` is the bandwidth.
    max_iter : int
        The most steps to take.

    Returns
    -------
    peak : tuple of floats
    n_points : int
        How many points lie within the bandwidth of the peak. An empty window stays, with 0.

    Examples
    --------
    >>> mean_shift_single_seed([0], [1, 2, 3, 9], 2, 300)
    ((2.0,), 3)
    """
    rows, seed = as_rows(data), as_array(start_seed, "start_seed").astype(float).ravel()
    bandwidth = as_number(getattr(nbrs, "radius", nbrs), "nbrs (the bandwidth)", TINY)
    if len(seed) != rows.shape[1]:
        raise ValueError(
            f"start_seed has {len(seed)} features, but data has {rows.shape[1]}. Make them agree."
        )
    x = np.subtract(rows.T, seed[:, None], dtype=float, order="C")
    anchor, nearby = np.full(len(seed), np.inf), x

    def window(centres: Array) -> tuple[Array, Array]:
        """Look only among the points near where the window was, until it has moved too far."""
        nonlocal anchor, nearby
        counts, sums = np.zeros(len(centres)), np.zeros_like(centres)
        for i, centre in enumerate(centres):
            if np.linalg.norm(centre - anchor) > 0.49 * bandwidth:
                anchor, nearby = centre, _within(x, centre, 1.5 * bandwidth)
            inside = _within(nearby, centre, bandwidth * RIM)
            counts[i], sums[i] = inside.shape[1], inside.sum(axis=1)
        return counts, sums

    start = np.zeros((1, len(seed)))
    _, peak, count = deque(_climb(start, *window(start), window, bandwidth, max_iter), 1)[0]
    return tuple((seed + peak[0]).tolist()), int(count[0])


def _within(x: Array, centre: Array, radius: float) -> Array:
    offset = x - centre[:, None]
    return x.compress(np.einsum("dn,dn->n", offset, offset) <= radius**2, axis=1)


def mean_shift_states(
    data: ArrayLike, bandwidth: float = 0.7, min_bin_freq: int = 1, max_iter: int = 300
) -> Iterator[Climb]:
    """Yield the windows of `mean_shift_clustering` at their seeds, and after each step."""
    bandwidth, rows = as_number(bandwidth, "bandwidth", TINY), as_rows(data)
    _check_bins(rows, bandwidth)
    points = distinct(rows)
    seeds, fullest = _bin_seeds(points, bandwidth, min_bin_freq, snap=True)
    if len(seeds) == 0:
        raise ValueError(
            f"min_bin_freq is {min_bin_freq}, but the fullest bin holds {fullest} points. "
            "Lower min_bin_freq or raise the bandwidth."
        )
    seeds -= points.origin
    windows = window_finder(points, bandwidth)
    counts, sums = windows(seeds)
    empty = counts == 0
    if empty.any():  # from four features up, a bin's corners lie outside its window
        seeds[empty] = points.x.T[nearest_row(points.x.T, seeds[empty])]
        counts[empty], sums[empty] = windows(seeds[empty])
    for iteration, state in enumerate(_climb(seeds, counts, sums, windows, bandwidth, max_iter)):
        yield Climb(iteration, *state, points, bandwidth)


def mean_shift_clustering(
    data: ArrayLike, bandwidth: float = 0.7, min_bin_freq: int = 1, max_iter: int = 300
) -> tuple[Array, Array]:
    """Cluster points around the peaks of their density. All bin seeds climb in parallel.

    Parameters
    ----------
    data : (n, d) or (n,) array
    bandwidth : float
        The window's radius. Raising it gives fewer clusters. See `estimate_bandwidth`.
    min_bin_freq : int
        Start only from bins with at least this many points. Raising it drops small clusters.
    max_iter : int
        The most steps that a window takes.

    Returns
    -------
    labels : (n,) int array
        Each point's nearest peak.
    centers : (k, d) float array
        The peaks, from the most points to the fewest.

    Examples
    --------
    >>> labels, centers = mean_shift_clustering([1, 2, 3, 9], 2)
    >>> labels.tolist(), centers.tolist()
    ([0, 0, 0, 1], [[2.0], [9.0]])
    """
    states = mean_shift_states(data, bandwidth, min_bin_freq, max_iter)
    shown = with_progress(states, lambda s: f"Mean shift: {s.moving:,} windows still climbing")
    return deque(shown, 1)[0].clusters()


def mean_shift_segmentation(img: ArrayLike, b: float, **options: Any) -> tuple[Array, Array]:
    """Run `mean_shift_clustering` on the pixels of an `(H, W)` or `(H, W, C)` image.

    `b` is the bandwidth. Returns flat `(H*W,)` labels and `(k, C)` peaks. Keywords pass through.
    """
    return mean_shift_clustering(pixel_rows(as_image(img)), as_number(b, "b", TINY), **options)


def estimate_bandwidth(data: ArrayLike, *, quantile: float = 0.2) -> float:
    """Suggest a bandwidth: a typical point's distance to its nearest `quantile` of the data.

    `data` is `(n, d)` or `(n,)`, so reshape an image to one row for each pixel. The estimate
    comes from a fixed sample of 500 points, looks past exact copies, and is never 0.

    Examples
    --------
    >>> estimate_bandwidth([0, 0, 0, 0, 8])
    8.0
    """
    rows, quantile = as_rows(data), as_number(quantile, "quantile", 0, 1)
    sample = rows[np.random.default_rng(0).choice(len(rows), min(len(rows), 500), replace=False)]
    if (sample == sample[0]).all():  # nearly flat: the extremes are what set the scale
        sample = rows[np.r_[rows.argmin(axis=0), rows.argmax(axis=0)]]
    squares = sum(np.subtract.outer(x, x) ** 2 for x in sample.T.astype(float))
    gaps = np.sort(np.sqrt(squares), axis=1)
    copies = (gaps == 0).sum(axis=1)
    rank = np.minimum(np.maximum(copies, int(quantile * len(gaps))), len(gaps) - 1)
    return float(gaps[np.arange(len(gaps)), rank].mean()) or 1.0
