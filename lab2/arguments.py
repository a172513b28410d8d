"""Turn what callers pass into arrays and numbers, or say what is wrong with it."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

Array = NDArray[Any]
Seed = int | np.random.Generator | None

MAX_PIXELS = 120_000_000
MAX_CLASSES = 10_000
MAX_VALUES = 500_000_000  # in any one array, such as pixels × classes
TINY, HUGE = 1e-50, 1e50  # between these, squared ratios cannot overflow


def check_size(what: str, size: float, limit: int, advice: str) -> None:
    """Refuse a job past a limit, before its memory is taken."""
    if size > limit:
        raise ValueError(f"{what} is {size:,.0f}, above the limit of {limit:,}. {advice}")


def as_array(value: ArrayLike, name: str) -> Array:
    """Return `value` as a non-empty array of finite real numbers, in its own dtype."""
    if np.ma.is_masked(value):
        raise ValueError(f"{name} has masked values. Fill or remove them first.")
    if isinstance(value, Image.Image) and value.mode in ("P", "PA", "CMYK", "YCbCr", "HSV"):
        value = value.convert("RGB")  # its colours, not the numbers that stand for them
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths. Make them equal.") from None
    if array.dtype.kind not in "buif":
        given = f"{type(value).__name__} of dtype {array.dtype}"
        raise TypeError(f"{name} must hold real numbers, not a {given}. Pass a numeric array.")
    if array.size == 0:
        raise ValueError(f"{name} is empty (shape {array.shape}). Pass at least one value.")
    check_size(f"The number of values in {name}", array.size, MAX_VALUES, "Shrink it first.")
    if array.dtype.kind == "f":
        for extreme in float(array.min()), float(array.max()):
            if not abs(extreme) <= HUGE:
                raise ValueError(
                    f"{name} holds {extreme}, but must be finite and within ±{HUGE:g}. "
                    "Remove or replace such values."
                )
    return array


def as_rows(data: ArrayLike, name: str = "data") -> Array:
    """Return `(n, d)` or `(n,)` data as `(n, d)`."""
    array = as_array(data, name)
    if array.ndim not in (1, 2):
        raise ValueError(
            f"{name} must have shape (n, d) or (n,), not {array.shape}. Reshape an image to "
            "(H*W, C), or call k_means_segmentation or mean_shift_segmentation, which do that."
        )
    check_size(f"The number of points in {name}", len(array), MAX_PIXELS, "Use fewer.")
    return array.reshape(len(array), -1)


def as_image(img: ArrayLike, name: str = "img") -> Array:
    """Return an `(H, W)` or `(H, W, C)` image, in its own shape and dtype."""
    array = as_array(img, name)
    if array.ndim not in (2, 3):
        raise ValueError(
            f"{name} must have shape (H, W) or (H, W, C), not {array.shape}. Reshape it."
        )
    pixels = array.shape[0] * array.shape[1]
    check_size(f"The number of pixels in {name}", pixels, MAX_PIXELS, "Shrink it first.")
    return array


def pixel_rows(image: Array) -> Array:
    """View an image as one row for each pixel."""
    return image.reshape(image.shape[0] * image.shape[1], -1)


def as_number(value: Any, name: str, low: float = 0, high: float = HUGE) -> float:
    """Return a real number from `low` to `high`."""
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r:.60}.")
    if not low <= float(value) <= high:
        bound = "above 0" if low == TINY and float(value) <= 0 else f"from {low:g} to {high:g}"
        raise ValueError(f"{name} must be {bound}, not {value}.")
    return float(value)


def as_count(value: Any, name: str, low: float = 1, high: float = HUGE) -> int:
    """Return a whole number from `low` to `high`. As in MATLAB, 3.0 counts as 3."""
    number = as_number(value, name, low, high)
    if not number.is_integer():
        raise ValueError(f"{name} must be a whole number, not {value}.")
    return int(number)


def is_vector(array: Array) -> bool:
    """Whether the values lie along one axis: a number, a list, or a MATLAB row or column."""
    return array.size == max(array.shape, default=1)


def as_means(means: ArrayLike, channels: int, name: str = "means") -> Array:
    """Return one mean for each class as a new `(k, channels)` float array."""
    array = as_array(means, name).astype(float)
    if channels == 1 and array.ndim <= 2 and is_vector(array):
        array = array.reshape(-1, 1)
    if array.ndim != 2 or array.shape[1] != channels:
        wanted = "(k,)" if channels == 1 else f"(k, {channels})"
        raise ValueError(
            f"{name} must have shape {wanted} for data with {channels} channel(s), "
            f"not {np.shape(means)}. Give each class one value for each channel."
        )
    check_size(f"The number of classes in {name}", len(array), MAX_CLASSES, "Use fewer.")
    return array


def as_choice(value: Any, name: str, choices: tuple[str, ...]) -> str:
    """Return one of `choices`, whatever its letter case."""
    for choice in choices:
        if isinstance(value, str) and value.lower() == choice.lower():
            return choice
    raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def as_whitener(ncov: ArrayLike, k: int, channels: int) -> Array:
    """Return each class's Σ^(-1/2): `(k,)` numbers if they suffice, else `(k, C, C)`."""
    cov, square = as_array(ncov, "ncov").astype(float), (channels, channels)
    if channels > 1 and cov.shape in (square, (k, *square)):
        cov = np.broadcast_to(cov, (k, *square))
        variances = np.einsum("kii->ki", cov)
        if variances.min() >= TINY:
            unit = cov / np.sqrt(variances[:, :, None] * variances[:, None, :])
            if np.allclose(unit, unit.swapaxes(1, 2)) and np.linalg.eigvalsh(unit).min() > 1e-12:
                return np.linalg.inv(np.linalg.cholesky(cov))
    elif cov.size not in (1, k) or not is_vector(cov):
        raise ValueError(
            f"ncov must be a number, {k} numbers, a {square} matrix or {k} such matrices, "
            f"not an array of shape {cov.shape}."
        )
    elif cov.min() >= TINY:
        return np.ones(k) / np.sqrt(cov.ravel())
    raise ValueError(
        "ncov must be positive (as a matrix: symmetric, positive definite and not singular), "
        f"but is {np.array2string(np.asarray(ncov), threshold=30)}. Use variances above 0."
    )


def as_stdvs(stdvs: ArrayLike, k: int, channels: int) -> Array:
    """Return a standard deviation for each class and channel."""
    array = as_array(stdvs, "stdvs").astype(float)
    if array.shape != (k, channels):
        if array.size not in (1, k) or not is_vector(array):
            raise ValueError(
                f"stdvs must be a number, {k} numbers or a {(k, channels)} array, "
                f"not an array of shape {array.shape}."
            )
        array = array.reshape(-1, 1) * np.ones((k, channels))
    as_number(array.min(), "stdvs", TINY)
    return array


def as_generator(rng: Seed) -> np.random.Generator:
    """Return a source of random numbers."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise ValueError(f"rng must be a seed from 0 up or a Generator, not {rng!r}.") from None
