"""The picture and its caption in the browser. `stage.js` is the other half."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from anywidget import AnyWidget
from traitlets import Bool, Dict, Int, Unicode

from ..arguments import Array
from ..plots.drawing import Panel, Sheet
from .frontends import ACTIVE, OUTPUT
from .pictures import PREVIEW

MOST_PANELS = 6


def _step(panels: Sequence[Panel]) -> int:
    """On a large picture, the pointer reads only every so many rows and columns."""
    pixels = max((np.prod(p.values.shape[:2]) for p in panels if p.values is not None), default=1)
    return int(np.ceil(np.sqrt(pixels / PREVIEW)))


class Stage(AnyWidget):
    """Holds a `scene` to show at once, and a layer of values for each panel, which can follow."""

    _esm, _css = (Path(__file__).with_suffix(kind).read_text("utf-8") for kind in (".js", ".css"))
    scene = Dict().tag(sync=True)
    layers_of = Int(-1).tag(sync=True)  # the number of the scene that the layers belong to
    working = Bool(False).tag(sync=True)
    output = Unicode(OUTPUT).tag(sync=True)
    active = Unicode(ACTIVE).tag(sync=True)

    def __init__(self) -> None:
        super().__init__()
        self.add_traits(**{f"layer{i}": Dict().tag(sync=True) for i in range(MOST_PANELS)})
        self.sent: dict[int, Array | None] = {}

    def show(
        self, sheet: Sheet, panels: Sequence[Panel], live: Sequence[bool], caption: str
    ) -> None:
        """Send a picture. `live` says which of its panels can be pointed at."""
        width, height = sheet.image.size
        places = [
            {
                "across": [100 * left / width, 100 * right / width],
                "up": [100 * bottom / height, 100 * top / height],
                "xlim": [float(x) for x in panel.frame.xlim],
                "ylim": [float(y) for y in panel.frame.ylim],
                "live": pointable,
                "pixels": panel.frame.bare,
                "reads": "" if panel.values is None else panel.reads,
                "axes": panel.axes,
            }
            for panel, pointable, (left, top, right, bottom) in zip(
                panels, live, sheet.boxes, strict=True
            )
        ]
        with self.hold_sync():
            self.working = False
            self.scene = {
                "number": self.scene.get("number", 0) + 1,
                "jpeg": sheet.jpeg,
                "description": sheet.description,
                "width": sheet.shown_width,
                "ratio": width / height,
                "panels": places,
                "step": _step(panels),
                "caption": caption,
            }

    def send_ahead(self, slider: Any, value: float, sheet: Sheet) -> None:
        """Send the picture to put up the moment that a slider reaches a value."""
        number = self.scene["number"]
        self.send({"number": number, "slider": slider.model_id, "value": value}, [sheet.jpeg])

    def send_layers(self, panels: Sequence[Panel]) -> None:
        """Send the values that have changed, so that hovering needs no kernel."""
        step = _step(panels)
        with self.hold_sync():
            for i, panel in enumerate(panels):
                if panel.values is not None and panel.values is not self.sent.get(i):
                    setattr(self, f"layer{i}", _layer(panel.values[::step, ::step]))
                    self.sent[i] = panel.values
            self.layers_of = self.scene["number"]


def _layer(values: Array) -> dict[str, Any]:
    small = values.dtype.kind in "biu" and values.min() >= 0 and values.max() < 256
    values = np.atleast_3d(values).astype("u1" if small else "<f4")
    return {"data": values.tobytes(), "type": values.dtype.name, "shape": values.shape}
