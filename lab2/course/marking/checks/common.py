"""What several rubrics share: pixels of a real picture, and the form of a clustering."""

from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from ....arguments import Array
from ....io.samples import sample
from ..trial import Advice, Fault, NoMarks, Trial, numbers, parts, require, show

_sample = cache(sample)


def picture(rng: np.random.Generator, height: int, width: int, name: str = "astronaut") -> Array:
    """Return a small uint8 RGB picture: a coarse grid of a photograph's pixels."""
    photo = _sample(name)
    step = min(len(photo) // (height + 1), photo.shape[1] // (width + 1))
    top, left = rng.integers(0, step, 2)
    return np.ascontiguousarray(photo[top::step, left::step][:height, :width])


def distances(points: Array, centers: Array, order: float = 2) -> Array:
    """Return the `(n, k)` distances from points to centres."""
    return np.linalg.norm(points[:, None] - centers[None].astype(float), order, axis=2)


def class_means(points: Array, labels: Array, average: Any = np.mean) -> Array:
    """Return the average of each label that is in use."""
    return np.array([average(points[labels == j], axis=0) for j in np.unique(labels)])


def same_partition(a: Array, b: Array) -> bool:
    """Whether two labellings group the points alike."""
    return len(set(zip(a.flat, b.flat, strict=True))) == len(set(a.flat)) == len(set(b.flat))


def as_labels(value: Any, n: int, what: str = "labels") -> Array:
    """Read one whole number for each of n points, in any shape."""
    labels = numbers(value, what).ravel()
    require(
        len(labels) == n, f"{what} should hold {n} values, one for each point, not {len(labels)}."
    )
    require((labels % 1 == 0).all() and abs(labels).max() < 1e9, f"{what} should be whole numbers.")
    return labels.astype(int)


def as_clustering(result: Any, n: int, d: int | None) -> tuple[Array, Array]:
    """Read `labels, centers` for n points with d features."""
    labels, centers = parts(result, "labels", "centers")
    labels, centers = as_labels(labels, n), numbers(centers, "centers")
    require(centers.ndim and centers.size, "It returned no centres.")
    centers = centers.reshape(len(centers), -1)
    require(d in (None, centers.shape[1]), f"centers has shape {centers.shape}, not (k, {d}).")
    require(
        labels.min() >= 0 and labels.max() < len(centers),
        f"The labels run from {labels.min()} to {labels.max()}, but with {len(centers)} centres "
        f"they should lie from 0 to {len(centers) - 1}.",
    )
    return labels, centers


def farther_than_need_be(points: Array, labels: Array, centers: Array) -> str:
    """Describe a point whose label is not its nearest centre, or return ""."""
    gaps = distances(points, centers)
    excess = gaps[np.arange(len(points)), labels] - gaps.min(axis=1)
    i = excess.argmax()
    if excess[i] <= 1e-4 * gaps[i].max():
        return ""
    j = gaps[i].argmin()
    return (
        f"Point {show(points[i])} has label {labels[i]}, whose centre {show(centers[labels[i]])} "
        f"is {gaps[i, labels[i]]:.4g} away. Centre {j}, {show(centers[j])}, "
        f"is {gaps[i, j]:.4g} away."
    )


def in_uint8(run: Trial, fault: Fault, caller: str) -> Fault:
    """Weigh a fault that only uint8 brings out: it is advice, unless `caller` passes uint8."""
    evidence = (
        f"{fault} It passes on the same pixels as floats: in uint8, 10 - 20 is 246, "
        "and a mean of 88.7 is stored as 88."
    )
    probe = Trial(run.solution, caller, run.seed)
    with suppress(Fault, NoMarks):
        probe(picture(run.rng(), 4, 5), 3)
    if (run.name, "uint8") in probe.calls:
        return Fault(evidence)
    return Advice("Convert the data to float first", evidence)
