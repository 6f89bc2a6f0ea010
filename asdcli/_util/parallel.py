"""Running independent tasks, one per core, here or on a Dask cluster."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import joblib
import psutil
from threadpoolctl import threadpool_limits

from asdcli._util.cluster import on_cluster
from asdcli._util.progress import track
from asdcli.params import Compute

Task = TypeVar("Task")
Result = TypeVar("Result")

LOCAL = Compute()
MEMORY_SHARE = 0.6  # of the machine's memory, for all workers together
# For libraries that load, and workers that start, once the tasks are under way.
ENVIRONMENT = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS")},
    # By default glibc returns each large temporary to the system and faults it in again, which
    # can take as long as the arithmetic.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
}
_ONE_AT_A_TIME = threading.Lock()


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    label: str,
    compute: Compute = LOCAL,
    *,
    task_bytes: float = 0,
    threads: bool = False,
) -> Iterator[Result]:
    """Yield `function(task)` for each task, in order. Tasks name files by absolute paths.

    Each task gets one thread, so results don't depend on the number of workers. `task_bytes` is a
    task's peak memory. `threads` suits work that is all NumPy, and saves starting processes.
    """
    if not tasks:
        return
    calls = [partial(function, task) for task in tasks]
    if compute.cluster and not threads:
        with on_cluster(compute.cluster):
            # Inside a partial, arrays aren't scattered to one worker and lost if it dies.
            pool = joblib.Parallel(-1, return_as="generator", batch_size=1)
            yield from track(pool(map(joblib.delayed(_run_remotely), calls)), len(calls), label)
        return
    workers = min(len(tasks), compute.workers or _workers_that_fit(task_bytes))
    with _one_thread():
        backend = "threading" if threads else "loky"
        pool = joblib.Parallel(workers, backend=backend, return_as="generator")
        yield from track(pool(joblib.delayed(call)() for call in calls), len(calls), label)


def _workers_that_fit(task_bytes: float) -> int:
    room = MEMORY_SHARE * psutil.virtual_memory().total
    return max(1, min(joblib.cpu_count(), int(room / max(task_bytes, 1))))


@contextmanager
def _one_thread() -> Iterator[None]:
    before = {name: os.environ[name] for name in ENVIRONMENT if name in os.environ}
    os.environ.update(ENVIRONMENT)
    try:
        with threadpool_limits(1):
            yield
    finally:
        for name in ENVIRONMENT:
            os.environ.pop(name, None)
        os.environ.update(before)


def _run_remotely(call: Callable[[], Result]) -> Result:
    # A Dask worker's threads would share torch's random state.
    with _ONE_AT_A_TIME, _one_thread():
        return call()
