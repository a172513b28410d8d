"""What a view shows for one setting of the controls, and the caption under it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from textwrap import fill
from typing import Any, NamedTuple

from ..arguments import Array
from ..plots import Panel, class_color
from .cloud import Cloud
from .pictures import Picture

IMPORTS = "from lab2 import *\nfrom lab2 import explore, plots"


class Result(NamedTuple):
    """Labels on show, their name in the code, and each class's number in the palette."""

    variable: str
    labels: Array
    palette: Array


@dataclass(frozen=True)
class Table:
    """A sentence, and under it one row for each class."""

    text: str
    columns: Mapping[str, Sequence[str]]
    palette: Array

    @property
    def rows(self) -> list[tuple[str, ...]]:
        """The headings, and then each class's cells."""
        cells = zip(map(str, range(len(self.palette))), *self.columns.values(), strict=True)
        return [("class", *self.columns), *cells]

    @property
    def html(self) -> str:
        """It for the page, with each class's colour."""
        head, *rows = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in self.rows)
        inks = (f'<td style="background: {class_color(number)}"></td>' for number in self.palette)
        body = "".join(f"<tr>{ink}{row}</tr>" for ink, row in zip(inks, rows, strict=True))
        return f"<p>{escape(self.text)}</p><table><tr><td></td>{head}</tr>{body}</table>"

    def __str__(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.rows, strict=True)]
        lines = ("  ".join(map(str.rjust, row, widths)) for row in self.rows)
        return "\n".join([fill(self.text, 100), *lines])


@dataclass(frozen=True)
class Shown:
    """Panels, and what goes with them."""

    panels: Sequence[Panel | Cloud]
    code: str  # makes the results from `img` or from nothing
    results: Mapping[str, Result] = field(default_factory=dict)  # by the method's name
    note: str = ""
    limits: Mapping[str, Any] = field(default_factory=dict)  # controls' ranges, where they vary
    picture: Picture | None = None
    tables: Sequence[Table] = ()
    drawn: str = ""  # the code of the panels that the call draws: by default, the results
    placing: Array | None = None  # the features from which a click takes a starting mean
    telling: Callable[[], Array] | None = None  # marks the pixels worth asking "why?" about

    @property
    def call(self) -> str:
        """Code that makes the results again and draws them, ready to paste."""
        maps = [
            f"plots.classes({result.variable}.reshape(img.shape[:2]), {name!r})"
            for name, result in self.results.items()
        ]
        panels = [self.drawn] if self.drawn else ["plots.picture(img)", *maps]
        listed = ", ".join(panels) if len(panels) < 3 else "\n    " + ",\n    ".join(panels) + "\n"
        lines = [IMPORTS, self.picture and self.picture.code, self.code, f"plots.figure({listed})"]
        return "\n".join(line for line in lines if line)
