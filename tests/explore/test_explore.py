import io
from pathlib import Path

import ipywidgets as widgets
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import lab2
from lab2 import explore
from lab2.explore.why import flips


def assert_call_reproduces(explorer):
    assert explorer.message.value == ""
    variables = dict(vars(lab2))
    exec(explorer.shown.call, variables)
    for name, shown in explorer.shown.results.items():
        assert_allclose(np.ravel(variables[name]), shown.ravel(), err_msg=explorer.shown.call)


def find(box, kind):
    found = [box] if isinstance(box, kind) else []
    return found + [w for child in getattr(box, "children", ()) for w in find(child, kind)]


def upload(explorer, name, content):
    sent = {
        "name": name,
        "type": "",
        "size": len(content),
        "content": memoryview(content),
        "last_modified": 0,
    }
    find(explorer.box, widgets.FileUpload)[0].set_state({"value": [sent]})


def png(image):
    file = io.BytesIO()
    Image.fromarray(image).save(file, "png")
    return file.getvalue()


@pytest.mark.parametrize("name", explore.__all__)
def test_every_control_at_both_ends(name):
    explorer = getattr(explore, name)()
    assert_call_reproduces(explorer)
    for control in explorer.controls.values():
        dropdown, pictures = isinstance(control, widgets.Dropdown), set()
        trait, ends = (
            ("index", (0, len(control.options) - 1))
            if dropdown
            else ("value", (control.min, control.max))
        )
        start = getattr(control, trait)
        for end in ends:
            setattr(control, trait, end)
            assert_call_reproduces(explorer)
            pictures.add(bytes(explorer.image.value))
        assert len(pictures) == 2, control.description
        setattr(control, trait, start)


@pytest.mark.parametrize(
    "name",
    [n for n in explore.__all__ if "picture" in getattr(explore, n).__signature__.parameters],
)
@pytest.mark.parametrize("shape", [(1, 9), (9, 1, 3), (3, 3)])
def test_tiny_pictures(name, shape, rng):
    assert (
        getattr(explore, name)(picture=rng.random(shape)).shown.picture.image.shape[:2] == shape[:2]
    )


def test_a_class_keeps_its_colour():
    explorer = explore.k_means(k=3)
    for k in 4, 5, 6, 5, 4:
        before = explorer.shown.panels[2].image
        explorer.controls["k"].value = k
        assert (explorer.shown.panels[2].image == before).all(axis=2).mean() > 0.5


def test_the_iteration_stays_at_the_end_and_replays(monkeypatch):
    explorer = explore.icm(lam=0.25)
    slider, (play,) = explorer.controls["iteration"], find(explorer.box, widgets.Play)
    explorer.controls["lam"].value = 2
    assert slider.value == slider.max == play.max > 5
    monkeypatch.setattr(lab2, "icm_states", None)
    slider.value = 1
    assert explorer.message.value == "" and "segICM(X, 1," in explorer.shown.call


def test_errors_fail_the_first_draw_and_later_show_as_text():
    flat = np.zeros((4, 4), np.uint8)
    with pytest.raises(ValueError, match="only 1 distinct"):
        explore.k_means(picture=flat)
    with pytest.raises(ValueError, match="k must be from 1 to 12"):
        explore.k_means(k=40)
    explorer = explore.k_means()
    upload(explorer, "<img src=x>.png", b"not a picture")
    assert "&lt;img src=x&gt;.png: it is not a picture" in explorer.message.value
    upload(explorer, "flat.png", png(flat))
    assert "only 1 distinct" in explorer.message.value
    explorer.controls["k"].value = 1
    assert explorer.message.value == ""


def test_a_large_upload_is_previewed_and_saved_in_full(tmp_path, monkeypatch, photo):
    monkeypatch.chdir(tmp_path)
    large, explorer = photo.repeat(2, 0).repeat(2, 1), explore.k_means(k=3)
    upload(explorer, "../<b>it's.png", png(large))
    assert "preview of &lt;b&gt;it&#x27;s.png, which is 600×450" in explorer.caption.value
    assert "<b>" not in explorer.caption.value
    (save,) = find(explorer.box, widgets.Button)
    save.click()
    save.click()
    names = sorted(str(path.as_posix()) for path in Path().rglob("*.*"))
    assert names == [
        f"results/_b_it_s-labels-{n}.{kind}" for n in (1, 2) for kind in ("npy", "png")
    ]
    expected = lab2.k_means_segmentation(lab2.RGBtoLab(large), 3)[0]
    assert_array_equal(np.load(names[0]), expected.reshape(450, 600))
    assert lab2.load_image(names[1]).shape == large.shape


def test_why_icm_by_hand():
    state = next(lab2.icm_states(np.pad([[6]], 1), 0, 1, [0, 6]))
    data, against = state.costs(1, 1), state.disagreements(1, 1)
    assert (data.tolist(), against.tolist()) == ([36, 0], [0, 8])
    assert "to class 0 above λ = 4.50" in flips(data, against, 1)
    assert "to class 1 below λ = 4.50" in flips(data, against, 0)
    assert state.disagreements(0, 0).tolist() == [1, 2]
    assert "no λ" in flips(state.costs(0, 0), state.disagreements(0, 0), 0)


def test_a_telling_pixel_disagrees_with_its_colour():
    explorer = explore.why_bayes()
    explorer.find_pixel()
    note = explorer.shown.note
    assert note.split("is in class ")[1][0] != note.split("favours class ")[1][0]
