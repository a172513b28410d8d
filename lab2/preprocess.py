"""From a picture to the numbers that get clustered: smoothing, Lab colour, pixel features."""

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from ._fast import blur_float32, blur_image, gaussian_taps, map_rows
from .arguments import (
    MAX_PIXELS,
    TINY,
    Array,
    as_array,
    as_choice,
    as_count,
    as_image,
    as_number,
    check_size,
)

SPACES = ("rgb", "lab", "ab", "grey")
RGB_TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
D65_WHITE = np.array([0.95047, 1.0, 1.08883])


def smoothing(img: ArrayLike, *, size: int = 5, sigma: float = 5) -> Array:
    """Blur each channel with a Gaussian, mirroring the image at its edges.

    Parameters
    ----------
    img : (H, W) or (H, W, C) array
    size : odd int
        The width of the kernel, in pixels.
    sigma : float
        The Gaussian's standard deviation. Raising it blurs more, until `size` cuts it off.

    Returns
    -------
    array
        In the shape and dtype of `img`. For uint8 it equals `cv2.GaussianBlur` bit for bit.

    Examples
    --------
    >>> smoothing(np.array([[0, 0, 0, 255, 0, 0, 0]], np.uint8)).tolist()
    [[0, 49, 52, 54, 52, 49, 0]]
    """
    image, size = as_image(img), as_count(size, "size", 1, 1001)
    if size % 2 == 0:
        raise ValueError(f"size must be odd, so that the kernel has a centre, not {size}.")
    return blur_image(image, gaussian_taps(as_number(sigma, "sigma", TINY), size // 2))


def blur_planes(planes: Array, sigma: float) -> Array:
    """Blur `(C, H, W)` planes with a whole Gaussian, in float32. It checks nothing."""
    return blur_float32(planes, gaussian_taps(sigma))


def white_level(image: Array) -> int:
    """Return the value of white: 65535 for uint16, 255 for other integers, 1 for floats."""
    if image.dtype.kind in "bf":
        white, low, high = 1, -0.5, 1.5  # resizing and sharpening overshoot a little
        advice = "Floats must span 0 to 1: divide by 255"
    else:
        high = white = 65535 if image.dtype.kind == "u" and image.itemsize == 2 else 255
        low, advice = 0, "Integers must span 0 to 255: convert 16-bit data to uint16"
    if image.dtype != np.uint8 and (image.min() < low or image.max() > high):
        raise ValueError(f"img runs from {image.min():g} to {image.max():g}. {advice}.")
    return white


def _linear_light(srgb: Array) -> Array:
    curve = ((np.maximum(srgb, 0.04045) + 0.055) / 1.055) ** 2.4
    return np.where(srgb > 0.04045, curve, srgb / 12.92)


def RGBtoLab(img: ArrayLike) -> Array:
    """Convert sRGB to CIE L*a*b*, where distance follows the difference that people see.

    Parameters
    ----------
    img : (..., 3) array, or a grey (H, W) image
        uint16 spans 0 to 65535, other integers 0 to 255, and floats 0 to 1.

    Returns
    -------
    (..., 3) float array
        Lightness from 0 to 100, green to red, and blue to yellow.

    Examples
    --------
    >>> RGBtoLab([255, 0, 0]).round().tolist()
    [53.0, 80.0, 67.0]
    """
    image = as_array(img, "img")
    if image.shape[-1:] != (3,):
        image = as_rgb(as_image(image))
    check_size("The number of pixels in img", image.size // 3, MAX_PIXELS, "Shrink it first.")
    white, dtype = white_level(image), np.float32 if image.dtype == np.float32 else float
    to_xyz = (RGB_TO_XYZ / D65_WHITE[:, None]).T.astype(dtype)
    to_lab = np.array([[0, 500, 0], [116, -500, 200], [0, 0, -200]], dtype)
    levels = _linear_light(np.arange(white + 1) / white)

    def convert(rgb: Array) -> Array:
        # 1. Undo sRGB's gamma. For integers, each level's amount of light is in a table.
        floats = image.dtype.kind == "f"
        light = _linear_light(rgb.astype(dtype)) if floats else levels.take(rgb.astype(np.intp))
        # 2. Mix the light into XYZ, as shares of white.
        xyz = light @ to_xyz
        # 3. Compress those as the eye does, and take differences.
        root, dark = np.cbrt(xyz), np.flatnonzero(xyz <= 0.008856)
        root.ravel()[dark] = 7.787 * xyz.take(dark) + 16 / 116
        root -= 16 / 116
        return root @ to_lab

    return map_rows(convert, image.reshape(-1, 3), dtype).reshape(image.shape)


def as_rgb(image: Array) -> Array:
    """View a grey or RGB image as `(H, W, 3)`."""
    if np.atleast_3d(image).shape[2] not in (1, 3):
        raise ValueError(
            f"img must be RGB (H, W, 3) or grey (H, W), not {image.shape}. "
            "load_image reads a file with transparency as RGB."
        )
    return np.broadcast_to(np.atleast_3d(image), (*image.shape[:2], 3))


def pixel_features(img: ArrayLike, space: str = "rgb", *, position: float = 0) -> Array:
    """Describe each pixel by its colour and, if wanted, by where it is.

    Parameters
    ----------
    img : (H, W, 3) or (H, W) array
    space : "rgb", "lab", "ab" or "grey"
        RGB and grey run from 0 to 255. "ab" is Lab without lightness, so it sees less shading.
    position : float
        Above 0, add row and column as features, scaled so that the picture's longer side
        measures this many colour units. Raising it makes clusters more compact.

    Returns
    -------
    (H, W, C) array, or (H, W) for grey without position

    Examples
    --------
    >>> pixel_features([[10, 20]], "grey", position=100).tolist()
    [[[10.0, 0.0, 0.0], [20.0, 0.0, 50.0]]]
    """
    rgb, space = as_rgb(as_image(img)), as_choice(space, "space", SPACES)
    position = as_number(position, "position")
    if space in ("lab", "ab"):
        features = RGBtoLab(rgb)[..., int(space == "ab") :]
    elif (white := white_level(rgb)) == 255:
        features = rgb.astype(np.uint8)
    else:
        features = rgb.astype(float) * (255 / white)
    if space == "grey":  # Rec. 601 luma; 8-bit pictures stay 8-bit
        luma = sum(features[..., c] * np.int32(w) for c, w in enumerate((299, 587, 114)))
        features = (
            np.asarray((luma + 500) // 1000, np.uint8) if white == 255 else np.asarray(luma / 1000)
        )
    if position:
        place = np.indices(rgb.shape[:2]) * (position / max(rgb.shape[:2]))
        features = np.dstack([features, *place])
    return features


def shrink(img: ArrayLike, pixels: int = 125_000) -> Array:
    """Return `img` if it has at most this many pixels, or else a smaller copy, by averaging.

    Examples
    --------
    >>> shrink(np.full((40, 60), 7), 600).shape
    (20, 30)
    """
    image, pixels = as_image(img), as_count(pixels, "pixels")
    height, width = image.shape[:2]
    if height * width <= pixels:
        return image
    rows = min(max(1, int(height * np.sqrt(pixels / (height * width)))), pixels)
    return resize(image, (rows, min(width, pixels // rows)))


def resize(image: Array, shape: tuple[int, int]) -> Array:
    """Resample an image to `(height, width)`, in its own dtype."""
    if image.shape[:2] == shape:
        return image
    # Boxes average when shrinking, and keep edges sharp when enlarging a great deal.
    smooth = 1 < shape[0] / len(image) <= 4
    method = Image.Resampling.BICUBIC if smooth else Image.Resampling.BOX
    kind = np.uint8 if image.dtype == np.uint8 else np.float32
    planes = (Image.fromarray(p.astype(kind)) for p in np.atleast_3d(image).transpose(2, 0, 1))
    result = np.dstack([np.asarray(plane.resize(shape[::-1], method)) for plane in planes])
    if kind is np.float32:
        result = (result if image.dtype.kind == "f" else np.rint(result)).clip(
            image.min(), image.max()
        )
    return result.astype(image.dtype).reshape(*shape, *image.shape[2:])
