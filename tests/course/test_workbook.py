import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest
from jupyterlab.labapp import LabApp

from lab2.course.cli import main
from lab2.io.samples import bundled

pytestmark = [pytest.mark.usefixtures("here"), pytest.mark.filterwarnings("ignore:.*dict-traits")]


@pytest.mark.skipif(os.name != "posix", reason="it limits the size of files")
def test_a_full_disk_leaves_no_cut_off_file():
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))"
    script = f"from lab2.course.cli import main; {limit}; exit(main(['new', '.']))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 1
    assert main(["new", "."]) == 0
    for path in Path("notebooks").glob("*.ipynb"):
        assert path.read_bytes() == (bundled("notebooks") / path.name).read_bytes()


@pytest.mark.parametrize(
    ("words", "ip"),
    [
        ("--port 9999 --no-browser sub", "127.0.0.1"),
        ("sub --ip=localhost --port=9999", "localhost"),
        ("--ip localhost sub --port 9999", "localhost"),
    ],
)
def test_options_reach_jupyter_once(monkeypatch, here, words, ip):
    (here / "sub").mkdir()
    given = []
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(LabApp, "launch_instance", given.extend)
    assert main(["open", *words.split()]) == 0
    (app := LabApp()).parse_command_line(given)
    server = app.config.ServerApp
    assert (server.ip, server.port, Path(server.root_dir).name) == (ip, 9999, "sub")


def test_start_gets_as_far_as_its_message_on_an_old_python():
    source = (bundled("notebooks").parent / "start.py").read_bytes()
    first = ast.parse(source, feature_version=(3, 7)).body[1]
    assert ast.unparse(first) == "from __future__ import annotations"  # else `Path | None` fails
