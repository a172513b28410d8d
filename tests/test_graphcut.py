from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from worked import ece4580

import lab2
from lab2 import graph_cut


def energies(image, lam, means, ncov, maps):
    """The energy of each of many (H, W) maps, pair by pair."""
    costs = ece4580.data_costs(*ece4580.with_channels(image, means), ncov)
    places = list(np.ndindex(costs.shape[1:]))
    total = sum(costs[maps[:, y, x], y, x] for y, x in places)
    for a, b in product(places, places):
        if a < b and max(abs(a[0] - b[0]), abs(a[1] - b[1])) == 1:
            total = total + lam * (maps[:, *a] != maps[:, *b])
    return total


def subsets(shape):
    return np.reshape(list(product((0, 1), repeat=shape[0] * shape[1])), (-1, *shape))


LAMS = st.sampled_from([0, 1e-9, 0.3, 1, 2.5, 8, 40, 1e12])
SHAPES = st.sampled_from([(1, 1), (1, 7), (3, 3), (4, 3), (2, 6)])


@given(SHAPES, LAMS, st.integers(0, 999))
def test_two_classes_reach_the_brute_force_minimum(shape, lam, seed):
    image, ncov = np.random.default_rng(seed).integers(0, 11, shape), [2, 3]
    result = graph_cut(image, lam, [3, 7], ncov)
    assert result.energy == pytest.approx(energies(image, lam, [3, 7], ncov, result[0][None])[0])
    if lam < 1e12:  # else the data costs are below the rounding
        assert result.energy == pytest.approx(
            energies(image, lam, [3, 7], ncov, subsets(shape)).min()
        )
    else:
        assert np.ptp(result[0]) == 0


@given(SHAPES, LAMS.filter(lambda lam: lam < 99), st.integers(0, 999))
def test_no_expansion_lowers_the_energy_of_more_classes(shape, lam, seed):
    rng = np.random.default_rng(seed)
    image, means, ncov = rng.uniform(0, 6, (*shape, 2)), rng.uniform(0, 6, (4, 2)), [[2, 1], [1, 2]]
    result = graph_cut(image, lam, means, ncov)
    assert_array_equal(result[1], means[result[0]])
    for alpha in range(4):
        moves = np.where(subsets(shape), alpha, result[0])
        assert energies(image, lam, means, ncov, moves).min() == pytest.approx(result.energy)


def test_units_do_not_matter():
    scene = lab2.noisy_scene(noise=40)[0][::3, ::3]
    means, J = np.array([70.2, 130.1, 190.3]), graph_cut(scene, 2, [70.2, 130.1, 190.3], 400)[0]
    assert_array_equal(graph_cut(scene * 1e-6, 800e-12, means * 1e-6)[0], J)
    assert_array_equal(graph_cut(scene + 1e9, 800, means + 1e9)[0], J)


def test_too_large_a_picture_is_refused():
    with pytest.raises(ValueError, match="limit of 4,000,000"):
        graph_cut(np.zeros((2001, 2000), np.uint8), 1, [0, 1])
