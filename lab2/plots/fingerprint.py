"""Sum up what a panel shows in a few digits, for nbval, which compares text but not pictures.

The digits are averages of the data, not of the rendered pixels, so fonts do not change them.
"""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..arguments import Array

# Of red, green and blue. They are irrational, so that no average falls on a rounding's edge.
MIX = np.sqrt([0.29, 0.1, 0.03])


def _of_image(image: Array) -> str:
    """Return the mean shade, weighted towards one corner, and the mean step between neighbours."""
    shade = image @ MIX
    down, across = (np.linspace(1, most, n) for n, most in zip(shade.shape, (2, 3), strict=True))
    steps = np.abs(np.diff(shade.ravel(), prepend=0)).mean()
    return f"{down @ shade @ across / down.sum() / across.sum():.1f}/{steps:.1f}"


def _of_mark(mark: Artist) -> float:
    if isinstance(mark, Line2D):
        places, ink = np.asarray(mark.get_xydata()), mark.get_color()
    elif isinstance(mark, Patch):
        places, ink = (
            mark.get_patch_transform().transform(mark.get_path().vertices),
            mark.get_facecolor(),
        )
    else:
        return 0
    return float(np.nansum(np.abs(places) @ (1, np.e)) * (np.pi / 3 + MIX @ to_rgb(ink)))


def fingerprint(image: Array | None, marks: list[Artist]) -> str:
    """Sum up a panel's image and marks."""
    parts = [] if image is None else [_of_image(image)]
    return "/".join(parts + [f"{sum(map(_of_mark, marks)):.4g}"] * bool(marks)) or "-"
