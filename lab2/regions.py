"""From clusters to objects: cut the classes into connected pieces, then merge the alike."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .cues import METHODS, WORKING_PIXELS, Cues, measure, resample
from .inputs import Array, as_choice, as_count, as_image, pixel_rows

# The cost of merging two neighbours is the product of these six measures, each to its power.
POWERS = {
    "colour": 0.7,
    "size": 0.45,
    "length": -0.25,
    "gradient": 0.5,
    "texture": 0.25,
    "contrast": 0.4,
}
THRESHOLD = 13.0  # merging stops before the first cost above this
SLIVER = 4  # pixels: a thinner piece is mostly the blur of an edge, and counts as smaller
SMALLEST_PIECE = 60  # pixels at the working size


@dataclass(frozen=True)
class MergeTree:
    """A picture's pieces, and the order in which they merge into one."""

    shape: tuple[int, int]  # of the picture
    pieces: Array  # a map of them, no larger than the picture
    merges: Array  # (pieces - 1, 2): the second joins the first
    costs: Array  # (pieces - 1,)

    @property
    def natural_count(self) -> int:
        """How many regions are left when the threshold ends the merging."""
        return 1 + int((np.maximum.accumulate(self.costs) > THRESHOLD).sum())

    def cut(self, n_regions: int | None = None) -> Array:
        """Return the `(H, W)` map of that many regions, or of all the pieces if they are fewer."""
        n = self.natural_count if n_regions is None else as_count(n_regions, "n_regions")
        owner = np.arange(len(self.merges) + 1)
        for a, b in self.merges[: max(0, len(owner) - n)][::-1]:
            owner[b] = owner[a]
        return resample(np.unique(owner, return_inverse=True)[1][self.pieces], self.shape)


def _pieces(classes: Array, lab: Array, smallest: float) -> Array:
    """Number the connected components, after small ones have joined their likest neighbours."""
    from scipy.sparse import coo_array, csgraph  # here, to keep `import lab2` quick
    from skimage.measure import label

    parts = label(classes + 1, connectivity=1) - 1
    a, b = np.hstack([[parts[i][edge], parts[j][edge]] for i, j, edge in _edges(parts)])
    sums = np.array([np.bincount(parts.ravel(), w) for w in (None, *pixel_rows(lab).T)])
    owner = np.arange(n := sums.shape[1])
    while n > 1 and sums[0].min() < smallest:
        mean, least, choice = sums[1:] / sums[0], np.full(n, np.inf), np.arange(n)
        gap = ((mean.take(a, axis=1) - mean.take(b, axis=1)) ** 2).sum(axis=0)
        for side in a, b:
            np.minimum.at(least, side, gap)
        least[sums[0] >= smallest] = -1  # large ones choose nobody
        for side, other in (a, b), (b, a):
            best = np.flatnonzero(gap == least[side])
            choice[side[best]] = other[best]
        n, group = csgraph.connected_components(
            coo_array((np.ones(n), (np.arange(n), choice)), (n, n))
        )
        sums, owner = np.array([np.bincount(group, row) for row in sums]), group[owner]
        a, b = np.compress(group[a] != group[b], [group[a], group[b]], axis=1)
    return owner[parts].astype(np.intp)


def _edges(labels: Array) -> Iterator[tuple[Any, Any, Array]]:
    """For each direction, yield two shifted views' indices, and where their labels differ."""
    for here, there in (np.s_[1:, :], np.s_[:-1, :]), (np.s_[:, 1:], np.s_[:, :-1]):
        yield here, there, labels[here] != labels[there]


def _borders(pieces: Array, cues: Cues) -> Array:
    """For each two pieces, add up the length, gradient and contrast of their border: (3, n, n)."""
    n = pieces.max() + 1
    sums = np.zeros((3, n * n))
    for here, there, edge in _edges(pieces):
        pair = pieces[here][edge] * n + pieces[there][edge]
        along = [
            np.maximum(cue[here][edge], cue[there][edge]) for cue in (cues.gradient, cues.contrast)
        ]
        sums += [np.bincount(pair, weights, n * n) for weights in (None, *along)]
    square = sums.reshape(3, n, n)
    return square + square.swapaxes(1, 2)


