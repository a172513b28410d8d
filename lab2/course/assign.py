"""Make the student's edition of an assignment, by cutting the answers out of the worked one."""

import ast
import re
from pathlib import Path
from typing import Any

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from ..io.samples import bundled
from .courses import COURSES, WRITE_UPS, worked_file
from .running import read_notebook
from .stamps import stamp, tagged
from .workbook import copy_new, files_in

SOLUTION = re.compile(r"^( *)### BEGIN SOLUTION\n.*?### END SOLUTION\n+", re.MULTILINE | re.DOTALL)
LESSONS = {"cs4243": "01 to 04", "ece4580": "02, 05 and 06"}
NAMES = {"cs4243": "A001 A002", "ece4580": "NAME"}
STEPS = """\
**How to do this assignment**

1. Write the functions in [lab2.py](lab2.py), in any order. The workbook's lessons {lessons} \
teach them. Once you save that file, the next cell that you run uses it.
2. Choose **Run ▸ Run All Cells**. The second code cell shows your marks so far.
3. To see your own code beside ours, with sliders, open [{sliders}]({sliders}).
4. Set the cells marked PARAMETERS for your own pictures. Type your answer in the empty cell \
under each question: click it, and press Enter.
5. Open a terminal (**File ▸ New ▸ Terminal**), and run `lab2 handin {course} {names}` with \
{who}. Unfinished work can be handed in.

This cell and the next two stay out of the hand-in, unless you edit them."""
SLIDERS = "sliders/sliders.ipynb"  # in a folder of its own, where `lab2` means the package
EXPLORERS = {
    "cs4243": "preprocessing k_means_steps one_window mean_shift_steps k_means mean_shift",
    "ece4580": "icm bayes",
}
ABOUT_SLIDERS = """\
# Your code beside ours

Choose **Run ▸ Run All Cells**. Each picture runs a function of your [lab2.py](../lab2.py), and \
marks where its result differs from ours. It changes by itself when you save that file. Where \
there is a **function** menu, it holds more of them. This notebook is not handed in."""
SETUP = '''\
get_ipython().extension_manager.load_extension("autoreload")
%autoreload 2 --full


def one_line(shell, kind, error, traceback, tb_offset=None):
    """Report an unwritten function without a traceback."""
    if "is not written yet" in str(error):
        print(error)
    else:
        shell.showtraceback()


get_ipython().set_custom_exc((NotImplementedError,), one_line)'''
MARKS = """\
import sys

!"{sys.executable}" -P -m lab2 check lab2.py"""


def starter(course: str) -> str:
    """Return the worked solution less its answers, and the keywords that only they need."""
    source = worked_file(course).read_text("utf-8")
    lines = source.splitlines(keepends=True)
    for node in reversed(ast.parse(source).body):
        if isinstance(node, ast.FunctionDef) and node.name in COURSES[course]:
            body = "".join(lines[node.body[0].lineno - 1 : (node.end_lineno or 0) + 1])
            gap = (
                f'raise NotImplementedError("{node.name} is not written yet: it goes in lab2.py.")'
            )
            body = SOLUTION.sub(rf"\1# YOUR CODE HERE\n\1{gap}\n", body)
            lines[node.lineno - 1 : (node.end_lineno or 0) + 1] = [_signature(node), body]
    return SOLUTION.sub("", "".join(lines))


def _signature(function: ast.FunctionDef) -> str:
    """Write a function's first lines with only the arguments that graders pass."""
    given = function.args
    plain = ast.arguments([], given.args, None, [], [], None, given.defaults)
    arguments, result = (
        ast.unparse(plain).replace("=", " = "),
        ast.unparse(function.returns or plain),
    )
    line = f"def {function.name}({arguments}) -> {result}:\n"
    return line if len(line) <= 101 else f"def {function.name}(\n    {arguments}\n) -> {result}:\n"


def student_write_up(course: str) -> Any:
    """Return the worked write-up with no outputs and no answers, and with a student's tools."""
    notebook, cells = read_notebook(worked_file(course, WRITE_UPS[course])), []
    for cell in notebook.cells:
        if tagged(cell, "instructions"):
            who = "your student numbers" if course == "cs4243" else "your name"
            steps = STEPS.format(
                sliders=SLIDERS,
                course=course,
                lessons=LESSONS[course],
                names=NAMES[course],
                who=who,
            )
            for id, text, new in [
                ("steps", steps, new_markdown_cell),
                ("setup", SETUP, new_code_cell),
                ("marks", MARKS, new_code_cell),
            ]:
                cells.append(new(text, id=id, metadata={"tags": ["instructions"]}))
            continue
        if tagged(cell, "answer"):
            cell.source, cell.metadata = "", {"tags": ["answer"]}
        elif cell.cell_type == "code":
            cell.source = cell.source.replace("../../data/", "data/")
            cell.outputs, cell.execution_count = [], None
            if not tagged(cell, "parameters"):  # Run All goes on past a cell with this tag
                cell.metadata["tags"] = ["raises-exception"] * _calls_a_graded(course, cell.source)
        cells.append(cell)
    notebook.cells = cells
    return stamp(nbformat.from_dict(notebook))


def sliders_notebook(course: str) -> Any:
    """Return a notebook that shows each function of the student's file in an explorer."""
    calls = (
        f'from lab2 import explore\n\nexplore.{name}(mine="../lab2.py")'
        for name in EXPLORERS[course].split()
    )
    kernel = read_notebook(worked_file(course, WRITE_UPS[course])).metadata.kernelspec
    cells = [new_markdown_cell(ABOUT_SLIDERS), *map(new_code_cell, calls)]
    return new_notebook(cells=cells, metadata={"kernelspec": kernel})


def _calls_a_graded(course: str, code: str) -> bool:
    return any(f"{name}(" in code for name in COURSES[course])


def assign(course: str, folder: Path) -> str:
    """Write the student's edition into `folder`, never overwriting, and say what to do next."""
    if (folder / "00_start.ipynb").exists() or (folder / "lab2" / "__init__.py").exists():
        raise ValueError(
            f"A lab2.py in {folder} would be mistaken for the lab2 package, which the lessons "
            f"import. Name a folder of its own, such as my-{course}."
        )
    for other, name in WRITE_UPS.items():
        if other != course and (folder / name).exists() and (folder / "lab2.py").exists():
            raise ValueError(
                f"{folder} holds {other}, and each course needs its own lab2.py. "
                f"Name another folder, such as my-{course}."
            )
    files = {
        "lab2.py": starter(course).encode(),
        WRITE_UPS[course]: nbformat.writes(student_write_up(course)).encode() + b"\n",
        SLIDERS: nbformat.writes(sliders_notebook(course)).encode() + b"\n",
    }
    wanted = (".md", ".png" if course == "cs4243" else ".mat")
    files |= {n: b for n, b in files_in(bundled("data"), "data").items() if n.endswith(wanted)}
    kept = [name for name in copy_new(files, folder) if not name.startswith(("data/", SLIDERS))]
    return (
        f"{course.upper()} is in {folder.resolve()}."
        + (f" Kept {' and '.join(kept)}, which it already had." if kept else "")
        + f"\nOpen {folder / WRITE_UPS[course]} in JupyterLab, and follow the steps at its top."
        + f'\nIf JupyterLab is not running, start it with: lab2 open "{folder}"'
    )
