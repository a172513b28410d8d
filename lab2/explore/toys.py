"""k-means and mean shift, step by step, on points in the plane."""

from functools import lru_cache

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

import lab2

from .. import plots
from ..arguments import Array
from ..io.samples import BLOBS
from ..meanshift import Climb
from ..plots import Frame, Panel
from ..results import KMeansState
from .colours import Colours
from .controls import Choice, Slider, Steps
from .widget import Shown, explorer

PLANE = Frame("x", "y", (-2, 12), (-2, 12), equal=True)
POINTS = Choice("points", "separate", tuple(BLOBS))
BANDWIDTH = Slider("bandwidth", 1.5, 0.3, 6, 0.1)


def _plane(
    data: Array, title: str, labels: Array | None = None, centers: Array | None = None
) -> Panel:
    return plots.scatter(data, labels, centers, title, frame=PLANE)


def _trails(ax: Axes, paths: Array, color: str = "black") -> None:
    """Draw `(steps, walkers, 2)` paths, as one line with gaps."""
    gapped = np.concatenate([paths, np.full_like(paths[:1], np.nan)])
    ax.plot(*gapped.swapaxes(0, 1).reshape(-1, 2).T, color=color, lw=1)
    ax.plot(*paths[0].T, "o", ms=4, mfc="white", mec=color)


@lru_cache(maxsize=8)
def _k_means_run(points: str, k: int, init: str, seed: int) -> list[KMeansState]:
    return list(lab2.k_means_states(lab2.toy_points(points)[0], k, init=init, rng=seed))


@explorer(
    points=POINTS,
    init=Choice("start", "random", ("random", "k-means++")),
    k=Slider("k", 3, 1, 8),
    seed=Slider("seed", 0, 0, 30),
    iteration=Steps("half-step", 600, 0, 600),
)
def k_means_steps(
    colours: Colours, points: str, init: str, k: int, seed: int, iteration: int
) -> Shown:
    """Lloyd's iteration on toy points. Even half-steps assign, and odd ones update."""
    data, states = lab2.toy_points(points)[0], _k_means_run(points, k, init, seed)
    now = min(iteration, len(states) - 1)
    state, colour = states[now], colours.of(states[-1].labels, k, points)
    action = "update the centres" if now % 2 else "assign the points"
    title = "No label changed: done" if state.converged else f"Half-step {now}: {action}"
    labelled = _plane(data, title, colour[state.labels], state.means)
    x, y = np.meshgrid(np.linspace(*PLANE.xlim, 150), np.linspace(*PLANE.ylim[::-1], 150))
    owner = lab2.segKmeans(np.dstack([x, y]), 0, state.means)[0]
    ground = Panel(
        "Each centre's territory and path",
        PLANE,
        170 + plots.class_rgb(colour[owner]) // 3,
        _plane(data, "", None, state.means).marks,
    )
    paths, energy = np.array([s.means for s in states[: now + 1]]), [s.energy for s in states]
    call = (
        f"k_means_clustering(data, {k}, init={init!r}, rng={seed}, max_iter={state.iteration})[0]"
    )
    if now % 2:
        call = f"list(k_means_states(data, {k}, init={init!r}, rng={seed}))[{now}].labels"
    return Shown(
        [
            labelled,
            plots.adding(ground, lambda ax: _trails(ax, paths)),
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
        {"labels": state.labels},
        limits={"iteration": len(states) - 1},
    )


@explorer(
    points=POINTS,
    bandwidth=BANDWIDTH,
    x=Slider("start x", 4.0, 0, 10, 0.25),
    y=Slider("start y", 3.5, 0, 10, 0.25),
    iteration=Steps("step", 300, 0, 300),
)
def one_window(
    colours: Colours, points: str, bandwidth: float, x: float, y: float, iteration: int
) -> Shown:
    """One mean shift window, climbing from where you put it."""
    data = lab2.toy_points(points)[0]
    steps = _one_climb(points, bandwidth, x, y)
    now, path = min(iteration, len(steps) - 1), np.array([peak for peak, _ in steps])
    inside = np.linalg.norm(data - path[now], axis=1) <= bandwidth

    def window(ax: Axes) -> None:
        ax.plot(*data[inside].T, "o", ms=3.5, mew=0, color=plots.class_color(1))
        ax.add_artist(Circle(tuple(path[now]), bandwidth, fill=False, lw=1.5))
        _trails(ax, path[: now + 1, None])
        plots.crosses(ax, *path[now])

    counts = {"": [count for _, count in steps]}
    return Shown(
        [
            plots.adding(_plane(data, f"The window after {now} steps"), window),
            plots.curves(
                range(len(steps)),
                counts,
                f"It holds {steps[now][1]} points",
                "step",
                "points in the window",
                now=now,
            ),
        ],
        f"data, truth = toy_points({points!r})\n"
        f"peak, n_points = mean_shift_single_seed([{x}, {y}], data, {bandwidth}, {now})",
        {"peak": path[now]},
        limits={"iteration": len(steps) - 1},
    )


@lru_cache(maxsize=8)
def _one_climb(
    points: str, bandwidth: float, x: float, y: float
) -> list[tuple[tuple[float, ...], int]]:
    data = lab2.toy_points(points)[0]
    steps = [lab2.mean_shift_single_seed((x, y), data, bandwidth, 0)]
    while True:
        step = lab2.mean_shift_single_seed(steps[-1][0], data, bandwidth, 1)
        if np.linalg.norm(np.subtract(step[0], steps[-1][0])) <= 1e-3 * bandwidth:
            return steps
        steps.append(step)


@lru_cache(maxsize=8)
def _mean_shift_run(
    points: str, bandwidth: float, min_bin_freq: int
) -> tuple[list[Climb], Array, Array]:
    states = list(lab2.mean_shift_states(lab2.toy_points(points)[0], bandwidth, min_bin_freq))
    return states, *states[-1].clusters()


@explorer(
    points=POINTS,
    bandwidth=BANDWIDTH,
    min_bin_freq=Slider("min_bin_freq", 1, 1, 12),
    iteration=Steps("step", 300, 0, 300),
)
def mean_shift_steps(
    colours: Colours, points: str, bandwidth: float, min_bin_freq: int, iteration: int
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
            _trails(ax, paths[:, basin == number], plots.class_color(number))
        ax.plot(*paths[-1].T, "o", ms=4, color="black")

    shown = colours.of(labels, len(peaks), points, key="now", like=colour[final_labels])[labels]
    return Shown(
        [
            plots.adding(_plane(data, f"Bins, and {paths.shape[1]} seeds"), bins),
            Panel(f"Step {now}: {states[now].moving} windows still climbing", PLANE, None, climbs),
            _plane(data, f"Merged: {len(peaks)} peak{'s' * (len(peaks) > 1)}", shown, peaks),
        ],
        f"data, truth = toy_points({points!r})\n"
        f"labels, centers = mean_shift_clustering(data, {bandwidth}, {min_bin_freq}, {now})",
        {"labels": labels},
        "Each path has the colour of the peak that it ends at.",
        {"iteration": len(states) - 1},
    )
