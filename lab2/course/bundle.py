"""Write the package's own source as one `lab2.py`, keeping only what some names need."""

import ast
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .cases import COURSES

PACKAGE = Path(__file__).resolve().parents[1]
HELPERS = {"cs4243": ("load_image", "colors", "stack_seg"), "ece4580": ("load_mat",)}
# What graders have: the course's list, and what that installs. HEIC's plugin is optional.
AVAILABLE = {
    "numpy",
    "scipy",
    "matplotlib",
    "skimage",
    "sklearn",
    "cv2",
    "PIL",
    "tifffile",
    "joblib",
}
AVAILABLE |= {"pillow_heif", *sys.stdlib_module_names}


@dataclass
class _Module:
    about: str
    statements: list[tuple[ast.stmt, str]]  # each with its text, and the comments above it
    ours: dict[str, str]  # name imported from the package: its module
    theirs: dict[str, tuple[str, str]]  # name imported from a library: "from" part, "import" part


def _bound(node: ast.AST) -> set[str]:
    """Return the module-level names that a statement sets."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Store) else set()
    if isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
        return set()
    return set().union(*map(_bound, ast.iter_child_nodes(node)))


def _read(path: Path) -> _Module:
    source = path.read_text("utf-8-sig")
    tree, lines = ast.parse(source, path), source.split("\n")
    module, end = _Module(ast.get_docstring(tree) or "", [], {}, {}), 0
    for node in tree.body:
        text, end = "\n".join(lines[end : node.end_lineno]), node.end_lineno or 0
        if isinstance(node, ast.Import | ast.ImportFrom):
            origin = _origin(node)
            inside = origin.startswith((".", "lab2."))
            for alias in node.names:
                if alias.name == "*" or (inside and (alias.asname or origin == ".")):
                    raise ValueError(
                        f"{path.name}, line {node.lineno}: write `from .module import name`."
                    )
                if inside:
                    module.ours[alias.name] = origin.removeprefix("lab2")[1:]
                else:
                    module.theirs[alias.asname or alias.name.split(".")[0]] = (
                        origin,
                        ast.unparse(alias),
                    )
        elif not (node is tree.body[0] and module.about):
            module.statements.append((node, text))
    return module


def _origin(node: ast.Import | ast.ImportFrom) -> str:
    return "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else ""


def _check_imports(source: str) -> None:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            libraries = {(_origin(node) or alias.name).split(".")[0] for alias in node.names}
            if libraries - AVAILABLE:
                raise ValueError(
                    f"Graders cannot run `{ast.unparse(node)}`. Use only the course's "
                    "libraries, and import from this package only at the top of a module."
                )


def bundle(
    courses: Iterable[str] = COURSES, also: Iterable[str] = (), package: Path = PACKAGE
) -> str:
    """Return one file with the courses' functions, and any of the package's exports in `also`."""
    exports = _read(package / "__init__.py").ours
    wanted = [name for course in courses for name in (*COURSES[course], *HELPERS[course])]
    wanted += sorted(set(also) & set(exports) - set(wanted))
    modules: dict[str, _Module] = {}  # in an order in which they can run
    kept: set[ast.stmt] = set()
    origins: dict[str, str | tuple[str, str]] = {}

    def load(name: str) -> _Module:
        if name not in modules:
            module = _read(package / f"{name}.py")
            for other in module.ours.values():
                load(other)
            modules[name] = module
            for node, _ in module.statements:
                if not isinstance(node, ast.FunctionDef | ast.ClassDef) and (
                    not _bound(node) or not isinstance(node, ast.Assign | ast.AnnAssign)
                ):
                    keep(name, node)  # it acts, rather than defines
        return modules[name]

    def claim(name: str, origin: str | tuple[str, str]) -> None:
        if origins.setdefault(name, origin) != origin:
            raise ValueError(
                f"{name} means different things in {origins[name]} and {origin}. Rename one."
            )

    def keep(where: str, node: ast.stmt) -> None:
        if node not in kept:
            kept.add(node)
            for name in _bound(node):
                claim(name, f"{where}.py")
            for part in ast.walk(node):
                if isinstance(part, ast.Name):
                    need(where, part.id)

    def need(where: str, name: str) -> None:
        module = load(where)
        if name in module.ours:
            need(module.ours[name], name)
        if name in module.theirs:
            claim(name, module.theirs[name])
        for node, _ in module.statements:
            if name in _bound(node):
                keep(where, node)

    for name in wanted:
        if name not in exports:
            raise ValueError(f"lab2/__init__.py must import {name}, which graders call.")
        need(exports[name], name)
    parts = [_header(wanted, [o for o in origins.values() if isinstance(o, tuple)])]
    for name, module in modules.items():
        if texts := [text for node, text in module.statements if node in kept]:
            about = "".join(f"# {line}".rstrip() + "\n" for line in module.about.splitlines())
            parts.append(f"# {f' {name} ':-^97}\n{about}\n" + "\n".join(texts).lstrip("\n"))
    source = "\n\n\n".join(parts) + "\n"
    _check_imports(source)
    return source


def _header(names: list[str], imports: list[tuple[str, str]]) -> str:
    lines = sorted(f"import {what}" for origin, what in imports if not origin)
    for origin in sorted({origin for origin, _ in imports} - {""}):
        lines.append(
            f"from {origin} import {', '.join(sorted(w for o, w in imports if o == origin))}"
        )
    listing = "".join(f'    "{name}",\n' for name in names)
    about = "Image segmentation, in one file. Shared helpers come first, then each method."
    return f'"""{about}"""\n\n' + "\n".join(lines) + f"\n\n__all__ = [\n{listing}]"
