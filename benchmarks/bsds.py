"""Score `segment_regions` and its peers against the human segmentations of BSDS500.

    python benchmarks/bsds.py FOLDER [--split val] [--only NAME] [--tune]

FOLDER holds images/ and groundTruth/, with the files in them or in a subfolder for each split.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from scipy.io import loadmat
from scipy.ndimage import distance_transform_edt
from skimage.measure import label
from skimage.segmentation import felzenszwalb

import lab2
from lab2.arguments import Array
from lab2.regions.measures import METHODS

MIRRORS = [(), (0,), (1,), (0, 1)]  # the scores of one alone differ by luck, by up to 0.01


def raw_clusters(image: Array, k: int) -> Array:
    return lab2.k_means_segmentation(lab2.RGBtoLab(image), k)[0]


def opencv_mean_shift(image: Array, space: int, colour: int, least: int) -> Array:
    """Filter, join the neighbours that end up alike, and fill in the small patches."""
    lab = cv2.cvtColor(image, cv2.COLOR_RGB2Lab)
    flat, (height, width) = cv2.pyrMeanShiftFiltering(lab, space, colour).astype(int), lab.shape[:2]
    joins = np.zeros((2 * height - 1, 2 * width - 1), bool)
    joins[::2, ::2] = True
    joins[1::2, ::2], joins[::2, 1::2] = (
        abs(np.diff(flat, axis=a)).sum(axis=2) <= 2 for a in (0, 1)
    )
    parts = label(joins, connectivity=1)[::2, ::2]
    sizes = np.bincount(parts.ravel())
    small = sizes[parts] < min(least, sizes.max())
    return parts[tuple(distance_transform_edt(small, return_distances=False, return_indices=True))]


# Each peer, the values tried for each of its settings, and the best of them by --tune.
PEERS: dict[str, tuple[Callable[..., Array], list[list[float]], tuple[float, ...]]] = {
    "Felzenszwalb": (
        felzenszwalb,
        [[150, 300, 500], [0.8, 1.5], [1000, 2500, 5000]],
        (300, 1.5, 1000),
    ),
    "OpenCV mean shift": (opencv_mean_shift, [[10], [12, 20, 30], [300, 1000]], (10, 30, 1000)),
    "Lab k-means": (raw_clusters, [[2, 3, 4, 6]], (3,)),
}


def with_settings(
    peer: Callable[..., Array], settings: tuple[float, ...]
) -> Callable[[Array], Array]:
    return lambda image: peer(image, *settings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", default="val")
    parser.add_argument("--only", default="", help="score only those whose name holds this")
    parser.add_argument("--tune", action="store_true", help="try the peers' settings, unmirrored")
    args = parser.parse_args()
    mirrors = MIRRORS[:1] if args.tune else MIRRORS
    split = args.split if (args.folder / "images" / args.split).is_dir() else ""
    paths = sorted((args.folder / "images" / split).glob("*.jpg"))
    if not paths:
        parser.error(f"there are no .jpg files in {args.folder / 'images' / split}")
    contestants: dict[str, Callable[[Array], Array]] = {
        **{f"segment_regions, {m}": partial(lab2.segment_regions, method=m) for m in METHODS},
        **{
            f"{name} {settings}": with_settings(peer, settings)
            for name, (peer, tried, best) in PEERS.items()
            for settings in (product(*tried) if args.tune else [best])
        },
    }
    contestants = {name: call for name, call in contestants.items() if args.only in name}
    scores = np.empty((len(paths), len(contestants), len(mirrors), 4))
    people = np.empty(len(paths))
    for i, path in enumerate(paths):
        image, found = (
            lab2.load_image(path),
            loadmat(args.folder / "groundTruth" / split / f"{path.stem}.mat"),
        )
        truths = [one["Segmentation"][0, 0] for one in found["groundTruth"][0]]
        people[i] = len(truths)
        for (j, segment), (m, axes) in product(enumerate(contestants.values()), enumerate(mirrors)):
            mirrored = np.flip(image, axes).copy()
            start, labels = time.perf_counter(), segment(mirrored)
            scores[i, j, m, 3] = time.perf_counter() - start
            labels = np.flip(labels.reshape(image.shape[:2]), axes)
            measures = lab2.covering, lab2.rand_index, lab2.variation_of_information
            scores[i, j, m, :3] = [measure(labels, truths) for measure in measures]
    print(f"{f'{len(paths)} images':36} covering (least, most)    PRI     VI      ms")
    for name, rows in zip(contestants, scores.swapaxes(0, 1), strict=True):
        covering = np.average(rows[..., 0], axis=0, weights=people)
        pri, vi, seconds = rows[..., 1:].mean(axis=(0, 1))
        spread = f"({covering.min():.3f}, {covering.max():.3f})"
        print(f"{name:36}{covering.mean():8.3f} {spread}{pri:7.3f}{vi:7.3f}{seconds * 1e3:8.0f}")


if __name__ == "__main__":
    main()
