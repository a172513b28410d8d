"""`segKmeans`, and what all of ECE4580's rubrics share. Labels may count from 0 or from 1."""

from collections.abc import Callable
from functools import cache
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from ....arguments import Array
from ....kmeans import segKmeans
from ..trial import (
    Check,
    Fault,
    Rubric,
    Trial,
    close,
    matching,
    numbers,
    parts,
    require,
    show,
)
from .common import as_labels, class_means, picture


class Result(NamedTuple):
    """`J, K, means`, with J counting from 0."""

    J: Array
    K: Array
    means: Array


def segment(run: Trial, image: Array, *args: Any, k: int, patient: bool = True) -> Result:
    """Call one of the homework's functions, and read its result."""
    J, K, means = parts(run(image, *args, patient=patient), "J", "K", "means")
    shape = numbers(J, "J").squeeze().shape
    turned = len(shape) == 2 and shape != image.shape[:2]
    require(not turned, f"J has shape {shape}, but the image has {image.shape[:2]}.")
    J, K = as_labels(J, image[..., 0].size if image.ndim == 3 else image.size, "J"), numbers(K, "K")
    means, size = numbers(means, "means"), image[0, 0].size
    require(means.size == k * size, f"It returned {means.size // size} means for {k} classes.")
    require(K.size == image.size, f"K has shape {K.shape}, but the image has {image.shape}.")
    J, K = J.reshape(image.shape[:2]), K.reshape(image.shape)
    means = means.reshape(k, *image.shape[2:])
    bases = [base for base in (0, 1) if J.min() >= base and J.max() < k + base]
    require(bases, f"J runs from {J.min()} to {J.max()}, but there are {k} classes.")
    J = J - min(bases, key=lambda base: abs(means[J - base] - K).sum())
    return Result(J, K, means)


def averages(image: Array, got: Result, tolerance: float = 0.01) -> None:
    """Require each mean to be the average of its class."""
    right = class_means(image, got.J)
    evidence = f"The means are {show(got.means)}, but their classes average {show(right)}."
    require(close(got.means[np.unique(got.J)], right, tolerance), evidence)


def painted(got: Result, tolerance: float = 0.01) -> None:
    """Require K to be `means[J]`, or that as uint8."""
    want = got.means[got.J]
    y, x = np.unravel_index(abs(got.K - want).argmax(), want.shape)
    require(
        close(got.K, want, tolerance if (got.K % 1).any() else 1),
        f"K[{y}, {x}] is {got.K[y, x]:.5g}, but the mean of its class is {want[y, x]:.5g}.",
    )


def same_labels(image: Array, got: Array, want: Array, source: str) -> None:
    """Require two label maps to agree."""
    for y, x in np.argwhere(got != want)[:1]:
        raise Fault(
            f"Pixel ({y}, {x}), of value {image[y, x]:g}, is in class {got[y, x]}, "
            f"counting from 0. {source} puts it in class {want[y, x]}."
        )


def advice(call: Callable[[Array, Array], tuple[Any, ...]]) -> list[Check]:
    """Return the checks of robustness, given a function from an image and means to arguments."""
    noise = np.indices((8, 12)).sum(axis=0) % 2 * 6
    halves = np.array([[40.0] * 6 + [200] * 6] * 8) + noise

    def splits(image: Array, means: Any) -> Callable[[Trial], None]:
        def test(run: Trial) -> None:
            J = segment(run, *call(image, np.asarray(means)), k=len(means), patient=False).J
            same_labels(halves, J, (halves > 99) * 1, "A plain threshold")

        return test

    def takes_colour(run: Trial) -> None:
        try:
            splits(np.dstack([halves] * 3), [[50.0] * 3, [190] * 3])(run)
        except Fault:  # how it fails would only look like a mistake
            raise Fault from None

    return [
        Check(
            0,
            "A class can lose all its pixels. Keep its last mean",
            splits(halves, [50.0, 190, 300]),
        ),
        Check(
            0,
            "In uint8, 10 - 20 is 246. Convert to float first",
            splits(halves.astype(np.uint8), np.array([56, 216], np.uint8)),
        ),
        Check(0, "It takes only grey images, which is all that the handout asks", takes_colour),
    ]


