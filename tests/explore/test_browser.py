import shutil
import time

import nbformat
import numpy as np
import pytest
from browser import jupyterlab, needs_chromium, run_notebook, slider
from explorers import png
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect

import lab2
from lab2.course.cli import main

pytestmark = needs_chromium
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """JupyterLab on a new workbook: its page, its server and its folder."""
    main(["new", str(folder := tmp_path_factory.mktemp("workbook"))])
    with jupyterlab(folder) as (page, info):
        yield page, info, folder


def show(lab, name, *cells):
    """Run a notebook of these cells, and return its first explorer."""
    page, info, folder = lab
    page.set_viewport_size({"width": 1440, "height": 1400})
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = new_notebook(cells=list(map(new_code_cell, cells)), metadata=kernel)
    nbformat.write(notebook, folder / f"{name}.ipynb")
    run_notebook(page, info, f"{name}.ipynb")
    live = page.locator(".lab2-live").first
    expect(live.locator("img")).to_be_visible()
    return live


def middle(live, row, column):
    """Return the place on the page of a pixel of a 300×225 picture in the first panel."""
    box = live.locator("img").bounding_box()
    unit = box["width"] / 1248  # that panel's picture is 404 of these wide, from (6, 31)
    return (
        box["x"] + unit * (6 + (column + 0.5) * 404 / 300),
        box["y"] + unit * (31 + (row + 0.5) * 404 / 300),
    )


@pytest.mark.parametrize("size", [(1440, 1000), (1280, 585)])
def test_run_all_ends_at_the_sliders_and_the_last_picture_is_saved(lab, size):
    (page, info, folder), path = lab, f"notebooks/start{size[0]}.ipynb"
    shutil.copy(folder / "notebooks/00_start.ipynb", folder / path)
    assert info["token"] and info["hostname"] == "127.0.0.1"
    page.set_viewport_size({"width": size[0], "height": size[1]})
    run_notebook(page, info, path)
    live = page.locator(".lab2-live")
    expect(slider(live, "λ")).to_be_in_viewport()
    expect(live.locator("img")).to_be_in_viewport(ratio=0.95)  # with the menus in sight too
    slider(live, "k").evaluate("handle => handle.scrollIntoView({block: 'start'})")
    expect(live.locator("img")).to_be_in_viewport(ratio=0.99)
    before = live.locator("img").screenshot()
    slider(live, "λ").press("ArrowRight")
    expect(live).to_contain_text("explore.overview(lam=1.25)")
    assert live.locator("img").screenshot() != before
    expect(page.locator(".jp-Cell:has(.lab2-live) .jp-RenderedImage img")).to_be_hidden()
    saved(folder / path, "lam=1.25")
    sliders, still, call = nbformat.read(folder / path, 4).cells[-1].outputs
    assert list(sliders.data) == ["text/plain"] and set(still.data) == {"image/jpeg", "text/plain"}
    assert "lam=1.25" in call.data["text/plain"]


def test_hover_click_drag_and_keys(lab, photo):
    page, live = lab[0], show(lab, "point", "from lab2 import explore\nexplore.k_means()")
    page.mouse.click(*middle(live, 60, 150))
    expect(live).to_contain_text("Pixel (60, 150) is")
    page.mouse.move(*middle(live, 20, 30))
    page.mouse.down()
    page.mouse.move(*middle(live, 80, 90), steps=3)
    page.mouse.up()
    expect(live).to_contain_text("box=(20, 80, 30, 90)")
    for key in "Escape", "Space", "Shift+ArrowDown", "ArrowRight", "Enter", "ArrowUp", "Enter":
        page.keyboard.press(key)
    expect(live).to_contain_text("explore.k_means(box=(80, 90, 90, 91), row=89, column=91)")
    expect(live.locator(".lab2-readout").first).to_contain_text(
        "RGB {}, {}, {}".format(*photo[89, 91])
    )
    page.evaluate(
        "jupyterapp.shell.currentWidget.sessionContext.session.kernel.sendShellMessage = null"
    )
    page.mouse.move(*middle(live, 200, 10))
    label = lab2.k_means_segmentation(lab2.RGBtoLab(photo), 4)[0][200 * 300 + 10]
    expect(live.locator(".lab2-readout").nth(2)).to_have_text(f"(200, 10) class {label}")


