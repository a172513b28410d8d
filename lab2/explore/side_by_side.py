"""All four methods side by side, with their classes in matching colours."""

from dataclasses import replace

import numpy as np

from .. import plots
from .colours import Colours
from .controls import Choice, Picker, Slider
from .photos import least_bin, mean_shift_run
from .pictures import SCENES, Picture, scene
from .relaxation import scored
from .runs import LAM, PASSES, K, bayes_run, icm_run, start_for
from .widget import Shown, explorer

BANDWIDTH = Slider("bandwidth", 14, 6, 40)


def _four(
    colours: Colours, picture: Picture, k: int, bandwidth: int, lam: float, iteration: int
) -> Shown:
    start, icm = start_for(picture, k), icm_run(picture, k, lam).until(iteration)
    bayes = bayes_run(picture, k, lam).until(iteration)[-1].label_map
    _, shifted, peaks = mean_shift_run(picture, start.space, 0, bandwidth)
    plain, shifted = icm[0].label_map, shifted.reshape(bayes.shape)
    colour = colours.of(plain, k, picture, like=picture.truth)
    matched = colours.of(shifted, len(peaks), picture, key="mean shift", like=colour[plain])
    maps = {
        f"k-means, k = {k}": colour[plain],
        f"Mean shift, {len(peaks)} peak{'s' * (len(peaks) > 1)}": matched[shifted],
        f"ICM, pass {icm[-1].iteration}": colour[icm[-1].label_map],
        f"Bayes, pass {iteration}": colour[bayes],
    }
    panels = [plots.classes(shown, scored(title, shown, picture)) for title, shown in maps.items()]
    least = least_bin(picture)[1]
    agree = np.all([shown == colour[plain] for shown in maps.values()], axis=0)
    return Shown(
        [
            plots.picture(picture.image),
            *panels[:2],
            plots.picture(agree, f"In black: they disagree on {1 - agree.mean():.0%}"),
            *panels[2:],
        ],
        f"{start.code}\n"
        "kmeans = segKmeans(X, -1, start)[0]\n"
        f"meanshift = mean_shift_segmentation(X, {bandwidth}, {least})[0]\n"
        f"icm = {start.icm_call(iteration, lam)}[0]\n"
        f"bayes = {start.bayes_call(iteration, lam)}[0]",
        {"kmeans": plain, "meanshift": shifted, "icm": icm[-1].label_map, "bayes": bayes},
        picture=picture,
    )


@explorer(
    picture=Picker("picture", "coffee"),
    k=replace(K, value=4),
    bandwidth=BANDWIDTH,
    lam=LAM,
    iteration=PASSES,
)
def overview(
    colours: Colours, picture: Picture, k: int, bandwidth: int, lam: float, iteration: int
) -> Shown:
    """The four methods on one picture. `iteration` counts the passes of ICM and Bayes."""
    return _four(colours, picture, k, bandwidth, lam, iteration)


@explorer(
    kind=Choice("scene", "shapes", SCENES),
    noise=Slider("noise", 20, 2, 60, 2),
    k=K,
    bandwidth=BANDWIDTH,
    lam=LAM,
    iteration=PASSES,
)
def comparison(
    colours: Colours, kind: str, noise: int, k: int, bandwidth: int, lam: float, iteration: int
) -> Shown:
    """The four methods on a scene whose true labels are known, as the noise grows."""
    return _four(colours, scene(kind, noise), k, bandwidth, lam, iteration)
