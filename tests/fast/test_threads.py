import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab2._fast import threads


def test_an_interrupt_stops_the_other_threads(monkeypatch):
    pool, done, helping = ThreadPoolExecutor(1), [], threading.Event()
    monkeypatch.setattr(threads, "CORES", 2)
    monkeypatch.setattr(threads, "_pool", lambda process: pool)

    def job(item):
        if threading.current_thread() is threading.main_thread():
            assert helping.wait(30)
            raise KeyboardInterrupt  # Ctrl-C reaches only this thread
        helping.set()
        time.sleep(0.005)
        done.append(item)

    with pytest.raises(KeyboardInterrupt):
        threads.in_parallel(job, range(400))
    pool.shutdown()
    assert 0 < len(done) < 300


def test_blocks_cover_everything_once():
    assert threads.blocks(0) == [] and threads.blocks(5, 2, 10) == [slice(0, 5)]
    assert threads.blocks(7, 2, 6) == [slice(0, 3), slice(3, 6), slice(6, 7)]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="only POSIX forks")
def test_a_forked_worker_has_threads_of_its_own():
    script = """if True:
        import os, threading, time
        from lab2._fast import threads
        threads.CORES, meeting = 2, threading.Barrier(2, timeout=20)
        threads.in_parallel(lambda _: meeting.wait(), [1, 2])
        time.sleep(0.1)
        if os.fork():
            os._exit(os.waitstatus_to_exitcode(os.wait()[1]))
        threads.in_parallel(lambda _: meeting.wait(), [1, 2])
    """
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="only Linux has affinity")
def test_only_the_cores_that_the_process_may_use():
    confine = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    script = f"{confine}; from lab2._fast.threads import CORES; print(CORES)"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"1"
