"""The standby process. It stays in DVC's process group, and ends when DVC does."""

import gc
import multiprocessing
import os
import signal
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import wait

import psutil

from asdcli._util.forking import end_with_parent
from asdcli._util.standby.client import STATUS, STREAMS, TOKEN, address, driver, is_own

LONGEST_WAIT = 3600.0  # seconds from one stage to the next, since DVC may be a part of a notebook
PULSE = 0.1  # seconds between looks at whether it is still there
LOWEST_PRIORITY = 19
MOST_BYTES = 4096  # of a stage's arguments

Stage = Callable[..., None]


def start(stage: Stage, preparations: Iterable[Callable[[], object]]) -> None:
    """From now on `stage` runs on request, with those of the preparations that are done."""
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    with listener, suppress(OSError, psutil.Error):  # the stages can do without
        TOKEN.parent.mkdir(exist_ok=True)
        TOKEN.write_text(token := uuid.uuid4().hex)
        listener.bind(address())
        listener.listen()
        listener.setblocking(False)  # for a moment, two processes answer it
        _in_copy(_Standby(listener, stage, psutil.Process(driver()), token, preparations).run)


def _in_copy(work: Callable[[], None]) -> int:
    if not (pid := os.fork()):
        try:
            work()
        finally:
            os._exit(0)
    return pid


@dataclass(frozen=True)
class _Standby:
    listener: socket.socket
    stage: Stage
    driver: psutil.Process
    token: str
    preparations: Iterable[Callable[[], object]]

    def run(self) -> None:
        _attach([os.open(os.devnull, os.O_RDWR) for _ in STREAMS])  # or DVC's pipes wouldn't end
        for prepare in self.preparations:
            # No stage waits for an import: a copy does it, and then takes this process's place.
            prepared, preparing = os.pipe()
            if successor := os.fork():
                os.close(preparing)
                if not self._serve(prepared):
                    os.kill(successor, signal.SIGKILL)
                return
            _on_an_idle_core(prepare)
            os.close(prepared)
            os.close(preparing)
        self._serve()

    def _serve(self, *relief: int) -> bool:
        """Until `relief` can be read, and then True, or until the run is over."""
        gc.freeze()  # a collection would touch, and so copy, every page
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        last = time.monotonic()
        while self._is_wanted() and time.monotonic() < last + LONGEST_WAIT:
            if set(ready := wait([self.listener, *relief], PULSE)) & set(relief):
                return True
            if ready:
                last = time.monotonic()
                with suppress(BlockingIOError), self.listener.accept()[0] as connection:
                    if is_own(connection):
                        _in_copy(lambda: self._attend(connection))
        return False

    def _is_wanted(self) -> bool:
        """One DVC process may run many experiments, each with a standby process of its own."""
        with suppress(OSError, psutil.Error):
            is_there = self.driver.is_running() and self.driver.status() != psutil.STATUS_ZOMBIE
            return is_there and TOKEN.read_text() == self.token
        return False

    def _attend(self, connection: socket.socket) -> None:
        """Run one stage, which ends if the command that stands for it is killed."""
        self.listener.close()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        message, streams, *_ = socket.recv_fds(connection, MOST_BYTES, len(STREAMS))
        _attach(streams)

        def run() -> None:
            connection.close()
            end_with_parent()
            self.stage(*map(os.fsdecode, message.split(b"\0")))

        connection.send(b"1")
        (copy := multiprocessing.get_context("fork").Process(target=run, name="stage")).start()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if connection not in wait([connection, copy.sentinel]):
            copy.join()
            connection.send(STATUS.pack(copy.exitcode))


def _on_an_idle_core(prepare: Callable[[], object]) -> None:
    """A priority can't be raised again, but on Linux each thread has its own."""

    def humbly() -> None:
        with suppress(Exception):  # the stage that needs it will say what is wrong
            os.nice(LOWEST_PRIORITY)
            prepare()

    (thread := threading.Thread(target=humbly)).start()
    thread.join()


def _attach(streams: list[int]) -> None:
    for stream, place in zip(streams, STREAMS, strict=True):
        os.dup2(stream, place)
        os.close(stream)
