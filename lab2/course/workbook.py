"""Copy the workbook to a folder, and open a folder in JupyterLab."""

import os
import sys
import sysconfig
from pathlib import Path

from ..io.files import write_new
from ..io.samples import bundled
from .courses import WRITE_UPS


def files_in(folder: Path, prefix: str) -> dict[str, bytes]:
    """Read a folder's files and its subfolders', by their paths from `prefix`."""
    paths = {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}
    return {
        f"{prefix}/{name.as_posix()}": path.read_bytes()
        for name, path in sorted(paths.items())
        if not any(
            part.startswith((".", "__")) or part in ("results", "uploads") for part in name.parts
        )
    }


def copy_new(files: dict[str, bytes], folder: Path) -> list[str]:
    """Write each file whole or not at all. Return the names that were taken, and so left alone."""
    kept = []
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            write_new(path, content)
        except FileExistsError:
            kept.append(name)
    return kept


def new(folder: Path) -> str:
    """Copy the notebooks and data, never overwriting."""
    files = files_in(bundled("notebooks"), "notebooks") | files_in(bundled("data"), "data")
    kept = len(copy_new(files, folder))
    return f"Copied {len(files) - kept} files to {folder}, and left {kept} that were already there."


def open_lab(folder: Path, options: list[str]) -> None:
    """Run JupyterLab on a folder until it is shut down."""
    if not folder.is_dir():
        raise NotADirectoryError(f"There is no folder {folder}. Make it with: lab2 new {folder}")
    # Its terminals must find the lab2 command. The settings in jupyter/ save edits every two
    # seconds, so that `lab2 handin` and the write-up see what is on the screen.
    for name, first in [
        ("PATH", sysconfig.get_path("scripts")),
        ("JUPYTER_CONFIG_PATH", str(Path(__file__).with_name("jupyter"))),
    ]:
        os.environ[name] = os.pathsep.join(filter(None, [first, os.environ.get(name)]))
    from jupyterlab.labapp import LabApp

    # Uploads travel as one message, and by default Jupyter drops those above 10 MB unannounced.
    settings: dict[str, object] = {
        "--ServerApp.root_dir": folder.resolve(),
        "--ServerApp.ip": "127.0.0.1",
        "--ServerApp.tornado_settings": {"websocket_max_message_size": 2**29},
        "--ContentsManager.pre_save_hook": "lab2.course.running.drop_widgets",
    }
    firsts = [n for n in ("notebooks/00_start.ipynb", *WRITE_UPS.values()) if (folder / n).exists()]
    if firsts:
        settings["--LabApp.default_url"] = f"/lab/tree/{firsts[0]}"
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in a container
        settings["--ServerApp.allow_root"] = True
    if os.name == "posix" and not sys.stdout.isatty():  # else a login shell would reset PATH
        shell = [os.environ.get("SHELL", "sh")]
        settings["--ServerApp.terminado_settings"] = {"shell_command": shell}
    os.chdir(folder)  # where its terminals start
    # Jupyter refuses a setting that is given twice, so the user's own take the place of ours.
    given = {option.partition("=")[0] for option in options}
    given |= {f"--{full}" for short, full in LabApp.aliases.items() if f"--{short}" in given}
    ours = [f"{name}={value}" for name, value in settings.items() if name not in given]
    LabApp.launch_instance([*ours, *options])
