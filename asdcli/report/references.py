"""What the methods text cites, as a list of references and as BibTeX."""

import re
from pathlib import Path
from typing import Any

from asdcli.params import read_yaml

LIBRARY = Path(__file__).parent / "templates/references.yaml"


class Citations:
    """Collects what the text cites, so that the list of references matches it.

    A reference starts 'Authors (year)'. One that the library lacks is listed as it was given.
    """

    def __init__(self) -> None:
        self.cited: dict[str, str] = {}
        self.library: dict[str, dict[str, Any]] = read_yaml(LIBRARY)

    def __call__(self, sentence: str, *references: str) -> str:
        """End the sentence with the authors and year of each reference."""
        given = {each.partition(")")[0] + ")": each for each in references if each}
        self.cited |= given
        if not given:
            return sentence
        short = "; ".join(key.removesuffix(")").replace(" (", ", ") for key in given)
        stem = sentence.removesuffix(".")
        return (f"{stem[:-1]}; " if stem.endswith(")") else f"{stem} (") + f"{short})."

    def listed(self) -> list[str]:
        return [self._in_full(key) for key in sorted(self.cited)]

    def bibtex(self) -> str:
        return "\n".join(self._entry(key) for key in sorted(self.cited))

    def _in_full(self, key: str) -> str:
        if not (facts := self.library.get(key)):
            return self.cited[key]
        authors = ", ".join(facts["authors"]).replace("others", "et al.")
        parts = (facts.get(name) for name in ("journal", "booktitle", "volume", "pages"))
        place = ", ".join(str(part) for part in parts if part)
        link = f" https://doi.org/{facts['doi']}" if "doi" in facts else ""
        return f"{authors} ({_year(key)}). {facts['title']}. {place}.{link}"

    def _entry(self, key: str) -> str:
        authors = key.partition(" (")[0].replace(" et al.", " and others")
        rest = self.cited[key].removeprefix(key).strip(" ,.")
        facts = dict(self.library.get(key) or {"authors": [authors], "note": rest})
        fields = {"author": " and ".join(facts.pop("authors")), "year": _year(key), **facts}
        if "title" in fields:
            fields["title"] = f"{{{fields['title']}}}"  # keeps its capitals
        kind = "article" if "journal" in facts else "inproceedings" if "title" in facts else "misc"
        name = re.sub("[^a-z]", "", authors.partition(" and ")[0].lower()) + _year(key)
        lines = "".join(f"  {field} = {{{value}}},\n" for field, value in fields.items())
        return f"@{kind}{{{name},\n{lines.replace('–', '--')}}}\n"


def _year(key: str) -> str:
    return key.rpartition("(")[2].removesuffix(")")
