"""The two segmentations may cluster the pixels as they are, scaled, smoothed or in Lab."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ....arguments import Array, pixel_rows
from ....meanshift import mean_shift_clustering
from ....preprocess import RGBtoLab, smoothing
from ..trial import Check, Fault, Rubric, Trial, close, matching, require, show
from .common import as_clustering, class_means, distances, picture, same_partition
from .kmeans import mostly, runs


def _readings(image: Array) -> Iterator[Array]:
    """Yield the features that a student may fairly cluster, one row for each pixel."""
    for version in image, smoothing(image):
        yield pixel_rows(version) * 1.0
        yield pixel_rows(version) / 255
        if image.dtype == np.uint8:
            yield pixel_rows(RGBtoLab(version))


def _read(result: Any, image: Array) -> tuple[Array, Array]:
    return as_clustering(result, image.shape[0] * image.shape[1], None)


def _photo(rng: np.random.Generator, i: int) -> tuple[Array, int]:
    return picture(rng, 4 + i, 6 + i), 3 - i % 2


def _not_k_means(image: Array, labels: Array, centers: Array) -> str:
    def misplaced(rows: Array) -> Array:
        return np.flatnonzero(distances(rows, class_means(rows, labels)).argmin(axis=1) != labels)

    if min(len(misplaced(rows)) for rows in _readings(image)) <= len(labels) // 50:
        return ""
    rows = pixel_rows(image)
    i, means = misplaced(rows)[0], class_means(rows, labels)
    return (
        f"Pixel {divmod(int(i), image.shape[1])} is {show(rows[i])}. It has label {labels[i]}, "
        f"whose pixels average {show(means[labels[i]])}, but another cluster is nearer."
    )


def _not_their_colours(image: Array, labels: Array, centers: Array) -> str:
    for rows in _readings(image):  # centres may be cast to uint8, to be shown
        means = class_means(rows, labels)
        if any(close(centers, means * s, 0.01 * np.ptp(rows) * s) for s in (1, 255)):
            return ""
    means = class_means(pixel_rows(image), labels)
    return f"The centres are {show(centers)}, but the clusters' pixels average {show(means)}."


def _k_means_holds(flaw: Callable[..., str]) -> Callable[[Trial], None]:
    return lambda run: mostly(run, runs(run, _photo, 6, _read), flaw)


def _scrambles(fits: Callable[[Array, Array], object]) -> dict[str, Callable[..., object]]:
    """The usual ways to lose track of the pixels, given a test of labels against an image."""

    def by_columns(image: Array, labels: Array) -> object:
        return fits(image, labels.reshape(image.shape[1], -1).T.ravel())

    return {
        "": fits,
        "The labels run down the columns, not along the rows.": by_columns,
        "Its reshape mixes the channels of different pixels.": lambda image, labels: any(
            fits(mixed.reshape(image.shape), labels)
            for mixed in (image.reshape(3, -1).T, image.transpose(2, 0, 1))
        ),
        "It leaves the last channel out.": lambda x, labels: fits(x * (np.arange(3) < 2), labels),
    }


def _k_means_cause(run: Trial) -> str | None:
    found = [(image, *_read(run(image, k), image)) for image, k in _photos(run)]
    if len(counts := {len(centers) for _, _, centers in found}) == 1:
        return f"It makes {counts.pop()} clusters, whatever k is."
    rivals = _scrambles(lambda image, labels: not _not_k_means(image, labels, labels))
    return matching(rivals, [(image, labels) for image, labels, _ in found]) or None


def _photos(run: Trial) -> list[tuple[Array, int]]:
    return [_photo(run.rng(i), i) for i in range(6)]


def _takes_floats(value: float) -> Check:
    """An image that is already in Lab, unless the function converts to Lab itself."""

    def test(run: Trial) -> None:
        image = _patches(run)
        labels, centers = _read(run(image, value), image)
        means = class_means(pixel_rows(image), labels)
        if any(close(centers * scale, means, 2) for scale in (1, 255)):
            image = image * 0.9 - 100.25
            labels, centers = _read(run(image, value), image)
            require(
                not (text := _not_their_colours(image, labels, centers[np.unique(labels)])), text
            )

    return Check(0.1, "It takes floats below 0, as in a Lab image", test)


def _takes_grey(value: float) -> Check:
    def test(run: Trial) -> None:
        image = np.array([[10, 11, 12, 200, 201, 202]] * 4, np.uint8)
        _read(run(image, value, patient=False), image)

    return Check(0, "A grey image is (H, W), with one feature. Reshape to (H*W, -1)", test)


K_MEANS = Rubric(
    [
        Check(
            0.2, "There are k clusters, and a label for each pixel", _k_means_holds(lambda *_: "")
        ),
        Check(0.5, "Each pixel is in the cluster nearest its colour", _k_means_holds(_not_k_means)),
        Check(0.2, "Each centre is the mean of its pixels", _k_means_holds(_not_their_colours)),
        _takes_floats(2),
        _takes_grey(2),
    ],
    _k_means_cause,
)

# In RGB, on the scale of 0 to 1, and in Lab, these tell more and fewer of the patches apart.
BANDWIDTHS = 20.5, 14.2, 72.3, 0.08, 0.285


def _patches(run: Trial) -> Array:
    """Return six flat patches in three pairs. Each pair differs in one channel, by 30 or more."""
    rng = run.rng()
    colours = np.array([[40, 50, 60], [200, 60, 50], [70, 190, 200]]) + rng.integers(0, 9, (3, 3))
    colours = rng.permutation(np.vstack([colours, colours + np.diag([30, 36, 44])]))
    return (
        colours.reshape(2, 3, 3).repeat([3, 4], axis=0).repeat([3, 4, 2], axis=1).astype(np.uint8)
    )


def _expected(image: Array) -> Iterator[list[tuple[Array, Array]]]:
    """Yield the answers at all the bandwidths, for each fair reading."""
    for rows in _readings(image):
        for scale in (1, 1 / 255) if rows.max() <= 1 else (1,):
            yield [mean_shift_clustering(rows, b * scale) for b in BANDWIDTHS]


def _answers(run: Trial) -> tuple[Array, list[tuple[Array, Array]]]:
    image = _patches(run)
    return image, [_read(run(image, b), image) for b in BANDWIDTHS]


def _follows(run: Trial, agree: Callable[[Any, Any], object], what: Callable[..., str]) -> None:
    image, answers = _answers(run)
    readings = list(_expected(image))
    if not any(all(map(agree, answers, reading)) for reading in readings):
        trios = zip(BANDWIDTHS, answers, readings[0], strict=True)
        b, got, want = next(trio for trio in trios if not agree(*trio[1:]))
        run.last = image, b
        raise Fault(what(got, want))


def _groups_the_patches(run: Trial) -> None:
    def what(got: Any, want: Any) -> str:
        if len(got[1]) != len(want[1]):
            return f"It finds {len(got[1])} clusters. Mean shift finds {len(want[1])}."
        return f"The first row's labels are {show(got[0][:9])}, where {show(want[0][:9])} would do."

    _follows(run, lambda got, want: same_partition(got[0], want[0]), what)


def _returns_the_peaks(run: Trial) -> None:
    def agree(got: Any, want: Any) -> bool:
        mine, right = got[1][got[0]], want[1][want[0]]
        return any(close(mine, right * s, 0.01 * abs(right * s).max()) for s in (1, 255))

    def what(got: Any, want: Any) -> str:
        return f"The centres are {show(got[1])}, and the peaks are {show(want[1])}."

    _follows(run, agree, what)


def _has_clusters(run: Trial) -> None:
    require(any(len(set(labels)) > 1 for labels, _ in _answers(run)[1]), "All have one label.")


def _mean_shift_cause(run: Trial) -> str | None:
    def fits(image: Array, labels: Array) -> bool:
        return same_partition(labels, mean_shift_clustering(pixel_rows(image), BANDWIDTHS[0])[0])

    image, answers = _answers(run)
    if all(same_partition(answers[0][0], labels) for labels, _ in answers):
        return "Its result is the same whatever b is."
    return matching(_scrambles(fits), [(image, answers[0][0])]) or None


MEAN_SHIFT = Rubric(
    [
        Check(0.2, "There is a label for each pixel", _has_clusters),
        Check(0.5, "The pixels are grouped by mean shift, with bandwidth b", _groups_the_patches),
        Check(0.2, "Each pixel's centre is its peak", _returns_the_peaks),
        _takes_floats(20.5),
        _takes_grey(20.5),
    ],
    _mean_shift_cause,
)
