import io
import struct

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_array_equal

from lab2 import load_mat
from lab2.io import matlab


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


@pytest.mark.parametrize("head", [b"\x89HDF".ljust(600), b"# Created by Octave 9\n"])
def test_other_mat_formats_say_how_to_save(head):
    with pytest.raises(ValueError, match="-v7"):
        load_mat(io.BytesIO(head))


def test_objects_and_sparse_matrices_are_passed_over(small):
    def element(kind, data):
        return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)

    file, huge = io.BytesIO(), scipy.sparse.eye_array(30_000, dtype=bool, format="csc")
    scipy.io.savemat(file, {"A": huge, "I": small})
    names = b"".join(element(1, name) for name in (b"title", b"MCOS", b"string"))
    file.write(element(14, element(6, struct.pack("<II", 17, 0)) + names + element(14, b"")))
    images = load_mat(file)
    assert list(images) == ["I"] and np.array_equal(images["I"], small)


def test_version_4(small):
    scipy.io.savemat(file := io.BytesIO(), {"I": small[..., 0] / 2}, format="4")
    assert_array_equal(load_mat(file)["I"], small[..., 0] / 2)


@pytest.fixture
def version_73(tmp_path, small):
    """A file laid out as MATLAB does it."""

    def put(group, name, value, kind):
        node = (
            group.create_group(name) if value is None else group.create_dataset(name, data=value.T)
        )
        node.attrs["MATLAB_class"] = np.bytes_(kind)
        return node

    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        refs = file.create_group("#refs#")
        mask = put(refs, "a", (small[..., 0] > 99).astype("u1"), "logical").ref
        text = put(refs, "b", np.full((2, 2), 65, "u2"), "char").ref
        pair = np.array([[text, mask]], h5py.ref_dtype)
        put(file, "I", small, "uint8")
        put(file, "c", pair, "cell")
        put(file, "wave", np.ones((2, 2), [("real", "f8"), ("imag", "f8")]), "double")
        put(file, "title", np.ones((2, 6), "u4"), "string").attrs["MATLAB_object_decode"] = 3
        put(put(file, "s", None, "struct"), "x", small[..., 0] / 2, "double")
        put(file, "scans", None, "struct").create_dataset("slice", data=pair.T)
    with open(tmp_path / "a.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return tmp_path / "a.mat"


def test_version_73(version_73, small):
    images, mask = load_mat(version_73), small[..., 0] > 99
    expected = {"I": small, "c{2}": mask, "s.x": small[..., 0] / 2, "scans(2).slice": mask}
    assert images.keys() == expected.keys()
    for name in images:
        assert_array_equal(images[name], expected[name], strict=True)


def test_the_limit_holds_in_either_version(version_73, small, monkeypatch):
    monkeypatch.setattr(matlab, "MAX_VALUES", 1000)
    scipy.io.savemat(nested := io.BytesIO(), {"s": {"I": small}})
    for file in version_73, nested:
        with pytest.raises(ValueError, match="over 1,000 values"):
            load_mat(file)
