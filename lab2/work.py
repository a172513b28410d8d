"""Long jobs: cut them into blocks, share the blocks among cores, and show progress."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

BLOCK = 1 << 16  # array elements that stay in a core's cache from one NumPy call to the next
CORES = min(os.cpu_count() or 1, 4)  # further threads would only queue for the interpreter
PATIENCE = 2.0  # seconds before progress shows

_pool = ThreadPoolExecutor(CORES)  # starts no thread until it is needed


def blocks(count: int, width: int = 1, size: int = BLOCK) -> list[slice]:
    """Cut `count` items of `width` elements each into even slices of about `size` elements."""
    if count * width <= size:
        return [slice(0, count)] if count else []
    pieces = -(-count * width // size)
    step = -(-count // pieces)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def in_parallel(job: Callable[[Item], object], items: Sequence[Item]) -> None:
    """Run `job` on every item. NumPy releases the interpreter, so the threads overlap."""
    todo = iter(items)

    def drain() -> None:
        try:
            for item in todo:
                job(item)
        finally:  # after an error or Ctrl-C, leave the other threads nothing to do
            list(todo)

    helpers = [_pool.submit(drain) for _ in range(min(CORES, len(items)) - 1)]
    drain()
    for helper in helpers:
        if not helper.cancel():
            helper.result()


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
