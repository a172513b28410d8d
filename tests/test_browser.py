import os

import nbformat
import pytest
from browser import find_chromium, jupyterlab, run_notebook, slider
from playwright.sync_api import expect

from lab2.course.cli import main


@pytest.mark.skipif(
    not find_chromium() and not os.environ.get("CI"),
    reason="no Chromium or Chrome on PATH; set CHROMIUM to the browser's program to run this",
)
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
        page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    sliders, still, call = nbformat.read(tmp_path / path, 4).cells[1].outputs
    assert list(sliders.data) == ["text/plain"]
    assert "image/jpeg" in still.data and "lam=1.25" in call.data["text/plain"]
