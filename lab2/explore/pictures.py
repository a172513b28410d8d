"""The picture under the sliders: where it comes from, its preview, and saving its results."""

import os
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import lab2

from ..arguments import Array
from ..io import samples
from ..plots import picture as picture_panel

SCENES = tuple(samples.SCENES)


@dataclass(frozen=True, eq=False)
class Picture:
    """An image, the line of code that gives it, and its true labels if they are known."""

    name: str
    source: str
    full: Array
    truth: Array | None = None

    @cached_property
    def image(self) -> Array:
        """What the sliders work on: the picture, or a preview of a large one."""
        return lab2.shrink(self.full)

    @cached_property
    def grey(self) -> bool:
        """Whether it has no colour."""
        return bool((np.atleast_3d(self.image) == np.atleast_3d(self.image)[..., :1]).all())

    @property
    def code(self) -> str:
        """Code that sets `img` to `image`."""
        return (
            self.source
            if self.image is self.full
            else f"{self.source}\nimg = shrink(img)  # the preview"
        )

    @property
    def remark(self) -> str:
        """What the caption says about the preview."""
        (h, w), (height, width) = self.image.shape[:2], self.full.shape[:2]
        return (
            ""
            if self.image is self.full
            else f"This is a {w}×{h} preview of {self.name}, which is {width}×{height}."
        )


@lru_cache(maxsize=16)
def scene(kind: str, noise: int = 20) -> Picture:
    """Return a noisy scene with its truth."""
    source = f"img, truth = noisy_scene({kind!r}, noise={noise})"
    return Picture(kind, source, *lab2.noisy_scene(kind, noise=noise))


@lru_cache(maxsize=len(lab2.PICTURES))
def _stock(name: str) -> Picture:
    return Picture(name, f"img = sample({name!r})", lab2.sample(name))


_SCENES = {kind: scene(kind, 30) for kind in SCENES}


def as_picture(source: Any) -> Picture:
    """Take the name of a bundled picture or scene, a path, an open file or an array."""
    if isinstance(source, str) and source in (*lab2.PICTURES, *SCENES):
        return _SCENES.get(source) or _stock(source)
    if isinstance(source, str | os.PathLike) or hasattr(source, "read"):
        path = str(source.name if hasattr(source, "read") else source)
        return Picture(Path(path).name, f"img = load_image({path!r})", lab2.load_image(source))
    return Picture(
        "array", "# img is your array, as 8-bit RGB", np.array(picture_panel(source).image)
    )


@lru_cache(maxsize=8)
def features(picture: Picture, space: str, position: float = 0) -> Array:
    """Return the features of the picture's pixels."""
    return lab2.pixel_features(picture.image, space, position=position)


def features_code(space: str, position: float = 0) -> str:
    """Return the line of code that `features` stands for."""
    return f"X = pixel_features(img, {space!r}{f', position={position}' if position else ''})"


def save_results(picture: Picture, code: str, names: list[str]) -> list[Path]:
    """Run a view's own code at full size, and write the named labels to new files in `results`."""
    variables = {**vars(lab2), "img": picture.full}
    exec(code, variables)  # made from numbers and fixed names alone, never from a user's text
    folder, written = Path("results"), []
    folder.mkdir(exist_ok=True)
    for name in names:
        labels = variables[name].reshape(picture.full.shape[:2])
        stem = re.sub(r"[^\w-]+", "_", Path(picture.name).stem)[:50]
        free = (folder / f"{stem}-{name}-{n}" for n in count(1))
        base = next(p for p in free if not any(p.with_suffix(s).exists() for s in (".npy", ".png")))
        with open(base.with_suffix(".npy"), "xb") as file:
            np.save(file, labels.astype(np.int32))
        with open(base.with_suffix(".png"), "xb") as file:
            Image.fromarray(lab2.paint(picture.full, labels)).save(file, "png", compress_level=1)
        written += [base.with_suffix(".npy"), base.with_suffix(".png")]
    return written
