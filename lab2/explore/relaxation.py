"""ICM and Bayesian relaxation on pictures, pass by pass."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import plots
from ..arguments import Array
from ..plots import Panel
from . import why
from .cloud import Cloud
from .colours import Colours
from .controls import Pointed, Slider, Steps
from .making import explorer, picker
from .panels import differences, scored
from .pictures import Picture
from .pointing import LINKED, PIXEL, PLACING, pixel_at
from .runs import (
    LAM,
    PASSES,
    TRY_LAM,
    K,
    Means,
    Pass,
    Start,
    bayes_pair,
    bayes_run,
    icm_run,
    start_for,
)
from .shown import Result, Shown

A_PIXEL = {name: Pointed(name, 30, whole=True) for name in PIXEL}


def _panels(
    picture: Picture,
    start: Start,
    passes: Sequence[Pass[Any]],
    now: Pass[Any],
    palette: Array,
    energy: Panel,
) -> list[Panel | Cloud]:
    moved = now.label_map != passes[0].label_map
    means = [
        start.means.reshape(now.means.shape),
        *(p.means for p in passes if p.iteration <= now.iteration),
    ]
    later = passes[1:] or passes
    return [
        plots.picture(picture.image),
        scored(now.label_map, f"After pass {now.iteration}", palette, picture),
        differences(moved, f"In black: {moved.sum():,} labels changed so far", "changed"),
        Cloud(
            start.X, start.space, picture.image, now.label_map, palette, now.means, np.array(means)
        ),
        energy,
        plots.curves(
            [p.iteration for p in later],
            {"": [p.changed for p in later]},
            f"This pass changed {now.changed:,} labels" if now.iteration else "Labels changed",
            "pass",
            "labels changed",
            now=now.iteration,
        ),
    ]


def _explained(shown: Shown, explanation: why.Why) -> Shown:
    return replace(
        shown, panels=[*shown.panels[:4], *explanation.panels], tables=[explanation.table]
    )


def _icm(
    colours: Colours,
    picture: Picture,
    k: int,
    lam: float,
    try_lam: float,
    iteration: int,
    row: int | None,
    column: int | None,
    means: Means,
) -> Shown:
    """ICM from its k-means start, with the two terms of its energy."""
    passes = icm_run(start := start_for(picture, k, means), lam).until()
    now = [p for p in passes if p.iteration <= iteration][-1]
    palette = np.arange(k) if means else colours.of(passes[0].label_map, k, picture)
    data, total = np.array([(p.more.data_cost, p.more.energy) for p in passes]).T / picture.pixels
    energy = plots.curves(
        [p.iteration for p in passes],
        {"total": total, "data cost": data, "λ × pairs": total - data},
        f"Energy: {now.more.energy / picture.pixels:.3f} a pixel",
        "pass",
        "energy a pixel",
        now=now.iteration,
    )
    shown = Shown(
        _panels(picture, start, passes, now, palette, energy),
        f"{start.code}\nJ, K, means = {start.icm_call(now.iteration, lam)}",
        {"icm": Result("J", now.label_map, palette)},
        limits={"iteration": passes[-1].iteration},
        picture=picture,
        telling=lambda: why.telling_for_icm(now.more),
    )
    pixel = pixel_at(picture.shape, row, column)
    return (
        _explained(shown, why.for_icm(start, now.more, try_lam, pixel, palette)) if pixel else shown
    )


def _bayes(
    colours: Colours,
    picture: Picture,
    k: int,
    lam: float,
    iteration: int,
    row: int | None,
    column: int | None,
    means: Means,
) -> Shown:
    """Bayesian relaxation, with its classes' Gaussians and how well they fit."""
    passes = bayes_run(start := start_for(picture, k, means), lam).until(iteration)
    now, fit = passes[-1], [p.more.energy / picture.pixels for p in passes]
    palette = np.arange(k) if means else colours.of(passes[0].label_map, k, picture)
    energy = plots.curves(
        [p.iteration for p in passes],
        {"": fit},
        f"Energy: {fit[-1]:.3f} a pixel",
        "pass",
        "negative log-likelihood",
        now=now.iteration,
        ylim=(float(np.floor(min(fit) * 2) / 2), float(np.floor(max(fit) * 2 + 1) / 2)),
    )
    gaussians = zip(now.means[:, 0], now.more.stdvs[:, 0], strict=True)
    listed = ", ".join(f"{mean:.0f} ± {stdv:.1f}" for mean, stdv in gaussians)
    shown = Shown(
        _panels(picture, start, passes, now, palette, energy),
        f"{start.code}\nJ, K, means = {start.bayes_call(now.iteration, lam)}",
        {"bayes": Result("J", now.label_map, palette)},
        f"After this pass, the classes' {'grey levels' if picture.grey else 'L*'} are {listed}.",
        picture=picture,
        telling=lambda: why.telling_for_bayes(*bayes_pair(start, lam, now.iteration)),
    )
    if pixel := pixel_at(picture.shape, row, column):
        pair = bayes_pair(start, lam, now.iteration)
        return _explained(shown, why.for_bayes(start, *pair, lam, pixel, palette))
    return shown


