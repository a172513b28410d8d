"""The one mechanism behind every explorer: settings in, a figure and its call out."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from html import escape
from math import inf
from typing import Any
from weakref import WeakSet

import ipywidgets as widgets
import numpy as np

from ..progress import reporter
from . import pointing
from .colours import Colours
from .controls import Control, Slider
from .drawing import Drawing, View, draw
from .frontends import PlainOutputs
from .pacing import Preempted, turn
from .pictures import PREVIEW
from .saving import save_results
from .settings import Settings, Values
from .shown import Shown
from .stage import Stage
from .uploading import keep_upload

FIRST_LOOK, NEXT_LOOK = 0.04, 0.5  # seconds of a long run before its steps so far are shown
PAUSE = 0.25  # seconds of rest before the saved picture and the hover values follow
_everyone: WeakSet["Explorer"] = WeakSet()


class Explorer:
    """Sliders around a view. Leave one as a cell's last line to show it."""

    guesses = True  # whether to draw the neighbouring settings while the user looks

    def __init__(self, name: str, view: View, specs: Mapping[str, Control], start: Values) -> None:
        self.name, self.view, self.specs, self.rules = name, view, specs, Settings(specs)
        self.controls = {key: w for key, spec in specs.items() if (w := spec.build()) is not None}
        self.stage, self.message, self.saved = Stage(), widgets.HTML(), PlainOutputs()
        self.ahead: dict[tuple[Any, ...], Drawing] = {}  # the guesses, by their values
        self.mirroring = False  # while the code, not the user, moves the controls
        self.viewers, self.last_moved = 0, ""
        self.rows = {key: specs[key].row(widget) for key, widget in self.controls.items()}
        with turn():
            self._show(draw(view, Colours(), self.rules.after(self.rules.defaults, start)))
            self._mirror()
        for key, widget in self.controls.items():
            widget.observe(partial(self._moved, key), "value")
        self.stage.on_msg(lambda _, sent, buffers: self._hear(**sent))
        self.box = self.saved.live_box(*self._bars(), self.message, self.stage)
        _everyone.add(self)

    def _bars(self) -> list[widgets.HBox]:
        """Lay out menus and buttons above, and the sliders next to the picture."""
        sliders = [row for key, row in self.rows.items() if isinstance(self.specs[key], Slider)]
        menus = [row for row in self.rows.values() if row not in sliders]
        if "picture" in self.specs:
            upload = widgets.FileUpload(description="Upload", layout={"width": "auto"})
            upload.observe(lambda _: self.attempt(partial(self._receive, upload)), "value")
            menus.insert(menus.index(self.rows["picture"]) + 1, upload)
        for text, action, wanted in [
            ("Find a telling pixel", self.find_pixel, self.shown.telling),
            (
                "Clear",
                self.clear,
                any(key in self.specs and not self.rules.defaults[key] for key in pointing.CLEARED),
            ),
            ("Save at full size", self.save, self.shown.picture and self.shown.results),
        ]:
            if wanted:
                menus.append(button := widgets.Button(description=text, layout={"width": "auto"}))
                button.on_click(lambda _, action=action: self.attempt(action))
        return [widgets.HBox(bar, layout={"flex_flow": "row wrap"}) for bar in (menus, sliders)]

    @property
    def shown(self) -> Shown:
        """What the view last gave."""
        return self.drawing.shown

    @property
    def settings(self) -> str:
        """The line of code that brings these settings back."""
        return f"explore.{self.name}({', '.join(self._keywords())})"

    def _keywords(self) -> list[str]:
        return self.rules.keywords(self.values)

    def set(self, **changes: Any) -> None:
        """Change settings, and draw. If that fails, nothing has changed."""
        with turn():
            try:
                values = self.rules.after(self.values, changes)
                seconds = FIRST_LOOK if self.viewers else inf
                drawing = self.ahead.get(tuple(values.values()))
                while not drawing or drawing.unfinished:
                    if drawing:
                        self._show(drawing)
                    self.stage.working = True
                    drawing = draw(self.view, self.drawing.colours, values, seconds)
                    seconds = NEXT_LOOK
                self._show(drawing)
            finally:
                self.stage.working = False
                self._mirror()
                self._rest()

    def _show(self, drawing: Drawing) -> None:
        self.drawing, self.values = drawing, drawing.values
        self.ahead.clear()
        again = f"# These settings again:\n{self.settings}"
        live = [pointing.is_live(panel, self.values) for panel in drawing.panels]
        self.stage.show(drawing.sheet, drawing.panels, live, drawing.caption(again))
        self.saved.outputs = partial(drawing.outputs, again)

    def offers(self, key: str) -> bool:
        """Whether a control has any use with the other settings as they are."""
        needs, limit = self.specs[key].needs, self.drawing.limits.get(key)
        no_choice = isinstance(limit, tuple) and len(limit) == 1
        return not no_choice and bool(not needs or needs(self.values))

    def _mirror(self) -> None:
        """Make the widgets show the values."""
        self.mirroring = True
        try:
            for key, widget in self.controls.items():
                spec, limit = self.specs[key], self.drawing.limits.get(key)
                spec.mirror(widget, self.values[key], limit)
                if isinstance(spec, Slider):  # it keeps its room, so that the picture stays put
                    self.rows[key].layout.visibility = None if self.offers(key) else "hidden"
                else:
                    self.rows[key].layout.display = None if self.offers(key) else "none"
        finally:
            self.mirroring = False

    def _rest(self) -> None:
        """While the user looks, bring the slower outputs up to date, and guess their next move."""
        drawing = self.drawing

        def follow() -> None:
            with turn():
                if self.drawing is drawing:
                    self.stage.send_layers(drawing.panels)
                    self.saved.send()

        if self.viewers or self.saved.handles:
            threading.Timer(PAUSE, follow).start()
        small = not drawing.shown.picture or drawing.shown.picture.pixels <= PREVIEW
        if self.viewers and self.guesses and small:
            threading.Thread(target=self.guess, args=[drawing], daemon=True).start()

    def _neighbours(self, drawing: Drawing) -> Iterator[tuple[str, Any]]:
        """Yield the changes that are one key press away, the likeliest first."""
        for key in sorted(self.rows, key=lambda key: key != self.last_moved):
            near = self.specs[key].neighbours(drawing.values[key], drawing.limits.get(key))
            yield from ((key, value) for value in near if self.offers(key))

    def guess(self, drawing: Drawing) -> None:
        """Draw the settings next to those on show, until a real move comes."""
        todo = list(self._neighbours(drawing))
        time.sleep(0.03)  # the picture goes out first
        while todo and self.drawing is drawing and self.viewers:
            try:
                with turn(guessing=True), suppress(ValueError):  # the real move will say why
                    key, value = todo[0]
                    values, slider = self.rules.after(self.values, {key: value}), self.controls[key]
                    if self.drawing is drawing and tuple(values.values()) not in self.ahead:
                        guess = self.ahead[tuple(values.values())] = draw(
                            self.view, self.drawing.colours, values, guessing=True
                        )
                        self.stage.send_ahead(slider, min(value, slider.max), guess.sheet)
                del todo[0]
            except Preempted:  # its steps so far are kept
                time.sleep(0.01)

    def _moved(self, key: str, change: Any) -> None:
        if not self.mirroring:
            self.last_moved, value = key, self.specs[key].read(change.owner)
            self.attempt(lambda: self.set(**{key: value}))

    def _hear(self, event: str, **sent: Any) -> None:
        """Act on a message from the stage."""
        if event == "point":
            self.attempt(lambda: self.point(**sent))
        elif event == "clear":
            self.attempt(self.clear)
        elif event == "gone":
            self.viewers = max(0, self.viewers - 1)
            self.ahead.clear()
        else:
            self.viewers, self.saved.tagged = self.viewers + 1, not sent["known"]
            self._rest()

    def _receive(self, upload: widgets.FileUpload) -> str:
        if not upload.value:
            return ""
        (sent,), upload.value = upload.value, ()  # so that it can take the same file again
        paths = keep_upload(sent["name"], bytes(sent["content"]))
        with turn():
            for explorer in _everyone:
                explorer._mirror()
        self.set(picture=paths[0])
        return f"Its {len(paths)} images are in the picture menu." * (len(paths) > 1)

    def attempt(self, action: Callable[[], str | None]) -> None:
        """Act on a click or drag. Progress, the outcome or the error shows by the sliders."""
        token = reporter.set(self._say)
        try:
            self._say(action() or "")
        except Exception as error:  # Jupyter would hide it, and leave the old picture up
            self._say(f"That did not work: {str(error) or type(error).__name__}", "lab2-error")
        except KeyboardInterrupt:
            self._say("Interrupted.", "lab2-error")
        finally:
            reporter.reset(token)

    def _say(self, text: str, style: str = "") -> None:
        self.message.value = text and f'<b role="status" class="{style}">{escape(text)}</b>'

    def point(self, panel: int, at: list[float], corner: list[float] | None = None) -> None:
        """Click `at` (x, y) in a panel, or drag a box from there to `corner`."""
        self.set(
            **pointing.meaning(self.shown, self.drawing.panels[panel], self.values, at, corner)
        )

    def clear(self) -> None:
        """Forget the pixel, the box and the means that were pointed at."""
        keys = [*pointing.CLEARED, *["iteration"] * bool(self.values.get("means"))]
        self.set(**{key: self.rules.defaults[key] for key in keys if key in self.specs})

    def find_pixel(self) -> str | None:
        """Jump to a pixel whose neighbours decide its label."""
        with turn():
            places = np.argwhere(self.shown.telling() if self.shown.telling else [])
        if len(places) == 0:
            return "No pixel's label depends on its neighbours here. Raise λ or the pass."
        row, column = np.random.default_rng().choice(places)
        self.set(row=row, column=column)
        return None

    def save(self) -> str:
        """Carry the labels on show to the picture's full size, and write them to `results`."""
        self._say("Saving…")
        names = ", ".join(path.as_posix() for path in save_results(self.shown))
        return f"Saved {names}, with pictures and code under the same names."

    def _ipython_display_(self) -> None:
        self.saved.show_after(self.box)
