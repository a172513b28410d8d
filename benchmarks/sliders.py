"""Time key press to new picture in JupyterLab, for every explorer and for plain `interact`.

    python benchmarks/sliders.py

It needs Chromium. Each press goes to a value not yet seen, so no cached run answers for k, λ
or the bandwidth. Only ICM's and Bayes' starting means are ready, as they are for users.
"""

import sys
import tempfile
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
# Resolves in the first frame after a new, visible picture has loaded.
STOPWATCH = """() => { window.lap = new Promise(done => {
    let start;
    const press = () => start = performance.now();
    document.addEventListener("keydown", press, {capture: true, once: true});
    document.addEventListener("load", function seen(event) {
        if (!start || event.target.tagName != "IMG" || !event.target.offsetParent) return;
        document.removeEventListener("load", seen, true);
        requestAnimationFrame(() => done(performance.now() - start));
    }, true);
    setTimeout(() => done(NaN), 5000);
}) }"""


def milliseconds(page: Any, label: str, key: str, presses: int) -> float:
    laps = []
    for _ in range(presses):
        page.wait_for_timeout(400)
        page.evaluate(STOPWATCH)
        slider(page, label).press(key)
        laps.append(page.evaluate("window.lap"))
    return median(laps)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, jupyterlab(Path(folder)) as (page, info):

        def show(name: str, code: str) -> None:
            notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
            notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
            nbformat.write(notebook, Path(folder, f"{name}.ipynb"))
            run_notebook(page, info, f"{name}.ipynb")

        show("baseline", BASELINE)
        baseline = milliseconds(page, "k", "ArrowRight", 9)
        print(f"interact, with no computing: {baseline:.0f} ms")
        for name in explore.__all__:
            start = getattr(explore, name)
            picture = "picture='coffee'" * ("picture" in start.__signature__.parameters)
            show(name, f"from lab2 import explore\nexplore.{name}({picture})")
            results = []
            for control in eval(f"start({picture})").controls.values():
                if hasattr(control, "step") and control.description != "class":
                    up, down = control.max - control.value, control.value - control.min
                    key, presses = (
                        "ArrowRight" if up >= down else "ArrowLeft",
                        min(5, round(max(up, down) / control.step)),
                    )
                    ms = milliseconds(page, control.description, key, presses)
                    results.append(f"{control.description} {ms:.0f} ms ({baseline / ms:.1f}×)")
                    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
                    page.wait_for_timeout(700)
            print(f"{name:17}", ", ".join(results), flush=True)
            page.evaluate("jupyterapp.commands.execute('docmanager:save')")


if __name__ == "__main__":
    main()
