"""k-means and mean shift, step by step, on points in the plane."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from matplotlib.axes import Axes

import lab2

from .. import plots
from ..arguments import Array
from ..io.samples import BLOBS
from ..meanshift import Climb
from ..plots import Panel
from ..results import KMeansState
from .cloud import trails
from .colours import Colours
from .controls import Choice, Pointed, Slider, Steps
from .making import explorer
from .panels import on_hills, plane, with_window
from .pointing import MEANS, PLANE
from .runs import K, Means, one_climb
from .settings import Values
from .shown import Result, Shown

POINTS = Choice("points", "separate", tuple(BLOBS))
BANDWIDTH = Slider("bandwidth", 1.5, 0.3, 6, 0.1)


@lru_cache(maxsize=16)
def _climb(points: str, x: float, y: float, bandwidth: float) -> tuple[Array, list[int]]:
    return one_climb(lab2.toy_points(points)[0], (x, y), bandwidth)


@lru_cache(maxsize=16)
def _k_means_run(points: str, k: int, init: str | Means, seed: int) -> list[KMeansState]:
    assert init
    return list(lab2.k_means_states(lab2.toy_points(points)[0], k, init=init, rng=seed))


def _unplaced(values: Values) -> bool:
    return not values["means"]


@explorer(
    "k_means_clustering",
    points=POINTS,
    init=Choice("start", "random", ("random", "k-means++"), resets=K.resets, needs=_unplaced),
    k=replace(K, high=8),
    seed=Slider("seed", 0, 0, 30, resets=K.resets, needs=_unplaced),
    iteration=Steps("half-step", 600, 0, 600),
    means=MEANS,
)
def k_means_steps(
    colours: Colours, points: str, init: str, k: int, seed: int, iteration: int, means: Means
) -> Shown:
    """Lloyd's iteration on toy points. Even half-steps assign, and odd ones update."""
    data, states = lab2.toy_points(points)[0], _k_means_run(points, k, means or init, seed)
    now = min(iteration, len(states) - 1)
    state, colour = states[now], np.arange(k) if means else colours.of(states[-1].labels, k, points)
    action = "update the centres" if now % 2 else "assign the points"
    title = "No label changed: done" if state.converged else f"Half-step {now}: {action}"
    labelled = plane(data, title, colour[state.labels], state.means)
    x, y = np.meshgrid(np.linspace(*PLANE.xlim, 150), np.linspace(*PLANE.ylim[::-1], 150))
    owner = lab2.segKmeans(np.dstack([x, y]), 0, state.means)[0]
    ground = Panel(
        "Each centre's territory and path",
        PLANE,
        170 + plots.class_rgb(colour[owner]) // 3,
        plane(data, "", None, state.means).marks,
    )
    paths, energy = np.array([s.means for s in states[: now + 1]]), [s.energy for s in states]
    start = f"init={np.array(means).tolist()}" if means else f"init={init!r}, rng={seed}"
    call = f"k_means_clustering(data, {k}, {start}, max_iter={state.iteration})[0]"
    if now % 2:
        call = f"list(k_means_states(data, {k}, {start}))[{now}].labels"
    return Shown(
        [
            labelled,
            plots.adding(ground, lambda ax: trails(ax, paths)),
            plots.curves(
                range(len(states)),
                {"": energy},
                f"Energy: {state.energy:,.0f}",
                "half-step",
                "sum of squared distances",
                now=now,
            ),
        ],
        f"data, truth = toy_points({points!r})\nlabels = {call}",
        {"k_means": Result("labels", state.labels, colour)},
        limits={"iteration": len(states) - 1},
        drawn="plots.scatter(data, labels)",
    )


