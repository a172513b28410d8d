"""From clusters to objects: cut the classes into connected pieces, then merge the alike."""

import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import Array, as_choice, as_count, as_image, pixel_rows
from ..outliers import scattered, stretched
from ..preprocess import blur_planes
from .enlarging import enlarge
from .measures import METHODS, WORKING_PIXELS, Measures, measure

# The cost of merging two neighbours is the product of these measures, each to its power.
POWERS = {
    "colour": 0.75,
    "size": 0.45,
    "length": -0.25,
    "gradient": 0.6,
    "texture": 0.3,
    "grain": 0.15,
    "contrast": 0.7,
}
# Merging stops before the first cost above a share of the picture's greatest, held in this range.
SHARE, THRESHOLDS = 0.6, (3, 9)
SLIVER = 6  # pixels: a thinner piece is mostly the blur of an edge, and counts as smaller
CLEAR = 40  # in Lab units
SMALLEST_PIECE = 60  # pixels at the working size


@dataclass(frozen=True)
class MergeTree:
    """A picture's pieces, and the order in which they merge into one."""

    image: Array  # the picture, in 8 bits
    measures: Measures
    pieces: Array  # a map of them, no larger than the picture
    merges: Array  # (pieces - 1, 2): the second joins the first
    costs: Array  # (pieces - 1,)

    @property
    def natural_count(self) -> int:
        """How many regions are left when the threshold ends the merging."""
        threshold = np.clip(SHARE * self.costs.max(initial=0), *THRESHOLDS)
        threshold = max(threshold, THRESHOLDS[0] / _signal_share(self.image))
        return 1 + int((np.maximum.accumulate(self.costs) > threshold).sum())

    def cut(self, n_regions: int | None = None, *, polish: bool = True) -> Array:
        """Return the `(H, W)` map of that many regions or, with a warning, of all the pieces."""
        n = self.natural_count if n_regions is None else as_count(n_regions, "n_regions")
        owner = np.arange(len(self.merges) + 1)
        if n > len(owner):
            message = f"n_regions is {n}, but the picture has only {len(owner)} piece(s) to keep."
            warnings.warn(message, stacklevel=2)
        for a, b in self.merges[: max(0, len(owner) - n)][::-1]:
            owner[b] = owner[a]
        regions = np.unique(owner, return_inverse=True)[1][self.pieces]
        return enlarge(_polish(regions, self.measures) if polish else regions, self.image)


def _signal_share(image: Array) -> float:
    """Return the share of the variance that neighbours have in common, and so is not noise."""
    rows = pixel_rows(image)
    first, second = (scattered(r, 20_000).astype(float) for r in (rows[:-1], rows[1:]))
    variance = first.var(axis=0).sum() if len(first) else 0
    return (
        max(1e-3, 1 - ((first - second) ** 2).sum(axis=1).mean() / 2 / variance) if variance else 1
    )


def _components(labels: Array) -> Array:
    from skimage.measure import label  # here, like SciPy below, to keep `import lab2` quick

    return np.asarray(label(labels + 1, connectivity=1) - 1)


def _absorb(parts: Array, lab: Array, worth: Array) -> Array:
    """Join parts to the neighbour nearest in colour, until each has a total `worth` of 1.

    An island that stands out clearly from all around it needs only a third of that.
    """
    from scipy.sparse import coo_array, csgraph

    a, b = parts.take(np.hstack([*_edges(parts)]))
    sums = np.array([worth, *(np.bincount(parts.ravel(), w) for w in (None, *pixel_rows(lab).T))])
    owner = np.arange(n := len(worth))
    while n > 1:
        mean, least, choice = sums[2:] / sums[1], np.full(n, np.inf), np.arange(n)
        gap = ((mean.take(a, axis=1) - mean.take(b, axis=1)) ** 2).sum(axis=0)
        for side in a, b:
            np.minimum.at(least, side, gap)
        for side, other in (a, b), (b, a):
            best = np.flatnonzero(gap == least[side])
            choice[side[best]] = other[best]
        island = least > CLEAR**2
        for side, other in (a, b), (b, a):
            island[side[choice[side] != other]] = False
        stays = sums[0] * np.where(island, 3, 1) >= 1
        if stays.all():
            break
        choice[stays] = np.flatnonzero(stays)
        n, group = csgraph.connected_components(
            coo_array((np.ones(n), (np.arange(n), choice)), (n, n))
        )
        sums, owner = np.array([np.bincount(group, row) for row in sums]), group[owner]
        a, b = np.compress(group[a] != group[b], [group[a], group[b]], axis=1)
    return owner[parts].astype(np.intp)


