import io
import runpy
from pathlib import Path

import ipywidgets as widgets
import numpy as np
import pytest
from explorers import assert_call_reproduces, find, png, upload
from numpy.testing import assert_array_equal
from PIL import Image
from scipy.io import savemat
from skimage.io import imread
from skimage.measure import label

import lab2
from lab2 import explore

pytestmark = pytest.mark.usefixtures("here")


@pytest.mark.parametrize("name", ["k_means", "mean_shift", "icm", "bayes", "regions", "overview"])
def test_what_is_saved_is_what_was_tuned(name, photo, rng):
    large = (photo.repeat(3, 0).repeat(3, 1) + rng.normal(0, 20, (675, 900, 3))).clip(0, 255)
    explorer = getattr(explore, name)(picture=large)
    explorer.save()
    for method, result in explorer.shown.results.items():
        base, screen = (
            f"results/array-{method}-1",
            result.labels.reshape(explorer.shown.picture.shape),
        )
        saved = np.load(f"{base}.npy")
        shrunk = Image.fromarray(saved).resize(screen.shape[::-1], Image.Resampling.NEAREST)
        assert saved.shape == (675, 900) and (np.array(shrunk) == screen).mean() > 0.97
        assert label(saved + 1, connectivity=1).max() <= label(screen + 1, connectivity=1).max()
        assert_array_equal(imread(f"{base}-labels.png"), saved)
        assert_array_equal(runpy.run_path(f"{base}.py")["labels"], saved)
        assert imread(f"{base}-overlay.png").shape == imread(f"{base}.png").shape == large.shape


def test_the_whole_picture_can_be_worked_on(photo):
    large = photo.repeat(2, 0).repeat(2, 1)
    explorer = explore.k_means(picture=large, k=3)
    assert explorer.shown.picture.pixels <= 125_000
    explorer.controls["pixels"].value = "all"
    assert_call_reproduces(explorer)
    explorer.save()
    expected = lab2.k_means_segmentation(lab2.RGBtoLab(large), 3)[0]
    assert_array_equal(np.load("results/array-k_means-1.npy").ravel(), expected)


def test_uploads_are_kept_offered_everywhere_and_never_overwritten(photo):
    explorer, other = explore.k_means(k=3), explore.icm()
    large, name = png(photo.repeat(2, 0).repeat(2, 1)), "../<b>it's.png"
    for content, kept in (large, "_b_it_s"), (large, "_b_it_s"), (png(photo), "_b_it_s-2"):
        explorer.set(picture="cat")
        upload(explorer, name, content)
        assert explorer.controls["picture"].value == f"uploads/{kept}.png"
        assert Path(f"uploads/{kept}.png").read_bytes() == content
        assert_call_reproduces(explorer)
    other.controls["picture"].value = "uploads/_b_it_s.png"
    assert "copy of _b_it_s.png, which is 600×450" in other.stage.scene["caption"]
    save = find(other.box, widgets.Button)[-1]
    save.click()
    save.click()
    assert sorted(p.name for p in Path("results").glob("*.npy")) == [
        f"_b_it_s-icm-{n}.npy" for n in (1, 2)
    ]


def test_after_a_refused_upload_everything_agrees():
    explorer = explore.k_means()
    for name, content, cause in [
        ("<img src=x>.png", b"not a picture", "&lt;img src=x&gt;.png: it is not a picture"),
        ("flat.png", png(np.zeros((4, 4), np.uint8)), "only 1 distinct"),
    ]:
        upload(explorer, name, content)
        assert cause in explorer.message.value
        assert explorer.controls["picture"].value == explorer.shown.picture.name == "coffee"
    assert "results/coffee-k_means-1.npy" in explorer.save()
    assert [path.name for path in Path("uploads").iterdir()] == ["flat.png"]


def test_each_image_of_a_matlab_file_joins_the_picker(small):
    grey, explorer = small[..., 0], explore.icm()
    savemat(file := io.BytesIO(), {"a": grey * 1.0, "b": small, "stack": np.zeros((4, 4, 9))})
    upload(explorer, "segment.mat", file.getvalue())
    offered = [path for _, path in explorer.controls["picture"].options if "/" in path]
    assert offered == ["uploads/segment-a.png", "uploads/segment-b.png"]
    assert (explorer.shown.picture.full == grey[..., None]).all()
    assert (lab2.load_image(offered[1]) == small).all()
    assert "2 images are in the picture menu" in explorer.message.value


def test_a_files_name_stays_text(small):
    Image.fromarray(small).save("a&b'\n.png")
    explorer = explore.k_means(picture="a&b'\n.png")
    assert_call_reproduces(explorer)
    assert "a&amp;b&#x27;" in explorer.stage.scene["caption"]
