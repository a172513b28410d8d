"""The two assignments: what is graded, and where each worked solution lives."""

from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from ..io.samples import bundled

COURSES: dict[str, dict[str, float]] = {
    "cs4243": {
        "smoothing": 3,
        "RGBtoLab": 2,
        "k_means_clustering": 30,
        "get_bin_seeds": 15,
        "mean_shift_single_seed": 15,
        "mean_shift_clustering": 20,
        "k_means_segmentation": 7.5,
        "mean_shift_segmentation": 7.5,
    },
    "ece4580": {"segKmeans": 25, "segICM": 35, "segBayes": 50},
}
WRITE_UPS = {"cs4243": "lab2.ipynb", "ece4580": "hw12.ipynb"}


def worked_file(course: str, name: str = "lab2.py") -> Path:
    """Return the path of a course's worked solution, or of another file in its folder."""
    return bundled("notebooks") / course / name


@cache
def worked(course: str) -> ModuleType:
    """Import a course's worked solution."""
    spec = spec_from_file_location(course, worked_file(course))
    assert spec and spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
