"""Keep each class in its colour while the sliders move."""

import numpy as np

from ..arguments import Array
from ..scores import match_labels


class Colours:
    """Remembers what was last on show, so that the next classes can take over its colours."""

    def __init__(self) -> None:
        self.shown: dict[str, tuple[object, Array]] = {}

    def copy(self) -> "Colours":
        """Return one to try a setting with, which may never be shown."""
        other = Colours()
        other.shown = self.shown.copy()
        return other

    def of(
        self, labels: Array, k: int, subject: object, *, key: str = "", like: Array | None = None
    ) -> Array:
        """Return a different palette number for each of k classes.

        They agree best with the colours `like`, or else with those last shown under `key`, if
        that was of the same `subject`.
        """
        sample = np.linspace(0, labels.size - 1, min(labels.size, 3001)).astype(int)
        found = labels.ravel()[sample]
        before, colours = self.shown.get(key, (subject, found))
        colours = (
            like.ravel()[sample] if like is not None else colours if before == subject else found
        )
        number = np.full(k, -1)
        number[found] = match_labels(found, colours)
        unseen = np.flatnonzero(number < 0)
        number[unseen] = np.setdiff1d(np.arange(k), number)[: len(unseen)]
        self.shown[key] = subject, number[found]
        return number
