"""Cut one function out of a worked solution, with all that it needs, for a lesson to fold away."""

import ast
import re
from dataclasses import dataclass

from ..arguments import as_choice
from .courses import COURSES, worked_file


def _defines(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name for alias in node.names}
    return {
        ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else getattr(node, "name", "")
    }


def worked_code(name: str) -> str:
    """Return a graded function as `my_NAME`, after its imports and before its helpers."""
    name = as_choice(name, "name", tuple(n for marks in COURSES.values() for n in marks))
    course = next(course for course in COURSES if name in COURSES[course])
    source = worked_file(course).read_text("utf-8")
    body, needed, others = ast.parse(source).body, {name}, COURSES[course].keys() - {name}
    for _ in body:  # enough rounds to follow any chain of helpers
        nodes = [node for node in body if _defines(node) & (needed - others)]
        needed |= {n.id for node in nodes for n in ast.walk(node) if isinstance(n, ast.Name)}
    blocks = {node: ast.get_source_segment(source, node) or "" for node in nodes}
    lines = [text for node, text in blocks.items() if isinstance(node, ast.Import | ast.ImportFrom)]
    lines += [f"from lab2 import {', '.join(sorted(needed & others))}"] * bool(needed & others)
    lines += [f"\n{text}" for node, text in blocks.items() if isinstance(node, ast.Assign)]
    own, *helpers = sorted(
        (n for n in nodes if hasattr(n, "body")), key=lambda n: name not in _defines(n)
    )
    function = re.sub(r'\n *""".*?"""', "", blocks[own], count=1, flags=re.DOTALL)
    function = re.sub(rf"\b{name}\(", f"my_{name}(", function)
    code = "\n\n\n".join(["\n".join(lines), function, *(blocks[node] for node in helpers)])
    return re.sub(r" *### (BEGIN|END) SOLUTION\n|  # noqa.*", "", code)


@dataclass(frozen=True, repr=False)
class Folded:
    """Code that a notebook shows only when it is clicked open."""

    code: str

    def _repr_markdown_(self) -> str:
        title = "Answer, from the worked solution. It does more than you were asked to."
        return f"<details><summary>{title}</summary>\n\n```python\n{self.code}\n```\n\n</details>"

    def __repr__(self) -> str:
        return self.code


def answer(name: str) -> Folded:
    """Show the worked solution's own code for a graded function, folded away.

    Examples
    --------
    >>> "def my_smoothing(img" in answer("smoothing").code
    True
    """
    return Folded(worked_code(name))
