import csv
import io
import zipfile
from pathlib import Path

import nbformat
import pytest
from variants import AFTER, WRONG, edited

from lab2.course.assign import starter, student_write_up
from lab2.course.cli import main
from lab2.course.marking import solution, submissions

RIGHT = edited("segICM", AFTER, "# mine")
SLIP = edited("segICM", *WRONG["wraps round"][2:])
pytestmark = pytest.mark.usefixtures("here")


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, text in files.items():
            packed.writestr(name, text)
    return content.getvalue()


def graded(entries, *options, code=0):
    for name, content in entries.items():
        Path("class", name).parent.mkdir(parents=True, exist_ok=True)
        Path("class", name).write_bytes(content if isinstance(content, bytes) else content.encode())
    assert main(["grade", "ece4580", "class", "--out", "out", *options]) == code
    with open("out/marks.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_whatever_a_website_hands_over_is_marked(capsys):
    blank = nbformat.writes(student_write_up("ece4580"))
    rows = graded(
        {
            "flat.zip": zipped({"lab2.py": RIGHT, "hw12.ipynb": "{}"}),
            "mac.ZIP": zipped({"hw/lab2.py": SLIP, "__MACOSX/hw/._lab2.py": "\0"}),
            "windows.zip": zipped({"hw\\Lab2.py": RIGHT, "hw\\old\\lab2.py": SLIP}),
            "Zoë, J. Smith/final (1).py": SLIP,
            "moodle_123/me.zip": zipped({"lab2.py": RIGHT, "hw12.ipynb": blank}),
            "=1+1.py": RIGHT,
            "<b>&.py": RIGHT + "\ndef segBayes(*a): raise ValueError('<script>')",
            "flat.py": edited("segICM"),
            ".DS_Store": "",
        }
    )
    assert list(rows[0]) == ["submission", "segKmeans", "segICM", "segBayes", "total", "notes"]
    assert [(row["submission"], row["total"]) for row in rows] == [
        ("<b>&", "60"),
        ("'=1+1", "110"),
        ("Zoë, J. Smith", "99.5"),
        ("flat", "110"),
        ("flat", "110"),
        ("mac", "99.5"),
        ("moodle_123", "110"),
        ("windows", "110"),
    ]
    assert (
        "worked solution, unchanged" in rows[3]["notes"] and rows[4]["notes"] == "This is flat.zip."
    )
    assert rows[6]["notes"] == "hw12.ipynb lacks 6 answers."
    pages = {path.name: path.read_text("utf-8") for path in Path("out/feedback").iterdir()}
    assert len(pages) == 8 and pages["mac.html"].count("<img") == 9
    assert "wrap round" in pages["mac.html"] and "&lt;script&gt;" in pages["<b>&.html"]
    index = Path("out/index.html").read_text("utf-8")
    assert ">2</td><td>segICM</td><td>Its neighbours wrap round" in index and "<b>" not in index
    out = capsys.readouterr().out
    assert "no sandbox" in out and "[8/8]" in out


def test_a_bad_entry_spoils_only_its_own_row(here, monkeypatch):
    monkeypatch.setattr(submissions, "MAX_BYTES", 10**6)
    forger = "open('report.json', 'w').write('[[], null]'); open('marks.csv', 'w').write('110')\n"
    entries = {
        "bomb.zip": (zipped({"lab2.py": RIGHT, "big": "0" * 10**6}), "0", "unpacks to over 1 MB"),
        "broken.zip": (zipped({"lab2.py": RIGHT})[:-40], "0", "cannot be unpacked"),
        "empty.zip": (zipped({"notes.txt": ""}), "0", "no lab2.py"),
        "escape.zip": (zipped({"lab2.py": RIGHT, "../x.py": ""}), "0", "outside its folder"),
        "essay.pdf": ("%PDF", "0", "not a zip"),
        "forger.py": (forger + "def segICM(*a): return 110", "0", "segICM: Failed check"),
        "good.py": (RIGHT, "110", ""),
        "loop.py": (RIGHT + "def segICM(*a):\n    while 1: pass", "75", "time limit"),
        "nosy.py": ("open('good.py')", "0", "FileNotFoundError"),
        "two.zip": (zipped({"a/lab2.py": RIGHT, "b/lab2.py": SLIP}), "0", "several solutions"),
    }
    rows = graded({name: entry[0] for name, entry in entries.items()}, "--timeout", "3")
    for row, (_, total, note) in zip(rows, entries.values(), strict=True):
        assert row["total"] == total and note in row["notes"], row
    assert {path.name for path in Path("class").iterdir()} == set(entries)
    assert {path.name for path in here.iterdir()} == {"class", "out"}


def test_code_that_hogs_memory_is_stopped(monkeypatch):
    monkeypatch.setattr(solution, "MAX_MEMORY", 3 * 10**8)
    hog = "def segICM(*a):\n    kept = b'x' * 4 * 10**8\n    __import__('time').sleep(99)"
    (row,) = graded({"hog.py": RIGHT + hog}, "--timeout", "60")  # so that time cannot end it first
    assert row["total"] == "75" and "segICM: It took over 0.3 GB" in row["notes"]


def test_a_library_that_the_lecturer_lacks_is_not_the_students_zero(capsys):
    Path("out").mkdir()
    Path("out/marks.csv").write_text("edited by hand")
    (row,) = graded({"a.py": "raise ModuleNotFoundError(name='sklearn')"}, code=1)
    assert row["total"] == "" and "pip install scikit-learn" in capsys.readouterr().err
    assert Path("out/old1/marks.csv").read_text() == "edited by hand"


def test_finished_code_is_not_hidden_by_a_starter_or_the_other_course():
    blank = {"lab2.py": starter("ece4580")}
    rows = graded(
        {
            "a.zip": zipped(blank | {"lab2_final.py": RIGHT}),
            "b.zip": zipped(blank | {"me.zip": zipped({"lab2.py": RIGHT})}),
            "c.zip": zipped({"cs/lab2.py": edited("smoothing"), "ece/lab2.py": RIGHT}),
        }
    )
    assert [row["total"] for row in rows] == ["110"] * 3
