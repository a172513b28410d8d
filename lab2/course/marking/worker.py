"""The process in which a solution runs. It reports what the code returns, and judges nothing.

It reads pickled requests, and answers each with one line of JSON. Run as a script.
"""

import _thread
import concurrent.futures
import faulthandler
import io
import json
import multiprocessing.pool
import os
import pickle
import random
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from importlib import import_module
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

import numpy as np

import lab2
from lab2.course.courses import COURSES, worked, worked_file

PACKAGE, WORKED = lab2.__path__[0] + os.sep, tuple(str(worked_file(c)) for c in COURSES)
GRADED = {name for marks in COURSES.values() for name in marks}
OURS = GRADED | {"accuracy", "covering", "match_labels", "pixel_features"}
OURS |= {name for name in lab2.__all__ if name.endswith("_states")}
LIBRARIES = "sklearn.cluster", "sklearn.mixture", "scipy.cluster", "skimage.segmentation", "faiss"
READY_MADE = {"fit", "partial_fit", "fit_predict", "fit_transform", "train", "replacement_train"}
READY_MADE |= {"k_means", "kmeans", "kmeans2", "mean_shift", "get_bin_seeds"}
READY_MADE |= {"_mean_shift_single_seed", "slic", "quickshift", "felzenszwalb"}
OPENCV = {"kmeans", "meanShift", "CamShift", "pyrMeanShiftFiltering"}
# Names that the courses' own starter code and years knew, and that NumPy has since dropped.
OLD_NUMPY = {"int": int, "float": float, "object": object, "Inf": np.inf, "NaN": np.nan}

space: dict[str, Any] = {}  # the solution's globals
functions: dict[str, Any] = {}
entropy = random.Random(0)