@cache
def _scene(seed: int, shape: tuple[int, int], k: int, passes: int) -> tuple[Array, Array]:
    """Return an image and means that take at least this many passes, with no class ever empty."""
    for i in count():
        rng = np.random.default_rng([seed, *shape, i])
        image = picture(rng, *shape)[..., 1] if shape[0] > 9 else rng.integers(0, 256, shape)
        image = image + rng.integers(0, 10, shape) / 10
        means = rng.permutation(np.quantile(image, np.linspace(0.05, 0.45, k))).round(2) + 0.013
        if seed % 2 != k % 2:  # the means must be able to fall, too
            image, means = (256 - image).round(1), 256 - means
        steps = [segKmeans(image, n, means) for n in range(1, passes + 1)]
        full = all(len(np.unique(step[0])) == k for step in steps)
        if full and not steps[-1].converged and segKmeans(image, -1, means).iterations < 25:
            return image, means
    raise AssertionError


def slow_scenes(run: Trial) -> list[tuple[Array, Array]]:
    """Return images and starting means from which k-means takes 3 to 9 passes, or more."""
    sizes = ((2, 3), 2, 2), ((4, 5), 3, 4), ((6, 7), 4, 6), ((10, 13), 3, 6), ((11, 14), 4, 8)
    return [_scene(run.seed, *size) for size in sizes]


def _converges(passes: int) -> Callable[[Trial], None]:
    def test(run: Trial) -> None:
        for image, means in slow_scenes(run):
            got = segment(run, image, passes, means, k=len(means))
            same_labels(image, got.J, segKmeans(image, -1, means)[0], "k-means, run to its end,")

    return test


def _each(test: Callable[[Array, Result], None]) -> Callable[[Trial], None]:
    def check(run: Trial) -> None:
        for image, means in slow_scenes(run):
            test(image, segment(run, image, 60, means, k=len(means)))

    return check


def _counts_passes(run: Trial) -> None:
    """A first assignment, or a last, may count as a pass or not."""
    for (image, means), passes in zip(slow_scenes(run)[1:4], (1, 2, 3), strict=True):
        J = segment(run, image, passes, means, k=len(means)).J
        if (segKmeans(image, passes + 1, means)[0] != J).any():
            same_labels(image, J, segKmeans(image, passes, means)[0], f"Pass {passes}")


def _takes_ncov(run: Trial) -> None:
    """One variance for all the classes changes no label."""
    for image, means in slow_scenes(run):
        own, J = (segment(run, image, 60, means, *ncov, k=len(means)).J for ncov in ([], [25.0]))
        same_labels(image, J, own, "With no ncov, your own function")


def _makes_no_pass(run: Trial) -> None:
    image, means = slow_scenes(run)[0]
    got = segment(run, image, 0, means, k=len(means), patient=False).means
    require(close(got, means), f"It moves them from {show(means)} to {show(got)}.")


def _takes_integers(run: Trial) -> None:
    image = np.array([[0.0, 1, 10, 11]])
    averages(image, segment(run, image, 5, np.array([0, 10]), k=2))


def _cause(run: Trial) -> str | None:
    def at(average: Any) -> Callable[..., bool]:
        return lambda x, m, got: close(got.means[np.unique(got.J)], class_means(x, got.J, average))

    def after(passes: int) -> Callable[..., bool]:
        return lambda x, m, got: (segKmeans(x, passes, m)[0] == got.J).all()

    def found(passes: int) -> list[Any]:
        return [(x, m, segment(run, x, passes, m, k=len(m))) for x, m in slow_scenes(run)]

    rivals = {
        "It returns the means as they came.": lambda x, means, got: close(got.means, means),
        **{f"It stops after {n} pass{'es' * (n > 1)}.": after(n) for n in (1, 2, 3)},
        "It takes medians, not means.": at(np.median),
        "It truncates the means to integers.": at(lambda x, axis: np.trunc(x.mean())),
        "It rounds the means to integers.": at(lambda x, axis: np.round(x.mean())),
    }
    negative = {"With a negative iter it makes one pass at most.": after(1)}
    return matching(rivals, found(60)) or matching(negative, found(-1))


RUBRIC = Rubric(
    [
        Check(0.4, "It ends where k-means ends", _converges(60)),
        Check(0.2, "Each mean is the average of its class", _each(averages)),
        Check(0.1, "K is means[J]", _each(lambda image, got: painted(got))),
        Check(0.1, "It makes at most iter passes", _counts_passes),
        Check(0.1, "A negative iter runs until no label changes", _converges(-1)),
        Check(0.1, "It takes the variance ncov", _takes_ncov),
        Check(0, "Means given as integers are truncated. Convert to float first", _takes_integers),
        Check(0, "With iter=0, just label the pixels, and leave the means alone", _makes_no_pass),
        *advice(lambda image, means: (image, 5, means)),
    ],
    _cause,
)
