"""A correct solution in another style: loops, random starts, lists, and other update orders."""

import cv2
import numpy as np
from scipy import ndimage


def smoothing(img):
    return ndimage.gaussian_filter(img.astype(float), (5, 5, 0), radius=2, mode="mirror")


def RGBtoLab(img):
    return cv2.cvtColor(np.float32(img / 255), cv2.COLOR_RGB2Lab)


def k_means_clustering(data, k):
    points = np.array(data, dtype=float)
    centers = points[np.random.default_rng().choice(len(points), k, replace=False)]
    for _ in range(100):
        labels = [int(np.argmin([((p - c) ** 2).sum() for c in centers])) for p in points]
        groups = [points[np.equal(labels, j)] for j in range(k)]
        centers = [g.mean(axis=0) if len(g) else c for g, c in zip(groups, centers, strict=True)]
        centers = np.array(centers).astype(points.dtype)
    return labels, centers


def get_bin_seeds(data, bin_size, min_bin_freq=1):
    bins = {}
    for point in data:
        key = tuple(np.round(point / bin_size))
        bins[key] = bins.get(key, 0) + 1
    return [[x * bin_size for x in key] for key in reversed(bins) if bins[key] >= min_bin_freq]


def mean_shift_single_seed(start_seed, data, nbrs, max_iter):
    bandwidth, mean = nbrs.get_params()["radius"], start_seed
    for _ in range(max_iter):
        inside = data[nbrs.radius_neighbors([mean], bandwidth, return_distance=False)[0]]
        if len(inside) == 0:
            break
        mean = inside.mean(axis=0)
    return tuple(mean), len(inside)


def mean_shift_clustering(data, bandwidth=0.7, min_bin_freq=5, max_iter=20):
    from sklearn.neighbors import NearestNeighbors

    nbrs, kept = NearestNeighbors(radius=bandwidth).fit(data), []
    seeds = get_bin_seeds(data, bandwidth, min_bin_freq)
    peaks = dict(mean_shift_single_seed(seed, data, nbrs, max_iter) for seed in seeds)
    for peak in sorted(peaks, key=peaks.get, reverse=True):
        if all(np.linalg.norm(np.subtract(peak, other)) > bandwidth for other in kept):
            kept.append(peak)
    return NearestNeighbors(n_neighbors=1).fit(kept).kneighbors(data)[1], kept


def k_means_segmentation(img, k):
    return k_means_clustering(img.reshape(img.shape[0] * img.shape[1], -1), k)


def mean_shift_segmentation(img, b):
    return mean_shift_clustering(np.atleast_3d(img).reshape(-1, np.atleast_3d(img).shape[2]), b)


def update(I, J, means):
    return np.array([I[j == J].mean(axis=0) if (j == J).any() else m for j, m in enumerate(means)])


def segKmeans(I, iter, means, ncov=1):
    I, means, J = I.astype(float), means.astype(float), None
    while True:
        cost = np.stack([np.atleast_3d((I - m) ** 2).sum(axis=2) for m in means], axis=2)
        old, J = J, (cost / ncov).argmin(axis=2)
        if iter != 0:
            means = update(I, J, means)
        iter -= 1
        if iter in (0, -1) or np.array_equal(old, J):
            return J, means[J], means


def segICM(I, iter, lam, means, ncov=1):
    J, _, means = segKmeans(I, -1, means)
    while iter != 0:
        old, iter = J.copy(), iter - 1
        for y, x in np.ndindex(J.shape):
            near = J[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2].ravel().tolist()
            near.remove(old[y, x])
            cost = [
                (I[y, x] - m) ** 2 + lam * sum(n != j for n in near) for j, m in enumerate(means)
            ]
            J[y, x] = np.argmin(cost)
        means = update(I, J, means)
        if (old == J).all():
            break
    return J, means[J], means


def segBayes(I, iter, means, stdvs=1):
    I, means, P, J = I.astype(float), means.astype(float), 1, None
    while iter != 0:
        log = -0.5 * ((I[..., None] - means) / stdvs) ** 2 - np.log(stdvs)
        P = P * np.exp(log - log.max(axis=2, keepdims=True))
        P = ndimage.uniform_filter(P / P.sum(axis=2, keepdims=True), (3, 3, 1)).clip(0)
        old, J, iter = J, P.argmax(axis=2), iter - 1
        means = update(I, J, means)
        stdvs = np.array(
            [max(I[j == J].std(), 0.1) if (j == J).any() else s for j, s in enumerate(stdvs)]
        )
        if iter < 0 and np.array_equal(old, J):
            break
    return J, means[J], means
