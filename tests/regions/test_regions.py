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


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (2000, 2, 3), (5, 5, 1), (300, 700, 3)])
def test_flat_and_odd_shapes(shape, rng):
    assert_array_equal(segment_regions(np.full(shape, 0.3)), np.zeros(shape[:2]))
    regions = segment_regions(rng.random(shape), n_regions=4)
    assert regions.shape == shape[:2] and connected_from_zero(regions)


def test_size_and_dtype_matter_little(photo):
    regions, large = segment_regions(photo), Image.fromarray(photo).resize((900, 675))
    assert lab2.rand_index(segment_regions(np.array(large))[1::3, 1::3], regions) > 0.9
    assert lab2.rand_index(segment_regions(photo / 255), regions) > 0.9
