"""Run a notebook from top to bottom in a fresh kernel."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from ..io.files import reading

WIDGET = "application/vnd.jupyter.widget-view+json"
NESTED = "LAB2_RUNNING_A_NOTEBOOK"  # set in the kernel, so that a cell's `!lab2` can tell


def read_notebook(path: Path) -> Any:
    """Read a notebook, or say what is wrong with the file."""
    with reading(path) as file:
        return nbformat.reads(file.read().decode("utf-8-sig"), as_version=4)


class CellFailed(ValueError):
    """A cell raised an error, ran for too long, or killed the kernel."""

    def __init__(self, cell: Any, where: str, cause: str, error: str = "") -> None:
        super().__init__(f"{where} {cause}\n\n{cell.source}")
        self.error = error  # the name of the exception, if it raised one


class Kernel:
    """A fresh Python that runs cells, and fills in their outputs."""

    def __init__(self, timeout: int) -> None:
        self.client = NotebookClient(
            nbformat.v4.new_notebook(),
            # With no folders to search, the kernel is this very Python, whatever else is installed.
            km=AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[])),
            timeout=timeout,
            force_raise_errors=True,
            skip_cells_with_tag="no cell may be skipped",
            store_widget_state=False,
            record_timing=False,
            shutdown_kernel="immediate",
            extra_arguments=["--log-level=ERROR"],
        )

    def run(self, cell: Any, where: str, *, counted: bool = True) -> None:
        """Run one cell. `where` names it, should it fail."""
        cells = self.client.nb.cells
        cells.append(cell)
        try:
            self.client.execute_cell(cell, len(cells) - 1, store_history=counted)
        except CellExecutionError as error:
            cause = f"raised {error.ename}: {error.evalue}"
            raise CellFailed(cell, where, cause, error.ename) from None
        except CellTimeoutError:
            cause = f"ran for over {self.client.timeout} s. --timeout allows more."
            raise CellFailed(cell, where, cause) from None
        except DeadKernelError:
            raise CellFailed(cell, where, "was cut off: the kernel died") from None
        finally:
            _join_prints(cell.get("outputs", []))


def _join_prints(outputs: list[Any]) -> None:
    """Join text that arrived in pieces, as JupyterLab does: never across a figure."""
    for i in reversed(range(len(outputs))):
        if "name" not in outputs[i]:
            continue
        if i and outputs[i - 1].get("name") == outputs[i].name:
            outputs[i - 1].text += outputs.pop(i).text
        else:  # a carriage return starts its line again
            outputs[i].text = re.sub(r"(?m)^.*\r(?=[^\n])", "", outputs[i].text)


@contextmanager
def fresh_kernel(path: Path, timeout: int) -> Iterator[Kernel]:
    """Start a kernel in the folder of a notebook."""
    kernel, environment = Kernel(timeout), {**os.environ, NESTED: "1"}
    environment.pop("MPLBACKEND", None)  # any but the kernel's own would lose the figures
    with kernel.client.setup_kernel(cwd=path.resolve().parent, env=environment, cleanup_kc=True):
        yield kernel


def drop_widgets(model: dict[str, Any], **_: Any) -> None:
    """Before saving, drop widgets whose state is not saved: they would reopen as an error."""
    if model["type"] == "notebook" and not model["content"]["metadata"].get("widgets"):
        for cell in model["content"]["cells"]:
            for output in cell.get("outputs", []):
                output.get("data", {}).pop(WIDGET, None)


def refresh(path: Path, timeout: int) -> None:
    """Run a notebook, and replace its saved outputs if every cell succeeds."""
    notebook, file = read_notebook(path), path.resolve()  # a link stays a link
    before, draft = file.read_bytes(), file.with_name(f".{file.name}.new")
    with fresh_kernel(path, timeout) as kernel:
        for number, cell in enumerate(notebook.cells, 1):
            kernel.run(cell, f"Cell {number} of {path.name}")
    drop_widgets({"type": "notebook", "content": notebook})
    if file.read_bytes() != before:
        raise ValueError(f"{path} was saved while it ran, so it is left as it is. Refresh again.")
    nbformat.write(notebook, draft)
    draft.replace(file)
