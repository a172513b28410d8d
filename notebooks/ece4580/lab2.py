"""ECE4580 Homework 12: image segmentation by k-means, ICM and Bayesian relaxation.

`I` is a grey (H, W) image, and `means` holds one starting value for each of the k classes.
Colour is optional: then `I` is (H, W, C) and `means` is (k, C).

Each method returns `J, K, means`: the (H, W) map of labels, which count from 0; the image
`means[J]`; and the final means.
"""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray
from scipy import ndimage
from scipy.io import loadmat

Result = tuple[ndarray, ndarray, ndarray]


def segKmeans(I: ndarray, iter: int, means: Any, ncov: Any = 1) -> Result:
    """Segment by k-means, in which class c costs a pixel (I - means[c])² / ncov.

    Make at most `iter` passes or, if it is negative, go on until a pass changes no label. With
    `iter=0`, label the pixels and leave the means alone. `ncov` is the variance Σ.

    >>> J, K, means = segKmeans(np.array([[0.0, 2, 10, 12]]), -1, np.array([0.0, 2]))
    >>> J.tolist(), K.tolist(), means.tolist()
    ([[0, 0, 1, 1]], [[1.0, 1.0, 11.0, 11.0]], [1.0, 11.0])
    """
    ### BEGIN SOLUTION
    # 1. Start with a guess at the means.
    image, means = with_channels(I, means)
    J, done, converged = cheapest(data_costs(image, means, ncov)), 0, False
    for done in passes(iter):
        # 2. Give each pixel the class that costs it least. For the first pass, that is done.
        if done > 1:
            old, J = J, cheapest(data_costs(image, means, ncov))
            converged = np.array_equal(J, old)
        # 3. Move each mean to the average of its pixels.
        means = averages(image, J, means)
        # 4. Repeat until no label changes.
        if converged:
            break
    return Segmentation(I, J, means, done, converged, total(data_costs(image, means, ncov), J))
    ### END SOLUTION


def segICM(I: ndarray, iter: int, lam: float, means: Any, ncov: Any = 1) -> Result:
    """Segment by iterated conditional modes: k-means, plus `lam` for each neighbour that disagrees.

    Start from k-means run to convergence, so that `iter=0` and `lam=0` both give k-means. Then
    make at most `iter` passes or, if it is negative, go on until a pass changes no label.

    >>> I = np.array([[0.0, 0, 7, 0, 0, 10, 10]])
    >>> segICM(I, 5, 30, np.array([0.0, 10]))[0].tolist()
    [[0, 0, 0, 0, 0, 1, 1]]
    """
    ### BEGIN SOLUTION
    # 1. Start from plain k-means.
    J, _, means = segKmeans(I, -1, means, ncov)
    image, means = with_channels(I, means)
    done, converged = 0, lam == 0
    for done in passes(iter):  # noqa: B007
        # 2. Give each pixel the class with the least data cost plus neighbour penalty. If all
        #    changed at once, two neighbours could swap labels for ever. So the four grids of
        #    every other row and column, in which no two pixels touch, take turns.
        old = J.copy()
        for grid in GRIDS:
            penalty = float(lam) * disagreements(J, len(means), grid)
            J[grid] = cheapest(data_costs(image[grid], means, ncov) + penalty, keep=J[grid])
        # 3. Move each mean to the average of its pixels.
        means = averages(image, J, means)
        # 4. Repeat until no label changes.
        if converged := np.array_equal(J, old):
            break
    pairs = total(disagreements(J, len(means)), J) / 2  # both pixels of a pair count it
    energy = total(data_costs(image, means, ncov), J) + lam * pairs
    return Segmentation(I, J, means, done, converged, energy)
    ### END SOLUTION


