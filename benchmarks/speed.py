"""Time lab2 beside its peers in one run, and check that the answers agree.

    python benchmarks/speed.py [FOLDER] [--only kmeans,meanshift,...]

Pictures come from FOLDER, or else from data/. Run it on a quiet machine.
"""

import argparse
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import faiss
import numpy as np
from dipy.segment.mrf import ConstantObservationModel, IteratedConditionalModes
from maxflow.fastmin import aexpansion_grid
from PIL import Image
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.color import rgb2lab
from skimage.io import imread
from skimage.segmentation import felzenszwalb
from sklearn import cluster
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_info

import lab2
from lab2.arguments import Array, pixel_rows
from lab2.course.courses import worked

Job = Callable[[], Any]
SMALL, MEDIUM, LARGE, HUGE = (300, 225), (800, 600), (1632, 1224), (4000, 3000)
PLAIN = worked("ece4580")
RNG = np.random.default_rng(0)


def timed(job: Job) -> tuple[float, Any]:
    """Return the best time of up to 7 runs, or of those that fit in a second, and the result."""
    time.sleep(0.15)  # let the last contestant's threads stop spinning
    times: list[float] = []
    while len(times) < 7 and sum(times) < 1:
        start, result = time.perf_counter(), job()
        times.append(time.perf_counter() - start)
    return min(times), result


def peak_megabytes(job: Job) -> float:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def race(name: str, ours: Job, peers: dict[str, Job], agree: Callable[[Any, Any], str]) -> float:
    """Print and return our lead over the fastest peer. Compare answers with the first."""
    seconds, result = timed(ours)
    theirs = {peer: timed(job) for peer, job in peers.items()}
    best = min(theirs, key=lambda peer: theirs[peer][0])
    ratio, verdict = theirs[best][0] / seconds, agree(result, next(iter(theirs.values()))[1])
    print(f"{name:42}{seconds * 1e3:9.2f} ms {ratio:7.2f}× {best:9}", end="")
    print(f"{peak_megabytes(ours):5.0f} MB  {verdict}", flush=True)
    return ratio


def same_labels(ours: Any, theirs: Any) -> str:
    return f"{np.mean(np.ravel(ours[0]) == np.ravel(theirs[0])):.3%} same labels"


def largest_gap(ours: Any, theirs: Any) -> str:
    return f"within {np.abs(np.subtract(ours, theirs, dtype=float)).max():.1g}"


def sized(picture: Array, size: tuple[int, int]) -> Array:
    """Resize a picture. An enlarged one gets sensor noise, or it would have too few colours."""
    image = np.array(Image.fromarray(picture).resize(size, Image.Resampling.LANCZOS))
    if image.size <= picture.size:
        return image
    return np.rint(image + 2 * RNG.standard_normal(image.shape, "f")).clip(0, 255).astype(np.uint8)


def spaces(image: Array) -> Iterator[tuple[str, Array]]:
    return ((space, lab2.pixel_features(image, space)) for space in ("rgb", "lab", "grey"))


def kmeans_race(name: str, data: Array, k: int) -> float:
    start = lab2.k_means_clustering(data, k, init="random", max_iter=0)[1]
    start += RNG.random(start.shape) / 1000  # peers break exact ties by rounding error

    def scikit() -> tuple[Array, int]:
        fit = cluster.KMeans(k, init=start, n_init=1, tol=0).fit(data)
        return fit.labels_, fit.n_iter_

    # The other two cannot tell when to stop, so they get scikit-learn's count. OpenCV starts
    # from labels, and gets those for free.
    passes, first = scikit()[1], lab2.k_means_clustering(data, k, init=start, max_iter=0)[0]

    def opencv() -> Any:
        labels, stop = first.astype(np.int32)[:, None], (cv2.TERM_CRITERIA_MAX_ITER, passes, 0)
        return cv2.kmeans(data.astype("f"), k, labels, stop, 1, cv2.KMEANS_USE_INITIAL_LABELS)

    def with_faiss() -> Any:
        x = np.ascontiguousarray(data, "f")
        model = faiss.Kmeans(x.shape[1], k, niter=passes, max_points_per_centroid=len(x))
        model.train(x, init_centroids=start.astype("f"))
        return model.assign(x)

    peers = {"sklearn": scikit, "faiss": with_faiss}
    if passes <= 100:  # OpenCV will not make more
        peers["OpenCV"] = opencv
    return race(name, partial(lab2.k_means_clustering, data, k, init=start), peers, same_labels)


