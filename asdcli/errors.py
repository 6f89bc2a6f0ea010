"""Faults in what the user gave, as opposed to bugs."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager

USER_FAULT = 2


class InputError(ValueError):
    """A `ValueError` for a fault in your files or settings. It names the cause and any remedy."""


@contextmanager
def reported() -> Iterator[None]:
    """End the program with a message and no traceback on bad input or a failing disk."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name the terminal can't show
    try:
        yield
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(USER_FAULT) from None
