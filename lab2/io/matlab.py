"""Read the images in a MATLAB file."""

from collections.abc import Iterator
from math import prod
from typing import Any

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
    from scipy.io import loadmat, whosmat  # here, to keep `import lab2` quick

    with reading(path) as file:
        head = file.read(128)
        if head.startswith((b"MATLAB 7.3", b"\x89HDF", b"#", b"Octave")):
            raise Unreadable("it is in v7.3 or Octave's format. Use: save('name.mat', '-v7')")
        if (
            not head.startswith(b"MATLAB")
            and 0 not in head[:4]
            and head[126:] not in (b"IM", b"MI")
        ):
            raise Unreadable("it is not a MATLAB file. Make one with: save('name.mat', '-v7')")
        if sum(prod(shape) for _, shape, kind in whosmat(file) if kind != "sparse") > MAX_VALUES:
            raise Unreadable(f"it holds over {MAX_VALUES:,} values. Save fewer images in it.")
        # MATLAB's own classes come at the price of imaginary parts, so read it both ways.
        stored, typed = (dict(_images("", loadmat(file, mat_dtype=way))) for way in (False, True))
        return {name: np.ascontiguousarray(typed[name]) for name in stored}


def _images(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    if isinstance(value, dict):
        for key in value:
            yield from () if key.startswith("__") else _images(key, value[key])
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
