"""Which training site a scan is from, if any."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from asdcli.bundle.contents import Bundle, adjusted_sites
from asdcli.errors import InputError
from asdcli.model.fitted import Model

TESTED_ELSEWHERE = ("site", "external")  # schemes
CLOSE = 0.8  # difflib's ratio
LOOKALIKES = str.maketrans("oil", "011")
WORD = re.compile(r"\d+|[A-Z]{2,}(?![a-z])|[^\W\d_][^\W\d_A-Z]*")


@dataclass(frozen=True, eq=False)
class Sites:
    names: tuple[str, ...]  # of the training sites
    adjusted: tuple[str, ...]  # those that change a score

    @classmethod
    def of(cls, bundle: Bundle) -> Sites:
        adjusted = tuple(adjusted_sites(bundle.models[0]))
        return cls(bundle.data.site_names or adjusted, adjusted)

    def find(self, given: str | None) -> str | None:
        """The training site in any letter case and punctuation, or None for a new or unstated one.

        A near miss is refused, since as a new site it would go unadjusted.
        """
        if given is None or given in self.names:
            return given
        same = [name for name in self.names if _joined(name) == _joined(given)]
        if len(same) == 1:
            return same[0]
        if close := same or [name for name in self.adjusted if _is_near_miss(given, name)]:
            raise InputError(
                f"unknown site {given!r}; did you mean {' or '.join(map(repr, close))}? If it is "
                "a new site, leave it unstated or give it a name unlike the training sites'"
            )
        return None

    def cautions(self, model: Model, given: str | None) -> Iterator[str]:
        """For a scan that is from no training site."""
        if given and self.adjusted:
            yield f"{given} is not a training site, so the scan was not adjusted for its site"
        if not any(score.scheme in TESTED_ELSEWHERE for score in model.scores):
            where = "a new site" if given and self.names else "a site that may be new to it"
            hint = ". For a scan from a training site, give --site" * (
                not given and bool(self.names)
            )
            yield (
                f"the model was never tested at an unseen site, so its threshold is untested at "
                f"{where}, where it may give nearly everyone the same call{hint}"
            )


def _words(name: str) -> list[str]:
    return [str(int(w[:99])) if w.isdecimal() else w.casefold() for w in WORD.findall(name)]


def _joined(name: str) -> str:
    return "".join(_words(name)) or name


def _is_near_miss(given: str, name: str) -> bool:
    """By the words that the two don't share. `Site C` and `UCLA_3` are new ones of a series."""
    own, other = (
        [word for word in _words(first) if word not in _words(second)]
        for first, second in ((given, name), (name, given))
    )
    if not own or not other:
        return not own and bool(_words(given))  # UCLA for UCLA_1, but not NYU_2 for NYU
    if all(map(str.isdecimal, own)) or all(len(w) == 1 and w.isalpha() for w in own + other):
        return False
    if len(own) == 1 and any(
        own[0].translate(LOOKALIKES).lstrip("0") == w.lstrip("0") for w in other
    ):
        return True
    first, second = "".join(own), "".join(other)
    one_off = (
        len(first) == len(second) > 2 and sum(map(str.__ne__, first, second, strict=True)) == 1
    )
    scrambled = sorted(first) == sorted(second)
    return one_off or scrambled or SequenceMatcher(None, first, second).ratio() >= CLOSE
