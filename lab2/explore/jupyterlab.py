"""All that depends on the structure and styles of JupyterLab's page."""

from html import escape
from threading import Timer
from typing import Any

import ipywidgets as widgets
from IPython.display import display

Output = tuple[dict[str, Any], dict[str, Any]]  # a display's data and metadata

# Widgets are not saved with a notebook, so two plain outputs follow them with the same picture
# and call. This style lives in a widget: it hides those two only while the widget is there.
STYLE = """<style>
.jp-OutputArea-child:has(.lab2-live) + *,
.jp-OutputArea-child:has(.lab2-live) + * + * {display: none}
.lab2-live .widget-html-content {line-height: 1.4}
.lab2-live pre {margin: 0; padding: 6px; white-space: pre-wrap; user-select: all;
  background: var(--jp-layout-color2, #eee); font-size: 12px}
</style>"""


def status(text: str, error: bool) -> str:
    """Return the HTML of a message beside the sliders."""
    style = "color: var(--jp-error-color1, #b00)" if error else ""
    return text and f'<b role="status" style="{style}">{escape(text)}</b>'


def live_box(*parts: Any) -> widgets.VBox:
    """Stack widgets in a box that hides the plain outputs after it."""
    return widgets.VBox([*parts, widgets.HTML(STYLE)], _dom_classes=["lab2-live"])


class PlainOutputs:
    """The picture and the call that a saved notebook keeps, wherever an explorer is on show."""

    def __init__(self) -> None:
        self.outputs: tuple[Output, ...] = ()
        self.handles: list[list[Any]] = []
        self.pause = Timer(0, self._send)

    def show_after(self, box: widgets.VBox) -> None:
        """Display a live box, and then the plain outputs."""
        live = {**box._repr_mimebundle_(), "text/plain": "Run this cell to get the sliders."}
        display(live, raw=True)
        self.handles.append(
            [display(d, metadata=m, raw=True, display_id=True) for d, m in self.outputs]
        )

    def update(self, picture: Output, call: Output) -> None:
        """Replace them after a pause, so as not to compete with the live picture."""
        self.outputs = picture, call
        if self.handles:
            self.pause.cancel()
            self.pause = Timer(0.25, self._send)
            self.pause.start()

    def _send(self) -> None:
        for handles in self.handles:
            for handle, (data, metadata) in zip(handles, self.outputs, strict=True):
                handle.update(data, metadata=metadata, raw=True)
