"""The `lab2` command. Each command imports what it needs, as Jupyter's libraries load slowly."""

import argparse
import json
import sys
from contextlib import nullcontext, suppress
from itertools import pairwise
from pathlib import Path

from ..arguments import as_count, as_number
from .courses import COURSES, worked_file
from .marking.solution import SECONDS
from .workbook import new, open_lab


def _check(args: argparse.Namespace) -> bool:
    """Mark the file given, or the lab2.py here, or else those that `handin` would take."""
    from .marking.marks import Marks, mark, unmarked
    from .marking.submissions import Refused, unpacked

    file = args.file or (Path("lab2.py") if Path("lab2.py").is_file() else None)
    if file is None:
        from .finding import find_write_up, solution_for
        from .stamps import is_worked

        marks = Marks({})
        for course in [args.course] if args.course else COURSES:
            file = solution_for(course, find_write_up(course) or worked_file(course))
            whose = "the WORKED SOLUTION, not your code: " * is_worked(course, file)
            print(f"Marking {whose}{file}", flush=True)
            one = mark(file, course, args.timeout, args.seed)
            marks = Marks(marks.courses | one.courses, marks.problem or one.problem)
    elif not file.exists():
        raise FileNotFoundError(f"There is no {file}.")
    elif file.suffix == ".ipynb":
        raise ValueError(f"{file} is a notebook. Marks come from the lab2.py beside it: name that.")
    else:
        packed = file.is_dir() or file.suffix.lower() == ".zip"
        try:
            with unpacked(file, args.course) if packed else nullcontext(file) as solution:
                marks = mark(solution, args.course, args.timeout, args.seed)
        except Refused as error:
            marks = unmarked([args.course] if args.course else [], f"{file.name}: {error}")
    print(marks)
    if args.json:
        args.json.parent.mkdir(parents=True, exist_ok=True)
        args.json.write_text(json.dumps(marks.for_gradescope(), indent=2) + "\n")
    return marks.full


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
    check = commands.add_parser("check", help="mark a lab2.py or a zip, which executes it")
    check.add_argument("file", type=Path, nargs="?", help="by default, the one here, or handin's")
    check.add_argument("--course", type=str.lower, choices=COURSES, help="by default, the file's")
    check.add_argument("--json", type=Path, help="also write Gradescope's results.json here")
    about = "mark a class. This executes the students' code, and is no sandbox"
    grade = commands.add_parser("grade", help=about, description=about)
    grade.add_argument("course", type=str.lower, choices=COURSES)
    grade.add_argument("folder", type=Path, help="of zips, folders or .py files")
    grade.add_argument("--out", type=Path, required=True, help="the folder for marks and feedback")
    for command in check, grade:
        command.add_argument("--seed", type=int, default=0, help="another gives other cases")
        command.add_argument("--timeout", type=float, default=SECONDS, help="seconds for each call")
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


def _without_jupyter_options(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Take `open`'s options for Jupyter apart, so that the 9999 of `--port 9999` is no folder."""
    if arguments[:1] != ["open"] or {"-h", "--help"} & set(arguments):
        return arguments, []
    from jupyterlab.labapp import LabApp

    ours, options = ["open"], list[str]()
    for before, word in pairwise(arguments):
        takes_value = (
            before[:1] == "-" and "=" not in before and before.lstrip("-") not in LabApp.flags
        )
        (options if takes_value or word[:1] == "-" else ours).append(word)
    return ours, options


def main(arguments: list[str] | None = None) -> int:
    """Run a command, and return the exit code."""
    with suppress(AttributeError):  # σ and ≥ must not crash a console that lacks them
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    arguments, options = _without_jupyter_options(sys.argv[1:] if arguments is None else arguments)
    args = _parser().parse_args(arguments)
    try:
        if "seed" in args:
            as_count(args.seed, "--seed", 0, 2**32 - 1)
            as_number(args.timeout, "--timeout", 0.1, 3600)
        if args.command == "new":
            print(new(args.folder))
        elif args.command == "open":
            open_lab(args.folder, options)
        elif args.command == "assign":
            from .assign import assign

            print(assign(args.course, args.folder))
        elif args.command == "check":
            return 0 if _check(args) else 1
        elif args.command == "grade":
            from .marking.gradebook import grade

            print(grade(args.course, args.folder, args.out, args.timeout, args.seed))
        elif args.command == "handin":
            from .handin import hand_in

            print(hand_in(args.course, args.names, args.out, args.notebook, args.timeout))
        else:
            _refresh(args.notebooks, args.timeout)
    except (ValueError, OSError, SyntaxError, KeyboardInterrupt) as error:
        print(f"lab2 {args.command} FAILED: {str(error) or 'interrupted'}", file=sys.stderr)
        return 1
    return 0
