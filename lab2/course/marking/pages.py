"""The HTML of a gradebook. Names and messages come from students, so all of it is escaped."""

from base64 import b64encode
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from html import escape
from statistics import median
from typing import Any
from urllib.parse import quote

import numpy as np
from PIL import Image

from ...arguments import Array
from ...io.files import png
from ...io.samples import sample
from ...painting import colors
from ...preprocess import pixel_features, shrink
from ...scores import match_labels
from ..courses import COURSES, worked
from .checks.common import as_labels
from .marks import Marks, Verdict
from .solution import Solution
from .trial import Fault, NoMarks, Trial

STYLE = """
body {font: 16px/1.5 system-ui, sans-serif; max-width: 60em; margin: 2em auto; padding: 0 1em}
table {border-collapse: collapse} td, th {border-bottom: 1px solid #ccc; padding: .3em .8em}
th {text-align: left} td {vertical-align: top} .number {text-align: right; white-space: nowrap}
pre {white-space: pre-wrap; overflow-wrap: anywhere; background: #f5f5f5; padding: .8em}
figure {display: inline-block; margin: 0 1em 1em 0; width: 240px; vertical-align: top}
img {width: 100%; image-rendering: pixelated}
"""


@dataclass(frozen=True)
class Row:
    """One submission's results."""

    name: str
    marks: Marks
    remark: str = ""
    pictures: dict[str, Array | str] = field(default_factory=dict)  # labels, or why there are none
    blank: bool = False  # not marked, through no fault of its own
    page: str = ""

    @property
    def total(self) -> str:
        """The total, for people to read."""
        return "not marked" if self.blank else f"{self.marks.total:g}"

    @property
    def notes(self) -> str:
        """What cost marks, on one line."""
        lost = [v for v in self.marks.verdicts if v.status not in ("ok", "unmarked")]
        notes = [self.marks.problem, self.remark, *(f"{v.name}: {_slip(v)}" for v in lost)]
        return " ".join(" | ".join(filter(None, notes)).split())


def _slip(verdict: Verdict) -> str:
    """Say in one sentence what is wrong."""
    if verdict.status == "unwritten":
        return "It is unwritten."
    if verdict.cause:
        return verdict.cause
    first = verdict.failures[0]
    return first.evidence.splitlines()[0] if first.stopped else f"Failed check: {first.title}."


@cache
def _demonstrations() -> dict[str, tuple[Any, ...]]:
    """Return the arguments with which each method segments one small picture."""
    photo = shrink(sample("coffee"), 2000)
    grey, means = pixel_features(photo, "grey") * 1.0, np.array([30.0, 100, 190])
    return {
        "k_means_segmentation": (photo, 4),
        "mean_shift_segmentation": (photo, 30.0),
        "segKmeans": (grey, 20, means),
        "segICM": (grey, 5, 300.0, means),
        "segBayes": (grey, 3, means, np.full(3, 25.0)),
    }


def segmentations(solution: Solution, marks: Marks) -> dict[str, Array | str]:
    """Segment the picture with all of the student's own code."""
    found: dict[str, Array | str] = {}
    for verdict in marks.verdicts:
        if verdict.status in ("ok", "wrong") and (args := _demonstrations().get(verdict.name)):
            try:
                result = Trial(solution, verdict.name, 0, "own")(*args)
                first = result[0] if isinstance(result, list) and result else result
                shape = args[0].shape[:2]
                found[verdict.name] = as_labels(first, shape[0] * shape[1]).reshape(shape)
            except (Fault, NoMarks) as error:
                found[verdict.name] = str(error)
    return found


@cache
def _worked_labels(course: str, name: str) -> Array:
    args = _demonstrations()[name]
    return np.reshape(getattr(worked(course), name)(*args)[0], args[0].shape[:2])


def _figure(image: Array | str, caption: str) -> str:
    if isinstance(image, str):
        return f"<figure><pre>{escape(image)}</pre><figcaption>{caption}</figcaption></figure>"
    file = png(Image.fromarray(image.astype(np.uint8)))
    address = f"data:image/png;base64,{b64encode(file).decode()}"
    picture = f'<img alt="{caption}" src="{address}">'
    return f"<figure>{picture}<figcaption>{caption}</figcaption></figure>"


