"""Workers that are copies of this process, and so have nothing to import or to be sent."""

import ctypes
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from threadpoolctl import threadpool_info

SHARES_PER_WORKER = 16  # many brief calls go out in this many lots
M_TRIM_THRESHOLD, M_MMAP_MAX, PR_SET_PDEATHSIG = -1, -4, 1  # from malloc.h and prctl.h
KEPT_BYTES = 2**30


@dataclass
class _Worker:
    calls: Sequence[Callable[[], Any]] = ()
    is_busy: bool = False
    is_interrupted: bool = False


_worker = _Worker()  # used only in a worker


def can_fork() -> bool:
    """OpenMP's threads and CUDA don't survive a fork. Nor do macOS's own libraries."""
    if sys.platform != "linux" or (
        (torch := sys.modules.get("torch")) and torch.cuda.is_initialized()
    ):
        return False
    return all(
        pool["num_threads"] == 1 for pool in threadpool_info() if pool["user_api"] == "openmp"
    )


def in_forks[Result](calls: Sequence[Callable[[], Result]], workers: int) -> Iterator[Result]:
    """Each call's result, in order."""
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (calls,))
    lot = max(1, len(calls) // (workers * SHARES_PER_WORKER))
    others = set(multiprocessing.active_children())
    results = pool.map(_call, range(len(calls)), chunksize=lot)  # forks now, ahead of any bar
    pids = [child.pid for child in set(multiprocessing.active_children()) - others]

    def collected() -> Iterator[Result]:
        try:
            yield from results
        except BaseException:  # or the error would wait for every fold that has been handed out
            for pid in filter(None, pids):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGUSR1)
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    return collected()


def keep_freed_memory() -> None:
    """glibc hands each large array back to the system, and faulting the next one in can take as
    long as the arithmetic on it."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(M_MMAP_MAX, 0)
        mallopt(M_TRIM_THRESHOLD, KEPT_BYTES)


def end_with_parent() -> None:
    """Or a copy would outlive a killed run."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def _start(calls: Sequence[Callable[[], Any]]) -> None:
    _worker.calls = calls
    signal.signal(signal.SIGUSR1, _interrupt)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as it is in a script's background job
        signal.signal(signal.SIGINT, _interrupt)
    end_with_parent()
    keep_freed_memory()


def _interrupt(*_: object) -> None:
    """Between calls it only takes note: half a result in the pipe would hang the pool."""
    was_interrupted, _worker.is_interrupted = _worker.is_interrupted, True
    if _worker.is_busy and not was_interrupted:
        raise KeyboardInterrupt


def _call(place: int) -> Any:
    try:
        _worker.is_busy = True
        if _worker.is_interrupted:
            raise KeyboardInterrupt
        return _worker.calls[place]()
    finally:
        _worker.is_busy = False
