"""One row's result, and the clock."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

SHORT_S = 2  # a call quicker than this is run again, and the median taken
REPEATS = 3


@dataclass(frozen=True)
class Comparison:
    ours_s: float
    peer_s: float
    agrees: bool
    check: str  # what was compared, and how close it came
    method: str  # what was timed, and how the peer was scaled

    def __post_init__(self) -> None:
        object.__setattr__(self, "agrees", bool(self.agrees))  # JSON takes no NumPy bool

    @property
    def ratio(self) -> float:
        return self.peer_s / self.ours_s


def once[Result](call: Callable[[], Result]) -> tuple[Result, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def timed[Result](call: Callable[[], Result]) -> tuple[Result, float]:
    """The call's result and its wall time in seconds."""
    result, seconds = once(call)
    again = [once(call)[1] for _ in range(REPEATS - 1)] if seconds < SHORT_S else []
    return result, statistics.median([seconds, *again])
