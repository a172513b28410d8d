"""The first two steps of mean shift: `get_bin_seeds` and `mean_shift_single_seed`."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ....arguments import Array
from ....meanshift import get_bin_seeds, mean_shift_single_seed
from ..trial import Check, Rubric, Trial, close, matching, numbers, parts, require, show
from .common import distances

Bins = tuple[Array, float, int]


def _binned(run: Trial, d: int, size: float, counts: list[int], least: int, reach: int = 4) -> Bins:
    """Return arguments for which the bins hold these counts, with no point near a bin's edge."""
    rng = run.rng(d, least, reach)
    bins = rng.permutation(np.unique(rng.integers(-reach, reach + 1, (40, d)), axis=0))
    bins[0], bins[1] = -reach - 1, bins[2] + np.eye(d)[-1] * (2 * reach + 1)
    bins += (reach + 2) * (reach < 100)  # only the widest grid has points below 0
    places = bins[: len(counts)].repeat(counts, axis=0)
    data = (places + rng.uniform(-0.42, 0.42, places.shape)) * size
    return rng.permutation(data).round(2), size, least


SEED_CASES: dict[str, Callable[[Trial], list[Bins]]] = {
    "grid": lambda run: [
        _binned(run, 2, 2, [2, 2, 2], 1),
        _binned(run, 2, 0.7, [2, 3] * 4, 1, 300),
    ],
    "features": lambda run: [_binned(run, d, 12.5, [2, 3, 2, 2], 1) for d in (3, 5)],
    "filter": lambda run: [
        _binned(run, 2, 3, c, n) for c, n in [([3, 1, 1], 2), ([5, 2, 4, 1], 3)]
    ],
    "exactly": lambda run: [_binned(run, 2, 2, c, n) for c, n in [([1, 1, 1], 1), ([2, 3, 1], 2)]],
}


def _sorted(rows: Any, d: int) -> Array:
    rows = np.reshape(rows, (-1, d))
    return rows[np.lexsort(rows.round(3).T[::-1])]


def _seeds(run: Trial, data: Array, size: float, least: int) -> Array:
    seeds, d = numbers(run(data, size, least), "The seeds"), data.shape[1]
    require(seeds.size == 0 or seeds.shape[-1:] == (d,), f"Each seed should have {d} features.")
    return _sorted(seeds, d)


def _finds(kind: str) -> Callable[[Trial], None]:
    def test(run: Trial) -> None:
        for data, size, least in SEED_CASES[kind](run):
            got, want = _seeds(run, data, size, least), np.array(get_bin_seeds(data, size, least))
            require(close(got, want), f"The seeds are {show(got)}, and should be {show(want)}.")

    return test


def _seeds_cause(run: Trial) -> str | None:
    def as_if(snap: Any = np.round, keep: Any = np.greater_equal, back: bool = True) -> Any:
        def fits(data: Array, size: float, least: int, got: Array) -> bool:
            bins, counts = np.unique(snap(data / size) + 0.0, axis=0, return_counts=True)
            return close(got, bins[keep(counts, least)] * (size if back else 1))

        return fits

    rivals = {
        "A bin needs one point too many, as with > where the handout has ≥.": as_if(
            keep=np.greater
        ),
        "It returns every bin, whatever min_bin_freq is.": as_if(keep=lambda n, least: n > 0),
        "It does not multiply by bin_size again.": as_if(back=False),
        "It rounds down, not to the nearest.": as_if(np.floor),
        "It rounds up, not to the nearest.": as_if(np.ceil),
        "It truncates, where it should round to the nearest.": as_if(np.trunc),
        "It rounds as int(x + 0.5), which is wrong below 0.": as_if(lambda x: np.trunc(x + 0.5)),
        "It truncates the seeds to integers.": lambda data, size, least, got: close(
            got, _sorted(np.trunc(get_bin_seeds(data, size, least)), 2)
        ),
    }
    cases = [case for kind in ("grid", "filter", "exactly") for case in SEED_CASES[kind](run)]
    return matching(rivals, [(*case, _seeds(run, *case)) for case in cases])


