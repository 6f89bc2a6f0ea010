from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from asdcli.bundle.load import load
from asdcli.bundle.save import save
from tests.toy import HARMONIZE, phenotypes, series


@pytest.fixture(scope="session")
def linear(toy):
    job = toy.job(classifier="ridge", steps=[HARMONIZE, "normalize"], settings={"age_functions": 3})
    return toy.bundle(toy.folder / "linear", job)


def edited(source, target, data=None, **fit):
    """A copy of a bundle, with other facts about its training or its fit."""
    bundle = load(source)
    models = (replace(bundle.models[0], **fit),)
    save(replace(bundle, data=bundle.data.model_copy(update=data), models=models), Path(target))
    return Path(target)


def write_cohort(numbers, **columns):
    Path("cohort").mkdir()
    rows = [
        {"subject": f"s{n}", "diagnosis": ["control", "autism"][n % 2], **phenotypes(n)}
        for n in numbers
    ]
    pd.DataFrame(rows).assign(**columns).to_csv("cohort/participants.csv", index=False)
    for number in numbers:
        np.save(f"cohort/s{number}_toy.npy", series(number))