def test_a_quick_drag_moves_no_other_slider_and_play_runs_to_the_end(lab):
    page = lab[0]
    live = show(lab, "drag", "from lab2 import explore\nexplore.icm(row=44, column=99)")
    track = slider(live, "λ").locator("../..").bounding_box()
    slider(live, "λ").hover()
    page.mouse.down()
    for share in 0, 1, 0, 1, 0, 0.5:
        page.mouse.move(track["x"] + share * track["width"], track["y"], steps=12)
    page.mouse.up()
    end = "explore.icm(lam=3.0, row=44, column=99)"
    expect(live).to_contain_text(end)
    page.wait_for_timeout(1500)
    expect(live).to_contain_text(end)
    live.locator(".widget-play button").first.click()
    expect(live).to_contain_text("iteration=")
    expect(live).to_contain_text(end)


def test_own_code_follows_its_file(lab):
    source = "def segKmeans(I, iter, means):\n    return {}\n"
    (lab[2] / "a.py").write_text(source.format("I[999]"))
    call = "explore.icm(mine='a.py', means=[0, 200], iteration=0)"
    live = show(lab, "own", f"from lab2 import explore\n{call}")
    expect(live).to_contain_text("at line 2 of a.py: return I[999]")
    (lab[2] / "a.py").write_text(source.format("[1 for _ in __import__('itertools').count() if 0]"))
    expect(live).to_contain_text("endless loop? at line 2")
    (lab[2] / "a.py").write_text(source.format("(I > 100) * 1, I, means"))
    expect(live.get_by_alt_text("In black: 0 pixels differ")).to_be_visible()


def test_upload_paste_run_and_save_a_large_noisy_picture(lab, rng):
    page, _, folder = lab
    truth = lab2.noisy_scene()[1].repeat(7, 0).repeat(7, 1)
    noisy = rng.normal(70 + 60 * truth, 28).clip(0, 255).astype(np.uint8)
    live = show(lab, "upload", "from lab2 import explore\nexplore.icm()", "")
    for _ in range(2):
        live.locator("select").first.select_option("text")
        expect(live).to_contain_text("sample('text')")
        with page.expect_file_chooser() as chooser:
            live.get_by_role("button", name="Upload").click()
        chooser.value.set_files({"name": "my cells.png", "mimeType": "", "buffer": png(noisy)})
        expect(live).to_contain_text("load_image('uploads/my_cells.png')")
        expect(live).not_to_contain_text("has not ended")
    page.evaluate(
        """code => {
            const notebook = jupyterapp.shell.currentWidget.content;
            notebook.widgets[notebook.activeCellIndex = 1].model.sharedModel.setSource(code);
            jupyterapp.commands.execute("notebook:run-cell");
        }""",
        live.locator("pre").first.inner_text(),
    )
    saved(folder / "upload.ipynb", "Figure: Picture; icm")
    live.get_by_role("button", name="Save at full size").click()
    expect(live).to_contain_text("Saved results/my_cells-icm-1.npy")
    assert lab2.accuracy(np.load(folder / "results/my_cells-icm-1.npy"), truth) > 0.99


def test_typing_in_lab2_py_is_saved_and_reaches_the_running_kernel(lab):
    page, info, folder = *lab[:2], lab[2] / "mine"
    main(["assign", "cs4243", str(folder)])
    run_notebook(page, info, "mine/lab2.ipynb")
    saved(folder / "lab2.ipynb", "get_bin_seeds is not written yet")
    page.evaluate("void jupyterapp.commands.execute('docmanager:open', {path: 'mine/lab2.py'})")
    page.locator(".jp-FileEditor .cm-content").click()
    page.keyboard.press("Control+End")
    page.keyboard.insert_text("\ndef smoothing(img):\n    print(6 * 7, 'mine')\n    return img")
    saved(folder / "lab2.py", "'mine'")
    page.get_by_role("tab", name="lab2.ipynb").click()
    page.evaluate(
        "jupyterapp.shell.currentWidget.content.activeCellIndex = 8;"
        "jupyterapp.commands.execute('notebook:run-cell')"
    )
    saved(folder / "lab2.ipynb", "42 mine")
    page.evaluate("jupyterapp.shell.currentWidget.content.scrollToItem(999)")
    page.locator(".jp-MarkdownCell:visible").last.click()  # as the write-up's steps say
    page.keyboard.press("Enter")
    page.locator(".jp-MarkdownCell .cm-focused").wait_for()
    page.keyboard.type("Both fail on shadows")
    saved(folder / "lab2.ipynb", "Both fail on shadows")


def saved(path, text):
    """Wait for JupyterLab to save by itself, well before its own two minutes are up."""
    deadline = time.monotonic() + 60
    while not path.exists() or text not in path.read_text("utf-8"):
        assert time.monotonic() < deadline, f"{text} was not saved in {path.name}"
        time.sleep(0.2)