SEEDS = Rubric(
    [
        Check(0.45, "Each seed is a grid point that data rounds to", _finds("grid")),
        Check(0.2, "It works with three or more features", _finds("features")),
        Check(0.25, "Bins with fewer than min_bin_freq points are dropped", _finds("filter")),
        Check(0.1, "A bin with exactly min_bin_freq points stays", _finds("exactly")),
    ],
    _seeds_cause,
)


@cache
def _slope(seed: int, d: int, n: int, steps: int) -> tuple[Array, float, Array]:
    """Return points, a bandwidth, and a window's path of at least `steps` clear steps.

    No step is small and no point lies near a rim, so no stopping rule or rounding matters.
    """
    rng = np.random.default_rng([seed, d, n, steps])
    while True:
        # The long climbs run up every axis, or down every axis.
        along = (rng.choice([-1, 1], d) if steps < 4 else (-1) ** n) * rng.uniform(0.5, 1, d)
        data = np.outer(np.sqrt(rng.random(n)), along / np.linalg.norm(along)) * (20 + 16 * steps)
        data = (data + rng.normal(0, 7 / np.sqrt(d), (n, d)) + rng.normal(0, 30, d)).round(1)
        bandwidth = float(rng.integers(20, 28))
        path = [data[(data @ along).argmin()].round()]
        while len(path) < 2 or (path[-1] != path[-2]).any():
            path.append(np.array(mean_shift_single_seed(path[-1], data, bandwidth, 1)[0]).round(9))
        gaps, moves = distances(data, np.array(path)), np.linalg.norm(np.diff(path, axis=0), axis=1)
        counts = (gaps <= bandwidth).sum(axis=0)
        clear = abs(gaps - bandwidth).min() > 0.01 and moves[:-1].min(initial=9) > 1.05
        if clear and len(path) - 2 >= steps and max(2, counts[0]) < counts[-1] < n:
            return data, bandwidth, np.array(path[:-1])


def _climbs(run: Trial) -> list[tuple[Array, float, Array]]:
    return [_slope(run.seed, 2, n, steps) for n, steps in [(8, 2), (21, 4), (40, 6), (61, 7)]]


def _peak(run: Trial, data: Array, bandwidth: float, start: Array, limit: int = 300) -> Any:
    peak, count = parts(run(start, data, bandwidth, limit), "peak", "n_points")
    peak, count = numbers(peak, "peak").ravel(), numbers(count, "n_points").ravel()
    require(len(peak) == len(start), f"The peak has {len(peak)} features, not {len(start)}.")
    require(len(count) == 1, "n_points should be one number.")
    return peak, count[0]


def _steps_taken(peak: Array, path: Array) -> int | None:
    return next((i for i, place in enumerate(path) if close(peak, place, 0.02)), None)


def _moves_to_the_mean(run: Trial) -> None:
    data = np.array([[10.0, 0], [13, 5], [17.5, 2], [60, 40]]) + run.rng().integers(0, 9, 2)
    peak, mean = _peak(run, data, 15.0, data[0] - 2)[0], data[:3].mean(axis=0)
    require(close(peak, mean, 0.02), f"It ends at {show(peak)}. Its window's mean is {show(mean)}.")


def _arrives(run: Trial, climbs: list[tuple[Array, float, Array]]) -> None:
    for data, bandwidth, path in climbs:
        peak = _peak(run, data, bandwidth, path[0])[0]
        require(
            close(peak, path[-1], 0.02),
            f"It ends at {show(peak)}. The climb takes {len(path) - 1} steps, to {show(path[-1])}.",
        )


