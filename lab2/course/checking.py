"""Try one function on its cases, and explain the first failure."""

import io
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from copy import deepcopy
from types import FrameType
from typing import Any

import numpy as np

from ..inputs import as_choice
from .cases import CASES, Case

TRIES = 25


class _TooSlow(BaseException):
    """Not an `Exception`, so that a solution's own `except` cannot swallow it."""


def _show(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_show, value))})"
    if isinstance(value, np.ndarray) and value.dtype.kind in "uif":
        return f"np.{value.dtype}({value.round(3).tolist()})"
    return " ".join(repr(value).split())[:1000]


def _call(function: Callable[..., Any], args: tuple[Any, ...], deadline: float) -> Any:
    """Call a solution quietly on copies of the arguments, and stop it at the deadline."""
    source = getattr(getattr(function, "__code__", None), "co_filename", None)

    def watch(frame: FrameType, event: str, arg: Any) -> Any:
        if frame.f_code.co_filename != source:
            return None
        if time.monotonic() > deadline:
            raise _TooSlow
        return watch

    before = sys.gettrace()
    with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        sys.settrace(watch)
        try:
            return function(*deepcopy(args))
        finally:
            sys.settrace(before)


def _outcome(function: Callable[..., Any], case: Case, deadline: float) -> str | None:
    """Return None if the function passes the case, or else what it did."""
    wrong = None
    for _ in range(TRIES if case.tries else 1):
        try:
            result = _call(function, case.args, deadline)
        except _TooSlow:
            return "no answer within the time limit"
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)[2:]
            own = [frame for frame in frames if frame.filename == frames[0].filename]
            return f"{type(error).__name__}: {error}" + (f" (line {own[-1].lineno})" if own else "")
        try:
            passed = bool(case.accepts(result))
        except (TypeError, ValueError, IndexError, KeyError):  # not even the right shape
            passed = False
        wrong = None if passed else _show(result)
        if passed == (case.tries is any):
            break
    return wrong


def first_failure(name: str, function: Callable[..., Any], seconds: float) -> str | None:
    """Describe the first case that `function` fails, or return None if it passes them all."""
    deadline = time.monotonic() + seconds
    for case in CASES[name]:
        if (actual := _outcome(function, case, deadline)) is not None:
            return (
                f"Input:       {name}{_show(case.args)}\nExpected:    {case.expected}\n"
                f"Actual:      {actual}\nLikely slip: {case.slip}"
            )
    return None


def check(function: Callable[..., Any], name: str | None = None, *, seconds: float = 5) -> None:
    """Print feedback on your own version of a function.

    `name` says which one it is. By default that is the function's own name, less any `my_`.
    """
    name = as_choice(name or function.__name__.removeprefix("my_"), "name", tuple(CASES))
    failure = first_failure(name, function, seconds)
    if failure is None:
        print(f"✓ {name} passes all {len(CASES[name])} checks.")
    elif "\nActual:      NotImplementedError" in failure:
        print(f"{name} is not written yet. Replace the `raise` line, and run this cell again.")
    else:
        print(f"✗ {name} is not right yet.\n{failure}")
