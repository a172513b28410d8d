"""Make an explorer of a view."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from .controls import Control, Picker, Size
from .drawing import call_view
from .pictures import PREVIEW
from .pointing import CLEARED
from .shown import Shown
from .widget import Explorer

View = Callable[..., Shown]

SIZE = Size(
    "size",
    PREVIEW,
    resets=("row", "column", "box"),
    needs=lambda values: values["picture"].full.size > 3 * PREVIEW,
)


def picker(default: str) -> Picker:
    """Return the control of the picture."""
    return Picker("picture", default, resets=(*CLEARED, "pixels", "iteration"))


def explorer(*graded: str, **controls: Control) -> Callable[[View], Callable[..., Explorer]]:
    """Decorate a view, which names the controls whose values it takes, and `colours` if wanted.

    The explorer takes the controls' starting values as keywords. Given `mine`, a function or a
    file, it shows that code's version of the functions `graded` beside ours.
    """
    if "picture" in controls:
        controls = {"picture": controls["picture"], "pixels": SIZE} | controls

    def decorate(view: View) -> Callable[..., Explorer]:
        name = view.__name__.lstrip("_")

        def start(*, mine: Any = None, **values: Any) -> Explorer:
            if mine is None:
                return Explorer(name, partial(call_view, view), controls, values)
            from .mine import OwnCode  # here, as it loads the marker

            return OwnCode(name, graded, controls, mine, values)

        defaults = {key: control.value for key, control in controls.items()}
        named = [
            inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=value)
            for key, value in (defaults | ({"mine": None} if graded else {})).items()
        ]
        start.__name__, start.__doc__ = name, view.__doc__
        start.__signature__ = inspect.Signature(named)  # type: ignore[attr-defined]
        return start

    return decorate
