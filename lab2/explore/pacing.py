"""Share the kernel between the user's moves and guesses at their next, and cut long runs short."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from math import inf
from typing import Any, Generic, Protocol, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

BUDGET = 1_500_000  # pixels: each cache keeps results for this many, and always its latest
MOST_LABELS = 500_000_000  # in the steps of one run. Past that, it keeps every other step.


class Preempted(Exception):
    """A guess must stop, because a real move is waiting."""


@dataclass
class Turn:
    """One holder's use of the caches, which only one thread may touch at a time."""

    guessing: bool = False
    deadline: float = inf
    unfinished: bool = False  # a run was cut short at the deadline


_desk, _waiting, _turns = threading.RLock(), set[object](), [Turn()]


@contextmanager
def turn(seconds: float = inf, *, guessing: bool = False) -> Iterator[Turn]:
    """Take a turn, in which runs stop after `seconds`. A guess ends when a real move asks."""
    ticket = object()
    if not guessing:
        _waiting.add(ticket)
    try:
        with _desk:
            _waiting.discard(ticket)
            _turns.append(Turn(guessing, time.monotonic() + seconds))
            try:
                give_way()
                yield _turns[-1]
            finally:
                _turns.pop()
    finally:
        _waiting.discard(ticket)


def give_way() -> None:
    """Raise `Preempted` in a guess, if a real move is waiting."""
    if _turns[-1].guessing and _waiting:
        raise Preempted


class Step(Protocol):
    @property
    def iteration(self) -> int: ...


AnyStep = TypeVar("AnyStep", bound=Step)


class Replay(Generic[AnyStep]):
    """A method's steps, each computed when first asked for, and then kept."""

    def __init__(self, start: Callable[[], Iterator[AnyStep]], pixels: int = 0) -> None:
        self.start, self.pixels, self.source = start, pixels, start()
        self.steps, self.stride, self.done = [next(self.source)], 1, False

    def until(self, iteration: float = inf, *, patient: bool = False) -> list[AnyStep]:
        """Return the steps up to `iteration`, the run's end or, unless `patient`, the deadline."""
        now, known = _turns[-1], self.steps[-1].iteration
        while not self.done and self.steps[-1].iteration < iteration:
            give_way()
            if not patient and self.steps[-1].iteration > known and time.monotonic() > now.deadline:
                now.unfinished = True
                break
            self._advance()
        return [step for step in self.steps if step.iteration <= iteration]

    def _advance(self) -> None:
        last = self.steps[-1].iteration
        try:
            step = next((step for step in self.source if step.iteration > last), None)
        except BaseException:  # an interrupted generator cannot go on, so it will catch up afresh
            self.source = self.start()
            raise
        if step is None:
            self.done = True
            return
        self.stride *= 1 + (len(self.steps) > 2 and len(self.steps) * self.pixels > MOST_LABELS)
        self.steps = [*(kept for kept in self.steps if kept.iteration % self.stride == 0), step]


def per_picture(function: Function) -> Function:
    """Cache a function whose first argument has `.pixels`. The larger, the fewer are kept."""
    kept: OrderedDict[tuple[Any, ...], Any] = OrderedDict()

    @wraps(function)
    def cached(*key: Any) -> Any:
        if key not in kept:
            give_way()
            while kept and sum(max(k[0].pixels, BUDGET // 16) for k in [*kept, key]) > BUDGET:
                kept.popitem(last=False)
            kept[key] = function(*key)
        kept.move_to_end(key)
        return kept[key]

    return cached  # type: ignore[return-value]
