"""What the iterative methods yield at each step, and the result the last step becomes."""

import warnings
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from .inputs import HUGE, Array, as_count
from .points import Points, lookup
from .work import blocks, with_progress

MAX_PASSES = 10_000  # where a negative `iter` gives up


@dataclass(frozen=True)
class State(ABC):
    """A method's labels and means after one step. Full-size arrays are built only if asked."""

    iteration: int
    converged: bool
    points: Points
    offsets: Array  # (k, d) the means, less the points' origin
    codes: Array  # compact labels: (m,) for the distinct points, or (H, W) for the pixels

    @property
    def means(self) -> Array:
        """The `(k, d)` class means."""
        return self.offsets + self.points.origin

    @property
    def labels(self) -> Array:
        """One label for each row or pixel, flat."""
        if self.codes.ndim == 1:
            return lookup(self.codes.astype(np.intp), self.points.inverse)
        return self.codes.ravel().astype(np.intp)

    @property
    @abstractmethod
    def energy(self) -> float:
        """What the method tries to lower."""


@dataclass(frozen=True)
class KMeansState(State):
    """A state whose energy is the weighted squared distance to the means."""

    whitener: Array  # each class's Σ^(-1/2)

    @cached_property
    def data_cost(self) -> float:
        """The sum of (x - μ)ᵀ Σ⁻¹ (x - μ) over all rows or pixels, each in its own class."""
        points, codes, total = self.points, self.codes.ravel(), 0.0
        for part in blocks(len(codes), self.whitener[0].size + len(points.x)):
            label, by_pixel = codes[part].astype(np.intp), self.codes.ndim == 2
            x = points.x.take(points.inverse[part], axis=1) if by_pixel else points.x[:, part]
            offset, white = x - self.offsets.T.take(label, axis=1), self.whitener.take(label, 0)
            offset = np.einsum("nij,jn->in", white, offset) if white.ndim == 3 else white * offset
            total += (offset**2 if by_pixel else offset**2 * points.weight[part]).sum()
        return float(total)

    @property
    def energy(self) -> float:
        """The data cost."""
        return self.data_cost


AnyState = TypeVar("AnyState", bound=State)


class Segmentation(tuple[Array, Array, Array]):
    """Unpacks as `J, K, means`: the label map, the image `means[J]`, and the final means."""

    iterations: int
    converged: bool
    energy: float
    stdvs: Array  # from segBayes only


def last(states: Iterable[AnyState]) -> AnyState:
    """Run a method to its end."""
    shown = with_progress(states, lambda state: f"Segmenting: pass {state.iteration}")
    return deque(shown, maxlen=1)[0]


def passes(limit: int) -> Iterator[int]:
    """Count 1 to `limit`. If it is negative, count until stopped, or warn at `MAX_PASSES`."""

    def until_stopped() -> Iterator[int]:
        yield from range(1, MAX_PASSES + 1)
        warnings.warn(f"Labels were still changing after {MAX_PASSES:,} passes.", stacklevel=2)

    limit = as_count(limit, "iter", -HUGE)
    return until_stopped() if limit < 0 else iter(range(1, limit + 1))


def as_segmentation(state: State, shape: tuple[int, ...]) -> Segmentation:
    """Turn the last state on an image of this shape into the homework's result."""
    labels, means = state.labels, state.means.reshape(-1, *shape[2:])
    result = Segmentation((labels.reshape(shape[:2]), lookup(means, labels).reshape(shape), means))
    result.iterations, result.converged = state.iteration, state.converged
    result.energy = state.energy
    return result
