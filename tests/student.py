"""Both assignments as a student might write them, owing nothing to the worked solutions.

It uses loops, unseeded starts, lists, labels from 1, four neighbours and a box smoother.
"""

import numpy as np
from scipy import ndimage
from skimage.color import rgb2lab


def smoothing(img):
    return ndimage.uniform_filter(img.astype(float), (5, 5, 1))


def RGBtoLab(img):
    return rgb2lab(img)


def k_means_clustering(data, k):
    centers = data[np.random.default_rng().choice(len(data), k, replace=False)] * 1.0
    for _ in range(50):
        labels = np.argmin([((data - c) ** 2).sum(axis=1) for c in centers], axis=0)
        for j in set(labels):
            centers[j] = data[labels == j].mean(axis=0)
    return labels.tolist(), centers


def get_bin_seeds(data, bin_size, min_bin_freq=1):
    bins = {}
    for key in map(tuple, np.round(data / bin_size).tolist()):
        bins[key] = bins.get(key, 0) + 1
    return [[x * bin_size for x in key] for key in bins if bins[key] >= min_bin_freq]


def mean_shift_single_seed(start_seed, data, nbrs, max_iter):
    mean = start_seed
    for _ in range(max_iter):
        inside = data[((data - mean) ** 2).sum(axis=1) <= nbrs.radius**2]
        old, mean = mean, inside.mean(axis=0)
        if abs(mean - old).max() < 0.001:
            break
    return tuple(mean), len(inside)


def mean_shift_clustering(data, bandwidth=0.7, min_bin_freq=5, max_iter=300):
    nbrs, kept = type("Window", (), {"radius": bandwidth}), []
    seeds = get_bin_seeds(data, bandwidth, min_bin_freq)
    peaks = dict(mean_shift_single_seed(seed, data, nbrs, max_iter) for seed in seeds)
    for peak in sorted(peaks, key=peaks.get, reverse=True):
        if all(np.linalg.norm(np.subtract(peak, other)) > bandwidth for other in kept):
            kept.append(peak)
    return np.argmin([((data - peak) ** 2).sum(axis=1) for peak in kept], axis=0)[:, None], kept


def k_means_segmentation(img, k):
    return k_means_clustering(img.reshape(-1, 3), k)


def mean_shift_segmentation(img, b):
    return mean_shift_clustering(img.reshape(-1, 3), b)


def until_still(I, iter, J, means, relabel):
    while iter != 0:
        old, J, iter = J, relabel(J, means) + 1, iter - 1
        means = np.array([I[c == J].mean() for c in range(1, len(means) + 1)])
        if iter < 0 and np.array_equal(old, J):
            break
    return J, means[J - 1], means


def segKmeans(I, iter, means, ncov=1):
    return until_still(I, iter, None, means, lambda J, m: ((I[..., None] - m) ** 2).argmin(axis=2))


def segICM(I, iter, lam, means, ncov=1):
    def sweep(J, means):
        J = np.pad(J, 1)
        for y, x in np.ndindex(I.shape):
            near = J[y, x + 1], J[y + 2, x + 1], J[y + 1, x], J[y + 1, x + 2]
            agree = np.bincount(near, minlength=len(means) + 1)[1:]
            J[y + 1, x + 1] = 1 + np.argmin((I[y, x] - means) ** 2 / ncov - 2 * lam * agree)
        return J[1:-1, 1:-1] - 1

    return until_still(I, iter, *segKmeans(I, -1, means)[::2], sweep)


def segBayes(I, iter, means, stdvs=1):
    P = np.ones((*I.shape, len(means)))

    def relax(J, means):
        P[:] *= np.exp(-0.5 * ((I[..., None] - means) / stdvs) ** 2) / stdvs
        P[:] = ndimage.uniform_filter(P / P.sum(axis=2, keepdims=True), (3, 3, 1)) + 1e-12
        return P.argmax(axis=2)

    return until_still(I, iter, None, means, relax)
