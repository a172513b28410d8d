"""The rules that hold for every method, on seeded random input."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from worked import cs4243, ece4580

import lab2


@st.composite
def cases(draw):
    """An integer image, often with few levels so that ties abound, and starting means."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    side, levels = st.sampled_from([1, 2, 5, 16, 45]), draw(st.sampled_from([2, 7, 256]))
    image = rng.integers(0, levels, (draw(side), draw(side), draw(st.integers(1, 3))), np.uint8)
    return image, rng.integers(0, levels, (draw(st.integers(1, 6)), image.shape[2])).astype(float)


lams = st.sampled_from([0.5, 1, 4, 300, 5000])


def never_rises(states):
    energy = np.array([state.energy for state in states])
    return (np.diff(energy) <= 1e-9 * energy[0]).all()


@given(cases(), lams)
def test_energy_never_rises(case, lam):
    image, means = case
    assert never_rises(lab2.seg_kmeans_states(image, -1, means))
    assert never_rises(lab2.icm_states(image, -1, lam, means))


@given(cases(), lams)
def test_plain_forms_agree(case, lam):
    image, means = case
    plain = ece4580.segKmeans(image, -1, means)[0]
    assert_array_equal(lab2.segKmeans(image, -1, means)[0], plain)
    assert_array_equal(lab2.segICM(image, 0, lam, means)[0], plain)
    assert_array_equal(lab2.segICM(image, -1, 0, means)[0], plain)
    assert_array_equal(
        lab2.segICM(image, -1, lam, means)[0], ece4580.segICM(image, -1, lam, means)[0]
    )


@given(cases(), st.integers(0, 5))
def test_every_label_is_the_nearest_centre(case, max_iter):
    data = case[0].reshape(-1, case[0].shape[2])
    k = min(len(case[1]), len(np.unique(data, axis=0)))
    for labels, centers in (
        lab2.k_means_clustering(data, k, max_iter=max_iter),
        lab2.mean_shift_clustering(data, max(1, data.max() // 5), max_iter=max_iter),
    ):
        assert_array_equal(labels, cs4243.nearest(data, centers))


def all_labels(image, means, shift=0, scale=1):
    k = min(len(means), len(np.unique(image.reshape(-1, image.shape[2]), axis=0)))
    b = 2 if np.max(image) < 10 else 50  # twice the bandwidth divides the shift: the same bins
    if (shift, scale) != (0, 1):
        image, means = image * float(scale) + shift, means * scale + shift
    return [
        lab2.k_means_segmentation(image, k)[0],
        lab2.k_means_segmentation(image, k, init="random")[0],
        lab2.mean_shift_segmentation(image, b * scale)[0],
        lab2.segKmeans(image, -1, means)[0],
        lab2.segICM(image, -1, 2 * scale**2, means)[0],
        lab2.segBayes(image, 4, means, 3 * scale)[0],
    ]


@given(cases())
def test_shifting_or_scaling_changes_no_label(case):
    expected = all_labels(*case)
    np.testing.assert_equal(all_labels(*case, shift=1e9), expected)
    np.testing.assert_equal(all_labels(*case, scale=1e-6), expected)


@pytest.mark.parametrize(
    "form",
    [np.asfortranarray, lambda a: np.repeat(a, 2, axis=1)[:, ::2]]
    + [lambda a, t=t: a.astype(t) for t in ("i2", ">u2", "u8", "f2", "f4", "f8", np.longdouble)],
)
def test_any_array_is_taken_and_left_untouched(small, form, capsys):
    means = np.array([[30.0, 10, 5], [230, 200, 170]])
    image = form(small)
    image.flags.writeable = means.flags.writeable = False
    np.testing.assert_equal(all_labels(image, means), all_labels(small, means))
    assert capsys.readouterr() == ("", "")
