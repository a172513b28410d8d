import inspect
import runpy
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

from lab2.course.assign import starter
from lab2.course.cli import main
from lab2.course.courses import COURSES, WRITE_UPS, worked
from lab2.course.running import CellFailed, fresh_kernel
from lab2.course.source import written

pytestmark = pytest.mark.usefixtures("here")


@pytest.mark.parametrize("course", COURSES)
def test_the_starter_has_signatures_and_no_answers(course):
    assert main(["assign", course, "mine"]) == 0
    source, names = Path("mine/lab2.py").read_text("utf-8"), runpy.run_path("mine/lab2.py")
    assert "SOLUTION" not in source and "argmax" not in source and "colors" in names
    assert written(source, COURSES[course]) == set()
    for name in COURSES[course]:
        full = getattr(worked(course), name)
        given = [p for p in inspect.signature(full).parameters.values() if p.kind.value == 1]
        assert list(inspect.signature(names[name]).parameters.values()) == given
        assert names[name].__doc__ == full.__doc__


@pytest.mark.parametrize("course", COURSES)
def test_the_blank_write_up_runs_and_says_what_is_unwritten(course):
    main(["assign", course, "mine"])
    notebook = nbformat.read(Path("mine", WRITE_UPS[course]), 4)
    tags = [cell.metadata.get("tags") for cell in notebook.cells]
    answers = [notebook.cells[i + 1].source for i, tag in enumerate(tags) if tag == ["question"]]
    assert len(answers) >= 5 and not any(answers)
    NotebookClient(notebook).execute(cwd="mine")
    cells = {cell.id: cell.get("outputs") for cell in notebook.cells}
    assert f"{course.upper()}: 0 / 1" in "".join(output.text for output in cells["marks"])
    id, name = ("smoothing", "smoothing") if course == "cs4243" else ("icm", "segICM")
    assert [o.text for o in cells[id]] == [f"{name} is not written yet: it goes in lab2.py.\n"]


def test_nothing_is_overwritten(capsys):
    main(["new", "."])
    main(["assign", "cs4243", "mine"])
    for file in "mine/lab2.py", "notebooks/cs4243/lab2.ipynb":
        Path(file).write_text("my work")
    Path("mine/data/cat.png").unlink()
    assert main(["assign", "cs4243", "mine"]) == main(["new", "."]) == 0
    assert "Kept lab2.py and lab2.ipynb" in capsys.readouterr().out
    assert Path("mine/lab2.py").read_text() == "my work" and Path("mine/data/cat.png").exists()
    assert Path("notebooks/cs4243/lab2.ipynb").read_text() == "my work"


@pytest.mark.parametrize(("folder", "why"), [("mine", "holds cs4243"), ("notebooks", "mistaken")])
def test_a_folder_that_cannot_hold_it_is_refused(capsys, folder, why):
    main(["new", "."])
    main(["assign", "cs4243", "mine"])
    assert main(["assign", "ece4580", folder]) == 1
    assert why in capsys.readouterr().err and not Path(folder, "hw12.ipynb").exists()


@pytest.mark.parametrize(
    ("body", "done"),
    [
        ("pass", False),
        ('"""About."""\n    ...', False),
        ('"""YOUR CODE HERE"""\n    return labels, centers', False),
        ("y = x + 1\n    raise NotImplementedError", False),
        ("return x", True),
        ("return x + 1\n    raise NotImplementedError", True),
        ("for y in x:\n        return y\n    raise NotImplementedError", True),
        ("print(x)", True),
    ],
)
def test_stubs_are_told_from_attempts(body, done):
    assert written(f"def f(x):\n    {body}", ["f", "g"]) == ({"f"} if done else set())
    assert written(starter("ece4580") + "\nsegICM = print", COURSES["ece4580"]) == {"segICM"}


def test_an_edit_takes_effect_and_its_error_shows_its_own_line():
    main(["assign", "cs4243", "mine"])
    file, path = Path("mine/lab2.py"), Path("mine/lab2.ipynb")
    setup = next(cell for cell in nbformat.read(path, 4).cells if cell.id == "setup")
    with fresh_kernel(path, 60) as kernel:
        kernel.run(setup, "")
        kernel.run(new_code_cell("from lab2 import *"), "")
        kernel.run(new_code_cell("pass"), "")
        source = file.read_text("utf-8").replace("# YOUR CODE HERE", "img[5]", 1)
        file.write_text(source, "utf-8")
        with pytest.raises(CellFailed, match="not subscriptable"):
            kernel.run(call := new_code_cell("smoothing(1)"), "")
    line = source.splitlines().index("    img[5]") + 1
    assert f"lab2.py:{line}" in "".join(call.outputs[0].traceback)
