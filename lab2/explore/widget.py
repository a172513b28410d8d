"""The one mechanism behind every explorer: controls in, a figure and its call out."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from html import escape
from textwrap import fill
from typing import Any

import ipywidgets as widgets
import numpy as np

from ..arguments import Array
from ..plots import Panel, figure
from ..progress import reporter
from .colours import Colours
from .controls import Control
from .jupyterlab import PlainOutputs, live_box, status
from .pictures import Picture, save_results


@dataclass(frozen=True)
class Shown:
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
        """The code that reproduces it, ready to paste."""
        return f"{self.picture.code}\n{self.code}" if self.picture else self.code


class Explorer:
    """Sliders around a view. Leave one as a cell's last line to show it."""

    def __init__(
        self, view: Callable[..., Shown], controls: Mapping[str, Control], start: Mapping[str, Any]
    ) -> None:
        self.view, self.specs, self.colours = view, controls, Colours()
        self.busy = False  # while the code, not the user, moves the controls
        self.saved = PlainOutputs()
        self.controls = {name: control.build() for name, control in controls.items()}
        self.image = widgets.Image(format="jpeg", layout={"max_width": "100%", "margin": "0"})
        self.message, self.caption = widgets.HTML(), widgets.HTML()
        self.set(**start)
        for control in self.controls.values():
            control.observe(self._changed, "value")
        rows = [
            spec.row(self.controls[name], partial(self._offer, name))
            for name, spec in controls.items()
        ]
        if "row" in controls:
            rows.append(self.button("Find a telling pixel", self.find_pixel))
        if self.shown.picture and self.shown.results:
            rows.append(self.button("Save at full size", self.save))
        top = widgets.HBox(rows, layout={"flex_flow": "row wrap"})
        self.box = live_box(top, self.message, self.image, self.caption)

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
        self.shown = self.view(self.colours, **values)
        sheet = figure(*self.shown.panels)
        self.image.value, self.image.layout.width = sheet.jpeg, f"{sheet.shown_width}px"
        preview = self.shown.picture.remark if self.shown.picture else ""
        note = f"{self.shown.note} {preview}".strip()
        self.caption.value = f"<p>{escape(note)}</p><pre>{escape(self.shown.call)}</pre>"
        self.busy = True
        for name, limit in self.shown.limits.items():
            self.controls[name].max = limit
        if at_end and slider is not None:
            slider.value = slider.max
        self.busy = False
        text = f"{fill(note, 100)}\n\n{self.shown.call}".strip()
        self.saved.update(sheet._repr_mimebundle_(), ({"text/plain": text}, {}))

    def _offer(self, name: str, value: Any) -> None:
        self.attempt(lambda: self.set(**{name: value}))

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
        self.message.value = status(text, error)

    def button(self, text: str, action: Callable[[], str | None]) -> widgets.Button:
        """Make a button that attempts `action`."""
        button = widgets.Button(description=text)
        button.on_click(lambda _: self.attempt(action))
        return button

    def save(self) -> str:
        """Run the call on the full-size picture, and save its labels and painted picture."""
        if self.shown.picture is None:
            raise ValueError("This explorer has no picture to save.")
        self._say("Segmenting the full-size picture…")
        paths = save_results(self.shown.picture, self.shown.code, list(self.shown.results))
        return f"Saved {', '.join(map(str, paths))}"

    def find_pixel(self) -> str | None:
        """Jump to a pixel whose label is not the one that its own colour would give it."""
        rows, columns = np.nonzero(np.asarray(self.shown.interesting))
        if len(rows) == 0:
            return "Every pixel has the label that its own colour gives it. Raise λ or the pass."
        at = np.random.default_rng().integers(len(rows))
        self.set(row=rows[at], column=columns[at])
        return None

    def _ipython_display_(self) -> None:
        self.saved.show_after(self.box)


def explorer(**controls: Control) -> Callable[[Callable[..., Shown]], Callable[..., Explorer]]:
    """Make an explorer of a view, which takes `Colours` and one argument for each control.

    The explorer takes the controls' starting values as keywords.
    """

    def decorate(view: Callable[..., Shown]) -> Callable[..., Explorer]:
        def start(**values: Any) -> Explorer:
            return Explorer(view, controls, values)

        keyword = inspect.Parameter.KEYWORD_ONLY
        named = [inspect.Parameter(name, keyword, default=c.value) for name, c in controls.items()]
        start.__name__, start.__doc__ = view.__name__, view.__doc__
        start.__signature__ = inspect.Signature(named)  # type: ignore[attr-defined]
        return start

    return decorate