def segBayes(
    I: ndarray,
    iter: int,
    means: Any,
    stdvs: Any = 1,
    *,
    lam: float = 0.5,
    fixed_stdvs: bool = False,
) -> Result:
    """Segment by Bayesian relaxation, with one Gaussian for each class.

    `stdvs` holds the starting standard deviations, one for each class. Choose your own smoother
    for the posteriors, which then become the next pass's priors. Make `iter` passes or, if it is
    negative, go on until no label changes.

    >>> I = np.array([[0.0, 2, 1, 50, 52, 51]])
    >>> segBayes(I, -1, np.array([0.0, 60]), np.array([10.0, 10]))[0].tolist()
    [[0, 0, 0, 1, 1, 1]]
    """
    ### BEGIN SOLUTION
    # 1. Start with a guess at the Gaussians, and equal priors.
    image, means = with_channels(I, means)
    stdvs = np.ones_like(means) * np.reshape(stdvs, (len(means) if np.size(stdvs) > 1 else 1, -1))
    odd = outliers(image)
    least_stdv = 1e-4 * (np.ptp(image[~odd], axis=0).max() or stdvs.min())  # a flat class has 0
    P = np.full((len(means), *image.shape[:2]), 1 / len(means))
    J, done, converged = log_likelihoods(image, means, stdvs).argmax(axis=0), 0, False
    maps = []
    for done in passes(iter):
        # 2 and 3. Bayes' rule: posterior ∝ prior × likelihood. Far from every mean that would
        #    round to 0 / 0, so add logarithms, and divide by the largest before leaving them.
        log = np.log(np.maximum(P, 1e-300)) + log_likelihoods(image, means, stdvs)
        P = np.exp(log - log.max(axis=0))
        P /= P.sum(axis=0)
        # 4. Smooth each class's posterior. This blur is gradient descent on ½‖∇P‖² for a time lam.
        P = ndimage.gaussian_filter(P, np.sqrt(2 * lam), axes=(1, 2))
        # 5. Normalise across the classes.
        P /= P.sum(axis=0)
        # 6. Label each pixel by its largest posterior.
        old, J = J, P.argmax(axis=0)
        # 7. Estimate each Gaussian again from its pixels, but for stray outliers.
        counted = without_strays(J, odd)
        for c in range(len(means)):
            if len(members := image[counted & (c == J)]) >= 2:
                means[c] = members.mean(axis=0)
                if not fixed_stdvs:
                    stdvs[c] = np.maximum(members.std(axis=0), least_stdv)
        # 8. Repeat, with P as the priors. The first pass has not yet tried its estimates.
        converged = done > 1 and np.array_equal(J, old)
        if iter < 0:
            maps.append(hash(J.tobytes()))
            if converged or maps.count(maps[-1]) == 4:  # the labels have settled, or they cycle
                break
    energy = -total(log_likelihoods(image, means, stdvs) * without_strays(J, odd), J)
    result = Segmentation(I, J, means, done, converged, energy)
    result.stdvs = stdvs.reshape(result[2].shape)
    return result
    ### END SOLUTION


# Helpers

