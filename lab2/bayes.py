"""Bayesian relaxation: each pass's smoothed posteriors are the next pass's priors."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from .blur import Blur, gaussian_taps
from .inputs import (
    MAX_VALUES,
    TINY,
    Array,
    as_array,
    as_image,
    as_means,
    as_number,
    check_size,
    is_vector,
    pixel_rows,
)
from .nearest import TIE
from .points import Moments, distinct, lookup
from .states import Segmentation, State, as_segmentation, last, passes
from .work import BLOCK, blocks, in_parallel

MAX_BAYES_LAM = 5000  # a smoother of σ = 100 pixels
LEAST_STDV = 1e-4  # of the image's range, so that a flat class keeps a finite likelihood
# Just above underflow, so that normalising never divides 0 by 0. It has to be this small: the
# floor that float32 allows lets ruled-out classes return early, and changed up to 4% of labels.
LEAST_PROBABILITY = 1e-300


@dataclass(frozen=True)
class BayesState(State):
    """The labels and class parameters after a pass of Bayesian relaxation."""

    stdvs: Array  # (k, d)
    posteriors: Array  # (k, H, W), smoothed: the next pass's priors
    surprise: float

    @property
    def energy(self) -> float:
        """The negative log-likelihood of the pixels, each in its own class."""
        return self.surprise


def likelihoods(x: Array, means: Array, stdvs: Array) -> Array:
    """Return each class's Gaussian likelihood of `(d, n)` points, up to a factor for each point.

    Working from logarithms pins the likeliest at e³⁰⁰, where all would otherwise underflow to 0.
    """
    table = np.empty((len(means), x.shape[1]))
    gain, spread = np.sqrt(0.5) / stdvs[:, :, None], np.log(stdvs).sum(axis=1, keepdims=True)

    def fill(part: slice) -> None:
        z = x[:, part] - means[:, :, None]
        z *= gain
        cost = np.einsum("kdn,kdn->kn", z, z)
        cost += spread
        cost -= cost.min(axis=0)
        np.exp(300 - cost.clip(0, 1000, out=cost), out=table[:, part])

    in_parallel(fill, blocks(x.shape[1], means.size, 2 * BLOCK))
    return table


def normalise(weights: Array) -> Array:
    """Scale `(k, ...)` weights, in place, so that they add up to 1 over the classes."""
    weights *= 1 / weights.sum(axis=0)
    weights += LEAST_PROBABILITY
    return weights


def _largest(probabilities: Array) -> Array:
    """Return the class with the largest probability. A tie goes to the lowest."""
    bar = probabilities.max(axis=0) / TIE
    labels = np.zeros(bar.shape, np.min_scalar_type(len(probabilities)))
    searching = np.ones(bar.shape, bool)
    for plane in probabilities[:-1]:  # count the classes before the first to reach the bar
        searching &= plane < bar
        labels += searching
    return labels


def _as_stdvs(stdvs: ArrayLike, k: int, channels: int) -> Array:
    array = as_array(stdvs, "stdvs").astype(float)
    if array.shape != (k, channels):
        if array.size not in (1, k) or not is_vector(array):
            raise ValueError(
                f"stdvs must be a number, {k} numbers or a {(k, channels)} array, "
                f"not an array of shape {array.shape}."
            )
        array = array.reshape(-1, 1) * np.ones((k, channels))
    as_number(array.min(), "stdvs", TINY)
    return array


def _surprise(moments: Moments, means: Array, stdvs: Array) -> float:
    size, total, square = np.hsplit(moments.sums, [1, 1 + means.shape[1]])
    scatter = np.maximum(square - 2 * means * total + size * means**2, 0)
    return float((scatter / (2 * stdvs**2) + size * np.log(np.sqrt(2 * np.pi) * stdvs)).sum())


def bayes_states(
    I: ArrayLike,
    iter: int,
    means: ArrayLike,
    stdvs: ArrayLike = 1,
    *,
    lam: float = 0.5,
    fixed_stdvs: bool = False,
) -> Iterator[BayesState]:
    """Yield the likeliest classes at the start, then the state after each pass of `segBayes`."""
    image, lam, rounds = as_image(I, "I"), as_number(lam, "lam", 0, MAX_BAYES_LAM), passes(iter)
    rows, shape = pixel_rows(image), image.shape[:2]
    mu = as_means(means, rows.shape[1])
    sd, k = _as_stdvs(stdvs, *mu.shape), len(mu)
    check_size("Pixels × classes in means", len(rows) * k, MAX_VALUES, "Use fewer of either.")
    points = distinct(rows)
    point, mu = points.inverse.reshape(shape).astype(np.intp), mu - points.origin
    floor = LEAST_STDV * (float((points.high - points.low).max()) or float(sd.min()))
    smooth = Blur(gaussian_taps(np.sqrt(2 * lam)), shape, "symmetric")
    strips = smooth.strips(k)

    # 1. Start from the given Gaussians and equal priors.
    posteriors = np.broadcast_to(1 / k, (k, *shape))
    likeliest, moments = _largest(likelihoods(points.x, mu, sd)), Moments(points, k, squares=True)
    moments.move(np.arange(points.count), None, likeliest, weighted=True)
    labels = lookup(likeliest, points.inverse).reshape(shape)
    yield BayesState(0, False, points, mu, labels, sd, posteriors, _surprise(moments, mu, sd))

    def relax(likelihood: Array, strip: slice) -> None:
        near = smooth.sources(strip)
        # 3. Bayes' rule: the posterior is the prior times the likelihood, normalised.
        block = likelihood.take(point[near], axis=1, mode="wrap")
        block *= priors[:, near]
        # 4 and 5. Smooth the posteriors. The weights add up to 1, so they stay normalised.
        posteriors[:, strip] = smooth(normalise(block))
        # 6. Label each pixel by its largest posterior.
        labels[strip] = _largest(posteriors[:, strip])

    for iteration in rounds:
        # 2. Find each class's likelihood of each colour, then take steps 3 to 6 strip by strip.
        old, labels = labels.ravel(), np.empty_like(labels)
        priors = posteriors
        posteriors = np.empty(priors.shape)
        in_parallel(partial(relax, likelihoods(points.x, mu, sd)), strips)

        # 7. Estimate each Gaussian again from its pixels.
        moved = np.flatnonzero(labels.ravel() != old)
        moments.move(points.inverse[moved], old[moved], labels.ravel()[moved])
        mu, sd = moments.means(mu, least=2), sd if fixed_stdvs else moments.deviations(sd, floor)
        converged = iteration > 1 and len(moved) == 0  # pass 1 has yet to try its estimates
        surprise = _surprise(moments, mu, sd)
        yield BayesState(iteration, converged, points, mu, labels, sd, posteriors, surprise)

        # 8. Repeat, with the smoothed posteriors as the priors.
        if converged and iter < 0:
            return


def segBayes(
    I: ArrayLike,
    iter: int,
    means: ArrayLike,
    stdvs: ArrayLike = 1,
    *,
    lam: float = 0.5,
    fixed_stdvs: bool = False,
) -> Segmentation:
    """Segment an image by Bayesian relaxation, with one Gaussian for each class.

    Parameters
    ----------
    I : (H, W) or (H, W, C) array
    iter : int
        Make exactly this many passes or, if negative, run until a pass changes no label.
    means : (k,) or (k, C) array
        The starting means.
    stdvs : number, (k,) or (k, C) array
        The starting standard deviations.
    lam : float
        Smooth the posteriors with a Gaussian of σ = √(2·lam) pixels. Raising it rounds the
        regions off and removes small ones; 0 turns it off.
    fixed_stdvs : bool
        Keep the deviations as given, as the course's starter code does.

    Returns
    -------
    Segmentation
        Unpacks as `J, K, means`, and has `.iterations`, `.converged`, `.stdvs` and `.energy`
        (the negative log-likelihood, which smoothing can raise).

    Examples
    --------
    >>> segBayes([[0, 2, 1, 50, 52, 51]], -1, [0, 60])[2].tolist()
    [1.0, 51.0]
    """
    image = as_image(I, "I")
    state = last(bayes_states(image, iter, means, stdvs, lam=lam, fixed_stdvs=fixed_stdvs))
    result = as_segmentation(state, image.shape)
    result.stdvs = state.stdvs.reshape(result[2].shape)
    return result