def _coloured(labels: Array) -> Array:
    return np.array([list(bytes.fromhex(c[1:])) for c in colors(labels.max() + 1)])[labels]


def _page(title: str, body: str) -> str:
    return (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><style>{STYLE}</style>'
        f"<title>{escape(title)}</title></head>\n"
        f"<body><h1>{escape(title)}</h1>\n{body}</body></html>\n"
    )


def _table(heads: list[str], rows: list[list[Any]]) -> str:
    """Lay out rows of numbers and of HTML."""

    def cell(value: Any) -> str:
        return (
            f"<td>{value}</td>" if isinstance(value, str) else f'<td class="number">{value:g}</td>'
        )

    lines = ["".join(f"<th>{head}</th>" for head in heads), *("".join(map(cell, r)) for r in rows)]
    return "<table>\n" + "".join(f"<tr>{line}</tr>\n" for line in lines) + "</table>\n"


def feedback_page(course: str, row: Row) -> str:
    """Return one submission's page. It shows nothing of any other."""
    verdicts = row.marks.verdicts
    body = f"<p><b>{course.upper()}: {row.total} / {sum(COURSES[course].values()):g}</b></p>\n"
    body += "".join(f"<pre>{escape(t)}</pre>\n" for t in (row.marks.problem, row.remark) if t)
    if not row.marks.problem:
        words = [escape("Right." if v.status == "ok" else _slip(v)) for v in verdicts]
        marks = [[v.name, v.earned, v.worth, w] for v, w in zip(verdicts, words, strict=True)]
        body += _table(["Function", "Marks", "Out of", "In short"], marks)
    for verdict in (verdict for verdict in verdicts if verdict.feedback):
        body += f"<h2>{verdict.name}</h2>\n<pre>{escape(verdict.feedback)}</pre>\n"
    if row.pictures:
        body += (
            "<h2>Your code on a picture</h2>\n<p>These earn no marks. Random starts, neighbours "
        )
        body += "and smoothers may differ from the worked solution's, and so may the result.</p>\n"
    for name, labels in row.pictures.items():
        right = _worked_labels(course, name)
        yours = labels if isinstance(labels, str) else _coloured(match_labels(labels, right))
        body += f"<h3>{name}</h3>\n{_figure(_demonstrations()[name][0], 'Picture')}"
        body += f"{_figure(yours, 'Yours')}{_figure(_coloured(right), 'Worked solution')}\n"
    return _page(row.name, body)


def class_page(course: str, rows: list[Row], seed: int) -> str:
    """Return the lecturer's page: the commonest slips, and every submission."""
    tried = [row for row in rows if not row.marks.problem]
    verdicts = [verdict for row in tried for verdict in row.marks.verdicts]
    body = f"<p>{len(rows)} submissions, of which {len(tried)} could be tried, with seed {seed}."
    if tried:
        body += f" Their median is {median(row.marks.total for row in tried):g}."
    body += "</p>\n"
    for title, counts in {
        "Commonest slips": Counter((v.name, _slip(v)) for v in verdicts if v.status != "ok"),
        "Commonest advice": Counter((v.name, f"{a.title}.") for v in verdicts for a in v.advice),
    }.items():
        table = [[n, name, escape(text)] for (name, text), n in counts.most_common(20)]
        body += f"<h2>{title}</h2>\n"
        body += _table(["Submissions", "Function", "What"], table) if table else "<p>None.</p>\n"
    links = [
        [
            f'<a href="{quote(row.page, errors="replace")}">{escape(row.name)}</a>',
            row.total if row.blank else row.marks.total,
            escape(row.notes),
        ]
        for row in rows
    ]
    return _page(
        course.upper(), f"{body}<h2>Submissions</h2>\n{_table(['Name', 'Total', 'Notes'], links)}"
    )
