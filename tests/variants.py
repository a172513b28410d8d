"""What students really write, as small edits of the worked solutions.

An edit is pairs of old and new text. `AFTER` adds code at the end of the file, where it can wrap
or replace a function.
"""

from lab2.course.courses import COURSES, worked_file

AFTER = None
IMPORTS = "import numpy as np\n"

START = "centers = rng.choice(data, 1)"
FIRST = "labels = nearest(data, centers)\n    for _"
ASSIGN = "labels, nearest(data, centers)"
EACH = "for j in np.unique(labels):\n            centers[j]"
MEAN = "data[labels == j].mean(axis=0)"
STOP = "if np.array_equal(labels, old):"
FLOATS = "data, rng = as_points(data),"
SEEDS = "return list(bins[counts >= min_bin_freq] * bin_size)"
ARRIVED = "np.linalg.norm(center - old) <= 1e-3 * nbrs.radius"
CLIMB = "range(max_iter):\n        if len(inside)"
WINDOW = "data.take(nbrs.radius_neighbors([center], return_distance=False)[0], axis=0)"
APART = "if (cdist([peak], centers) * ROUNDING >= bandwidth).all():"
ORDER = "reverse=True"
PIXELS = "img.reshape(img.shape[0] * img.shape[1], -1)"
KM_PIXELS, MS_PIXELS = f"k_means_clustering({PIXELS}", f"mean_shift_clustering({PIXELS}"

NEIGHBOURS = "if dy or dx]"
GRIDS = "GRIDS = [np.s_[y::2, x::2] for y in (0, 1) for x in (0, 1)]"
ICM_LOOP = "for done in passes(iter):  # noqa: B007"
ICM_COST = "data_costs(image[grid], means, ncov) + penalty"
FOUR = NEIGHBOURS, "if abs(dy + dx) == 1]"
PAD = "np.pad(J, 1, constant_values=-1)"
SMOOTH = "ndimage.gaussian_filter(P, np.sqrt(2 * lam), axes=(1, 2))"
PRIOR = "np.log(np.maximum(P, 1e-300)) + "
SCALE = " - log_scale[:, None, None]"
LEARN = "members.std(axis=0)"


def wrapped(name, result):
    """Pass a function's result, `r`, through an expression."""
    return AFTER, f"def {name}(*a, f={name}, **k):\n    r = f(*a, **k)\n    return {result}"


def assigning(gaps, pick="argmin"):
    """Make k-means label by `gaps`, a function of the (n, k, d) differences `g`."""
    labels = f"(lambda g: {gaps})(data[:, None] - centers).{pick}(axis=1)"
    return FIRST, f"labels = {labels}\n    for _", ASSIGN, f"labels, {labels}"


def stopping(test):
    """Make k-means stop on a test of `step`, the centres' moves, before it labels again."""
    return (
        EACH,
        f"before = centers.copy()\n        {EACH}",
        f"old, labels = {ASSIGN}",
        f"step = centers - before\n        if {test}:\n            break\n"
        f"        old, labels = {ASSIGN}",
        STOP,
        "if False:",
    )


UNIFORM = START, "centers = data[np.random.choice(len(data), k, replace=False)]"
IN_THE_BOX = START, "centers = np.random.uniform(data.min(0), data.max(0), (k, data.shape[1]))"
UNGUARDED = EACH, "for j in range(k):\n            centers[j]"
IN_UINT8 = FLOATS, "data, rng = data,", *UNIFORM, *assigning("(g**2).sum(axis=2)")
FROM_ONE = "(r[0] + 1, r[1], r[2])"
FULLER = (
    "not any(n > n_points[peak] and cdist([p], [peak]) < bandwidth for p, n in n_points.items())"
)

