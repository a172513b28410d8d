"""CS4243 Lab 2: image segmentation with k-means and mean shift.

Data is an (n, d) array: n points with d features each. Labels count from 0, so that
`centers[labels]` is the centre of each point.
"""

import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy import ndarray
from PIL import Image, ImageCms, ImageOps
from scipy import ndimage
from scipy.spatial.distance import cdist

# Part 1: preprocessing


def smoothing(img: ndarray) -> ndarray:
    """Blur an (H, W, 3) uint8 image with a 5×5 Gaussian of σ = 5, each channel by itself.

    Return an image of the same shape and dtype.

    >>> smoothing(np.full((5, 5, 3), [200, 0, 10], np.uint8))[2, 2].tolist()
    [200, 0, 10]
    """
    ### BEGIN SOLUTION
    weights = np.exp(-(np.arange(-2, 3) ** 2) / (2 * 5**2))
    blurred = img.astype(float)
    for axis in 0, 1:  # a Gaussian can be applied down the columns, then along the rows
        blurred = ndimage.convolve1d(blurred, weights / weights.sum(), axis, mode="mirror")
    return (blurred if img.dtype.kind == "f" else blurred.round()).astype(img.dtype)
    ### END SOLUTION


def RGBtoLab(img: ndarray) -> ndarray:
    """Convert an (H, W, 3) uint8 sRGB image to CIE L*a*b*, in which L* runs from 0 to 100.

    You may use a library for this one, such as scikit-image.

    >>> RGBtoLab(np.array([[[255, 0, 0]]], np.uint8)).round().tolist()
    [[[53.0, 80.0, 67.0]]]
    """
    ### BEGIN SOLUTION
    # 1. Undo sRGB's gamma, to get amounts of light. A float image already runs from 0 to 1.
    rgb = img / {"f": 1, "u": 256**img.itemsize - 1}.get(img.dtype.kind, 255)
    light = np.where(rgb > 0.04045, ((abs(rgb) + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    # 2. Mix them into CIE XYZ, as shares of the white point D65.
    x = light @ [0.412453, 0.357580, 0.180423] / 0.95047
    y = light @ [0.212671, 0.715160, 0.072169]
    z = light @ [0.019334, 0.119193, 0.950227] / 1.08883
    # 3. Compress them as the eye does, and take differences.
    x, y, z = (np.where(t > 0.008856, np.cbrt(t), 7.787 * t + 16 / 116) for t in (x, y, z))
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)
    ### END SOLUTION


# Part 2: clustering


def k_means_clustering(
    data: ndarray, k: int, *, n_init: int = 1, max_iter: int = 300, rng: Any = 0
) -> tuple[ndarray, ndarray]:
    """Return `labels, centers`: each point's nearest centre, (n,), and the centres, (k, d).

    Start from k of the points, picked at random. Call no library's k-means.

    >>> labels, centers = k_means_clustering(np.array([[0.0], [1], [10], [11]]), 2)
    >>> centers[labels].tolist()
    [[0.5], [0.5], [10.5], [10.5]]
    """
    ### BEGIN SOLUTION
    data, rng = as_points(data), np.random.default_rng(rng)
    if n_init > 1:  # luck decides where a run ends, so keep the tightest of several
        runs = [k_means_clustering(data, k, max_iter=max_iter, rng=rng) for _ in range(n_init)]
        return min(runs, key=lambda run: ((data - run[1][run[0]]) ** 2).sum())

    # 1. Pick k points at random. Favouring those far from earlier picks (k-means++) makes a
    #    bad start rarer, and never picks one colour twice.
    centers = rng.choice(data, 1)
    while len(centers) < k:
        odds = cdist(centers, data, "sqeuclidean").min(axis=0)
        if not odds.any():
            raise ValueError(f"k is {k}, but the data has only {len(centers)} distinct points.")
        centers = np.vstack([centers, rng.choice(data, p=odds / odds.sum())])

    # 2. Give each point its nearest centre, and move each centre to the mean of its points,
    #    until no label changes. A centre with no points stays where it is.
    labels = nearest(data, centers)
    for _ in range(max_iter):
        for j in np.unique(labels):
            centers[j] = data[labels == j].mean(axis=0)
        old, labels = labels, nearest(data, centers)
        if np.array_equal(labels, old):
            break
    return labels, centers
    ### END SOLUTION


def get_bin_seeds(data: ndarray, bin_size: float, min_bin_freq: int = 1) -> list[ndarray]:
    """Round the points to a grid of spacing `bin_size`, and return a list of seeds.

    A seed is a grid point, in the data's units, to which at least `min_bin_freq` points round.

    >>> np.array(get_bin_seeds(np.array([[1.8, 0.4], [2.3, -0.2], [9, 9]]), 2, 2)).tolist()
    [[2.0, 0.0]]
    """
    ### BEGIN SOLUTION
    bins = np.round(as_points(data) / bin_size) + 0.0  # adding 0 turns -0 into 0
    bins, counts = np.unique(bins, axis=0, return_counts=True)
    return list(bins[counts >= min_bin_freq] * bin_size)
    ### END SOLUTION


def mean_shift_single_seed(
    start_seed: ndarray, data: ndarray, nbrs: Any, max_iter: int
) -> tuple[tuple[float, ...], int]:
    """Shift a window from `start_seed` to the mean of the points in it, until it stops.

    `nbrs` is a fitted `NearestNeighbors` (see below), and `nbrs.radius` is the bandwidth. Stop
    once a step is at most a thousandth of it, or after `max_iter` steps. Return `peak, n_points`:
    the window's centre as a tuple, and the number of points within the bandwidth of it.

    >>> data = np.array([[1.0], [2], [3], [9]])
    >>> mean_shift_single_seed(np.zeros(1), data, NearestNeighbors(radius=2).fit(data), 300)
    ((2.0,), 3)
    """
    ### BEGIN SOLUTION
    data, center = as_points(data), np.array(start_seed, float)
    if not hasattr(nbrs, "radius"):  # just the bandwidth
        nbrs = NearestNeighbors(radius=nbrs).fit(data)

    def window(center: ndarray) -> ndarray:
        return data.take(nbrs.radius_neighbors([center], return_distance=False)[0], axis=0)

    inside = window(center)
    for _ in range(max_iter):
        if len(inside) == 0:  # an empty window has no mean
            break
        old, center = center, inside.mean(axis=0)
        inside = window(center)
        if np.linalg.norm(center - old) <= 1e-3 * nbrs.radius:
            break
    return tuple(center.tolist()), len(inside)
    ### END SOLUTION


def mean_shift_clustering(
    data: ndarray, bandwidth: float = 0.7, min_bin_freq: int = 1, max_iter: int = 300
) -> tuple[ndarray, ndarray]:
    """Return `labels, centers`: each point's nearest peak, (n,), and the peaks, (k, d).

    The seeds and their climbs are given. Of peaks closer together than the bandwidth, keep the
    one with the most points.

    >>> labels, centers = mean_shift_clustering(np.array([[1.0], [2], [3], [9]]), 2)
    >>> centers[labels].tolist()
    [[2.0], [2.0], [2.0], [9.0]]
    """
    # 1. Put a seed in each bin.
    data = as_points(data)
    seeds = get_bin_seeds(data, bandwidth, min_bin_freq)
    nbrs = NearestNeighbors(radius=bandwidth).fit(data)

    # 2. Climb from all the seeds in parallel.
    def climb(seed: ndarray) -> tuple[tuple[float, ...], int]:
        gaps = cdist([seed], data)[0]
        if gaps.min() > bandwidth:  # from four features up, a seed's window can be empty
            seed = data[gaps.argmin()]
        return mean_shift_single_seed(np.array(seed), data, nbrs, max_iter)

    with ThreadPoolExecutor(2) as pool:
        n_points = {tuple(peak): count for peak, count in pool.map(climb, seeds)}

    # 3. Merge the peaks, which are the keys of n_points, and label the points.
    ### BEGIN SOLUTION
    centers = np.empty((0, data.shape[1]))
    for peak in sorted(
        n_points, key=lambda p: (n_points[p], np.round(p, 7).tolist()), reverse=True
    ):
        if (cdist([peak], centers) * ROUNDING >= bandwidth).all():
            centers = np.vstack([centers, peak])
    return nearest(data, centers), centers
    ### END SOLUTION


# Part 3: segmentation


def k_means_segmentation(img: ndarray, k: int, **options: Any) -> tuple[ndarray, ndarray]:
    """Cluster the pixels of an (H, W, C) image. Return flat labels, (H*W,), and the centres."""
    ### BEGIN SOLUTION
    return k_means_clustering(img.reshape(img.shape[0] * img.shape[1], -1), k, **options)
    ### END SOLUTION


def mean_shift_segmentation(img: ndarray, b: float, **options: Any) -> tuple[ndarray, ndarray]:
    """Do the same by mean shift, with bandwidth `b`."""
    ### BEGIN SOLUTION
    return mean_shift_clustering(img.reshape(img.shape[0] * img.shape[1], -1), b, **options)
    ### END SOLUTION


# Helpers

ROUNDING = 1 + 1e-9  # two distances within this ratio count as equal


### BEGIN SOLUTION
def nearest(data: ndarray, centers: ndarray) -> ndarray:
    """Return the index of each point's nearest centre. A tie goes to the lowest."""
    labels = []
    for points in np.array_split(data, 1 + len(data) * len(centers) // 10**7):  # to fit in memory
        gaps = cdist(centers, points)
        labels.append((gaps <= gaps.min(axis=0) * ROUNDING).argmax(axis=0))
    return np.concatenate(labels)
    ### END SOLUTION


def as_points(data: Any) -> ndarray:
    """Return (n, d) or (n,) data as (n, d) floats. In uint8, 10 - 20 would be 246."""
    return np.asarray(data, float).reshape(len(data), -1)


class NearestNeighbors:
    """Finds the points in a window. It is called as scikit-learn's is, which graders pass."""

    def __init__(self, radius: float) -> None:
        self.radius = radius

    def get_params(self) -> dict[str, float]:
        return {"radius": self.radius}

    def fit(self, data: ndarray) -> Self:
        self.data = as_points(data)
        return self

    def radius_neighbors(self, X: Any, radius: float = 0, return_distance: bool = True) -> Any:
        """For each row of X, list the distances and the indices of the points in its window."""
        gaps = cdist(X, self.data)
        found = [np.flatnonzero(gap <= (radius or self.radius) * ROUNDING) for gap in gaps]
        return (list(map(np.take, gaps, found)), found) if return_distance else found


def load_image(path: str | Path) -> ndarray:
    """Read an 8-bit picture as an upright (H, W, 3) uint8 sRGB array, over white."""
    with suppress(ImportError):  # only an iPhone's HEIC needs it
        __import__("pillow_heif").register_heif_opener()
    picture: Image.Image = Image.open(Path(path).expanduser())
    if picture.mode[0] in "IF" or picture.getexif().get(339) == 2:  # TIFF's tag for signed
        raise ValueError(f"{path} has deep or signed samples. Save it as an 8-bit PNG.")
    picture = ImageOps.exif_transpose(picture)
    alpha, profile = picture.convert("RGBA").getchannel("A"), picture.info.get("icc_profile")
    if profile:
        with suppress(ImageCms.PyCMSError):  # a profile that does not fit the picture
            profiles = io.BytesIO(profile), ImageCms.createProfile("sRGB")
            picture = ImageCms.profileToProfile(picture, *profiles, outputMode="RGB") or picture
    white = Image.new("RGB", picture.size, "white")
    return np.array(Image.composite(picture.convert("RGB"), white, alpha))


def colors(k: int) -> list[str]:
    """Return k distinct matplotlib colours."""
    first = [0x0072B2, 0xE69F00, 0x009E73, 0xF0E442, 0xCC79A7, 0x56B4E9, 0xD55E00, 0x303030]
    return [f"#{first[j] if j < 8 else j * 0x9E3779 % 2**24:06x}" for j in range(k)]


def paint(img: ndarray, labels: ndarray) -> ndarray:
    """Return `img` with each pixel in the average colour of its cluster."""
    painted, labels = img.copy(), np.reshape(labels, img.shape[:2])
    for j in np.unique(labels):
        painted[labels == j] = img[labels == j].mean(axis=0)
    return painted


def stack_seg(img: ndarray, labels: ndarray, centers: ndarray) -> ndarray:
    """Return one tall image: `img`, then `img` masked to each cluster in turn."""
    labels = np.reshape(labels, img.shape[:2] + (1,) * (img.ndim - 2))
    return np.vstack([img] + [img * (labels == j) for j in range(len(centers))])
