"""ICM and Bayesian relaxation on pictures, pass by pass."""

import numpy as np

import lab2

from .. import plots
from ..arguments import Array
from ..bayes import BayesState
from ..icm import ICMState
from ..plots import Panel
from .colours import Colours
from .controls import Picker, Slider, Steps
from .photos import feature_space
from .pictures import Picture
from .runs import LAM, PASSES, K, bayes_run, changes, icm_run, start_for
from .widget import Shown, explorer


def scored(title: str, labels: Array, picture: Picture) -> str:
    """Add the accuracy to a title, where the truth is known."""
    return (
        title
        if picture.truth is None
        else f"{title}: {lab2.accuracy(labels, picture.truth):.1%} right"
    )


def _panels(
    colours: Colours,
    picture: Picture,
    k: int,
    states: list[ICMState] | list[BayesState],
    now: int,
    energy: Panel,
) -> list[Panel]:
    start, state = start_for(picture, k), states[now]
    shown = colours.of(states[0].label_map, k, picture)[state.label_map]
    moved = state.label_map != states[0].label_map
    counts = changes(states) or [0]
    return [
        plots.picture(picture.image),
        plots.classes(shown, scored(f"After pass {now}", shown, picture)),
        plots.picture(~moved, f"In black: {moved.sum():,} labels changed so far"),
        feature_space(start.X, start.space, shown, state.means),
        energy,
        plots.curves(
            range(1, len(counts) + 1),
            {"": counts},
            f"This pass changed {counts[now - 1]:,} labels" if now else "Labels changed",
            "pass",
            "labels changed",
            now=now,
        ),
    ]


@explorer(
    picture=Picker("picture", "shapes"), k=K, lam=LAM, iteration=Steps("iteration", 200, 0, 200)
)
def icm(colours: Colours, picture: Picture, k: int, lam: float, iteration: int) -> Shown:
    """ICM from its k-means start, with the two terms of its energy."""
    start, states = start_for(picture, k), icm_run(picture, k, lam).until(200)
    now, size = min(iteration, len(states) - 1), states[0].label_map.size
    data, total = np.array([(state.data_cost, state.energy) for state in states]).T / size
    terms = {"total": total, "data cost": data, "λ × pairs": total - data}
    energy = plots.curves(
        range(len(states)),
        terms,
        f"Energy: {total[now]:.3f} a pixel",
        "pass",
        "energy a pixel",
        now=now,
    )
    return Shown(
        _panels(colours, picture, k, states, now, energy),
        f"{start.code}\nJ, K, means = {start.icm_call(now, lam)}",
        {"J": states[now].label_map},
        limits={"iteration": len(states) - 1},
        picture=picture,
    )


@explorer(picture=Picker("picture", "unequal"), k=K, lam=LAM, iteration=PASSES)
def bayes(colours: Colours, picture: Picture, k: int, lam: float, iteration: int) -> Shown:
    """Bayesian relaxation, with its classes' Gaussians and how well they fit."""
    start, states = start_for(picture, k), bayes_run(picture, k, lam).until(iteration)
    state, fit = states[iteration], [s.energy / s.label_map.size for s in states]
    title = f"Energy: {fit[iteration]:.3f} a pixel"
    span = float(np.floor(min(fit) * 2) / 2), float(np.floor(max(fit) * 2 + 1) / 2)
    energy = plots.curves(
        range(len(states)),
        {"": fit},
        title,
        "pass",
        "negative log-likelihood",
        now=iteration,
        ylim=span,
    )
    gaussians = ", ".join(
        f"{m:.0f} ± {s:.1f}" for m, s in zip(state.means[:, 0], state.stdvs[:, 0], strict=True)
    )
    return Shown(
        _panels(colours, picture, k, states, iteration, energy),
        f"{start.code}\nJ, K, means = {start.bayes_call(iteration, lam)}",
        {"J": state.label_map},
        f"The classes' {'grey levels' if picture.grey else 'L*'}: {gaussians}.",
        picture=picture,
    )


def stages(
    before: BayesState, after: BayesState, where: tuple[int, int] | tuple[slice, slice]
) -> dict[str, Array]:
    """Return the four probabilities of a pass at some pixels, each adding up to 1 by class."""
    prior, likelihood = before.posteriors[:, *where], before.likelihoods(*where)
    product, smoothed = prior * likelihood, after.posteriors[:, *where]
    posterior = product / product.sum(axis=0)
    return {"Prior": prior, "Likelihood": likelihood, "Posterior": posterior, "Smoothed": smoothed}


@explorer(
    picture=Picker("picture", "shapes"),
    k=K,
    label=Slider("class", 1, 0, 5),
    lam=LAM,
    iteration=Steps("iteration", 1, 1, 40),
)
def bayes_pass(
    colours: Colours, picture: Picture, k: int, label: int, lam: float, iteration: int
) -> Shown:
    """One pass of Bayesian relaxation, with each stage for one class as a picture."""
    start, label = start_for(picture, k), min(label, k - 1)
    states = bayes_run(picture, k, lam).until(iteration)
    steps = stages(states[-2], states[-1], np.s_[:, :])
    shown = colours.of(states[0].label_map, k, picture)[states[-1].label_map]
    return Shown(
        [
            plots.picture(picture.image),
            *(plots.heat(p[label], f"{name}, class {label}") for name, p in steps.items()),
            plots.classes(shown, scored("MAP labels", shown, picture)),
        ],
        f"{start.code}\nJ, K, means = {start.bayes_call(iteration, lam)}",
        {"J": states[-1].label_map},
        "The likelihood is shown as the class's share of all the classes' likelihoods.",
        {"label": k - 1},
        picture,
    )