def _merges(
    pieces: Array, cues: Cues, powers: dict[str, float]
) -> Iterator[tuple[int, int, float]]:
    """Keep merging the cheapest pair of neighbours. Yield each pair and its cost."""
    n, area = pieces.max() + 1, WORKING_PIXELS / pieces.size
    size, borders = np.bincount(pieces.ravel()), _borders(pieces, cues)
    colours, textons = (
        np.bincount((pieces * k + words).ravel(), minlength=n * k).reshape(n, k)
        for words in (cues.colours, cues.textons)
        for k in [words.max() + 1]
    )
    cost = np.full((n, n), np.inf)

    def price(a: int) -> None:
        b = borders[0, a].nonzero()[0]
        length, gradient, contrast = borders[:, a, b]

        def hellinger(counts: Array) -> Array:
            overlap = np.sqrt(counts[b] * counts[a]).sum(axis=1) / np.sqrt(size[a] * size[b])
            return np.sqrt(np.abs(1 - overlap)) + 0.1  # never 0, which would hide all the rest

        bulk, border = area * size[a] * size[b] / (size[a] + size[b]), np.sqrt(area) * length
        measures = {
            "colour": hellinger(colours),
            "size": bulk * np.minimum(1, bulk / (SLIVER * border)) ** 4,
            "length": border,
            "gradient": gradient / length,
            "texture": hellinger(textons),
            "contrast": contrast / length,
        }
        cost[a, b] = cost[b, a] = prod(measures[name] ** power for name, power in powers.items())

    for piece in range(n):
        price(piece)
    for _ in range(n - 1):
        a, b = divmod(int(cost.argmin()), n)
        yield a, b, cost[a, b]
        for totals in size, colours, textons:
            totals[a] += totals[b]
        borders[:, :, a] = borders[:, a] = borders[:, a] + borders[:, b]
        borders[:, a, a] = borders[:, :, b] = 0
        cost[b] = cost[:, b] = np.inf
        price(a)


def merge_tree(
    img: ArrayLike, *, method: str = "kmeans", use: Collection[str] = tuple(POWERS)
) -> MergeTree:
    """Merge a picture's pieces all the way to one region, so that `.cut(n)` is instant.

    `use` names the measures in the cost. The threshold suits only all six together.
    """
    image, method = as_image(img), as_choice(method, "method", METHODS)
    powers = {name: POWERS[name] for name in (as_choice(n, "use", tuple(POWERS)) for n in use)}
    cues, shape = measure(image, method), image.shape[:2]
    pieces = _pieces(cues.classes, cues.lab, SMALLEST_PIECE * cues.classes.size / WORKING_PIXELS)
    steps = np.reshape(list(_merges(pieces, cues, powers)), (-1, 3))
    return MergeTree(shape, pieces, steps[:, :2].astype(int), steps[:, 2])


def segment_regions(
    img: ArrayLike, *, method: str = "kmeans", n_regions: int | None = None
) -> Array:
    """Divide a picture into connected regions that follow its objects.

    Parameters
    ----------
    img : (H, W, 3) or (H, W) array
        In the ranges that `RGBtoLab` takes.
    method : "kmeans", "meanshift", "icm", "bayes" or "grid"
        What makes the first pieces. "grid" is plain squares, for comparison.
    n_regions : int, optional
        How many regions to keep. By default, a fixed threshold on the merging cost decides.

    Returns
    -------
    (H, W) int array, numbered from 0

    Examples
    --------
    >>> segment_regions([[0, 0, 255, 255]] * 2).tolist()
    [[0, 0, 1, 1], [0, 0, 1, 1]]
    """
    return merge_tree(img, method=method).cut(n_regions)
