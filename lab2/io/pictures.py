"""Read a picture file as a viewer would show it."""

import io
import sys
from contextlib import suppress
from typing import IO

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from ..arguments import MAX_PIXELS, Array
from .deep import TOO_LARGE, decode_png16, decode_tiff, from_samples
from .files import Source, Unreadable, reading

TIFF = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"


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
        picture = _decode(file)
        ImageOps.exif_transpose(picture, in_place=True)
        return np.array(_over_white(picture))


def _decode(file: IO[bytes]) -> Image.Image:
    """Decode to a picture of 8 bits a sample."""
    head = file.read(32)
    file.seek(0)
    if head.startswith(b"MATLAB"):
        raise Unreadable("it is a MATLAB file. Upload it, or read its images with lab2.load_mat.")
    if head.startswith(TIFF) and (tiff := decode_tiff(file)):
        return tiff
    try:
        picture = Image.open(file)
    except Image.DecompressionBombError:
        raise Unreadable(TOO_LARGE) from None
    except UnidentifiedImageError:
        if b"ftyphei" in head and "pillow_heif" not in sys.modules:
            raise Unreadable("HEIC needs a plugin. Run: pip install pillow-heif") from None
        raise Unreadable(
            "it is not a picture in a known format, or its start is damaged."
        ) from None
    if picture.format == "FITS":  # Pillow ignores BZERO, BSCALE and the byte order
        raise Unreadable("it is a FITS file. Read it with astropy, or save it as a TIFF.")
    if picture.width * picture.height > MAX_PIXELS:
        raise Unreadable(TOO_LARGE)
    if picture.format == "PNG" and head[24] == 16:  # its bits a sample
        return decode_png16(file, picture)
    return from_samples(np.asarray(picture)) if picture.mode[0] in "IF" else picture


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
