"""From a view and its settings to the finished picture and caption."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from math import inf
from textwrap import fill

from ..arguments import MAX_PIXELS
from ..plots.drawing import Panel, Sheet, figure
from . import pointing
from .colours import Colours
from .frontends import Output
from .pacing import give_way, turn
from .pictures import sized
from .settings import Values
from .shown import Shown

View = Callable[[Colours, Values], Shown]


def call_view(view: Callable[..., Shown], colours: Colours, values: Values) -> Shown:
    """Call a function with `colours` and the values that it names."""
    given = values | {"colours": colours}
    if "pixels" in values:
        most = MAX_PIXELS if values["pixels"] == "all" else values["pixels"]
        given["picture"] = sized(values["picture"], most)
    return view(**{name: given[name] for name in inspect.signature(view).parameters})


@dataclass(frozen=True)
class Drawing:
    """All that is on show for one setting of the controls."""

    values: Values
    shown: Shown
    panels: list[Panel]
    limits: Values
    sheet: Sheet
    colours: Colours
    unfinished: bool

    @property
    def note(self) -> str:
        """What the caption says first."""
        remark = self.shown.picture.remark if self.shown.picture else ""
        said = ["The run has not ended yet." * self.unfinished, self.shown.note, remark]
        return " ".join(filter(None, said))

    def caption(self, again: str) -> str:
        """Return the live caption's HTML. `again` is the line that gives these settings."""
        return (
            f"<p>{escape(self.note)}</p>{''.join(table.html for table in self.shown.tables)}"
            f"<small>{pointing.hint(self.shown, self.values)}</small>"
            f"<pre>{escape(self.shown.call)}</pre><pre>{escape(again)}</pre>"
        )

    def outputs(self, again: str) -> tuple[Output, Output]:
        """Return the picture and the caption for a saved notebook."""
        parts = [fill(self.note, 100), *map(str, self.shown.tables), self.shown.call, again]
        return self.sheet._repr_mimebundle_(), (
            {"text/plain": "\n\n".join(filter(None, parts))},
            {},
        )


def draw(
    view: View, colours: Colours, values: Values, seconds: float = inf, guessing: bool = False
) -> Drawing:
    """Draw a view, with its runs as far as they get in `seconds`. It changes nothing on show."""
    with turn(seconds, guessing=guessing) as now:
        shown = view(colours := colours.copy(), values)
        give_way()
        panels, limits = pointing.finished(shown, values)
        sheet = figure(*panels)
    return Drawing(values, shown, panels, limits, sheet, colours, now.unfinished)
