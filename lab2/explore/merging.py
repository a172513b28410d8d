"""Regions, from hundreds of pieces down to one."""

from functools import lru_cache

import lab2

from .. import plots
from ..regions.measures import METHODS
from ..regions.merging import POWERS, MergeTree
from .colours import Colours
from .controls import Choice, Picker, Slider
from .pictures import Picture
from .widget import Shown, explorer

# Each cost adds one measure to the one before.
COSTS = {f"{'+ ' * (i > 0)}{name}": tuple(POWERS)[: i + 1] for i, name in enumerate(POWERS)}


@lru_cache(maxsize=12)
def _tree(picture: Picture, method: str, cost: str) -> MergeTree:
    return lab2.merge_tree(picture.image, method=method, use=COSTS[cost])


@explorer(
    picture=Picker("picture", "astronaut"),
    method=Choice("pieces from", "kmeans", METHODS),
    cost=Choice("cost", list(COSTS)[-1], tuple(COSTS)),
    n=Slider("regions", 12, 1, 100),
)
def regions(colours: Colours, picture: Picture, method: str, cost: str, n: int) -> Shown:
    """Move through a picture's merge tree."""
    tree, whole = _tree(picture, method, cost), len(COSTS[cost]) == len(POWERS)
    labels, last = tree.cut(n), tree.costs[::-1][:99].tolist() or [0.0]
    left = labels.max() + 1
    return Shown(
        [
            plots.picture(picture.image),
            plots.outlined(picture.image, labels, f"{left} region{'s' * int(left > 1)}"),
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
        {"regions": labels},
        f"Left to itself, segment_regions stops at {tree.natural_count}." * whole,
        picture=picture,
    )