def make_repeatable() -> None:
    """Take every unseeded draw from `entropy`, and run every pool in this process."""
    seed = random.Random.seed

    def seeded(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed(self, entropy.getrandbits(64) if a is None else a, version)

    random.Random.seed = seeded  # type: ignore[method-assign]
    random.seed = random._inst.seed
    np.random.bit_generator.randbits = entropy.getrandbits  # type: ignore[attr-defined]
    os.urandom = random._urandom = entropy.randbytes  # type: ignore[attr-defined]
    multiprocessing.Pool = multiprocessing.pool.ThreadPool  # type: ignore[assignment]
    concurrent.futures.ProcessPoolExecutor = concurrent.futures.ThreadPoolExecutor  # type: ignore[misc,assignment]


def reseed(seed: int) -> None:
    """Restart every source of chance, the clock included."""
    entropy.seed(seed)
    random.seed()
    np.random.seed()  # noqa: NPY002
    start = time.monotonic() - 1e9 - seed % 10**8
    time.time = lambda: time.monotonic() - start


def load(file: str, path: list[str]) -> dict[str, str]:
    """Import a file. Return the graded functions that it has, and the module each comes from."""
    global space
    source, module = Path(file).read_bytes(), ModuleType("submission")
    sys.path[:], module.__file__, sys.modules["submission"] = path, file, module
    vars(np).update(OLD_NUMPY)
    for old in "sklearn.utils._joblib", "sklearn.externals.joblib":
        if old.encode() in source:
            import_module("sklearn")
            sys.modules[old] = import_module("joblib")
    space = vars(module)
    exec(compile(source, file, "exec", dont_inherit=True), space)
    functions.update({name: space[name] for name in GRADED if callable(space.get(name))})
    return {name: str(getattr(f, "__module__", "")) for name, f in functions.items()}


def receive(name: str, pickled: bytes, path: list[str]) -> dict[str, str]:
    """Take one function from a notebook."""
    global space
    sys.path[:] = path
    functions[name] = pickle.loads(pickled)
    space = getattr(functions[name], "__globals__", {})
    return {name: ""}


def right_version(name: str, style: str, calls: list[Any]) -> Callable[..., Any]:
    """Return the package's function, taking any extra arguments that a student's might.

    In the "other" style its result has the other form that the courses allow.
    """
    right = getattr(lab2, name)
    takes = right.__code__.co_varnames[: right.__code__.co_argcount]

    def stand_in(*args: Any, **keywords: Any) -> Any:
        given = dict(zip(takes, args, strict=False))
        spare = [value for key, value in keywords.items() if key not in takes]
        for key in takes[len(args) :]:
            if key in keywords:
                given[key] = keywords[key]
            elif spare and key in takes[: max(2, len(takes) - len(right.__defaults__ or ()))]:
                given[key] = spare.pop(0)  # the student renamed it
        calls.append([name, str(getattr(given.get(takes[0]), "dtype", ""))])
        result = right(**given)
        if style == "other" and name == "segKmeans":
            return result[0] + 1, *result[1:]
        if style == "other" and name.endswith("clustering"):
            return result[0][:, None], result[1]
        return np.array(result) if style == "other" and name == "get_bin_seeds" else result

    return stand_in


@contextmanager
def replaced(stand_ins: dict[str, Any]) -> Iterator[None]:
    """Put functions into the solution for one call, under their own names and as `my_…`."""
    names = {prefix + name: f for name, f in stand_ins.items() for prefix in ("", "my_")}
    before = {name: space[name] for name in names if name in space}
    space.update(names)
    try:
        yield
    finally:
        for name in names:
            space.pop(name, None)
        space.update(before)


@contextmanager
def watching(allowed: Iterable[str], found: list[str]) -> Iterator[None]:
    """List the calls to ready-made methods: a library's, or this package's own."""

    def watch(frame: FrameType, event: str, called: Any) -> None:
        if event == "c_call":
            if called.__name__ in OPENCV and "cv2" in sys.modules:
                found.append(f"cv2.{called.__name__}")
        elif event == "call" and (name := frame.f_code.co_name) in suspects:
            module, file = frame.f_globals.get("__name__", ""), frame.f_code.co_filename
            caller = frame.f_back.f_code.co_filename if frame.f_back else ""
            if module.startswith(LIBRARIES) and name in READY_MADE:
                found.append(f"{'.'.join(module.split('.')[:2])}'s {frame.f_code.co_qualname}")
            elif ours(file) and name in OURS and name not in allowed and not ours(caller):
                found.append(f"this package's own {name}")

    def ours(file: str) -> bool:
        return file.startswith((PACKAGE, *WORKED)) and file not in (space.get("__file__"), __file__)

    suspects = READY_MADE | OURS
    threading.setprofile(watch)
    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(None)
        threading.setprofile(None)


@contextmanager
def echoing(reply: dict[str, Any]) -> Iterator[None]:
    """Put the last lines that are printed into the reply."""
    with redirect_stdout(io.TextIOWrapper(printed := io.BytesIO(), "utf-8", "replace")) as stream:
        try:
            yield
        finally:
            stream.flush()
            lines = printed.getvalue()[-1000:].decode(errors="ignore").splitlines()
            reply["printed"] = "\n".join(lines[-8:])


def call(
    name: str,
    args: list[Any],
    reply: dict[str, Any],
    beneath: Collection[str] = (),
    style: str = "own",
    watch: bool = False,
    echo: bool = False,
) -> Any:
    """Call one of the solution's functions."""
    if name == "mean_shift_single_seed":  # graders pass a fitted index in place of the bandwidth
        index = sys.modules.get("sklearn.neighbors") or worked("cs4243")
        args[2] = index.NearestNeighbors(radius=args[2]).fit(args[1])
    calls, borrowed = reply.setdefault("calls", []), reply.setdefault("borrowed", [])
    stand_ins = {n: right_version(n, style, calls) for n in beneath if style != "own"}
    with (
        replaced(stand_ins),
        watching(beneath, borrowed) if watch else nullcontext(),
        echoing(reply) if echo else nullcontext(),
    ):
        return functions[name](*args)


def plain(value: Any) -> Any:
    """Turn what JSON does not know into lists and numbers, or else into its description."""
    if isinstance(value, np.ndarray | np.generic):
        if value.size > 10**6 or value.dtype.kind not in "buifO":
            return f"an array of {value.dtype}, of shape {value.shape}"
        return (value.astype(float) if value.dtype.kind == "f" else value).tolist()
    return list(value) if isinstance(value, Iterable) else f"a {type(value).__name__}"


def answer(action: str, arguments: dict[str, Any], seconds: float, seed: int) -> str:
    """Carry out a request, and interrupt it if it takes too long."""
    reply: dict[str, Any] = {}
    timer, threads = threading.Timer(seconds, _thread.interrupt_main), threading.active_count()
    reseed(seed)
    try:
        timer.start()
        try:
            if action == "call":
                arguments["reply"] = reply
            value = {"load": load, "receive": receive, "call": call}[action](**arguments)  # type: ignore[operator]
            return json.dumps(reply | {"value": value}, default=plain, skipkeys=True)
        finally:
            late = timer.finished.is_set()
            timer.cancel()
            timer.join()
    except BaseException as error:
        frames = [[f.filename, f.lineno] for f in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            frames.append([error.filename, error.lineno])
        return json.dumps(
            reply
            | {
                "error": type(error).__name__,
                "message": str(getattr(error, "msg", error))[:300],
                "missing": error.name if isinstance(error, ModuleNotFoundError) else None,
                "frames": frames[-50:],
                "late": late or isinstance(error, KeyboardInterrupt),
                "busy": threading.active_count() > threads,
            }
        )


def main() -> None:
    """Keep the pipes for requests and replies, and give the solution nothing in their place."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = open(os.devnull, "r+", encoding="utf-8", errors="replace")  # noqa: SIM115
    for stream in 0, 1:
        os.dup2(nothing.fileno(), stream)
    faulthandler.enable(2)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # an idle kernel hands down "ignore"
    sys.stdout = sys.stderr = nothing
    warnings.simplefilter("ignore")
    make_repeatable()
    with suppress(EOFError):
        while True:
            replies.write(answer(*pickle.load(requests)).encode() + b"\n")
            replies.flush()
    os._exit(0)  # without waiting for any thread that the solution left running


if __name__ == "__main__":
    main()