@explorer(
    "mean_shift_single_seed",
    points=POINTS,
    bandwidth=BANDWIDTH,
    x=Slider("start x", 4.0, *PLANE.xlim, 0.25),
    y=Slider("start y", 3.5, *PLANE.ylim, 0.25),
    iteration=Steps("step", 300, 0, 300),
)
def one_window(points: str, bandwidth: float, x: float, y: float, iteration: int) -> Shown:
    """One mean shift window, climbing from where you put it."""
    data, (path, counts) = lab2.toy_points(points)[0], _climb(points, x, y, bandwidth)
    now = min(iteration, len(path) - 1)
    heights = np.maximum(1 - ((path[:, None] - data) ** 2).sum(axis=2) / bandwidth**2, 0).sum(
        axis=1
    )
    return Shown(
        [
            with_window(
                on_hills(plane(data, f"The window after {now} steps"), points, bandwidth),
                data,
                path[: now + 1],
                bandwidth,
            ),
            plots.curves(
                range(len(path)),
                {"": counts},
                f"It holds {counts[now]} points",
                "step",
                "points in the window",
                now=now,
            ),
            plots.curves(
                range(len(path)),
                {"": heights},
                f"The density here is {heights[now]:.1f}",
                "step",
                "density f",
                now=now,
            ),
        ],
        f"data, truth = toy_points({points!r})\n"
        f"peak, n_points = mean_shift_single_seed([{x}, {y}], data, {bandwidth}, {now})",
        limits={"iteration": len(path) - 1},
        drawn="plots.scatter(data, centers=[peak])",
    )


@lru_cache(maxsize=16)
def _mean_shift_run(
    points: str, bandwidth: float, min_bin_freq: int
) -> tuple[list[Climb], Array, Array]:
    states = list(lab2.mean_shift_states(lab2.toy_points(points)[0], bandwidth, min_bin_freq))
    return states, *states[-1].clusters()


@explorer(
    "mean_shift_clustering",
    "get_bin_seeds",
    points=POINTS,
    bandwidth=BANDWIDTH,
    min_bin_freq=Slider("min_bin_freq", 1, 1, 12),
    iteration=Steps("step", 300, 0, 300),
    window=Pointed("window", None, (2,)),
)
def mean_shift_steps(
    colours: Colours,
    points: str,
    bandwidth: float,
    min_bin_freq: int,
    iteration: int,
    window: tuple[float, float] | None,
) -> Shown:
    """Mean shift on toy points: the bins and seeds, every window's path, and the merged peaks."""
    data = lab2.toy_points(points)[0]
    states, final_labels, final_peaks = _mean_shift_run(points, bandwidth, min_bin_freq)
    now = min(iteration, len(states) - 1)
    labels, peaks = states[now].clusters()
    colour = colours.of(final_labels, len(final_peaks), points)
    paths = np.array([state.positions for state in states[: now + 1]])
    basin = colour[lab2.segKmeans(states[-1].positions[None], 0, final_peaks)[0][0]]

    def bins(ax: Axes) -> None:
        edges = (np.arange(-8, 42) + 0.5) * bandwidth
        along, across = np.tile([-2, 12, np.nan], len(edges)), edges.repeat(3)
        ax.plot(np.r_[along, across], np.r_[across, along], color="#bbbbbb", lw=0.6)
        ax.plot(*paths[0].T, "o", ms=4, mfc="white", mec="black")

    def climbs(ax: Axes) -> None:
        for number in np.unique(basin):
            trails(ax, paths[:, basin == number], plots.class_color(number))
        ax.plot(*paths[-1].T, "o", ms=4, color="black")

    palette = colours.of(labels, len(peaks), points, key="now", like=colour[final_labels])
    places = len(np.unique(states[-1].positions.round(6), axis=0))
    seeds = plots.adding(plane(data, f"Bins, and {paths.shape[1]} seeds"), bins)
    return Shown(
        [
            with_window(seeds, data, _climb(points, *window, bandwidth)[0], bandwidth)
            if window
            else seeds,
            on_hills(
                Panel(
                    f"Step {now}: {states[now].moving} windows still climbing", PLANE, None, climbs
                ),
                points,
                bandwidth,
            ),
            plane(
                data, f"Merged: {len(peaks)} peak{'s' * (len(peaks) > 1)}", palette[labels], peaks
            ),
        ],
        f"data, truth = toy_points({points!r})\n"
        f"labels, centers = mean_shift_clustering(data, {bandwidth}, {min_bin_freq}, {now})",
        {"mean_shift": Result("labels", labels, palette)},
        f"The {paths.shape[1]} windows stop on {places} different place{'s' * (places > 1)}. "
        "Each path has the colour of the peak nearest to its end. Darker blue is denser.",
        {"iteration": len(states) - 1},
        drawn="plots.scatter(data, labels, centers)",
    )
