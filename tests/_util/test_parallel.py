import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from asdcli._util import parallel
from tests.projects import ROOT, environment

FRESH = """
import os, sys, time
from asdcli._util.parallel import run_tasks
from asdcli.errors import InputError
from asdcli.params import Compute
def run(function, count):
    return list(run_tasks(function, range(count), "", Compute(workers=2)))
"""


def fresh(code):
    """A process that can fork, as a stage's can and the tests' own may not."""
    command = [sys.executable, "-c", FRESH + code]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=environment(PYTHONPATH=str(ROOT)), **pipes)


def test_workers_give_results_in_order_and_pass_on_an_error():
    out, err = fresh(
        "found = run(lambda n: (n, os.getpid()), 100)\n"
        "print([n for n, _ in found] == [*range(100)], os.getpid() in dict(found).values())\n"
        "def fail(n): raise InputError('named cause')\n"
        "run(fail, 4)"
    ).communicate(timeout=60)
    assert out == "True False\n" and "InputError: named cause" in err


@pytest.mark.skipif(sys.platform != "linux", reason="only there are workers forks")
def test_a_process_whose_threads_have_worked_is_not_copied():
    """Its copies would wait for those threads for ever."""
    code = (
        "import torch; from asdcli._util import gpu, parallel\n"
        "torch.set_num_threads(2); torch.ones(300, 300) @ torch.ones(300, 300)\n"
        "gpu.in_forks = parallel.in_forks = None\n"
        "print(*run_tasks(abs, [-1, -2], '', Compute(workers=2), threads=True, on_gpu=True))"
    )
    assert fresh(code).communicate()[0] == "1 2\n"


@pytest.mark.skipif(sys.platform != "linux", reason="only there are workers forks")
def test_only_threads_of_openmp_and_a_gpu_in_use_prevent_forking():
    out, _ = fresh(
        "import torch; from asdcli._util.forking import can_fork\n"
        "torch.set_num_threads(2); print(can_fork())\n"
        "torch.set_num_threads(1); print(can_fork())\n"
        "torch.cuda.is_initialized = lambda: True; print(can_fork())"
    ).communicate(timeout=60)
    assert out.split() == ["False", "True", "False"]


@pytest.mark.skipif(sys.platform != "linux", reason="only there are workers forks")
def test_an_error_stops_the_other_tasks_and_lets_them_tidy_up():
    out, err = fresh(
        "def task(n):\n"
        "    while n == 0 and not os.path.exists('begun'): time.sleep(0.01)\n"
        "    if n == 0: raise InputError('named cause')\n"
        "    try: open('begun', 'w').close(); time.sleep(600)\n"
        "    finally: print('tidied')\n"
        "run(task, 10)"
    ).communicate(timeout=60)
    assert "tidied" in out and "InputError: named cause" in err


def test_a_worker_that_dies_ends_the_run():
    process = fresh("run(lambda n: os._exit(9), 2)")
    assert "terminated" in process.communicate(timeout=60)[1] and process.returncode == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only there are workers forks")
def test_workers_end_with_a_run_that_is_killed():
    with fresh(
        "run(lambda n: (os.write(1, b'%d\\n' % os.getpid()), time.sleep(60)), 2)"
    ) as process:
        workers = [psutil.Process(int(process.stdout.readline())) for _ in range(2)]
        os.kill(process.pid, signal.SIGKILL)
        start = time.monotonic()
        process.stdout.read()  # ends when the last of them lets go of the pipe
    assert time.monotonic() - start < 30, workers


@pytest.mark.parametrize(
    ("cores", "tasks", "gigabytes", "workers"),
    [(2, 5, 0, 3), (2, 6, 0, 2), (2, 51, 0, 2), (1, 2, 0, 1), (2, 5, 4, 2), (2, 5, 9, 1)],
)
def test_workers_leave_no_core_idle_as_far_as_memory_allows(
    monkeypatch, cores, tasks, gigabytes, workers
):
    monkeypatch.setattr(parallel.joblib, "cpu_count", lambda: cores)
    monkeypatch.setattr(parallel, "MEMORY_SHARE", 14e9 / psutil.virtual_memory().total)
    assert parallel._workers_for(tasks, gigabytes * 1e9) == workers
