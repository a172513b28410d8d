"""Regions, from hundreds of pieces down to one."""

import numpy as np

import lab2

from .. import plots
from ..regions.measures import METHODS
from ..regions.merging import POWERS, MergeTree
from .controls import Choice, Slider
from .making import explorer, picker
from .pacing import per_picture
from .pictures import Picture
from .shown import Result, Shown

# Each cost adds one measure to the one before.
COSTS = {f"{'+ ' * (i > 0)}{name}": tuple(POWERS)[: i + 1] for i, name in enumerate(POWERS)}


@per_picture
def _tree(picture: Picture, method: str, cost: str) -> MergeTree:
    return lab2.merge_tree(picture.image, method=method, use=COSTS[cost])


@explorer(
    picture=picker("astronaut"),
    method=Choice("pieces from", "kmeans", METHODS),
    cost=Choice("cost", list(COSTS)[-1], tuple(COSTS)),
    n=Slider("regions", 12, 1, 100),
)
def regions(picture: Picture, method: str, cost: str, n: int) -> Shown:
    """Move through a picture's merge tree."""
    tree, whole = _tree(picture, method, cost), len(COSTS[cost]) == len(POWERS)
    pieces = len(tree.merges) + 1
    n = min(n, pieces)
    labels, last = tree.cut(n), tree.costs[::-1][:99].tolist() or [0.0]
    return Shown(
        [
            plots.picture(picture.image),
            plots.outlined(picture.image, labels, f"{n} region{'s' * (n > 1)}"),
            plots.curves(
                range(2, len(last) + 2),
                {"": last},
                "What the next merge would cost",
                "regions left",
                "cost",
                now=n,
            ),
        ],
        f"regions = segment_regions(img, method={method!r}, n_regions={n})"
        if whole
        else f"regions = merge_tree(img, method={method!r}, use={COSTS[cost]}).cut({n})",
        {"regions": Result("regions", labels, np.arange(n))},
        f"Left to itself, segment_regions stops at {tree.natural_count}." * whole,
        {"n": min(pieces, 100)},
        picture,
        drawn="plots.picture(img), plots.outlined(img, regions)",
    )