def _histograms(labels: Array, words: Array) -> Array:
    n, k = labels.max() + 1, words.max() + 1
    return np.bincount((labels * k + words).ravel(), minlength=n * k).reshape(n, k)


def _polish(regions: Array, measures: Measures) -> Array:
    """Let borders move a few pixels, by Bayes' rule. Each region stays in one piece.

    A region's prior is its own blurred outline, and its likelihood comes from its histograms.
    """
    from scipy.ndimage import find_objects

    unit, sizes = np.sqrt(regions.size / WORKING_PIXELS), np.bincount(regions.ravel())
    colours, textons = (
        np.log(_histograms(regions, w) / sizes[:, None] + 0.002)
        for w in (measures.colours, measures.textons)
    )
    best, labels = np.full(regions.shape, -np.inf), regions.copy()
    for r, spans in enumerate(find_objects(regions + 1)):
        box = tuple(slice(max(span.start - 12, 0), span.stop + 12) for span in spans)
        inside = regions[box] == r
        evidence = colours[r][measures.colours[box]] + textons[r][measures.textons[box]] / 2
        with np.errstate(divide="ignore"):
            score = (
                np.log(blur_planes(inside[None], 4 * unit)[0])
                + blur_planes(evidence[None], unit)[0]
            )
        score.flat[np.where(inside, score, -np.inf).argmax()] = np.inf  # no region may vanish
        labels[box][score > best[box]] = r
        np.maximum(best[box], score, out=best[box])
    # Keep each region's largest part, and hand any crumbs to their neighbours.
    parts, largest = _components(labels), np.empty(len(sizes), int)
    label_of = np.empty(parts.max() + 1, int)
    label_of[parts] = labels
    by_size = np.bincount(parts.ravel()).argsort(kind="stable")
    largest[label_of[by_size]] = by_size  # the last one written is the largest
    return _absorb(parts, measures.lab, np.bincount(largest, minlength=len(label_of)))


def _edges(labels: Array) -> Iterator[tuple[Array, Array]]:
    """For each direction, yield the flat indices of the neighbours whose labels differ."""
    for axis, step in (0, labels.shape[1]), (1, 1):
        here = np.flatnonzero(np.diff(labels, axis=axis, prepend=labels.take([0], axis)) != 0)
        yield here, here - step


def _borders(pieces: Array, maps: list[Array]) -> Array:
    """For each two pieces, add up the length of their border, and each map along it."""
    n = pieces.max() + 1
    sums = np.zeros((1 + len(maps), n, n), np.float32)
    for here, there in _edges(pieces):
        along = [np.maximum(values.take(here), values.take(there)) for values in maps]
        pair = pieces.take(here) * n + pieces.take(there)
        for table, values in zip(sums, [np.ones(len(pair), np.float32), *along], strict=True):
            np.add.at(table.ravel(), pair, values)
    return sums + sums.swapaxes(1, 2)


