import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from skimage.measure import label

import lab2
from lab2 import merge_tree, segment_regions
from lab2.regions.measures import METHODS


def connected_from_zero(regions):
    count = label(regions + 1, connectivity=1).max()
    return np.array_equal(np.unique(regions), np.arange(count))


@pytest.mark.parametrize("method", METHODS)
def test_finds_the_shapes_in_noise(method):
    scene, truth = lab2.noisy_scene(noise=15)
    regions = segment_regions(scene, method=method, n_regions=3)
    assert lab2.covering(regions, truth) > (0.8 if method == "grid" else 0.97)


@pytest.mark.parametrize("noise", [0, 30])
def test_stops_by_itself_at_the_true_count(noise):
    assert segment_regions(lab2.noisy_scene(noise=noise)[0]).max() == 2


def test_cuts_are_connected_and_nested(photo):
    tree, coarser = merge_tree(photo), np.zeros(photo.shape[:2], int)
    for n in 1, 2, 7, 40:
        for regions in tree.cut(n), tree.cut(n, polish=False):
            assert regions.max() == n - 1 and connected_from_zero(regions)
        assert len(np.unique(regions * 100 + coarser)) == n
        coarser = regions


@pytest.mark.filterwarnings("ignore:n_regions")
@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (2000, 2, 3), (5, 5, 1), (300, 700, 3)])
def test_flat_and_odd_shapes(shape, rng):
    assert_array_equal(segment_regions(np.full(shape, 0.3)), np.zeros(shape[:2]))
    regions = segment_regions(rng.random(shape), n_regions=4)
    assert regions.shape == shape[:2] and connected_from_zero(regions)


def test_size_matters_little(photo):
    regions, large = segment_regions(photo), Image.fromarray(photo).resize((900, 675))
    assert lab2.rand_index(segment_regions(np.array(large))[1::3, 1::3], regions) > 0.9


def test_type_units_and_exposure_do_not_matter(photo):
    regions = segment_regions(photo)
    for same in photo * 1.0, photo / 255, photo.astype("u2") * 16, photo * 1e-9, photo - 1e4:
        assert_array_equal(segment_regions(same), regions)
    hot = photo.astype("u2") * 4
    hot[9, 9] = 65535
    for alike in photo // 4, hot:
        assert lab2.rand_index(segment_regions(alike), regions) > 0.9


@pytest.mark.parametrize(("side", "noise"), [(256, 0), (512, 0), (800, 0), (512, 0.1)])
def test_many_small_objects(side, noise, rng):
    y, x = np.indices((side, side)) % (side // 8) - side // 16
    mask = np.hypot(y, x) <= 8
    regions = segment_regions(rng.normal(mask, noise) if noise else mask.astype("u1"))
    assert regions.max() == 64 and lab2.accuracy(regions, label(mask)) > 0.98


@pytest.mark.parametrize("shape", [(50, 50), (150, 200, 3)])
def test_noise_alone_is_one_region(shape, rng):
    assert segment_regions(rng.normal(128, 3, shape)).max() == 0


def test_too_many_regions_are_said_to_be():
    with pytest.warns(UserWarning, match="n_regions is 9, but the picture has only 2"):
        assert segment_regions([[0, 0, 255, 255]] * 2, n_regions=9).max() == 1


def test_a_large_pictures_borders_are_not_steps():
    y, x = np.ogrid[:1500, :2000]
    disc = np.hypot(y - 700, x - 900) < 500
    wrong = (segment_regions(disc * 200) == 1) != disc
    assert wrong.sum() < 1000  # a third of a pixel, along a border of 3,142
