import numpy as np
import pytest
from sklearn.metrics import mutual_info_score, rand_score

from lab2 import accuracy, covering, match_labels, rand_index, variation_of_information

HALVES, WHOLE, SKEWED = [[0, 0, 1, 1]], [[7, 7, 7, 7]], [[0, 1, 1, 1]]


def test_by_hand():
    assert accuracy(SKEWED, HALVES) == 3 / 4
    assert covering(SKEWED, HALVES) == pytest.approx((2 * 1 / 2 + 2 * 2 / 3) / 4)
    assert covering(HALVES, SKEWED) == pytest.approx((1 * 1 / 2 + 3 * 2 / 3) / 4)
    assert rand_index(WHOLE, HALVES) == pytest.approx(2 / 6)
    assert variation_of_information(WHOLE, HALVES) == 1
    assert rand_index([[0]], [[3]]) == 1


def test_several_truths_are_averaged():
    assert covering(HALVES, [HALVES, WHOLE]) == 3 / 4
    assert rand_index(HALVES, [HALVES, WHOLE]) == pytest.approx(2 / 3)
    assert variation_of_information(HALVES[0], [HALVES, WHOLE]) == 1 / 2


def test_against_scikit_learn(rng):
    a, b = rng.integers(0, 9, (2, 500))
    nats = mutual_info_score(a, a) + mutual_info_score(b, b) - 2 * mutual_info_score(a, b)
    assert rand_index(a, b) == pytest.approx(rand_score(a, b))
    assert variation_of_information(a, b) == pytest.approx(nats / np.log(2))


def test_matching_keeps_shape_and_classes():
    assert match_labels([[5, 5], [2, 2]], [3, 3, 1, 1]).tolist() == [[3, 3], [1, 1]]


def test_shapes_must_agree():
    with pytest.raises(ValueError, match="truth has shape"):
        covering(np.zeros((2, 3)), np.zeros((3, 2)))
