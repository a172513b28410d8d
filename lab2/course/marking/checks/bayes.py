"""`segBayes` may use any smoother, so it is judged in the middle of wide, flat stripes.

Smoothing changes nothing there, and Bayes' rule alone decides. Deviations may be learned or held,
and the next priors may be the posteriors or the classes' shares of the image.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import ndimage
from scipy.special import softmax

from ....arguments import Array
from ..trial import Advice, Check, Fault, Rubric, Trial, close, matching, require, show
from .homework import Result, advice, averages, painted, same_labels, segment

WIDTH = 32
Stripes = tuple[Array, Array, Array]  # their levels, the means and the deviations
# The first is decided by one pass. Its stripes lie where the usual wrong likelihoods disagree.
FIRST_PASS = [60, 72.5, 74, 79, 90, 120, 166, 179, 200], [60, 120, 200], [6, 25, 12]
LOPSIDED = [60, 60, 60, 60, 60, 88, 120], [60, 120], [15, 15]  # a class's size is no evidence
# On these, every fair reading agrees after two passes. They were searched for so that, by a clear
# margin, the two ways to forget the prior disagree with that, and so do two wrong updates.
PRIORS = [
    ([39, 40, 52, 90, 143, 163, 223], [87, 203], [31, 19]),
    ([26, 63, 125, 177, 200, 209, 210], [71, 122], [13, 49]),
]
UPDATES = [
    ([55, 99, 190, 213, 214, 219, 223], [73, 221], [43, 8]),
    ([38, 44, 50, 57, 210, 218, 230], [184, 229], [39, 8]),
]


def _placed(run: Trial, design: Any) -> Stripes:
    """Move a design's levels, and shuffle its classes, by the marker's seed."""
    rng, (levels, means, stdvs) = run.rng(), (np.array(part, float) for part in design)
    shift, order = rng.integers(-20, 20), rng.permutation(len(means))
    return levels + shift, means[order] + shift, stdvs[order]


def _image(levels: Any, height: int = 6, width: int = WIDTH, noise: float = 3) -> Array:
    """Return stripes whose pixels lie a little above and below their levels, but not mid-stripe."""
    image = np.tile(np.repeat(levels, width), (height, 1)) + 0.0
    y, x = np.indices(image.shape)
    outer = abs(x % width - (width - 1) / 2) > width / 4
    return image + outer * noise * np.sqrt(2) * ((y + x) % 2 * 2 - 1)


def _log_gaussian(x: Array, means: Array, stdvs: Array) -> Array:
    means, stdvs = (np.reshape(a, (-1,) + (1,) * np.ndim(x)) for a in (means, stdvs))
    return -(((x - means) / stdvs) ** 2) / 2 - np.log(stdvs)


def _two_passes(stripes: Stripes, prior: int = 1, power: float = 1, move: int = 1) -> Array:
    """Return the stripes' log-posteriors. `power` 0 holds the deviations, and 1 learns them."""
    levels, means, stdvs = stripes
    first = _log_gaussian(*stripes)
    members = [levels[first.argmax(axis=0) == c] for c in range(len(means))]
    means = np.array([x.mean() for x in members]) if move else means
    stdvs = np.array([np.hypot(x.std(), 3) ** power for x in members]) if power else stdvs
    return prior * first + _log_gaussian(levels, means, stdvs)


def _labels(run: Trial, stripes: Stripes, passes: int) -> Array:
    levels, means, stdvs = stripes
    return segment(run, _image(levels), passes, means, stdvs, k=len(means)).J[
        3, WIDTH // 2 :: WIDTH
    ]


def _decides(designs: list[Any], passes: int) -> Callable[[Trial], None]:
    def test(run: Trial) -> None:
        for stripes in (_placed(run, design) for design in designs):
            log = _log_gaussian(*stripes) if passes == 1 else _two_passes(stripes)
            got = _labels(run, stripes, passes)
            for i in np.flatnonzero(got != log.argmax(axis=0))[:1]:
                raise Fault(
                    f"The middle of a flat stripe of value {stripes[0][i]:g} is in class {got[i]}, "
                    f"counting from 0. Its posteriors should be {show(softmax(log[:, i]))}."
                )

    return test


