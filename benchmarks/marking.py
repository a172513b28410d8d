"""Time `lab2 check` on one typical submission, `lab2 grade` on a class of 150, and `lab2 handin`.

    python benchmarks/marking.py

The class is the right, fragile and wrong variants of `tests/variants.py`, in turn, each zipped,
and each importing what the course's starter file does.
"""

import subprocess
import sys
import tempfile
import time
import zipfile
from itertools import cycle
from pathlib import Path

from lab2.course.courses import COURSES, WRITE_UPS, worked_file

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from variants import FRAGILE, RIGHT, WRONG, edited

STARTER = "import cv2, matplotlib.pyplot, skimage.io, sklearn.neighbors, sklearn.utils._joblib\n"


def seconds(*arguments: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "lab2", *arguments], stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    edits = [*RIGHT.values(), *((v[0], *v[2:]) for v in [*FRAGILE.values(), *WRONG.values()])]
    for course, names in COURSES.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder, out = Path(scratch, "class"), Path(scratch, "out")
            folder.mkdir()
            sources = cycle(edited(*edit) for edit in edits if edit[0] in names)
            for n in range(150):
                with zipfile.ZipFile(folder / f"{n}.zip", "w") as packed:
                    packed.writestr("lab2.py", STARTER + next(sources))
            one, whole = (
                seconds("check", folder / "1.zip"),
                seconds("grade", course, folder, "--out", out),
            )
            rows = len((out / "marks.csv").read_text("utf-8").splitlines()) - 1
            write_up = worked_file(course, WRITE_UPS[course])
            zipped = seconds("handin", course, "me", "--notebook", write_up, "--out", scratch)
            print(
                f"{course}: check {one:.1f} s, grade {whole:.0f} s for {rows} submissions", end=""
            )
            print(f", handin {zipped:.1f} s")


if __name__ == "__main__":
    main()
