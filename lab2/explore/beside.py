"""For each function that you write, a view of your result beside ours.

`run` calls your function. A view takes it, and the settings that it names.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from math import ceil, sqrt
from typing import Any

import numpy as np

import lab2

from .. import plots
from ..arguments import Array, pixel_rows
from ..course.marking.checks.common import as_clustering, as_labels
from ..course.marking.solution import Failed
from ..course.marking.trial import Fault, numbers, parts, require
from ..plots import Panel
from ..preprocess import as_rgb
from .colours import Colours
from .panels import differences, plane, with_window
from .pictures import Picture, features_code, scene
from .runs import Means, one_climb
from .shown import Shown

Run = Callable[..., Any]

FEWEST, PATIENCE = 300, 1.5  # pixels in the first try, and seconds that a larger one may take
LEEWAY = {
    "smoothing": " A box, or another rounding or edge rule, is a few levels off, and as good.",
    "RGBtoLab": " OpenCV's 8-bit scale differs everywhere, and is as good.",
    "segICM": " Ours counts 8 neighbours. With 4, which is as good, more speckle stays. Another"
    " order of visiting the pixels changes a few labels.",
    "segBayes": " Another smoother moves the borders and keeps more or less speckle, but no more.",
}


def _trouble(error: Exception) -> str:
    unwritten = getattr(error, "kind", "") == "NotImplementedError"
    return "Yours is not written yet." if unwritten else f"Yours gave no result. {error}"


def _blank(like: Panel) -> Panel:
    return Panel("Yours: no result", like.frame)


def _as_large_as_time_allows(
    picture: Picture, run: Callable[[Array], Any]
) -> tuple[Picture, Any, str]:
    """Run on every so many rows and columns, and then on more while that is quick.

    Return the picture used, the result or None, and a remark.
    """
    step, used, result, remark = ceil(sqrt(picture.pixels / FEWEST)), 1, None, ""
    while True:
        began = time.monotonic()
        try:
            result, used = run(as_rgb(picture.image)[::step, ::step].copy()), step
        except (Failed, Fault) as error:
            if result is None or getattr(error, "kind", "") != "late":
                result, used, remark = None, 1, _trouble(error)
            break
        finer = ceil(step / 2)
        if step == 1 or (time.monotonic() - began) * (step / finer) ** 2 > PATIENCE:
            break
        step = finer
    if used == 1:
        return picture, result, remark
    source, image = f"{picture.code}\nimg = img[::{used}, ::{used}]", picture.image[::used, ::used]
    remark = f"To keep your code quick, this is one row and column in {used}."
    return Picture(picture.name, source, image), result, remark


def _images(run: Run, name: str, picture: Picture) -> Shown:
    """For `smoothing` and `RGBtoLab`."""

    def mine(image: Array) -> Array:
        result = numbers(run(image), "its result")
        require(
            result.shape == image.shape, f"It should have shape {image.shape}, not {result.shape}."
        )
        return result

    def panel(image: Array, title: str) -> Panel:
        scaled = image if name == "smoothing" else image * [2.55, 1.5, 1.5] + [0, 128, 128]
        drawn = plots.picture(scaled.clip(0, 255).astype(np.uint8), title)
        return replace(drawn, values=image, reads="RGB" if name == "smoothing" else "Lab")

    picture, yours, remark = _as_large_as_time_allows(picture, mine)
    ours = getattr(lab2, name)(as_rgb(picture.image))
    title = "" if name == "smoothing" else ": L*, a*, b* as red, green, blue"
    panels = [_blank(panel(ours, "")), panel(ours, f"Ours{title}")]
    if yours is not None:
        off = np.abs(yours - ours).max(axis=2) > 1
        panels[0], remark = panel(yours, f"Yours{title}"), remark + LEEWAY[name] * bool(off.any())
        panels.append(
            differences(off, f"In black: {off.sum():,} pixels are over 1 apart", "differs")
        )
    drawn = (
        "plots.picture(ours)" if name == "smoothing" else "plots.heat(ours[..., 0], 'L*', 0, 100)"
    )
    return Shown(panels, f"ours = {name}(img)", note=remark.strip(), picture=picture, drawn=drawn)


def _palettes(colours: Colours, subject: object, ours: Array, yours: Array) -> tuple[Array, Array]:
    """Return the colours of our classes, and those of yours that agree with them best."""
    palette = colours.of(ours, int(ours.max()) + 1, subject)
    theirs = np.zeros(yours.max() + 1, int)
    theirs[yours.ravel()] = lab2.match_labels(yours.ravel(), palette[ours].ravel())
    return palette, theirs


def _maps(
    colours: Colours, picture: Picture, ours: Array, yours: Array | None, code: str, note: str
) -> Shown:
    """Show two label maps, and where they differ."""
    ours = ours.reshape(picture.shape)
    palette, theirs = _palettes(
        colours, (picture.name, picture.shape), ours, ours if yours is None else yours
    )
    panels = [
        _blank(plots.classes(ours)),
        plots.classes(ours, "Ours", palette=palette),
        plots.picture(picture.image),
    ]
    if yours is not None:
        off = theirs[yours := yours.reshape(picture.shape)] != palette[ours]
        panels[0] = plots.classes(yours, "Yours", palette=theirs)
        panels[2] = differences(
            off, f"In black: {off.sum():,} pixels differ ({off.mean():.1%})", "differs"
        )
    drawn = "plots.picture(img), plots.classes(ours.reshape(img.shape[:2]))"
    return Shown(panels, code, note=note.strip(), picture=picture, drawn=drawn)


def _on_points(colours: Colours, points: str, ours: Any, yours: Any, call: str, note: str) -> Shown:
    """Show two clusterings of toy points, and ring the points on which they differ."""
    data, labels = lab2.toy_points(points)[0], (yours or ours)[0]
    palette, theirs = _palettes(colours, points, ours[0], labels)
    panels = [_blank(plane(data, "")), plane(data, "Ours", palette[ours[0]], ours[1])]
    if yours:
        off = data[theirs[labels] != palette[ours[0]]]
        panels[0] = plane(data, "Yours", theirs[labels], yours[1])
        rings = plane(data, f"Ringed: {len(off)} points differ")
        panels.append(plots.adding(rings, lambda ax: ax.plot(*off.T, "ko", ms=6, mfc="none")))
    code = f"data, truth = toy_points({points!r})\nours = {call}"
    return Shown(panels, code, note=note.strip(), drawn="plots.scatter(data, *ours)")


def _attempt(action: Callable[[], Any]) -> tuple[Any, str]:
    try:
        return action(), ""
    except (Failed, Fault) as error:
        return None, _trouble(error)


def _clustering(
    colours: Colours,
    run: Run,
    name: str,
    picture: Picture | None,
    points: str,
    space: str,
    setting: float,
) -> Shown:
    """For CS4243's k-means and mean shift, on a picture or on toy points."""
    k_means, method = name.startswith("k_"), name.rpartition("_")[0]

    def mine(X: Array) -> tuple[Array, Array]:
        rows = pixel_rows(X) if picture else X
        given = X if name.endswith("segmentation") else rows.astype(float)
        labels, centers = as_clustering(run(given, setting), len(rows), rows.shape[1])
        require(
            not k_means or len(centers) == setting,
            f"It gave {len(centers)} centres, not {setting}.",
        )
        return labels, centers

    if picture:
        picture, yours, note = _as_large_as_time_allows(
            picture, lambda i: mine(lab2.pixel_features(i, space))
        )
    else:
        yours, note = _attempt(lambda: mine(lab2.toy_points(points)[0]))
    start = {"init": yours[1].tolist()} if k_means and yours else {}
    note += (
        " Yours starts at random, so ours starts where yours ended. If that converged, it stays."
        * bool(start)
    )
    options = f"{setting}" + "".join(f", {key}={value}" for key, value in start.items())
    if not picture:
        ours = getattr(lab2, name)(lab2.toy_points(points)[0], setting, **start)
        return _on_points(colours, points, ours, yours, f"{name}(data, {options})", note)
    ours = getattr(lab2, f"{method}_segmentation")(
        lab2.pixel_features(picture.image, space), setting, **start
    )
    code = f"{features_code(space)}\nours = {method}_segmentation(X, {options})[0]"
    return _maps(colours, picture, ours[0], yours and yours[0], code, note)


