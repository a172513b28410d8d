"""Why this pixel? Every number behind one label, in k-means, ICM and Bayesian relaxation."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from scipy import ndimage

from .. import plots
from ..arguments import Array
from ..bayes import BayesState
from ..icm import ICMState
from ..plots import Frame, Panel
from ..results import KMeansState
from .cloud import CHANNELS, channel_names
from .runs import LAM, Start
from .shown import Table

Pixel = tuple[int, int]


class Why(NamedTuple):
    """An explanation in numbers and in panels."""

    table: Table
    panels: list[Panel]


def _cells(values: Array, form: str = ".3f") -> list[str]:
    """Write each class's number, or its number in each channel."""
    return [", ".join(f"{value:{form}}" for value in np.ravel(row)) for row in values]


def _it_is(X: Array, space: str, pixel: Pixel) -> str:
    values = _cells(X[pixel][None], ".3f" if X.dtype.kind == "f" else "d")[0]
    names = channel_names(space, X[pixel].size - len(CHANNELS[space]))
    return f"Pixel {pixel} is {values}" + f" in {', '.join(names)}" * (len(names) > 1) + "."


def _patch(X: Array, colours: Array, pixel: Pixel, own: int, title: str) -> Panel:
    """Show the neighbours' first feature on their `colours`, and the pixel's on its `own`."""
    (row, column), (top, left) = pixel, (max(at - 1, 0) for at in pixel)
    near = np.s_[top : row + 2, left : column + 2]
    inks, corner = colours[near].copy(), (column - left - 0.48, row - top - 0.48)
    inks[row - top, column - left] = own
    return plots.adding(
        plots.numbers(np.atleast_3d(X)[*near, 0], inks, title),
        lambda ax: ax.add_artist(Rectangle(corner, 0.96, 0.96, fill=False, ec="white", lw=4)),
    )


def _bars(
    title: str, ylabel: str, top: float, series: Mapping[str, Array], palette: Array, stacked: bool
) -> Panel:
    """Show some numbers for each class, stacked or side by side, over the class's colour."""
    inks = ("#222222", "#bbbbbb") if stacked else ("#cccccc", "#909090", "#505050", "#000000")
    legend = tuple(zip(series, inks, strict=False)) * (len(series) > 1)
    frame = Frame(
        "class", ylabel, (-0.5, len(palette) - 0.5), (-top / 16, top), False, True, legend
    )

    def marks(ax: Axes) -> None:
        def bar(left: float, bottom: float, width: float, height: float, ink: str) -> None:
            ax.add_artist(Rectangle((left, bottom), width, height, color=ink, lw=0))

        for j, values in enumerate(zip(*series.values(), strict=True)):
            bar(j - 0.45, -top / 16, 0.9, top / 19, plots.class_color(palette[j]))
            for i, (value, ink) in enumerate(zip(values, inks, strict=False)):
                if stacked:
                    bar(j - 0.3, sum(values[:i]), 0.6, value, ink)
                else:
                    bar(j - 0.4 + 0.2 * i, 0, 0.19, value, ink)
            if stacked and sum(values) > top:
                ax.plot(j, 0.96 * top, "w^", mec="black")  # it goes on up

    return Panel(title, frame, None, marks)


def _cost_bars(terms: Mapping[str, Array], winner: int, palette: Array) -> Panel:
    total = np.sort(np.sum(list(terms.values()), axis=0))
    top = plots.round_up(min(total[-1], 2 * total[:2].max() + 1))  # hopeless classes run off it
    return _bars(f"Class {winner} costs least", "cost", top, terms, palette, True)


def for_centres(
    method: str, X: Array, space: str, means: Array, label: int, pixel: Pixel, palette: Array
) -> Why:
    """Explain a label by the squared distance to each centre or peak."""
    costs = ((np.ravel(X[pixel]) - means) ** 2).sum(axis=1)
    columns = {"centre": _cells(means), "squared distance": _cells(costs)}
    text = f"{method}: {_it_is(X, space, pixel)} The centre of class {label} is nearest."
    return Why(Table(text, columns, palette), [_cost_bars({"": costs}, label, palette)])


def choices(data: Array, against: Array) -> list[tuple[int, float]]:
    """Follow the cheapest class as λ grows from 0. Return each, and the λ above which it leads."""
    found = [(int(np.lexsort((against, data))[0]), 0.0)]
    while len(rivals := np.flatnonzero(against < against[leader := found[-1][0]])):
        at = (data[rivals] - data[leader]) / (against[leader] - against[rivals])
        first = np.lexsort((against[rivals], at))[0]
        found.append((int(rivals[first]), float(at[first])))
    return found


