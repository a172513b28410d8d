"""Set up a private environment in .venv, then open the workbook or test it.

python start.py           open the workbook in JupyterLab
python start.py test      run all the tests; further arguments go to pytest
python start.py refresh   run the notebooks again and save their outputs
python start.py ...       any other `lab2` command, such as check or handin
"""

from __future__ import annotations  # so that an old Python gets as far as being told so

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENV = ROOT / ".venv"
PYTHON = ENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def run(*arguments: str, folder: Path | None = ROOT) -> int:
    """Run the environment's Python. Ctrl-C reaches it too, and it decides when to stop."""
    path = f"{PYTHON.parent}{os.pathsep}{os.environ.get('PATH', '')}"
    child = subprocess.Popen([PYTHON, *arguments], cwd=folder, env={**os.environ, "PATH": path})
    while True:
        try:
            return child.wait()
        except KeyboardInterrupt:
            continue


def install(requirements: str) -> None:
    """Install a requirements file, unless that is already done for this folder and these pins."""
    lists = [ROOT / name for name in ("pyproject.toml", "requirements.txt", requirements)]
    wanted = os.fsencode(ROOT) + b"".join(path.read_bytes() for path in lists)
    stamp = ENV / f"installed-{requirements.replace('/', '-')}"
    if PYTHON.exists() and stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing {requirements} into {ENV}. This takes a minute or two.", flush=True)
    venv.create(ENV, with_pip=True, symlinks=os.name != "nt", clear=not PYTHON.exists())
    if run("-m", "pip", "install", "-q", "--disable-pip-version-check", "-r", requirements):
        sys.exit("The install failed: see pip's message above, then run this again.")
    stamp.write_bytes(wanted)


def main(arguments: list[str]) -> int:
    if sys.hexversion < 0x030B0000:
        sys.exit("lab2 needs Python 3.11 or newer.")
    if arguments[:1] == ["test"]:
        install("tests/requirements.txt")
        return run("-m", "pytest", *arguments[1:])
    install("requirements.txt")
    # -P keeps a student's own lab2.py, in the current folder, from standing in for the package.
    return run("-P", "-m", "lab2", *(arguments or ["open", str(ROOT)]), folder=None)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
