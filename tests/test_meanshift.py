import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import MeanShift
from sklearn.neighbors import NearestNeighbors
from worked import cs4243

import lab2
from lab2 import get_bin_seeds, mean_shift_clustering, mean_shift_single_seed


def test_bin_seeds_by_hand():
    data = [[0.9, 0], [2.1, 0], [2.9, 0.4], [-5.5, 8]]
    assert_array_equal(get_bin_seeds(data, 2), [[-6, 8], [0, 0], [2, 0]])
    assert_array_equal(get_bin_seeds(data, 2, 2), [[2, 0]])
    assert get_bin_seeds(data, 2, 3) == []
    assert_array_equal(get_bin_seeds([-0.1, 0.1], 1, 2), [[0]])


def test_one_window_by_hand():
    # From 0 with radius 2 the window holds {1, 2}, then {1, 2, 3} at 1.5, and stays at 2.
    data = np.array([[1], [2], [3], [9]])
    assert mean_shift_single_seed([0], data, 2, 1) == ((1.5,), 3)
    assert mean_shift_single_seed([0], data, NearestNeighbors(radius=2).fit(data), 9) == ((2,), 3)
    assert mean_shift_single_seed([6], data, 2, 9) == ((6,), 0)


def test_one_window_matches_the_plain_form(small):
    data = small.reshape(-1, 3)
    for seed in data[::400].astype(float):
        peak, count = mean_shift_single_seed(seed, data, 20, 300)
        expected = cs4243.mean_shift_single_seed(seed, data, 20, 300)
        assert peak == pytest.approx(expected[0]) and count == expected[1]


@pytest.mark.parametrize(
    ("space", "position", "bandwidth"),
    [
        ("rgb", 0, 1.5),
        ("rgb", 0, 12),
        ("rgb", 0, 40),
        ("lab", 0, 8),
        ("grey", 0, 9),
        ("lab", 60, 14),
    ],
)
def test_matches_the_plain_form(photo, space, position, bandwidth):
    features = lab2.pixel_features(photo[::6, ::6], space, position=position)
    labels, centers = lab2.mean_shift_segmentation(features, bandwidth)
    expected = cs4243.mean_shift_segmentation(features, bandwidth)
    assert_allclose(centers, expected[1], atol=1e-8)
    assert_array_equal(labels, expected[0])


def test_many_features_and_a_far_outlier(rng):
    blobs = np.repeat(rng.normal(0, 5, (3, 32)), 40, axis=0) + rng.normal(0, 0.3, (120, 32))
    for data in blobs, np.r_[blobs, np.full((1, 32), 1e9)]:
        assert_array_equal(
            mean_shift_clustering(data, 4)[0], cs4243.mean_shift_clustering(data, 4)[0]
        )


def test_scikit_learns_modes(small):
    data = small.reshape(-1, 3)
    peer = MeanShift(bandwidth=25, bin_seeding=True, min_bin_freq=3).fit(data)
    labels, centers = mean_shift_clustering(data, 25, 3)
    assert_allclose(centers, peer.cluster_centers_, atol=0.1)
    assert (labels == peer.labels_).mean() > 0.999


def test_peaks_one_bandwidth_apart_both_stay():
    assert len(mean_shift_clustering([0, 1], 1, max_iter=0)[1]) == 2


def test_seeds_with_empty_windows_lose_no_cluster():
    labels, centers = mean_shift_clustering([[0.49] * 5] * 2 + [[10.49] * 5] * 2, 1)
    assert_allclose(centers[labels, 0], [0.49, 0.49, 10.49, 10.49])


def test_bandwidth_estimate():
    assert lab2.estimate_bandwidth([0, 1, 2, 3], quantile=0.5) == (2 + 1 + 1 + 2) / 4
    assert lab2.estimate_bandwidth(np.zeros((9, 3))) > 0
    assert lab2.estimate_bandwidth(np.r_[np.zeros(10**6), 1e-3]) == 1e-3
    data, truth = lab2.toy_points()
    assert lab2.accuracy(mean_shift_clustering(data, lab2.estimate_bandwidth(data))[0], truth) == 1


def test_the_clustering_starts_from_get_bin_seeds():
    # 0.35 / 0.1 is 3.4999… in floats, but it is halfway, and so rounds to the even 4.
    assert_allclose(get_bin_seeds([0.35], 0.1), [[0.4]])
    assert_allclose(next(lab2.mean_shift_states([0.35], 0.1)).positions, [[0.4]])
