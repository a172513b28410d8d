"""Pictures of two ideas: colours as points in space, and what ICM believes before it looks."""

from itertools import combinations, product

import numpy as np
from matplotlib.axes import Axes

import lab2

from .. import plots
from ..arguments import Array, pixel_rows
from ..outliers import scattered
from ..plots import Frame, Panel
from ..preprocess import as_rgb
from .controls import Slider
from .making import explorer, picker
from .pictures import Picture
from .runs import K
from .shown import Result, Shown

# For each space: its axes, the last of them upright, with their ends; and the features' order.
BOXES = {
    "RGB": ({"red": (0, 255), "green": (0, 255), "blue": (0, 255)}, [0, 1, 2]),
    "Lab": ({"a*": (-70, 70), "b*": (-70, 70), "L*": (0, 100)}, [1, 2, 0]),
}
DOTS = 168  # across a panel


def _in_space(space: str, points: Array, inks: Array, turn: float, tilt: float) -> Panel:
    """Draw points in their box, with all three axes to one scale and the nearest on top."""
    axes, order = BOXES[space]
    ends = np.array(list(axes.values()))
    (c, up), (s, down) = np.cos(np.radians([turn, tilt])), np.sin(np.radians([turn, tilt]))
    camera = np.array([[c, s, 0], [-s * down, c * down, up], [s * up, -c * up, down]])

    def seen(places: Array) -> Array:
        return (
            (places - ends.mean(axis=1)) @ camera.T * (1.9 / np.linalg.norm(np.ptp(ends, axis=1)))
        )

    x, y, nearness = seen(points[:, order]).T
    image, back_first = np.full((DOTS, DOTS, 3), 215, np.uint8), nearness.argsort(kind="stable")
    cells = (np.array([1 - y, 1 + x]) * DOTS / 2).clip(0, DOTS - 1).astype(int)
    image[*cells[:, back_first]] = inks[back_first]

    def marks(ax: Axes) -> None:
        corners = np.array(list(product(*ends)))
        edges = [(a, b, a * np.nan) for a, b in combinations(corners, 2) if (a != b).sum() == 1]
        ax.plot(*seen(np.reshape(edges, (-1, 3))).T[:2], color="#777777", lw=0.6)
        for name, tip in zip(axes, np.where(np.eye(3), ends[:, 1], ends[:, 0]), strict=True):
            ax.plot(*seen(np.array([ends[:, 0], tip])).T[:2], color="black", lw=1.2)
            x, y, _ = seen(tip)
            ax.text(x, y + 0.03, name, size=10, ha="center", weight="bold")

    return Panel(space, Frame("", "", (-1, 1), (-1, 1), equal=True, bare=True), image, marks)


@explorer(
    picture=picker("astronaut"),
    turn=Slider("turn", 20, -180, 180, 10),
    tilt=Slider("tilt", 20, -90, 90, 10),
)
def colour_cloud(picture: Picture, turn: int, tilt: int) -> Shown:
    """A picture's pixels as points in RGB and in Lab, each in its own colour."""
    inks = scattered(pixel_rows(as_rgb(picture.image)), 20_000)
    spaces = {"RGB": inks, "Lab": lab2.RGBtoLab(inks)}
    return Shown(
        [
            plots.picture(picture.image),
            *(_in_space(*pair, inks, turn, tilt) for pair in spaces.items()),
        ],
        "lab = pixel_features(img, 'lab').reshape(-1, 3)",
        picture=picture,
        drawn="plots.picture(img), plots.scatter(lab[:, 1:], title='Lab from above')",
    )


@explorer(lam=Slider("λ", 0.5, 0, 2, 0.1), k=K, seed=Slider("seed", 0, 0, 30))
def potts_prior(lam: float, k: int, seed: int) -> Shown:
    """Labels drawn from ICM's prior, a picture drawn from those, and ICM's way back."""
    truth, means = lab2.potts_sample((72, 96), k, lam, rng=seed), np.linspace(70, 190, k)
    img = np.random.default_rng(seed).normal(means[truth], 20).round().clip(0, 255)
    J = lab2.segICM(img, -1, lam, means, ncov=20**2)[0]
    alike = (truth[1:] == truth[:-1]).mean()
    return Shown(
        [
            plots.classes(truth, f"From the prior: {alike:.0%} of neighbours agree"),
            plots.picture(img, "Add noise of σ = 20"),
            plots.classes(J, f"ICM, same λ: {(truth == J).mean():.0%} right"),
        ],
        "import numpy as np\n"
        f"truth = potts_sample((72, 96), {k}, {lam}, rng={seed})\n"
        f"means = np.linspace(70, 190, {k})\n"
        f"img = np.random.default_rng({seed}).normal(means[truth], 20).round().clip(0, 255)\n"
        f"J, K, means = segICM(img, -1, {lam}, means, ncov=20**2)",
        {"icm": Result("J", J, np.arange(k))},
    )
