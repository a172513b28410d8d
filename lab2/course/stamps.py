"""Tell what a student has changed. Each cell that we ship carries a digest of its own text.

A cell's `metadata.lab2` holds its `digest` and, for sample discussion, the ids of the parameter
cells that it is `about`. The write-up's own `metadata.lab2.solution` is the worked solution's.

After editing a worked solution or write-up, run: python -m lab2.course.stamps
"""

import json
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

import nbformat

from .courses import WRITE_UPS, worked_file
from .running import read_notebook


def digest(text: str) -> str:
    """Summarise text, whatever its spacing and line endings."""
    return sha256("".join(text.split()).encode(errors="replace")).hexdigest()[:12]


def stamp(notebook: Any) -> Any:
    """Record the present text of every cell."""
    for cell in notebook.cells:
        cell.metadata.setdefault("lab2", {})["digest"] = digest(cell.source)
    return notebook


def unchanged(cell: Any) -> bool:
    """Whether a cell is one of ours, as we wrote it."""
    return bool(cell.metadata.get("lab2", {}).get("digest") == digest(cell.source))


def tagged(cell: Any, tag: str) -> bool:
    """Whether a cell has this tag."""
    return tag in cell.metadata.get("tags", [])


def is_worked(course: str, solution: Path) -> bool:
    """Whether a file is the worked solution, as it was shipped."""
    write_ups = worked_file(course, WRITE_UPS[course]), solution.with_name(WRITE_UPS[course])
    stamps = [read_notebook(path).metadata.get("lab2", {}) for path in write_ups if path.is_file()]
    return {"solution": digest(solution.read_text("utf-8", "replace"))} in stamps


def read_write_up(course: str, path: Path) -> Any:
    """Read a write-up. One of format 1 has no stamps, so it gets them from a table."""
    notebook = read_notebook(path)
    if not any("lab2" in cell.metadata for cell in notebook.cells):
        known = json.loads(Path(__file__).with_name("format1.json").read_text("utf-8"))[course]
        for cell in notebook.cells:
            if cell.get("id") in known:
                cell.source = re.sub(r"\n\n\*To hand in: save this notebook.*\*$", "", cell.source)
                cell.metadata["lab2"] = known[cell.id]
    return notebook


def remarks(notebook: Any) -> Iterator[str]:
    """Name the unanswered questions, and sample discussion that the parameters have left behind."""
    intact = {cell.get("id") for cell in notebook.cells if unchanged(cell)}
    for number, cell in enumerate(notebook.cells, 1):
        if not unchanged(cell):
            continue
        opening = " ".join(re.sub(r"[*#\\`]", "", cell.source).split())
        opening = opening if len(opening) <= 60 else opening[:57] + "..."
        if tagged(cell, "question") and not _answered(notebook.cells[number:]):
            yield f"Cell {number} is unanswered: {opening}"
        elif not intact.issuperset(cell.metadata["lab2"].get("about", [])):
            yield (
                f"Cell {number} is the sample discussion, unchanged although its parameters "
                f"changed: {opening}"
            )


def _answered(following: list[Any]) -> bool:
    """Whether any text comes before the write-up moves on."""
    for cell in (cell for cell in following if cell.source.strip()):
        if "lab2" in cell.metadata and not tagged(cell, "answer"):
            return False
        if cell.cell_type != "code":
            return True
    return False


def stamp_worked(course: str) -> Any:
    """Return a course's worked write-up, stamped afresh."""
    notebook = stamp(read_notebook(worked_file(course, WRITE_UPS[course])))
    notebook.metadata["lab2"] = {"solution": digest(worked_file(course).read_text("utf-8"))}
    return notebook


if __name__ == "__main__":
    for course, name in WRITE_UPS.items():
        nbformat.write(stamp_worked(course), worked_file(course, name))
