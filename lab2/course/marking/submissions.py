"""Take one submission, as a course website hands it over, into a folder of its own."""

import os
import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from ..courses import COURSES
from ..source import attempted

MAX_BYTES, MAX_FILES, MAX_SOURCE = 500 * 10**6, 10_000, 10**6


class Refused(ValueError):
    """A submission cannot be marked, for the reason given."""


def is_litter(name: str) -> bool:
    """Whether a file or folder was left by an operating system or a tool."""
    return name.startswith(".") or name in ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")


def _check_size(sizes: list[int]) -> None:
    if len(sizes) > MAX_FILES or sum(sizes) > MAX_BYTES:
        raise Refused(f"It unpacks to over {MAX_BYTES // 10**6} MB or {MAX_FILES:,} files.")


def _unzip(archive: Path, folder: Path, sizes: list[int]) -> None:
    """Unpack a zip. `sizes` lists what the submission holds so far."""
    try:
        with zipfile.ZipFile(archive) as packed:
            wanted = []
            for entry in packed.infolist():
                path = PurePosixPath(entry.filename.replace("\\", "/"))
                linked = stat.S_ISLNK(entry.external_attr >> 16)
                if path.is_absolute() or ".." in path.parts or ":" in "".join(path.parts[:1]):
                    raise Refused(f"The zip would write outside its folder, to {entry.filename}.")
                if not (entry.filename.endswith(("/", "\\")) or linked or _littered(path.parts)):
                    wanted.append((entry, folder.joinpath(*path.parts)))
            sizes += [entry.file_size for entry, _ in wanted]  # zipfile reads no more than this
            _check_size(sizes)
            for entry, target in wanted:
                target.parent.mkdir(parents=True, exist_ok=True)
                with packed.open(entry) as source, target.open("wb") as file:
                    shutil.copyfileobj(source, file)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError) as error:
        raise Refused(f"The zip cannot be unpacked: {error}.") from None


def _littered(parts: tuple[str, ...]) -> bool:
    return any(map(is_litter, parts))


def _copy(source: Path, folder: Path, sizes: list[int]) -> None:
    """Copy a folder's files, but no link, as that could lead anywhere, and no environment."""
    files = []
    for root, folders, names in os.walk(source):
        folders[:] = [
            f for f in folders if not is_litter(f) and not Path(root, f, "pyvenv.cfg").exists()
        ]
        paths = (Path(root, name) for name in names if not is_litter(name))
        found = [path for path in paths if path.is_file() and not path.is_symlink()]
        files += found
        sizes += [path.stat().st_size for path in found]
        _check_size(sizes)
    for path in files:
        target = folder / path.relative_to(source)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)


def _solutions(folder: Path, course: str | None) -> tuple[bool, list[Path]]:
    """Return whether any file attempts a graded function, and the files that rank first.

    Those that attempt one go first; then the shallowest `lab2.py`, or else the fullest file.
    """
    names = [name for c in ([course] if course else COURSES) for name in COURSES[c]]
    ranks = {}
    for path in sorted(folder.rglob("*.[pP][yY]")):
        if path.is_file() and path.stat().st_size <= MAX_SOURCE:
            count, named = len(attempted(path, names)), path.name.lower() == "lab2.py"
            if count or named:
                ranks[path] = count > 0, named, -len(path.parts) if named else count
    best = max(ranks.values(), default=(False,))
    return best[0], [path for path, rank in ranks.items() if rank == best]


@contextmanager
def unpacked(entry: Path, course: str | None) -> Iterator[Path]:
    """Yield the solution in a private copy of a zip, a folder or a Python file."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder, sizes = Path(scratch).resolve(), list[int]()
        if entry.is_dir():
            _copy(entry, folder, sizes)
        elif entry.suffix.lower() == ".py":
            if entry.stat().st_size > MAX_SOURCE:
                raise Refused(f"It is over the limit of {MAX_SOURCE:,} bytes for a Python file.")
            yield Path(shutil.copyfile(entry, folder / "lab2.py"))
            return
        elif entry.suffix.lower() == ".zip" or zipfile.is_zipfile(entry):
            _unzip(entry, folder, sizes)
        else:
            raise Refused("It is not a zip, a folder or a .py file.")
        # Websites wrap each student's zip in a folder or a zip.
        if not _solutions(folder, course)[0]:
            for inner in sorted(filter(Path.is_file, folder.rglob("*.[zZ][iI][pP]"))):
                _unzip(inner, inner.with_name(f"{inner.name} unpacked"), sizes)
        found = _solutions(folder, course)[1]
        if not found:
            raise Refused("It holds no lab2.py, and no other file with graded functions.")
        if len({path.read_bytes() for path in found}) > 1:
            listing = ", ".join(path.relative_to(folder).as_posix() for path in found[:5])
            raise Refused(f"It holds several solutions: {listing}. Leave only the one to mark.")
        yield found[0]
