"""The exercises of lessons 07 and 08, worked out by hand."""

import numpy as np

from ..trial import Check, Rubric, Trial, close, numbers, require, show


def _gives(share: float, title: str, labels: list[int], truth: list[int], want: float) -> Check:
    def test(run: Trial) -> None:
        got = numbers(run(np.array(labels), np.array(truth)), "The score")
        require(close(got, want, 1e-3), f"It gives {show(got)}, and should give {want}.")

    return Check(share, title, test)


ACCURACY = Rubric(
    [
        _gives(0.4, "It is the share of pixels that are right", [0, 1, 1, 1], [0, 0, 1, 1], 0.75),
        _gives(0.3, "The best pairing of classes counts", [1, 2, 0, 0], [0, 1, 2, 2], 1),
        _gives(0.3, "Classes pair one to one", [0, 1, 2, 2], [0, 0, 1, 2], 0.5),
    ]
)
COVERING = Rubric(
    [
        _gives(0.5, "Regions match by their overlap, not their numbers", [1, 1, 0], [0, 0, 1], 1),
        _gives(
            0.5,
            "Each true region scores its best intersection over union, times its area",
            [0, 0, 1, 1],
            [0, 1, 1, 1],
            0.625,
        ),
    ]
)
