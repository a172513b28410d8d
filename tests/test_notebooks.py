"""nbval runs the notebooks themselves. These tests show that it would notice a wrong answer."""

import os
import shutil
import subprocess
import sys

import nbformat
import pytest

import lab2
from lab2.samples import bundled

NOTEBOOKS = sorted(p for p in bundled("notebooks").rglob("*.ipynb") if "checkpoint" not in p.name)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda p: p.stem)
def test_saved_with_pictures_and_checked_numbers(path):
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert all(cell.execution_count for cell in cells)
    assert any("image/jpeg" in output.get("data", {}) for cell in cells for output in cell.outputs)
    assert any("nbval-check-output" in cell.metadata.get("tags", []) for cell in cells)
    assert path.stat().st_size < 1_500_000


@pytest.mark.parametrize(
    ("notebook", "file", "right", "wrong"),
    [
        ("02_kmeans", "kmeans.py", "len(moved) == 0", "len(moved) <= 1"),
        ("03_mean_shift", "meanshift.py", "bandwidth / RIM", "bandwidth / 4"),
        ("05_icm", "icm.py", "if dy or dx]", "if abs(dy + dx) == 1]"),
        ("06_bayes", "bayes.py", "np.sqrt(2 * lam)", "np.sqrt(lam)"),
    ],
)
def test_nbval_catches_a_planted_fault(tmp_path, notebook, file, right, wrong):
    shutil.copytree(lab2.__path__[0], tmp_path / "lab2")
    shutil.copytree(bundled("data"), tmp_path / "data")
    shutil.copy(bundled("notebooks") / f"{notebook}.ipynb", tmp_path)
    source = (tmp_path / "lab2" / file).read_text("utf-8")
    assert right in source
    (tmp_path / "lab2" / file).write_text(source.replace(right, wrong), "utf-8")
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-x",
        "--nbval-lax",
        "--nbval-current-env",
        f"{notebook}.ipynb",
    ]
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, timeout=300)
    assert done.returncode == 1 and b"Cell outputs differ" in done.stdout
