import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from worked import ece4580

import lab2
from lab2 import segICM


def test_the_flip_by_hand():
    # The centre, 6, costs 36 in class 0 and 0 + 8λ in its own, so it flips above λ = 4.5.
    image = np.pad([[6]], 1)
    assert segICM(image, 1, 4.5, [0, 6])[0][1, 1] == 1  # a tie keeps the label
    assert segICM(image, 1, 4.5, [0, 6]).energy == 36
    J, _, means = segICM(image, 1, 4.6, [0, 6])
    assert not J.any() and means == pytest.approx([6 / 9, 6])


def test_stops_where_updating_all_at_once_would_cycle():
    result = segICM([[0, 10]], -1, 200, [0, 10])
    assert result[0].tolist() == [[1, 1]] and result.converged and result.iterations == 2


@pytest.mark.parametrize("passes", [1, 3, -1])
@pytest.mark.parametrize("lam", [30, 400, 1e5])
def test_matches_the_plain_form(passes, lam):
    image = lab2.noisy_scene("lines", noise=30)[0][:149]
    ours, plain = (
        segICM(image, passes, lam, [60, 120, 200]),
        ece4580.segICM(image, passes, lam, [60, 120, 200]),
    )
    assert_array_equal(ours[0], plain[0])
    assert_allclose(ours[2], plain[2])
    assert (ours.iterations, ours.converged) == (plain.iterations, plain.converged)


@pytest.mark.parametrize("k", [255, 256, 300])
def test_many_classes(k, rng):
    image, means = rng.random((30, 31)) * k, np.arange(k)
    assert_array_equal(segICM(image, 3, 900, means)[0], ece4580.segICM(image, 3, 900, means)[0])