### BEGIN SOLUTION
GRIDS = [np.s_[y::2, x::2] for y in (0, 1) for x in (0, 1)]
NEIGHBOURS = [(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx]


def with_channels(I: Any, means: Any) -> tuple[ndarray, ndarray]:
    """Return the image as (H, W, C) and a copy of the means as (k, C), in floats, not uint8."""
    image = np.atleast_3d(np.asarray(I, float))
    return image, np.array(means, float).reshape(-1, image.shape[2])


def passes(iter: int) -> Iterator[int]:
    """Count from 1 to `iter` or, if it is negative, until the caller stops."""
    yield from range(1, 1 + (iter if iter >= 0 else 10_000))
    if iter < 0:
        warnings.warn("Labels were still changing after 10,000 passes.", stacklevel=2)


def offsets(image: ndarray, means: ndarray) -> ndarray:
    """Return I - μ as (k, C, H, W). NumPy is quickest with the long axes last."""
    return image.transpose(2, 0, 1).copy() - means[:, :, None, None]


def data_costs(image: ndarray, means: ndarray, ncov: Any) -> ndarray:
    """Return (I - μ)ᵀ Σ⁻¹ (I - μ) for each class and pixel, as (k, H, W).

    Σ is a number or a (C, C) matrix: one for all the classes, or one for each.
    """
    z, ncov = offsets(image, means), np.asarray(ncov, float)
    if ncov.ndim >= 2 and ncov.shape[-2:] == (image.shape[2],) * 2:
        return ((np.linalg.inv(ncov) @ z.reshape(*means.shape, -1)).reshape(z.shape) * z).sum(
            axis=1
        )
    return np.einsum("kchw,kchw->khw", z, z) / ncov.reshape(-1, 1, 1)


def cheapest(costs: ndarray, keep: ndarray | None = None) -> ndarray:
    """Return each pixel's cheapest class. A tie goes to its label in `keep`, or else the lowest."""
    tied = costs <= costs.min(axis=0) * (1 + 1e-10)  # rounding must not decide
    if keep is None:
        return tied.argmax(axis=0)
    return np.where(np.take_along_axis(tied, keep[None], 0)[0], keep, tied.argmax(axis=0))


def averages(image: ndarray, J: ndarray, means: ndarray) -> ndarray:
    """Return the average of each class's pixels. A class with none keeps its mean."""
    sizes = np.bincount(J.ravel(), minlength=len(means))[:, None]
    sums = [np.bincount(J.ravel(), channel, len(means)) for channel in image.reshape(J.size, -1).T]
    return np.where(sizes > 0, np.transpose(sums) / np.maximum(sizes, 1), means)


def disagreements(J: ndarray, k: int, grid: Any = np.s_[:, :]) -> ndarray:
    """For each class and each pixel of `grid`, count the pixel's neighbours in other classes."""
    J = J.astype(np.int16)  # small numbers compare quicker
    (height, width), padded = J.shape, np.pad(J, 1, constant_values=-1)
    counts = np.zeros((k, *J[grid].shape), np.uint8)
    for dy, dx in NEIGHBOURS:
        neighbour = padded[1 + dy :, 1 + dx :][:height, :width][grid].copy()
        counts += (neighbour != np.arange(k, dtype=np.int16)[:, None, None]) & (neighbour >= 0)
    return counts


def log_likelihoods(image: ndarray, means: ndarray, stdvs: ndarray) -> ndarray:
    """Return log N(I; μ, σ²) for each class and pixel, as (k, H, W). Channels are independent."""
    z = offsets(image, means) / stdvs[:, :, None, None]
    log_scale = np.log(np.sqrt(2 * np.pi) * stdvs).sum(axis=1)
    return -np.einsum("kchw,kchw->khw", z, z) / 2 - log_scale[:, None, None]


def outliers(image: ndarray) -> ndarray:
    """Mark hot pixels and fill values: those ten times the image's range beyond that range."""
    centred = image - np.median(image, axis=(0, 1))
    values, odd = np.sort(centred, axis=None), np.zeros(image.shape[:2], bool)
    few = len(values) // 1000
    for core in values[few : len(values) - few], np.unique(values)[1:-1]:
        if len(core) and (reach := 10 * (core[-1] - core[0])):
            odd |= ((centred < core[0] - reach) | (centred > core[-1] + reach)).any(axis=2)
    return odd


def without_strays(J: ndarray, odd: ndarray) -> ndarray:
    """Mark all the pixels but the `odd` ones that are in a class of mostly ordinary pixels."""
    counted = ~odd
    for c in np.unique(J[odd]):
        counted[c == J] |= odd[c == J].mean() > 0.5
    return counted


def total(costs: ndarray, J: ndarray) -> float:
    """Add up (k, H, W) costs, taking each pixel's own class."""
    return float(np.take_along_axis(costs, J[None], 0).sum())


class Segmentation(Result):
    """Unpacks as `J, K, means`, and also tells how the run went."""

    iterations: int
    converged: bool
    energy: float
    stdvs: ndarray  # from segBayes only

    def __new__(
        cls, I: Any, J: ndarray, means: ndarray, iterations: int, converged: bool, energy: float
    ) -> "Segmentation":
        means = means.reshape(-1, *np.shape(I)[2:])  # a grey image has no axis of channels
        result = super().__new__(cls, (J, means[J], means))
        result.iterations, result.converged, result.energy = iterations, converged, energy
        return result
        ### END SOLUTION


def load_mat(path: str | Path) -> dict[str, ndarray]:
    """Return the images in a MATLAB file by name. Nested ones are named `scan.slice`, `set{2}`."""

    def images(name: str, value: Any) -> Iterator[tuple[str, ndarray]]:
        if not isinstance(value, ndarray):
            return
        if value.dtype.names:  # structs
            for i, item in enumerate(value.ravel("F"), 1):
                owner = f"{name}({i})" if value.size > 1 else name
                for field in value.dtype.names:
                    yield from images(f"{owner}.{field}", item[field])
        elif value.dtype == object:  # cells
            for i, item in enumerate(value.ravel("F"), 1):
                yield from images(f"{name}{{{i}}}", item)
        elif value.dtype.kind in "buif" and value.ndim in (2, 3) and min(value.shape[:2]) > 1:
            yield name, value

    with open(Path(path).expanduser(), "rb") as file:
        try:
            variables = loadmat(file)
        except Exception as error:
            advice = "In MATLAB, save it again with: save('name.mat', '-v7')"
            raise ValueError(f"Cannot read {path} ({error}). {advice}") from None
    return dict(pair for name in variables for pair in images(name, variables[name]))


def colors(k: int) -> list[str]:
    """Return k distinct matplotlib colours."""
    first = [0x0072B2, 0xE69F00, 0x009E73, 0xF0E442, 0xCC79A7, 0x56B4E9, 0xD55E00, 0x303030]
    return [f"#{first[j] if j < 8 else j * 0x9E3779 % 2**24:06x}" for j in range(k)]
