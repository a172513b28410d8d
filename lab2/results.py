"""What the iterative methods yield at each step, and the result the last step becomes."""

import warnings
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ._fast import CostSnapshot, FieldSnapshot, lookup
from .arguments import HUGE, Array, as_count
from .progress import with_progress

MAX_PASSES = 10_000  # where a negative `iter` gives up


@dataclass(frozen=True)
class State(ABC):
    """A method's labels and means after one step."""

    iteration: int
    converged: bool
    _step: CostSnapshot | FieldSnapshot

    @property
    def means(self) -> Array:
        """The `(k, d)` class means."""
        return self._step.means

    @property
    def labels(self) -> Array:
        """One label for each row or pixel, flat."""
        return self._step.labels(np.intp).ravel()

    @property
    def label_map(self) -> Array:
        """The labels as the image's `(H, W)`, read-only, in the smallest type that holds them."""
        labels = self._step.labels().view()
        labels.flags.writeable = False
        return labels

    @property
    @abstractmethod
    def energy(self) -> float:
        """What the method tries to lower."""


@dataclass(frozen=True)
class KMeansState(State):
    """A state whose energy is the weighted squared distance to the means."""

    _step: CostSnapshot

    def costs(self, *place: int | slice) -> Array:
        """Return (x - μ)ᵀ Σ⁻¹ (x - μ) for each class, at a row of the data or a pixel."""
        return self._step.costs(place)

    @property
    def data_cost(self) -> float:
        """The sum of those costs over all rows or pixels, each in its own class."""
        return self._step.total_cost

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
