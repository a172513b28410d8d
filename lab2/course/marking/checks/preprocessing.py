"""`smoothing` may be a Gaussian or a box, with any edge rule. `RGBtoLab` may use either scale."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from ....arguments import Array
from ....preprocess import D65_WHITE, RGBtoLab, smoothing
from ..trial import Check, Rubric, Trial, close, matching, numbers, require, show
from .common import picture

INSIDE = np.s_[2:-2, 2:-2]  # where the edge rule makes no difference


def _blurred(run: Trial, image: Array) -> Array:
    """Return the inside of the smoothed image, from 0 to 255."""
    got = numbers(run(image), "The result")
    got = got[INSIDE] if got.shape == image.shape else got
    require(got.shape == image[INSIDE].shape, f"The result should have the shape {image.shape}.")
    return got * 255 if got.max() <= 1 and (got % 1).any() else got


def _static(run: Trial) -> Array:
    return (run.rng().integers(0, 50, (13, 16, 3)) + np.array([200, 20, 110])).astype(np.uint8)


def _keeps_colour(run: Trial) -> None:
    got, image = _blurred(run, _static(run)), _static(run)[INSIDE]
    before, after = image.mean(axis=(0, 1)), got.mean(axis=(0, 1))
    require(
        close(after, before, 5), f"The average colour went from {show(before)} to {show(after)}."
    )
    require(
        (got.std(axis=(0, 1)) < 0.8 * image.std(axis=(0, 1))).all(), "A channel is not blurred."
    )


def _spot() -> Array:
    return np.pad(np.full((1, 1, 3), 250, np.uint8), ((5, 5), (5, 5), (0, 0)))


def _spreads_evenly(run: Trial) -> None:
    got = _blurred(run, _spot())[..., 0]
    across, down = got[3], got[:, 3]
    require(
        across[2] > 0 and close(across, down, 1) and close(across, across[::-1], 1),
        f"A white pixel spreads as {show(across)} across, and as {show(down)} down.",
    )


def _images(run: Trial) -> list[Array]:
    return [_spot(), _static(run), picture(run.rng(), 18, 24)]


def _has_the_kernel(run: Trial) -> None:
    for image in _images(run):
        got, gaussian = _blurred(run, image), smoothing(image * 1.0)[INSIDE]
        box = ndimage.uniform_filter(image * 1.0, (5, 5, 1))[INSIDE]
        y, x, c = np.unravel_index(abs(got - gaussian).argmax(), got.shape)
        require(
            close(got, gaussian, 2) or close(got, box, 2),
            f"Pixel ({y + 2}, {x + 2}) is {got[y, x, c]:.0f} in channel {c}. The Gaussian gives "
            f"{gaussian[y, x, c]:.0f}, and the box {box[y, x, c]:.0f}.",
        )


def _smoothing_cause(run: Trial) -> str | None:
    def blur(sigma: tuple[float, ...], *radii: int | None) -> Callable[[Array, Array], bool]:
        return lambda image, got: any(
            close(got, ndimage.gaussian_filter(source, sigma, mode=m, radius=r)[INSIDE], 2)
            for source in (image * 1.0, image)  # in uint8, SciPy rounds down at each axis
            for r in radii
            for m in ("reflect", "mirror", "nearest", "constant")
        )

    rivals = {
        "It returns the image as it came.": blur((0, 0, 0), 0),
        "It blurs across the colour channels too.": blur((5, 5, 5), 2, None),
        "It blurs along the rows only.": blur((0, 5, 0), 2),
        "It blurs down the columns only.": blur((5, 0, 0), 2),
        "The kernel is not cut off at 5×5.": blur((5, 5, 0), None),
        "The kernel is 3×3.": blur((5, 5, 0), 1),
        "The kernel is 7×7.": blur((5, 5, 0), 3),
        "The kernel is 11×11.": blur((5, 5, 0), 5),
    }
    rivals |= {
        f"σ is about {s:.2g}, not 5.": blur((s, s, 0), 2) for s in (0.5, 1, 1.04, 1.1, 1.5, 2, 2.2)
    }
    return matching(rivals, [(image, _blurred(run, image)) for image in _images(run)])


SMOOTHING = Rubric(
    [
        Check(1 / 3, "Each channel is blurred by itself, and keeps its average", _keeps_colour),
        Check(1 / 3, "The blur is the same in every direction", _spreads_evenly),
        Check(1 / 3, "The kernel is a 5×5 Gaussian of σ = 5, or a 5×5 box", _has_the_kernel),
    ],
    _smoothing_cause,
)

GREYS = np.dstack([[[255, 128], [10, 60]]] * 3).astype(np.uint8)
COLOURS = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [200, 120, 40]]], np.uint8)


def _is_lab(got: Array, lab: Array) -> bool:
    """Whether it is `lab`, as it is or on OpenCV's 8-bit scale, to within that scale's error."""
    bytes = lab * [2.55, 1, 1] + [0, 128, 128]
    return close(got, lab, 2.5) or close(got, bytes, 3) or close(got * 255, bytes, 3)


def _converts(run: Trial, *images: Array) -> None:
    for image in images:
        got, lab = numbers(run(image), "The result"), RGBtoLab(image)
        require(got.shape == image.shape, f"The result has shape {got.shape}, not {image.shape}.")
        worst = np.unravel_index(abs(got - lab).sum(axis=2).argmax(), image.shape[:2])
        require(
            _is_lab(got, lab),
            f"RGB {show(image[worst])} gives {show(got[worst])}. Its Lab is {show(lab[worst])}.",
        )


def _lab_cause(run: Trial) -> str | None:
    def encoded(light: Array) -> Array:
        return np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)

    def unadapted(lab: Array) -> Array:
        y = (lab[..., 0] + 16) / 116
        x, z = (y + lab[..., 1] / 500), (y - lab[..., 2] / 200)
        x, z = x * np.cbrt(D65_WHITE[0]), z * np.cbrt(D65_WHITE[2])
        return np.dstack([lab[..., 0], 500 * (x - y), 200 * (y - z)])

    rivals = {
        "It converts as if from BGR.": lambda got: _is_lab(got, RGBtoLab(COLOURS[..., ::-1])),
        "It does not undo sRGB's gamma.": lambda got: _is_lab(
            got, RGBtoLab(encoded(COLOURS / 255))
        ),
        "It does not divide by the white point.": lambda g: _is_lab(
            g, unadapted(RGBtoLab(COLOURS))
        ),
        "It swaps a* and b*.": lambda got: _is_lab(got, RGBtoLab(COLOURS)[..., [0, 2, 1]]),
        "It casts to uint8, so a* and b* wrap round below 0.": lambda got: close(
            got, RGBtoLab(COLOURS).astype(int) % 256, 1
        ),
    }
    return matching(rivals, [[numbers(run(COLOURS), "The result")]])


LAB = Rubric(
    [
        Check(0.5, "Greys get their lightness, and no colour", lambda run: _converts(run, GREYS)),
        Check(
            0.5,
            "Colours get their L*, a* and b*",
            lambda run: _converts(run, COLOURS, picture(run.rng(), 9, 12)),
        ),
    ],
    _lab_cause,
)
