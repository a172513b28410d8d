"""Draw a row or grid of panels into one picture, quickly enough to follow a slider.

Most of matplotlib's time goes on axes, ticks and labels. So each distinct `Frame` is drawn once
and kept, and a redraw only pastes the image and adds the marks and the title.
"""

import io
import threading
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from PIL import Image

from .inputs import Array

WIDTH, HEIGHT, DPI = 416, 368, 112  # of one panel, in pixels
SHOWN_WIDTH = 340  # on the page; the spare pixels keep it sharp on dense screens
_lock = threading.Lock()  # the kept frames are shared, and a kernel may draw from several threads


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


@dataclass(frozen=True)
class Panel:
    """A title, a frame, an RGB image that fills the frame, and marks on top."""

    title: str
    frame: Frame
    image: Array | None = None
    marks: Callable[[Axes], object] | None = None


@lru_cache(maxsize=64)
def _blank(frame: Frame) -> tuple[FigureCanvasAgg, Axes, Any, int]:
    """Draw a frame. Return its canvas, axes, saved pixels, and the height that it fills."""
    figure = Figure((WIDTH / DPI, HEIGHT / DPI), DPI, facecolor="white")
    canvas, bottom = FigureCanvasAgg(figure), 0.21 if frame.legend else 0.135
    ax = figure.add_axes((0.15, bottom, 0.81, 0.915 - bottom), facecolor="white")
    ax.set(xlim=frame.xlim, ylim=frame.ylim, aspect="equal" if frame.equal else "auto", anchor="N")
    for axis, label, whole in (
        (ax.xaxis, frame.xlabel, frame.whole_x),
        (ax.yaxis, frame.ylabel, frame.whole_x and frame.equal),
    ):
        axis.set_label_text(label, size=9.5, color="black")
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1))
    ax.tick_params(labelsize=8.5, length=2, pad=2, colors="black")
    ax.ticklabel_format(useOffset=False)
    if frame.legend:
        handles = [Patch(fc=colour, ec="grey", lw=0.5, label=text) for text, colour in frame.legend]
        style = {"frameon": False, "fontsize": 8.5, "handlelength": 0.9, "columnspacing": 1}
        below = 0.53, ax.get_position().y0 - 0.12
        figure.legend(
            handles=handles, loc="upper center", bbox_to_anchor=below, ncols=4, borderpad=0, **style
        )
    canvas.draw()
    height = HEIGHT - round((ax.get_position().y0 - bottom) * HEIGHT)
    return canvas, ax, canvas.copy_from_bbox(figure.bbox), height


@lru_cache(maxsize=256)
def _title(text: str) -> Array:
    canvas = FigureCanvasAgg(Figure((WIDTH / DPI, 26 / DPI), DPI, facecolor="white"))
    style: dict[str, Any] = {"ha": "center", "color": "black", "parse_math": False}
    canvas.figure.text(0.53, 0.2, text, size=min(10.5, 420 / max(len(text), 1)), **style)
    canvas.draw()
    return np.array(canvas.buffer_rgba())


def _draw(panel: Panel) -> Image.Image:
    canvas, ax, blank, height = _blank(panel.frame)
    canvas.restore_region(blank)
    pixels, title = np.asarray(canvas.buffer_rgba()), _title(panel.title)
    pixels[: len(title)] = title
    if panel.image is not None:
        left, bottom, right, top = np.rint(ax.bbox.extents).astype(int) + np.array([1, 0, 0, -1])
        blocky = right - left >= 2 * panel.image.shape[1]  # few enough pixels to show each one
        method = Image.Resampling.NEAREST if blocky else Image.Resampling.BILINEAR
        image = Image.fromarray(panel.image).resize((right - left, top - bottom), method)
        pixels[HEIGHT - top : HEIGHT - bottom, left:right] = image.convert("RGBA")
    if panel.marks:
        fixed = set(ax.get_children())
        try:
            panel.marks(ax)
        finally:
            for artist in sorted(set(ax.get_children()) - fixed, key=ax.get_children().index):
                ax.draw_artist(artist)
                artist.remove()
            ax.containers.clear()
    return Image.fromarray(pixels[:height]).convert("RGB")


@dataclass(frozen=True)
class Sheet:
    """A finished figure. A notebook shows it; `save` writes it to a file."""

    image: Image.Image
    description: str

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
        with open(path, "xb") as file:
            self.image.save(file)

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        data = {
            "image/jpeg": b64encode(self.jpeg).decode(),
            "text/plain": f"Figure: {self.description}",
        }
        return data, {"image/jpeg": {"width": self.shown_width}}


def figure(*panels: Panel, columns: int = 3) -> Sheet:
    """Lay panels out in rows."""
    columns = min(columns, len(panels))
    with _lock:
        tiles = [_draw(panel) for panel in panels]
    rows = [tiles[i : i + columns] for i in range(0, len(tiles), columns)]
    tops = [0, *accumulate(max(tile.height for tile in row) for row in rows)]
    sheet = Image.new("RGB", (columns * WIDTH, tops[-1]), "white")
    for i, tile in enumerate(tiles):
        sheet.paste(tile, (i % columns * WIDTH, tops[i // columns]))
    return Sheet(sheet, "; ".join(panel.title for panel in panels))
