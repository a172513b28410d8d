"""What the lessons say of their sliders holds along the whole slider, and their answers pass."""

import re
from itertools import combinations, product

import nbformat
import numpy as np
import pytest
from explorers import titles

import lab2
from lab2 import explore
from lab2.course import answer, check
from lab2.course.courses import COURSES
from lab2.io.samples import bundled

TEXT = "\n".join(
    cell.source
    for path in bundled("notebooks").glob("*.ipynb")
    for cell in nbformat.read(path, 4).cells
)


def along(explorer, key, read):
    """Return what `read` makes of the explorer at each value of a slider."""
    slider, found = explorer.controls[key], {}
    for value in np.arange(slider.min, slider.max + slider.step / 2, slider.step).round(6).tolist():
        explorer.set(**{key: value})
        found[value] = read(explorer)
    return found


def number(panel, pattern=r"([\d.]+)%"):
    return lambda explorer: float(re.search(pattern, titles(explorer)[panel])[1])


@pytest.mark.parametrize(
    "name", [*(n for marks in COURSES.values() for n in marks), "accuracy", "covering"]
)
def test_every_function_has_an_exercise_whose_answer_passes(name, capsys):
    assert f"(mine=my_{name})" in TEXT
    written = re.search(rf"```python\n(def my_{name}\(.*?)```", TEXT, re.DOTALL)
    assert written or f'answer("{name}")' in TEXT
    exec(written[1] if written else answer(name).code, variables := {"np": np} if written else {})
    check(variables[f"my_{name}"], seconds=30)
    assert capsys.readouterr().out.startswith("✓")


def test_01_the_valleys_fill_again_from_about_one_and_a_half():
    def valleys(explorer):
        return (abs(abs(explorer.shown.panels[2].X.astype(int) - 130) - 30) < 10).mean()

    share = along(explore.preprocessing(picture="shapes", space="grey"), "sigma", valleys)
    assert min(share.values()) > 0 and all(np.diff([v for s, v in share.items() if s >= 1.25]) > 0)


def test_02_no_seed_fails_with_k_means_plus_plus():
    def right(explorer):
        return lab2.accuracy(explorer.shown.results["k_means"].labels, lab2.toy_points()[1]) == 1

    assert not along(explore.k_means_steps(), "seed", right)[2]
    assert all(along(explore.k_means_steps(init="k-means++"), "seed", right).values())


def test_03_every_step_is_uphill(rng):
    data = lab2.toy_points("unequal")[0]
    for bandwidth, start in product(np.arange(0.3, 6, 0.3), data[::40]):
        path = [lab2.mean_shift_single_seed(start, data, bandwidth, n)[0] for n in range(6)]
        f = np.maximum(1 - ((np.array(path)[:, None] - data) ** 2).sum(2) / bandwidth**2, 0).sum(1)
        assert np.diff(f).min() > -1e-9


@pytest.mark.parametrize(
    ("bandwidth", "windows", "places", "peaks"), [(1.5, 24, 3, 3), (0.6, 76, 26, 9)]
)
def test_03_where_the_windows_stop(bandwidth, windows, places, peaks):
    explorer = explore.mean_shift_steps(bandwidth=bandwidth)
    assert f"{windows} windows stop on {places} " in explorer.shown.note
    assert titles(explorer)[2] == f"Merged: {peaks} peaks"


def test_05_accuracy_climbs_and_stays():
    right = along(explore.icm(), "lam", number(1))
    assert all(np.diff([v for lam, v in right.items() if lam <= 2.5]) > 0)
    assert all(abs(v - 99.7) < 0.15 for lam, v in right.items() if lam >= 3)


def test_05_patches_come_suddenly():
    agree = along(explore.potts_prior(), "lam", number(0))
    assert (
        agree[0.7] - agree[0] < 20 and agree[1.2] - agree[0.7] > 35 and agree[2] - agree[1.2] < 10
    )


def test_05_the_prior_is_the_one_in_the_formula():
    pairs = [sum(a != b for a, b in combinations(s, 2)) for s in product((0, 1), repeat=4)]
    odds = np.exp(-0.8 * np.array(pairs) / 2)  # in a 2×2 map, every two pixels are neighbours
    flat = [np.ptp(lab2.potts_sample((2, 2), 2, 0.8, sweeps=4, rng=n)) == 0 for n in range(1500)]
    assert np.mean(flat) == pytest.approx(2 / odds.sum(), abs=0.035)


def test_06_the_prior_takes_over():
    def favoured(explorer):
        columns = explorer.shown.tables[0].columns
        return [np.array(columns[name], float).argmax() for name in ("posterior", "smoothed")]

    seen = along(explore.why_bayes(row=75, column=51), "iteration", favoured)
    assert seen[1] == [0, 1] and all(seen[n] == [1, 1] for n in range(10, 41))


def test_07_mean_shift_loses_its_peaks():
    peaks = along(explore.comparison(bandwidth=24), "noise", number(2, r"(\d) peak"))
    assert list(peaks.values()) == [3] * 10 + [2] * 3 + [1] * 7 + [2] + [3] * 9


@pytest.mark.parametrize("noise", [45, 50])
def test_07_bayes_recovers_from_a_bad_start_in_time(noise):
    scene, truth = lab2.noisy_scene("unequal", noise=noise)
    start = lab2.k_means_segmentation(scene, 3)[1]
    early, late = (
        lab2.accuracy(lab2.segBayes(scene, n, start, 20, lam=1)[0], truth) for n in (8, 40)
    )
    assert start.min() < 40 and abs(early - 0.8) < 0.03 and late > 0.99
