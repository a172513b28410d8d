"""The `lab2` command."""

import argparse
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from ..inputs import as_number
from ..samples import bundled
from .bundle import bundle
from .cases import COURSES
from .marking import SECONDS, mark


def _new(folder: Path) -> None:
    copied = kept = 0
    for name in "notebooks", "data":
        (folder / name).mkdir(parents=True, exist_ok=True)
        for source in filter(Path.is_file, bundled(name).iterdir()):
            try:
                with open(folder / name / source.name, "xb") as file:
                    file.write(source.read_bytes())
                copied += 1
            except FileExistsError:
                kept += 1
    print(f"Copied {copied} files to {folder}, and left {kept} that were already there.")


def _open(folder: Path, options: list[str]) -> None:
    from jupyterlab.labapp import LabApp

    if not folder.is_dir():
        raise NotADirectoryError(f"There is no folder {folder}. Make it with: lab2 new {folder}")
    settings = [f"--ServerApp.root_dir={folder.resolve()}", "--ip=127.0.0.1"]
    # Uploads travel as one message, and by default Jupyter drops those above 10 MB unannounced.
    settings.append(f"--ServerApp.tornado_settings={{'websocket_max_message_size': {2**29}}}")
    settings.append("--ContentsManager.pre_save_hook=lab2.course.running.drop_widgets")
    if (folder / "notebooks" / "00_start.ipynb").exists():
        settings.append("--LabApp.default_url=/lab/tree/notebooks/00_start.ipynb")
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in a container
        settings.append("--allow-root")
    LabApp.launch_instance([*settings, *options])


def _check(file: Path | None, seconds: float) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        if file is None:
            file = Path(folder, "lab2.py")
            file.write_text(bundle(), "utf-8")
        full, marks = mark(file, seconds=as_number(seconds, "--timeout", 0.1, 3600))
    print(marks)
    return full


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="lab2", description="The image segmentation workbook.")
    commands = parser.add_subparsers(dest="command", required=True)
    new = commands.add_parser("new", help="copy the notebooks and data to a folder")
    new.add_argument("folder", type=Path)
    lab = commands.add_parser("open", help="start JupyterLab; other options go to Jupyter")
    lab.add_argument("folder", type=Path, nargs="?", default=Path())
    check = commands.add_parser("check", help="mark a lab2.py, which executes it")
    check.add_argument("file", type=Path, nargs="?", help="by default, the one that handin makes")
    check.add_argument("--timeout", type=float, default=SECONDS, help="seconds for each function")
    handin = commands.add_parser("handin", help="build and check a course's zip")
    handin.add_argument("course", type=str.lower, choices=COURSES)
    handin.add_argument("names", nargs="+", help="student numbers, or your name")
    handin.add_argument("--out", type=Path, default=Path(), help="the folder to write the zip to")
    handin.add_argument("--notebook", type=Path, help="by default, found here or in notebooks/")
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
            _new(args.folder)
        elif args.command == "open":
            _open(args.folder, options)
        elif args.command == "check":
            return 0 if _check(args.file, args.timeout) else 1
        elif args.command == "handin":
            from .handin import hand_in  # here, as Jupyter's libraries are slow to import

            print("Running the notebook, then checking the zip.", flush=True)
            print(hand_in(args.course, args.names, args.out, args.notebook, args.timeout))
        else:
            from .running import refresh

            if not (paths := args.notebooks or sorted(Path("notebooks").glob("*.ipynb"))):
                raise FileNotFoundError("There are no notebooks in notebooks/. Name them.")
            for path in paths:
                refresh(path, args.timeout)
                print(f"Refreshed {path}", flush=True)
    except (ValueError, OSError, SyntaxError, KeyboardInterrupt) as error:
        print(f"lab2 {args.command} FAILED: {str(error) or 'interrupted'}", file=sys.stderr)
        return 1
    return 0
