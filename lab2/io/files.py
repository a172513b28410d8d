"""Open users' files so that every failure names the file and the cause, and loses nothing."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from PIL import Image

Source = str | os.PathLike[str] | IO[bytes]


class Unreadable(ValueError):
    """A file cannot be used, for the reason given."""


def png(image: Image.Image) -> bytes:
    """Return the bytes of a PNG file, made quickly."""
    image.save(file := io.BytesIO(), "png", compress_level=1)
    return file.getvalue()


def write_new(path: str | os.PathLike[str], content: bytes) -> None:
    """Write a file whole or not at all. If the name is taken, raise `FileExistsError`."""
    file = open(path, "xb")  # noqa: SIM115
    try:
        with file:
            file.write(content)
    except BaseException:
        os.unlink(path)
        raise


@contextmanager
def reading(source: Source) -> Iterator[IO[bytes]]:
    """Open a path, or pass an open binary file through, for a decoder to read."""
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            if os.path.isdir(source):
                raise IsADirectoryError(f"{source} is a folder. Name a file in it.")
            source = stack.enter_context(open(os.path.expanduser(source), "rb"))
        elif not isinstance(source, io.BufferedIOBase):
            raise TypeError(f"path must name a file, but is a {type(source).__name__}.")
        problem = f"Cannot read {getattr(source, 'name', 'the file')}"
        source.seek(0)
        if not source.read(1):
            raise ValueError(f"{problem}: it is empty.")
        source.seek(0)
        try:
            with warnings.catch_warnings(action="ignore"):  # decoders' remarks on metadata
                yield source
        except Unreadable as error:
            raise ValueError(f"{problem}: {error}") from None
        except Exception as error:  # decoders raise all sorts
            raise ValueError(f"{problem}: it is damaged or cut short ({error}).") from error
