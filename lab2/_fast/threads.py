"""Cut long jobs into blocks that fit the cache, and share the blocks among cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from ..arguments import Array

Item = TypeVar("Item")

BLOCK = 1 << 16  # array elements that stay in a core's cache from one NumPy call to the next
ALLOWED = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
CORES = min(ALLOWED or 1, 4)  # further threads would only queue for the interpreter

# In a new process, glibc hands each block's memory back to the system, and faults it in again for
# the next: that can triple a run's time. Once it has seen one large array freed, it keeps them.
np.empty(30 << 20, np.uint8)


@lru_cache(maxsize=1)
def _pool(process: int) -> ThreadPoolExecutor:
    """Return this process's threads. A forked one has none of its parent's to take its jobs."""
    return ThreadPoolExecutor(CORES)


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

    helpers = [_pool(os.getpid()).submit(drain) for _ in range(min(CORES, len(items)) - 1)]
    drain()
    for helper in helpers:
        if not helper.cancel():
            helper.result()


def map_rows(function: Callable[[Array], Array], rows: Array, dtype: Any) -> Array:
    """Return `function(rows)`, for one that keeps the shape and treats each row by itself."""
    result = np.empty(rows.shape, dtype)

    def fill(part: slice) -> None:
        result[part] = function(rows[part])

    in_parallel(fill, blocks(*rows.shape))
    return result
