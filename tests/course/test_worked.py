"""The worked solutions against peers and hand calculation, since they judge the package."""

import ast
import doctest
import sys

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.io import savemat
from skimage.color import rgb2lab
from sklearn.cluster import KMeans, MeanShift
from sklearn.neighbors import NearestNeighbors
from worked import cs4243, ece4580

from lab2.course.courses import COURSES, WRITE_UPS, worked, worked_file
from lab2.course.running import read_notebook
from lab2.course.stamps import stamp_worked


@pytest.mark.parametrize("course", COURSES)
def test_short_alone_and_true_to_its_examples(course):
    source = worked_file(course).read_text("utf-8")
    assert len(source.splitlines()) <= 300
    imports = [n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Import | ast.ImportFrom)]
    libraries = {(getattr(n, "module", None) or n.names[0].name).split(".")[0] for n in imports}
    assert libraries - sys.stdlib_module_names <= {"numpy", "scipy", "PIL"}
    result = doctest.testmod(worked(course))
    assert result.attempted >= 3 and not result.failed


@pytest.mark.parametrize("course", COURSES)
def test_the_stamps_are_current(course):
    saved = read_notebook(worked_file(course, WRITE_UPS[course]))
    assert saved == stamp_worked(course), "Run: python -m lab2.course.stamps"
    ids = {cell.id for cell in saved.cells if "parameters" in cell.metadata.get("tags", [])}
    assert {id for cell in saved.cells for id in cell.metadata.lab2.get("about", [])} == ids


def test_preprocessing(small):
    assert_allclose(cs4243.smoothing(small), cv2.GaussianBlur(small, (5, 5), 5) * 1.0, atol=1)
    for image in small, small / 255, small.astype(int), small.astype(np.uint16) * 257:
        assert_allclose(cs4243.RGBtoLab(image), rgb2lab(small), atol=1e-9)


def test_k_means_is_scikit_learns_from_the_same_start(small):
    data = small.reshape(-1, 3) + np.random.default_rng(0).random((small.size // 3, 3))
    start = cs4243.k_means_clustering(data, 5, max_iter=0)[1]
    labels = KMeans(5, init=start, n_init=1, tol=0).fit(data).labels_
    assert_array_equal(cs4243.k_means_clustering(data, 5)[0], labels)
    assert_array_equal(ece4580.segKmeans(data[None], -1, start)[0][0], labels)


def test_mean_shift_finds_scikit_learns_modes(small):
    data = small.reshape(-1, 3)
    peer = MeanShift(bandwidth=25, bin_seeding=True, min_bin_freq=3).fit(data)
    assert_allclose(cs4243.mean_shift_clustering(data, 25, 3)[1], peer.cluster_centers_, atol=0.1)
    nbrs = NearestNeighbors(radius=2).fit(line := [[1], [2], [3], [9]])
    assert cs4243.mean_shift_single_seed([0], line, nbrs, 9) == ((2,), 3)


def test_mean_shift_calls_the_two_graded_steps(monkeypatch):
    monkeypatch.setattr(cs4243, "get_bin_seeds", lambda *args: [[0], [9]])
    monkeypatch.setattr(cs4243, "mean_shift_single_seed", lambda seed, *args: (seed + 1, 1))
    assert cs4243.mean_shift_segmentation(np.array([[0, 9]]), 2)[1].tolist() == [[10], [1]]


def test_icm_and_bayes_by_hand():
    # The centre, 6, costs 36 in class 0 and 8λ in its own, so it flips above λ = 4.5.
    stays, flips = (ece4580.segICM(np.pad([[6]], 1), 1, lam, [0, 6]) for lam in (4.5, 4.6))
    assert (stays[0].sum(), stays.energy, flips[0].sum()) == (1, 36, 0)
    result = ece4580.segBayes([[0, 2, 50, 56]], 1, [0, 60, 200], [5, 6, 7], lam=0)
    assert_allclose([result[2], result.stdvs], [[1, 53, 200], [1, 3, 7]])


def test_pictures_load_upright_and_over_white_or_are_refused(tmp_path):
    picture, turned = Image.fromarray(np.uint8([[[9, 8, 7, 255], [0, 0, 0, 0]]])), Image.Exif()
    turned[274] = 6  # a quarter turn clockwise
    picture.save(tmp_path / "a.png", exif=turned)
    assert cs4243.load_image(tmp_path / "a.png").tolist() == [[[9, 8, 7]], [[255, 255, 255]]]
    Image.fromarray(np.uint16([[0, 4000]])).save(tmp_path / "deep.png")
    Image.new("L", (2, 2)).save(tmp_path / "signed.tif", tiffinfo={339: 2})
    for name in "deep.png", "signed.tif":
        with pytest.raises(ValueError, match="8-bit PNG"):
            cs4243.load_image(tmp_path / name)


def test_load_mat_lists_only_images(tmp_path):
    savemat(tmp_path / "a.mat", {"I": np.eye(2), "s": {"J": np.eye(3)}, "t": "text", "v": [1, 2]})
    assert {n: v.shape for n, v in ece4580.load_mat(tmp_path / "a.mat").items()} == {
        "I": (2, 2),
        "s.J": (3, 3),
    }
