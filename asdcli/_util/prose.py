"""Phrases that several layers write."""

from collections.abc import Iterable


def listing(items: Iterable[str], last: str = "and") -> str:
    *others, final = items
    return f"{', '.join(others)} {last} {final}" if others else final


def marked(description: str) -> str:
    """A cohort's, so that nobody can miss that it is simulated."""
    return description.replace("simulated", "SIMULATED")
