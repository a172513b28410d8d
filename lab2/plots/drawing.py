"""Draw a row or grid of panels into one picture, quickly enough to follow a slider.

Most of matplotlib's time goes on ticks, text and resampling images. So Pillow does those, and
matplotlib draws only the marks.
"""

import io
import threading
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import accumulate, count, starmap
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont
from matplotlib.ticker import MaxNLocator
from PIL import Image, ImageDraw, ImageFont

from ..arguments import Array
from ..io.files import write_new
from .fingerprint import fingerprint

Box = tuple[int, int, int, int]  # left, top, right, bottom

WIDTH, HEIGHT, DPI = 416, 368, 112  # of one panel, in pixels
LEFT, TOP, MIDDLE = 64, 31, 231  # margins of its box, and the middle of the box
SHOWN_WIDTH = 340  # on the page; the spare pixels keep it sharp on dense screens
_lock = threading.Lock()  # the easel is shared, and a kernel may draw from several threads


@dataclass(frozen=True)
class Frame:
    """The part of a panel that seldom changes."""

    xlabel: str
    ylabel: str
    xlim: tuple[float, float]
    ylim: tuple[float, float]
    equal: bool = False  # the same scale on both axes
    whole_x: bool = False  # ticks at whole numbers only
    legend: tuple[tuple[str, str], ...] = ()  # (text, colour)
    bare: bool = False  # no axes, so that a picture can be larger
    bar: tuple[float, float, str] | None = None  # a colour bar: its ends, and the colour map


@dataclass(frozen=True)
class Panel:
    """A title, a frame, an RGB image that fills the frame, and marks on top.

    `values` is what each pixel holds, for an explorer to show under the pointer, and `reads` is
    its name. In a panel of feature space, `axes` says which of those values place a pixel.
    """

    title: str
    frame: Frame
    image: Array | None = None
    marks: Callable[[Axes], object] | None = None
    values: Array | None = None
    reads: str = ""
    axes: tuple[int, ...] = ()


@lru_cache(maxsize=512)
def _label(text: str, points: float, upright: bool = True) -> Image.Image:
    """Return a mask of the text, as tall for every text of its size."""
    font = _font(round(points * DPI / 72))
    mask = Image.new("L", (int(font.getlength(text)) + 2, sum(font.getmetrics())))
    ImageDraw.Draw(mask).text((1, 0), text, 255, font)
    return mask if upright else mask.transpose(Image.Transpose.ROTATE_90)


@cache
def _font(pixels: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(findfont("DejaVu Sans"), pixels)


def _ticks(limits: tuple[float, float], whole: bool) -> list[float]:
    low, high = sorted(limits)
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1).tick_values(low, high)
    return [tick + 0.0 for tick in ticks if low - 1e-9 <= tick <= high + 1e-9]


def _in_rows(legend: tuple[tuple[str, str], ...]) -> list[list[tuple[Image.Image, str]]]:
    """Break a legend into rows that fit a panel."""
    rows: list[list[tuple[Image.Image, str]]] = []
    for words, colour in legend:
        text = _label(words, 8.5)
        if not rows or sum(other.width + 26 for other, _ in rows[-1]) + text.width > WIDTH - 66:
            rows.append([])
        rows[-1].append((text, colour))
    return rows


@cache
def colour_scale(name: str) -> Array:
    """Return a matplotlib colour map as 256 uint8 colours."""
    return np.array(colormaps[name](np.arange(256), bytes=True)[:, :3])


def _colour_bar(tile: Image.Image, top: int, low: float, high: float, name: str) -> None:
    left, width, pen = WIDTH // 2 - 128, 256, ImageDraw.Draw(tile)
    tile.paste(Image.fromarray(colour_scale(name)[None].repeat(10, axis=0)), (left, top))
    pen.rectangle((left - 1, top - 1, left + width, top + 10), outline="grey")
    for tick in _ticks((low, high), False):
        x = left + (tick - low) / (high - low) * width
        pen.line((x, top + 10, x, top + 13), "black")
        _write(tile, _label(f"{tick:g}", 8.5), x, top + 22)


