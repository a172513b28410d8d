"""Mean shift's steps: windows that all move together, and the peaks where they stop."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arguments import Array, check_size
from ..progress import with_progress
from .points import Points, distinct, lookup
from .windows import RIM, Finder, kd_tree, nearest_row, one_window, window_finder

MAX_BINS = 3_000_000


def refuse_too_many_bins(rows: Array, size: float) -> None:
    """Refuse too fine a grid at once, by Chao's low estimate of its bins from a sample."""
    if len(rows) > MAX_BINS:
        sample = rows[np.random.default_rng(0).choice(len(rows), 200_000, replace=False)]
        counts = distinct(np.round(sample / size)).weight
        once, twice = (counts == 1).sum(), (counts == 2).sum()
        bins = len(counts) + once * min(once / (2 * twice + 2), len(rows) / len(sample) - 1)
        what = f"The likely number of seeds at a bandwidth of {size:g}"
        check_size(what, bins, MAX_BINS, "Raise the bandwidth, or shrink the picture.")


@dataclass
class WindowSnapshot:
    """Where the windows are at one step, and how many points each holds."""

    origin: Array
    offsets: Array  # (s, d) their centres, less the origin
    counts: Array
    bandwidth: float

    @property
    def centres(self) -> Array:
        """The `(s, d)` centres."""
        return self.offsets + self.origin


class Windows:
    """Round windows, one for each seed. Those that hold any point are `moving`."""

    def __init__(self, finder: Finder, origin: Array, offsets: Array, bandwidth: float) -> None:
        self.add_up, self.origin, self.offsets, self.bandwidth = finder, origin, offsets, bandwidth
        self.counts, self.sums = finder(offsets)
        self.moving = np.flatnonzero(self.counts)

    @classmethod
    def at_seeds(cls, points: Points, seeds: Array, bandwidth: float) -> Self:
        """Put a window on each seed or, if it would be empty there, on the nearest point."""
        self = cls(
            window_finder(points, bandwidth), points.origin, seeds - points.origin, bandwidth
        )
        if (empty := self.counts == 0).any():
            self.offsets[empty] = points.x.T[nearest_row(points.x.T, self.offsets[empty])]
            self.counts[empty], self.sums[empty] = self.add_up(self.offsets[empty])
            self.moving = np.flatnonzero(self.counts)
        return self

    @classmethod
    def at_one_seed(cls, rows: Array, seed: Array, bandwidth: float) -> Self:
        """Put one window on `(n, d)` data."""
        x = np.subtract(rows.T, seed[:, None], dtype=float, order="C")
        return cls(one_window(x, bandwidth), seed, np.zeros((1, len(seed))), bandwidth)

    def shift_to_means(self) -> Array:
        """Centre each moving window on the mean of its points. Return how far each went."""
        moving, means = self.moving, self.sums[self.moving] / self.counts[self.moving, None]
        steps = np.linalg.norm(means - self.offsets[moving], axis=1)
        self.offsets, self.counts = self.offsets.copy(), self.counts.copy()  # snapshots keep theirs
        self.offsets[moving] = means
        shifted = moving[steps > 0]
        self.counts[shifted], self.sums[shifted] = self.add_up(self.offsets[shifted])
        return steps

    def stop(self, arrived: Array) -> None:
        """Stop those of the moving windows that have `arrived`."""
        self.moving = self.moving[~arrived & (self.counts[self.moving] > 0)]

    def snapshot(self) -> WindowSnapshot:
        """Record where the windows are."""
        return WindowSnapshot(self.origin, self.offsets, self.counts, self.bandwidth)


class Peaks:
    """The different places where windows stand, from the most points to the fewest."""

    def __init__(self, points: Points, windows: WindowSnapshot) -> None:
        # Of equal counts, the larger coordinates go first.
        place = np.round(windows.offsets / windows.bandwidth, 6)
        order = np.lexsort([*place.T[::-1], windows.counts])[::-1]
        fresh = np.diff(place[order], axis=0, prepend=np.nan).any(axis=1)
        self.points, self.offsets = points, windows.offsets[order[fresh]]
        self.tree, self.reach = kd_tree(self.offsets), windows.bandwidth / RIM
        self.kept = np.ones(len(self.offsets), bool)

    def fullest_first(self) -> Iterator[int]:
        """Yield each peak that has others within the bandwidth, unless it is dropped by then."""
        gaps = self.tree.query(self.offsets, [2], distance_upper_bound=self.reach)[0][:, 0]
        crowded = np.flatnonzero(np.isfinite(gaps))
        for peak in with_progress(crowded, lambda i: f"Merging peak {i} of {len(self.kept)}"):
            if self.kept[peak]:
                yield int(peak)

    def drop_others_near(self, peak: int) -> None:
        """Drop the peaks that are closer to this one than the bandwidth."""
        self.kept[self.tree.query_ball_point(self.offsets[peak], self.reach)] = False
        self.kept[peak] = True

    @property
    def centres(self) -> Array:
        """The `(k, d)` peaks that are kept."""
        return self.offsets[self.kept] + self.points.origin

    def nearest(self) -> Array:
        """Return the index in `centres` of the peak nearest to each row of the data."""
        return lookup(nearest_row(self.offsets[self.kept], self.points.x.T), self.points.inverse)