def kmeans(pictures: list[Array]) -> Iterator[float]:
    for size, chosen in (SMALL, pictures[:2]), (MEDIUM, pictures[2:3]), (LARGE, pictures[3:4]):
        for space, X in (pair for picture in chosen for pair in spaces(sized(picture, size))):
            for k in 3, 8:
                yield kmeans_race(f"{size} {space}, k = {k}", pixel_rows(X), k)


def default_race(name: str, data: Array, k: int) -> float:
    def inertia(*_: Any) -> str:
        runs = (lab2.k_means_clustering(data, k, rng=seed) for seed in range(9))
        ours = np.median([((data - centers[labels]) ** 2).sum() for labels, centers in runs])
        theirs = np.median([cluster.KMeans(k, random_state=s).fit(data).inertia_ for s in range(9)])
        return f"{ours / theirs:.4f} of its median inertia"

    peer = {"sklearn": lambda: cluster.KMeans(k, random_state=0).fit(data)}
    return race(name, partial(lab2.k_means_clustering, data, k), peer, inertia)


def default(pictures: list[Array]) -> Iterator[float]:
    for size, picture in (SMALL, pictures[0]), (SMALL, pictures[1]), (MEDIUM, pictures[2]):
        for space, X in spaces(sized(picture, size)):
            for k in 3, 8:
                yield default_race(f"{size} {space}, k = {k}", pixel_rows(X), k)


def meanshift_race(name: str, data: Array, b: float) -> float:
    def scikit(jobs: int) -> Any:
        return cluster.MeanShift(bandwidth=b, bin_seeding=True, n_jobs=jobs).fit(data)

    def same_modes(ours: Any, fit: Any) -> str:
        gap = KDTree(ours[1]).query(fit.cluster_centers_)[0].max() / b
        return f"{len(ours[1])} modes for {len(fit.cluster_centers_)}, within {gap:.3f} b"

    peers = {"sklearn×2": partial(scikit, 2)}
    if len(lab2.get_bin_seeds(data, b)) < 500:  # with more seeds, two jobs always win
        peers["sklearn"] = partial(scikit, 1)
    return race(name, partial(lab2.mean_shift_clustering, data, b), peers, same_modes)


def meanshift(pictures: list[Array]) -> Iterator[float]:
    for picture in pictures[:3]:
        for space, X in spaces(sized(picture, SMALL)):
            for b in (12, 25) if space == "rgb" else (10,):
                yield meanshift_race(f"{SMALL} {space}, b = {b}", pixel_rows(X), b)


def relaxation_cases(pictures: list[Array]) -> Iterator[tuple[str, Array, Array]]:
    """Start from converged means, so that our quick k-means does not flatter ICM."""
    for size, picture in (SMALL, pictures[0]), (SMALL, pictures[1]), (MEDIUM, pictures[2]):
        for space in "grey", "rgb":
            X = lab2.pixel_features(sized(picture, size), space)
            for k in 3, 5:
                yield f"{size} {space}, k = {k}", X, lab2.k_means_segmentation(X, k)[1]


def plain_race(name: str, ours: Callable[..., Any], plain: Callable[..., Any], *args: Any) -> float:
    return race(name, partial(ours, *args), {"plain": partial(plain, *args)}, same_labels)


def icm(pictures: list[Array]) -> Iterator[float]:
    """Time the passes alone: each side's time at iter=0 is its start, and is taken off."""
    for name, X, means in relaxation_cases(pictures):
        (ours, result), (plain, theirs), (our_start, _), (plain_start, _) = (
            timed(partial(method, X, passes, 200, means))
            for passes in (-1, 0)
            for method in (lab2.segICM, PLAIN.segICM)
        )
        ratio = (plain - plain_start) / (ours - our_start)
        print(f"{name:32}{(ours - our_start) * 1e3:7.2f} ms {ratio:6.2f}× in the passes, ", end="")
        print(f"{plain / ours:5.2f}× in all  {same_labels(result, theirs)}")
        yield ratio


def hmrf(pictures: list[Array]) -> Iterator[float]:
    """dipy's compiled ICM step, for as many passes as ours needs, with NumPy for the means.

    It is for grey volumes, and has 4 neighbours in a plane, so its labels differ.
    """

    def dipy(X: Array, passes: int, means: Array) -> tuple[Array]:
        volume, k, search = X[..., None].astype(float), len(means), IteratedConditionalModes()
        costs = ConstantObservationModel().negloglikelihood
        labels = search.initialize_maximum_likelihood(costs(volume, means, np.full(k, 100.0), k))
        for _ in range(passes):
            labels = search.icm_ising(costs(volume, means, np.full(k, 100.0), k), 1.0, labels)[0]
            sums = np.bincount(labels.ravel(), volume.ravel(), k)
            means = sums / np.maximum(np.bincount(labels.ravel(), minlength=k), 1)
        return (labels,)

    for name, X, means in relaxation_cases(pictures):
        if X.ndim == 2:
            ours = partial(lab2.segICM, X, -1, 200, means)
            peer = partial(dipy, X, ours().iterations, means.ravel())
            yield race(name, ours, {"dipy": peer}, same_labels)


