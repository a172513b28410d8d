"""Features, k-means and mean shift on pictures, each beside its feature space."""

from functools import lru_cache

import numpy as np

import lab2

from .. import plots
from ..arguments import Array, pixel_rows
from ..meanshift import Climb
from ..plots import Frame, Panel
from ..preprocess import SPACES
from ..results import KMeansState
from .colours import Colours
from .controls import Choice, Picker, Slider, Steps
from .pictures import Picture, features, features_code
from .widget import Shown, explorer

PICTURE, SPACE = Picker("picture", "coffee"), Choice("features", "lab", SPACES)
POSITION = Slider("position", 0, 0, 200, 20)
CHANNELS = {
    "rgb": [("red", (0, 256)), ("green", (0, 256)), ("blue", (0, 256))],
    "lab": [("L*", (0, 100)), ("a*", (-60, 90)), ("b*", (-60, 90))],
    "ab": [("a*", (-60, 90)), ("b*", (-60, 90))],
    "grey": [("grey level", (0, 256))],
}


def feature_space(
    X: Array, space: str, labels: Array | None = None, centers: Array | None = None
) -> Panel:
    """Show the first and last colour features as points or, for grey, the histogram."""
    channels, rows = CHANNELS[space], pixel_rows(X)
    if space == "grey":
        panel = plots.histogram(rows[:, 0], labels, "Feature space: a histogram")
        at = np.empty(0) if centers is None else centers[:, 0]
        height = np.full(len(at), panel.frame.ylim[1] / 25)
        return plots.adding(panel, lambda ax: plots.crosses(ax, at, height))
    (xlabel, xlim), (ylabel, ylim), pair = channels[0], channels[-1], [0, len(channels) - 1]
    title = f"Feature space: {'both' if rows.shape[1] == 2 else f'2 of {rows.shape[1]}'} axes"
    centers = None if centers is None else centers[:, pair]
    return plots.scatter(
        rows[:, pair], labels, centers, title, frame=Frame(xlabel, ylabel, xlim, ylim)
    )


