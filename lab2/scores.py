"""How well a segmentation agrees with one or several true ones."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .arguments import Array, as_array, check_size


def _overlaps(labels: Array, truth: Array) -> tuple[Array, Array, Array]:
    """List the pairs of a found and a true class that overlap, and how many pixels they share."""
    found, true = (np.unique(a.ravel(), return_inverse=True)[1] for a in (labels, truth))
    pair, shared = np.unique(found * (true.max() + 1) + true, return_counts=True)
    return *np.divmod(pair, true.max() + 1), shared.astype(float)


def _mean_score(
    score: Callable[[Array, Array, Array], float], labels: ArrayLike, truth: ArrayLike
) -> float:
    """Average a score over `truth`: one map, or a list of maps."""
    found, maps = as_array(labels, "labels"), as_array(truth, "truth")
    if maps.shape == found.shape or (maps.size == found.size and 1 in (found.ndim, maps.ndim)):
        maps = maps[None]
    elif maps.shape[1:] != found.shape and (
        found.ndim > 1 or maps.ndim < 2 or maps[0].size != found.size
    ):
        raise ValueError(
            f"truth has shape {maps.shape}, but labels has {found.shape}. "
            "Give one map of the same shape, or a list of them."
        )
    return float(np.mean([score(*_overlaps(found, one)) for one in maps]))


def _best_pairs(found: Array, true: Array, shared: Array) -> tuple[Array, Array, Array]:
    """Pair found classes with true ones, one to one, so that they share the most pixels."""
    from scipy.optimize import linear_sum_assignment  # here, to keep `import lab2` quick

    shape = found.max() + 1, true.max() + 1
    check_size("Classes in labels × classes in truth", shape[0] * shape[1], 10**8, "Use fewer.")
    table = np.zeros(shape)
    table[found, true] = shared
    rows, columns = linear_sum_assignment(table, maximize=True)
    return rows, columns, table[rows, columns]


def match_labels(labels: ArrayLike, truth: ArrayLike) -> Array:
    """Renumber `labels` to agree best with `truth`. Spare classes get the lowest free numbers.

    Examples
    --------
    >>> match_labels([1, 1, 0, 2], [0, 0, 1, 1]).tolist()
    [0, 0, 1, 2]
    """
    found, true = as_array(labels, "labels"), as_array(truth, "truth")
    if found.size != true.size:
        raise ValueError(
            f"truth has {true.size} values, but labels has {found.size}. Make them agree."
        )
    rows, columns, _ = _best_pairs(*_overlaps(found, true))
    classes, index = np.unique(found, return_inverse=True)
    number = np.full(len(classes), -1)
    number[rows] = np.unique(true)[columns]
    spare = np.setdiff1d(np.arange(len(classes)), number)
    number[number < 0] = spare[: len(classes) - len(rows)]
    return number[index]


def accuracy(labels: ArrayLike, truth: ArrayLike) -> float:
    """Return the share of pixels labelled rightly, once classes are best paired one to one.

    Examples
    --------
    >>> accuracy([1, 1, 0, 1], [0, 0, 1, 1])
    0.75
    """
    return _mean_score(lambda f, t, n: _best_pairs(f, t, n)[2].sum() / n.sum(), labels, truth)


def covering(labels: ArrayLike, truth: ArrayLike) -> float:
    """Return how well the true regions are covered by ours, from 0 to 1. Higher is better.

    Each true region scores its best intersection over union, weighted by its area.

    Examples
    --------
    >>> covering([0, 0, 1, 1], [0, 1, 1, 1])
    0.625
    """

    def score(found: Array, true: Array, shared: Array) -> float:
        ours, theirs = np.bincount(found, shared), np.bincount(true, shared)
        best = np.zeros(len(theirs))
        np.maximum.at(best, true, shared / (ours[found] + theirs[true] - shared))
        return float(best @ theirs / theirs.sum())

    return _mean_score(score, labels, truth)


def rand_index(labels: ArrayLike, truth: ArrayLike) -> float:
    """Return the share of pixel pairs that both put together, or both apart. Higher is better.

    Against several true maps, this is the probabilistic Rand index (PRI).

    Examples
    --------
    >>> rand_index([0, 0, 1, 1], [0, 1, 1, 1])
    0.5
    """

    def score(found: Array, true: Array, shared: Array) -> float:
        ours, theirs, n = np.bincount(found, shared), np.bincount(true, shared), shared.sum()
        return float(1 - (ours @ ours + theirs @ theirs - 2 * shared @ shared) / max(n * n - n, 1))

    return _mean_score(score, labels, truth)


def variation_of_information(labels: ArrayLike, truth: ArrayLike) -> float:
    """Return the bits that each map leaves unsaid about the other. Lower is better.

    Examples
    --------
    >>> variation_of_information([0, 0, 1, 1], [0, 0, 0, 0])
    1.0
    """

    def score(found: Array, true: Array, shared: Array) -> float:
        ours, theirs = np.bincount(found, shared), np.bincount(true, shared)
        return float(shared @ np.log2(ours[found] * theirs[true] / shared**2) / shared.sum())

    return _mean_score(score, labels, truth)
