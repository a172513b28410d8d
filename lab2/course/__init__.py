"""The assignments: starter files, marks, the hand-in and the gradebook."""

from typing import Any

from .answers import answer

__all__ = ["answer", "check"]


def __getattr__(name: str) -> Any:
    """Import the rubrics only when wanted: a solution's own process has no use for them."""
    if name != "check":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .marking.marks import check

    return check
