"""Build the zip that a course wants, prove that it works, and only then put it in place."""

import re
import shutil
import tempfile
import zipfile
from itertools import count
from pathlib import Path

import nbformat

from .bundle import bundle
from .marking import mark
from .report import report
from .running import execute, read_notebook

WRITE_UPS = {"cs4243": "lab2.ipynb", "ece4580": "hw12.ipynb"}


def _zip_name(names: list[str]) -> str:
    for name in names:
        if not name.strip() or not name.isprintable() or re.search(r'^\.|[<>:"/\\|?*]', name):
            raise ValueError(
                f"The name {name!r} cannot be part of a file name. "
                'Leave out any leading dot, and < > : " / \\ | ? *'
            )
    return "_".join(names) + ".zip"


def _find(name: str) -> Path:
    for path in Path(name), Path("notebooks", name):
        if path.is_file():
            return path
    raise FileNotFoundError(f"There is no {name} here or in notebooks/. Name it with --notebook.")


def _verify(archive: Path, course: str, folder: Path) -> None:
    """Unpack the zip elsewhere, as a grader would, and check what comes out."""
    with zipfile.ZipFile(archive) as packed:
        packed.extractall(folder)
    for number, cell in enumerate(read_notebook(folder / WRITE_UPS[course]).cells, 1):
        unrun = cell.cell_type == "code" and cell.source.strip() and not cell.execution_count
        if unrun or any(output.output_type == "error" for output in cell.get("outputs", [])):
            raise ValueError(f"Cell {number} did not run cleanly.\n\n{cell.source}")
    full, marks = mark(folder / "lab2.py", [course])
    if not full:
        raise ValueError(f"The generated lab2.py does not pass `lab2 check`.\n{marks}")


def hand_in(course: str, names: list[str], out: Path, path: Path | None, timeout: int) -> str:
    """Write the course's zip into `out`, and return a line that says so."""
    target, path = out / _zip_name(names), path or _find(WRITE_UPS[course])
    if path.with_name("lab2.py").exists():
        raise ValueError(
            f"The notebook imports {path.with_name('lab2.py')}, but the zip would hold a lab2.py "
            "made from the package. Move that file away, or zip it with the notebook yourself."
        )
    notebook = read_notebook(path)
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    files = {"lab2.py": bundle([course], re.findall(r"\w+", code))}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        module, archive = Path(scratch, "lab2.py"), Path(scratch, "draft.zip")
        module.write_text(files["lab2.py"], "utf-8")
        execute(notebook, path, timeout, module)
        files[WRITE_UPS[course]] = nbformat.writes(notebook)
        if course == "ece4580":
            files["report.html"] = report(notebook, path, " ".join(names))
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
            for name, text in files.items():
                Path(scratch, name).write_text(text, "utf-8")
                packed.write(Path(scratch, name), name)
        _verify(archive, course, Path(scratch, "unpacked"))
        return f"Wrote {target}, with {', '.join(files)}.{_put_in_place(archive, target)}"


def _put_in_place(archive: Path, target: Path) -> str:
    """Move the zip in with one rename, after keeping a copy of any earlier one."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as beside:
        draft, remark = Path(shutil.copy(archive, beside)), ""
        if target.exists():
            spares = (target.with_name(f"{target.name}.old{n}") for n in count(1))
            spare = shutil.copy2(target, next(path for path in spares if not path.exists()))
            remark = f" The earlier zip is now {spare}."
        draft.replace(target)
    return remark
