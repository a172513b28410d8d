import ipywidgets as widgets
import numpy as np
import pytest
from explorers import assert_call_reproduces, find, run, titles
from numpy.testing import assert_array_equal

import lab2
from lab2 import explore
from lab2.explore import pacing, widget

ON_PICTURES = [
    n for n in explore.__all__ if "picture" in getattr(explore, n).__signature__.parameters
]


@pytest.mark.parametrize("name", explore.__all__)
def test_every_control_at_both_ends(name):
    explorer = getattr(explore, name)()
    assert_call_reproduces(explorer)
    for key, control in explorer.controls.items():
        if not explorer.offers(key) or key == "click":
            continue
        dropdown, seen = isinstance(control, widgets.Dropdown), set()
        trait = "index" if dropdown else "value"
        start = getattr(control, trait)
        for end in (0, len(control.options) - 1) if dropdown else (control.min, control.max):
            setattr(control, trait, end)
            assert_call_reproduces(explorer)
            seen.add(explorer.drawing.sheet.jpeg)
        assert len(seen) == 2 or (name, key) == ("why_icm", "lam"), key
        assert run(f"from lab2 import explore\n{explorer.settings}")[1].values == explorer.values
        setattr(control, trait, start)


@pytest.mark.parametrize("name", ON_PICTURES)
@pytest.mark.parametrize("shape", [(1, 9), (9, 1, 3), (3, 3)])
def test_tiny_arrays(name, shape, rng):
    explorer = getattr(explore, name)(picture=rng.random(shape))
    assert explorer.shown.picture.shape == shape[:2]
    explorer.point(0, [0, 0])
    assert_call_reproduces(explorer)


def test_an_array_is_scaled_as_a_file_would_be(photo):
    deep = np.rint(photo * (4095 / 255)).astype(np.uint16)
    deep[0, 0] = 65535
    assert_array_equal(explore.k_means(picture=deep).shown.picture.image[1:], photo[1:])


def test_a_class_keeps_its_colour():
    explorer = explore.k_means(k=3)
    for k in 4, 5, 6, 5, 4:
        before = explorer.shown.panels[2].image
        explorer.controls["k"].value = k
        assert (explorer.shown.panels[2].image == before).all(axis=2).mean() > 0.5


@pytest.mark.parametrize("noise", range(32, 44, 2))
def test_the_background_has_its_true_colour(noise):
    shown = explore.comparison(noise=noise, bandwidth=24).shown
    for result in shown.results.values():
        assert np.bincount(result.palette[result.labels][shown.picture.truth == 0]).argmax() == 0


def test_the_iteration_stays_at_the_end_and_replays(monkeypatch):
    explorer = explore.icm(lam=0.25)
    slider, (play,) = explorer.controls["iteration"], find(explorer.box, widgets.Play)
    explorer.controls["lam"].value = 2
    assert slider.value == slider.max == play.max > 5
    monkeypatch.setattr(lab2, "icm_states", None)
    slider.value = 3
    assert explorer.message.value == "" and "segICM(X, 3," in explorer.shown.call


def test_the_iteration_comes_back_from_a_shorter_run():
    explorer = explore.icm(iteration=4)
    for lam, iteration in (0, 1), (1, 4):
        explorer.controls["lam"].value = lam
        assert explorer.controls["iteration"].value == iteration


def test_a_change_that_fails_changes_nothing():
    explorer = explore.k_means(picture=np.arange(5, dtype=np.uint8)[None] * 50)
    before = explorer.drawing
    with pytest.raises(ValueError, match="position must be from 0 to 200"):
        explorer.set(k=5, position=999)
    explorer.controls["k"].value = 6
    assert "only 5 distinct" in explorer.message.value
    assert explorer.controls["k"].value == 4 and explorer.drawing is before


def test_a_guess_is_what_the_move_would_draw_and_leaves_no_trace():
    guessing, plain = explore.k_means(k=3), explore.k_means(k=3)
    guessing.viewers = 1
    guessing.guess(guessing.drawing)
    guessing.viewers, guessing.view = 0, None  # so that it cannot draw again
    for explorer in guessing, plain:
        explorer.set(k=4)
    assert guessing.drawing.sheet.jpeg == plain.drawing.sheet.jpeg


def test_a_long_run_shows_its_true_steps_so_far(monkeypatch):
    monkeypatch.setattr(widget, "FIRST_LOOK", 0)
    explorer, seen = explore.k_means(picture="rocket"), []

    def check(_):
        seen.append("has not ended" in explorer.stage.scene["caption"])
        assert_call_reproduces(explorer)

    explorer.viewers, explorer.guesses = 1, False
    explorer.stage.observe(check, "scene")
    explorer.set(k=11, position=180)
    assert seen[0] and not seen[-1]


def test_a_run_too_large_to_keep_is_thinned(monkeypatch):
    monkeypatch.setattr(pacing, "MOST_LABELS", 5 * 72_600)
    explorer = explore.icm(picture="rocket", k=6, lam=3.25, iteration=3)
    assert titles(explorer)[1] == "After pass 0" and explorer.controls["iteration"].max > 8
    assert_call_reproduces(explorer)


def test_an_interrupted_run_goes_on(rng):
    def states():
        for state in lab2.seg_kmeans_states(image, -1, [0, 0.1]):
            if state.iteration == 3 and not stops:
                stops.append(1)
                raise KeyboardInterrupt
            yield state

    image, stops = rng.random((20, 20)), []
    replay = pacing.Replay(states)
    with pytest.raises(KeyboardInterrupt):
        replay.until()
    assert [s.iteration for s in replay.until()] == [s.iteration for s in states()]


def test_on_an_unknown_page_the_plain_outputs_carry_the_tag_that_hides_them():
    class Handle:
        def update(self, data, **_):
            sent.append(data)

    explorer, sent = explore.one_window(), []
    explorer.stage._handle_custom_msg({"event": "shown", "known": False}, [])
    explorer.viewers, explorer.saved.handles = 0, [[Handle(), Handle()]]
    explorer.saved.send()
    tag = explorer.saved.tag
    assert f".{tag} {{display: none}}" in explorer.box.children[-1].value
    assert all(f'class="{tag}"' in data["text/html"] for data in sent) and "image/jpeg" in sent[0]
