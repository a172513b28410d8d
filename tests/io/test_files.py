"""Files as people save them load as a viewer shows them, or fail with the path and the cause."""

import io
import struct
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
import scipy.io
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageCms

from lab2 import load_image, load_mat

pillow_heif.register_heif_opener()


@pytest.fixture
def saved(tmp_path):
    def load(picture, name="a.png", **options):
        picture = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
        picture.save(tmp_path / name, **options)
        image = load_image(tmp_path / name)
        assert image.dtype == np.uint8 and image.flags.writeable
        return image

    return load


def off_by(image, expected):
    return np.abs(image.astype(int) - np.atleast_3d(expected)).mean()


@pytest.mark.parametrize("kind", ["png", "jpg", "tif", "webp", "avif", "heic"])
@pytest.mark.parametrize(("tag", "turns"), [(1, 0), (3, 2), (6, 1), (8, 3)])
def test_upright(saved, photo, kind, tag, turns):
    upright, exif = cv2.blur(photo[:64, :96], (5, 5)), Image.Exif()
    exif[274] = tag
    options = {"quality": 98} if kind != "tif" else {}
    assert (
        off_by(
            saved(np.rot90(upright, turns), f"a.{kind}", exif=exif.tobytes(), **options), upright
        )
        < 2
    )


def test_profiles(saved, small):
    # Swapping the red and blue primaries of sRGB gives a profile whose effect is known exactly.
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    assert off_by(saved(small[..., ::-1], icc_profile=swapped), small) < 0.5
    opaque = Image.fromarray(small[..., ::-1]).convert("RGBA")
    assert off_by(saved(opaque, icc_profile=swapped), small) < 0.5
    assert off_by(saved(small, icc_profile=b"not a profile"), small) == 0
    assert off_by(saved(small[..., 0], icc_profile=swapped), small[..., 0]) == 0
    assert (
        off_by(saved(Image.fromarray(small).convert("CMYK"), "a.tif", icc_profile=srgb), small) == 0
    )


def test_transparency_is_over_white(saved):
    white, grey = [255] * 3, [100] * 3
    rgba = np.array([[[0, 0, 0, 0], [0, 0, 0, 51], [100, 100, 100, 255]]], np.uint8)
    assert saved(rgba).tolist() == saved(rgba[..., 2:]).tolist() == [[white, [204] * 3, grey]]
    keyed = Image.fromarray(np.array([[0, 100]], np.uint8))
    for picture, name, key in [
        (keyed, "a.png", 0),
        (keyed.convert("P"), "a.png", 0),
        (keyed.convert("P"), "a.gif", 0),
        (keyed.convert("RGB"), "a.png", (0, 0, 0)),
        (np.array([[0, 25700]], np.uint16), "a.png", 0),
    ]:
        assert saved(picture, name, transparency=key).tolist() == [[white, grey]]


@pytest.mark.parametrize("white", [255, 1023, 4095, 16383, 65535])
@pytest.mark.parametrize("channels", [1, 3])
def test_deep_samples(tmp_path, small, white, channels):
    expected = small[..., :channels]
    deep = np.rint(expected.squeeze() * (white / 255)).astype(np.uint16)
    cv2.imwrite(tmp_path / "a.png", deep[..., ::-1] if channels == 3 else deep)
    cv2.imwrite(tmp_path / "lzw.tif", deep[..., ::-1] if channels == 3 else deep)
    tifffile.imwrite(tmp_path / "big.tif", deep, byteorder=">")
    tifffile.imwrite(tmp_path / "zip.tif", deep, compression="zlib")
    tifffile.imwrite(tmp_path / "turned.tif", np.rot90(deep), extratags=[(274, "H", 1, 6)])
    if channels == 3:
        tifffile.imwrite(tmp_path / "planes.tif", deep.transpose(2, 0, 1), photometric="rgb")
    else:
        tifffile.imwrite(tmp_path / "inverse.tif", white - deep, photometric="miniswhite")
    assert {p.name for p in tmp_path.iterdir() if off_by(load_image(p), expected)} == set()


