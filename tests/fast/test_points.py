import numpy as np
import pytest
from numpy.testing import assert_array_equal

from lab2._fast import distinct


@pytest.mark.parametrize("dtype", ["u1", "i8", "f8"])
@pytest.mark.parametrize("d", [1, 3, 5])
def test_distinct_points_are_numpys(dtype, d, rng):
    rows = rng.integers(0, 2 + 200 // d**2, (150_000, d)).astype(dtype)
    points = distinct(rows)
    assert_array_equal(points.rows[points.inverse], rows)
    assert_array_equal(
        np.sort(points.weight), np.sort(np.unique(rows, axis=0, return_counts=True)[1])
    )


@pytest.mark.parametrize("features", [2, 5, 32])
def test_one_repeat_among_many_different_rows_is_found(rng, features):
    rows = rng.random((5000, features))
    assert distinct(rows).count == 5000
    rows[4321] = rows[777]
    points = distinct(rows)
    assert points.count == 4999 and np.allclose(points.rows[points.inverse], rows)


@pytest.mark.parametrize("count", [5, 64, 1000])
def test_the_range_of_many_features(rng, count):
    points = distinct(rows := rng.normal(size=(count, 32)) * np.linspace(1, 9, count)[:, None])
    assert np.allclose(points.low + points.origin, rows.min(axis=0))
    assert np.allclose(points.high + points.origin, rows.max(axis=0))
