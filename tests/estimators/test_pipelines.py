import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from asdcli import Classifier, Connectivity, InputError, StepTransformer
from tests.toy import FOLD, HARMONIZE, SUBJECTS, phenotypes, series

SERIES = [series(number) for number in range(SUBJECTS)]
FRAME = pd.DataFrame(map(phenotypes, range(SUBJECTS))).assign(series=SERIES)
Y = np.arange(SUBJECTS) % 2
EDGES = Connectivity().transform(FRAME)


@pytest.mark.parametrize(
    ("kind", "band_pass"), [("log", True), ("log", "both"), ("tangent", "both")]
)
def test_a_pipeline_scores_as_the_recipe_does(toy, kind, band_pass):
    settings = {"age_functions": 3}
    pipeline = make_pipeline(
        Connectivity(kind, band_pass),
        StepTransformer("tangent") if kind == "tangent" else "passthrough",
        StepTransformer("harmonize"),
        StepTransformer("normalize"),
        Classifier("ridge", settings, phenotypes=("sex",)),
    ).fit(FRAME.iloc[FOLD.train], Y[FOLD.train])
    job = toy.job(
        features={"kind": kind, "band_pass": band_pass},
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
    for key, values in {
        "classifier__alpha": np.array([1e6, 1]),
        "classifier__settings__alpha": [1e6, 1],
        "classifier__settings": [{"alpha": 1e6}, {"alpha": 1}],
    }.items():
        search = GridSearchCV(pipeline, {key: values}, cv=5).fit(SERIES, Y)
        assert search.best_index_ == 1
    assert pipeline[-1].settings is None and pipeline.get_params()["classifier__alpha"] == 1
    calibrated = CalibratedClassifierCV(clone(search.best_estimator_), cv=2).fit(FRAME, Y)
    assert ((calibrated.predict_proba(FRAME)[:, 1] > 0.5) == Y).mean() > 0.9


@pytest.mark.parametrize("steps", [[], ["harmonize"], ["motion", "normalize"]])
def test_an_estimator_that_is_not_ours_gets_the_edges_alone(steps):
    telling = FRAME.assign(age=10 + 20 * Y, motion=np.arange(SUBJECTS) / 50, diagnosis=Y, ados=Y)
    pipeline = make_pipeline(Connectivity(), *map(StepTransformer, steps), LogisticRegression())
    assert pipeline.fit(telling, Y)[-1].coef_.shape == (1, 66)
    assert list(pipeline[-1].feature_names_in_) == list(pipeline[:-1].get_feature_names_out())
    assert "diagnosis" not in pipeline[:-1].transform(telling).index.names


def test_phenotypes_follow_their_rows_through_searches_and_calibration():
    """Only sex tells the classes apart, and it is coded in numbers."""
    frame = FRAME.assign(sex=np.arange(SUBJECTS) // 2 % 2 + 1).sample(frac=1, random_state=0)
    y = frame["sex"] == 2
    classifier = Classifier("logistic", phenotypes=("sex",))
    pipeline = make_pipeline(Connectivity(), StepTransformer("harmonize"), classifier)
    search = GridSearchCV(pipeline, {"classifier__C": [1, 10]}, cv=2)
    assert cross_val_score(CalibratedClassifierCV(search, cv=2), frame, y, cv=2).min() == 1
    edges = Connectivity().transform(frame)
    assert cross_val_score(classifier, edges, y, cv=2).min() == 1
    assert list(edges.index.get_level_values(0)) == list(frame.index)


def test_phenotypes_pass_a_foreign_step_that_keeps_frames_and_their_loss_is_refused():
    last = Classifier("ridge", {"age_functions": 3})
    pipeline = make_pipeline(Connectivity(), StandardScaler(), last)
    with pytest.raises(InputError, match=r"`age`.*set_output"):
        pipeline.fit(FRAME, Y)
    pipeline.set_output(transform="pandas").fit(FRAME, Y)
    older = pipeline.decision_function(FRAME.assign(age=40))
    assert np.abs(older - pipeline.decision_function(FRAME)).max() > 0.01


def test_phenotypes_in_a_frames_columns_are_no_edges():
    beside = EDGES.reset_index(["site", "age", "sex", "tr"])
    found = StepTransformer("harmonize").fit_transform(beside)
    np.testing.assert_array_equal(found, StepTransformer("harmonize").fit_transform(EDGES))


def test_a_column_of_ones_own_can_be_a_phenotype_and_a_covariate():
    frame = FRAME.assign(medicated=np.where(np.arange(SUBJECTS) % 3, "no", "yes"))
    step = StepTransformer("harmonize", {"covariates": ["medicated"]})
    pipeline = make_pipeline(Connectivity(), step, Classifier("logistic", phenotypes=["medicated"]))
    assert cross_val_score(pipeline, frame, frame["medicated"], cv=2).min() == 1


def test_a_score_can_be_regressed():
    severity = Y + np.random.default_rng(0).normal(0, 0.1, SUBJECTS)
    steps = map(StepTransformer, ["harmonize", "normalize"])
    pipeline = make_pipeline(Connectivity(), *steps, Ridge())
    assert cross_val_score(pipeline, FRAME, severity, cv=3).mean() > 0.4


@pytest.mark.parametrize("name", ["ridge", "logistic", "linear_svm"])
def test_weights_give_the_scores_and_name_the_planted_edge(name):
    pipeline = make_pipeline(Connectivity(), StepTransformer("rfe", {"keep": 9}), Classifier(name))
    model, kept = pipeline.fit(SERIES, Y + 1)[-1], pipeline[:-1].transform(SERIES)
    expected = kept @ model.coef_[0] + model.intercept_
    np.testing.assert_allclose(pipeline.decision_function(SERIES), expected, atol=1e-5)
    assert pipeline[:-1].get_feature_names_out()[model.coef_.argmax()] == "edge_0_4"
    assert not hasattr(Classifier("rbf_svm").fit(kept, Y), "coef_")


def test_both_views_are_given_and_each_has_its_own_components():
    both = Connectivity(band_pass="both", tr=2).transform(SERIES)
    each = [Connectivity(band_pass=band, tr=2).transform(SERIES) for band in (False, True)]
    np.testing.assert_array_equal(both, np.hstack(each))
    reduced = StepTransformer("pca", {"components": 1}).fit_transform(both)
    assert list(reduced) == ["raw__pca0", "band__pca0"]


def test_censored_volumes_are_no_data_and_a_matrix_is_no_series():
    raw = SERIES[0] + 100
    zeros, gaps = (np.where(np.arange(90)[:, None] % 7, raw, blank) for blank in (0, np.nan))
    matrix = np.corrcoef(raw[np.arange(90) % 7 > 0].T)
    found = Connectivity("pearson").transform([zeros, gaps, matrix])
    np.testing.assert_allclose(found, [matrix[np.triu_indices(12, 1)]] * 3, atol=1e-5)


def test_misuse_is_named():
    gappy = Connectivity().transform([scan * (np.arange(12) != n) for n, scan in enumerate(SERIES)])
    assert np.isnan(gappy).sum() == 12 * 11
    keeping_sex = StepTransformer("harmonize", {"covariates": ["sex"]})
    for attempt, cause in [
        (lambda: Classifier().fit(gappy, Y), "fill"),
        (lambda: Classifier("rigde").fit(gappy, Y), "did you mean 'ridge'"),
        (lambda: Classifier("gnn").fit(gappy, Y), "as a recipe"),
        (lambda: StepTransformer("harmonize").fit(gappy, Y), "site"),
        (
            lambda: StepTransformer("harmonize", {"fit_on": "controls"}).fit(EDGES, Y + 1),
            "controls",
        ),
        (lambda: StepTransformer("rfe").fit(EDGES, FRAME["age"]), "two classes"),
        (lambda: StepTransformer("tangent").fit(EDGES.iloc[:, :50]), "all edges of one view"),
        (
            lambda: StepTransformer("harmonize").fit(EDGES).transform(EDGES.reset_index(drop=True)),
            "site",
        ),
        (lambda: Classifier(phenotypes=("fiq",)).fit(EDGES, Y), "`fiq`"),
        (lambda: Classifier(phenotypes=("diagnosis",)).fit(EDGES, Y), "can't be a phenotype"),
        (lambda: StepTransformer("tolerate").fit(EDGES), "as a recipe"),
        (lambda: keeping_sex.fit(EDGES.reset_index("sex").assign(sex="M")), "unknown sex 'M'"),
        (lambda: Classifier().fit(FRAME, Y), "Connectivity"),
        (lambda: Classifier().set_params(alhpa=1), "did you mean 'alpha'"),
        (lambda: Connectivity(band_pass="off").transform(SERIES), "True, False or 'both'"),
        (lambda: StepTransformer("fill").fit(gappy).transform(gappy[:, :9]), "66 features"),
        (lambda: Connectivity(band_pass=True).transform(SERIES), "tr"),
    ]:
        with pytest.raises(InputError, match=cause):
            attempt()
    with pytest.raises(NotFittedError):
        Classifier().predict(gappy)
