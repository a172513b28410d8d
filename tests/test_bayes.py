import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from worked import ece4580

import lab2
from lab2 import bayes_states, segBayes


def test_posteriors_by_hand():
    # Pixel 0 under N(0, 1) and N(2, 1): the odds are e² after one pass, and e⁴ after two.
    odds = [s.posteriors[0].item() / s.posteriors[1].item() for s in bayes_states([[0]], 2, [0, 2])]
    assert odds == pytest.approx(np.exp([0, 2, 4]))


def test_estimates_by_hand():
    result = segBayes([[0, 2, 50, 56]], 1, [0, 60, 200], [5, 6, 7], lam=0)
    assert_allclose(result[2], [1, 53, 200])
    assert_allclose(result.stdvs, [1, 3, 7])
    assert result.energy == pytest.approx(2 + 2 * np.log(3) + 2 * np.log(2 * np.pi))


@pytest.mark.parametrize("options", [{}, {"lam": 0}, {"lam": 30}, {"fixed_stdvs": True}])
@pytest.mark.parametrize("stdvs", [1, [10, 20, 30]])
def test_matches_the_plain_form(photo, options, stdvs):
    grey, colours = lab2.sample("coins")[..., 0], [[30, 10, 5], [170, 60, 30], [230, 200, 170]]
    for image, means in (grey, [40.2, 110, 180.4]), (photo[::3, ::3], colours):
        ours, plain = (
            segBayes(image, 6, means, stdvs, **options),
            ece4580.segBayes(image, 6, means, stdvs, **options),
        )
        assert_array_equal(ours[0], plain[0])
        assert_allclose(ours.stdvs, plain.stdvs)
        assert ours.energy == pytest.approx(plain.energy)


def test_fixed_passes_and_convergence():
    image = lab2.noisy_scene()[0]
    settled = segBayes(image, -1, [60, 120, 200])
    before = segBayes(image, settled.iterations - 1, [60, 120, 200])
    assert settled.converged and not before.converged
    assert_array_equal(settled[0], before[0])
    assert (
        segBayes(image, settled.iterations + 5, [60, 120, 200]).iterations == settled.iterations + 5
    )
    assert_array_equal(
        segBayes(image, 0, [60, 120, 200])[1], lab2.segKmeans(image, 0, [60, 120, 200])[1]
    )


def test_a_pixel_far_from_every_mean():
    *_, state = bayes_states([[100]], 1, [0, 255], 1)
    assert state.labels == 0 and state.posteriors.ravel() == pytest.approx([1, 0])


def test_two_tones():
    image = np.kron([[20, 200]], np.ones((8, 8)))
    result = segBayes(image, -1, [0, 255])
    assert_array_equal(result[1], image)
    assert (result.stdvs > 0).all() and np.isfinite(result.energy)


def test_a_state_gives_its_likelihoods_by_pixel_or_by_slice():
    # Under N(0, 1) and N(2, 2²), 0 has the odds 1 : e^-½ / 2, and 2 has e^-2 : 1 / 2.
    state = next(bayes_states([[0, 2]], 0, [0, 2], [1, 2]))
    first, second = state.likelihoods(0, slice(None))
    assert_allclose(first / second, [2 * np.exp(0.5), 2 * np.exp(-2)])
    assert_allclose(state.likelihoods(0, 1), [first[1], 1 - first[1]])


@pytest.mark.parametrize("odd", [-9999, 1e20])
@pytest.mark.parametrize("own_class", [False, True])
def test_one_odd_pixel_spoils_nothing(odd, own_class):
    clean = lab2.pixel_features(lab2.sample("camera"), "grey")[::2, ::2] / 255
    spoilt, means = clean.copy(), [0.2, 0.5, 0.8] + [odd] * own_class
    spoilt[50, 50] = odd
    ours, plain = segBayes(spoilt, -1, means), ece4580.segBayes(spoilt, -1, means)
    assert_array_equal(ours[0], plain[0])
    assert ours.energy == pytest.approx(plain.energy)
    differs = ours[0] != ece4580.segBayes(clean, -1, means[:3])[0]
    assert differs.sum() < 10  # of 25,600. The value that it replaced had a say too.


def test_a_filled_area_gets_its_own_class():
    scene, truth = lab2.noisy_scene(noise=10)
    scene, truth[135:] = scene / 255, 3
    scene[135:] = -9999
    J, _, means = segBayes(scene, 10, [0.2, 0.5, 0.8, -9000], 0.1)
    assert (truth == J).mean() > 0.99 and means[3] == pytest.approx(-9999)


def test_a_cycle_ends_the_run():
    image, means = [[7, 0, 7, 8, 8, 5, 2, 5], [7, 6, 0, 5, 8, 8, 8, 5]], [2, 5, 8]
    maps = [state.label_map.tobytes() for state in bayes_states(image, 400, means)]
    assert maps[-1] != maps[-2] and maps[-1] in maps[-100:-1]
    ours, plain = segBayes(image, -1, means), ece4580.segBayes(image, -1, means)
    assert ours.iterations == plain.iterations < 200 and not ours.converged
