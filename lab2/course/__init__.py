"""Check a solution, and hand the work in."""

from .checking import check

__all__ = ["check"]
