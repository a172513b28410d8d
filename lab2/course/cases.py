"""Small inputs for each graded function, each built to expose one common slip.

A function's cases run in order, and the first to fail is reported. They judge behaviour alone,
so any start, label order, update order or smoother passes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..inputs import Array


@dataclass(frozen=True)
class Case:
    """A call, what it should give, and the likely reason if it does not."""

    slip: str
    args: tuple[Any, ...]
    expected: str
    accepts: Callable[[Any], object]
    # Against the luck of a random start, repeat the call: `all` tries must pass, or `any` one.
    tries: Callable[[Any], bool] | None = None


class Neighbours:
    """Stands in for the fitted `NearestNeighbors` that graders pass."""

    def __init__(self, data: Array, radius: float) -> None:
        self.data, self.radius = data, radius

    def __repr__(self) -> str:
        return f"NearestNeighbors(radius={self.radius}).fit(data)"

    def get_params(self, deep: bool = True) -> dict[str, float]:
        return {"radius": self.radius}

    def radius_neighbors(
        self, X: Any, radius: float | None = None, return_distance: bool = True
    ) -> Any:
        gaps, found = np.empty(len(X), object), np.empty(len(X), object)
        for i, point in enumerate(np.asarray(X, float)):
            gap = np.linalg.norm(self.data - point, axis=1)
            found[i] = np.flatnonzero(gap <= (radius or self.radius))
            gaps[i] = gap[found[i]]
        return (gaps, found) if return_distance else found


def _close(got: Any, want: Any, tolerance: float = 1e-3) -> bool:
    got, want = np.squeeze(np.asarray(got, float)), np.squeeze(want)
    return got.shape == want.shape and np.allclose(got, want, rtol=0, atol=tolerance)


def _same_rows(got: Any, want: Any) -> bool:
    return _close(
        sorted(np.reshape(list(got), (-1, len(want[0]))).round(4).tolist()), sorted(want), 0.02
    )


def _centre_of_each(result: Any) -> Array:
    labels = np.asarray(result[0])
    if labels.min() < 0 or (labels % 1).any():
        raise ValueError("labels must be whole numbers from 0 up")
    return np.asarray(list(result[1]), float)[labels.astype(int).ravel()]


def _equals(slip: str, args: tuple[Any, ...], want: Any, tolerance: float = 1e-3) -> Case:
    return Case(
        slip, args, str(np.asarray(want).tolist()), lambda got: _close(got, want, tolerance)
    )


def _seeds(slip: str, data: Any, size: float, least: int, want: Any) -> Case:
    return Case(
        slip,
        (np.asarray(data), size, least),
        f"{want}, in any order",
        lambda got: _same_rows(got, want),
    )


def _peak(slip: str, seed: Any, data: Any, radius: float, peak: Any, count: int) -> Case:
    args = np.asarray(seed), np.asarray(data), Neighbours(np.asarray(data), radius), 300
    return Case(
        slip, args, str((peak, count)), lambda got: _close(got[0], peak) and got[1] == count
    )


def _clusters(slip: str, args: tuple[Any, ...], want: Any, random: bool = False) -> Case:
    """Expect flat labels that give each point, in turn, the centre listed in `want`."""
    centres = np.unique(want, axis=0).tolist()

    def accepts(got: Any) -> bool:
        flat = np.squeeze(got[0]).ndim == 1
        return flat and _same_rows(got[1], centres) and _close(_centre_of_each(got), want, 0.02)

    expected = f"flat labels, with centers[labels] = {np.asarray(want).tolist()}"
    return Case(slip, (np.asarray(args[0]), *args[1:]), expected, accepts, any if random else None)


def _segments(
    slip: str, args: tuple[Any, ...], want: Any, means: Any = None, tolerance: float = 1e-3
) -> Case:
    """Expect `J, K, means`, where both K and means[J] are the image `want`."""

    def accepts(got: Any) -> bool:
        J, K, found = got
        found = np.reshape(found, (-1, *np.shape(want)[2:]))
        painted = _centre_of_each((J, found)).reshape(np.shape(want))
        kept = np.isfinite(found).all() and (means is None or _close(np.sort(found), means))
        return bool(kept) and _close(painted, want, tolerance) and _close(K, want, tolerance)

    expected = f"K = means[J] = {np.round(want, 2).tolist()}" + (
        f", means = {means}" if means else ""
    )
    return Case(
        slip, tuple(np.asarray(a) if isinstance(a, list) else a for a in args), expected, accepts
    )


def _u8(values: Any) -> Array:
    return np.array(values, np.uint8)


def _f(values: Any) -> Array:
    return np.array(values, float)


WRAP = "uint8 arithmetic wraps around (10 - 20 is 246). Convert to float first."
ONLY_TWO = "Only two features are handled. The data can have any number."
EMPTY = "A class with no points has a NaN mean. Keep its last mean."
FLATTEN = "Reshape the image to (H*W, C), cluster that, and return the labels flat."
GREY = "A grey image is (H, W): it has one feature, not three."

PAIRS, PAIR_MEANS = _f([[0, 0], [1, 0], [9, 0], [10, 0]]), [[0.5, 0]] * 2 + [[9.5, 0]] * 2
DEEP, DEEP_MEANS = np.pad(PAIRS, ((0, 0), (2, 0))), np.pad(PAIR_MEANS, ((0, 0), (2, 0)))
BYTES, BYTE_MEANS = _u8([[0, 0], [16, 0], [224, 0], [240, 0]]), [[8, 0]] * 2 + [[232, 0]] * 2
TONES = _u8([[[200, 20, 20]] * 3 + [[20, 20, 200]] * 3] * 2)
LINE = _u8([[0, 0, 0, 255, 0, 0, 0]] * 3)[..., None].repeat(3, axis=2)
SPOT = np.pad([[6.0]], 1)
HALVES = _f([[40] * 6 + [100] * 6] * 8)
ROUGH = HALVES + np.indices(HALVES.shape).sum(axis=0) % 2 * 30 - 15
ROUGH[3, 2], ROUGH[4, 9] = 72, 68  # each a little nearer to the other half's mean

CASES: dict[str, list[Case]] = {
    "smoothing": [
        _equals(
            "The weights must add up to 1, in floats, with mirrored edges.",
            (_u8([[[200] * 3] * 3] * 3),),
            [[[200] * 3] * 3] * 3,
            1,
        ),
        _equals(
            "It blurs across the colour channels. Blur rows and columns only.",
            (_u8([[[255, 0, 0]] * 3] * 3),),
            [[[255, 0, 0]] * 3] * 3,
            1,
        ),
        _equals(
            "The kernel must be 5×5, with σ = 5.",
            (LINE,),
            [[[v] * 3 for v in (0, 49, 52, 53, 52, 49, 0)]] * 3,
            1.5,
        ),
        _equals(
            "Blur down the columns too, and mirror without repeating the edge pixel.",
            (LINE[:, 3:].swapaxes(0, 1),),
            [[[v] * 3] * 3 for v in (53, 52, 49, 0)],
            1.5,
        ),
    ],
    "RGBtoLab": [
        _equals(
            "Scale uint8 to 0-1 first. L* runs to 100; OpenCV's 8-bit Lab runs to 255.",
            (_u8([[[255] * 3]]),),
            [[[100, 0, 0]]],
            0.5,
        ),
        _equals(
            "The channels are in the order R, G, B.",
            (_u8([[[255, 0, 0]]]),),
            [[[53.2, 80.1, 67.2]]],
            0.5,
        ),
        _equals(
            "Undo sRGB's gamma before going to XYZ.",
            (_u8([[[128] * 3, [10] * 3]]),),
            [[[53.6, 0, 0], [2.7, 0, 0]]],
            0.5,
        ),
    ],
    "k_means_clustering": [
        _clusters(
            "Return (labels, centers), with each centre at its points' mean.",
            (PAIRS, 2),
            PAIR_MEANS,
            True,
        ),
        _clusters(ONLY_TWO, (DEEP, 2), DEEP_MEANS, True),
        _clusters(WRAP, (BYTES, 2), BYTE_MEANS, True),
        Case(
            f"{EMPTY} Two starts can fall on equal points.",
            (_f([[1, 1]] * 6 + [[9, 9]]), 2),
            "two finite centres",
            lambda got: np.shape(got[1]) == (2, 2) and np.isfinite(got[1]).all(),
            all,
        ),
        Case(
            "It stops too soon. Repeat until the centres stop moving.",
            (_f([[x, 0] for x in (*range(0, 90, 10), 200)]), 2),
            "centres [40, 0] and [200, 0]",
            lambda got: _same_rows(got[1], [[40, 0], [200, 0]]),
            all,
        ),
    ],
    "get_bin_seeds": [
        _seeds(
            "Round data / bin_size to the nearest, then multiply by bin_size again.",
            [[3.5, 0.5]] * 2,
            2,
            1,
            [[4, 0]],
        ),
        _seeds(
            "> in place of ≥: a bin with exactly min_bin_freq points stays.",
            [[0.2, 0.2], [5.1, 5.1]],
            1,
            1,
            [[0, 0], [5, 5]],
        ),
        _seeds(
            "Drop the bins with fewer than min_bin_freq points.",
            [[0.2, 0], [-0.2, 0], [5.1, 5]],
            1,
            2,
            [[0, 0]],
        ),
        _seeds(ONLY_TWO, [[0, 0, 0.2], [0, 0, 5.1]], 1, 1, [[0, 0, 0], [0, 0, 5]]),
        _seeds(WRAP, _u8([[255, 0]]), 10, 1, [[260, 0]]),
    ],
    "mean_shift_single_seed": [
        _peak(
            "Return the mean of the points within the radius, and their number.",
            [0.0, 0],
            PAIRS,
            2,
            (0.5, 0),
            2,
        ),
        _peak(
            "It stops too soon. Shift until the step is tiny.",
            [0.0, 0],
            _f([[1, 0], [1.8, 0], [3.2, 0], [9, 0]]),
            2,
            (2, 0),
            3,
        ),
        _peak(ONLY_TWO, DEEP[2], DEEP, 2, (0, 0, 9.5, 0), 2),
        _peak(WRAP, BYTES[2], BYTES, 20, (232, 0), 2),
        _peak(
            "An empty window has no mean. Return the start and 0.", [5.0, 5], PAIRS, 2, (5, 5), 0
        ),
    ],
    "mean_shift_clustering": [
        _clusters(
            "Climb from each seed, then label each point by its nearest peak.",
            (PAIRS, 3, 1),
            PAIR_MEANS,
        ),
        _clusters(
            "Peaks are left unmerged. Keep the fullest, and drop any within the bandwidth of it.",
            (_f([[0.1, 0], [1, 0], [1.9, 0]]), 1, 1),
            [[1, 0]] * 3,
        ),
        _clusters(ONLY_TWO, (DEEP, 3, 1), DEEP_MEANS),
        _clusters(WRAP, (BYTES, 40, 1), BYTE_MEANS),
    ],
    "k_means_segmentation": [
        _clusters(f"{FLATTEN} Use floats.", (TONES, 2), TONES.reshape(-1, 3), True),
        _clusters(GREY, (TONES[..., 0], 2), TONES[..., 0].reshape(-1, 1), True),
    ],
    "mean_shift_segmentation": [
        _clusters(f"{FLATTEN} Use floats.", (TONES, 20), TONES.reshape(-1, 3)),
        _clusters(GREY, (TONES[..., 0], 20), TONES[..., 0].reshape(-1, 1)),
    ],
    "segKmeans": [
        _segments(
            "Return J, K, means, with labels from 0 and K = means[J].",
            (_f([[0, 2, 10, 12]]), 5, [0.0, 10]),
            [[1, 1, 11, 11]],
        ),
        _segments(
            "A negative iter must run until no label changes.",
            (_f([[0, 2, 10, 12]]), -1, [0.0, 2]),
            [[1, 1, 11, 11]],
        ),
        _segments(
            "iter=0 assigns once, and leaves the means alone.",
            (_f([[0, 2, 10, 12]]), 0, [0.0, 10]),
            [[0, 0, 10, 10]],
        ),
        _segments(WRAP, (_u8([[0, 16, 224, 240]]), 1, _u8([0, 240])), [[8, 8, 232, 232]]),
        _segments(
            EMPTY,
            (_f([[0, 1, 10, 11]]), 5, [0.0, 10, 200]),
            [[0.5, 0.5, 10.5, 10.5]],
            [0.5, 10.5, 200],
        ),
        _segments(
            "Divide each class's squared distance by its ncov.",
            (_f([[0, 4, 10]]), 5, [0.0, 10], [1.0, 9]),
            [[0, 7, 7]],
        ),
        _segments(
            "A colour image is (H, W, C), with means (k, C).",
            (_f(TONES[:1, 2:4]), 5, [[255.0, 0, 0], [0, 0, 255]]),
            TONES[:1, 2:4],
        ),
    ],
    "segICM": [
        _segments(
            "With lam=0 it is plain k-means.",
            (_f([[0, 2, 10, 12]]), 5, 0, [0.0, 10]),
            [[1, 1, 11, 11]],
        ),
        _segments(
            "Start from k-means run to convergence, even for iter=0.",
            (_f([[0, 2, 10, 12]]), 0, 50, [0.0, 2]),
            [[1, 1, 11, 11]],
        ),
        _segments(
            "The penalty is too large: lam for each neighbour inside the image.",
            (SPOT, 5, 4, [0.0, 6]),
            SPOT,
        ),
        _segments(
            "Count all 8 neighbours, lam each, and then update the means.",
            (np.hstack([SPOT, [[0, 6, 6]] * 3]), 1, 5, [0.0, 6]),
            [[0.5] * 4 + [6, 6]] * 3,
        ),
        _segments(EMPTY, (SPOT, 5, 5, [0.0, 6]), np.full((3, 3), 2 / 3)),
        _segments(
            "It never stops if all pixels update at once. Update them in turn, or by parity.",
            (_f([[0, 10]]), -1, 200, [0.0, 10]),
            [[5, 5]],
        ),
        _segments(WRAP, (_u8([[0, 16, 224, 240]]), 5, 1, _u8([0, 240])), [[8, 8, 232, 232]]),
    ],
    "segBayes": [
        _segments(
            "Smooth the posteriors, label by the largest, and estimate the means again.",
            (ROUGH, 5, [30.0, 110], [20.0, 20]),
            HALVES,
            tolerance=3,
        ),
        _segments(
            "A negative iter must stop once a pass changes no label.",
            (ROUGH, -1, [30.0, 110], [20.0, 20]),
            HALVES,
            tolerance=3,
        ),
        _segments(
            "A flat class has deviation 0, which gives NaN. Put a floor under it.",
            (HALVES[:3], 3, [30.0, 110], [20.0, 20]),
            HALVES[:3],
        ),
        _segments(
            "Likelihoods underflow to 0/0. Work from their logarithms.",
            (HALVES[:3], 1, [-50.0, 190], [1.0, 1]),
            HALVES[:3],
        ),
        _segments(
            EMPTY, (HALVES[:3], 3, [30.0, 110, 250], [20.0, 20, 20]), HALVES[:3], [40, 100, 250]
        ),
        _segments(WRAP, (_u8(HALVES[:3]), 3, _u8([56, 116]), [20.0, 20]), HALVES[:3]),
    ],
    # These two earn no marks. They are the exercises of the last two lessons.
    "accuracy": [
        _equals(
            "Return the share of the pixels that are right.",
            (_u8([0, 1, 1, 1]), _u8([0, 0, 1, 1])),
            0.75,
        ),
        _equals(
            "Try every pairing of classes, and keep the best.",
            (_u8([1, 2, 0, 0]), _u8([0, 1, 2, 2])),
            1,
        ),
        _equals("Pair the classes one to one.", (_u8([0, 1, 2, 2]), _u8([0, 0, 1, 2])), 0.5),
    ],
    "covering": [
        _equals(
            "Regions match by their overlap, not by their numbers.",
            (_u8([1, 1, 0]), _u8([0, 0, 1])),
            1,
        ),
        _equals(
            "Score each true region by its best intersection over union, times its area.",
            (_u8([0, 0, 1, 1]), _u8([0, 1, 1, 1])),
            0.625,
        ),
    ],
}
