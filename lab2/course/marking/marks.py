"""Put a solution's functions through their rubrics, and write down the verdicts."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import indent
from typing import Any

import numpy as np

from ...arguments import as_choice, as_number
from ..courses import COURSES
from ..source import attempted, written
from .checks import RUBRICS
from .solution import SECONDS, Failed, Solution
from .trial import NOT_TRIED, Advice, Check, Fault, NoMarks, Stopped, Trial, show

DETAILED = 2  # failures shown with their evidence; the rest are only named


@dataclass(frozen=True)
class Finding:
    """A property that failed, on which call, and how."""

    title: str
    call: str
    evidence: str
    stopped: bool  # whether the call gave no result at all


@dataclass
class Verdict:
    """One function's marks, and the reasons."""

    name: str
    worth: float
    earned: float = 0
    status: str = "wrong"  # or "ok", "unwritten", "borrowed", "unmarked"
    cause: str = ""
    failures: list[Finding] = field(default_factory=list)
    advice: list[Finding] = field(default_factory=list)

    @property
    def feedback(self) -> str:
        """All that there is to say about it, as lines of text."""
        lines, shown = [], set[str]()
        if self.cause and self.status != "unwritten":
            lines.append(f"Likely slip: {self.cause}" if self.status == "wrong" else self.cause)
        for failure in self.failures:
            tried = failure.evidence != NOT_TRIED
            lines.append(f"{'Failed check' if tried else 'Not tried'}: {failure.title}.")
            if tried and len(shown) < DETAILED and failure.evidence not in shown:
                lines.append(indent(f"{failure.call}\n{failure.evidence}", "  "))
                shown.add(failure.evidence)
        for hint in self.advice:
            evidence = "On such an input: " * hint.stopped + hint.evidence
            lines.append(f"Advice (costs nothing): {hint.title}.\n{indent(evidence, '  ')}".strip())
        return "\n".join(lines)


def _call_text(name: str, args: tuple[Any, ...]) -> str:
    texts = [show(np.asarray(arg)) for arg in args]
    if name == "mean_shift_single_seed":
        texts[2] = f"NearestNeighbors(radius={texts[2]}).fit(data)"
    return f"{name}({', '.join(texts)})"


def _attempt(run: Trial, worth: float) -> Verdict:
    verdict, lost, rubric = Verdict(run.name, worth), 0.0, RUBRICS[run.name]

    def fault_in(check: Check) -> Fault | None:
        try:
            check.test(run)
        except Fault as fault:
            return fault
        return None

    with np.errstate(all="ignore"):  # on a student's wild numbers
        for check in rubric.checks:
            # Advice would only distract from a function that is wrong.
            if (check.share or not lost) and (fault := fault_in(check)):
                call = _call_text(run.name, run.last)
                title = getattr(fault, "title", check.title)
                finding = Finding(title, call, str(fault), isinstance(fault, Stopped))
                free = isinstance(fault, Advice) or not check.share
                (verdict.advice if free else verdict.failures).append(finding)
                lost += 0 if free else check.share
        if lost:
            with suppress(Fault):
                verdict.cause = rubric.cause(run) or ""
    verdict.earned, verdict.status = abs(round(worth * (1 - lost), 2)), "wrong" if lost else "ok"
    return verdict


def judge(solution: Solution, name: str, worth: float, seed: int) -> Verdict:
    """Mark one function on its own body.

    Right versions go beneath it. It may rely on the form of its author's own versions, though, so
    if it fails, it is tried on the other usual form, then on theirs, and the best counts.
    """
    verdicts, run = [], Trial(solution, name, seed)
    try:
        verdicts.append(_attempt(run, worth))
    except NoMarks as reason:
        return Verdict(name, worth, 0, reason.status, str(reason))
    for style in "other", "own":
        if run.calls and not run.lost and all(v.status != "ok" for v in verdicts):
            with suppress(NoMarks):
                verdicts.append(_attempt(Trial(solution, name, seed, style), worth))
    return max(verdicts, key=lambda verdict: verdict.earned)


