import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import RFE
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from asdcli import Classifier, Connectivity, InputError, StepTransformer
from tests.toy import FOLD, HARMONIZE, SUBJECTS, phenotypes, series

SERIES = [series(number) for number in range(SUBJECTS)]
FRAME = pd.DataFrame(map(phenotypes, range(SUBJECTS))).assign(series=SERIES)
Y = np.arange(SUBJECTS) % 2


def test_a_pipeline_scores_as_the_recipe_does(toy):
    settings = {"age_functions": 3}
    pipeline = make_pipeline(
        Connectivity("log", band_pass=True),
        StepTransformer("harmonize"),
        StepTransformer("normalize"),
        Classifier("ridge", settings, phenotypes=("sex",)),
    ).fit(FRAME.iloc[FOLD.train], Y[FOLD.train])
    job = toy.job(
        features={"kind": "log", "band_pass": True},
        steps=[HARMONIZE, "normalize"],
        classifier="ridge",
        settings=settings,
        phenotypes=["sex"],
    )
    found = pipeline.decision_function(FRAME.iloc[FOLD.test])
    np.testing.assert_allclose(found, job.run(FOLD).scores, atol=1e-4)
    assert cross_val_score(pipeline, FRAME, Y, cv=3, scoring="roc_auc").mean() > 0.9


def test_they_stand_in_for_scikit_learns_own():
    edges = Connectivity("pearson").fit_transform(SERIES)
    np.testing.assert_allclose(
        edges[0], np.corrcoef(SERIES[0].T)[np.triu_indices(12, 1)], atol=1e-6
    )
    ours = make_pipeline(StepTransformer("rfe", {"keep": 12}), Classifier("linear_svm"))
    theirs = make_pipeline(
        RFE(SVC(kernel="linear"), n_features_to_select=12, step=0.1), SVC(kernel="linear")
    )
    words = np.where(Y, "autism", "control")
    scores = [p.fit(edges, words).decision_function(edges) for p in (ours, theirs)]
    np.testing.assert_allclose(*scores, atol=5e-3)
    assert list(ours.predict(edges)) == list(theirs.predict(edges))


def test_they_can_be_searched_and_calibrated():
    pipeline = make_pipeline(Connectivity(), StepTransformer("normalize"), Classifier())
    grid = {"classifier__settings": [{"alpha": 1e6}, {"alpha": 1}]}
    search = GridSearchCV(pipeline, grid, cv=5).fit(SERIES, Y)
    assert search.best_params_ == {"classifier__settings": {"alpha": 1}}
    calibrated = CalibratedClassifierCV(clone(search.best_estimator_), cv=2).fit(FRAME, Y)
    assert ((calibrated.predict_proba(FRAME)[:, 1] > 0.5) == Y).mean() > 0.9


def test_misuse_is_named():
    gappy = Connectivity().transform([scan * (np.arange(12) != n) for n, scan in enumerate(SERIES)])
    assert np.isnan(gappy).sum() == 12 * 11
    for attempt, cause in [
        (lambda: Classifier().fit(gappy, Y), "fill"),
        (lambda: Classifier("rigde").fit(gappy, Y), "did you mean 'ridge'"),
        (lambda: Classifier("gnn").fit(gappy, Y), "as a recipe"),
        (lambda: StepTransformer("harmonize").fit(gappy, Y), "site"),
        (lambda: StepTransformer("fill").fit(gappy, Y + 1), "1 for autism"),
        (lambda: StepTransformer("fill").fit(gappy).transform(gappy[:, :9]), "66 edges"),
        (lambda: Connectivity(band_pass=True).transform(SERIES), "tr"),
    ]:
        with pytest.raises(InputError, match=cause):
            attempt()
    with pytest.raises(NotFittedError):
        Classifier().predict(gappy)
