import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from asdcli._util import methods
from asdcli._util.logistic import sigmoid
from asdcli._util.ranking import auc
from asdcli.classifiers.base import Classifier, Inputs, Runtime
from asdcli.classifiers.kernel.matrix import _age_basis
from asdcli.cohort.folds import make_folds
from asdcli.fitting.crossval import Job
from tests.cohorts import DEFAULTS, quick, simulated, split


def sample(count, width, seed):
    rng = np.random.default_rng(seed)
    cases = rng.random(count) < 0.4
    edges = rng.normal(0.3, 1, (count, width)) + 0.4 * cases[:, None]
    phenotypes, age = rng.random((count, 3), np.float32), rng.uniform(6, 45, count)
    return Inputs(edges.astype(np.float32), phenotypes, age), cases


def scored(name, width=30, **settings):
    (train, cases), (test, _) = sample(70, width, 0), sample(25, width, 1)
    classifier = methods.create(Classifier, name, settings, name)
    state = classifier.fit(train, cases, Runtime(seed=3))
    return classifier.score(state, test), train, cases, test


@pytest.mark.parametrize("width", [30, 200])
@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("linear_svm", SVC(kernel="linear")),
        ("rbf_svm", SVC(kernel="rbf")),
        ("logistic", LogisticRegression(tol=1e-10, max_iter=5000)),
    ],
)
def test_scores_equal_scikit_learns(name, reference, width):
    scores, train, cases, test = scored(name, width)
    reference.fit(train.table.astype(float), cases)
    np.testing.assert_allclose(scores, reference.decision_function(test.table), atol=2e-3)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("name", "settings", "reference"),
    [
        ("random_forest", {"trees": 20}, RandomForestClassifier(20, random_state=3)),
        ("mlp", {"epochs": 30}, MLPClassifier(max_iter=30, random_state=3)),
    ],
)
def test_probabilities_equal_scikit_learns(name, settings, reference):
    scores, train, cases, test = scored(name, **settings)
    expected = reference.fit(train.table, cases).predict_proba(test.table)[:, 1]
    np.testing.assert_allclose(sigmoid(scores), expected, atol=2e-4)


def test_node_arrays_score_as_xgboost_does_also_on_a_threshold():
    train, cases = sample(70, 30, 0)
    classifier = methods.create(Classifier, "xgboost", {"trees": 30}, "")
    booster = classifier.booster(train, cases, Runtime())
    scores = classifier.score(classifier.fit(train, cases, Runtime()), train)
    expected = booster.inplace_predict(train.table, predict_type="margin")
    np.testing.assert_allclose(scores, expected, atol=1e-5)


@pytest.mark.parametrize("alpha", [1e-3, 0.1, 0.5])  # the first is solved in double precision
def test_ridge_equals_plain_ridge_on_edges_times_age_functions(alpha):
    scores, train, cases, test = scored("ridge", alpha=alpha, age_functions=4, phenotype_weight=0.2)
    mean = train.edges.mean(axis=0)
    size = np.square(train.edges - mean).sum(axis=1).mean()

    def expanded(inputs):
        by_age = _age_basis(inputs.age, 4)[:, :, None] * (inputs.edges - mean)[:, None] / size**0.5
        return np.hstack([by_age.reshape(len(by_age), -1), 0.2**0.5 * inputs.phenotypes])

    reference = Ridge(alpha=alpha).fit(expanded(train), np.where(cases, 1, -1))
    np.testing.assert_allclose(scores, reference.predict(expanded(test)), atol=1e-4)


def test_logistic_regression_on_no_columns_gives_the_base_rate():
    inputs, cases = Inputs(np.empty((8, 0)), np.empty((8, 0)), np.ones(8)), np.arange(8) < 2
    classifier = methods.create(Classifier, "logistic", {}, "")
    scores = classifier.score(classifier.fit(inputs, cases, Runtime()), inputs)
    np.testing.assert_allclose(sigmoid(scores), 0.25)


def test_every_classifier_has_a_recipe():
    used = {recipe["classifier"] for recipe in DEFAULTS.recipes.values()}
    assert used == set(methods.names(Classifier))


@pytest.mark.parametrize("name", [name for name in DEFAULTS.recipes if name != "phenotypes_only"])
def test_every_imaging_recipe_learns_the_planted_signal(name):
    cohort, data = simulated(subjects=400, sites=2, effect=1.5)
    recipe = quick(name, keep=100, calibration="none", phenotypes=[])
    (fold,) = make_folds(data.table, split(scheme="holdout", test_share=0.3), 0).outer
    # One TabNet fit's AUC has an SD of 0.045, whether the seed or only the rounding changes.
    runtimes = [Runtime(seed, bfloat16=True) for seed in range(8 if name == "tabnet" else 1)]
    models = [Job(recipe, recipe.views(cohort), data, each).fit(fold) for each in runtimes]
    scores = [model.score(*data.subjects(fold.test)) for model in models]
    assert np.mean([auc(data.cases[fold.test], each) for each in scores]) > 0.7
    alone = models[0].score(*data.subjects(fold.test[5:6]))
    np.testing.assert_allclose(alone, scores[0][5:6], atol=1e-4)


def test_a_grid_chooses_by_the_inner_folds_among_step_and_classifier_settings():
    cohort, data = simulated(subjects=400, sites=2, effect=1.5)
    recipe = quick("rbf_svm", grid={"rfe.keep": [1, 100], "gamma": [1e4, 1]})
    fold = make_folds(data.table, split(), 0).outer[0]
    fitted = Job(recipe, recipe.views(cohort), data, Runtime()).fit(fold)
    assert fitted.choice == {"rfe.keep": 100, "gamma": 1}
    assert fitted.state["support"].shape[1] == 100


def test_a_grid_can_switch_harmonization_off():
    recipe = quick("multiview", grid={"harmonize.fit_on": ["all", "off"]})
    steps = [[step.name for step in recipe.choose(choice).steps] for choice in recipe.choices()]
    assert steps == [["harmonize", "normalize"], ["normalize"]]
