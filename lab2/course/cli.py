"""The `lab2` command. Each command imports what it needs, as Jupyter's libraries load slowly."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path

from ..inputs import as_number
from .courses import COURSES, worked_file
from .marking import SECONDS, mark
from .workbook import new, open_lab


def _check(file: Path | None, seconds: float) -> bool:
    """Mark the file given, or the lab2.py here, or else those that `handin` would take."""
    seconds = as_number(seconds, "--timeout", 0.1, 3600)
    if file or Path("lab2.py").is_file():
        full, marks = mark(file or Path("lab2.py"), seconds=seconds)
        print(marks)
        return full
    from .finding import find_write_up, solution_for

    fulls = []
    for course in COURSES:
        file = solution_for(course, find_write_up(course) or worked_file(course))
        full, marks = mark(file, [course], seconds)
        print(f"{file}\n{marks}")
        fulls.append(full)
    return all(fulls)


def _refresh(paths: list[Path], timeout: int) -> None:
    from .running import refresh

    folders = [Path("notebooks", course) for course in ("", *COURSES)]
    if not (paths := paths or [path for f in folders for path in sorted(f.glob("*.ipynb"))]):
        raise FileNotFoundError("There are no notebooks in notebooks/. Name them.")
    for path in paths:
        refresh(path, timeout)
        print(f"Refreshed {path}", flush=True)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="lab2", description="The image segmentation workbook.")
    commands = parser.add_subparsers(dest="command", required=True)
    copy = commands.add_parser("new", help="copy the notebooks and data to a folder")
    copy.add_argument("folder", type=Path)
    lab = commands.add_parser("open", help="start JupyterLab; other options go to Jupyter")
    lab.add_argument("folder", type=Path, nargs="?", default=Path())
    assign = commands.add_parser("assign", help="write a course's starter file and write-up")
    assign.add_argument("course", type=str.lower, choices=COURSES)
    assign.add_argument("folder", type=Path)
    check = commands.add_parser("check", help="mark a lab2.py, which executes it")
    check.add_argument("file", type=Path, nargs="?", help="by default, the one here, or handin's")
    check.add_argument("--timeout", type=float, default=SECONDS, help="seconds for each function")
    handin = commands.add_parser("handin", help="zip your lab2.py and write-up")
    handin.add_argument("course", type=str.lower, choices=COURSES)
    handin.add_argument("names", nargs="+", help="student numbers, or your name")
    handin.add_argument("--out", type=Path, default=Path(), help="the folder to write the zip to")
    handin.add_argument("--notebook", type=Path, help="by default, found in or below this folder")
    refresh = commands.add_parser("refresh", help="run notebooks again and save their outputs")
    refresh.add_argument("notebooks", type=Path, nargs="*", help="by default, all in notebooks/")
    for command in handin, refresh:
        command.add_argument("--timeout", type=int, default=300, help="seconds for each cell")
    return parser


def main(arguments: list[str] | None = None) -> int:
    """Run a command, and return the exit code."""
    with suppress(AttributeError):  # σ and ≥ must not crash a console that lacks them
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    args, options = _parser().parse_known_args(arguments)
    if args.command != "open":
        args = _parser().parse_args(arguments)
    try:
        if args.command == "new":
            print(new(args.folder))
        elif args.command == "open":
            open_lab(args.folder, options)
        elif args.command == "assign":
            from .assign import assign

            print(assign(args.course, args.folder))
        elif args.command == "check":
            return 0 if _check(args.file, args.timeout) else 1
        elif args.command == "handin":
            from .handin import hand_in

            print(hand_in(args.course, args.names, args.out, args.notebook, args.timeout))
        else:
            _refresh(args.notebooks, args.timeout)
    except (ValueError, OSError, SyntaxError, KeyboardInterrupt) as error:
        print(f"lab2 {args.command} FAILED: {str(error) or 'interrupted'}", file=sys.stderr)
        return 1
    return 0
