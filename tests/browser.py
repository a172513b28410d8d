"""Open a notebook in a real JupyterLab, in headless Chromium."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from jupyter_server.serverapp import list_running_servers
from playwright.sync_api import sync_playwright


def find_chromium():
    names = os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"
    return next(filter(None, map(shutil.which, names)), None)


needs_chromium = pytest.mark.skipif(
    not find_chromium() and not os.environ.get("CI"),
    reason="no Chromium or Chrome on PATH; set CHROMIUM to the browser's program to run this",
)


@contextmanager
def chromium_page():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=find_chromium())
        page = chromium.new_page(viewport={"width": 1440, "height": 1000})
        page.set_default_timeout(90_000)
        yield page


@contextmanager
def jupyterlab(folder: Path):
    """Run `lab2 open` on a folder, with fresh settings. Yield a page and the server's details."""
    private = {
        f"JUPYTER_{kind}_DIR": str(folder / f".{kind}") for kind in ("CONFIG", "RUNTIME", "DATA")
    }
    command = [
        sys.executable,
        "-P",
        "-m",
        "lab2",
        "open",
        folder,
        "--no-browser",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.news_url=None",
    ]
    with open(folder / ".log", "w") as log:
        server = subprocess.Popen(command, env=os.environ | private, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 90
        while "is running at" not in (folder / ".log").read_text():
            assert server.poll() is None and time.monotonic() < deadline, (
                folder / ".log"
            ).read_text()
            time.sleep(0.2)
        info = next(list_running_servers(private["JUPYTER_RUNTIME_DIR"]))
        with chromium_page() as page:
            yield page, info
    finally:
        server.terminate()
        server.wait(30)


def run_notebook(page, info, path):
    """Open a notebook, run all its cells, and wait for the kernel to finish."""
    page.goto(f"{info['url']}lab/tree/{path}?reset&token={info['token']}")
    idle = (
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
    )
    page.wait_for_function(idle)
    page.evaluate(
        "jupyterapp.restored.then(() => jupyterapp.commands.execute('notebook:run-all-cells'))"
    )
    page.wait_for_function(idle)


def slider(scope, label):
    """Find the handle of the slider with this label."""
    return scope.locator(f".widget-slider:has(label:text-is('{label}')) .noUi-handle").first
