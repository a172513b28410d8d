"""`k_means_clustering` may start anywhere, so it is judged by where it ends, over many small runs.

A run that leaves a cluster empty, or fails as if it had, is drawn again. A coarse stopping rule
leaves some runs a little short of the end, so a quarter of them may be.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from ....arguments import Array
from ..trial import Check, Fault, Rubric, Trial, close, matching, require, show
from .common import (
    as_clustering,
    class_means,
    distances,
    farther_than_need_be,
    in_uint8,
    picture,
    same_partition,
)

Draw = Callable[[np.random.Generator, int], tuple[Array, int]]
Run = tuple[Array, Array, Array]  # data, labels, centres


def _pairs(rng: np.random.Generator, i: int) -> tuple[Array, int]:
    return (rng.normal(0, 4, (6, 2)) + np.repeat([[-50, -20], [40, 30]], 3, axis=0)).round(1), 2


def _cloud(rng: np.random.Generator, i: int, d: int = 0) -> tuple[Array, int]:
    """Overlapping blobs of unequal spreads, so that many points lie near a border."""
    k, d = 3 + i % 2, d or (2 if i < 2 else 3)
    blob = np.arange(min(12 + 6 * i, 54)) % k
    data = rng.normal(rng.normal(0, 30, (k, d))[blob], rng.uniform(20, 45, k)[blob, None])
    return data.round(1), k


def _wide(rng: np.random.Generator, i: int) -> tuple[Array, int]:
    return _cloud(rng, i + 2, 6)


def _pixels(rng: np.random.Generator, i: int) -> tuple[Array, int]:
    return rng.permutation(picture(rng, 6, 7).reshape(-1, 3)), 2 + i % 2


def _float_pixels(rng: np.random.Generator, i: int) -> tuple[Array, int]:
    data, k = _pixels(rng, i)
    return data.astype(float), k


def runs(run: Trial, draw: Draw, count: int, read: Callable[..., Any] | None = None) -> list[Any]:
    """Return up to `count` runs that use all k clusters, or raise what kept them from it."""
    found, faults = [], []
    for i in range(8 * count):
        data, k = draw(run.rng(i), i % count)
        try:
            result = run(data, k, patient=False)
            labels, centers = read(result, data) if read else as_clustering(result, *data.shape)
            require(len(centers) == k, f"It returned {len(centers)} centres, but k is {k}.")
            require(
                len(set(labels)) == k, f"Only {len(set(labels))} of the {k} clusters have points."
            )
            found.append((data, labels, centers))
        except Fault as fault:
            faults.append((fault, (data, k)))
        if len(found) == count or len(faults) >= 12 * (1 + len(found)):
            break
    # Chance alone seldom fails every run with some k.
    if len({len(r[2]) for r in found}) < len({draw(run.rng(), i)[1] for i in (0, 1)}):
        first, run.last = next(f for f in faults if f[1][1] not in {len(r[2]) for r in found})
        raise first
    return found


def off_centre(data: Array, labels: Array, centers: Array, tolerance: float = 0.01) -> str:
    """Describe a centre that is not the mean of its points, or return ""."""
    means = class_means(data, labels)
    j = abs(means - centers).max(axis=1).argmax()
    if close(centers, means, tolerance):
        return ""
    return f"Centre {j} is {show(centers[j])}, but the mean of its points is {show(means[j])}."


def mostly(run: Trial, found: list[Any], *flaws: Callable[..., str]) -> None:
    """Raise the flaw of the smallest run, if more than a quarter of the runs have one."""
    flawed = [(r, text) for r in found if (text := next(filter(None, (f(*r) for f in flaws)), ""))]
    if len(flawed) > -(-len(found) // 4) or len(flawed) == len(found):
        (data, _, centers), text = min(flawed, key=lambda pair: pair[0][0].size)
        run.last = data, len(centers)
        raise Fault(text)


def _holds(draw: Draw, count: int, *flaws: Callable[..., str]) -> Callable[[Trial], None]:
    flaws = flaws or (off_centre, farther_than_need_be)
    return lambda run: mostly(run, runs(run, draw, count), *flaws)


def _on_a_picture(run: Trial) -> None:
    _holds(_float_pixels, 6)(run)
    try:
        _holds(_pixels, 6)(run)
    except Fault as fault:
        raise in_uint8(run, fault, "k_means_segmentation") from None


def _survives_equal_points(run: Trial) -> None:
    for n in 9, 11, 13:
        data = np.array([[1.0, 1]] * n + [[2, 3], [3, 1], [90, 90]])
        as_clustering(run(data, 4, patient=False), *data.shape)


def _all_runs(run: Trial) -> Iterator[Run]:
    for i in range(12):
        data, k = _cloud(run.rng(i), i)
        with suppress(Fault):
            yield data, *as_clustering(run(data, k, patient=False), *data.shape)


def _cause(run: Trial) -> str | None:
    def by(measure: Callable[[Array], Array]) -> Callable[..., bool]:
        return lambda x, labels, c: bool((measure(x[:, None] - c).argmin(axis=1) == labels).all())

    def at(average: Callable[..., Array]) -> Callable[..., bool]:
        return lambda x, labels, c: close(c[np.unique(labels)], class_means(x, labels, average))

    def farthest(data: Array, labels: Array, centers: Array) -> bool:
        again = distances(data, centers).argmax(axis=1)
        return same_partition(again, labels)

    def snapped(points: Array, axis: int) -> Array:
        return points[distances(points, points.mean(axis=0)[None]).argmin()]

    found = list(_all_runs(run))
    labelling = {
        "": by(lambda gap: (gap**2).sum(axis=2)),
        "Each point goes to its farthest centre.": farthest,
        "It measures city-block distance.": by(lambda gap: abs(gap).sum(axis=2)),
        "It measures only the largest difference.": by(lambda gap: abs(gap).max(axis=2)),
        "It adds the differences up before squaring them.": by(lambda gap: gap.sum(axis=2) ** 2),
        "Its distance uses only two features.": by(lambda gap: (gap[..., :2] ** 2).sum(axis=2)),
        "Its distance uses only one feature.": by(lambda gap: gap[..., 0] ** 2),
    }
    centring = {
        "It always makes two clusters.": lambda data, labels, centers: len(centers) == 2,
        "": at(np.mean),
        "It takes medians, not means.": at(np.median),
        "It truncates the centres to integers.": at(lambda x, axis: np.trunc(x.mean(axis))),
        "It rounds the centres to integers.": at(lambda x, axis: np.round(x.mean(axis))),
        "It truncates the data to integers.": at(lambda x, axis: np.trunc(x).mean(axis)),
        "Its centres are whole numbers.": lambda data, labels, c: not (c % 1).any(),
        "It snaps each centre to the data point nearest the mean.": at(snapped),
        "Every centre is one of the data points: it never moves to a mean.": lambda x, _, c: (
            distances(x, c).min(axis=0).max() < 1e-3
        ),
    }
    return matching(centring, found, 0.75) or matching(labelling, found, 0.75) or None


RUBRIC = Rubric(
    [
        Check(0.15, "Two separate groups become two clusters", _holds(_pairs, 4)),
        Check(0.1, "There are k clusters", lambda run: runs(run, _cloud, 12)),
        Check(0.25, "Each centre is the mean of its points", _holds(_cloud, 12, off_centre)),
        Check(0.25, "Each label is the nearest centre", _holds(_cloud, 12, farther_than_need_be)),
        Check(0.15, "It works with six features", _holds(_wide, 8)),
        Check(0.1, "It works on a picture's pixels", _on_a_picture),
        Check(
            0,
            "A cluster can lose all its points, as when two starts are equal. Keep its last centre",
            _survives_equal_points,
        ),
    ],
    _cause,
)
