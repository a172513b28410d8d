"""Each kind of panel: pictures, label maps, histograms, points and curves."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from numpy.typing import ArrayLike

from ..arguments import Array, as_array, as_image
from ..painting import as_label_map, colors, paint
from ..preprocess import pixel_features
from .drawing import Frame, Panel, colour_scale

GREY = "#8c8c8c"


@cache
def _palette(k: int) -> Array:
    return np.rint(to_rgba_array(colors(k))[:, :3] * 255).astype(np.uint8)


def class_rgb(labels: Array) -> Array:
    """Return the palette's uint8 colour for each label. It repeats after 256 classes."""
    return _palette(256).take(labels % 256, axis=0)


def class_color(label: int) -> str:
    """Return the palette's colour for one label."""
    return "#" + _palette(256)[label % 256].tobytes().hex()


def round_up(value: float) -> float:
    """Round a limit up to one of a few values, so that axes hold still as sliders move."""
    if value <= 0:
        return 1
    unit = 10.0 ** np.floor(np.log10(value))
    return float(next(step * unit for step in (1, 1.5, 2, 3, 5, 7, 10, 15) if step * unit >= value))


def adding(panel: Panel, marks: Callable[[Axes], object]) -> Panel:
    """Return `panel` with more marks on top."""
    return replace(panel, marks=lambda ax: (panel.marks and panel.marks(ax), marks(ax)))


def crosses(ax: Axes, x: ArrayLike, y: ArrayLike) -> None:
    """Mark centres or peaks."""
    ax.plot(x, y, "X", ms=9, mfc="black", mec="white")


def picture(img: ArrayLike, title: str = "Picture") -> Panel:
    """Show an RGB or grey image. Floats may span 0 to 1, or 0 to 255 as MATLAB's do.

    Examples
    --------
    >>> picture([[0.0, 1.0]]).image.tolist()
    [[[0, 0, 0], [255, 255, 255]]]
    """
    image = given = as_image(img)
    if image.dtype.kind == "f" and image.max() > 1.5:
        image = image.clip(0, 255) / 255
    rgb = image if image.dtype == np.uint8 and image.shape[2:] == (3,) else pixel_features(image)
    rgb = rgb if rgb.dtype == np.uint8 else np.rint(rgb.clip(0, 255)).astype(np.uint8)
    height, width = image.shape[:2]
    equal = max(height / width, width / height) < 30  # any thinner, and there is nothing to see
    frame = Frame("", "", (-0.5, width - 0.5), (height - 0.5, -0.5), equal, bare=True)
    return Panel(title, frame, rgb, values=given, reads="RGB" if given.ndim == 3 else "value")


def classes(labels: ArrayLike, title: str = "Classes", *, palette: Array | None = None) -> Panel:
    """Show an `(H, W)` label map. Class j has colour number j, or else `palette[j]`.

    Examples
    --------
    >>> classes([[0, 1]]).image.tolist()
    [[[0, 114, 178], [230, 159, 0]]]
    """
    array = as_array(labels, "labels")
    if array.ndim != 2:
        raise ValueError(
            f"labels must be an (H, W) map, not of shape {array.shape}. "
            "Pass labels.reshape(img.shape[:2])."
        )
    numbers = array.astype(np.intp, copy=False)
    rgb = class_rgb(numbers) if palette is None else class_rgb(palette).take(numbers, axis=0)
    return replace(picture(rgb, title), values=array, reads="class")


def outlined(img: ArrayLike, labels: ArrayLike, title: str = "Regions") -> Panel:
    """Show each region in its average colour, with a line where two meet.

    Examples
    --------
    >>> outlined([[0, 2, 9, 9]], [0, 0, 1, 1]).image[0, :, 0].tolist()
    [1, 1, 255, 9]
    """
    rgb = np.asarray(picture(img).image)
    regions, flat = as_label_map(labels, rgb.shape), paint(rgb, labels)
    flat[1:][regions[1:] != regions[:-1]] = 255
    flat[:, 1:][regions[:, 1:] != regions[:, :-1]] = 255
    return replace(picture(flat, title), values=regions, reads="region")


def heat(
    values: ArrayLike, title: str, low: float = 0, high: float = 1, cmap: str = "cividis"
) -> Panel:
    """Show an `(H, W)` array on a colour scale from `low` to `high`.

    Examples
    --------
    >>> heat([[0, 9]], "Cost", 0, 9, "gray").image[0, :, 0].tolist()
    [0, 255]
    """
    level = ((np.asarray(values, float) - low) * (255 / (high - low))).clip(0, 255)
    panel = picture(colour_scale(cmap).take(level.astype(np.intp), axis=0), title)
    frame = replace(panel.frame, bar=(low, high, cmap))
    return replace(panel, frame=frame, values=np.asarray(values), reads="value")


def numbers(values: ArrayLike, labels: ArrayLike, title: str) -> Panel:
    """Show a tiny image as numbers, on the colours of their classes.

    Examples
    --------
    >>> numbers([[3, 9]], [[0, 1]], "Values").title
    'Values'
    """
    grid, tint = np.asarray(values), class_rgb(np.asarray(labels, np.intp))

    def marks(ax: Axes) -> None:
        for (row, column), value in np.ndenumerate(grid):
            ink = "black" if tint[row, column] @ (0.3, 0.6, 0.1) > 120 else "white"
            ax.text(column, row, f"{value:.0f}", ha="center", va="center", color=ink, size=12)

    return replace(picture(tint, title), marks=marks, values=None)


