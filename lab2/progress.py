"""Say how far a long job has got, to people but not to pipes."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

PATIENCE = 2.0  # seconds before progress shows


def _status_line(text: str) -> None:
    """Overwrite one line of a terminal or notebook. Pipes and log files get nothing."""
    if "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty()):
        print(f"\r{text:<60}\r", end="", file=sys.stderr, flush=True)


reporter: ContextVar[Callable[[str], None]] = ContextVar("reporter", default=_status_line)


def with_progress(items: Iterable[Item], describe: Callable[[Item], str]) -> Iterator[Item]:
    """Yield `items`, and once that has taken a while, keep saying how far it has got."""
    due, shown = time.monotonic() + PATIENCE, False
    try:
        for item in items:
            if time.monotonic() >= due:
                reporter.get()(describe(item))
                due, shown = time.monotonic() + 0.25, True
            yield item
    finally:
        if shown:
            reporter.get()("")
