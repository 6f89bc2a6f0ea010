"""What the labels in a header say, whichever way they are spelled."""

import re
from collections import defaultdict
from functools import lru_cache

import numpy as np

Header = tuple[str, ...]  # hashable, since thousands of files share one

BACKGROUND = ("0", "background")
NUMBERED = re.compile(r"([^\W\d]*|unnamed:|.*\.cluster)[ _.-]?0*(\d+)(?:\.0+)?")  # ROI_007, V7
FROM_FILE = re.compile(r"(.*?[^\W\d].*?)\.((?:cluster\d+)|[^\W\d].*|\d+[^\W\d].*)")


@lru_cache(maxsize=2**14)
def plain_label(label: str) -> str:
    """Without case, or the ways of writing a bare number: `#007` and `7.0` are `7`."""
    label = label.lstrip("#'").strip().casefold()
    numbered = NUMBERED.fullmatch(label)
    return numbered[2] if numbered and numbered[1] in ("", "unnamed:") else label


@lru_cache(maxsize=256)
def plain_labels(header: Header) -> Header:
    """`Mean_7` is region 7 where every label starts so; `LH_Vis_7` among others is a name."""
    labels = tuple(map(plain_label, header))
    worded = {x: NUMBERED.fullmatch(x) for x in labels if not x.isdigit() and x not in BACKGROUND}
    numbers = {label: match[2] for label, match in worded.items() if match}
    if len(numbers) < len(worded) or len({match[1] for match in worded.values() if match}) > 1:
        return labels
    return tuple(numbers.get(label, label) for label in labels)


@lru_cache(maxsize=256)
def is_counter(header: Header, in_any_order: bool = False) -> bool:
    """Evenly spaced numbers only count columns or seconds; they name no atlas."""
    try:
        numbers = [float(label) for label in plain_labels(header)]
    except ValueError:
        return False
    steps = np.diff(sorted(numbers) if in_any_order else numbers)
    return bool(len(steps) and steps.min() > 0 and steps.max() < 1.2 * steps.min())


@lru_cache(maxsize=64)
def by_atlas_file(header: Header) -> dict[str, dict[int, str]]:
    """CONN calls a region `FILE.LABEL`. These are each file's labels, by their columns."""
    files: dict[str, dict[int, str]] = defaultdict(dict)
    for column, label in enumerate(header):
        if match := FROM_FILE.fullmatch(label):
            files[match[1]][column] = match[2]
    return {file: labels for file, labels in files.items() if len(labels) > 1}