def _k_means(
    colours: Colours, run: Run, name: str, picture: Picture | None, points: str, space: str, k: int
) -> Shown:
    return _clustering(colours, run, name, picture, points, space, k)


def _mean_shift(
    colours: Colours,
    run: Run,
    name: str,
    picture: Picture | None,
    points: str,
    space: str,
    bandwidth: float,
) -> Shown:
    return _clustering(colours, run, name, picture, points, space, bandwidth)


def _homework(
    colours: Colours,
    run: Run,
    name: str,
    picture: Picture,
    k: int,
    means: Means,
    passes: int,
    lam: float = 0,
) -> Shown:
    """For ECE4580's three methods, which take a grey picture and starting means."""
    grey = lab2.pixel_features(picture.image, "grey")
    start = (
        np.ravel(means) if means else np.quantile(np.unique(grey), (np.arange(k) + 0.5) / k).round()
    )
    rest = {
        "segKmeans": [start],
        "segICM": [lam * 20**2, start],
        "segBayes": [start, np.full(k, 20.0)],
    }[name]

    def mine(image: Array) -> Array:
        I = lab2.pixel_features(image, "grey").astype(float)
        J = numbers(parts(run(I, passes, *rest), "J", "K", "means")[0], "J")
        require(J.shape in (I.shape, (I.size,)), f"J should have shape {I.shape}, not {J.shape}.")
        labels = as_labels(J, I.size, "J")
        require(
            0 <= labels.min() <= labels.max() <= k,
            f"J runs from {labels.min()} to {labels.max()}, for {k} classes.",
        )
        return labels

    picture, yours, note = _as_large_as_time_allows(picture, mine)
    X = lab2.pixel_features(picture.image, "grey")
    ours = getattr(lab2, name)(X, passes, *rest)[0]
    if yours is not None and name == "segKmeans":  # a pass may as well update first, then label
        later = lab2.segKmeans(X, passes + 1, *rest)[0]
        if lab2.accuracy(yours, later) > lab2.accuracy(yours, ours):
            ours, passes = later, passes + 1
            note += " Yours labels the pixels once more at the end, so ours does too."
    elif yours is not None:
        note += LEEWAY[name]
    listed = ", ".join(str(np.array(argument).tolist()) for argument in [passes, *rest])
    code = f"{features_code('grey')}\nours = {name}(X, {listed})[0]"
    return replace(_maps(colours, picture, ours, yours, code, note), placing=X)


