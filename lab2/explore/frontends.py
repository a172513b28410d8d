"""All that depends on the page around an explorer: how its picture shows once, and is saved.

Widgets are not saved with a notebook, so two plain outputs follow them with the same picture and
call. The style that hides those two lives in a widget, so it lasts only while that is there.
"""

from collections.abc import Callable
from html import escape
from typing import Any
from uuid import uuid4

import ipywidgets as widgets
from IPython.display import display

Output = tuple[dict[str, Any], dict[str, Any]]  # a display's data and metadata

OUTPUT = ":is(.jp-OutputArea-child, .output_area)"  # in JupyterLab and Notebook 7; in nbclassic
ACTIVE = ".jp-Cell.jp-mod-active"  # the cell where Run All ends
LIVE = f"{OUTPUT}:has(.lab2-live)"


class PlainOutputs:
    """The picture and the call that a saved notebook keeps, wherever an explorer is on show."""

    def __init__(self) -> None:
        self.outputs: Callable[[], tuple[Output, ...]] = tuple  # made only when they are sent
        self.handles: list[list[Any]] = []
        self.tag = f"lab2-{uuid4().hex}"
        self.tagged = False  # on a page of unknown structure, the outputs carry the tag as HTML

    def live_box(self, *parts: Any) -> widgets.VBox:
        """Stack widgets in a box that hides the plain outputs."""
        style = f"<style>{LIVE} + *, {LIVE} + * + *, .{self.tag} {{display: none}}</style>"
        hidden = widgets.HTML(style, layout={"display": "none"})
        return widgets.VBox([*parts, hidden], _dom_classes=["lab2-live"])

    def show_after(self, box: widgets.VBox) -> None:
        """Display a live box, and then the plain outputs."""
        live = {**box._repr_mimebundle_(), "text/plain": "Run this cell to get the sliders."}
        display(live, raw=True)
        self.handles.append(
            [display(d, metadata=m, raw=True, display_id=True) for d, m in self.outputs()]
        )

    def send(self) -> None:
        """Replace those on show with the latest `outputs`."""
        for handles in self.handles:
            for handle, (data, metadata) in zip(handles, self.outputs(), strict=True):
                data = data | {"text/html": self._as_html(data)} if self.tagged else data
                handle.update(data, metadata=metadata, raw=True)

    def _as_html(self, data: dict[str, Any]) -> str:
        if "image/jpeg" in data:
            return f'<img class="{self.tag}" src="data:image/jpeg;base64,{data["image/jpeg"]}">'
        return f'<pre class="{self.tag}">{escape(data["text/plain"])}</pre>'
