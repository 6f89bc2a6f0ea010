"""Subjects who lack an atlas. They stay in the cohort, unless a recipe can't do without it."""

from collections.abc import Iterator, Mapping

import pandas as pd

from asdcli.errors import InputError
from asdcli.inputs.filters import Verdict
from asdcli.inputs.intake import Intake
from asdcli.inputs.roster import MISSING_ATLAS

MOST_LOST = 0.1  # share of a cohort that may be left out for lacking an atlas

Needs = Mapping[str, str]  # `first`, `all` or an atlas's name: what needs everyone to have it


def who_has(intake: Intake) -> pd.DataFrame:
    """Positions by atlases and tables of measures."""
    places, scans = intake.table.index, intake.scans
    has = {name: places.isin(scans["position"][scans["atlas"] == name]) for name in intake.atlases}
    has |= {name: ~places.isin(taken.lacking) for name, taken in intake.measures.items()}
    return pd.DataFrame(has, places)


def atlas_verdicts(intake: Intake, needs: Needs, wanted: pd.Series) -> Iterator[Verdict]:
    """`wanted` are the subjects whom no setting leaves out."""
    has = who_has(intake)[list(intake.atlases)]
    wanted = wanted & has.any(axis=1)  # the others' files have a fault
    for key, recipe in needs.items():
        names = {"first": list(has)[:1], "all": list(has)}.get(key, [key] * (key in has))
        lacks = ~has[names].all(axis=1) & wanted
        if lacks.sum() > max(MOST_LOST * wanted.sum(), 1):
            counts = ", ".join(f"{count:,} have {n}" for n, count in has[wanted].sum().items())
            raise InputError(
                f"mixed atlases: of {wanted.sum():,} subjects, {counts}, and {recipe} needs "
                f"everyone to have {' and '.join(names)}. Add the missing files; or, under "
                "data.atlases in params.yaml, put the commonest atlas first or keep only that one; "
                "or train only recipes that let a subject lack an atlas, such as multimodal"
            )
        absent = [", ".join(has.columns[~row & has.columns.isin(names)]) for row in has.to_numpy()]
        yield lacks, MISSING_ATLAS, [f"no file for {own}, which {recipe} needs" for own in absent]
