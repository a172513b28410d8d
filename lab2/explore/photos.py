"""Features, k-means and mean shift on pictures, each beside its feature space."""

from dataclasses import replace

import numpy as np

import lab2

from .. import plots
from ..arguments import Array, pixel_rows
from ..plots import Panel
from ..preprocess import SPACES
from . import why
from .cloud import CHANNELS, Cloud
from .colours import Colours
from .controls import Choice, Slider, Steps
from .making import explorer, picker
from .pacing import per_picture
from .pictures import Picture, features, features_code
from .pointing import LINKED, PIXEL, PLACING, pixel_at
from .runs import K, Means, k_means_run, least_bin, mean_shift_clusters, mean_shift_run, one_climb
from .shown import Result, Shown

PICTURE = picker("coffee")
SPACE = Choice("features", "lab", SPACES, resets=("means", "feature_box"))
POSITION = Slider("position", 0, 0, 200, 20, resets=SPACE.resets)
ITERATION = Steps("iteration", 300, 0, 300)


@explorer(
    "smoothing",
    "RGBtoLab",
    picture=PICTURE,
    space=SPACE,
    sigma=Slider("σ", 1.0, 0, 5, 0.25),
    **{name: control for name, control in LINKED.items() if name != "dots"},
)
def preprocessing(picture: Picture, space: str, sigma: float) -> Shown:
    """Smooth a picture, and see each feature as an image and the pixels in feature space."""
    size = 2 * int(np.ceil(3 * sigma)) + 1
    smooth = lab2.smoothing(picture.image, size=size, sigma=sigma) if sigma else picture.image
    X = lab2.pixel_features(smooth, space)
    planes, (name, span) = np.atleast_3d(X).transpose(2, 0, 1), next(iter(CHANNELS[space].items()))
    panels: list[Panel | Cloud] = [plots.picture(smooth, f"Smoothed, σ = {sigma:g}")]
    if space == "grey":
        panels += [plots.histogram(features(picture, space, 0), None, "Histogram before")]
        panels += [Cloud(X, space, smooth)]
    else:
        panels += [
            Cloud(X, space, smooth),
            plots.histogram(planes[0], None, f"Histogram of {name}", xlabel=name, span=span),
        ]
        for plane, (name, span) in zip(planes, CHANNELS[space].items(), strict=True):
            reach = max(10.0, np.ceil(np.abs(plane).max() / 10) * 10)
            scale = (-reach, reach, "RdBu_r") if span[0] < 0 else (0, min(span[1], 255), "gray")
            panels.append(plots.heat(plane, name, *scale))
    blurred = f"smoothing(img, size={size}, sigma={sigma})" if sigma else "img"
    return Shown(
        panels,
        f"smooth = {blurred}\nX = pixel_features(smooth, {space!r})",
        picture=picture,
        drawn="plots.picture(img), plots.picture(smooth, 'Smoothed')",
    )


def _segmented(cloud: Cloud, progress: Panel) -> list[Panel | Cloud]:
    """Return the panels that both methods share."""
    assert cloud.labels is not None and cloud.centers is not None
    offset, k = (
        np.atleast_3d(cloud.X) - cloud.centers.take(cloud.labels, axis=0),
        len(cloud.centers),
    )
    distance = np.sqrt(np.einsum("hwc,hwc->hw", offset, offset))
    farthest = 100 if cloud.space == "rgb" else 40
    return [
        plots.picture(cloud.image),
        plots.picture(lab2.paint(cloud.image, cloud.labels), "Each class in its average colour"),
        plots.classes(cloud.labels, f"{k} class{'es' * (k > 1)}", palette=cloud.palette),
        cloud,
        progress,
        plots.heat(distance, "Each pixel's distance to its centre", 0, farthest),
    ]