def bayes(pictures: list[Array]) -> Iterator[float]:
    for name, X, means in relaxation_cases(pictures):
        yield plain_race(name, lab2.segBayes, PLAIN.segBayes, X, 20, means)


def preprocess(pictures: list[Array]) -> Iterator[float]:
    for size in SMALL, LARGE:
        photo = sized(pictures[0], size)
        for image in photo, photo / 255:
            name, single = f"{size} {image.dtype}", np.float32(photo / 255)
            blur = partial(ndimage.gaussian_filter, image, 5, radius=2, mode="mirror", axes=(0, 1))
            for function, peer, job, opencv in [
                (lab2.smoothing, "scipy", blur, partial(cv2.GaussianBlur, image, (5, 5), 5)),
                (
                    lab2.RGBtoLab,
                    "skimage",
                    partial(rgb2lab, image),
                    partial(cv2.cvtColor, single, cv2.COLOR_RGB2Lab),
                ),
            ]:
                title, ours = f"{function.__name__} {name}", partial(function, image)
                yield race(title, ours, {peer: job}, largest_gap)
                race(title, ours, {"OpenCV": opencv}, largest_gap)


def width(pictures: list[Array]) -> Iterator[float]:
    photo, toy = sized(pictures[0], SMALL), lab2.toy_points()[0]
    pixels, noise = pixel_rows(photo), RNG.random((67_500, 3)) * 255
    placed = pixel_rows(lab2.pixel_features(photo, "lab", position=100))
    deep = RNG.normal(RNG.normal(0, 0.3, (8, 32)).repeat(6250, axis=0))  # 8 blobs that overlap
    for name, data, k in [
        ("toy", toy, 3),
        ("noise", noise, 8),
        ("5 features", placed, 8),
        ("32 features", deep, 8),
        ("32 features, one blob", RNG.normal(size=deep.shape), 8),
        ("photo", pixels, 64),
    ]:
        yield kmeans_race(f"k-means, {name}, k = {k}", data, k)
        yield default_race(f"k-means default, {name}, k = {k}", data, k)
    for name, data, b in [
        ("toy", toy, 1.5),
        ("noise", noise, 40),
        ("5 features", placed, 20),
        ("32 features", deep[::25], 7),
        ("5 features", placed, 12),
        ("photo", pixels[::10], 0.7),
    ]:
        yield meanshift_race(f"mean shift, {name}, b = {b}", data, b)
    labels, means = lab2.k_means_segmentation(photo, 4)
    ncov = np.array([np.cov(pixels[labels == j].T) + np.eye(3) for j in range(4)])
    yield plain_race(
        "segKmeans, covariances", lab2.segKmeans, PLAIN.segKmeans, photo, -1, means, ncov
    )
    yield plain_race("segICM, covariances", lab2.segICM, PLAIN.segICM, photo, -1, 2, means, ncov)
    static = noise.reshape(photo.shape)
    yield plain_race(
        "segICM, noise",
        lab2.segICM,
        PLAIN.segICM,
        static,
        -1,
        2000,
        lab2.k_means_clustering(noise, 4)[1],
    )
    yield plain_race("segBayes, noise", lab2.segBayes, PLAIN.segBayes, static, 20, noise[:4], 50)
    seeds, theirs = (
        partial(lab2.get_bin_seeds, pixels, 12),
        partial(cluster.get_bin_seeds, pixels, 12),
    )
    yield race("get_bin_seeds", seeds, {"sklearn": theirs}, lambda a, b: f"{len(a)} for {len(b)}")
    seed, nbrs = pixels[0] * 1.0, NearestNeighbors(radius=25).fit(pixels)
    theirs = partial(cluster._mean_shift._mean_shift_single_seed, seed, pixels, nbrs, 300)
    ours = partial(lab2.mean_shift_single_seed, seed, pixels, nbrs, 300)
    yield race(
        "mean_shift_single_seed", ours, {"sklearn": theirs}, lambda a, b: largest_gap(a[0], b[0])
    )
    ours, theirs = (
        partial(lab2.estimate_bandwidth, pixels),
        partial(cluster.estimate_bandwidth, pixels, quantile=0.2, n_samples=500),
    )
    yield race("estimate_bandwidth", ours, {"sklearn": theirs}, lambda a, b: f"{a:.0f} for {b:.0f}")


