"""Find the write-up that a student means, and any code of theirs that the zip would leave out."""

import re
from collections.abc import Iterator
from glob import glob
from pathlib import Path
from typing import Any

from .courses import COURSES, WRITE_UPS, worked_file
from .source import attempted
from .stamps import is_worked, read_write_up, unchanged


def _below(pattern: str) -> Iterator[Path]:
    """Find files from the current folder to three levels down, the shallowest first."""
    for depth in range(4):
        yield from filter(Path.is_file, map(Path, sorted(glob("*/" * depth + pattern))))


def solution_for(course: str, write_up: Path) -> Path:
    """Return the lab2.py beside a write-up or, if there is none, the worked solution."""
    beside = write_up.with_name("lab2.py")
    return beside if beside.is_file() else worked_file(course)


def find_write_up(course: str) -> Path | None:
    """Return the write-up in this folder, or else the one below it that has been worked on."""
    name = WRITE_UPS[course]
    if Path(name).is_file():
        return Path(name)
    found = sorted(_below(name), key=lambda path: path.parts[0] != "notebooks")
    coded = [path for path in found if not is_worked(course, solution_for(course, path))]
    edited = [
        path
        for path in found
        if path in coded or not all(map(unchanged, read_write_up(course, path).cells))
    ]
    if len(edited) > 1 and (coded or edited[0] != Path("notebooks", name)):
        raise ValueError(
            f"There is work in {' and in '.join(str(path.parent) for path in edited)}. "
            "Run the command in the folder that you mean."
        )
    return next(iter(edited + found), None)


def check_cells(course: str, notebook: Any, write_up: Path) -> None:
    """Refuse a graded function that is defined in a cell, where graders would not look."""
    names = "|".join(COURSES[course])
    definition = rf"^(?:[ \t]*def +((?:my_)?({names}))\b|((?:lab2\.)?({names})) *=(?!=))"
    for number, cell in enumerate(notebook.cells, 1):
        if cell.cell_type == "code" and (found := re.search(definition, cell.source, re.MULTILINE)):
            beside = write_up.with_name("lab2.py")
            raise ValueError(
                f"Cell {number} of {write_up.name} defines {found[1] or found[3]}, but graders "
                f"call only lab2.py. Move it into {beside.resolve()} as {found[2] or found[4]}, "
                "or rename it if it is only an experiment."
                + ("" if beside.exists() else f" For a starter file: lab2 assign {course} DIR")
            )


def check_other_files(course: str, write_up: Path) -> None:
    """Refuse to go on past another file whose graded functions are newer, or go further."""
    solution, folder = solution_for(course, write_up), write_up.resolve().parent
    own = set() if is_worked(course, solution) else attempted(solution, COURSES[course])
    above = folder.parents[:2]
    workbook = [up for up in above if up.name == "notebooks" or (up / "notebooks").is_dir()]
    copies = "[Ll][Aa][Bb]2*.py"  # such as "Lab2 (1).py"
    nearby = [*folder.glob("*.py"), *_below(copies), *(p for w in workbook for p in w.glob(copies))]
    for other in map(Path.resolve, nearby):
        separate = other.parent != folder and other.with_name(WRITE_UPS[course]).exists()
        if separate or other.read_bytes() == solution.read_bytes() or is_worked(course, other):
            continue
        theirs = attempted(other, COURSES[course])
        newer = other.match(copies) and other.stat().st_mtime > solution.stat().st_mtime
        if theirs - own or (theirs and newer):
            raise ValueError(
                f"{other} holds {', '.join(sorted(theirs - own or theirs))}, and would be left "
                f"out. Code to hand in belongs in {folder / 'lab2.py'}, beside the write-up. "
                "Move it there, or name its own write-up with --notebook. If it is not meant for "
                "this hand-in, move it out of these folders."
            )


def check_other_write_ups(course: str, write_up: Path) -> None:
    """Refuse to go on past a renamed or copied write-up that holds later work."""
    name, mine = Path(WRITE_UPS[course]), read_write_up(course, write_up).cells
    for other in _below(f"{name.stem}?*.ipynb"):
        if other.parent != write_up.parent and other.with_name(name.name).exists():
            continue  # it belongs to another folder's hand-in
        cells = read_write_up(course, other).cells
        own = {cell.source for cell in cells if not unchanged(cell)} - {c.source for c in mine}
        later = other.stat().st_mtime > write_up.stat().st_mtime or all(map(unchanged, mine))
        if own and later:
            raise ValueError(
                f"{other} holds work that {write_up} lacks. "
                "Say which to hand in, with --notebook FILE."
            )
