import os
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from lab2.course.cli import main

pytestmark = pytest.mark.usefixtures("here")


def test_an_edit_saved_during_the_run_is_kept(capsys):
    nbformat.write(
        new_notebook(cells=[new_code_cell("open('a.ipynb', 'w').write('x')")]), "a.ipynb"
    )
    assert main(["refresh", "a.ipynb"]) == 1
    assert Path("a.ipynb").read_text() == "x" and "saved while it ran" in capsys.readouterr().err


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_a_link_stays_a_link():
    nbformat.write(new_notebook(cells=[new_code_cell("print(6 * 7)")]), "real.ipynb")
    Path("link.ipynb").symlink_to("real.ipynb")
    assert main(["refresh", "link.ipynb"]) == 0 and Path("link.ipynb").is_symlink()
    assert nbformat.read("real.ipynb", 4).cells[0].outputs[0].text == "42\n"
