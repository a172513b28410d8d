"""The shape that docs/developing.md describes."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import lab2
from lab2 import _fast

PACKAGE = Path(lab2.__path__[0])
LAYERS = [
    "arguments outliers progress",
    "_fast",
    "results",
    "preprocess kmeans meanshift icm bayes graphcut",
    "io painting scores regions",
    "plots",
    "explore course __main__",
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names.split()}


def imports():
    """Yield each module of the package, a module of it that it imports from, and the names."""
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), ".".join(parts[:-1]))
                if source.startswith("lab2.") and len(parts[1:]) and parts[1] != "__init__":
                    yield ".".join(parts), source, {alias.name for alias in node.names}


def test_imports_point_one_way():
    graph = TopologicalSorter()
    for module, source, _ in imports():
        assert LEVEL[source.split(".")[1]] <= LEVEL[module.split(".")[1]], (module, source)
        graph.add(module, source)
    graph.prepare()  # raises on a cycle


def test_only_the_methods_use_the_speed_and_only_through_its_door():
    for module, source, names in imports():
        if "._fast" in source and "._fast" not in module:
            assert LEVEL[module.split(".")[1]] <= LEVEL["kmeans"], module
            assert source == "lab2._fast" and names <= set(_fast.__all__), module


@pytest.mark.parametrize("name", [name for name in lab2.__all__ if name != "PICTURES"])
def test_every_public_function_has_an_example(name):
    assert ">>> " in getattr(lab2, name).__doc__


def test_import_loads_no_plotting():
    script = "import sys, lab2; print({'matplotlib', 'ipywidgets', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