@dataclass
class Marks:
    """A file's verdicts, course by course, and any problem that kept it from being tried."""

    courses: dict[str, list[Verdict]]
    problem: str = ""

    @property
    def verdicts(self) -> list[Verdict]:
        """Those of all the courses."""
        return [verdict for verdicts in self.courses.values() for verdict in verdicts]

    @property
    def total(self) -> float:
        """The marks earned."""
        return round(sum(verdict.earned for verdict in self.verdicts), 2)

    @property
    def full(self) -> bool:
        """Whether nothing was lost."""
        return not self.problem and all(verdict.status == "ok" for verdict in self.verdicts)

    def __str__(self) -> str:
        lines = [self.problem] if self.problem else []
        for course, verdicts in self.courses.items():
            earned, worth = (sum(getattr(v, key) for v in verdicts) for key in ("earned", "worth"))
            lines.append(f"{course.upper()}: {earned:g} / {worth:g}")
            for v in verdicts if not self.problem else []:
                sign = {"ok": "ok", "unwritten": "-"}.get(v.status, "FAIL")
                remark = "  unwritten" * (v.status == "unwritten")
                lines.append(f"  {sign:<5}{v.name:<25}{v.earned:>5g} / {v.worth:g}{remark}")
                lines += [indent(v.feedback, " " * 7)] * bool(v.feedback)
        return "\n".join(lines)

    def for_gradescope(self) -> dict[str, Any]:
        """Return the contents of Gradescope's `results.json`."""
        words = {"ok": "Right.", "unwritten": "Unwritten.", "unmarked": self.problem}
        tests = [
            {
                "name": v.name,
                "score": v.earned,
                "max_score": v.worth,
                "output": f"{words.get(v.status, '')}\n{v.feedback}".strip(),
            }
            for v in self.verdicts
        ]
        return {"score": self.total, "output": self.problem, "tests": tests}


def unmarked(courses: Iterable[str], problem: str) -> Marks:
    """Return no marks, for the reason given."""
    verdicts = {c: [Verdict(n, w, 0, "unmarked") for n, w in COURSES[c].items()] for c in courses}
    return Marks(verdicts, problem)


def mark_solution(solution: Solution, file: Path, course: str | None, seed: int) -> Marks:
    """Mark a file, for one course or else for those whose functions it has."""
    source = file.read_bytes()
    courses = [course] if course else [c for c in COURSES if attempted(file, COURSES[c])]
    try:
        present = solution.start()
    except Failed as failure:
        return unmarked(courses, f"{file.name} cannot be imported. {failure}")
    courses = [c for c in ([course] if course else COURSES) if present.keys() & COURSES[c].keys()]
    if not courses:
        what = f"of {course.upper()}" if course else "of either course"
        return unmarked([course] if course else [], f"{file.name} has no graded function {what}.")
    tried = written(source, present) | {n for n in present if present[n] != "submission"}
    verdicts = {
        c: [
            judge(solution, name, worth, seed)
            if name in tried
            else Verdict(name, worth, 0, "unwritten")
            for name, worth in COURSES[c].items()
        ]
        for c in courses
    }
    return Marks(verdicts)


def mark(file: Path, course: str | None = None, seconds: float = SECONDS, seed: int = 0) -> Marks:
    """Mark a `lab2.py`. This executes it."""
    with Solution(file, seconds) as solution:
        return mark_solution(solution, file, course, seed)


def check(
    function: Callable[..., Any], name: str | None = None, *, seconds: float = SECONDS
) -> None:
    """Print feedback on your own version of a function.

    `name` says which one it is. By default that is the function's own name, less any `my_`. It
    runs in another process, so an endless loop is stopped after `seconds`.

    Examples
    --------
    >>> check(lambda labels, truth: 0.75, "accuracy")  # doctest: +ELLIPSIS
    ✗ accuracy is not right yet.
    Failed check: The best pairing of classes counts.
    ...
    """
    own = getattr(function, "__name__", "").removeprefix("my_")
    name = as_choice(name or own, "name", tuple(RUBRICS))
    with Solution((name, function), as_number(seconds, "seconds", 0.1, 3600)) as solution:
        verdict = judge(solution, name, 100, 0)
    if verdict.status == "unwritten":
        print(f"{name} is not written yet. Replace the `raise` line, and run this cell again.")
    else:
        head = f"✓ {name} passes." if verdict.status == "ok" else f"✗ {name} is not right yet."
        print(f"{head}\n{verdict.feedback}".strip())
