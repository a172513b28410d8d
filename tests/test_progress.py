import sys

import pytest

import lab2
from lab2 import progress


@pytest.mark.parametrize("terminal", [True, False])
def test_a_long_run_shows_progress_to_people_only(monkeypatch, capsys, small, terminal):
    monkeypatch.setattr(progress, "PATIENCE", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    lab2.k_means_segmentation(small, 3)
    lab2.mean_shift_segmentation(small, 30)
    out, err = capsys.readouterr()
    assert out == "" and ("pass 0" in err and "climbing" in err if terminal else err == "")
