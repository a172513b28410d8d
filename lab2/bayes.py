"""Bayesian relaxation: each pass's smoothed posteriors are the next pass's priors."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ._fast import FieldSnapshot, ProbabilityField, distinct
from .arguments import (
    MAX_VALUES,
    Array,
    as_image,
    as_means,
    as_number,
    as_stdvs,
    check_size,
    pixel_rows,
)
from .outliers import fences
from .results import Segmentation, State, as_segmentation, last, passes

MAX_BAYES_LAM = 5000  # a smoother of σ = 100 pixels
LEAST_STDV = 1e-4  # of the range without outliers, so that a flat class has a finite likelihood
CYCLE = 4  # the same labels this often are a cycle. Runs that settle can repeat them three times.
# Just above underflow, so that normalising never divides 0 by 0. It has to be this small: the
# floor that float32 allows lets ruled-out classes return early, and changed up to 4% of labels.
LEAST_PROBABILITY = 1e-300


def normalise(weights: Array) -> Array:
    """Scale `(k, ...)` weights, in place, so that they add up to 1 over the classes."""
    weights *= 1 / weights.sum(axis=0)
    weights += LEAST_PROBABILITY
    return weights


def relax(prior: Array, likelihood: Array, smooth: Callable[[Array], Array]) -> Array:
    """Return the smoothed posteriors of some pixels, given `(k, rows, columns)` arrays."""
    # 3. Bayes' rule: the posterior is the prior times the likelihood, normalised.
    posterior = normalise(np.multiply(prior, likelihood, out=likelihood))
    # 4. Smooth each class's posterior. 5. A blur is an average, so they stay normalised.
    return smooth(posterior)


@dataclass(frozen=True)
class BayesState(State):
    """The labels and class parameters after a pass of Bayesian relaxation."""

    _step: FieldSnapshot

    @property
    def stdvs(self) -> Array:
        """The `(k, d)` standard deviations."""
        return self._step.stdvs

    @property
    def posteriors(self) -> Array:
        """The `(k, H, W)` smoothed posteriors, which are the next pass's priors."""
        return self._step.posteriors

    def likelihoods(self, row: int | slice, column: int | slice) -> Array:
        """Return each class's share of the likelihoods that the next pass will use at a pixel."""
        return normalise(self._step.likelihoods((row, column)))

    @property
    def energy(self) -> float:
        """The negative log-likelihood of the pixels, each in its own class."""
        return self._step.negative_log_likelihood


def bayes_states(
    I: ArrayLike,
    iter: int,
    means: ArrayLike,
    stdvs: ArrayLike = 1,
    *,
    lam: float = 0.5,
    fixed_stdvs: bool = False,
) -> Iterator[BayesState]:
    """Yield the likeliest classes at the start, then the state after each pass of `segBayes`.

    Examples
    --------
    >>> start, after = bayes_states([[1]], 1, [0, 3])
    >>> start.likelihoods(0, 0).round(2).tolist(), after.posteriors.ravel().round(2).tolist()
    ([0.82, 0.18], [0.82, 0.18])
    """
    image, lam, rounds = as_image(I, "I"), as_number(lam, "lam", 0, MAX_BAYES_LAM), passes(iter)
    means = as_means(means, image[0, 0].size)
    stdvs, rows = as_stdvs(stdvs, *means.shape), pixel_rows(image)
    check_size(
        "Pixels × classes in means", len(rows) * len(means), MAX_VALUES, "Use fewer of either."
    )
    points = distinct(rows)
    outliers = points.outside(*fences(rows))
    least_stdv = LEAST_STDV * (points.span(without=outliers) or float(stdvs.min()))
    seen: Counter[int] = Counter()  # how often each label map has come up

    # 1. Start from the given Gaussians and equal priors.
    field = ProbabilityField(points, image.shape[:2], means, stdvs, np.sqrt(2 * lam), outliers)
    yield BayesState(0, False, field.snapshot(stdvs))

    for iteration in rounds:
        # 2. Find each class's likelihood of each pixel: N(I; μ, σ²), multiplied over channels.
        likelihoods = field.likelihoods(means, stdvs)
        # 3 to 5. The field's probabilities are the priors. Replace them by what `relax` gives.
        field.update(relax, likelihoods)
        # 6. Label each pixel by its largest posterior.
        changed = field.label_by_largest()
        # 7. Estimate each Gaussian again, if it has two pixels or more. Stray outliers have no say.
        means = field.averages(means, least=2)
        stdvs = stdvs if fixed_stdvs else field.deviations(stdvs, least_stdv)
        converged = iteration > 1 and not changed  # pass 1 has yet to try its estimates
        yield (state := BayesState(iteration, converged, field.snapshot(stdvs)))
        # 8. Repeat, with the smoothed posteriors as the priors, until the labels settle or cycle.
        if iter < 0:
            seen[key := hash(state.label_map.tobytes())] += 1
            if converged or seen[key] == CYCLE:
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

    A stray outlier, such as a hot pixel, gets a label but has no say in the means and deviations.

    Parameters
    ----------
    I : (H, W) or (H, W, C) array
    iter : int
        Make exactly this many passes or, if negative, run until the labels settle or cycle.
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
        Unpacks as `J, K, means`: the labels, the image `means[J]` and the final means. It has
        `.iterations`, `.converged`, `.stdvs` and `.energy` (the negative log-likelihood, which
        smoothing can raise).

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
