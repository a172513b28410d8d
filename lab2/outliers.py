"""Tell a hot pixel or a fill value from the picture, so that it sets no scale."""

import numpy as np

from .arguments import Array

REACH = 10  # an outlier lies this many times the picture's range beyond that range


def scattered(rows: Array, count: int) -> Array:
    """Return at most `count` rows from all over, in steps that keep time with no image's width."""
    return rows[np.arange(min(len(rows), count)) * 2654435761 % max(len(rows), 1)]


def fences(rows: Array) -> tuple[Array, Array]:
    """Return, for each channel of `(n, d)` pixels, the values beyond which one is an outlier.

    The picture's range leaves out a thousandth of the values at each end, which may be hot
    pixels, or else the one least and the one greatest level, which may fill a large area.
    """
    sample = scattered(rows, 10_000).astype(float)
    middle = np.median(sample, axis=0)
    values, low, high = np.sort(sample - middle, axis=None), -np.inf, np.inf
    few = len(values) // 1000
    for core in values[few : len(values) - few], np.unique(values)[1:-1]:
        if len(core) and (reach := REACH * (core[-1] - core[0])):
            low, high = max(low, core[0] - reach), min(high, core[-1] + reach)
    return middle + low, middle + high


def usual_range(samples: Array, trim: float = 0) -> tuple[float, float]:
    """Return the least and greatest samples but for outliers, less a share `trim` at each end."""
    (low,), (high,) = fences(samples.reshape(-1, 1))
    if samples.min() < low or samples.max() > high:
        samples = samples[(samples >= low) & (samples <= high)]
    if trim:
        values = np.sort(scattered(samples.ravel(), 100_000))
        few = int(len(values) * trim)
        if values[few] < values[-1 - few]:
            return float(values[few]), float(values[-1 - few])
    return float(samples.min()), float(samples.max())


def as_bytes(samples: Array, black: float, white: float) -> Array:
    """Scale samples so that `black` is 0 and `white` is 255, and clip the rest."""
    levels, gain = np.empty(samples.shape, np.uint8), 255 / (white - black or 1)
    step = max(1, 2**16 // samples[0].size)
    for top in range(0, len(samples), step):
        part = (samples[top : top + step] - np.float64(black)) * gain
        levels[top : top + step] = (part + 0.5001).clip(0, 255)  # a half rounds up in any units
    return levels


def stretched(image: Array) -> Array:
    """Return the same 8-bit levels for a picture, whatever its type, units and exposure."""
    return as_bytes(image, *usual_range(image, trim=1e-3))
