"""Runs inside a write-up's kernel, where `lab2` is the student's file. So it stands alone."""

import sys
import traceback
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn


def prepare(solution: str, unwritten: list[str]) -> None:
    """Make `lab2` mean this file, and make its stubs say so, however they were left."""
    sys.path.insert(0, str(Path(solution).parent))
    for name in unwritten:

        def stub(*args: Any, name: str = name, **keywords: Any) -> NoReturn:
            raise NotImplementedError(f"{name} is not written yet.")

        module = import_module("lab2")
        if getattr(getattr(module, name, None), "__module__", "lab2") == "lab2":  # not from a *
            setattr(module, name, stub)


def stopped_by_a_stub(solution: str) -> bool:
    """Whether the last error was a solution's own NotImplementedError, and not a library's."""
    frames = traceback.extract_tb(sys.last_traceback)
    return sys.last_type is NotImplementedError and frames[-1].filename in (solution, __file__)


def imported_from(folder: str) -> list[str]:
    """List the source files that have been imported from a folder, by their paths from it."""
    found = []
    for name, module in list(sys.modules.items()):
        file = Path(str(vars(module).get("__file__"))) if hasattr(module, "__dict__") else Path()
        for path in (
            Path(*name.split(".")).with_suffix(".py"),
            Path(*name.split("."), "__init__.py"),
        ):
            if file.absolute() == Path(folder, path):
                found.append(path.as_posix())
    return sorted(found)
