"""The one mechanism behind every explorer: controls in, a figure and its call out."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from textwrap import fill
from threading import Timer
from typing import Any

import ipywidgets as widgets
import numpy as np
from IPython.display import display

from ..drawing import Panel, figure
from ..inputs import Array
from ..work import reporter
from .colours import Colours
from .controls import Control
from .pictures import Picture, save_results

# Widgets are not saved with a notebook, so two plain outputs follow them with the same picture
# and call. This style lives in a widget: it hides those two only while the widget is there.
STYLE = """<style>
.jp-OutputArea-child:has(.lab2-live) + *,
.jp-OutputArea-child:has(.lab2-live) + * + * {display: none}
.lab2-live .widget-html-content {line-height: 1.4}
.lab2-live pre {margin: 0; padding: 6px; white-space: pre-wrap; user-select: all;
  background: var(--jp-layout-color2, #eee); font-size: 12px}
</style>"""


@dataclass(frozen=True)
class Scene:
    """What a view shows for one setting of the controls."""

    panels: Sequence[Panel]
    code: str  # makes the results from `img` or from nothing
    results: Mapping[str, Array] = field(default_factory=dict)  # label arrays, by name in `code`
    note: str = ""
    limits: Mapping[str, int] = field(default_factory=dict)  # sliders' maxima, where they vary
    picture: Picture | None = None
    interesting: Array | None = None  # an (H, W) mask of pixels worth asking "why?" about

    @property
    def call(self) -> str:
        """The code that reproduces the scene, ready to paste."""
        return f"{self.picture.code}\n{self.code}" if self.picture else self.code


class Explorer:
    """Sliders around a view. Leave one as a cell's last line to show it."""

    def __init__(
        self, view: Callable[..., Scene], controls: Mapping[str, Control], start: Mapping[str, Any]
    ) -> None:
        self.view, self.specs, self.colours = view, controls, Colours()
        self.busy = False  # while the code, not the user, moves the controls
        self.handles: list[list[Any]] = []  # to the plain outputs, wherever it is on show
        self.pause = Timer(0, self._update_outputs)
        self.controls = {name: control.build() for name, control in controls.items()}
        self.image = widgets.Image(format="jpeg", layout={"max_width": "100%", "margin": "0"})
        self.message, self.caption = widgets.HTML(), widgets.HTML()
        self.set(**start)
        for control in self.controls.values():
            control.observe(self._changed, "value")
        rows = [spec.row(self.controls[name], self) for name, spec in controls.items()]
        if "row" in controls:
            rows.append(self.button("Find a telling pixel", self.find_pixel))
        if self.scene.picture and self.scene.results:
            rows.append(self.button("Save at full size", self.save))
        top = widgets.HBox(rows, layout={"flex_flow": "row wrap"})
        parts = [top, self.message, self.image, self.caption, widgets.HTML(STYLE)]
        self.box = widgets.VBox(parts, _dom_classes=["lab2-live"])

    def set(self, **values: Any) -> None:
        """Move controls from code, and draw once. Unlike a drag, an error here is raised."""
        self.busy = True
        try:
            for name, value in values.items():
                if name not in self.controls:
                    raise TypeError(
                        f"No control is named {name!r}. Try {', '.join(self.controls)}."
                    )
                self.specs[name].put(self.controls[name], value)
        finally:
            self.busy = False
        self._draw(keep_end="iteration" not in values)

    def _draw(self, keep_end: bool) -> None:
        values = {name: control.value for name, control in self.controls.items()}
        # Browsers send 1.2500000000000002.
        values |= {name: round(v, 6) for name, v in values.items() if isinstance(v, float)}
        slider = self.controls.get("iteration")
        # A slider left at the end of one run stays at the end of the next.
        at_end = keep_end and slider is not None and slider.value == slider.max
        if at_end:
            values["iteration"] = self.specs["iteration"].high  # type: ignore[attr-defined]
        self.scene = self.view(self.colours, **values)
        sheet = figure(*self.scene.panels)
        self.image.value, self.image.layout.width = sheet.jpeg, f"{sheet.shown_width}px"
        preview = self.scene.picture.remark if self.scene.picture else ""
        note = f"{self.scene.note} {preview}".strip()
        self.caption.value = f"<p>{escape(note)}</p><pre>{escape(self.scene.call)}</pre>"
        self.busy = True
        for name, limit in self.scene.limits.items():
            self.controls[name].max = limit
        if at_end and slider is not None:
            slider.value = slider.max
        self.busy = False
        self.outputs = [
            sheet._repr_mimebundle_(),
            ({"text/plain": f"{fill(note, 100)}\n\n{self.scene.call}".strip()}, {}),
        ]
        if self.handles:  # wait for a pause, so as not to compete with the live picture
            self.pause.cancel()
            self.pause = Timer(0.25, self._update_outputs)
            self.pause.start()

    def _update_outputs(self) -> None:
        for handles in self.handles:
            for handle, (data, metadata) in zip(handles, self.outputs, strict=True):
                handle.update(data, metadata=metadata, raw=True)

    def _changed(self, change: Any) -> None:
        if not self.busy:
            self.attempt(lambda: self._draw(change.owner is not self.controls.get("iteration")))

    def attempt(self, action: Callable[[], str | None]) -> None:
        """Act on a click or drag. Progress, the outcome or the error shows by the sliders."""
        token = reporter.set(self._say)
        try:
            self._say(action() or "")
        except Exception as error:  # Jupyter would hide it, and leave the old picture up
            self._say(f"That did not work: {str(error) or type(error).__name__}", error=True)
        except KeyboardInterrupt:
            self._say("Interrupted. The picture is from before the last change.", error=True)
        finally:
            reporter.reset(token)

    def _say(self, text: str, error: bool = False) -> None:
        style = "color: var(--jp-error-color1, #b00)" if error else ""
        self.message.value = text and f'<b role="status" style="{style}">{escape(text)}</b>'

    def button(self, text: str, action: Callable[[], str | None]) -> widgets.Button:
        """Make a button that attempts `action`."""
        button = widgets.Button(description=text)
        button.on_click(lambda _: self.attempt(action))
        return button

    def save(self) -> str:
        """Run the call on the full-size picture, and save its labels and painted picture."""
        if self.scene.picture is None:
            raise ValueError("This explorer has no picture to save.")
        self._say("Segmenting the full-size picture…")
        paths = save_results(self.scene.picture, self.scene.code, list(self.scene.results))
        return f"Saved {', '.join(map(str, paths))}"

    def find_pixel(self) -> str | None:
        """Jump to a pixel whose label is not the one that its own colour would give it."""
        rows, columns = np.nonzero(np.asarray(self.scene.interesting))
        if len(rows) == 0:
            return "Every pixel has the label that its own colour gives it. Raise λ or the pass."
        at = np.random.default_rng().integers(len(rows))
        self.set(row=rows[at], column=columns[at])
        return None

    def _ipython_display_(self) -> None:
        live = {**self.box._repr_mimebundle_(), "text/plain": "Run this cell to get the sliders."}
        display(live, raw=True)
        self.handles.append(
            [display(d, metadata=m, raw=True, display_id=True) for d, m in self.outputs]
        )


def explorer(**controls: Control) -> Callable[[Callable[..., Scene]], Callable[..., Explorer]]:
    """Make an explorer of a view, which takes `Colours` and one argument for each control.

    The explorer takes the controls' starting values as keywords.
    """

    def decorate(view: Callable[..., Scene]) -> Callable[..., Explorer]:
        def start(**values: Any) -> Explorer:
            return Explorer(view, controls, values)

        keyword = inspect.Parameter.KEYWORD_ONLY
        named = [inspect.Parameter(name, keyword, default=c.value) for name, c in controls.items()]
        start.__name__, start.__doc__ = view.__name__, view.__doc__
        start.__signature__ = inspect.Signature(named)  # type: ignore[attr-defined]
        return start

    return decorate