def _plain(run: Trial, passes: int) -> tuple[Array, Result, Array]:
    """Segment three noisy stripes, far apart in value. Return the true labels too."""
    rng = run.rng()
    truth = _image(rng.permutation(3), 7, 14, 0).astype(int)
    levels, spreads = np.array([40.0, 130, 220]), np.array([3, 7, 5])
    image = (levels[truth] + spreads[truth] * rng.uniform(-1.7, 1.7, truth.shape)).round(1)
    return image, segment(run, image, passes, np.add(levels, [9, -8, 7]), spreads * 3.0, k=3), truth


def _finds_the_stripes(run: Trial) -> None:
    image, got, truth = _plain(run, 3)
    middles = abs(np.arange(truth.shape[1]) % 14 - 6.5) < 3
    same_labels(image, got.J, np.where(middles, truth, got.J), "Its stripe")


def _returns_its_means(run: Trial) -> None:
    image, got, _ = _plain(run, 3)
    averages(image, got, 1 + 90 * np.mean(_plain(run, 3)[2] != got.J))  # or weighted by posterior
    painted(got, 1)


def _smooths(run: Trial) -> None:
    """Faint thin lines, one in each direction, must give in."""
    image, means, stdvs = _image([60, 100, 160], 13, 16, 0), np.array([80.0, 130]), np.full(2, 18.0)
    image[:, :16] += np.indices((13, 16)).sum(axis=0) % 2
    image[:, 32:] += np.indices((13, 16)).sum(axis=0) % 2
    for line in np.s_[:, 22], np.s_[6, 16:32]:
        faint = image.copy()
        faint[line] = 105.2
        J = segment(run, faint, 1, means, stdvs, k=2).J
        require(
            J[6, 22] == 0, "A line one pixel wide, 51% in class 1, survives amid pixels at 32%."
        )


def _keeps_borders(run: Trial) -> None:
    """Sure of its class, the stripe at 186 keeps its ground, however unlikely its value is."""
    means, stdvs = np.array([40.0, 100, 160]), np.full(3, 7.0)
    image = _image([100, 40, 186, 40, 100], 6, 16, 1)
    row = segment(run, image, 1, means, stdvs, k=3).J[3]
    require(1 not in row[24:56], "The class of mean 100 appears between pixels of 40 and 186.")
    require((row == 2).sum() >= 15, f"A stripe 16 pixels wide shrinks to {(row == 2).sum()}.")


def _noisy(run: Trial) -> Stripes:
    rng, means = run.rng(), np.array([50.0, 100, 150, 200])
    return rng.normal(_image(means[[1, 3, 0, 2]], 12, 8, 0), 24).round(1), means, np.full(4, 28.0)


def _ignores_the_order(run: Trial) -> None:
    image, means, stdvs = _noisy(run)
    order = np.array([2, 0, 3, 1])
    J = segment(run, image, 1, means, stdvs, k=4).J
    changed = np.mean(order[segment(run, image, 1, means[order], stdvs, k=4).J] != J)
    require(
        changed < 0.01, f"Listing the same classes in another order moves {changed:.0%} of pixels."
    )


def _counts_passes(run: Trial) -> None:
    stripes = _placed(run, UPDATES[1])  # its second pass moves a whole stripe
    image, *rest = _noisy(run)  # on noise, passes move pixels even if it has other slips
    more, one = (segment(run, image, passes, *rest, k=4).J for passes in (4, 1))
    same = close(_labels(run, stripes, 4), _labels(run, stripes, 1)) and close(more, one)
    require(not same, "With iter=1 it gives just what it gives with iter=4.")


def _runs_to_the_end(run: Trial) -> None:
    stripes = _placed(run, UPDATES[1])
    once, twice, end = (_labels(run, stripes, passes) for passes in (1, 2, -1))
    evidence = f"The stripes end in classes {show(end)}. Two passes give {show(twice)}."
    require(close(end, twice) or close(once, twice), evidence)

    image = run.rng().normal(_image([80, 140], 12, 12, 0), 45).round(1)
    rest = np.array([70.0, 150]), np.full(2, 30.0)
    second, *others = (segment(run, image, n, *rest, k=2).J for n in (2, 1, 3, 4))
    try:
        end = segment(run, image, -1, *rest, k=2, patient=False).J
    except Fault as fault:  # some smoothers never come to rest on noise
        raise Advice(
            "On noise, it may never come to rest. Put a cap on the passes", fault
        ) from None
    if close(end, second) and all(np.mean(second != J) > 0.01 for J in others):
        raise Fault("It gives what it gives with iter=2, though labels change after that.")