icm = explorer(
    "segICM",
    "segKmeans",
    picture=picker("shapes"),
    k=K,
    lam=LAM,
    iteration=Steps("iteration", 200, 0, 200),
    try_lam=TRY_LAM,
    **LINKED | PLACING | PIXEL,
)(_icm)
bayes = explorer(
    "segBayes",
    picture=picker("unequal"),
    k=K,
    lam=LAM,
    iteration=PASSES,
    **LINKED | PLACING | PIXEL,
)(_bayes)


def _only_why(shown: Shown) -> Shown:
    return replace(shown, panels=[shown.panels[1], *shown.panels[-2:]], note="")


@explorer(
    picture=picker("shapes"),
    try_lam=TRY_LAM,
    k=K,
    iteration=Steps("iteration", 0, 0, 200),
    lam=replace(LAM, label="λ of the run"),
    **A_PIXEL,
)
def why_icm(
    colours: Colours,
    picture: Picture,
    k: int,
    lam: float,
    try_lam: float,
    iteration: int,
    row: int,
    column: int,
) -> Shown:
    """One pixel's data cost and neighbour penalty for each class, and the λ that would flip it."""
    return _only_why(_icm(colours, picture, k, lam, try_lam, iteration, row, column, None))


@explorer(picture=picker("shapes"), k=K, lam=LAM, iteration=Steps("iteration", 1, 1, 40), **A_PIXEL)
def why_bayes(
    colours: Colours, picture: Picture, k: int, lam: float, iteration: int, row: int, column: int
) -> Shown:
    """One pixel's prior, likelihood, posterior and smoothed posterior for each class."""
    return _only_why(_bayes(colours, picture, k, lam, iteration, row, column, None))


@explorer(
    picture=picker("shapes"),
    k=K,
    label=Slider("class", 1, 0, 5),
    lam=LAM,
    iteration=Steps("iteration", 1, 1, 40),
    **PIXEL,
)
def bayes_pass(
    colours: Colours,
    picture: Picture,
    k: int,
    label: int,
    lam: float,
    iteration: int,
    row: int | None,
    column: int | None,
) -> Shown:
    """One pass of Bayesian relaxation, with each stage for one class as a picture."""
    start, label = start_for(picture, k, None), min(label, k - 1)
    before, after = bayes_pair(start, lam, iteration)
    palette, pixel = colours.of(after.label_map, k, picture), pixel_at(picture.shape, row, column)
    steps = why.stages(before, after, np.s_[:, :]).items()
    return Shown(
        [
            plots.picture(picture.image),
            *(plots.heat(p[label], f"{name.capitalize()}, class {label}") for name, p in steps),
            scored(after.label_map, "MAP labels", palette, picture),
        ],
        f"{start.code}\nJ, K, means = {start.bayes_call(iteration, lam)}",
        {"bayes": Result("J", after.label_map, palette)},
        "The likelihood is shown as the class's share of all the classes' likelihoods.",
        {"label": k - 1},
        picture,
        [why.for_bayes(start, before, after, lam, pixel, palette).table] if pixel else [],
    )
