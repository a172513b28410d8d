import time

import nbformat
from browser import jupyterlab, needs_chromium, run_notebook, slider
from playwright.sync_api import expect

from lab2.course.cli import main


@needs_chromium
def test_the_picture_follows_the_slider_and_is_saved(tmp_path):
    main(["new", str(tmp_path)])
    path = "notebooks/00_start.ipynb"
    with jupyterlab(tmp_path) as (page, info):
        assert info["token"] and info["hostname"] == "127.0.0.1"
        run_notebook(page, info, path)
        live = page.locator(".lab2-live")
        picture = live.locator("img")
        picture.scroll_into_view_if_needed()
        before = picture.screenshot()
        slider(live, "λ").press("ArrowRight")
        expect(live.locator("pre")).to_contain_text("lam=1.25)", timeout=60_000)
        assert picture.screenshot() != before
        expect(page.locator(".jp-RenderedImage img")).to_be_hidden()
        page.wait_for_function(
            "document.querySelector('.jp-OutputArea').children[2].textContent.includes('lam=1.25')"
        )
        saved(tmp_path / path, "lam=1.25")
    sliders, still, call = nbformat.read(tmp_path / path, 4).cells[1].outputs
    assert list(sliders.data) == ["text/plain"]
    assert "image/jpeg" in still.data and "lam=1.25" in call.data["text/plain"]


@needs_chromium
def test_typing_in_lab2_py_is_saved_and_reaches_the_running_kernel(tmp_path):
    main(["assign", "cs4243", str(tmp_path)])
    with jupyterlab(tmp_path) as (page, info):
        run_notebook(page, info, "lab2.ipynb")
        saved(tmp_path / "lab2.ipynb", "get_bin_seeds is not written yet")
        page.evaluate("jupyterapp.commands.execute('docmanager:open', {path: 'lab2.py'}).then(0)")
        page.locator(".jp-FileEditor .cm-content").click()
        page.keyboard.press("Control+End")
        page.keyboard.insert_text("\ndef smoothing(img):\n    print(6 * 7, 'mine')\n    return img")
        saved(tmp_path / "lab2.py", "'mine'")
        page.get_by_role("tab", name="lab2.ipynb").click()
        page.evaluate(
            "jupyterapp.shell.currentWidget.content.activeCellIndex = 8;"
            "jupyterapp.commands.execute('notebook:run-cell')"
        )
        saved(tmp_path / "lab2.ipynb", "42 mine")


def saved(path, text):
    """Wait for JupyterLab to save by itself, well before its own two minutes are up."""
    deadline = time.monotonic() + 60
    while not path.exists() or text not in path.read_text("utf-8"):
        assert time.monotonic() < deadline, f"{text} was not saved in {path.name}"
        time.sleep(0.2)
