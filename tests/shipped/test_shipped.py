import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from asdcli import params
from asdcli._util.ranking import auc
from asdcli.atlases.edges import to_matrices
from asdcli.cohort.scans import Scan
from asdcli.connectivity.series import Context, after
from asdcli.connectivity.views import edges
from asdcli.inputs.sources.simulated import write_cohort
from asdcli.model import recipes
from asdcli.predict.choice import SHIPPED
from asdcli.shipped import mapped
from asdcli.shipped.build import build
from asdcli.shipped.card import card
from asdcli.shipped.measure import FORMS, PUBLISHED
from asdcli.shipped.parts import Part, abide
from tests.cohorts import people
from tests.conftest import ROOT

UNSEEN_FORM = ("gsr_median", "butterworth_filter")


def probabilities(shipped, scans, form=()):
    """By the model that has least to go on: Harvard-Oxford, with no TR and no age."""
    model, context = shipped.bundle.models[11], Context(2.0, shipped.bundle.atlases["ho"])
    (view,) = model.views
    source = {view: np.array([edges(after(form, scan, context), view) for scan in scans])}
    return model.probability(model.score(source, people(len(scans), age=np.nan)))


def test_the_card_describes_the_shipped_model():
    assert (ROOT / "docs/model-card.md").read_text("utf-8") == card(SHIPPED)


def test_the_shipped_model_is_the_built_in_recipe(shipped):
    models = shipped.bundle.models
    for part, model in zip(abide(), (models[0], models[-2]), strict=False):
        settings = params.Params(recipes={part.recipe: part.changes})
        assert model.recipe == recipes.resolve(settings, part.recipe)
    tolerant = [model.atlases for model in models if model.tolerates_preprocessing]
    assert len(tolerant) == 14 and {name for names in tolerant for name in names} == {"cc200", "ho"}


def test_it_ranks_real_scans_and_keeps_its_share_of_calls_under_other_preprocessing(
    shipped, shared
):
    decode = runpy.run_path(str(shared / "abide1/unpack"))["decode"]
    table = pd.read_csv(shared / "abide1/Phenotypic_V1_0b_preprocessed1.csv", index_col="FILE_ID")
    with np.load(shared / "abide1/packed/ho_nyu.npz") as pack:
        ids = [key.removesuffix("/bytes") for key in pack.files if key.endswith("/bytes")]
        scans = [Scan(decode(pack[f"{name}/bytes"], pack[f"{name}/step"])) for name in ids]
    published = probabilities(shipped, scans)
    assert auc((table["DX_GROUP"][ids] == 1).to_numpy(), published) > 0.9  # it trained on them
    for form in (("gsr_voxels",), UNSEEN_FORM):
        called = probabilities(shipped, scans, form) > 0.5
        assert called.mean() == pytest.approx((published > 0.5).mean(), abs=0.05)


def test_simulated_scans_keep_their_probabilities_under_other_preprocessing(shipped):
    rng = np.random.default_rng(0)
    mean = to_matrices(np.nan_to_num(shipped.bundle.references["ho"].mean).astype(float), 1.3)
    noise = rng.normal(size=(60, 200, len(mean))) @ np.linalg.cholesky(mean + 0.5).T
    scans = [Scan(lfilter([1], [1, -0.5], each, axis=0)) for each in noise]
    before, later = (probabilities(shipped, scans, form) for form in ((), UNSEEN_FORM))
    assert 0.25 < before.mean() < 0.75 and before.std() > 0.03
    assert later.mean() == pytest.approx(before.mean(), abs=0.1)
    assert np.corrcoef(before, later)[0, 1] > 0.4


def test_the_build_scores_every_model_on_held_out_subjects_and_institutions(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 1)
    monkeypatch.setattr(mapped, "OTHERS", ("schaefer100",))
    monkeypatch.setattr("asdcli.connectivity.views.MAPPED_FORMS", [("via_aal",)])
    simulated = {"subjects": 48, "sites": 4, "effect": 3}
    write_cohort(params.Simulated(**simulated), Path("scans").resolve())
    data = {"simulated": simulated, "atlases": {"ho": None}}
    further = replace(
        abide()[2][0],
        name="cc200",
        data={"source": "folder", "path": "scans", "atlases": {"cc200": None}},
        scans=(Path("scans").resolve(), "*cc200.1D"),
    )
    parts = Part("main", "portable", data), Part("mapped", "any_atlas", data), [further]
    bundle, measured, scan = build(Path("work").resolve(), *parts)
    assert [model.atlases[0] for model in bundle.models[4:]] == ["cc200", "cc200", "ho", "ho"]
    assert list(measured["mapped"]) == ["cc200", "schaefer100"]
    stand_in = measured["mapped"]["cc200"]["models"]["ho"]
    assert f"cc200 scored AUC {stand_in['auc']:.2f}" in bundle.models[-1].scores[0].note
    assert list(measured["preprocessing"]) == ["ho, TR, age", "ho, TR", "ho, age", "ho"]
    for model, forms in zip(bundle.models, measured["preprocessing"].values(), strict=False):
        assert [score.scheme for score in model.scores] == ["kfold", "site"]
        assert model.scores[1].metrics["auc"] == pytest.approx(forms[PUBLISHED]["auc"], abs=1e-3)
        assert list(forms) == list(FORMS)
    assert measured["checks"]["Noise"]["ho"]["pattern"] == 10 and scan.shape == (150, 111)
