import re
from pathlib import Path

import nbformat
import pytest
from explorers import assert_call_reproduces, run, titles

from lab2 import explore
from lab2.course.assign import SLIDERS, assign
from lab2.course.courses import COURSES, worked_file
from lab2.explore import beside, mine

pytestmark = pytest.mark.usefixtures("here")

THRESHOLD = "def segKmeans(I, iter, means):\n    return (I > {}) * 1, I, means\n"


@pytest.mark.parametrize("course", COURSES)
def test_the_students_edition_shows_every_function(course, monkeypatch):
    assign(course, Path())
    cells, seen = nbformat.read(SLIDERS, 4).cells[1:], set()
    monkeypatch.chdir(Path(SLIDERS).parent)
    monkeypatch.setattr(beside, "PATIENCE", 0.1)
    monkeypatch.setattr(mine, "SECONDS", 30)
    explorers = [run(cell.source)[1] for cell in cells]
    assert all(explorer.shown.note == "Yours is not written yet." for explorer in explorers)
    Path("../lab2.py").write_bytes(worked_file(course).read_bytes())
    for explorer in explorers:
        for name in explorer.controls["function"].options:
            explorer.set(function=name)
            seen.add(name)
            verdict = f"{titles(explorer)[-1]} {explorer.shown.note}"
            assert re.search(r"(?<![\d,])0 (pixels|points|seeds)|end 0.00\d apart", verdict), (
                name,
                verdict,
            )
            assert_call_reproduces(explorer)
    assert seen == set(COURSES[course])


def test_differences_are_counted_in_matching_colours_and_edits_are_picked_up():
    Path("a.py").write_text(THRESHOLD.format(100))
    explorer = explore.k_means(mine="a.py", picture="shapes", means=[0, 200], iteration=0)
    assert titles(explorer)[2].startswith("In black: 0 pixels")
    Path("a.py").write_text(THRESHOLD.format(110).replace("(I >", "(I <="))
    explorer.set()
    yours, ours, _ = explorer.drawing.panels
    between = (explorer.shown.picture.image > 100) & (explorer.shown.picture.image <= 110)
    assert ((yours.image != ours.image).any(axis=2) == between).all()
    assert f" {between.sum():,} pixels" in titles(explorer)[2]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("return I[999]", "at line 2 of a.py: return I[999]"),
        ("while True: pass", "endless loop?\n  at line 2"),
        ("print('σ <b>', 6 * 7); return I[999]", "Yours last printed:\nσ <b> 42"),
        ("while True: print('again')", "again\nagain"),
        ("return 7", "should return J, K, means, but returned 7"),
        ("return (", "SyntaxError"),
        ("return I[:2], I, means", "J should have shape"),
        ("return I.T * 0, I, means", "J should have shape"),
    ],
)
def test_trouble_is_told_beside_our_result(body, said):
    Path("a.py").write_text(f"def segICM(I, iter, lam, means):\n    {body}\n")
    explorer = explore.icm(mine="a.py")
    assert said in explorer.shown.note and titles(explorer)[:2] == ["Yours: no result", "Ours"]


def test_either_way_of_counting_passes_agrees_from_means_that_are_clicked():
    def my_segKmeans(I, iter, means):
        J = abs(I[..., None] - means).argmin(axis=2)
        for _ in range(iter):
            means = [I[j == J].mean() for j in range(len(means))]
            J = abs(I[..., None] - means).argmin(axis=2)
        return J, I, means

    explorer = explore.icm(mine=my_segKmeans)
    for place in [3, 3], [150, 60]:
        explorer.point(1, place)
    image = explorer.shown.picture.image
    assert explorer.values["means"] == ((image[3, 3],), (image[60, 150],))
    explorer.set(iteration=1)
    assert titles(explorer)[2].startswith("In black: 0 ") and "once more" in explorer.shown.note
    explorer.clear()
    assert explorer.settings == "explore.icm(mine=my_segKmeans, k=2)"


def test_slow_code_gets_a_smaller_picture():
    def my_smoothing(img):
        __import__("time").sleep(img.size / 3 / 2000)
        return img

    explorer = explore.preprocessing(mine=my_smoothing)
    assert explorer.shown.picture.pixels < 6000 and "one row and column in" in explorer.shown.note
    assert explorer.settings == "explore.preprocessing(mine=my_smoothing)"
    assert_call_reproduces(explorer)


def test_a_score_of_your_own():
    explorer = explore.comparison(mine=lambda labels, truth: 0.0, noise=2)
    assert explorer.shown.note == "The scores differ by at most 1.000."
    assert_call_reproduces(explorer)


@pytest.mark.parametrize(("given", "error"), [("none.py", FileNotFoundError), (7, TypeError)])
def test_what_is_not_code_is_refused(given, error):
    with pytest.raises(error, match="mine must be"):
        explore.icm(mine=given)
