"""Each method in its plain whole-array form: the tests' oracle and the benchmarks' baseline."""

import numpy as np
from scipy import ndimage

RING = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)


def prepare(image, means):
    image = np.atleast_3d(np.asarray(image, float))
    return image, np.array(means, float).reshape(-1, image.shape[2])


def costs(image, means, ncov):
    k, c = means.shape
    ncov = np.asarray(ncov, float)
    if ncov.ndim < 2:
        pairs = zip(means, np.broadcast_to(ncov, k), strict=True)
        return np.stack([((image - m) ** 2).sum(axis=2) / v for m, v in pairs])
    pairs = zip(means, np.linalg.inv(np.broadcast_to(ncov, (k, c, c))), strict=True)
    return np.stack([((image - m) @ p * (image - m)).sum(axis=2) for m, p in pairs])


def averages(image, labels, means):
    members = [image[labels == j] for j in range(len(means))]
    return np.array([x.mean(axis=0) if len(x) else m for x, m in zip(members, means, strict=True)])


def ties(cost):
    """Mark the least costs, allowing for rounding."""
    return cost <= cost.min(axis=0) * (1 + 1e-10)


def kmeans(image, passes, means, ncov=1):
    image, means = prepare(image, means)
    labels = ties(costs(image, means, ncov)).argmax(axis=0)
    for done in range(passes if passes >= 0 else 10_000):
        if done:
            old, labels = labels, ties(costs(image, means, ncov)).argmax(axis=0)
            if (old == labels).all():
                break
        means = averages(image, labels, means)
    return labels, means


def icm(image, passes, lam, means, ncov=1):
    image, means = prepare(image, means)
    return icm_passes(image, passes, lam, *kmeans(image, -1, means, ncov), ncov)


def icm_passes(image, passes, lam, labels, means, ncov=1):
    labels = labels.copy()
    for _ in range(passes if passes >= 0 else 10_000):
        old, data = labels.copy(), costs(image, means, ncov)
        for y, x in np.ndindex(2, 2):
            others = (labels != np.arange(len(means))[:, None, None]).view(np.uint8)
            against = ndimage.convolve(others, RING[None], mode="constant")[:, y::2, x::2]
            least = ties(data[:, y::2, x::2] + float(lam) * against)
            now = labels[y::2, x::2]
            now[:] = np.where(np.take_along_axis(least, now[None], 0)[0], now, least.argmax(0))
        means = averages(image, labels, means)
        if (old == labels).all():
            break
    return labels, means


def icm_energy(image, labels, means, lam, ncov=1):
    data = costs(*prepare(image, means), ncov)
    others = (labels != np.arange(len(data))[:, None, None]).astype(float)
    against = ndimage.convolve(others, RING[None], mode="constant")
    return np.take_along_axis(data + lam / 2 * against, labels[None], 0).sum()


def bayes(image, passes, means, stdvs=1, lam=0.5, fixed_stdvs=False):
    image, means = prepare(image, means)
    stdvs = np.ones_like(means) * np.reshape(stdvs, (len(stdvs) if np.ndim(stdvs) else 1, -1))
    floor, sigma = 1e-4 * (np.ptp(image, axis=(0, 1)).max() or stdvs.min()), np.sqrt(2 * lam)
    p = np.ones((len(means), *image.shape[:2]))
    for _ in range(passes):
        pairs = zip(means, stdvs, strict=True)
        log = np.stack([-0.5 * (((image - m) / s) ** 2).sum(2) - np.log(s).sum() for m, s in pairs])
        log += np.log(np.maximum(p, 1e-300))
        p = np.exp(log - log.max(axis=0))
        p = ndimage.gaussian_filter(p / p.sum(axis=0), (0, sigma, sigma))
        p /= p.sum(axis=0)
        labels = p.argmax(axis=0)
        for j in range(len(means)):
            if len(members := image[labels == j]) >= 2:
                means[j] = members.mean(axis=0)
                if not fixed_stdvs:
                    stdvs[j] = np.maximum(members.std(axis=0), floor)
    return labels, means, stdvs


def climb(seed, data, bandwidth, max_iter=300):
    def window(centre):
        return data[np.linalg.norm(data - centre, axis=1) <= bandwidth * (1 + 1e-9)]

    for _ in range(max_iter if len(window(seed)) else 0):
        old, seed = seed, window(seed).mean(axis=0)
        if np.linalg.norm(seed - old) <= 1e-3 * bandwidth:
            break
    return seed, len(window(seed))


def mean_shift(data, bandwidth, min_bin_freq=1, max_iter=300):
    data = np.asarray(data, float).reshape(len(data), -1)
    bins, counts = np.unique(np.round(data / bandwidth), axis=0, return_counts=True)
    peaks, kept = [], []
    for seed in bins[counts >= min_bin_freq] * bandwidth:
        gaps = np.linalg.norm(data - seed, axis=1)
        start = seed if gaps.min() <= bandwidth else data[gaps.argmin()]
        peaks.append(climb(start, data, bandwidth, max_iter))
    for peak, _ in sorted(peaks, key=lambda p: (p[1], *p[0].round(7)), reverse=True):
        if all(np.linalg.norm(peak - other) >= bandwidth * (1 - 1e-9) for other in kept):
            kept.append(peak)
    gaps = np.linalg.norm(data - np.array(kept)[:, None], axis=2)
    return ties(gaps).argmax(axis=0), np.array(kept)
