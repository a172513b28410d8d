"""Mean shift: slide windows uphill to the peaks of the density, one cluster for each peak."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._fast import Peaks, Points, Windows, WindowSnapshot, distinct, refuse_too_many_bins
from .arguments import TINY, Array, as_array, as_count, as_image, as_number, as_rows, pixel_rows
from .progress import with_progress

LAST_STEP = 1e-3  # of the bandwidth: a window that moves no farther has arrived


def _seeds(points: Points, size: float, min_bin_freq: int) -> tuple[Array, int]:
    """Step 1. Return the centres of the full enough bins, and the count of the fullest."""
    # Rounding to 9 places first keeps a point halfway between two bins halfway, in any units.
    bins, counts = points.tally(np.round(np.round(points.rows / size, 9)))
    return bins[counts >= as_count(min_bin_freq, "min_bin_freq", 0)] * size, int(counts.max())


def _climb(windows: Windows, max_iter: int) -> Iterator[int]:
    """Step 2. Move the windows uphill. Yield how many steps they have taken, starting with 0."""
    yield 0
    for iteration in range(1, as_count(max_iter, "max_iter", 0) + 1):
        if len(windows.moving) == 0:
            return
        # Shift each window to the mean of the points in it, until its step is tiny.
        steps = windows.shift_to_means()
        windows.stop(steps <= LAST_STEP * windows.bandwidth)
        yield iteration


@dataclass(frozen=True)
class Climb:
    """Where the windows are after some steps of mean shift."""

    iteration: int
    moving: int  # how many have yet to arrive
    _points: Points
    _windows: WindowSnapshot

    @property
    def positions(self) -> Array:
        """The `(s, d)` centres of the windows."""
        return self._windows.centres

    @property
    def counts(self) -> Array:
        """How many points each window holds."""
        return self._windows.counts

    def clusters(self) -> tuple[Array, Array]:
        """Step 3. Merge the windows where they now stand, and label each point by its nearest."""
        peaks = Peaks(self._points, self._windows)
        for peak in peaks.fullest_first():
            peaks.drop_others_near(peak)  # those closer than the bandwidth, which then get no turn
        return peaks.nearest(), peaks.centres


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
    refuse_too_many_bins(rows := as_rows(data), size)
    seeds, _ = _seeds(distinct(rows), size, min_bin_freq)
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
    window = Windows.at_one_seed(rows, seed, bandwidth)
    for _ in _climb(window, max_iter):
        pass
    end = window.snapshot()
    return tuple(end.centres[0].tolist()), int(end.counts[0])


def mean_shift_states(
    data: ArrayLike, bandwidth: float = 0.7, min_bin_freq: int = 1, max_iter: int = 300
) -> Iterator[Climb]:
    """Yield the windows of `mean_shift_clustering` at their seeds, and after each step.

    Examples
    --------
    >>> [s.positions.ravel().tolist() for s in mean_shift_states([1, 2, 9], 4, 1, 1)]
    [[0.0, 8.0], [1.5, 9.0]]
    """
    bandwidth, rows = as_number(bandwidth, "bandwidth", TINY), as_rows(data)
    refuse_too_many_bins(rows, bandwidth)
    points = distinct(rows)
    seeds, fullest = _seeds(points, bandwidth, min_bin_freq)
    if len(seeds) == 0:
        raise ValueError(
            f"min_bin_freq is {min_bin_freq}, but the fullest bin holds {fullest} points. "
            "Lower min_bin_freq or raise the bandwidth."
        )
    # With over four features, a bin's corners lie outside its seed's window, so that can be empty.
    # It then starts at the nearest point.
    windows = Windows.at_seeds(points, seeds, bandwidth)
    for iteration in _climb(windows, max_iter):
        yield Climb(iteration, len(windows.moving), points, windows.snapshot())


def mean_shift_clustering(
    data: ArrayLike, bandwidth: float = 0.7, min_bin_freq: int = 1, max_iter: int = 300
) -> tuple[Array, Array]:
    """Cluster points around the peaks of their density. All bin seeds climb in parallel.

    Parameters
    ----------
    data : (n, d) or (n,) array
    bandwidth : float
        The window's radius, rim included. Raising it gives fewer clusters. See
        `estimate_bandwidth`.
    min_bin_freq : int
        Start only from bins with at least this many points. Raising it drops small clusters.
    max_iter : int
        The most steps that a window takes.

    Returns
    -------
    labels : (n,) int array
        Each point's nearest peak.
    centers : (k, d) float array
        The peaks, from the fullest window to the emptiest.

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

    Examples
    --------
    >>> mean_shift_segmentation([[0, 2], [1, 50]], 5)[1].tolist()
    [[1.0], [50.0]]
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
