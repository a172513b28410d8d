"""Files as people save them load as a viewer shows them, or fail with the path and the cause."""

import io
import struct
import zlib

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
import scipy.io
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageCms

from lab2 import load_image, load_mat, pixel_features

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


@pytest.mark.parametrize(
    ("dtype", "white", "odd"),
    [
        ("u2", 1023, [65535]),
        ("u2", 1023, [1100, 2500, 9000, 65535]),
        ("u2", 4095, [65535] * 20_000),
        ("f4", 1, [1.6]),
        ("f4", 1, [-9999, 1e30]),
        ("f4", 1, [np.finfo("f4").min] * 20_000),
        ("f8", 255, [-1]),
        ("i2", 255, [-9999]),
    ],
)
def test_odd_pixels_set_no_scale(tmp_path, photo, dtype, white, odd):
    expected = photo[..., 1]
    samples = (expected / 255 * white + 0.49 * (dtype[0] != "f")).astype(dtype)
    samples.flat[: len(odd)] = odd
    tifffile.imwrite(tmp_path / "a.tif", samples)
    loaded = load_image(tmp_path / "a.tif")[..., 0].ravel()
    assert_array_equal(loaded[len(odd) :], expected.ravel()[len(odd) :])
    assert_array_equal(loaded[: len(odd)], np.greater(odd, 0) * 255)


def test_samples_on_no_usual_scale_are_stretched(tmp_path):
    ramp = np.arange(256).repeat(40).reshape(80, -1)
    for samples in (ramp * 8 - 1000).astype("i2"), ramp / 50, (ramp * 10**5).astype(">u4"):
        tifffile.imwrite(tmp_path / "a.tif", samples)
        assert off_by(load_image(tmp_path / "a.tif"), ramp) == 0


def test_scientific_tiffs(tmp_path, small):
    grey, deep, none = small[..., 1], small.astype("u2") * 257, np.zeros(small.shape[:2], "u2")
    ink = np.dstack([65535 - deep, none]).transpose(2, 0, 1)
    band = {"photometric": "rgb", "extrasamples": ["unspecified"]}
    for expected, samples, options in [
        (grey, (grey.astype(int) - 128).astype("i1"), {}),
        (grey, (grey / 255).astype("f4"), {"byteorder": ">"}),
        (grey, np.rint(grey * (1023 / 255)).astype("u2"), {"bitspersample": 10}),
        (grey // 4, np.rint(grey // 4 * (4095 / 255)).astype("u2"), {"bitspersample": 12}),
        (small, small / 255, {"photometric": "rgb", "compression": "lzw", "predictor": True}),
        (small, deep, {"bigtiff": True, "tile": (16, 16), "compression": "zstd"}),
        (small, np.dstack([deep, none]), band),
        (small, np.dstack([small, none.astype("u1")]), band),
        (small, ink, {"photometric": "separated", "planarconfig": "separate"}),
        (grey > 99, grey <= 99, {"photometric": "miniswhite"}),
    ]:
        tifffile.imwrite(tmp_path / "a.tif", samples, **options)
        expected = expected * 255 if expected.dtype == bool else expected
        assert off_by(load_image(tmp_path / "a.tif"), expected) == 0, options


@pytest.mark.parametrize(("dtype", "unit"), [("u1", 1), ("u2", 257), ("f4", 1 / 255)])
def test_alpha_in_deep_files(tmp_path, dtype, unit):
    straight = np.array([[[255, 100, 0, 51], [100, 100, 100, 255], [9, 9, 9, 0]]])
    premultiplied = np.array([[[51, 20, 0, 51], [100, 100, 100, 255], [0, 0, 0, 0]]])
    for name, samples in ("unassalpha", straight), ("assocalpha", premultiplied):
        samples = (samples * unit).astype(dtype)
        tifffile.imwrite(tmp_path / f"{name}.tif", samples, photometric="rgb", extrasamples=[name])
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode((straight * 257).astype("u2")))
    for path in tmp_path.iterdir():
        assert load_image(path).tolist() == [[[255, 224, 204], [100] * 3, [255] * 3]], path


def test_what_cannot_be_read_rightly_is_refused_by_name(tmp_path):
    cards = {"SIMPLE": "T", "BITPIX": 16, "NAXIS": 2, "NAXIS1": 2, "NAXIS2": 2, "BZERO": 32768}
    head = "".join(f"{key:8}= {value:>20}".ljust(80) for key, value in cards.items()) + "END"
    (tmp_path / "FITS").write_bytes(head.ljust(2880).encode() + bytes(2880))
    tifffile.imwrite(tmp_path / "CIELAB", np.ones((4, 4, 3), "u2"), photometric="cielab")
    tifffile.imwrite(tmp_path / "complex", np.ones((4, 4), "c8"))
    with tifffile.TiffWriter(tmp_path / "raw") as raw:
        raw.write(np.ones((2, 2, 3), "u1"), subfiletype=1, subifds=1)
        raw.write(np.ones((8, 8), "u2"))
    scipy.io.savemat(tmp_path / "MATLAB", {"I": np.eye(2)})
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match=f": it .*{path.name}"):
            load_image(path)


def test_a_pillow_image_means_its_colours(small):
    poster = small // 128 * 255
    for picture in Image.fromarray(poster).quantize(8), Image.fromarray(poster).convert("CMYK"):
        assert_array_equal(pixel_features(picture), poster)
