"""Handing a stage to the standby process. This runs ahead of every stage, so it imports little."""

import hashlib
import os
import signal
import socket
import struct
import sys
from contextlib import suppress
from pathlib import Path

from asdcli._util import layout

TOKEN = layout.CHECKPOINTS / ".standby"  # new for each run, so that none gets an earlier one's code
STREAMS = [0, 1, 2]
STATUS = struct.Struct("i")
TIDYING_SECONDS = 5.0


def is_possible() -> bool:
    """Only Linux forks safely, and only under DVC do more stages follow."""
    return sys.platform == "linux" and "DVC_ROOT" in os.environ


def driver() -> int:
    """DVC's process: the parent, or its parent if that is a shell with just this command."""
    parent = Path("/proc", str(os.getppid()))
    command = os.fsdecode((parent / "cmdline").read_bytes().rstrip(b"\0").rpartition(b"\0")[2])
    if command.split() != sys.orig_argv:
        return os.getppid()
    return int((parent / "stat").read_bytes().rpartition(b")")[2].split()[1])


def address() -> str:
    """One that only a process like this one arrives at: a copy must behave as the stage would."""
    given = Path("/proc/self/environ").read_bytes().split(b"\0")  # libraries change `os.environ`
    environment = sorted(entry for entry in given if not entry.startswith(b"DVC_STAGE="))
    edited = max(path.stat().st_mtime_ns for path in layout.RESOURCES.parent.rglob("*.py"))
    python = sys.executable, sys.orig_argv[: -len(sys.argv)], edited
    limits = [Path("/proc/self", name).read_bytes() for name in ("limits", "cgroup")]
    share = os.sched_getaffinity(0), os.nice(0)
    alike = TOKEN.read_bytes(), driver(), Path.cwd(), environment
    return "\0asdcli-" + hashlib.sha256(ascii((alike, python, limits, share)).encode()).hexdigest()


def is_own(connection: socket.socket) -> bool:
    """Whether the other end belongs to this user."""
    credentials = struct.Struct("iII")
    found = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, credentials.size)
    return bool(credentials.unpack(found)[1] == os.geteuid())


def handed_over(arguments: list[str]) -> int | None:
    """The stage's exit status, negative for a signal. None if no standby process took it."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection:
        try:
            connection.connect(address())
            if not is_own(connection):
                return None
            socket.send_fds(connection, [b"\0".join(map(os.fsencode, arguments))], STREAMS)
            if not connection.recv(1):
                return None
        except OSError:
            return None
        try:
            answer = connection.recv(STATUS.size)
        except KeyboardInterrupt:  # Ctrl-C reached the copy too. Hanging up would kill it
            connection.settimeout(TIDYING_SECONDS)
            with suppress(TimeoutError, KeyboardInterrupt):
                connection.recv(STATUS.size)
            return -signal.SIGINT
        return STATUS.unpack(answer)[0] if answer else -signal.SIGKILL
