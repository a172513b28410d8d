import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from lab2.course import handin
from lab2.course.bundle import PACKAGE, bundle
from lab2.course.cli import main


@pytest.fixture
def workbook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["new", "."]) == 0
    return tmp_path


@pytest.fixture
def edited(tmp_path):
    def edit(file, old, new):
        copy = shutil.copytree(PACKAGE, tmp_path / "lab2")
        source = (copy / file).read_text("utf-8")
        (copy / file).write_text(source.replace(old, new, 1), "utf-8")
        return bundle(["cs4243"], package=copy)

    return edit


def test_new_never_overwrites(workbook):
    Path("notebooks/lab2.ipynb").write_text("mine")
    Path("data/cat.png").unlink()
    assert main(["new", "."]) == 0
    assert Path("notebooks/lab2.ipynb").read_text() == "mine" and Path("data/cat.png").exists()


def test_cs4243(workbook):
    before = Path("notebooks/lab2.ipynb").read_bytes()
    Path("out").mkdir()
    Path("out/A001_A002.zip").write_text("earlier")
    assert main(["handin", "cs4243", "A001", "A002", "--out", "out"]) == 0
    assert Path("notebooks/lab2.ipynb").read_bytes() == before
    assert Path("out/A001_A002.zip.old1").read_text() == "earlier"
    with zipfile.ZipFile("out/A001_A002.zip") as packed:
        assert packed.namelist() == ["lab2.py", "lab2.ipynb"]
        packed.extractall("grader")
    source = Path("grader/lab2.py").read_text("utf-8")
    assert "# 1. Shift each window" in source and "def segBayes" not in source
    script = (
        "import sys; sys.modules.update(pillow_heif=None, ipywidgets=None); import lab2\n"
        "print(lab2.__file__, lab2.load_image('../data/cat.png').shape)"
    )
    out = subprocess.check_output([sys.executable, "-c", script], cwd="grader", text=True)
    assert "lab2.py (225, 300, 3)" in out


def test_ece4580(workbook):
    assert main(["handin", "ece4580", "Zoë O'Neil &amp; co"]) == 0
    with zipfile.ZipFile("Zoë O'Neil &amp; co.zip") as packed:
        assert packed.namelist() == ["lab2.py", "hw12.ipynb", "report.html"]
        html = packed.read("report.html").decode()
    assert "<title>Zoë O&#x27;Neil &amp;amp; co</title>" in html
    assert html.count("data:image/jpeg") >= 7 and html.count('class="formula"') == 2
    assert not re.search(r"<script|<link|https?://|\$", html)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (new_code_cell("1 / 0", metadata={"tags": ["raises-exception"]}), "ZeroDivisionError"),
        (new_code_cell("while True: pass"), "over 5 s"),
        (new_code_cell("import os; os._exit(1)"), "kernel died"),
        (new_code_cell("from lab2.plots import figure"), "not a package"),
        (new_markdown_cell("![](lost.png)"), "lost.png is missing"),
        (new_markdown_cell(r"$\frac{1}$"), "cannot be drawn"),
    ],
)
def test_a_failure_names_the_cell_and_spares_the_earlier_zip(
    tmp_path, monkeypatch, capsys, cell, message
):
    monkeypatch.chdir(tmp_path)
    nbformat.write(new_notebook(cells=[new_markdown_cell("Title"), cell]), "hw12.ipynb")
    Path("me.zip").write_text("earlier")
    assert main(["handin", "ece4580", "me", "--timeout", "5"]) == 1
    error = capsys.readouterr().err
    assert "Cell 2 of hw12.ipynb" in error and message in error
    assert {p.name for p in tmp_path.iterdir()} == {"hw12.ipynb", "me.zip"}
    assert Path("me.zip").read_text() == "earlier"


def test_an_interrupted_check_leaves_no_zip(tmp_path, monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(handin, "mark", interrupt)
    nbformat.write(new_notebook(), "lab2.ipynb")
    assert main(["handin", "cs4243", "A1"]) == 1 and not list(tmp_path.glob("*.zip"))


@pytest.mark.parametrize("name", ["../up", "/tmp/x", "a\\b", "C:x", "", "a\nb", "<b>"])
def test_names_cannot_escape(workbook, capsys, name):
    assert main(["handin", "cs4243", name]) == 1
    assert "cannot be part of a file name" in capsys.readouterr().err


def test_edits_reach_the_bundle(edited):
    mine = "import math\n\n# My own note.\nMINE = {}\nMINE['x'] = math.pi\nLAST_STEP = MINE['x']  #"
    source, variables = edited("meanshift.py", "LAST_STEP =", mine), {}
    exec(source, variables)
    assert "# My own note." in source and round(variables["LAST_STEP"], 2) == 3.14


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ("import pandas\nLAST_STEP = pandas.NA or", "Graders cannot run `import pandas`"),
        ("BLOCK = 1\nLAST_STEP = BLOCK *", "BLOCK means different things"),
        ("from . import work\nLAST_STEP =", "from .module import name"),
    ],
)
def test_edits_that_one_file_cannot_hold_are_refused(edited, new, message):
    with pytest.raises(ValueError, match=message):
        edited("meanshift.py", "LAST_STEP =", new)
