"""Progress: a bar on a terminal, and a few plain lines when piped."""

import sys
from collections.abc import Iterable, Iterator

PLAIN_LINES = 5


def track[Item](items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    if sys.stderr.isatty():
        from rich import progress
        from rich.console import Console
        from rich.markup import escape

        yield from progress.track(items, escape(label), total, console=Console(stderr=True))
        return
    stride = max(1, -(-total // PLAIN_LINES))
    for done, item in enumerate(items, start=1):
        yield item
        if done % stride == 0 or done == total:
            print(f"{label}: {done}/{total}", file=sys.stderr, flush=True)
