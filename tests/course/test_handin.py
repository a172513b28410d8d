import os
import re
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import nbformat
import numpy as np
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from scipy.io import savemat

from lab2.course.cli import main
from lab2.course.courses import worked_file

TESTS = Path(__file__).parent
OWN = (TESTS.parent / "student.py").read_text("utf-8")
pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture
def handin(capsys):
    def run(*arguments, code=0):
        capsys.readouterr()
        status, (out, err) = main(["handin", *arguments]), capsys.readouterr()
        assert status == code, err
        assert ("Wrote" in out) == (code == 0)
        return out + err

    return run


def write(path, *cells):
    Path(path).parent.mkdir(exist_ok=True)
    cells = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    nbformat.write(new_notebook(cells=cells), path)


def edit(path, **sources):
    """Replace the text of cells by their ids: outright, or by a pair (old, new)."""
    notebook = nbformat.read(path, 4)
    for id, text in sources.items():
        cell = next(cell for cell in notebook.cells if cell.id == id.replace("_", "-"))
        assert isinstance(text, str) or text[0] in cell.source
        cell.source = text if isinstance(text, str) else cell.source.replace(*text)
    nbformat.write(notebook, path)


def unzipped(path):
    with zipfile.ZipFile(path) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


def outputs(content):
    cells = nbformat.reads(content.decode(), 4).cells
    return [output for cell in cells for output in cell.get("outputs", [])]


def figures(content):
    return sum("image/jpeg" in output.get("data", {}) for output in outputs(content))


def solve(folder):
    """Fill the starter in, and save it as Notepad might."""
    file = Path(folder, "lab2.py")
    file.write_text(file.read_text("utf-8") + OWN, "utf-8-sig", newline="\r\n")
    return file.read_bytes()


