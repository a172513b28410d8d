"""Read the images in a MATLAB file."""

from collections.abc import Iterator
from math import prod
from typing import IO, Any

import numpy as np

from ..arguments import MAX_VALUES, Array
from .files import Source, Unreadable, reading


def load_mat(path: Source) -> dict[str, Array]:
    """Return the images in a MATLAB file by name, with their MATLAB values and class.

    An image is a real or logical array of two or three dimensions, at least 2×2. One inside a
    struct or cell is named as MATLAB would reach it: `scan.slice`, `scans(2).slice`, `set{3}`.

    Examples
    --------
    >>> import io, scipy.io
    >>> scipy.io.savemat(file := io.BytesIO(), {"I": np.eye(2), "note": "text"})
    >>> list(load_mat(file))  # a path will do too
    ['I']
    """
    with reading(path) as file:
        head = file.read(128)
        if head.startswith((b"\x89HDF", b"#", b"Octave")):
            raise Unreadable("it is in one of Octave's formats. Use: save('name.mat', '-v7')")
        old = 0 in head[:4]  # version 4 has no header
        if not old and head[126:] not in (b"IM", b"MI"):
            raise Unreadable("it is not a MATLAB file. Make one with: save('name.mat', '-v7')")
        hdf5 = not old and head[124:] in (b"\0\2IM", b"\2\0MI")
        images = _read_v73(file) if hdf5 else _read_v7(file, old)
        return {name: np.ascontiguousarray(image) for name, image in images.items()}


def _check_count(values: int) -> None:
    if values > MAX_VALUES:
        raise Unreadable(f"it holds over {MAX_VALUES:,} values. Save fewer images in it.")


def _read_v7(file: IO[bytes], old: bool) -> dict[str, Array]:
    """Read a variable at a time, because SciPy cannot even list a file that holds an object."""
    from scipy.io import matlab  # here, like h5py, to keep `import lab2` quick

    images: dict[str, Array] = {}
    for name, part in [("all", file)] if old else matlab.varmats_from_mat(file):
        if name in ("None", ""):  # strings, tables and other objects, and their contents
            continue
        # SciPy lists a sparse matrix of logicals as if it were full, so those count once read.
        listed = matlab.whosmat(part)
        coming = sum(prod(shape) for _, shape, kind in listed if kind not in ("sparse", "logical"))
        _check_count(coming + sum(image.size for image in images.values()))
        # MATLAB's own classes come at the price of imaginary parts, so read it both ways.
        if real := [name for name, _ in _images("", matlab.loadmat(part))]:
            typed = dict(_images("", matlab.loadmat(part, mat_dtype=True)))
            images |= {name: typed[name] for name in real}
    _check_count(sum(image.size for image in images.values()))
    return images


def _read_v73(file: IO[bytes]) -> dict[str, Array]:
    """Read HDF5, where cells and arrays of structs hold references, and axes are reversed."""
    import h5py

    def value(node: Any) -> Any:
        """Return what SciPy would, or None for what can hold no image."""
        kind = np.bytes_(node.attrs.get("MATLAB_class", b"")).decode()
        if {"MATLAB_empty", "MATLAB_sparse", "MATLAB_object_decode"} & set(node.attrs):
            return None
        if isinstance(node, h5py.Group):
            fields = {name: value(node[name]) for name in node} if kind == "struct" else {}
            if fields and not any("MATLAB_class" in node[name].attrs for name in node):
                return np.rec.fromarrays(list(fields.values()), [(name, object) for name in fields])
            return fields
        if h5py.check_ref_dtype(node.dtype):
            return np.frompyfunc(lambda reference: value(hdf[reference]), 1, 1)(node[()].T)
        return (
            None if kind == "char" else node[()].T.astype(bool if kind == "logical" else node.dtype)
        )

    with h5py.File(file) as hdf:
        sizes: list[int] = []
        hdf.visititems(lambda _, node: sizes.append(getattr(node, "size", 0) or 0))
        _check_count(sum(sizes))
        return dict(_images("", {name: value(hdf[name]) for name in hdf if name[0] != "#"}))


def _images(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    if isinstance(value, dict):
        for key in value:
            if not key.startswith("__"):
                yield from _images(f"{name}.{key}" if name else key, value[key])
    elif not isinstance(value, np.ndarray):
        return
    elif value.dtype.names:
        for i, item in enumerate(value.ravel("F"), 1):
            owner = f"{name}({i})" if value.size > 1 else name
            for field in value.dtype.names:
                yield from _images(f"{owner}.{field}", item[field])
    elif value.dtype == object:
        for i, item in enumerate(value.ravel("F"), 1):
            yield from _images(f"{name}{{{i}}}", item)
    elif value.dtype.kind in "buif" and value.ndim in (2, 3) and min(value.shape[:2]) > 1:
        yield name, value
