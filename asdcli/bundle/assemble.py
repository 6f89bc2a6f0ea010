"""Putting final models together with what is known of their training."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from asdcli._util import fingerprint
from asdcli.arrays import Array
from asdcli.bundle.contents import Bundle, TrainingData, adjusted_sites
from asdcli.bundle.reference import OTHER_SITES, Reference
from asdcli.cohort.scans import ScanStore
from asdcli.cohort.table import Cohort
from asdcli.errors import InputError
from asdcli.model.fitted import Model


def assemble(
    name: str,
    models: Sequence[Model],
    parameters: dict[str, Any],
    cohort: Cohort,
    rows: Array,
    scans: Path,
    shared: Path | None = None,
) -> Bundle:
    """`rows` are the cohort's training subjects, and `scans` the folder of its scan stores.

    `shared` is a folder for work that other recipes' bundles can reuse.
    """
    table = cohort.table.iloc[rows]
    atlases = {atlas: cohort.atlases[atlas] for model in models for atlas in model.atlases}
    chains = [chain for model in models for chain in model.chains]
    methods = [models[0].recipe.classifier, *(step for c in chains for step in c.steps)]
    modules = {type(method).__module__ for method in methods}
    sites = table["site"].where(table["site"].isin(adjusted_sites(models[0])), OTHER_SITES)
    with_traits = not all(model.tolerates_preprocessing for model in models)
    marked = table.assign(site=sites)
    key = fingerprint.digest(cohort.fingerprint, rows.tolist(), fingerprint.code(__name__))
    kept = {atlas: shared and shared / f"{atlas}.{key}.reference" for atlas in atlases}
    for stale in shared.glob("*.reference") if shared else ():
        if key not in stale.name:
            stale.unlink(missing_ok=True)
    references = {
        name: Reference.of(ScanStore(scans, name), _having(name, cohort, marked), with_traits, file)
        for name, file in kept.items()
    }
    return Bundle(
        name,
        TrainingData.of(cohort, table),
        parameters | {"training_rows": fingerprint.digest(rows.tolist())},
        fingerprint.versions("asdcli.model.fitted", *modules),
        atlases,
        references,
        tuple(models),
        measures={name: cohort.measures[name] for model in models for name in model.tables},
    )


def _having(atlas: str, cohort: Cohort, table: pd.DataFrame) -> pd.DataFrame:
    if (own := table[~table["subject"].isin(cohort.lacking.get(atlas, []))]).empty:
        raise InputError(f"only subjects in the lockbox have {atlas}: take it out of data.atlases")
    return own