def for_icm(start: Start, state: ICMState, lam: float, pixel: Pixel, palette: Array) -> Why:
    """Explain the label that a pixel would take at `lam`, with all else held as a pass left it."""
    data, against = state.costs(*pixel), state.disagreements(*pixel)
    total, before = data + lam * against, int(state.label_map[pixel])
    after = before if total[before] <= total.min() else int(total.argmin())
    (first, _), *later = choices(data, against)
    turns = "".join(f", and class {j} above λ = {at:.3f}" for j, at in later)
    text = (
        f"ICM: {_it_is(start.X, start.space, pixel)} "
        f"After pass {state.iteration} it is in class {before}. "
        f"With its neighbours and the means held still, as “try λ” holds them, it "
        f"takes class {first} at "
        f"{'λ = 0' + turns if later else 'every λ'}. "
        f"So at λ = {lam:g} it {'stays in' if after == before else 'moves to'} class {after}."
    )
    columns = {
        "mean μ": _cells(state.means),
        "σ": [str(start.spread)] * len(data),
        "data cost |I − μ|²/σ²": _cells(data),
        "neighbours against": _cells(against, "d"),
        f"× λ = {lam:g}": _cells(lam * against),
        "total": _cells(total),
    }
    title = f"Class {before} before, class {after} after"
    patch = _patch(start.X, palette[state.label_map], pixel, palette[after], title)
    terms = {"data cost": data, "λ × neighbours against": lam * against}
    return Why(Table(text, columns, palette), [patch, _cost_bars(terms, after, palette)])


def telling_for_icm(state: KMeansState) -> Array:
    """Mark the pixels whose choice changes somewhere along the slider of λ."""
    data, labels = state.costs(slice(None), slice(None)), state.label_map
    own = (labels == np.arange(len(data))[:, None, None]).astype(float)
    support = ndimage.correlate(own, np.ones((1, 3, 3)), mode="constant") - own
    return np.asarray((data - LAM.high * support).argmin(axis=0) != data.argmin(axis=0))


def stages(
    before: BayesState, after: BayesState, where: Pixel | tuple[slice, slice]
) -> dict[str, Array]:
    """Return the four probabilities of a pass at some pixels, each adding up to 1 by class."""
    prior, likelihood = before.posteriors[:, *where], before.likelihoods(*where)
    posterior = prior * likelihood / (prior * likelihood).sum(axis=0)
    smoothed = posterior if after is before else after.posteriors[:, *where]
    return {"prior": prior, "likelihood": likelihood, "posterior": posterior, "smoothed": smoothed}


def for_bayes(
    start: Start, before: BayesState, after: BayesState, lam: float, pixel: Pixel, palette: Array
) -> Why:
    """Explain the label that a pass gave a pixel."""
    steps = stages(before, after, pixel)
    old, new = int(before.label_map[pixel]), int(after.label_map[pixel])
    z = (np.ravel(start.X[pixel]) - before.means) / before.stdvs
    density = (np.exp(-(z**2) / 2) / (np.sqrt(2 * np.pi) * before.stdvs)).prod(axis=1)
    columns = {
        "mean μ": _cells(before.means),
        "σ": _cells(before.stdvs),
        "N(I; μ, σ²)": _cells(density, ".3g"),
        "its share": _cells(steps["likelihood"], ".3g"),
        "prior": _cells(steps["prior"], ".3g"),
        "posterior": _cells(steps["posterior"], ".3g"),
    }
    favoured = steps["likelihood"].argmax()
    text = f"Bayes: {_it_is(start.X, start.space, pixel)} Its own value favours class {favoured}."
    if after is not before:
        text += f" It is in class {old} before pass {after.iteration}, and in class {new} after."
        # The blur's weight on the pixel itself. What is left is the weight on all the others.
        own = ndimage.gaussian_filter(np.eye(41)[20], np.sqrt(2 * lam))[20] ** 2
        if own < 1:
            others = (steps["smoothed"] - own * steps["posterior"]) / (1 - own)
            columns["neighbours' posterior"] = _cells(others.clip(0, 1))
            text += f" Smoothing takes {own:.3f} of its posterior, and "
            text += f"{1 - own:.3f} of its neighbours' weighted average."
        columns["smoothed"] = _cells(steps["smoothed"])
    title = f"Class {old} before, class {new} after"
    return Why(
        Table(text, columns, palette),
        [
            _patch(start.X, palette[after.label_map], pixel, palette[new], title),
            _bars(
                f"Class {new} is likeliest in the end", "probability", 1.05, steps, palette, False
            ),
        ],
    )


def telling_for_bayes(before: BayesState, after: BayesState) -> Array:
    """Mark the pixels whose label, after a pass, is not the one that their own value favoured."""
    favoured = before.likelihoods(slice(None), slice(None)).argmax(axis=0)
    return np.asarray(favoured != after.label_map)
