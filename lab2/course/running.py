"""Run a notebook from top to bottom in a fresh kernel."""

import os
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from ..files import reading

WIDGET = "application/vnd.jupyter.widget-view+json"


def read_notebook(path: Path) -> Any:
    """Read a notebook, or say what is wrong with the file."""
    with reading(path) as file:
        return nbformat.reads(file.read().decode("utf-8-sig"), as_version=4)


def execute(notebook: Any, path: Path, timeout: int, module: Path | None = None) -> None:
    """Fill in the outputs of `notebook`, run in the folder of `path`, which is not written to.

    With `module`, that file stands in for the `lab2` package.
    """
    environment = dict(os.environ)
    if module:
        environment["PYTHONPATH"] = str(module.parent)
        proof = f"import lab2, os; assert os.path.samefile(lab2.__file__, {str(module)!r})"
        notebook.cells.append(
            nbformat.v4.new_code_cell(f"# Was the generated lab2.py used?\n{proof}")
        )
    started: list[int] = []
    client = NotebookClient(
        notebook,
        # With no folders to search, the kernel is this very Python, whatever else is installed.
        km=AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[])),
        timeout=timeout,
        force_raise_errors=True,
        skip_cells_with_tag="no cell may be skipped",
        store_widget_state=False,
        record_timing=False,
        coalesce_streams=True,
        shutdown_kernel="immediate",
        extra_arguments=["--log-level=ERROR"],
        on_cell_start=lambda cell, cell_index: started.append(cell_index),
    )
    try:
        client.execute(cwd=path.resolve().parent, env=environment, cleanup_kc=True)
    except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
        if isinstance(error, CellExecutionError):
            cause = f"raised {error.ename}: {error.evalue}"
        else:
            cause = (
                f"ran for over {timeout} s"
                if isinstance(error, CellTimeoutError)
                else "was cut off: the kernel died"
            )
        source = notebook.cells[started[-1]].source
        raise ValueError(f"Cell {started[-1] + 1} of {path.name} {cause}\n\n{source}") from None
    del notebook.cells[len(notebook.cells) - bool(module) :]
    drop_widgets({"type": "notebook", "content": notebook})


def drop_widgets(model: dict[str, Any], **_: Any) -> None:
    """Before saving, drop widgets whose state is not saved: they would reopen as an error."""
    if model["type"] == "notebook" and not model["content"]["metadata"].get("widgets"):
        for cell in model["content"]["cells"]:
            for output in cell.get("outputs", []):
                output.get("data", {}).pop(WIDGET, None)


def refresh(path: Path, timeout: int) -> None:
    """Run a notebook, and replace its saved outputs if every cell succeeds."""
    notebook, draft = read_notebook(path), path.with_name(f".{path.name}.new")
    execute(notebook, path, timeout)
    nbformat.write(notebook, draft)
    draft.replace(path)
