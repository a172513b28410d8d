"""`mean_shift_clustering` may merge peaks by any rule that leaves none close and loses none."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import count

import numpy as np
from scipy.sparse.csgraph import connected_components

from ....arguments import Array
from ....meanshift import mean_shift_states
from ..trial import Check, Fault, Rubric, Trial, matching, require, show
from .common import as_clustering, distances, farther_than_need_be, in_uint8, picture


@dataclass(frozen=True)
class Case:
    """Data, and the peaks that its seeds climb to, before merging."""

    data: Array
    bandwidth: float
    least: int
    peaks: Array
    counts: Array

    @property
    def gaps(self) -> Array:
        """The distances between peaks in bandwidths, and infinity from each to itself."""
        return distances(self.peaks, self.peaks) / self.bandwidth + np.diag(self.counts * np.inf)

    @property
    def clear(self) -> bool:
        """Whether no tie, between counts or with the bandwidth, decides a merge."""
        ties = (self.gaps < 1) & (self.counts[:, None] == self.counts)
        return not ties.any() and abs(self.gaps - 1).min() > 0.005


def _case(data: Array, bandwidth: float, least: int = 1) -> Case:
    end = deque(mean_shift_states(data, bandwidth, least), 1)[0]
    peaks, first = np.unique(end.positions.round(6), axis=0, return_index=True)
    return Case(data, bandwidth, least, peaks, end.counts[first])


def _first(draw: Callable[[int], Case], suits: Callable[[Case], object]) -> Case:
    return next(case for case in map(draw, count()) if case.clear and suits(case))


@cache
def _separate(seed: int, d: int, bandwidth: float) -> Case:
    """Tight groups of unequal sizes, of which two are little more than a bandwidth apart."""

    def draw(i: int) -> Case:
        rng = np.random.default_rng([seed, d, i])
        middles = rng.normal(0, 2.5, (3 + (d > 2), d))
        middles[1] = middles[0] + np.eye(d)[-1] * 1.3
        places = middles.repeat([3, 2, 4, 6][: len(middles)], axis=0)
        return _case((rng.normal(places, 0.04) * bandwidth).round(3), bandwidth)

    return _first(draw, lambda case: len(case.peaks) == 3 + (d > 2) and case.gaps.min() > 1.2)


@cache
def _crowded(seed: int, n: int, bandwidth: float, chain: bool = False) -> Case:
    """A loose cloud, with several peaks, some closer together than the bandwidth."""

    def draw(i: int) -> Case:
        rng = np.random.default_rng([seed, n, i])
        return _case((rng.normal(0, [1.3, 0.7], (n, 2)) * bandwidth).round(2), bandwidth)

    def suits(case: Case) -> bool:
        near = case.gaps < 1
        return bool(near.any() and (near.sum(axis=1).max() > 1) == chain and case.gaps.size > 9)

    return _first(draw, suits)


@cache
def _pixels(seed: int) -> Case:
    def draw(i: int) -> Case:
        return _case(picture(np.random.default_rng([seed, i]), 6, 8).reshape(-1, 3) * 1.0, 40.5)

    return _first(draw, lambda case: len(case.peaks) > 3)


def _merging(run: Trial) -> list[Case]:
    line = np.array([[x, 0.0] for x in (5, 8, 8, 9, 11, 18, 21, 29, 38)])
    chains = [_crowded(run.seed, n, 10.0, True) for n in (24, 30, 36)]
    between = np.vstack([line, [[14, 40]] * 5])  # a peak between two close ones, by x and by count
    return [*(_case(x, 10.0) for x in (line, -line, between)), *_pairs(run), *chains]


def _pairs(run: Trial) -> list[Case]:
    return [_crowded(run.seed, n, b) for n, b in [(10, 10.0), (13, 0.7), (16, 4.0), (20, 25.0)]]


def _result(run: Trial, case: Case) -> tuple[Array, Array]:
    return as_clustering(run(case.data, case.bandwidth, case.least), *case.data.shape)


def _finds_the_peaks(run: Trial, *cases: Case) -> None:
    """Each centre stands for some peaks, and each group of close peaks has a centre."""
    for case in cases:
        centers, near = _result(run, case)[1], case.gaps < 1
        slack = np.where(near.any(axis=1), 1, 0.02) * case.bandwidth
        meets = distances(case.peaks, centers) <= slack[:, None]
        for center in centers[~meets.any(axis=0)]:
            raise Fault(f"Centre {show(center)} is no peak. The peaks are {show(case.peaks)}.")
        groups = connected_components(near)[1]
        for peak, group in zip(case.peaks, groups, strict=True):
            require(
                meets[groups == group].any(),
                f"The peak at {show(peak)} is lost. The centres are {show(centers)}.",
            )


def _labels_nearest(run: Trial, *cases: Case) -> None:
    for case in cases:
        labels, centers = _result(run, case)
        require(not (text := farther_than_need_be(case.data, labels, centers)), text)


def _keeps_apart(run: Trial, *cases: Case) -> None:
    for case in cases:
        centers = _result(run, case)[1]
        gaps = distances(centers, centers) + np.diag(np.full(len(centers), np.inf))
        i, j = np.unravel_index(gaps.argmin(), gaps.shape)
        require(
            gaps[i, j] >= case.bandwidth * 0.999,
            f"Centres {show(centers[i])} and {show(centers[j])} are {gaps[i, j]:.3g} apart.",
        )


def _groups(run: Trial) -> list[Case]:
    return [_separate(run.seed, 2, 10.0), _separate(run.seed, 2, 0.5)]


def _keeps_the_fuller(run: Trial) -> None:
    for case in _pairs(run):
        kept = distances(case.peaks, _result(run, case)[1]).min(axis=1) < 1e-3 * case.bandwidth
        for i, j in np.argwhere((case.gaps < 1) & (case.counts[:, None] < case.counts)):
            require(
                kept[j] or not kept[i],
                f"It keeps {show(case.peaks[i])}, with {case.counts[i]:g} points, and drops "
                f"{show(case.peaks[j])}, with {case.counts[j]:g}.",
            )


def _passes_the_threshold_on(run: Trial) -> None:
    data = np.array([[0.0, 1], [1, 0], [1, 2], [2, 1], [50, 1], [51, 2]])
    _finds_the_peaks(run, _case(data, 10.0, 1), _case(data, 10.0, 3))


def _on_pixels(run: Trial) -> None:
    def test(*cases: Case) -> None:
        for check in _finds_the_peaks, _labels_nearest:
            check(run, *cases)

    case = _pixels(run.seed)
    test(_separate(run.seed, 3, 20.0), case)
    try:
        test(Case(case.data.astype(np.uint8), case.bandwidth, 1, case.peaks, case.counts))
    except Fault as fault:
        raise in_uint8(run, fault, "mean_shift_segmentation") from None


def _chain(run: Trial) -> None:
    for case in _merging(run):
        centers = _result(run, case)[1]
        for peak, gaps in zip(case.peaks, distances(case.peaks, centers), strict=True):
            require(gaps.min() <= case.bandwidth, f"No centre is within reach of {show(peak)}.")


def _cause(run: Trial) -> str | None:
    def repeats(centers: Array) -> bool:
        return len(np.unique(centers.round(6), axis=0)) < len(centers)

    def merged(radius: Callable[[float], float], sign: int = -1) -> Callable[..., bool]:
        def fits(case: Case, labels: Array, centers: Array) -> bool:
            kept: list[Array] = []
            for peak in case.peaks[np.argsort(sign * case.counts)]:
                if all(np.linalg.norm(peak - other) >= radius(case.bandwidth) for other in kept):
                    kept.append(peak)
            same = distances(centers, np.array(kept)) < 0.01
            return bool(same.any(axis=0).all() and same.any(axis=1).all())

        return fits

    def by(order: float, pick: Callable[..., Array] = np.argmin) -> Callable[..., bool]:
        return lambda case, labels, c: (
            pick(distances(case.data, c, order), axis=1) == labels
        ).all()

    found = [(case, *_result(run, case)) for case in _groups(run) + _pairs(run)]
    merging = {
        "It does not merge peaks that are close.": merged(lambda b: 0),
        "Of two close peaks, it keeps the one with fewer points.": merged(lambda b: b, 1),
        "It merges only within half the bandwidth.": merged(lambda b: b / 2),
        "It merges within twice the bandwidth.": merged(lambda b: 2 * b),
        "It compares a squared distance with the bandwidth.": merged(np.sqrt),
        "It compares a distance with the squared bandwidth.": merged(np.square),
    }
    if not matching({"right": merged(lambda b: b)}, found) and (slip := matching(merging, found)):
        return str(slip)
    if any(repeats(centers) for _, _, centers in found):
        return "It lists the same centre more than once."
    found += [(case, *_result(run, case)) for case in [*_merging(run), _pixels(run.seed)]]
    labelling = {
        "": by(2),
        "It labels by city-block distance.": by(1),
        "Each point goes to its farthest peak.": by(2, np.argmax),
    }
    return matching(labelling, found) or None


RUBRIC = Rubric(
    [
        Check(
            0.25,
            "Every centre is a peak, and no peak is lost",
            lambda run: _finds_the_peaks(run, *_groups(run), *_pairs(run)),
        ),
        Check(
            0.25,
            "Each label is the nearest centre",
            lambda run: _labels_nearest(run, *_groups(run), *_merging(run)),
        ),
        Check(
            0.25,
            "No two centres lie within the bandwidth",
            lambda run: _keeps_apart(run, *_merging(run)),
        ),
        Check(0.1, "Of two close peaks, the one with more points stays", _keeps_the_fuller),
        Check(0.05, "min_bin_freq reaches the seeds", _passes_the_threshold_on),
        Check(0.1, "It works with three features, and on a picture's pixels", _on_pixels),
        Check(
            0,
            "Two close peaks with equal counts both survive. Break the tie",
            lambda run: _keeps_apart(run, _case(np.array([[-4, 0], [4.9, 0], [14.5, 0]]), 10.0)),
        ),
        Check(0, "A peak is merged into one that was itself dropped. Keep peaks in turn", _chain),
    ],
    _cause,
)