def _merges(
    pieces: Array, measures: Measures, powers: dict[str, float]
) -> Iterator[tuple[int, int, float]]:
    """Keep merging the cheapest pair of neighbours. Yield each pair and its cost."""
    n, area, size = pieces.max() + 1, WORKING_PIXELS / pieces.size, np.bincount(pieces.ravel())
    borders = _borders(pieces, [measures.gradient, measures.contrast])
    tables = [
        _histograms(pieces, words)
        for words in (measures.colours, measures.textons, measures.grains)
    ]
    counts, starts = np.hstack(tables), np.cumsum([0] + [table.shape[1] for table in tables[:-1]])
    names = "colour", "texture", "grain", "gradient", "contrast", "size", "length"
    exponents, cost = (
        np.array([[powers.get(name, 0)] for name in names]),
        np.full((n, n), np.inf, np.float32),
    )
    outline = np.sqrt(area) * borders[0].sum(axis=1)

    def price(a: Any, b: Array) -> None:
        along, product = borders[:, a, b], size[a] * size[b]
        overlap = np.add.reduceat(np.sqrt(counts[b] * counts[a]), starts, axis=1).T
        # Hellinger distances, kept above 0, which would hide all the other measures.
        hellinger = np.sqrt(np.abs(1 - overlap / np.sqrt(product))) + 0.1
        length = np.sqrt(area) * along[0]
        thickness = np.minimum(size[a] / outline[a], size[b] / outline[b]) * area * 2
        smaller = np.where(size[b] < size[a], b, a)
        thickness[length > 0.999 * outline[smaller]] = SLIVER  # an island lies on no edge
        bulk = area * product / (size[a] + size[b]) * np.minimum(1, thickness / SLIVER) ** 4
        factors = np.concatenate([hellinger, along[1:] / along[0], [bulk, length]])
        cost[a, b] = cost[b, a] = (factors**exponents).prod(axis=0)

    price(*np.triu(borders[0]).nonzero())
    for _ in range(n - 1):
        a, b = divmod(int(cost.argmin()), n)
        yield a, b, cost[a, b]
        size[a], counts[a] = size[a] + size[b], counts[a] + counts[b]
        borders[:, :, a] = borders[:, a] = borders[:, a] + borders[:, b]
        borders[:, a, a] = borders[:, :, b] = 0
        cost[b] = cost[:, b] = np.inf
        outline[a] = np.sqrt(area) * borders[0, a].sum()
        if outline[a]:
            price(a, borders[0, a].nonzero()[0])


def merge_tree(
    img: ArrayLike, *, method: str = "kmeans", use: Collection[str] = tuple(POWERS)
) -> MergeTree:
    """Merge a picture's pieces all the way to one region, so that any `.cut(n)` is quick.

    `use` names the measures in the cost. The threshold suits only all of them together.

    Examples
    --------
    >>> merge_tree([[0, 0, 200, 200, 255, 255]] * 2).cut(2)[0].tolist()
    [0, 0, 1, 1, 1, 1]
    """
    image, method = stretched(as_image(img)), as_choice(method, "method", METHODS)
    powers = {name: POWERS[name] for name in (as_choice(n, "use", tuple(POWERS)) for n in use)}
    measures = measure(image, method)
    parts = _components(measures.classes)
    worth = np.bincount(parts.ravel()) * (WORKING_PIXELS / parts.size / SMALLEST_PIECE)
    pieces = _absorb(parts, measures.lab, worth)
    steps = np.reshape(list(_merges(pieces, measures, powers)), (-1, 3))
    return MergeTree(image, measures, pieces, steps[:, :2].astype(int), steps[:, 2])


def segment_regions(
    img: ArrayLike, *, method: str = "kmeans", n_regions: int | None = None
) -> Array:
    """Divide a picture into connected regions that follow its objects.

    Parameters
    ----------
    img : (H, W, 3) or (H, W) array
        Of any type, in any units.
    method : "kmeans", "meanshift", "icm", "bayes" or "grid"
        What makes the first pieces. "grid" is plain squares, for comparison.
    n_regions : int, optional
        How many regions to keep. By default, a threshold on the merging cost decides. If the
        picture has fewer pieces than this, you get those, and a warning.

    Returns
    -------
    (H, W) int array, numbered from 0

    Examples
    --------
    >>> segment_regions([[0, 0, 255, 255]] * 2).tolist()
    [[0, 0, 1, 1], [0, 0, 1, 1]]
    """
    return merge_tree(img, method=method).cut(n_regions)
