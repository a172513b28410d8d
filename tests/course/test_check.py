"""`lab2 check`, and `check` in a notebook, on files and functions that misbehave."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import psutil
import pytest
import student
from variants import AFTER, edited

from lab2.course import check
from lab2.course.cli import main

pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture
def checked(capsys):
    def run(source, *options, code=1):
        Path("lab2.py").write_text(source, "utf-8")
        assert main(["check", *options]) == code
        return "".join(capsys.readouterr())

    return run


def test_with_no_file_it_marks_what_handin_would_take(capsys):
    assert main(["check"]) == 0
    main(["assign", "ece4580", "mine"])
    assert main(["check"]) == 1
    first, second = capsys.readouterr().out.split("is in")
    assert "CS4243: 100 / 100" in first and "ECE4580: 110 / 110" in first
    assert first.count("WORKED SOLUTION") == 2 and second.count("WORKED SOLUTION") == 1
    assert "ECE4580: 0 / 110" in second and second.count("unwritten") == 3


def test_an_ordinary_file_works_from_anywhere_on_any_console(here):
    Path("mine").mkdir()
    Path("mine/five.txt").write_text("5")
    extras = (
        "import matplotlib.pyplot as plt, multiprocessing, os\n"
        "print('σ', np.int(open(os.path.join(os.path.dirname(__file__), 'five.txt')).read()))\n"
        "os.write(1, b'noise'); plt.plot([1]); plt.show(); multiprocessing.Pool(2).map(abs, [1])\n"
        "if __name__ == '__main__': input()"
    )
    source = edited("segBayes", " - log_scale[:, None, None]", "", AFTER, extras)
    Path("mine/hw.py").write_text(source, "utf-8-sig", newline="\r\n")
    command, console = [sys.executable, "-m", "lab2", "check", "mine/hw.py"], "cp1252"
    done = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": console}, capture_output=True
    )
    assert done.stderr == b"" and b"noise" not in done.stdout
    assert b"35 / 35" in done.stdout and rb"factor 1/\u03c3" in done.stdout


def test_a_zip_and_gradescopes_results(capsys):
    with zipfile.ZipFile("me.zip", "w") as packed:
        packed.writestr("lab2.py", edited("get_bin_seeds", ">= min_bin", "> min_bin"))
    assert main(["check", "me.zip", "--json", "out/results.json"]) == 1
    results = json.loads(Path("out/results.json").read_text())
    assert results["score"] == 98.5 and sum(test["max_score"] for test in results["tests"]) == 100
    seeds = results["tests"][3]
    assert (seeds["name"], seeds["score"]) == ("get_bin_seeds", 13.5) and "≥" in seeds["output"]


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("return I[99]", "at line 3 of lab2.py: return I[99]"),
        ("os._exit(7)", "exit code 7"),
        ("sys.exit()", "SystemExit"),
        ("input()", "EOFError"),
        ("ctypes.string_at(0)", "(Segmentation fault).\n           at line 3 of lab2.py"),
        ("while True: pass", "endless loop?\n           at line 3"),
        ("while True:\n        try: time.sleep(1)\n        except: pass", "endless loop?"),
    ],
)
def test_a_crash_or_a_hang_says_why_and_costs_only_that_function(checked, body, why):
    source = f"import ctypes, os, sys, time\ndef segICM(I, *args):\n    {body}\n"
    said = checked(source + edited("segICM", "def segICM", "def unused"), "--timeout", "2")
    assert "ECE4580: 75 / 110" in said and why in said and "CS4243" not in said
    assert all(
        "worker.py" not in " ".join(child.cmdline()) for child in psutil.Process().children()
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def smoothing(:", "SyntaxError: invalid syntax\n  at line 1 of lab2.py: def smoothing(:"),
        ("import nothing", "No module named 'nothing'"),
        ("x = 1", "no graded function"),
        ("raise ModuleNotFoundError(name='cv2')", "pip install opencv-python-headless"),
    ],
)
def test_a_file_that_earns_nothing_says_why(checked, source, message):
    assert message in checked(source)


def test_feedback_in_a_notebook(capsys):
    def my_smoothing(img):
        raise NotImplementedError

    def spin():
        while True:
            try:
                sum(range(10**5))
            except:  # noqa: E722
                continue

    check(my_smoothing)
    assert "smoothing is not written yet" in capsys.readouterr().out
    check(student.smoothing)
    assert capsys.readouterr().out == "✓ smoothing passes.\n"
    check(lambda img: 1 / 0, "smoothing")
    assert "ZeroDivisionError: division by zero\n    at line" in capsys.readouterr().out
    check(lambda img: spin(), "RGBtoLab", seconds=0.2)
    assert "endless loop" in capsys.readouterr().out


def test_a_lessons_exercise_may_call_the_package_beneath_it_but_not_in_its_place(capsys):
    cell = {}
    exec(
        "from lab2 import *\n"
        "def my_k_means_segmentation(img, k): return k_means_clustering(img.reshape(-1, 3), k)\n"
        "def my_k_means_clustering(data, k): return k_means_clustering(data, k)",
        cell,
    )
    check(cell["my_k_means_segmentation"])
    check(cell["my_k_means_clustering"])
    allowed, borrowed = capsys.readouterr().out.split("✗")
    assert allowed.startswith("✓") and "this package's own k_means_clustering" in borrowed
