import subprocess
import sys

import pytest

import lab2
from lab2 import work


def test_import_loads_no_plotting():
    script = "import sys, lab2; print({'matplotlib', 'ipywidgets', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize("terminal", [True, False])
def test_a_long_run_shows_progress_to_people_only(monkeypatch, capsys, small, terminal):
    monkeypatch.setattr(work, "PATIENCE", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    lab2.k_means_segmentation(small, 3)
    lab2.mean_shift_segmentation(small, 30)
    out, err = capsys.readouterr()
    assert out == "" and ("pass 0" in err and "climbing" in err if terminal else err == "")


def test_an_interrupt_stops_every_thread():
    started = []

    def job(item):
        started.append(item)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        work.in_parallel(job, range(1000))
    assert len(started) <= work.CORES