# The function that is edited, and the edit. None of these may cost a mark.
RIGHT = {
    "starter's joblib": (
        "mean_shift_clustering",
        IMPORTS,
        f"{IMPORTS}from sklearn.utils._joblib import Parallel, delayed\n",
        "pool.map(climb, seeds)",
        "Parallel(n_jobs=2)(delayed(climb)(seed) for seed in seeds)",
    ),
    "prints its time": (
        "k_means_clustering",
        START,
        f"import time; print('σ ≥', time.time()); {START}",
    ),
    "box blur": (
        "smoothing",
        AFTER,
        "import cv2\ndef smoothing(img): return cv2.blur(img, (5, 5))",
    ),
    "zeros at the edge": ("smoothing", '"mirror"', '"constant"'),
    "wrapped edge": ("smoothing", '"mirror"', '"wrap"'),
    "8-bit Lab": (
        "RGBtoLab",
        AFTER,
        "import cv2\ndef RGBtoLab(img): return cv2.cvtColor(img, cv2.COLOR_RGB2Lab)",
    ),
    "column of floats": (
        "k_means_clustering",
        *wrapped("k_means_clustering", "r[0][:, None] * 1.0, r[1]"),
        *wrapped("k_means_segmentation", "r[0][:, 0], r[1]"),
    ),
    "lists": (
        "mean_shift_clustering",
        *wrapped("mean_shift_clustering", "list(r[0]), list(map(tuple, r[1]))"),
    ),
    "labels from 1": (
        "segICM",
        "J, _, means = segKmeans(I, -1, means, ncov)",
        "J, _, means = segKmeans(I, -1, means, ncov); J = J - 1",
        *(part for name in COURSES["ece4580"] for part in wrapped(name, FROM_ONE)),
    ),
    "uniform start": ("k_means_clustering", *UNIFORM),
    "start anywhere in the box": ("k_means_clustering", *IN_THE_BOX),
    "starts again when empty": (
        "k_means_clustering",
        *IN_THE_BOX,
        EACH,
        f"if len(set(labels)) < k: return k_means_clustering(data, k)\n        {EACH}",
    ),
    "L1 step": ("k_means_clustering", *UNIFORM, *stopping("abs(step).sum() < 1e-4")),
    "largest step": ("k_means_clustering", *UNIFORM, *stopping("abs(step).max() < 0.01")),
    "squared step": ("k_means_clustering", *UNIFORM, *stopping("(step**2).sum() < 0.01")),
    "zero step": ("k_means_clustering", *UNIFORM, *stopping("not step.any()")),
    "coarse step": ("k_means_clustering", *UNIFORM, *stopping("abs(step).max() < 2")),
    "ten passes": ("k_means_clustering", *UNIFORM, "max_iter: int = 300, rng", "max_iter=10, rng"),
    "seeds as an array": ("get_bin_seeds", *wrapped("get_bin_seeds", "np.array(r)[::-1]")),
    "seeds as lists": ("get_bin_seeds", *wrapped("get_bin_seeds", "[list(s) for s in r]")),
    "fits again": (
        "mean_shift_single_seed",
        "inside = window(center)\n    for",
        "nbrs.fit(data); inside = window(center)\n    for",
    ),
    "its own index": (
        "mean_shift_single_seed",
        WINDOW,
        "data[KDTree(data).query_ball_point(center, nbrs.get_params()['radius'])]",
        IMPORTS,
        f"{IMPORTS}from scipy.spatial import KDTree\n",
    ),
    "drops any with a fuller neighbour": ("mean_shift_clustering", APART, f"if {FULLER}:"),
    "min_bin_freq 5": (
        "mean_shift_clustering",
        "0.7, min_bin_freq: int = 1",
        "0.7, min_bin_freq=5",
    ),
    "floats first": ("k_means_segmentation", KM_PIXELS, f"{KM_PIXELS}.astype(float)"),
    "k-means over 255": ("k_means_segmentation", KM_PIXELS, f"{KM_PIXELS} / 255"),
    "mean shift over 255": ("mean_shift_segmentation", MS_PIXELS, f"{MS_PIXELS} / 255"),
    "smoothed Lab": ("k_means_segmentation", PIXELS, "RGBtoLab(smoothing(img)).reshape(-1, 3)"),
    "4 neighbours": ("segICM", NEIGHBOURS, "if abs(dy + dx) == 1]"),
    "λ twice": ("segICM", "float(lam) *", "2.0 * lam *"),
    "all at once": ("segICM", GRIDS, "GRIDS = [np.s_[:, :]]"),
    "4 neighbours all at once": (
        "segICM",
        *(GRIDS, "GRIDS = [np.s_[:, :]]", NEIGHBOURS, "if abs(dy + dx) == 1]"),
    ),
    "row by row": ("segICM", "in GRIDS:", "in [np.s_[y : y + 1] for y in range(len(J))]:"),
    "k-means gets iter too": ("segICM", "segKmeans(I, -1, means", "segKmeans(I, iter, means"),
    "repeated edge, 4 neighbours": ("segICM", PAD, "np.pad(J, 1, 'edge')", *FOUR),
    "repeated edge": ("segICM", PAD, "np.pad(J, 1, 'edge')"),
    "box smoother": ("segBayes", SMOOTH, "ndimage.uniform_filter(P, (1, 5, 5), mode='constant')"),
    "median smoother": ("segBayes", SMOOTH, "ndimage.median_filter(P, (1, 3, 3)) + 1e-9"),
    "wide smoother": ("segBayes", "lam: float = 0.5", "lam: float = 3"),
    "narrow smoother": ("segBayes", "lam: float = 0.5", "lam: float = 0.125"),
    "deviations held": ("segBayes", "fixed_stdvs: bool = False", "fixed_stdvs: bool = True"),
    "shares as priors": (
        "segBayes",
        PRIOR,
        "np.log(np.bincount(J.ravel(), minlength=len(P)) + 1)[:, None, None] * (done > 1) + ",
    ),
}

