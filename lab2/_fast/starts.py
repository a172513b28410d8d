"""Starting centres for k-means, drawn from the data."""

import numpy as np

from ..arguments import Array
from ..progress import with_progress
from .costs import first_least
from .points import Points
from .threads import blocks


def uniform_start(points: Points, k: int, rng: np.random.Generator) -> Array:
    """Draw k different points, with the same chance for every row of the data."""
    drawn = rng.choice(points.count, k, replace=False, p=points.weight / points.weight.sum())
    return points.x[:, drawn].T + points.origin


def spread_out_start(points: Points, k: int, rng: np.random.Generator) -> Array:
    """Draw k starting points, each likely to be far from those before it (greedy k-means++)."""
    x, weight = points.x, points.weight
    square = np.einsum("dn,dn->n", x, x)
    chosen, gap = [], np.full(points.count, np.inf)  # squared distance to the nearest chosen
    odds, tries = weight, 1
    for _ in with_progress(range(k), lambda done: f"Choosing centre {done + 1} of {k}"):
        cumulative = odds.cumsum()
        drawn = cumulative.searchsorted((1 - rng.random(tries)) * cumulative[-1])
        left = np.zeros(tries)  # the energy that each of the drawn points would leave
        for part in blocks(points.count, tries):
            reach = -2 * x[:, drawn].T @ x[:, part]
            reach += square[part]
            reach += square[drawn, None]
            left += np.minimum(reach, gap[part], out=reach) @ weight[part]
        # Adding the present energy makes rounding errors too small to break a tie.
        chosen.append(drawn[first_least(np.abs(left) + cumulative[-1] * (tries > 1))])
        for part in blocks(points.count, len(x)):
            offset = x[:, part] - x[:, chosen[-1:]]
            np.minimum(gap[part], np.einsum("dn,dn->n", offset, offset), out=gap[part])
        odds, tries = weight * gap, 5 + int(np.log(k))
    return x[:, chosen].T + points.origin
