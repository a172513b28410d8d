import cv2
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage.color import rgb2lab

import lab2
from lab2 import RGBtoLab, pixel_features, smoothing


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (2, 3, 3), (40, 33), (700, 301, 3), (5, 5, 4)])
@pytest.mark.parametrize(("size", "sigma"), [(5, 5), (1, 2), (9, 1.3), (31, 6)])
def test_smoothing_is_opencvs_bit_for_bit(shape, size, sigma, rng):
    image = rng.integers(0, 256, shape, np.uint8)
    expected = cv2.GaussianBlur(image, (size, size), sigma)
    assert_array_equal(smoothing(image, size=size, sigma=sigma), expected)


def test_smoothing_other_dtypes(small):
    expected = ndimage.gaussian_filter(small * 100.0, 5, radius=2, mode="mirror", axes=(0, 1))
    assert_allclose(smoothing(small * 100.0), expected)
    assert_array_equal(smoothing(small.astype(np.int16) * -100), np.rint(-expected))


@pytest.mark.parametrize("dtype", ["u1", "u2", ">u2", "i4", "i8", "u8", "f2", "f4", "f8", "?"])
def test_a_flat_colour_stays(dtype):
    for red in 255, np.iinfo(dtype).max if dtype[-2:-1] in ("u", "i") else 0.1:
        image = np.full((6, 7, 3), np.array([red, 0, 0], dtype), dtype)
        assert_array_equal(smoothing(image), image, strict=True)


def test_lab_is_scikit_images(photo):
    expected = rgb2lab(photo)
    for image in photo, photo / 255, photo.astype(int), photo.astype(np.uint16) * 257:
        assert_allclose(RGBtoLab(image), expected, atol=1e-9)
    assert_allclose(RGBtoLab(photo.astype("f4") / 255), expected, atol=1e-3)
    assert RGBtoLab(np.full((1, 1, 3), 255, np.int64))[0, 0, 0] == pytest.approx(100)
    assert_allclose(RGBtoLab(photo[..., 0]), rgb2lab(photo[..., [0, 0, 0]]), atol=1e-9)


def test_features_by_hand():
    image = np.array([[[255, 0, 0], [0, 0, 255]]], np.uint8)
    assert pixel_features(image, "grey").tolist() == [[76, 29]]
    assert_allclose(pixel_features(image / 255, "grey"), [[76.245, 29.07]])
    assert_allclose(pixel_features(image, "ab"), rgb2lab(image)[..., 1:])
    assert pixel_features(image, "RGB", position=10)[0, 1].tolist() == [0, 0, 255, 0, 5]


def test_colors_are_distinct():
    assert lab2.colors(0) == []
    assert len({to_rgb(c) for c in lab2.colors(3000)}) == 3000


def test_stack_seg_by_hand():
    image = np.array([[[1, 2, 3], [4, 5, 6]]], np.uint8)
    stack = lab2.stack_seg(image, np.array([[1], [0]]), np.zeros((2, 3)))
    assert stack.dtype == np.uint8
    assert stack.tolist() == [image[0].tolist(), [[0, 0, 0], [4, 5, 6]], [[1, 2, 3], [0, 0, 0]]]


def test_lab_keeps_to_the_pixel_limit():
    with pytest.raises(ValueError, match="limit of 120,000,000"):
        RGBtoLab(np.broadcast_to(np.uint8(0), (11_000, 11_000, 3)))