def test_a_dark_16_bit_picture_stays_dark(saved, small):
    dark = small[..., 0] // 20
    assert off_by(saved(dark.astype(np.uint16) * 257), dark) == 0


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_floats(tmp_path, small, dtype):
    for expected in small, small[..., 0]:
        for white in 1, 255:
            samples = np.rot90(expected / 255 * white).astype(dtype)
            tifffile.imwrite(
                tmp_path / "a.tif",
                samples,
                photometric="rgb" if samples.ndim == 3 else None,
                extratags=[(274, "H", 1, 6)],
            )
            assert off_by(load_image(tmp_path / "a.tif"), expected) == 0


def test_palette_one_bit_and_frames(saved, small):
    bits, frames = small[..., 0] > 128, [Image.new("L", (4, 3), level) for level in (10, 200)]
    assert off_by(saved(bits), bits * 255) == 0
    poster = small // 128 * 255
    assert off_by(saved(Image.fromarray(poster).quantize(8)), poster) == 0
    for name in "a.gif", "a.png", "a.tif", "a.webp":
        assert (
            saved(frames[0], name, save_all=True, append_images=frames[1:], lossless=True) == 10
        ).all()


@pytest.mark.parametrize("name", ["PHOTO.JPG", "no extension", "照片 é [1] #%.tiff"])
def test_any_name(tmp_path, small, name):
    Image.fromarray(small).save(tmp_path / name, "png")
    assert_array_equal(load_image(str(tmp_path / name)), small)


@pytest.mark.parametrize("load", [load_image, load_mat])
def test_bad_files_name_the_path_and_the_cause(tmp_path, photo, load):
    whole = io.BytesIO()
    if load is load_mat:
        scipy.io.savemat(whole, {"photo": photo})
    else:
        Image.fromarray(photo).save(whole, "jpeg")
    (tmp_path / "folder").mkdir()
    for name, content, cause in [
        ("missing", None, "No such file"),
        ("folder", None, "is a folder"),
        ("nothing", b"", "empty"),
        ("half", whole.getvalue()[:5000], "cut short"),
        ("page", b"<html>" * 50, "not a"),
    ]:
        if content is not None:
            (tmp_path / name).write_bytes(content)
        with pytest.raises((OSError, ValueError), match=cause) as error:
            load(tmp_path / name)
        assert name in str(error.value)


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_a_huge_picture_is_refused_from_its_header(side):
    file = io.BytesIO()
    Image.new("L", (1, 1)).save(file, "png")
    head = b"IHDR" + struct.pack(">II", side, side) + file.getvalue()[24:29]
    file.getbuffer()[12:33] = head + struct.pack(">I", zlib.crc32(head))
    with pytest.raises(ValueError, match="limit of 120,000,000 pixels"):
        load_image(file)


def test_mat_images_wherever_they_are(tmp_path, small):
    grey, cell = small[..., 0], np.empty(2, object)
    cell[:] = "title", small
    scans = np.array([(grey,), (grey > 99,)], [("slice", object)])
    stray = {"ans": "text", "k": 3, "row": [1, 2, 3], "wave": grey * 1j, "none": np.zeros((0, 0))}
    scipy.io.savemat(
        tmp_path / "a.mat", {"s": {"in": {"x": grey / 2}}, "c": cell, "scans": scans, **stray}
    )
    images = load_mat(tmp_path / "a.mat")
    expected = {
        "s.in.x": grey / 2,
        "c{2}": small,
        "scans(1).slice": grey,
        "scans(2).slice": grey > 99,
    }
    assert images.keys() == expected.keys()
    for name in images:
        assert_array_equal(images[name], expected[name], strict=True)


def test_doubles_stored_as_bytes_come_back_as_doubles():
    file = io.BytesIO()
    scipy.io.savemat(file, {"x": np.full((2, 2), 200, np.uint8)})
    file.getbuffer()[144] = 6  # the array's class: double, as MATLAB writes small whole numbers
    assert_array_equal(load_mat(file)["x"], np.full((2, 2), 200.0), strict=True)


@pytest.mark.parametrize("head", [b"MATLAB 7.3 MAT-file".ljust(600), b"# Created by Octave 9\n"])
def test_other_mat_formats_say_how_to_save(head):
    with pytest.raises(ValueError, match="-v7"):
        load_mat(io.BytesIO(head))
