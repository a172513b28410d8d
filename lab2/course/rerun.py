"""Run a write-up afresh against one `lab2.py`, going on past its unwritten functions."""

import json
import re
from pathlib import Path
from typing import Any

from nbformat.v4 import new_code_cell, new_output

from .. import __all__ as EXPORTS
from .courses import COURSES
from .running import CellFailed, Kernel, drop_widgets, fresh_kernel
from .source import written
from .stamps import tagged, unchanged

PACKAGE_ONLY = [*EXPORTS, "plots", "explore", "course"]


def _ask(kernel: Kernel, function: str, *args: Any) -> Any:
    """Call a function of `in_kernel.py` in the kernel, leaving no name behind there."""
    helpers = f"__import__('runpy').run_path({str(Path(__file__).with_name('in_kernel.py'))!r})"
    cell = new_code_cell(
        f"print('\\n' + __import__('json').dumps({helpers}[{function!r}](*{args})))"
    )
    try:
        kernel.run(cell, "Importing lab2.py", counted=False)
    except CellFailed as failure:
        raise ValueError(str(failure).removesuffix(cell.source).strip()) from None
    printed = "".join(output.text for output in cell.outputs if output.get("name") == "stdout")
    return json.loads(printed.splitlines()[-1])


def rerun(course: str, notebook: Any, path: Path, solution: Path, timeout: int) -> list[str]:
    """Fill in the outputs, and drop our instructions. Return the student's modules that it used."""
    source, file = solution.read_bytes(), str(solution.parent.resolve() / solution.name)
    unwritten = sorted(set(COURSES[course]) - written(source, COURSES[course], str(solution)))
    cells, never_set = [], set[str]()  # the names in cells that an unwritten function cut short
    with fresh_kernel(path, timeout) as kernel:
        _ask(kernel, "prepare", file, unwritten)
        for number, cell in enumerate(notebook.cells, 1):
            if tagged(cell, "instructions") and unchanged(cell):
                continue
            cells.append(cell)
            try:
                kernel.run(cell, f"Cell {number} of {path.name}")
            except CellFailed as failure:
                if not failure.error:
                    raise
                message = cell.outputs[-1].get("evalue", "") if cell.outputs else ""
                if failure.error == "NameError" and never_set & set(re.findall("'(.+?)'", message)):
                    message = "This cell needs an earlier one, whose function is not written yet."
                elif not _ask(kernel, "stopped_by_a_stub", file):
                    raise ValueError(f"{failure}{_advice(failure, cell, source)}") from None
                never_set.update(re.findall(r"\w+", cell.source))
                line = new_output(
                    "stream", name="stderr", text=f"{message or 'Not written yet.'}\n"
                )
                cell.outputs = [o for o in cell.outputs if o.output_type != "error"] + [line]
        modules = _ask(kernel, "imported_from", str(path.resolve().parent))
    notebook.cells = cells
    drop_widgets({"type": "notebook", "content": notebook})
    return [module for module in modules if module != "lab2.py"]


def _advice(failure: CellFailed, cell: Any, source: bytes) -> str:
    """If the cell asked for something that only the package has, say what to do."""
    message = str(failure).removesuffix(cell.source)
    asked = set(re.findall(r"'(?:lab2\.)?(\w+)'", message)) & set(PACKAGE_ONLY)
    if missing := sorted(asked - written(source, asked)):
        return (
            f"\n\n{missing[0]} is part of the lab2 package, but graders get only lab2.py, which "
            f"lacks it. Write what you need of {missing[0]} in a cell of the write-up, or take the "
            "call out. Then hand in again."
        )
    if keyword := re.search(r"(\w+)\(\) got an unexpected keyword argument '(\w+)'", message):
        return f"\n\nIn lab2.py, {keyword[1]} takes no {keyword[2]}. Take that out of the call."
    return (
        "\n\nIf the cell is right, the fault is in lab2.py: `lab2 check` may find it. To hand in a "
        "function that does not work yet, put `raise NotImplementedError` at its top."
    )
