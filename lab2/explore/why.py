"""Why this pixel? The sums behind one pixel's label, in ICM and in Bayesian relaxation."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from .. import plots
from ..arguments import Array
from ..plots import Frame, Panel
from .colours import Colours
from .controls import Picker, Slider, Steps
from .pictures import Picture
from .relaxation import stages
from .runs import LAM, K, bayes_run, icm_run, start_for
from .widget import Shown, explorer

ROW, COLUMN = Slider("row", 30, 0, 125_000), Slider("column", 30, 0, 125_000)


def flips(data: Array, against: Array, winner: int) -> str:
    """Say at which λ another class would undercut the `winner`, if nothing else changed."""
    said = []
    for word, side in ("above", 1), ("below", -1):
        rivals = np.flatnonzero(side * (against[winner] - against) > 0)
        at = (data[rivals] - data[winner]) / (against[winner] - against[rivals])
        if len(at) and at[first := (side * at).argmin()] + (side > 0) > 0:
            said.append(f"to class {rivals[first]} {word} λ = {at[first]:.2f}")
    return (
        f"With these neighbours, {'it flips ' + ', and '.join(said) if said else 'no λ flips it'}."
    )


def _place(X: Array, shown: Array, row: int, column: int, title: str) -> list[Panel]:
    """Show where the pixel is, and its neighbours' values on their classes' colours."""
    top, left = max(row - 1, 0), max(column - 1, 0)
    near, values = np.s_[top : row + 2, left : column + 2], np.atleast_3d(X)[..., 0]
    kind = "grey levels" if X.ndim == 2 else "L*"
    patch = plots.numbers(values[near], shown[near], f"Its neighbourhood: {kind}")
    patch = replace(
        patch, frame=replace(patch.frame, xlabel="column in the patch", ylabel="row in the patch")
    )
    corner = column - left - 0.48, row - top - 0.48
    return [
        plots.adding(
            plots.classes(shown, title),
            lambda ax: ax.plot(column, row, "o", ms=13, mfc="none", mec="white", mew=2.5),
        ),
        plots.adding(
            patch,
            lambda ax: ax.add_artist(Rectangle(corner, 0.96, 0.96, fill=False, ec="white", lw=4)),
        ),
    ]


def _bars(
    title: str, ylabel: str, top: float, series: Mapping[str, Array], colour: Array, stacked: bool
) -> Panel:
    """Show some numbers for each class, stacked or side by side, over the class's colour."""
    k, inks = (
        len(colour),
        ("#222222", "#bbbbbb") if stacked else ("#cccccc", "#909090", "#505050", "#000000"),
    )
    frame = Frame(
        "class",
        ylabel,
        (-0.5, k - 0.5),
        (-top / 16, top),
        False,
        True,
        tuple(zip(series, inks, strict=True)),
    )

    def marks(ax: Axes) -> None:
        def bar(left: float, bottom: float, width: float, height: float, ink: str) -> None:
            ax.add_artist(Rectangle((left, bottom), width, height, color=ink, lw=0))

        for j, values in enumerate(zip(*series.values(), strict=True)):
            bar(j - 0.45, -top / 16, 0.9, top / 19, plots.class_color(colour[j]))
            for i, (value, ink) in enumerate(zip(values, inks, strict=True)):
                if stacked:
                    bar(j - 0.3, sum(values[:i]), 0.6, value, ink)
                else:
                    bar(j - 0.4 + 0.2 * i, 0, 0.19, value, ink)

    return Panel(title, frame, None, marks)


@explorer(
    picture=Picker("picture", "shapes"),
    k=K,
    lam=LAM,
    iteration=Steps("iteration", 0, 0, 200),
    row=ROW,
    column=COLUMN,
)
def why_icm(
    colours: Colours, picture: Picture, k: int, lam: float, iteration: int, row: int, column: int
) -> Shown:
    """One pixel's data cost and neighbour penalty for each class, and the λ that would flip it."""
    start, states = start_for(picture, k), icm_run(picture, k, lam).until(200)
    state, (height, width) = states[min(iteration, len(states) - 1)], picture.image.shape[:2]
    row, column = min(row, height - 1), min(column, width - 1)
    data, against = state.costs(row, column), state.disagreements(row, column)
    total, label = data + lam * against, int(state.label_map[row, column])
    winner = label if total[label] <= total.min() else int(total.argmin())
    colour, terms = (
        colours.of(states[0].label_map, k, picture),
        {"data cost": data, "λ × neighbours against": lam * against},
    )
    top = plots.round_up(min(total.max(), 2 * np.sort(total)[1] + 1))  # hopeless classes run off
    sums = "; ".join(
        f"class {j}: {data[j]:.2f} + {lam:g} × {against[j]} = {total[j]:.2f}" for j in range(k)
    )
    return Shown(
        [
            *_place(start.X, colour[state.label_map], row, column, f"After pass {state.iteration}"),
            _bars(
                f"Class {winner} costs least",
                "cost",
                top,
                terms,
                colour,
                True,
            ),
        ],
        f"{start.code}\nJ, K, means = {start.icm_call(state.iteration, lam)}",
        {"J": state.label_map},
        f"Pixel ({row}, {column}) is in class {label}. Costs for {sums}. "
        f"Class {winner} is cheapest. {flips(data, against, winner)}",
        {"iteration": len(states) - 1, "row": height - 1, "column": width - 1},
        picture,
        states[0].label_map != states[-1].label_map,
    )


@explorer(
    picture=Picker("picture", "shapes"),
    k=K,
    lam=LAM,
    iteration=Steps("iteration", 1, 1, 40),
    row=ROW,
    column=COLUMN,
)
def why_bayes(
    colours: Colours, picture: Picture, k: int, lam: float, iteration: int, row: int, column: int
) -> Shown:
    """One pixel's prior, likelihood, posterior and smoothed posterior for each class."""
    start, states = start_for(picture, k), bayes_run(picture, k, lam).until(iteration)
    state, (height, width) = states[-1], picture.image.shape[:2]
    row, column = min(row, height - 1), min(column, width - 1)
    steps, label = stages(states[-2], state, (row, column)), state.label_map[row, column]
    colour = colours.of(states[0].label_map, k, picture)
    series = {name.lower(): p for name, p in steps.items()}
    story = ", ".join(f"{name} {p[label]:.2f}" for name, p in series.items())
    return Shown(
        [
            *_place(start.X, colour[state.label_map], row, column, f"After pass {iteration}"),
            _bars(
                f"Class {label} is likeliest after smoothing",
                "probability",
                1.05,
                series,
                colour,
                False,
            ),
        ],
        f"{start.code}\nJ, K, means = {start.bayes_call(iteration, lam)}",
        {"J": state.label_map},
        f"Pixel ({row}, {column}) is in class {label}: {story}. "
        f"Its own colour favours class {steps['Likelihood'].argmax()}.",
        {"row": height - 1, "column": width - 1},
        picture,
        states[0].label_map != state.label_map,
    )
