import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image
from skimage.measure import label

from lab2 import enlarge


def nearest(labels, shape):
    return np.array(
        Image.fromarray(labels.astype("i4")).resize(shape[::-1], Image.Resampling.NEAREST)
    )


@pytest.mark.parametrize("noise", [0, 28])
def test_borders_follow_the_picture_without_specks(noise, rng):
    y, x = np.ogrid[:500, :700]
    truth = (np.hypot(y - 200, x - 250) < 150) + 2 * (x + y / 3 > 600)
    image, small = rng.normal(np.array([50, 130, 210])[truth], noise), nearest(truth, (71, 99))
    large = enlarge(small, image)
    assert (large != truth).sum() < (nearest(small, truth.shape) != truth).sum() / 5
    assert label(large + 1, connectivity=1).max() == 3


@given(*[st.integers(1, 9)] * 2, *[st.integers(0, 40)] * 2, st.sampled_from([1, 3, 5]))
def test_every_label_stays_at_its_own_centre(h, w, taller, wider, channels):
    rng = np.random.default_rng([h, w, taller, wider])
    small = rng.choice([0, 7, 70_000], (h, w))
    large = enlarge(small, rng.random((h + taller, w + wider, channels)))
    rows, columns = (
        ((np.arange(n) + 0.5) * (n + more) // n).astype(int)
        for n, more in [(h, taller), (w, wider)]
    )
    assert_array_equal(large[np.ix_(rows, columns)], small)
    assert label(large + 1, connectivity=1).max() <= label(small + 1, connectivity=1).max()


@pytest.mark.parametrize("labels", [np.zeros(12), np.zeros((9, 2)), [[0.5]], [[-1]]])
def test_labels_that_fit_no_picture(labels):
    with pytest.raises(ValueError, match="labels must be"):
        enlarge(labels, np.zeros((8, 8)))