def test_cs4243_from_assign_to_the_zip(handin, here, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    main(["new", "."])
    main(["assign", "cs4243", "mine"])
    code = solve("mine")
    picture = 'photo = load_image("data/rocket.png")\nSIDE = 50'
    edit("mine/lab2.ipynb", picture=picture, answer_1="Less noise.", answer_4="Lab is best.")
    before = Path("mine/lab2.ipynb").read_bytes()
    Path("A001_A002.zip").write_text("earlier")
    said = handin("cs4243", "A001", "A002")
    files = unzipped("A001_A002.zip")
    assert list(files) == ["lab2.py", "lab2.ipynb"] and files["lab2.py"] == code
    assert figures(files["lab2.ipynb"]) == 13 and b"lab2 handin" not in files["lab2.ipynb"]
    assert "CS4243: 100 / 100" in said and f"Wrote {here / 'A001_A002.zip'}" in said
    assert f"your code: {here / 'mine' / 'lab2.py'}, last saved 20" in said
    assert re.findall(r"unanswered: Question (\d)", said) == ["2", "3", "5"]
    assert Path("A001_A002.zip.old1").read_text() == "earlier"
    assert Path("mine/lab2.ipynb").read_bytes() == before


def test_ece4580_from_assign_to_the_zip(handin, monkeypatch):
    main(["assign", "ece4580", "mine"])
    code = solve("mine")
    monkeypatch.chdir("mine")
    edit("hw12.ipynb", file=("SIDE = 200", "SIDE = 40"), answer_2="It found *my* coins.")
    assert "ECE4580: 110 / 110" in handin("ece4580", "Zoë O'Neil &amp; co")
    files = unzipped("Zoë O'Neil &amp; co.zip")
    assert list(files) == ["lab2.py", "hw12.ipynb", "report.html"] and files["lab2.py"] == code
    html = files["report.html"].decode()
    listing = BeautifulSoup(html, "html.parser")("pre")[-1].text
    assert listing.split() == code.decode("utf-8-sig").split()
    assert "<title>Zoë O&#x27;Neil &amp;amp; co</title>" in html and "<em>my</em> coins" in html
    assert html.count('src="data:image/jpeg') == 9 and "How to do this" not in html


def test_sample_discussion_about_other_images_is_named(handin, small):
    main(["new", "."])
    savemat("mine.mat", {"rgb": small, "grey": small[..., 0]})
    means = 'STARTING_MEANS = {"rgb": [30, [200, 90, 40]], "grey": [50, 200]}'
    path = "notebooks/ece4580/hw12.ipynb"
    edit(path, file=("data/segment", "mine"), means=means, answer_1="My own words.")
    said = handin("ece4580", "me")
    assert said.count("is the sample discussion") == 5 and "WORKED SOLUTION" in said
    printed = "".join(o.get("text", "") for o in outputs(unzipped("me.zip")["hw12.ipynb"]))
    assert f"rgb: {np.shape(small)}" in printed and "rgb, Bayes, converged" in printed


@pytest.mark.parametrize(("course", "name"), [("cs4243", "lab2"), ("ece4580", "hw12")])
def test_write_ups_of_format_1_still_hand_in(handin, course, name):
    main(["new", "."])
    path = shutil.copy(TESTS / "format1" / f"{name}.json", f"notebooks/{name}.ipynb")
    if course == "cs4243":
        edit(path, cell_4=("::2, ::2", "::6, ::6"))
    said, files = handin(course, "me"), unzipped("me.zip")
    assert files["lab2.py"] == worked_file(course).read_bytes()
    assert f"WORKED SOLUTION, not your code, as there is no lab2.py beside {Path(path)}" in said
    stale = re.findall(r"Cell (\d+) is the sample", said)
    assert stale == (["23", "27"] if course == "cs4243" else [])
    assert figures(files[f"{name}.ipynb"]) >= 7 and b"To hand in" not in files[f"{name}.ipynb"]


@pytest.mark.parametrize(
    "stub", ["raise NotImplementedError", "pass", "if I:\n        raise NotImplementedError"]
)
def test_unfinished_work_goes_in(handin, stub):
    Path("lab2.py").write_text(f"def segICM(I):\n    {stub}\n")
    write("hw12.ipynb", "from lab2 import *", "J, K = segICM(1)", "J + 1", "segBayes()", "6 * 7")
    assert "ECE4580: 0 / 110" in handin("ece4580", "me")
    *unwritten, last = outputs(unzipped("me.zip")["hw12.ipynb"])
    assert len(unwritten) == 3 and all("ot written yet" in output.text for output in unwritten)
    assert last.data["text/plain"] == "42" and last.execution_count == 5


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (new_code_cell("1 / 0", metadata={"tags": ["raises-exception"]}), "ZeroDivisionError"),
        ("while True: pass", "over 3 s"),
        ("import os; os._exit(1)", "kernel died"),
        ("import io, pathlib; pathlib.WindowsPath(); pathlib.PosixPath()", "cannot instantiate"),
        ("misspelt", "NameError"),
        ("from lab2.plots import figure", "plots is part of the lab2 package"),
        ("from lab2 import *; sample('cat')", "sample is part of the lab2 package"),
        ("from lab2 import *; segKmeans(0, 0, 0, tol=1)", "segKmeans takes no tol"),
        ("def segICM(I): return I", "defines segICM, but graders call only lab2.py"),
        ("x = 1\nlab2.segBayes = print", "defines lab2.segBayes"),
        ("def my_segICM(I): return I", "lab2.py as segICM"),
    ],
)
def test_a_failure_names_the_cell_and_spares_the_earlier_zip(handin, here, cell, message):
    write("hw12.ipynb", new_markdown_cell("Title"), cell)
    Path("me.zip").write_text("earlier")
    said = handin("ece4580", "me", "--timeout", "3", code=1)
    assert "Cell 2 of hw12.ipynb" in said and message in said
    assert {p.name for p in here.iterdir()} == {"hw12.ipynb", "me.zip"}
    assert Path("me.zip").read_text() == "earlier"


@pytest.mark.parametrize("other", ["lab2.py", "code/lab2.py", "mine/Lab2 (1).py", "mine/icm.py"])
def test_code_that_would_be_left_out_is_refused(handin, here, other):
    main(["assign", "ece4580", "mine"])
    Path(other).parent.mkdir(exist_ok=True)
    Path(other).write_text("def segICM(I):\n    return I + 1")
    said = handin("ece4580", "me", code=1)
    assert f"{here / other} holds segICM" in said and f"belongs in {here / 'mine/lab2.py'}" in said


