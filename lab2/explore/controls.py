"""The kinds of control that an explorer can have. It holds the values; widgets show them."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from math import isclose
from typing import Any

import ipywidgets as widgets
import numpy as np

from ..arguments import MAX_PIXELS, as_array, as_choice, as_count, as_number
from .pictures import PREVIEW, STOCK, Picture, as_picture
from .uploading import uploads


@dataclass(frozen=True)
class Control:
    """A setting: its label, its default, and the settings that go back to theirs when it moves."""

    label: str
    value: Any
    _: KW_ONLY
    resets: tuple[str, ...] = ()
    sets: Callable[[Any], Mapping[str, Any]] | None = None  # other settings that follow its value
    needs: Callable[[dict[str, Any]], object] | None = None  # it shows only if this holds

    def check(self, value: Any) -> Any:
        """Return a value in the form that views take, or refuse it."""
        raise NotImplementedError

    def literal(self, value: Any) -> str:
        """Return the code for a value."""
        return repr(value)

    def build(self) -> Any:
        """Make the widget, if it has one."""

    def row(self, widget: Any) -> Any:
        """Return the widget with anything that goes beside it."""
        return widget

    def mirror(self, widget: Any, value: Any, limit: Any) -> None:
        """Make the widget show a value, within the limit that the view has set, if any."""
        widget.value = value

    def read(self, widget: Any) -> Any:
        """Return the value that the user means."""
        return widget.value

    def neighbours(self, value: Any, limit: Any) -> list[Any]:
        """Return the values one key press away."""
        return []

    def _look(self, width: int) -> dict[str, Any]:
        return {
            "description": self.label,
            "layout": {"width": f"{width + 7 * len(self.label)}px"},
            "style": {"description_width": "initial"},
        }


@dataclass(frozen=True)
class Slider(Control):
    """A number. It is whole if `step` is."""

    low: float
    high: float
    step: float = 1

    def check(self, value: Any) -> Any:
        if isinstance(self.step, int):
            return as_count(value, self.label, self.low, self.high)
        return round(
            as_number(value, self.label, self.low, self.high), 6
        )  # browsers send 1.2500002

    def build(self) -> Any:
        kind = widgets.IntSlider if isinstance(self.step, int) else widgets.FloatSlider
        return kind(self.value, min=self.low, max=self.high, step=self.step, **self._look(195))

    def mirror(self, widget: Any, value: Any, limit: Any) -> None:
        # In one message, the page may clamp the value to the old end, and report that as a move.
        widget.max = self.high if limit is None else max(limit, self.low)
        if not isclose(widget.value, value, abs_tol=1e-6):
            widget.value = min(value, widget.max)

    def neighbours(self, value: Any, limit: Any) -> list[Any]:
        high = self.high if limit is None else limit
        steps = (round(min(value, high) + step, 6) for step in (self.step, -self.step))
        return [near for near in steps if self.low <= near <= high]


@dataclass(frozen=True)
class Steps(Slider):
    """The iteration, with a play button. Left at the end of one run, it is at the end of any."""

    def row(self, widget: Any) -> Any:
        play = widgets.Play(
            widget.value,
            min=widget.min,
            max=widget.max,
            interval=700,
            show_repeat=False,
            layout={"width": "68px"},
        )
        widgets.dlink((widget, "max"), (play, "max"))
        for source, target in (widget, play), (play, widget):  # a link in the page would echo late
            widgets.dlink((source, "value"), (target, "value"))
        return widgets.HBox([widget, play])

    def read(self, widget: Any) -> Any:
        return self.high if widget.value == widget.max else widget.value

    def neighbours(self, value: Any, limit: Any) -> list[Any]:
        return [self.high if near == limit else near for near in super().neighbours(value, limit)]


@dataclass(frozen=True)
class Choice(Control):
    """One of a few names. A view's limit is those that it can offer, its default first."""

    options: tuple[str, ...]

    def check(self, value: Any) -> Any:
        value = ", ".join(map(str, value)) if isinstance(value, tuple | list) else value
        return as_choice(value, self.label, self.options)

    def build(self) -> Any:
        width = 55 + 7 * min(max(map(len, self.options)), 22)
        return widgets.Dropdown(options=self.options, value=self.value, **self._look(width))

    def mirror(self, widget: Any, value: Any, limit: Any) -> None:
        with widget.hold_sync():
            widget.options = options = limit or self.options
            widget.value = value if value in options else options[0]


class Size(Control):
    """The most pixels to work on."""

    def check(self, value: Any) -> Any:
        whole = isinstance(value, str) and as_choice(value, "pixels", ("all",))
        return "all" if whole else as_count(value, "pixels", 1, MAX_PIXELS)

    def build(self) -> Any:
        return widgets.Dropdown(**self._look(120))

    def mirror(self, widget: Any, value: Any, limit: Any) -> None:
        sizes = sorted({PREVIEW, 500_000, 2_000_000, value} - {"all"})
        with widget.hold_sync():
            widget.options = (*((f"{n / 1e6:g} MP", n) for n in sizes), ("all", "all"))
            widget.value = value


class Picker(Control):
    """A bundled picture, a scene, or one's own: uploaded, or given as a path or an array."""

    def check(self, value: Any) -> Picture:
        return as_picture(value)

    def literal(self, value: Picture) -> str:
        return value.source.removeprefix("img = ") if value.given is None else repr(value.given)

    def build(self) -> Any:
        return widgets.Dropdown(**self._look(140))

    def mirror(self, widget: Any, value: Picture, limit: Any) -> None:
        listed = [*STOCK, *uploads()]
        others = {name: one for name, one in widget.options if isinstance(one, Picture)}
        others |= {} if value.given in listed else {value.name: value}
        with widget.hold_sync():
            widget.options = (*((path.split("/")[-1], path) for path in listed), *others.items())
            widget.value = value.given if value.given in listed else value


@dataclass(frozen=True)
class Pointed(Control):
    """Numbers that the pointer or a keyword sets, or None. In `shape`, -1 is any length."""

    shape: tuple[int, ...] = ()
    whole: bool = False

    def check(self, value: Any) -> Any:
        if value is None:
            return self.value
        if self.whole and not self.shape:
            return as_count(value, self.label, 0)
        array = as_array(value, self.label)
        array = array[:, None] if array.ndim == 1 and len(self.shape) == 2 else array
        wanted = [
            have if want < 0 else want for want, have in zip(self.shape, array.shape, strict=False)
        ]
        if array.ndim != len(self.shape) or list(array.shape) != wanted:
            shape = str(self.shape).replace("-1", "n")
            raise ValueError(f"{self.label} must have shape {shape}, not {np.shape(value)}.")
        numbers = array.astype(int if self.whole else float).tolist()
        return tuple(map(tuple, numbers)) if array.ndim == 2 else tuple(numbers)

    def literal(self, value: Any) -> str:
        return repr(np.array(value).tolist() if len(self.shape) == 2 else value)