# The function, words of the advice that it must get, and the edit. None may cost a mark.
FRAGILE = {
    "empty cluster, NaN": ("k_means_clustering", "lose all its points", *IN_THE_BOX, *UNGUARDED),
    "empty cluster, crash": (
        "k_means_clustering",
        "lose all its points",
        *(*UNIFORM, *UNGUARDED, MEAN, "sum(data[labels == j]) / int(sum(labels == j))"),
    ),
    "empty cluster, hang": (
        "k_means_clustering",
        "lose all its points",
        *(*IN_THE_BOX, *stopping("abs(step).max() < 1e-4"), *UNGUARDED),
        *("for _ in range(max_iter):\n        before", "while True:\n        before"),
    ),
    "empty window": ("mean_shift_single_seed", "empty window", "len(inside) == 0", "False"),
    "4 neighbours swap for ever": (
        "segICM",
        "swap labels for ever",
        *(GRIDS, "GRIDS = [np.s_[:, :]]", *FOUR),
        *(ICM_LOOP, "for done in range(iter if iter >= 0 else 10**9):"),
    ),
    "a step too few": ("mean_shift_single_seed", "makes 1.", CLIMB, CLIMB.replace("(m", "(1, m")),
    "squared step, plain threshold": (
        "mean_shift_single_seed",
        "a thousandth of the bandwidth",
        *(ARRIVED, ARRIVED.replace(" <=", " ** 2 <=")),
    ),
    "a pass at iter=0": (
        "segKmeans",
        "leave the means alone",
        *("passes(iter):\n        # 2. Give each pixel the class that", "passes(iter or 1):\n#"),
    ),
    "uint8, but its caller converts": (
        "k_means_clustering",
        "in uint8",
        *(*IN_UINT8, KM_PIXELS, f"{KM_PIXELS}.astype(float)"),
    ),
    "equal counts both survive": ("mean_shift_clustering", "equal counts", APART, f"if {FULLER}:"),
    "an eager chain": ("mean_shift_clustering", "itself dropped", APART, f"if {FULLER}:"),
    "grey only": (
        "segKmeans",
        "only grey",
        *("np.atleast_3d(np.asarray(I, float))", "np.reshape(I * 1.0, (*I.shape, 1))"),
    ),
}