def _copes(image: Array, means: list[float], stdv: float, passes: int) -> Callable[[Trial], None]:
    def test(run: Trial) -> None:
        J = segment(run, image, passes, np.array(means), np.full(2, stdv), k=2, patient=False).J
        require(J[3, 2] == 0 and J[3, -3] == 1, "It does not tell 40 from 200.")

    return test


def _cause(run: Trial) -> str | None:
    def likelihood(form: Callable[..., Array]) -> Callable[..., bool]:
        def fits(stripes: Stripes, got: Array) -> bool:
            levels, means, stdvs = stripes
            return close(form(levels - means[:, None], stdvs[:, None]).argmin(axis=0), got)

        return fits

    def second(*forms: tuple[int, float, int]) -> Callable[..., bool]:
        return lambda found: any(
            all(close(_two_passes(s, *form).argmax(axis=0), got) for s, got in found)
            for form in forms
        )

    image, means, stdvs = _noisy(run)
    J = segment(run, image, 1, means, stdvs, k=4).J
    P = softmax(_log_gaussian(image, means, stdvs), axis=0)
    if close(J, P.argmax(axis=0)):
        return "Its labels come from posteriors that are not smoothed."
    for smooth, size in [(ndimage.uniform_filter, n) for n in (3, 5)] + [
        (ndimage.gaussian_filter, sigma) for sigma in (0.5, 0.7, 0.8, 1, 1.2, 1.5, 2)
    ]:
        mixed, apart = (smooth(P, size, axes=a).argmax(axis=0) == J for a in ((0, 1, 2), (1, 2)))
        if mixed[2:-2, 2:-2].all() and not apart[2:-2, 2:-2].all():
            return "It smooths across the classes, as well as across the image."

    stripes = _placed(run, FIRST_PASS)
    first = {
        "": likelihood(lambda d, s: (d / s) ** 2 / 2 + np.log(s)),
        "Each pixel takes the nearest mean: the deviations play no part.": likelihood(
            lambda d, s: d**2
        ),
        "Its Gaussian lacks the factor 1/σ.": likelihood(lambda d, s: (d / s) ** 2),
        "It uses the variance as σ.": likelihood(lambda d, s: (d / s**2) ** 2 / 2 + np.log(s**2)),
        "It uses σ as the variance.": likelihood(lambda d, s: d**2 / s / 2 + np.log(s) / 2),
        "Its exponent lacks the factor ½.": likelihood(lambda d, s: (d / s) ** 2 + np.log(s)),
    }
    if (slip := matching(first, [(stripes, _labels(run, stripes, 1))])) != "":
        return slip and str(slip)
    found = [(s, _labels(run, s, 2)) for s in (_placed(run, d) for d in PRIORS + UPDATES)]
    later = {
        "": second((1, 1, 1)),
        "It has no prior, or only equal ones: each pass forgets the last posteriors.": second(
            (0, 0, 1), (0, 1, 1)
        ),
        "It stores each class's variance as its σ.": second((1, 2, 1), (0, 2, 1)),
    }
    return matching(later, [[found]]) or None


RUBRIC = Rubric(
    [
        Check(0.15, "It finds three plain stripes", _finds_the_stripes),
        Check(0.1, "Each mean is the average of its class, and K is means[J]", _returns_its_means),
        Check(
            0.2,
            "A pixel takes the class whose Gaussian is highest",
            _decides([FIRST_PASS, LOPSIDED], 1),
        ),
        Check(0.15, "The posteriors are smoothed", _smooths),
        Check(0.05, "What is smoothed is the normalised posterior", _keeps_borders),
        Check(0.05, "The order of the classes does not matter", _ignores_the_order),
        Check(0.05, "A pass uses the priors that the last one left", _decides(PRIORS, 2)),
        Check(0.15, "A pass uses the Gaussians that the last one estimated", _decides(UPDATES, 2)),
        Check(0.05, "It makes iter passes", _counts_passes),
        Check(0.05, "A negative iter runs until no label changes", _runs_to_the_end),
        Check(
            0,
            "Far from every mean, all likelihoods round to 0. Work from their logarithms",
            _copes(_image([40, 200], 6, 8), [-10.0, 250], 1.0, 1),
        ),
        Check(
            0,
            "A flat class has a deviation of 0. Put a floor under it",
            _copes(_image([40, 200], 6, 8, 0), [50.0, 190], 20.0, 3),
        ),
        *advice(lambda image, means: (image, 2, means, np.full(len(means), 20.0))),
    ],
    _cause,
)
