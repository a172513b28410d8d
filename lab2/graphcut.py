"""Graph cuts: lower ICM's energy by changing any number of pixels in one move.

The move is α-expansion (Boykov, Veksler and Zabih, 2001): each pixel keeps its label or takes α.
"""

from itertools import cycle

import numpy as np
from numpy.typing import ArrayLike

from .arguments import MAX_VALUES, Array, as_image, as_means, as_number, check_size
from .kmeans import seg_kmeans_states
from .progress import with_progress
from .results import Segmentation

MAX_CUT_PIXELS = 4_000_000
UNIT = 2**24  # SciPy's capacities are 32-bit integers, so `lam` counts as this many


def _pairs(shape: tuple[int, ...]) -> tuple[Array, Array]:
    """List each pair of 8-neighbours once, as two arrays of flat indices."""
    at = np.arange(shape[0] * shape[1], dtype=np.int32).reshape(shape[:2])
    sides = (at[1:], at[:-1]), (at[:, 1:], at[:, :-1])
    corners = (at[1:, 1:], at[:-1, :-1]), (at[1:, :-1], at[:-1, 1:])
    p, q = (np.concatenate([pair[i].ravel() for pair in sides + corners]) for i in (0, 1))
    return p, q


def _best_subset(price: Array, p: Array, q: Array, weight: Array) -> Array:
    """Choose pixels to minimise their total `price`, plus the `weight` of each pair split."""
    from scipy.sparse import csgraph, csr_array  # here, to keep `import lab2` quick

    # Pipes join the neighbours, the source to pixels that gain, and the rest to the sink.
    n, pixels = len(price), np.arange(len(price), dtype=np.int32)
    source, sink = n, n + 1
    tails = np.concatenate([p, q, np.where(price < 0, source, pixels)])
    heads = np.concatenate([q, p, np.where(price < 0, pixels, sink)])
    widths = np.rint(np.concatenate([weight, weight, np.abs(price)]) * UNIT).astype(np.int32)
    pipes = csr_array((widths, (tails, heads)), (n + 2, n + 2))
    # At the greatest flow, the full pipes are the cheapest cut. Take the source's side of it.
    spare = (pipes - csgraph.maximum_flow(pipes, source, sink).flow) > 0
    return np.asarray(csgraph.breadth_first_order(spare, source, return_predecessors=False)[1:])


def _expand(labels: Array, alpha: int, gain: Array, p: Array, q: Array) -> Array:
    """Return the pixels that should take `alpha`, given their `gain` in data cost over `lam`."""
    # With 8 neighbours, a loss of 8 is never made up, and a gain of 9 always wins. Only the
    # pixels that may change need nodes.
    free = (labels != alpha) & (gain > -8)
    pixels, node = np.flatnonzero(free), np.cumsum(free, dtype=np.int32) - 1
    price = -gain[pixels]
    for a, b in (p, q), (q, p):  # a fixed neighbour is just a part of the price
        edge = np.flatnonzero(free[a] & ~free[b])
        a, b = a[edge], b[edge]
        price += np.bincount(
            node[a], 1.0 * (labels[b] != alpha) - (labels[b] != labels[a]), len(price)
        )
    # Two free neighbours pay 1 if just one changes, and 0 if both do. If neither does, they pay 1
    # only if they differ: that is a weight of ½ for the split, and ½ off the price of each.
    both = np.flatnonzero(free[p] & free[q])
    half, p, q = (labels[p[both]] != labels[q[both]]) / 2, node[p[both]], node[q[both]]
    price -= np.bincount(p, half, len(price)) + np.bincount(q, half, len(price))
    return np.asarray(pixels[_best_subset(price, p, q, 1 - half)])


def graph_cut(I: ArrayLike, lam: float, means: ArrayLike, ncov: ArrayLike = 1) -> Segmentation:
    """Segment an image by minimising `segICM`'s energy, with the means held fixed.

    For two classes the result is the exact minimum, with costs rounded to 2⁻²⁴ of `lam`. For more,
    no expansion of any class can lower it, which puts it within twice the minimum.

    Parameters
    ----------
    I : (H, W) or (H, W, C) array
    lam : float
        The cost of each pair of 8-neighbours that disagree.
    means : (k,) or (k, C) array
    ncov : number, (k,), (C, C) or (k, C, C) array
        Σ in the data cost, (I - μ)ᵀ Σ⁻¹ (I - μ).

    Returns
    -------
    Segmentation
        Unpacks as `J, K, means`: the labels, the image `means[J]` and the means as given. It has
        `.energy`, and `.iterations` counts the cuts.

    Examples
    --------
    No single change helps the two 7s, so ICM would keep them.

    >>> graph_cut([[0, 0, 7, 7, 0, 0]], 50, [0, 10])[0].tolist()
    [[0, 0, 0, 0, 0, 0]]
    """
    image, lam = as_image(I, "I"), as_number(lam, "lam")
    means, pixels = as_means(means, image[0, 0].size), image.shape[0] * image.shape[1]
    check_size("The number of pixels in I", pixels, MAX_CUT_PIXELS, "Shrink it, then enlarge J.")
    check_size("Values in I × classes", image.size * len(means), MAX_VALUES // 4, "Use fewer.")
    start = next(seg_kmeans_states(image, 0, means, ncov))
    labels, (p, q) = start.labels, _pairs(image.shape)
    costs = start.costs(slice(None), slice(None)).reshape(len(means), -1)

    def own(labels: Array) -> Array:
        return np.asarray(np.take_along_axis(costs, labels[None], 0)[0])

    def energy_of(labels: Array) -> float:
        return float(own(labels).sum() + lam * np.count_nonzero(labels[p] != labels[q]))

    # Expand each class in turn, until each has had its turn since the last change.
    energy, cuts, idle = energy_of(labels), 0, 0 if lam else len(means)
    for alpha in with_progress(cycle(range(len(means))), lambda j: f"Expanding class {j}"):
        if idle == len(means):
            break
        tried, gain = labels.copy(), (own(labels) - costs[alpha]).clip(-9 * lam, 9 * lam) / lam
        tried[_expand(labels, alpha, gain, p, q)] = alpha
        cuts, idle = cuts + 1, idle + 1
        if (lower := energy_of(tried)) < energy:
            labels, energy, idle = tried, lower, 1

    J, means = labels.reshape(image.shape[:2]), means.reshape(-1, *image.shape[2:])
    result = Segmentation((J, means[J], means))
    result.iterations, result.converged, result.energy = cuts, True, energy
    return result
