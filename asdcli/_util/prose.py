"""Lists in sentences."""

from collections.abc import Iterable


def listing(items: Iterable[str], last: str = "and") -> str:
    *others, final = items
    return f"{', '.join(others)} {last} {final}" if others else final