def _no_penalty(
    colours: Colours, run: Run, name: str, picture: Picture, k: int, means: Means, passes: int
) -> Shown:
    return _homework(colours, run, name, picture, k, means, passes)


def _seeds(run: Run, points: str, bandwidth: float, min_bin_freq: int) -> Shown:
    data = lab2.toy_points(points)[0]

    def mine() -> Array:
        seeds = numbers(run(data, bandwidth, min_bin_freq), "the seeds")
        require(
            not seeds.size or seeds.shape[1:] == (2,),
            f"The seeds have shape {seeds.shape}, not (n, 2).",
        )
        return seeds.reshape(-1, 2)

    ours = np.reshape(lab2.get_bin_seeds(data, bandwidth, min_bin_freq), (-1, 2))
    yours, note = _attempt(mine)
    panels = [_blank(plane(data, "")), plane(data, f"Ours: {len(ours)} seeds", None, ours)]
    if yours is not None:
        odd = {*map(tuple, yours.round(4))} ^ {*map(tuple, ours.round(4))}
        panels[0] = plane(data, f"Yours: {len(yours)} seeds", None, yours)
        panels.append(
            plane(data, f"{len(odd)} seeds are in only one", None, np.reshape(list(odd), (-1, 2)))
        )
    code = f"data, truth = toy_points({points!r})\n"
    code += f"ours = get_bin_seeds(data, {bandwidth}, {min_bin_freq})"
    return Shown(panels, code, note=note, drawn="plots.scatter(data, centers=ours or None)")


