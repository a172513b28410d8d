"""Awkward arrays give the right answer, and impossible ones a message that names the cause."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lab2

GREY, COLOUR, TWO = np.arange(12).reshape(3, 4), np.ones((3, 4, 3)), [[0, 0, 0], [1, 1, 1]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("k_means_clustering([0] * 5 + [255] * 5, 3)", "only 2 distinct points"),
        ("k_means_clustering([0.0, -0.0], 2)", "only 1 distinct"),
        ("k_means_clustering(COLOUR, 2)", "k_means_segmentation"),
        ("mean_shift_clustering(COLOUR)", "mean_shift_segmentation"),
        ("k_means_clustering(GREY, 2.5)", "k must be a whole number, not 2.5"),
        ("k_means_clustering(GREY, 0)", "k must be from 1"),
        ("k_means_clustering(GREY, '2')", "k must be a number"),
        ("k_means_clustering(GREY, 2, init='best')", "init must be one of"),
        ("k_means_clustering(GREY, 2, init=GREY)", "init has 3 centres"),
        ("k_means_clustering(GREY, 2, rng=-1)", "rng"),
        ("k_means_clustering([], 1)", "data is empty"),
        ("k_means_clustering([1, np.nan], 1)", "data holds nan"),
        ("k_means_clustering([1, -np.inf], 1)", "data holds -inf"),
        ("k_means_clustering([[1], [1, 2]], 1)", "data has rows of different lengths"),
        ("k_means_clustering([1j], 1)", "data must hold real numbers"),
        ("k_means_clustering(np.ma.masked_equal([1, 2], 2), 1)", "data has masked"),
        ("k_means_segmentation('cat.png', 2)", "img must hold real numbers"),
        ("mean_shift_clustering([1, 1, 1, 9], 1, 4)", "min_bin_freq is 4.* holds 3"),
        ("mean_shift_clustering(GREY, 0)", "bandwidth must be above 0"),
        ("mean_shift_segmentation(GREY, np.nan)", "b must be"),
        ("mean_shift_single_seed([0], GREY, 1, 9)", "start_seed has 1 features"),
        ("get_bin_seeds(GREY, -1)", "bin_size"),
        ("segKmeans(COLOUR, 1, TWO, np.ones((3, 3)))", "ncov must be positive"),
        ("segKmeans(COLOUR, 1, TWO, -np.eye(3))", "ncov must be positive"),
        ("segKmeans(COLOUR, 1, TWO, np.tri(3))", "ncov must be positive"),
        ("segKmeans(GREY, 1, [0, 9], [1, 0])", "ncov must be positive"),
        ("segKmeans(GREY, 1, [0, 9], [1, 1, 1])", "ncov must be a number"),
        ("segKmeans(COLOUR, 1, [0, 9])", r"means must have shape \(k, 3\)"),
        ("segKmeans(GREY, 1, TWO)", r"means must have shape \(k,\)"),
        ("segKmeans([1, 2], 1, [0])", "I must have shape"),
        ("segKmeans(GREY, 1.5, [0])", "iter must be a whole"),
        ("segICM(GREY, 1, -1, [0, 9])", "lam must be"),
        ("segBayes(GREY, 1, [0, 9], 0)", "stdvs must be above 0"),
        ("segBayes(GREY, 1, [0, 9], [1, 2, 3])", "stdvs must be a number"),
        ("segBayes(GREY, 1, [0, 9], lam=-1)", "lam must be"),
        ("RGBtoLab(COLOUR * 255)", "divide by 255"),
        ("RGBtoLab(np.full((2, 2, 3), 300))", "0 to 255"),
        ("RGBtoLab(np.ones((2, 2, 4)))", "must be RGB"),
        ("smoothing(GREY, size=4)", "size must be odd"),
        ("stack_seg(GREY, [0, 1], [0, 1])", "one label for each pixel"),
        ("stack_seg(GREY, GREY, [0, 1])", "only 2 centers"),
    ],
)
def test_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        eval(call, {**vars(lab2), **globals()})


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (7, 1), (6, 6), (1, 1, 3), (4, 5, 1)])
def test_flat_and_thin_images(shape):
    image, mean = np.full(shape, 9), np.zeros((1, *shape[2:]))
    for labels, centers in (
        lab2.k_means_segmentation(image, 1),
        lab2.mean_shift_segmentation(image, 3),
    ):
        assert_allclose(centers[labels].reshape(shape), image)
    for result in (
        lab2.segKmeans(image, -1, mean),
        lab2.segICM(image, -1, 5, mean),
        lab2.segBayes(image, -1, mean + 9),
    ):
        assert result.converged
        assert_allclose(result[1], image * 1.0, strict=True)


def test_an_empty_class_keeps_its_mean():
    row, start = [[0, 1, 10, 11]], [0, 10, 200]
    assert_allclose(lab2.segKmeans(row, -1, start)[2], [0.5, 10.5, 200])
    assert_allclose(lab2.segICM(row, -1, 1, start)[2], [0.5, 10.5, 200])
    assert_allclose(lab2.segBayes(row, -1, start)[2], [0.5, 10.5, 200])
    assert_allclose(lab2.k_means_clustering(row[0], 3, init=start)[1].ravel(), [0.5, 10.5, 200])


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_limits_refuse_before_the_memory_is_taken():
    script = """
import resource, numpy as np, lab2, pytest
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**29,) * 2)
huge, photo = np.broadcast_to(np.uint8(0), (20_000, 20_000)), np.zeros((3000, 4000), np.uint8)
for call in [
    lambda: lab2.smoothing(huge),
    lambda: lab2.RGBtoLab(huge),
    lambda: lab2.mean_shift_segmentation(huge, 9),
    lambda: lab2.mean_shift_clustering(np.arange(12e6)),
    lambda: lab2.k_means_segmentation(photo, 10**6),
    lambda: lab2.segICM(photo, 1, 1, np.arange(10**5)),
    lambda: lab2.segBayes(photo, 1, np.arange(200)),
    lambda: lab2.segBayes(photo, 1, [0, 1], lam=1e9),
    lambda: lab2.stack_seg(photo, photo, np.arange(200)),
]:
    pytest.raises(ValueError, call).match("limit|must be from")
    print("refused")
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=60
    )
    assert done.stdout.count("refused") == 9, done.stderr