def test_a_newer_copy_is_refused_and_an_older_one_is_not(handin):
    write("lab2.ipynb")
    for name, age in ("lab2.py", 50), ("lab2-Copy1.py", 10):
        Path(name).write_text(f"def smoothing(img):\n    return img + {age}")
        os.utime(name, (time.time() - age,) * 2)
    assert "lab2-Copy1.py holds smoothing" in handin("cs4243", "A1", code=1)
    Path("lab2.py").touch()
    handin("cs4243", "A1")


def test_two_folders_of_work_are_not_guessed_between(handin):
    for folder in "first", "second":
        main(["assign", "cs4243", folder])
    assert "work in first and in second" in handin("cs4243", "A1", code=1)


def test_the_students_other_modules_go_in(handin):
    Path("lab2.py").write_text("from tools import half\ndef smoothing(img):\n    return half(img)")
    Path("tools.py").write_text("def half(x):\n    return x / 2")
    Path("unused.py").write_text("x = 1")
    write("lab2.ipynb", "import lab2")
    handin("cs4243", "A1")
    assert list(unzipped("A1.zip")) == ["lab2.py", "lab2.ipynb", "tools.py"]


def test_prints_keep_their_place_among_figures(handin):
    write("lab2.ipynb", "print('1%', flush=True, end=''); print('\\rdone'); display(2); print(3)")
    handin("cs4243", "A1")
    found = outputs(unzipped("A1.zip")["lab2.ipynb"])
    assert [output.get("text") for output in found] == ["done\n", None, "3\n"]


def test_an_edit_during_the_run_is_not_left_out(handin):
    Path("lab2.py").write_text("")
    write("lab2.ipynb", "open('lab2.py', 'w').write('x = 1')")
    assert "was edited while it ran" in handin("cs4243", "A1", code=1)


def test_handin_in_a_cell_does_no_harm(handin, here):
    write("lab2.ipynb", f'!"{sys.executable}" -P -m lab2 handin cs4243 A1')
    handin("cs4243", "A1")
    assert [path.name for path in here.glob("*.zip*")] == ["A1.zip"]
    assert "does nothing" in outputs(unzipped("A1.zip")["lab2.ipynb"])[0].text


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_ctrl_c_gives_one_line_and_stops_the_kernel(here):
    write(
        "lab2.ipynb", "import os, time; open('pid', 'x').write(str(os.getpid()))", "time.sleep(99)"
    )
    command = [sys.executable, "-m", "lab2", "handin", "cs4243", "A1"]
    child = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    while not Path("pid").exists() and child.poll() is None:
        time.sleep(0.1)
    time.sleep(0.5)
    child.send_signal(signal.SIGINT)
    assert child.communicate(timeout=30)[1] == "lab2 handin FAILED: interrupted\n"
    assert not list(here.glob("*.zip"))
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)


@pytest.mark.parametrize("name", ["../up", "/tmp/x", "a\\b", "C:x", "", "a\nb", "<b>"])
def test_names_cannot_escape(handin, name):
    assert "cannot be part of a file name" in handin("cs4243", name, code=1)


def test_the_marks_are_those_of_the_zip(handin):
    write("lab2.ipynb")
    Path("five.txt").write_text("5")
    source = "def smoothing(img):\n    import tools\n    return tools.smoothing(img)\n"
    Path("lab2.py").write_text(source + "open('five.txt')")
    Path("tools.py").write_text(
        OWN.replace("def ", "def my_") + "smoothing = my_smoothing", "utf-8"
    )
    assert "Graders get no data files" in handin("cs4243", "A1", code=1)
    Path("lab2.py").write_text(source)
    assert "CS4243: 3 / 100" in handin("cs4243", "A1") and "tools.py" in unzipped("A1.zip")


@pytest.mark.parametrize("move", [shutil.move, shutil.copy])
def test_answers_in_a_renamed_or_copied_write_up_are_not_left_out(handin, move):
    main(["new", "."])
    main(["assign", "ece4580", "mine"])
    edit(move("mine/hw12.ipynb", "mine/hw12 (1).ipynb"), answer_1="Mine.")
    assert "hw12 (1).ipynb holds work" in handin("ece4580", "me", code=1)
