"""The picture under the sliders: where it comes from, and the size at which it is worked on."""

import os
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

import lab2

from ..arguments import Array, as_image
from ..io import samples
from ..io.deep import from_samples
from ..preprocess import as_rgb
from .pacing import per_picture

SCENES = tuple(samples.SCENES)
STOCK = (*lab2.PICTURES, *SCENES)
PREVIEW = 125_000  # pixels

arrays: list[Array] = []  # those given as pictures, in 8 bits, so that a call can name them


@dataclass(frozen=True, eq=False)
class Picture:
    """An image, the code that gives it, and its true labels if they are known."""

    name: str
    source: str  # code that sets `img`
    full: Array
    given: str | None = None  # the name or path that gives it again. An array has none.
    truth: Array | None = None
    most: int = PREVIEW  # pixels to work on

    @cached_property
    def image(self) -> Array:
        """What the sliders work on: the picture, or a smaller copy of a large one."""
        return lab2.shrink(self.full, self.most)

    @property
    def shape(self) -> tuple[int, int]:
        """The height and width of `image`."""
        return self.image.shape[0], self.image.shape[1]

    @property
    def pixels(self) -> int:
        """How many `image` has."""
        return self.shape[0] * self.shape[1]

    @cached_property
    def grey(self) -> bool:
        """Whether it has no colour."""
        return bool((np.atleast_3d(self.image) == np.atleast_3d(self.image)[..., :1]).all())

    @property
    def code(self) -> str:
        """Code that sets `img` to `image` and, if that is a smaller copy, `full` to `full`."""
        smaller = f"\nfull, img = img, shrink(img, {self.most:_})"
        return self.source + smaller * (self.image is not self.full)

    @property
    def remark(self) -> str:
        """What the caption says about a smaller copy."""
        (h, w), (height, width) = self.shape, self.full.shape[:2]
        said = f"This is a {w}×{h} copy of {self.name}, which is {width}×{height}."
        return said * (self.image is not self.full)


@lru_cache(maxsize=2)
def _resized(picture: Picture, most: int) -> Picture:
    return replace(picture, most=most, truth=None)


def sized(picture: Picture, most: int) -> Picture:
    """Return a picture to be worked on at no more than this many pixels."""
    whole = picture.image is picture.full and picture.pixels <= most
    return picture if whole or most == picture.most else _resized(picture, most)


@lru_cache(maxsize=16)
def scene(kind: str, noise: int = 30) -> Picture:
    """Return a noisy scene with its truth."""
    image, truth = lab2.noisy_scene(kind, noise=noise)
    return Picture(kind, f"img, truth = noisy_scene({kind!r}, noise={noise})", image, kind, truth)


@lru_cache(maxsize=len(lab2.PICTURES))
def _stock(name: str) -> Picture:
    return Picture(name, f"img = sample({name!r})", lab2.sample(name), name)


@lru_cache(maxsize=3)
def _file(path: str, version: object) -> Picture:
    return Picture(Path(path).name, f"img = load_image({path!r})", lab2.load_image(path), path)


def in_8_bits(source: Any) -> Array:
    """Bring an array to 8 bits, as `load_image` does a file."""
    image = as_rgb(as_image(source, "picture"))
    if image.dtype == np.uint8:
        return image
    return np.asarray(from_samples(image.astype(float) if image.dtype == bool else image))


def _array(source: Any) -> Picture:
    image = in_8_bits(source)
    number = next((i for i, kept in enumerate(arrays) if np.array_equal(kept, image)), len(arrays))
    if number == len(arrays):
        arrays.append(image.copy())
    return Picture("array", f"img = explore.arrays[{number}]", arrays[number])


def as_picture(source: Any) -> Picture:
    """Take the name of a bundled picture or scene, a path or an array."""
    if isinstance(source, Picture):
        return source
    if isinstance(source, str) and source in STOCK:
        return scene(source) if source in SCENES else _stock(source)
    if isinstance(source, str | os.PathLike):
        file = Path(source).expanduser()
        return _file(os.fspath(source), (file.resolve(), file.stat().st_mtime_ns))
    return _array(source)


@per_picture
def features(picture: Picture, space: str, position: float) -> Array:
    """Return the features of the picture's pixels."""
    return lab2.pixel_features(picture.image, space, position=position)


def features_code(space: str, position: float = 0) -> str:
    """Return the line of code that `features` stands for."""
    return f"X = pixel_features(img, {space!r}{f', position={position}' if position else ''})"
