"""Read a picture file as a viewer would show it."""

import io
import sys
from contextlib import suppress
from typing import IO

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from ..arguments import MAX_PIXELS, Array
from .files import Source, Unreadable, reading

BITS, PHOTOMETRIC, ORIENTATION, PLANAR, PROFILE = 258, 262, 274, 284, 34675  # TIFF tags
TOO_LARGE = f"it has more than the limit of {MAX_PIXELS:,} pixels. Save a smaller copy."


def load_image(path: Source) -> Array:
    """Read a picture as a writable `(H, W, 3)` uint8 sRGB array.

    The picture comes upright, over white, and in sRGB whatever its profile. Of several frames,
    the first is read. Deeper samples are scaled to 8 bits, as `docs/limits.md` describes.

    Examples
    --------
    >>> file = io.BytesIO()  # a path will do too
    >>> Image.new("L", (2, 1), 9).save(file, "png")
    >>> load_image(file).tolist()
    [[[9, 9, 9], [9, 9, 9]]]
    """
    with suppress(ImportError):  # only HEIC needs the plugin
        import pillow_heif

        pillow_heif.register_heif_opener()
    with reading(path) as file:
        try:
            picture = _decode(file)
        except Image.DecompressionBombError:
            raise Unreadable(TOO_LARGE) from None
        except UnidentifiedImageError:
            picture = _decode_rare_tiff(file)
        return np.array(_over_white(picture))


def _decode(file: IO[bytes]) -> Image.Image:
    """Decode to an upright picture of 8 bits a sample."""
    picture = Image.open(file)
    if picture.width * picture.height > MAX_PIXELS:
        raise Unreadable(TOO_LARGE)
    tags = getattr(picture, "tag_v2", {})
    if max(tags.get(BITS, [8])) > 8 and (tags.get(PLANAR) == 2 or tags.get(PHOTOMETRIC) == 0):
        return _decode_rare_tiff(file)
    layouts = [t.args[0] if isinstance(t.args, tuple) and t.args else t.args for t in picture.tile]
    ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode[0] in "IF":
        return _from_samples(np.asarray(picture), picture.info)
    if layouts and str(layouts[0]).startswith(("RGB;16", "RGBA;16", "RGBX;16")):
        samples = np.asarray(picture).astype(np.uint16) << 8 | _low_bytes(file, str(layouts[0]))
        return _from_samples(samples, picture.info)
    return picture


def _low_bytes(file: IO[bytes], layout: str) -> Array:
    """Read the bytes of 16-bit colour that Pillow drops, by claiming the other byte order."""
    big = layout.endswith("B") or (layout.endswith("N") and sys.byteorder == "big")
    other, picture = layout[:-1] + ("L" if big else "B"), Image.open(file)
    picture.tile = [
        t._replace(args=(other, *t.args[1:]) if isinstance(t.args, tuple) else other)
        for t in picture.tile
    ]
    ImageOps.exif_transpose(picture, in_place=True)
    return np.asarray(picture)


def _decode_rare_tiff(file: IO[bytes]) -> Image.Image:
    """Decode the TIFFs that Pillow cannot: float colour, and deep ones in planes or negative."""
    file.seek(0)
    head = file.read(12)
    if b"ftyphei" in head and "pillow_heif" not in sys.modules:
        raise Unreadable("HEIC needs a plugin. Run: pip install pillow-heif")
    if head[:2] not in (b"II", b"MM"):
        raise Unreadable("it is not a picture in a known format, or its start is damaged.")
    import tifffile

    file.seek(0)
    page = tifffile.TiffFile(file).pages.first
    if page.imagewidth * page.imagelength > MAX_PIXELS:
        raise Unreadable(TOO_LARGE)
    samples = page.asarray()
    samples = np.moveaxis(samples, 0, -1) if page.axes[0] == "S" else samples
    picture = _from_samples(samples, {"icc_profile": page.tags.valueof(PROFILE)})
    if page.photometric == 0:  # 0 is white
        picture = ImageOps.invert(picture)
    picture.getexif()[ORIENTATION] = int(page.tags.valueof(ORIENTATION, 1))
    ImageOps.exif_transpose(picture, in_place=True)
    return picture


def _sample_range(samples: Array) -> tuple[float, float]:
    """Return the sample values that stand for black and for white."""
    low, high = float(samples.min()), float(samples.max())
    if not np.isfinite(high - low):
        raise Unreadable("it holds NaN or infinity. Replace those pixels and save it again.")
    if samples.dtype.kind == "f" and low >= -0.5 and high <= 1.5:
        return 0, 1
    if low < 0 or high > 65535:
        return low, max(high, low + 1)
    if high > 255 and not (samples % 257).any():  # 8 bits spread over 16, however dark
        return 0, 65535
    return 0, next(2**bits - 1 for bits in (8, 10, 12, 14, 16) if high < 2**bits)


def _from_samples(samples: Array, info: dict) -> Image.Image:
    """Scale deep grey or colour samples, and any alpha after them, to an 8-bit picture."""
    samples = np.atleast_3d(samples)
    colour, alpha = np.split(samples, [3 if samples.shape[2] >= 3 else 1], axis=2)
    if "transparency" in info:  # one value stands for "clear"
        alpha = (colour != info["transparency"]).any(axis=2, keepdims=True).astype(np.float32)
    planes = []
    for part in [colour, alpha[..., :1]][: 1 + (alpha.size > 0)]:
        black, white = _sample_range(part)
        scaled = (part - np.float32(black)) * np.float32(255 / (white - black))
        planes.append(np.rint(scaled.clip(0, 255)).astype(np.uint8))
    stack = np.dstack(planes)
    picture = Image.fromarray(stack[..., 0] if stack.shape[2] == 1 else stack)
    picture.info["icc_profile"] = info.get("icc_profile")
    return picture


def _over_white(picture: Image.Image) -> Image.Image:
    """Convert to sRGB, and lay the result over white."""
    profile, alpha = picture.info.get("icc_profile"), None
    base = picture.mode if picture.mode in ("CMYK", "LAB") else "RGB"
    base = "L" if picture.mode in ("1", "L", "LA") else base
    if picture.has_transparency_data:
        picture = picture.convert("RGBA")
        alpha = picture.getchannel("A")
    picture = picture.convert(base)
    if profile:
        with suppress(ImageCms.PyCMSError):  # a profile that does not fit the picture
            srgb = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(
                picture, io.BytesIO(profile), srgb, outputMode="RGB"
            )
            picture = converted or picture
    picture = picture.convert("RGB")
    if alpha is None:
        return picture
    return Image.composite(picture, Image.new("RGB", picture.size, "white"), alpha)
