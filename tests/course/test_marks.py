"""The marker is fair: a right variant loses nothing, and a slip costs marks once."""

from pathlib import Path

import pytest
from variants import FRAGILE, RIGHT, WRONG, edited

import lab2
from lab2.course.courses import COURSES, worked_file
from lab2.course.marking.marks import judge, mark
from lab2.course.marking.solution import Solution


@pytest.fixture
def verdicts(tmp_path):
    def marked(source, **options):
        (tmp_path / "lab2.py").write_text(source, "utf-8")
        marks = mark(tmp_path / "lab2.py", **options)
        assert not marks.problem
        return {verdict.name: verdict for verdict in marks.verdicts}

    return marked


def lost(verdicts):
    return {name: v.feedback for name, v in verdicts.items() if v.earned != v.worth}


@pytest.mark.parametrize("seed", [0, 1, 2**32 - 1])
def test_right_solutions_earn_full_marks_whatever_the_seed(seed):
    for course, total in ("cs4243", 100), ("ece4580", 110):
        marks = mark(worked_file(course), seed=seed)
        assert marks.total == total and not any(v.feedback for v in marks.verdicts)
    assert mark(Path(__file__).parents[1] / "student.py", seed=seed).total == 210


@pytest.mark.parametrize("variant", RIGHT)
def test_a_right_variant_loses_nothing(verdicts, variant):
    assert lost(verdicts(edited(*RIGHT[variant]))) == {}


@pytest.mark.parametrize("variant", FRAGILE)
def test_a_fragile_one_gets_advice_and_loses_nothing(verdicts, variant):
    name, words, *edit = FRAGILE[variant]
    found = verdicts(edited(name, *edit))
    assert lost(found) == {} and words in found[name].feedback


@pytest.mark.parametrize("slip", WRONG)
def test_a_slip_costs_marks_in_its_own_function_and_is_named(verdicts, slip):
    name, words, *edit = WRONG[slip]
    found = lost(verdicts(edited(name, *edit)))
    assert list(found) == [name] and words in found[name]


@pytest.mark.parametrize(
    ("slip", "earned"), [("> for ≥", 13.5), ("length of the pair", 12), ("cv2.kmeans", 0)]
)
def test_credit_follows_what_works(verdicts, slip, earned):
    name, _, *edit = WRONG[slip]
    assert verdicts(edited(name, *edit))[name].earned == earned


def test_grey_code_is_shown_no_error_and_a_slip_is_not_blamed_on_what_works(verdicts):
    name, _, *edit = FRAGILE["grey only"]
    assert verdicts(edited(name, *edit))[name].feedback.endswith("all that the handout asks.")
    name, _, *edit = WRONG["k-means stops at once"]
    assert "ncov" not in verdicts(edited(name, *edit))[name].feedback
    name, _, *edit = WRONG["no 1/σ"]
    assert "iter passes" not in verdicts(edited(name, *edit))[name].feedback


def test_no_cause_is_named_that_the_output_does_not_match(verdicts):
    source = edited("get_bin_seeds", "] * bin_size)", "] * bin_size + 1)")
    verdict = verdicts(source)["get_bin_seeds"]
    assert verdict.cause == "" and "The seeds are [[" in verdict.feedback


def test_importing_the_package_earns_nothing(verdicts):
    found = verdicts("from lab2 import *")
    assert len(found) == 11 and {(v.earned, v.status) for v in found.values()} == {(0, "borrowed")}


def test_a_function_is_marked_though_those_beneath_it_are_unwritten(verdicts):
    found = verdicts(
        "def k_means_clustering(data, k):\n    pass\n"
        "def k_means_segmentation(img, k):\n"
        "    labels, centers = k_means_clustering(img.reshape(-1, 3), k, tries=3)\n"
        "    return labels[:, 0], centers"
    )
    assert found.pop("k_means_segmentation").earned == 7.5
    assert {(v.earned, v.status) for v in found.values()} == {(0, "unwritten")}


def test_every_unseeded_draw_repeats_and_the_seed_changes_the_cases(verdicts):
    source = (
        "import random, time, numpy as np\n"
        "def smoothing(img):\n"
        "    drawn = [np.random.rand(), np.random.default_rng().random(), random.random()]\n"
        "    random.seed(); np.random.seed(int(time.time()))\n"
        "    drawn += [random.random(), np.random.rand(), random.Random().random(), hash('a')]\n"
        "    raise ValueError(drawn, int(img.sum()))"
    )
    first, again, other = (verdicts(source, seed=s)["smoothing"].feedback for s in (0, 0, 1))
    assert first == again != other


@pytest.mark.parametrize(
    "result",
    ["None", "[]", "[], []", "0, 0", "[], [], []", "'ab'", "{1: 2}", "a[0], a[0]",
     "a[0], a[0], a[0]", "[[1], [1, 2]], [1j]", "a[0] * 1e308, 10**400, a", "print, iter(a)"],
)  # fmt: skip
def test_nonsense_is_wrong_and_does_not_stop_the_marker(tmp_path, result):
    names = [name for course in COURSES.values() for name in course]
    source = f"def f(*a):\n    return {result}\n{' = '.join(names)} = f"
    (tmp_path / "lab2.py").write_text(source)
    assert mark(tmp_path / "lab2.py").total == 0


@pytest.mark.parametrize("name", ["accuracy", "covering"])
def test_the_lessons_exercises_agree_with_the_package(name):
    answers = {(0, 1, 1, 1): 0, (1, 2, 0, 0): 0, (0, 1, 2, 2): 0, (1, 1, 0): 0, (0, 0, 1, 1): 0}
    truths = [0, 0, 1, 1], [0, 1, 2, 2], [0, 0, 1, 2], [0, 0, 1], [0, 1, 1, 1]
    answers = {a: getattr(lab2, name)(a, b) for a, b in zip(answers, truths, strict=True)}
    with Solution((name, lambda labels, truth: answers[tuple(labels)]), 5) as solution:
        assert judge(solution, name, 1, 0).earned == 1