@explorer(
    "k_means_segmentation",
    "k_means_clustering",
    "segKmeans",
    picture=PICTURE,
    space=SPACE,
    k=replace(K, value=4, high=12),
    position=POSITION,
    iteration=ITERATION,
    **LINKED | PLACING | PIXEL,
)
def k_means(
    colours: Colours,
    picture: Picture,
    space: str,
    k: int,
    position: int,
    iteration: int,
    means: Means,
    row: int | None,
    column: int | None,
) -> Shown:
    """k-means on a picture, beside its feature space and its energy."""
    X, states = (
        features(picture, space, position),
        k_means_run(picture, space, position, k, means).until(),
    )
    so_far = [state for state in states if state.iteration <= iteration]
    now, labels = so_far[-1], so_far[-1].labels.reshape(picture.shape)
    palette = np.arange(k) if means else colours.of(states[-1].labels, k, picture)
    curve = plots.curves(
        [state.iteration for state in states],
        {"": [state.energy / labels.size for state in states]},
        f"Energy: {now.energy / labels.size:,.1f} a pixel",
        "iteration",
        "mean squared distance",
        now=now.iteration,
    )
    paths = np.array([state.means for state in so_far])
    panels, tables = (
        _segmented(Cloud(X, space, picture.image, labels, palette, now.means, paths), curve),
        [],
    )
    if pixel := pixel_at(picture.shape, row, column):
        table, panels[-1:] = why.for_centres(
            "k-means", X, space, now.means, labels[pixel], pixel, palette
        )
        tables.append(table)
    options = f", init={np.array(means).tolist()}" if means else ""
    options += "" if now.converged else f", max_iter={now.iteration}"
    return Shown(
        panels,
        f"{features_code(space, position)}\n"
        f"labels, centers = k_means_segmentation(X, {k}{options})",
        {"k_means": Result("labels", labels, palette)},
        limits={"iteration": states[-1].iteration},
        picture=picture,
        tables=tables,
    )


@per_picture
def _climb(picture: Picture, space: str, position: int, bandwidth: int, pixel: why.Pixel) -> Array:
    X = features(picture, space, position)
    return one_climb(pixel_rows(X), tuple(np.ravel(X[pixel])), bandwidth)[0]


@explorer(
    "mean_shift_segmentation",
    "mean_shift_clustering",
    picture=PICTURE,
    space=SPACE,
    bandwidth=Slider("bandwidth", 12, 5, 50),
    position=POSITION,
    iteration=ITERATION,
    **LINKED | PIXEL,
)
def mean_shift(
    colours: Colours,
    picture: Picture,
    space: str,
    bandwidth: int,
    position: int,
    iteration: int,
    row: int | None,
    column: int | None,
) -> Shown:
    """Mean shift on a picture, beside its feature space."""
    run = picture, space, position, bandwidth
    states = mean_shift_run(*run).until()
    now, last = states[min(iteration, len(states) - 1)], states[-1]
    labels, peaks = mean_shift_clusters(*run, last.iteration)
    palette = colours.of(labels, len(peaks), picture)
    if now is not last:
        final, (labels, peaks) = palette[labels], mean_shift_clusters(*run, now.iteration)
        palette = colours.of(labels, len(peaks), picture, key="now", like=final)
    cloud, note = (
        Cloud(features(picture, space, position), space, picture.image, labels, palette, peaks),
        "",
    )
    if pixel := pixel_at(picture.shape, row, column):
        path = _climb(*run, pixel)
        cloud, gaps = replace(cloud, paths=path[:, None], radius=bandwidth), peaks - path[-1]
        nearest = np.argmin(gaps := np.linalg.norm(gaps, axis=1))
        note = f"A window dropped on pixel {pixel} climbs for {len(path) - 1} steps."
        note += (
            f" It stops {gaps[nearest]:.1f} from the peak of class {nearest}. The pixel itself "
            f"is nearest to the peak of class {labels[pixel]}, so it is in that."
        ) * (now.moving == 0)
    moving, title = [state.moving for state in states], f"{now.moving} windows still climbing"
    curve = plots.curves(
        range(len(states)), {"": moving}, title, "iteration", "windows", now=now.iteration
    )
    options = f"min_bin_freq={least_bin(picture, position)}" + f", max_iter={now.iteration}" * (
        now.moving > 0
    )
    return Shown(
        _segmented(cloud, curve),
        f"{features_code(space, position)}\n"
        f"labels, centers = mean_shift_segmentation(X, {bandwidth}, {options})",
        {"mean_shift": Result("labels", labels, palette)},
        note,
        {"iteration": last.iteration},
        picture,
    )
