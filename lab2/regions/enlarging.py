"""Carry labels from a small copy of a picture to the picture, whose colours place the borders.

Lines through the small pixels' centres cut the picture into tiles, with a label at each corner.
Only tiles whose corners disagree hold a border.
"""

from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from ..arguments import Array, as_array, as_image
from ..outliers import stretched
from ..painting import as_label_map
from ..preprocess import resize

CORNERS = [(0, 0), (0, 1), (1, 0), (1, 1)]


def centres(count: int, length: int) -> Array:
    """Return the middle pixel of each of `count` equal parts of `length` pixels."""
    return (2 * np.arange(count) + 1) * length // (2 * count)


def resample(values: Array, shape: tuple[int, ...]) -> Array:
    """Stretch or shrink a map to a new height and width, taking the nearest value."""
    for axis, new in enumerate(shape):
        if (old := values.shape[axis]) != new:
            values = values.take(centres(new, old), axis)
    return values


def _pure_colours(labels: Array, small: Array) -> Array:
    """Return the colour of each pixel's class around it. Mixed border pixels count little."""
    views = [np.s_[y : y + len(labels), x : x + labels.shape[1]] for y, x in np.ndindex(3, 3)]
    padded = np.pad(labels, 1, "edge")
    same = [padded[view] == labels for view in views]
    weight = np.pad(np.where(np.all(same[1::2], axis=0), np.float32(1), np.float32(0.02)), 1)
    planes = np.pad(small.transpose(2, 0, 1), [(0, 0), (1, 1), (1, 1)]) * weight
    planes = np.concatenate([planes, weight[None]])
    sums = sum(planes[:, *view] * alike for view, alike in zip(views, same, strict=True))
    return np.moveaxis(sums[:-1] / sums[-1], 0, -1)  # type: ignore[index]


def _vote(pixels: Array, labels: Array, colours: Array) -> Array:
    """Label `(tiles, C, h, w)` pixels by Bayes' rule, from 4 corners' labels and colours.

    A label's prior falls evenly with the distance from its corners, to 0 on the far sides. So the
    line between two corners that agree keeps their label, and no patch is lost or cut in two.
    """
    tiles, channels, height, width = pixels.shape
    down, across = (np.arange(n, dtype=np.float32) / n for n in (height, width))
    near = np.reshape(
        [np.outer(y, x) for y, x in product((1 - down, down), (1 - across, across))], (4, -1)
    )
    with np.errstate(divide="ignore"):
        score = np.log((labels[:, :, None] == labels[:, None]).astype(np.float32) @ near)
    x = pixels.reshape(tiles, channels, -1) - colours[:, 0, :, None]
    colours = colours - colours[:, :1]
    distance = (-2 * colours) @ x
    distance += np.einsum("tkc,tkc->tk", colours, colours)[..., None]
    # What the nearest colour leaves unexplained is the noise. The more, the less colour counts.
    noise = distance.min(axis=1).mean(axis=1) + np.einsum("tcn,tcn->t", x, x) / x.shape[2]
    distance *= (0.5 / (noise + 1))[:, None, None]
    score -= distance
    best, winner = score.max(axis=1), np.broadcast_to(labels[:, :1], (tiles, x.shape[2]))
    for corner in range(1, 4):
        winner = np.where(score[:, corner] == best, labels[:, corner, None], winner)
    return winner.reshape(tiles, height, width)


def _sweep_up(labels: Array, rows: Array, columns: Array) -> None:
    """Give each speck, which holds no small pixel's centre, to a patch that it touches."""
    from skimage.measure import label  # here, to keep `import lab2` quick

    patches, count = label(labels, background=-1, return_num=True, connectivity=1)
    is_speck = np.ones(count + 1, bool)
    is_speck[patches[np.ix_(rows, columns)]] = False
    loose = is_speck[patches]
    y, x = np.divmod(np.flatnonzero(loose), loose.shape[1])
    while len(y):
        for dy, dx in (0, 1), (0, -1), (1, 0), (-1, 0):
            beside = (y + dy).clip(0, len(loose) - 1), (x + dx).clip(0, loose.shape[1] - 1)
            left = loose[beside]
            labels[y, x], loose[y, x] = labels[beside], left
            y, x = y[left], x[left]


def enlarge(labels: ArrayLike, img: ArrayLike) -> Array:
    """Carry an `(h, w)` label map to the size of `img`, and let its colours place the borders.

    Every class and patch is kept, and no speck is added. A border moves by at most half a small
    pixel from where plain stretching would put it.

    Parameters
    ----------
    labels : (h, w) array
        The labels of a smaller copy of `img`, such as `shrink` makes.
    img : (H, W) or (H, W, C) array

    Returns
    -------
    (H, W) int array

    Examples
    --------
    >>> enlarge([[0, 1]], [[9, 9, 9, 9, 9, 70, 70, 70]]).tolist()
    [[0, 0, 0, 0, 0, 1, 1, 1]]
    """
    image, given = np.atleast_3d(as_image(img)), as_array(labels, "labels")
    if given.ndim != 2 or np.any(np.greater(given.shape, image.shape[:2])):
        raise ValueError(
            f"labels must be an (h, w) map no larger than img, which is {image.shape[:2]}, but has "
            f"shape {given.shape}. Reshape flat labels to the small picture's height and width."
        )
    given = as_label_map(given, given.shape)
    if given.shape == image.shape[:2]:
        return given.copy()
    small = given.astype(np.min_scalar_type(-int(given.max()) - 1))
    image = image if image.dtype == np.uint8 else stretched(image)
    result, colours = (
        resample(small, image.shape[:2]),
        _pure_colours(small, resize(image, small.shape)),
    )

    # Tile (i, j) starts at the centre of small pixel (i - 1, j - 1). The first start at the edge.
    rows, columns = (centres(n, size) for n, size in zip(small.shape, image.shape, strict=False))
    tops, lefts = np.r_[0, rows], np.r_[0, columns]
    heights, widths = np.diff(tops, append=len(image)), np.diff(lefts, append=image.shape[1])
    small, colours = np.pad(small, 1, "edge"), np.pad(colours, [(1, 1), (1, 1), (0, 0)], "edge")
    mixed = np.ptp([small[y:, x:][: len(tops), : len(lefts)] for y, x in CORNERS], axis=0) > 0
    for shape in product(set(heights) - {0}, set(widths) - {0}):
        tiles = np.argwhere(mixed & (heights == shape[0])[:, None] & (widths == shape[1]))
        source = sliding_window_view(image, shape, (0, 1))
        target = sliding_window_view(result, shape, writeable=True)
        step = max(1, 2**16 // source[0, 0].size)
        for start in range(0, len(tiles), step):
            i, j = tiles[start : start + step].T
            corners = i[:, None] + [0, 0, 1, 1], j[:, None] + [0, 1, 0, 1]
            at = tops[i], lefts[j]
            target[at] = _vote(source[at], small[corners], colours[corners])
    _sweep_up(result, rows, columns)
    return result.astype(np.intp)
