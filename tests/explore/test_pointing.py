import re

import numpy as np
import pytest
from explorers import assert_call_reproduces, run, titles
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, stats
from worked import cs4243, ece4580

import lab2
from lab2 import explore
from lab2.explore.why import choices


def columns(table):
    """Read a table's numbers as a student would, from the page."""
    return [
        np.array([cell.split(", ") for cell in cells], float) for cells in table.columns.values()
    ]


def test_choices_by_hand():
    # 0 + 8λ meets 10 + 3λ at 2, and that meets 25 + 0λ at 5. Class 3 is never cheapest.
    assert choices(np.array([10, 0, 25, 30]), np.array([3, 8, 0, 1])) == [(1, 0), (0, 2), (2, 5)]


@pytest.mark.parametrize("iteration", [0, 2])
def test_every_threshold_holds_when_the_slider_moves(iteration):
    explorer = explore.why_icm(iteration=iteration, lam=0.5)
    for _ in range(12):
        explorer.find_pixel()
        claims, taken = (
            re.findall(r"class (\d) (?:at|above) λ = ([\d.]*\d)", explorer.shown.tables[0].text),
            set(),
        )
        for lam in np.arange(0, 6.1, 1.5):
            explorer.controls["try_lam"].value = lam
            expected = [j for j, at in claims if float(at) <= lam][-1]
            assert titles(explorer)[1].endswith(f"class {expected} after")
            taken.add(expected)
        assert len(taken) > 1


def test_icms_table_can_be_redone_by_hand():
    explorer = explore.icm(picture="coffee", iteration=2, try_lam=2.5)
    explorer.point(1, [100, 101])
    means, sigma, data, against, penalty, total = columns(explorer.shown.tables[0])
    J, value = explorer.shown.results["icm"].labels, lab2.RGBtoLab(lab2.sample("coffee"))[101, 100]
    assert_allclose(((value - means) ** 2 / sigma**2).sum(axis=1), data.ravel(), atol=0.01)
    assert_array_equal(against.ravel(), ece4580.disagreements(J, 3)[:, 101, 100])
    assert_allclose([penalty, total], [2.5 * against, data + 2.5 * against], atol=0.002)


def test_bayes_table_can_be_redone_by_hand():
    explorer = explore.why_bayes(row=75, column=51, iteration=1)
    means, sigma, density, _, prior, posterior, others, smoothed = columns(explorer.shown.tables[0])
    scene = lab2.noisy_scene(noise=30)[0]
    assert_allclose(density, stats.norm.pdf(scene[75, 51], means, sigma), rtol=0.01)
    assert_allclose(posterior, prior * density / (prior * density).sum(), rtol=0.02)
    everywhere = stats.norm.pdf(scene, means[..., None], sigma[..., None])
    blurred = ndimage.gaussian_filter(everywhere / everywhere.sum(axis=0), 2**0.5, axes=(1, 2))
    assert_allclose(smoothed.ravel(), blurred[:, 75, 51], atol=0.002)
    own = float(re.search(r"takes ([\d.]+) of", explorer.shown.tables[0].text)[1])
    assert_allclose(own * posterior + (1 - own) * others, smoothed, atol=0.002)


@pytest.mark.parametrize("iteration", [1, 10])
def test_a_telling_pixel_disagrees_with_its_own_value(iteration):
    explorer = explore.why_bayes(iteration=iteration)
    for _ in range(15):
        explorer.find_pixel()
        text = explorer.shown.tables[0].text
        assert re.search(r"favours class (\d)", text)[1] != re.search(r"class (\d) after", text)[1]


def test_a_box_lights_up_the_same_pixels_either_way(photo):
    explorer, lab = explore.k_means(axes=("a*", "b*")), lab2.RGBtoLab(photo)
    plain = explorer.drawing.panels[2].image

    def lit():
        return (explorer.drawing.panels[2].image == plain).all(axis=2)

    explorer.point(3, [60, 30], [40, 70])
    assert_array_equal(lit(), (abs(lab[..., 1] - 50) <= 10) & (abs(lab[..., 2] - 50) <= 20))
    explorer.set(dots="own colours")
    explorer.point(0, [7, 5], [7, 5])
    assert np.argwhere(lit()).tolist() == [[5, 7]]
    cloud = explorer.drawing.panels[3]
    ((y, x),) = np.argwhere((cloud.image == photo[5, 7]).all(axis=2)) / cloud.image.shape[:2]
    place = np.interp(x, (0, 1), cloud.frame.xlim), np.interp(1 - y, (0, 1), cloud.frame.ylim)
    assert_allclose(place, lab[5, 7, 1:], atol=1)
    explorer.clear()
    assert lit().all()


@pytest.mark.parametrize("name", ["k_means", "icm", "bayes"])
def test_clicks_place_the_means(name):
    grey = {"space": "grey"} if name == "k_means" else {}
    explorer, scene = (
        getattr(explore, name)(picture="shapes", click="places a mean", **grey),
        lab2.noisy_scene(noise=30)[0],
    )
    explorer.point(0, [5, 9])
    explorer.point(3, [180, 1])
    assert (
        explorer.values["means"] == ((scene[9, 5],), (180,)) and explorer.controls["k"].value == 2
    )
    assert explorer.controls["iteration"].value == 0
    assert_call_reproduces(explorer)
    assert run(f"from lab2 import explore\n{explorer.settings}")[1].values == explorer.values
    explorer.controls["k"].value = 3
    assert explorer.values["means"] is None


def test_clicks_among_toy_points():
    explorer, data = explore.k_means_steps(), lab2.toy_points()[0]
    for place in [0, 0], [9, 9]:
        explorer.point(0, place)
    assert_array_equal(explorer.shown.results["k_means"].labels, data.sum(axis=1) > 9)
    window = explore.one_window()
    window.point(0, [7.1, 3.9])
    assert (window.controls["x"].value, window.controls["y"].value) == (7, 4)
    assert_call_reproduces(window)


def test_a_pixels_climb_ends_where_the_plain_form_does(photo):
    explorer, rows = explore.mean_shift(), lab2.RGBtoLab(photo).reshape(-1, 3)
    explorer.point(0, [150, 60])
    path, index = explorer.shown.panels[3].paths[:, 0], cs4243.NearestNeighbors(radius=12).fit(rows)
    assert_array_equal(path[0], rows[60 * 300 + 150])
    assert_allclose(
        path[-1], cs4243.mean_shift_single_seed(path[0], rows, index, 300)[0], atol=0.02
    )


@pytest.mark.parametrize(
    "bad", [{"box": (1, 2)}, {"means": [1, 2]}, {"axes": "L*, z"}, {"row": -1}]
)
def test_bad_keywords_are_named(bad):
    with pytest.raises(ValueError, match=r"box|init|axes|row"):
        explore.k_means(**bad)
