"""Decode TIFF and 16-bit PNG files whole, and scale their samples to 8 bits."""

from typing import IO

import numpy as np
from PIL import Image

from ..arguments import MAX_PIXELS, MAX_VALUES, Array
from ..outliers import as_bytes, usual_range
from .files import Unreadable

ORIENTATION, PROFILE = 274, 34675  # TIFF's tags
WHITE_IS_0, BLACK_IS_0, RGB, CMYK = 0, 1, 2, 5  # its kinds of colour
PREMULTIPLIED, STRAIGHT = 1, 2  # its kinds of alpha
WHITES = [2**bits - 1 for bits in (8, 10, 12, 14, 16)]
TOO_LARGE = f"it has more than the limit of {MAX_PIXELS:,} pixels. Save a smaller copy."


def decode_tiff(file: IO[bytes]) -> Image.Image | None:
    """Return a TIFF's picture, or None for 8-bit palette, YCbCr or Lab, which Pillow converts."""
    import tifffile

    pages = tifffile.TiffFile(file).pages
    page = next((page for page in (p.aspage() for p in pages) if not page.is_reduced), pages.first)
    kind, bits, count = page.photometric, np.max(page.bitspersample), page.samplesperpixel
    if page.imagewidth * page.imagelength > MAX_PIXELS or page.size > MAX_VALUES:
        raise Unreadable(TOO_LARGE)
    if page.is_reduced and page.subifds:
        raise Unreadable("it is a camera's raw file, with only a preview. Export it as a TIFF.")
    if kind not in (WHITE_IS_0, BLACK_IS_0, RGB, CMYK):
        if bits > 8:
            name = getattr(kind, "name", kind)
            raise Unreadable(f"it is a {bits}-bit {name} TIFF. Save it as RGB or grey.")
        return None
    samples = np.moveaxis(page.asarray(squeeze=False)[:, 0], 0, -1).reshape(*page.shaped[2:4], -1)
    if samples.dtype.kind == "c":
        raise Unreadable("it holds complex numbers. Save their magnitude.")

    # Bands after the colours are alpha only if the file says so, or says nothing of a fourth.
    extras = page.extrasamples or [STRAIGHT] * (kind == RGB and count == 4)
    alphas = [(count - len(extras) + i, extra) for i, extra in enumerate(extras) if extra]
    bands = alphas[0][0] if alphas else count
    colour = samples[..., : 4 if kind == CMYK else 3 if bands >= 3 else 1]
    most = 2 ** int(bits) - 1 if samples.dtype.kind in "bu" else None
    alpha = _opacity(samples[..., alphas[0][0]], most) if alphas else None
    if alpha is not None and alphas[0][1] == PREMULTIPLIED:
        colour = colour / np.maximum(alpha, 1e-6)[..., None]
    if isinstance(page.bitspersample, tuple):  # such as 5, 6, 5, which tifffile widens
        most = np.iinfo(samples.dtype).max
    stated = most and (bits < 16 or kind == CMYK)  # no camera fills just a part of these
    levels = as_bytes(colour, *((0, most) if most and stated else _black_and_white(colour)))
    picture = _picture(255 - levels if kind == WHITE_IS_0 else levels, alpha)
    picture.info["icc_profile"] = page.tags.valueof(PROFILE)
    picture.getexif()[ORIENTATION] = int(page.tags.valueof(ORIENTATION, 1))
    return picture


def decode_png16(file: IO[bytes], header: Image.Image) -> Image.Image:
    """Return a 16-bit PNG's picture, with the profile and orientation in Pillow's `header`."""
    import imagecodecs

    orientation = header.getexif().get(ORIENTATION, 1)
    file.seek(0)
    samples = np.atleast_3d(imagecodecs.png_decode(file.read()))
    alpha = _opacity(samples[..., -1], 65535) if samples.shape[2] in (2, 4) else None
    picture = from_samples(samples[..., : 3 if samples.shape[2] >= 3 else 1], alpha)
    picture.info["icc_profile"] = header.info.get("icc_profile")
    picture.getexif()[ORIENTATION] = orientation
    return picture


def from_samples(samples: Array, alpha: Array | None = None) -> Image.Image:
    """Return the 8-bit picture of grey or RGB samples whose scale is not known."""
    return _picture(as_bytes(np.atleast_3d(samples), *_black_and_white(samples)), alpha)


def _picture(levels: Array, alpha: Array | None) -> Image.Image:
    mode = {1: "L", 3: "RGB", 4: "CMYK"}[levels.shape[2]]
    picture = Image.frombytes(mode, levels.shape[1::-1], levels)
    if alpha is not None:
        picture = picture.convert("RGB") if mode == "CMYK" else picture
        picture.putalpha(Image.fromarray(as_bytes(alpha, 0, 1)))
    return picture


def _opacity(alpha: Array, most: int | None) -> Array:
    """Scale alpha to 0–1. If it tops out at the white of fewer bits, that is opaque."""
    top = alpha.max()
    return alpha / np.float32(top if top in WHITES else most or max(top, 1))


def _black_and_white(samples: Array) -> tuple[float, float]:
    """Return the values that stand for black and white. A few odd samples have no say."""
    if not np.isfinite([samples.min(), samples.max()]).all():
        raise Unreadable("it holds NaN or infinity. Replace those pixels and save it again.")
    low, high = usual_range(samples, trim=2e-4)
    floats = samples.dtype.kind == "f"
    if floats and low >= -0.5 and high <= 1.5:
        return 0, 1
    if low < 0 and samples.dtype == np.int8:
        return -128, 127
    if low < 0 or high > WHITES[-1] or (floats and high < 32):  # no usual scale fits, so stretch
        slack = np.float64(high - low) / 4
        near = samples[(samples >= low - slack) & (samples <= high + slack)]
        return float(near.min()), float(near.max())
    if high > 255 and not (samples % 257).any():  # 8 bits spread over 16, however dark
        return 0, 65535
    return 0, next(white for white in WHITES if high < white + 1)
