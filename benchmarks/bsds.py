"""Score `segment_regions` and its peers against the human segmentations of BSDS500.

    python benchmarks/bsds.py FOLDER [--split val] [--only NAME]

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


def raw_clusters(image: Array) -> Array:
    return lab2.k_means_segmentation(lab2.RGBtoLab(image), 4)[0]


def opencv_mean_shift(image: Array) -> Array:
    """Filter, take the connected patches of one coarse colour, and fill in the small ones."""
    coarse = cv2.pyrMeanShiftFiltering(image, 15, 30) // 64
    parts = label(coarse @ np.array([16, 4, 1]) + 1)
    small = np.bincount(parts.ravel())[parts] < 1000
    return parts[tuple(distance_transform_edt(small, return_distances=False, return_indices=True))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", default="val")
    parser.add_argument("--only", default="", help="score only those whose name holds this")
    args = parser.parse_args()
    split = args.split if (args.folder / "images" / args.split).is_dir() else ""
    paths = sorted((args.folder / "images" / split).glob("*.jpg"))
    if not paths:
        parser.error(f"there are no .jpg files in {args.folder / 'images' / split}")
    contestants: dict[str, Callable[[Array], Array]] = {
        **{f"segment_regions, {m}": partial(lab2.segment_regions, method=m) for m in METHODS},
        "Felzenszwalb": partial(felzenszwalb, scale=300, sigma=0.8, min_size=1000),
        "OpenCV mean shift": opencv_mean_shift,
        "Lab k-means, k = 4": raw_clusters,
    }
    contestants = {name: call for name, call in contestants.items() if args.only in name}
    scores = np.empty((len(paths), len(contestants), len(MIRRORS), 4))
    people = np.empty(len(paths))
    for i, path in enumerate(paths):
        image, found = (
            lab2.load_image(path),
            loadmat(args.folder / "groundTruth" / split / f"{path.stem}.mat"),
        )
        truths = [one["Segmentation"][0, 0] for one in found["groundTruth"][0]]
        people[i] = len(truths)
        for (j, segment), (m, axes) in product(enumerate(contestants.values()), enumerate(MIRRORS)):
            mirrored = np.flip(image, axes).copy()
            start, labels = time.perf_counter(), segment(mirrored)
            scores[i, j, m, 3] = time.perf_counter() - start
            labels = np.flip(labels.reshape(image.shape[:2]), axes)
            measures = lab2.covering, lab2.rand_index, lab2.variation_of_information
            scores[i, j, m, :3] = [measure(labels, truths) for measure in measures]
    print(f"{f'{len(paths)} images':28} covering (least, most)    PRI     VI      ms")
    for name, rows in zip(contestants, scores.swapaxes(0, 1), strict=True):
        covering = np.average(rows[..., 0], axis=0, weights=people)
        pri, vi, seconds = rows[..., 1:].mean(axis=(0, 1))
        spread = f"({covering.min():.3f}, {covering.max():.3f})"
        print(f"{name:28}{covering.mean():8.3f} {spread}{pri:7.3f}{vi:7.3f}{seconds * 1e3:8.0f}")


if __name__ == "__main__":
    main()
