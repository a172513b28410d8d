"""Mark a whole class: a spreadsheet of marks, a page for each submission, and one for the class."""

import csv
import io
import os
import re
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from ..courses import COURSES, WRITE_UPS, worked_file
from ..stamps import read_write_up, remarks
from . import solution as solutions
from .marks import mark_solution, unmarked
from .pages import Row, class_page, feedback_page, segmentations
from .solution import NotInstalled, Solution
from .submissions import Refused, is_litter, unpacked

WARNING = "This executes the students' code, with your permissions. It is no sandbox."
MAX_WRITE_UP = 50_000_000  # bytes


def _unanswered(course: str, write_up: Path) -> str:
    """Count the answers that a write-up lacks. It earns no marks, so any fault is passed over."""
    with suppress(Exception):
        if write_up.stat().st_size <= MAX_WRITE_UP and (
            n := len(list(remarks(read_write_up(course, write_up))))
        ):
            return f"{write_up.name} lacks {n} answer{'s' * (n > 1)}."
    return ""


def _row(entry: Path, course: str, seconds: float, seed: int) -> Row:
    """Mark one entry. Whatever goes wrong spoils only its own row."""
    name = entry.name if entry.is_dir() else entry.stem
    try:
        with unpacked(entry, course) as file, Solution(file, seconds) as solution:
            copied = file.read_bytes().split() == worked_file(course).read_bytes().split()
            blanks = _unanswered(course, file.with_name(WRITE_UPS[course]))
            marks = mark_solution(solution, file, course, seed)
            remark = f"{'It is the worked solution, unchanged.' * copied} {blanks}".strip()
            return Row(name, marks, remark, segmentations(solution, marks))
    except (Refused, OSError) as error:
        return Row(name, unmarked([course], str(error)))
    except NotInstalled as error:
        return Row(name, unmarked([course], f"NOT MARKED. {error}"), blank=True)
    except Exception as error:
        return Row(
            name, unmarked([course], f"NOT MARKED. The marker failed: {error!r}"), blank=True
        )


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from reading a cell as a formula."""
    return f"'{cell}" if re.match(r"\s*[-=+@]|[\t\r]", cell) else cell


def _table(course: str, rows: list[Row]) -> str:
    file = io.StringIO()
    table = csv.writer(file)
    table.writerow(["submission", *COURSES[course], "total", "notes"])
    for row in rows:
        numbers = [*(verdict.earned for verdict in row.marks.verdicts), row.marks.total]
        cells = ["" if row.blank else f"{number:g}" for number in numbers]
        table.writerow([_as_text(row.name), *cells, _as_text(row.notes)])
    return file.getvalue()


def _page_names(entries: list[Path], rows: list[Row]) -> list[str]:
    """Name each page after its submission, or after the whole entry where two share a name."""
    uses = Counter(row.name.casefold() for row in rows)
    pairs = zip(entries, rows, strict=True)
    names = [row.name if uses[row.name.casefold()] == 1 else entry.name for entry, row in pairs]
    taken: dict[str, str] = {}
    for name in names:
        stem = os.fsencode(name)[:200].decode(errors="ignore")
        options = (f"{stem}{f' ({n})' * (n > 1)}.html" for n in count(1))
        page = next(option for option in options if option.casefold() not in taken)
        taken[page.casefold()] = page
    return list(taken.values())


def _set_aside(out: Path) -> str:
    """Keep an earlier run's results, which the lecturer may have edited."""
    earlier = [
        out / name for name in ("marks.csv", "index.html", "feedback") if (out / name).exists()
    ]
    if not earlier:
        return ""
    spare = next(path for n in count(1) if not (path := out / f"old{n}").exists())
    spare.mkdir()
    for path in earlier:
        path.rename(spare / path.name)
    return f"\nThe earlier results are now in {spare}."


def grade(course: str, folder: Path, out: Path, seconds: float, seed: int) -> str:
    """Mark every entry of `folder`, write the results into `out`, and return a summary."""
    if not folder.is_dir():
        raise NotADirectoryError(f"There is no folder {folder}. If it is a zip, unpack it first.")
    out = out.resolve()
    if out == folder.resolve():
        raise ValueError("--out must not be the folder of submissions. Name another.")
    entries = sorted(p for p in folder.iterdir() if not is_litter(p.name))
    if not (entries := [p for p in entries if p.resolve() not in (out, *out.parents)]):
        raise FileNotFoundError(f"{folder} holds no submission.")
    out.mkdir(parents=True, exist_ok=True)
    print(f"Marking {len(entries)} submissions. {WARNING}", flush=True)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    solutions.stop.clear()
    with ThreadPoolExecutor(cores) as pool:
        jobs = [pool.submit(_row, entry, course, seconds, seed) for entry in entries]
        try:
            for done, job in enumerate(as_completed(jobs), 1):
                row = job.result()
                name = "".join(c if c.isprintable() else "?" for c in row.name)
                print(f"[{done}/{len(jobs)}] {name}: {row.total}", flush=True)
        except KeyboardInterrupt:
            solutions.stop.set()
            pool.shutdown(cancel_futures=True)
            solutions.stop.clear()
            raise
    rows = [job.result() for job in jobs]
    pages = _page_names(entries, rows)
    for i, (row, page, entry) in enumerate(zip(rows, pages, entries, strict=True)):
        which = f"This is {entry.name}. " * (page != f"{row.name}.html")
        rows[i] = replace(row, page=f"feedback/{page}", remark=f"{which}{row.remark}".strip())
    remark = _set_aside(out)
    (out / "feedback").mkdir()
    # The byte order mark tells Excel that it is UTF-8.
    (out / "marks.csv").write_bytes(_table(course, rows).encode("utf-8-sig", "replace"))
    (out / "index.html").write_text(class_page(course, rows, seed), "utf-8", "replace")
    for row in rows:
        (out / row.page).write_text(feedback_page(course, row), "utf-8", "replace")
    summary = f"Wrote {out / 'marks.csv'}, {out / 'index.html'} and the pages in feedback/.{remark}"
    if blanks := Counter(row.marks.problem for row in rows if row.blank):
        raise ValueError("\n".join([summary, *(f"{n} × {why}" for why, n in blanks.items())]))
    return summary
