"""`segICM` must end where no pixel wants to change, under some one reading of the handout.

The handout leaves open the neighbours, the image's edge, whether a pair counts twice, and the
order of updates. Updating all pixels at once may leave a few swapping for ever, which is allowed.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np
from scipy import ndimage

from ....arguments import Array
from ....kmeans import segKmeans
from ..trial import Advice, Check, Fault, Rubric, Trial, close, require
from .common import class_means, picture
from .homework import Result, advice, averages, painted, same_labels, segment, slow_scenes

PASSES, CARD = 40, 35  # CARD is the length of a test card
RIMS = np.s_[[0, -1]], np.s_[:, [0, -1]]


@dataclass(frozen=True)
class Reading:
    """One way to read the energy. The fields after `edge` are slips."""

    neighbours: int
    weight: float  # of lam, for each neighbour
    edge: str
    power: float = 2
    zeros: bool = False  # whether what lies outside counts as class 0

    def costs(self, image: Array, J: Array, means: Array, lam: float) -> Array:
        """Return each class's cost for each pixel, given its neighbours."""
        ring = ndimage.generate_binary_structure(2, self.neighbours // 4) * 1.0
        ring[1, 1] = 0
        against = [
            ndimage.correlate((c != J) * 1.0, ring, mode=self.edge, cval=self.zeros * (c > 0))
            for c in range(len(means))
        ]
        return abs(image - means[:, None, None]) ** self.power + lam * self.weight * np.array(
            against
        )

    def step(self, image: Array, J: Array, means: Array, lam: float) -> Array:
        """Return the label that each pixel would like."""
        costs = self.costs(image, J, means, lam)
        stays = np.take_along_axis(costs, J[None], 0)[0] <= costs.min(axis=0) + 0.01
        return np.where(stays, J, costs.argmin(axis=0))

    def restless(self, image: Array, got: Result, lam: float) -> Array:
        """Return the places of the pixels that want to change, and would not change back."""
        wish = self.step(image, got.J, got.means, lam)
        means = got.means.copy()
        means[np.unique(wish)] = class_means(image, wish)
        back = self.step(image, wish, means, lam)
        swapping = (back == got.J) & (ndimage.uniform_filter((wish != got.J) * 9.0, 3) > 1.5)
        wrong = (wish != got.J) & ~swapping
        if self.edge == "nearest" and CARD in image.shape:
            # Here an edge pixel votes for itself, and so would stay wherever it was put.
            start = segKmeans(image, -1, got.means)
            could = [self.step(image, start[0], m, lam) == got.J for m in (start[2], got.means)]
            wrong |= (start[0] != got.J) & ~np.any(could, axis=0)
        return np.argwhere(wrong)


FAIR = [Reading(*r) for r in product((8, 4), (1, 2), ("constant", "nearest", "mirror"))]
Scene = tuple[Array, float, Array]  # image, lam, starting means


@cache
def _scenes(seed: int) -> list[Scene]:
    """Noisy stripes of three or four classes, from small to larger, a picture and test cards.

    The means are where k-means ends, so that it does not matter how long ICM lets that run.
    """
    scenes = []
    for i, (shape, k) in enumerate([((5, 6), 2), ((8, 12), 3), ((14, 12), 3), ((12, 20), 4)] * 2):
        rng = np.random.default_rng([seed, i])
        levels = rng.permutation(np.linspace(60, 60 * k, k))
        truth = np.indices(shape)[int(shape[1] > shape[0])] * k // max(shape)
        image = rng.normal(levels[truth], rng.uniform(19, 27, k)[truth]).round(1)
        scenes.append((image, float(rng.integers(25, 45) * 10), levels + rng.integers(-25, 25, k)))
    scenes.sort(key=lambda scene: scene[0].size)
    photo = picture(np.random.default_rng(seed), 16, 18, "camera")[..., 0] + 0.0
    # Lone pixels, at the edges and inside, that prefer the other class by ½, 1½, 2½ … times lam.
    card, lean = np.tile([50.0] * 5 + [150] * 5, (CARD, 1)), np.arange(1.0, CARD, 2)[:, None]
    card[1::2, [0, 2]], card[1::2, [-1]] = 100 + lean, 100 - lean
    cards = [(image, 400.0, np.array([50.0, 150])) for image in (card, card.T.copy())]
    scenes += [(photo, 150.0, np.array([30.0, 120, 220])), *cards]
    return [(x, lam, segKmeans(x, -1, means)[2].round(3)) for x, lam, means in scenes]


def _runs(run: Trial, passes: int = PASSES, *ncov: float) -> list[tuple[Array, Result, float]]:
    """Return the results. With `ncov`, lam is lowered to match, so the answers stay the same."""
    return [
        (image, segment(run, image, passes, lam / np.prod(ncov), means, *ncov, k=len(means)), lam)
        for image, lam, means in _scenes(run.seed)
    ]


def _fitting(
    readings: Iterable[Reading], runs: list[tuple[Array, Result, float]]
) -> Reading | None:
    return next((r for r in readings if not any(len(r.restless(*one)) for one in runs)), None)


def _settles(run: Trial, passes: int = PASSES, *ncov: float) -> None:
    runs = _runs(run, passes, *ncov)
    if _fitting(FAIR, runs):
        return
    best = min(FAIR[::3], key=lambda r: sum(len(r.restless(*one)) for one in runs))
    (image, got, lam), (*_, start) = next(
        pair for pair in zip(runs, _scenes(run.seed), strict=True) if len(best.restless(*pair[0]))
    )
    run.last = image, passes, lam / np.prod(ncov), start, *ncov
    y, x = best.restless(image, got, lam)[0]
    costs = best.costs(image, got.J, got.means, lam)[:, y, x] / np.prod(ncov)
    raise Fault(
        f"Pixel ({y}, {x}) costs {costs[got.J[y, x]]:.5g} in its class, and would cost "
        f"{costs.min():.5g} in class {costs.argmin()}, counting from 0. That is with "
        f"{best.neighbours} neighbours at {'lam' if best.weight == 1 else '2 lam'} each, "
        "the reading that fits your results best."
    )


def _mends_speckle(run: Trial) -> None:
    """A doubtful pixel gives in to its neighbours, and a sure one does not."""
    image = np.array([[50.0] * 6 + [150] * 6] * 6) + np.indices((6, 12)).sum(axis=0) % 2
    want = (image > 100) * 1
    image[2, 2], image[3, 9], image[4, 3], want[4, 3] = 101.5, 99, 190, 1
    J = segment(run, image, 10, 200.0, np.array([50.0, 150]), k=2).J
    same_labels(image, J, want, "ICM")


def _is_k_means_with_no_penalty(run: Trial) -> None:
    for image, means in slow_scenes(run):
        J = segment(run, image, PASSES, 0.0, means, k=len(means)).J
        same_labels(image, J, segKmeans(image, -1, means)[0], "k-means, run to its end,")


def _is_k_means_with_no_passes(run: Trial) -> None:
    for image, lam, means in _scenes(run.seed)[:6]:
        J = segment(run, image, 0, lam, means, k=len(means)).J
        same_labels(image, J, segKmeans(image, -1, means)[0], "k-means")
    image, means = slow_scenes(run)[1]
    if not close(
        segment(run, image, 0, 0.0, means, k=len(means)).J, segKmeans(image, -1, means)[0]
    ):
        raise Advice("Let the first k-means run to its end", "With iter=0, it has not converged.")


def _returns_its_means(run: Trial) -> None:
    for image, lam, means in _scenes(run.seed):
        got = segment(run, image, PASSES, lam, means, k=len(means))
        if any(np.array_equal(r.step(image, got.J, got.means, lam), got.J) for r in FAIR):
            painted(got)  # while pixels still swap, it may lag by a pass
        averages(image, got)


def _counts_passes(run: Trial) -> None:
    def unlike(runs: Iterable[Array]) -> bool:
        return any((a != got.J).any() for a, (_, got, _) in zip(runs, once, strict=True))

    ends, once = _runs(run), _runs(run, 1)
    starts = (segKmeans(image, -1, means)[0] for image, _, means in _scenes(run.seed))
    require(unlike(starts), "With iter=1 it gives plain k-means, on every image tried.")
    evidence = f"With iter=1 it gives just what it gives with iter={PASSES}, on every image tried."
    require(unlike(got.J for _, got, _ in ends), evidence)


def _runs_to_the_end(run: Trial) -> None:
    """Try the images on which its own order of updates comes to rest."""
    tried = 0
    for image, lam, means in _scenes(run.seed)[:7]:
        end, later = (
            segment(run, image, n, lam, means, k=len(means)).J for n in (PASSES, PASSES + 1)
        )
        if (end == later).all():
            J, tried = segment(run, image, -1, lam, means, k=len(means)).J, tried + 1
            same_labels(image, J, end, f"With iter={PASSES}, your own function")
    if not tried:
        image = np.pad([[101.0]], 2, constant_values=50) + np.array([0, 0, 0, 0, 100])
        J = segment(run, image, -1, 200.0, np.array([50.0, 150]), k=2).J
        same_labels(image, J, (image > 120) * 1, "ICM")


def _divides_by_ncov(run: Trial) -> None:
    """The handout makes Σ optional, so only using it wrongly costs marks."""
    image, lam, means = _scenes(run.seed)[3]
    want = segment(run, image, PASSES, lam, means, k=len(means))
    try:
        got = segment(run, image, PASSES, lam / 16, means, 16.0, k=len(means))
    except Fault as fault:
        raise Advice("It could take ncov, as segKmeans does", fault) from None
    if not close(got.J, want.J):
        ignored = close(got.J, segment(run, image, PASSES, lam / 16, means, k=len(means)).J)
        run.last = image, PASSES, lam / 16, means, 16.0
        evidence = f"Its result should be what it gives for lam={lam:g} and ncov=1."
        raise Advice("It ignores ncov", evidence) if ignored else Fault(evidence)


def _stops_swapping(run: Trial) -> None:
    """Stripes swap under 8 neighbours, and a chessboard under 4."""
    y, x = np.indices((6, 6))
    for image in x % 2 * 10.0, (x + y) % 2 * 10.0:
        segment(run, image, -1, 200.0, np.array([0.0, 10]), k=2, patient=False)


def _cause(run: Trial) -> str | None:
    def same(passes: int, others: list[Array]) -> bool:
        return all(
            close(got.J, J) for (_, got, _), J in zip(_runs(run, passes), others, strict=True)
        )

    runs = _runs(run)
    starts = [segKmeans(image, -1, means)[0] for image, _, means in _scenes(run.seed)]
    ends = [got.J for _, got, _ in runs]
    if _fitting(FAIR, runs):
        if same(1, ends):
            return "It runs to the end, whatever iter is."
        image, lam, means = _scenes(run.seed)[3]
        if close(segment(run, image, -1, lam, means, k=len(means), patient=False).J, starts[3]):
            return "With a negative iter it makes no pass. range(-1) is empty."
        return None
    card, lam, means = _scenes(run.seed)[-1]
    faint = segment(run, card, PASSES, lam / 100, means, k=2)  # too large a lam would fit too
    if (starts[-1] != faint.J).sum() > 5 and _fitting(
        [replace(r, power=1) for r in FAIR], [*runs, (card, faint, lam / 100)]
    ):
        return "Its data cost is the absolute difference, not the squared one."
    if same(PASSES, starts):
        return "It returns k-means' labels: the neighbours change nothing."
    if same(1, ends):
        return "It stops after one pass. Is the old J a copy, or the same array?"
    slips = {
        "Its neighbours wrap round the image.": [replace(r, edge="wrap") for r in FAIR[::3]],
        "What lies outside the image counts as the first class.": [
            replace(r, zeros=True) for r in FAIR[::3]
        ],
        "It rewards disagreeing neighbours.": [replace(r, weight=-r.weight) for r in FAIR],
    }
    edges = [(a != b)[rim] for a, b in zip(starts, ends, strict=True) for rim in RIMS]
    if not any(map(np.any, edges)):
        return "It never updates the pixels at the image's edge."
    return next((slip for slip, readings in slips.items() if _fitting(readings, runs)), None)


RUBRIC = Rubric(
    [
        Check(
            0.2, "A doubtful pixel joins its neighbours, and a sure one does not", _mends_speckle
        ),
        Check(0.3, "It ends where no pixel wants to change", _settles),
        Check(0.15, "Each mean is the average of its class, and K is means[J]", _returns_its_means),
        Check(0.05, "With lam=0 it is k-means", _is_k_means_with_no_penalty),
        Check(0.05, "With iter=0 it is k-means", _is_k_means_with_no_passes),
        Check(0.1, "A positive iter limits the passes", _counts_passes),
        Check(0.1, "A negative iter runs until no label changes", _runs_to_the_end),
        Check(0.05, "The data cost is divided by ncov", _divides_by_ncov),
        Check(
            0,
            "If all pixels update at once, two can swap labels for ever. Update them in turn",
            _stops_swapping,
        ),
        *advice(lambda image, means: (image, 5, 100.0, means)),
    ],
    _cause,
)
