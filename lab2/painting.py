"""Turn labels into pictures."""

import numpy as np
from numpy.typing import ArrayLike

from .arguments import MAX_VALUES, Array, as_array, as_count, as_image, check_size

# Okabe and Ito's colour-blind-safe set, then four from Paul Tol's muted scheme.
PALETTE = (0x0072B2, 0xE69F00, 0x009E73, 0xF0E442, 0xCC79A7, 0x56B4E9, 0xD55E00, 0x303030)
PALETTE_MORE = (0x332288, 0x999933, 0x882255, 0xDDDDDD)


def colors(k: int) -> list[str]:
    """Return k distinct matplotlib colours. The first 12 are chosen for colour-blind readers.

    Examples
    --------
    >>> colors(2)
    ['#0072b2', '#e69f00']
    """
    k, chosen = as_count(k, "k", 0, 2**24), PALETTE + PALETTE_MORE
    more = np.arange(1, k + 1) * 0x9E3779 % 2**24  # an odd step visits every colour
    return [f"#{code:06x}" for code in [*chosen, *more[~np.isin(more, chosen)].tolist()][:k]]


def as_label_map(labels: ArrayLike, shape: tuple[int, ...]) -> Array:
    """Return flat, `(n, 1)` or `(H, W)` labels as an integer map for an image of this shape."""
    array = as_array(labels, "labels")
    if array.size != shape[0] * shape[1] or (
        array.squeeze().ndim > 1 and array.shape[0] != shape[0]
    ):
        raise ValueError(
            f"labels has shape {array.shape}, but the image is {shape[0]}×{shape[1]}. "
            "Give one label for each pixel."
        )
    if array.min() < 0 or (array.dtype.kind == "f" and (array % 1).any()):
        raise ValueError("labels must be whole numbers from 0 up. Pass the labels, not the image.")
    return array.astype(np.intp, copy=False).reshape(shape[:2])


def paint(img: ArrayLike, labels: ArrayLike) -> Array:
    """Return `img` with each pixel replaced by the average colour of its class.

    Examples
    --------
    >>> paint([[0, 2, 9]], [0, 0, 1]).tolist()
    [[1, 1, 9]]
    """
    image = as_image(img)
    label_map = as_label_map(labels, image.shape)
    flat, planes = label_map.ravel(), np.atleast_3d(image).transpose(2, 0, 1)
    means: Array = np.stack([np.bincount(flat, plane.ravel()) for plane in planes], axis=1)
    means = means / np.maximum(np.bincount(flat), 1)[:, None]
    means = means if image.dtype.kind == "f" else np.rint(means)
    return means.astype(image.dtype).take(flat, axis=0).reshape(image.shape)


def stack_seg(img: ArrayLike, labels: ArrayLike, centers: ArrayLike) -> Array:
    """Return one tall image: `img`, then `img` masked to each cluster in turn, black elsewhere.

    Examples
    --------
    >>> stack_seg([[5, 9]], [0, 1], [5, 9]).tolist()
    [[5, 9], [5, 0], [0, 9]]
    """
    image, k = as_image(img), len(np.atleast_1d(as_array(centers, "centers")))
    label_map = as_label_map(labels, image.shape)
    if label_map.max() >= k:
        raise ValueError(f"labels reach {label_map.max()}, but there are only {k} centers.")
    advice = "Use fewer centers, or show the result with paint(img, labels)."
    check_size("The number of values in the stack", image.size * (k + 1), MAX_VALUES, advice)
    stack = np.zeros((k + 1, *image.shape), image.dtype)
    stack[0] = image
    stack[label_map + 1, *np.indices(label_map.shape, sparse=True)] = image
    return stack.reshape(-1, *image.shape[1:])
