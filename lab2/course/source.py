"""What a solution's source says about its functions, without running it."""

import ast
import re
from collections.abc import Iterable
from pathlib import Path


def _is_stub(function: ast.FunctionDef) -> bool:
    """Whether a function gives up before it can return, or does nothing to have a result."""
    for statement in function.body:
        if isinstance(statement, ast.Raise) and "NotImplemented" in ast.unparse(statement):
            return True
        if any(map(_returns, _own_nodes(statement))):
            break
    *first, last = function.body
    if not all(map(_is_blank, first)):
        return False
    if isinstance(last, ast.Return):  # the courses' starters return names that nothing has set
        parts = getattr(last.value, "elts", [last.value])
        arguments = {argument.arg for argument in function.args.args}
        return all(
            getattr(part, "value", part) is None
            or (isinstance(part, ast.Name) and part.id not in arguments)
            for part in parts
        )
    return _is_blank(last)


def _is_blank(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Pass) or (
        isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    )


def _returns(node: ast.AST) -> bool:
    return isinstance(node, ast.Return)


def _own_nodes(node: ast.AST) -> Iterable[ast.AST]:
    """Walk a statement, but not the bodies of the functions and classes that it defines."""
    yield node
    if not isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Lambda):
        for child in ast.iter_child_nodes(node):
            yield from _own_nodes(child)


def written(source: str | bytes, names: Iterable[str], file: str = "lab2.py") -> set[str]:
    """Return those of `names` that the source defines as more than a stub."""
    done = {}
    for node in _own_nodes(ast.parse(source, file)):
        if isinstance(node, ast.FunctionDef):
            done[node.name] = not _is_stub(node)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            done[node.id] = True
        elif isinstance(node, ast.alias):
            done[node.asname or node.name] = True
    return {name for name in names if done.get(name)}


def attempted(file: Path, names: Iterable[str]) -> set[str]:
    """Return those of `names` that a file itself defines. A half-typed file counts too."""
    source = file.read_bytes()
    defined = {name for name in names if re.search(rb"def +%b\b" % name.encode(), source)}
    try:
        return written(source, defined)
    except (SyntaxError, ValueError):
        return defined
