from pathlib import Path

import pytest
import student

import lab2
from lab2.course import check
from lab2.course.cases import CASES
from lab2.course.checking import first_failure
from lab2.course.cli import main

SOURCE = Path(student.__file__).read_text("utf-8")


@pytest.mark.parametrize("name", CASES)
def test_correct_solutions_pass(name):
    for module in lab2, student:
        if hasattr(module, name):
            assert first_failure(name, getattr(module, name), 120) is None


@pytest.mark.parametrize(
    ("name", "right", "wrong", "slip"),
    [
        ("smoothing", "(5, 5, 0)", "5", "across the colour channels"),
        ("smoothing", '"mirror"', '"reflect"', "without repeating the edge"),
        ("RGBtoLab", "np.float32(img / 255)", "img", "8-bit Lab"),
        ("RGBtoLab", "RGB2Lab", "BGR2Lab", "order R, G, B"),
        ("k_means_clustering", "data, dtype=float", "data", "wraps around"),
        ("k_means_clustering", "(p - c) ** 2", "(p - c)[:2] ** 2", "Only two features"),
        ("k_means_clustering", " if len(g) else c", "", "NaN mean"),
        ("k_means_clustering", "range(100)", "range(1)", ""),
        ("get_bin_seeds", ">= min_bin_freq", "> min_bin_freq", "> in place of ≥"),
        ("get_bin_seeds", "point / bin_size", "point[:2] / bin_size", "Only two features"),
        ("mean_shift_single_seed", "len(inside) == 0", "False", "empty window"),
        ("mean_shift_clustering", "> bandwidth for", "> 0 for", "unmerged"),
        ("k_means_segmentation", "img.shape[0] * img.shape[1], -1", "-1, 3", "grey image"),
        ("segKmeans", "I.astype(float), means.astype(float), None", "I, means, None", "wraps"),
        ("segKmeans", " if (j == J).any() else m", "", "NaN mean"),
        ("segICM", "near = J[", "near = old[", "never stops"),
        ("segICM", "lam * sum", "lam / 2 * sum", "all 8 neighbours"),
        ("segBayes", "log - log.max(axis=2, keepdims=True)", "log", "underflow"),
        ("segBayes", "(3, 3, 1)", "1", "Smooth the posteriors"),
        ("segBayes", "std(), 0.1)", "std(), 0)", "deviation 0"),
    ],
)
def test_each_planted_slip_is_named(name, right, wrong, slip):
    assert right in SOURCE
    solution = {}
    exec(SOURCE.replace(right, wrong), solution)
    failure = first_failure(name, solution[name], 2 if slip == "never stops" else 120)
    assert slip in failure.split("Likely slip:")[1]
    assert all(part in failure for part in (f"{name}(np.", "Expected:", "Actual:"))


def test_feedback_in_a_notebook(capsys):
    def my_smoothing(img):
        raise NotImplementedError

    check(my_smoothing)
    check(lambda img: 1 / 0, "smoothing")
    check(student.smoothing)
    blank, wrong, *details, right = capsys.readouterr().out.splitlines()
    assert "not written yet" in blank and wrong[0] == "✗" and right[0] == "✓"
    assert "ZeroDivisionError" in details[2]


def test_ours_earns_full_marks(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["check"]) == 0
    out = capsys.readouterr().out
    assert "CS4243: 100 / 100" in out and "ECE4580: 110 / 110" in out


def test_a_crash_or_a_hang_costs_only_that_function(tmp_path, capsys):
    (tmp_path / "lab2.py").write_text(
        "import os, time\nfrom lab2 import segKmeans\nprint('noise')\n"
        "def segICM(*args): os._exit(7)\ndef segBayes(*args): time.sleep(999)\n"
    )
    assert main(["check", str(tmp_path / "lab2.py"), "--timeout", "3"]) == 1
    out = capsys.readouterr().out
    assert "ECE4580: 25 / 110" in out and "exit code 7" in out and "time limit" in out
    assert "CS4243" not in out and "noise" not in out


@pytest.mark.parametrize(
    ("source", "message"),
    [("def smoothing(:", "SyntaxError"), ("import nothing", "nothing"), ("x = 1", "no graded")],
)
def test_a_file_that_earns_nothing_says_why(tmp_path, capsys, source, message):
    (tmp_path / "lab2.py").write_text(source)
    assert main(["check", str(tmp_path / "lab2.py")]) == 1
    assert message in capsys.readouterr().out
