"""All four methods side by side, with their classes in matching colours."""

from dataclasses import replace

import numpy as np

from .. import plots
from . import why
from .colours import Colours
from .controls import Choice, Slider
from .making import explorer, picker
from .panels import differences, scored
from .pictures import SCENES, Picture, scene
from .pointing import PIXEL, pixel_at
from .runs import (
    LAM,
    PASSES,
    TRY_LAM,
    K,
    bayes_pair,
    bayes_run,
    icm_run,
    least_bin,
    mean_shift_clusters,
    mean_shift_run,
    start_for,
)
from .shown import Result, Shown

SLIDERS = {
    "bandwidth": Slider("bandwidth", 14, 6, 40),
    "lam": LAM,
    "iteration": PASSES,
    "try_lam": TRY_LAM,
}


def _overview(
    colours: Colours,
    picture: Picture,
    k: int,
    bandwidth: int,
    lam: float,
    try_lam: float,
    iteration: int,
    row: int | None,
    column: int | None,
) -> Shown:
    """The four methods on one picture. `iteration` counts the passes of ICM and Bayes."""
    start = start_for(picture, k, None)
    passes, bayes = icm_run(start, lam).until(iteration), bayes_run(start, lam).until(iteration)[-1]
    plain, icm, run = passes[0], passes[-1], (picture, start.space, 0, bandwidth)
    climb = mean_shift_run(*run).until()[-1]
    shifted, peaks = mean_shift_clusters(*run, climb.iteration)
    palette = colours.of(plain.label_map, k, picture, like=picture.truth)
    like = palette[plain.label_map] if picture.truth is None else picture.truth
    results = {
        "k_means": Result("kmeans", plain.label_map, palette),
        "mean_shift": Result(
            "meanshift", shifted, colours.of(shifted, len(peaks), picture, key="peaks", like=like)
        ),
        "icm": Result("icm", icm.label_map, palette),
        "bayes": Result("bayes", bayes.label_map, palette),
    }
    titles = [
        f"k-means, k = {k}",
        f"Mean shift, {len(peaks)} peak{'s' * (len(peaks) > 1)}",
        f"ICM, pass {icm.iteration}",
        f"Bayes, pass {bayes.iteration}",
    ]
    panels = [
        scored(r.labels, title, r.palette, picture)
        for r, title in zip(results.values(), titles, strict=True)
    ]
    differ = np.ptp([r.palette.astype(np.int16)[r.labels] for r in results.values()], axis=0) > 0
    tables = []
    if pixel := pixel_at(picture.shape, row, column):
        tables = [
            why.for_centres(name, start.X, start.space, at, r.labels[pixel], pixel, r.palette).table
            for name, at, r in [
                ("k-means", plain.means, results["k_means"]),
                ("Mean shift", peaks, results["mean_shift"]),
            ]
        ] + [
            why.for_icm(start, icm.more, try_lam, pixel, palette).table,
            why.for_bayes(
                start, *bayes_pair(start, lam, bayes.iteration), lam, pixel, palette
            ).table,
        ]
    options = f"min_bin_freq={least_bin(picture)}" + f", max_iter={climb.iteration}" * (
        climb.moving > 0
    )
    return Shown(
        [
            plots.picture(picture.image),
            *panels[:2],
            differences(differ, f"In black: they disagree on {differ.mean():.0%}", "disagree"),
            *panels[2:],
        ],
        f"{start.code}\n"
        "kmeans = segKmeans(X, -1, start)[0]\n"
        f"meanshift = mean_shift_segmentation(X, {bandwidth}, {options})[0]\n"
        f"icm = {start.icm_call(icm.iteration, lam)}[0]\n"
        f"bayes = {start.bayes_call(bayes.iteration, lam)}[0]",
        results,
        picture=picture,
        tables=tables,
    )


overview = explorer(picture=picker("coffee"), k=replace(K, value=4), **SLIDERS | PIXEL)(_overview)


@explorer(
    "accuracy",
    "covering",
    kind=Choice("scene", "shapes", SCENES),
    noise=Slider("noise", 20, 2, 60, 2),
    k=K,
    **SLIDERS | PIXEL,
)
def comparison(
    colours: Colours,
    kind: str,
    noise: int,
    k: int,
    bandwidth: int,
    lam: float,
    try_lam: float,
    iteration: int,
    row: int | None,
    column: int | None,
) -> Shown:
    """The four methods on a scene whose true labels are known, as the noise grows."""
    return _overview(
        colours, scene(kind, noise), k, bandwidth, lam, try_lam, iteration, row, column
    )
