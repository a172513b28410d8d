"""Save the labels on show at the picture's full size, with pictures of them and their code."""

import io
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

import lab2

from ..arguments import Array
from ..io.files import png, write_new
from ..plots import class_rgb
from .pictures import Picture
from .shown import Result, Shown
from .uploading import plain_name

RESULTS = Path("results")


def _files(picture: Picture, result: Result) -> dict[str, bytes]:
    """Return the files that hold the labels, by the ends of their names."""
    labels: Array = lab2.enlarge(result.labels.reshape(picture.shape), picture.full)
    np.save(npy := io.BytesIO(), labels.astype(np.int32))
    tint = Image.fromarray(class_rgb(result.palette).take(labels, axis=0))
    return {
        ".npy": npy.getvalue(),
        "-labels.png": png(Image.fromarray(labels.astype("u1" if labels.max() < 256 else "u2"))),
        "-overlay.png": png(Image.blend(Image.fromarray(picture.full).convert("RGB"), tint, 0.45)),
        ".png": png(Image.fromarray(lab2.paint(picture.full, labels))),
    }


def save_results(shown: Shown) -> list[Path]:
    """Write each result to new files in `results`, and return the paths of the `.npy` ones."""
    if not (picture := shown.picture) or not shown.results:
        raise ValueError("This explorer has no segmented picture to save.")
    RESULTS.mkdir(exist_ok=True)
    written = []
    for method, result in shown.results.items():
        names = (f"{plain_name(Path(picture.name).stem)}-{method}-{n}" for n in count(1))
        base = (RESULTS / next(n for n in names if not any(RESULTS.glob(f"{n}[.-]*")))).as_posix()
        files, source = _files(picture, result), picture.code
        if picture.given is None:  # an array lasts only as long as the kernel
            files["-picture.png"] = png(Image.fromarray(picture.full))
            source = source.replace(picture.source, f"img = load_image({base + '-picture.png'!r})")
        full = "img" if picture.image is picture.full else "full"
        files[".py"] = (
            "# Run this from the notebook's folder.\n"
            f"from lab2 import *\n\n{source}\n{shown.code}\n"
            f"labels = enlarge({result.variable}.reshape(img.shape[:2]), {full})\n"
        ).encode()
        for ending, content in files.items():
            write_new(base + ending, content)
        written.append(Path(f"{base}.npy"))
    return written
