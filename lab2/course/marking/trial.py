"""What a check works with: a way to call the function, and a way to say what is wrong."""

import pickle
import time
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arguments import Array
from .solution import Failed, Solution

# The graded functions that each may call. Right versions of them are put beneath it.
BENEATH = {
    "mean_shift_clustering": ["get_bin_seeds", "mean_shift_single_seed"],
    "k_means_segmentation": ["k_means_clustering", "smoothing", "RGBtoLab"],
    "mean_shift_segmentation": ["mean_shift_clustering", "smoothing", "RGBtoLab"],
    "segICM": ["segKmeans"],
    "segBayes": ["segKmeans"],
}
NOT_TRIED = "This was not tried, after the calls that did not finish."


class Fault(Exception):
    """A property does not hold on the last call. The message is the evidence."""


class Advice(Fault):
    """A fault that costs nothing, as the handout does not ask for what is missing."""

    def __init__(self, title: str, evidence: object) -> None:
        super().__init__(evidence)
        self.title = title


class Stopped(Fault):
    """The call crashed, or did not finish."""


class NoMarks(Exception):
    """The function is unwritten, or leaves its work to a library."""

    def __init__(self, status: str, why: str) -> None:
        super().__init__(why)
        self.status = status


class Trial:
    """Calls one function of a solution, and remembers its answers."""

    def __init__(self, solution: Solution, name: str, seed: int, style: str = "usual") -> None:
        self.solution, self.name, self.seed, self.style = solution, name, seed, style
        self.answers: dict[bytes, Any] = {}
        self.last: tuple[Any, ...] = ()  # the arguments of the latest call
        self.calls: set[tuple[str, str]] = set()  # to the functions beneath, with their dtypes
        self.lost = 0.0  # seconds spent on calls that hung or died
        self.pace = 0.0  # the most seconds that it has taken for each value of its input

    def rng(self, *salt: int) -> np.random.Generator:
        """Return a generator that depends only on the marker's seed and on `salt`."""
        return np.random.default_rng([self.seed, *salt])

    def __call__(self, *args: Any, patient: bool = True) -> Any:
        """Return the function's result as lists and numbers, or raise `Fault`.

        Where a hang would cost no marks, be im`patient`: its earlier calls then set the limit.
        """
        self.last, key = args, pickle.dumps([np.asarray(a).tolist() for a in args])
        key += np.asarray(args[0]).dtype.char.encode()
        if key not in self.answers:
            self.answers[key] = self._call(args, zlib.crc32(key, self.seed), patient)
        if isinstance(self.answers[key], Fault):
            raise self.answers[key]
        return self.answers[key]

    def _call(self, args: tuple[Any, ...], seed: int, patient: bool) -> Any:
        limit, size = self.solution.seconds, max(map(np.size, args))
        if self.lost >= (4 if self.pace else 2) * limit:
            return Stopped(NOT_TRIED)
        if self.pace and not patient:
            limit = min(limit, 0.4 + 10 * self.pace * size)
        start, answer = time.monotonic(), None  # type: float, Any
        try:
            reply = self.solution.call(
                limit,
                seed,
                name=self.name,
                args=list(args),
                beneath=BENEATH.get(self.name, []),
                style=self.style,
                watch=len(self.answers) < 3 or not self.pace,  # watching slows it
            )
            answer = reply["value"]
            pace = (time.monotonic() - start) / size
            self.pace = max(self.pace, pace) if len(self.answers) > 1 else pace  # imports are slow
        except Failed as failure:
            if failure.kind == "NotImplementedError" and not self.answers:
                raise NoMarks("unwritten", str(failure)) from None
            self.lost += limit if failure.kind in ("late", "died") else 0
            reply, answer = failure.reply, Stopped(str(failure))
        if reply.get("borrowed"):
            what = reply["borrowed"][0]
            raise NoMarks("borrowed", f"It leaves the work to {what}. Write the method yourself.")
        self.calls.update(map(tuple, reply.get("calls", [])))
        return answer


@dataclass(frozen=True)
class Check:
    """A property, its share of the function's marks, and a test that raises `Fault` if it fails.

    With a share of 0 it is advice, and its title says what to do.
    """

    share: float
    title: str
    test: Callable[[Trial], object]


@dataclass(frozen=True)
class Rubric:
    """A function's checks, smallest inputs first, and a search for the slip behind a failure."""

    checks: list[Check]
    cause: Callable[[Trial], str | None] = lambda _: None


def require(holds: object, evidence: str) -> None:
    """Raise `Fault` unless something holds."""
    if not holds:
        raise Fault(evidence)


def matching(
    rivals: Mapping[str, Callable[..., Any]], runs: Iterable[Any], share: float = 1
) -> Any:
    """Return the first slip whose test holds on this share of the runs, or None."""
    runs = list(runs)
    for slip, fits in rivals.items():
        if runs and np.mean([bool(fits(*run)) for run in runs]) >= share:
            return slip
    return None


def numbers(value: Any, what: str, finite: bool = True) -> Array:
    """Read part of a result as an array."""
    try:
        array = np.array(value, float)
    except (TypeError, ValueError, OverflowError):
        array = None
    if array is None or value is None:
        raise Fault(f"{what} should be an array of numbers, not {show(value)}.")
    require(not finite or np.isfinite(array).all(), f"There is NaN or infinity in {what}.")
    return array


def parts(result: Any, *names: str) -> list[Any]:
    """Unpack a result into the values that it should hold."""
    if not isinstance(result, list) or len(result) != len(names):
        raise Fault(f"It should return {', '.join(names)}, but returned {show(result)}.")
    return result


def close(got: Any, want: Any, tolerance: float = 0.01) -> bool:
    """Whether two arrays agree in shape and, nearly, in value."""
    return np.shape(got) == np.shape(want) and np.allclose(got, want, rtol=0, atol=tolerance)


def show(value: Any) -> str:
    """Write a value on one short line."""
    if isinstance(value, np.ndarray | np.generic):
        if value.size > 48:
            return f"<{'×'.join(map(str, value.shape))} {value.dtype} array>"
        text = str(np.add(np.round(np.asarray(value, float), 2), 0).tolist())
        return text.replace(".0,", ",").replace(".0]", "]").removesuffix(".0")
    text = repr(value)
    return text if len(text) <= 100 else text[:97] + "..."
