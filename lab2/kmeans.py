"""k-means: give each point its nearest centre, move each centre to its points' mean, repeat."""

from collections.abc import Iterator
from itertools import count, islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .inputs import (
    MAX_CLASSES,
    Array,
    as_choice,
    as_count,
    as_image,
    as_means,
    as_number,
    as_rows,
    pixel_rows,
)
from .nearest import TIE, Assigner, as_whitener, first_least
from .points import Moments, Points, distinct
from .states import KMeansState, Segmentation, as_segmentation, last, passes
from .work import blocks, with_progress

Seed = int | np.random.Generator | None


def lloyd(points: Points, means: Array, whitener: Array) -> Iterator[KMeansState]:
    """Yield a state after each half of each pass (assign, update, ...) until nothing changes."""
    # 1. Start from a guess at the means.
    assigner, moments = Assigner(points, means, whitener), Moments(points, len(means))
    labels = np.zeros(points.count, assigner.classes.dtype)
    due = np.zeros(points.count, np.float32)
    for done in count():
        # 2. Give each point its nearest mean. Only points near a border need another look.
        index = (due <= assigner.drift).nonzero()[0]
        old, labels = labels.take(index), labels.copy()
        new, due[index] = assigner.assign(index)
        labels[index] = new
        moved = (new != old).nonzero()[0]
        converged = done > 0 and len(moved) == 0
        yield KMeansState(done, converged, points, means, labels, whitener)

        # 3. Move each mean to the average of its points.
        if done == 0:
            moments.move(index, None, new, weighted=True)
        else:
            moments.move(index[moved], old[moved], new[moved], weighted=True)
        means = moments.means(means)
        yield KMeansState(done + 1, converged, points, means, labels, whitener)

        # 4. Repeat until no label changes.
        if converged:
            return
        assigner.follow(means)


def _plus_plus(points: Points, k: int, rng: np.random.Generator) -> Array:
    """Draw k starting points, each likely to be far from those before it (greedy k-means++)."""
    x, weight = points.x, points.weight
    square = np.einsum("dn,dn->n", x, x)
    chosen, gap = [], np.full(points.count, np.inf)  # squared distance to the nearest chosen
    odds, tries = weight, 1
    for _ in with_progress(range(k), lambda done: f"Choosing centre {done + 1} of {k}"):
        ladder = odds.cumsum()
        drawn = ladder.searchsorted((1 - rng.random(tries)) * ladder[-1])
        left = np.zeros(tries)  # the energy that each of the drawn points would leave
        for part in blocks(points.count, tries):
            reach = -2 * x[:, drawn].T @ x[:, part]
            reach += square[part]
            reach += square[drawn, None]
            left += np.minimum(reach, gap[part], out=reach) @ weight[part]
        # Adding the present energy makes rounding errors too small to break a tie.
        chosen.append(drawn[first_least(np.abs(left) + ladder[-1] * (tries > 1))])
        for part in blocks(points.count, len(x)):
            offset = x[:, part] - x[:, chosen[-1:]]
            np.minimum(gap[part], np.einsum("dn,dn->n", offset, offset), out=gap[part])
        odds, tries = weight * gap, 5 + int(np.log(k))
    return np.array(chosen)


def _start(points: Points, k: int, init: str | ArrayLike, rng: Seed) -> Array:
    """Return k starting centres, less the points' origin."""
    if k > points.count:
        raise ValueError(
            f"k is {k}, but the data has only {points.count} distinct points. "
            f"Use a k of at most {points.count}."
        )
    if not isinstance(init, str):
        centers = as_means(init, len(points.x), "init")
        if len(centers) != k:
            raise ValueError(f"init has {len(centers)} centres, but k is {k}. Make them agree.")
        return centers - points.origin
    draw = _generator(rng)
    if as_choice(init, "init", ("k-means++", "random")) == "random":
        odds = points.weight / points.weight.sum()
        return points.x[:, draw.choice(points.count, k, replace=False, p=odds)].T
    return points.x[:, _plus_plus(points, k, draw)].T