def _counts(run: Trial) -> None:
    for data, bandwidth, path in _climbs(run):
        peak, count = _peak(run, data, bandwidth, path[0])
        # One that stops early may count its last window. That slip has already cost marks.
        before = path[max((_steps_taken(peak, path) or len(path)) - 1, 0)]
        right = (distances(data, np.array([peak, before])) <= bandwidth).sum(axis=0)
        early = not close(peak, path[-1], 0.02)
        require(
            count == right[0] or (early and count == right[1]),
            f"n_points is {count:g}, but the window at {show(peak)} holds {right[0]} points.",
        )


def _stops_in_time(run: Trial) -> None:
    data, bandwidth, path = _climbs(run)[2]
    peak = _peak(run, data, bandwidth, path[0], 2)[0]
    evidence = f"It ends at {show(peak)}. Two steps lead to {show(path[2])}."
    require(_steps_taken(peak, path) in (1, 2, 3), evidence)


def _counts_steps(run: Trial) -> None:
    data, bandwidth, path = _climbs(run)[2]
    steps = _steps_taken(_peak(run, data, bandwidth, path[0], 2)[0], path)
    require(steps == 2, f"With max_iter=2, it makes {steps}.")


def _arrives_at_any_scale(run: Trial) -> None:
    data, bandwidth, path = _climbs(run)[2]
    peak = _peak(run, data / 10_000, bandwidth / 10_000, path[0] / 10_000)[0] * 10_000
    gap = np.linalg.norm(peak - path[-1]) / bandwidth
    evidence = f"On data 10,000 times smaller, it ends {gap:.2g} bandwidths from the peak."
    require(close(peak, path[-1], 0.02), evidence)


def _climb_cause(run: Trial) -> str | None:
    def after(steps: int) -> Callable[..., bool]:
        return lambda x, b, path, peak, n: (
            _steps_taken(peak, path) == min(steps, len(path) - 1)
            and n in (distances(x, path) <= b).sum(axis=0)
        )

    def radius(scale: Callable[[float], float]) -> Callable[..., bool]:
        return lambda x, b, path, peak, n: close(
            peak, mean_shift_single_seed(path[0], x, scale(b), 300)[0], 0.02
        )

    rivals = {
        "It never moves the window.": after(0),
        "It shifts only once. Is the stopping test the wrong way round?": after(1),
        **{f"It stops after {n} steps.": after(n) for n in (2, 3, 4, 5)},
        "n_points is always 2. Is it the length of the pair (distances, indices)?": (
            lambda x, b, path, peak, n: n == 2
        ),
        "n_points is always 1. Is it the length of the list of windows?": lambda *r: r[-1] == 1,
        "n_points counts all the data.": lambda x, b, path, peak, n: n == len(x),
        "It counts the points around the start, not the peak.": lambda x, b, path, peak, n: (
            n == (distances(x, path[:1]) <= b).sum()
        ),
        "Its window's radius is half the bandwidth.": radius(lambda b: b / 2),
        "Its window's radius is twice the bandwidth.": radius(lambda b: 2 * b),
        "It compares a squared distance with the bandwidth.": radius(np.sqrt),
    }
    return matching(
        rivals, [(x, b, path, *_peak(run, x, b, path[0])) for x, b, path in _climbs(run)]
    )


CLIMB = Rubric(
    [
        Check(0.2, "The window moves to the mean of the points in it", _moves_to_the_mean),
        Check(0.35, "It shifts until it reaches the peak", lambda run: _arrives(run, _climbs(run))),
        Check(0.2, "n_points counts the points within the bandwidth of the peak", _counts),
        Check(
            0.15,
            "It works with three or more features",
            lambda run: _arrives(run, [_slope(run.seed, d, 9 + d, 2) for d in (3, 5)]),
        ),
        Check(0.1, "It stops after max_iter steps", _stops_in_time),
        Check(0, "Its count of steps is off by one", _counts_steps),
        Check(
            0, "Stop when a step's length is a thousandth of the bandwidth", _arrives_at_any_scale
        ),
        Check(
            0,
            "An empty window has no mean. Return the start and 0",
            lambda run: _peak(run, np.eye(2), 2.0, np.full(2, 50.0), 9),
        ),
    ],
    _climb_cause,
)
