"""Keep uploaded pictures beside the notebook, where every picker finds them."""

import io
import re
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

import lab2

from ..arguments import check_size
from ..io.files import png, write_new
from .pictures import in_8_bits

UPLOADS = Path("uploads")
MOST_IMAGES = 200  # in one MATLAB file


def uploads() -> list[str]:
    """List the paths of the pictures that have been uploaded."""
    return [path.as_posix() for path in sorted(UPLOADS.glob("[!.]*")) if path.is_file()]


def plain_name(name: str) -> str:
    """Make a user's text safe as a part of a file's name."""
    return re.sub(r"[^\w-]+", "_", name)[:50] or "_"


def _keep(stem: str, suffix: str, content: bytes) -> str:
    UPLOADS.mkdir(exist_ok=True)
    paths = (UPLOADS / f"{stem}{f'-{n}' * (n > 1)}{suffix}" for n in count(1))
    path = next(p for p in paths if not p.exists() or (p.is_file() and p.read_bytes() == content))
    if not path.exists():
        write_new(path, content)
    return path.as_posix()


def keep_upload(name: str, content: bytes) -> list[str]:
    """Keep a picture, or each one in a MATLAB file, overwriting none. Return the paths."""
    file = io.BytesIO(content)
    file.name = name
    stem, suffix = plain_name(Path(name).stem), re.sub(r"[^\w.]", "", Path(name).suffix)[:9]
    if suffix.lower() != ".mat":
        lab2.load_image(file)
        return [_keep(stem, suffix, content)]
    images = {
        key: image
        for key, image in lab2.load_mat(file).items()
        if image.shape[2:] in ((), (3,)) and np.isfinite(image).all()
    }
    if not images:
        raise ValueError(f"{name} holds no grey or RGB image without NaN.")
    check_size(f"The number of images in {name}", len(images), MOST_IMAGES, "Save fewer in it.")
    return [
        _keep(f"{stem}-{plain_name(key)}", ".png", png(Image.fromarray(in_8_bits(image))))
        for key, image in images.items()
    ]
