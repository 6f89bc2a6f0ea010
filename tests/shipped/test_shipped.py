import json

import numpy as np

from asdcli.fitting.dataset import Dataset
from asdcli.predict.choice import SHIPPED
from asdcli.shipped.card import MEASUREMENTS, card
from asdcli.shipped.fits import VARIANTS, VIEWS, Trainer
from tests.conftest import ROOT
from tests.toy import ATLAS, FOLD, SUBJECTS


def trainer(toy, noise_in_test=0.0):
    """Its one other form adds a constant that mimics autism."""
    rng, table = np.random.default_rng(0), toy.cohort.table.copy()
    effect = np.r_[np.ones(10), np.zeros(56)]
    signal = 0.5 * np.outer(table.index % 2, effect)
    features = {view: (rng.normal(size=(SUBJECTS, 66)) + signal).astype("f4") for view in VIEWS}
    for values in features.values():
        values[FOLD.test] += noise_in_test
    if noise_in_test:
        table.loc[FOLD.test, "diagnosis"] = "case"
    other = {
        view: values + np.float32(effect * (np.arange(66) < 5)) for view, values in features.items()
    }
    return Trainer(Dataset(table, {"cc200": ATLAS, "ho": ATLAS}, features), [other])


def test_the_weights_ignore_the_other_forms_mean_shift(toy):
    fitting, bare = trainer(toy), VARIANTS[3]
    model, table = fitting.fit(FOLD)[bare], fitting.data.blind(FOLD.train)
    before, after = (
        model.score({view: form[view][FOLD.train] for view in VIEWS}, table)
        for form in (fitting.data.features, *fitting.other_forms)
    )
    assert before.std() > 0.1 and abs(after.mean() - before.mean()) < 1e-4


def test_test_subjects_change_no_fit(toy):
    first, second = (trainer(toy, noise).fit(FOLD) for noise in (0.0, 3.0))
    for variant in VARIANTS:
        assert first[variant].calibration == second[variant].calibration
        np.testing.assert_equal(first[variant].state, second[variant].state)


def test_the_card_describes_the_shipped_model():
    assert (ROOT / "docs/model-card.md").read_text("utf-8") == card(SHIPPED)


def test_preprocessing_moves_the_share_of_autism_calls_by_under_five_points():
    measured = json.loads((SHIPPED / MEASUREMENTS).read_text())["preprocessing"]
    assert list(measured) == [variant.name for variant in VARIANTS]
    for forms in measured.values():
        assert all(
            abs(f["called"] - forms["As published"]["called"]) < 0.05 for f in forms.values()
        )