def _window(run: Run, points: str, bandwidth: float, x: float, y: float) -> Shown:
    data = lab2.toy_points(points)[0]
    path, counts = one_climb(data, (x, y), bandwidth)

    def mine(steps: int) -> tuple[Array, Any]:
        peak, count = parts(run(np.array([x, y]), data, bandwidth, steps), "peak", "n_points")
        require(
            (peak := numbers(peak, "peak")).size == 2, f"peak has shape {peak.shape}, not (2,)."
        )
        return peak.ravel(), count

    steps, note = _attempt(lambda: [mine(n) for n in [*range(1, len(path)), 300]])
    panels = [
        _blank(plane(data, "")),
        with_window(plane(data, f"Ours holds {counts[-1]} points"), data, path, bandwidth),
    ]
    if steps:
        yours, title = (
            np.array([(x, y), *(peak for peak, _ in steps)]),
            f"Yours holds {steps[-1][1]!s:.9} points",
        )
        panels[0] = with_window(plane(data, title), data, yours, bandwidth)
        note = f"The two windows end {np.linalg.norm(yours[-1] - path[-1]):.3f} apart."
    code = f"data, truth = toy_points({points!r})\n"
    code += f"ours = mean_shift_single_seed([{x}, {y}], data, {bandwidth}, 300)"
    return Shown(panels, code, note=note, drawn="plots.scatter(data, centers=[ours[0]])")


def _score(run: Run, name: str, kind: str, noise: int) -> Shown:
    picture, ks = scene(kind, noise), range(1, 6)
    image, truth = picture.image[::4, ::4], np.asarray(picture.truth)[::4, ::4]
    maps = [lab2.k_means_segmentation(image, k)[0] for k in ks]
    lines = {"ours": [getattr(lab2, name)(labels, truth.ravel()) for labels in maps]}
    yours, note = _attempt(
        lambda: [numbers(run(m, truth.ravel()), "the score").mean() for m in maps]
    )
    if yours:
        lines["yours"], note = (
            yours,
            f"The scores differ by at most {np.abs(np.subtract(yours, lines['ours'])).max():.3f}.",
        )
    same = bool(yours) and np.allclose(yours, lines["ours"], atol=1e-3)
    return Shown(
        [
            plots.classes(truth, "Truth"),
            plots.classes(lab2.match_labels(maps[2], truth).reshape(truth.shape), "k-means, k = 3"),
            plots.curves(ks, lines, f"The {name} of k-means{', on one line' * same}", "k", name),
        ],
        f"{picture.source}\nlabels = k_means_segmentation(img[::4, ::4], 3)[0]\n"
        f"ours = {name}(labels, truth[::4, ::4])",
        note=note,
        drawn="plots.classes(truth, f'Truth; k-means scores {ours:.3f}')",
    )


VIEWS: dict[str, Callable[..., Shown]] = {
    **dict.fromkeys(["smoothing", "RGBtoLab"], _images),
    **dict.fromkeys(["k_means_clustering", "k_means_segmentation"], _k_means),
    **dict.fromkeys(["mean_shift_clustering", "mean_shift_segmentation"], _mean_shift),
    **dict.fromkeys(["segKmeans", "segBayes"], _no_penalty),
    **dict.fromkeys(["accuracy", "covering"], _score),
    "segICM": _homework,
    "get_bin_seeds": _seeds,
    "mean_shift_single_seed": _window,
}
