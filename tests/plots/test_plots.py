"""Read finished figures back, pixel by pixel, by their own frames."""

import numpy as np
import pytest
from scipy import ndimage

from lab2 import plots

BLUE, ORANGE = (0, 114, 178), (230, 159, 0)  # classes 0 and 1
FRAME = plots.Frame("x", "y", (0, 10), (0, 40))


class Drawn:
    """A one-panel figure. The axes' box is its largest black shape."""

    def __init__(self, panel):
        self.pixels, self.frame = np.asarray(plots.figure(panel).image), panel.frame
        self.black = (self.pixels == 0).all(axis=2)
        rows, columns = (np.flatnonzero(self.black.sum(axis=a) > 150) for a in (1, 0))
        self.top, self.bottom, self.left, self.right = rows[0], rows[-1], columns[0], columns[-1]

    def x(self, columns):
        return np.interp(columns, [self.left + 0.5, self.right - 0.5], self.frame.xlim)

    def y(self, rows):
        return np.interp(rows, [self.top + 0.5, self.bottom - 0.5], self.frame.ylim[::-1])

    def middle_of(self, colour):
        inside = np.zeros_like(self.black)
        inside[self.top + 1 : self.bottom, self.left + 1 : self.right] = True
        row, column = ndimage.center_of_mass((self.pixels == colour).all(axis=2) & inside)
        return self.x(column), self.y(row)


def test_ticks_stand_at_round_values():
    drawn = Drawn(plots.Panel("", FRAME))
    across = np.flatnonzero(drawn.black[drawn.bottom + 2])
    across = across[across >= drawn.left]  # less the other axis's label
    down = np.flatnonzero(drawn.black[: drawn.bottom + 1, drawn.left - 2])
    assert drawn.x(across) == pytest.approx([0, 2, 4, 6, 8, 10], abs=0.05)
    assert drawn.y(down) == pytest.approx([40, 30, 20, 10, 0], abs=0.2)


def test_points_and_centres_are_where_their_values_say():
    drawn = Drawn(plots.scatter([[2, 30], [7, 5]], [0, 1], [[5, 20]], frame=FRAME))
    for colour, place in (BLUE, (2, 30)), (ORANGE, (7, 5)), ((0, 0, 0), (5, 20)):
        assert np.divide(drawn.middle_of(colour), (1, 4)) == pytest.approx(
            np.divide(place, (1, 4)), abs=0.06
        )


def test_a_pictures_first_row_is_at_the_top():
    labels = np.zeros((6, 8), int)
    labels[1, 5] = 1
    assert Drawn(plots.classes(labels)).middle_of(ORANGE) == pytest.approx((5, 1), abs=0.05)


def test_a_histograms_bars_have_their_place_and_share():
    drawn = Drawn(plots.histogram([41] * 3 + [201], [0, 0, 0, 1]))
    assert drawn.middle_of(BLUE) == pytest.approx((42, 75 / 2), abs=1)
    assert drawn.middle_of(ORANGE) == pytest.approx((202, 25 / 2), abs=1)


def test_a_curve_and_its_moment():
    lines = {"a": [0.5, 0.5, 0.5], "b": [3, 3, 3]}
    drawn = Drawn(plots.curves([0.0, 4, 8], lines, "", "x", "y", now=6.5, ylim=(0, 4)))
    assert drawn.middle_of((213, 94, 0))[1] == pytest.approx(3, abs=0.03)
    assert drawn.middle_of((204, 204, 204))[0] == pytest.approx(6.5, abs=0.1)


def test_flat_labels_are_refused():
    with pytest.raises(ValueError, match="reshape"):
        plots.classes(np.zeros(67_500, int))


def test_curves_show_every_x_and_every_name():
    lines = {f"a long name {i}": [i, i, i] for i in range(7)}
    panel = plots.curves([-30, -20, -10], lines, "", "x", "y")
    assert panel.frame.xlim[0] < -30 and panel.frame.xlim[1] > -10
    pixels = np.asarray(plots.figure(panel).image)[300:]
    assert list(dict(panel.frame.legend)) == list(lines)
    inks = set(dict(panel.frame.legend).values())
    assert len(inks) == 7
    for ink in inks:
        assert (pixels == list(bytes.fromhex(ink[1:]))).all(axis=2).sum() >= 100


def test_a_failed_save_leaves_no_file(here):
    sheet = plots.figure(plots.picture([[0, 9]]))
    with pytest.raises(ValueError, match=r"a\.svg"):
        sheet.save("a.svg")
    sheet.save("a.png")
    with pytest.raises(FileExistsError):
        sheet.save("a.png")
    assert [path.name for path in here.iterdir()] == ["a.png"]
