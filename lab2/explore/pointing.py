"""What clicks and boxes mean, and how what they choose shows in the panels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .. import plots
from ..arguments import Array
from ..plots import Frame, Panel
from .cloud import CHANNELS, Cloud, pairs
from .controls import Choice, Control, Pointed
from .settings import Values
from .shown import Shown

PLANE = Frame("x", "y", (-2, 12), (-2, 12), equal=True)  # where toy points lie
VIEWS = tuple(dict.fromkeys(view for space in CHANNELS for view in pairs(space, 1)))
ASKS, PLACES = "asks why", "places a mean"

PIXEL: dict[str, Control] = {name: Pointed(name, None, whole=True) for name in ("row", "column")}
LINKED: dict[str, Control] = {
    "axes": Choice("axes", "red, blue", VIEWS, resets=("feature_box",)),
    "dots": Choice("dots", "class colours", ("class colours", "own colours")),
    "box": Pointed("box", None, (4,), whole=True, resets=("feature_box",)),
    "feature_box": Pointed("feature_box", None, (4,), resets=("box",)),
}
MEANS = Pointed("means", None, (-1, -1), sets=lambda means: {"k": len(means)} if means else {})
PLACING: dict[str, Control] = {"means": MEANS, "click": Choice("a click", ASKS, (ASKS, PLACES))}
CLEARED = ("row", "column", "box", "feature_box", "means", "window")


def is_live(panel: Panel, values: Values) -> bool:
    """Whether a panel can be pointed at."""
    on_toys = panel.frame == PLANE and bool(values.keys() & {"means", "x", "window"})
    return on_toys or panel.values is not None


def _placing(shown: Shown, values: Values) -> Array | None:
    cloud = _cloud(shown)
    return cloud.X if cloud and values.get("click") == PLACES else shown.placing


def hint(shown: Shown, values: Values) -> str:
    """Say what the pointer can do."""
    on_toys = bool(values.keys() & {"x", "window", "means"}) and not shown.picture
    said = []
    if _placing(shown, values) is not None or (on_toys and "means" in values):
        said.append("Click to place a starting mean.")
    elif on_toys or "row" in values:
        said.append(
            "Click to drop a window."
            if values.keys() & {"x", "window"}
            else "Click a pixel to ask why."
        )
    if values.get("means"):
        said.append("Clear, or another k or feature, forgets the means placed.")
    if "box" in values:
        said.append("Drag a box to light up its pixels.")
    keys = "Keys on the picture: arrows, Page Down (next panel), Enter (click), Space (box), Esc."
    return " ".join([*said, keys]) if said else ""


def _cloud(shown: Shown) -> Cloud | None:
    return next((panel for panel in shown.panels if isinstance(panel, Cloud)), None)


def meaning(
    shown: Shown, panel: Panel, values: Values, at: Sequence[float], corner: Sequence[float] | None
) -> dict[str, Any]:
    """Return the settings that a click `at` a place asks for, or a box from there to `corner`."""
    x, y = at
    if panel.frame == PLANE:
        if "means" in values:
            return _placed(values, [x, y])
        x, y = round(4 * x) / 4, round(4 * y) / 4
        return {"x": x, "y": y} if "x" in values else {"window": (x, y)}
    if corner:
        (x0, x1), (y0, y1) = np.sort([at, corner], axis=0).T.round(1).tolist()
        box = {"feature_box": (x0, x1, y0, y1)} if panel.axes else {"box": (y0, y1, x0, x1)}
        return box if "box" in values else {}
    if panel.axes and panel.values is not None:  # take the pixel that lies nearest
        features, spans = (
            np.atleast_3d(panel.values),
            np.ptp([panel.frame.xlim, panel.frame.ylim], axis=1),
        )
        gaps = sum(((features[..., i] - at[n]) / spans[n]) ** 2 for n, i in enumerate(panel.axes))
        y, x = divmod(int(np.argmin(gaps)), features.shape[1])
    if (X := _placing(shown, values)) is not None:
        return _placed(values, np.ravel(X[int(y), int(x)]).tolist())
    return {"row": y, "column": x} if "row" in values else {}


def _placed(values: Values, mean: list[float]) -> dict[str, Any]:
    return {"means": [*(values["means"] or ()), np.round(mean, 2)], "iteration": 0}


def pixel_at(shape: tuple[int, int], *place: int | None) -> tuple[int, int] | None:
    """Return the chosen pixel, if any, or the nearest that a smaller picture has."""
    row, column = place
    if row is None and column is None:
        return None
    return min(row or 0, shape[0] - 1), min(column or 0, shape[1] - 1)


def _chosen(cloud: Cloud, values: Values) -> Array | None:
    """Mark the pixels inside the box, whichever panel it was drawn in."""
    if values.get("box"):
        top, bottom, left, right = values["box"]
        y, x = np.arange(len(cloud.X))[:, None], np.arange(cloud.X.shape[1])
        return np.asarray((top <= y) & (y <= bottom) & (left <= x) & (x <= right))
    if values.get("feature_box"):
        planes = np.atleast_3d(cloud.X)[..., cloud.axes(values["axes"])]
        ends = np.reshape(values["feature_box"], (2, 2))[: planes.shape[2]]
        return np.asarray(((ends[:, 0] <= planes) & (planes <= ends[:, 1])).all(axis=2))
    return None


def finished(shown: Shown, values: Values) -> tuple[list[Panel], dict[str, Any]]:
    """Return a view's panels, with what is chosen marked in each, and all its limits."""
    cloud, limits = _cloud(shown), dict[str, Any](shown.limits)
    chosen = _chosen(cloud, values) if cloud else None
    pixel = pixel_at(shown.picture.shape, *map(values.get, PIXEL)) if shown.picture else None
    panels = []
    for panel in shown.panels:
        if isinstance(panel, Cloud):
            limits["axes"] = panel.views
            panel = panel.panel(values["axes"], values.get("dots") == "own colours", chosen)
            limits |= {"dots": ("class colours",)} if len(panel.axes) == 1 else {}
        elif chosen is not None and panel.values is not None and panel.image is not None:
            veiled = panel.image // 4 + np.array([172, 172, 192], np.uint8)
            panel = replace(panel, image=np.where(chosen[..., None], panel.image, veiled))
        panels.append(panel if panel.values is None else _marked(panel, pixel, values))
    return panels, limits


def _marked(panel: Panel, pixel: tuple[int, int] | None, values: Values) -> Panel:
    box = values.get("feature_box" if panel.axes else "box")

    def marks(ax: Axes) -> None:
        if box:
            x0, x1, y0, y1 = box if panel.axes else np.add(box[2:] + box[:2], [-0.5, 0.5] * 2)
            y0, y1 = panel.frame.ylim if len(panel.axes) == 1 else (y0, y1)
            ax.plot([x0, x1, x1, x0, x0], [y0, y0, y1, y1, y0], "k", lw=1)
        if pixel and panel.values is not None:
            features = np.ravel(panel.values[pixel])[list(panel.axes)]
            x, y = [*features, panel.frame.ylim[1] * 0.9][:2] if panel.axes else pixel[::-1]
            for ink, width in ("black", 4), ("white", 2):
                ax.plot(x, y, "o", ms=11, mfc="none", mec=ink, mew=width)

    return plots.adding(panel, marks) if box or pixel else panel
