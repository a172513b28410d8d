"""Feature space: a picture's pixels as points along any two axes or, in grey, as a histogram."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from .. import plots
from ..arguments import Array, pixel_rows
from ..outliers import scattered
from ..plots import Frame, Panel
from ..preprocess import as_rgb

CHANNELS = {
    "rgb": {"red": (0, 256), "green": (0, 256), "blue": (0, 256)},
    "lab": {"L*": (0, 100), "a*": (-10, 10), "b*": (-10, 10)},
    "ab": {"a*": (-10, 10), "b*": (-10, 10)},
    "grey": {"grey level": (0, 256)},
}
DOTS, RASTER = 12_000, (144, 167)  # the most pixels drawn, and the dots that fit down and across


def channel_names(space: str, position: float = 0) -> list[str]:
    """Name each feature."""
    return [*CHANNELS[space], *["row", "column"] * bool(position)]


def pairs(space: str, position: float = 0) -> tuple[str, ...]:
    """List the views of a feature space. The first shows its first and last colour features."""
    names, colours = channel_names(space, position), list(CHANNELS[space])
    usual = ", ".join(dict.fromkeys([colours[0], colours[-1]]))
    return tuple(dict.fromkeys([usual, *map(", ".join, combinations(names, 2))]))


def trails(ax: Axes, paths: Array, color: str = "black") -> None:
    """Draw `(steps, walkers, 2)` paths as one line with gaps, with a ring where each starts."""
    gapped = np.concatenate([paths, np.full_like(paths[:1], np.nan, float)])
    ax.plot(*gapped.swapaxes(0, 1).reshape(-1, 2).T, color=color, lw=1)
    ax.plot(*paths[0].T, "o", ms=4, mfc="white", mec=color)


@dataclass(frozen=True)
class Cloud:
    """What a panel of feature space holds, before the user has chosen how to look at it."""

    X: Array
    space: str
    image: Array
    labels: Array | None = None
    palette: Array | None = None
    centers: Array | None = None
    paths: Array | None = None  # (steps, walkers, features)
    radius: float = 0  # of a window at the end of the first path

    @property
    def views(self) -> tuple[str, ...]:
        """The axes that it can be seen along."""
        return pairs(self.space, self.names[-1] == "column")

    @property
    def names(self) -> list[str]:
        """The name of each feature."""
        return channel_names(self.space, self.X[0, 0].size - len(CHANNELS[self.space]))

    def axes(self, view: str) -> tuple[int, ...]:
        """Return the features on a view's axes, or else on the usual view's."""
        view = view if view in self.views else self.views[0]
        return tuple(self.names.index(name) for name in view.split(", "))

    def panel(self, view: str, own_colours: bool, chosen: Array | None) -> Panel:
        """Draw it. Given an `(H, W)` mask, only the pixels `chosen` have their colours."""
        axes, rows = self.axes(view), pixel_rows(self.X)
        panel = self._dots(axes, own_colours, chosen) if len(axes) == 2 else self._bars(chosen)

        def place(points: Array, heights: Array | float) -> Array:
            up = np.broadcast_to(heights * panel.frame.ylim[1], points.shape[:-1])
            return points[..., axes] if len(axes) == 2 else np.stack([points[..., 0], up], axis=-1)

        def marks(ax: Axes) -> None:
            if self.paths is not None:  # over a histogram, they come down as they go
                trails(
                    ax, paths := place(self.paths, np.linspace(0.9, 0.04, len(self.paths))[:, None])
                )
                if self.radius and len(axes) == 2:
                    ax.add_artist(Circle(tuple(paths[-1, 0]), self.radius, fill=False, lw=1.2))
                elif self.radius:
                    ax.plot(
                        paths[-1, 0, 0] + np.array([-1, 1]) * self.radius,
                        paths[-1, [0, 0], 1],
                        "k|-",
                    )
            if self.centers is not None:
                plots.crosses(ax, *place(self.centers.reshape(-1, rows.shape[1]), 0.04).T)

        return replace(panel, marks=marks, values=self.X, reads="at", axes=axes)

    def _bars(self, chosen: Array | None) -> Panel:
        grey, title = pixel_rows(self.X)[:, 0], "Feature space: a histogram"
        colours = None if self.palette is None else self.palette[self.labels].ravel()
        return plots.histogram(grey, colours, title, chosen=chosen)

    def _dots(self, axes: tuple[int, ...], own_colours: bool, chosen: Array | None) -> Panel:
        rows, (height, width) = pixel_rows(self.X), RASTER
        everyone, (across, up) = (
            scattered(np.arange(len(rows)), DOTS),
            (self.names[i] for i in axes),
        )
        xlim, ylim = (self._limits(rows[everyone, i], self.names[i]) for i in axes)
        own_colours = own_colours or self.palette is None
        image = np.full((height, width, 3), paper := 240 if own_colours else 255, np.uint8)

        def dots(index: Array) -> tuple[Array, Array]:
            down = np.interp(rows[index, axes[1]], ylim, (height - 1e-3, 0))
            return down.astype(int), np.interp(
                rows[index, axes[0]], xlim, (0, width - 1e-3)
            ).astype(int)

        lit = everyone
        if chosen is not None:
            image[dots(everyone)], lit = paper - 30, scattered(np.flatnonzero(chosen), DOTS)
        if own_colours or self.palette is None or self.labels is None:
            image[dots(lit)] = as_rgb(self.image)[np.divmod(lit, self.X.shape[1])]
        else:
            image[dots(lit)] = plots.class_rgb(self.palette[self.labels.ravel()[lit]])
        title = f"Feature space: {'both' if rows.shape[1] == 2 else f'2 of {rows.shape[1]}'} axes"
        return Panel(title, Frame(across, up, xlim, ylim), image)

    def _limits(self, values: Array, name: str) -> tuple[float, float]:
        """Return a feature's least range, widened in tens to hold these values."""
        low, high = CHANNELS[self.space].get(name, (0, 10))
        least, most = float(values.min()) // 10 * 10, -(-float(values.max()) // 10) * 10
        return low if values.min() > low - 1 else least, high if values.max() < high + 1 else most
