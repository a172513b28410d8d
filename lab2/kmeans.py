"""k-means: give each point its nearest centre, move each centre to its points' mean, repeat."""

from collections.abc import Iterator
from itertools import count, cycle, islice
from typing import Any

from numpy.typing import ArrayLike

from ._fast import TIE, Partition, Points, distinct, spread_out_start, uniform_start
from .arguments import (
    MAX_CLASSES,
    Array,
    Seed,
    as_choice,
    as_count,
    as_generator,
    as_image,
    as_means,
    as_number,
    as_rows,
    as_whitener,
    pixel_rows,
)
from .progress import with_progress
from .results import KMeansState, Segmentation, as_segmentation, last, passes


def lloyd(classes: Partition, means: Array) -> Iterator[KMeansState]:
    """From a guess at the means (step 1), yield a state after each assignment and each update."""
    for done in count():
        # 2. Give each point its nearest mean.
        changed = classes.assign(means)
        yield KMeansState(done, not changed, classes.snapshot())
        # 3. Move each mean to the average of its points.
        means = classes.averages(means)
        yield KMeansState(done + 1, not changed, classes.snapshot())
        # 4. Repeat until no label changes.
        if not changed:
            return


def _start(points: Points, k: int, init: str | ArrayLike, rng: Seed) -> Array:
    """Return k starting centres."""
    if k > points.count:
        raise ValueError(
            f"k is {k}, but the data has only {points.count} distinct points. "
            f"Use a k of at most {points.count}."
        )
    if isinstance(init, str):
        uniform = as_choice(init, "init", ("k-means++", "random")) == "random"
        return (uniform_start if uniform else spread_out_start)(points, k, as_generator(rng))
    centers = as_means(init, points.features, "init")
    if len(centers) != k:
        raise ValueError(f"init has {len(centers)} centres, but k is {k}. Make them agree.")
    return centers


def _run(points: Points, centers: Array, max_iter: int, tol: float) -> Iterator[KMeansState]:
    """Yield Lloyd's states, ending on an assignment so that each label is the nearest centre."""
    least_move = tol * points.variance if tol else None
    for state, is_assignment in zip(
        lloyd(Partition(points, centers), centers), cycle([True, False])
    ):
        yield state
        if is_assignment and (state.converged or state.iteration == max_iter):
            return
        if is_assignment and least_move and state.iteration:
            before, centers = centers, state.means
            if ((centers - before) ** 2).sum() <= least_move:
                return


def k_means_states(
    data: ArrayLike,
    k: int,
    *,
    init: str | ArrayLike = "k-means++",
    max_iter: int = 300,
    rng: Seed = 0,
) -> Iterator[KMeansState]:
    """Yield the steps of `k_means_clustering`: assign, update, assign, and so on.

    Examples
    --------
    >>> [s.means.ravel().tolist() for s in k_means_states([0, 2, 10], 2, init=[0, 9])]
    [[0.0, 9.0], [1.0, 10.0], [1.0, 10.0]]
    """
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
    n_init, tol, rng = as_count(n_init, "n_init"), as_number(tol, "tol"), as_generator(rng)
    points = distinct(as_rows(data))
    runs = (last(_run(points, _start(points, k, init, rng), max_iter, tol)) for _ in range(n_init))
    best = next(runs)
    for run in with_progress(runs, lambda _: f"Trying {n_init} starts"):
        if run.energy * TIE < best.energy:  # lower by more than rounding
            best = run
    return best.labels, best.means


def k_means_segmentation(img: ArrayLike, k: int, **options: Any) -> tuple[Array, Array]:
    """Run `k_means_clustering` on the pixels of an `(H, W)` or `(H, W, C)` image.

    Returns flat `(H*W,)` labels and `(k, C)` centres. Keywords pass through.

    Examples
    --------
    >>> k_means_segmentation([[0, 2], [10, 12]], 2, init=[0, 9])[0].tolist()
    [0, 0, 1, 1]
    """
    return k_means_clustering(pixel_rows(as_image(img)), k, **options)


def pixel_classes(I: ArrayLike, means: ArrayLike, ncov: ArrayLike) -> Partition:
    """Check the homework's arguments, and return the image's pixels, ready to be assigned."""
    image = as_image(I, "I")
    start = as_means(means, image[0, 0].size)
    whitener = as_whitener(ncov, *start.shape)
    return Partition(distinct(pixel_rows(image)), start, whitener, image.shape[:2])


def whole_passes(classes: Partition, iter: int) -> Iterator[KMeansState]:
    """Yield Lloyd's first assignment, and then only the states that end a pass."""
    rounds, halves = passes(iter), lloyd(classes, classes.means)
    yield next(halves)
    updates = islice(halves, 0, None, 2)
    for _, state in zip(rounds, updates, strict=False):
        yield state
        if state.converged:
            return


def seg_kmeans_states(
    I: ArrayLike, iter: int, means: ArrayLike, ncov: ArrayLike = 1
) -> Iterator[KMeansState]:
    """Yield the first assignment, then the state after each pass of `segKmeans`.

    Examples
    --------
    >>> first, *_, end = seg_kmeans_states([[0, 2, 10]], -1, [0, 9])
    >>> first.costs(0, 1).tolist(), end.means.tolist()
    ([4.0, 49.0], [[1.0], [10.0]])
    """
    yield from whole_passes(pixel_classes(I, means, ncov), iter)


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
        Unpacks as `J, K, means`: the labels, the image `means[J]` and the final means. It has
        `.iterations`, `.converged` and `.energy`.

    Examples
    --------
    >>> J, K, means = segKmeans([[0, 1, 10, 11]], -1, [0, 10, 200])
    >>> J.tolist(), means.tolist()
    ([[0, 0, 1, 1]], [0.5, 10.5, 200.0])
    """
    image = as_image(I, "I")
    return as_segmentation(last(seg_kmeans_states(image, iter, means, ncov)), image.shape)
