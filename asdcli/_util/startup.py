"""Settings of the process that have to be made before the libraries load."""

import atexit
import gc

ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS")}


def collect_less() -> None:
    """Importing makes many objects and no garbage, and none is worth collecting at the exit."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