def _generator(rng: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise ValueError(f"rng must be a seed from 0 up or a Generator, not {rng!r}.") from None


def _run(points: Points, start: Array, max_iter: int, tol: float) -> Iterator[KMeansState]:
    """Yield Lloyd's states, ending on an assignment so that each label is the nearest centre."""
    if tol:
        tol *= np.mean(np.diag(np.atleast_2d(np.cov(points.x, aweights=points.weight, ddof=0))))
    before = start
    for half, state in enumerate(lloyd(points, start, np.ones(len(start)))):
        yield state
        if half % 2 == 0:
            settled = tol and half and ((state.offsets - before) ** 2).sum() <= tol
            if state.converged or settled or state.iteration == max_iter:
                return
            before = state.offsets


def k_means_states(
    data: ArrayLike,
    k: int,
    *,
    init: str | ArrayLike = "k-means++",
    max_iter: int = 300,
    rng: Seed = 0,
) -> Iterator[KMeansState]:
    """Yield the steps of `k_means_clustering`: assign, update, assign, and so on."""
    k, max_iter = as_count(k, "k", 1, MAX_CLASSES), as_count(max_iter, "max_iter", 0)
    points = distinct(as_rows(data))
    return _run(points, _start(points, k, init, rng), max_iter, 0)


def k_means_clustering(
    data: ArrayLike,
    k: int,
    *,
    init: str | ArrayLike = "k-means++",
    n_init: int = 1,
    max_iter: int = 300,
    tol: float = 0,
    rng: Seed = 0,
) -> tuple[Array, Array]:
    """Cluster points around k centres.

    Parameters
    ----------
    data : (n, d) or (n,) array
    k : int
        The number of clusters, at most the number of distinct points.
    init : "k-means++", "random" or (k, d) array
        Start from data points that are far apart, from a uniform draw, or from these centres.
    n_init : int
        Keep the best of this many starts. More avoids more bad starts, and takes longer.
    max_iter : int
        The most times that the centres move.
    tol : float
        Stop once the centres' squared moves add up to `tol` times the data's mean variance.
        At 0, run until no label changes.
    rng : int or numpy.random.Generator
        The seed of the random start.

    Returns
    -------
    labels : (n,) int array
        Each point's nearest centre.
    centers : (k, d) float array

    Examples
    --------
    >>> labels, centers = k_means_clustering([0, 1, 10, 11], 2, init=[0, 1])
    >>> labels.tolist(), centers.tolist()
    ([0, 0, 1, 1], [[0.5], [10.5]])
    """
    k, max_iter = as_count(k, "k", 1, MAX_CLASSES), as_count(max_iter, "max_iter", 0)
    n_init, tol, rng = as_count(n_init, "n_init"), as_number(tol, "tol"), _generator(rng)
    points = distinct(as_rows(data))
    runs = (last(_run(points, _start(points, k, init, rng), max_iter, tol)) for _ in range(n_init))
    best = next(runs)
    for run in with_progress(runs, lambda _: f"Trying {n_init} starts"):
        if run.energy * TIE < best.energy:
            best = run
    return best.labels, best.means


def k_means_segmentation(img: ArrayLike, k: int, **options: Any) -> tuple[Array, Array]:
    """Run `k_means_clustering` on the pixels of an `(H, W)` or `(H, W, C)` image.

    Returns flat `(H*W,)` labels and `(k, C)` centres. Keywords pass through.
    """
    return k_means_clustering(pixel_rows(as_image(img)), k, **options)


def seg_kmeans_states(
    I: ArrayLike, iter: int, means: ArrayLike, ncov: ArrayLike = 1
) -> Iterator[KMeansState]:
    """Yield the first assignment, then the state after each pass of `segKmeans`."""
    rows, rounds = pixel_rows(as_image(I, "I")), passes(iter)
    start = as_means(means, rows.shape[1])
    whitener = as_whitener(ncov, *start.shape)
    points = distinct(rows)
    halves = lloyd(points, start - points.origin, whitener)
    yield next(halves)
    for _, state in zip(rounds, islice(halves, 0, None, 2), strict=False):
        yield state
        if state.converged:
            return


def segKmeans(I: ArrayLike, iter: int, means: ArrayLike, ncov: ArrayLike = 1) -> Segmentation:
    """Segment an image by k-means from given means, with the cost (I - μ)ᵀ Σ⁻¹ (I - μ).

    Parameters
    ----------
    I : (H, W) or (H, W, C) array
    iter : int
        The most passes to make. 0 only assigns; a negative number runs until no label changes.
    means : (k,) or (k, C) array
        The starting means.
    ncov : number, (k,), (C, C) or (k, C, C) array
        Σ. Raising a class's Σ lets it claim pixels farther from its mean.

    Returns
    -------
    Segmentation
        Unpacks as `J, K, means`, and has `.iterations`, `.converged` and `.energy`.

    Examples
    --------
    >>> J, K, means = segKmeans([[0, 1, 10, 11]], -1, [0, 10, 200])
    >>> J.tolist(), means.tolist()
    ([[0, 0, 1, 1]], [0.5, 10.5, 200.0])
    """
    image = as_image(I, "I")
    return as_segmentation(last(seg_kmeans_states(image, iter, means, ncov)), image.shape)