@lru_cache(maxsize=64)
def _blank(frame: Frame) -> tuple[Image.Image, Box]:
    """Draw all of a frame. Return it, and the place of its box in it."""
    (x0, x1), (y0, y1), legend = frame.xlim, frame.ylim, _in_rows(frame.legend)
    below = (40 if frame.bar else 8) if frame.bare else 72 if legend else 48
    width, height = WIDTH - (12 if frame.bare else LEFT + 17), HEIGHT - TOP - below
    if frame.equal:
        scale = min(width / abs(x1 - x0), height / abs(y1 - y0))
        width, height = round(scale * abs(x1 - x0)), round(scale * abs(y1 - y0))
    left, bottom = (WIDTH // 2 if frame.bare else MIDDLE) - width // 2, TOP + height
    tile = Image.new("RGB", (WIDTH, bottom + below + 18 * len(legend[1:])), "white")
    pen = ImageDraw.Draw(tile)
    pen.rectangle((left - 1, TOP - 1, left + width, bottom), outline="black")
    if frame.bar:
        _colour_bar(tile, bottom + 8, *frame.bar)
    if frame.bare:
        return tile, (left, TOP, left + width, bottom)
    for tick in _ticks(frame.xlim, frame.whole_x):
        x = left + (tick - x0) / (x1 - x0) * width
        pen.line((x, bottom, x, bottom + 3), "black")
        _write(tile, _label(f"{tick:g}", 8.5), x, bottom + 13)
    for tick in _ticks(frame.ylim, False):
        y, text = bottom - (tick - y0) / (y1 - y0) * height, _label(f"{tick:g}", 8.5)
        pen.line((left - 4, y, left - 1, y), "black")
        _write(tile, text, left - 6 - text.width / 2, y)
    _write(tile, _label(frame.xlabel, 9.5), MIDDLE, bottom + 32)
    _write(tile, _label(frame.ylabel, 9.5, upright=False), left - 53, TOP + height / 2)
    for y, keys in zip(count(bottom + 50, 18), legend):
        x = WIDTH / 2 + 20 - sum(text.width + 26 for text, _ in keys) / 2
        for text, colour in keys:
            pen.rectangle((x, y, x + 11, y + 11), colour, "grey")
            _write(tile, text, x + 15 + text.width / 2, y + 6)
            x += text.width + 26
    return tile, (left, TOP, left + width, bottom)


def _write(tile: Image.Image, mask: Image.Image, x: float, y: float) -> None:
    tile.paste("black", (round(x - mask.width / 2), round(y - mask.height / 2)), mask)


@cache
def _easel() -> tuple[FigureCanvasAgg, Axes]:
    """Return the one bare pair of axes on which every panel's marks are drawn."""
    canvas = FigureCanvasAgg(Figure((WIDTH / DPI, HEIGHT / DPI), DPI))
    return canvas, canvas.figure.add_axes((0, 0, 1, 1), autoscale_on=False)


def _draw(panel: Panel, inked: list[Artist]) -> Image.Image:
    """Draw a panel, and add its marks to `inked`."""
    blank, (left, top, right, bottom) = _blank(panel.frame)
    tile, size = blank.copy(), (right - left, bottom - top)
    title = _label(panel.title, min(11.5, 420 / max(len(panel.title), 1)))
    _write(tile, title, (left + right) / 2, top - 15)
    if panel.image is not None:
        blocky = size[0] >= 2 * panel.image.shape[1]  # few enough pixels to show each one
        method = Image.Resampling.NEAREST if blocky else Image.Resampling.BILINEAR
        tile.paste(Image.fromarray(panel.image).resize(size, method), (left, top))
    if panel.marks:
        canvas, ax = _easel()
        ax.set_position((0, 1 - size[1] / HEIGHT, size[0] / WIDTH, size[1] / HEIGHT))
        ax.viewLim.set_points(np.transpose([panel.frame.xlim, panel.frame.ylim]).astype(float))
        canvas.get_renderer().clear()
        fixed = set(ax.get_children())
        try:
            panel.marks(ax)
        finally:
            for artist in [child for child in ax.get_children() if child not in fixed]:
                ax.draw_artist(artist)
                artist.remove()
                inked.append(artist)
        marks = Image.fromarray(np.asarray(canvas.buffer_rgba())).crop((0, 0, *size))
        tile.paste(marks, (left, top), marks)
    return tile


@dataclass(frozen=True)
class Sheet:
    """A finished figure. A notebook shows it; `save` writes it to a file."""

    image: Image.Image
    description: str
    boxes: list[Box]  # where each panel's frame lies in the image
    contents: list[tuple[Panel, list[Artist]]]

    @property
    def shown_width(self) -> int:
        """The width that it should take on the page."""
        return self.image.width * SHOWN_WIDTH // WIDTH

    @cached_property
    def jpeg(self) -> bytes:
        """It as a JPEG, which is several times quicker and smaller than PNG on photographs."""
        file = io.BytesIO()
        self.image.save(file, "jpeg", quality=88, subsampling=0)
        return file.getvalue()

    def save(self, path: str) -> None:
        """Write it to a new file, in the format of the name's extension."""
        file, kind = io.BytesIO(), Image.registered_extensions().get(Path(path).suffix.lower())
        if kind not in Image.SAVE:
            raise ValueError(
                f"A figure cannot be saved as {path}. End the name in .png, .jpg or .pdf."
            )
        self.image.save(file, kind)
        write_new(path, file.getvalue())

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        data = {
            "image/jpeg": b64encode(self.jpeg).decode(),
            "text/plain": f"Figure: {self.description}\n"
            + " ".join(fingerprint(p.image, marks) for p, marks in self.contents),
        }
        return data, {"image/jpeg": {"width": self.shown_width}}


def figure(*panels: Panel, columns: int = 3) -> Sheet:
    """Lay panels out in rows.

    Examples
    --------
    >>> from lab2.plots import classes, picture
    >>> figure(picture([[0, 255]]), classes([[0, 1]])).description
    'Picture; Classes'
    """
    columns = min(columns, len(panels))
    contents: list[tuple[Panel, list[Artist]]] = [(panel, []) for panel in panels]
    with _lock:
        tiles = list(starmap(_draw, contents))
    rows = [tiles[i : i + columns] for i in range(0, len(tiles), columns)]
    tops = [0, *accumulate(max(tile.height for tile in row) for row in rows)]
    boxes, sheet = [], Image.new("RGB", (columns * WIDTH, tops[-1]), "white")
    for i, tile in enumerate(tiles):
        x, y = i % columns * WIDTH, tops[i // columns]
        sheet.paste(tile, (x, y))
        left, top, right, bottom = _blank(panels[i].frame)[1]
        boxes.append((x + left, y + top, x + right, y + bottom))
    return Sheet(sheet, "; ".join(panel.title for panel in panels), boxes, contents)
