"""Gaussian blur as two banded matrix products, which BLAS does quicker than a filter can."""

from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ..arguments import Array
from .threads import BLOCK, blocks, in_parallel


def gaussian_taps(sigma: float, radius: int | None = None) -> Array:
    """Return a Gaussian's weights, which add up to 1. By default they reach to 4σ."""
    radius = int(4 * sigma + 0.5) if radius is None else radius
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / (sigma or 1)) ** 2)
    return taps / taps.sum()


class Blur:
    """Blurs `(C, H, W)` planes of one size, a strip of rows at a time.

    `edge` is as in `np.pad`: "reflect" does not repeat the edge pixel, and "symmetric" does.
    """

    def __init__(
        self, taps: Array, shape: tuple[int, ...], edge: Literal["reflect", "symmetric"]
    ) -> None:
        self.taps, self.radius, (self.height, self.width) = taps, len(taps) // 2, shape
        r, tile = self.radius, max(8, self.radius)
        self.band = np.zeros((tile + 2 * r, tile), taps.dtype)  # blurs `tile` columns at once
        for column in range(tile):
            self.band[column : column + len(taps), column] = taps
        self.rows = np.pad(np.arange(self.height), r, edge)
        columns = np.pad(np.arange(self.width), (r, r + -self.width % tile), edge)
        self.rim = np.r_[:r, r + self.width : len(columns)]
        self.rim_source = columns[self.rim] + r

    def strips(self, planes: int) -> list[slice]:
        """Cut the rows into strips that fit the cache, yet are tall beside their overlap."""
        return blocks(self.height, 1, max(8 * self.radius, 2 * BLOCK // (planes * self.width), 1))

    def sources(self, strip: slice) -> Array | slice:
        """Return the rows of the image that a strip of the result is made from."""
        if self.radius <= strip.start and strip.stop + self.radius <= self.height:
            return slice(strip.start - self.radius, strip.stop + self.radius)
        return self.rows[strip.start : strip.stop + 2 * self.radius]

    def __call__(self, block: Array) -> Array:
        """Return a strip of the blurred planes, given `block`, their rows `sources(strip)`."""
        block = np.ascontiguousarray(block, self.taps.dtype)
        (reach, tile), r = self.band.shape, self.radius
        planes, height = len(block), block.shape[1] - 2 * r
        # Down the columns: each new row is the taps times a window of rows.
        wide = np.empty((planes, height, self.width + len(self.rim)), block.dtype)
        p, y, x = block.strides
        windows = as_strided(block, (planes, height, 2 * r + 1, self.width), (p, y, y, x))
        np.matmul(self.taps, windows, out=wide[..., r : r + self.width])
        wide[..., self.rim] = wide[..., self.rim_source]
        # Along the rows: each new tile of columns is a window of columns times the band.
        tiles = (wide.shape[2] - 2 * r) // tile
        p, y, x = wide.strides
        windows = as_strided(wide, (planes, tiles, height, reach), (p, tile * x, y, x))
        result = np.empty((planes, height, tiles, tile), block.dtype)
        np.matmul(windows, self.band, out=result.swapaxes(1, 2))
        return result.reshape(planes, height, -1)[..., : self.width]


def blur_float32(planes: Array, taps: Array) -> Array:
    """Blur `(C, H, W)` planes in float32, repeating the edge pixel."""
    blur = Blur(taps.astype(np.float32), planes.shape[1:], "symmetric")
    return np.hstack([blur(planes[:, blur.sources(strip)]) for strip in blur.strips(len(planes))])


def blur_image(image: Array, taps: Array) -> Array:
    """Blur an `(H, W)` or `(H, W, C)` image in its own dtype, without repeating the edge pixel."""
    if image.dtype == np.uint8:  # taps in 256ths, which float32 multiplies and adds exactly
        taps = np.diff(np.rint(taps.cumsum() * 256), prepend=0).astype(np.float32) / 256
    result, blur = np.empty(image.shape, image.dtype), Blur(taps, image.shape[:2], "reflect")
    source, target = (np.atleast_3d(a).transpose(2, 0, 1) for a in (image, result))

    def fill(strip: slice) -> None:
        block = np.ascontiguousarray(source[:, blur.sources(strip)])
        smooth = blur(block)
        if image.dtype.kind != "f":
            smooth = np.floor(smooth + 0.5)
        if image.dtype != np.uint8:  # rounding must neither leave the range nor wrap around
            low, high = block.min((1, 2), keepdims=True), block.max((1, 2), keepdims=True)
            smooth.clip(low, high, out=smooth)
        if image.dtype.kind in "iu" and image.itemsize == 8:  # float64 cannot hold the extremes
            with np.errstate(invalid="ignore"):
                smooth = np.where(smooth >= high, high, np.maximum(smooth.astype(low.dtype), low))
        for plane, values in zip(target, smooth, strict=True):
            plane[strip] = values

    in_parallel(fill, blur.strips(len(source) * taps.itemsize // 4))
    return result