# The function that alone must lose marks, words of its feedback, and the edit.
WRONG = {
    "blurs the channels": ("smoothing", "across the colour channels", "in 0, 1:", "in 0, 1, 2:"),
    "blurs the channels in uint8": (
        "smoothing",
        "across the colour channels",
        *(AFTER, "def smoothing(img): return ndimage.gaussian_filter(img, 5, radius=2)"),
    ),
    "from BGR": ("RGBtoLab", "as if from BGR", "rgb = img /", "rgb = img[..., ::-1] /"),
    "farthest": ("k_means_clustering", "farthest centre", *assigning("(g**2).sum(2)", "argmax")),
    "city block": ("k_means_clustering", "city-block", *assigning("abs(g).sum(2)")),
    "sums first": ("k_means_clustering", "before squaring", *assigning("g.sum(2) ** 2")),
    "always two": (
        "k_means_clustering",
        "always makes two",
        "len(centers) < k",
        "len(centers) < 2",
    ),
    "medians": ("k_means_clustering", "takes medians", MEAN, "np.median(data[labels == j], 0)"),
    "integer data": (
        "k_means_clustering",
        "truncates the data",
        *(FLOATS, "data, rng = np.trunc(as_points(data)),"),
    ),
    "integer centres": ("k_means_clustering", "truncates the centres", MEAN, f"np.trunc({MEAN})"),
    "snaps": (
        "k_means_clustering",
        "snaps each centre",
        *(MEAN, f"data[nearest({MEAN}[None], data)[0]]"),
    ),
    "centres in uint8": ("k_means_clustering", "in uint8, 10 - 20", *IN_UINT8),
    "never updates": ("k_means_clustering", "never moves", MEAN, "centers[j]"),
    "one pass": ("k_means_clustering", "mean of its points is", STOP, "if True:"),
    "any centre at rest": (
        "k_means_clustering",
        "Failed check: Each label is the nearest",
        *(*UNIFORM, *stopping("(step == 0).any()")),
    ),
    "cv2.kmeans": (
        "k_means_clustering",
        "leaves the work to cv2.kmeans",
        AFTER,
        "from cv2 import kmeans as f\ndef k_means_clustering(data, k):\n"
        "    return f(np.float32(data), k, None, (3, 99, 0), 1, 0)[1:]",
    ),
    "scikit-learn's": (
        "k_means_clustering",
        "leaves the work to sklearn.cluster",
        AFTER,
        "def k_means_clustering(data, k):\n    from sklearn.cluster import KMeans\n"
        "    fit = KMeans(k).fit(data)\n    return fit.labels_, fit.cluster_centers_",
    ),
    "borrowed": (
        "mean_shift_clustering",
        "this package's own mean_shift_clustering",
        *(
            AFTER,
            "import lab2\ndef mean_shift_clustering(*a): return lab2.mean_shift_clustering(*a)",
        ),
    ),
    "> for ≥": (
        "get_bin_seeds",
        "> where the handout has ≥",
        ">= min_bin_freq]",
        "> min_bin_freq]",
    ),
    "unfiltered": ("get_bin_seeds", "returns every bin", SEEDS, "return list(bins * bin_size)"),
    "inverted stop": ("mean_shift_single_seed", "only once", ARRIVED, f"not {ARRIVED}"),
    "two steps": ("mean_shift_single_seed", "after 2 steps", ARRIVED, "_ == 1"),
    "two features": (
        "mean_shift_single_seed",
        "Failed check: It works with three or more features",
        *("inside.mean(axis=0)", "np.array([inside[:, 0].mean(), inside[:, 1].mean()])"),
    ),
    "length of the pair": (
        "mean_shift_single_seed",
        "always 2",
        *("tolist()), len(inside)", "tolist()), len(nbrs.radius_neighbors([center]))"),
    ),
    "close peaks": (
        "mean_shift_clustering",
        "Failed check: No two centres lie within",
        *("cdist([peak], centers) *", "cdist([peak], centers[-1:]) *"),
    ),
    "each peak names its fullest neighbour": (
        "mean_shift_clustering",
        "Centres [19.75, 0] and [29.33, 0] are 9.58 apart",
        APART,
        "peak = max(n_points, key=lambda p: (cdist([p], [peak]) < bandwidth) * n_points[p])\n"
        "        if cdist([peak], centers).all():",
    ),
    "no merging": ("mean_shift_clustering", "does not merge", APART, "if True:"),
    "listed twice": (
        "mean_shift_clustering",
        "more than once",
        APART,
        "centers = np.vstack([centers, centers[cdist([peak], centers)[0] < bandwidth]])\n"
        f"        {APART}",
    ),
    "keeps the emptier": ("mean_shift_clustering", "with fewer points", ORDER, "reverse=False"),
    "by columns": (
        "k_means_segmentation",
        "down the columns",
        *(KM_PIXELS, "k_means_clustering(img.reshape(-1, 3, order='F')"),
    ),
    "fixed bandwidth": ("mean_shift_segmentation", "whatever b is", ", b, **", ", 30, **"),
    "k-means stops at once": (
        "segKmeans",
        "after 1 pass",
        "if done > 1:",
        "if converged := done > 1:\n            break\n        if done > 1:",
    ),
    "casts to uint8": ("mean_shift_segmentation", "floats", MS_PIXELS, f"{MS_PIXELS}.astype('B')"),
    "old is J": ("segICM", "after one pass", "old = J.copy()", "old = J"),
    "wraps round": ("segICM", "wrap round", PAD, "np.pad(J, 1, 'wrap')"),
    "a frame of zeros": ("segICM", "outside the image", PAD, "np.pad(J, 1)", *FOUR),
    "skips the border": (
        "segICM",
        "never updates the pixels at the image's edge",
        *(GRIDS, "GRIDS = [np.s_[y:-1:2, x:-1:2] for y in (1, 2) for x in (1, 2)]"),
    ),
    "range(-1)": ("segICM", "range(-1) is empty", ICM_LOOP, "for done in range(iter):"),
    "ignores iter": ("segICM", "whatever iter is", ICM_LOOP, "for done in passes(iter and -1):"),
    "absolute cost": (
        "segICM",
        "absolute difference",
        *(ICM_COST, "np.sqrt(data_costs(image[grid], means, 1)) / ncov + penalty"),
    ),
    "no probabilities": (
        "segBayes",
        "nearest mean",
        "old, J = J, P.argmax(axis=0)",
        "old, J = J, cheapest(data_costs(ndimage.gaussian_filter(image, (1, 1, 0)), means, 1))",
    ),
    "Bayes ignores iter": (
        "segBayes",
        "It makes iter passes",
        *("maps = []\n    for done in passes(iter)", "maps = []\n    for done in passes(-1)"),
    ),
    "no ½": ("segBayes", "lacks the factor ½", "z, z) / 2", "z, z)"),
    "no prior": ("segBayes", "no prior", PRIOR, ""),
    "no prior, deviations held": ("segBayes", "no prior", PRIOR, "", "if not fixed_stdvs", "if 0"),
    "no 1/σ": ("segBayes", "lacks the factor 1/σ", SCALE, ""),
    "variance as σ": (
        "segBayes",
        "uses the variance as σ",
        *("+ log_likelihoods(image, means, stdvs)", "+ log_likelihoods(image, means, stdvs**2)"),
    ),
    "learns the variance as σ": ("segBayes", "variance as its σ", LEARN, "members.var(axis=0)"),
    "across classes": ("segBayes", "across the classes", ", axes=(1, 2))\n", ")\n"),
    "no smoothing": ("segBayes", "not smoothed", SMOOTH, "P"),
}


def edited(name, *edit):
    """Return the worked solution that holds this function, edited."""
    course = next(course for course in COURSES if name in COURSES[course])
    source = worked_file(course).read_text("utf-8")
    for old, new in zip(edit[::2], edit[1::2], strict=True):
        assert old is AFTER or old in source, old
        source = f"{source}\n\n{new}\n" if old is AFTER else source.replace(old, new)
    return source
