import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from worked import ece4580

import lab2
from lab2 import k_means_clustering, segKmeans


def test_by_hand():
    # From 0 and 1: {0} {1, 10, 11} gives 0 and 22/3; then {0, 1} {10, 11} gives 0.5 and 10.5.
    steps = list(lab2.k_means_states([0, 1, 10, 11], 2, init=[0, 1]))
    assert_allclose([s.means.ravel() for s in steps[1::2]], [[0, 22 / 3], [0.5, 10.5]])
    assert steps[0].energy == pytest.approx(81 + 100)
    assert steps[-1].energy == pytest.approx(1)


@pytest.mark.parametrize("space", ["rgb", "lab", "ab", "grey"])
@pytest.mark.parametrize("k", [3, 8, 20])
def test_scikit_learns_labels(photo, space, k, rng):
    features = lab2.pixel_features(photo, space)
    data = features.reshape(photo[..., 0].size, -1)
    start = rng.choice(np.unique(data, axis=0), k, replace=False) + rng.random((k, 1)) / 10
    peer = KMeans(k, init=start, n_init=1, tol=0).fit(data.astype(float))
    labels, centers = lab2.k_means_segmentation(features, k, init=start)
    assert_array_equal(labels, peer.labels_)
    assert_allclose(centers, peer.cluster_centers_, atol=1e-8)


@pytest.mark.parametrize("options", [{"max_iter": 3}, {"tol": 1e-2}])
def test_stops_early_where_scikit_learn_does(options, rng):
    data = rng.random((3000, 32))
    peer = KMeans(5, init=data[:5], n_init=1, **{"tol": 0, **options}).fit(data)
    assert_array_equal(k_means_clustering(data, 5, init=data[:5], **options)[0], peer.labels_)


def test_finds_three_blobs_whatever_the_seed():
    data, truth = lab2.toy_points()
    assert {lab2.accuracy(k_means_clustering(data, 3, rng=s)[0], truth) for s in range(300)} == {1}


def test_more_starts_mend_a_bad_one():
    data, truth = lab2.toy_points()
    runs = [
        [k_means_clustering(data, 3, init="random", rng=s, n_init=n)[0] for s in range(30)]
        for n in (1, 10)
    ]
    once, often = (min(lab2.accuracy(labels, truth) for labels in run) for run in runs)
    assert once < 0.7 and often == 1


@pytest.mark.parametrize("init", ["random", "k-means++"])
def test_k_equal_to_the_distinct_points(init):
    data = np.repeat(np.arange(300.0), 2)
    labels, centers = k_means_clustering(data, 300, init=init)
    assert_array_equal(centers[labels, 0], data)


def test_an_outlier_costs_no_precision(rng):
    data = np.r_[rng.random(5000), 1e12]
    labels, centers = k_means_clustering(data, 3, init=[0.1, 0.2, 1e12])
    assert_array_equal(labels, abs(data - centers).argmin(axis=0))
    assert_allclose(centers.ravel(), [0.25, 0.75, 1e12], atol=0.02)


def test_passes_by_hand():
    image = [[0, 1, 10, 11]]
    J, K, means = segKmeans(image, 0, [0, 1])
    assert (J.tolist(), K.tolist(), means.tolist()) == ([[0, 1, 1, 1]], [[0, 1, 1, 1]], [0, 1])
    once, fully = segKmeans(image, 1, [[0, 1]]), segKmeans(image, -1, [0, 1])
    assert once[0].tolist() == [[0, 1, 1, 1]] and once[2] == pytest.approx([0, 22 / 3])
    assert (once.iterations, once.converged) == (1, False)
    assert (fully.iterations, fully.converged, fully.energy) == (3, True, 1)


def test_a_tie_goes_to_the_lowest_label():
    assert segKmeans([[5]], 0, [10, 0])[0] == 0
    assert (segKmeans(np.arange(9000).reshape(90, 100), 0, [7, 7])[0] == 0).all()


def test_a_wide_class_reaches_farther():
    # Pixel 4 costs 16/1 in class 0, and 36/9 in class 1.
    assert segKmeans([[4]], 0, [0, 10], [1, 9])[0] == 1


TILTED = np.array([[9, 3, 1], [3, 4, 1], [1, 1, 2]])


@pytest.mark.parametrize(
    "ncov", [25, [1, 2, 5], TILTED, [TILTED, np.eye(3) * 4, TILTED[::-1, ::-1]]]
)
def test_covariances_match_the_plain_form(small, ncov):
    start = [[30, 10, 5], [170, 60, 30], [230, 200, 170]]
    for ours, plain in [
        (segKmeans(small, -1, start, ncov), ece4580.segKmeans(small, -1, start, ncov)),
        (lab2.segICM(small, -1, 40, start, ncov), ece4580.segICM(small, -1, 40, start, ncov)),
    ]:
        assert_array_equal(ours[0], plain[0])
        assert_allclose(ours[1], plain[1])
        assert (ours.iterations, ours.energy) == pytest.approx((plain.iterations, plain.energy))


def test_the_cap_warns(monkeypatch):
    monkeypatch.setattr(lab2.results, "MAX_PASSES", 1)
    with pytest.warns(UserWarning, match="still changing"):
        assert not segKmeans([[0, 1, 10, 11]], -1, [0, 1]).converged


@pytest.mark.parametrize("huge", [1e12, 1e20, 1e45])
def test_a_huge_value_leaves_no_trace_in_the_class_that_it_left(rng, huge):
    data = np.r_[rng.random(1000), np.array([1, 1.6, -1, -1.6]) * huge]
    means = [-3 * huge, 0.5, 3 * huge]
    expected = [-1.3 * huge, data[:1000].mean(), 1.3 * huge]
    assert_allclose(k_means_clustering(data, 3, init=means)[1].ravel(), expected, rtol=1e-12)
    assert_allclose(lab2.segICM(data[None], 3, 1, means)[2], expected, rtol=1e-12)


def test_scikit_learns_labels_on_many_overlapping_features(rng):
    data = rng.normal(rng.normal(0, 0.3, (8, 32)).repeat(400, axis=0))
    fit = KMeans(8, init=data[:8], n_init=1, tol=0).fit(data)
    labels, centers = k_means_clustering(data, 8, init=data[:8])
    assert_array_equal(labels, fit.labels_)
    assert_allclose(centers, fit.cluster_centers_, atol=1e-12)


@pytest.mark.parametrize("features", [3, 32, 300])
def test_points_a_hair_from_the_border_fall_on_their_own_side(rng, features):
    centres, data = rng.normal(size=(2, features)), rng.normal(size=(4000, features))
    across, side = centres[1] - centres[0], rng.integers(0, 2, len(data))
    data -= np.outer((data - centres.mean(axis=0)) @ across / (across @ across), across)
    data += np.outer((2 * side - 1) * 10 ** rng.uniform(-8, -3, len(data)), across)
    assert_array_equal(k_means_clustering(data, 2, init=centres, max_iter=0)[0], side)
