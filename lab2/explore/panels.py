"""Panels that several views share."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

import lab2

from .. import plots
from ..arguments import Array
from ..plots import Panel
from ..plots.drawing import colour_scale
from .cloud import trails
from .pictures import Picture
from .pointing import PLANE


def scored(labels: Array, title: str, palette: Array, picture: Picture) -> Panel:
    """Show classes, with their accuracy where the truth is known."""
    if picture.truth is not None:
        title += f": {lab2.accuracy(labels, picture.truth):.1%} right"
    return plots.classes(labels, title, palette=palette)


def differences(differs: Array, title: str, reads: str) -> Panel:
    """Show some pixels in black."""
    return replace(plots.picture(~differs, title), values=differs, reads=reads)


def plane(
    data: Array, title: str, labels: Array | None = None, centers: Array | None = None
) -> Panel:
    """Show toy points."""
    return plots.scatter(data, labels, centers, title, frame=PLANE)


@lru_cache(maxsize=16)
def _hills(points: str, bandwidth: float) -> Array:
    data, across = lab2.toy_points(points)[0], np.linspace(*PLANE.xlim, 225)[1::2]
    dx, dy = (((across[:, None] - data[:, i]) / bandwidth).astype(np.float32) ** 2 for i in (0, 1))
    density = np.array([np.maximum(1 - row[row < 1] - dx[:, row < 1], 0).sum(axis=1) for row in dy])
    terraces = np.ceil(np.sqrt(density[::-1] / density.max()) * 10) / 10
    return colour_scale("Blues")[(terraces * 170).astype(int)]


def on_hills(panel: Panel, points: str, bandwidth: float) -> Panel:
    """Lay the density that the windows climb under a panel, in ten terraces."""
    return replace(panel, image=_hills(points, bandwidth))


def with_window(panel: Panel, data: Array, path: Array, bandwidth: float) -> Panel:
    """Add a window at the end of its path, and light up the points in it."""
    inside = np.linalg.norm(data - path[-1], axis=1) <= bandwidth

    def marks(ax: Axes) -> None:
        ax.plot(*data[inside].T, "o", ms=3.5, mew=0, color=plots.class_color(1))
        ax.add_artist(Circle(tuple(path[-1]), bandwidth, fill=False, lw=1.5))
        trails(ax, path[:, None])
        plots.crosses(ax, *path[-1])

    return plots.adding(panel, marks)