def features(pictures: list[Array]) -> Iterator[float]:
    """The functions around the methods, against what a user would otherwise call."""
    for size in (481, 321), HUGE:
        photo = sized(pictures[0], size)
        if size != HUGE:
            ours, peer = (
                partial(lab2.segment_regions, photo),
                partial(felzenszwalb, photo, 300, 1.5, 1000),
            )
            yield race(f"segment_regions {size}", ours, {"Felzensz.": peer}, lambda *_: "")
        small = lab2.shrink(photo, min(125_000, photo.size // 30))
        labels = lab2.k_means_segmentation(small, 5)[0].reshape(small.shape[:2])
        stretch = partial(ndimage.zoom, labels, np.divide(size[::-1], labels.shape), order=0)
        yield race(
            f"enlarge {size}",
            partial(lab2.enlarge, labels, photo),
            {"zoom": stretch},
            lambda *_: "",
        )
        for kind, samples in ("jpg", photo), ("png", photo), ("tif", photo * np.uint16(16)):
            with tempfile.TemporaryDirectory() as folder:
                cv2.imwrite(path := f"{folder}/a.{kind}", samples)
                peers = {"skimage": partial(imread, path), "OpenCV": partial(cv2.imread, path)}
                yield race(
                    f"load_image {size} {kind}",
                    partial(lab2.load_image, path),
                    peers,
                    lambda *_: "",
                )
    for size in SMALL, MEDIUM:
        X = lab2.pixel_features(sized(pictures[0], size), "grey")
        means = lab2.k_means_segmentation(X, 4)[1].ravel()

        def maxflow(X: Array = X, means: Array = means) -> tuple[Array]:
            return (aexpansion_grid((X[..., None] - means) ** 2, 400 * (1 - np.eye(4))),)

        ours = partial(lab2.graph_cut, X, 200, means)  # PyMaxflow's grid has 4 neighbours, not 8
        yield race(f"graph_cut {size}", ours, {"PyMaxflow": maxflow}, same_labels)


def scale(pictures: list[Array]) -> Iterator[float]:
    """Compare 12 MP with 1.2 MP. The ratios are of time."""
    photos = [sized(pictures[0], size) for size in ((1265, 949), HUGE)]
    means = lab2.k_means_segmentation(photos[0], 5)[1]
    for name, method in {
        "k-means, k = 5, 20 passes": partial(
            lab2.k_means_segmentation, k=5, init=means + 9, max_iter=20
        ),
        "mean shift, b = 25": partial(lab2.mean_shift_segmentation, b=25),
        "ICM, k = 5, 10 passes": partial(lab2.segICM, iter=10, lam=200, means=means),
        "Bayes, k = 5, 10 passes": partial(lab2.segBayes, iter=10, means=means),
        "segment_regions": lab2.segment_regions,
    }.items():
        jobs = [partial(method, photo) for photo in photos]
        (short, little), (long, much) = ((timed(job)[0], peak_megabytes(job)) for job in jobs)
        print(
            f"{name:30}{long:6.2f} s ({long / short:4.1f}×) {much:5.0f} MB ({much / little:4.1f}×)"
        )
        yield long / short


def main() -> None:
    parts = {
        f.__name__: f
        for f in (kmeans, default, meanshift, icm, hmrf, bayes, preprocess, width, features, scale)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--only", default=",".join(parts))
    args = parser.parse_args()
    pictures = [lab2.sample(name) for name in lab2.PICTURES]
    if args.folder:
        paths = sorted(p for p in args.folder.rglob("*") if p.suffix.lower() in (".jpg", ".png"))
        pictures = [lab2.load_image(paths[i * len(paths) // 8]) for i in (1, 3, 5, 7)]
    print("BLAS kernels:", *{pool.get("architecture") for pool in threadpool_info()} - {None})
    for name in args.only.split(","):
        print(f"\n== {name}: our time, ratio to the fastest peer, our peak memory, agreement")
        ratios = list(parts[name](pictures))
        mean = np.exp(np.log(ratios).mean())
        print(
            f"{name}: least {min(ratios):.1f}×, geometric mean {mean:.1f}×, most {max(ratios):.1f}×"
        )


if __name__ == "__main__":
    main()
