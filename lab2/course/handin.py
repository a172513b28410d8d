"""Zip a student's `lab2.py` with a fresh run of their write-up, and say exactly what went in."""

import os
import re
import shutil
import tempfile
import time
import zipfile
from itertools import count
from pathlib import Path

import nbformat

from .courses import WRITE_UPS
from .finding import (
    check_cells,
    check_other_files,
    check_other_write_ups,
    find_write_up,
    solution_for,
)
from .marking.marks import mark
from .report import report
from .rerun import rerun
from .running import NESTED
from .stamps import is_worked, read_write_up, remarks
from .workbook import copy_new


def _zip_name(names: list[str]) -> str:
    for name in names:
        if not name.strip() or not name.isprintable() or re.search(r'^\.|[<>:"/\\|?*]', name):
            raise ValueError(
                f"The name {name!r} cannot be part of a file name. "
                'Leave out any leading dot, and < > : " / \\ | ? *'
            )
    return "_".join(names) + ".zip"


def hand_in(course: str, names: list[str], out: Path, path: Path | None, timeout: int) -> str:
    """Write the course's zip into `out`, and return an account of it."""
    if NESTED in os.environ:
        return "(lab2 handin does nothing while lab2 itself is running this notebook.)"
    target, name = (out / _zip_name(names)).resolve(), WRITE_UPS[course]
    if not path and (path := find_write_up(course)):
        check_other_write_ups(course, path)
    if not path:
        raise FileNotFoundError(
            f"There is no {name} in or below this folder. Name it with --notebook, "
            f"or start the assignment with: lab2 assign {course} DIR"
        )
    solution, notebook = solution_for(course, path), read_write_up(course, path)
    check_cells(course, notebook, path)
    check_other_files(course, path)
    code, text, notes = solution.read_bytes(), _text(course, path), list(remarks(notebook))
    origins = {"lab2.py": _whose(course, solution, path), name: f"a fresh run of {_saved(path)}"}

    print(f"Running {path} against {solution}.", flush=True)
    modules = rerun(course, notebook, path, solution, timeout)
    files = {"lab2.py": code, name: nbformat.writes(notebook).encode()}
    if course == "ece4580":
        listing = code.decode("utf-8-sig", "replace")
        files["report.html"] = report(notebook, path, " ".join(names), listing).encode()
        origins["report.html"] = "that run and the code, to read or print in a browser"
    for module in sorted({*modules, *_named_in(code, solution.parent)}):
        files[module] = (path.parent / module).read_bytes()
        origins[module] = f"imported by your code: {_saved(path.parent / module)}"
    marks = _marks(course, files)
    if (solution.read_bytes(), _text(course, path)) != (code, text):
        raise ValueError(f"{path} or its lab2.py was edited while it ran. Hand in again.")

    remark = _write_zip(files, target)
    lines = [marks, "", f"Wrote {target}{remark}"]
    lines += [f"  {file:<13}{origin}" for file, origin in origins.items()]
    return "\n".join(
        lines + ["", "Before you submit it:"] * bool(notes) + [f"  {n}" for n in notes]
    )


def _named_in(code: bytes, folder: Path) -> list[str]:
    """List the modules beside lab2.py that it imports, even in a function that no cell calls."""
    names = re.findall(r"(?m)^\s*(?:from|import) +(\w+)", code.decode(errors="replace"))
    return [f"{name}.py" for name in names if name != "lab2" and (folder / f"{name}.py").is_file()]


def _marks(course: str, files: dict[str, bytes]) -> str:
    """Mark what graders will have: these files, and nothing else from the student's folder."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy_new(files, Path(folder))
        marks = mark(Path(folder, "lab2.py"), course)
    if "cannot be imported" in marks.problem:
        raise ValueError(
            f"Graders get no data files, and would give this 0: {marks.problem}\n"
            "Move any trial code from the top level of lab2.py into the write-up."
        )
    return str(marks)


def _text(course: str, path: Path) -> list[str]:
    return [cell.source for cell in read_write_up(course, path).cells if cell.source.strip()]


def _whose(course: str, solution: Path, write_up: Path) -> str:
    if solution != write_up.with_name("lab2.py"):
        return f"the WORKED SOLUTION, not your code, as there is no lab2.py beside {write_up}"
    whose = "the WORKED SOLUTION, not your code" if is_worked(course, solution) else "your code"
    return f"{whose}: {_saved(solution)}"


def _saved(path: Path) -> str:
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(path.stat().st_mtime))
    return f"{path.resolve()}, last saved {when}"


def _write_zip(files: dict[str, bytes], target: Path) -> str:
    """Move a finished zip in with one rename, after keeping a copy of any earlier one."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as beside:
        draft, remark = Path(beside, target.name), ""
        with zipfile.ZipFile(draft, "w") as packed:
            for name, content in files.items():
                entry = zipfile.ZipInfo(name, time.localtime()[:6])
                entry.external_attr = 0o100644 << 16  # a plain file that anyone may read
                packed.writestr(entry, content, zipfile.ZIP_DEFLATED)
        if target.exists():
            spares = (target.with_name(f"{target.name}.old{n}") for n in count(1))
            spare = next(path for path in spares if not path.exists())
            shutil.copy2(target, spare)
            remark = f" (the earlier zip is now {spare.name})"
        draft.replace(target)
    return remark
