"""Time key press to new picture in JupyterLab, for every explorer and for plain `interact`.

    python benchmarks/sliders.py [EXPLORER ...]

It needs Chromium. Each slider starts in a new kernel, and each press goes to a value not yet on
show, after a look of 0.7 s. The explorer may use that time to draw the neighbouring values. So a
jump to the slider's far end, which it cannot guess, is timed too.
"""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import nbformat

from lab2 import explore

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browser import jupyterlab, run_notebook, slider

BASELINE = """
import matplotlib.pyplot as plt
from ipywidgets import interact
from lab2 import sample
img = sample("coffee")

@interact(k=(0, 20))
def three_panels(k=2):
    _, axes = plt.subplots(1, 3, figsize=(12, 4))
    for ax in axes:
        ax.imshow(img)
        ax.set_title(f"k = {k}")
    plt.show()
"""
# Resolves once a picture is up that is not of an unfinished run. It gives the times of the first
# new picture and of that one, each in the first frame after it has loaded.
STOPWATCH = """() => { window.lap = new Promise(done => {
    let start, first;
    const press = () => start = performance.now();
    for (const kind of ["keydown", "mousedown"])
        document.addEventListener(kind, press, {capture: true, once: true});
    document.addEventListener("load", function seen(event) {
        if (!start || event.target.tagName != "IMG" || !event.target.offsetParent) return;
        const whole = !event.target.closest(".jp-Cell").textContent.includes("has not ended");
        if (whole) document.removeEventListener("load", seen, true);
        requestAnimationFrame(() => {
            first ??= performance.now() - start;
            if (whole) done([first, performance.now() - start]);
        });
    }, true);
    setTimeout(() => done([NaN, NaN]), 9000);
}) }"""


def timed(page: Any, action: Callable[[], None]) -> list[float]:
    page.wait_for_timeout(700)
    page.evaluate(STOPWATCH)
    action()
    return page.evaluate("window.lap")


def pressing(page: Any, label: str, key: str, presses: int) -> float:
    press = partial(slider(page, label).press, key)
    return median(timed(page, press)[1] for _ in range(presses))


def jumping(page: Any, label: str, up: bool) -> list[float]:
    box = slider(page, label).locator("../..").bounding_box()
    end = box["x"] + (box["width"] - 1 if up else 1)
    return timed(page, partial(page.mouse.click, end, box["y"] + box["height"] / 2))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, jupyterlab(Path(folder)) as (page, info):

        def show(name: str, code: str) -> None:
            notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
            notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
            nbformat.write(notebook, Path(folder, f"{name}.ipynb"))
            run_notebook(page, info, f"{name}.ipynb")

        show("baseline", BASELINE)
        baseline, ratios = pressing(page, "k", "ArrowRight", 9), []
        print(f"interact, with no computing: {baseline:.0f} ms")
        print(f"{'':30}press: ms, ratio   jump: first picture, last")
        for name in sys.argv[1:] or explore.__all__:
            on_coffee = "picture" in getattr(explore, name).__signature__.parameters
            call = f"explore.{name}({'picture=' * on_coffee + repr('coffee') * on_coffee})"
            explorer = eval(call)
            for key, control in explorer.controls.items():
                if not hasattr(control, "step") or not explorer.offers(key):
                    continue
                up, down = control.max - control.value, control.value - control.min
                page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
                show(f"{name}-{key}", f"from lab2 import explore\n{call}")
                room = round(max(up, down) / control.step)
                arrow = "ArrowRight" if up >= down else "ArrowLeft"
                ms = pressing(page, control.description, arrow, min(5, room))
                ratios.append(baseline / ms)
                line = f"{name:17}{key:13}{ms:9.0f}{ratios[-1]:6.1f}×"
                if room > 6 or min(up, down) > 0:
                    first, last = jumping(page, control.description, (up >= down) == (room > 6))
                    line += f"{first:22.0f}{last:6.0f}"
                print(line, flush=True)
        print(f"Least {min(ratios):.1f}×, median {median(ratios):.1f}×")


if __name__ == "__main__":
    main()