def histogram(
    values: ArrayLike,
    labels: ArrayLike | None = None,
    title: str = "Histogram",
    *,
    xlabel: str = "grey level",
    span: tuple[float, float] = (0, 256),
    chosen: Array | None = None,
) -> Panel:
    """Show the share of the pixels in each of 64 bins, stacked by class if there are labels.

    Given a mask, the pixels that are not `chosen` are pale, and on top.

    Examples
    --------
    >>> histogram([0, 0, 0, 255]).frame.ylim
    (0, 100.0)
    """
    level = (np.ravel(values) - np.float32(span[0])) * np.float32(64 / (span[1] - span[0]))
    bins = level.clip(0, 63).astype(np.intp)
    label = np.zeros_like(bins) if labels is None else np.ravel(labels).astype(np.intp) % 256
    pale = int(label.max()) + 1
    label = label if chosen is None else np.where(np.ravel(chosen), label, pale)
    counts = np.bincount(label * 64 + bins, minlength=(pale + 1) * 64).reshape(-1, 64)
    stack = counts.cumsum(axis=0) * (100 / len(bins))
    top = round_up(stack.max())
    # The bars are painted as an image, which is far quicker than drawing hundreds of boxes.
    heights = np.linspace(top, 0, 300, endpoint=False)[:, None]
    owner = np.stack([column.searchsorted(heights[:, 0]) for column in stack.T], axis=1)
    inks = class_rgb(np.arange(pale)) if labels is not None else np.full((1, 3), 140)
    image = np.vstack([inks, [225] * 3, [255] * 3]).astype(np.uint8)[owner]
    return Panel(title, Frame(xlabel, "pixels (%)", span, (0, top)), image)


def scatter(
    points: ArrayLike,
    labels: ArrayLike | None = None,
    centers: ArrayLike | None = None,
    title: str = "Points",
    *,
    frame: Frame | None = None,
) -> Panel:
    """Show the first two features of at most 2,500 points, and any centres as crosses.

    Examples
    --------
    >>> scatter([[0, 0], [1, 1]], [0, 1], [[0.5, 0.5]], "Two points").title
    'Two points'
    """
    xy = np.asarray(points).reshape(-1, np.shape(points)[-1])
    shown = np.linspace(0, len(xy) - 1, min(len(xy), 2500)).astype(int)
    xy, label = xy[shown, :2], None if labels is None else np.ravel(labels)[shown] % 256
    if frame is None:
        (x, y), reach = (
            xy.max(axis=0) / 2 + xy.min(axis=0) / 2,
            np.ptp(xy, axis=0).max() * 0.57 or 1,
        )
        frame = Frame("x", "y", (x - reach, x + reach), (y - reach, y + reach), equal=True)

    def marks(ax: Axes) -> None:
        size = 3.5 if len(xy) <= 500 else 2
        for j in [None] if label is None else np.unique(label):
            x, y = (xy if j is None else xy[label == j]).T
            ax.plot(x, y, "o", ms=size, mew=0, color=GREY if j is None else class_color(j))
        if centers is not None:
            crosses(ax, *np.asarray(centers).T[:2])

    return Panel(title, frame, None, marks)


def curves(
    x: ArrayLike,
    lines: Mapping[str, ArrayLike],
    title: str,
    xlabel: str,
    ylabel: str,
    *,
    now: float | None = None,
    ylim: tuple[float, float] | None = None,
) -> Panel:
    """Show named lines against `x`, and mark the place `now`.

    Examples
    --------
    >>> curves([0, 1, 2], {"energy": [9, 4, 3]}, "Falling", "pass", "energy").frame.ylim
    (0, 10.0)
    """
    xs, ys = np.asarray(x), [np.asarray(y, float) for y in lines.values()]
    first = ["#000000", "#d55e00", "#0072b2", "#009e73"]
    inks = first + [ink for ink in colors(len(lines) + 4) if ink not in first]
    legend = tuple(zip(lines, inks, strict=False)) if len(lines) > 1 else ()
    least = min(y.min() for y in ys)
    ylim = ylim or (
        -round_up(-least) if least < 0 else 0,
        round_up(max(y.max() for y in ys) * 1.03),
    )
    left = -round_up(-xs.min()) if xs.min() < 0 else 0
    right = round_up(xs.max()) if xs.max() > 0 or not left else 0
    margin = (right - left) / 40
    frame = Frame(
        xlabel, ylabel, (left - margin, right + margin), ylim, False, xs.dtype.kind == "i", legend
    )

    def marks(ax: Axes) -> None:
        if now is not None:
            ax.plot([now, now], frame.ylim, color="#cccccc", lw=4)
        for i, y in enumerate(ys):  # markers differ too, for readers who see no colour
            ax.plot(
                xs[: len(y)], y, color=inks[i], marker="os^D"[i % 4], ms=3 if len(y) < 45 else 0
            )

    return Panel(title, frame, None, marks)
