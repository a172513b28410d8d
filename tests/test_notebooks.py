"""nbval runs the notebooks themselves. These tests show that it would notice a wrong answer."""

import os
import shutil
import subprocess
import sys

import nbformat
import pytest

from lab2.io.samples import bundled

NOTEBOOKS = sorted(p for p in bundled("notebooks").rglob("*.ipynb") if "checkpoint" not in p.name)
LESSONS = [path for path in NOTEBOOKS if path.parent.name == "notebooks"]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda p: p.stem)
def test_saved_with_pictures_and_checked_numbers(path):
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert all(cell.execution_count for cell in cells)
    assert any("image/jpeg" in output.get("data", {}) for cell in cells for output in cell.outputs)
    assert any("nbval-check-output" in cell.metadata.get("tags", []) for cell in cells)
    assert path.stat().st_size < 2_500_000


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda p: p.stem)
def test_an_explorers_cell_can_be_the_first_to_run(path):
    for cell in nbformat.read(path, 4).cells:
        if "Run this cell to get" in str(cell.get("outputs")):
            imported = {name for name in ("explore", "check") if f"import {name}" in cell.source}
            assert imported == ({"explore", "check"} if "check(" in cell.source else {"explore"})


@pytest.mark.parametrize("path", LESSONS, ids=lambda p: p.stem)
def test_every_picture_is_compared(path):
    for cell in nbformat.read(path, 4).cells:
        if any("image/jpeg" in output.get("data", {}) for output in cell.get("outputs", [])):
            assert "nbval-check-output" in cell.metadata.tags


@pytest.mark.parametrize(
    ("notebook", "function", "slip"),
    [
        ("02_kmeans", "k_means_clustering", "right(*args, **options | {'max_iter': 1})"),
        ("03_mean_shift", "mean_shift_clustering", "right(args[0], args[1] / 2, *args[2:])"),
        ("05_icm", "segICM", "right(*args[:2], args[2] / 2, *args[3:], **options)"),
        ("06_bayes", "segBayes", "right(*args, **options | {'fixed_stdvs': True})"),
        # These change only pictures: no title and no printed number.
        ("04_segmentation", "paint", "0 * right(*args)"),
        ("01_preprocessing", "RGBtoLab", "right(*args)[::-1]"),
        # Only the explorers call this.
        ("05_icm", "icm_states", "right(*args[:2], 0, *args[3:])"),
    ],
)
def test_nbval_catches_a_planted_fault(tmp_path, notebook, function, slip):
    """The kernel starts with one public function replaced by a slightly wrong one."""
    startup = tmp_path / "profile_default" / "startup"
    startup.mkdir(parents=True)
    wrong = f"lambda *args, right=lab2.{function}, **options: {slip}"
    (startup / "fault.py").write_text(f"import lab2\nlab2.{function} = {wrong}\n")
    shutil.copy(bundled("notebooks") / f"{notebook}.ipynb", tmp_path)
    nbval = ["pytest", "-x", "--nbval-lax", "--nbval-current-env", f"{notebook}.ipynb"]
    env = os.environ | {"IPYTHONDIR": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-m", *nbval], cwd=tmp_path, env=env, capture_output=True, timeout=300
    )
    assert done.returncode == 1 and b"Cell outputs differ" in done.stdout
