"""Results in, panels out. `figure(panel, panel, ...)` puts them side by side."""

from .drawing import Frame, Panel, figure
from .panels import (
    adding,
    class_color,
    class_rgb,
    classes,
    crosses,
    curves,
    heat,
    histogram,
    numbers,
    outlined,
    picture,
    round_up,
    scatter,
)

__all__ = [
    "Frame",
    "Panel",
    "adding",
    "class_color",
    "class_rgb",
    "classes",
    "crosses",
    "curves",
    "figure",
    "heat",
    "histogram",
    "numbers",
    "outlined",
    "picture",
    "round_up",
    "scatter",
]
