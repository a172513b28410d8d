"""A solution, running in its own process. This keeps accidents apart, but it is no sandbox."""

import io
import json
import linecache
import marshal
import os
import pickle
import re
import signal
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from types import CodeType
from typing import IO, Any, Self

import cloudpickle
import psutil

SECONDS = 5.0  # for each call. Importing the file gets six times as long.
MAX_MEMORY, MAX_REPLY = 2 * 10**9, 20 * 10**6
SETTINGS = {
    "MPLBACKEND": "agg",
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
    "JOBLIB_MULTIPROCESSING": "0",  # other processes would miss the right versions put beneath
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
# What the courses' starter code imports, and what installs it.
LIBRARIES = {"sklearn": "scikit-learn", "joblib": "joblib", "cv2": "opencv-python-headless"}
NOT_THEIRS = (*(sysconfig.get_path(k) for k in ("stdlib", "purelib", "platlib")), "<frozen")
stop = threading.Event()  # set, it ends every solution that is running


class Failed(Exception):
    """The solution gave no value. The message says why."""

    def __init__(self, message: str, kind: str = "", reply: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.kind, self.reply = kind, reply or {}  # "late", "died", or the exception's name


class NotInstalled(ValueError):
    """The marker's own Python lacks one of the courses' libraries."""


class _Pickler(cloudpickle.Pickler):
    """Packs a notebook's function with the helpers and data that it uses, and their file names."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


class Solution:
    """Calls a solution's functions. After a crash or an endless loop, it starts again."""

    def __init__(self, code: Path | tuple[str, Callable[..., Any]], seconds: float) -> None:
        self.seconds, self.child = seconds, None  # type: float, subprocess.Popen[bytes] | None
        path = [os.path.abspath(folder) for folder in sys.path]
        if isinstance(code, Path):
            file = code.resolve()
            self.folder = file.parent
            self.first: tuple[str, dict[str, Any]] = (
                "load",
                {"file": str(file), "path": [str(file.parent), *path]},
            )
        else:
            self.folder, pickled = Path.cwd(), io.BytesIO()
            _Pickler(pickled).dump(code[1])
            self.first = "receive", {"name": code[0], "pickled": pickled.getvalue(), "path": path}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> dict[str, str]:
        """Load the code. Return the graded functions that it has, and the module of each."""
        self.errors, self.replies = tempfile.TemporaryFile(), SimpleQueue[bytes]()  # noqa: SIM115
        self.child = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("worker.py")],
            cwd=self.folder,
            env=os.environ | SETTINGS,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            start_new_session=True,
        )
        threading.Thread(target=_read, args=(self.child.stdout, self.replies), daemon=True).start()
        try:
            return dict(self._ask(*self.first, 6 * self.seconds, 0)["value"])
        except Failed:
            self.close()
            raise

    def call(self, seconds: float, seed: int, **request: Any) -> dict[str, Any]:
        """Return the worker's reply to a call, or raise `Failed`."""
        if not self.child:
            self.start()
        return self._ask("call", request, seconds, seed)

    def _ask(self, action: str, arguments: Any, seconds: float, seed: int) -> dict[str, Any]:
        assert self.child and self.child.stdin
        with suppress(OSError):  # if it has died, the wait says why
            pickle.dump((action, arguments, seconds, seed), self.child.stdin)
            self.child.stdin.flush()
        reply = self._wait(seconds, 1 if action == "call" else 10)
        if "error" not in reply:
            return reply
        if package := LIBRARIES.get(reply["missing"]):
            raise NotInstalled(
                f"It imports {reply['missing']}, which is not installed here. To mark it, run: "
                f'"{sys.executable}" -m pip install {package}'
            )
        where = _their_line(reply["frames"])
        if not reply["late"]:
            raise Failed(f"{reply['error']}: {reply['message']}{where}", reply["error"], reply)
        if reply["busy"]:
            self.close()
        raise Failed(_too_slow(seconds) + where, "late", reply)

    def _wait(self, seconds: float, grace: float) -> dict[str, Any]:
        """Wait for a reply. Code that will not be interrupted, or hogs memory, is killed."""
        assert self.child
        deadline, kind = time.monotonic() + seconds + grace, "died"
        while True:
            if stop.is_set():
                raise KeyboardInterrupt
            try:
                line = self.replies.get(timeout=0.05)
                reply = json.loads(line)
                if isinstance(reply, dict) and reply.keys() & {"value", "frames"}:
                    return reply
            except Empty:
                if time.monotonic() > deadline:
                    why, kind = _too_slow(seconds), "late"
                    break
                if sum(map(_memory, self._family())) > MAX_MEMORY:
                    why = f"It took over {MAX_MEMORY / 1e9:g} GB of memory, and was stopped."
                    break
            except (ValueError, RecursionError):
                why = "Its result is too large to read." if line else self._cause_of_death()
                break
        self.close()
        raise Failed(why, kind)

    def _family(self) -> list[psutil.Process]:
        assert self.child
        with suppress(psutil.Error):
            process = psutil.Process(self.child.pid)
            return [process, *process.children(recursive=True)]
        return []

    def _cause_of_death(self) -> str:
        assert self.child
        with suppress(subprocess.TimeoutExpired):
            self.child.wait(2)
        self.errors.seek(max(0, self.errors.seek(0, os.SEEK_END) - 20_000))
        said, code = self.errors.read().decode(errors="replace"), self.child.returncode or 0
        how = f"exit code {code}" if code >= 0 else f"signal {-code} ({signal.strsignal(-code)})"
        frames = re.findall(r'File "(.+)", line (\d+) in', said.partition("Current thread")[2])
        last = _their_line([(file, int(line)) for file, line in reversed(frames)])
        words = "".join(said.strip().splitlines()[-1:])[:200]
        return f"It ended Python, with {how}." + (last or (words and f" Its last words: {words}"))

    def close(self) -> None:
        """Kill the process, and any that it started."""
        if self.child:
            for process in self._family():
                with suppress(psutil.Error):
                    process.kill()
            with suppress(AttributeError, OSError):  # its orphans too, where groups exist
                os.killpg(self.child.pid, signal.SIGKILL)
            self.child.wait()
            with suppress(OSError):
                self.child.stdin.close()  # type: ignore[union-attr]
            self.errors.close()
            self.child = None


def _read(pipe: IO[bytes], replies: SimpleQueue[bytes]) -> None:
    with pipe:
        while (line := pipe.readline(MAX_REPLY)).endswith(b"\n"):
            replies.put(line)
    replies.put(line)


def _memory(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def _too_slow(seconds: float) -> str:
    return f"It did not finish within the time limit of {seconds:.2g} s. Is there an endless loop?"


def _their_line(frames: list[Any]) -> str:
    """Quote the last line of the student's own code among these files and line numbers."""
    package = str(Path(__file__).parents[2]) + os.sep
    for file, number in reversed(frames):
        if file and number and not file.startswith((*NOT_THEIRS, package)):
            linecache.checkcache(file)
            if text := linecache.getline(file, number).strip():
                name = Path(file).name if not Path(file).stem.isdigit() else "your cell"
                return f"\n  at line {number} of {name}: {text[:200]}"
    return ""
