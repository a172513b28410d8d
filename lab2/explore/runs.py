"""Cached runs of the four methods on a picture."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

import numpy as np

import lab2

from ..arguments import Array, as_means, pixel_rows
from ..bayes import BayesState
from ..icm import ICMState
from ..meanshift import LAST_STEP, Climb
from ..results import AnyState, KMeansState
from .controls import Slider, Steps
from .pacing import Replay, give_way, per_picture
from .pictures import Picture, features, features_code

Means = tuple[tuple[float, ...], ...] | None  # those that the user has placed
More = TypeVar("More")

K = Slider("k", 3, 1, 6, resets=("means",))
LAM = Slider("λ", 1.0, 0, 6, 0.25, sets=lambda lam: {"try_lam": lam})
PASSES = Steps("iteration", 5, 0, 40)
# It follows λ. Up to 8, the page's arithmetic is exact, and so it reports no move of its own.
TRY_LAM = replace(
    LAM, label="try λ", high=8, sets=None, needs=lambda values: values["row"] is not None
)


@per_picture
def k_means_run(
    picture: Picture, space: str, position: int, k: int, means: Means
) -> Replay[KMeansState]:
    """Return k-means' assignments."""
    rows, init = pixel_rows(features(picture, space, position)), means or "k-means++"
    return Replay(
        lambda: islice(lab2.k_means_states(rows, k, init=init), 0, None, 2), picture.pixels
    )


def least_bin(picture: Picture, position: int = 0) -> int:
    """Return a `min_bin_freq` that skips stray colours."""
    return max(1, picture.pixels // (10_000 if position else 2000))


@per_picture
def mean_shift_run(picture: Picture, space: str, position: int, bandwidth: int) -> Replay[Climb]:
    """Return mean shift's steps."""
    rows, least = pixel_rows(features(picture, space, position)), least_bin(picture, position)
    return Replay(lambda: lab2.mean_shift_states(rows, bandwidth, least))


@per_picture
def mean_shift_clusters(
    picture: Picture, space: str, position: int, bandwidth: int, iteration: int
) -> tuple[Array, Array]:
    """Return the label map and the peaks, with the windows where they stand after some steps."""
    labels, peaks = (
        mean_shift_run(picture, space, position, bandwidth).until(iteration)[-1].clusters()
    )
    return labels.reshape(picture.shape), peaks


def one_climb(rows: Array, start: tuple[float, ...], bandwidth: float) -> tuple[Array, list[int]]:
    """Return each place of one window, and how many points it holds there."""
    steps = [lab2.mean_shift_single_seed(start, rows, bandwidth, 0)]
    while len(steps) <= 300:
        give_way()
        step = lab2.mean_shift_single_seed(steps[-1][0], rows, bandwidth, 1)
        if np.linalg.norm(np.subtract(step[0], steps[-1][0])) <= LAST_STEP * bandwidth:
            break
        steps.append(step)
    return np.array([place for place, _ in steps]), [count for _, count in steps]


@dataclass(frozen=True, eq=False)
class Start:
    """Where ICM and Bayes begin: features, means, and a deviation that makes λ ≈ 1 fair."""

    pixels: int
    space: str
    X: Array
    means: Array
    spread: int

    @property
    def code(self) -> str:
        """Code that sets `X` and `start`."""
        return f"{features_code(self.space)}\nstart = {self.means.tolist()}"

    def icm_call(self, passes: int, lam: float) -> str:
        return f"segICM(X, {passes}, {lam}, start, ncov={self.spread}**2)"

    def bayes_call(self, passes: int, lam: float) -> str:
        return f"segBayes(X, {passes}, start, {self.spread}, lam={lam})"


@per_picture
def start_for(picture: Picture, k: int, means: Means) -> Start:
    """Start from the means placed, or else from k-means', dark to light: in grey, or in Lab."""
    space, spread = ("grey", 20) if picture.grey else ("lab", 8)
    X = features(picture, space, 0)
    if means:
        if len(centers := as_means(means, X[0, 0].size)) != k:
            raise ValueError(f"There are {len(means)} means, but k is {k}. Leave k out.")
    else:
        centers = k_means_run(picture, space, 0, k, None).until(patient=True)[-1].means.round(2)
        centers = centers[centers[:, 0].argsort()]
    return Start(picture.pixels, space, X, centers.reshape(k, *X.shape[2:]), spread)


class Fit(NamedTuple):
    """What is kept of a pass of Bayes. Its probabilities would fill the memory."""

    stdvs: Array
    energy: float


@dataclass(frozen=True)
class Pass(Generic[More]):
    """A pass of ICM or Bayes, and how many labels it changed."""

    iteration: int
    label_map: Array
    means: Array
    changed: int
    more: More


def _passes(states: Iterator[AnyState], keep: Callable[[AnyState], More]) -> Iterator[Pass[More]]:
    before = None
    for state in states:
        labels = state.label_map
        changed = 0 if before is None else int(np.count_nonzero(labels != before))
        yield Pass(state.iteration, before := labels, state.means, changed, keep(state))


@per_picture
def icm_run(start: Start, lam: float) -> Replay[Pass[ICMState]]:
    """Return ICM's passes."""
    given = start.X, 200, lam, start.means, start.spread**2
    return Replay(lambda: _passes(lab2.icm_states(*given), lambda state: state), start.pixels)


def _bayes(start: Start, lam: float, passes: int) -> Iterator[BayesState]:
    return lab2.bayes_states(start.X, passes, start.means, start.spread, lam=lam)


@per_picture
def bayes_run(start: Start, lam: float) -> Replay[Pass[Fit]]:
    """Return the passes of Bayesian relaxation."""
    return Replay(
        lambda: _passes(_bayes(start, lam, int(PASSES.high)), lambda s: Fit(s.stdvs, s.energy)),
        start.pixels,
    )


@per_picture
def bayes_pair(start: Start, lam: float, iteration: int) -> tuple[BayesState, BayesState]:
    """Return the whole states before and after a pass. For pass 0, both are the start."""
    pair: deque[BayesState] = deque(maxlen=2)
    for state in _bayes(start, lam, iteration):
        give_way()
        pair.append(state)
    return pair[0], pair[-1]
