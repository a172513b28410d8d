"""What region merging knows about each pixel: its class, colour, texture and edge strength."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from ..arguments import Array, pixel_rows
from ..bayes import segBayes
from ..icm import segICM
from ..kmeans import k_means_clustering
from ..meanshift import mean_shift_clustering
from ..preprocess import RGBtoLab, as_rgb, blur_planes, resize
from .enlarging import resample

METHODS = ("kmeans", "meanshift", "icm", "bayes", "grid")
WORKING_PIXELS = 481 * 321  # every picture is measured at this size, so its own matters little
CLASSES, COLOURS, TEXTONS = 16, 32, 24


@dataclass(frozen=True)
class Measures:
    """Maps of one picture, all of one shape."""

    lab: Array  # lightly blurred, with a* and b* doubled
    classes: Array  # the clustering whose connected components get merged
    colours: Array  # which of the picture's typical colours each pixel has
    textons: Array  # which of its typical textures
    grains: Array  # the same, by direction and scale alone, however faint
    gradient: Array  # how sharply the colour changes, for its lightness
    contrast: Array  # how sharply the mix of colours and textons changes


def _strongest(values: Array, shape: tuple[int, ...]) -> Array:
    """Shrink a map of edge strength. Where sampling would miss the edges, keep the maxima."""
    for axis, new in enumerate(shape):
        if (old := values.shape[axis]) > 4 * new:
            values = np.maximum.reduceat(values, np.arange(new) * old // new, axis)
    return resample(values, shape)


def _sample(features: Array) -> Array:
    return pixel_rows(features[2::5, 2::5])


def _centres(features: Array, k: int) -> Array:
    """Fit at most k centres to every 25th pixel, which is plenty."""
    rows = _sample(features)
    if len(np.unique(rows[:, 0])) < k:
        k = min(k, len(np.unique(rows, axis=0)))
    return k_means_clustering(rows, k, max_iter=15)[1]


def _nearest(features: Array, centres: Array) -> Array:
    """Label each pixel by its nearest centre. |x|² is the same for all, so it is left out."""
    across, rest = (-2 * centres.T).astype(np.float32), (centres**2).sum(axis=1).astype(np.float32)
    strips = np.array_split(features, max(1, features[..., 0].size // 2000))  # to fit the cache
    return np.vstack([(strip @ across + rest).argmin(axis=2) for strip in strips])


def _cluster(lab: Array, method: str) -> Array:
    if method == "grid":
        squares = np.indices(lab.shape[:2]) // 16
        return np.asarray(squares.sum(axis=0) % 2)
    if method == "meanshift":
        return _nearest(lab, mean_shift_clustering(_sample(lab), 5)[1])
    centres = _centres(lab, CLASSES)
    if method == "icm":
        return segICM(lab, 3, 10, centres)[0]
    return segBayes(lab, 3, centres, 5)[0] if method == "bayes" else _nearest(lab, centres)


def _words(features: Array, k: int) -> Array:
    return _nearest(features, _centres(features, k))


def _slope(planes: Array) -> Array:
    """Return the size of the gradient, over all the planes."""
    return np.sqrt(sum(np.einsum("chw,chw->hw", d, d) for d in np.gradient(planes, axis=(1, 2))))


def _texture(light: Array) -> Array:
    """Measure the local energy of lightness in four directions and three sizes of spot."""
    fine, *coarser = (blur_planes(light[None], sigma)[0] for sigma in (0.7, 1, 2, 4))
    dy, dx = np.gradient(fine)
    spots = np.diff([light, *coarser], axis=0)
    return np.sqrt(blur_planes(np.abs([dy, dx, 0.7 * (dx + dy), 0.7 * (dx - dy), *spots]), 1.5))


def _mix_slope(words: Array) -> Array:
    """Return how fast the local histogram of `words` changes, measured in cells of 3×3 pixels."""
    y, x = np.arange(len(words))[:, None], np.arange(words.shape[1])
    shape = words.max() + 1, y.max() // 3 + 1, x.max() // 3 + 1
    cell = (words * shape[1] + y // 3) * shape[2] + x // 3
    mix = blur_planes(np.bincount(cell.ravel(), minlength=np.prod(shape)).reshape(shape), 2.5)
    return _slope(np.sqrt(mix / mix.sum(axis=0)))[y // 3, x // 3]


def measure(image: Array, method: str) -> Measures:
    """Measure an 8-bit RGB or grey picture at the working size."""
    rgb = as_rgb(image)
    sides = np.multiply(rgb.shape[:2], np.sqrt(WORKING_PIXELS / rgb[..., 0].size))
    height, width = sides.round().clip(6, WORKING_PIXELS // 6).astype(int).tolist()
    lab = (RGBtoLab(resize(rgb, (height, width))) * [1, 2, 2]).astype(np.float32)
    if np.abs(lab[..., 1:]).max() < 2:  # grey: lightness has to make up for the missing colour
        lab[..., 0] *= 2

    def of_texture() -> tuple[Array, Array]:
        texture = _texture(lab[..., 0]).transpose(1, 2, 0)
        grain = texture / np.sqrt(np.einsum("hwc,hwc->hw", texture, texture) + 0.3)[..., None]
        return _words(texture, TEXTONS), _words(grain, TEXTONS)

    with ThreadPoolExecutor(1) as beside:  # texture, while this thread does colour
        textured, smooth = beside.submit(of_texture), blur_planes(lab.transpose(2, 0, 1), 1)
        colours, blurred = _words(lab, COLOURS), smooth.transpose(1, 2, 0)
        classes, colour_change = _cluster(blurred, method), _mix_slope(colours)
        gradient = _slope(smooth) * (70 / (20 + smooth[0].clip(0))) ** 0.4  # dark edges count more
        textons, grains = textured.result()
    labels = blurred, classes, colours, textons, grains
    contrast = np.hypot(colour_change, _mix_slope(textons))
    # Merge on a grid no finer than the picture, so that regions stay connected at its own size.
    grid = min(height, len(rgb)), min(width, rgb.shape[1])
    return Measures(
        *(resample(m, grid) for m in labels),
        *(_strongest(m, grid) for m in (gradient, contrast)),
    )
