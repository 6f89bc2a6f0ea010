"""Running independent tasks, one per core, here or on a Dask cluster."""

import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import joblib
import psutil
from threadpoolctl import threadpool_limits

from asdcli._util import gpu
from asdcli._util.cluster import on_cluster
from asdcli._util.forking import can_fork, in_forks
from asdcli._util.progress import track
from asdcli._util.startup import ONE_THREAD
from asdcli.params import Compute

LOCAL = Compute()
MEMORY_SHARE = 0.6  # of the machine's memory, for all workers together
FORK_SECONDS, SPAWN_SECONDS = 0.2, 2.0  # less work than this is done before workers would pay
_ONE_AT_A_TIME = threading.Lock()


def run_tasks[Task, Result](
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    label: str,
    compute: Compute = LOCAL,
    *,
    task_bytes: float = 0,
    threads: bool = False,
    seconds: float = math.inf,
    on_gpu: bool = False,
) -> Iterator[Result]:
    """Yield `function(task)` for each task, in order. Tasks name files by absolute paths.

    Each task gets one thread, so results don't depend on the number of workers. `task_bytes` is a
    task's peak memory. `threads` suits work that is all NumPy: it stays on this machine, and where
    workers can't be forked it saves starting them.
    `seconds` is a guess at the whole work, where it may be too little to share out.
    With `on_gpu`, tasks get the card that `compute.device` allows, as many at once as it holds.
    """
    if not tasks:
        return
    calls = [partial(function, task) for task in tasks]
    with_gpu = [partial(gpu.lent, compute.device, call) for call in calls]
    if compute.cluster and not threads:
        calls = with_gpu if on_gpu else calls
        with on_cluster(compute.cluster):
            # Inside a partial, arrays aren't scattered to one worker and lost if it dies.
            pool = joblib.Parallel(-1, return_as="generator", batch_size=1)
            yield from track(pool(map(joblib.delayed(_run_remotely), calls)), len(calls), label)
        return
    workers = min(len(tasks), compute.workers or _workers_for(len(tasks), task_bytes))
    forks = workers > 1 and can_fork()  # asked first, since one thread hides those that exist
    with _one_thread():
        if on_gpu and (seats := gpu.seats(compute.device, task_bytes, forks)):
            calls, workers = with_gpu, min(workers, seats)
        results: Iterator[Result]
        if workers == 1 or seconds < (FORK_SECONDS if forks else SPAWN_SECONDS):
            results = (call() for call in calls)
        elif forks:
            results = in_forks(calls, workers)
        else:
            backend = "threading" if threads else "loky"
            pool = joblib.Parallel(workers, backend=backend, return_as="generator")
            results = pool(joblib.delayed(call)() for call in calls)
        yield from track(results, len(calls), label)


def _workers_for(tasks: int, task_bytes: float) -> int:
    """One a core, or a few more where that saves a last round with idle cores.

    Five folds on two cores take three rounds. Three at once and then two take two and a half.
    """
    cores, room = joblib.cpu_count(), MEMORY_SHARE * psutil.virtual_memory().total
    rounds = max(tasks // cores, 1)
    evenly = -(-tasks // rounds) if rounds < 3 and cores > 1 else cores
    if evenly * task_bytes <= room / 2:
        return evenly
    return max(1, min(cores, int(room / task_bytes)))


@contextmanager
def _one_thread() -> Iterator[None]:
    """Also for libraries that load, and workers that start, once the tasks are under way."""
    before = {name: os.environ[name] for name in ONE_THREAD if name in os.environ}
    os.environ.update(ONE_THREAD)
    try:
        with threadpool_limits(1):
            yield
    finally:
        for name in ONE_THREAD:
            os.environ.pop(name, None)
        os.environ.update(before)


def _run_remotely[Result](call: Callable[[], Result]) -> Result:
    # A Dask worker's threads would share torch's random state.
    with _ONE_AT_A_TIME, _one_thread():
        return call()
