"""Cached runs of ICM and Bayes on a picture, from a start that both share."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise
from typing import Generic

import numpy as np

import lab2

from ..arguments import Array
from ..bayes import BayesState
from ..icm import ICMState
from ..results import AnyState
from .controls import Slider, Steps
from .pictures import Picture, features, features_code

K, LAM = Slider("k", 3, 2, 6), Slider("λ", 1.0, 0, 6, 0.25)
PASSES = Steps("iteration", 5, 0, 40)


@dataclass(frozen=True)
class Start:
    """Features, k-means' classes, and a deviation that makes λ ≈ 1 a fair penalty."""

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


@lru_cache(maxsize=16)
def _start(picture: Picture, k: int) -> Start:
    space, spread = ("grey", 20) if picture.grey else ("lab", 8)
    X = features(picture, space)
    centers = lab2.k_means_segmentation(X, k)[1].round(2)
    return Start(space, X, centers[centers[:, 0].argsort()].reshape(k, *X.shape[2:]), spread)


def start_for(picture: Picture, k: int) -> Start:
    """Start from k-means' centres, from dark to light: in grey levels, or in Lab for colour."""
    with suppress(ValueError):  # too few colours for some k
        for other in range(int(K.low), int(K.high) + 1):  # now, so that the slider need not wait
            _start(picture, other)
    return _start(picture, k)


class Replay(Generic[AnyState]):
    """A method's states, each computed when first asked for, and then kept."""

    def __init__(self, states: Iterator[AnyState]) -> None:
        self.source, self.states = states, [next(states)]

    def until(self, iteration: int) -> list[AnyState]:
        """Return the states up to `iteration`, or to the end if that comes first."""
        try:
            self.states += islice(self.source, max(0, iteration + 1 - len(self.states)))
        except BaseException:  # an interrupted generator cannot go on
            icm_run.cache_clear()
            bayes_run.cache_clear()
            raise
        return self.states[: iteration + 1]


@lru_cache(maxsize=4)
def icm_run(picture: Picture, k: int, lam: float) -> Replay[ICMState]:
    start = start_for(picture, k)
    return Replay(lab2.icm_states(start.X, -1, lam, start.means, start.spread**2))


@lru_cache(maxsize=2)  # each pass keeps k probabilities a pixel: at most 240 MB a run
def bayes_run(picture: Picture, k: int, lam: float) -> Replay[BayesState]:
    start = start_for(picture, k)
    return Replay(lab2.bayes_states(start.X, int(PASSES.high), start.means, start.spread, lam=lam))


def changes(states: list[ICMState] | list[BayesState]) -> list[int]:
    """Count the labels that each pass changed."""
    return [int(np.count_nonzero(a.label_map != b.label_map)) for a, b in pairwise(states)]
