"""Mark a `lab2.py`, one subprocess for each function. This executes the file."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from textwrap import indent

from .checking import first_failure
from .courses import COURSES

SECONDS = 15.0  # for each function's cases; the import gets as long again


def _in_subprocess(file: Path, name: str, seconds: float) -> tuple[list[str], str | None]:
    """Import the file and try one function. Return the functions present, and any failure."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        # Under another name it cannot clash with this package, and its workers can import it.
        Path(folder, "submission.py").write_bytes(file.read_bytes())
        quiet, report = subprocess.DEVNULL, Path(folder, "report.json")
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, folder, name, str(seconds)],
            cwd=file.parent,
            env={**os.environ, "MPLBACKEND": "agg"},
            stdin=quiet,
            stdout=quiet,
            stderr=quiet,
            start_new_session=True,
        )
        try:
            ending = f"It crashed Python, with exit code {child.wait(2 * seconds + 2)}."
        except subprocess.TimeoutExpired:
            ending = "It did not finish within the time limit. Is there an endless loop?"
        finally:
            child.kill()
            with suppress(AttributeError, OSError):  # its own workers too, where groups exist
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
        present, failure = json.loads(report.read_text()) if report.exists() else ([], ending)
        return present, failure


def _child(folder: str, name: str, seconds: float) -> None:
    sys.path[:0] = [folder, os.getcwd()]
    try:
        module = import_module("submission")
    except BaseException as error:
        present, failure = [], "".join(traceback.format_exception_only(error)).strip()
        failure = failure.replace(str(Path(folder, "submission.py")), "yours")
    else:
        present = [n for marks in COURSES.values() for n in marks if hasattr(module, n)]
        failure = first_failure(name, getattr(module, name), seconds) if name else ""  # type: ignore[assignment]
    Path(folder, "report.json").write_text(json.dumps([present, failure]))
    os._exit(0)  # without waiting for any thread that the file left running


def mark(
    file: Path, courses: Iterable[str] = COURSES, seconds: float = SECONDS
) -> tuple[bool, str]:
    """Return whether a file earns full marks, and the report."""
    file = file.resolve()
    present, failure = _in_subprocess(file, "", seconds)
    taken = {course: COURSES[course] for course in courses if set(present) & set(COURSES[course])}
    if not taken:
        return False, f"{file.name} earns no marks. {failure or 'It defines no graded function.'}"
    with ThreadPoolExecutor(2) as pool:
        names = [name for marks in taken.values() for name in marks if name in present]
        failures = dict(
            zip(names, pool.map(lambda n: _in_subprocess(file, n, seconds)[1], names), strict=True)
        )
    lines, full = [], True
    for course, marks in taken.items():
        faults = {name: failures.get(name, "It is not defined.") for name in marks}
        earned = {name: 0 if faults[name] else marks[name] for name in marks}
        lines.append(f"{course.upper()}: {sum(earned.values()):g} / {sum(marks.values()):g}")
        for name, fault in faults.items():
            lines.append(
                f"  {'FAIL' if fault else 'ok':<5}{name:<26}{earned[name]:>4g} / {marks[name]:g}"
            )
            lines += [indent(fault, " " * 7)] if fault else []
        full &= earned == marks
    return full, "\n".join(lines)


if __name__ == "__main__":
    _child(sys.argv[1], sys.argv[2], float(sys.argv[3]))