@explorer(picture=PICTURE, space=SPACE, sigma=Slider("σ", 1.0, 0, 5, 0.25))
def preprocessing(colours: Colours, picture: Picture, space: str, sigma: float) -> Shown:
    """Smooth a picture, and see each feature as an image and the pixels in feature space."""
    size = 2 * int(np.ceil(3 * sigma)) + 1
    smooth = lab2.smoothing(picture.image, size=size, sigma=sigma) if sigma else picture.image
    X = lab2.pixel_features(smooth, space)
    planes, (name, span) = np.atleast_3d(X).transpose(2, 0, 1), CHANNELS[space][0]
    panels = [plots.picture(smooth, f"Smoothed, σ = {sigma:g}")]
    if space == "grey":
        before = plots.histogram(features(picture, space), None, "Histogram before")
        panels += [before, plots.histogram(X, None, "Histogram after")]
    else:
        panels += [
            feature_space(X, space),
            plots.histogram(planes[0], None, f"Histogram of {name}", xlabel=name, span=span),
        ]
        for plane, (name, _) in zip(planes, CHANNELS[space], strict=True):
            low, high = float(plane.min() // 20 * 20), float(plane.max()) // 20 * 20 + 20
            panels.append(plots.heat(plane, name, low, high, "gray"))
    blurred = f"smoothing(img, size={size}, sigma={sigma})" if sigma else "img"
    return Shown(panels, f"X = pixel_features({blurred}, {space!r})", picture=picture)


def _segmented(
    picture: Picture,
    space: str,
    position: int,
    labels: Array,
    centers: Array,
    colour: Array,
    progress: Panel,
) -> list[Panel]:
    """Return the panels that both methods share."""
    X, labels = features(picture, space, position), labels.reshape(picture.image.shape[:2])
    shown, offset = colour[labels], np.atleast_3d(X) - centers.take(labels, axis=0)
    distance = np.sqrt(np.einsum("hwc,hwc->hw", offset, offset))
    return [
        plots.picture(picture.image),
        plots.picture(lab2.paint(picture.image, labels), "Each class in its average colour"),
        plots.classes(shown, f"{len(centers)} class{'es' * (len(centers) > 1)}"),
        feature_space(X, space, shown, centers),
        progress,
        plots.heat(
            distance, "Each pixel's distance to its centre", 0, 100 if space == "rgb" else 40
        ),
    ]


@lru_cache(maxsize=4)
def _k_means_run(picture: Picture, space: str, position: int, k: int) -> list[KMeansState]:
    return list(lab2.k_means_states(pixel_rows(features(picture, space, position)), k))[::2]


@explorer(
    picture=PICTURE,
    space=SPACE,
    k=Slider("k", 4, 1, 12),
    position=POSITION,
    iteration=Steps("iteration", 300, 0, 300),
)
def k_means(
    colours: Colours, picture: Picture, space: str, k: int, position: int, iteration: int
) -> Shown:
    """k-means on a picture, beside its feature space and its energy."""
    states = _k_means_run(picture, space, position, k)
    now = min(iteration, len(states) - 1)
    labels, colour = states[now].labels, colours.of(states[-1].labels, k, picture)
    marked = np.unique(
        np.r_[: min(4, len(states)), np.linspace(0, len(states) - 1, 8).astype(int), now]
    )
    energy = [states[i].energy / labels.size for i in marked]
    title = f"Energy: {states[now].energy / labels.size:,.1f} a pixel"
    curve = plots.curves(marked, {"": energy}, title, "iteration", "mean squared distance", now=now)
    return Shown(
        _segmented(picture, space, position, labels, states[now].means, colour, curve),
        f"{features_code(space, position)}\nlabels, centers = k_means_segmentation(X, {k}"
        f"{f', max_iter={now}' if now < len(states) - 1 else ''})",
        {"labels": labels},
        limits={"iteration": len(states) - 1},
        picture=picture,
    )


def least_bin(picture: Picture, position: int = 0) -> tuple[int, str]:
    """Return a `min_bin_freq` that skips stray colours, and code that gives it at any size."""
    share, (height, width) = 10_000 if position else 2000, picture.image.shape[:2]
    least, scaled = max(1, height * width // share), f"img[..., 0].size // {share}"
    return least, f"min_bin_freq={least if picture.image is picture.full else scaled}"


@lru_cache(maxsize=4)
def mean_shift_run(
    picture: Picture, space: str, position: int, bandwidth: int
) -> tuple[list[Climb], Array, Array]:
    """Return the steps of mean shift on a picture, and its final labels and peaks."""
    rows = pixel_rows(features(picture, space, position))
    states = list(lab2.mean_shift_states(rows, bandwidth, least_bin(picture, position)[0]))
    return states, *states[-1].clusters()


@explorer(
    picture=PICTURE,
    space=SPACE,
    bandwidth=Slider("bandwidth", 12, 5, 50),
    position=POSITION,
    iteration=Steps("iteration", 300, 0, 300),
)
def mean_shift(
    colours: Colours, picture: Picture, space: str, bandwidth: int, position: int, iteration: int
) -> Shown:
    """Mean shift on a picture, beside its feature space."""
    states, labels, peaks = mean_shift_run(picture, space, position, bandwidth)
    now, colour = min(iteration, len(states) - 1), colours.of(labels, len(peaks), picture)
    options = least_bin(picture, position)[1]
    if now < len(states) - 1:
        final, (labels, peaks) = colour[labels], states[now].clusters()
        colour = colours.of(labels, len(peaks), picture, key="now", like=final)
        options += f", max_iter={now}"
    moving, title = (
        [state.moving for state in states],
        f"{states[now].moving} windows still climbing",
    )
    curve = plots.curves(range(len(states)), {"": moving}, title, "iteration", "windows", now=now)
    return Shown(
        _segmented(picture, space, position, labels, peaks, colour, curve),
        f"{features_code(space, position)}\n"
        f"labels, centers = mean_shift_segmentation(X, {bandwidth}, {options})",
        {"labels": labels},
        limits={"iteration": len(states) - 1},
        picture=picture,
    )
