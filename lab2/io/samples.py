"""Things to segment: bundled pictures, and seeded points and scenes whose true labels are known."""

from pathlib import Path

import numpy as np

from ..arguments import MAX_VALUES, Array, as_choice, as_count, as_number, check_size
from ..icm import GRIDS, NEIGHBOURS
from .pictures import load_image

PICTURES = ("coffee", "astronaut", "rocket", "cat", "tissue", "coins", "camera", "text")

# For each blob: its share of the points, its centre, and its spread along x and y.
BLOBS: dict[str, list[tuple]] = {
    "separate": [(1, (2, 2), (0.6, 0.6)), (1, (8, 3), (0.6, 0.6)), (1, (5, 8), (0.6, 0.6))],
    "unequal": [
        (8, (3.5, 5), (1.3, 1.3)),
        (1, (9, 6.2), (0.25, 0.25)),
        (1, (9, 3.8), (0.25, 0.25)),
    ],
    "stretched": [(1, (5, 3), (2.6, 0.25)), (1, (5, 5), (2.6, 0.25)), (1, (5, 7), (2.6, 0.25))],
}
# For each scene: its classes' grey levels, and their noise as a multiple of `noise`.
SCENES = {
    "shapes": ((70, 130, 190), (1, 1, 1)),
    "lines": ((70, 130, 190), (1, 1, 1)),
    "unequal": ((80, 125, 200), (0.25, 1.7, 0.4)),
}


def bundled(folder: str) -> Path:
    """Find `data` or `notebooks`: inside an installed package, or beside a checked-out one."""
    package = Path(__file__).resolve().parents[1]
    return package / folder if (package / folder).is_dir() else package.parent / folder


def sample(name: str) -> Array:
    """Return one of the bundled `PICTURES`, as `load_image` would.

    Examples
    --------
    >>> sample("coffee").shape
    (225, 300, 3)
    """
    return load_image(bundled("data") / f"{as_choice(name, 'name', PICTURES)}.png")


def toy_points(kind: str = "separate", *, n: int = 400, rng: int = 0) -> tuple[Array, Array]:
    """Return `(n, 2)` points in three "separate", "unequal" or "stretched" blobs, and labels.

    Examples
    --------
    >>> data, truth = toy_points(n=6)
    >>> data.shape, truth.tolist()
    ((6, 2), [0, 0, 1, 1, 2, 2])
    """
    blobs, n = BLOBS[as_choice(kind, "kind", tuple(BLOBS))], as_count(n, "n", 1, 10**7)
    shares, centres, spreads = (np.array(column) for column in zip(*blobs, strict=True))
    truth = np.searchsorted(shares.cumsum() / shares.sum(), (np.arange(n) + 0.5) / n)
    return np.random.default_rng(rng).normal(centres[truth], spreads[truth]), truth


def noisy_scene(kind: str = "shapes", *, noise: float = 20, rng: int = 0) -> tuple[Array, Array]:
    """Return a 150×200 uint8 grey scene of three classes, and its true label map.

    "shapes" is a disc and a box, with noise of standard deviation `noise`. "lines" adds lines
    1, 2 and 4 pixels wide. In "unequal", the disc is far noisier than the rest.

    Examples
    --------
    >>> np.unique(noisy_scene(noise=0)[0]).tolist()
    [70, 130, 190]
    """
    kind = as_choice(kind, "kind", tuple(SCENES))
    y, x = np.indices((150, 200))
    truth = np.zeros(y.shape, np.intp)
    truth[np.hypot(y - 65, x - 58) < 48] = 1
    truth[20:110, 120:185] = 2
    if kind == "lines":
        truth[[120, 128, 129, 137, 138, 139, 140], 15:185] = 1
    levels, spreads = (np.array(row)[truth] for row in SCENES[kind])
    image = np.random.default_rng(rng).normal(levels, spreads * as_number(noise, "noise"))
    return np.rint(image).clip(0, 255).astype(np.uint8), truth


def potts_sample(
    shape: tuple[int, int], k: int, lam: float, *, sweeps: int = 30, rng: int = 0
) -> Array:
    """Draw a map of k labels from ICM's prior, with odds exp(-`lam` × disagreeing pairs / 2).

    It starts from noise, and makes `sweeps` of Gibbs sampling. That is ICM, except that each pixel
    draws its label by the odds. At a large `lam`, more sweeps would give larger patches.

    Examples
    --------
    >>> potts_sample((2, 3), 2, 9).std().item()
    0.0
    """
    (height, width), k = (as_count(side, "shape") for side in shape), as_count(k, "k")
    check_size("Pixels × k", height * width * k, MAX_VALUES // 10, "Use fewer of either.")
    lam, chance, classes = (
        as_number(lam, "lam"),
        np.random.default_rng(rng),
        np.arange(k)[:, None, None],
    )
    padded = np.pad(chance.integers(k, size=(height, width)), 1, constant_values=-1)
    for y, x in GRIDS * as_count(sweeps, "sweeps", 0):
        views = [
            padded[1 + y + dy : 1 + height + dy : 2, 1 + x + dx : 1 + width + dx : 2]
            for dy, dx in [(0, 0), *NEIGHBOURS]
        ]
        agreeing = (np.array(views[1:])[:, None] == classes).sum(axis=0)
        odds = np.exp((agreeing - agreeing.max(axis=0)) * (lam / 2)).cumsum(axis=0)
        views[0][:] = (odds < odds[-1] * chance.random(odds.shape[1:])).sum(axis=0)
    return padded[1:-1, 1:-1]
