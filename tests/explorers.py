"""Use an explorer as its page would, but with no browser."""

import ast
import io

import ipywidgets as widgets
import numpy as np
from numpy.testing import assert_array_equal
from PIL import Image

from lab2.plots.drawing import Sheet


def run(code):
    """Run code as a new notebook would. Return its variables and its last line's value."""
    variables, (*body, last) = {}, ast.parse(code).body
    exec(compile(ast.Module(body, []), "cell", "exec"), variables)
    return variables, eval(ast.unparse(last), variables)


def assert_call_reproduces(explorer):
    assert explorer.message.value == ""
    variables, drawn = run(explorer.shown.call)
    assert isinstance(drawn, Sheet)
    for result in explorer.shown.results.values():
        assert_array_equal(
            np.ravel(variables[result.variable]), result.labels.ravel(), explorer.shown.call
        )


def find(box, kind):
    found = [box] if isinstance(box, kind) else []
    return found + [w for child in getattr(box, "children", ()) for w in find(child, kind)]


def upload(explorer, name, content):
    sent = {"name": name, "type": "", "size": 0, "content": memoryview(content), "last_modified": 0}
    find(explorer.box, widgets.FileUpload)[0].set_state({"value": [sent]})


def png(image):
    Image.fromarray(image).save(file := io.BytesIO(), "png", compress_level=1)
    return file.getvalue()


def titles(explorer):
    return [panel.title for panel in explorer.drawing.panels]
