"""From ABIDE I's files to the shipped bundle and its measurements. No setting is the user's."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from asdcli._util.parallel import LOCAL
from asdcli.atlases.catalogue import built_in
from asdcli.bundle.assemble import assemble
from asdcli.bundle.contents import Bundle
from asdcli.cohort.folds import make_folds
from asdcli.cohort.schema import listed
from asdcli.cohort.table import Cohort
from asdcli.connectivity.views import View
from asdcli.errors import InputError
from asdcli.fitting.dataset import Dataset
from asdcli.inputs import screening
from asdcli.inputs.intake import take_in
from asdcli.inputs.sources import abide1
from asdcli.params import Abide1, Lockbox, Split
from asdcli.shipped import measure
from asdcli.shipped.example import example
from asdcli.shipped.fits import ATLASES, VIEWS, Trainer
from asdcli.shipped.forms import AS_PUBLISHED, FITTED, UNFITTED, Scans

SEED = 0
SOURCE = Abide1(pipeline="cpac", strategy="nofilt_noglobal", quality_checked=False)
KFOLD = Split(
    scheme="kfold",
    folds=5,
    repeats=1,
    test_share=0.2,
    inner_folds=3,
    lockbox=Lockbox(share=0, sites=[], subjects=[]),
)
BY_SITE = KFOLD.model_copy(update={"scheme": "site"})


def read_abide(stores: Path) -> Cohort:
    """Downloads what is missing, and keeps the scans under `stores`."""
    atlases = {name: built_in(name) for name in ATLASES}
    intake, faults = take_in({"first": abide1.roster(SOURCE, ATLASES)}, atlases, stores, LOCAL)
    if faults:
        raise InputError(f"these files can't be used:{listed(faults)}")
    return screening.screen(intake, screening.NO_FILTERS, "abide1", second_is_test=False)


def build(cohort: Cohort, stores: Path) -> tuple[Bundle, dict[str, Any], pd.DataFrame]:
    """The bundle, its measurements and the example scan."""
    table, scans = cohort.table, Scans(stores, cohort.atlases)
    data = Dataset(table, cohort.atlases, scans.features(table, VIEWS, AS_PUBLISHED))
    trainer = Trainer(data, [scans.features(table, VIEWS, form) for form in FITTED.values()])
    kfold, by_site = (make_folds(table, split, SEED) for split in (KFOLD, BY_SITE))
    crossed = measure.held_out(trainer, kfold.outer, scans, {})
    unseen = measure.held_out(trainer, by_site.outer, scans, FITTED | UNFITTED)
    scores = [
        measure.scores(crossed, table, kfold.outer, "kfold"),
        measure.scores(unseen, table, by_site.outer, "site"),
    ]
    fits = [
        replace(model, scores=tuple(score[variant.name] for score in scores), needs_age=variant.age)
        for variant, model in trainer.fit(kfold.final).items()
    ]
    parameters = {
        "seed": SEED,
        "split": KFOLD.model_dump(mode="json"),
        "blind_to": [form._asdict() for form in FITTED.values()],
    }
    bundle = assemble("multiview", fits, parameters, cohort, kfold.final.train, stores)
    measurements = {
        "institutions": len(by_site.outer),
        "female": int((table["sex"] == "female").sum()),
        "preprocessing": measure.preprocessing(unseen),
        "checks": measure.verdicts(bundle, table, scans, SEED),
    }
    pearson = View(ATLASES[0], "pearson")
    correlations = scans.features(table, [pearson], AS_PUBLISHED)[pearson]
    return bundle, measurements, example(correlations, cohort.atlases[pearson.atlas], SEED)
