"""The kinds of control that an explorer can have."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ipywidgets as widgets

from ..arguments import as_choice, as_count, as_number
from ..io.samples import PICTURES
from .pictures import SCENES, as_picture

Offer = Callable[[Any], None]  # gives a control a value as the user would, so that errors show


def _look(label: str, width: int = 330) -> dict[str, Any]:
    return {
        "description": label,
        "layout": {"width": f"{width}px"},
        "style": {"description_width": "85px"},
    }


@dataclass(frozen=True)
class Control:
    """A recipe for a widget, with its label and starting value."""

    label: str
    value: Any

    def build(self) -> Any:
        """Make the widget."""
        raise NotImplementedError

    def put(self, widget: Any, value: Any) -> None:
        """Set the widget's value, or refuse one that it cannot show."""
        raise NotImplementedError

    def row(self, widget: Any, offer: Offer) -> Any:
        """Return the widget with anything that goes beside it."""
        return widget


@dataclass(frozen=True)
class Slider(Control):
    """A number. It is whole if `step` is."""

    low: float
    high: float
    step: float = 1

    def build(self) -> Any:
        kind = widgets.IntSlider if isinstance(self.step, int) else widgets.FloatSlider
        return kind(self.value, min=self.low, max=self.high, step=self.step, **_look(self.label))

    def put(self, widget: Any, value: Any) -> None:
        check = as_count if isinstance(self.step, int) else as_number
        value = check(value, self.label, self.low, self.high)
        widget.max = max(widget.max, value)  # the next draw sets the true end
        widget.value = value


@dataclass(frozen=True)
class Steps(Slider):
    """The iteration, with a play button."""

    def row(self, widget: Any, offer: Offer) -> Any:
        play = widgets.Play(
            widget.value, min=widget.min, max=widget.max, interval=300, show_repeat=False
        )
        widgets.dlink((widget, "max"), (play, "max"))
        widgets.jslink((widget, "value"), (play, "value"))
        return widgets.HBox([widget, play])


@dataclass(frozen=True)
class Choice(Control):
    """One of a few names."""

    options: tuple[str, ...]

    def build(self) -> Any:
        return widgets.Dropdown(options=self.options, value=self.value, **_look(self.label))

    def put(self, widget: Any, value: Any) -> None:
        widget.value = as_choice(value, self.label, self.options)


class Picker(Control):
    """A bundled picture, a scene, or one's own: uploaded, or given as a path or an array."""

    def build(self) -> Any:
        options = [(name, as_picture(name)) for name in (*PICTURES, *SCENES)]
        return widgets.Dropdown(
            options=options, value=as_picture(self.value), **_look(self.label, 220)
        )

    def put(self, widget: Any, value: Any) -> None:
        picture, stock = as_picture(value), widget.options[: len(PICTURES) + len(SCENES)]
        if picture not in [option for _, option in widget.options]:
            widget.options = (*stock, (picture.name, picture))  # in place of any earlier upload
        widget.value = picture

    def row(self, widget: Any, offer: Offer) -> Any:
        upload = widgets.FileUpload(description="Upload", layout={"width": "106px"})

        def receive(change: Any) -> None:
            for sent in change.new:
                file = io.BytesIO(sent["content"])
                file.name = sent["name"]
                offer(file)

        upload.observe(receive, "value")
        return widgets.HBox([widget, upload])
